/* The state of a tracker, shared by the files that make it up. */
#pragma once

#include "analysis/contexts.h"
#include "analysis/frames.h"
#include "analysis/tracker.h"

/* Values of GliFlow.exit besides those of GliExit, for a return that is already counted. */
enum {
    GLI_FLOW_RETURNED = 0x80,
    GLI_FLOW_HANDLED, /* from a signal handler, to the code that asks the kernel to go back */
};

typedef struct {
    GliFrames stack;
    GliFlow flow;
    uint32_t kept;
    uint64_t last_sp;     /* the least that its last step is known to have reached */
    uint64_t doubtful_sp; /* the least of earlier spans that could not say; UINT64_MAX if none */
} GliTrackedThread;

/* What the fast path needs of a block, in a quarter of a line. */
typedef struct {
    uint32_t function;
    uint32_t goes_on_in; /* the same, or GLI_NONE if it ends with a call or a return */
    uint32_t last_instruction;
    uint16_t instruction_count;
    uint8_t exit;
    uint8_t role; /* GliBlockRole */
} GliTrackedBlock;

typedef enum {
    GLI_BLOCK_ENTRY, /* of an ordinary function */
    GLI_BLOCK_TRANSPARENT,
    GLI_BLOCK_OTHER,
} GliBlockRole;

struct GliTracker {
    const GliDictionary *dictionary;
    GliTrackedBlock *blocks;
    GliContexts *contexts;
    GliParking *parking;
    GliTrackedThread *threads; /* by number, so the first is unused */
    uint32_t thread_count;
    bool fast_paths;
    bool measures_stack;
    uint64_t safe_frame; /* no frame of this size or less can be a move to another stack */

    const GliBatch *batch;
    GliTrackedThread *thread;
    uint32_t step;
    uint32_t event;
    uint32_t repeat; /* none of the batch's earlier ones has steps to come */
    uint32_t edge;   /* of the call that the next span begins with */
};

enum {
    GLI_RETURN_ADDRESS = 8, /* bytes */
};

/* Forgets all of a thread's past. */
void gli_tracked_thread_reset(GliTrackedThread *thread);

/* Frames */

/* A field at a time: GCC builds a compound literal on the stack and copies it with
 * wide loads, which must wait for the narrow stores. */
static inline void gli_frame_fill(GliFrame *frame, uint64_t sp, GliFrameKind kind)
{
    frame->sp = sp;
    frame->instruction = GLI_NONE;
    frame->kind = kind;
    frame->switched = false;
}

/* Fills in the rest, and returns the edge. */
static inline uint32_t gli_frame_link(GliFrame *frame, const GliLink *link)
{
    const uint32_t function = link->callee;
    const uint32_t context = link->context;

    frame->function = function;
    frame->context = context;
    return link->edge;
}

/* Fills in a frame on the same stack as the one before it, and returns the edge of that call. */
static inline uint32_t gli_frame_fill_callee(GliContexts *contexts, GliFrame *frame,
                                             uint32_t function, uint64_t sp, GliFrameKind kind)
{
    GliFrame *caller = frame - 1;

    caller->left_at = sp + GLI_RETURN_ADDRESS;
    frame->base = caller->base;
    gli_frame_fill(frame, sp, kind);
    return gli_frame_link(frame,
                          gli_contexts_call(contexts, caller->context, caller->function, function));
}

/* To be called whenever stacks may have been parked or resumed. */
void gli_tracker_note_parking(GliTracker *tracker);

/* How far a thread's spans may go before something else must be followed. */
typedef struct {
    const GliStep *limit;
    bool before_event;
} GliReach;

static inline GliReach gli_tracker_reach(const GliTracker *tracker, uint32_t limit)
{
    const GliBatch *batch = tracker->batch;
    bool before_event =
        tracker->event < batch->event_count && batch->events[tracker->event].step <= limit;

    return (GliReach){batch->steps + (before_event ? batch->events[tracker->event].step : limit),
                      before_event};
}

/* Brings the call stack and `edge` up to date for a step that begins a span. */
void gli_tracker_enter(GliTracker *tracker, const GliStep *step);

/* Notes how the step that ends a span left its function. */
static inline void gli_tracker_leave(const GliTracker *tracker, const GliStep *step)
{
    const GliBlock *block = &tracker->dictionary->blocks[step->block];

    tracker->thread->flow.function = block->function;
    tracker->thread->flow.exit = block->exit;
    tracker->thread->last_sp = step->sp + (uint64_t)block->lowest_sp;
}

/* A span's stack_bytes, once it has been left. */
uint64_t gli_tracker_stack_bytes(GliTracker *tracker, const GliSpan *span, GliReach reach);
