/* Gives each reference its object: by its frame if it is on the thread's stack, and otherwise from
 * the address space. */
#include "analysis/object-map-private.h"

#include "analysis/object-names.h"
#include "analysis/tracker-fast.h"

enum {
    MAX_KEPT_FRAMES = 256
};

/* Signal handlers and coroutines have stacks of their own, anywhere. */
void gli_object_map_find_stack(GliObjectMap *map, GliAddressSpace *space, uint32_t number,
                               uint64_t sp)
{
    GliMappedThread *thread = &map->threads[number];
    uint32_t owner = gli_block_map_at(space->blocks, sp)->thread;
    /* A vfork child borrows its parent's stack. */
    if (owner != number && map->threads[owner].space != thread->space)
        gli_address_space_claim_stack(space, sp, number);
    const GliPiece *piece = gli_block_map_at(space->blocks, sp);
    thread->stack_start = piece->start;
    thread->stack_size = piece->size;
}

static void keep_frames(GliMappedThread *thread, const GliCallStack *stack)
{
    if (!thread->frames)
        thread->frames = g_array_new(FALSE, FALSE, sizeof(GliFrame));
    g_array_set_size(thread->frames, 0);
    g_array_append_vals(thread->frames, stack->frames, MIN(stack->depth, MAX_KEPT_FRAMES));
}

/* For a frame that has variables. */
GLI_INLINE void assign_variable(GliObjectMap *map, GliWork *work, size_t index, GliFrameView view)
{
    const GliFrameMemo *memo =
        gli_frame_map_recall(map->frames, view, &work->batch.references[index]);

    work->instances[index].start = view.top + (uint64_t)memo->offset;
    work->objects[index] = memo->object;
    work->instances[index].size = memo->size;
    if (map->counter)
        gli_object_counter_add_local(map->counter, work, index);
}

/* Returns false if no frame of the owner's stack holds the address. */
static bool assign_in_stack(GliObjectMap *map, GliWork *work, size_t index,
                            const GliMappedThread *owner, const GliCallStack *stack)
{
    const GliReference *reference = &work->batch.references[index];
    const GliFrame *frame =
        gli_frame_map_holder(map->frames, stack->frames, stack->depth, reference->address);
    if (!frame || !gli_is_on_stack(owner, frame->sp))
        return false;
    GliFrameObjects *objects = gli_frame_map_of(map->frames, frame->function);
    if (objects->local_count) {
        assign_variable(map, work, index, gli_frame_view(frame, objects, frame->instruction));
    } else {
        objects->references++;
        work->objects[index] = objects->frame_object;
        work->instances[index] = (GliInstance){reference->address, reference->size};
    }
    return true;
}

static void assign_in_other_thread(GliObjectMap *map, GliWork *work, size_t index, uint32_t number)
{
    const GliMappedThread *owner = &map->threads[number];
    if (number != work->batch.thread && owner->frames && owner->space == work->batch.space)
        assign_in_stack(map, work, index, owner,
                        &(GliCallStack){(const GliFrame *)owner->frames->data, owner->frames->len});
}

__attribute__((noinline)) static void assign_in_space(GliObjectMap *map, GliWork *work,
                                                      size_t index, GliBlockMap *blocks)
{
    const GliPiece *piece = gli_block_map_at(blocks, work->batch.references[index].address);
    gli_work_assign(work, index, piece);
    if (GLI_UNLIKELY(piece->thread))
        assign_in_other_thread(map, work, index, piece->thread);
}

/* Goes on for as long as it need call nothing, which leaves the loop all the registers. */
GLI_INLINE const uint16_t *assign_known(GliWork *work, const GliBlockMap *blocks,
                                        const uint16_t *next, size_t end, bool has_threads)
{
    for (size_t index; (index = *next) < end; next++) {
        const uint64_t address = work->batch.references[index].address;
        const GliRecentPage *page = gli_block_map_entry(blocks, address);
        if (!gli_recent_page_has(page, address))
            break;
        const GliPiece *piece = gli_recent_page_at(page, address);
        if (has_threads && GLI_UNLIKELY(piece->thread))
            break;
        gli_work_assign(work, index, piece);
    }
    return next;
}

GLI_INLINE void assign_outsiders(GliObjectMap *map, GliWork *work, GliBlockMap *blocks, size_t end)
{
    const uint16_t *next = gli_stack_sorter_outsiders(&map->sorter);

    for (;; next++) {
        next = map->world.run->thread_count > 1 ? assign_known(work, blocks, next, end, true)
                                                : assign_known(work, blocks, next, end, false);
        if (*next >= end)
            break;
        assign_in_space(map, work, *next, blocks);
    }
    gli_stack_sorter_skip_to(&map->sorter, next);
}

/* The same, compiled with BMI2's shifts. */
GLI_AVX2 static void assign_with_avx2(GliObjectMap *map, GliWork *work, GliBlockMap *blocks,
                                      size_t end)
{
    assign_outsiders(map, work, blocks, end);
}

