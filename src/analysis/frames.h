/* The frames of one stack, which may be a thread's or a suspended coroutine's. */
#pragma once

#include "analysis/call-stack.h"
#include "trace/dictionary.h"

/* Start it zeroed. */
typedef struct {
    GliFrame *frames;
    uint32_t depth;
    uint32_t capacity;
} GliFrames;

void gli_frames_clear(GliFrames *frames);
void gli_frames_reserve(GliFrames *frames, uint32_t depth);
void gli_frames_copy(GliFrames *copy, const GliFrame *frames, uint32_t depth);

/* The depth that is left if code of `function` goes on with this stack pointer, as after a longjmp;
 * or 0 if no frame fits. GLI_NONE stands for any function. */
uint32_t gli_frames_find(const GliFrames *frames, uint32_t function, uint64_t sp);

/* The stacks that threads have switched away from, by address. */
typedef struct GliParking GliParking;

GliParking *gli_parking_new(void);
void gli_parking_free(GliParking *parking);

/* Takes the frames, and leaves them empty. */
void gli_parking_leave(GliParking *parking, uint32_t space, GliFrames *frames);

/* If a parked stack fits, as for gli_frames_find(), exchanges it for `frames`, cut to size. */
bool gli_parking_resume(GliParking *parking, uint32_t space, uint32_t function, uint64_t sp,
                        GliFrames *frames);

bool gli_parking_is_empty(const GliParking *parking);

/* Whether the address lies among the frames of a parked stack. */
bool gli_parking_holds(const GliParking *parking, uint32_t space, uint64_t address);

typedef void (*GliParkedVisitor)(uint32_t space, const GliFrames *frames, void *data);
void gli_parking_visit(const GliParking *parking, GliParkedVisitor visit, void *data);
