/* Blocks of random shapes are written with random values, and must read back as the format's own
 * formula gives them. Between them they meet every way that a step can be expanded. */
#include "harness.h"

#include "trace/cursor.h"
#include "trace/encoder.h"

#include <fcntl.h>

enum {
    BLOCKS = 60,
    MOST_OPERANDS = 14,
    MOST_VALUES = 20,
    BIAS = 0x7000,
};

typedef struct {
    GliExtent extent;
    GliOperand operands[MOST_OPERANDS];
    uint32_t first_slot;
    GliPlace *place;
    int64_t differences[MOST_VALUES]; /* in its last step */
    uint64_t terms[GLI_TERM_VALUE + MOST_VALUES + GLI_PEN_LANES];
} Block;

typedef struct {
    GRand *random;
    GliEncoder *encoder;
    Block blocks[BLOCKS];
    uint64_t sp;
    uint64_t fs_base;
    GArray *steps; /* GliStep, counting references from the start of the run */
    GArray *references;
} Run;

static unsigned below(const Run *run, unsigned limit)
{
    return (unsigned)g_rand_int_range(run->random, 0, (int)limit);
}

/* Mostly a value near `*near`, which drifts upwards as it does in real blocks. */
static uint8_t random_term(const Run *run, unsigned value_count, unsigned *near)
{
    *near += below(run, 2);
    if (!value_count || below(run, 4) == 0)
        return below(run, GLI_TERM_VALUE);
    return GLI_TERM_VALUE +
           (below(run, 30) ? MIN(*near, value_count - 1) : below(run, value_count));
}

static void add_block(Run *run, GliWriter *writer, Block *block, uint32_t first_slot)
{
    static const uint8_t code[] = {0x90};
    const unsigned values = below(run, below(run, 2) ? 4 : MOST_VALUES + 1);
    const unsigned operands = below(run, MOST_OPERANDS + 1);
    unsigned near = 0;

    *block = (Block){.first_slot = first_slot, .terms[GLI_TERM_BIAS] = BIAS};
    for (unsigned i = 0; i < operands; i++) {
        block->operands[i] = (GliOperand){
            .offset = (int64_t)below(run, 200) - 100,
            .size = 1 + below(run, 64),
            .base = random_term(run, values, &near),
            .index = below(run, 3) ? GLI_TERM_ZERO : random_term(run, values, &near),
            .scale = 1 << below(run, 4),
            .access = 1 + below(run, GLI_MODIFY),
        };
    }
    block->extent = (GliExtent){
        .sp_offset = below(run, 2) ? 0 : -8,
        .sp_term = below(run, 5) ? GLI_TERM_SP : random_term(run, values, &near),
        .instruction_count = 1,
        .operand_count = operands,
        .value_count = values,
    };
    uint32_t shape = gli_writer_add_shape(writer, &(GliShapeRecord){0x1000, {0}, operands, 1},
                                          block->operands, &(GliInstructionRecord){0, 1}, code);
    gli_writer_add_block(writer, &(GliBlockRecord){block->extent, shape, GLI_EXIT_NEXT});
}

/* One in `odds` is near a size at which the encoding changes, and most of those need 64 bits. */
static int64_t random_difference(const Run *run, unsigned odds)
{
    static const int64_t edges[] = {INT32_MAX,   INT32_MIN, 1L << 32,
                                    -(1L << 32), 3L << 31,  1L << 62};
    int64_t small = (int64_t)below(run, 400) - 200;
    return below(run, odds) ? small : edges[below(run, G_N_ELEMENTS(edges))] + small % 3;
}

static void write_step(Run *run, uint32_t number, unsigned odds, bool is_even)
{
    Block *block = &run->blocks[number];
    const GliExtent *extent = &block->extent;
    uint64_t *terms = block->terms;

    terms[GLI_TERM_SP] = run->sp;
    terms[GLI_TERM_FS] = run->fs_base;
    for (unsigned i = 0; i < extent->value_count; i++) {
        if (!is_even)
            block->differences[i] = random_difference(run, odds);
        terms[GLI_TERM_VALUE + i] += (uint64_t)block->differences[i];
    }
    g_array_append_vals(run->steps, &(GliStep){run->sp, number, run->references->len}, 1);
    for (unsigned i = 0; i < extent->operand_count; i++) {
        const GliOperand *operand = &block->operands[i];
        GliReference reference = {terms[operand->base] + terms[operand->index] * operand->scale +
                                      operand->offset,
                                  block->first_slot + i, operand->size, operand->access};
        g_array_append_val(run->references, reference);
    }
    run->sp = terms[extent->sp_term] + extent->sp_offset;

    if (!block->place)
        block->place = gli_encoder_add_place(run->encoder, number, BIAS, extent, false);
    gli_pen_put(gli_encoder_reserve(run->encoder, 1, extent->value_count), block->place,
                terms + GLI_TERM_VALUE, extent->value_count);
}

static void end_chunk(Run *run)
{
    gli_encoder_flush(run->encoder);
    for (uint32_t i = 0; i < BLOCKS; i++)
        run->blocks[i].place = NULL;
}

