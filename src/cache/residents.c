/* The run is cut into stretches of fewer visits than the least depth. Within one, a line that stays
 * in its place is visited only at its first use, since the others cannot be beyond any depth. Those
 * just note the time in the place, and at the stretch's end the visits are put in the order of
 * their last uses. */
#include "cache/residents.h"

#include "cache/saving.h"

#include <string.h>

enum {
    MOST_VISITS = 2048,
    LEAST_DEPTH = 16, /* below which there is nothing to gain */
    BLOCK = 8,
    LIST_SLACK = 4,
    LANES = sizeof(__m256i),
};

typedef struct {
    GliLineHistory *line; /* NULL until it is used, so that the rest of a large L1 costs nothing */
    GliVisit *visit;      /* of that line in this stretch */
    uint64_t address;     /* in that line */
} Place;

struct GliResidents {
    GliRecency *recency;
    uint32_t line;
    uint32_t place_count;
    uint32_t most_visits;
    bool hurries; /* otherwise every use is a visit */
    uint32_t thread;
    uint32_t space;
    Place *places;

    /* The stretch. */
    uint32_t *times; /* of each place's last use, or 0 */
    uint32_t next_time;
    uint32_t *used_places;
    uint32_t used_count;
    GliVisit *visits;
    uint32_t visit_count;
    uint32_t told_count; /* of visits that the recency has had */

    GliVisit no_visit; /* for places that have none */
};

/* What one run works with. */
typedef struct {
    GliResidents *residents;
    const GliLoggedRun *run;
    GliLineTable *lines;
    uint8_t *marks;
    uint32_t *evictors;
} Walk;

static void empty_places(GliResidents *residents)
{
    g_free(residents->places);
    residents->places = g_new0(Place, residents->place_count);
}

GliResidents *gli_residents_new(const GliCacheLevel *level, const GliDepths *depths)
{
    GliResidents *residents = g_new0(GliResidents, 1);
    residents->recency = gli_recency_new(level->line, depths);
    residents->line = level->line;
    residents->place_count = level->sets * level->ways;
    residents->hurries =
        depths->lines[0] >= LEAST_DEPTH && gli_fast_paths_allowed() && gli_has_avx2();
    residents->most_visits = CLAMP(depths->lines[0], LEAST_DEPTH, MOST_VISITS) - 1;
    residents->times = g_new0(uint32_t, residents->place_count);
    residents->next_time = 1;
    residents->used_places = g_new(uint32_t, residents->most_visits);
    residents->visits = g_new(GliVisit, residents->most_visits);
    empty_places(residents);
    return residents;
}

void gli_residents_free(GliResidents *residents)
{
    gli_recency_free(residents->recency);
    g_free(residents->places);
    g_free(residents->times);
    g_free(residents->used_places);
    g_free(residents->visits);
    g_free(residents);
}

size_t gli_residents_bytes(const GliResidents *residents)
{
    return gli_recency_bytes(residents->recency);
}

/* The recency must have had all its visits. */
static void end_stretch(GliResidents *residents)
{
    uint32_t *times = residents->times;
    Place *places = residents->places;

    for (const uint32_t *used = residents->used_places, *end = used + residents->used_count;
         used < end; used++) {
        const size_t place = *used;
        places[place].visit->time = times[place];
        places[place].visit = &residents->no_visit;
        times[place] = 0;
    }
    if (residents->hurries)
        gli_recency_reorder(residents->recency, residents->visits, residents->visit_count,
                            residents->next_time);
    gli_recency_make_room(residents->recency);
    residents->used_count = residents->visit_count = residents->told_count = 0;
    residents->next_time = 1;
}

static void tell_visits(const Walk *walk)
{
    GliResidents *residents = walk->residents;

    gli_recency_visit(residents->recency, residents->visits + residents->told_count,
                      residents->visit_count - residents->told_count, walk->marks);
    residents->told_count = residents->visit_count;
}

/* Ends a stretch that is nearly full. Returns how many more uses it can surely take. */
static uint32_t make_room(const Walk *walk)
{
    GliResidents *residents = walk->residents;

    if (residents->most_visits - residents->visit_count <= residents->most_visits / 8 ||
        residents->next_time + MOST_VISITS > GLI_MAX_VISIT_TIME) {
        tell_visits(walk);
        end_stretch(residents);
    }
    return residents->most_visits - residents->visit_count;
}

/* The part of the stretch that visits change, which a loop can keep in registers. */
typedef struct {
    GliLineView lines;
    Place *places;
    GliVisit *visit;
    uint32_t *used_place;
} Visitor;

GLI_INLINE Visitor start_visits(const Walk *walk)
{
    GliResidents *residents = walk->residents;
    return (Visitor){gli_line_table_view(walk->lines), residents->places,
                     residents->visits + residents->visit_count,
                     residents->used_places + residents->used_count};
}

