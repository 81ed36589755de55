/* Traces are written through the encoder and read back through the cursor. */
#include "harness.h"

#include "trace/cursor.h"
#include "trace/differences.h"
#include "trace/encoder.h"
#include "trace/irregular.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

enum {
    THREADS = 3,
    BIAS = 0x7000,
    FS_BASE = 0x9000,
    MOST_VALUES = 9,
    STRING_BLOCK = MOST_VALUES, /* the blocks before it have as many values as their number */
    BLOCKS,
};

typedef struct {
    uint32_t thread;
    uint64_t address;
    uint64_t size;
} Seen;

typedef struct {
    GliEncoder *encoder;
    GliPlace *places[BLOCKS];
    uint64_t values[BLOCKS][BLOCKS]; /* that each block last had */
    uint64_t sp;
} Thread;

static GliExtent extent_of(unsigned block)
{
    if (block == STRING_BLOCK)
        return (GliExtent){0, 0, GLI_TERM_SP, 1, 1, 2};
    return (GliExtent){-8, -8, GLI_TERM_SP, 1, block + 1, block};
}

/* Block N pushes, and then reads through each of its N values, from another term each time. */
static void add_block(GliWriter *writer, unsigned block)
{
    static const uint8_t code[] = {0x90};
    GliExtent extent = extent_of(block);
    GliShapeRecord shape = {0x1000 + block, {0}, extent.operand_count, 1};
    GliOperand operands[MOST_VALUES + 1] = {{-8, 8, GLI_TERM_SP, .access = GLI_WRITE}};

    for (unsigned i = 1; i < extent.operand_count; i++)
        operands[i] = (GliOperand){
            i, 4, i % 2 ? GLI_TERM_BIAS : GLI_TERM_FS, GLI_TERM_VALUE + i - 1, 2, GLI_READ};
    if (block == STRING_BLOCK) {
        shape.form.kind = GLI_FORM_STRING;
        operands[0] = (GliOperand){0, 1, GLI_TERM_VALUE, .access = GLI_WRITE};
    }
    uint32_t number =
        gli_writer_add_shape(writer, &shape, operands, &(GliInstructionRecord){0, 1}, code);
    gli_writer_add_block(writer, &(GliBlockRecord){extent, number, GLI_EXIT_NEXT});
}

static GliWriter *start_trace(const char *path)
{
    GliRun run = {.command = (char *[]){"made-up", NULL}, .started = g_get_real_time()};
    GliWriter *writer = gli_writer_new(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), &run, 0, 0);

    gli_writer_add_module(writer, "/made-up", "");
    gli_writer_add_function(writer, &(GliFunctionRecord){0x1000, BLOCKS}, "everything");
    gli_writer_add_space(writer, 5, &(GliSpace){.parent = GLI_NONE});
    /* Out of order, and with gaps, which the reader closes. */
    for (int i = THREADS; i > 0; i--)
        gli_writer_add_thread(writer, 10 * i, 100, 100 + i, 0);
    for (unsigned block = 0; block < BLOCKS; block++)
        add_block(writer, block);
    return writer;
}

/* Around each size at which the encoding changes. */
static int64_t random_difference(GRand *random)
{
    static const int64_t edges[] = {0, 0, 0, 127, -128, INT32_MAX, INT32_MIN, INT64_MAX - 2};
    return edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))] +
           g_rand_int_range(random, -2, 3);
}

static void expect(GArray *wanted, uint32_t thread, uint64_t address, uint64_t size)
{
    g_array_append_vals(wanted, &(Seen){thread, address, size}, 1);
}

static void write_step(Thread *thread, uint32_t number, GRand *random, GArray *wanted)
{
    bool is_string = g_rand_int_range(random, 0, 400) == 0;
    unsigned block = is_string ? STRING_BLOCK : g_rand_int_range(random, 0, MOST_VALUES);
    GliExtent extent = extent_of(block);
    uint64_t values[MOST_VALUES + GLI_PEN_LANES] = {0};

    if (!thread->places[block])
        thread->places[block] =
            gli_encoder_add_place(thread->encoder, block, BIAS, &extent, is_string);
    if (is_string) { /* of up to three batches */
        int lines = g_rand_int_range(random, 0, 3 * GLI_BATCH_REFERENCES);
        values[0] = 1 << 20;
        values[1] = values[0] + 64UL * lines;
        for (int line = 0; line < lines; line++)
            expect(wanted, number, values[0] + 64UL * line, 64);
        gli_encoder_count(thread->encoder, lines);
    } else {
        thread->sp -= 8;
        expect(wanted, number, thread->sp, 8);
    }
    for (unsigned i = 0; !is_string && i < block; i++) {
        values[i] = thread->values[block][i] += (uint64_t)random_difference(random);
        expect(wanted, number, (i % 2 ? FS_BASE : BIAS) + 2 * values[i] + i + 1, 4);
    }
    gli_pen_put(gli_encoder_reserve(thread->encoder, 1, extent.value_count), thread->places[block],
                values, extent.value_count);
}

