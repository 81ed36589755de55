#include "trace/expansion.h"

#include "likely.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE AVX2 static inline __attribute__((always_inline))

/* ---- Repeats ---- */

/* Returns how many steps it has looked at, which is all but the last few. A repeat that runs on
 * into those is left out. */
AVX2 static uint32_t survey_quickly(GArray *repeats, const uint16_t *steps, uint32_t count,
                                    uint16_t *highest)
{
    __m256i highests = _mm256_setzero_si256();
    size_t i = 0;

    G_STATIC_ASSERT(GLI_SHORTEST_REPEAT * sizeof *steps == sizeof highests);
    for (size_t first = 0; i + GLI_SHORTEST_REPEAT < count; i += GLI_SHORTEST_REPEAT) {
        __m256i these = _mm256_loadu_si256((const __m256i *)&steps[i]);
        __m256i next = _mm256_loadu_si256((const __m256i *)&steps[i + 1]);
        unsigned changes = ~(unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi16(these, next));

        highests = _mm256_max_epu16(highests, these);
        if (!changes)
            continue;
        if (GLI_UNLIKELY(first < i)) {
            GliRepeat repeat = {first, i + __builtin_ctz(changes) / sizeof *steps + 1};
            g_array_append_val(repeats, repeat);
        }
        first = i + GLI_SHORTEST_REPEAT;
    }

    uint16_t lanes[GLI_SHORTEST_REPEAT];
    _mm256_storeu_si256((__m256i *)lanes, highests);
    for (size_t lane = 0; lane < G_N_ELEMENTS(lanes); lane++)
        *highest = MAX(*highest, lanes[lane]);
    return (uint32_t)i;
}

uint16_t gli_expansion_survey(GliExpansion *expansion, const uint16_t *steps, uint32_t count,
                              bool uses_avx2)
{
    GArray *repeats = g_array_new(FALSE, FALSE, sizeof(GliRepeat));
    uint16_t highest = 0;
    uint32_t done = uses_avx2 ? survey_quickly(repeats, steps, count, &highest) : 0;

    for (; done < count; done++)
        highest = MAX(highest, steps[done]);
    g_array_append_vals(repeats, &(GliRepeat){UINT32_MAX, UINT32_MAX}, 1);
    expansion->steps = steps;
    expansion->repeats = repeats;
    expansion->next_repeat = (const GliRepeat *)repeats->data;
    return highest;
}

void gli_expansion_clear(GliExpansion *expansion)
{
    g_clear_pointer(&expansion->repeats, g_array_unref);
    gli_places_clear(&expansion->places);
}

/* ---- Plain places ---- */

/* Counts steps that have been put in the batch. */
static inline void count_steps(GliExpansion *expansion, GliBatch *batch, uint32_t steps,
                               uint32_t references, uint32_t instructions)
{
    expansion->next_step += steps;
    expansion->references += references;
    expansion->instructions += instructions;
    batch->step_count += steps;
    batch->reference_count += references;
}

static void expand_plainly(GliExpansion *expansion, GliBatch *batch, GliReadPlace *place)
{
    const GliTrace *trace = expansion->trace;
    const uint32_t block = place->stride.block;
    const uint32_t count = place->stride.first_reference;
    const uint32_t first_slot = trace->dictionary.blocks[block].first_slot;
    const GliOperand *operand = gli_block_operands(trace, block);
    GliReference *references = &batch->references[batch->reference_count];
    uint64_t *terms = gli_place_terms(place);

    terms[GLI_TERM_SP] = expansion->sp;
    terms[GLI_TERM_FS] = expansion->fs_base;
    gli_differences_add(&expansion->differences, terms + GLI_TERM_VALUE, place->counts.values);
    for (uint32_t i = 0; i < count; i++, operand++) {
        references[i] = (GliReference){
            .address = terms[operand->base] + terms[operand->index] * operand->scale +
                       (uint64_t)operand->offset,
            .slot = first_slot + i,
            .size = operand->size,
            .access = operand->access,
        };
    }
    batch->steps[batch->step_count] = (GliStep){expansion->sp, block, batch->reference_count};
    expansion->sp = terms[gli_block_recipe(trace, block)->extent.sp_term] + place->stride.sp;
    count_steps(expansion, batch, 1, count, place->counts.instructions);
}

/* ---- Groups ---- */

AVX2_INLINE __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

AVX2_INLINE void store(void *to, __m256i lanes)
{
    _mm256_storeu_si256(to, lanes);
}

AVX2_INLINE __m256i twice(uint64_t low, uint64_t high)
{
    return _mm256_broadcastsi128_si256(_mm_set_epi64x((int64_t)high, (int64_t)low));
}

