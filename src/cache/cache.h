/* A set-associative cache hierarchy for any number of threads. Knows nothing of traces or symbols.
 *
 * Threads and address spaces are just numbers. A thread's private levels appear at its first
 * reference, and are emptied if it moves to another space. One caller at a time may use a cache. */
#pragma once

#include "cache/model.h"
#include "reference.h"

typedef struct GliCache GliCache;

/* Simulates the model's data levels. Copies the model. */
GliCache *gli_cache_new(const GliCacheModel *model);

/* Simulates the model's instruction cache or TLB: one private level that takes every reference
 * as a read. */
GliCache *gli_cache_new_lookaside(const GliCacheModel *model, const GliCacheLevel *level);

void gli_cache_free(GliCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GliCache, gli_cache_free)

const GliCacheModel *gli_cache_model(const GliCache *cache);

/* No result depends on these. They are on unless GLIMPSES_NO_FAST_PATHS is in the environment. */
void gli_cache_set_fast_paths(GliCache *cache, bool enabled);

/* Sets levels[i] to the level that served references[i]: 0 is L1, and the model's level count
 * means memory. So the reference missed in every level before levels[i]. */
void gli_cache_run(GliCache *cache, uint32_t thread, uint32_t space, const GliReference *references,
                   size_t count, uint8_t *levels);

/* Just after a run, how many dirty lines it made a level write back. */
uint64_t gli_cache_write_backs(const GliCache *cache, uint32_t level);

/* Just after a run of at most 65,536 references, the indexes of those that missed in a level. */
const uint16_t *gli_cache_misses(const GliCache *cache, uint32_t level, size_t *count);

/* Has the real processor fetch the thread's L1 in one go, if it has one and that is small. */
void gli_cache_warm(const GliCache *cache, uint32_t thread);

/* Writes back the thread's dirty lines and releases its private levels. */
void gli_cache_end_thread(GliCache *cache, uint32_t thread);

/* What references did */

typedef enum {
    GLI_CHANGE_FILL,       /* `line` came into an empty `place` */
    GLI_CHANGE_REPLACE,    /* `line` came into `place`, and evicted `victim` */
    GLI_CHANGE_SPAN,       /* a reference went on into `line`, which L1 already had at `place` */
    GLI_CHANGE_WRITE_BACK, /* `thread`'s level wrote the dirty `line` to the levels below */
    GLI_CHANGE_INVALIDATE, /* `thread`'s level lost `line`, at `place`, to this thread's write */
    /* This thread wrote to `line` while its space had other threads, and they may have used the
     * line since it last did. Here a line is the longest that any private level has. */
    GLI_CHANGE_CLAIM,
} GliCacheChangeKind;

typedef struct {
    uint64_t line; /* the address of its first byte */
    uint64_t victim;
    uint32_t reference; /* index of the reference that caused it */
    uint32_t place;     /* set * ways + way; a line keeps its place until it leaves the level */
    union {
        uint32_t thread;
        uint32_t victim_space; /* for REPLACE */
    };
    uint8_t kind; /* GliCacheChangeKind */
    uint8_t level;
} GliCacheChange;

static inline bool gli_change_is_fetch(const GliCacheChange *change)
{
    return change->kind == GLI_CHANGE_FILL || change->kind == GLI_CHANGE_REPLACE;
}

/* A reference that spans lines of some level. */
typedef struct {
    uint32_t reference;
    uint32_t first_change; /* that is of no earlier reference */
} GliCacheSpanner;

/* Plain data, which can be handed to another thread. Start it zeroed, and use it again and again:
 * each run overwrites it. */
typedef struct {
    uint32_t *places;          /* for each reference, the place in L1 of its first byte's line */
    GliCacheChange *changes;   /* in the order that they happened */
    GliCacheSpanner *spanners; /* in order */
    size_t change_count;
    size_t spanner_count;
    size_t lower_fetches;  /* how many of the changes are fetches below L1 */
    size_t place_capacity; /* and that of the spanners */
    size_t change_capacity;
} GliCacheLog;

void gli_cache_log_clear(GliCacheLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GliCacheLog, gli_cache_log_clear)

/* As gli_cache_run(), and also says what each reference fetched, evicted and invalidated. */
void gli_cache_run_logged(GliCache *cache, uint32_t thread, uint32_t space,
                          const GliReference *references, size_t count, uint8_t *levels,
                          GliCacheLog *log);

/* The same, and quicker for knowing of some even loops, in order, among at most 65,536 references.
 * The log may be NULL. */
void gli_cache_run_loops(GliCache *cache, uint32_t thread, uint32_t space,
                         const GliReference *references, size_t count, uint8_t *levels,
                         GliCacheLog *log, const GliEvenLoop *loops, size_t loop_count);

/* In two halves
 *
 * L1 never hears from the levels below. So for a lone thread that stays in one space, one cache can
 * play L1 while a second of the same model plays the rest, some runs behind. Neither is then good
 * for anything else, and both know the thread as 0. */

typedef struct {
    uint64_t victim; /* private to the simulator */
    uint32_t reference;
} GliCacheRequest;

/* What L1 asked of the levels below in one run. Start it zeroed, and use it again and again. */
typedef struct {
    GliCacheRequest *each;
    size_t count;
    size_t capacity;
} GliCacheRequests;

void gli_cache_requests_clear(GliCacheRequests *requests);

/* Makes a new cache a half. False for an unusual model, and without fast paths. */
bool gli_cache_has_halves(GliCache *cache);

/* Together, these do as gli_cache_run_loops() does without a log. The results are the second's. */
void gli_cache_run_first_half(GliCache *cache, const GliReference *references, size_t count,
                              uint8_t *levels, const GliEvenLoop *loops, size_t loop_count,
                              GliCacheRequests *requests);
void gli_cache_run_second_half(GliCache *cache, const GliReference *references, size_t count,
                               uint8_t *levels, const GliCacheRequests *requests);

/* Contents */

typedef struct {
    uint64_t address;
    uint32_t space; /* a shared level also holds the lines of other address spaces */
    uint32_t way;
    bool dirty;
} GliCacheLine;

/* Fills `lines`, which has room for the level's ways, with one set as the thread sees it, most
 * recently used first. Returns how many it holds. */
uint32_t gli_cache_read_set(const GliCache *cache, uint32_t thread, uint32_t level, uint32_t set,
                            GliCacheLine *lines);

/* Checkpoints */

/* The whole state, compressed and versioned. Its size follows the lines held, not the model. */
GBytes *gli_cache_save(const GliCache *cache);

/* Takes on a state saved from the same model. The bytes are untrusted: on an error, the cache is
 * left empty. */
bool gli_cache_restore(GliCache *cache, GBytes *state, GError **error);
