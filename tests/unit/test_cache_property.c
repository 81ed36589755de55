/* Random models and random runs: the simulator must do just what the naive one does. */
#include "harness.h"
#include "naive-cache.h"

#include "cache/hierarchy.h"

#include <string.h>

enum {
    MODELS = 150,
    BATCHES = 250,
    MAX_SCATTERED = 40, /* references in a row that are in no loop */
    MAX_LOOP = 1400,
    MAX_LOOPS = 2,
    MAX_BATCH = MAX_LOOPS * (MAX_LOOP + MAX_SCATTERED) + MAX_SCATTERED,
    MAX_WAYS = 70
};

typedef struct {
    GRand *random;
    GliCacheModel model;
    GliCache *cache;
    GliCache *slow;      /* the same without fast paths, or NULL */
    GliCache *halves[2]; /* the same in halves, or NULLs */
    GliCacheRequests requests;
    NaiveCache *naive;
    GliCacheLog log;
    uint64_t write_backs[GLI_CACHE_MAX_LEVELS];
    uint32_t thread_count;
    uint32_t space_count;
    uint32_t spaces[NAIVE_THREADS];
    uint32_t footprint;
    bool fast_paths;
} Trial;

static uint32_t below(Trial *trial, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(trial->random, 0, (int32_t)limit);
}

#define PICK(trial, ...) \
    ((uint32_t[]){__VA_ARGS__})[below(trial, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))]

static void choose_model(Trial *trial)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "seed=%u", below(trial, 1000));
    uint32_t level_count = 1 + below(trial, GLI_CACHE_MAX_LEVELS);
    for (uint32_t level = 1; level <= level_count; level++) {
        uint32_t ways = PICK(trial, 1, 2, 3, 4, 8, 8, 12, 16, 32, 33, MAX_WAYS);
        uint32_t sets = ways > 16 ? PICK(trial, 1, 3) : PICK(trial, 1, 2, 3, 4, 7, 16);
        uint32_t line = PICK(trial, 4, 16, 32, 64, 64, 64, 128);
        GliCachePolicy policy = below(trial, 4);
        if (policy == GLI_POLICY_PLRU && ways > GLI_CACHE_MAX_PLRU_WAYS)
            policy = GLI_POLICY_LRU;
        g_string_append_printf(text, ",L%u=%u:%u:%u:%s:%s", level, sets * ways * line, ways, line,
                               gli_cache_policy_name(policy), below(trial, 5) ? "wb" : "wt");
    }
    REQUIRE(gli_cache_model_parse(&trial->model, text->str, NULL));
}

/* Few of the above are like real caches, which have a path of their own. */
static void choose_usual_model(Trial *trial)
{
    g_autoptr(GString) text = g_string_new("seed=1");
    uint32_t line = PICK(trial, 32, 64);
    for (uint32_t level = 1, count = PICK(trial, 2, 3); level <= count; level++) {
        uint32_t ways = PICK(trial, 2, 8, 8, 12, 16);
        uint32_t sets = level == 3 ? 7 : PICK(trial, 1, 4, 16);
        g_string_append_printf(text, ",L%u=%u:%u:%u", level, sets * ways * line, ways, line);
    }
    REQUIRE(gli_cache_model_parse(&trial->model, text->str, NULL));
}

static GliReference choose_reference(Trial *trial)
{
    /* Half of the addresses lie just below 0, so that some references wrap round, and their
     * keys are too long. */
    uint32_t reach = PICK(trial, 128, trial->footprint / 8, trial->footprint);
    return (GliReference){
        .address = (uint64_t)below(trial, reach) - reach / 2,
        .size = PICK(trial, 1, 1, 1, 1, 4, 8, 8, 32, 1 + below(trial, 200)),
        .access = PICK(trial, GLI_READ, GLI_READ, GLI_READ, GLI_WRITE, GLI_MODIFY),
    };
}

static uint32_t add_scattered(Trial *trial, GliReference *references, uint32_t count)
{
    for (uint32_t left = below(trial, MAX_SCATTERED) + !count; left > 0; left--)
        references[count++] = choose_reference(trial);
    return count;
}

static GliEvenLoop add_loop(Trial *trial, GliReference *references, uint32_t first)
{
    const uint32_t period = PICK(trial, 1, 2, 2, 3, 4, 5, 8, 9, 17);
    const uint32_t turns = PICK(trial, 150, 200, 300, 300, MAX_LOOP) / period;

    for (uint32_t i = first; i < first + period; i++) {
        GliReference reference = choose_reference(trial);
        const int32_t stride = (int32_t)PICK(trial, 0, 0, 1, 3, 4, 8, 8, 8, below(trial, 24));
        const int64_t move = below(trial, 3) ? stride : -stride;
        reference.size = MIN(reference.size, below(trial, 8) ? 8 : 40);
        for (uint32_t turn = 0; turn < turns; turn++, reference.address += (uint64_t)move)
            references[i + turn * period] = reference;
    }
    return (GliEvenLoop){first, first + turns * period, period};
}

