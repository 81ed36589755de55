/* Takes an even loop a line at a time. Private to this folder.
 *
 * A turn that uses the same lines as the one before finds them all in L1, in the order that it
 * would leave them, and as dirty as it would make them. So only the other turns are simulated. */
#pragma once

#include "cache/hierarchy.h"

enum {
    GLI_PLACES_AT_ONCE = 4 /* that are copied in a log, whether or not a turn has so many */
};

/* Whether that is so for this loop and this L1, and would save time. */
bool gli_loop_suits(const GliCache *cache, const GliReference *references, const GliEvenLoop *loop);

/* As gli_cache_run_range() for the references of a loop that suits. */
void gli_loop_run(GliCache *cache, GliCore *core, const GliReference *references,
                  const GliEvenLoop *loop, uint8_t *levels);
