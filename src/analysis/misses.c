#include "analysis/misses.h"

#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "likely.h"

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_simulation_analysis, error))
        return NULL;
    GliMisses *misses = g_new0(GliMisses, 1);
    misses->axis = gli_time_axis(pass);
    return misses;
}

/* Moves `*miss` past the range's. */
static void count_range(GliMissCount *count, const GliWork *work, uint32_t first, uint32_t end,
                        const uint16_t **miss)
{
    if (work->selected == GLI_SELECTED_ALL)
        count->references += end - first;
    else
        for (uint32_t i = first; i < end; i++)
            count->references += work->mask[i];

    const uint16_t *next = *miss;
    uint32_t misses = 0;
    for (const uint16_t *last = work->misses + work->miss_count; next < last && *next < end;
         next++) {
        bool counts = gli_work_counts(work, *next);
        misses += counts;
        for (int level = 1; GLI_UNLIKELY(level < work->levels[*next]); level++)
            count->misses[level] += counts;
    }
    count->misses[0] += misses;
    *miss = next;
}

/* For a batch that lies in one bucket, and that no filter touches. */
static void count_all(GliMissCount *count, const GliWork *work)
{
    count->references += work->batch.reference_count;
    count->misses[0] += work->miss_count;
    for (uint32_t i = 0; i < work->deep_miss_count; i++) {
        for (int level = 1; level < work->levels[work->deep_misses[i]]; level++)
            count->misses[level]++;
    }
}

static void count_batch(void *state, GliWork *work)
{
    GliMisses *misses = state;
    const GliTimeAxis *axis = &misses->axis;
    const GliBatch *batch = &work->batch;
    if (work->selected == GLI_SELECTED_NONE)
        return;

    const uint16_t *miss = work->misses;
    for (uint32_t first = 0, end = 0; first < batch->reference_count; first = end) {
        uint32_t bucket = gli_time_axis_bucket(axis, batch->position + first);
        end = batch->reference_count;
        if (bucket + 1 < axis->count)
            end = MIN(end, axis->start + (bucket + 1) * axis->width - batch->position);
        if (work->selected == GLI_SELECTED_ALL && end - first == batch->reference_count)
            count_all(&misses->buckets[bucket], work);
        else
            count_range(&misses->buckets[bucket], work, first, end, &miss);
    }
}

static void finish(void *state)
{
    GliMisses *misses = state;
    for (uint32_t i = 0; i < misses->axis.count; i++) {
        misses->total.references += misses->buckets[i].references;
        for (int level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
            misses->total.misses[level] += misses->buckets[i].misses[level];
    }
}

static void keep(void *state, GliArchive *archive)
{
    GLI_ARCHIVE(archive, *(GliMisses *)state);
}

const GliAnalysis gli_misses_analysis = {
    .name = "misses",
    .start = start,
    .batch = count_batch,
    .finish = finish,
    .free = g_free,
    .forgetful = true,
    .keep = keep,
};

const GliMisses *gli_misses_of(const GliPass *pass)
{
    return gli_pass_state(pass, &gli_misses_analysis);
}
