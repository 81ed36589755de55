/* Every use of a line takes the next stamp. A stamp is live until its line is used again, so a
 * distance is the number of live stamps after the line's own.
 *
 * The latest 64 stamps are the bits of one word, the window, where counting is one instruction;
 * most distances are settled there. Older stamps retire into a bitmap, beside a tree that counts
 * how many have died. When the stamps run out, the live ones are renumbered from the start.
 *
 * Near and far uses are settled in loops of their own, so that the choice between the window and
 * the bitmap, which no processor can predict, needs no branch. */
#include "cache/reuse.h"

#include "cache/line-table.h"
#include "cache/model.h"
#include "cache/saving.h"

#include <string.h>

enum {
    UNUSED = 0,
    FORGOTTEN = 1, /* the stamp of a line beyond the horizon */
    FIRST_STAMP = 64,
    WINDOW = 64,
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    MAX_FANS = 7,
    CHUNK = 1024,
    MAX_CHUNK = 2 * CHUNK + GLI_CACHE_MAX_SPAN,
    MIN_STAMPS = 1 << 16,
    STAMPS_A_CELL = 8,
};

#define MAX_STAMPS ((size_t)1 << 31)

/* For each of sixteen siblings, how many stamps have died under those before it. */
typedef struct {
    uint32_t before[FAN];
} Fan;

struct GliReuse {
    GHashTable *tables; /* of each line's stamp */
    uint32_t line;
    uint32_t horizon;
    bool avx2;

    uint32_t clock; /* the next stamp */
    uint32_t stamp_limit;
    uint32_t live;
    uint64_t window;                 /* bit N is stamp clock - 1 - N */
    uint64_t later_than[WINDOW + 1]; /* masks for the window, by age */
    uint64_t all_but[WINDOW + 1];

    /* Stamp N is bit 63 - N % 64 of word N / 64. */
    uint64_t *words;
    uint32_t *retired_before; /* for each word, how many stamps retired alive before it */
    uint32_t retired;
    Fan *tree[MAX_FANS];
    unsigned depth;
};

/* Of the live stamps in its word, how many are this one or earlier. */
GLI_INLINE uint32_t rank_in_word(const uint64_t *words, uint32_t stamp)
{
    return (uint32_t)__builtin_popcountll(words[stamp / 64] >> (63 - stamp % 64));
}

