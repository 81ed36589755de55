#include "analysis/affinity.h"

#include "analysis/object-map.h"
#include "analysis/sample.h"
#include "analysis/selection.h"
#include "analysis/stacks.h"
#include "analysis/tally.h"
#include "likely.h"

typedef struct {
    GliAffinity results;
    GliPass *pass;
    uint64_t period;
    GliTally pairs;
    uint8_t *kinds; /* of each object, plus one; 0 until it is met */

    /* The stretch that is under way, which may go on into the next batch. */
    uint32_t thread; /* 0 after a batch that was passed over */
    uint32_t context;
    uint32_t seen;
    uint32_t recent[GLI_AFFINITY_REACH];
} Affinity;

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_stacks_analysis, error) || !gli_object_map_need_all(pass, error))
        return NULL;
    Affinity *affinity = g_new0(Affinity, 1);
    affinity->pass = pass;
    affinity->kinds = g_new0(uint8_t, GLI_MAX_OBJECTS);
    affinity->period = gli_sample_period(pass);
    affinity->results.estimated = affinity->period > 1;
    affinity->results.pairs = g_array_new(FALSE, FALSE, sizeof(GliAffinePair));
    return affinity;
}

static void pair_up(Affinity *affinity, uint32_t function, uint32_t object, const uint32_t *recent)
{
    for (int i = 0; i < GLI_AFFINITY_REACH; i++) {
        bool is_new = recent[i] != object && recent[i] != GLI_NONE;
        for (int earlier = 0; earlier < i; earlier++)
            is_new &= recent[earlier] != recent[i];
        if (is_new) {
            gli_tally_add(&affinity->pairs, function, MIN(object, recent[i]),
                          MAX(object, recent[i]), affinity->period);
        }
    }
}

static bool is_on_stack(Affinity *affinity, uint32_t object)
{
    if (GLI_UNLIKELY(!affinity->kinds[object]))
        affinity->kinds[object] = gli_object_of(affinity->pass, object)->kind + 1;
    return affinity->kinds[object] == GLI_OBJECT_STACK + 1;
}

static void count_span(Affinity *affinity, const GliWork *work, const GliSpan *span)
{
    bool goes_on = work->batch.thread == affinity->thread && span->context == affinity->context &&
                   span->edge == GLI_NONE;
    if (!goes_on)
        memset(affinity->recent, 0xff, sizeof affinity->recent);
    affinity->thread = work->batch.thread;
    affinity->context = span->context;
    for (uint32_t i = span->first_reference; i < span->end_reference; i++) {
        uint32_t object = work->objects[i];
        if (is_on_stack(affinity, object))
            continue;
        if (gli_work_counts(work, i))
            pair_up(affinity, span->function, object, affinity->recent);
        affinity->recent[affinity->seen++ % GLI_AFFINITY_REACH] = object;
    }
}

static void count_batch(void *state, GliWork *work)
{
    Affinity *affinity = state;
    if (!gli_sample_has(affinity->period, &work->batch) || work->selected == GLI_SELECTED_NONE) {
        affinity->thread = 0;
        return;
    }
    for (uint32_t i = 0; i < work->span_count; i++)
        count_span(affinity, work, &work->spans[i]);
}

static int compare_pairs(const void *a, const void *b)
{
    const GliAffinePair *one = a;
    const GliAffinePair *other = b;
    if (one->function != other->function)
        return one->function < other->function ? -1 : 1;
    if (one->count != other->count)
        return one->count > other->count ? -1 : 1;
    if (one->first != other->first)
        return one->first < other->first ? -1 : 1;
    return (one->second > other->second) - (one->second < other->second);
}

static void finish(void *state)
{
    Affinity *affinity = state;
    for (size_t i = 0; i < affinity->pairs.capacity; i++) {
        const GliTallyEntry *entry = &affinity->pairs.entries[i];
        GliAffinePair pair = {entry->group, entry->first, entry->second, entry->count};
        if (pair.count)
            g_array_append_val(affinity->results.pairs, pair);
    }
    g_array_sort(affinity->results.pairs, compare_pairs);
    if (affinity->pairs.overflowed) {
        gli_pass_warn(affinity->pass, "More pairs of objects are used together than can be kept, "
                                      "so those met last are missing.");
    }
    gli_tally_clear(&affinity->pairs);
}

static void free_affinity(void *state)
{
    Affinity *affinity = state;
    gli_tally_clear(&affinity->pairs);
    g_free(affinity->kinds);
    g_array_unref(affinity->results.pairs);
    g_free(affinity);
}

const GliAnalysis gli_affinity_analysis = {
    .name = "affinity",
    .start = start,
    .batch = count_batch,
    .finish = finish,
    .free = free_affinity,
};

const GliAffinity *gli_affinity_of(const GliPass *pass)
{
    const Affinity *affinity = gli_pass_state(pass, &gli_affinity_analysis);
    return affinity ? &affinity->results : NULL;
}
