/* The tracker's fast path. It follows plain calls, returns, tail calls and stubs itself, and leaves
 * everything else to tracker.c. It is in a header so that a hook can be compiled into it. */
#pragma once

#include "analysis/tracker-private.h"

#include "cache/line.h"

/* The thread's stack, which is only written back when someone else must see it. */
typedef struct {
    GliFrame *top;
    GliCallStack seen;
    uint32_t capacity;
} GliHurry;

GLI_INLINE void gli_hurry_take(GliHurry *stack, const GliTrackedThread *thread)
{
    stack->top = &thread->stack.frames[thread->stack.depth - 1];
    stack->capacity = thread->stack.capacity;
    stack->seen.frames = thread->stack.frames;
    stack->seen.depth = thread->stack.depth;
    stack->seen.returned = 0;
    stack->seen.kept = thread->kept;
}

/* For the moment between a span and the step that follows it. */
GLI_INLINE void gli_hurry_give_back(const GliTracker *tracker, const GliHurry *stack,
                                    const GliStep *next)
{
    tracker->thread->stack.depth = tracker->thread->kept = stack->seen.depth;
    gli_tracker_leave(tracker, next - 1);
}

/* Pops the top frame and those that it took the place of, if that leads to the step's function. */
GLI_INLINE bool gli_hurry_pop(GliHurry *stack, const GliStep *step, uint32_t function)
{
    GliFrame *frame = stack->top;
    uint32_t depth = stack->seen.depth - 1;

    if (GLI_UNLIKELY(step->sp != frame->sp + GLI_RETURN_ADDRESS))
        return false;
    while (GLI_UNLIKELY(frame->kind != GLI_FRAME_CALLED)) {
        if (frame->kind != GLI_FRAME_JUMPED || depth == 0)
            return false;
        frame--;
        depth--;
    }
    if (GLI_UNLIKELY(depth == 0 || frame[-1].function != function))
        return false;
    stack->top = frame - 1;
    stack->seen.depth = stack->seen.kept = depth;
    return true;
}

/* Whether the function is new to the chain of tail calls that the top frame is in. */
GLI_INLINE bool gli_hurry_extends_chain(const GliHurry *stack, uint32_t function)
{
    const GliFrame *frame = stack->top;

    while (frame->kind == GLI_FRAME_JUMPED && frame->function != function &&
           frame > stack->seen.frames)
        frame--;
    return frame->kind == GLI_FRAME_CALLED && frame->function != function;
}

GLI_INLINE bool gli_hurry_push(GliTracker *tracker, GliHurry *stack, const GliStep *step,
                               uint32_t function, GliFrameKind kind, GliSpan *span)
{
    if (GLI_UNLIKELY(stack->seen.depth == stack->capacity))
        return false;
    stack->seen.depth++;
    span->edge = gli_frame_fill_callee(tracker->contexts, ++stack->top, function, step->sp, kind);
    return true;
}

/* As gli_tracker_enter(), for a step in `block` after one in `last`. Returns false, with the frames
 * as they were, if the case is one for that function. */
GLI_INLINE bool gli_hurry_enter(GliTracker *tracker, GliHurry *stack, const GliStep *step,
                                const GliTrackedBlock *last, const GliTrackedBlock *block,
                                GliSpan *span)
{
    const GliFrame *top = stack->top;

    if (last->exit == GLI_EXIT_RETURN) {
        span->edge = GLI_NONE;
        return gli_hurry_pop(stack, step, block->function);
    }
    stack->seen.kept = stack->seen.depth;
    if (GLI_UNLIKELY(block->role != GLI_BLOCK_ENTRY)) {
        span->edge = GLI_NONE;
        return block->role == GLI_BLOCK_TRANSPARENT;
    }
    if (GLI_UNLIKELY(last->exit != GLI_EXIT_CALL)) {
        if (step->sp == top->sp)
            return gli_hurry_extends_chain(stack, block->function) &&
                   gli_hurry_push(tracker, stack, step, block->function, GLI_FRAME_JUMPED, span);
        if (last->role != GLI_BLOCK_TRANSPARENT)
            return false;
    }
    return GLI_LIKELY(MIN(top->sp, top->base) - step->sp <= tracker->safe_frame) &&
           gli_hurry_push(tracker, stack, step, block->function, GLI_FRAME_CALLED, span);
}