/* How far eight differences move a group's addresses. A multiplication takes the low half of each
 * lane, with its sign, so the indexes' factors are loaded from half a lane further on. */
AVX2_INLINE __m256i moves_of(const GliGroup *group, __m256i differences)
{
    __m256i chosen = _mm256_permutevar8x32_epi32(differences, load(group->choices));
    return _mm256_add_epi64(
        _mm256_mul_epi32(chosen, load(group->factors)),
        _mm256_mul_epi32(_mm256_srli_epi64(chosen, 32), load(&group->factors[0][1])));
}

AVX2_INLINE const int32_t *values_for(const GliGroup *group, const int32_t *differences)
{
    return differences + group->choices[0][0].first_value;
}

/* `registers` holds the stack pointer and the base of %fs, twice over. */
AVX2_INLINE __m256i move_group(GliGroup *group, const int32_t *differences, __m256i registers)
{
    __m256i moved = _mm256_add_epi64(moves_of(group, load(differences)), load(group->addresses));

    store(group->addresses, moved);
    return _mm256_add_epi64(moved, _mm256_shuffle_epi8(registers, load(group->registers)));
}

/* References past a block's last have no meaning. */
AVX2_INLINE void put_references(GliReference *to, __m256i addresses, __m256i others)
{
    store(to, _mm256_unpacklo_epi64(addresses, others));
    store(to + 2, _mm256_unpackhi_epi64(addresses, others));
}

/* Moves a place's addresses by the high halves of its differences, which begin at `first`. */
AVX2_INLINE void add_high_halves(GliDifferences *differences, GliReadPlace *place, size_t first)
{
    static const int32_t only[2 * GLI_SHAPE_VALUES + GLI_GROUP_VALUES] = {[GLI_SHAPE_VALUES] = -1};
    const GliHighHalf *high = differences->next_high;

    for (; high->index < first + place->counts.values; high++) {
        const int32_t *masks = only + GLI_SHAPE_VALUES - (high->index - first);
        const __m256i half = _mm256_set1_epi32((int)high->half);
        GliGroup *group = gli_place_groups(place);

        do {
            __m256i moves = moves_of(group, _mm256_and_si256(half, load(values_for(group, masks))));
            store(group->addresses,
                  _mm256_add_epi64(load(group->addresses), _mm256_slli_epi64(moves, 32)));
        } while (!group++->choices[0][0].is_last);
    }
    differences->next_high = high;
}

/* Takes a step's groups after the first, and returns the last one's addresses. */
AVX2_INLINE __m256i expand_rest(GliGroup *group, const int32_t *differences, __m256i registers,
                                GliReference *to)
{
    __m256i addresses;

    do {
        group++;
        to += GLI_GROUP_LANES;
        addresses = move_group(group, values_for(group, differences), registers);
        put_references(to, addresses, load(group->others));
    } while (!group->choices[0][0].is_last);
    return addresses;
}

/* `step` is a GliStep twice over, but for its block. Returns the same for the next step. */
AVX2_INLINE __m256i expand_step(GliReadPlace *place, const int32_t *differences, __m256i fs_base,
                                __m256i step, GliStep *to, GliReference *references)
{
    GliGroup *group = gli_place_groups(place);
    const __m256i stride = _mm256_broadcastsi128_si256(_mm_load_si128((__m128i *)&place->stride));
    const __m256i registers = _mm256_blend_epi32(step, fs_base, 0xcc);

    step = _mm256_blend_epi32(step, stride, 0x44);
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(step));
    /* Twice a block's number carries nothing into the next field. */
    step = _mm256_add_epi64(step, stride);
    put_references(references, move_group(group, differences, registers), load(group->others));
    if (!place->counts.traits)
        return step;

    const __m256i last = expand_rest(group, differences, registers, references);
    if (GLI_LIKELY(!(place->counts.traits & GLI_PLACE_NEW_SP)))
        return step;
    return _mm256_blend_epi32(step, _mm256_add_epi64(_mm256_permute4x64_epi64(last, 0), stride),
                              0x33);
}

G_STATIC_ASSERT((int)GLI_BATCH_REFERENCES < (int)GLI_PLACE_TOO_MANY &&
                (int)GLI_DIFFERENCES_ROOM < (int)GLI_PLACE_TOO_MANY);

