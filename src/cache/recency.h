/* Says whether a line's reuse distance reaches each of a few depths that are fixed beforehand: that
 * is, whether a fully associative LRU cache of so many lines would miss. It costs much less than
 * the distance itself, which reuse.h gives. Private to this folder. */
#pragma once

#include "cache/line-table.h"
#include "cache/model.h"

enum {
    GLI_MAX_DEPTHS = GLI_CACHE_MAX_LEVELS + 1,
    GLI_MAX_DEPTH = 1 << 26,
    GLI_MAX_VISITS = 4096,      /* for which room can be made at once */
    GLI_MAX_VISIT_TIME = 65535, /* fits in 16 bits */
};

/* The bits that a visit sets in its reference's mark. */
enum {
    GLI_MARK_FIRST_USE = 1,
    GLI_MARK_SPARE = 2,  /* never set here */
    GLI_MARK_BEYOND = 4, /* the first depth; the next bit is for the second, and so on */
};

typedef struct {
    uint32_t count;
    uint32_t lines[GLI_MAX_DEPTHS]; /* none is less than the first */
} GliDepths;

/* The cell of a line. */
typedef struct {
    uint32_t stamp;
    uint32_t evictor; /* the caller's */
} GliLineHistory;

typedef struct {
    GliLineHistory *line;
    uint32_t reference;
    uint32_t time; /* for gli_recency_reorder() */
} GliVisit;

typedef struct GliRecency GliRecency;

GliRecency *gli_recency_new(uint32_t line, const GliDepths *depths);
void gli_recency_free(GliRecency *recency);

/* The space's table of GliLineHistory, which is made if need be. */
GliLineTable *gli_recency_lines(GliRecency *recency, uint32_t space);
/* The same, or NULL if the space has ended or has had no visits. */
GliLineTable *gli_recency_known_lines(const GliRecency *recency, uint32_t space);

/* Makes room for GLI_MAX_VISITS more. */
void gli_recency_make_room(GliRecency *recency);

void gli_recency_visit(GliRecency *recency, const GliVisit *visits, size_t count, uint8_t *marks);

/* Takes the latest visits again, as if they had come in the order of their times, which differ and
 * are below `end_time`. They are fewer than the first depth, and no room was made since they began.
 * Needs AVX2. */
void gli_recency_reorder(GliRecency *recency, const GliVisit *visits, size_t count,
                         uint32_t end_time);

/* Releases the space's cells. Its lines still stand between the uses of others. */
void gli_recency_end_space(GliRecency *recency, uint32_t space);

size_t gli_recency_bytes(const GliRecency *recency);

/* As in saving.h. What is restored into is new, with the same line and depths. */
void gli_recency_save(GliRecency *recency, GString *saved);
void gli_recency_restore(GliRecency *recency, const char **next);