GLI_INLINE void gli_hurry_enter_slowly(GliTracker *tracker, GliHurry *stack, const GliStep *step,
                                       GliSpan *span)
{
    gli_tracker_enter(tracker, step);
    gli_hurry_take(stack, tracker->thread);
    span->edge = tracker->edge;
}

/* The next two move neighbouring fields as one. */
G_STATIC_ASSERT(offsetof(GliSpan, first_reference) == 0 && offsetof(GliSpan, first_step) == 2 &&
                offsetof(GliSpan, end_reference) == 4 && offsetof(GliSpan, end_step) == 6);
G_STATIC_ASSERT(offsetof(GliSpan, context) == offsetof(GliSpan, function) + 4 &&
                offsetof(GliFrame, context) == offsetof(GliFrame, function) + 4);

GLI_INLINE void gli_hurry_begin_span(GliSpan *span, const GliFrame *top)
{
    memcpy(span, (char *)&span[-1] + offsetof(GliSpan, end_reference), sizeof(uint32_t));
    memcpy((char *)span + offsetof(GliSpan, function),
           (const char *)top + offsetof(GliFrame, function), sizeof(uint64_t));
    span->stack_bytes = 0;
}

GLI_INLINE void gli_hurry_end_span(GliSpan *span, const GliStep *next, size_t index)
{
    const uint32_t both = next->first_reference | (uint32_t)index << 16;
    memcpy((char *)span + offsetof(GliSpan, end_reference), &both, sizeof both);
}

/* As many calls of gli_tracker_span() as the reach allows, which must be one at least, and not for
 * the batch's first span. `hook` is called for each, unless it is NULL. */
GLI_INLINE void gli_tracker_hurry(GliTracker *tracker, GliWork *work, GliSpanHook hook, void *state,
                                  bool measures_stack)
{
    const GliReach reach = gli_tracker_reach(tracker, work->batch.step_count);
    const GliTrackedBlock *const blocks = tracker->blocks;
    const GliStep *step = &work->batch.steps[tracker->step];
    const GliTrackedBlock *block = &blocks[step->block];
    GliSpan *span = &work->spans[work->span_count];
    GliHurry stack;

    gli_hurry_enter_slowly(tracker, &stack, step, span);
    for (;;) {
        const GliTrackedBlock *last;
        uint32_t instructions = 0;
        gli_hurry_begin_span(span, stack.top);
        do {
            last = block;
            instructions += block->instruction_count;
            /* The step past a batch's last names a block too. */
            block = &blocks[(++step)->block];
        } while (block->function == last->goes_on_in && step < reach.limit);

        GliFrame *top = stack.top;
        gli_hurry_end_span(span, step, (size_t)(step - work->batch.steps));
        span->instructions = instructions;
        if (GLI_LIKELY(last->function == top->function) || top->instruction == GLI_NONE) {
            span->charged_to = GLI_NONE;
            top->instruction = last->last_instruction;
        } else {
            span->charged_to = top->instruction;
        }
        if (measures_stack) {
            gli_hurry_give_back(tracker, &stack, step);
            span->stack_bytes = gli_tracker_stack_bytes(tracker, span, reach);
        }
        if (hook)
            hook(state, work, span, &stack.seen);
        work->instructions += instructions;

        span++;
        if (step >= reach.limit)
            break;
        if (GLI_UNLIKELY(!gli_hurry_enter(tracker, &stack, step, last, block, span))) {
            gli_hurry_give_back(tracker, &stack, step);
            gli_hurry_enter_slowly(tracker, &stack, step, span);
        }
    }
    gli_hurry_give_back(tracker, &stack, step);
    work->span_count = span - work->spans;
    tracker->step = span[-1].end_step;
}
