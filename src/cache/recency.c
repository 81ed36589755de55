/* Every visit gives its line the next stamp, and a bitmap says which stamps are still some line's
 * latest. Each depth has a bound: the stamp of the last line that is within it. A visit to a line
 * with an earlier stamp is beyond the depth, and moves the bound on to the next live stamp.
 *
 * It starts as if lines that are never visited filled the greatest depth. When the stamps run out,
 * those within that depth are renumbered, and the others forgotten. */
#include "cache/recency.h"

#include <string.h>

enum {
    UNUSED = 0,
    FORGOTTEN = 1,
    FIRST_STAMP = 64, /* so that those two have a word to themselves, which nothing reads */
    MIN_STAMPS = 1 << 16,
    STAMPS_A_CELL = 8,
    MAX_STAMPS = 1 << 30,
    /* Programs cross a small depth at random, so its bound is kept without a branch. */
    GREATEST_SMALL_DEPTH = 1 << 15,
    MAX_SMALL_DEPTHS = 2,
};

struct GliRecency {
    GHashTable *tables;
    uint32_t line;
    GliDepths depths;
    uint32_t small_count; /* of the first depths */
    uint32_t greatest_depth;
    bool avx2;

    uint64_t *live; /* stamps that are yet to be given count as live */
    uint32_t next;
    uint32_t limit;
    uint32_t bounds[GLI_MAX_DEPTHS];
    uint32_t large_bound; /* the latest of those of the other depths, or UNUSED */
};

static void start_stamps(GliRecency *recency, size_t cells)
{
    recency->next = FIRST_STAMP + recency->greatest_depth;
    recency->limit =
        recency->next +
        (uint32_t)MIN(MIN_STAMPS + recency->greatest_depth + STAMPS_A_CELL * cells, MAX_STAMPS);
    size_t size = (recency->limit / 64 + 1) * sizeof *recency->live;
    recency->live = memset(g_realloc(recency->live, size), UINT8_MAX, size);

    recency->large_bound = UNUSED;
    for (uint32_t i = 0; i < recency->depths.count; i++) {
        recency->bounds[i] = recency->next - recency->depths.lines[i];
        if (i >= recency->small_count)
            recency->large_bound = MAX(recency->large_bound, recency->bounds[i]);
    }
}

GliRecency *gli_recency_new(uint32_t line, const GliDepths *depths)
{
    GliRecency *recency = g_new0(GliRecency, 1);
    recency->tables = gli_line_tables_new();
    recency->line = line;
    recency->depths = *depths;
    recency->avx2 = gli_fast_paths_allowed() && gli_has_avx2();
    for (uint32_t i = 0; i < depths->count; i++)
        recency->greatest_depth = MAX(recency->greatest_depth, depths->lines[i]);
    while (recency->avx2 && recency->small_count < MIN(depths->count, MAX_SMALL_DEPTHS) &&
           depths->lines[recency->small_count] <= GREATEST_SMALL_DEPTH)
        recency->small_count++;
    start_stamps(recency, 0);
    return recency;
}

void gli_recency_free(GliRecency *recency)
{
    g_hash_table_unref(recency->tables);
    g_free(recency->live);
    g_free(recency);
}

GliLineTable *gli_recency_lines(GliRecency *recency, uint32_t space)
{
    return gli_line_tables_get(recency->tables, space, recency->line, sizeof(GliLineHistory));
}

GliLineTable *gli_recency_known_lines(const GliRecency *recency, uint32_t space)
{
    return g_hash_table_lookup(recency->tables, GUINT_TO_POINTER(space));
}

void gli_recency_end_space(GliRecency *recency, uint32_t space)
{
    g_hash_table_remove(recency->tables, GUINT_TO_POINTER(space));
}

size_t gli_recency_bytes(const GliRecency *recency)
{
    return recency->limit / 8 + gli_line_tables_bytes(recency->tables);
}

/* A bitmap, in which to find how many bits are set before one. */
typedef struct {
    const uint64_t *words;
    uint32_t *before; /* each word */
} Ranks;

/* Counts on from `count`, and returns where that ends. */
GLI_INLINE uint32_t count_ranks(Ranks ranks, size_t word_count, uint32_t count)
{
    for (size_t word = 0; word < word_count; word++) {
        ranks.before[word] = count;
        count += (uint32_t)__builtin_popcountll(ranks.words[word]);
    }
    return count;
}

GLI_INLINE uint32_t rank_of(Ranks ranks, uint32_t bit)
{
    uint64_t earlier = ranks.words[bit / 64] & ((UINT64_C(1) << bit % 64) - 1);
    return ranks.before[bit / 64] + (uint32_t)__builtin_popcountll(earlier);
}

/* Returns the number of cells. */
GLI_INLINE size_t renumber_table(const GliLineTable *table, Ranks ranks, uint32_t oldest)
{
    const uint32_t forgotten = rank_of(ranks, oldest);

    for (size_t page = 0; page < table->capacity; page++) {
        GliLineHistory *lines = table->pages[page].cells;
        for (unsigned i = 0; lines && i < GLI_PAGE_LINES; i++) {
            uint32_t stamp = lines[i].stamp;
            lines[i].stamp = stamp >= oldest ? FIRST_STAMP + rank_of(ranks, stamp) - forgotten
                                             : MIN(stamp, FORGOTTEN);
        }
    }
    return table->page_count * GLI_PAGE_LINES;
}

GLI_INLINE void renumber_tables(GliRecency *recency)
{
    const size_t word_count = recency->next / 64 + 1;
    g_autofree uint32_t *before = g_new(uint32_t, word_count);
    const Ranks ranks = {recency->live, before};
    uint32_t oldest = recency->next;
    size_t cells = 0;

    count_ranks(ranks, word_count, 0);
    for (uint32_t i = 0; i < recency->depths.count; i++)
        oldest = MIN(oldest, recency->bounds[i]);
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, recency->tables);
    for (void *table; g_hash_table_iter_next(&tables, NULL, &table);)
        cells += renumber_table(table, ranks, oldest);
    start_stamps(recency, cells);
}

