/* Packs differences into a chunk's narrow and wide arrays. See format.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Packing may touch this many entries past the last that matters, in every array. */
enum {
    GLI_PACKING_SLACK = 8
};

typedef struct {
    int8_t *narrow;
    int32_t *wide;
} GliPacked;

/* Moves `packed` past what it writes: a narrow entry for each, and at most three wide ones. There
 * must be room for all three, besides the slack. */
void gli_pack(GliPacked *packed, const int64_t *differences, size_t count);

/* Whether the processor has it, and fast paths are wanted. */
bool gli_packing_uses_avx2(void);

/* For tests: the same with no use of AVX2. */
void gli_pack_plainly(GliPacked *packed, const int64_t *differences, size_t count);
