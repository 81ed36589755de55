/* Compresses a chunk's parts, each by itself, and gets its payload back. See format.h. */
#pragma once

#include "trace/format.h"

#include <glib.h>
#include <stdbool.h>

/* Among the parts of events, which are their counts and then their arrays. */
enum {
    GLI_WIDE_PART = 2,
    GLI_STEPS_PART,
};

/* Each takes about twice as long as the one before, and leaves about a quarter less. */
typedef enum {
    GLI_EFFORT_LOW,    /* LZ4, with long matches only */
    GLI_EFFORT_MEDIUM, /* LZ4 */
    GLI_EFFORT_HIGH,   /* zstd */
} GliEffort;

typedef struct GliCompressor GliCompressor;

GliCompressor *gli_compressor_new(void);
void gli_compressor_free(GliCompressor *compressor);

/* Sets the header's sizes and its codec, which is PIECES if a wide array is better stored another
 * way. Returns the stored bytes, which last until the next call, or NULL if memory ran out. */
const uint8_t *gli_compress(GliCompressor *compressor, GliEffort effort, GliChunkHeader *header,
                            GBytes *const *parts, unsigned part_count);

/* False unless the stored bytes make a payload of just the header's size. */
bool gli_decompress(const GliChunkHeader *header, const uint8_t *stored, uint8_t *payload);
