/* The analysis that runs the cache simulator, on every reference whatever the filters. */
#pragma once

#include "analysis/pass.h"

/* Fills GliWork.levels. */
extern const GliAnalysis gli_simulation_analysis;

/* As gli_pass_need(), and GliWork.log is filled too. */
bool gli_simulation_need_log(GliPass *pass, GError **error);

/* As gli_pass_need(), for a caller of gli_simulated_cache_of(). */
bool gli_simulation_need_contents(GliPass *pass, GError **error);

/* Needs whatever sets GliWork.simulated for the query, but not the simulator. */
bool gli_simulation_need_addresses(GliPass *pass, GError **error);

/* After the pass: the caches as the last reference before the query's `to` left them. */
const GliCache *gli_simulated_cache_of(const GliPass *pass);
/* The thread that made that reference, or 0 if there was none. */
uint32_t gli_simulated_thread_of(const GliPass *pass);

/* Whether the thread's own levels are to be released after this batch. */
bool gli_batch_ends_thread(const GliBatch *batch);
