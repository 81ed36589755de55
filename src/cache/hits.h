/* The fast path for plain hits: references that lie in one line of L1, which is where its hint
 * says, and need not make it dirty. Private to this folder. */
#pragma once

#include "cache/hierarchy.h"

enum {
    GLI_PROBES = 1024,
    GLI_PROBE_MIN_LINE = 8, /* the test for a hit needs a third low bit */
    /* The flags of a reference that spans lines, and after the last. No line has the higher. */
    GLI_PROBE_STOPS = GLI_PROBE_MIN_LINE / 2,
    GLI_PROBE_NO_TAG = GLI_PROBE_STOPS | GLI_TAG_VALID,
};

/* What to look for, worked out ahead for some references, eight at a time. */
typedef struct {
    _Alignas(sizeof(__m256i)) uint64_t tags[GLI_PROBES + 1]; /* dirty for a write */
    uint32_t hints[GLI_PROBES + 1];
} GliProbes;

/* Neighbouring lines never share a hint, and seldom do those a power of two apart. */
static inline uint32_t gli_hint_of(uint64_t address, unsigned line_shift)
{
    uint32_t number = (uint32_t)address >> line_shift;
    return (number ^ number >> GLI_HINT_BITS) % GLI_HINTS;
}

typedef struct {
    uint32_t line;
    uint8_t write_mask; /* as in GliCache */
    bool avx2;
} GliProbing;

void gli_probes_prepare(GliProbes *probes, GliProbing how, const GliReference *references,
                        size_t count);

/* The tag must be as wanted, or else dirty where a clean one would do. */
GLI_INLINE bool gli_probe_fits(uint64_t wanted, uint64_t tag)
{
    return GLI_LIKELY(((tag - wanted) & ~(uint64_t)GLI_TAG_DIRTY) == 0);
}

/* What a run of plain hits works with. */
typedef struct {
    const GliProbes *probes;
    const uint32_t *hints;
    const uint64_t *tags;
    uint32_t *used;
    uint32_t *places; /* of each probe, and room for one more; or NULL */
    uint32_t clock;   /* counts the hits */
} GliHits;

GLI_INLINE bool gli_find_hit(const GliHits *hits, size_t i, size_t *place)
{
    *place = hits->hints[hits->probes->hints[i]];
    if (hits->places)
        hits->places[i] = (uint32_t)*place;
    return gli_probe_fits(hits->probes->tags[i], hits->tags[*place]);
}

/* Stamps the hits of `count` probes from `i` on, and returns the next. */
GLI_INLINE size_t gli_stamp_hits(GliHits *hits, size_t i, const size_t *places, unsigned count)
{
#pragma GCC unroll 4
    for (unsigned next = 0; next < count; next++)
        hits->used[places[next]] = ++hits->clock;
    return i + count;
}

/* Takes plain hits from probe `i` on. Returns the index of the first that is none, or the count of
 * probes. It finds four before it stamps any, since a store whose address comes late holds up the
 * loads after it. */
GLI_INLINE size_t gli_take_hits(GliHits *hits, size_t i)
{
    for (size_t places[4];; i = gli_stamp_hits(hits, i, places, 4)) {
        if (!gli_find_hit(hits, i, &places[0]))
            return i;
        if (!gli_find_hit(hits, i + 1, &places[1]))
            return gli_stamp_hits(hits, i, places, 1);
        if (!gli_find_hit(hits, i + 2, &places[2]))
            return gli_stamp_hits(hits, i, places, 2);
        if (!gli_find_hit(hits, i + 3, &places[3]))
            return gli_stamp_hits(hits, i, places, 3);
    }
}
