/* Says why each miss of a simulated cache happened, and what had evicted the line. */
#pragma once

#include "cache/cache.h"

/* A miss has the first of these that applies. */
typedef enum {
    GLI_CAUSE_COMPULSORY, /* the level had never held the line */
    GLI_CAUSE_COHERENCE,  /* another thread wrote the line since this one last used it */
    GLI_CAUSE_CAPACITY,   /* a fully associative LRU level of the same size would miss too */
    GLI_CAUSE_CONFLICT,
    GLI_CAUSE_COUNT,
} GliCause;

/* "compulsory" and so on. */
const char *gli_cause_name(GliCause cause);

enum {
    GLI_MAX_LOGGED_RUN = 4096 /* references */
};

/* What went into gli_cache_run_logged(), and what came out. */
typedef struct {
    uint32_t thread;
    uint32_t space;
    const GliReference *references;
    size_t count;
    const uint8_t *levels;
    const GliCacheLog *log;
    const uint32_t *labels; /* by reference: any number for each miss, such as its object */
    const uint16_t *misses; /* the references that missed in L1, in order */
    size_t miss_count;
} GliLoggedRun;

/* A run's misses in one level. The last two arrays are by reference, and only misses have a value.
 */
typedef struct {
    const uint16_t *references; /* in order */
    size_t count;
    const uint8_t *marks;
    const uint32_t *evictors; /* for capacity and conflict, the label of the one that evicted it */
} GliMissList;

/* A mark has a bit for each cause that applies but the last. */
static inline GliCause gli_miss_cause(const GliMissList *list, size_t reference)
{
    return (GliCause)__builtin_ctz(list->marks[reference] | 1U << GLI_CAUSE_CONFLICT);
}

/* What a level could be enlarged to, in lines of L1's size: the largest power of two that is at
 * most twice the level, but no fewer than L1 has. It is 0 if that is too many to follow. */
uint32_t gli_roomier_lines(const GliCacheModel *model, uint32_t level);

typedef struct GliClassifier GliClassifier;

/* Each thread's history takes memory for every line that it has used. A thread with more than
 * most forgets its own once the others have over `budget` bytes. It is quicker if it is promised
 * that there will be only one thread. */
GliClassifier *gli_classifier_new(const GliCacheModel *model, size_t budget, bool has_one_thread);
void gli_classifier_free(GliClassifier *classifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GliClassifier, gli_classifier_free)

/* Give it every run of the cache, in order. */
void gli_classifier_run(GliClassifier *classifier, const GliLoggedRun *run);

/* The last run's misses in one level. They last until the next run. */
GliMissList gli_classifier_misses(const GliClassifier *classifier, uint32_t level);

/* How many of the last run's references would miss in a fully associative LRU cache that all
 * threads share, of gli_roomier_lines(). `mask` has a 1 for each that counts, or is NULL if all do.
 */
uint32_t gli_classifier_roomier_misses(const GliClassifier *classifier, uint32_t level,
                                       const uint8_t *mask);

/* These release the memory for a thread or a space that will make no more references. */
void gli_classifier_end_thread(GliClassifier *classifier, uint32_t thread);
void gli_classifier_end_space(GliClassifier *classifier, uint32_t space);

/* Whether a thread has forgotten, so that some misses were wrongly taken for compulsory. */
bool gli_classifier_forgot(const GliClassifier *classifier);

/* All that it remembers, for a new classifier of the same model in the same build. */
GBytes *gli_classifier_save(GliClassifier *classifier);
void gli_classifier_restore(GliClassifier *classifier, GBytes *saved);
