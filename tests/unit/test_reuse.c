/* Reuse distances and the causes of misses, against plain lists of lines. */
#include "harness.h"

#include "cache/classifier.h"
#include "cache/reuse.h"

#include <string.h>

enum {
    MAX_BATCH = 3000,
    THREADS = 3
};

typedef struct {
    uint64_t line;
    uint32_t space;
    bool written; /* by another thread, since its last use */
} Entry;

/* Moves the line to the front of a list in order of use, and returns where it was. */
static uint32_t move_to_front(GArray *stack, uint32_t space, uint64_t line, bool *was_written)
{
    const Entry *entries = (const Entry *)stack->data;
    uint32_t depth = 0;
    while (depth < stack->len && (entries[depth].line != line || entries[depth].space != space))
        depth++;
    bool is_new = depth == stack->len;
    if (is_new)
        g_array_set_size(stack, depth + 1);
    else
        *was_written |= entries[depth].written;
    memmove(stack->data + sizeof(Entry), stack->data, depth * sizeof(Entry));
    g_array_index(stack, Entry, 0) = (Entry){line, space, false};
    return is_new ? GLI_REUSE_FIRST_USE : depth;
}

static uint32_t naive_distance(GArray *stack, uint32_t space, GliReference reference, uint32_t line,
                               bool *was_written)
{
    uint32_t greatest = 0;
    uint64_t end = (reference.address + reference.size - 1) / line * line + line;
    for (uint64_t address = reference.address / line * line; address != end; address += line) {
        uint32_t distance = move_to_front(stack, space, address, was_written);
        greatest = MAX(greatest, distance);
    }
    return greatest;
}

static GliReference random_reference(GRand *random, unsigned footprint_bits)
{
    int32_t reach = 1 << g_rand_int_range(random, 7, (int32_t)footprint_bits + 1);
    return (GliReference){
        .address = (uint64_t)(g_rand_int_range(random, 0, reach) - 64),
        .size = g_rand_int_range(random, 0, 50) ? 4 : g_rand_int_range(random, 1, 300),
        .access = g_rand_int_range(random, 0, 8) ? GLI_READ : GLI_WRITE,
    };
}

/* Long enough that the stamps run out several times. */
static void compare_distances(uint32_t seed, uint32_t line, uint32_t horizon, bool fast_paths)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GliReuse) reuse = gli_reuse_new(line, horizon);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Entry));
    gli_reuse_set_fast_paths(reuse, fast_paths);
    static GliReference references[MAX_BATCH];
    static uint32_t distances[MAX_BATCH];
    for (uint32_t batch = 0; batch < 500; batch++) {
        int32_t count = g_rand_int_range(random, 0, batch % 2 ? MAX_BATCH : 70);
        for (int32_t i = 0; i < count; i++)
            references[i] = random_reference(random, g_bit_storage(line) + 9);
        /* Space 0 lasts, and the others come and go. */
        uint32_t space = batch % 3 ? 0 : 1 + batch / 200;
        if (batch % 200 == 0 && batch > 0)
            gli_reuse_end_space(reuse, batch / 200);

        gli_reuse_run(reuse, space, references, (size_t)count, distances);
        for (int32_t i = 0; i < count; i++) {
            bool written = false;
            uint32_t want = naive_distance(stack, space, references[i], line, &written);
            bool may_be_beyond = want >= horizon && want != GLI_REUSE_FIRST_USE;
            REQUIRE(distances[i] == want || (may_be_beyond && distances[i] == GLI_REUSE_BEYOND));
        }
    }
}

TEST(distances_agree_with_a_list)
{
    compare_distances(1, 64, GLI_REUSE_MAX_HORIZON, true);
    compare_distances(2, 4, GLI_REUSE_MAX_HORIZON, false);
    compare_distances(3, 64, 100, true);
    compare_distances(4, 128, 1, true);
}