GLI_INLINE void end_visits(GliResidents *residents, const Visitor *visitor)
{
    residents->visit_count = (uint32_t)(visitor->visit - residents->visits);
    residents->used_count = (uint32_t)(visitor->used_place - residents->used_places);
}

/* Returns the line's evictor. `time` is that of the place's previous use. A hit need not be told
 * from a miss: its line takes a wrong evictor, but is given the right one when it leaves. */
GLI_INLINE uint32_t add_visit(Visitor *visitor, size_t reference, uint32_t label, uint64_t address,
                              size_t number, uint32_t time)
{
    GliLineHistory *line = gli_line_view_cell(&visitor->lines, address, sizeof *line);
    Place *place = &visitor->places[number];

    if (GLI_LIKELY(place->line)) {
        place->line->evictor = label;
        place->visit->time = time;
    }
    *place = (Place){line, visitor->visit, address};
    visitor->visit->line = line;
    visitor->visit++->reference = (uint32_t)reference;
    *visitor->used_place = (uint32_t)number;
    visitor->used_place += time == 0;
    return line->evictor;
}

/* Returns the line's evictor if it was fetched. */
static uint32_t use_line(const Walk *walk, uint32_t reference, uint64_t address, uint32_t place,
                         bool is_fetched)
{
    GliResidents *residents = walk->residents;

    make_room(walk);
    uint32_t time = residents->times[place];
    residents->times[place] = residents->next_time++;
    if (time && !is_fetched && residents->hurries)
        return 0;

    Visitor visitor = start_visits(walk);
    uint32_t label = is_fetched ? walk->run->labels[reference] : 0;
    uint32_t evictor = add_visit(&visitor, reference, label, address, place, time);
    end_visits(residents, &visitor);
    return evictor;
}

/* Takes any reference, given the first change that is of no earlier one. Returns that for the next.
 */
static const GliCacheChange *use_lines(const Walk *walk, uint32_t reference,
                                       const GliCacheChange *change)
{
    const GliCacheLog *log = walk->run->log;
    const uint64_t first =
        walk->run->references[reference].address & -(uint64_t)walk->residents->line;
    bool has_begun = false;
    bool has_missed = false;

    for (; change < log->changes + log->change_count && change->reference == reference; change++) {
        bool is_fetch = gli_change_is_fetch(change);
        if (change->level > 0 || (!is_fetch && change->kind != GLI_CHANGE_SPAN))
            continue;
        if (!has_begun && change->line != first)
            use_line(walk, reference, first, log->places[reference], false);
        has_begun = true;

        uint32_t evictor = use_line(walk, reference, change->line, change->place, is_fetch);
        if (is_fetch && !has_missed)
            walk->evictors[reference] = evictor;
        has_missed |= is_fetch;
    }
    if (!has_begun)
        use_line(walk, reference, first, log->places[reference], false);
    return change;
}

GLI_INLINE uint32_t swap_time(uint32_t *times, size_t place, uint32_t time)
{
    const uint32_t earlier = times[place];
    times[place] = time;
    return earlier;
}

/* Notes the times of some references, and gives the time that each found in its place. */
GLI_INLINE void note_times(GliResidents *residents, const uint32_t *places, size_t count,
                           uint32_t *earlier)
{
    uint32_t *times = residents->times;
    uint32_t time = residents->next_time;

    for (const uint32_t *end = places + count / BLOCK * BLOCK; places < end;
         places += BLOCK, earlier += BLOCK, time += BLOCK) {
#pragma GCC unroll 8
        for (uint32_t i = 0; i < BLOCK; i++)
            earlier[i] = swap_time(times, places[i], time + i);
    }
    for (uint32_t i = 0; i < count % BLOCK; i++)
        earlier[i] = swap_time(times, places[i], time + i);
    residents->next_time += (uint32_t)count;
}

/* A bit for each of LANES references that missed, or is its place's first in the stretch. */
GLI_AVX2 GLI_INLINE uint64_t find_visits(const uint32_t *earlier, const uint8_t *levels)
{
    const __m256i zero = _mm256_setzero_si256();
    const __m256i *times = (const __m256i *)earlier;
    /* These saturate, so that only a time of 0 becomes a byte of 0. */
    __m256i bytes = _mm256_packs_epi16(
        _mm256_packs_epi32(_mm256_loadu_si256(times), _mm256_loadu_si256(times + 1)),
        _mm256_packs_epi32(_mm256_loadu_si256(times + 2), _mm256_loadu_si256(times + 3)));
    __m256i misses = _mm256_cmpgt_epi8(_mm256_loadu_si256((const __m256i *)levels), zero);

    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(_mm256_cmpeq_epi8(bytes, zero), misses));
}

/* Appends `first` plus the number of each bit that is set, and returns the list's new end. It
 * writes past that, so that a few bits take no branch. */
