#include "analysis/first-uses.h"

#include "cache/line.h"

/* Each place of L1 has a row of entries. The column of `size` aligned bytes at `offset` is
 * (LINE + offset) / size. Any other reference has column 0, which is never open. */
enum {
    LINE = 64,
    ROW_BITS = 7,
    ROW = 1 << ROW_BITS,
    MOST_PLACES = 4096,
    NEVER_OPEN = 0,
    STRAY = MOST_PLACES * ROW, /* in place of an entry */
    ROOM = GLI_BATCH_REFERENCES + GLI_BATCH_SLACK,
    GROUP = 4,
};

/* An open entry names a meter, which counts for one cell of a tally. Meters are taken in order,
 * since most of a table by entry would have left the real cache before it was next needed. */
enum {
    CLOSED = 0,
    METERS = 1 << 14,
    ERA_BITS = 31, /* they are read at each multiple of this power of two, lest they overflow */
};

/* A change of stack takes as long as some hundreds of references. */
enum {
    FREE_SWITCHES = 64,
    REFERENCES_A_SWITCH = 4096,
};

G_STATIC_ASSERT(METERS > GLI_BATCH_REFERENCES + 1 && METERS <= UINT16_MAX + 1);

typedef struct {
    uint64_t line;
    uint32_t meter; /* if one is known to serve all of the line */
} Place;

/* What a meter counts. */
typedef struct {
    uint32_t object; /* GLI_NONE if that is counted elsewhere */
    uint32_t cell;
    uint32_t size; /* of the references */
} Label;

struct GliFirstUses {
    GliObjectCounter *counter;
    uint32_t sets;
    uint32_t ways;
    uint32_t thread; /* 0 before the first work */
    GliLinePlaces line_use;
    Place *places;
    uint16_t *meters; /* by entry */
    GliInstance stack;
    uint64_t switches; /* of stack */
    uint64_t era;

    uint32_t last_meter;
    uint32_t counts[METERS];
    Label labels[METERS];

    /* Of the work in hand. */
    size_t next;
    const GliCacheChange *change; /* no earlier one is of a reference yet to come */
    uint32_t entries[ROOM];
    uint32_t probes[ROOM]; /* the same, but NEVER_OPEN for a miss */
};

GliFirstUses *gli_first_uses_new(GliObjectCounter *counter, const GliCacheLevel *first_level)
{
    const size_t place_count = (size_t)first_level->sets * first_level->ways;
    if (!gli_fast_paths_allowed() || !gli_has_avx2() || first_level->line != LINE ||
        place_count > MOST_PLACES)
        return NULL;

    GliFirstUses *uses = g_new0(GliFirstUses, 1);
    uses->counter = counter;
    uses->sets = first_level->sets;
    uses->ways = first_level->ways;
    uses->places = g_new0(Place, place_count);
    uses->meters = g_aligned_alloc0(place_count * ROW, sizeof *uses->meters, LINE);
    return uses;
}

void gli_first_uses_free(GliFirstUses *uses)
{
    if (!uses)
        return;
    g_free(uses->places);
    g_aligned_free(uses->meters);
    g_free(uses);
}

GliObjectCounter *gli_first_uses_counter(const GliFirstUses *uses)
{
    return uses->counter;
}

/* Entries */

GLI_INLINE uint32_t take_meter(GliFirstUses *uses, Label label)
{
    const uint32_t meter = ++uses->last_meter;

    uses->labels[meter] = label;
    uses->counts[meter] = 1;
    return meter;
}

GLI_AVX2 GLI_INLINE void close_place(GliFirstUses *uses, size_t place)
{
    __m256i *row = (__m256i *)&uses->meters[place * ROW];

    uses->places[place].meter = CLOSED;
#pragma GCC unroll 8
    for (size_t i = 0; i < ROW * sizeof *uses->meters / sizeof *row; i++)
        _mm256_store_si256(row + i, _mm256_setzero_si256());
}

