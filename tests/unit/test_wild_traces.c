/* Made-up runs that mostly call and return as programs do, and now and then do what none can. The
 * analyses must survive them, and make the same of them with their fast paths as without. */
#include "harness.h"

#include "analysis/causes.h"
#include "analysis/object-costs.h"
#include "analysis/object-map.h"
#include "analysis/simulation.h"
#include "cache/line.h"
#include "trace/encoder.h"

#include <fcntl.h>

enum {
    FUNCTIONS = 6, /* of which the last is a stub */
    THREADS = 2,
    SPACES = 2,
    FRAME = 64, /* bytes */
    MOST_DEPTH = 40,
    MOST_OPERANDS = 37,
    HEAP = 1 << 20,
    HEAP_SIZE = 1 << 16,
    STACKS = 1 << 30,
    STACK_SIZE = 1 << 20,
};

/* The blocks of each function. Each has two values: the next stack pointer, and a pointer. */
typedef enum {
    ENTER,
    WORK,
    CALL,
    JUMP,
    RETURN,
    PARTS,
} Part;

typedef struct {
    GliEncoder *encoder;
    GliPlace places[FUNCTIONS][PARTS];
    uint64_t sp;
    unsigned functions[MOST_DEPTH];
    unsigned depth;  /* the index of the running one */
    bool is_settled; /* it comes back to the same data, and has no pools */
    uint64_t walk;   /* the pointer, or 0 for any */
} Thread;

static GliExtent extent_of(Part part)
{
    static const uint8_t operands[PARTS] = {[ENTER] = 3, [WORK] = MOST_OPERANDS, [RETURN] = 2};
    return (GliExtent){0, -FRAME, GLI_TERM_VALUE, 1, operands[part], 2};
}

/* Its references take turns: to its own frame, through the pointer, and to an outer frame. */
static void add_block(GliWriter *writer, unsigned function, Part part)
{
    static const GliExit exits[PARTS] = {
        [CALL] = GLI_EXIT_CALL, [JUMP] = GLI_EXIT_JUMP, [RETURN] = GLI_EXIT_RETURN};
    static const uint8_t code[] = {0x90};
    GliExtent extent = extent_of(part);
    GliShapeRecord shape = {0x1000 + function * PARTS + part, {0}, extent.operand_count, 1};
    GliOperand operands[MOST_OPERANDS];

    for (int64_t i = 0; i < MOST_OPERANDS; i++) {
        const GliOperand kinds[] = {
            {-8, 8, GLI_TERM_SP, .access = GLI_WRITE},
            {24 * i, i == 7 && function == 1 ? 700 : 8, GLI_TERM_VALUE + 1, .access = GLI_MODIFY},
            {FRAME * i, 4, GLI_TERM_SP, .access = GLI_READ},
        };
        operands[i] = kinds[i % 3];
    }
    uint32_t number =
        gli_writer_add_shape(writer, &shape, operands, &(GliInstructionRecord){function, 1}, code);
    gli_writer_add_block(writer, &(GliBlockRecord){extent, number, exits[part]});
}

static GliWriter *start_trace(const char *path)
{
    GliRun run = {.command = (char *[]){"made-up", NULL}, .started = g_get_real_time()};
    GliWriter *writer = gli_writer_new(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), &run, 0, 0);
    GliArea areas[] = {
        {HEAP, HEAP + HEAP_SIZE, "[heap]", GLI_NONE},
        {STACKS, STACKS + STACK_SIZE, "", GLI_NONE},
        {STACKS + STACK_SIZE, STACKS + 2 * STACK_SIZE, "[stack]", GLI_NONE},
    };

    gli_writer_add_module(writer, "/made-up", "");
    for (unsigned i = 0; i < SPACES; i++)
        gli_writer_add_space(writer, i, &(GliSpace){GLI_NONE, "", areas, G_N_ELEMENTS(areas)});
    for (unsigned i = 0; i < THREADS; i++)
        gli_writer_add_thread(writer, i + 1, 100, 100 + i, 0);
    for (unsigned function = 0; function < FUNCTIONS; function++) {
        const char name[] = {(char)('a' + function), '\0'};
        GliFunctionKind kind =
            function == FUNCTIONS - 1 ? GLI_FUNCTION_STUB : GLI_FUNCTION_ORDINARY;
        gli_writer_add_function(
            writer, &(GliFunctionRecord){0x1000 + function * PARTS, PARTS, 0, kind}, name);
        for (Part part = 0; part < PARTS; part++)
            add_block(writer, function, part);
    }
    return writer;
}

