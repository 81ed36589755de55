#include "analysis/tracker-fast.h"
#include "likely.h"

enum {
    MOST_FRAMES = 1 << 22,
    /* How far below its known reach code may take the stack pointer and then jump. */
    JUMP_SLACK = 512,
    /* The most steps that a function takes to switch stacks and leave. */
    SWITCH_STEPS = 8,
    /* A frame larger than this is looked at closely, since it may be a move to another stack. */
    USUAL_FRAME = 256,
    /* The kernel keeps other mappings at least this far from the main stack. */
    LARGEST_FRAME = 128 << 20,
    /* Between the interrupted stack pointer and a handler's: the red zone and saved registers. */
    LARGEST_SIGNAL_FRAME = 16 << 10,
};

void gli_tracked_thread_reset(GliTrackedThread *thread)
{
    gli_frames_clear(&thread->stack);
    *thread = (GliTrackedThread){
        .flow = {.function = GLI_NONE, .exit = GLI_EXIT_JUMP},
        .doubtful_sp = UINT64_MAX,
    };
}

static bool ends_span(const GliBlock *block)
{
    return block->exit == GLI_EXIT_CALL || block->exit == GLI_EXIT_RETURN;
}

static uint32_t last_instruction_of(const GliBlock *block)
{
    return block->first_instruction + MAX(block->instruction_count, 1) - 1;
}

static GliBlockRole role_of(const GliBlock *block, GliFunctionKind kind)
{
    if (kind == GLI_FUNCTION_STUB || kind == GLI_FUNCTION_RESOLVER)
        return GLI_BLOCK_TRANSPARENT;
    return kind == GLI_FUNCTION_ORDINARY && block->is_entry ? GLI_BLOCK_ENTRY : GLI_BLOCK_OTHER;
}

static GliTrackedBlock *list_blocks(const GliDictionary *dictionary)
{
    GliTrackedBlock *blocks = g_new(GliTrackedBlock, dictionary->block_count);

    for (uint32_t i = 0; i < dictionary->block_count; i++) {
        const GliBlock *block = &dictionary->blocks[i];
        blocks[i] = (GliTrackedBlock){
            .function = block->function,
            .goes_on_in = ends_span(block) ? GLI_NONE : block->function,
            .last_instruction = last_instruction_of(block),
            .instruction_count = block->instruction_count,
            .exit = block->exit,
            .role = role_of(block, dictionary->functions[block->function].kind),
        };
    }
    return blocks;
}

GliTracker *gli_tracker_new(const GliDictionary *dictionary, uint32_t thread_count)
{
    GliTracker *tracker = g_new0(GliTracker, 1);
    tracker->dictionary = dictionary;
    tracker->fast_paths = gli_fast_paths_allowed();
    tracker->blocks = list_blocks(dictionary);
    tracker->contexts = gli_contexts_new();
    tracker->parking = gli_parking_new();
    gli_tracker_note_parking(tracker);
    tracker->thread_count = thread_count;
    tracker->threads = g_new0(GliTrackedThread, (size_t)thread_count + 1);
    for (uint32_t i = 1; i <= thread_count; i++)
        gli_tracked_thread_reset(&tracker->threads[i]);
    return tracker;
}

void gli_tracker_free(GliTracker *tracker)
{
    if (!tracker)
        return;
    for (uint32_t i = 1; i <= tracker->thread_count; i++)
        gli_frames_clear(&tracker->threads[i].stack);
    g_free(tracker->threads);
    g_free(tracker->blocks);
    gli_parking_free(tracker->parking);
    gli_contexts_free(tracker->contexts);
    g_free(tracker);
}

/* Frames */

static inline GliFrame *top_of(const GliTrackedThread *thread)
{
    return &thread->stack.frames[thread->stack.depth - 1];
}

static inline void cut(GliTrackedThread *thread, uint32_t depth)
{
    thread->stack.depth = depth;
    thread->kept = MIN(thread->kept, depth);
}

