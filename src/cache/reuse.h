/* Exact reuse distances: how many other lines were used since a line was last used.
 *
 * A fully associative LRU cache of N lines misses just those references whose distance is at least
 * N, so one pass answers for every size. It takes about five bytes for each line of memory. */
#pragma once

#include "reference.h"

#include <glib.h>
#include <stdbool.h>

#define GLI_REUSE_FIRST_USE UINT32_MAX
#define GLI_REUSE_BEYOND (UINT32_MAX - 1) /* used before, and at least the horizon away */

enum {
    GLI_REUSE_MAX_HORIZON = 1 << 26
};

typedef struct GliReuse GliReuse;

/* `line` is a power of two. A distance of `horizon` or more may be given as GLI_REUSE_BEYOND. */
GliReuse *gli_reuse_new(uint32_t line, uint32_t horizon);
void gli_reuse_free(GliReuse *reuse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GliReuse, gli_reuse_free)

/* As for gli_cache_set_fast_paths(). */
void gli_reuse_set_fast_paths(GliReuse *reuse, bool enabled);

/* A reference that spans lines gets the greatest of their distances. */
void gli_reuse_run(GliReuse *reuse, uint32_t space, const GliReference *references, size_t count,
                   uint32_t *distances);

/* Releases the memory for a space that will make no more references. */
void gli_reuse_end_space(GliReuse *reuse, uint32_t space);

/* As in saving.h. What is restored into is new, with the same line and horizon. */
void gli_reuse_save(GliReuse *reuse, GString *saved);
void gli_reuse_restore(GliReuse *reuse, const char **next);