static void start_thread(Thread *thread, GliWriter *writer, unsigned index)
{
    *thread = (Thread){gli_encoder_new(writer, index + 1, 0),
                       .sp = STACKS + (index + 1) * STACK_SIZE - STACK_SIZE / 4 - 8};
    for (unsigned block = 0; block < FUNCTIONS * PARTS; block++) {
        GliExtent extent = extent_of(block % PARTS);
        thread->places[block / PARTS][block % PARTS] =
            *gli_encoder_add_place(thread->encoder, block, 0, &extent, false);
    }
}

static uint64_t below(GRand *random, int32_t end)
{
    return (uint64_t)g_rand_int_range(random, 0, end);
}

static uint64_t heap_address(const Thread *thread, GRand *random)
{
    if (thread->is_settled && below(random, 16))
        return HEAP + HEAP_SIZE / 2 - 512 + 8 * below(random, 128);
    return HEAP + below(random, HEAP_SIZE);
}

static uint64_t next_pointer(const Thread *thread, GRand *random)
{
    if (thread->walk)
        return thread->walk;
    return below(random, 8) ? heap_address(thread, random)
                            : STACKS + STACK_SIZE * 3 / 4 - below(random, 1024);
}

static void step(Thread *thread, GRand *random, Part part, int64_t sp_change)
{
    uint64_t pointer = next_pointer(thread, random);
    uint64_t values[2 * GLI_PEN_LANES] = {thread->sp += (uint64_t)sp_change, pointer};

    gli_pen_put(gli_encoder_reserve(thread->encoder, 1, 2),
                &thread->places[thread->functions[thread->depth]][part], values, 2);
}

static void put_event(Thread *thread, GliEventKind kind, const uint64_t values[2 * GLI_PEN_LANES])
{
    const GliPlace *place = gli_encoder_event_place(thread->encoder, kind);
    gli_pen_put(gli_encoder_reserve(thread->encoder, 1, GLI_EVENT_VALUES), place, values,
                GLI_EVENT_VALUES);
}

/* Any of the events that change call stacks or objects, whether or not it could happen here. */
static void write_event(Thread *thread, GRand *random)
{
    GliEventKind kind = below(random, GLI_EVENT_SIGNAL_RETURN + 1);
    uint64_t values[2 * GLI_PEN_LANES] = {heap_address(thread, random), below(random, 9000)};

    if (thread->is_settled && (kind == GLI_EVENT_POOL_ALLOCATE || below(random, 2))) {
        kind = below(random, 2) ? GLI_EVENT_ALLOCATE : GLI_EVENT_FREE;
        values[0] &= -(uint64_t)32;
        values[1] %= 300;
    }
    if (kind == GLI_EVENT_SPAWN) {
        values[0] = below(random, SPACES);
        values[1] = below(random, 2);
        values[2] = below(random, THREADS) + 1;
    } else if (kind == GLI_EVENT_SIGNAL || kind == GLI_EVENT_SIGNAL_RETURN) {
        values[0] = thread->sp;
    }
    put_event(thread, kind, values);
}

/* To the edges of stacks and of memory, into the heap, and to where nothing is mapped. */
static void move_stack(Thread *thread, GRand *random)
{
    static const uint64_t places[] = {0,
                                      UINT64_MAX,
                                      HEAP + 4096,
                                      UINT64_C(1) << 32,
                                      STACKS + 4,
                                      STACKS + STACK_SIZE - 8,
                                      STACKS + STACK_SIZE * 3 / 4,
                                      STACKS + STACK_SIZE * 7 / 4};
    uint64_t place = places[below(random, G_N_ELEMENTS(places))];
    Part part = below(random, PARTS);

    step(thread, random, part, (int64_t)(place - thread->sp));
}

/* Steady steps through a large block, which may pause. They let its elements' size be guessed. */
static void walk_through_block(Thread *thread, GRand *random)
{
    const uint64_t start = HEAP + HEAP_SIZE * 3 / 4;

    step(thread, random, WORK, 0);
    put_event(thread, GLI_EVENT_ALLOCATE, (uint64_t[2 * GLI_PEN_LANES]){start, HEAP_SIZE / 4});
    for (thread->walk = start; thread->walk < start + 512;
         thread->walk += below(random, 8) ? 32 : 0)
        step(thread, random, WORK, 0);
    thread->walk = 0;
}

