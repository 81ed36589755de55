#include "analysis/object-counter.h"

void gli_object_counter_init(GliObjectCounter *counter, const GliPass *pass)
{
    const GliTrace *trace = gli_pass_trace(pass);
    const uint32_t slot_count = gli_trace_dictionary(trace)->slot_count;

    *counter = (GliObjectCounter){
        .pass = pass,
        .tallies = g_new0(GliObjectTally, GLI_MAX_OBJECTS),
        .fields = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gli_fields_free),
        .walks = g_new0(GliWalk, slot_count),
        .votes = g_new(GliVote, slot_count),
        .line_use = gli_line_use_new(&gli_pass_query(pass)->model.levels[0],
                                     gli_trace_run(trace)->thread_count),
    };
    for (uint32_t slot = 0; slot < slot_count; slot++)
        counter->votes[slot] = (GliVote){GLI_NONE, 0};
}

void gli_object_counter_clear(GliObjectCounter *counter)
{
    for (uint32_t i = 0; i < counter->tally_end; i++)
        gli_object_tally_clear(&counter->tallies[i]);
    g_free(counter->tallies);
    g_hash_table_unref(counter->fields);
    g_free(counter->walks);
    g_free(counter->votes);
    gli_line_use_free(counter->line_use);
}

GliObjectTally *gli_object_counter_tally(GliObjectCounter *counter, uint32_t object,
                                         uint64_t instance_size)
{
    GliObjectTally *tally = &counter->tallies[object];
    if (tally->cells)
        return tally;

    const GliObject *described = gli_object_of(counter->pass, object);
    const GliType *element = gli_object_element(described);
    GliFields *fields = g_hash_table_lookup(counter->fields, element);
    if (!fields && element && element->member_count) {
        fields = gli_fields_new(element);
        g_hash_table_insert(counter->fields, (void *)element, fields);
    }
    gli_object_tally_init(tally, described, fields, instance_size);
    counter->tally_end = MAX(counter->tally_end, object + 1);
    return tally;
}

void gli_object_counter_add_local_slowly(GliObjectCounter *counter, const GliWork *work,
                                         size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    const GliInstance *instance = &work->instances[index];
    GliObjectTally *tally = gli_object_counter_tally(counter, work->objects[index], instance->size);

    gli_object_tally_add(tally, gli_object_tally_find_slowly(tally, reference, instance),
                         reference);
}
