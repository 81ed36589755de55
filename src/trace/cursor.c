/* Merges the threads. A stretch runs from one stamp of a thread to its next, and stretches begin in
 * the order of the stamps that start them. Threads that run free take turns within their stretches,
 * each at its own pace. A stretch that may follow an acquire waits until those begun are over. */
#include "trace/read-ahead.h"

#include <string.h>

/* Where a thread has got to. Marks store this. */
typedef struct {
    uint64_t tick; /* that its next or unfinished stretch starts at */
    uint64_t due;  /* the same, or later within a stretch that has been begun */
    uint64_t partial;
    uint32_t chunk;
    uint32_t steps;
    uint32_t is_free; /* its next stretch need not wait for those of others */
    uint32_t is_begun;
} Bookmark;

typedef struct {
    Bookmark at;
    const GArray *chunks;
    GliDecoder *decoder; /* NULL until the chunk is needed */
} Stream;

typedef struct {
    uint64_t position;
    uint64_t running;
} MarkHeader;

struct GliCursor {
    const GliTrace *trace;
    uint64_t position;
    Stream *streams;
    uint32_t stream_count;
    uint32_t running; /* the stream in the middle of a stretch, or GLI_NONE */
    uint32_t *heap;   /* the others that have more to give, the earliest first */
    uint32_t heap_size;
    uint32_t begun_count; /* of those in the heap */
    GliReadAhead ahead;
};

static bool comes_before(const GliCursor *cursor, uint32_t first, uint32_t second)
{
    uint64_t first_tick = cursor->streams[first].at.due;
    uint64_t second_tick = cursor->streams[second].at.due;
    return first_tick != second_tick ? first_tick < second_tick : first < second;
}