/* Counts that one reference or difference too many will raise to GLI_PLACE_TOO_MANY. */
static inline GliPlaceCounts counts_so_far(const GliDifferences *differences, const GliBatch *batch)
{
    return (GliPlaceCounts){
        .references = GLI_PLACE_TOO_MANY - 1 - (GLI_BATCH_REFERENCES - batch->reference_count),
        .values = GLI_PLACE_TOO_MANY - 1 - (differences->next_high->index - differences->next),
    };
}

/* For a step that has raised the counts too far. If only high halves are to blame, it adds them,
 * and returns true with the counts lowered. */
AVX2_INLINE bool pass_high_halves(GliDifferences *differences, GliReadPlace *place,
                                  const int32_t *lows, GliPlaceCounts *counts)
{
    const size_t first = (size_t)(lows - differences->lows);
    const uint32_t limit = differences->next_high->index;

    if (counts->all & GLI_PLACE_TOO_MANY || first + place->counts.values > differences->count)
        return false;
    add_high_halves(differences, place, first);
    counts->all -= (uint64_t)(differences->next_high->index - limit) << 16;
    return true;
}

/* Stops at step `end`, or at the first that is plain, has no room, or lacks its differences. */
AVX2 __attribute__((noinline)) static void expand_steps(GliExpansion *expansion, GliBatch *batch,
                                                        uint32_t end)
{
    static const GliPlaceCounts too_many = {.references = GLI_PLACE_TOO_MANY,
                                            .values = GLI_PLACE_TOO_MANY};
    const uint16_t *const last = expansion->steps + end;
    GliReadPlace *const *const places = expansion->places.by_number;
    const __m256i fs_base = _mm256_set1_epi64x((int64_t)expansion->fs_base);
    const uint16_t *number = expansion->steps + expansion->next_step;
    const int32_t *lows = expansion->differences.lows + expansion->differences.next;
    GliStep *to = batch->steps + batch->step_count;
    GliReference *references = batch->references + batch->reference_count;
    GliPlaceCounts counts = counts_so_far(&expansion->differences, batch);
    __m256i step = twice(expansion->sp, (uint64_t)batch->reference_count << 32);

    do {
        GliReadPlace *place = places[*number];

        counts.all += place->counts.all;
        if (GLI_UNLIKELY(counts.all & too_many.all) &&
            !pass_high_halves(&expansion->differences, place, lows, &counts)) {
            expansion->instructions -= place->counts.instructions;
            break;
        }
        step = expand_step(place, lows, fs_base, step, to++, references);
        references = (GliReference *)((char *)references + place->reference_bytes);
        lows += place->counts.values;
    } while (++number < last);

    expansion->sp = (uint64_t)_mm256_extract_epi64(step, 0);
    expansion->differences.next = (uint32_t)(lows - expansion->differences.lows);
    count_steps(expansion, batch, (uint32_t)(to - batch->steps) - batch->step_count,
                (uint32_t)(references - batch->references) - batch->reference_count,
                counts.instructions);
}

/* One group's references in each turn of a repeat. */
AVX2_INLINE void repeat_group(GliGroup *group, const GliReadPlace *place, uint32_t turns,
                              const int32_t *differences, __m256i registers, GliReference *to)
{
    const GliGroup copy = *group;
    const size_t values = place->counts.values;
    const size_t references = place->counts.references;
    const __m256i added = _mm256_shuffle_epi8(registers, load(copy.registers));
    __m256i addresses = _mm256_add_epi64(load(copy.addresses), added);

    differences = values_for(group, differences);
#pragma GCC unroll 2
    for (; turns > 0; turns--, differences += values, to += references) {
        addresses = _mm256_add_epi64(addresses, moves_of(&copy, load(differences)));
        put_references(to, addresses, load(copy.others));
    }
    store(group->addresses, _mm256_sub_epi64(addresses, added));
}

/* The same, if every turn after the first has the same differences. */
AVX2_INLINE void repeat_group_evenly(GliGroup *group, const GliReadPlace *place, uint32_t turns,
                                     const int32_t *differences, __m256i registers,
                                     GliReference *to)
{
    const size_t references = place->counts.references;
    const __m256i addresses = move_group(group, values_for(group, differences), registers);
    const __m256i moves =
        moves_of(group, load(values_for(group, differences + place->counts.values)));
    const __m256i front_moves = _mm256_unpacklo_epi64(moves, _mm256_setzero_si256());
    const __m256i back_moves = _mm256_unpackhi_epi64(moves, _mm256_setzero_si256());
    __m256i front = _mm256_unpacklo_epi64(addresses, load(group->others));
    __m256i back = _mm256_unpackhi_epi64(addresses, load(group->others));

    store(to, front);
    store(to + 2, back);
#pragma GCC unroll 4
    while (--turns > 0) {
        to += references;
        store(to, front = _mm256_add_epi64(front, front_moves));
        store(to + 2, back = _mm256_add_epi64(back, back_moves));
    }
    const __m256i moved = _mm256_sub_epi64(_mm256_unpacklo_epi64(front, back), addresses);
    store(group->addresses, _mm256_add_epi64(load(group->addresses), moved));
}

