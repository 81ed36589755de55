#include "analysis/what-if.h"

#include "analysis/object-map.h"
#include "analysis/placements.h"
#include "analysis/relayout.h"
#include "analysis/words.h"
#include "likely.h"

enum {
    LARGEST_PACKED_BLOCK = 128 << 10
}; /* glibc maps larger ones by themselves */

/* What the changes do to one object. */
typedef struct {
    const GliObject *object;
    const GliLayout *layout; /* of its element, or NULL */
    uint64_t padding;
    uint64_t padded_size; /* of the row or element that the padding follows; 0 for the whole */
    uint64_t alignment;   /* 1 unless it is changed */
    uint32_t pool;
} Plan;

/* One instance under its plan. */
typedef struct {
    const Plan *plan;
    GliInstance instance;
    uint64_t count; /* of the elements that are laid out anew */
    GliPlaceRequest request;
    const GliPlacement *placement; /* NULL if it stays where it is */
} Move;

typedef struct {
    GliPass *pass;
    GPtrArray *changes;
    GHashTable *applied; /* the changes that some object has had */
    GliRelayout *relayout;
    GPtrArray *plans; /* by object: NULL until it is met, and then perhaps `no_plan` */
    GliPlacements *placements;
    Move *last_moves; /* by slot */
    uint64_t torn;    /* references whose bytes are no longer together */
} WhatIf;

static Plan no_plan;

static void free_plan(void *plan)
{
    if (plan != &no_plan)
        g_free(plan);
}

static void free_what_if(void *state)
{
    WhatIf *what_if = state;
    g_free(what_if->last_moves);
    gli_placements_free(what_if->placements);
    g_ptr_array_unref(what_if->plans);
    gli_relayout_free(what_if->relayout);
    g_hash_table_unref(what_if->applied);
    g_ptr_array_unref(what_if->changes);
    g_free(what_if);
}

static void *start(GliPass *pass, GError **error)
{
    const GliTrace *trace = gli_pass_trace(pass);
    g_autoptr(GPtrArray) changes =
        g_ptr_array_new_with_free_func((GDestroyNotify)gli_layout_change_free);
    for (const char *const *text = gli_pass_query(pass)->what_ifs; *text; text++) {
        GliLayoutChange *change = gli_layout_change_new(trace, gli_pass_source(pass), *text, error);
        if (!change)
            return NULL;
        g_ptr_array_add(changes, change);
    }
    if (!gli_object_map_need_all(pass, error))
        return NULL;

    WhatIf *what_if = g_new(WhatIf, 1);
    *what_if = (WhatIf){
        .pass = pass,
        .changes = g_ptr_array_ref(changes),
        .applied = g_hash_table_new(NULL, NULL),
        .relayout = gli_relayout_new(changes),
        .plans = g_ptr_array_new_with_free_func(free_plan),
        .placements = gli_placements_new(),
        .last_moves = g_new0(Move, gli_trace_dictionary(trace)->slot_count),
    };
    return what_if;
}

/* Planning */

static uint64_t padded_size(const Plan *plan)
{
    const GliObject *object = plan->object;
    const GliType *element = gli_object_element(object);
    if (!element || !element->size || (element == object->type && !object->repeats))
        return 0;
    uint64_t count = MAX(gli_object_row_size(object) / element->size, 1);
    return plan->layout ? gli_layout_array_size(plan->layout, count) : count * element->size;
}

static Plan *make_plan(WhatIf *what_if, const GliObject *object)
{
    const GliType *element = gli_object_element(object);
    Plan plan = {object, element ? gli_relayout_of(what_if->relayout, element) : NULL,
                 .alignment = 1};
    for (unsigned i = 0; plan.layout && i < plan.layout->changes->len; i++)
        g_hash_table_add(what_if->applied, plan.layout->changes->pdata[i]);
    if (plan.layout)
        g_ptr_array_find(what_if->changes, plan.layout->changes->pdata[0], &plan.pool);

    /* Frames and sections have no instances of their own that could move. */
    bool can_move = object->kind == GLI_OBJECT_STACK
                        ? object->type != NULL
                        : object->kind != GLI_OBJECT_MAPPING || object->function != GLI_NONE;
    for (unsigned i = 0; can_move && i < what_if->changes->len; i++) {
        GliLayoutChange *change = what_if->changes->pdata[i];
        if (!change->object || !gli_object_pattern_matches(change->object, object))
            continue;
        g_hash_table_add(what_if->applied, change);
        if (change->kind == GLI_LAYOUT_PAD)
            plan.padding += change->bytes;
        else
            plan.alignment = MAX(plan.alignment, change->bytes);
    }
    plan.padded_size = plan.padding ? padded_size(&plan) : 0;
    return plan.layout || plan.padding || plan.alignment > 1 ? g_memdup2(&plan, sizeof plan)
                                                             : &no_plan;
}

static const Plan *plan_for(WhatIf *what_if, uint32_t object)
{
    if (GLI_UNLIKELY(object >= what_if->plans->len))
        g_ptr_array_set_size(what_if->plans, (int)object + 1);
    void **plan = &what_if->plans->pdata[object];
    if (GLI_UNLIKELY(!*plan))
        *plan = make_plan(what_if, gli_object_of(what_if->pass, object));
    return *plan;
}

/* Moving */

static uint64_t count_elements(const Plan *plan, uint64_t size)
{
    const GliObject *object = plan->object;
    if (!plan->layout || size < object->type_offset)
        return 0;
    size -= object->type_offset;
    return (object->repeats ? size : MIN(size, object->type->size)) / plan->layout->old_size;
}

/* The instance's header stays, its elements are laid out anew, and whatever follows them follows
 * them still. Then the padding goes in. The offset may be the one past the end. */
