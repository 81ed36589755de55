#include "probes.h"

#include "channel.h"
#include "glimpses.h"
#include "guest.h"
#include "marks.h"
#include "peek.h"
#include "sync.h"
#include "tracepoints.h"
#include "translate.h"

uint64_t gli_probes_argument(const GliThread *thread, uint8_t number, uint64_t otherwise)
{
    static const uint8_t registers[] = {GLI_RDI, GLI_RSI, GLI_RDX, GLI_RCX, GLI_R8, GLI_R9};
    return number < GLI_COUNT(registers) ? thread->registers[registers[number]] : otherwise;
}

static bool awaits_allocation(const GliThread *thread, uint64_t address)
{
    return thread->allocation.function && thread->allocation.return_address == address;
}

bool gli_probes_await(const GliThread *thread, uint64_t address)
{
    return awaits_allocation(thread, address) || gli_sync_awaits(thread, address);
}

/* Whether another allocator called this one. An exception or a longjmp may have left that other
 * without returning, in which case its return address is gone, or it is being called afresh. */
static bool is_nested(const GliThread *thread, const GliProbe *probe, const GliAllocation *outer)
{
    uint64_t sp = thread->registers[GLI_RSP];
    uint64_t return_address;

    if (!outer->function || sp > outer->sp ||
        (sp == outer->sp && probe->address == outer->function))
        return false;
    return gli_peek(&return_address, outer->sp, sizeof return_address) &&
           return_address == outer->return_address;
}

static __attribute__((noinline)) void watch_return(GliThread *thread, uint64_t address)
{
    GliTranslation *block = gli_code_find(address);
    if (block && block->watches_return) {
        thread->last_watched = block;
        return;
    }

    gli_thread_lock_process(thread);
    block = gli_code_find(address);
    if (!block || !block->watches_return) {
        if (block)
            gli_code_discard(block);
        gli_translate(thread, address, GLI_ENTRY_INDIRECT, GLI_WATCHING_RETURN, &block);
    }
    gli_thread_unlock_process(thread);
}

void gli_probes_watch_return(GliThread *thread, uint64_t address)
{
    const GliTranslation *last = thread->last_watched;
    if (!last || last->address != address || last->discarded)
        watch_return(thread, address);
}

static GliAllocation call_of(const GliThread *thread, const GliProbe *probe)
{
    uint64_t sp = thread->registers[GLI_RSP];

    return (GliAllocation){
        .function = probe->address,
        .sp = sp,
        .return_address = *(const uint64_t *)sp,
        .old_block = gli_probes_argument(thread, probe->block, 0),
        .result_address = gli_probes_argument(thread, probe->result, 0),
    };
}

static void begin_allocation(GliThread *thread, const GliProbe *probe)
{
    GliAllocation *allocation = &thread->allocation;

    if (is_nested(thread, probe, allocation))
        return;
    *allocation = call_of(thread, probe);
    if (__builtin_mul_overflow(gli_probes_argument(thread, probe->size, 0),
                               gli_probes_argument(thread, probe->count, 1), &allocation->size))
        allocation->size = UINT64_MAX;
    if (allocation->old_block)
        gli_channel_event(thread, GLI_EVENT_RESIZE, allocation->old_block, 0, 0);
    gli_probes_watch_return(thread, allocation->return_address);
}

/* After the stamp, so that the event follows another thread's freeing of the same address. */
static void announce(GliThread *thread, GliEventKind kind, uint64_t block, uint64_t size,
                     uint64_t old_block)
{
    if (gli_process.threaded)
        gli_channel_stamp(thread);
    gli_channel_event(thread, kind, block, size, old_block);
}

static void finish_allocation(GliThread *thread)
{
    GliAllocation *allocation = &thread->allocation;
    uint64_t block = thread->registers[GLI_RAX];

    if (allocation->result_address &&
        ((int)block != 0 ||
         !gli_copy_checked(&block, (const void *)allocation->result_address, sizeof block)))
        block = 0;
    if (block || allocation->old_block)
        announce(thread, GLI_EVENT_ALLOCATE, block, allocation->size, allocation->old_block);
    allocation->function = 0;
    thread->freeing.function = 0;
}

/* realloc and operator delete hand their block on to free, which is not a second event. Any other
 * block is one, even within an allocator: a new-handler frees memory there. */
