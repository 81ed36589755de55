/* Takes references through the levels, whatever the model. See also plain.h.
 *
 * The functions that take `avx2` and `spans` are always inlined, so that each is compiled
 * separately for the common values. */
#include "cache/loops.h"
#include "cache/plain.h"

#include <string.h>

GLI_INLINE uint32_t find(const GliStore *store, uint32_t set, uint64_t line, uint32_t space,
                         bool avx2)
{
    return avx2 && !store->wide ? gli_store_search(store, set, line, space)
                                : gli_store_find(store, line, space);
}

GLI_INLINE uint32_t choose(GliStore *store, uint32_t set, bool avx2)
{
    GliCachePolicy policy = store->shape.policy;
    bool by_age = policy == GLI_POLICY_LRU || policy == GLI_POLICY_FIFO;
    return avx2 && by_age && !store->wide ? gli_store_choose_avx2(store, set)
                                          : gli_store_choose(store, set);
}

void gli_cache_deposit(GliCache *cache, GliCore *core, uint32_t level, uint64_t address,
                       uint32_t size)
{
    while (level < cache->model.level_count && core->levels[level]->shape.write_through)
        level++;
    if (level == cache->model.level_count)
        return;

    GliStore *store = core->levels[level];
    uint32_t space = core->space->number;
    while (size > 0) {
        uint32_t offset = (uint32_t)address & (store->shape.line - 1);
        uint32_t part = MIN(size, store->shape.line - offset);
        uint64_t line = address - offset;
        uint32_t place = find(store, gli_store_set_of(store, line), line, space, cache->avx2);
        if (place != GLI_NOWHERE)
            store->tags[place] |= GLI_TAG_DIRTY;
        else
            gli_cache_deposit(cache, core, level + 1, address, part);
        address += part;
        size -= part;
    }
}

GliCacheRequest *gli_cache_request_room(GliCacheRequests *requests, size_t count)
{
    if (GLI_UNLIKELY(requests->capacity - requests->count < count)) {
        requests->capacity = 2 * (requests->count + count);
        requests->each = g_renew(GliCacheRequest, requests->each, requests->capacity);
    }
    return requests->each + requests->count;
}

static void request(GliCache *cache, uint64_t victim)
{
    *gli_cache_request_room(cache->requests, 1) = (GliCacheRequest){victim, cache->reference};
    cache->requests->count++;
}

void gli_cache_write_back(GliCache *cache, GliCore *core, uint32_t level, uint64_t line)
{
    if (cache->requests) {
        request(cache, line | GLI_REQUEST_WRITE_BACK);
        return;
    }
    gli_cache_note_write_back(cache, core, level, line);
    gli_cache_deposit(cache, core, level + 1, line, core->levels[level]->shape.line);
}

GLI_INLINE uint32_t fetch(GliCache *cache, GliCore *core, uint32_t level, uint32_t set,
                          uint64_t line, bool avx2)
{
    GliStore *store = core->levels[level];
    uint32_t place = choose(store, set, avx2);
    gli_cache_replace(cache, core, level, place, line, store->tags[place]);
    gli_store_put(store, place, line | GLI_TAG_VALID, core->space->number);
    return place;
}

/* Uses one line of a level, fetching it if need be. Returns its place. */
GLI_INLINE uint32_t use_line(GliCache *cache, GliCore *core, uint32_t level, uint64_t line,
                             bool *missed, bool avx2)
{
    GliStore *store = core->levels[level];
    uint32_t set = gli_store_set_of(store, line);
    uint32_t place = find(store, set, line, core->space->number, avx2);
    if (place == GLI_NOWHERE) {
        *missed = true;
        return fetch(cache, core, level, set, line, avx2);
    }
    store->used[place] = ++store->clock;
    return place;
}

GLI_INLINE GliLineRange lines_of(const GliReference *reference, uint32_t line, bool spans)
{
    return spans ? gli_line_range(reference->address, reference->size, line)
                 : (GliLineRange){reference->address & -(uint64_t)line, 1};
}

GLI_INLINE bool misses_lower_level(GliCache *cache, GliCore *core, uint32_t level,
                                   const GliReference *reference, bool spans, bool avx2)
{
    uint32_t length = core->levels[level]->shape.line;
    GliLineRange lines = lines_of(reference, length, spans);
    bool missed = false;
    for (uint32_t i = 0; i < lines.count; i++)
        use_line(cache, core, level, lines.first + (uint64_t)i * length, &missed, avx2);
    return missed;
}

