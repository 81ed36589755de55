#include "analysis/object-costs.h"

#include "analysis/object-map-private.h"
#include "analysis/pass-private.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"

/* A batch is mixed if more than one reference in this many is to an object with several cells. */
enum {
    MIXED = 16,
    MIXED_BATCHES = 32,
};

typedef struct {
    GliObjectCosts results;
    GliObjectCounter objects;
    GliFirstUses *first_uses; /* or NULL */
    GStringChunk *names;
    size_t misses_counted;  /* of the batch */
    uint32_t mixed_batches; /* to take before looking again for a stretch of plain ones */
} Counter;

/* The object map can then count as it goes, once it knows which references missed. */
static void offer_first_uses(Counter *counter, GliPass *pass, const GliSelection *selection)
{
    const GliQuery *query = gli_pass_query(pass);

    if (gli_selection_may_mask(selection) || query->thread ||
        (query->what_ifs && query->what_ifs[0]))
        return;
    counter->first_uses = gli_first_uses_new(&counter->objects, &query->model.levels[0]);
    if (counter->first_uses) {
        gli_pass_put_hooks_after(pass, &gli_simulation_analysis);
        gli_object_map_offer(pass, counter->first_uses);
    }
}

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_object_map_analysis, error))
        return NULL;
    const GliSelection *selection = gli_pass_need(pass, &gli_selection_analysis, error);
    if (!selection || !gli_simulation_need_log(pass, error))
        return NULL;

    Counter *counter = g_new0(Counter, 1);
    counter->results.slot_objects =
        g_new(uint32_t, gli_trace_dictionary(gli_pass_trace(pass))->slot_count);
    counter->names = g_string_chunk_new(4096);
    gli_object_counter_init(&counter->objects, pass);
    offer_first_uses(counter, pass, selection);
    return counter;
}

static void free_counter(void *state)
{
    Counter *counter = state;
    for (uint32_t i = 0; i < counter->results.object_count; i++)
        g_free(counter->results.objects[i].fields);
    g_free(counter->results.objects);
    g_free(counter->results.slot_objects);
    gli_first_uses_free(counter->first_uses);
    gli_object_counter_clear(&counter->objects);
    g_string_chunk_free(counter->names);
    g_free(counter);
}

/* A miss's cell is worked out again, so this must run before a tally numbers its cells afresh. */
static void count_misses_before(Counter *counter, const GliWork *work, size_t end)
{
    const uint16_t *miss = work->misses + counter->misses_counted;

    for (const uint16_t *last = work->misses + work->miss_count; miss < last && *miss < end;
         miss++) {
        if (gli_work_counts(work, *miss))
            gli_object_counter_add_miss_at(&counter->objects, work, *miss);
    }
    counter->misses_counted = (size_t)(miss - work->misses);
}

__attribute__((noinline)) static size_t find_slowly(Counter *counter, const GliWork *work,
                                                    size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    GliObjectTally *tally = gli_object_counter_tally(&counter->objects, work->objects[index],
                                                     work->instances[index].size);
    uint64_t size = gli_object_tally_guess(tally, reference, &work->instances[index],
                                           &counter->objects.walks[reference->slot]);
    if (size) {
        count_misses_before(counter, work, index);
        gli_object_tally_fold(tally, size);
    }
    return gli_object_tally_find_slowly(tally, reference, &work->instances[index]);
}

GLI_INLINE void count_one(Counter *counter, const GliWork *work, const GliObjectTally *tally,
                          size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    size_t cell;

    if (GLI_UNLIKELY(!gli_object_tally_find(tally, reference, &work->instances[index], &cell)))
        cell = find_slowly(counter, work, index);
    gli_object_tally_add(tally, cell, reference);
}

/* Goes on for as long as it need call nothing, which leaves the loop all the registers. */
__attribute__((noinline)) static size_t count_known(const GliObjectTally *tallies,
                                                    const GliWork *work, size_t i)
{
    const size_t count = work->batch.reference_count;

    for (; i < count; i++) {
        const GliObjectTally *tally = &tallies[work->objects[i]];
        const GliReference *reference = &work->batch.references[i];
        size_t cell;
        if (GLI_UNLIKELY(!gli_object_tally_find(tally, reference, &work->instances[i], &cell)))
            break;
        gli_object_tally_add(tally, cell, reference);
    }
    return i;
}