/* Threads take turns, one stretch at a time, so the merged order is the order of writing. */
static GArray *write_random_trace(const char *path, unsigned seed, int stretches, int longest)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(Seen));
    GliWriter *writer = start_trace(path);
    Thread threads[THREADS];

    for (unsigned i = 0; i < THREADS; i++)
        threads[i] = (Thread){gli_encoder_new(writer, 10 * (i + 1), 5), .sp = (i + 1UL) << 40};
    for (int tick = 1; tick <= stretches; tick++) {
        uint32_t number = g_rand_int_range(random, 1, THREADS + 1);
        Thread *thread = &threads[number - 1];

        if (g_rand_int_range(random, 0, 4) == 0) {
            gli_encoder_flush(thread->encoder);
            memset(thread->places, 0, sizeof thread->places);
        }
        gli_encoder_stamp(thread->encoder, tick, thread->sp, FS_BASE);
        for (int steps = g_rand_int_range(random, 0, longest); steps > 0; steps--)
            write_step(thread, number, random, wanted);
    }
    for (unsigned i = 0; i < THREADS; i++)
        gli_encoder_free(threads[i].encoder);
    gli_writer_end(writer, &(GliRun){.exit_status = 3});
    REQUIRE(gli_writer_close(writer, NULL));
    return wanted;
}

static bool matches(const GliBatch *batch, const GArray *wanted)
{
    if (batch->position + batch->reference_count > wanted->len)
        return false;
    for (uint32_t i = 0; i < batch->reference_count; i++) {
        const Seen *seen = &g_array_index(wanted, Seen, batch->position + i);
        if (seen->thread != batch->thread || seen->address != batch->references[i].address ||
            seen->size != batch->references[i].size)
            return false;
    }
    return true;
}

TEST(what_is_written_is_read_back_in_order)
{
    const char *path = harness_scratch_path("round.glimpses");
    g_autofree GliBatch *batch = g_new(GliBatch, 1);

    for (unsigned seed = 0; seed < 5; seed++) {
        g_autoptr(GArray) wanted = write_random_trace(path, seed, 30, 2000);
        g_autoptr(GliTrace) trace = gli_trace_open(path, NULL);
        REQUIRE(trace);
        g_autoptr(GliCursor) cursor = gli_cursor_new(trace);
        g_autoptr(GError) error = NULL;
        uint64_t count = 0;

        for (; gli_cursor_next(cursor, batch, &error); count += batch->reference_count)
            REQUIRE(batch->position == count && matches(batch, wanted));
        CU_ASSERT_PTR_NULL(error);
        ASSERT_INT(count, wanted->len);
        ASSERT_INT(gli_trace_run(trace)->references, wanted->len);
        ASSERT_INT(gli_trace_run(trace)->threads[0].tid, 101);
        ASSERT_INT(gli_trace_run(trace)->exit_status, 3);
        CU_ASSERT_TRUE(gli_trace_run(trace)->complete);
    }
}

TEST(every_mark_leads_to_the_batch_that_followed_it)
{
    const char *path = harness_scratch_path("marks.glimpses");
    g_autoptr(GArray) wanted = write_random_trace(path, 7, 20, 1500);
    g_autoptr(GliTrace) trace = gli_trace_open(path, NULL);
    REQUIRE(trace);
    g_autoptr(GliCursor) reading = gli_cursor_new(trace);
    g_autoptr(GliCursor) seeking = gli_cursor_new(trace);
    g_autofree GliBatch *read = g_new(GliBatch, 1);
    g_autofree GliBatch *sought = g_new(GliBatch, 1);
    unsigned continued = 0;

    for (;;) {
        g_autoptr(GBytes) mark = gli_cursor_mark(reading);
        bool has_more = gli_cursor_next(reading, read, NULL);

        REQUIRE(gli_cursor_seek(seeking, mark, NULL) &&
                gli_cursor_next(seeking, sought, NULL) == has_more);
        if (!has_more)
            break;
        REQUIRE(sought->position == read->position && sought->step_count == read->step_count &&
                sought->reference_count == read->reference_count &&
                sought->continues_step == read->continues_step && matches(sought, wanted));
        continued += read->continues_step;
    }
    CU_ASSERT(continued > 0);
}

