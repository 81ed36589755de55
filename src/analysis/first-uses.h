/* A quick way to the costs of objects, for a lone thread and no filters.
 *
 * Most references repeat the address and size of an earlier one, with the line in L1 ever since and
 * the same block there. These have the same object and field, and use no new bytes of the line. So
 * only the first is looked up, and it opens an entry in which the others are counted. A line's
 * entries close when it leaves, or when what lies there changes.
 *
 * A stack changes with every call, so the object map counts the references to that by itself. */
#pragma once

#include "analysis/block-map.h"
#include "analysis/object-counter.h"

typedef struct GliFirstUses GliFirstUses;

/* NULL if the processor or the model does not suit. */
GliFirstUses *gli_first_uses_new(GliObjectCounter *counter, const GliCacheLevel *first_level);
void gli_first_uses_free(GliFirstUses *uses);

GliObjectCounter *gli_first_uses_counter(const GliFirstUses *uses);

/* Gets ready for a work that has been simulated. If it returns false, the work does not suit, and
 * no later one may be given. */
bool gli_first_uses_begin(GliFirstUses *uses, GliWork *work);

/* Asks it to count a reference that is on the stack, but in no frame. */
void gli_first_uses_take_stray(GliFirstUses *uses, size_t index);

/* Counts the work's next references, up to `end`, and gives those that missed their objects. Those
 * to `stack` must have theirs already, and only their misses are counted. */
void gli_first_uses_run(GliFirstUses *uses, GliWork *work, GliBlockMap *blocks, GliInstance stack,
                        size_t end);

/* Adds to the tallies what the entries still hold. */
void gli_first_uses_flush(GliFirstUses *uses);
