#include "cache/plain.h"

enum {
    SERVED_AT_ONCE = 128 /* requests, whose sets the real cache must hold */
};

G_STATIC_ASSERT((int)GLI_REQUEST_BITS < (int)GLI_PROBE_MIN_LINE);

bool gli_plain_suits(const GliCache *cache, const GliCore *core)
{
    if (!cache->avx2 || cache->model.level_count < 2 || cache->shortest_line < GLI_PROBE_MIN_LINE)
        return false;
    for (uint32_t level = 0; level < cache->model.level_count; level++) {
        const GliStore *store = core->levels[level];
        if (store->wide || store->shape.policy != GLI_POLICY_LRU || store->shape.write_through ||
            store->shape.line != cache->shortest_line || (level < 2 && !store->masks_sets))
            return false;
    }
    return true;
}

/* The oldest of eight stamps, in every lane, with its way in the low bits. */
GLI_AVX2 GLI_INLINE __m256i oldest_of(__m256i keys)
{
    keys = _mm256_min_epu32(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(2, 3, 0, 1)));
    keys = _mm256_min_epu32(keys, _mm256_shuffle_epi32(keys, _MM_SHUFFLE(1, 0, 3, 2)));
    return _mm256_min_epu32(keys, _mm256_permute2x128_si256(keys, keys, 1));
}

/* Puts a line in a set of eight, and returns its way. It stores the set whole, since the next miss
 * may be in the same one, and a wide load must wait a long time for a narrow store. */
GLI_AVX2 GLI_INLINE uint32_t replace_in_eight(uint64_t *tags, uint32_t *used, uint64_t tag,
                                              uint32_t stamp, uint64_t *victim)
{
    __m256i stamps = _mm256_loadu_si256((const __m256i *)used);
    __m256i keys =
        _mm256_or_si256(_mm256_slli_epi32(stamps, 3), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i oldest = oldest_of(keys);
    __m256i chosen = _mm256_cmpeq_epi32(keys, oldest);
    uint32_t way = (uint32_t)_mm256_cvtsi256_si32(oldest) % 8;
    __m256i *halves = (__m256i *)tags;
    __m256i wanted = _mm256_set1_epi64x((int64_t)tag);
    __m256i low = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(chosen));
    __m256i high = _mm256_cvtepi32_epi64(_mm256_extracti128_si256(chosen, 1));

    *victim = tags[way];
    _mm256_storeu_si256((__m256i *)used,
                        _mm256_blendv_epi8(stamps, _mm256_set1_epi32((int)stamp), chosen));
    _mm256_storeu_si256(halves, _mm256_blendv_epi8(_mm256_loadu_si256(halves), wanted, low));
    _mm256_storeu_si256(halves + 1,
                        _mm256_blendv_epi8(_mm256_loadu_si256(halves + 1), wanted, high));
    return way;
}

/* It will soon be searched and stamped. */
GLI_INLINE void prefetch_set(const GliStore *store, uint64_t address)
{
    size_t first = (address >> store->line_shift & (store->shape.sets - 1)) * store->shape.ways;

    __builtin_prefetch(&store->keys[first]);
    __builtin_prefetch(&store->used[first]);
}

/* Adds to the requests, and returns where it stopped. */
GLI_AVX2 GLI_INLINE size_t run_first_level(GliCore *core, const GliProbes *probes, size_t first,
                                           size_t i, uint32_t *places, GliCacheRequest **requests,
                                           uint32_t ways, bool prefetches)
{
    GliStore store = core->own[0];
    GliStore second = *core->levels[1];
    GliHits hits = {probes, core->hints, store.tags, store.used, places, store.clock};
    GliCacheRequest *request = *requests;

    /* These are so already, but the compiler can now leave out the other cases. */
    store.shape.ways = ways;
    store.masks_sets = true;
    store.spaces = NULL;
    store.filled = store.used;
    second.line_shift = store.line_shift;
    for (;; i++) {
        i = gli_take_hits(&hits, i);
        uint64_t tag = probes->tags[i];
        if (GLI_UNLIKELY(tag & GLI_PROBE_STOPS))
            break;

        uint32_t stamp = ++hits.clock;
        uint32_t set = gli_store_set_of(&store, tag);
        uint32_t place = gli_store_find_avx2(&store, set, tag, 0);
        if (place != GLI_NOWHERE) {
            if (tag & ~store.tags[place] && gli_core_may_share(core))
                *request++ = (GliCacheRequest){GLI_REQUEST_CLAIM, (uint32_t)(first + i)};
            store.tags[place] |= tag;
            store.used[place] = stamp;
        } else {
            if (ways == 8) {
                place = set * ways;
                place += replace_in_eight(&store.tags[place], &store.used[place], tag, stamp,
                                          &request->victim);
            } else {
                place = gli_store_choose_avx2(&store, set);
                request->victim = store.tags[place];
                store.tags[place] = tag;
                store.used[place] = stamp;
            }
            request++->reference = (uint32_t)(first + i);
            if (prefetches)
                prefetch_set(&second, tag);
        }
        core->hints[probes->hints[i]] = place;
        if (places)
            places[i] = place;
    }
    core->own[0].clock = hits.clock;
    *requests = request;
    return i;
}