/* Sets `claims` on a write to a line that was not dirty: only a dirty line is surely unshared. */
GLI_INLINE bool misses_first_level(GliCache *cache, GliCore *core, const GliReference *reference,
                                   bool *claims, bool spans, bool avx2)
{
    GliStore *store = &core->own[0];
    uint64_t written = reference->access & cache->write_mask;
    GliLineRange lines = lines_of(reference, store->shape.line, spans);
    bool missed = false;
    for (uint32_t i = 0; i < lines.count; i++) {
        uint64_t line = lines.first + (uint64_t)i * store->shape.line;
        bool line_missed = false;
        uint32_t place = use_line(cache, core, 0, line, &line_missed, avx2);
        missed |= line_missed;
        *claims |= (written & ~store->tags[place]) != 0;
        if (written && !store->shape.write_through)
            store->tags[place] |= GLI_TAG_DIRTY;
        core->hints[gli_hint_of(line, store->line_shift)] = place;

        if (cache->log && i == 0)
            cache->log->places[cache->reference] = place;
        else if (cache->log && !line_missed)
            gli_cache_note(cache, GLI_CHANGE_SPAN, 0, line, place, 0);
    }
    return missed;
}

/* Returns the level that served the reference. */
GLI_INLINE uint8_t simulate(GliCache *cache, GliCore *core, const GliReference *reference,
                            bool spans, bool avx2)
{
    bool claims = false;
    uint32_t level = misses_first_level(cache, core, reference, &claims, spans, avx2);
    if (spans && cache->requests) {
        if (level > 0)
            request(cache, GLI_REQUEST_SPANNING);
        return 0;
    }
    while (level > 0 && level < cache->private_levels &&
           misses_lower_level(cache, core, level, reference, spans, avx2))
        level++;

    bool leaves_core = level == cache->private_levels;
    if (gli_core_may_share(core) && (claims || leaves_core) && cache->write_mask)
        gli_cache_snoop(cache, core, reference, claims);
    if (leaves_core && level < cache->model.level_count)
        level += misses_lower_level(cache, core, level, reference, spans, avx2);

    if (claims && core->own[0].shape.write_through)
        gli_cache_deposit(cache, core, 1, reference->address, reference->size);
    return (uint8_t)level;
}

__attribute__((noinline)) static uint8_t simulate_spanning(GliCache *cache, GliCore *core,
                                                           const GliReference *reference)
{
    GliCacheLog *log = cache->log;
    if (log)
        log->spanners[log->spanner_count++] =
            (GliCacheSpanner){cache->reference, (uint32_t)log->change_count};
    return simulate(cache, core, reference, true, cache->avx2);
}

uint8_t gli_cache_serve_spanning(GliCache *cache, GliCore *core, const GliReference *reference)
{
    uint8_t level = 1;
    while (level < cache->model.level_count &&
           misses_lower_level(cache, core, level, reference, true, cache->avx2))
        level++;
    return level;
}

/* The lower levels are too large to stay in the real cache. A loop that misses now will probably
 * miss again this far on, which is a whole number of turns for most short loops. */
enum {
    LOOK_AHEAD = 12
};

GLI_INLINE void prefetch_sets(const GliCache *cache, const GliCore *core, uint64_t address)
{
    for (uint32_t level = 1; level < cache->model.level_count; level++) {
        const GliStore *store = core->levels[level];
        size_t first = gli_store_set_of(store, address) * store->shape.ways;
        __builtin_prefetch(&store->tags[first]);
        __builtin_prefetch(&store->tags[first + store->shape.ways - 1]);
        __builtin_prefetch(&store->keys[first]);
        __builtin_prefetch(&store->used[first]);
        if (store->spaces)
            __builtin_prefetch(&store->spaces[first]);
    }
}

GLI_INLINE size_t take_hits(GliCore *core, const GliProbes *probes, size_t next, uint32_t *places)
{
    GliStore *store = &core->own[0];
    GliHits hits = {probes, core->hints, store->tags, store->used, places, store->clock};

    next = gli_take_hits(&hits, next);
    store->clock = hits.clock;
    return next;
}

/* As gli_cache_run_range(), for at most GLI_PROBES references. */
GLI_INLINE void run_stretch(GliCache *cache, GliCore *core, const GliReference *references,
                            size_t first, size_t count, uint8_t *levels, bool avx2)
{
    GliProbes probes;
    bool is_probed = cache->fast_paths && core->own[0].shape.line >= GLI_PROBE_MIN_LINE;
    if (is_probed)
        gli_probes_prepare(&probes, (GliProbing){core->own[0].shape.line, cache->write_mask, avx2},
                           references, count);
    uint32_t *places = cache->log ? cache->log->places + first : NULL;
    bool is_plain = gli_plain_suits(cache, core);
    for (size_t i = 0, last_stop = 0; i < count; i++) {
        if (is_plain)
            i = gli_plain_run(cache, core, &probes, references, first, i, levels);
        else if (is_probed)
            i = take_hits(core, &probes, i, places);
        if (i == count)
            break;
        cache->reference = (uint32_t)(first + i);
        const GliReference *reference = &references[i];
        if (!is_plain)
            prefetch_sets(cache, core, reference->address);
        if (!is_plain && i - last_stop <= LOOK_AHEAD && i + LOOK_AHEAD < count)
            prefetch_sets(cache, core, reference[LOOK_AHEAD].address);
        last_stop = i;
        gli_cache_note_served(
            cache, levels,
            gli_spans_lines(reference->address, reference->size, cache->shortest_line)
                ? simulate_spanning(cache, core, reference)
                : simulate(cache, core, reference, false, avx2));
    }
}

