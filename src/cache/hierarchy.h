/* The inside of a GliCache, which its source files share. Private to the simulator. */
#pragma once

#include "cache/cache.h"
#include "cache/store.h"

typedef struct GliDirectory GliDirectory;

/* An address space that has live threads. */
typedef struct {
    uint32_t number;
    GPtrArray *seats; /* of GliCore, with NULL where a thread has ended */
    uint32_t core_count;
    GliDirectory *directory; /* NULL until it is needed */
} GliCacheSpace;

enum {
    GLI_HINT_BITS = 12,
    GLI_HINTS = 1 << GLI_HINT_BITS
};

/* What one thread has to itself. */
typedef struct {
    uint32_t thread;
    uint32_t seat;
    GliCacheSpace *space;
    GliStore *levels[GLI_CACHE_MAX_LEVELS]; /* its own, and then the shared one */
    GliStore own[GLI_CACHE_MAX_LEVELS - 1];
    uint32_t hints[GLI_HINTS]; /* where in L1 a line with this hash was last seen */
} GliCore;

struct GliCache {
    GliCacheModel model;
    uint32_t private_levels;
    uint32_t unit; /* of coherence: the longest line of any private level */
    uint32_t shortest_line;
    uint8_t write_mask; /* GLI_WRITE, or 0 if writes count as reads */
    bool fast_paths;
    bool avx2;
    GliStore shared; /* zeroed if there is only one level */
    GHashTable *cores;
    GHashTable *spaces;
    uint64_t write_backs[GLI_CACHE_MAX_LEVELS];
    uint16_t *misses[GLI_CACHE_MAX_LEVELS];
    size_t miss_counts[GLI_CACHE_MAX_LEVELS];
    size_t miss_capacity;
    GliCacheLog *log;           /* of the current run, or NULL */
    uint32_t reference;         /* the one being simulated */
    GliCacheRequests *requests; /* of the current run, if this is a first half; or NULL */
};

/* A request's victim is the tag that a miss in L1 replaced. Otherwise its low bits are these. */
enum {
    GLI_REQUEST_WRITE_BACK = 2, /* of the line in the other bits */
    GLI_REQUEST_CLAIM = 4,      /* for a hit that made a line dirty, which other threads may have */
    GLI_REQUEST_SPANNING = 6,   /* for a miss whose victims have been written back */
    GLI_REQUEST_BITS = 7,
};

/* The thread's core, which is made, or made anew if the thread was in another space. */
GliCore *gli_cache_core(GliCache *cache, uint32_t thread, uint32_t space);

/* Forgets every thread and every line. */
void gli_cache_reset(GliCache *cache);

/* Simulates part of a run. The references are numbered from `first` on, in `levels` and elsewhere.
 */
void gli_cache_run_range(GliCache *cache, GliCore *core, const GliReference *references,
                         size_t first, size_t count, uint8_t *levels);

/* Says which level served the reference that is being simulated. */
GLI_INLINE void gli_cache_note_served(GliCache *cache, uint8_t *levels, uint8_t served)
{
    levels[cache->reference] = served;
    for (uint8_t level = 0; level < served; level++)
        cache->misses[level][cache->miss_counts[level]++] = (uint16_t)cache->reference;
}

/* Whether other threads may have to hear of the core's misses and writes. */
GLI_INLINE bool gli_core_may_share(const GliCore *core)
{
    return core->space->core_count > 1 || core->space->directory;
}

/* Where the next requests go, with room for that many. */
GliCacheRequest *gli_cache_request_room(GliCacheRequests *requests, size_t count);

/* Does for the levels below L1 what a spanning reference that missed needs. Returns the one that
 * served it. */
uint8_t gli_cache_serve_spanning(GliCache *cache, GliCore *core, const GliReference *reference);

GLI_COLD void gli_cache_log_grow(GliCacheLog *log);

/* Where the next changes go, with room for that many. */
GLI_INLINE GliCacheChange *gli_cache_log_room(GliCacheLog *log, size_t count)
{
    while (GLI_UNLIKELY(log->change_capacity - log->change_count < count))
        gli_cache_log_grow(log);
    return log->changes + log->change_count;
}

/* Adds a change to the log, which there must be, for the caller to complete. Filling it in place
 * is several times faster than copying a finished one, whose stores the copy would wait for. */
GLI_INLINE GliCacheChange *gli_cache_note(GliCache *cache, GliCacheChangeKind kind, uint32_t level,
                                          uint64_t line, uint32_t place, uint32_t thread)
{
    GliCacheChange *change = gli_cache_log_room(cache->log, 1);
    cache->log->change_count++;
    change->line = line;
    change->victim = 0;
    change->reference = cache->reference;
    change->place = place;
    change->thread = thread;
    change->kind = (uint8_t)kind;
    change->level = (uint8_t)level;
    return change;
}

GLI_INLINE void gli_cache_note_write_back(GliCache *cache, const GliCore *core, uint32_t level,
                                          uint64_t line)
{
    cache->write_backs[level]++;
    if (cache->log)
        gli_cache_note(cache, GLI_CHANGE_WRITE_BACK, level, line, 0, core->thread);
}

/* Passes written bytes down from a level, to the first write-back level that holds them. */
void gli_cache_deposit(GliCache *cache, GliCore *core, uint32_t level, uint64_t address,
                       uint32_t size);

/* Notes that a level wrote a dirty line back, and deposits it below. */
void gli_cache_write_back(GliCache *cache, GliCore *core, uint32_t level, uint64_t line);

/* Does all that a line's coming into a place entails, but for putting it there. `victim` is the tag
 * that was there. */
GLI_INLINE void gli_cache_replace(GliCache *cache, GliCore *core, uint32_t level, uint32_t place,
                                  uint64_t line, uint64_t victim)
{
    if (victim & GLI_TAG_DIRTY)
        gli_cache_write_back(cache, core, level, gli_tag_line(victim));
    if (cache->log) {
        const uint32_t *spaces = core->levels[level]->spaces;
        GliCacheChangeKind kind = victim ? GLI_CHANGE_REPLACE : GLI_CHANGE_FILL;
        GliCacheChange *change = gli_cache_note(cache, kind, level, line, place, 0);
        change->victim = gli_tag_line(victim);
        change->victim_space = spaces ? spaces[place] : core->space->number;
        cache->log->lower_fetches += level > 0;
    }
}

/* Makes the space's other cores write back these bytes' lines, and drop them if `claims`. */
void gli_cache_snoop(GliCache *cache, GliCore *core, const GliReference *reference, bool claims);

/* The same for the bytes of one line that is kept coherent. */
void gli_cache_snoop_unit(GliCache *cache, GliCore *core, uint64_t unit, bool claims);

void gli_directory_free(GliDirectory *directory);