/* For popcnt. */
GLI_AVX2 static void renumber_with_avx2(GliRecency *recency)
{
    renumber_tables(recency);
}

static void renumber(GliRecency *recency)
{
    if (recency->avx2)
        renumber_with_avx2(recency);
    else
        renumber_tables(recency);
}

void gli_recency_make_room(GliRecency *recency)
{
    if (recency->next + GLI_MAX_VISITS >= recency->limit)
        renumber(recency);
}

/* Once the stamps are renumbered, the bitmap and the bounds follow from the depths. */
void gli_recency_save(GliRecency *recency, GString *saved)
{
    renumber(recency);
    gli_line_tables_save(recency->tables, saved);
}

void gli_recency_restore(GliRecency *recency, const char **next)
{
    start_stamps(recency, gli_line_tables_restore(recency->tables, next));
}

/* The first from this one on. */
GLI_INLINE size_t next_live(const uint64_t *live, size_t stamp)
{
    uint64_t later = live[stamp / 64] >> stamp % 64;

    while (GLI_UNLIKELY(!later)) {
        stamp = (stamp | 63) + 1;
        later = live[stamp / 64];
    }
    return stamp + (unsigned)__builtin_ctzll(later);
}

/* Moves their bounds for a line that has lost its stamp, and returns the marks. */
GLI_INLINE unsigned cross_large_depths(GliRecency *recency, uint32_t stamp)
{
    unsigned marks = stamp == UNUSED ? GLI_MARK_FIRST_USE : 0;

    recency->large_bound = UNUSED;
    for (uint32_t i = recency->small_count; i < recency->depths.count; i++) {
        bool is_beyond = stamp < recency->bounds[i];
        recency->bounds[i] = (uint32_t)next_live(recency->live, recency->bounds[i] + is_beyond);
        recency->large_bound = MAX(recency->large_bound, recency->bounds[i]);
        marks |= is_beyond * GLI_MARK_BEYOND << i;
    }
    return marks;
}

GLI_INLINE void take_visits(GliRecency *recency, const GliVisit *visit, const GliVisit *end,
                            uint8_t *marks, unsigned small_count)
{
    uint64_t *live = recency->live;
    uint32_t next = recency->next;
    size_t bounds[MAX_SMALL_DEPTHS] = {recency->bounds[0], recency->bounds[1]};

    for (; visit < end; visit++) {
        const size_t stamp = visit->line->stamp;
        size_t beyond = 0;

        visit->line->stamp = next++;
        live[stamp / 64] &= ~(UINT64_C(1) << stamp % 64);
#pragma GCC unroll 2
        for (unsigned i = small_count; i-- > 0;) {
            size_t is_beyond = stamp < bounds[i];
            beyond = 2 * beyond + is_beyond;
            bounds[i] = next_live(live, bounds[i] + is_beyond);
        }
        if (small_count)
            marks[visit->reference] |= (uint8_t)(beyond * GLI_MARK_BEYOND);
        if (GLI_UNLIKELY(stamp <= recency->large_bound))
            marks[visit->reference] |= (uint8_t)cross_large_depths(recency, (uint32_t)stamp);
    }
    recency->next = next;
    for (unsigned i = 0; i < small_count; i++)
        recency->bounds[i] = (uint32_t)bounds[i];
}

GLI_AVX2 static void visit_with_avx2(GliRecency *recency, const GliVisit *visits,
                                     const GliVisit *end, uint8_t *marks)
{
    if (recency->small_count == 2)
        take_visits(recency, visits, end, marks, 2);
    else if (recency->small_count == 1)
        take_visits(recency, visits, end, marks, 1);
    else
        take_visits(recency, visits, end, marks, 0);
}

void gli_recency_visit(GliRecency *recency, const GliVisit *visits, size_t count, uint8_t *marks)
{
    if (recency->avx2)
        visit_with_avx2(recency, visits, visits + count, marks);
    else
        take_visits(recency, visits, visits + count, marks, 0);
}

/* Strikes out the times of visits whose lines had later ones, and makes their stamps live again. */
GLI_INLINE void drop_repeats(GliRecency *recency, const GliVisit *visits, uint32_t first,
                             uint64_t *times)
{
    for (size_t word = first / 64; word <= recency->next / 64; word++) {
        uint64_t dead =
            ~recency->live[word] & (word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX);
        recency->live[word] |= dead;
        for (; dead; dead &= dead - 1) {
            uint32_t time = visits[word * 64 + (size_t)__builtin_ctzll(dead) - first].time;
            times[time / 64] ^= UINT64_C(1) << time % 64;
        }
    }
}

GLI_AVX2 void gli_recency_reorder(GliRecency *recency, const GliVisit *visits, size_t count,
                                  uint32_t end_time)
{
    uint64_t times[GLI_MAX_VISIT_TIME / 64 + 1];
    uint32_t before[G_N_ELEMENTS(times)];
    const Ranks ranks = {times, before};
    const size_t word_count = end_time / 64 + 1;
    const uint32_t first = recency->next - (uint32_t)count;

    memset(times, 0, word_count * sizeof *times);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        times[visits[i].time / 64] |= UINT64_C(1) << visits[i].time % 64;
    drop_repeats(recency, visits, first, times);
    recency->next = count_ranks(ranks, word_count, first);
    /* A repeated line's last visit overwrites what the others give it. */
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        visits[i].line->stamp = rank_of(ranks, visits[i].time);
}
