#include "analysis/simulation.h"

#include "analysis/pass-private.h"
#include "analysis/what-if.h"

G_STATIC_ASSERT(GLI_BATCH_REFERENCES <= UINT16_MAX);

/* The simulator is often the slowest stage, so where it can, it leaves L1 to an earlier one. */
typedef struct {
    const GliPass *pass;
    bool is_ruled_out;
    GliCache *cache; /* NULL before the first batch */
} FirstHalf;

typedef struct {
    GliCache *cache;
    FirstHalf *first_half;
    bool logs;
    uint32_t last_thread;
} Simulation;

bool gli_simulation_need_addresses(GliPass *pass, GError **error)
{
    const char *const *what_ifs = gli_pass_query(pass)->what_ifs;
    return !what_ifs || !what_ifs[0] || gli_pass_need(pass, &gli_what_if_analysis, error);
}

/* A what-if moves references unevenly. */
static size_t count_loops(const GliWork *work)
{
    return work->simulated == work->batch.references ? work->batch.loop_count : 0;
}

static void *start_first_half(GliPass *pass, GError **error)
{
    const GliRun *run = gli_trace_run(gli_pass_trace(pass));

    if (!gli_simulation_need_addresses(pass, error))
        return NULL;
    FirstHalf *half = g_new0(FirstHalf, 1);
    half->pass = pass;
    half->is_ruled_out = run->thread_count != 1 || run->space_count != 1 || pass->origin;
    return half;
}

static void simulate_first_half(void *state, GliWork *work)
{
    FirstHalf *half = state;
    const GliBatch *batch = &work->batch;

    if (!half->cache && !half->is_ruled_out) {
        half->cache = gli_cache_new(&gli_pass_query(half->pass)->model);
        half->is_ruled_out = half->pass->checkpoints || !gli_cache_has_halves(half->cache);
    }
    if (half->is_ruled_out)
        return;
    gli_cache_run_first_half(half->cache, work->simulated, batch->reference_count, work->levels,
                             batch->loops, count_loops(work), &work->requests);
    work->has_requests = true;
}

static void warm_first_half(void *state)
{
    const FirstHalf *half = state;
    if (half->cache && !half->is_ruled_out)
        gli_cache_warm(half->cache, 0);
}

static void free_first_half(void *state)
{
    FirstHalf *half = state;
    gli_cache_free(half->cache);
    g_free(half);
}

static const GliAnalysis first_half_analysis = {
    .name = "simulation of L1",
    .start = start_first_half,
    .batch = simulate_first_half,
    .warm = warm_first_half,
    .free = free_first_half,
    .forgetful = true, /* in any pass that has to do with checkpoints */
    .keep = gli_keep_nothing,
};

static void *start(GliPass *pass, GError **error)
{
    FirstHalf *first_half = gli_pass_need(pass, &first_half_analysis, error);
    if (!first_half)
        return NULL;
    Simulation *simulation = g_new0(Simulation, 1);
    simulation->cache = gli_cache_new(&gli_pass_query(pass)->model);
    simulation->first_half = first_half;
    return simulation;
}

bool gli_batch_ends_thread(const GliBatch *batch)
{
    return batch->event_count > 0 &&
           batch->events[batch->event_count - 1].kind == GLI_EVENT_THREAD_END;
}

static uint32_t copy_misses(const GliCache *cache, uint32_t level, uint16_t *list)
{
    size_t count;
    const uint16_t *misses = gli_cache_misses(cache, level, &count);

    memcpy(list, misses, count * sizeof *misses);
    return (uint32_t)count;
}

static void simulate(void *state, GliWork *work)
{
    Simulation *simulation = state;
    const GliBatch *batch = &work->batch;

    if (work->has_requests)
        gli_cache_run_second_half(simulation->cache, work->simulated, batch->reference_count,
                                  work->levels, &work->requests);
    else
        gli_cache_run_loops(simulation->cache, batch->thread, batch->space, work->simulated,
                            batch->reference_count, work->levels,
                            simulation->logs ? &work->log : NULL, batch->loops, count_loops(work));
    work->miss_count = copy_misses(simulation->cache, 0, work->misses);
    work->deep_miss_count = copy_misses(simulation->cache, 1, work->deep_misses);
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        work->write_backs[level] = (uint32_t)gli_cache_write_backs(simulation->cache, level);
    if (batch->reference_count > 0)
        simulation->last_thread = batch->thread;
    if (gli_batch_ends_thread(batch))
        gli_cache_end_thread(simulation->cache, batch->thread);
}

static void warm(void *state)
{
    const Simulation *simulation = state;
    gli_cache_warm(simulation->cache, simulation->last_thread);
}

static void free_simulation(void *state)
{
    Simulation *simulation = state;
    gli_cache_free(simulation->cache);
    g_free(simulation);
}

static GBytes *save(void *state)
{
    const Simulation *simulation = state;
    return gli_cache_save(simulation->cache);
}

static bool restore(void *state, GBytes *saved, GError **error)
{
    Simulation *simulation = state;
    return gli_cache_restore(simulation->cache, saved, error);
}

const GliAnalysis gli_simulation_analysis = {
    .name = "simulation",
    .start = start,
    .batch = simulate,
    .warm = warm,
    .free = free_simulation,
    .save = save,
    .restore = restore,
    .keep = gli_keep_nothing,
};

static Simulation *need_whole(GliPass *pass, GError **error)
{
    Simulation *simulation = gli_pass_need(pass, &gli_simulation_analysis, error);
    if (simulation)
        simulation->first_half->is_ruled_out = true;
    return simulation;
}

bool gli_simulation_need_log(GliPass *pass, GError **error)
{
    Simulation *simulation = need_whole(pass, error);
    if (simulation)
        simulation->logs = true;
    return simulation;
}

bool gli_simulation_need_contents(GliPass *pass, GError **error)
{
    return need_whole(pass, error);
}

const GliCache *gli_simulated_cache_of(const GliPass *pass)
{
    const Simulation *simulation = gli_pass_state(pass, &gli_simulation_analysis);
    return simulation->cache;
}

uint32_t gli_simulated_thread_of(const GliPass *pass)
{
    const Simulation *simulation = gli_pass_state(pass, &gli_simulation_analysis);
    return simulation->last_thread;
}
