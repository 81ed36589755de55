/* Chunks are compressed and got back, whichever way their parts go. */
#include "harness.h"

#include "trace/codec.h"
#include "trace/integers.h"
#include "trace/long-matches.h"
#include "trace/packing.h"

#include <lz4.h>
#include <string.h>

TEST(integers_are_stored_as_the_format_says)
{
    const int32_t integers[] = {0, -32768, 32768, 32768, -8388609, 8388607};
    /* The codes are 0, 1, 2, 0 and then 3, 2. Low bits are in bits 0 to 3, high ones in 4 to 7. */
    const uint8_t wanted[] = {6,    0,    0,    0,    0x42, 0x31, 0x00, 0x80, 0x00,
                              0x80, 0x00, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f};
    g_autofree uint8_t *stored = g_malloc(gli_integers_bound(G_N_ELEMENTS(integers)));
    int32_t back[G_N_ELEMENTS(integers)];

    ASSERT_INT(gli_integers_encode(integers, G_N_ELEMENTS(integers), stored), sizeof wanted);
    CU_ASSERT(memcmp(stored, wanted, sizeof wanted) == 0);
    ASSERT_INT(gli_integers_decode(wanted, sizeof wanted, back, sizeof back), sizeof back);
    CU_ASSERT(memcmp(back, integers, sizeof back) == 0);

    ASSERT_INT(gli_integers_decode(wanted, sizeof wanted, back, sizeof back - 1), -1);
    for (size_t size = 0; size < sizeof wanted; size++)
        ASSERT_INT(gli_integers_decode(wanted, size, back, sizeof back), -1);
}

static GBytes *random_integers(GRand *random, size_t count)
{
    int32_t *integers = g_new(int32_t, count);

    for (size_t i = 0; i < count; i++) {
        bool repeats = i && g_rand_boolean(random);
        integers[i] = repeats ? integers[i - 1]
                              : (int32_t)g_rand_int(random) >> g_rand_int_range(random, 0, 20);
    }
    return g_bytes_new_take(integers, count * sizeof *integers);
}

TEST(any_integers_come_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (uint32_t count = 1; count < 300; count++) {
        g_autoptr(GBytes) bytes = random_integers(random, count);
        size_t size = g_bytes_get_size(bytes);
        g_autofree uint8_t *stored = g_malloc(gli_integers_bound(count));
        g_autofree uint8_t *back = g_malloc(size);

        size_t stored_size = gli_integers_encode(g_bytes_get_data(bytes, NULL), count, stored);
        ASSERT_INT(gli_integers_decode(stored, stored_size, back, size), size);
        CU_ASSERT(memcmp(back, g_bytes_get_data(bytes, NULL), size) == 0);
    }
}

/* With a sanitiser, this also shows that damage takes no read or write out of bounds. */
static void check_damage(GliChunkHeader header, const uint8_t *stored, GRand *random)
{
    g_autofree uint8_t *payload = g_malloc(header.size);
    const int32_t whole = (int32_t)header.stored_size;

    for (int round = 0; round < 200; round++) {
        header.stored_size = round % 2 ? whole : g_rand_int_range(random, 1, whole);
        g_autofree uint8_t *copy = g_memdup2(stored, header.stored_size);
        if (round % 2)
            copy[g_rand_int_range(random, 0, MIN(whole, round))] = g_rand_int(random);
        bool is_accepted = gli_decompress(&header, copy, payload);
        CU_ASSERT(round % 2 || !is_accepted);
    }
}

/* Returns the codec that the chunk got. */
static unsigned round_trip(GliEffort effort, GBytes *wide, GRand *random)
{
    g_autoptr(GBytes) other = g_bytes_new_static("some other part", 15);
    g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
    GBytes *parts[] = {other, empty, [GLI_WIDE_PART] = wide, other};
    GliChunkHeader header = {.type = GLI_CHUNK_EVENTS};
    GliCompressor *compressor = gli_compressor_new();
    const uint8_t *stored = gli_compress(compressor, effort, &header, parts, G_N_ELEMENTS(parts));
    g_autofree uint8_t *payload = g_malloc(header.size);
    size_t size = g_bytes_get_size(wide);

    ASSERT_INT(header.size, 15 + size + 15);
    CU_ASSERT(gli_decompress(&header, stored, payload));
    CU_ASSERT(memcmp(payload + 15, g_bytes_get_data(wide, NULL), size) == 0);
    CU_ASSERT(memcmp(payload + 15 + size, "some other part", 15) == 0);
    check_damage(header, stored, random);
    gli_compressor_free(compressor);
    return header.codec;
}

TEST(only_a_wide_array_without_a_pattern_is_stored_as_integers)
{
    enum {
        COUNT = 5000
    };
    static int32_t pattern[COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < COUNT; i++)
        pattern[i] = i % 7 * 4096;
    g_autoptr(GBytes) regular = g_bytes_new_static(pattern, sizeof pattern);
    g_autoptr(GBytes) scattered = random_integers(random, COUNT);
    for (GliEffort effort = GLI_EFFORT_LOW; effort <= GLI_EFFORT_HIGH; effort++) {
        ASSERT_INT(round_trip(effort, regular, random),
                   effort == GLI_EFFORT_HIGH ? GLI_CODEC_ZSTD : GLI_CODEC_LZ4);
        ASSERT_INT(round_trip(effort, scattered, random), GLI_CODEC_PIECES);
    }
}

/* Runs of noise and of copies, from near and from beyond the 64 KiB that a match can reach. */
static uint8_t *noise_and_copies(GRand *random, size_t size)
{
    uint8_t *bytes = g_malloc(size);
    int longest = 2 << g_rand_int_range(random, 0, 12);

    for (size_t at = 0; at < size;) {
        int furthest = 2 << g_rand_int_range(random, 0, 17);
        size_t distance =
            g_rand_boolean(random) ? (size_t)g_rand_int_range(random, 1, furthest) : size;
        size_t length = g_rand_int_range(random, 1, longest);

        for (; length > 0 && at < size; length--, at++)
            bytes[at] = distance <= at ? bytes[at - distance] : (uint8_t)g_rand_int(random);
    }
    return bytes;
}

/* Returns the block's size. The library checks the format's rules for the end of a block. */
static size_t check_long_matches(const uint8_t *bytes, size_t size)
{
    g_autofree uint8_t *block = g_malloc(LZ4_compressBound((int)size));
    g_autofree char *back = g_malloc(size);
    size_t block_size = gli_long_matches_compress(bytes, size, block);

    CU_ASSERT(block_size <= (size_t)LZ4_compressBound((int)size));
    ASSERT_INT(LZ4_decompress_safe((char *)block, back, (int)block_size, (int)size), size);
    CU_ASSERT(memcmp(back, bytes, size) == 0);
    return block_size;
}

TEST(the_library_reads_blocks_of_long_matches)
{
    static const uint8_t zeroes[100000];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    if (!gli_packing_uses_avx2())
        return;
    for (size_t size = 1; size < 1 << 19; size += size < 700 ? 1 : size / 8) {
        g_autofree uint8_t *bytes = noise_and_copies(random, size);
        check_long_matches(bytes, size);
        check_long_matches(zeroes, MIN(size, sizeof zeroes));
    }
    /* One match, whose length takes a byte for each 255, and at most 64 literals after it. */
    CU_ASSERT(check_long_matches(zeroes, sizeof zeroes) < sizeof zeroes / 255 + 80);
}
