/* Keeps the private levels of one address space's threads coherent.
 *
 * A directory says which cores are worth asking about a line. It may name too many, never too few,
 * so evictions do not touch it: when it fills up, it is rebuilt from what the cores hold. */
#include "cache/hierarchy.h"

enum {
    SEAT_BITS = 64,
    MIN_ENTRIES = 1024
};

/* Bit N stands for seats N, N + 64 and so on. */
typedef struct {
    uint64_t line;
    uint64_t holders; /* 0 in a free entry */
    uint64_t writers;
} Entry;

struct GliDirectory {
    Entry *entries;
    size_t mask;
    size_t count;
    unsigned hash_shift;
};

void gli_directory_free(GliDirectory *directory)
{
    g_free(directory->entries);
    g_free(directory);
}

static uint64_t seat_bit(const GliCore *core)
{
    return (uint64_t)1 << core->seat % SEAT_BITS;
}

/* The caller must set a holder. */
static Entry *entry_for(GliDirectory *directory, uint64_t line)
{
    size_t i = gli_line_hash(line) >> directory->hash_shift;
    while (directory->entries[i].holders && directory->entries[i].line != line)
        i = (i + 1) & directory->mask;
    Entry *entry = &directory->entries[i];
    directory->count += !entry->holders;
    entry->line = line;
    return entry;
}

static void enter_store(GliDirectory *directory, const GliStore *store, uint64_t bit, uint32_t unit,
                        bool may_write)
{
    for (uint32_t place = 0; place < gli_store_places(store); place++) {
        uint64_t tag = store->tags[place];
        if (!tag)
            continue;
        Entry *entry = entry_for(directory, tag & -(uint64_t)unit);
        entry->holders |= bit;
        entry->writers |= may_write || tag & GLI_TAG_DIRTY ? bit : 0;
    }
}

/* The running core's L1 may be ahead of its other levels, and have lost dirty lines that they are
 * yet to be given. */
static GliDirectory *build_directory(const GliCache *cache, const GliCore *running)
{
    const GliCacheSpace *space = running->space;
    /* Room in proportion to the places scanned keeps rebuilding cheap for each new line. */
    size_t wanted = MIN_ENTRIES;
    for (guint seat = 0; seat < space->seats->len; seat++) {
        const GliCore *core = space->seats->pdata[seat];
        for (uint32_t level = 0; core && level < cache->private_levels; level++)
            wanted +=
                3 * (size_t)core->own[level].line_count + gli_store_places(&core->own[level]) / 16;
    }
    unsigned bits = g_bit_storage(wanted);
    GliDirectory *directory = g_new0(GliDirectory, 1);
    directory->entries = g_new0(Entry, (size_t)1 << bits);
    directory->mask = ((size_t)1 << bits) - 1;
    directory->hash_shift = 64 - bits;

    for (guint seat = 0; seat < space->seats->len; seat++) {
        const GliCore *core = space->seats->pdata[seat];
        for (uint32_t level = 0; core && level < cache->private_levels; level++)
            enter_store(directory, &core->own[level], seat_bit(core), cache->unit,
                        core == running && level > 0);
    }
    return directory;
}

static bool has_room(const GliDirectory *directory)
{
    return directory && directory->count <= directory->mask / 2;
}

/* Replaces a directory that is missing or full. Returns whether the space is to have one. */
__attribute__((noinline)) static bool renew_directory(const GliCache *cache, const GliCore *core)
{
    GliCacheSpace *space = core->space;
    g_clear_pointer(&space->directory, gli_directory_free);
    if (space->core_count > 1 && cache->fast_paths)
        space->directory = build_directory(cache, core);
    return space->directory;
}

/* Records the use, and returns the seats that must hear of it. */
static uint64_t consult_directory(const GliCache *cache, const GliCore *core, uint64_t line,
                                  bool claims)
{
    const GliCacheSpace *space = core->space;
    if (!(cache->fast_paths && has_room(space->directory)) && !renew_directory(cache, core))
        return UINT64_MAX;

    Entry *entry = entry_for(space->directory, line);
    uint64_t bit = seat_bit(core);
    uint64_t seats = claims ? entry->holders : entry->writers;
    entry->holders = claims ? bit : entry->holders | bit;
    entry->writers = claims ? bit : entry->writers & bit;
    return space->seats->len <= SEAT_BITS ? seats & ~bit : seats;
}

static void give_up(GliCache *cache, GliCore *core, uint64_t unit, bool invalidate)
{
    for (uint32_t level = 0; level < cache->private_levels; level++) {
        GliStore *store = core->levels[level];
        for (uint32_t offset = 0; offset < cache->unit; offset += store->shape.line) {
            uint64_t line = unit + offset;
            uint32_t place = gli_store_find(store, line, core->space->number);
            if (place == GLI_NOWHERE)
                continue;
            if (store->tags[place] & GLI_TAG_DIRTY) {
                store->tags[place] ^= GLI_TAG_DIRTY;
                gli_cache_write_back(cache, core, level, line);
            }
            if (invalidate) {
                gli_store_remove(store, place);
                if (cache->log)
                    gli_cache_note(cache, GLI_CHANGE_INVALIDATE, level, line, place, core->thread);
            }
        }
    }
}

__attribute__((noinline)) static void ask_seats(GliCache *cache, const GliCore *core,
                                                uint64_t asked, uint64_t unit, bool claims)
{
    const GPtrArray *seats = core->space->seats;
    for (; asked; asked &= asked - 1) {
        for (guint seat = (guint)__builtin_ctzll(asked); seat < seats->len; seat += SEAT_BITS) {
            GliCore *other = seats->pdata[seat];
            if (other && other != core)
                give_up(cache, other, unit, claims);
        }
    }
}

void gli_cache_snoop_unit(GliCache *cache, GliCore *core, uint64_t unit, bool claims)
{
    if (cache->log && claims && core->space->core_count > 1)
        gli_cache_note(cache, GLI_CHANGE_CLAIM, 0, unit, 0, core->thread);
    uint64_t asked = consult_directory(cache, core, unit, claims);
    if (asked)
        ask_seats(cache, core, asked, unit, claims);
}

void gli_cache_snoop(GliCache *cache, GliCore *core, const GliReference *reference, bool claims)
{
    GliLineRange units = gli_line_range(reference->address, reference->size, cache->unit);
    for (uint32_t i = 0; i < units.count; i++)
        gli_cache_snoop_unit(cache, core, units.first + (uint64_t)i * cache->unit, claims);
}