/* In one long loop the processor overlaps the lookups, as it cannot among the branches of spans. */
void gli_object_map_settle(GliObjectMap *map, GliWork *work, GliAddressSpace *space, uint32_t end)
{
    if (map->first_uses)
        gli_first_uses_run(map->first_uses, work, space->blocks, map->sorter.stack, end);
    else if (map->sorter.avx2)
        assign_with_avx2(map, work, space->blocks, end);
    else
        assign_outsiders(map, work, space->blocks, end);
    for (size_t index = map->settled; space->has_overlays && index < end; index++) {
        const GliPiece *piece =
            gli_address_space_overlay_at(space, work->batch.references[index].address);
        if (piece)
            gli_work_assign(work, index, piece);
    }
    map->settled = end;
}

/* Notes how large the innermost frame has become, and returns NULL if its place is unknown. */
static inline GliFrameObjects *measure_frame(GliObjectMap *map, const GliMappedThread *thread,
                                             const GliFrame *frame, uint64_t sp)
{
    if (!frame || !gli_is_on_stack(thread, frame->sp))
        return NULL;
    GliFrameObjects *objects = gli_frame_map_of(map->frames, frame->function);
    uint64_t size = gli_frame_top(frame) - sp;
    if (GLI_UNLIKELY(size > objects->largest && sp <= frame->sp)) {
        objects->largest = size;
        gli_object_reaches(map->world.sizes, objects->frame_object, size);
    }
    return objects;
}

/* For a reference to the thread's stack, above its innermost frame. */
static void assign_outer(GliObjectMap *map, GliWork *work, size_t index, const GliCallStack *stack)
{
    if (assign_in_stack(map, work, index, &map->threads[work->batch.thread], stack))
        return;
    assign_in_space(map, work, index, map->spaces[work->batch.space].contents->blocks);
    if (map->first_uses)
        gli_first_uses_take_stray(map->first_uses, index);
}

static void end_batch(GliObjectMap *map, GliWork *work, const GliSpan *last,
                      const GliCallStack *stack)
{
    gli_object_map_settle(map, work, map->spaces[work->batch.space].contents, last->end_reference);
    map->settled = 0;
    gli_stack_sorter_rewind(&map->sorter);
    if (map->world.run->thread_count > 1)
        keep_frames(&map->threads[work->batch.thread], stack);
}

/* The first thread's stack has room to grow by gigabytes. What lies a gigabyte or more below the
 * stack pointer need be no frame's. */
static GliInstance reach_of_frames(const GliMappedThread *thread, uint64_t sp)
{
    uint64_t end = thread->stack_start + thread->stack_size;
    uint64_t size = end - sp < GLI_SORTER_DEEPEST / 2 ? MIN(thread->stack_size, GLI_SORTER_DEEPEST)
                                                      : thread->stack_size;
    return (GliInstance){end - size, size};
}

/* All of the stack below the innermost frame's top is that frame's, red zone included. `objects` is
 * NULL if its place is unknown. */
static void assign_frames(GliObjectMap *map, GliWork *work, const GliSpan *span,
                          const GliCallStack *stack, GliFrameObjects *objects)
{
    const GliReference *references = work->batch.references;
    const GliFrame *frame = objects ? &stack->frames[stack->depth - 1] : NULL;
    const GliInstance whole = map->sorter.stack;
    const uint64_t inner =
        frame ? MIN(gli_frame_top(frame) + objects->reach - whole.start, whole.size) : 0;

    /* In the order of assign_frames_quickly(), since objects are numbered as they are met. */
    for (size_t first = span->first_reference; first < span->end_reference;
         first += GLI_SORTER_GROUP) {
        const size_t end = MIN(first + GLI_SORTER_GROUP, span->end_reference);
        for (size_t i = first; i < end; i++) {
            work->objects[i] = frame ? objects->frame_object : GLI_UNKNOWN_OBJECT;
            if (references[i].address - whole.start - inner < whole.size - inner)
                assign_outer(map, work, i, stack);
        }
        for (size_t i = first; frame && i < end; i++) {
            if (references[i].address - whole.start >= inner)
                continue;
            if (objects->local_count)
                assign_variable(map, work, i, gli_frame_view(frame, objects, GLI_NONE));
            else
                objects->references++;
        }
    }
}

/* It may run past the span's end, over objects that later spans will give. */
GLI_AVX2 GLI_INLINE void give_group(GliWork *work, size_t first, uint32_t object)
{
    _mm256_storeu_si256((__m256i *)&work->objects[first], _mm256_set1_epi32((int)object));
    _mm256_storeu_si256((__m256i *)&work->objects[first + 8], _mm256_set1_epi32((int)object));
}

