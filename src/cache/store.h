/* The lines of one level. Private to the simulator.
 *
 * A line stays in its place, and a hit only stamps it with the store's clock. Every policy finds
 * its victim from stamps, so a hit costs one write whatever the policy. */
#pragma once

#include "cache/line.h"
#include "cache/model.h"

/* A tag is a line's address with these in its low bits, or 0 in an empty place. */
enum {
    GLI_TAG_VALID = 1,
    GLI_TAG_DIRTY = GLI_WRITE,
    GLI_TAG_FLAGS = GLI_TAG_VALID | GLI_TAG_DIRTY,
};

#define GLI_NOWHERE UINT32_MAX

/* Finds lines and victims in sets too wide to scan. */
typedef struct GliWideIndex GliWideIndex;

typedef struct {
    GliCacheLevel shape;
    unsigned line_shift;
    unsigned key_shift;
    bool masks_sets; /* the number of sets is a power of two */
    void *block;     /* holds the arrays */
    uint64_t *tags;
    uint32_t *keys;   /* see gli_store_key(); NULL in L1 */
    uint32_t *used;   /* the clock at the last use; 0 in an empty place */
    uint32_t *filled; /* the clock at the fill, under FIFO; otherwise the same array as `used` */
    uint32_t *spaces; /* NULL in a private level, whose lines are all in its thread's space */
    uint32_t clock;
    uint32_t first_space; /* of its first line */
    bool mixes_spaces;    /* it has had lines of another too */
    uint32_t line_count;
    uint64_t random;
    GliWideIndex *wide;
} GliStore;

void gli_store_init(GliStore *store, const GliCacheModel *model, uint32_t level);
void gli_store_clear(GliStore *store);

/* Renumbers the stamps if the clock could not take that many more ticks. */
void gli_store_reserve_ticks(GliStore *store, uint32_t ticks);

/* Ranks a set's stamps from 1, oldest first, and leaves 0 as it is. */
void gli_store_rank(const uint32_t *stamps, uint32_t ways, uint32_t *ranks);

/* Returns the line's place, or GLI_NOWHERE. Not a use. */
uint32_t gli_store_find(const GliStore *store, uint64_t line, uint32_t space);

/* The set's first empty place, or else the one that the policy gives up. */
uint32_t gli_store_choose(GliStore *store, uint32_t set);

void gli_store_remove(GliStore *store, uint32_t place);

static inline uint32_t gli_store_places(const GliStore *store)
{
    return store->shape.sets * store->shape.ways;
}

static inline uint64_t gli_tag_line(uint64_t tag)
{
    return tag & ~(uint64_t)GLI_TAG_FLAGS;
}

GLI_INLINE uint32_t gli_store_set_of(const GliStore *store, uint64_t line)
{
    uint64_t number = line >> store->line_shift;
    uint32_t sets = store->shape.sets;
    return (uint32_t)(store->masks_sets ? number & (sets - 1) : number % sets);
}

/* What tells a line from the others of its set, which are searched in half the memory that their
 * tags take. An empty place has 0, and so has a line whose key does not fit in 32 bits. */
GLI_INLINE uint64_t gli_store_key(const GliStore *store, uint64_t line)
{
    return (line >> store->key_shift) + 1;
}

void gli_wide_replace(GliStore *store, uint32_t place, uint64_t tag, uint32_t space);

/* Puts a line in a place, over whatever is there, as its first use. */
GLI_INLINE void gli_store_put(GliStore *store, uint32_t place, uint64_t tag, uint32_t space)
{
    if (store->wide)
        gli_wide_replace(store, place, tag, space);
    if (store->spaces) {
        store->first_space = store->line_count ? store->first_space : space;
        store->mixes_spaces |= space != store->first_space;
        store->spaces[place] = space;
    }
    if (store->keys) {
        uint64_t key = gli_store_key(store, tag);
        store->keys[place] = key <= UINT32_MAX ? (uint32_t)key : 0;
    }
    store->line_count += store->tags[place] == 0;
    store->tags[place] = tag;
    store->used[place] = store->filled[place] = ++store->clock;
}

/* Vector loads run past the end of a set, so the arrays have this many spare places. */
enum {
    GLI_STORE_SLACK = 8,
    GLI_STORE_MAX_SCAN = 32
};

GLI_AVX2 GLI_INLINE unsigned gli_match_four_tags(const uint64_t *tags, __m256i wanted)
{
    __m256i four = _mm256_loadu_si256((const __m256i *)tags);
    four = _mm256_or_si256(four, _mm256_set1_epi64x(GLI_TAG_DIRTY));
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(four, wanted)));
}

