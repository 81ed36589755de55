/* Tells a batch's references to a thread's stack from the others, many at a time and a little ahead
 * of its spans. For the object map. */
#pragma once

#include "analysis/work.h"
#include "cache/line.h"

enum {
    GLI_SORTER_GROUP = 2 * GLI_BATCH_SLACK, /* references that are given their frame at once */
    GLI_SORTER_ROOM = GLI_BATCH_REFERENCES + GLI_SORTER_GROUP,
    GLI_SORTER_DEEPEST = INT32_MAX, /* a larger stack is sorted slowly */
};

typedef struct {
    GliInstance stack;
    /* A span that ends before this has its `heights`, and is not the batch's last. It is 0 when
     * there are no `heights`, as without AVX2. */
    size_t quick_below;
    size_t sorted; /* references */
    size_t outsider_count;
    size_t outsiders_taken;
    bool avx2;
    bool only_heights;                /* the caller has no use for outsiders or instances */
    int32_t heights[GLI_SORTER_ROOM]; /* above the stack's start; -1 if off it */
    uint16_t outsiders[GLI_SORTER_ROOM];
} GliStackSorter;

void gli_stack_sorter_init(GliStackSorter *sorter);

/* Makes it ready for another batch. */
void gli_stack_sorter_rewind(GliStackSorter *sorter);

/* Keeps spans off the quick way until it next sorts. */
static inline void gli_stack_sorter_slow_down(GliStackSorter *sorter)
{
    sorter->quick_below = 0;
}

/* Sorts the span's references, and perhaps some after them. Those of earlier spans stay as they
 * are. Each is given itself as its instance, which is right for what is in no variable. */
void gli_stack_sorter_run(GliStackSorter *sorter, GliWork *work, const GliSpan *span,
                          GliInstance stack);

/* The indexes of the references that are off the stack, in order, and then UINT16_MAX. */
static inline const uint16_t *gli_stack_sorter_outsiders(const GliStackSorter *sorter)
{
    return &sorter->outsiders[sorter->outsiders_taken];
}

static inline void gli_stack_sorter_skip_to(GliStackSorter *sorter, const uint16_t *next)
{
    sorter->outsiders_taken = (size_t)(next - sorter->outsiders);
}

/* Of GLI_SORTER_GROUP references. */
typedef struct {
    __m256i first;
    __m256i second;
} GliHeights;

GLI_AVX2 GLI_INLINE GliHeights gli_stack_sorter_heights(const GliStackSorter *sorter, size_t first)
{
    const __m256i *heights = (const __m256i *)&sorter->heights[first];
    return (GliHeights){_mm256_loadu_si256(heights), _mm256_loadu_si256(heights + 1)};
}

GLI_AVX2 GLI_INLINE unsigned gli_signs_of(__m256i first, __m256i second)
{
    return (unsigned)(_mm256_movemask_ps(_mm256_castsi256_ps(first)) |
                      _mm256_movemask_ps(_mm256_castsi256_ps(second)) << 8);
}

/* A bit for each of the first `count` that is on the stack. */
GLI_AVX2 GLI_INLINE unsigned gli_heights_on_stack(GliHeights heights, size_t count)
{
    return _bzhi_u32(~gli_signs_of(heights.first, heights.second), (unsigned)count);
}

/* A bit for each of the first `count` that is higher than `limit`, which is at least -1. */
GLI_AVX2 GLI_INLINE unsigned gli_heights_above(GliHeights heights, size_t count, int32_t limit)
{
    const __m256i limits = _mm256_set1_epi32(limit);
    return _bzhi_u32(gli_signs_of(_mm256_cmpgt_epi32(heights.first, limits),
                                  _mm256_cmpgt_epi32(heights.second, limits)),
                     (unsigned)count);
}