GLI_AVX2 static void close_lines(GliFirstUses *uses, uint64_t first, uint64_t last)
{
    const uint64_t first_line = first / LINE * LINE;
    const size_t place_count = (size_t)uses->sets * uses->ways;
    size_t place = first / LINE % uses->sets * uses->ways;

    for (size_t left = MIN((last - first_line) / LINE + 1, uses->sets); left > 0; left--) {
        for (const size_t end = place + uses->ways; place < end; place++) {
            if (GLI_UNLIKELY(uses->places[place].line - first_line <= last - first_line))
                close_place(uses, place);
        }
        place = place == place_count ? 0 : place;
    }
}

void gli_first_uses_flush(GliFirstUses *uses)
{
    const GliObjectTally *tallies = uses->counter->tallies;

    for (size_t meter = CLOSED + 1, last = uses->last_meter; meter <= last; meter++) {
        const Label label = uses->labels[meter];
        if (label.object != GLI_NONE)
            gli_object_tally_add_many(&tallies[label.object], label.cell, label.size,
                                      uses->counts[meter]);
    }
    uses->last_meter = CLOSED;
    close_lines(uses, 0, UINT64_MAX);
}

/* Beginning a work */

GLI_AVX2 static void find_entries(GliFirstUses *uses, const GliWork *work)
{
    enum {
        FRACTION_BITS = 23, /* of a float */
        EXPONENT_OF_ONE = 127,
    };
    const __m256i zero = _mm256_setzero_si256();
    const GliReference *references = work->batch.references;
    const uint32_t *places = work->log.places;
    const size_t count = work->batch.reference_count;
    const size_t whole = count / 8 * 8;

    for (size_t i = 0; i < whole; i += 8) {
        GliEightReferences eight = gli_load_eight_references(references + i);
        __m256i offset = _mm256_and_si256(eight.low, _mm256_set1_epi32(LINE - 1));
        __m256i below_size = _mm256_add_epi32(eight.size, _mm256_set1_epi32(-1));
        __m256i odd_bits = _mm256_and_si256(_mm256_or_si256(offset, eight.size), below_size);
        __m256i exponent =
            _mm256_srli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(eight.size)), FRACTION_BITS);
        __m256i column =
            _mm256_srlv_epi32(_mm256_or_si256(offset, _mm256_set1_epi32(LINE)),
                              _mm256_sub_epi32(exponent, _mm256_set1_epi32(EXPONENT_OF_ONE)));
        column =
            gli_order_eight_lanes(_mm256_and_si256(column, _mm256_cmpeq_epi32(odd_bits, zero)));

        __m256i row = _mm256_slli_epi32(_mm256_loadu_si256((const __m256i *)&places[i]), ROW_BITS);
        __m256i entry = _mm256_or_si256(row, column);
        __m256i level = _mm256_cvtepu8_epi32(_mm_loadu_si64(&work->levels[i]));
        _mm256_storeu_si256((__m256i *)&uses->entries[i], entry);
        _mm256_storeu_si256((__m256i *)&uses->probes[i],
                            _mm256_and_si256(entry, _mm256_cmpeq_epi32(level, zero)));
    }
    /* Any reference may be taken as an odd one. */
    for (size_t i = whole; i < count; i++)
        uses->entries[i] = uses->probes[i] = NEVER_OPEN;
}

/* Regions and pools may lie over anything, frames too. */
static bool adds_overlay(const GliBatch *batch)
{
    for (uint32_t i = 0; i < batch->event_count; i++) {
        if (batch->events[i].kind == GLI_EVENT_REGION ||
            batch->events[i].kind == GLI_EVENT_POOL_ALLOCATE)
            return true;
    }
    return false;
}

bool gli_first_uses_begin(GliFirstUses *uses, GliWork *work)
{
    const GliBatch *batch = &work->batch;

    if (!uses->thread) {
        uses->thread = batch->thread;
        uses->line_use = gli_line_use_places(uses->counter->line_use, batch->thread);
    }
    if (batch->thread != uses->thread || adds_overlay(batch) ||
        uses->switches > FREE_SWITCHES + batch->position / REFERENCES_A_SWITCH)
        return false;
    if (uses->last_meter + batch->reference_count >= METERS ||
        batch->position >> ERA_BITS != uses->era) {
        uses->era = batch->position >> ERA_BITS;
        gli_first_uses_flush(uses);
    }

    uses->next = 0;
    uses->change = work->log.changes;
    find_entries(uses, work);
    /* This is right for what is in a frame but in no variable. The others will be told. */
    for (const uint16_t *miss = work->misses, *end = miss + work->miss_count; miss < end; miss++) {
        const GliReference *reference = &batch->references[*miss];
        work->instances[*miss] = (GliInstance){reference->address, reference->size};
    }
    return true;
}