static void push(GliCursor *cursor, uint32_t stream)
{
    uint32_t *heap = cursor->heap;
    uint32_t place = cursor->heap_size++;

    for (; place > 0 && comes_before(cursor, stream, heap[(place - 1) / 2]);
         place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = stream;
    cursor->begun_count += cursor->streams[stream].at.is_begun;
}

static uint32_t pop(GliCursor *cursor)
{
    uint32_t *heap = cursor->heap;
    uint32_t first = heap[0];
    uint32_t moving = heap[--cursor->heap_size];
    uint32_t place = 0;

    for (uint32_t child = 1; child < cursor->heap_size; place = child, child = 2 * child + 1) {
        child +=
            child + 1 < cursor->heap_size && comes_before(cursor, heap[child + 1], heap[child]);
        if (!comes_before(cursor, heap[child], moving))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
    cursor->begun_count -= cursor->streams[first].at.is_begun;
    return first;
}

static const GliChunk *chunk_of(const Stream *stream)
{
    return &g_array_index(stream->chunks, GliChunk, stream->at.chunk);
}

static bool has_more(const Stream *stream)
{
    return stream->at.chunk < stream->chunks->len;
}

static void go_to_chunk(Stream *stream, uint32_t chunk)
{
    g_clear_pointer(&stream->decoder, gli_decoder_free);
    stream->at = (Bookmark){.chunk = chunk};
    if (has_more(stream))
        stream->at.tick = stream->at.due = chunk_of(stream)->header.first_tick;
}

static void fill_heap(GliCursor *cursor)
{
    cursor->heap_size = cursor->begun_count = 0;
    for (uint32_t i = 0; i < cursor->stream_count; i++) {
        if (i != cursor->running && has_more(&cursor->streams[i]))
            push(cursor, i);
    }
}

GliCursor *gli_cursor_new(const GliTrace *trace)
{
    GliCursor *cursor = g_new0(GliCursor, 1);

    cursor->trace = trace;
    gli_read_ahead_init(&cursor->ahead, trace);
    cursor->stream_count = trace->run.thread_count;
    cursor->streams = g_new0(Stream, cursor->stream_count);
    cursor->heap = g_new(uint32_t, cursor->stream_count);
    cursor->running = GLI_NONE;
    for (uint32_t i = 0; i < cursor->stream_count; i++) {
        cursor->streams[i].chunks = trace->chunks->pdata[i];
        go_to_chunk(&cursor->streams[i], 0);
    }
    fill_heap(cursor);
    return cursor;
}

void gli_cursor_free(GliCursor *cursor)
{
    if (!cursor)
        return;
    for (uint32_t i = 0; i < cursor->stream_count; i++)
        gli_decoder_free(cursor->streams[i].decoder);
    gli_read_ahead_clear(&cursor->ahead);
    g_free(cursor->streams);
    g_free(cursor->heap);
    g_free(cursor);
}

static bool load(GliCursor *cursor, Stream *stream)
{
    GliProgress progress = {stream->at.steps, stream->at.partial};

    if (stream->decoder)
        return true;
    const GliChunk *chunk = chunk_of(stream);
    bool is_last = stream->at.chunk + 1 == stream->chunks->len;
    stream->decoder = gli_read_ahead_take(&cursor->ahead, chunk, is_last ? NULL : chunk + 1);
    if (stream->decoder && progress.steps && !gli_decoder_skip(stream->decoder, progress))
        g_clear_pointer(&stream->decoder, gli_decoder_free);
    return stream->decoder != NULL;
}

static bool must_wait(const Stream *stream)
{
    return !stream->at.is_begun && !stream->at.is_free;
}

/* Takes the stream whose turn it is off the heap, to be the running one. */
static void choose(GliCursor *cursor)
{
    if (!cursor->begun_count || !must_wait(&cursor->streams[cursor->heap[0]])) {
        cursor->running = pop(cursor);
        return;
    }
    cursor->running = 0;
    while (!cursor->streams[cursor->running].at.is_begun)
        cursor->running++;
    fill_heap(cursor);
}

/* The step at which the running stream will have caught up with the next, or had a whole turn. */
static uint32_t end_of_turn(const GliCursor *cursor, const Stream *stream)
{
    uint32_t pace = gli_decoder_stretch(stream->decoder)->pace;

    if (!cursor->heap_size || !pace || must_wait(&cursor->streams[cursor->heap[0]]))
        return UINT32_MAX;
    uint64_t due = cursor->streams[cursor->heap[0]].at.due;
    uint64_t lag = MIN(due - MIN(due, stream->at.due), UINT32_MAX) * GLI_TURN_STEPS / pace;
    return (uint32_t)MIN(stream->at.steps + MAX(lag, GLI_TURN_STEPS), UINT32_MAX);
}

static void note_place(Stream *stream, GliDecoded outcome)
{
    const GliStretch *stretch = gli_decoder_stretch(stream->decoder);
    GliProgress progress = gli_decoder_progress(stream->decoder);
    uint64_t steps = progress.steps - stretch->first_step;

    stream->at.tick = stretch->tick;
    stream->at.due = stretch->tick + steps * stretch->pace / GLI_TURN_STEPS;
    stream->at.steps = progress.steps;
    stream->at.partial = progress.partial;
    stream->at.is_free = stretch->is_free;
    stream->at.is_begun = outcome != GLI_DECODED_STAMP;
}

static bool keeps_turn(const GliCursor *cursor, uint32_t index)
{
    return !cursor->heap_size || (comes_before(cursor, index, cursor->heap[0]) &&
                                  !(cursor->begun_count && must_wait(&cursor->streams[index])));
}

/* Adds steps of the running stream to the batch, until it is full or another's turn comes. */
static bool read_stretches(GliCursor *cursor, GliBatch *batch)
{
    uint32_t index = cursor->running;
    Stream *stream = &cursor->streams[index];
    GliDecoded outcome;

    if (!load(cursor, stream))
        return false;
    do {
        outcome = gli_decoder_run(stream->decoder, batch, end_of_turn(cursor, stream));
        note_place(stream, outcome);
    } while (outcome == GLI_DECODED_STAMP && keeps_turn(cursor, index));

    if (outcome == GLI_DECODED_ALL)
        go_to_chunk(stream, stream->at.chunk + 1);
    if (outcome != GLI_DECODED_FULL) {
        cursor->running = GLI_NONE;
        if (has_more(stream))
            push(cursor, index);
    }
    return outcome != GLI_DECODED_MALFORMED;
}

bool gli_cursor_next(GliCursor *cursor, GliBatch *batch, GError **error)
{
    gli_batch_clear(batch);
    while (!batch->step_count && !batch->event_count) {
        if (cursor->running == GLI_NONE && !cursor->heap_size)
            return false;
        if (cursor->running == GLI_NONE)
            choose(cursor);

        const Stream *stream = &cursor->streams[cursor->running];
        const GliChunk *chunk = chunk_of(stream);
        batch->thread = cursor->running + 1;
        batch->space = chunk->header.space;
        batch->position = cursor->position;
        batch->seconds = (double)stream->at.tick * cursor->trace->seconds_per_tick;
        if (!read_stretches(cursor, batch)) {
            g_set_error(error, GLI_TRACE_ERROR, GLI_TRACE_ERROR_DAMAGED,
                        "%s has malformed events at byte %" G_GUINT64_FORMAT
                        ", or has changed since it was opened",
                        cursor->trace->path, chunk->offset);
            cursor->running = GLI_NONE;
            cursor->heap_size = 0;
            return false;
        }
    }
    cursor->position += batch->reference_count;
    return true;
}

bool gli_cursor_read_ahead(GliCursor *cursor)
{
    return gli_read_ahead_work(&cursor->ahead);
}

GBytes *gli_cursor_mark(const GliCursor *cursor)
{
    MarkHeader header = {cursor->position, cursor->running};
    GByteArray *mark = g_byte_array_new();

    g_byte_array_append(mark, (const guint8 *)&header, sizeof header);
    for (uint32_t i = 0; i < cursor->stream_count; i++)
        g_byte_array_append(mark, (const guint8 *)&cursor->streams[i].at, sizeof(Bookmark));
    return g_byte_array_free_to_bytes(mark);
}

bool gli_cursor_seek(GliCursor *cursor, GBytes *mark, GError **error)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(mark, &size);
    MarkHeader header;

    if (size != sizeof header + cursor->stream_count * sizeof(Bookmark)) {
        g_set_error(error, GLI_TRACE_ERROR, GLI_TRACE_ERROR_DAMAGED,
                    "a stored position does not belong to %s", cursor->trace->path);
        return false;
    }
    memcpy(&header, bytes, sizeof header);
    cursor->position = header.position;
    cursor->running = GLI_NONE;
    for (uint32_t i = 0; i < cursor->stream_count; i++) {
        Stream *stream = &cursor->streams[i];
        g_clear_pointer(&stream->decoder, gli_decoder_free);
        memcpy(&stream->at, bytes + sizeof header + i * sizeof(Bookmark), sizeof(Bookmark));
        stream->at.is_begun = stream->at.is_begun && has_more(stream);
        if (i == header.running && has_more(stream))
            cursor->running = i;
    }
    fill_heap(cursor);
    return true;
}
