/* Why the references that pass the filters missed, and who had evicted their lines. */
#pragma once

#include "analysis/time-axis.h"
#include "cache/classifier.h"

typedef struct {
    uint64_t misses[GLI_CAUSE_COUNT]; /* by GliCause */
} GliCauseCount;

static inline uint64_t gli_cause_count_total(const GliCauseCount *count)
{
    uint64_t total = 0;
    for (int cause = 0; cause < GLI_CAUSE_COUNT; cause++)
        total += count->misses[cause];
    return total;
}

typedef struct {
    GliCauseCount levels[GLI_CACHE_MAX_LEVELS];
} GliLevelCauses;

/* Misses on one object, on lines that a reference to another (or to itself) had evicted. */
typedef struct {
    uint32_t victim;
    uint32_t evictor;
    uint64_t capacity;
    uint64_t conflict;
} GliEviction;

enum {
    GLI_MAX_SET_BINS = 1024
};

/* A level with more sets than bins has several neighbouring sets in each. */
static inline uint32_t gli_sets_in_a_bin(const GliCacheLevel *level)
{
    return (level->sets + GLI_MAX_SET_BINS - 1) / GLI_MAX_SET_BINS;
}

typedef struct {
    GliLevelCauses total;
    uint64_t roomier_misses[GLI_CACHE_MAX_LEVELS]; /* see gli_classifier_roomier_misses() */
    GliTimeAxis axis;
    GliLevelCauses buckets[GLI_MAX_BUCKETS];
    GliLevelCauses set_bins[GLI_MAX_SET_BINS]; /* by the set of the reference's first byte */
    GliLevelCauses *slots;                     /* by dictionary index */
    GliLevelCauses *objects;                   /* by number */
    GliLevelCauses *evictors; /* likewise: the capacity and conflict misses that each brought on */
    uint32_t object_count;
    GArray *evictions[GLI_CACHE_MAX_LEVELS]; /* of GliEviction, most misses first */
    bool evictions_cut; /* there were too many pairs, so those met last are missing */
    bool estimated; /* threads' histories outgrew their memory: compulsory misses are too many */
} GliCauses;

extern const GliAnalysis gli_causes_analysis;
const GliCauses *gli_causes_of(const GliPass *pass);