void gli_first_uses_take_stray(GliFirstUses *uses, size_t index)
{
    uses->entries[index] = STRAY;
    uses->probes[index] = NEVER_OPEN;
}

/* Meeting a reference whose entry is not open */

static bool is_on_stack(const GliFirstUses *uses, const GliReference *reference)
{
    return reference->address - uses->stack.start < uses->stack.size;
}

/* Counts a reference to a piece. Returns a meter for its repeats, or CLOSED. */
__attribute__((noinline)) static uint32_t count_slowly(GliFirstUses *uses, GliWork *work,
                                                       size_t index, const GliPiece *piece)
{
    GliObjectCounter *counter = uses->counter;
    const GliReference *reference = &work->batch.references[index];
    const GliInstance *instance = &(GliInstance){piece->start, piece->size};
    GliObjectTally *tally = gli_object_counter_tally(counter, piece->object, instance->size);
    uint64_t size =
        gli_object_tally_guess(tally, reference, instance, &counter->walks[reference->slot]);

    if (size) {
        gli_first_uses_flush(uses);
        gli_object_tally_fold(tally, size);
    }
    uint32_t cell = gli_object_tally_find_slowly(tally, reference, instance);
    if (work->levels[index]) {
        gli_work_assign(work, index, piece);
        gli_object_counter_add_miss(counter, reference->slot, piece->object, &tally->cells[cell],
                                    work->levels[index]);
    }
    if (uses->entries[index] % ROW != NEVER_OPEN &&
        gli_object_tally_only_counts(tally, reference, instance))
        return take_meter(uses, (Label){piece->object, cell, reference->size});
    gli_object_tally_add(tally, cell, reference);
    return CLOSED;
}

/* Any reference can be met in this way, which opens no entry. */
GLI_AVX2 __attribute__((noinline)) static void meet_odd(GliFirstUses *uses, GliWork *work,
                                                        GliBlockMap *blocks, size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    const GliCacheChange *last = work->log.changes + work->log.change_count;
    GliLineUse *line_use = uses->counter->line_use;

    if (uses->entries[index] == STRAY || !is_on_stack(uses, reference)) {
        count_slowly(uses, work, index, gli_block_map_at(blocks, reference->address));
    } else if (work->levels[index]) {
        gli_object_counter_tally(uses->counter, work->objects[index], work->instances[index].size);
        gli_object_counter_add_miss_at(uses->counter, work, index);
    }
    for (; uses->change < last && uses->change->reference <= index; uses->change++) {
        const GliCacheChange *change = uses->change;
        if (change->reference < index || !gli_line_use_follows(change))
            continue;
        if (change->kind != GLI_CHANGE_SPAN) {
            close_place(uses, change->place);
            uses->places[change->place].line = change->line;
            gli_line_places_fetch(uses->line_use, change->place, work->objects[index] + 1);
        }
        gli_line_use_go_on(line_use, uses->line_use, change, reference);
    }
    uses->line_use.used[work->log.places[index]] |= gli_line_use_mask(line_use, reference);
}

