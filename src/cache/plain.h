/* The fast path for the usual case: LRU and write-back levels with one size of line. Private to the
 * simulator.
 *
 * L1 never depends on what its misses do to other levels and threads, so it takes many references
 * by itself first, and lists its requests. Meanwhile the sets that they need of the second level
 * are fetched from the real memory. */
#pragma once

#include "cache/hits.h"

bool gli_plain_suits(const GliCache *cache, const GliCore *core);

/* Takes the probed references from `next` on, of which the first has index `first` in the run.
 * Stops at the end or at one that spans lines, and returns its place among the probes. */
size_t gli_plain_run(GliCache *cache, GliCore *core, const GliProbes *probes,
                     const GliReference *references, size_t first, size_t next, uint8_t *levels);

/* Takes a first half's requests to the other levels. */
void gli_plain_serve(GliCache *cache, GliCore *core, const GliReference *references,
                     const GliCacheRequest *requests, size_t count, uint8_t *levels);