/* Kills a retired stamp. Returns how many live stamps there were up to it, itself included. */
GLI_INLINE uint32_t kill_retired(GliReuse *reuse, uint32_t stamp, unsigned depth)
{
    static const uint32_t STEP[2 * FAN] = {[FAN] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    uint32_t index = stamp / 64;
    uint32_t rank = reuse->retired_before[index] + rank_in_word(reuse->words, stamp);
    reuse->words[index] ^= (uint64_t)1 << (63 - stamp % 64);
#pragma GCC unroll 7
    for (unsigned level = 0; level < MAX_FANS; level++, index >>= FAN_BITS) {
        if (level == depth)
            break;
        uint32_t *before = reuse->tree[level][index >> FAN_BITS].before;
        const uint32_t *ones_after = STEP + FAN - 1 - index % FAN;
        rank -= before[index % FAN];
        for (unsigned sibling = 0; sibling < FAN; sibling++)
            before[sibling] += ones_after[sibling];
    }
    return rank;
}

/* Takes away a line's stamp, which is not in the window, and returns the distance of that use. */
GLI_INLINE uint32_t take_stamp(GliReuse *reuse, uint32_t stamp, uint32_t *live, unsigned depth)
{
    if (GLI_LIKELY(stamp >= FIRST_STAMP))
        return *live - kill_retired(reuse, stamp, depth);
    ++*live;
    return stamp == UNUSED ? GLI_REUSE_FIRST_USE : GLI_REUSE_BEYOND;
}

/* The uses of lines that some references make. */
typedef struct {
    uint32_t *cells[MAX_CHUNK];
    uint32_t distances[MAX_CHUNK];
    uint16_t further[MAX_CHUNK]; /* the uses that are not the first of their reference */
    uint32_t use_count;
    uint32_t further_count;
} Chunk;

static void free_bitmap(GliReuse *reuse)
{
    g_free(reuse->words);
    g_free(reuse->retired_before);
    for (unsigned level = 0; level < reuse->depth; level++)
        g_free(reuse->tree[level]);
}

/* Retires that many live stamps at once, while the window is empty. */
static void add_stamps(GliReuse *reuse, uint32_t count)
{
    uint32_t word = (reuse->clock - WINDOW) / 64;

    for (uint32_t done = 0; done < count; done += 64, word++) {
        reuse->words[word] = UINT64_MAX << (64 - MIN(count - done, 64));
        reuse->retired_before[word] = reuse->retired + done;
    }
    reuse->retired += count;
    reuse->clock = word * 64 + WINDOW;
}

/* Starts a bitmap whose first `live` stamps are live, and leaves the window empty. */
static void start_bitmap(GliReuse *reuse, size_t cells)
{
    reuse->stamp_limit = MIN(MIN_STAMPS + STAMPS_A_CELL * (cells + reuse->live), MAX_STAMPS);
    uint32_t word_count = reuse->stamp_limit / 64 + 1;
    reuse->words = g_new0(uint64_t, word_count);
    reuse->retired_before = g_new0(uint32_t, word_count);
    reuse->depth = 0;
    for (uint32_t last = word_count - 1; last > 0; last >>= FAN_BITS)
        reuse->tree[reuse->depth++] = g_new0(Fan, (last >> FAN_BITS) + 1);

    reuse->retired = 0;
    reuse->window = 0;
    reuse->clock = FIRST_STAMP + WINDOW;
    add_stamps(reuse, reuse->live);
}

GliReuse *gli_reuse_new(uint32_t line, uint32_t horizon)
{
    GliReuse *reuse = g_new0(GliReuse, 1);
    reuse->tables = gli_line_tables_new();
    reuse->line = line;
    reuse->horizon = MIN(horizon, GLI_REUSE_MAX_HORIZON);
    for (unsigned age = 0; age <= WINDOW; age++) {
        uint64_t bit = age < WINDOW ? (uint64_t)1 << age : 0;
        reuse->later_than[age] = bit - 1;
        reuse->all_but[age] = ~bit;
    }
    gli_reuse_set_fast_paths(reuse, gli_fast_paths_allowed());
    start_bitmap(reuse, 0);
    return reuse;
}

void gli_reuse_free(GliReuse *reuse)
{
    if (!reuse)
        return;
    free_bitmap(reuse);
    g_hash_table_unref(reuse->tables);
    g_free(reuse);
}

void gli_reuse_set_fast_paths(GliReuse *reuse, bool enabled)
{
    reuse->avx2 = enabled && gli_has_avx2();
}

void gli_reuse_end_space(GliReuse *reuse, uint32_t space)
{
    g_hash_table_remove(reuse->tables, GUINT_TO_POINTER(space));
}

/* Needs `retired_before` to count the live stamps. Returns the number of cells. */
static size_t renumber_table(const GliReuse *reuse, GliLineTable *table, uint32_t excess)
{
    for (size_t i = 0; i < table->capacity; i++) {
        uint32_t *stamps = table->pages[i].cells;
        for (unsigned line = 0; stamps && line < GLI_PAGE_LINES; line++) {
            uint32_t stamp = stamps[line];
            if (stamp < FIRST_STAMP)
                continue;
            uint32_t rank = reuse->retired_before[stamp / 64] + rank_in_word(reuse->words, stamp);
            stamps[line] = rank > excess ? FIRST_STAMP + rank - excess - 1 : FORGOTTEN;
        }
    }
    return table->page_count * GLI_PAGE_LINES;
}

static void renumber(GliReuse *reuse)
{
    for (uint32_t bit = 0; bit < WINDOW; bit++) {
        uint32_t stamp = reuse->clock - 1 - bit;
        reuse->words[stamp / 64] |= (reuse->window >> bit & 1) << (63 - stamp % 64);
    }
    uint32_t live = 0;
    for (uint32_t word = 0; word <= reuse->clock / 64; word++) {
        reuse->retired_before[word] = live;
        live += (uint32_t)__builtin_popcountll(reuse->words[word]);
    }

    reuse->live = MIN(live, reuse->horizon);
    size_t cells = 0;
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, reuse->tables);
    for (void *table; g_hash_table_iter_next(&tables, NULL, &table);)
        cells += renumber_table(reuse, table, live - reuse->live);
    free_bitmap(reuse);
    start_bitmap(reuse, cells);
}

/* Once the stamps are renumbered, the bitmap follows from their number. */
void gli_reuse_save(GliReuse *reuse, GString *saved)
{
    renumber(reuse);
    GLI_SAVE(saved, reuse->live);
    gli_line_tables_save(reuse->tables, saved);
}

void gli_reuse_restore(GliReuse *reuse, const char **next)
{
    GLI_RESTORE(next, reuse->live);
    size_t cells = gli_line_tables_restore(reuse->tables, next);
    free_bitmap(reuse);
    start_bitmap(reuse, cells);
}

/* Returns how many references the chunk took. */
GLI_INLINE size_t find_cells(GliLineTable *table, uint32_t line, const GliReference *references,
                             size_t count, Chunk *chunk)
{
    uint32_t **cell = chunk->cells;
    const GliReference *next = references;
    const GliReference *end = references + MIN(count, CHUNK);
    GliLineView view = gli_line_table_view(table);
    chunk->further_count = 0;
    for (; next < end; next++) {
        *cell++ = gli_line_view_cell(&view, next->address, sizeof **cell);
        if (GLI_LIKELY(!gli_spans_lines(next->address, next->size, line)))
            continue;
        GliLineRange lines = gli_line_range(next->address, next->size, line);
        for (uint32_t i = 1; i < lines.count; i++) {
            chunk->further[chunk->further_count++] = (uint16_t)(cell - chunk->cells);
            *cell++ = gli_line_view_cell(&view, lines.first + (uint64_t)i * line, sizeof **cell);
        }
        if (chunk->further_count > CHUNK)
            end = next + 1;
    }
    chunk->use_count = (uint32_t)(cell - chunk->cells);
    return (size_t)(next - references);
}