GLI_AVX2 GLI_INLINE bool misses_lower_level(GliCache *cache, GliCore *core, uint32_t level,
                                            uint64_t line)
{
    GliStore *store = core->levels[level];
    const uint32_t space = core->space->number;
    const uint32_t set = gli_store_set_of(store, line);
    const uint32_t place = gli_store_search(store, set, line, space);

    if (place != GLI_NOWHERE) {
        store->used[place] = ++store->clock;
        return false;
    }
    const uint32_t chosen = gli_store_choose_avx2(store, set);
    gli_cache_replace(cache, core, level, chosen, line, store->tags[chosen]);
    gli_store_put(store, chosen, line | GLI_TAG_VALID, space);
    return true;
}

/* What a run of the lower levels is given. */
typedef struct {
    const GliReference *references; /* from `first` on */
    const GliCacheRequest *requests;
    const GliCacheRequest *end;
    size_t first;
    uint8_t *levels;
} Misses;

GLI_INLINE const GliReference *reference_of(const Misses *misses, const GliCacheRequest *request)
{
    return &misses->references[request->reference - misses->first];
}

/* For a request that brings no one line into L1. */
static void serve_odd(GliCache *cache, GliCore *core, const Misses *misses,
                      const GliCacheRequest *request)
{
    const GliReference *reference = reference_of(misses, request);

    if (request->victim == GLI_REQUEST_CLAIM)
        gli_cache_snoop_unit(cache, core, reference->address & -(uint64_t)cache->unit, true);
    else if (request->victim == GLI_REQUEST_SPANNING)
        gli_cache_note_served(cache, misses->levels,
                              gli_cache_serve_spanning(cache, core, reference));
    else
        gli_cache_write_back(cache, core, 0, gli_tag_line(request->victim));
}

/* Does all that a request may need, in the order that run.c does. */
GLI_AVX2 __attribute__((noinline, flatten)) static void
serve_slowly(GliCache *cache, GliCore *core, const Misses *misses, const GliCacheRequest *request)
{
    const size_t index = request->reference;
    const uint64_t line = reference_of(misses, request)->address & -(uint64_t)cache->shortest_line;
    const bool claims = reference_of(misses, request)->access & cache->write_mask;
    uint8_t level = 1;

    cache->reference = (uint32_t)index;
    if (request->victim && !(request->victim & GLI_TAG_VALID)) {
        serve_odd(cache, core, misses, request);
        return;
    }
    core->own[0].line_count += !request->victim;
    gli_cache_replace(cache, core, 0, cache->log ? cache->log->places[index] : 0, line,
                      request->victim);
    while (level < cache->private_levels && misses_lower_level(cache, core, level, line))
        level++;
    if (gli_core_may_share(core) && (claims || level == cache->private_levels))
        gli_cache_snoop_unit(cache, core, line, claims);
    if (level == cache->private_levels)
        level += misses_lower_level(cache, core, level, line);
    gli_cache_note_served(cache, misses->levels, level);
}

/* For a caller that is writing the log at `change`, unless that is NULL. Returns where to go on,
 * with room for `room` more. */
GLI_INLINE GliCacheChange *snoop(GliCache *cache, GliCore *core, size_t index, uint64_t line,
                                 bool claims, GliCacheChange *change, size_t room)
{
    cache->reference = (uint32_t)index;
    if (change)
        cache->log->change_count = (size_t)(change - cache->log->changes);
    gli_cache_snoop_unit(cache, core, line, claims);
    return change ? gli_cache_log_room(cache->log, room) : NULL;
}

/* Takes misses for as long as they replace a line and the second level has all that they need.
 * Returns the first that is not so. */
GLI_AVX2 GLI_INLINE const GliCacheRequest *
serve_from_second(GliCache *cache, GliCore *core, Misses misses, const GliCacheRequest *request,
                  GliStore second, bool shares, bool logs)
{
    const uint32_t space = core->space->number;
    uint16_t *listed = cache->misses[0] + cache->miss_counts[0];
    const uint32_t *places = logs ? cache->log->places : NULL;
    GliCacheChange *change =
        logs ? gli_cache_log_room(cache->log, 2 * (size_t)(misses.end - request)) : NULL;

    for (size_t place, victims_place; request < misses.end; request++) {
        const size_t index = request->reference;
        const uint64_t line =
            reference_of(&misses, request)->address & -(uint64_t)second.shape.line;
        const bool claims = reference_of(&misses, request)->access & cache->write_mask;
        const uint64_t victim = gli_tag_line(request->victim);

        if (GLI_UNLIKELY(!gli_store_find_key(&second, line, space, &place)))
            break;
        if (GLI_UNLIKELY(request->victim - victim != GLI_TAG_VALID)) {
            if (!(request->victim & GLI_TAG_VALID) ||
                !gli_store_find_key(&second, victim, space, &victims_place))
                break;
            second.tags[victims_place] = victim | GLI_TAG_FLAGS;
            cache->write_backs[0]++;
            if (logs)
                *change++ = (GliCacheChange){.kind = GLI_CHANGE_WRITE_BACK,
                                             .line = victim,
                                             .reference = (uint32_t)index,
                                             .thread = core->thread};
        }
        if (logs)
            *change++ = (GliCacheChange){.kind = GLI_CHANGE_REPLACE,
                                         .line = line,
                                         .victim = victim,
                                         .reference = (uint32_t)index,
                                         .place = places[index],
                                         .victim_space = space};
        second.used[place] = ++second.clock;
        misses.levels[index] = 1;
        *listed++ = (uint16_t)index;
        if (shares && (cache->private_levels == 1 || claims))
            change =
                snoop(cache, core, index, line, claims, change, 2 * (size_t)(misses.end - request));
    }
    cache->miss_counts[0] = (size_t)(listed - cache->misses[0]);
    core->levels[1]->clock = second.clock;
    if (logs)
        cache->log->change_count = (size_t)(change - cache->log->changes);
    return request;
}