static void write_stretch(Thread *thread, uint64_t tick, bool is_free, int steps)
{
    const uint64_t none[GLI_PEN_LANES] = {0};
    GliExtent extent = extent_of(0);

    if (is_free)
        gli_pen_put(gli_encoder_reserve(thread->encoder, 1, GLI_EVENT_VALUES),
                    gli_encoder_event_place(thread->encoder, GLI_EVENT_RUNS_FREE), none,
                    GLI_EVENT_VALUES);
    gli_encoder_stamp(thread->encoder, tick, thread->sp, FS_BASE);
    if (!thread->places[0])
        thread->places[0] = gli_encoder_add_place(thread->encoder, 0, BIAS, &extent, false);
    while (steps-- > 0)
        gli_pen_put(gli_encoder_reserve(thread->encoder, 1, 0), thread->places[0], none, 0);
}

/* Each batch as its thread and count of steps. Every one is reached through a mark. */
static char *describe_order(const char *path)
{
    g_autoptr(GliTrace) trace = gli_trace_open(path, NULL);
    REQUIRE(trace);
    g_autoptr(GliCursor) cursor = gli_cursor_new(trace);
    g_autofree GliBatch *batch = g_new(GliBatch, 1);
    GString *order = g_string_new(NULL);

    while (gli_cursor_next(cursor, batch, NULL)) {
        g_autoptr(GBytes) mark = gli_cursor_mark(cursor);
        g_string_append_printf(order, "%u:%u ", batch->thread, batch->step_count);
        REQUIRE(gli_cursor_seek(cursor, mark, NULL));
    }
    return g_string_free(order, FALSE);
}

TEST(free_threads_take_turns_until_another_acquires)
{
    const char *path = harness_scratch_path("turns.glimpses");
    GliWriter *writer = start_trace(path);
    Thread threads[THREADS];

    for (unsigned i = 0; i < THREADS; i++)
        threads[i] = (Thread){gli_encoder_new(writer, 10 * (i + 1), 5), .sp = 1 << 20};
    /* With its event and its stamp, a first stretch is 1,024 steps: one a tick. */
    for (unsigned i = 0; i < 2; i++) {
        write_stretch(&threads[i], 100 + i, false, 1022);
        write_stretch(&threads[i], 1124 + i, true, 1000);
    }
    write_stretch(&threads[2], 1124 + 500, false, 7);
    for (unsigned i = 0; i < THREADS; i++)
        gli_encoder_free(threads[i].encoder);
    REQUIRE(gli_writer_close(writer, NULL));

    /* Once thread 1 has passed tick 1,624, thread 3 is next, so both finish their stretches. */
    g_autofree char *order = describe_order(path);
    ASSERT_STRING(order, "1:1022 2:1022 1:256 2:256 1:256 2:744 1:488 3:7 ");
}

static GliTrace *open_bytes(const char *bytes, size_t size, GError **error)
{
    const char *path = harness_scratch_path("changed.glimpses");
    g_unlink(path);
    REQUIRE(
        g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return gli_trace_open(path, error);
}

static char *small_trace(size_t *size)
{
    const char *path = harness_scratch_path("small.glimpses");
    char *bytes = NULL;

    g_array_unref(write_random_trace(path, 1, 6, 6));
    REQUIRE(g_file_get_contents(path, &bytes, size, NULL));
    return bytes;
}

static bool is_refused_or_warned_of(const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GliTrace) trace = open_bytes(bytes, size, &error);
    return trace ? !gli_trace_run(trace)->complete && gli_trace_run(trace)->warnings[0]
                 : error != NULL;
}

TEST(no_cut_and_no_changed_byte_goes_unnoticed)
{
    size_t size;
    g_autofree char *bytes = small_trace(&size);

    CU_ASSERT_FALSE(is_refused_or_warned_of(bytes, size));
    for (size_t at = 0; at < size; at++) {
        REQUIRE(is_refused_or_warned_of(bytes, at));
        bytes[at] ^= 0x10;
        REQUIRE(is_refused_or_warned_of(bytes, size));
        bytes[at] ^= 0x10;
    }
}

TEST(a_newer_format_is_refused_by_name_but_a_newer_minor_version_opens)
{
    size_t size;
    g_autofree char *bytes = small_trace(&size);
    GliFileHeader *header = (GliFileHeader *)bytes;
    g_autoptr(GError) error = NULL;

    header->minor = 9;
    header->checksum = gli_checksum(header, offsetof(GliFileHeader, checksum));
    CU_ASSERT_FALSE(is_refused_or_warned_of(bytes, size));

    header->major = 2;
    header->checksum = gli_checksum(header, offsetof(GliFileHeader, checksum));
    REQUIRE(!open_bytes(bytes, size, &error));
    ASSERT_INT(error->code, GLI_TRACE_ERROR_NEWER);
    CU_ASSERT_PTR_NOT_NULL(strstr(error->message, "2.9"));
}

