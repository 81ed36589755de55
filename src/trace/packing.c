#include "trace/packing.h"

#include "trace/format.h"

#include <glib.h>
#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

enum {
    LANES = 8
};

static bool is_within(int64_t value, int64_t magnitude)
{
    return value >= -magnitude && value <= magnitude;
}

void gli_pack_plainly(GliPacked *packed, const int64_t *differences, size_t count)
{
    for (const int64_t *difference = differences; difference < differences + count; difference++) {
        bool is_narrow = is_within(*difference, INT8_MAX);
        bool is_wide = is_within(*difference, INT32_MAX);

        *packed->narrow++ = (int8_t)(is_narrow ? *difference : GLI_NARROW_ESCAPE);
        *packed->wide = (int32_t)(is_wide ? *difference : GLI_WIDE_ESCAPE);
        packed->wide += !is_narrow;
        if (!is_wide) {
            memcpy(packed->wide, difference, sizeof *difference);
            packed->wide += 2;
        }
    }
}

/* For each set of wide lanes, the order that brings them to the front. */
static uint8_t gathering[1 << LANES][LANES];

/* The same for four differences as eight words, by their wide lanes and, four bits up, those that
 * need 64 bits. A negative entry stands for an escape. */
static int8_t escaping[1 << LANES][2 * LANES];

static void fill_escaping(unsigned lanes)
{
    int8_t *next = escaping[lanes];

    for (unsigned lane = 0; lane < LANES / 2; lane++) {
        bool is_whole = lanes >> (LANES / 2 + lane) & 1;
        if (is_whole)
            *next++ = -1;
        if (lanes >> lane & 1)
            *next++ = (int8_t)(2 * lane);
        if (is_whole)
            *next++ = (int8_t)(2 * lane + 1);
    }
}

bool gli_packing_uses_avx2(void)
{
    static gsize answer;

    if (g_once_init_enter(&answer)) {
        for (unsigned lanes = 0; lanes < G_N_ELEMENTS(gathering); lanes++) {
            for (unsigned lane = 0, count = 0; lane < LANES; count += lanes >> lane & 1, lane++)
                gathering[lanes][count] = lane;
            fill_escaping(lanes);
        }
        bool is_wanted = !g_getenv("GLIMPSES_NO_FAST_PATHS");
        g_once_init_leave(&answer, 1 + (is_wanted && __builtin_cpu_supports("avx2")));
    }
    return answer == 2;
}

AVX2 static __m256i permute(__m256i values, const uint8_t order[LANES])
{
    return _mm256_permutevar8x32_epi32(values, _mm256_cvtepu8_epi32(_mm_loadu_si64(order)));
}

AVX2 static unsigned lanes_of(__m256i mask)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(mask));
}

/* The wide entries of four differences, of which those in `whole` need all 64 bits. */
AVX2 static inline int32_t *put_four(int32_t *wide, __m256 differences, unsigned lanes,
                                     unsigned whole)
{
    const int8_t *order = escaping[whole << LANES / 2 | lanes];
    const __m256 escape = _mm256_castsi256_ps(_mm256_set1_epi32(GLI_WIDE_ESCAPE));

    for (size_t i = 0; i < sizeof escaping[0]; i += LANES) {
        __m256i words = _mm256_cvtepi8_epi32(_mm_loadu_si64(order + i));
        _mm256_storeu_ps((float *)wide + i,
                         _mm256_blendv_ps(_mm256_permutevar8x32_ps(differences, words), escape,
                                          _mm256_castsi256_ps(words)));
    }
    return wide + __builtin_popcount(lanes) + __builtin_popcount(whole << LANES / 2 | whole);
}

AVX2 static inline void pack_eight(GliPacked *packed, const int64_t *differences)
{
    __m256 first = _mm256_loadu_ps((const float *)differences);
    __m256 second = _mm256_loadu_ps((const float *)(differences + 4));
    /* Shuffles keep within halves, so they are given the first and third pairs, then the others. */
    __m256 even = _mm256_loadu2_m128((const float *)(differences + 4), (const float *)differences);
    __m256 odd =
        _mm256_loadu2_m128((const float *)(differences + 6), (const float *)(differences + 2));
    __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(even, odd, 0x88));
    __m256i high = _mm256_castps_si256(_mm256_shuffle_ps(even, odd, 0xdd));
    __m256i fits = _mm256_andnot_si256(_mm256_cmpeq_epi32(low, _mm256_set1_epi32(GLI_WIDE_ESCAPE)),
                                       _mm256_cmpeq_epi32(high, _mm256_srai_epi32(low, 31)));
    __m256i is_narrow = _mm256_and_si256(
        fits, _mm256_cmpgt_epi32(_mm256_set1_epi32(INT8_MAX + 1), _mm256_abs_epi32(low)));
    __m256i narrow = _mm256_blendv_epi8(_mm256_set1_epi32(GLI_NARROW_ESCAPE), low, is_narrow);
    __m128i words =
        _mm_packs_epi32(_mm256_castsi256_si128(narrow), _mm256_extracti128_si256(narrow, 1));
    unsigned lanes = lanes_of(is_narrow) ^ 0xff;
    unsigned whole = lanes_of(fits) ^ 0xff;

    _mm_storeu_si64(packed->narrow, _mm_packs_epi16(words, words));
    packed->narrow += LANES;
    if (G_UNLIKELY(whole)) {
        packed->wide = put_four(packed->wide, first, lanes & 15, whole & 15);
        packed->wide = put_four(packed->wide, second, lanes >> 4, whole >> 4);
        return;
    }
    _mm256_storeu_si256((__m256i *)packed->wide, permute(low, gathering[lanes]));
    packed->wide += __builtin_popcount(lanes);
}

/* Works on a copy of `packed`, which can then stay in registers. */
AVX2 static void pack_eights(GliPacked *packed, const int64_t *differences, size_t count)
{
    GliPacked next = *packed;

    for (size_t i = 0; i < count; i += LANES)
        pack_eight(&next, differences + i);
    *packed = next;
}

void gli_pack(GliPacked *packed, const int64_t *differences, size_t count)
{
    size_t whole = gli_packing_uses_avx2() ? count / LANES * LANES : 0;
    if (whole)
        pack_eights(packed, differences, whole);
    gli_pack_plainly(packed, differences + whole, count - whole);
}