static void write_run(Run *run, const char *path)
{
    GliRun header = {.command = (char *[]){"made-up", NULL}};
    GliWriter *writer =
        gli_writer_new(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), &header, 0, 0);

    gli_writer_add_module(writer, "/made-up", "");
    gli_writer_add_function(writer, &(GliFunctionRecord){0x1000, 1}, "everything");
    gli_writer_add_space(writer, 1, &(GliSpace){.parent = GLI_NONE});
    gli_writer_add_thread(writer, 1, 100, 100, 0);
    for (uint32_t i = 0, slots = 0; i < BLOCKS; slots += run->blocks[i++].extent.operand_count)
        add_block(run, writer, &run->blocks[i], slots);

    run->encoder = gli_encoder_new(writer, 1, 1);
    for (unsigned i = 0; i < 3000; i++) {
        if (i % 500 == 0)
            gli_encoder_stamp(run->encoder, i + 1, run->sp, run->fs_base += 1UL << 40);
        const uint32_t number = below(run, BLOCKS);
        const bool repeats = below(run, 20) == 0;
        const bool is_mostly_even = below(run, 2);
        for (unsigned turn = 0, turns = repeats ? below(run, 300) : 1; turn < turns; turn++)
            write_step(run, number, repeats ? 400 : 8,
                       is_mostly_even && turn > 1 && below(run, 100) > 0);
        if (i % 1000 == 999)
            end_chunk(run);
    }
    gli_encoder_free(run->encoder);
    gli_writer_end(writer, &(GliRun){0});
    REQUIRE(gli_writer_close(writer, NULL));
}

static bool has_steps(const GliBatch *batch, const GliStep *wanted)
{
    for (uint32_t i = 0; i < batch->step_count; i++) {
        const GliStep *step = &batch->steps[i];
        if (step->sp != wanted[i].sp || step->block != wanted[i].block ||
            batch->position + step->first_reference != wanted[i].first_reference)
            return false;
    }
    return true;
}

static bool has_references(const GliBatch *batch, const GliReference *wanted)
{
    for (uint32_t i = 0; i < batch->reference_count; i++) {
        const GliReference *got = &batch->references[i];
        if (got->address != wanted[i].address || got->slot != wanted[i].slot ||
            got->size != wanted[i].size || got->access != wanted[i].access)
            return false;
    }
    return true;
}

static bool has_true_repeats(const GliBatch *batch)
{
    for (uint32_t i = 0, end = 0; i < batch->repeat_count; end = batch->repeats[i++].end) {
        const GliRepeat *repeat = &batch->repeats[i];
        const GliStep *first = &batch->steps[repeat->first];
        if (repeat->first < end || repeat->end > batch->step_count)
            return false;
        for (const GliStep *step = first; step < batch->steps + repeat->end; step++) {
            if (step->block != first->block || step->sp != first->sp)
                return false;
        }
    }
    return true;
}

static bool has_true_loops(const GliBatch *batch)
{
    for (uint32_t i = 0, end = 0; i < batch->loop_count; end = batch->loops[i++].end) {
        const GliEvenLoop loop = batch->loops[i];
        const GliReference *first = &batch->references[loop.first];
        if (loop.first < end || loop.end > batch->reference_count ||
            (loop.end - loop.first) % loop.period != 0)
            return false;
        for (uint32_t j = 0; j < loop.end - loop.first; j++) {
            const GliReference *start = &first[j % loop.period];
            uint64_t stride = start[loop.period].address - start->address;
            if (first[j].address != start->address + j / loop.period * stride ||
                first[j].slot != start->slot)
                return false;
        }
    }
    return true;
}

static void read_back(const Run *run, const char *path, bool is_fast)
{
    g_autoptr(GliTrace) trace = gli_trace_open(path, NULL);
    REQUIRE(trace);
    g_autoptr(GliCursor) cursor = gli_cursor_new(trace);
    g_autofree GliBatch *batch = g_new(GliBatch, 1);
    g_autoptr(GError) error = NULL;
    size_t steps = 0;
    size_t loops = 0;
    size_t read_ahead = 0;

    REQUIRE(gli_trace_run(trace)->references == run->references->len);
    for (; gli_cursor_next(cursor, batch, &error); steps += batch->step_count) {
        REQUIRE(steps + batch->step_count <= run->steps->len);
        REQUIRE(has_steps(batch, &g_array_index(run->steps, GliStep, steps)));
        REQUIRE(
            has_references(batch, &g_array_index(run->references, GliReference, batch->position)));
        REQUIRE(has_true_repeats(batch) && has_true_loops(batch));
        loops += batch->loop_count;
        read_ahead += is_fast && gli_cursor_read_ahead(cursor);
    }
    ASSERT_INT(loops > 0, is_fast && __builtin_cpu_supports("avx2"));
    ASSERT_INT(read_ahead, is_fast ? 2 : 0);
    CU_ASSERT_PTR_NULL(error);
    ASSERT_INT(steps, run->steps->len);
}

TEST(steps_of_any_shape_read_back_with_and_without_fast_paths)
{
    const char *path = harness_scratch_path("shapes.glimpses");

    for (unsigned seed = 0; seed < 10; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(GliStep));
        g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(GliReference));
        Run run = {.random = random, .sp = 1UL << 46, .steps = steps, .references = references};

        g_unsetenv("GLIMPSES_NO_FAST_PATHS");
        write_run(&run, path);
        read_back(&run, path, true);
        g_setenv("GLIMPSES_NO_FAST_PATHS", "1", TRUE);
        read_back(&run, path, false);
    }
}
