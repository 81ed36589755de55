#include "trace/writer.h"

#include "processors.h"
#include "trace/codec.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
    MOST_PARTS = 8,
    MOST_THREADS = 4,
    MOST_QUEUED = MOST_THREADS,
    RECORDS_PER_CHUNK = 4 << 20, /* bytes */
};

typedef struct {
    GliChunkHeader header;
    GBytes *parts[MOST_PARTS];
    unsigned part_count;
    uint64_t turn;
} Chunk;

struct GliWriter {
    GByteArray *records;
    uint32_t counts[GLI_RECORD_KINDS];
    uint64_t dictionary_size;
    uint64_t first_tick;
    int64_t first_microsecond;

    GThreadPool *pool;            /* its threads compress at once, and write in turn */
    GAsyncQueue *compressors;     /* that are not in use */
    _Atomic uint64_t events_size; /* once compressed */
    _Atomic uint64_t events_work; /* their references, or a quarter of their instructions */
    GMutex mutex;
    GCond dequeued;
    uint64_t turns_given;
    uint64_t turns_taken;

    /* For the pool's thread whose turn it is. */
    int descriptor;
    uint64_t max_size;
    uint32_t sequence;
    _Atomic uint64_t size;
    _Atomic uint64_t references;
    _Atomic bool full;
    _Atomic int failure; /* an errno */
};

/* ---- On the pool's threads ---- */

static void write_all(GliWriter *writer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !writer->failure;) {
        ssize_t count = write(writer->descriptor, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += count;
            writer->size += count;
        } else if (errno != EINTR) {
            writer->failure = errno;
        }
    }
}

/* The least that keeps the events within 0.58 bytes a reference, going by those so far. */
static GliEffort effort_for_events(const GliWriter *writer)
{
    uint64_t work = writer->events_work;
    uint64_t size = writer->events_size;

    if (100 * size < 40 * work)
        return GLI_EFFORT_LOW;
    return 100 * size < 58 * work ? GLI_EFFORT_MEDIUM : GLI_EFFORT_HIGH;
}

static const uint8_t *compress_chunk(GliWriter *writer, GliCompressor *compressor, Chunk *chunk)
{
    GliChunkHeader *header = &chunk->header;
    bool is_events = header->type == GLI_CHUNK_EVENTS;
    GliEffort effort = is_events ? effort_for_events(writer) : GLI_EFFORT_HIGH;
    const uint8_t *stored =
        gli_compress(compressor, effort, header, chunk->parts, chunk->part_count);

    if (is_events) {
        writer->events_work += MAX(header->references, header->instructions / 4);
        writer->events_size += header->stored_size;
    }
    return stored;
}

static void write_chunk(GliWriter *writer, GliChunkHeader *header, const uint8_t *stored)
{
    bool is_events = header->type == GLI_CHUNK_EVENTS;

    if (is_events && writer->max_size && writer->size + header->stored_size > writer->max_size)
        writer->full = true;
    if (is_events && writer->full)
        return;

    header->sequence = writer->sequence++;
    header->checksum = gli_checksum(header, offsetof(GliChunkHeader, checksum));
    write_all(writer, header, sizeof *header);
    write_all(writer, stored, header->stored_size);
    if (!writer->failure)
        writer->references += header->references;
}

static void wait_for_turn(GliWriter *writer, uint64_t turn)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->mutex);
    while (writer->turns_taken < turn)
        g_cond_wait(&writer->dequeued, &writer->mutex);
}

static void take_chunk(void *data, void *user_data)
{
    GliWriter *writer = user_data;
    g_autofree Chunk *chunk = data;
    GliCompressor *compressor = g_async_queue_pop(writer->compressors);
    const uint8_t *stored = compress_chunk(writer, compressor, chunk);

    if (stored)
        chunk->header.payload_checksum = gli_checksum(stored, chunk->header.stored_size);
    else
        writer->failure = ENOMEM;
    for (unsigned i = 0; i < chunk->part_count; i++)
        g_bytes_unref(chunk->parts[i]);
    wait_for_turn(writer, chunk->turn);
    write_chunk(writer, &chunk->header, stored);
    g_async_queue_push_front(writer->compressors, compressor);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->mutex);
    writer->turns_taken++;
    g_cond_broadcast(&writer->dequeued);
}

