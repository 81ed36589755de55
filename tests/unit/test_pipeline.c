#include "harness.h"

#include <stdatomic.h>

#include "analysis/pipeline.h"

enum {
    STAGES = 6,
    PACKETS = 2000,
};

typedef struct {
    GliPipeline pipeline;
    uint32_t made;
    uint32_t contents[GLI_PIPELINE_MAX_PACKETS];
    _Atomic uint32_t seen[STAGES];
    _Atomic uint32_t offers;
    _Atomic uint32_t faults;
} Run;

static bool produce(void *data, uint32_t packet)
{
    Run *run = data;
    run->contents[packet] = run->made;
    return run->made++ < PACKETS;
}

static void consume(void *data, uint32_t stage, uint32_t packet)
{
    Run *run = data;
    uint32_t number = run->contents[packet];
    for (uint32_t earlier = 0; earlier < STAGES; earlier++)
        if (run->pipeline.after[stage] >> earlier & 1 && run->seen[earlier] <= number)
            run->faults++;
    if (number % (stage + 7) == 0)
        g_thread_yield();
    /* Long enough for another worker to give up waiting, and sleep. */
    if (number % 331 == stage)
        g_usleep(2000);
    if (run->seen[stage]++ != number || run->contents[packet] != number)
        run->faults++;
}

static bool help(void *data)
{
    Run *run = data;
    return run->offers++ % 3 == 0;
}

static void tick(G_GNUC_UNUSED void *data)
{
}

TEST(each_stage_sees_every_packet_in_order_after_those_it_needs)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t threads = 1; threads <= GLI_PIPELINE_MAX_THREADS; threads++) {
        Run run = {.pipeline = {.produce = produce,
                                .consume = consume,
                                .help = help,
                                .tick = tick,
                                .data = &run,
                                .stage_count = STAGES}};
        for (uint32_t stage = 0; stage < STAGES; stage++)
            run.pipeline.after[stage] = g_rand_int(random) & ((1U << stage) - 1);
        gli_pipeline_run(&run.pipeline, threads);

        ASSERT_INT(run.faults, 0);
        ASSERT_INT(run.offers > 0, threads > 1);
        for (uint32_t stage = 0; stage < STAGES; stage++)
            ASSERT_INT(run.seen[stage], PACKETS);
    }
}
