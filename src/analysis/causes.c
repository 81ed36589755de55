#include "analysis/causes.h"

#include "analysis/object-map.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "analysis/space-ends.h"
#include "analysis/tally.h"
#include "likely.h"

enum {
    HISTORY_BUDGET = 512 << 20,
    STREAK_BITS = 16,
};

G_STATIC_ASSERT((int)GLI_BATCH_REFERENCES <= GLI_MAX_LOGGED_RUN);

typedef struct {
    GliCauses results;
    GliPass *pass;
    const GliCacheModel *model;
    uint32_t level_count;
    GliClassifier *classifier;
    GliTally pairs; /* of victim and evictor, grouped by level and cause */
} Causes;

static void *start(GliPass *pass, GError **error)
{
    const GliTrace *trace = gli_pass_trace(pass);
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_space_ends_analysis, error) ||
        !gli_pass_need(pass, &gli_object_map_analysis, error) ||
        !gli_simulation_need_log(pass, error))
        return NULL;

    const GliCacheModel *model = &gli_pass_query(pass)->model;
    Causes *causes = g_new0(Causes, 1);
    causes->pass = pass;
    causes->model = model;
    causes->level_count = model->level_count;
    causes->results.axis = gli_time_axis(pass);
    causes->classifier =
        gli_classifier_new(model, HISTORY_BUDGET, gli_trace_run(trace)->thread_count == 1);
    causes->results.slots = g_new0(GliLevelCauses, gli_trace_dictionary(trace)->slot_count);
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        causes->results.evictions[level] = g_array_new(FALSE, FALSE, sizeof(GliEviction));
    return causes;
}

static GliLevelCauses *lengthen(GliLevelCauses *array, uint32_t length, uint32_t new_length)
{
    array = g_renew(GliLevelCauses, array, new_length);
    memset(array + length, 0, (new_length - length) * sizeof *array);
    return array;
}

static void make_room(GliCauses *results, uint32_t object_count)
{
    results->objects = lengthen(results->objects, results->object_count, object_count);
    results->evictors = lengthen(results->evictors, results->object_count, object_count);
    results->object_count = object_count;
}

static uint32_t group_of(uint32_t level, GliCause cause)
{
    return level * GLI_CAUSE_COUNT + cause;
}

/* Misses of one object with one evictor. Loops make many of these in a row. */
typedef struct {
    uint32_t object;
    uint32_t evictor;
    uint64_t counts; /* STREAK_BITS for each cause */
} Streak;

static void count_streak(Causes *causes, uint32_t level, uint32_t bucket, Streak streak)
{
    GliCauses *results = &causes->results;

    while (streak.counts) {
        const GliCause cause = __builtin_ctzll(streak.counts) / STREAK_BITS;
        const uint64_t count = (uint16_t)(streak.counts >> cause * STREAK_BITS);
        const bool was_evicted = cause == GLI_CAUSE_CAPACITY || cause == GLI_CAUSE_CONFLICT;
        const uint32_t highest = MAX(streak.object, was_evicted ? streak.evictor : 0);

        streak.counts -= count << cause * STREAK_BITS;
        if (GLI_UNLIKELY(highest >= results->object_count))
            make_room(results, 2 * highest + 1);
        results->buckets[bucket].levels[level].misses[cause] += count;
        results->objects[streak.object].levels[level].misses[cause] += count;
        if (was_evicted) {
            results->evictors[streak.evictor].levels[level].misses[cause] += count;
            gli_tally_add(&causes->pairs, group_of(level, cause), streak.object, streak.evictor,
                          count);
        }
    }
}

/* Where a level's misses are counted by set. */
typedef struct {
    GliLevelCauses *bins;
    uint32_t sets;
    uint32_t sets_in_a_bin;
    unsigned shift; /* from an address to its line; to its bin, if the sets are a power of two */
} Bins;

