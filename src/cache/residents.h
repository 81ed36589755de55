/* Follows the lines in L1 by their places, to tell a GliRecency of every reference for little more
 * than the cost of the misses. It also notes who evicts each line. Private to this folder. */
#pragma once

#include "cache/classifier.h"
#include "cache/recency.h"

typedef struct GliResidents GliResidents;

/* The first depth is at least L1's number of lines. */
GliResidents *gli_residents_new(const GliCacheLevel *level, const GliDepths *depths);
void gli_residents_free(GliResidents *residents);

/* Adds to each reference's mark, and sets the evictor of each that missed. Evictors are only right
 * if all the runs are of one thread. */
void gli_residents_run(GliResidents *residents, const GliLoggedRun *run, uint8_t *marks,
                       uint32_t *evictors);

void gli_residents_end_space(GliResidents *residents, uint32_t space);

/* Of the history, which grows with the lines that are used. */
size_t gli_residents_bytes(const GliResidents *residents);

/* As in saving.h. What is restored into is new, with the same level and depths. */
void gli_residents_save(GliResidents *residents, GString *saved);
void gli_residents_restore(GliResidents *residents, const char **next);