TEST(a_chunk_past_the_limit_is_refused)
{
    size_t size;
    g_autofree char *bytes = small_trace(&size);
    GliChunkHeader *header = (GliChunkHeader *)(bytes + sizeof(GliFileHeader));
    g_autoptr(GError) error = NULL;

    header->size = GLI_LIMIT_CHUNK_SIZE + 1;
    header->checksum = gli_checksum(header, offsetof(GliChunkHeader, checksum));
    REQUIRE(!open_bytes(bytes, size, &error));
    ASSERT_INT(error->code, GLI_TRACE_ERROR_LIMIT);
}

TEST(differences_are_packed_as_the_format_says)
{
    const int64_t differences[] = {127, -127, -128, INT32_MAX, INT32_MIN, 1L << 32, 0, 1};
    const int8_t narrow_wanted[] = {127, -127, -128, -128, -128, -128, 0, 1};
    const int32_t wide_wanted[] = {-128, INT32_MAX, INT32_MIN, INT32_MIN, -1, INT32_MIN, 0, 1};
    int8_t narrow[8 + GLI_PACKING_SLACK];
    int32_t wide[24 + GLI_PACKING_SLACK];
    GliPacked packed = {narrow, wide};

    gli_pack(&packed, differences, G_N_ELEMENTS(differences));
    ASSERT_INT(packed.wide - wide, G_N_ELEMENTS(wide_wanted));
    CU_ASSERT(memcmp(narrow, narrow_wanted, sizeof narrow_wanted) == 0);
    CU_ASSERT(memcmp(wide, wide_wanted, sizeof wide_wanted) == 0);
}

static bool unpacks_to(GliPacked start, GliPacked end, bool uses_avx2, const int64_t *wanted)
{
    g_autofree GliDifferences *differences = g_new(GliDifferences, 1);

    gli_differences_init(differences, start, end, uses_avx2 && __builtin_cpu_supports("avx2"));
    for (ptrdiff_t i = 0; i < end.narrow - start.narrow; i++) {
        uint64_t value = 0;
        if (!gli_differences_has(differences, 1) && !gli_differences_refill(differences, 1))
            return false;
        gli_differences_add(differences, &value, 1);
        if (value != (uint64_t)wanted[i])
            return false;
    }
    return true;
}

TEST(packing_is_the_same_with_and_without_vectors)
{
    enum {
        COUNT = 5003,
        ROOM = COUNT + GLI_PACKING_SLACK
    };
    static int64_t differences[ROOM];
    static int8_t narrow[2][ROOM + GLI_DIFFERENCES_OVERRUN];
    static int32_t wide[2][3 * ROOM];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GliPacked ends[] = {{narrow[0], wide[0]}, {narrow[1], wide[1]}};

    /* Mostly within 32 bits, since the vector code has another way for eights that are not. */
    for (size_t i = 0; i < COUNT; i++)
        differences[i] = i % 29 && i % 500 > 50 ? g_rand_int_range(random, -200, 200)
                                                : random_difference(random);
    gli_pack(&ends[0], differences, COUNT);
    gli_pack_plainly(&ends[1], differences, COUNT);
    ASSERT_INT(ends[0].wide - wide[0], ends[1].wide - wide[1]);
    CU_ASSERT(memcmp(narrow[0], narrow[1], COUNT) == 0);
    CU_ASSERT(memcmp(wide[0], wide[1], (ends[1].wide - wide[1]) * sizeof(int32_t)) == 0);

    for (int uses_avx2 = 0; uses_avx2 < 2; uses_avx2++) {
        GliPacked start = {narrow[0], wide[0]};
        GliPacked too_soon = {ends[0].narrow, ends[0].wide - 1};
        CU_ASSERT_TRUE(unpacks_to(start, ends[0], uses_avx2, differences));
        CU_ASSERT_FALSE(unpacks_to(start, too_soon, uses_avx2, differences));
    }
}

/* No test program can run this on a processor without AVX-512. */
TEST(a_mask_register_chooses_the_lanes_of_a_scatter)
{
    const GliOperand operand = {4, 8, GLI_TERM_VALUE, GLI_TERM_VALUE + 1, 8, GLI_WRITE};
    /* The base, four 32-bit indices (5, -1, 7, 2), and a mask of lanes 1 and 3. */
    const uint64_t terms[] = {0, 0, 0, 0, 1000, 0xffffffff00000005, 0x0000000200000007, 0xa};
    GliIrregular walk;
    uint64_t address;
    uint16_t size;

    gli_irregular_start(&walk, (GliForm){GLI_FORM_GATHER, 4, 4, 0}, &operand, 1, terms);
    ASSERT_INT(gli_irregular_count(&walk), 2);
    gli_irregular_next(&walk, &address, &size);
    ASSERT_INT(address, 1000 - 8 + 4);
    gli_irregular_next(&walk, &address, &size);
    ASSERT_INT(address, 1000 + 16 + 4);
    CU_ASSERT_FALSE(gli_irregular_has_next(&walk));
}