TEST(a_sweep_has_the_distance_of_its_length)
{
    enum {
        LINES = 100000
    };
    g_autoptr(GliReuse) reuse = gli_reuse_new(64, GLI_REUSE_MAX_HORIZON);
    g_autofree GliReference *references = g_new(GliReference, LINES);
    g_autofree uint32_t *distances = g_new(uint32_t, LINES);
    for (uint32_t i = 0; i < LINES; i++)
        references[i] = (GliReference){.address = 64 * (uint64_t)i, .size = 8};
    for (int round = 0; round < 40; round++) {
        gli_reuse_run(reuse, 0, references, LINES, distances);
        uint32_t right = 0;
        for (uint32_t i = 0; i < LINES; i++)
            right += distances[i] == (round ? LINES - 1 : GLI_REUSE_FIRST_USE);
        ASSERT_INT(right, LINES);
    }
}

typedef struct {
    GliCacheModel model;
    GliCache *cache;
    GliClassifier *classifier;
    GliCacheLog log;
    uint16_t misses[MAX_BATCH];
    GArray *stacks[THREADS][GLI_CACHE_MAX_LEVELS];
} Machine;

static void machine_clear(Machine *machine)
{
    gli_cache_free(machine->cache);
    gli_classifier_free(machine->classifier);
    gli_cache_log_clear(&machine->log);
    for (int i = 0; i < THREADS * GLI_CACHE_MAX_LEVELS; i++)
        g_array_unref(machine->stacks[i % THREADS][i / THREADS]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, machine_clear)

static Machine machine_new(const char *model, size_t budget, bool has_one_thread)
{
    Machine machine = {0};
    REQUIRE(gli_cache_model_parse(&machine.model, model, NULL));
    machine.cache = gli_cache_new(&machine.model);
    machine.classifier = gli_classifier_new(&machine.model, budget, has_one_thread);
    for (int i = 0; i < THREADS * GLI_CACHE_MAX_LEVELS; i++)
        machine.stacks[i % THREADS][i / THREADS] = g_array_new(FALSE, FALSE, sizeof(Entry));
    return machine;
}

static void machine_run(Machine *machine, uint32_t thread, uint32_t space,
                        const GliReference *references, const uint32_t *labels, size_t count,
                        uint8_t *levels)
{
    gli_cache_run_logged(machine->cache, thread, space, references, count, levels, &machine->log);
    GliLoggedRun run = {thread, space,         references, count,
                        levels, &machine->log, labels,     machine->misses};
    for (size_t i = 0; i < count; i++)
        if (levels[i])
            machine->misses[run.miss_count++] = (uint16_t)i;
    gli_classifier_run(machine->classifier, &run);
}

/* The last thread is alone in a space of its own. */
static uint32_t space_of(uint32_t thread)
{
    return thread == THREADS - 1;
}

static GliCause naive_cause(Machine *machine, uint32_t thread, uint32_t level,
                            GliReference reference)
{
    const GliCacheLevel *shape = &machine->model.levels[level];
    bool is_private = level < gli_cache_model_private_levels(&machine->model);
    bool written = false;
    uint32_t distance = naive_distance(machine->stacks[is_private ? thread : 0][level],
                                       space_of(thread), reference, shape->line, &written);
    if (distance == GLI_REUSE_FIRST_USE)
        return GLI_CAUSE_COMPULSORY;
    if (written)
        return GLI_CAUSE_COHERENCE;
    return distance >= shape->size / shape->line ? GLI_CAUSE_CAPACITY : GLI_CAUSE_CONFLICT;
}

static void naive_write(Machine *machine, uint32_t writer, GliReference reference)
{
    uint32_t unit = gli_cache_model_coherence_unit(&machine->model);
    uint64_t first = reference.address / unit * unit;
    uint64_t length = (reference.address + reference.size - 1) / unit * unit + unit - first;
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        if (thread == writer || space_of(thread) != space_of(writer))
            continue;
        for (uint32_t level = 0; level < gli_cache_model_private_levels(&machine->model); level++) {
            GArray *stack = machine->stacks[thread][level];
            for (guint i = 0; i < stack->len; i++) {
                Entry *entry = &g_array_index(stack, Entry, i);
                entry->written |= entry->line - first < length;
            }
        }
    }
}

