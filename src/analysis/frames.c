#include "analysis/frames.h"

#include <string.h>

enum {
    /* A coroutine that is abandoned is never heard of again, so there must be a limit. One that is
     * dropped too soon only has its frames found again as they return. */
    MOST_PARKED_FRAMES = 1 << 21,
    /* Parked stacks below an address that are tried, in case abandoned ones lie in between. */
    NEIGHBOURS = 4,
    /* How far above where it was left a frame of unknown extent may go on. */
    UNSEEN_REACH = 4096,
};

void gli_frames_clear(GliFrames *frames)
{
    g_free(frames->frames);
    *frames = (GliFrames){0};
}

void gli_frames_reserve(GliFrames *frames, uint32_t depth)
{
    if (depth <= frames->capacity)
        return;
    frames->capacity = MAX(depth, MAX(2 * frames->capacity, 8));
    frames->frames = g_renew(GliFrame, frames->frames, frames->capacity);
}

void gli_frames_copy(GliFrames *copy, const GliFrame *frames, uint32_t depth)
{
    gli_frames_reserve(copy, depth);
    if (depth > 0)
        memcpy(copy->frames, frames, depth * sizeof *frames);
    copy->depth = depth;
}

uint32_t gli_frames_find(const GliFrames *frames, uint32_t function, uint64_t sp)
{
    for (uint32_t depth = frames->depth; depth > 0; depth--) {
        const GliFrame *frame = &frames->frames[depth - 1];
        uint64_t end = frame->kind == GLI_FRAME_UNSEEN ? frame->left_at + UNSEEN_REACH : frame->sp;
        if ((function == GLI_NONE || frame->function == function) && sp >= frame->left_at &&
            sp <= end)
            return depth;
    }
    return 0;
}

typedef struct {
    uint32_t space;
    uint64_t low; /* where the innermost and outermost frames on its own memory began */
    uint64_t high;
    GliFrames frames;
} Parked;

struct GliParking {
    GTree *stacks; /* a set of Parked */
    uint32_t frame_room;
};

static int compare_parked(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Parked *first = a;
    const Parked *second = b;
    if (first->space != second->space)
        return first->space < second->space ? -1 : 1;
    return (first->low > second->low) - (first->low < second->low);
}

static void free_parked(void *data)
{
    Parked *parked = data;
    gli_frames_clear(&parked->frames);
    g_free(parked);
}

GliParking *gli_parking_new(void)
{
    GliParking *parking = g_new0(GliParking, 1);
    parking->stacks = g_tree_new_full(compare_parked, NULL, free_parked, NULL);
    return parking;
}

void gli_parking_free(GliParking *parking)
{
    g_tree_unref(parking->stacks);
    g_free(parking);
}

static GliFrames take_out(GliParking *parking, Parked *parked)
{
    GliFrames frames = parked->frames;
    parking->frame_room -= frames.capacity;
    parked->frames = (GliFrames){0};
    g_tree_remove(parking->stacks, parked);
    return frames;
}

static void drop(GliParking *parking, Parked *parked)
{
    GliFrames frames = take_out(parking, parked);
    gli_frames_clear(&frames);
}

/* False if no frame has a known place. */
static bool measure(Parked *parked)
{
    for (uint32_t i = 0; i < parked->frames.depth; i++) {
        const GliFrame *frame = &parked->frames.frames[i];
        if (i > 0 && frame->switched)
            break;
        if (frame->kind != GLI_FRAME_UNSEEN) {
            parked->low = frame->sp;
            parked->high = MAX(parked->high, frame->sp);
        }
    }
    return parked->high != 0;
}

void gli_parking_leave(GliParking *parking, uint32_t space, GliFrames *frames)
{
    Parked parked = {.space = space, .frames = *frames};
    if (!measure(&parked)) {
        frames->depth = 0;
        return;
    }
    *frames = (GliFrames){0};

    Parked *stale = g_tree_lookup(parking->stacks, &parked);
    if (stale)
        drop(parking, stale);
    while (parking->frame_room > MOST_PARKED_FRAMES)
        drop(parking, g_tree_node_key(g_tree_node_first(parking->stacks)));

    Parked *kept = g_memdup2(&parked, sizeof parked);
    parking->frame_room += parked.frames.capacity;
    g_tree_insert(parking->stacks, kept, kept);
}

/* The first stack whose innermost frame is above the address, or else the last of all. */
static GTreeNode *find_above(const GliParking *parking, uint32_t space, uint64_t address)
{
    Parked wanted = {.space = space, .low = address};
    GTreeNode *node = g_tree_upper_bound(parking->stacks, &wanted);
    return node ? node : g_tree_node_last(parking->stacks);
}

bool gli_parking_resume(GliParking *parking, uint32_t space, uint32_t function, uint64_t sp,
                        GliFrames *frames)
{
    GTreeNode *node = find_above(parking, space, sp);
    for (int i = 0; node && i <= NEIGHBOURS; i++, node = g_tree_node_previous(node)) {
        Parked *parked = g_tree_node_key(node);
        uint32_t depth =
            parked->space == space ? gli_frames_find(&parked->frames, function, sp) : 0;
        if (depth > 0) {
            GliFrames resumed = take_out(parking, parked);
            gli_parking_leave(parking, space, frames);
            gli_frames_clear(frames);
            *frames = resumed;
            frames->depth = depth;
            return true;
        }
    }
    return false;
}

bool gli_parking_is_empty(const GliParking *parking)
{
    return parking->frame_room == 0;
}

bool gli_parking_holds(const GliParking *parking, uint32_t space, uint64_t address)
{
    if (gli_parking_is_empty(parking))
        return false;
    GTreeNode *node = find_above(parking, space, address);
    for (int i = 0; node && i < 2; i++, node = g_tree_node_previous(node)) {
        const Parked *parked = g_tree_node_key(node);
        if (parked->space == space && address >= parked->low && address <= parked->high)
            return true;
    }
    return false;
}

void gli_parking_visit(const GliParking *parking, GliParkedVisitor visit, void *data)
{
    for (GTreeNode *node = g_tree_node_first(parking->stacks); node;
         node = g_tree_node_next(node)) {
        const Parked *parked = g_tree_node_key(node);
        visit(parked->space, &parked->frames, data);
    }
}
