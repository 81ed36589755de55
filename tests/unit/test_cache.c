#include "harness.h"

#include "cache/cache.h"

#include <zstd.h>

static GliCache *new_cache(const char *text)
{
    GliCacheModel model;
    REQUIRE(gli_cache_model_parse(&model, text, NULL));
    return gli_cache_new(&model);
}

static uint8_t use(GliCache *cache, uint32_t thread, uint32_t space, GliAccess access,
                   uint64_t address)
{
    uint8_t level;
    GliReference reference = {.address = address, .size = 8, .access = access};
    gli_cache_run(cache, thread, space, &reference, 1, &level);
    return level;
}

/* Each letter reads a 64-byte line of its own, and a capital writes it. Gives the levels. */
static void assert_levels(const char *model, const char *letters, const char *want)
{
    g_autoptr(GliCache) cache = new_cache(model);
    g_autoptr(GString) got = g_string_new(NULL);
    for (; *letters; letters++) {
        GliAccess access = g_ascii_isupper(*letters) ? GLI_WRITE : GLI_READ;
        uint64_t address = 64 * (uint64_t)(g_ascii_tolower(*letters) - 'a');
        g_string_append_c(got, (char)('0' + use(cache, 1, 0, access, address)));
    }
    ASSERT_STRING(got->str, want);
}

TEST(policies_choose_different_victims)
{
    /* After abcda, e evicts the least recently used (b), the oldest (a), or c, since the tree
     * points away from the pair ab and then away from d. */
    assert_levels("L1=256:4:64:lru", "abcdaeacdb", "1111010001");
    assert_levels("L1=256:4:64:fifo", "abcdaebcda", "1111010001");
    assert_levels("L1=256:4:64:plru", "abcdaeabdc", "1111010001");
}

TEST(three_sets_take_every_third_line)
{
    assert_levels("L1=192:1:64", "abcdbca", "1111001");
}

TEST(a_dirty_line_that_has_just_left_l1_is_still_found_by_another_thread)
{
    /* Thread 1 dirties line 0, and a restored cache has no directory. Its next run makes one at
     * line 1, and then line 2 pushes line 0 from L1 into L2. Thread 2's read must get it from
     * there. */
    g_autoptr(GliCache) cache = new_cache("L1=128:2:64,L2=1K:4:64,L3=4K:4:64");
    const GliReference references[] = {{64, 0, 8, GLI_READ}, {128, 0, 8, GLI_READ}};
    uint8_t levels[2];
    use(cache, 2, 0, GLI_READ, 512);
    use(cache, 1, 0, GLI_WRITE, 0);
    g_autoptr(GBytes) state = gli_cache_save(cache);
    REQUIRE(gli_cache_restore(cache, state, NULL));
    gli_cache_run(cache, 1, 0, references, 2, levels);
    use(cache, 2, 0, GLI_READ, 0);
    ASSERT_INT(gli_cache_write_backs(cache, 1), 1);
}

TEST(a_level_sees_only_misses_and_never_evicts_from_above)
{
    /* L2 never hears of the hits on a, so c evicts it there. L1 keeps it. */
    assert_levels("L1=128:2:64,L2=128:2:64", "abacab", "220201");
}

static unsigned misses_after_cycling(const char *model, unsigned lines, unsigned rounds)
{
    g_autoptr(GliCache) cache = new_cache(model);
    unsigned misses = 0;
    for (unsigned i = 0; i < lines * rounds; i++)
        misses += use(cache, 1, 0, GLI_READ, 4096 * (uint64_t)(i % lines));
    return misses;
}

TEST(a_cycle_defeats_lru_but_not_chance)
{
    /* Nine lines take turns in one eight-way set, so LRU always evicts the next one needed. */
    ASSERT_INT(misses_after_cycling("L1=32K:8:64", 9, 1000), 9000);
    ASSERT_INT(misses_after_cycling("L1=32K:full:64", 9, 1000), 9);
    /* A random victim is next needed 1 to 8 references later: 9000 / 4.5 misses. */
    unsigned misses = misses_after_cycling("L1=32K:8:64:random", 9, 1000);
    CU_ASSERT(misses > 1900 && misses < 2100);
    ASSERT_INT(misses_after_cycling("L1=32K:8:64:random", 9, 1000), misses);
    CU_ASSERT(misses_after_cycling("L1=32K:8:64:random,seed=5", 9, 1000) != misses);
}

TEST(a_write_takes_the_line_from_other_threads_of_its_space)
{
    g_autoptr(GliCache) cache = new_cache("L1=1K:2:64,L2=8K:4:64");
    ASSERT_INT(use(cache, 1, 0, GLI_READ, 0), 2);
    ASSERT_INT(use(cache, 2, 0, GLI_READ, 0), 1);
    ASSERT_INT(use(cache, 3, 1, GLI_READ, 0), 2);
    ASSERT_INT(use(cache, 1, 0, GLI_WRITE, 8), 0);
    ASSERT_INT(use(cache, 2, 0, GLI_READ, 0), 1);
    ASSERT_INT(use(cache, 3, 1, GLI_READ, 0), 0);
    ASSERT_INT(use(cache, 1, 0, GLI_READ, 0), 0);
}

TEST(a_tlb_is_not_kept_coherent)
{
    GliCacheModel model;
    REQUIRE(gli_cache_model_parse(&model, "L1=1K:2:64,TLB=2:full:4K", NULL));
    g_autoptr(GliCache) tlb = gli_cache_new_lookaside(&model, &model.tlb);
    ASSERT_INT(use(tlb, 1, 0, GLI_READ, 0), 1);
    ASSERT_INT(use(tlb, 2, 0, GLI_WRITE, 0), 1);
    ASSERT_INT(use(tlb, 1, 0, GLI_WRITE, 4000), 0);
}

