/* Counts one object's references by field or, where its type is unknown, by offset. */
#pragma once

#include "analysis/fields.h"
#include "likely.h"

typedef struct {
    uint64_t misses[GLI_CACHE_MAX_LEVELS]; /* of the references that start here */
    uint32_t sizes;                        /* of those references, ORed together */
    uint64_t entered;                      /* references that start in an earlier cell */
} GliCell;

/* How one slot has been stepping through objects that have no type. */
typedef struct {
    uint64_t address;
    uint32_t step;
    uint32_t streak;
} GliWalk;

/* An offset is reduced to one in an element, which gives its cell. The last cell takes whatever is
 * in no element. */
typedef struct {
    uint64_t *only_count; /* `counts`, if there is only one cell */
    uint64_t quick_below; /* other offsets take the slow way; 0 until begun */
    uint64_t size;        /* of an element, or of the offsets told apart; 0 for a single cell */
    uint64_t inverse;     /* 2^64 / size, rounded up, if elements repeat; otherwise 0 */
    const GliCellPlace *places; /* those of `fields`, if any */
    uint64_t *counts;           /* of references, by cell: apart, so that they take few lines */
    uint64_t header;
    GliCell *cells;
    uint32_t guesses_left; /* references in which to find an element's size from a steady walk */
    bool has_guessed;
    const GliFields *fields; /* or NULL for a cell at each offset */
} GliObjectTally;

/* `fields` is for its element, if that has members. */
void gli_object_tally_init(GliObjectTally *tally, const GliObject *object, const GliFields *fields,
                           uint64_t instance_size);
void gli_object_tally_clear(GliObjectTally *tally);

/* Fills in the object's costs and fields. The names of offsets go into `names`. */
void gli_object_tally_sum(const GliObjectTally *tally, GliObjectCost *result, GStringChunk *names);

/* For a reference that the quick way did not take. Returns the size of an element if the walk has
 * just shown it, and otherwise 0. Then gli_object_tally_fold() numbers the cells afresh. */
uint64_t gli_object_tally_guess(GliObjectTally *tally, const GliReference *reference,
                                const GliInstance *instance, GliWalk *walk);
void gli_object_tally_fold(GliObjectTally *tally, uint64_t size);

/* Returns the cell in which the reference starts, and counts it in any others that it enters. */
uint32_t gli_object_tally_find_slowly(GliObjectTally *tally, const GliReference *reference,
                                      const GliInstance *instance);

/* The same, but it counts nothing. */
uint32_t gli_object_tally_cell(const GliObjectTally *tally, const GliReference *reference,
                               const GliInstance *instance);

/* Whether the same reference again would only add to its cell's count. */
bool gli_object_tally_only_counts(const GliObjectTally *tally, const GliReference *reference,
                                  const GliInstance *instance);

/* Sets the reference's only cell, or returns false if it takes the above to tell. */
static inline bool gli_object_tally_find(const GliObjectTally *tally, const GliReference *reference,
                                         const GliInstance *instance, size_t *cell)
{
    uint64_t offset = reference->address - instance->start - tally->header;
    if (GLI_UNLIKELY(offset >= tally->quick_below))
        return false;
    /* The product gives the quotient of 32-bit numbers, or 0 if elements do not repeat. A branch
     * here would often be mispredicted. */
    offset -= (uint64_t)((unsigned __int128)tally->inverse * offset >> 64) * tally->size;
    *cell = MIN(offset, tally->size);
    if (GLI_LIKELY(!tally->places))
        return true;
    GliCellPlace place = tally->places[*cell];
    *cell = place.cell;
    return reference->size <= place.room;
}

static inline void gli_object_tally_add_many(const GliObjectTally *tally, size_t cell,
                                             uint32_t size, uint64_t count)
{
    tally->counts[cell] += count;
    tally->cells[cell].sizes |= size;
}

static inline void gli_object_tally_add(const GliObjectTally *tally, size_t cell,
                                        const GliReference *reference)
{
    gli_object_tally_add_many(tally, cell, reference->size, 1);
}

/* Whether all that lies this far into an instance, or further, is in the last cell for good. */
static inline bool gli_object_tally_ends_by(const GliObjectTally *tally, uint64_t offset)
{
    return !tally->fields && !tally->inverse && !tally->guesses_left &&
           offset >= tally->header + tally->size;
}