/* Between these moves, the stack pointer is at the running function's return address. */
static void write_move(Thread *thread, GRand *random)
{
    const uint64_t choice = below(random, 200);
    const bool calls = choice < 80 && thread->depth + 1 < MOST_DEPTH;

    if (calls || (choice >= 80 && choice < 95)) {
        step(thread, random, calls ? CALL : JUMP, calls ? -FRAME : 0);
        thread->depth += calls;
        thread->functions[thread->depth] = below(random, FUNCTIONS);
        step(thread, random, ENTER, 0);
    } else if (choice < 175 && thread->depth > 0) {
        step(thread, random, RETURN, 8);
        thread->depth--;
        step(thread, random, JUMP, FRAME - 8);
    } else if (choice < 196) {
        step(thread, random, WORK, 0);
    } else if (choice < 197) { /* as longjmp does */
        unsigned left = below(random, (int32_t)thread->depth + 1);
        step(thread, random, JUMP, (int64_t)left * FRAME);
        thread->depth -= left;
    } else if (choice < 198) {
        move_stack(thread, random);
    } else {
        write_event(thread, random);
    }
}

/* For so many of its eight turns, the first thread is settled and alone. */
static GliTrace *make_trace(unsigned seed, unsigned lone_turns)
{
    const char *path = harness_scratch_path("wild.glimpses");
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GliWriter *writer = start_trace(path);
    Thread threads[THREADS];

    for (unsigned i = 0; i < THREADS; i++)
        start_thread(&threads[i], writer, i);
    for (unsigned tick = 1; tick <= 8; tick++) {
        Thread *thread = &threads[tick <= lone_turns ? 0 : tick % THREADS];
        thread->is_settled = tick <= lone_turns;
        gli_encoder_stamp(thread->encoder, tick, thread->sp, 0);
        if (thread->is_settled)
            walk_through_block(thread, random);
        for (uint64_t moves = below(random, 2000); moves > 0; moves--)
            write_move(thread, random);
    }
    for (unsigned i = 0; i < THREADS; i++)
        gli_encoder_free(threads[i].encoder);
    gli_writer_end(writer, &(GliRun){0});
    return gli_writer_close(writer, NULL) ? gli_trace_open(path, NULL) : NULL;
}

static void *start_notes(GliPass *pass, GError **error)
{
    bool has_all = gli_object_map_need_all(pass, error) &&
                   gli_pass_need(pass, &gli_object_costs_analysis, error) &&
                   gli_pass_need(pass, &gli_causes_analysis, error);
    return has_all ? g_string_new(NULL) : NULL;
}

#define NOTE(notes, value) g_string_append_len(notes, (const char *)&(value), sizeof(value))

static void take_notes(void *notes, GliWork *work)
{
    for (const GliSpan *span = work->spans; span < work->spans + work->span_count; span++) {
        const uint32_t fields[] = {span->end_step,  span->end_reference, span->instructions,
                                   span->function,  span->context,       span->edge,
                                   span->charged_to};
        NOTE(notes, fields);
    }
    for (uint32_t i = 0; i < work->batch.reference_count; i++) {
        NOTE(notes, work->objects[i]);
        NOTE(notes, work->instances[i]);
        NOTE(notes, work->levels[i]);
    }
}

static void free_notes(void *notes)
{
    g_string_free(notes, TRUE);
}

static const GliAnalysis notes_analysis = {
    .name = "notes", .start = start_notes, .batch = take_notes, .free = free_notes};

static GBytes *notes_on(const GliTrace *trace)
{
    GliQuery query = gli_query_default(trace);
    REQUIRE(gli_cache_model_parse(&query.model, "L1=4K:8:64,L2=16K:8:64", NULL));
    g_autoptr(GliPass) pass = gli_pass_new(trace, &query);
    GString *notes = gli_pass_need(pass, &notes_analysis, NULL);

    REQUIRE(notes && gli_pass_run(pass, NULL, NULL));
    for (uint32_t slot = 0; slot < gli_trace_dictionary(trace)->slot_count; slot++)
        NOTE(notes, gli_causes_of(pass)->slots[slot]);
    return g_bytes_new(notes->str, notes->len);
}

