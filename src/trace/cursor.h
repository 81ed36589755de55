/* Reads a trace's events in batches, with all threads merged into one order.
 *
 * The order, and where batches begin and end, depend on the file alone. One thread at a time may
 * use a cursor; several cursors may read one trace. */
#pragma once

#include "reference.h"
#include "trace/event.h"
#include "trace/trace.h"

enum {
    GLI_BATCH_REFERENCES = 4096,
    GLI_BATCH_STEPS = 2048,
    GLI_BATCH_EVENTS = 256,
    GLI_BATCH_SLACK = 8, /* room for loops that take several references at a time to run over */
    GLI_SHORTEST_REPEAT = 16,
};

/* One execution of a block. Its references end where the next step's begin. */
typedef struct {
    uint64_t sp; /* the stack pointer on entering the block */
    uint32_t block;
    uint32_t first_reference;
} GliStep;

/* Consecutive steps in one regular block, with no event between them and one stack pointer. */
typedef struct {
    uint32_t first;
    uint32_t end;
} GliRepeat;

typedef struct {
    GliEventKind kind;
    uint32_t step; /* it happened just before this step, which may be the one past the last */
    uint64_t sp;   /* the stack pointer after the step before it */
    uint64_t address;
    uint64_t size;
    uint64_t other;
    double seconds; /* since the run began, at the last stamp before it */
} GliEvent;

/* A stretch of one thread's run. Addresses and stack pointers are unchecked numbers from the file;
 * thread, space, block, slot and module numbers are checked. */
typedef struct {
    uint32_t thread; /* from 1 */
    uint32_t space;
    uint64_t position; /* of the first reference, in the merged run */
    double seconds;    /* since the run began, at the last stamp before the batch */
    /* A string instruction can outlast a batch. If so, the next batch is of the same thread, and
     * its first step is the same execution again, with more of its references. */
    bool continues_step;
    uint32_t step_count;
    uint32_t reference_count;
    uint32_t event_count;
    uint32_t first_irregular; /* only steps from this one to before the next are of such blocks */
    uint32_t irregular_end;
    GliStep steps[GLI_BATCH_STEPS + 1]; /* the one past the last has sp and first_reference */
    GliReference references[GLI_BATCH_REFERENCES + GLI_BATCH_SLACK];
    GliEvent events[GLI_BATCH_EVENTS];
    /* Some of the long ones, in order, for whoever can count their steps at once. */
    uint32_t repeat_count;
    GliRepeat repeats[GLI_BATCH_STEPS / GLI_SHORTEST_REPEAT];
    uint32_t loop_count;
    GliEvenLoop loops[GLI_BATCH_STEPS / GLI_SHORTEST_REPEAT]; /* those repeats that are even */
} GliBatch;

_Static_assert(offsetof(GliBatch, references) % 64 == 0, "vectors should not span lines");

typedef struct GliCursor GliCursor;

/* The trace must outlive the cursor. */
GliCursor *gli_cursor_new(const GliTrace *trace);
void gli_cursor_free(GliCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GliCursor, gli_cursor_free)

/* Fills the batch. Returns false at the end, and also, with an error, at malformed events. */
bool gli_cursor_next(GliCursor *cursor, GliBatch *batch, GError **error);

/* Gets the next chunk ready, and returns whether there was one to do. Any thread may call this
 * while another uses the cursor. */
bool gli_cursor_read_ahead(GliCursor *cursor);

/* The place before the next batch, as 40 bytes a thread, which may be stored. */
GBytes *gli_cursor_mark(const GliCursor *cursor);

/* Goes to a mark made on the same trace, at the cost of decoding a chunk for each live thread. */
bool gli_cursor_seek(GliCursor *cursor, GBytes *mark, GError **error);
