#include "analysis/stack-sorter.h"

enum {
    LANES = 8,
    /* No further, since what is sorted ahead is lost when the thread moves to another stack. */
    AHEAD = 512,
};

/* For each set of lanes, their numbers, packed at the front. */
static uint16_t lists[1 << LANES][LANES];

void gli_stack_sorter_init(GliStackSorter *sorter)
{
    static gsize has_lists;

    if (g_once_init_enter(&has_lists)) {
        for (unsigned lanes = 0; lanes < G_N_ELEMENTS(lists); lanes++) {
            for (unsigned lane = 0, count = 0; lane < LANES; lane++) {
                if (lanes >> lane & 1)
                    lists[lanes][count++] = (uint16_t)lane;
            }
        }
        g_once_init_leave(&has_lists, 1);
    }
    sorter->avx2 = gli_fast_paths_allowed() && gli_has_avx2();
    gli_stack_sorter_rewind(sorter);
}

void gli_stack_sorter_rewind(GliStackSorter *sorter)
{
    sorter->quick_below = sorter->sorted = sorter->outsider_count = sorter->outsiders_taken = 0;
    sorter->outsiders[0] = UINT16_MAX;
}

static void sort_plainly(GliStackSorter *sorter, GliWork *work, size_t end)
{
    for (size_t i = sorter->sorted; i < end; i++) {
        const GliReference *reference = &work->batch.references[i];
        work->instances[i] = (GliInstance){reference->address, reference->size};
        sorter->outsiders[sorter->outsider_count] = (uint16_t)i;
        sorter->outsider_count += reference->address - sorter->stack.start >= sorter->stack.size;
    }
}

/* Keeps the address and the size of each of eight references, and widens the size. */
GLI_AVX2 GLI_INLINE void copy_instances(GliInstance *instances, const GliReference *references)
{
    const __m256i order = _mm256_setr_epi64x(0x0706050403020100, (int64_t)0xffffffffffff0d0c,
                                             0x0706050403020100, (int64_t)0xffffffffffff0d0c);

#pragma GCC unroll 4
    for (size_t pair = 0; pair < LANES / 2; pair++) {
        __m256i two = _mm256_loadu_si256((const __m256i *)references + pair);
        _mm256_storeu_si256((__m256i *)instances + pair, _mm256_shuffle_epi8(two, order));
    }
}

/* Heights are taken from the halves of addresses, so that a vector holds eight. It runs over `end`,
 * and the caller must forget the outsiders that it finds there. */
GLI_AVX2 GLI_INLINE void sort_by_eights(GliStackSorter *sorter, GliWork *work, size_t end,
                                        bool only_heights)
{
    const __m256i start_low = _mm256_set1_epi32((int)sorter->stack.start);
    const __m256i high_after = _mm256_set1_epi32((int)(uint32_t)((sorter->stack.start >> 32) + 1));
    const __m256i highest = _mm256_set1_epi32((int)(sorter->stack.size - 1));
    __m128i first = _mm_set1_epi16((short)sorter->sorted);
    uint16_t *outsider = &sorter->outsiders[sorter->outsider_count];

#pragma GCC unroll 2
    for (size_t i = sorter->sorted; i < end; i += LANES) {
        GliEightReferences eight = gli_load_eight_references(&work->batch.references[i]);
        __m256i height = _mm256_sub_epi32(eight.low, start_low);
        /* -1 if that subtraction did not borrow, and so the high halves should be equal. */
        __m256i same = _mm256_cmpeq_epi32(_mm256_max_epu32(eight.low, start_low), eight.low);
        __m256i is_near = _mm256_cmpeq_epi32(_mm256_sub_epi32(eight.high, same), high_after);
        __m256i is_on = _mm256_and_si256(
            is_near, _mm256_cmpeq_epi32(_mm256_min_epu32(height, highest), height));

        height = gli_order_eight_lanes(_mm256_blendv_epi8(_mm256_set1_epi32(-1), height, is_on));
        _mm256_storeu_si256((__m256i *)&sorter->heights[i], height);
        if (only_heights)
            continue;
        unsigned lanes = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(height));
        _mm_storeu_si128((__m128i *)outsider,
                         _mm_add_epi16(first, _mm_loadu_si128((const __m128i *)lists[lanes])));
        outsider += __builtin_popcount(lanes);
        first = _mm_add_epi16(first, _mm_set1_epi16(LANES));
        copy_instances(&work->instances[i], &work->batch.references[i]);
    }
    sorter->outsider_count = (size_t)(outsider - sorter->outsiders);
}

GLI_AVX2 static void sort_quickly(GliStackSorter *sorter, GliWork *work, size_t end)
{
    if (sorter->only_heights)
        sort_by_eights(sorter, work, end, true);
    else
        sort_by_eights(sorter, work, end, false);
}

static void forget_from(GliStackSorter *sorter, size_t reference)
{
    while (sorter->outsider_count && sorter->outsiders[sorter->outsider_count - 1] >= reference)
        sorter->outsider_count--;
    sorter->outsiders[sorter->outsider_count] = UINT16_MAX;
    sorter->sorted = reference;
}

/* A wild stack pointer can make a stack of the first or the last page, where sums wrap round. */
static bool suits_heights(GliInstance stack)
{
    return stack.size <= GLI_SORTER_DEEPEST && stack.start > 0 &&
           stack.start + stack.size > stack.start;
}

void gli_stack_sorter_run(GliStackSorter *sorter, GliWork *work, const GliSpan *span,
                          GliInstance stack)
{
    size_t end = span->end_reference;

    if (!gli_instances_equal(stack, sorter->stack)) {
        forget_from(sorter, span->first_reference);
        sorter->stack = stack;
    } else if (end < sorter->sorted) {
        return;
    }
    if (sorter->avx2 && suits_heights(stack)) {
        end = MIN(end + AHEAD, work->batch.reference_count);
        sort_quickly(sorter, work, end);
        sorter->quick_below = end;
    } else {
        sort_plainly(sorter, work, end);
        sorter->quick_below = 0;
    }
    forget_from(sorter, end);
}
