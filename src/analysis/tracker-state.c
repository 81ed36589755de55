/* Saving and restoring a tracker: a list of records, each followed by its frames. */
#include <string.h>

#include "analysis/tracker-private.h"

typedef struct {
    uint32_t thread; /* 0 for a parked stack */
    uint32_t space;
    GliTrackedThread state;
} Record;

static void add_record(GByteArray *bytes, const Record *record)
{
    const GliFrames *stack = &record->state.stack;
    g_byte_array_append(bytes, (const uint8_t *)record, sizeof *record);
    g_byte_array_append(bytes, (const uint8_t *)stack->frames, stack->depth * sizeof(GliFrame));
}

static void add_parked(uint32_t space, const GliFrames *frames, void *bytes)
{
    add_record(bytes, &(Record){.space = space, .state.stack = *frames});
}

GBytes *gli_tracker_save(const GliTracker *tracker)
{
    GByteArray *bytes = g_byte_array_new();
    for (uint32_t i = 1; i <= tracker->thread_count; i++)
        if (tracker->threads[i].stack.frames || tracker->threads[i].flow.signals)
            add_record(bytes, &(Record){.thread = i, .state = tracker->threads[i]});
    gli_parking_visit(tracker->parking, add_parked, bytes);
    return g_byte_array_free_to_bytes(bytes);
}

static void number_contexts(GliContexts *contexts, GliFrames *stack)
{
    uint32_t context = GLI_ROOT_CONTEXT;
    uint32_t caller = GLI_NONE;
    for (uint32_t i = 0; i < stack->depth; i++) {
        GliFrame *frame = &stack->frames[i];
        context = gli_contexts_find(contexts, context, caller, frame->function)->context;
        frame->context = context;
        caller = frame->function;
    }
}

void gli_tracker_restore(GliTracker *tracker, GBytes *saved)
{
    for (uint32_t i = 1; i <= tracker->thread_count; i++)
        gli_tracked_thread_reset(&tracker->threads[i]);
    gli_parking_free(tracker->parking);
    tracker->parking = gli_parking_new();

    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(saved, &size);
    for (size_t at = 0; at < size;) {
        Record record;
        memcpy(&record, bytes + at, sizeof record);
        at += sizeof record;
        GliFrames stack = {0};
        gli_frames_copy(&stack, (const GliFrame *)(bytes + at), record.state.stack.depth);
        at += stack.depth * sizeof(GliFrame);
        number_contexts(tracker->contexts, &stack);

        if (record.thread == 0) {
            gli_parking_leave(tracker->parking, record.space, &stack);
            gli_frames_clear(&stack);
        } else {
            record.state.stack = stack;
            record.state.kept = 0;
            tracker->threads[record.thread] = record.state;
        }
    }
    gli_tracker_note_parking(tracker);
}