/* Finds how many uses ago each line was last used, less one, or WINDOW if it is too far for the
 * window. Returns a bit for each of those. Does a whole window's worth, to be vectorised. */
GLI_INLINE uint64_t find_ages(const uint32_t *stamps, uint32_t clock, uint8_t *ages)
{
    for (uint32_t i = 0; i < WINDOW; i++)
        ages[i] = (uint8_t)MIN(clock - 1 + i - stamps[i], WINDOW);
    uint64_t far = 0;
    for (unsigned i = 0; i < WINDOW; i += sizeof(__m128i)) {
        __m128i some = _mm_loadu_si128((const __m128i *)(ages + i));
        far |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_set1_epi8(WINDOW))) << i;
    }
    return far;
}

/* Moves the window over some uses. The distances of far ones are left for later. */
GLI_INLINE void settle_near(GliReuse *reuse, const uint8_t *ages, size_t count, uint32_t *distances)
{
    uint64_t window = reuse->window;
    uint64_t retired = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        distances[i] = (uint32_t)__builtin_popcountll(window & reuse->later_than[ages[i]]);
        window &= reuse->all_but[ages[i]];
        retired = 2 * retired + (window >> 63);
        window = 2 * window + 1;
    }
    uint32_t first_retired = reuse->clock - WINDOW;
    reuse->window = window;
    reuse->clock += (uint32_t)count;
    if (first_retired % 64 == 0)
        reuse->retired_before[first_retired / 64] = reuse->retired;
    reuse->words[first_retired / 64] |= retired << -reuse->clock % 64;
    reuse->retired += (uint32_t)__builtin_popcountll(retired);
}

/* The window has moved on since these uses, but only ever kills stamps later than theirs. */
GLI_INLINE void settle_far(GliReuse *reuse, const uint32_t *stamps, uint64_t far,
                           uint32_t *distances)
{
    uint32_t live = reuse->live;
    unsigned depth = reuse->depth;
    for (; far; far &= far - 1) {
        size_t i = (size_t)__builtin_ctzll(far);
        distances[i] = take_stamp(reuse, stamps[i], &live, depth);
    }
    reuse->live = live;
}

/* Takes the uses in steps, each short enough that the stamps which it retires fall in one word. */
GLI_INLINE void settle(GliReuse *reuse, Chunk *chunk)
{
    uint32_t stamps[WINDOW] = {0};
    uint8_t ages[WINDOW];
    for (size_t use = 0, count; use < chunk->use_count; use += count) {
        uint32_t clock = reuse->clock;
        uint32_t *const *cells = chunk->cells + use;
        count = MIN(64 - clock % 64, chunk->use_count - use);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            stamps[i] = *cells[i];
            *cells[i] = clock + (uint32_t)i;
        }
        uint64_t far = find_ages(stamps, clock, ages) & UINT64_MAX >> -count % 64;
        settle_near(reuse, ages, count, chunk->distances + use);
        settle_far(reuse, stamps, far, chunk->distances + use);
    }
}

static void give_distances(const Chunk *chunk, uint32_t *distances)
{
    uint32_t use = 0;
    for (uint32_t i = 0; i < chunk->further_count; i++) {
        uint32_t further = chunk->further[i];
        memcpy(distances, chunk->distances + use, (further - use) * sizeof *distances);
        distances += further - use;
        distances[-1] = MAX(distances[-1], chunk->distances[further]);
        use = further + 1;
    }
    memcpy(distances, chunk->distances + use, (chunk->use_count - use) * sizeof *distances);
}

GLI_INLINE void run(GliReuse *reuse, GliLineTable *table, const GliReference *references,
                    size_t count, uint32_t *distances)
{
    Chunk chunk;
    for (size_t done = 0; done < count;) {
        if (reuse->clock + MAX_CHUNK > reuse->stamp_limit)
            renumber(reuse);
        size_t taken = find_cells(table, reuse->line, references + done, count - done, &chunk);
        settle(reuse, &chunk);
        give_distances(&chunk, distances + done);
        done += taken;
    }
}

GLI_AVX2 __attribute__((flatten)) static void run_avx2(GliReuse *reuse, GliLineTable *table,
                                                       const GliReference *references, size_t count,
                                                       uint32_t *distances)
{
    run(reuse, table, references, count, distances);
}

void gli_reuse_run(GliReuse *reuse, uint32_t space, const GliReference *references, size_t count,
                   uint32_t *distances)
{
    if (count == 0)
        return;
    GliLineTable *table = gli_line_tables_get(reuse->tables, space, reuse->line, sizeof(uint32_t));
    if (reuse->avx2)
        run_avx2(reuse, table, references, count, distances);
    else
        run(reuse, table, references, count, distances);
}
