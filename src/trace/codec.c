#include "trace/codec.h"

#include "trace/integers.h"
#include "trace/long-matches.h"
#include "trace/packing.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

enum {
    ZSTD_LEVEL = 1,
    LZ4_ACCELERATION = 4,
    SMALLEST_SAMPLE = 8 << 10,
    LARGEST_SAMPLE = 32 << 10,
};

struct GliCompressor {
    ZSTD_CCtx *context;
    GByteArray *stored;
};

GliCompressor *gli_compressor_new(void)
{
    GliCompressor *compressor = g_new(GliCompressor, 1);
    *compressor = (GliCompressor){ZSTD_createCCtx(), g_byte_array_new()};
    return compressor;
}

void gli_compressor_free(GliCompressor *compressor)
{
    ZSTD_freeCCtx(compressor->context);
    g_byte_array_unref(compressor->stored);
    g_free(compressor);
}

/* ---- Compressing ---- */

static size_t bound_of(unsigned kind, size_t size)
{
    if (kind == GLI_PIECE_INTEGERS)
        return gli_integers_bound(size / sizeof(int32_t));
    return kind == GLI_PIECE_LZ4 ? (size_t)LZ4_compressBound((int)size) : ZSTD_compressBound(size);
}

/* Adds a piece to `stored` after a gap. Returns its size, which is 0 only if memory ran out. */
static size_t add_piece(GliCompressor *compressor, unsigned kind, GliEffort effort, size_t gap,
                        const void *bytes, size_t size)
{
    size_t start = compressor->stored->len + gap;
    size_t room = bound_of(kind, size);
    uint8_t *piece = g_byte_array_set_size(compressor->stored, start + room)->data + start;
    size_t count;

    if (kind == GLI_PIECE_INTEGERS) {
        count = gli_integers_encode(bytes, size / sizeof(int32_t), piece);
    } else if (effort == GLI_EFFORT_LOW && gli_packing_uses_avx2()) {
        count = gli_long_matches_compress(bytes, size, piece);
    } else if (kind == GLI_PIECE_LZ4) {
        count = LZ4_compress_fast(bytes, (char *)piece, (int)size, (int)room, LZ4_ACCELERATION);
    } else {
        count = ZSTD_compressCCtx(compressor->context, piece, room, bytes, size, ZSTD_LEVEL);
        count = ZSTD_isError(count) ? 0 : count;
    }
    g_byte_array_set_size(compressor->stored, start + count);
    return count;
}

/* LZ4 and zstd are slow just where they do badly, so a sample tells which way to go. At the lowest
 * effort, some room is given up for the time. */
static bool is_better_as_integers(GliCompressor *compressor, GliEffort effort, GBytes *wide)
{
    size_t size;
    const int32_t *all = g_bytes_get_data(wide, &size);
    size_t sample_size = MIN(size, LARGEST_SAMPLE);

    if (size < SMALLEST_SAMPLE || size % sizeof *all != 0)
        return false;
    const int32_t *sample = all + (size - sample_size) / 2 / sizeof *all;
    size_t as_integers = add_piece(compressor, GLI_PIECE_INTEGERS, effort, 0, sample, sample_size);
    size_t as_lz4 = add_piece(compressor, GLI_PIECE_LZ4, effort, 0, sample, sample_size);
    return as_integers < as_lz4 + (effort == GLI_EFFORT_LOW ? as_lz4 / 3 : 0);
}

/* The bytes before each piece, which are the last so many of a GliPieceHeader. */
static size_t header_size_of(unsigned codec)
{
    if (codec == GLI_CODEC_ZSTD)
        return 0;
    return codec == GLI_CODEC_LZ4 ? sizeof(uint32_t) : sizeof(GliPieceHeader);
}

const uint8_t *gli_compress(GliCompressor *compressor, GliEffort effort, GliChunkHeader *header,
                            GBytes *const *parts, unsigned part_count)
{
    unsigned usual = effort == GLI_EFFORT_HIGH ? GLI_PIECE_ZSTD : GLI_PIECE_LZ4;
    GByteArray *stored = g_byte_array_set_size(compressor->stored, 0);

    header->codec = effort == GLI_EFFORT_HIGH ? GLI_CODEC_ZSTD : GLI_CODEC_LZ4;
    if (header->type == GLI_CHUNK_EVENTS && part_count > GLI_WIDE_PART &&
        is_better_as_integers(compressor, effort, parts[GLI_WIDE_PART]))
        header->codec = GLI_CODEC_PIECES;

    size_t gap = header_size_of(header->codec);
    header->size = 0;
    g_byte_array_set_size(stored, 0);
    for (unsigned i = 0; i < part_count; i++) {
        size_t size;
        const void *bytes = g_bytes_get_data(parts[i], &size);
        size_t start = stored->len;
        GliPieceHeader piece = {
            header->codec == GLI_CODEC_PIECES && i == GLI_WIDE_PART ? GLI_PIECE_INTEGERS : usual};
        /* Steps repeat at such length that short matches only get in the way. */
        bool is_easy = i == GLI_STEPS_PART && piece.kind == GLI_PIECE_LZ4;

        piece.stored_size = add_piece(compressor, piece.kind, is_easy ? GLI_EFFORT_LOW : effort,
                                      gap, size ? bytes : "", size);
        if (!piece.stored_size)
            return NULL;
        memcpy(stored->data + start, (const uint8_t *)(&piece + 1) - gap, gap);
        header->size += size;
    }
    header->stored_size = stored->len;
    return stored->data;
}

/* ---- Decompressing ---- */

/* Returns the size of what it makes, or a negative number. */
static int64_t expand_piece(const GliPieceHeader *piece, const uint8_t *stored, uint8_t *payload,
                            size_t room)
{
    if (piece->kind == GLI_PIECE_INTEGERS)
        return gli_integers_decode(stored, piece->stored_size, payload, room);
    if (piece->kind == GLI_PIECE_LZ4)
        return LZ4_decompress_safe((const char *)stored, (char *)payload, (int)piece->stored_size,
                                   (int)room);
    if (piece->kind != GLI_PIECE_ZSTD)
        return -1;
    size_t size = ZSTD_decompress(payload, room, stored, piece->stored_size);
    return ZSTD_isError(size) ? -1 : (int64_t)size;
}

bool gli_decompress(const GliChunkHeader *header, const uint8_t *stored, uint8_t *payload)
{
    const uint8_t *end = stored + header->stored_size;
    size_t gap = header_size_of(header->codec);
    size_t done = 0;

    while (stored < end) {
        GliPieceHeader piece = {gap ? GLI_PIECE_LZ4 : GLI_PIECE_ZSTD, end - stored};
        if ((size_t)(end - stored) < gap)
            return false;
        memcpy((uint8_t *)(&piece + 1) - gap, stored, gap);
        stored += gap;
        if (piece.stored_size > (size_t)(end - stored))
            return false;

        int64_t size = expand_piece(&piece, stored, payload + done, header->size - done);
        if (size < 0)
            return false;
        stored += piece.stored_size;
        done += size;
    }
    return done == header->size;
}
