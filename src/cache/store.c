#include "cache/store.h"

#include "cache/wide.h"
#include "cache/zeroed.h"
#include "compare.h"

#include <stdlib.h>
#include <string.h>

/* gli_store_choose_avx2() packs a way's number beside a stamp. */
enum {
    CLOCK_LIMIT = UINT32_MAX / GLI_STORE_MAX_SCAN
};

void gli_store_init(GliStore *store, const GliCacheModel *model, uint32_t level)
{
    const GliCacheLevel *shape = &model->levels[level];
    const bool shared = level >= gli_cache_model_private_levels(model);

    *store = (GliStore){
        .shape = *shape,
        .line_shift = (unsigned)__builtin_ctz(shape->line),
        .masks_sets = (shape->sets & (shape->sets - 1)) == 0,
        .random = model->seed,
    };
    /* Lines of one set are at least that far apart. */
    store->key_shift = store->line_shift + g_bit_storage(shape->sets) - 1;
    /* A multiple of sixteen starts each array on a line of the real cache. */
    size_t count = (gli_store_places(store) + GLI_STORE_SLACK + 15) / 16 * 16;
    bool is_fifo = shape->policy == GLI_POLICY_FIFO;
    size_t place_size = sizeof(uint64_t) + (1 + is_fifo + shared + (level > 0)) * sizeof(uint32_t);
    store->tags = gli_zeroed_new(count * place_size, &store->block);
    store->used = (uint32_t *)(store->tags + count);
    store->filled = is_fifo ? store->used + count : store->used;
    store->spaces = shared ? store->filled + count : NULL;
    store->keys = level > 0 ? store->filled + (1 + shared) * count : NULL;
    store->wide = shape->ways > GLI_STORE_MAX_SCAN ? gli_wide_new(store) : NULL;
}

void gli_store_clear(GliStore *store)
{
    g_free(store->block);
    g_clear_pointer(&store->wide, gli_wide_free);
    *store = (GliStore){0};
}

static void rank_by_sorting(const uint32_t *stamps, uint32_t ways, uint32_t *ranks)
{
    g_autofree uint64_t *keys = g_new(uint64_t, ways);
    uint32_t count = 0;
    for (uint32_t way = 0; way < ways; way++) {
        ranks[way] = 0;
        if (stamps[way])
            keys[count++] = (uint64_t)stamps[way] << 32 | way;
    }
    qsort(keys, count, sizeof *keys, gli_compare_uint64);
    for (uint32_t i = 0; i < count; i++)
        ranks[(uint32_t)keys[i]] = i + 1;
}

/* Four ways at a time, without the branches that make sorting small sets slow. */
static void rank_by_counting(const uint32_t *stamps, uint32_t ways, uint32_t *ranks)
{
    for (uint32_t first = 0; first < ways; first += 4) {
        __m128i four = _mm_loadu_si128((const __m128i *)(stamps + first));
        __m128i counts = _mm_setzero_si128();
        for (uint32_t way = 0; way < ways; way++) {
            /* An empty way's 0 becomes the largest number, so it is below no stamp. */
            __m128i below = _mm_set1_epi32((int)((stamps[way] - 1) & INT32_MAX));
            counts = _mm_sub_epi32(counts, _mm_cmpgt_epi32(four, below));
        }
        if (ways - first >= 4)
            _mm_storeu_si128((__m128i *)(ranks + first), counts);
        else
            memcpy(ranks + first, &counts, (ways - first) * sizeof *ranks);
    }
}

void gli_store_rank(const uint32_t *stamps, uint32_t ways, uint32_t *ranks)
{
    if (ways > GLI_STORE_MAX_SCAN)
        rank_by_sorting(stamps, ways, ranks);
    else
        rank_by_counting(stamps, ways, ranks);
}

static void renumber(const GliStore *store, uint32_t *stamps)
{
    uint32_t ways = store->shape.ways;
    g_autofree uint32_t *ranks = g_new(uint32_t, ways);
    for (uint32_t set = 0; set < store->shape.sets; set++, stamps += ways) {
        gli_store_rank(stamps, ways, ranks);
        memcpy(stamps, ranks, ways * sizeof *ranks);
    }
}

void gli_store_reserve_ticks(GliStore *store, uint32_t ticks)
{
    if (store->clock < CLOCK_LIMIT - ticks)
        return;
    renumber(store, store->used);
    if (store->filled != store->used)
        renumber(store, store->filled);
    store->clock = store->shape.ways;
    if (store->wide)
        gli_wide_forget_stamps(store);
}

uint32_t gli_store_find(const GliStore *store, uint64_t line, uint32_t space)
{
    if (store->wide)
        return gli_wide_find(store, line, space);
    uint32_t first = gli_store_set_of(store, line) * store->shape.ways;
    for (uint32_t place = first; place < first + store->shape.ways; place++) {
        if ((store->tags[place] | GLI_TAG_DIRTY) == (line | GLI_TAG_FLAGS) &&
            (!store->spaces || store->spaces[place] == space))
            return place;
    }
    return GLI_NOWHERE;
}

static uint32_t oldest_way(const uint32_t *stamps, uint32_t ways)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t way = 0; way < ways; way++)
        least = MIN(least, (uint64_t)stamps[way] << 32 | way);
    return (uint32_t)least;
}

static uint32_t newest_stamp(const uint32_t *stamps, uint32_t count)
{
    uint32_t newest = 0;
    for (uint32_t i = 0; i < count; i++)
        newest = MAX(newest, stamps[i]);
    return newest;
}

/* Each bit of the tree points away from the half that was used last, which the stamps tell. */
static uint32_t follow_tree(const uint32_t *stamps, uint32_t ways)
{
    uint32_t first = 0;
    while (ways > 1) {
        uint32_t left = ways / 2;
        bool go_right =
            newest_stamp(stamps + first, left) > newest_stamp(stamps + first + left, ways - left);
        first += go_right ? left : 0;
        ways = go_right ? ways - left : left;
    }
    return first;
}

/* A 64-bit linear congruential generator, of which only the top half is fit for use. */
static uint32_t draw_way(GliStore *store)
{
    store->random = store->random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((store->random >> 32) * store->shape.ways >> 32);
}

uint32_t gli_store_choose(GliStore *store, uint32_t set)
{
    uint32_t ways = store->shape.ways;
    uint32_t first = set * ways;
    uint32_t way =
        store->wide ? gli_wide_oldest(store, set) : oldest_way(store->filled + first, ways);
    if (store->tags[first + way] && store->shape.policy == GLI_POLICY_PLRU)
        way = follow_tree(store->used + first, ways);
    else if (store->tags[first + way] && store->shape.policy == GLI_POLICY_RANDOM)
        way = draw_way(store);
    return first + way;
}

void gli_store_remove(GliStore *store, uint32_t place)
{
    if (store->wide)
        gli_wide_replace(store, place, 0, 0);
    if (store->keys)
        store->keys[place] = 0;
    store->tags[place] = 0;
    store->used[place] = store->filled[place] = 0;
    store->line_count--;
}