static void count_mixed(Counter *counter, const GliWork *work)
{
    for (size_t i = 0;
         (i = count_known(counter->objects.tallies, work, i)) < work->batch.reference_count; i++)
        gli_object_tally_add(&counter->objects.tallies[work->objects[i]],
                             find_slowly(counter, work, i), &work->batch.references[i]);
}

/* Quicker than count_mixed() where nearly all objects have one cell, and slower elsewhere. Returns
 * false if the batch turned out to be mixed. */
static bool count_plain(Counter *counter, const GliWork *work)
{
    const GliObjectTally *tallies = counter->objects.tallies;
    const size_t count = work->batch.reference_count;
    size_t others = 0;

#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const GliObjectTally *tally = &tallies[work->objects[i]];
        if (GLI_LIKELY(tally->only_count)) {
            ++*tally->only_count;
        } else {
            count_one(counter, work, tally, i);
            others++;
        }
    }
    return others * MIXED <= count;
}

static void count_batch(void *state, GliWork *work)
{
    Counter *counter = state;
    const uint32_t count = work->batch.reference_count;

    if (work->is_counted || !work->is_met)
        return;
    gli_line_use_run(counter->objects.line_use, work);
    counter->misses_counted = 0;
    if (work->selected != GLI_SELECTED_ALL) {
        for (uint32_t i = 0; work->selected == GLI_SELECTED_SOME && i < count; i++)
            if (work->mask[i])
                count_one(counter, work, &counter->objects.tallies[work->objects[i]], i);
    } else if (counter->mixed_batches > 0) {
        counter->mixed_batches--;
        count_mixed(counter, work);
    } else if (!count_plain(counter, work)) {
        counter->mixed_batches = MIXED_BATCHES;
    }
    count_misses_before(counter, work, count);
}

static uint32_t slot_count_of(const Counter *counter)
{
    return gli_trace_dictionary(gli_pass_trace(counter->objects.pass))->slot_count;
}

static void finish(void *state)
{
    Counter *counter = state;
    GliObjectCosts *results = &counter->results;
    gli_line_use_finish(counter->objects.line_use);
    for (uint32_t slot = 0; slot < slot_count_of(counter); slot++)
        results->slot_objects[slot] = counter->objects.votes[slot].leader;
    results->object_count = gli_object_count_of(counter->objects.pass);
    results->objects = g_new0(GliObjectCost, results->object_count);
    for (uint32_t i = 0; i < counter->objects.tally_end; i++) {
        if (!counter->objects.tallies[i].cells)
            continue;
        gli_object_tally_sum(&counter->objects.tallies[i], &results->objects[i], counter->names);
        gli_object_tally_clear(&counter->objects.tallies[i]);
        GliLineBytesUsed lines = gli_line_use_of(counter->objects.line_use, i);
        results->objects[i].fetched_bytes = lines.fetched;
        results->objects[i].used_bytes = lines.used;
    }
}

static void keep_fields(GliObjectCost *object, GliArchive *archive)
{
    if (gli_archive_is_reading(archive))
        object->fields = NULL;
    GLI_ARCHIVE_ITEMS(archive, object->fields, object->field_count);
    for (uint32_t i = 0; i < object->field_count; i++) {
        gli_archive_name(archive, &object->fields[i].name);
        gli_archive_name(archive, &object->fields[i].member);
        gli_archive_type(archive, &object->fields[i].type);
    }
}

static void keep(void *state, GliArchive *archive)
{
    Counter *counter = state;
    GliObjectCosts *results = &counter->results;
    uint32_t slot_count = slot_count_of(counter);
    GLI_ARCHIVE_ITEMS(archive, results->slot_objects, slot_count);
    GLI_ARCHIVE(archive, results->object_count);
    GLI_ARCHIVE_ITEMS(archive, results->objects, results->object_count);
    for (uint32_t i = 0; i < results->object_count; i++)
        keep_fields(&results->objects[i], archive);
}

const GliAnalysis gli_object_costs_analysis = {
    .name = "object costs",
    .start = start,
    .batch = count_batch,
    .finish = finish,
    .free = free_counter,
    .forgetful = true, /* it counts only the lines that selected references fetch */
    .keep = keep,
};

const GliObjectCosts *gli_object_costs_of(const GliPass *pass)
{
    const Counter *counter = gli_pass_state(pass, &gli_object_costs_analysis);
    return &counter->results;
}