/* gli_store_find() for a set of at most GLI_STORE_MAX_SCAN ways. */
GLI_AVX2 static inline uint32_t gli_store_find_avx2(const GliStore *store, uint32_t set,
                                                    uint64_t line, uint32_t space)
{
    uint32_t ways = store->shape.ways;
    uint32_t first = set * ways;
    __m256i wanted = _mm256_set1_epi64x((long long)(line | GLI_TAG_FLAGS));
    uint32_t matches = 0;
#pragma GCC unroll 2
    for (uint32_t way = 0; way < ways; way += 8) {
        const uint64_t *tags = store->tags + first + way;
        matches |= (gli_match_four_tags(tags, wanted) | gli_match_four_tags(tags + 4, wanted) << 4)
                   << way;
    }
    for (matches = _bzhi_u32(matches, ways); matches; matches &= matches - 1) {
        uint32_t place = first + _tzcnt_u32(matches);
        if (!store->spaces || store->spaces[place] == space)
            return place;
    }
    return GLI_NOWHERE;
}

GLI_AVX2 GLI_INLINE unsigned gli_match_eight_keys(const uint32_t *keys, __m256i wanted)
{
    __m256i eight = _mm256_loadu_si256((const __m256i *)keys);
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(eight, wanted)));
}

/* Finds a line by its key, in a set of at most GLI_STORE_MAX_SCAN ways. It may fail to find one
 * whose key does not fit. */
GLI_AVX2 GLI_INLINE bool gli_store_find_key(const GliStore *store, uint64_t line, uint32_t space,
                                            size_t *place)
{
    const uint32_t ways = store->shape.ways;
    const size_t first = (size_t)gli_store_set_of(store, line) * ways;
    const uint64_t key = gli_store_key(store, line);
    const __m256i wanted = _mm256_set1_epi32((int)key);
    uint32_t matches = 0;

    if (GLI_UNLIKELY(key > UINT32_MAX))
        return false;
#pragma GCC unroll 2
    for (uint32_t way = 0; way < ways; way += 8)
        matches |= gli_match_eight_keys(store->keys + first + way, wanted) << way;
    for (matches = ways % 8 ? _bzhi_u32(matches, ways) : matches; matches; matches &= matches - 1) {
        *place = first + _tzcnt_u32(matches);
        if (!store->spaces || store->spaces[*place] == space)
            return true;
    }
    return false;
}

/* gli_store_find() for a set of at most GLI_STORE_MAX_SCAN ways, by its key if it can. */
GLI_AVX2 static inline uint32_t gli_store_search(const GliStore *store, uint32_t set, uint64_t line,
                                                 uint32_t space)
{
    size_t place;

    if (!store->keys || GLI_UNLIKELY(gli_store_key(store, line) > UINT32_MAX))
        return gli_store_find_avx2(store, set, line, space);
    return gli_store_find_key(store, line, space, &place) ? (uint32_t)place : GLI_NOWHERE;
}

/* gli_store_choose() for LRU or FIFO in a set of at most GLI_STORE_MAX_SCAN ways. */
GLI_AVX2 static inline uint32_t gli_store_choose_avx2(const GliStore *store, uint32_t set)
{
    uint32_t ways = store->shape.ways;
    const uint32_t *stamps = store->filled + set * ways;
    __m256i way = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i last_way = _mm256_set1_epi32((int)ways - 1);
    __m256i least = _mm256_set1_epi32(-1);
    /* The clock leaves five bits spare, so one minimum gives both the stamp and its way. */
    for (uint32_t i = 0; i < ways; i += 8) {
        __m256i keys = _mm256_slli_epi32(_mm256_loadu_si256((const __m256i *)(stamps + i)), 5);
        keys = _mm256_or_si256(keys, _mm256_or_si256(way, _mm256_cmpgt_epi32(way, last_way)));
        least = _mm256_min_epu32(least, keys);
        way = _mm256_add_epi32(way, _mm256_set1_epi32(8));
    }
    __m128i four = _mm_min_epu32(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
    __m128i two = _mm_min_epu32(four, _mm_shuffle_epi32(four, _MM_SHUFFLE(1, 0, 3, 2)));
    __m128i one = _mm_min_epu32(two, _mm_shuffle_epi32(two, _MM_SHUFFLE(2, 3, 0, 1)));
    return set * ways + ((uint32_t)_mm_cvtsi128_si32(one) & (GLI_STORE_MAX_SCAN - 1));
}
