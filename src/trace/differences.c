#include "trace/differences.h"

#include "likely.h"
#include "trace/format.h"

#include <glib.h>
#include <immintrin.h>
#include <string.h>

enum {
    LANES = 8
};

/* How far a refill has got. */
typedef struct {
    GliPacked packed;
    size_t index;
    GliHighHalf *high;
} Filling;

/* For each set of wide lanes, which of the next wide entries each lane would take. */
static uint8_t spreading[1 << LANES][LANES];

void gli_differences_init(GliDifferences *differences, GliPacked start, GliPacked end,
                          bool uses_avx2)
{
    static gsize has_table;

    if (g_once_init_enter(&has_table)) {
        for (unsigned lanes = 0; lanes < G_N_ELEMENTS(spreading); lanes++) {
            for (unsigned lane = 1; lane < LANES; lane++)
                spreading[lanes][lane] = spreading[lanes][lane - 1] + (lanes >> (lane - 1) & 1);
        }
        g_once_init_leave(&has_table, 1);
    }
    differences->packed = start;
    differences->end = end;
    differences->uses_avx2 = uses_avx2;
    differences->next = differences->count = differences->highs[0].index = 0;
    differences->next_high = differences->highs;
}

/* Takes the two wide entries after an escape, and returns the low half. */
static inline int32_t take_halves(Filling *at)
{
    const int32_t low = at->packed.wide[0];

    *at->high++ = (GliHighHalf){(uint32_t)at->index, (uint32_t)at->packed.wide[1] + (low < 0)};
    at->packed.wide += 2;
    return low;
}

static Filling unpack_plainly(GliDifferences *differences, Filling at, size_t end)
{
    for (; at.index < end && at.packed.wide <= differences->end.wide; at.index++) {
        const bool is_narrow = *at.packed.narrow != GLI_NARROW_ESCAPE;
        const int32_t low = is_narrow ? *at.packed.narrow : *at.packed.wide;

        at.packed.narrow++;
        at.packed.wide += !is_narrow;
        differences->lows[at.index] = low == GLI_WIDE_ESCAPE ? take_halves(&at) : low;
    }
    return at;
}

__attribute__((target("avx2"))) static inline unsigned lanes_of(__m256i mask)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(mask));
}

/* Leaves fewer than eight. */
__attribute__((target("avx2,popcnt"))) static Filling unpack_eights(GliDifferences *differences,
                                                                    Filling at, size_t end)
{
    const int32_t *const wide_end = differences->end.wide;
    const int8_t *const narrows = at.packed.narrow - at.index;

    for (; at.index + LANES <= end && at.packed.wide <= wide_end; at.index += LANES) {
        __m256i narrow = _mm256_cvtepi8_epi32(_mm_loadu_si64(narrows + at.index));
        __m256i is_wide = _mm256_cmpeq_epi32(narrow, _mm256_set1_epi32(GLI_NARROW_ESCAPE));
        uint64_t wides = lanes_of(is_wide);
        __m256i wide =
            _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)at.packed.wide),
                                        _mm256_cvtepu8_epi32(_mm_loadu_si64(spreading[wides])));
        __m256i lows = _mm256_blendv_epi8(narrow, wide, is_wide);
        unsigned escapes = lanes_of(_mm256_cmpeq_epi32(lows, _mm256_set1_epi32(GLI_WIDE_ESCAPE)));

        _mm256_storeu_si256((__m256i *)&differences->lows[at.index], lows);
        if (GLI_LIKELY(!escapes)) {
            at.packed.wide += __builtin_popcountll(wides);
            continue;
        }
        /* The lanes after the first escape are wrong, so the next eight begin there. */
        unsigned lane = (unsigned)__builtin_ctz(escapes);
        at.packed.wide += spreading[wides][lane] + 1;
        at.index += lane;
        differences->lows[at.index] = take_halves(&at);
        at.index -= LANES - 1;
    }
    at.packed.narrow = (int8_t *)narrows + at.index;
    return at;
}

/* Moves those that are left to the front. */
static Filling keep_rest(GliDifferences *differences)
{
    const uint32_t next = differences->next;
    Filling at = {differences->packed, differences->count - next, differences->highs};

    memmove(differences->lows, differences->lows + next, at.index * sizeof *differences->lows);
    for (const GliHighHalf *high = differences->next_high; high->index < differences->count; high++)
        *at.high++ = (GliHighHalf){high->index - next, high->half};
    return at;
}

bool gli_differences_refill(GliDifferences *differences, uint32_t count)
{
    Filling at = keep_rest(differences);
    const size_t packed = (size_t)(differences->end.narrow - at.packed.narrow);
    const size_t end = at.index + MIN(packed, GLI_DIFFERENCES_AT_ONCE);

    if (differences->uses_avx2)
        at = unpack_eights(differences, at, end);
    at = unpack_plainly(differences, at, end);

    differences->packed = at.packed;
    differences->next = 0;
    differences->count = at.high->index = (uint32_t)at.index;
    differences->next_high = differences->highs;
    return at.packed.wide <= differences->end.wide && gli_differences_has(differences, count);
}
