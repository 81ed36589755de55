#include "trace/long-matches.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))

enum {
    GROUP = sizeof(__m256i),
    HASH_BITS = 12,
    PREFETCH_DISTANCE = 2 << 10,
    SHORTEST_MATCH = 8,
    /* The search goes two bytes at a time, and two more for each so many that have not matched. */
    STRIDE = 2,
    PATIENCE = 64,
    /* No match starts this near the end: for reading by groups, and as the format asks. */
    MARGIN = 2 * GROUP,

    /* From the format. */
    MATCH_BASE = 4,
    TOKEN_LIMIT = 15,
};

/* Of the next 16 bytes. */
static unsigned hash_at(const uint8_t *at)
{
    uint64_t words[2];

    memcpy(words, at, sizeof words);
    return (words[0] * 0x9e3779b97f4a7c15 + words[1] * 0xc2b2ae3d27d4eb4f) >> (64 - HASH_BITS);
}

/* A bit for each byte of a group that differs from the one `distance` before it. */
AVX2 static uint32_t mismatches(const uint8_t *at, size_t distance)
{
    __m256i here = _mm256_loadu_si256((const __m256i *)at);
    __m256i there = _mm256_loadu_si256((const __m256i *)(at - distance));

    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(here, there));
}

AVX2 static const uint8_t *end_of_match(const uint8_t *at, size_t distance, const uint8_t *limit)
{
    for (; at < limit; at += GROUP) {
        __builtin_prefetch(at + PREFETCH_DISTANCE); /* it was written on another core */
        uint32_t differing = mismatches(at, distance);
        if (differing)
            return at + __builtin_ctz(differing);
    }
    return at;
}

/* How many of the bytes just before `at` match too, up to a group. */
AVX2 static size_t matching_before(const uint8_t *at, size_t distance)
{
    uint32_t differing = mismatches(at - GROUP, distance);
    return differing ? (size_t)__builtin_clz(differing) : GROUP;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* What the token could not hold of a length. It always writes a byte, to save a branch. */
static uint8_t *put_length(uint8_t *out, size_t length)
{
    size_t rest = length - least(length, TOKEN_LIMIT);

    for (; rest >= UINT8_MAX; rest -= UINT8_MAX)
        *out++ = UINT8_MAX;
    *out = (uint8_t)rest;
    return out + (length >= TOKEN_LIMIT);
}

static uint8_t *put_literals(uint8_t *out, const uint8_t *literals, size_t count)
{
    out = put_length(out, count);
    memcpy(out, literals, count);
    return out + count;
}

static uint8_t *put_sequence(uint8_t *out, const uint8_t *literals, size_t count, uint16_t distance,
                             size_t length)
{
    *out++ = (uint8_t)(least(count, TOKEN_LIMIT) << 4 | least(length - MATCH_BASE, TOKEN_LIMIT));
    if (count < TOKEN_LIMIT) {
        memcpy(out, literals, sizeof(__m128i)); /* quicker than the exact number */
        out += count;
    } else {
        out = put_literals(out, literals, count);
    }
    memcpy(out, &distance, sizeof distance);
    return put_length(out + sizeof distance, length - MATCH_BASE);
}

AVX2 size_t gli_long_matches_compress(const uint8_t *bytes, size_t size, uint8_t *block)
{
    /* The low bits of where each hash was last seen. A match reaches back no further than that. */
    uint16_t seen[1 << HASH_BITS] = {0};
    const uint8_t *limit = bytes + size - least(size, MARGIN);
    const uint8_t *literals = bytes;
    uint8_t *out = block;

    for (const uint8_t *at = bytes; at < limit;) {
        size_t position = at - bytes;
        uint16_t *last = &seen[hash_at(at)];
        uint16_t distance = (uint16_t)(position - *last);

        *last = (uint16_t)position;
        if (memcmp(at, at - distance, SHORTEST_MATCH) != 0 || distance == 0) {
            at += least(STRIDE * (1 + (size_t)(at - literals) / PATIENCE), MARGIN);
            continue;
        }
        const uint8_t *end = end_of_match(at, distance, limit);
        if (position - distance >= GROUP)
            at -= least(matching_before(at, distance), at - literals);
        out = put_sequence(out, literals, at - literals, distance, end - at);
        at = literals = end;
    }

    size_t count = bytes + size - literals;
    *out = (uint8_t)(least(count, TOKEN_LIMIT) << 4);
    return put_literals(out + 1, literals, count) - block;
}
