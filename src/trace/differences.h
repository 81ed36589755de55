/* The differences of one chunk, unpacked a few at a time. See format.h.
 *
 * Nearly all fit in 32 bits, so each is kept as a signed low half, and the few that need more have
 * an entry in a list as well. */
#pragma once

#include "trace/packing.h"
#include "trace/shape.h"

enum {
    GLI_DIFFERENCES_AT_ONCE = 1024,
    GLI_DIFFERENCES_ROOM = GLI_SHAPE_VALUES + GLI_DIFFERENCES_AT_ONCE,
    GLI_DIFFERENCES_OVERRUN = 64,
};

/* The difference at `index` is its low half plus `half` * 2^32. */
typedef struct {
    uint32_t index;
    uint32_t half;
} GliHighHalf;

typedef struct {
    GliPacked packed; /* what is not yet unpacked */
    GliPacked end;
    bool uses_avx2;
    uint32_t next;
    uint32_t count;
    const GliHighHalf *next_high;
    int32_t lows[GLI_DIFFERENCES_ROOM];
    GliHighHalf highs[GLI_DIFFERENCES_ROOM]; /* in order, and then one with `count` for its index */
} GliDifferences;

/* GLI_DIFFERENCES_OVERRUN bytes past the end of each array must be readable. */
void gli_differences_init(GliDifferences *differences, GliPacked start, GliPacked end,
                          bool uses_avx2);

static inline bool gli_differences_has(const GliDifferences *differences, uint32_t count)
{
    return differences->count - differences->next >= count;
}

/* For when fewer than `count` are left, which is GLI_SHAPE_VALUES at most. False if the chunk lacks
 * them. */
bool gli_differences_refill(GliDifferences *differences, uint32_t count);

/* Takes the next `count`, which it must have, and adds each to its value. */
static inline void gli_differences_add(GliDifferences *differences, uint64_t *values,
                                       uint32_t count)
{
    const uint32_t first = differences->next;
    const GliHighHalf *high = differences->next_high;

    for (uint32_t i = 0; i < count; i++)
        values[i] += (uint64_t)differences->lows[first + i];
    for (; high->index < first + count; high++)
        values[high->index - first] += (uint64_t)high->half << 32;
    differences->next = first + count;
    differences->next_high = high;
}