static void note_free(GliThread *thread, const GliProbe *probe)
{
    uint64_t block = gli_probes_argument(thread, probe->block, 0);

    if (!block ||
        (block == thread->allocation.old_block && is_nested(thread, probe, &thread->allocation)) ||
        (block == thread->freeing.old_block && is_nested(thread, probe, &thread->freeing)))
        return;
    thread->freeing = call_of(thread, probe);
    gli_channel_event(thread, GLI_EVENT_FREE, block, 0, 0);
}

static GliProbeAction *const actions[GLI_PROBE_KINDS] = {
    [GLI_PROBE_ALLOCATE] = begin_allocation,        [GLI_PROBE_FREE] = note_free,
    [GLI_PROBE_TRACEPOINT] = gli_tracepoints_pass,  [GLI_PROBE_SYNC] = gli_sync_enter,
    [GLI_PROBE_THREAD_NAME] = gli_marks_name_other,
};

static bool ends_allocation(const GliThread *thread, const GliTranslation *block)
{
    return awaits_allocation(thread, block->address) &&
           thread->registers[GLI_RSP] == thread->allocation.sp + sizeof(uint64_t);
}

/* Translated code polls often enough for its own records, but knows nothing of a probe's. */
static __attribute__((noinline)) void fire_all(GliThread *thread, const GliTranslation *block)
{
    gli_channel_stamp_if_due(thread);
    if (thread->sync_depth)
        gli_sync_return(thread, block->address);
    if (ends_allocation(thread, block))
        finish_allocation(thread);
    for (uint32_t i = 0; i < block->probe_count; i++) {
        actions[block->probes[i].kind](thread, &block->probes[i]);
        gli_channel_stamp_if_due(thread);
    }
}

/* Most blocks that come here have one thing to do, for an allocator. That makes one event at most,
 * for which chains.c has left room. */
void gli_probes_fire(GliThread *thread, const GliTranslation *block)
{
    bool is_plain = (uintptr_t)thread->cursor < thread->limit && !thread->sync_depth &&
                    gli_process.session->fast_paths;
    bool has_one_probe = is_plain && block->probe_count == 1 && !block->watches_return;

    if (is_plain && !block->probe_count && ends_allocation(thread, block))
        finish_allocation(thread);
    else if (has_one_probe && block->probes->kind == GLI_PROBE_ALLOCATE)
        begin_allocation(thread, block->probes);
    else if (has_one_probe && block->probes->kind == GLI_PROBE_FREE)
        note_free(thread, block->probes);
    else
        fire_all(thread, block);
}

static void name_region(GliThread *thread)
{
    if (!thread->buffers)
        return;
    GliNameRequest *name = &thread->buffers->request.name;
    size_t length = gli_guest_string_length(thread->registers[GLI_RDX]);

    if (length >= sizeof name->text)
        length = length == SIZE_MAX ? 0 : sizeof name->text - 1;
    memcpy(name->text, (const char *)thread->registers[GLI_RDX], length);
    name->text[length] = '\0';
    if (gli_channel_ask(thread, GLI_REQUEST_NAME))
        announce(thread, GLI_EVENT_REGION, thread->registers[GLI_RDI], thread->registers[GLI_RSI],
                 name->number);
}

void gli_probes_marker(GliThread *thread, uint32_t marker)
{
    uint64_t block = thread->registers[GLI_RDI];

    if (marker == GLIMPSES_MARKER_POOL_ALLOCATE) {
        announce(thread, GLI_EVENT_POOL_ALLOCATE, block, thread->registers[GLI_RSI], 0);
    } else if (marker == GLIMPSES_MARKER_POOL_FREE) {
        gli_channel_event(thread, GLI_EVENT_POOL_FREE, block, 0, 0);
    } else if (marker == GLIMPSES_MARKER_REGION) {
        name_region(thread);
    } else if (marker == GLIMPSES_MARKER_SHAPE) {
        gli_channel_event(thread, GLI_EVENT_SHAPE, block, thread->registers[GLI_RSI],
                          thread->registers[GLI_RDX]);
    } else if (marker >= GLIMPSES_MARKER_EVENT) {
        gli_marks_put(thread, GLI_MARK_EVENT + (marker - GLIMPSES_MARKER_EVENT));
    } else {
        /* Each thread follows at its next stamp. */
        gli_process.paused = marker == GLIMPSES_MARKER_STOP;
        gli_channel_stamp(thread);
    }
}
