#include "analysis/live-blocks.h"

#include <glib.h>

void gli_live_blocks_clear(GliLiveBlocks *blocks)
{
    g_free(blocks->places);
    *blocks = (GliLiveBlocks){0};
}

/* Only the top bits of the product spread evenly spaced addresses evenly. */
static size_t home_of(const GliLiveBlocks *blocks, uint64_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctzll(blocks->room));
}

/* The block's place, or the empty one where it would go. */
static size_t find(const GliLiveBlocks *blocks, uint64_t address)
{
    size_t place = home_of(blocks, address);
    while (blocks->places[place].address && blocks->places[place].address != address)
        place = (place + 1) & (blocks->room - 1);
    return place;
}

static void grow(GliLiveBlocks *blocks)
{
    g_autofree GliLiveBlock *old = blocks->places;
    size_t old_room = blocks->room;
    blocks->room = MAX(2 * old_room, 64);
    blocks->places = g_new0(GliLiveBlock, blocks->room);
    for (size_t i = 0; i < old_room; i++)
        if (old[i].address)
            blocks->places[find(blocks, old[i].address)] = old[i];
}

void gli_live_blocks_reserve(GliLiveBlocks *blocks, size_t count)
{
    while (count > blocks->room / 4 * 3)
        grow(blocks);
}

void gli_live_blocks_expect(const GliLiveBlocks *blocks, uint64_t address)
{
    if (!blocks->room)
        return;
    size_t home = home_of(blocks, address);
    __builtin_prefetch(&blocks->places[home]);
    __builtin_prefetch(&blocks->places[(home + 2) & (blocks->room - 1)]);
}

void gli_live_blocks_add(GliLiveBlocks *blocks, const GliLiveBlock *block)
{
    gli_live_blocks_reserve(blocks, ++blocks->count);
    blocks->places[find(blocks, block->address)] = *block;
}

bool gli_live_blocks_take(GliLiveBlocks *blocks, uint64_t address, GliLiveBlock *block)
{
    if (blocks->count == 0)
        return false;
    size_t hole = find(blocks, address);
    if (!blocks->places[hole].address)
        return false;
    *block = blocks->places[hole];
    blocks->count--;

    /* Each later block of the run moves into the hole if a search for it would stop there. */
    size_t mask = blocks->room - 1;
    for (size_t i = (hole + 1) & mask; blocks->places[i].address; i = (i + 1) & mask) {
        if (((i - home_of(blocks, blocks->places[i].address)) & mask) >= ((i - hole) & mask)) {
            blocks->places[hole] = blocks->places[i];
            hole = i;
        }
    }
    blocks->places[hole].address = 0;
    return true;
}