/* Adds a frame, and counts the call. */
static inline GliFrame *push(GliTracker *tracker, uint32_t function, uint64_t sp, GliFrameKind kind)
{
    GliFrames *stack = &tracker->thread->stack;
    if (GLI_UNLIKELY(stack->depth == stack->capacity)) {
        if (stack->depth >= MOST_FRAMES)
            cut(tracker->thread, 0);
        gli_frames_reserve(stack, stack->depth + 1);
    }
    GliFrame *frame = &stack->frames[stack->depth];
    if (stack->depth++ > 0) {
        tracker->edge = gli_frame_fill_callee(tracker->contexts, frame, function, sp, kind);
        return frame;
    }
    frame->base = sp + GLI_RETURN_ADDRESS;
    gli_frame_fill(frame, sp, kind);
    tracker->edge = gli_frame_link(
        frame, gli_contexts_find(tracker->contexts, GLI_ROOT_CONTEXT, GLI_NONE, function));
    return frame;
}

/* Says that the top frame lies on another stack, having left its caller's at `left_at`. */
static void mark_switch(GliTrackedThread *thread, uint64_t left_at)
{
    if (thread->stack.depth < 2)
        return;
    GliFrame *frame = top_of(thread);
    GliFrame *caller = frame - 1;
    caller->left_at = left_at;
    frame->switched = true;
    frame->base = frame->sp + GLI_RETURN_ADDRESS + (caller->base - MIN(caller->base, left_at));
}

/* Begins the stack afresh in the middle of a function, or at its entry. */
static void begin_stack(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    cut(tracker->thread, 0);
    GliFrame *frame = push(tracker, block->function, sp, GLI_FRAME_CALLED);
    if (!block->is_entry) {
        frame->kind = GLI_FRAME_UNSEEN;
        frame->sp = UINT64_MAX;
        tracker->edge = GLI_NONE;
    }
}

/* The depth of the function's frame among those that share the top return address, or 0. */
static uint32_t find_in_chain(const GliTrackedThread *thread, uint32_t function)
{
    for (uint32_t depth = thread->stack.depth; depth > 0; depth--) {
        const GliFrame *frame = &thread->stack.frames[depth - 1];
        if (frame->function == function)
            return depth;
        if (frame->kind != GLI_FRAME_JUMPED)
            break;
    }
    return 0;
}

/* Functions that jump to each other for ever use no stack, so they must not pile up here. */
static void push_tail_call(GliTracker *tracker, uint32_t function)
{
    GliTrackedThread *thread = tracker->thread;
    const GliFrame *top = top_of(thread);
    uint32_t depth = find_in_chain(thread, function);
    if (depth == 0) {
        push(tracker, function, top->sp, GLI_FRAME_JUMPED);
        return;
    }
    tracker->edge =
        gli_contexts_call(tracker->contexts, top->context, top->function, function)->edge;
    cut(thread, depth);
}

void gli_tracker_note_parking(GliTracker *tracker)
{
    tracker->safe_frame = gli_parking_is_empty(tracker->parking) ? LARGEST_FRAME : USUAL_FRAME;
}

/* Whether `sp` is too far from where its frame began, or among another stack's frames. */
static bool is_elsewhere(const GliTracker *tracker, uint64_t frame_sp, uint64_t sp)
{
    /* This wraps round to a large number if `sp` lies above. */
    uint64_t size = frame_sp - sp;
    return GLI_UNLIKELY(size > tracker->safe_frame) &&
           (size > LARGEST_FRAME || gli_parking_holds(tracker->parking, tracker->batch->space, sp));
}

static inline void push_call(GliTracker *tracker, uint32_t function, uint64_t sp)
{
    const GliFrame *top = top_of(tracker->thread);
    uint64_t caller_sp = MIN(top->sp, top->base);
    push(tracker, function, sp, GLI_FRAME_CALLED);
    if (is_elsewhere(tracker, caller_sp, sp))
        mark_switch(tracker->thread, caller_sp);
}

/* Transfers of control */

static inline GliFunctionKind kind_of(const GliTracker *tracker, uint32_t function)
{
    return tracker->dictionary->functions[function].kind;
}

static inline bool is_transparent(const GliTracker *tracker, uint32_t function)
{
    GliFunctionKind kind = kind_of(tracker, function);
    return kind == GLI_FUNCTION_STUB || kind == GLI_FUNCTION_RESOLVER;
}