/* Counts a reference that is off the stack. Returns the same as count_slowly(). */
GLI_INLINE uint32_t look_up(GliFirstUses *uses, GliWork *work, GliBlockMap *blocks, size_t index,
                            Place *place)
{
    const GliReference *reference = &work->batch.references[index];
    const GliRecentPage *page = gli_block_map_page(blocks, reference->address);
    const bool has_one_piece = page->granule_bits == GLI_PAGE_BITS;
    const GliPiece *piece =
        has_one_piece ? page->pieces : gli_recent_page_at(page, reference->address);
    const GliInstance instance = {piece->start, piece->size};
    const uint32_t object = piece->object;
    const GliObjectTally *tally = &uses->counter->tallies[object];
    size_t cell = 0;
    bool serves_line = has_one_piece;

    if (!has_one_piece || !tally->only_count) {
        if (GLI_UNLIKELY(!gli_object_tally_find(tally, reference, &instance, &cell)))
            return count_slowly(uses, work, index, piece);
        serves_line =
            has_one_piece && gli_object_tally_ends_by(tally, place->line - instance.start);
    }
    if (work->levels[index]) {
        gli_work_assign(work, index, piece);
        gli_object_counter_add_miss(uses->counter, reference->slot, object, &tally->cells[cell],
                                    work->levels[index]);
    }
    const uint32_t meter = take_meter(uses, (Label){object, (uint32_t)cell, reference->size});
    if (serves_line)
        place->meter = meter;
    return meter;
}

GLI_AVX2 GLI_INLINE void meet(GliFirstUses *uses, GliWork *work, GliBlockMap *blocks, size_t index)
{
    const GliReference *reference = &work->batch.references[index];
    const size_t entry = uses->entries[index];
    const size_t number = entry / ROW;
    const bool missed = work->levels[index];

    if (GLI_UNLIKELY(entry % ROW == NEVER_OPEN) ||
        GLI_UNLIKELY(is_on_stack(uses, reference) && missed)) {
        meet_odd(uses, work, blocks, index);
        return;
    }
    Place *place = &uses->places[number];
    uint32_t meter = place->meter;
    if (missed) {
        close_place(uses, number);
        place->line = reference->address / LINE * LINE;
        meter = look_up(uses, work, blocks, index, place);
        gli_line_places_fetch(uses->line_use, number, work->objects[index] + 1);
    } else if (GLI_UNLIKELY(is_on_stack(uses, reference))) {
        meter = take_meter(uses, (Label){GLI_NONE});
    } else if (meter != CLOSED) {
        uses->counts[meter]++;
    } else {
        meter = look_up(uses, work, blocks, index, place);
    }
    uses->line_use.used[number] |= _bzhi_u64(UINT64_MAX, reference->size)
                                   << reference->address % LINE;
    uses->meters[entry] = (uint16_t)meter;
}

/* Running */

/* Returns the first reference from `i` on whose entry is not open. */
GLI_INLINE size_t count_repeats(GliFirstUses *uses, size_t i)
{
    /* All of a group's are loaded first, or each would wait for the count before it. */
    const volatile uint16_t *meters = uses->meters;

    for (;; i += GROUP) {
        size_t group[GROUP];
#pragma GCC unroll 8
        for (size_t next = 0; next < GROUP; next++)
            group[next] = meters[uses->probes[i + next]];
#pragma GCC unroll 8
        for (size_t next = 0; next < GROUP; next++) {
            if (GLI_UNLIKELY(group[next] == CLOSED))
                return i + next;
            uses->counts[group[next]]++;
        }
    }
}

static void change_stack(GliFirstUses *uses, GliInstance stack)
{
    close_lines(uses, uses->stack.start, uses->stack.start + uses->stack.size - 1);
    close_lines(uses, stack.start, stack.start + stack.size - 1);
    uses->stack = stack;
    uses->switches++;
}

GLI_AVX2 void gli_first_uses_run(GliFirstUses *uses, GliWork *work, GliBlockMap *blocks,
                                 GliInstance stack, size_t end)
{
    uint64_t first_changed;
    uint64_t last_changed;

    if (gli_block_map_take_changes(blocks, &first_changed, &last_changed))
        close_lines(uses, first_changed, last_changed);
    if (uses->next >= end)
        return;
    if (GLI_UNLIKELY(!gli_instances_equal(stack, uses->stack)))
        change_stack(uses, stack);

    const uint32_t covered = uses->probes[end];
    uses->probes[end] = NEVER_OPEN;
    for (size_t i = uses->next; (i = count_repeats(uses, i)) < end; i++)
        meet(uses, work, blocks, i);
    uses->probes[end] = covered;
    uses->next = end;
}