/* Counts misses by set and by slot for as long as they are of one streak, and returns its end. */
GLI_INLINE const uint16_t *follow_streak(Streak *streak, const Causes *causes, const GliWork *work,
                                         const GliMissList *list, const uint16_t *miss,
                                         uint32_t level, Bins bins, bool masks_sets)
{
    static const uint64_t ONE[] = {1, UINT64_C(1) << STREAK_BITS, UINT64_C(1) << 2 * STREAK_BITS,
                                   UINT64_C(1) << 3 * STREAK_BITS};
    const uint16_t *end = list->references + list->count;
    const GliReference *simulated = work->simulated;
    GliLevelCauses *slots = causes->results.slots;

    *streak = (Streak){work->objects[*miss], list->evictors[*miss], 0};
    do {
        const GliReference *reference = &simulated[*miss];
        const size_t cause = gli_miss_cause(list, *miss);
        const uint64_t number = reference->address >> bins.shift;
        const uint64_t bin = masks_sets ? number & (MIN(bins.sets, GLI_MAX_SET_BINS) - 1)
                                        : number % bins.sets / bins.sets_in_a_bin;
        bins.bins[bin].levels[level].misses[cause]++;
        slots[reference->slot].levels[level].misses[cause]++;
        streak->counts += ONE[cause];
    } while (++miss < end && work->objects[*miss] == streak->object &&
             list->evictors[*miss] == streak->evictor);
    return miss;
}

/* These misses all count, and fall in one bucket of time. */
static void count_in_bucket(Causes *causes, const GliWork *work, uint32_t level, uint32_t bucket,
                            GliMissList list)
{
    const GliCacheLevel *shape = &causes->model->levels[level];
    const bool masks_sets = (shape->sets & (shape->sets - 1)) == 0;
    Bins bins = {causes->results.set_bins, shape->sets, gli_sets_in_a_bin(shape)};

    bins.shift = __builtin_ctz(shape->line) + (masks_sets ? __builtin_ctz(bins.sets_in_a_bin) : 0);
    for (const uint16_t *miss = list.references; miss < list.references + list.count;) {
        Streak streak;
        miss = masks_sets ? follow_streak(&streak, causes, work, &list, miss, level, bins, true)
                          : follow_streak(&streak, causes, work, &list, miss, level, bins, false);
        count_streak(causes, level, bucket, streak);
    }
}

/* Takes the misses in runs that pass the filters and fall in one bucket. */
static void count_misses(Causes *causes, const GliWork *work, uint32_t level)
{
    const GliTimeAxis *axis = &causes->results.axis;
    const uint64_t position = work->batch.position;
    GliMissList run = gli_classifier_misses(causes->classifier, level);
    const uint16_t *end = run.references + run.count;

    for (; run.references < end; run.references += run.count) {
        run.count = 1;
        if (!gli_work_counts(work, *run.references))
            continue;
        uint32_t bucket = gli_time_axis_bucket(axis, position + *run.references);
        if (work->selected == GLI_SELECTED_ALL &&
            gli_time_axis_bucket(axis, position + end[-1]) == bucket)
            run.count = (size_t)(end - run.references);
        count_in_bucket(causes, work, level, bucket, run);
    }
}

static void classify(void *state, GliWork *work)
{
    Causes *causes = state;
    const GliBatch *batch = &work->batch;
    const uint8_t *mask = work->selected == GLI_SELECTED_SOME ? work->mask : NULL;
    GliLoggedRun run = {
        .thread = batch->thread,
        .space = batch->space,
        .references = work->simulated,
        .count = batch->reference_count,
        .levels = work->levels,
        .log = &work->log,
        .misses = work->misses,
        .miss_count = work->miss_count,
        .labels = work->objects,
    };
    gli_classifier_run(causes->classifier, &run);
    for (uint32_t level = 0; work->selected != GLI_SELECTED_NONE && level < causes->level_count;
         level++) {
        count_misses(causes, work, level);
        causes->results.roomier_misses[level] +=
            gli_classifier_roomier_misses(causes->classifier, level, mask);
    }

    if (gli_batch_ends_thread(batch))
        gli_classifier_end_thread(causes->classifier, batch->thread);
    for (uint32_t i = 0; i < work->ended_space_count; i++)
        gli_classifier_end_space(causes->classifier, work->ended_spaces[i]);
}

static int compare_evictions(const void *a, const void *b)
{
    const GliEviction *first = a;
    const GliEviction *second = b;
    uint64_t first_misses = first->capacity + first->conflict;
    uint64_t second_misses = second->capacity + second->conflict;
    if (first_misses != second_misses)
        return first_misses > second_misses ? -1 : 1;
    if (first->victim != second->victim)
        return first->victim < second->victim ? -1 : 1;
    return (first->evictor > second->evictor) - (first->evictor < second->evictor);
}

