/* Finds the variable, or else the frame, that holds an address on a stack. */
#pragma once

#include "analysis/object-world.h"
#include "analysis/range-map.h"
#include "likely.h"

/* The objects in one function's frame. */
typedef struct {
    uint32_t frame_object; /* what is in no variable: saved registers, spills, the return address */
    uint32_t local_count;
    uint64_t largest;    /* that the frame has been */
    uint64_t references; /* to `frame_object`, that the object map has yet to add to its tally */
    const GliLocal *locals;
    uint32_t *objects;  /* for each local; GLI_NONE until needed */
    uint64_t reach;     /* above the return address, of the arguments passed on the stack */
    uint64_t alignment; /* 0 until the function is met */
} GliFrameObjects;

/* The last answer for a slot, relative to its frame. */
typedef struct {
    uint64_t key; /* the frame's place in its code, and its alignment */
    int64_t offset;
    uint64_t size;
    uint32_t object;
} GliFrameMemo;

typedef struct {
    const GliObjectWorld *world;
    GliFrameObjects *functions;
    GliFrameMemo *memos; /* by slot */
} GliFrameMap;

GliFrameMap *gli_frame_map_new(const GliObjectWorld *world);
void gli_frame_map_free(GliFrameMap *frames);

GliFrameObjects *gli_frame_map_add_function(GliFrameMap *frames, uint32_t function);

static inline GliFrameObjects *gli_frame_map_of(GliFrameMap *frames, uint32_t function)
{
    GliFrameObjects *known = &frames->functions[function];
    return GLI_LIKELY(known->alignment) ? known : gli_frame_map_add_function(frames, function);
}

/* The address just above the frame's return address. */
static inline uint64_t gli_frame_top(const GliFrame *frame)
{
    return frame->sp + sizeof(uint64_t);
}

/* `instruction` is where the frame's function is, or GLI_NONE if it made the reference itself. */
GliPiece gli_frame_map_search(GliFrameMap *frames, const GliFrame *frame, uint32_t instruction,
                              const GliReference *reference);

/* A frame and the place in its code, as memos know them. */
typedef struct {
    const GliFrame *frame;
    uint32_t instruction;
    uint64_t top;
    uint64_t key;
} GliFrameView;

static inline GliFrameView gli_frame_view(const GliFrame *frame, const GliFrameObjects *objects,
                                          uint32_t instruction)
{
    enum {
        MOST_ALIGNMENT = 1 << 30
    };
    uint64_t top = gli_frame_top(frame);
    uint64_t where =
        instruction == GLI_NONE ? 2 * (uint64_t)frame->function + 1 : 2 * (uint64_t)instruction;
    return (GliFrameView){frame, instruction, top,
                          where * MOST_ALIGNMENT + (top & (objects->alignment - 1))};
}

void gli_frame_map_fill_memo(GliFrameMap *frames, const GliFrame *frame, uint32_t instruction,
                             uint64_t key, const GliReference *reference);

/* As gli_frame_map_search(), by way of the memo of the reference's slot. */
static inline const GliFrameMemo *gli_frame_map_recall(GliFrameMap *frames, GliFrameView view,
                                                       const GliReference *reference)
{
    const GliFrameMemo *memo = &frames->memos[reference->slot];
    if (GLI_UNLIKELY(memo->key != view.key) ||
        GLI_UNLIKELY(reference->address - view.top - (uint64_t)memo->offset >= memo->size))
        gli_frame_map_fill_memo(frames, view.frame, view.instruction, view.key, reference);
    return memo;
}

/* The frame that holds an address, or NULL if it is above all those whose place is known. */
const GliFrame *gli_frame_map_holder(GliFrameMap *frames, const GliFrame *stack, uint32_t depth,
                                     uint64_t address);
