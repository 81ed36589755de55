/* The collector's state for a thread, behind %gs, and for the process. */
#pragma once

#include "layout.h"
#include "protocol.h"
#include "system.h"

#include <signal.h>

/* As the kernel's rt_sigaction takes it. */
typedef struct {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
} GliAction;

/* Threads that share signal handlers, and so must leave together. */
typedef struct {
    GliLock lock;
    GliAction actions[GLI_SIGNALS + 1]; /* as the program set them */
    _Atomic uint32_t members;
    uint32_t waiting_to_leave;
    _Atomic uint32_t dissolved; /* the program's own handlers are back */
} GliGroup;

/* The last bytes of an fxsave area, where the kernel describes the rest of the saved state. */
typedef struct {
    uint32_t magic;
    uint32_t extended_size;
    uint64_t features;
    uint32_t size;
    uint32_t padding[7];
} GliStateFormat;

/* A signal that has arrived and has yet to be given to the program. */
typedef struct {
    siginfo_t info;
    uint64_t mask;       /* the program's, to be restored after its handler */
    uint64_t mask_now;   /* differs from that in sigsuspend and its like */
    uint64_t error_code; /* this and the next two are the processor's account of a fault */
    uint64_t trap_number;
    uint64_t fault_address;
    bool is_fault;
    GliStateFormat format;
} GliSignal;

/* The outermost call of an allocator, or of free, that may be in progress. */
typedef struct {
    uint64_t function; /* 0 if there is none */
    uint64_t sp;       /* on entry */
    uint64_t return_address;
    uint64_t size;
    uint64_t old_block;
    uint64_t result_address;
} GliAllocation;

/* A call in progress of a function that can wait for another thread. */
typedef struct {
    uint64_t sp; /* on entry */
    uint64_t return_address;
    uint64_t object;
    uint64_t mutex;
    uint64_t tick; /* this and `core` are of its entry */
    uint32_t core;
    GliSyncOperation operation;
    bool is_try;
} GliSyncCall;

enum {
    GLI_SYNC_DEPTH = 4
};

typedef struct {
    uint64_t tick; /* this and `core` are of the last stamp */
    uint32_t core;
    bool has_stamped;
    uint64_t delays[GLI_DELAY_CAUSES]; /* ticks that no event has told of yet */
    uint64_t delay_start;
    uint32_t delay_depth;
    GliDelayCause delay_cause;
} GliTimes;

/* Whether the program blocks SIGSEGV or SIGBUS. Tracepoints find out when they need to know. */
typedef enum {
    GLI_FAULTS_UNKNOWN,
    GLI_FAULTS_OPEN,
    GLI_FAULTS_BLOCKED,
} GliFaultMask;

enum {
    GLI_TESTING_WORDS = 192
};

/* What the code of conditions.c keeps while it runs. */
typedef struct {
    const uint8_t *way_out; /* where a fault goes on; NULL at all other times */
    uint32_t flags;
    uint32_t mode; /* the program's MXCSR */
    uint32_t plain_mode;
    uint64_t vectors[4];
    uint64_t words[GLI_TESTING_WORDS];
} GliTesting;

typedef struct GliThread {
    /* The program's state while the collector runs. While translated code runs, %r11 is the ring
     * cursor, the program's %r11 lives here, and the other slots hold borrowed registers. */
    uint64_t registers[GLI_REGISTERS];
    uint64_t pc;
    uint64_t flags;
    uint8_t *cursor;
    volatile uintptr_t limit; /* translated code comes out once the cursor reaches this */
    uint32_t exit;            /* how it came out: see gli_code_exit() */
    volatile uint32_t has_signal;
    void (*leave_cache)(void);
    const uint8_t *resume;
    uint8_t *stack;
    struct GliThread *self;
    void (*call_out)(void);

    uint64_t fs_base;
    volatile uint64_t lookup; /* stands for `limit` in indirect jumps: see gli_code_emit_lookup() */
    uint64_t late_lookup;     /* the same for a limit that has been reached */
    void (*call_out_between_functions)(void);
    uint64_t gs_base; /* as the program set it */
    GliGroup *group;
    uint32_t number;

    GliChannel *channel; /* NULL if the thread is not being recorded */
    GliChannelBuffers *buffers;
    uint8_t *ring;
    uint64_t ring_size;
    uint64_t lap; /* the position of the ring's first byte */
    bool paused;

    GliSignal signal;
    GliFaultMask fault_mask;
    stack_t alternate_stack; /* as the program set it */
    bool stepping;           /* one instruction is running natively */
    bool step_is_recorded;
    bool steps_pushf;
    bool trap_flag; /* the program has just set it, and the signal handler took it away */
    uint64_t mask_before_step;

    const struct GliSequence *sequence; /* whose lock it holds */
    GliAllocation allocation;
    GliAllocation freeing;
    const struct GliTranslation *last_watched; /* for a return; or NULL */
    GliSyncCall sync_calls[GLI_SYNC_DEPTH];    /* the outermost first */
    uint32_t sync_depth;
    GliTimes times;
    GliTesting testing;

    void *exec_environment; /* a mapping that outlives a vfork child's exec */
    size_t exec_environment_size;

    uint64_t clone_flags; /* this and the next three tell a new thread how to start */
    uint32_t first_space;
    uint64_t first_mask;
    bool has_own_stack;
    bool is_borrowed; /* a vfork child, whose state is freed by its parent */
    uint64_t mask_before_lock;
    _Atomic bool resident; /* counted in GliProcess.residents */
    _Atomic uint32_t in_use;
    struct GliThread *next;
    GliGroup own_group; /* for a thread that starts a group */
    _Alignas(64) uint8_t vector_state[4096];
} GliThread;

typedef struct {
    GliSession *session;
    GliLock lock; /* guards the code cache, the regions and the list of threads */
    GliLock sequence_lock;
    uint32_t space;
    _Atomic uint32_t next_tag;
    bool threaded; /* it has had two threads at once, so their order matters */
    _Atomic bool paused;
    _Atomic uint32_t residents; /* threads that may yet run translated code */
    GliThread *threads;
} GliProcess;

extern GliProcess gli_process;

/* For the signal handler, which may find the program's own %gs in place. */
GliThread *gli_thread_of_signal_stack(const stack_t *stack);

/* Zeroed state with its stacks, or NULL. Hold the process lock. Clearing `in_use` frees it. */
GliThread *gli_thread_new(void);

/* Puts the state behind the calling thread's %gs, and gives the kernel our signal stack. */
void gli_thread_adopt(GliThread *thread);

stack_t gli_thread_signal_stack(const GliThread *thread);

/* A ring for a thread whose records nobody reads. */
uint8_t *gli_thread_spare_ring(const GliThread *thread);

/* The thread will run no more translated code. Returns true if it was the last that might. */
bool gli_thread_retire(GliThread *thread);

/* Take and release the process lock. A vfork child blocks signals meanwhile: if one killed it, its
 * parent would wait for the lock for ever. */
void gli_thread_lock_process(GliThread *thread);
void gli_thread_unlock_process(GliThread *thread);

void gli_thread_read_fs(GliThread *thread);
void gli_thread_drop_exec_environment(GliThread *thread);

/* Frees the state of all other threads, which a forked child does not have. */
void gli_thread_forget_others(const GliThread *thread);