static void compare_contents(Trial *trial, uint32_t thread)
{
    for (uint32_t level = 0; level < trial->model.level_count; level++) {
        for (uint32_t set = 0; set < trial->model.levels[level].sets; set++) {
            GliCacheLine got[MAX_WAYS];
            GliCacheLine want[MAX_WAYS];
            uint32_t count = gli_cache_read_set(trial->cache, thread, level, set, got);
            REQUIRE(count == naive_read_set(trial->naive, thread, level, set, want));
            for (uint32_t i = 0; i < count; i++) {
                REQUIRE(got[i].address == want[i].address && got[i].space == want[i].space &&
                        got[i].way == want[i].way && got[i].dirty == want[i].dirty);
            }
        }
    }
}

static void check_lists(const GliCache *cache, const uint8_t *levels, uint32_t count)
{
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++) {
        size_t left;
        const uint16_t *miss = gli_cache_misses(cache, level, &left);
        for (uint32_t i = 0; i < count; i++)
            REQUIRE(levels[i] <= level || (left-- > 0 && *miss++ == i));
        REQUIRE(left == 0);
    }
}

/* Fast paths must not change a word of the log. */
static void compare_logs(Trial *trial, uint32_t thread, const GliReference *references,
                         uint32_t count)
{
    g_auto(GliCacheLog) want = {0};
    const GliCacheLog *got = &trial->log;
    uint8_t levels[MAX_BATCH];

    gli_cache_run_logged(trial->slow, thread, trial->spaces[thread], references, count, levels,
                         &want);
    REQUIRE(got->change_count == want.change_count && got->lower_fetches == want.lower_fetches);
    REQUIRE(memcmp(got->places, want.places, count * sizeof *want.places) == 0);
    /* A hit need not be listed for spanning the shorter lines of a lower level. */
    if (trial->model.levels[0].line == trial->cache->shortest_line) {
        REQUIRE(got->spanner_count == want.spanner_count);
        REQUIRE(memcmp(got->spanners, want.spanners, want.spanner_count * sizeof *want.spanners) ==
                0);
    }
    for (size_t i = 0; i < want.change_count; i++) {
        const GliCacheChange *a = &got->changes[i];
        const GliCacheChange *b = &want.changes[i];
        REQUIRE(a->line == b->line && a->victim == b->victim && a->reference == b->reference &&
                a->place == b->place && a->thread == b->thread && a->kind == b->kind &&
                a->level == b->level);
    }
}

static void compare_halves(Trial *trial, const GliReference *references, uint32_t count,
                           const GliEvenLoop *loops, uint32_t loop_count, const uint8_t *want)
{
    uint8_t levels[MAX_BATCH];

    gli_cache_run_first_half(trial->halves[0], references, count, levels, loops, loop_count,
                             &trial->requests);
    gli_cache_run_second_half(trial->halves[1], references, count, levels, &trial->requests);
    REQUIRE(memcmp(levels, want, count) == 0);
    check_lists(trial->halves[1], levels, count);
    for (uint32_t level = 0; level < trial->model.level_count; level++)
        REQUIRE(gli_cache_write_backs(trial->halves[1], level) ==
                gli_cache_write_backs(trial->cache, level));
}

static void run_batch(Trial *trial, uint32_t thread)
{
    GliReference references[MAX_BATCH];
    uint8_t levels[MAX_BATCH];
    GliEvenLoop loops[MAX_LOOPS];
    const uint32_t loop_count = below(trial, 20) ? 0 : 1 + below(trial, MAX_LOOPS);
    uint32_t count = add_scattered(trial, references, 0);
    for (uint32_t i = 0; i < loop_count; i++) {
        loops[i] = add_loop(trial, references, count);
        count = add_scattered(trial, references, loops[i].end);
    }
    uint32_t space = trial->spaces[thread];
    gli_cache_run_loops(trial->cache, thread, space, references, count, levels, &trial->log, loops,
                        loop_count);

    for (uint32_t i = 0; i < count; i++)
        REQUIRE(levels[i] == naive_run(trial->naive, thread, space, references[i]));
    check_lists(trial->cache, levels, count);
    if (trial->halves[0])
        compare_halves(trial, references, count, loops, loop_count, levels);
    if (trial->slow)
        compare_logs(trial, thread, references, count);
    for (size_t i = 0; i < trial->log.change_count; i++) {
        const GliCacheChange *change = &trial->log.changes[i];
        trial->write_backs[change->level] += change->kind == GLI_CHANGE_WRITE_BACK;
    }
    for (uint32_t level = 0; level < trial->model.level_count; level++)
        REQUIRE(trial->write_backs[level] == naive_write_backs(trial->naive, level));
}

