/* The state of the object map. object-map.c follows events, and object-references.c references. */
#pragma once

#include "analysis/address-space.h"
#include "analysis/first-uses.h"
#include "analysis/object-frames.h"
#include "analysis/object-map.h"
#include "analysis/object-sites.h"
#include "analysis/stack-sorter.h"

typedef struct {
    uint32_t space;       /* GLI_NONE unless it is running */
    uint64_t stack_start; /* of the mapping or block that its stack pointer was last in */
    uint64_t stack_size;
    GArray *frames;   /* the outermost as of its last batch, for other threads that point there */
    GliPiece resized; /* the block that it gave to realloc */
} GliMappedThread;

typedef struct {
    GliAddressSpace *contents; /* NULL unless a thread is in it */
    uint32_t thread_count;
} GliMappedSpace;

typedef struct GliObjectMap {
    GliPass *pass;
    GliObjectWorld world;
    const struct GliObjectMap *first; /* it read the run from its start, and owns the catalog */
    uint32_t object_count;            /* when it finished */
    GliSites *sites;
    GliFrameMap *frames;
    GliMappedThread *threads; /* by number */
    GliMappedSpace *spaces;

    /* While it has these two, it counts references, and gives objects to few besides misses. */
    GliFirstUses *first_uses;
    GliObjectCounter *counter;
    bool gives_all;

    /* Of the batch in hand. Its references before `settled` have their objects. */
    uint32_t settled;
    GliStackSorter sorter;
} GliObjectMap;

/* For gli_object_costs_analysis, which owns `first_uses`. The map uses them for as long as they
 * suit.
 */
void gli_object_map_offer(GliPass *pass, GliFirstUses *first_uses);

void gli_object_map_meet_work(GliObjectMap *map, GliWork *work);

/* Each hook begins with this. */
static inline void gli_object_map_meet(GliObjectMap *map, GliWork *work)
{
    if (GLI_UNLIKELY(!work->is_met))
        gli_object_map_meet_work(map, work);
}

void gli_object_map_move(GliObjectMap *map, GliMappedThread *thread, uint32_t number);

static inline GliAddressSpace *gli_object_map_enter(GliObjectMap *map, GliMappedThread *thread,
                                                    uint32_t number)
{
    if (GLI_UNLIKELY(thread->space != number))
        gli_object_map_move(map, thread, number);
    return map->spaces[number].contents;
}

static inline bool gli_is_on_stack(const GliMappedThread *thread, uint64_t address)
{
    return address - thread->stack_start < thread->stack_size;
}

/* Finds the mapping or block that a thread's stack pointer is in. */
void gli_object_map_find_stack(GliObjectMap *map, GliAddressSpace *space, uint32_t number,
                               uint64_t sp);

/* Gives their objects to the batch's references up to `end`, before the address space changes. */
void gli_object_map_settle(GliObjectMap *map, GliWork *work, GliAddressSpace *space, uint32_t end);

/* The analysis's hooks. */
void gli_object_map_span(void *state, GliWork *work, const GliSpan *span,
                         const GliCallStack *stack);
void gli_object_map_spans(void *state, GliWork *work, GliTracker *tracker);
