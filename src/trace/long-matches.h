/* Makes an LZ4 block out of long matches alone.
 *
 * Compressing and decompressing cost about the same for a match of any length. The library takes
 * every match of four bytes, which in a chunk's arrays is one or two entries, and has no setting
 * for that. Passing over those leaves up to half as much again, in about half the time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Needs AVX2, and LZ4_compressBound(size) bytes of room. Returns the size of the block. */
size_t gli_long_matches_compress(const uint8_t *bytes, size_t size, uint8_t *block);
