/* How much of each line that L1 fetched was used before the line left. */
#pragma once

#include "analysis/work.h"
#include "cache/line.h"

typedef struct {
    uint64_t fetched;
    uint64_t used;
} GliLineBytesUsed;

typedef struct GliLineUse GliLineUse;

GliLineUse *gli_line_use_new(const GliCacheLevel *level, uint32_t thread_count);
void gli_line_use_free(GliLineUse *use);

/* Reads the work's objects, selection and log. A line belongs to the object that fetched it, if
 * that reference is selected, and then any reference's use of it counts. */
void gli_line_use_run(GliLineUse *use, const GliWork *work);

/* The rest, but for the last two, is for a caller that follows a thread's references itself. */

typedef struct {
    uint64_t lines;
    uint64_t grains; /* used in them */
} GliLineTotal;

/* The places of one thread's L1. */
typedef struct {
    uint64_t *used;       /* a bit for each grain: a byte, or in a longer line than 64 a few */
    uint32_t *owners;     /* the object's number plus 1, or 0 if the line is not counted */
    GliLineTotal *totals; /* by owner, for all threads */
} GliLinePlaces;

GliLinePlaces gli_line_use_places(GliLineUse *use, uint32_t thread);

/* Settles the line in a place, and puts an unused one there. */
GLI_INLINE void gli_line_places_fetch(GliLinePlaces places, size_t place, uint32_t owner)
{
    GliLineTotal *total = &places.totals[places.owners[place]];

    total->lines++;
    total->grains += (uint64_t)__builtin_popcountll(places.used[place]);
    places.used[place] = 0;
    places.owners[place] = owner;
}

/* Whether a reference fetches a line into L1, or goes on into one. */
static inline bool gli_line_use_follows(const GliCacheChange *change)
{
    return change->level == 0 &&
           (change->kind == GLI_CHANGE_FILL || change->kind == GLI_CHANGE_REPLACE ||
            change->kind == GLI_CHANGE_SPAN);
}

/* The grains that a reference uses of its first line. */
uint64_t gli_line_use_mask(const GliLineUse *use, const GliReference *reference);

/* Marks what the reference uses of the change's line, if it covers that line's start. */
void gli_line_use_go_on(const GliLineUse *use, GliLinePlaces places, const GliCacheChange *change,
                        const GliReference *reference);

/* Settles the lines that are still held. */
void gli_line_use_finish(GliLineUse *use);
GliLineBytesUsed gli_line_use_of(const GliLineUse *use, uint32_t object);