/* Control is in another function, and the stack pointer is still in the top frame. */
static void cross_over(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    GliTrackedThread *thread = tracker->thread;
    const GliFrame *top = top_of(thread);
    if (kind_of(tracker, block->function) != GLI_FUNCTION_ORDINARY)
        return;
    /* The loader starts a program by a jump that leaves no return address, and so an aligned stack.
     */
    bool starts_program = top->kind == GLI_FRAME_UNSEEN && sp % 16 == 0;
    if (block->is_entry && sp != top->sp && !starts_program) {
        push_call(tracker, block->function, sp);
    } else if (top->kind != GLI_FRAME_UNSEEN) {
        push_tail_call(tracker, block->function);
        if (!block->is_entry)
            tracker->edge = GLI_NONE;
    } else if (top->function != block->function) {
        begin_stack(tracker, block, sp);
    }
}

/* Go copies a stack that has grown too small, and jumps back to where a call would return. */
static bool follow_moved_stack(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    const GliInstruction *instructions = tracker->dictionary->instructions;
    GliFrames *stack = &tracker->thread->stack;
    for (uint32_t depth = stack->depth - 1; depth > 0; depth--) {
        const GliFrame *frame = &stack->frames[depth - 1];
        if (frame->function != block->function || frame->instruction == GLI_NONE)
            continue;
        const GliInstruction *call = &instructions[frame->instruction];
        if (call->address + call->length != instructions[block->first_instruction].address)
            continue;

        uint64_t shift = sp - frame->left_at;
        for (uint32_t i = 0; i < depth; i++) {
            stack->frames[i].sp += stack->frames[i].kind == GLI_FRAME_UNSEEN ? 0 : shift;
            stack->frames[i].base += shift;
            stack->frames[i].left_at += shift;
        }
        cut(tracker->thread, depth);
        return true;
    }
    return false;
}

static bool resume_frame(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    GliTrackedThread *thread = tracker->thread;
    bool is_ordinary = kind_of(tracker, block->function) == GLI_FUNCTION_ORDINARY;
    uint32_t function = is_ordinary ? block->function : GLI_NONE;
    if (is_ordinary && block->is_entry)
        return false;

    uint32_t depth = gli_frames_find(&thread->stack, function, sp);
    if (depth > 0) {
        cut(thread, depth);
        return true;
    }
    if (gli_parking_resume(tracker->parking, tracker->batch->space, function, sp, &thread->stack)) {
        thread->kept = 0;
        return true;
    }
    return thread->flow.exit != GLI_EXIT_RETURN && follow_moved_stack(tracker, block, sp);
}

/* The stack pointer has left the top frame, and not by a return to its caller. */
static void leap(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    GliTrackedThread *thread = tracker->thread;
    GliFrame *top = top_of(thread);
    /* A function that switches stacks and returns was last seen on the new one. */
    top->left_at = thread->flow.exit == GLI_EXIT_RETURN ? top->sp : thread->last_sp;
    thread->doubtful_sp = UINT64_MAX;
    if (!resume_frame(tracker, block, sp)) {
        gli_parking_leave(tracker->parking, tracker->batch->space, &thread->stack);
        begin_stack(tracker, block, sp);
    }
    gli_tracker_note_parking(tracker);
}

static void follow_jump(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    const GliTrackedThread *thread = tracker->thread;
    const GliFrame *top = top_of(thread);
    if (is_transparent(tracker, block->function))
        return;
    if (is_transparent(tracker, thread->flow.function)) {
        if (sp == top->sp)
            push_tail_call(tracker, block->function);
        else
            push_call(tracker, block->function, sp);
    } else if (sp == top->sp || (sp < top->sp && sp + JUMP_SLACK >= thread->last_sp)) {
        cross_over(tracker, block, sp);
    } else {
        leap(tracker, block, sp);
    }
}

/* Pops the top frame, and those that it took the place of by tail calls. */
static inline void count_return(GliTrackedThread *thread)
{
    const GliFrame *frames = thread->stack.frames;
    uint32_t depth = thread->stack.depth;
    while (depth > 1 && frames[depth - 1].kind == GLI_FRAME_JUMPED)
        depth--;
    bool is_handler = frames[depth - 1].kind == GLI_FRAME_HANDLER;
    cut(thread, is_handler ? depth : depth - 1);
    thread->flow.exit = is_handler ? GLI_FLOW_HANDLED : GLI_FLOW_RETURNED;
}