static void compare_batch(Machine *machine, GRand *random, uint64_t *seen)
{
    enum {
        COUNT = 60
    };
    static const uint32_t LABELS[COUNT];
    GliReference references[COUNT];
    uint8_t levels[COUNT];
    uint32_t thread = (uint32_t)g_rand_int_range(random, 0, THREADS);
    for (int i = 0; i < COUNT; i++)
        references[i] = random_reference(random, 13);
    machine_run(machine, thread, space_of(thread), references, LABELS, COUNT, levels);

    size_t next[GLI_CACHE_MAX_LEVELS] = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        for (uint32_t level = 0; level <= levels[i] && level < machine->model.level_count;
             level++) {
            GliCause want = naive_cause(machine, thread, level, references[i]);
            if (level == levels[i])
                break;
            GliMissList misses = gli_classifier_misses(machine->classifier, level);
            REQUIRE(next[level] < misses.count && misses.references[next[level]++] == i);
            REQUIRE(gli_miss_cause(&misses, i) == want);
            seen[want]++;
        }
        if (references[i].access & GLI_WRITE)
            naive_write(machine, thread, references[i]);
    }
    for (uint32_t level = 0; level < machine->model.level_count; level++)
        REQUIRE(gli_classifier_misses(machine->classifier, level).count == next[level]);
}

TEST(causes_agree_with_their_definitions)
{
    static const char *const MODELS[] = {
        "L1=1K:2:64",
        "L1=768:4:64:fifo,L2=4K:2:64",
        "L1=512:1:32:wt,L2=2K:2:64:random,L3=6K:4:128:plru",
        "L1=1K:2:128,L2=1K:2:32,L3=2K:4:64,L4=8K:1:16",
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(MODELS); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        g_auto(Machine) machine = machine_new(MODELS[i], SIZE_MAX, false);
        uint64_t seen[GLI_CAUSE_COUNT] = {0};
        for (int batch = 0; batch < 600; batch++)
            compare_batch(&machine, random, seen);
        for (int cause = 0; cause < GLI_CAUSE_COUNT; cause++)
            CU_ASSERT(seen[cause] > 100);
    }
}

/* Follows a run in other ways than the classifier does. */
typedef struct {
    GliReuse *all;                 /* of every reference */
    GliReuse *own[THREADS];        /* of each thread's */
    GliReuse *lower;               /* of those that reach L2 */
    GHashTable *evictors[THREADS]; /* of the lines that each thread's L1 has lost */
    uint64_t seen[2]
                 [GLI_CAUSE_COUNT + 1]; /* by level: each cause, then reuses that miss if roomier */
} Witness;

static void check_roomier(const Machine *machine, Witness *witness, const uint32_t *distances,
                          const uint8_t *mask, size_t count)
{
    for (uint32_t level = 0; level < 2; level++) {
        uint32_t want = 0;
        for (size_t i = 0; i < count; i++) {
            bool misses = distances[i] >= gli_roomier_lines(&machine->model, level);
            want += misses && (!mask || mask[i]);
            witness->seen[level][GLI_CAUSE_COUNT] += misses && distances[i] != GLI_REUSE_FIRST_USE;
        }
        REQUIRE(gli_classifier_roomier_misses(machine->classifier, level, mask) == want);
    }
}

