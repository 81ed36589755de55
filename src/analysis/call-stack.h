/* A thread's call stack, as analyses see it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    GLI_FRAME_CALLED,
    GLI_FRAME_JUMPED,  /* by a tail call: it has the same sp as its caller, which is really gone */
    GLI_FRAME_HANDLER, /* of a signal */
    GLI_FRAME_UNSEEN,  /* it began before the recording, or on a stack that has since moved */
} GliFrameKind;

/* How a thread's last step ended, which only its next step can make sense of. */
typedef struct {
    uint32_t function; /* of that step's code */
    uint16_t signals;  /* delivered since, whose handlers have not begun */
    uint8_t exit;
} GliFlow;

/* Stubs and the lazy-binding resolver have no frames. */
typedef struct {
    uint64_t sp; /* on entry, so the address of the return address; UINT64_MAX if UNSEEN */
    uint32_t function;
    uint32_t context;
    uint32_t instruction; /* its last so far, so in an outer frame the call; or GLI_NONE */
    uint8_t kind;         /* GliFrameKind */

    /* The rest is for the tracker. */
    bool switched;       /* it lies on another stack than its caller's */
    GliFlow interrupted; /* what a HANDLER goes back to */
    uint64_t base;       /* the stack in use is this less the stack pointer */
    uint64_t left_at;    /* the stack pointer when the next frame began */
} GliFrame;

typedef struct {
    const GliFrame *frames; /* outermost first */
    uint32_t depth;
    /* At an event that follows a return, this many frames beyond `depth` are the ones just left. */
    uint32_t returned;
    /* At a span, this many outer frames are the same ones as at the thread's span before. */
    uint32_t kept;
} GliCallStack;
