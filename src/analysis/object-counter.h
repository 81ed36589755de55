/* Counts references and misses into their objects' tallies. For gli_object_costs_analysis. */
#pragma once

#include "analysis/line-use.h"
#include "analysis/object-tally.h"

/* Boyer and Moore's majority vote, among the objects of one slot's misses. */
typedef struct {
    uint32_t leader; /* GLI_NONE before the first */
    uint32_t lead;
} GliVote;

typedef struct {
    const GliPass *pass;
    GliObjectTally *tallies; /* room for every object; without cells until it is referenced */
    uint32_t tally_end;      /* past the highest that has cells */
    GHashTable *fields;      /* GliType to GliFields */
    GliWalk *walks;          /* by slot */
    GliVote *votes;          /* likewise */
    GliLineUse *line_use;
} GliObjectCounter;

void gli_object_counter_init(GliObjectCounter *counter, const GliPass *pass);
void gli_object_counter_clear(GliObjectCounter *counter);

/* The object's tally, which is begun if need be. */
GliObjectTally *gli_object_counter_tally(GliObjectCounter *counter, uint32_t object,
                                         uint64_t instance_size);

/* Counts a reference of the work whose object is on a stack, and so has no element to be guessed.
 */
void gli_object_counter_add_local_slowly(GliObjectCounter *counter, const GliWork *work,
                                         size_t index);

static inline void gli_object_counter_add_local(GliObjectCounter *counter, const GliWork *work,
                                                size_t index)
{
    const GliObjectTally *tally = &counter->tallies[work->objects[index]];
    const GliReference *reference = &work->batch.references[index];
    size_t cell;

    if (tally->only_count)
        ++*tally->only_count;
    else if (GLI_LIKELY(gli_object_tally_find(tally, reference, &work->instances[index], &cell)))
        gli_object_tally_add(tally, cell, reference);
    else
        gli_object_counter_add_local_slowly(counter, work, index);
}

/* For a reference that was served by `level`, which is not L1. */
static inline void gli_object_counter_add_miss(GliObjectCounter *counter, uint32_t slot,
                                               uint32_t object, GliCell *cell, unsigned level)
{
    GliVote *vote = &counter->votes[slot];

    cell->misses[0]++;
    for (unsigned missed = 1; GLI_UNLIKELY(missed < level); missed++)
        cell->misses[missed]++;
    if (GLI_LIKELY(vote->leader == object))
        vote->lead += vote->lead < UINT32_MAX;
    else if (vote->lead == 0)
        *vote = (GliVote){object, 1};
    else
        vote->lead--;
}

/* The same, but it works out the cell. The object's tally must have begun. */
static inline void gli_object_counter_add_miss_at(GliObjectCounter *counter, const GliWork *work,
                                                  size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    const uint32_t object = work->objects[index];
    const GliObjectTally *tally = &counter->tallies[object];
    GliCell *cell = tally->cells;

    if (!tally->only_count)
        cell += gli_object_tally_cell(tally, reference, &work->instances[index]);
    gli_object_counter_add_miss(counter, reference->slot, object, cell, work->levels[index]);
}