static inline bool returns_to_caller(const GliTrackedThread *thread, uint64_t sp)
{
    return thread->flow.exit == GLI_EXIT_RETURN && thread->stack.depth > 0 &&
           sp == top_of(thread)->sp + GLI_RETURN_ADDRESS;
}

/* A return that does not match its call: one to a function's own code, a retpoline, or a leap. */
static void follow_odd_return(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    const GliFrame *top = top_of(tracker->thread);
    if (block->function == top->function && sp <= top->sp)
        return;
    if (sp == top->sp)
        cross_over(tracker, block, sp);
    else
        leap(tracker, block, sp);
}

static void begin_handler(GliTracker *tracker, const GliBlock *block, uint64_t sp)
{
    GliTrackedThread *thread = tracker->thread;
    GliFrame *frame = push(tracker, block->function, sp, GLI_FRAME_HANDLER);
    frame->interrupted = thread->flow;
    frame->interrupted.signals--;
    thread->flow.signals = 0;
    if (thread->last_sp - sp > LARGEST_SIGNAL_FRAME)
        mark_switch(thread, thread->last_sp);
}

void gli_tracker_enter(GliTracker *tracker, const GliStep *step)
{
    const GliBlock *block = &tracker->dictionary->blocks[step->block];
    const uint64_t sp = step->sp;
    GliTrackedThread *thread = tracker->thread;

    tracker->edge = GLI_NONE;
    if (GLI_UNLIKELY(thread->flow.signals)) {
        begin_handler(tracker, block, sp);
        return;
    }
    if (returns_to_caller(thread, sp))
        count_return(thread);
    if (GLI_UNLIKELY(thread->stack.depth == 0)) {
        begin_stack(tracker, block, sp);
        return;
    }

    bool same_function = block->function == thread->flow.function;
    switch (thread->flow.exit) {
    case GLI_EXIT_CALL:
        /* A call into the middle of one's own function only finds out where the code is. */
        if ((block->is_entry || !same_function) && !is_transparent(tracker, block->function))
            push_call(tracker, block->function, sp);
        break;
    case GLI_FLOW_RETURNED:
        if (GLI_UNLIKELY(block->function != top_of(thread)->function))
            cross_over(tracker, block, sp);
        break;
    case GLI_FLOW_HANDLED:
        break;
    case GLI_EXIT_RETURN:
        follow_odd_return(tracker, block, sp);
        break;
    default:
        if (!same_function)
            follow_jump(tracker, block, sp);
        break;
    }
}

/* Spans */

void gli_tracker_begin(GliTracker *tracker, const GliBatch *batch)
{
    tracker->batch = batch;
    tracker->thread = &tracker->threads[batch->thread];
    tracker->step = 0;
    tracker->event = 0;
    tracker->repeat = 0;
}

/* Code that switches stacks may run a few steps on the new one before it leaves its function. So a
 * low stack pointer is believed only once the function calls or returns in the usual way. */
uint64_t gli_tracker_stack_bytes(GliTracker *tracker, const GliSpan *span, GliReach reach)
{
    GliTrackedThread *thread = tracker->thread;
    const GliFrame *top = top_of(thread);
    const GliBlock *blocks = tracker->dictionary->blocks;
    const GliStep *next = &tracker->batch->steps[span->end_step];
    bool may_go_on = next == reach.limit && !reach.before_event;
    uint64_t low = thread->doubtful_sp;

    for (const GliStep *step = &tracker->batch->steps[span->first_step]; step < next; step++)
        low = MIN(low, step->sp + (uint64_t)blocks[step->block].lowest_sp);
    thread->doubtful_sp = UINT64_MAX;
    if (thread->flow.exit == GLI_EXIT_RETURN) {
        if (next->sp != top->sp + GLI_RETURN_ADDRESS && top->kind != GLI_FRAME_UNSEEN)
            return 0;
    } else if (thread->flow.exit != GLI_EXIT_CALL && may_go_on &&
               span->end_step - span->first_step <= SWITCH_STEPS) {
        thread->doubtful_sp = low;
        return 0;
    }
    return is_elsewhere(tracker, MIN(top->sp, top->base), low) ? 0 : top->base - low;
}