GLI_AVX2 GLI_INLINE uint32_t *list_bits(uint32_t *list, uint64_t bits, uint32_t first)
{
    uint32_t *end = list + __builtin_popcountll(bits);

    do {
#pragma GCC unroll 4
        for (int i = 0; i < LIST_SLACK; i++, bits = _blsr_u64(bits))
            *list++ = first + (uint32_t)_tzcnt_u64(bits);
    } while (bits);
    return end;
}

/* Lists which of some references need a visit, without a branch on each. Returns the list's end. */
GLI_AVX2 GLI_INLINE uint32_t *list_visitors(uint32_t *list, const uint32_t *earlier,
                                            const uint8_t *levels, size_t count)
{
    for (size_t i = 0; i < count; i += 2 * (size_t)LANES) {
        uint64_t bits = find_visits(earlier + i, levels + i) |
                        find_visits(earlier + i + LANES, levels + i + LANES) << LANES;
        list = list_bits(list, _bzhi_u64(bits, (unsigned)MIN(count - i, 64)), (uint32_t)i);
    }
    return list;
}

/* Takes references that each lie in one line, and for which there is room. */
GLI_AVX2 static void use_places(const Walk *walk, const uint8_t *levels, size_t first, size_t count)
{
    const GliReference *references = walk->run->references;
    const uint32_t *places = walk->run->log->places;
    const uint32_t *labels = walk->run->labels;
    uint32_t *evictors = walk->evictors;
    uint32_t earlier[MOST_VISITS + 2 * LANES];
    uint32_t visitors[MOST_VISITS + LIST_SLACK];

    note_times(walk->residents, places + first, count, earlier);
    const uint32_t *last = list_visitors(visitors, earlier, levels + first, count);
    Visitor visitor = start_visits(walk);
    for (const uint32_t *next = visitors; next < last; next++) {
        const size_t i = first + *next;
        evictors[i] =
            add_visit(&visitor, i, labels[i], references[i].address, places[i], earlier[*next]);
    }
    end_visits(walk->residents, &visitor);
}

static void hurry(const Walk *walk)
{
    const GliLoggedRun *run = walk->run;
    const GliCacheLog *log = run->log;
    uint8_t levels[GLI_MAX_LOGGED_RUN + 2 * LANES]; /* with room for vectors to run over */
    size_t next = 0;

    memcpy(levels, run->levels, run->count);
    for (size_t i = 0; i <= log->spanner_count; i++) {
        const size_t end = i < log->spanner_count ? log->spanners[i].reference : run->count;
        for (size_t length; next < end; next += length) {
            length = make_room(walk);
            length = MIN(length, end - next);
            use_places(walk, levels, next, length);
        }
        if (i < log->spanner_count)
            use_lines(walk, (uint32_t)next++, log->changes + log->spanners[i].first_change);
    }
}

void gli_residents_run(GliResidents *residents, const GliLoggedRun *run, uint8_t *marks,
                       uint32_t *evictors)
{
    const Walk walk = {residents, run, gli_recency_lines(residents->recency, run->space), marks,
                       evictors};

    /* The places of another thread hold other lines. */
    if (run->thread != residents->thread || run->space != residents->space)
        end_stretch(residents);
    residents->thread = run->thread;
    residents->space = run->space;

    if (residents->hurries) {
        hurry(&walk);
    } else {
        const GliCacheChange *change = run->log->changes;
        for (uint32_t i = 0; i < run->count; i++)
            change = use_lines(&walk, i, change);
    }
    tell_visits(&walk);
}

void gli_residents_end_space(GliResidents *residents, uint32_t space)
{
    end_stretch(residents);
    empty_places(residents);
    gli_recency_end_space(residents->recency, space);
}

void gli_residents_save(GliResidents *residents, GString *saved)
{
    end_stretch(residents);
    gli_recency_save(residents->recency, saved);
    GLI_SAVE(saved, residents->space);
    for (uint32_t i = 0; i < residents->place_count; i++) {
        bool has_line = residents->places[i].line != NULL;
        GLI_SAVE(saved, has_line);
        GLI_SAVE(saved, residents->places[i].address);
    }
}

void gli_residents_restore(GliResidents *residents, const char **next)
{
    gli_recency_restore(residents->recency, next);
    GLI_RESTORE(next, residents->space);
    for (Place *place = residents->places; place < residents->places + residents->place_count;
         place++) {
        bool has_line;
        uint64_t address;
        GLI_RESTORE(next, has_line);
        GLI_RESTORE(next, address);
        if (has_line) {
            GliLineTable *lines = gli_recency_lines(residents->recency, residents->space);
            *place = (Place){gli_line_table_cell(lines, address, sizeof *place->line),
                             &residents->no_visit, address};
        }
    }
}