/* ---- On the caller's ---- */

static void start_pool(GliWriter *writer)
{
    int threads = (int)MIN(gli_processor_count(), MOST_THREADS);

    writer->compressors = g_async_queue_new_full((GDestroyNotify)gli_compressor_free);
    for (int i = 0; i < threads; i++)
        g_async_queue_push(writer->compressors, gli_compressor_new());
    writer->pool = g_thread_pool_new(take_chunk, writer, threads, TRUE, NULL);
}

static void queue_chunk(GliWriter *writer, const GliChunkHeader *header, GBytes **parts,
                        unsigned part_count)
{
    Chunk *chunk = g_new0(Chunk, 1);

    g_assert(part_count <= MOST_PARTS);
    chunk->header = *header;
    chunk->header.written_tick = __rdtsc() - writer->first_tick;
    chunk->header.written_nanoseconds = (g_get_monotonic_time() - writer->first_microsecond) * 1000;
    chunk->part_count = part_count;
    memcpy(chunk->parts, parts, part_count * sizeof(GBytes *));
    chunk->turn = writer->turns_given++;
    wait_for_turn(writer, chunk->turn - MIN(chunk->turn, MOST_QUEUED));
    g_thread_pool_push(writer->pool, chunk, NULL);
}

void gli_writer_flush(GliWriter *writer)
{
    if (!writer->records->len)
        return;
    GBytes *records = g_byte_array_free_to_bytes(writer->records);
    writer->records = g_byte_array_new();
    queue_chunk(writer, &(GliChunkHeader){.type = GLI_CHUNK_RECORDS}, &records, 1);
}

void gli_writer_wait(GliWriter *writer)
{
    gli_writer_flush(writer);
    wait_for_turn(writer, writer->turns_given);
}

static void append(GliWriter *writer, const void *bytes, size_t size)
{
    g_byte_array_append(writer->records, bytes, size);
}

/* The body is to be appended next. */
static uint32_t begin_record(GliWriter *writer, GliRecordKind kind, size_t size)
{
    if (writer->records->len >= RECORDS_PER_CHUNK)
        gli_writer_flush(writer);
    append(writer, &(GliRecordHeader){kind, size}, sizeof(GliRecordHeader));

    /* Stop well short of what a reader refuses: more is on its way. */
    writer->dictionary_size += sizeof(GliRecordHeader) + size;
    if (writer->dictionary_size > GLI_LIMIT_DICTIONARY_SIZE / 2 ||
        writer->counts[GLI_RECORD_THREAD] > GLI_LIMIT_THREADS / 2)
        writer->full = true;
    return writer->counts[kind]++;
}

static uint32_t add_variant(GliWriter *writer, GliRecordKind kind, GVariant *floating)
{
    g_autoptr(GVariant) body = g_variant_ref_sink(floating);
    uint32_t number = begin_record(writer, kind, g_variant_get_size(body));
    append(writer, g_variant_get_data(body), g_variant_get_size(body));
    return number;
}

/* Paths and arguments are bytes, but a GVariant's strings must be UTF-8. */
static GVariant *text(const char *bytes)
{
    return g_variant_new_take_string(g_utf8_make_valid(bytes ? bytes : "", -1));
}