static inline void show_stack(const GliTrackedThread *thread, GliCallStack *stack)
{
    stack->frames = thread->stack.frames;
    stack->depth = thread->stack.depth;
    stack->returned = 0;
    stack->kept = thread->kept;
}

/* For a step that has the same block as the one before: just past it, or past its repeat. */
static const GliStep *end_of_repeat(GliTracker *tracker, const GliStep *step)
{
    const GliBatch *batch = tracker->batch;

    for (; tracker->repeat < batch->repeat_count; tracker->repeat++) {
        const GliRepeat *repeat = &batch->repeats[tracker->repeat];
        if (step < &batch->steps[repeat->end])
            return step < &batch->steps[repeat->first] ? step + 1 : &batch->steps[repeat->end];
    }
    return step + 1;
}

/* Takes steps for as long as they stay in the top frame. */
static void fill_span(GliTracker *tracker, GliReach reach, GliSpan *span)
{
    const GliBlock *blocks = tracker->dictionary->blocks;
    const GliStep *first = &tracker->batch->steps[tracker->step];
    const GliStep *step = first;
    const GliBlock *block = &blocks[step->block];
    GliFrame *top = top_of(tracker->thread);
    uint32_t instructions = block->instruction_count;

    for (step++; step < reach.limit && !ends_span(block) &&
                 blocks[step->block].function == block->function;) {
        const GliStep *end =
            step->block == step[-1].block ? end_of_repeat(tracker, step) : step + 1;
        end = MIN(end, reach.limit);
        block = &blocks[step->block];
        instructions += (uint32_t)(end - step) * block->instruction_count;
        step = end;
    }
    gli_tracker_leave(tracker, step - 1);

    span->first_step = (uint16_t)tracker->step;
    span->end_step = (uint16_t)(step - tracker->batch->steps);
    span->first_reference = (uint16_t)first->first_reference;
    span->end_reference = (uint16_t)step->first_reference;
    span->instructions = instructions;
    span->function = top->function;
    span->context = top->context;
    span->charged_to = block->function == top->function ? GLI_NONE : top->instruction;
    if (span->charged_to == GLI_NONE)
        top->instruction = last_instruction_of(block);
    span->stack_bytes = tracker->measures_stack ? gli_tracker_stack_bytes(tracker, span, reach) : 0;
}

bool gli_tracker_span(GliTracker *tracker, uint32_t limit, GliSpan *span, GliCallStack *stack)
{
    GliReach reach = gli_tracker_reach(tracker, limit);
    const GliStep *step = &tracker->batch->steps[tracker->step];
    if (step >= reach.limit)
        return false;

    GliTrackedThread *thread = tracker->thread;
    bool continues =
        tracker->step == 0 && tracker->batch->continues_step && thread->stack.depth > 0;
    if (!continues)
        gli_tracker_enter(tracker, step);
    span->edge = continues ? GLI_NONE : tracker->edge;
    fill_span(tracker, reach, span);
    if (continues)
        span->instructions -= tracker->dictionary->blocks[step->block].instruction_count;
    tracker->step = span->end_step;
    show_stack(thread, stack);
    thread->kept = thread->stack.depth;
    return true;
}

GLI_INLINE void call_hooks(void *state, GliWork *work, const GliSpan *span,
                           const GliCallStack *stack)
{
    const GliSpanHooks *hooks = state;
    /* A copy, so that the fast path can keep its own in registers. */
    const GliCallStack copy = {stack->frames, stack->depth, 0, stack->kept};

    for (uint32_t i = 0; i < hooks->count; i++)
        hooks->each[i].call(hooks->each[i].state, work, span, &copy);
}

static void hurry(GliTracker *tracker, GliWork *work, const GliSpanHooks *hooks)
{
    if (tracker->measures_stack || hooks->count > (hooks->hurry ? 1 : 0))
        gli_tracker_hurry(tracker, work, call_hooks, (void *)hooks, tracker->measures_stack);
    else if (hooks->hurry)
        hooks->hurry(hooks->each[0].state, work, tracker);
    else
        gli_tracker_hurry(tracker, work, NULL, NULL, false);
}

