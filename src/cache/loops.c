#include "cache/loops.h"

#include <string.h>

enum {
    FEWEST_REFERENCES = 128,
    FEWEST_TURNS_A_LINE = 4,
    LONGEST_PERIOD = 16,
    MOST_KEPT = 1024, /* references at once */
    FRACTION_BITS = 24,
};

G_STATIC_ASSERT(1 << FRACTION_BITS >= GLI_CACHE_MAX_LINE * GLI_CACHE_MAX_LINE);

/* How one of a turn's references moves. */
typedef struct {
    uint32_t inverse;   /* of its stride's length, as a fraction that is rounded up */
    uint16_t unbounded; /* all ones if it stays put */
    bool goes_down;
} Pace;

/* The turns that have to be simulated, side by side. */
typedef struct {
    GliReference references[MOST_KEPT];
    uint16_t origins[MOST_KEPT + 1]; /* how far on each was, and then how many they stand for */
    uint32_t count;
} Kept;

/* Where a run's lists end. */
typedef struct {
    size_t misses[GLI_CACHE_MAX_LEVELS];
    size_t changes;
    size_t spanners;
    size_t requests;
} Ends;

static int64_t stride_of(const GliReference *reference, uint32_t period)
{
    return (int64_t)(reference[period].address - reference->address);
}

bool gli_loop_suits(const GliCache *cache, const GliReference *references, const GliEvenLoop *loop)
{
    const GliCacheLevel *level = &cache->model.levels[0];
    const int64_t longest = cache->shortest_line / FEWEST_TURNS_A_LINE;

    if (loop->end - loop->first < FEWEST_REFERENCES || !cache->fast_paths ||
        loop->period > MIN(level->ways, LONGEST_PERIOD) || level->policy != GLI_POLICY_LRU ||
        level->write_through)
        return false;
    for (uint32_t i = loop->first; i < loop->first + loop->period; i++) {
        int64_t stride = stride_of(&references[i], loop->period);
        if (stride > longest || stride < -longest)
            return false;
    }
    return true;
}

static Pace pace_of(int64_t stride)
{
    if (stride == 0)
        return (Pace){.unbounded = UINT16_MAX};
    uint32_t step = (uint32_t)llabs(stride);
    return (Pace){.inverse = ((1U << FRACTION_BITS) + step - 1) / step, .goes_down = stride < 0};
}

/* How many turns after this one use its lines and no others. */
static uint32_t count_alike(const GliReference *turn, const Pace *paces, uint32_t period,
                            uint32_t line)
{
    uint32_t least = UINT16_MAX;

    for (uint32_t i = 0; i < period; i++) {
        const uint32_t before = (uint32_t)turn[i].address & (line - 1);
        if (GLI_UNLIKELY(before + turn[i].size > line))
            return 0;
        const uint64_t room = paces[i].goes_down ? before : line - before - turn[i].size;
        least =
            MIN(least, (uint32_t)(room * paces[i].inverse >> FRACTION_BITS) | paces[i].unbounded);
    }
    return least;
}

/* Takes as many of so many turns as there is room for. */
static void keep_turns(Kept *kept, const GliReference *references, const Pace *paces,
                       uint32_t period, uint32_t line, uint32_t turns)
{
    uint32_t count = 0;
    uint32_t turn = 0;

    turns = MIN(turns, UINT16_MAX / period);
    while (turn < turns && count + period <= MOST_KEPT) {
        const uint32_t first = turn * period;
        for (uint32_t i = first; i < first + period; i++, count++) {
            kept->references[count] = references[i];
            kept->origins[count] = (uint16_t)i;
        }
        turn += 1 + count_alike(references + first, paces, period, line);
    }
    kept->origins[count] = (uint16_t)(MIN(turn, turns) * period);
    kept->count = count;
}

static Ends ends_of(const GliCache *cache)
{
    Ends ends = {.changes = cache->log ? cache->log->change_count : 0,
                 .spanners = cache->log ? cache->log->spanner_count : 0,
                 .requests = cache->requests ? cache->requests->count : 0};
    memcpy(ends.misses, cache->miss_counts, sizeof ends.misses);
    return ends;
}

/* The next two move what was found about the kept references, which were numbered from `first` on,
 * to where they came from. That is never earlier, so misses go from the last back. */
static void put_back_misses(GliCache *cache, const Kept *kept, const Ends *ends, size_t first,
                            uint8_t *levels)
{
    for (uint32_t level = 0; level < cache->model.level_count; level++) {
        for (size_t i = cache->miss_counts[level]; i-- > ends->misses[level];) {
            const size_t index = cache->misses[level][i];
            const size_t origin = first + kept->origins[index - first];
            cache->misses[level][i] = (uint16_t)origin;
            if (level == 0) {
                const uint8_t served = levels[index];
                levels[index] = 0;
                levels[origin] = served;
            }
        }
    }
}

static void put_back_log(GliCacheLog *log, const Kept *kept, const Ends *ends, uint32_t first,
                         uint32_t period)
{
    uint32_t places[MOST_KEPT + GLI_PLACES_AT_ONCE];
    uint32_t *to = log->places + first;

    for (size_t i = ends->changes; i < log->change_count; i++)
        log->changes[i].reference = first + kept->origins[log->changes[i].reference - first];
    for (size_t i = ends->spanners; i < log->spanner_count; i++)
        log->spanners[i].reference = first + kept->origins[log->spanners[i].reference - first];
    memcpy(places, to, kept->count * sizeof *places);
    for (uint32_t turn = 0; turn < kept->count; turn += period) {
        for (uint32_t at = kept->origins[turn]; at < kept->origins[turn + period]; at += period) {
            for (uint32_t i = 0; i < period; i += GLI_PLACES_AT_ONCE)
                memcpy(to + at + i, places + turn + i, GLI_PLACES_AT_ONCE * sizeof *places);
        }
    }
}

void gli_loop_run(GliCache *cache, GliCore *core, const GliReference *references,
                  const GliEvenLoop *loop, uint8_t *levels)
{
    const uint32_t period = loop->period;
    Pace paces[LONGEST_PERIOD];
    Kept kept;

    g_assert(period > 0);
    for (uint32_t i = 0; i < period; i++)
        paces[i] = pace_of(stride_of(&references[loop->first + i], period));
    for (uint32_t first = loop->first; first < loop->end; first += kept.origins[kept.count]) {
        const Ends ends = ends_of(cache);
        keep_turns(&kept, references + first, paces, period, cache->shortest_line,
                   (loop->end - first) / period);
        gli_cache_run_range(cache, core, kept.references, first, kept.count, levels);
        put_back_misses(cache, &kept, &ends, first, levels);
        for (size_t i = ends.requests; cache->requests && i < cache->requests->count; i++) {
            GliCacheRequest *request = &cache->requests->each[i];
            request->reference = first + kept.origins[request->reference - first];
        }
        if (cache->log)
            put_back_log(cache->log, &kept, &ends, first, period);
    }
}