static void add_run(GliWriter *writer, const GliRun *run)
{
    GVariantBuilder command = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    GVariantDict fields = G_VARIANT_DICT_INIT(NULL);

    for (char **word = run->command; *word; word++)
        g_variant_builder_add_value(&command, text(*word));
    g_variant_dict_insert_value(&fields, "command", g_variant_builder_end(&command));
    g_variant_dict_insert_value(&fields, "directory", text(run->directory));
    g_variant_dict_insert_value(&fields, "cache", text(run->cache));
    g_variant_dict_insert_value(&fields, "imported", text(run->imported));
    g_variant_dict_insert_value(&fields, "only", text(run->only));
    g_variant_dict_insert(&fields, "level", "s", gli_level_name(run->level));
    if (run->level == GLI_LEVEL_SAMPLE)
        g_variant_dict_insert(&fields, "sample_period", "t", run->sample_period);
    if (run->has_parameters)
        g_variant_dict_insert(&fields, "parameters", "b", TRUE);
    g_variant_dict_insert(&fields, "attached", "b", run->attached);
    g_variant_dict_insert(&fields, "started", "x", run->started);
    g_variant_dict_insert(&fields, "version", "s", GLI_VERSION);
    add_variant(writer, GLI_RECORD_RUN, g_variant_dict_end(&fields));
}

GliWriter *gli_writer_new(int descriptor, const GliRun *run, uint64_t first_tick, uint64_t max_size)
{
    GliWriter *writer = g_new0(GliWriter, 1);
    GliFileHeader header = {.major = GLI_FORMAT_MAJOR, .minor = GLI_FORMAT_MINOR};

    writer->records = g_byte_array_new();
    writer->first_tick = first_tick;
    writer->first_microsecond = g_get_monotonic_time() - (g_get_real_time() - run->started);
    writer->descriptor = descriptor;
    writer->max_size = max_size;
    start_pool(writer);

    memcpy(header.magic, GLI_MAGIC, sizeof header.magic);
    header.checksum = gli_checksum(&header, offsetof(GliFileHeader, checksum));
    write_all(writer, &header, sizeof header);
    add_run(writer, run);
    gli_writer_wait(writer);
    return writer;
}

bool gli_writer_close(GliWriter *writer, GError **error)
{
    gli_writer_flush(writer);
    g_thread_pool_free(writer->pool, FALSE, TRUE);
    int failure = writer->failure;
    if (close(writer->descriptor) != 0 && !failure)
        failure = errno;

    g_async_queue_unref(writer->compressors);
    g_byte_array_unref(writer->records);
    g_free(writer);
    if (failure)
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(failure),
                            g_strerror(failure));
    return !failure;
}

uint64_t gli_writer_size(const GliWriter *writer)
{
    return writer->size;
}

uint64_t gli_writer_references(const GliWriter *writer)
{
    return writer->references;
}

bool gli_writer_is_full(const GliWriter *writer)
{
    return writer->full;
}

bool gli_writer_has_failed(const GliWriter *writer)
{
    return writer->failure != 0;
}

void gli_writer_add_warning(GliWriter *writer, const char *sentence)
{
    add_variant(writer, GLI_RECORD_WARNING, text(sentence));
}

void gli_writer_add_thread(GliWriter *writer, uint32_t number, int pid, int tid, uint32_t process)
{
    add_variant(writer, GLI_RECORD_THREAD,
                g_variant_new(GLI_THREAD_TYPE, number, pid, tid, process));
}

void gli_writer_add_space(GliWriter *writer, uint32_t number, const GliSpace *space)
{
    GVariantBuilder areas = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" GLI_AREA_TYPE));

    for (uint32_t i = 0; i < space->area_count; i++) {
        const GliArea *area = &space->areas[i];
        g_variant_builder_add(&areas, "(tt@sut)", area->start, area->end, text(area->name),
                              area->module, area->bias);
    }
    add_variant(writer, GLI_RECORD_SPACE,
                g_variant_new("(uu@sa" GLI_AREA_TYPE ")", number, space->parent,
                              text(space->program), &areas));
}

