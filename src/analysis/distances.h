/* Reuse distances, and from them the misses of a fully associative LRU cache of every size.
 *
 * That cache has L1's line size and sees every reference of every thread. The filters choose
 * which references are counted. */
#pragma once

#include "analysis/pass.h"
#include "cache/reuse.h"

/* Class 0 holds distance 0, and class N those from 2^(N-1) to 2^N - 1. The last holds all from
 * GLI_REUSE_MAX_HORIZON up. */
enum {
    GLI_DISTANCE_CLASSES = 28
};

typedef struct {
    uint32_t line; /* in bytes */
    uint64_t references;
    uint64_t first_uses;
    uint64_t reuses[GLI_DISTANCE_CLASSES];
} GliDistances;

/* Also fills GliWork.distances. */
extern const GliAnalysis gli_distances_analysis;

const GliDistances *gli_distances_of(const GliPass *pass);

/* The misses of a cache of 2^`power` lines, for a power below GLI_DISTANCE_CLASSES - 1. */
uint64_t gli_distances_misses(const GliDistances *distances, unsigned power);