TEST(an_ended_thread_leaves_its_writes_in_the_shared_level)
{
    g_autoptr(GliCache) cache = new_cache("L1=128:2:64,L2=256:4:64");
    GliCacheLine lines[4];
    use(cache, 1, 0, GLI_WRITE, 64);
    REQUIRE(gli_cache_read_set(cache, 1, 1, 0, lines) == 1);
    CU_ASSERT_FALSE(lines[0].dirty);
    gli_cache_end_thread(cache, 1);
    ASSERT_INT(gli_cache_read_set(cache, 1, 0, 0, lines), 0);
    REQUIRE(gli_cache_read_set(cache, 1, 1, 0, lines) == 1);
    CU_ASSERT(lines[0].dirty);
}

TEST(the_log_says_what_each_reference_did)
{
    g_autoptr(GliCache) cache = new_cache("L1=128:2:64");
    g_auto(GliCacheLog) log = {0};
    uint8_t levels[3];
    const GliReference references[] = {
        {.address = 64, .size = 8, .access = GLI_WRITE},
        {.address = 60, .size = 8, .access = GLI_READ},
        {.address = 128, .size = 8, .access = GLI_READ},
    };
    gli_cache_run_logged(cache, 1, 0, references, 0, levels, &log);
    CU_ASSERT(log.changes && log.change_count == 0);
    gli_cache_run_logged(cache, 1, 0, references, 3, levels, &log);
    use(cache, 1, 0, GLI_READ, 128);
    static const GliCacheChange WANT[] = {
        {.reference = 0, .kind = GLI_CHANGE_FILL, .line = 64, .place = 0},
        {.reference = 1, .kind = GLI_CHANGE_FILL, .line = 0, .place = 1},
        {.reference = 1, .kind = GLI_CHANGE_SPAN, .line = 64, .place = 0},
        {.reference = 2, .kind = GLI_CHANGE_REPLACE, .line = 128, .place = 1, .victim = 0},
    };
    REQUIRE(log.change_count == G_N_ELEMENTS(WANT));
    for (size_t i = 0; i < G_N_ELEMENTS(WANT); i++) {
        ASSERT_INT(log.changes[i].reference, WANT[i].reference);
        ASSERT_INT(log.changes[i].kind, WANT[i].kind);
        ASSERT_INT(log.changes[i].line, WANT[i].line);
        ASSERT_INT(log.changes[i].place, WANT[i].place);
        ASSERT_INT(log.changes[i].victim, WANT[i].victim);
    }
    ASSERT_INT(log.places[1], 1);

    /* Thread 1 still has line 64 dirty, so thread 2's write makes it write back and lose it. */
    gli_cache_run_logged(cache, 2, 0, references, 1, levels, &log);
    REQUIRE(log.change_count == 4);
    ASSERT_INT(log.changes[1].kind, GLI_CHANGE_CLAIM);
    ASSERT_INT(log.changes[2].kind, GLI_CHANGE_WRITE_BACK);
    ASSERT_INT(log.changes[3].kind, GLI_CHANGE_INVALIDATE);
    ASSERT_INT(log.changes[3].thread, 1);
}

TEST(state_of_another_model_is_refused)
{
    g_autoptr(GliCache) first = new_cache("L1=1K:2:64");
    g_autoptr(GliCache) second = new_cache("L1=1K:4:64");
    g_autoptr(GBytes) state = gli_cache_save(first);
    g_autoptr(GError) error = NULL;
    use(second, 1, 0, GLI_READ, 0);
    REQUIRE(!gli_cache_restore(second, state, &error));
    ASSERT_STRING(error->message, "the saved cache state is of another model");
    ASSERT_INT(use(second, 1, 0, GLI_READ, 0), 1);
}

static void use_at_random(GliCache *cache, GRand *random)
{
    for (int i = 0; i < 300; i++) {
        use(cache, i % 2, 0, g_rand_int_range(random, GLI_READ, GLI_MODIFY + 1),
            g_rand_int_range(random, 0, 20000));
    }
}

/* The damage is done inside the compressed frame, where its checksum cannot help. */
TEST(damaged_state_is_refused_or_harmless)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GliCache) cache = new_cache("L1=384:2:64:fifo,L2=2560:40:64,L3=3K:4:64:plru");
    use_at_random(cache, random);
    g_autoptr(GBytes) state = gli_cache_save(cache);
    uint8_t plain[4096];
    uint8_t frame[ZSTD_COMPRESSBOUND(sizeof plain)];
    unsigned refusals = 0;
    for (int trial = 0; trial < 1000; trial++) {
        size_t size = ZSTD_decompress(plain, sizeof plain, g_bytes_get_data(state, NULL),
                                      g_bytes_get_size(state));
        REQUIRE(!ZSTD_isError(size));
        plain[g_rand_int_range(random, 0, (int32_t)size)] = (uint8_t)g_rand_int(random);
        size = ZSTD_compress(frame, sizeof frame, plain, size, 1);
        g_autoptr(GBytes) damaged = g_bytes_new(frame, size);
        refusals += !gli_cache_restore(cache, damaged, NULL);
        use_at_random(cache, random);
    }
    CU_ASSERT(refusals > 500);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    CU_ASSERT_FALSE(gli_cache_restore(cache, nothing, NULL));
}
