/* A batch of events on its way through a pass, with what the analyses have found out about it.
 *
 * Each field is written by the analysis named beside it, and may be read by those that need that
 * one. Nothing else may pass between analyses while a pass runs: they work at once, each on a
 * different batch. */
#pragma once

#include <string.h>

#include "analysis/range-map.h"
#include "cache/cache.h"
#include "trace/cursor.h"

/* Consecutive steps in one function, with one call stack and no event between them. */
typedef struct {
    uint16_t first_reference; /* the tracker writes these in pairs */
    uint16_t first_step;
    uint16_t end_reference;
    uint16_t end_step;
    uint32_t function; /* on top of the call stack: whose costs these are */
    uint32_t context;  /* an index into GliCallTree.contexts */
    uint32_t edge;     /* the call that began the span, in GliCallTree.edges; or GLI_NONE */
    /* If the steps are in a stub or a fragment, the instruction of `function` that went there and
     * bears their costs. Otherwise GLI_NONE. */
    uint32_t charged_to;
    uint32_t instructions;
    uint64_t stack_bytes; /* the most in use, or 0 if a later span will say; see stacks.h */
} GliSpan;

/* The instruction that bears the cost of one of the span's references. */
static inline uint32_t gli_span_instruction(const GliSpan *span, const GliDictionary *dictionary,
                                            uint32_t slot)
{
    return span->charged_to == GLI_NONE ? dictionary->slots[slot].instruction : span->charged_to;
}

/* One block, variable, frame or mapping, at the addresses that the program really used. */
typedef struct {
    uint64_t start;
    uint64_t size;
} GliInstance;

static inline bool gli_instances_equal(GliInstance a, GliInstance b)
{
    return a.start == b.start && a.size == b.size;
}

typedef enum {
    GLI_SELECTED_ALL,
    GLI_SELECTED_SOME,
    GLI_SELECTED_NONE,
} GliSelected;

/* Who caused an event, and when. */
typedef struct {
    uint64_t time;
    uint32_t function;
    uint32_t context;
    uint32_t instruction;
} GliCaller;

/* For the arrays that vectors fill. */
#define GLI_ALIGNED _Alignas(64)

typedef struct {
    GliBatch batch;
    void *block; /* that it was cut from */

    /* gli_stacks_analysis. Every step is in one span. */
    uint64_t instructions;  /* run before the span or event that a hook is given */
    uint32_t context_count; /* no span names a later context or edge */
    uint32_t edge_count;
    uint32_t span_count;
    GLI_ALIGNED GliSpan spans[GLI_BATCH_STEPS];

    /* gli_heap_analysis: one for each of batch.events. */
    GliCaller callers[GLI_BATCH_EVENTS];

    /* gli_object_map_analysis: the object that each reference belongs to, and which instance.
     * Without gli_object_map_need_all(), they may be filled in only for those that missed in L1. */
    GLI_ALIGNED uint32_t objects[GLI_BATCH_REFERENCES + 2 * GLI_BATCH_SLACK];
    GLI_ALIGNED GliInstance instances[GLI_BATCH_REFERENCES + GLI_BATCH_SLACK];
    bool is_met;     /* a hook has had this batch */
    bool is_counted; /* the map has done the work of gli_object_costs_analysis */
    /* For each event, the object of what it allocates, maps or names, or GLI_NONE. */
    uint32_t event_objects[GLI_BATCH_EVENTS];
    /* For a GLI_EVENT_TOUCH, that is the object at its address, and this is the instance. */
    GliInstance event_instances[GLI_BATCH_EVENTS];

    /* What the simulator takes, one for each of batch.references. It points at those, unless a
     * what-if has filled `moved` and pointed it there. */
    const GliReference *simulated;
    GLI_ALIGNED GliReference moved[GLI_BATCH_REFERENCES];

    /* gli_simulation_analysis: the level that served each reference, and the log if asked for. */
    GLI_ALIGNED uint8_t levels[GLI_BATCH_REFERENCES];
    uint32_t miss_count;
    uint16_t misses[GLI_BATCH_REFERENCES]; /* the references that missed in L1, in order */
    uint32_t deep_miss_count;
    uint16_t deep_misses[GLI_BATCH_REFERENCES]; /* those that missed in L2 as well */
    uint32_t write_backs[GLI_CACHE_MAX_LEVELS];
    GliCacheLog log;
    bool has_requests; /* L1 has had its turn */
    GliCacheRequests requests;

    /* gli_branches_analysis: for each step, a bit for each instruction that was mispredicted. */
    uint64_t mispredicted[GLI_BATCH_STEPS];

    /* gli_distances_analysis: each reference's reuse distance, as gli_reuse_run() gives it. */
    uint32_t distances[GLI_BATCH_REFERENCES];

    /* gli_space_ends_analysis: the address spaces that have no thread after this batch. There may
     * be two, if the thread both left one by exec and ended. */
    uint32_t ended_spaces[2];
    uint32_t ended_space_count;

    /* gli_selection_analysis: which references pass the filters. The mask, of 0 and 1, is only
     * filled in for GLI_SELECTED_SOME. */
    GliSelected selected;
    uint8_t mask[GLI_BATCH_REFERENCES];
    bool event_mask[GLI_BATCH_EVENTS]; /* for gli_selection_has_allocation() */
} GliWork;

static inline bool gli_work_counts(const GliWork *work, uint32_t reference)
{
    return work->selected == GLI_SELECTED_SOME ? work->mask[reference]
                                               : work->selected == GLI_SELECTED_ALL;
}

G_STATIC_ASSERT(offsetof(GliPiece, start) == offsetof(GliInstance, start) &&
                offsetof(GliPiece, size) == offsetof(GliInstance, size));

static inline void gli_work_assign(GliWork *work, size_t reference, const GliPiece *piece)
{
    const uint32_t object = piece->object;

    memcpy(&work->instances[reference], piece, sizeof(GliInstance));
    work->objects[reference] = object;
}