static GliMovedByte move_byte(const Move *move, uint64_t offset)
{
    const Plan *plan = move->plan;
    uint64_t header = plan->object->type_offset;
    if (offset < header)
        return (GliMovedByte){.offset = offset, .room = header - offset};
    GliMovedByte moved = {.offset = offset - header, .room = UINT64_MAX};
    if (move->count && moved.offset < move->count * plan->layout->old_size)
        moved = gli_layout_move_in_array(plan->layout, move->count, moved.offset);
    else if (move->count)
        moved.offset +=
            gli_layout_array_size(plan->layout, move->count) - move->count * plan->layout->old_size;
    if (plan->padded_size) {
        moved.room = MIN(moved.room, plan->padded_size - moved.offset % plan->padded_size);
        moved.offset += moved.offset / plan->padded_size * plan->padding;
    }
    moved.offset += header;
    return moved;
}

static Move begin_move(WhatIf *what_if, const Plan *plan, GliInstance instance)
{
    Move move = {plan, instance, count_elements(plan, instance.size)};
    uint64_t size =
        move_byte(&move, instance.size).offset + (plan->padded_size ? 0 : plan->padding);
    move.request = (GliPlaceRequest){instance.start, size, plan->alignment, GLI_PLACE_ALONE};
    bool is_small_block =
        plan->object->kind == GLI_OBJECT_HEAP && instance.size < LARGEST_PACKED_BLOCK;
    if (is_small_block && move.count == 1 && instance.size == plan->layout->old_size &&
        plan->layout->groups->len > 1) {
        move.request.placing = GLI_PLACE_POOLED;
        move.request.pool = plan->pool;
    } else if (is_small_block && (size != instance.size || plan->alignment > 1)) {
        move.request.placing = GLI_PLACE_PACKED;
    } else if (size <= instance.size && instance.start % plan->alignment == 0) {
        return move;
    }
    move.placement = gli_placements_find(what_if->placements, &move.request);
    return move;
}

/* Its offset is the new address. */
static GliMovedByte locate(const Move *move, uint64_t offset)
{
    if (!move->placement || move->request.placing != GLI_PLACE_POOLED) {
        GliMovedByte moved = move_byte(move, offset);
        moved.offset += move->placement ? move->placement->start : move->instance.start;
        return moved;
    }
    const GliLayout *layout = move->plan->layout;
    GliMovedByte moved = gli_layout_move(layout, offset);
    moved.element = move->placement->start;
    moved.offset += gli_pool_start(move->plan->pool, moved.group) +
                    moved.element * g_array_index(layout->groups, GliFieldGroup, moved.group).size;
    return moved;
}

static void move_reference(WhatIf *what_if, const Plan *plan, GliInstance instance,
                           GliReference *reference)
{
    Move *move = &what_if->last_moves[reference->slot];
    if (move->plan != plan || move->instance.start != instance.start ||
        move->instance.size != instance.size ||
        (move->placement && !gli_placement_serves(move->placement, &move->request)))
        *move = begin_move(what_if, plan, instance);

    uint64_t offset = reference->address - instance.start;
    GliMovedByte moved = locate(move, offset);
    uint64_t size = MIN(reference->size, instance.size - offset);
    /* A vector or a copy would become several references, and there is room for only one. From one
     * element to the next it takes the parts in turn, so a walk still meets all their lines. */
    if (moved.room < size) {
        uint64_t skipped = moved.element * moved.room % size;
        moved = locate(move, offset + skipped);
        reference->size = (uint16_t)MIN(moved.room, size - skipped);
        what_if->torn++;
    }
    reference->address = moved.offset;
}

static void move_batch(void *state, GliWork *work)
{
    WhatIf *what_if = state;
    uint32_t count = work->batch.reference_count;
    memcpy(work->moved, work->batch.references, count * sizeof(GliReference));
    work->simulated = work->moved;
    for (uint32_t i = 0; i < count; i++) {
        const Plan *plan = plan_for(what_if, work->objects[i]);
        if (plan != &no_plan)
            move_reference(what_if, plan, work->instances[i], &work->moved[i]);
    }
}

static void finish(void *state)
{
    WhatIf *what_if = state;
    for (unsigned i = 0; i < what_if->changes->len; i++) {
        const GliLayoutChange *change = what_if->changes->pdata[i];
        if (!g_hash_table_contains(what_if->applied, change))
            gli_pass_warn(what_if->pass, "--what-if %s changed nothing, since %s.", change->text,
                          change->type ? "no referenced object is known to have that type (--type "
                                         "gives a heap site one)"
                                       : "no variable or block of that name was referenced");
    }
    g_autofree char *torn = gli_words_exact(what_if->torn);
    if (what_if->torn)
        gli_pass_warn(what_if->pass,
                      "The misses of %s references are an estimate: each covers bytes that the new "
                      "layout separates, as vector instructions and copies do.",
                      torn);
}

static GBytes *save(void *state)
{
    return gli_placements_save(((WhatIf *)state)->placements);
}

static bool restore(void *state, GBytes *saved, GError **error G_GNUC_UNUSED)
{
    WhatIf *what_if = state;
    gli_placements_free(what_if->placements);
    what_if->placements = gli_placements_restore(saved);
    uint32_t slot_count = gli_trace_dictionary(gli_pass_trace(what_if->pass))->slot_count;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        what_if->last_moves[slot].plan = NULL;
    return true;
}

static void keep(void *state, GliArchive *archive)
{
    GLI_ARCHIVE(archive, ((WhatIf *)state)->torn);
}

const GliAnalysis gli_what_if_analysis = {
    .name = "what-if",
    .start = start,
    .batch = move_batch,
    .finish = finish,
    .free = free_what_if,
    .save = save,
    .restore = restore,
    .keep = keep,
};