void gli_tracker_spans(GliTracker *tracker, GliWork *work, const GliSpanHooks *hooks)
{
    const GliReach reach = gli_tracker_reach(tracker, work->batch.step_count);
    GliCallStack stack;

    while (&work->batch.steps[tracker->step] < reach.limit) {
        if (tracker->fast_paths && work->span_count > 0) {
            hurry(tracker, work, hooks);
            return;
        }
        GliSpan *span = &work->spans[work->span_count++];
        gli_tracker_span(tracker, work->batch.step_count, span, &stack);
        call_hooks((void *)hooks, work, span, &stack);
        work->instructions += span->instructions;
    }
}

void gli_tracker_measure_stack(GliTracker *tracker)
{
    tracker->measures_stack = true;
}

/* Events */

static void end_handler(GliTrackedThread *thread)
{
    for (uint32_t depth = thread->stack.depth; depth > 0; depth--) {
        const GliFrame *frame = &thread->stack.frames[depth - 1];
        if (frame->kind == GLI_FRAME_HANDLER) {
            thread->flow = frame->interrupted;
            cut(thread, depth - 1);
            return;
        }
    }
}

static void copy_to_child(GliTracker *tracker, GliTrackedThread *child)
{
    const GliTrackedThread *parent = tracker->thread;
    if (child == parent)
        return;
    gli_frames_copy(&child->stack, parent->stack.frames, parent->stack.depth);
    child->flow = parent->flow;
    child->last_sp = parent->last_sp;
    child->kept = 0;
}

/* At level sample, call stacks are given, and the step that follows is in the top frame. */
static void place_frame(GliTracker *tracker, const GliEvent *event)
{
    GliTrackedThread *thread = tracker->thread;
    const GliBlock *block = &tracker->dictionary->blocks[event->other];

    cut(thread, MIN(thread->stack.depth, event->size));
    GliFrame *frame = push(tracker, block->function, event->address, GLI_FRAME_CALLED);
    frame->instruction = block->first_instruction;
    thread->flow = (GliFlow){.function = block->function, .exit = GLI_FLOW_HANDLED};
}

static void follow_event(GliTracker *tracker, const GliEvent *event)
{
    GliTrackedThread *thread = tracker->thread;
    switch (event->kind) {
    case GLI_EVENT_SIGNAL:
        thread->flow.signals++;
        thread->last_sp = event->address;
        break;
    case GLI_EVENT_SIGNAL_RETURN:
        end_handler(thread);
        thread->last_sp = event->address;
        break;
    case GLI_EVENT_SPAWN:
        if (event->size == 1 && event->other >= 1 && event->other <= tracker->thread_count)
            copy_to_child(tracker, &tracker->threads[event->other]);
        break;
    case GLI_EVENT_FRAME:
        place_frame(tracker, event);
        break;
    case GLI_EVENT_EXEC:
        gli_tracked_thread_reset(thread);
        break;
    default:
        break;
    }
}

const GliEvent *gli_tracker_event(GliTracker *tracker, GliCallStack *stack)
{
    const GliBatch *batch = tracker->batch;
    GliTrackedThread *thread = tracker->thread;
    /* An ended thread keeps its stack for as long as the caller has that event in hand. */
    if (tracker->event > 0 && batch->events[tracker->event - 1].kind == GLI_EVENT_THREAD_END &&
        batch->events[tracker->event - 1].step == tracker->step)
        gli_tracked_thread_reset(thread);
    if (tracker->event == batch->event_count || batch->events[tracker->event].step > tracker->step)
        return NULL;

    const GliEvent *event = &batch->events[tracker->event++];
    uint32_t depth = thread->stack.depth;
    if (!thread->flow.signals && returns_to_caller(thread, event->sp))
        count_return(thread);
    uint32_t returned = depth - thread->stack.depth;
    depth -= returned;

    follow_event(tracker, event);
    show_stack(thread, stack);
    stack->returned = stack->depth == depth && stack->frames ? returned : 0;
    return event;
}

GliCallStack gli_tracker_stack(const GliTracker *tracker, uint32_t thread)
{
    GliCallStack stack = {0};
    if (thread >= 1 && thread <= tracker->thread_count)
        show_stack(&tracker->threads[thread], &stack);
    return stack;
}

const GliCallTree *gli_tracker_tree(const GliTracker *tracker)
{
    return &tracker->contexts->tree;
}