GLI_AVX2 __attribute__((flatten)) static void run_avx2(GliCache *cache, GliCore *core,
                                                       const GliReference *references, size_t first,
                                                       size_t length, uint8_t *levels)
{
    run_stretch(cache, core, references, first, length, levels, true);
}

static void reserve_ticks(const GliCache *cache, GliCore *core)
{
    for (uint32_t level = 0; level < cache->model.level_count; level++)
        gli_store_reserve_ticks(core->levels[level], GLI_PROBES * GLI_CACHE_MAX_SPAN);
}

void gli_cache_run_range(GliCache *cache, GliCore *core, const GliReference *references,
                         size_t first, size_t count, uint8_t *levels)
{
    for (size_t done = 0; done < count; done += GLI_PROBES) {
        size_t length = MIN(GLI_PROBES, count - done);
        reserve_ticks(cache, core);
        if (cache->avx2)
            run_avx2(cache, core, references + done, first + done, length, levels);
        else
            run_stretch(cache, core, references + done, first + done, length, levels, false);
    }
}

static void start_lists(GliCache *cache, size_t count)
{
    memset(cache->write_backs, 0, sizeof cache->write_backs);
    memset(cache->miss_counts, 0, sizeof cache->miss_counts);
    if (count < cache->miss_capacity)
        return;
    cache->miss_capacity = 2 * count + 1;
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        cache->misses[level] = g_renew(uint16_t, cache->misses[level], cache->miss_capacity);
}

static void start_log(GliCacheLog *log, size_t count)
{
    if (log->place_capacity < count + GLI_PLACES_AT_ONCE) {
        log->place_capacity = MAX(count + GLI_PLACES_AT_ONCE, 2 * log->place_capacity);
        log->places = g_renew(uint32_t, log->places, log->place_capacity);
        log->spanners = g_renew(GliCacheSpanner, log->spanners, log->place_capacity);
    }
    /* Never NULL, so that readers may point at the end of an empty log. */
    if (!log->changes)
        gli_cache_log_grow(log);
    log->change_count = log->spanner_count = log->lower_fetches = 0;
}

void gli_cache_run_loops(GliCache *cache, uint32_t thread, uint32_t space,
                         const GliReference *references, size_t count, uint8_t *levels,
                         GliCacheLog *log, const GliEvenLoop *loops, size_t loop_count)
{
    start_lists(cache, count);
    if (log)
        start_log(log, count);
    if (count == 0)
        return;

    GliCore *core = gli_cache_core(cache, thread, space);
    size_t done = 0;
    memset(levels, 0, count);
    cache->log = log;
    for (size_t i = 0; i < loop_count; i++) {
        if (!gli_loop_suits(cache, references, &loops[i]))
            continue;
        gli_cache_run_range(cache, core, references + done, done, loops[i].first - done, levels);
        gli_loop_run(cache, core, references, &loops[i], levels);
        done = loops[i].end;
    }
    gli_cache_run_range(cache, core, references + done, done, count - done, levels);
    cache->log = NULL;
}

void gli_cache_run(GliCache *cache, uint32_t thread, uint32_t space, const GliReference *references,
                   size_t count, uint8_t *levels)
{
    gli_cache_run_loops(cache, thread, space, references, count, levels, NULL, NULL, 0);
}

void gli_cache_run_logged(GliCache *cache, uint32_t thread, uint32_t space,
                          const GliReference *references, size_t count, uint8_t *levels,
                          GliCacheLog *log)
{
    gli_cache_run_loops(cache, thread, space, references, count, levels, log, NULL, 0);
}

void gli_cache_requests_clear(GliCacheRequests *requests)
{
    g_free(requests->each);
    *requests = (GliCacheRequests){0};
}

bool gli_cache_has_halves(GliCache *cache)
{
    return gli_plain_suits(cache, gli_cache_core(cache, 0, 0));
}

void gli_cache_run_first_half(GliCache *cache, const GliReference *references, size_t count,
                              uint8_t *levels, const GliEvenLoop *loops, size_t loop_count,
                              GliCacheRequests *requests)
{
    requests->count = 0;
    cache->requests = requests;
    gli_cache_run_loops(cache, 0, 0, references, count, levels, NULL, loops, loop_count);
    cache->requests = NULL;
}

void gli_cache_run_second_half(GliCache *cache, const GliReference *references, size_t count,
                               uint8_t *levels, const GliCacheRequests *requests)
{
    GliCore *core = gli_cache_core(cache, 0, 0);

    start_lists(cache, count);
    for (size_t done = 0; done < requests->count; done += GLI_PROBES) {
        reserve_ticks(cache, core);
        gli_plain_serve(cache, core, references, requests->each + done,
                        MIN(requests->count - done, GLI_PROBES), levels);
    }
}

uint64_t gli_cache_write_backs(const GliCache *cache, uint32_t level)
{
    return cache->write_backs[level];
}

const uint16_t *gli_cache_misses(const GliCache *cache, uint32_t level, size_t *count)
{
    *count = cache->miss_counts[level];
    return cache->misses[level];
}