static void move_to_new_cache(Trial *trial)
{
    g_autoptr(GBytes) state = gli_cache_save(trial->cache);
    gli_cache_free(trial->cache);
    trial->cache = gli_cache_new(&trial->model);
    gli_cache_set_fast_paths(trial->cache, trial->fast_paths);
    REQUIRE(gli_cache_restore(trial->cache, state, NULL));
    g_autoptr(GBytes) again = gli_cache_save(trial->cache);
    REQUIRE(g_bytes_equal(state, again));
    REQUIRE(!trial->slow || gli_cache_restore(trial->slow, state, NULL));
}

/* As if a hundred million references had gone by, so that the stamps must be renumbered. */
static void age(Trial *trial, uint32_t thread)
{
    GliCore *core = gli_cache_core(trial->cache, thread, trial->spaces[thread]);
    for (uint32_t level = 0; level < trial->model.level_count; level++)
        core->levels[level]->clock += 100000000;
}

static void take_turn(Trial *trial)
{
    uint32_t thread = below(trial, trial->thread_count);
    uint32_t surprise = below(trial, 100);
    if (surprise == 0) {
        gli_cache_end_thread(trial->cache, thread);
        naive_end_thread(trial->naive, thread);
        if (trial->slow)
            gli_cache_end_thread(trial->slow, thread);
    } else if (surprise == 1) {
        trial->spaces[thread] = below(trial, trial->space_count);
    } else if (surprise == 2) {
        move_to_new_cache(trial);
    } else if (surprise == 3) {
        age(trial, thread);
    }
    run_batch(trial, thread);
    if (surprise < 20)
        compare_contents(trial, below(trial, trial->thread_count));
}

static void free_trial(Trial *trial)
{
    gli_cache_free(trial->cache);
    gli_cache_free(trial->slow);
    gli_cache_free(trial->halves[0]);
    gli_cache_free(trial->halves[1]);
    gli_cache_requests_clear(&trial->requests);
    naive_free(trial->naive);
    gli_cache_log_clear(&trial->log);
}

static void run_trials(uint32_t first_seed, uint32_t count, bool fast_paths)
{
    for (uint32_t seed = first_seed; seed < first_seed + count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Trial trial = {.random = random, .fast_paths = fast_paths};
        (seed % 4 == 3 ? choose_usual_model : choose_model)(&trial);
        /* More than 64 threads share the directory's bits. */
        trial.thread_count = seed % 25 == 0 ? NAIVE_THREADS : PICK(&trial, 1, 2, 3, 6);
        trial.thread_count = seed % 8 == 3 ? 1 : trial.thread_count;
        trial.space_count = PICK(&trial, 1, 1, 3);
        trial.footprint = PICK(&trial, 2048, 8192, 100000);
        trial.cache = gli_cache_new(&trial.model);
        trial.naive = naive_new(&trial.model);
        gli_cache_set_fast_paths(trial.cache, fast_paths);
        if (fast_paths && seed % 2 == 1 && trial.thread_count < NAIVE_THREADS) {
            trial.slow = gli_cache_new(&trial.model);
            gli_cache_set_fast_paths(trial.slow, false);
        }
        for (uint32_t batch = 0; batch < BATCHES; batch++)
            take_turn(&trial);
        for (uint32_t thread = 0; thread < trial.thread_count; thread++)
            compare_contents(&trial, thread);
        free_trial(&trial);
    }
}

TEST(fast_paths_agree_with_the_naive_cache)
{
    run_trials(1, MODELS, true);
}

TEST(plain_paths_agree_with_the_naive_cache)
{
    run_trials(1001, MODELS / 3, false);
}

TEST(two_halves_agree_with_the_naive_cache)
{
    for (uint32_t seed = 0; seed < MODELS / 5; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Trial trial = {.random = random};
        choose_usual_model(&trial);
        trial.footprint = PICK(&trial, 2048, 8192, 100000);
        trial.cache = gli_cache_new(&trial.model);
        trial.naive = naive_new(&trial.model);
        for (size_t i = 0; i < G_N_ELEMENTS(trial.halves); i++) {
            trial.halves[i] = gli_cache_new(&trial.model);
            gli_cache_set_fast_paths(trial.halves[i], true);
            REQUIRE(gli_cache_has_halves(trial.halves[i]) == gli_has_avx2());
        }
        for (uint32_t batch = 0; batch < BATCHES && gli_has_avx2(); batch++)
            run_batch(&trial, 0);
        free_trial(&trial);
    }
}
