/* Turns a chunk's steps in regular blocks into references. Most of decoding's time goes here. */
#pragma once

#include "trace/differences.h"
#include "trace/places.h"

/* A chunk's steps, and how far they have been taken. The decoder takes the unusual ones itself. */
typedef struct {
    const GliTrace *trace;
    const uint16_t *steps;
    GliPlaces places;
    GArray *repeats; /* GliRepeat, of the chunk's steps; the last begins past them all */

    uint32_t next_step;
    const GliRepeat *next_repeat;
    uint64_t sp;
    uint64_t fs_base;
    uint64_t references;
    uint64_t instructions;
    GliDifferences differences;
} GliExpansion;

/* Takes the chunk's steps, and finds their repeats. Returns the highest number of a place. */
uint16_t gli_expansion_survey(GliExpansion *expansion, const uint16_t *steps, uint32_t count,
                              bool uses_avx2);
void gli_expansion_clear(GliExpansion *expansion);

static inline GliReadPlace *gli_expansion_next_place(const GliExpansion *expansion)
{
    return expansion->places.by_number[expansion->steps[expansion->next_step]];
}

/* Adds steps to the batch. Stops at step `end`, or at the first that is unusual, has no room, or
 * lacks its differences. */
void gli_expansion_run(GliExpansion *expansion, GliBatch *batch, uint32_t end);