TEST(fast_paths_change_nothing)
{
    for (unsigned seed = 0; seed < 8; seed++) {
        g_autoptr(GliTrace) trace = make_trace(seed, 0);
        REQUIRE(trace && gli_trace_run(trace)->references > 2 * (uint64_t)GLI_BATCH_REFERENCES);

        g_unsetenv("GLIMPSES_NO_FAST_PATHS");
        g_autoptr(GBytes) fast = notes_on(trace);
        g_setenv("GLIMPSES_NO_FAST_PATHS", "1", TRUE);
        g_autoptr(GBytes) plain = notes_on(trace);
        CU_ASSERT(g_bytes_equal(fast, plain));
    }
}

static void *start_share(GliPass *pass, GError **error)
{
    return gli_pass_need(pass, &gli_object_map_analysis, error) ? g_new0(uint64_t, 1) : NULL;
}

static void add_to_share(void *references, GliWork *work)
{
    *(uint64_t *)references += work->is_counted ? work->batch.reference_count : 0;
}

/* How many references were counted by first uses. */
static const GliAnalysis share_analysis = {
    .name = "share", .start = start_share, .batch = add_to_share, .free = g_free};

typedef struct {
    uint64_t by_first_uses;
    uint64_t guessed_sizes;
} Coverage;

static void note_object(GString *notes, const GliObjectCost *object)
{
    const uint64_t sums[] = {object->fetched_bytes, object->used_bytes,
                             object->guessed_element_size};

    NOTE(notes, object->cost);
    NOTE(notes, sums);
    for (const GliFieldCost *field = object->fields; field < object->fields + object->field_count;
         field++) {
        NOTE(notes, field->offset);
        NOTE(notes, field->size);
        NOTE(notes, field->cost);
    }
}

static GBytes *notes_on_objects(const GliTrace *trace, const char *model, Coverage *coverage)
{
    GliQuery query = gli_query_default(trace);
    REQUIRE(gli_cache_model_parse(&query.model, model, NULL));
    g_autoptr(GliPass) pass = gli_pass_new(trace, &query);
    const uint64_t *share = gli_pass_need(pass, &share_analysis, NULL);
    GString *notes = g_string_new(NULL);

    REQUIRE(gli_pass_need(pass, &gli_object_costs_analysis, NULL) &&
            gli_pass_need(pass, &gli_causes_analysis, NULL) && gli_pass_run(pass, NULL, NULL));
    const GliObjectCosts *costs = gli_object_costs_of(pass);
    for (uint32_t i = 0; i < costs->object_count; i++) {
        note_object(notes, &costs->objects[i]);
        NOTE(notes, gli_causes_of(pass)->objects[i]);
        NOTE(notes, gli_causes_of(pass)->evictors[i]);
        coverage->guessed_sizes += costs->objects[i].guessed_element_size > 0;
    }
    for (uint32_t slot = 0; slot < gli_trace_dictionary(trace)->slot_count; slot++)
        NOTE(notes, costs->slot_objects[slot]);
    coverage->by_first_uses += *share;
    return g_string_free_to_bytes(notes);
}

TEST(first_uses_give_the_same_costs_as_every_reference)
{
    static const char *const models[] = {"L1=4K:8:64,L2=16K:8:64", "L1=512:2:64",
                                         "L1=36K:12:64,L2=64K:8:64"};
    Coverage fast = {0};
    Coverage plain = {0};
    uint64_t references = 0;

    for (unsigned seed = 0; seed < 24; seed++) {
        const char *model = models[seed % G_N_ELEMENTS(models)];
        g_autoptr(GliTrace) trace = make_trace(seed, seed % 2 ? 8 : 6);
        REQUIRE(trace);
        references += gli_trace_run(trace)->references;

        g_unsetenv("GLIMPSES_NO_FAST_PATHS");
        g_autoptr(GBytes) by_first_uses = notes_on_objects(trace, model, &fast);
        g_setenv("GLIMPSES_NO_FAST_PATHS", "1", TRUE);
        g_autoptr(GBytes) by_each = notes_on_objects(trace, model, &plain);
        CU_ASSERT(g_bytes_equal(by_first_uses, by_each));
    }
    CU_ASSERT_EQUAL(plain.by_first_uses, 0);

    CU_ASSERT(fast.by_first_uses > references / 3 || !gli_has_avx2());
    CU_ASSERT(fast.by_first_uses < references && fast.guessed_sizes > 0);
}