static void list_evictions(Causes *causes)
{
    const GliTally *pairs = &causes->pairs;
    for (size_t i = 0; i < pairs->capacity; i++) {
        const GliTallyEntry *entry = &pairs->entries[i];
        if (!entry->count)
            continue;
        uint32_t level = entry->group / GLI_CAUSE_COUNT;
        uint32_t capacity = group_of(level, GLI_CAUSE_CAPACITY);
        uint32_t conflict = group_of(level, GLI_CAUSE_CONFLICT);
        GliEviction eviction = {
            .victim = entry->first,
            .evictor = entry->second,
            .capacity = gli_tally_get(pairs, capacity, entry->first, entry->second),
            .conflict = gli_tally_get(pairs, conflict, entry->first, entry->second),
        };
        /* A pair with both causes has two entries. */
        if (entry->group == capacity || eviction.capacity == 0)
            g_array_append_val(causes->results.evictions[level], eviction);
    }
    for (uint32_t level = 0; level < causes->level_count; level++)
        g_array_sort(causes->results.evictions[level], compare_evictions);
    causes->results.evictions_cut = pairs->overflowed;
}

static void finish(void *state)
{
    Causes *causes = state;
    GliCauses *results = &causes->results;
    uint32_t object_count = gli_object_count_of(causes->pass);
    if (results->object_count < object_count)
        make_room(results, object_count);
    results->object_count = object_count;
    for (uint32_t object = 0; object < object_count; object++) {
        for (uint32_t level = 0; level < causes->level_count; level++) {
            for (int cause = 0; cause < GLI_CAUSE_COUNT; cause++) {
                results->total.levels[level].misses[cause] +=
                    results->objects[object].levels[level].misses[cause];
            }
        }
    }
    list_evictions(causes);

    results->estimated = gli_classifier_forgot(causes->classifier);
    if (results->estimated) {
        gli_pass_warn(causes->pass, "The threads use too much memory between them to remember it "
                                    "all, so some misses are wrongly counted as compulsory.");
    }
    if (results->evictions_cut) {
        gli_pass_warn(causes->pass, "More pairs of objects evict each other than can be kept, so "
                                    "some pairs are missing. Each object's totals are exact.");
    }
    g_clear_pointer(&causes->classifier, gli_classifier_free);
    gli_tally_clear(&causes->pairs);
}

static void free_causes(void *state)
{
    Causes *causes = state;
    gli_classifier_free(causes->classifier);
    gli_tally_clear(&causes->pairs);
    g_free(causes->results.slots);
    g_free(causes->results.objects);
    g_free(causes->results.evictors);
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        g_array_unref(causes->results.evictions[level]);
    g_free(causes);
}

static GBytes *save(void *state)
{
    return gli_classifier_save(((Causes *)state)->classifier);
}

static bool restore(void *state, GBytes *saved, G_GNUC_UNUSED GError **error)
{
    gli_classifier_restore(((Causes *)state)->classifier, saved);
    return true;
}

static void keep(void *state, GliArchive *archive)
{
    Causes *causes = state;
    GliCauses *results = &causes->results;
    uint32_t slot_count = gli_trace_dictionary(gli_pass_trace(causes->pass))->slot_count;
    GLI_ARCHIVE(archive, results->total);
    GLI_ARCHIVE(archive, results->roomier_misses);
    GLI_ARCHIVE(archive, results->buckets);
    GLI_ARCHIVE(archive, results->set_bins);
    GLI_ARCHIVE(archive, results->object_count);
    GLI_ARCHIVE(archive, results->evictions_cut);
    GLI_ARCHIVE(archive, results->estimated);
    GLI_ARCHIVE_ITEMS(archive, results->slots, slot_count);
    GLI_ARCHIVE_ITEMS(archive, results->objects, results->object_count);
    GLI_ARCHIVE_ITEMS(archive, results->evictors, results->object_count);
    for (uint32_t level = 0; level < causes->level_count; level++)
        gli_archive_array(archive, results->evictions[level]);
}

const GliAnalysis gli_causes_analysis = {
    .name = "causes",
    .start = start,
    .batch = classify,
    .finish = finish,
    .free = free_causes,
    .save = save,
    .restore = restore,
    .keep = keep,
};

const GliCauses *gli_causes_of(const GliPass *pass)
{
    const Causes *causes = gli_pass_state(pass, &gli_causes_analysis);
    return causes ? &causes->results : NULL;
}