/* The steps before `end` are all at this place. Returns false if too few can be taken at once. */
AVX2 __attribute__((noinline)) static bool expand_repeat(GliExpansion *expansion, GliBatch *batch,
                                                         GliReadPlace *place, uint32_t end)
{
    GliDifferences *differences = &expansion->differences;
    const GliPlaceCounts each = place->counts;
    uint32_t turns = end - expansion->next_step;

    turns = MIN(turns, (GLI_BATCH_REFERENCES - batch->reference_count) / MAX(each.references, 1));
    turns = MIN(turns, (differences->next_high->index - differences->next) / MAX(each.values, 1));
    if (turns < GLI_SHORTEST_REPEAT || place->stride.sp || each.traits & GLI_PLACE_NEW_SP)
        return false;

    const __m256i registers = twice(expansion->sp, expansion->fs_base);
    const int32_t *lows = differences->lows + differences->next;
    const size_t values = each.values;
    const bool is_even =
        memcmp(lows + values, lows + 2 * values, (turns - 2) * values * sizeof *lows) == 0;
    /* The last group runs over into the next turn's first, so it goes before that. */
    for (size_t i = (each.references + GLI_GROUP_LANES - 1) / GLI_GROUP_LANES; i-- > 0;) {
        GliGroup *group = &gli_place_groups(place)[i];
        GliReference *to = batch->references + batch->reference_count + i * GLI_GROUP_LANES;
        if (is_even)
            repeat_group_evenly(group, place, turns, lows, registers, to);
        else
            repeat_group(group, place, turns, lows, registers, to);
    }
    if (is_even && each.references > 0) {
        batch->loops[batch->loop_count++] =
            (GliEvenLoop){batch->reference_count, batch->reference_count + turns * each.references,
                          each.references};
    }

    const __m128i stride = _mm_setr_epi32(0, 0, 0, each.references);
    __m128i step = _mm_set_epi64x((int64_t)batch->reference_count << 32 | place->stride.block,
                                  (int64_t)expansion->sp);
    GliStep *steps = batch->steps + batch->step_count;
#pragma GCC unroll 4
    for (size_t i = 0; i < turns; i++, step = _mm_add_epi32(step, stride))
        _mm_storeu_si128((__m128i *)&steps[i], step);

    batch->repeats[batch->repeat_count++] =
        (GliRepeat){batch->step_count, batch->step_count + turns};
    differences->next += turns * each.values;
    count_steps(expansion, batch, turns, turns * each.references, turns * each.instructions);
    return true;
}

/* ---- Both kinds ---- */

/* The next step's place, or NULL if that step is not to be taken. */
static inline GliReadPlace *find_next(const GliExpansion *expansion, const GliBatch *batch,
                                      uint32_t end)
{
    if (expansion->next_step == end)
        return NULL;
    GliReadPlace *place = gli_expansion_next_place(expansion);
    if (place->counts.traits & GLI_PLACE_UNUSUAL ||
        batch->reference_count + place->stride.first_reference > GLI_BATCH_REFERENCES ||
        !gli_differences_has(&expansion->differences, place->counts.values))
        return NULL;
    return place;
}

/* Takes one step at least. */
static void expand_grouped(GliExpansion *expansion, GliBatch *batch, GliReadPlace *place,
                           uint32_t end)
{
    while (expansion->next_repeat->end <= expansion->next_step)
        expansion->next_repeat++;
    const GliRepeat *repeat = expansion->next_repeat;

    if (expansion->next_step < repeat->first)
        expand_steps(expansion, batch, MIN(end, repeat->first));
    else if (!expand_repeat(expansion, batch, place, MIN(end, repeat->end)))
        expand_steps(expansion, batch, MIN(end, repeat->end));
}

void gli_expansion_run(GliExpansion *expansion, GliBatch *batch, uint32_t end)
{
    end = MIN(end, expansion->next_step + (GLI_BATCH_STEPS - batch->step_count));

    for (GliReadPlace *place; (place = find_next(expansion, batch, end));) {
        if (place->counts.traits & GLI_PLACE_PLAIN)
            expand_plainly(expansion, batch, place);
        else
            expand_grouped(expansion, batch, place, end);
    }
}