/* As assign_frames(), a group at a time, for sorted references and a frame whose place is known. */
GLI_AVX2 __attribute__((noinline)) static void assign_frames_quickly(GliObjectMap *map,
                                                                     GliWork *work,
                                                                     const GliSpan *span,
                                                                     const GliCallStack *stack)
{
    const GliStackSorter *sorter = &map->sorter;
    const GliFrame *frame = &stack->frames[stack->depth - 1];
    GliFrameObjects *objects = &map->frames->functions[frame->function];
    const uint64_t top = gli_frame_top(frame) + objects->reach - sorter->stack.start;
    const int32_t highest = (int32_t)MIN(top, sorter->stack.size) - 1;
    const size_t end = span->end_reference;

    for (size_t first = span->first_reference; first < end; first += GLI_SORTER_GROUP) {
        const size_t count = MIN(end - first, GLI_SORTER_GROUP);
        const GliHeights heights = gli_stack_sorter_heights(sorter, first);
        const unsigned outer = gli_heights_above(heights, count, highest);
        const unsigned inner = gli_heights_on_stack(heights, count) & ~outer;

        give_group(work, first, objects->frame_object);
        for (unsigned left = outer; left; left &= left - 1)
            assign_outer(map, work, first + _tzcnt_u32(left), stack);
        if (!objects->local_count) {
            objects->references += (uint64_t)__builtin_popcount(inner);
            continue;
        }
        const GliFrameView view = gli_frame_view(frame, objects, GLI_NONE);
        for (unsigned left = inner; left; left &= left - 1)
            assign_variable(map, work, first + _tzcnt_u32(left), view);
    }
}

__attribute__((noinline)) static void follow_span(void *state, GliWork *work, const GliSpan *span,
                                                  const GliCallStack *stack)
{
    GliObjectMap *map = state;
    const GliBatch *batch = &work->batch;
    GliMappedThread *thread = &map->threads[batch->thread];
    GliAddressSpace *space = gli_object_map_enter(map, thread, batch->space);
    uint64_t sp = batch->steps[span->first_step].sp;
    gli_object_map_meet(map, work);
    if (GLI_UNLIKELY(!gli_is_on_stack(thread, sp)))
        gli_object_map_find_stack(map, space, batch->thread, sp);
    const GliInstance reach = reach_of_frames(thread, sp);
    if (GLI_UNLIKELY(!gli_instances_equal(reach, map->sorter.stack)))
        gli_object_map_settle(map, work, space, span->first_reference);
    gli_stack_sorter_run(&map->sorter, work, span, reach);

    const GliFrame *frame = stack->depth ? &stack->frames[stack->depth - 1] : NULL;
    GliFrameObjects *objects = measure_frame(map, thread, frame, sp);
    if (objects && map->sorter.quick_below && frame->sp >= map->sorter.stack.start)
        assign_frames_quickly(map, work, span, stack);
    else
        assign_frames(map, work, span, stack, objects);
    if (span->end_step == batch->step_count)
        end_batch(map, work, span, stack);
}

/* The same for a span that brings nothing new: its references are sorted, and its frame is on the
 * same stack and no larger than before. The call stack is copied only for the other cases, so that
 * it can stay in registers. */
GLI_AVX2 GLI_INLINE void follow_span_quickly(void *state, GliWork *work, const GliSpan *span,
                                             const GliCallStack *stack)
{
    GliObjectMap *map = state;
    const GliStackSorter *sorter = &map->sorter;
    const GliFrame *frame = &stack->frames[stack->depth - 1];
    GliFrameObjects *objects = &map->frames->functions[span->function];
    const uint64_t highest = gli_frame_top(frame) - 1 - sorter->stack.start;
    const uint64_t below = gli_frame_top(frame) - 1 - work->batch.steps[span->first_step].sp;
    const size_t end = span->end_reference;

    if (GLI_UNLIKELY(end >= sorter->quick_below) || GLI_UNLIKELY(highest >= sorter->stack.size) ||
        GLI_UNLIKELY(below > highest) || GLI_UNLIKELY(below >= objects->largest)) {
        follow_span(map, work, span, &(GliCallStack){stack->frames, stack->depth});
        return;
    }
    const size_t first = span->first_reference;
    const GliHeights heights = gli_stack_sorter_heights(sorter, first);
    if (objects->local_count || GLI_UNLIKELY(end - first > GLI_SORTER_GROUP) ||
        GLI_UNLIKELY(gli_heights_above(heights, end - first, (int32_t)highest))) {
        assign_frames_quickly(map, work, span, &(GliCallStack){stack->frames, stack->depth});
        return;
    }
    objects->references += (uint64_t)__builtin_popcount(gli_heights_on_stack(heights, end - first));
    give_group(work, first, objects->frame_object);
}

GLI_AVX2 static void follow_one_quickly(void *state, GliWork *work, const GliSpan *span,
                                        const GliCallStack *stack)
{
    follow_span_quickly(state, work, span, stack);
}

void gli_object_map_span(void *state, GliWork *work, const GliSpan *span, const GliCallStack *stack)
{
    if (GLI_LIKELY(((GliObjectMap *)state)->sorter.quick_below))
        follow_one_quickly(state, work, span, stack);
    else
        follow_span(state, work, span, stack);
}

GLI_AVX2 static void follow_many_quickly(void *state, GliWork *work, GliTracker *tracker)
{
    gli_tracker_hurry(tracker, work, follow_span_quickly, state, false);
}

void gli_object_map_spans(void *state, GliWork *work, GliTracker *tracker)
{
    if (((GliObjectMap *)state)->sorter.avx2)
        follow_many_quickly(state, work, tracker);
    else
        gli_tracker_hurry(tracker, work, follow_span, state, false);
}