uint32_t gli_writer_add_module(GliWriter *writer, const char *path, const char *build_id)
{
    return add_variant(writer, GLI_RECORD_MODULE,
                       g_variant_new("(@s@s)", text(path), text(build_id)));
}

uint32_t gli_writer_add_function(GliWriter *writer, const GliFunctionRecord *function,
                                 const char *name)
{
    uint32_t number = begin_record(writer, GLI_RECORD_FUNCTION, sizeof *function + strlen(name));
    append(writer, function, sizeof *function);
    append(writer, name, strlen(name));
    return number;
}

uint32_t gli_writer_add_shape(GliWriter *writer, const GliShapeRecord *shape,
                              const GliOperand *operands, const GliInstructionRecord *instructions,
                              const uint8_t *code)
{
    size_t operands_size = shape->operand_count * sizeof *operands;
    size_t instructions_size = shape->instruction_count * sizeof *instructions;
    size_t code_size = 0;

    for (unsigned i = 0; i < shape->instruction_count; i++)
        code_size += instructions[i].length;
    uint32_t number = begin_record(writer, GLI_RECORD_SHAPE,
                                   sizeof *shape + operands_size + instructions_size + code_size);
    append(writer, shape, sizeof *shape);
    append(writer, operands, operands_size);
    append(writer, instructions, instructions_size);
    append(writer, code, code_size);
    return number;
}

uint32_t gli_writer_add_name(GliWriter *writer, const char *name)
{
    uint32_t number = begin_record(writer, GLI_RECORD_NAME, strlen(name));
    append(writer, name, strlen(name));
    return number;
}

uint32_t gli_writer_add_block(GliWriter *writer, const GliBlockRecord *block)
{
    uint32_t number = begin_record(writer, GLI_RECORD_BLOCK, sizeof *block);
    append(writer, block, sizeof *block);
    return number;
}

uint32_t gli_writer_add_record(GliWriter *writer, GliRecordKind kind, const void *body, size_t size)
{
    uint32_t number = begin_record(writer, kind, size);
    append(writer, body, size);
    return number;
}

/* Without it the module has no source lines, as when the trace is cut, but the trace still opens.
 */
void gli_writer_add_debug_info(GliWriter *writer, uint32_t module, GBytes *debug_info)
{
    size_t size = g_bytes_get_size(debug_info);
    if (size > GLI_LIMIT_CHUNK_SIZE || writer->dictionary_size + size > GLI_LIMIT_DICTIONARY_SIZE)
        return;

    GBytes *part = g_bytes_ref(debug_info);
    writer->dictionary_size += size;
    gli_writer_flush(writer);
    queue_chunk(writer, &(GliChunkHeader){.type = GLI_CHUNK_DEBUG_INFO, .subject = module}, &part,
                1);
}

void gli_writer_add_events(GliWriter *writer, const GliChunkHeader *header, GBytes **parts,
                           unsigned part_count)
{
    gli_writer_flush(writer);
    queue_chunk(writer, header, parts, part_count);
}

void gli_writer_end(GliWriter *writer, const GliRun *run)
{
    GVariantDict fields = G_VARIANT_DICT_INIT(NULL);

    g_variant_dict_insert(&fields, "exit_status", "i", run->exit_status);
    g_variant_dict_insert(&fields, "signal", "i", run->signal);
    g_variant_dict_insert(&fields, "signalled_thread", "u", run->signalled_thread);
    g_variant_dict_insert(&fields, "unseen_instructions", "t", run->unseen_instructions);
    g_variant_dict_insert(&fields, "lost_samples", "t", run->lost_samples);
    g_variant_dict_insert(&fields, "cut_stacks", "t", run->cut_stacks);
    g_variant_dict_insert(&fields, "seconds", "d", run->seconds);
    g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_dict_end(&fields));
    GBytes *part = g_variant_get_data_as_bytes(body);

    gli_writer_flush(writer);
    queue_chunk(writer, &(GliChunkHeader){.type = GLI_CHUNK_END}, &part, 1);
}