/* Misses in the second level come in bursts, and need the rest of their sets. */
static void prefetch_rest(const GliStore *store, const Misses *misses,
                          const GliCacheRequest *request)
{
    for (; request < misses->end; request++) {
        size_t first = (size_t)gli_store_set_of(store, reference_of(misses, request)->address) *
                       store->shape.ways;
        __builtin_prefetch(&store->tags[first]);
        __builtin_prefetch(&store->tags[first + store->shape.ways - 1]);
        if (store->spaces)
            __builtin_prefetch(&store->spaces[first]);
    }
}

/* The last three arguments are so already, but the compiler can leave out the other cases. */
GLI_AVX2 GLI_INLINE void run_other_levels(GliCache *cache, GliCore *core, const Misses *misses,
                                          uint32_t ways, bool checks_space, bool shares)
{
    bool has_prefetched = false;

    for (const GliCacheRequest *request = misses->requests;; request++) {
        GliStore second = *core->levels[1];
        second.shape.ways = ways;
        second.masks_sets = true;
        second.spaces = checks_space ? second.spaces : NULL;
        request = cache->log
                      ? serve_from_second(cache, core, *misses, request, second, shares, true)
                      : serve_from_second(cache, core, *misses, request, second, shares, false);
        if (request == misses->end)
            return;
        if (!has_prefetched && request->victim & GLI_TAG_VALID) {
            prefetch_rest(core->levels[1], misses, request);
            has_prefetched = true;
        }
        serve_slowly(cache, core, misses, request);
    }
}

GLI_AVX2 __attribute__((noinline, flatten)) static void serve(GliCache *cache, GliCore *core,
                                                              const Misses *misses)
{
    const GliStore *second = core->levels[1];
    uint32_t ways = second->shape.ways;
    bool checks_space =
        second->spaces && (second->mixes_spaces || second->first_space != core->space->number);

    if (checks_space || gli_core_may_share(core))
        run_other_levels(cache, core, misses, ways, checks_space, gli_core_may_share(core));
    else if (ways == 8)
        run_other_levels(cache, core, misses, 8, false, false);
    else if (ways == 16)
        run_other_levels(cache, core, misses, 16, false, false);
    else
        run_other_levels(cache, core, misses, ways, false, false);
}

void gli_plain_serve(GliCache *cache, GliCore *core, const GliReference *references,
                     const GliCacheRequest *requests, size_t count, uint8_t *levels)
{
    const GliStore second = *core->levels[1];

    for (size_t done = 0, end; done < count; done = end) {
        end = MIN(done + SERVED_AT_ONCE, count);
        for (size_t i = done; i < end; i++)
            prefetch_set(&second, references[requests[i].reference].address);
        serve(cache, core, &(Misses){references, requests + done, requests + end, 0, levels});
    }
}

GLI_AVX2 __attribute__((flatten)) size_t gli_plain_run(GliCache *cache, GliCore *core,
                                                       const GliProbes *probes,
                                                       const GliReference *references, size_t first,
                                                       size_t next, uint8_t *levels)
{
    GliCacheRequest own[GLI_PROBES];
    GliCacheRequest *requests =
        cache->requests ? gli_cache_request_room(cache->requests, GLI_PROBES) : own;
    GliCacheRequest *end = requests;
    uint32_t ways = core->own[0].shape.ways;
    uint32_t *places = cache->log ? cache->log->places + first : NULL;

    /* Each call is compiled for what is known there. */
    if (cache->requests) {
        next = ways == 8 ? run_first_level(core, probes, first, next, NULL, &end, 8, false)
                         : run_first_level(core, probes, first, next, NULL, &end, ways, false);
        cache->requests->count += (size_t)(end - requests);
        return next;
    }
    if (places)
        next = ways == 8 ? run_first_level(core, probes, first, next, places, &end, 8, true)
                         : run_first_level(core, probes, first, next, places, &end, ways, true);
    else
        next = ways == 8 ? run_first_level(core, probes, first, next, NULL, &end, 8, true)
                         : run_first_level(core, probes, first, next, NULL, &end, ways, true);
    if (end > requests)
        serve(cache, core, &(Misses){references, requests, end, first, levels});
    return next;
}
