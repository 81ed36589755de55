/* Runs stages over a stream of packets, on as many threads as are useful.
 *
 * Each stage sees the packets in order, one at a time. No thread is tied to a stage: each takes
 * whatever is ready, so the load balances itself however unequal the stages are. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GLI_PIPELINE_MAX_STAGES = 64,
    GLI_PIPELINE_MAX_THREADS = 8,
    GLI_PIPELINE_MAX_PACKETS = 2 * GLI_PIPELINE_MAX_THREADS + 2,
};

/* The caller owns the packets. A pipeline knows them by number, and uses them again. */
typedef struct {
    /* Fills a packet. Returns false, with the packet unused, at the end. */
    bool (*produce)(void *data, uint32_t packet);
    void (*consume)(void *data, uint32_t stage, uint32_t packet);
    /* For a thread that has no job, and may be called by several at once. Does something that a
     * later job would have to, and returns true; or returns false at once. May be NULL. */
    bool (*help)(void *data);
    /* Called between jobs, and only on the thread that runs the pipeline. */
    void (*tick)(void *data);
    void *data;

    uint32_t stage_count;
    uint64_t after[GLI_PIPELINE_MAX_STAGES]; /* for each stage, a bit for each that must precede */
} GliPipeline;

/* Returns when every packet has been through every stage. The calling thread counts as one. */
void gli_pipeline_run(const GliPipeline *pipeline, uint32_t threads);

/* The most that are in use at once. */
static inline uint32_t gli_pipeline_packets(uint32_t threads)
{
    return 2 * threads + 2;
}
