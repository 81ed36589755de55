#include "analysis/line-use.h"

#include "analysis/object.h"
#include "analysis/simulation.h"

enum {
    MASK_BITS = 64
};

struct GliLineUse {
    uint32_t line;
    unsigned grain_bits; /* a bit stands for 1 << this many bytes */
    size_t place_count;
    uint32_t thread_count;
    GliLinePlaces *threads; /* by number; NULLs unless it is running */
    GliLineTotal *totals;
    bool avx2;
    uint64_t masks[GLI_BATCH_REFERENCES + GLI_BATCH_SLACK]; /* of each reference's first line */
};

GliLineUse *gli_line_use_new(const GliCacheLevel *level, uint32_t thread_count)
{
    GliLineUse *use = g_new(GliLineUse, 1);
    *use = (GliLineUse){
        .line = level->line,
        .grain_bits = (unsigned)__builtin_ctz(MAX(level->line / MASK_BITS, 1)),
        .place_count = (size_t)level->sets * level->ways,
        .thread_count = thread_count,
        .threads = g_new0(GliLinePlaces, (size_t)thread_count + 1),
        .totals = g_new0(GliLineTotal, GLI_MAX_OBJECTS + 1),
    };
    use->avx2 = level->line == MASK_BITS && gli_fast_paths_allowed() && gli_has_avx2();
    return use;
}

static void clear_places(GliLinePlaces *places)
{
    g_clear_pointer(&places->used, g_free);
    g_clear_pointer(&places->owners, g_free);
}

void gli_line_use_free(GliLineUse *use)
{
    if (!use)
        return;
    for (uint32_t i = 1; i <= use->thread_count; i++)
        clear_places(&use->threads[i]);
    g_free(use->threads);
    g_free(use->totals);
    g_free(use);
}

GliLinePlaces gli_line_use_places(GliLineUse *use, uint32_t thread)
{
    if (!use->threads[thread].used)
        use->threads[thread] = (GliLinePlaces){g_new0(uint64_t, use->place_count),
                                               g_new0(uint32_t, use->place_count), use->totals};
    return use->threads[thread];
}

static void end_thread(GliLineUse *use, uint32_t thread)
{
    for (size_t i = 0; use->threads[thread].used && i < use->place_count; i++)
        gli_line_places_fetch(use->threads[thread], i, 0);
    clear_places(&use->threads[thread]);
}

/* For `size` bytes from `first`, or as many as the line has. */
static inline uint64_t mask_of(uint32_t line, unsigned grain_bits, uint64_t first, uint64_t size)
{
    uint64_t last = MIN(first + size, line) - 1;
    return (UINT64_MAX << (first >> grain_bits)) & (UINT64_MAX >> (63 - (last >> grain_bits)));
}

uint64_t gli_line_use_mask(const GliLineUse *use, const GliReference *reference)
{
    return mask_of(use->line, use->grain_bits, reference->address & (use->line - 1),
                   reference->size);
}

void gli_line_use_go_on(const GliLineUse *use, GliLinePlaces places, const GliCacheChange *change,
                        const GliReference *reference)
{
    uint64_t before = change->line - reference->address;
    if (GLI_UNLIKELY(before < reference->size))
        places.used[change->place] |=
            mask_of(use->line, use->grain_bits, 0, reference->size - before);
}

/* The usual line has a bit for each byte, and what lies beyond it is shifted out. Returns how many
 * masks it made. */
GLI_AVX2 static size_t make_masks_by_fours(uint64_t *masks, const GliReference *references,
                                           size_t count)
{
    const __m256i ones = _mm256_set1_epi64x(-1);
    const size_t whole = count / 4 * 4;

#pragma GCC unroll 2
    for (size_t i = 0; i < whole; i += 4) {
        GliFourReferences four = gli_load_four_references(references + i);
        __m256i bytes = _mm256_xor_si256(_mm256_sllv_epi64(ones, four.size), ones);
        __m256i offset = _mm256_and_si256(four.address, _mm256_set1_epi64x(MASK_BITS - 1));
        _mm256_storeu_si256((__m256i *)&masks[i], _mm256_sllv_epi64(bytes, offset));
    }
    return whole;
}

static void make_masks(GliLineUse *use, const GliReference *references, size_t count)
{
    for (size_t i = use->avx2 ? make_masks_by_fours(use->masks, references, count) : 0; i < count;
         i++)
        use->masks[i] = gli_line_use_mask(use, &references[i]);
}

/* Marks the bytes of references from `i` to `end`, and returns the greater. */
GLI_INLINE size_t mark(GliLinePlaces places, const uint32_t *numbers, const uint64_t *masks,
                       size_t i, size_t end)
{
    for (; i + 4 <= end; i += 4) {
#pragma GCC unroll 4
        for (size_t next = 0; next < 4; next++)
            places.used[numbers[i + next]] |= masks[i + next];
    }
    for (; i < end; i++)
        places.used[numbers[i]] |= masks[i];
    return i;
}

GLI_INLINE void follow_log(GliLineUse *use, GliLinePlaces places, const GliWork *work)
{
    const uint32_t *numbers = work->log.places;
    const GliCacheChange *end = work->log.changes + work->log.change_count;
    size_t marked = 0;

    for (const GliCacheChange *change = work->log.changes; change < end; change++) {
        if (!gli_line_use_follows(change))
            continue;
        size_t index = change->reference;
        marked = mark(places, numbers, use->masks, marked, index);
        if (GLI_LIKELY(change->kind != GLI_CHANGE_SPAN))
            gli_line_places_fetch(places, change->place,
                                  gli_work_counts(work, index) ? work->objects[index] + 1 : 0);
        gli_line_use_go_on(use, places, change, &work->simulated[index]);
    }
    mark(places, numbers, use->masks, marked, work->batch.reference_count);
}

/* For popcnt. */
GLI_AVX2 static void follow_log_with_avx2(GliLineUse *use, GliLinePlaces places,
                                          const GliWork *work)
{
    follow_log(use, places, work);
}

void gli_line_use_run(GliLineUse *use, const GliWork *work)
{
    const GliBatch *batch = &work->batch;
    const GliLinePlaces places = gli_line_use_places(use, batch->thread);

    make_masks(use, work->simulated, batch->reference_count);
    if (use->avx2)
        follow_log_with_avx2(use, places, work);
    else
        follow_log(use, places, work);
    if (gli_batch_ends_thread(batch))
        end_thread(use, batch->thread);
}

void gli_line_use_finish(GliLineUse *use)
{
    for (uint32_t thread = 1; thread <= use->thread_count; thread++)
        end_thread(use, thread);
}

GliLineBytesUsed gli_line_use_of(const GliLineUse *use, uint32_t object)
{
    const GliLineTotal *total = &use->totals[object + 1];
    return (GliLineBytesUsed){total->lines * use->line, total->grains << use->grain_bits};
}