/* `distances` has one for each reference that reached the level. */
static void check_causes(const Machine *machine, Witness *witness, uint32_t level,
                         const uint32_t *distances)
{
    const GliCacheLevel *shape = &machine->model.levels[level];
    GliMissList misses = gli_classifier_misses(machine->classifier, level);
    for (size_t i = 0; i < misses.count; i++) {
        uint32_t distance = distances[misses.references[i]];
        GliCause want = distance == GLI_REUSE_FIRST_USE         ? GLI_CAUSE_COMPULSORY
                        : distance >= shape->sets * shape->ways ? GLI_CAUSE_CAPACITY
                                                                : GLI_CAUSE_CONFLICT;
        REQUIRE(gli_miss_cause(&misses, misses.references[i]) == want);
        witness->seen[level][want]++;
    }
}

static void check_evictors(const Machine *machine, GHashTable *evictors, const uint32_t *labels)
{
    GliMissList misses = gli_classifier_misses(machine->classifier, 0);
    uint32_t last = UINT32_MAX;
    for (size_t i = 0; i < machine->log.change_count; i++) {
        const GliCacheChange *change = &machine->log.changes[i];
        if (change->level > 0 || !gli_change_is_fetch(change))
            continue;
        if (change->kind == GLI_CHANGE_REPLACE)
            g_hash_table_insert(evictors, GSIZE_TO_POINTER(change->victim),
                                GUINT_TO_POINTER(labels[change->reference]));
        void *want = g_hash_table_lookup(evictors, GSIZE_TO_POINTER(change->line));
        if (want && change->reference != last)
            REQUIRE(misses.evictors[change->reference] == GPOINTER_TO_UINT(want));
        last = change->reference;
    }
}

/* Only reads, so that no miss is for coherence. A few references are longer than L1. */
static void witness_batch(Machine *machine, Witness *witness, GRand *random, uint32_t thread,
                          unsigned footprint_bits)
{
    static GliReference references[MAX_BATCH];
    static uint32_t labels[MAX_BATCH];
    static uint32_t distances[MAX_BATCH];
    static uint8_t levels[MAX_BATCH];
    static uint8_t mask[MAX_BATCH];
    const size_t count = (size_t)g_rand_int_range(random, 0, MAX_BATCH);
    const uint32_t space = space_of(thread);

    for (size_t i = 0; i < count; i++) {
        references[i] = random_reference(random, footprint_bits);
        references[i].access = GLI_READ;
        references[i].size += g_rand_int_range(random, 0, 5000) ? 0 : 40000;
        labels[i] = g_rand_int(random) | 1;
        mask[i] = labels[i] >> 31;
    }
    machine_run(machine, thread, space, references, labels, count, levels);
    gli_reuse_run(witness->all, space, references, count, distances);
    check_roomier(machine, witness, distances, count % 2 ? mask : NULL, count);
    gli_reuse_run(witness->own[thread], space, references, count, distances);
    check_causes(machine, witness, 0, distances);
    check_evictors(machine, witness->evictors[thread], labels);
    for (size_t i = 0; i < count; i++)
        if (levels[i])
            gli_reuse_run(witness->lower, space, &references[i], 1, &distances[i]);
    check_causes(machine, witness, 1, distances);
}

static void move_to_new_classifier(Machine *machine, bool has_one_thread)
{
    g_autoptr(GBytes) saved = gli_classifier_save(machine->classifier);
    gli_classifier_free(machine->classifier);
    machine->classifier = gli_classifier_new(&machine->model, SIZE_MAX, has_one_thread);
    gli_classifier_restore(machine->classifier, saved);
}

/* Long enough that stamps and times run out. Now and then a run keeps to a few lines. */
static void witness_run(const char *model, unsigned footprint_bits, uint32_t threads)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(footprint_bits);
    g_auto(Machine) machine = machine_new(model, SIZE_MAX, threads == 1);
    Witness witness = {.all = gli_reuse_new(64, GLI_REUSE_MAX_HORIZON),
                       .lower = gli_reuse_new(machine.model.levels[1].line, GLI_REUSE_MAX_HORIZON)};
    for (uint32_t i = 0; i < threads; i++) {
        witness.own[i] = gli_reuse_new(64, GLI_REUSE_MAX_HORIZON);
        witness.evictors[i] = g_hash_table_new(NULL, NULL);
    }
    for (uint32_t batch = 0; batch < 300; batch++) {
        witness_batch(&machine, &witness, random,
                      (uint32_t)g_rand_int_range(random, 0, (int32_t)threads),
                      batch / 60 == 3 ? 8 : footprint_bits);
        if (batch == 20)
            move_to_new_classifier(&machine, threads == 1);
    }
    for (uint32_t level = 0; level < 2; level++) {
        const uint64_t *seen = witness.seen[level];
        CU_ASSERT(seen[GLI_CAUSE_CAPACITY] > 100 && seen[GLI_CAUSE_CONFLICT] > 100);
        CU_ASSERT(seen[GLI_CAUSE_COUNT] > 100);
    }
    for (uint32_t i = 0; i < threads; i++) {
        gli_reuse_free(witness.own[i]);
        g_hash_table_unref(witness.evictors[i]);
    }
    gli_reuse_free(witness.all);
    gli_reuse_free(witness.lower);
}

TEST(long_runs_have_the_causes_that_whole_distances_give)
{
    witness_run("L1=32K:8:64,L2=256K:8:64", 22, 1);
    witness_run("L1=48K:12:64,L2=1536K:2:64", 24, 1);
    witness_run("L1=256K:4:64:random,L2=512K:2:32", 21, 1);
    witness_run("L1=1K:2:64,L2=8K:2:128", 16, THREADS);
}

TEST(long_runs_have_those_causes_without_fast_paths)
{
    g_setenv("GLIMPSES_NO_FAST_PATHS", "1", TRUE);
    witness_run("L1=4K:4:64,L2=16K:4:64", 17, 1);
    g_unsetenv("GLIMPSES_NO_FAST_PATHS");
}

typedef struct {
    GliCause cause;
    uint32_t evictor;
} Miss;

static Miss miss_of(Machine *machine, uint32_t thread, uint32_t space, uint64_t address,
                    uint32_t label)
{
    uint8_t level;
    GliReference reference = {.address = address, .size = 1, .access = GLI_READ};
    machine_run(machine, thread, space, &reference, &label, 1, &level);
    GliMissList misses = gli_classifier_misses(machine->classifier, machine->model.level_count - 1);
    REQUIRE(misses.count == 1);
    return (Miss){gli_miss_cause(&misses, 0), misses.evictors[0]};
}

TEST(the_evictor_may_be_in_another_space)
{
    /* L2 has two sets of one line, and all but address 64 fall in the first. */
    g_auto(Machine) machine = machine_new("L1=64:1:64,L2=128:1:64", SIZE_MAX, false);
    miss_of(&machine, 1, 0, 0, 10);
    miss_of(&machine, 2, 1, 0, 20);
    miss_of(&machine, 1, 0, 64, 30);
    Miss miss = miss_of(&machine, 1, 0, 0, 40);
    ASSERT_INT(miss.evictor, 20);
    ASSERT_INT(miss.cause, GLI_CAUSE_CAPACITY);
    miss_of(&machine, 1, 0, 128, 50);
    miss = miss_of(&machine, 1, 0, 0, 60);
    ASSERT_INT(miss.evictor, 50);
    ASSERT_INT(miss.cause, GLI_CAUSE_CONFLICT);
}

TEST(threads_over_budget_forget_and_say_so)
{
    g_auto(Machine) machine = machine_new("L1=64:1:64", 1, false);
    miss_of(&machine, 1, 0, 0, 0);
    miss_of(&machine, 1, 0, 64, 0);
    CU_ASSERT_FALSE(gli_classifier_forgot(machine.classifier));
    miss_of(&machine, 2, 0, 0, 0);
    miss_of(&machine, 2, 0, 64, 0);
    ASSERT_INT(miss_of(&machine, 2, 0, 0, 0).cause, GLI_CAUSE_COMPULSORY);
    CU_ASSERT(gli_classifier_forgot(machine.classifier));
}
