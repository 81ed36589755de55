#include "analysis/object-map-private.h"

#include "analysis/object-names.h"

#define SAVED_FORMAT "(a(u" GLI_ADDRESS_SPACE_FORMAT ")a(uuttuay))"

/* With more than one miss in this many references, they are mostly to arrays, whose pieces stay in
 * the real cache. */
enum {
    SPARSE_MISSES = 12
};

static const GliObjectMap *map_of(const GliPass *pass)
{
    return gli_pass_state(pass, &gli_object_map_analysis);
}

static void *start(GliPass *pass, GError **error)
{
    const GliObjectMap *origin = gli_pass_origin(pass) ? map_of(gli_pass_origin(pass)) : NULL;
    GliObjectCatalog *catalog =
        origin ? origin->world.catalog : gli_object_catalog_new(pass, error);
    if (!catalog)
        return NULL;
    const GliTrace *trace = gli_pass_trace(pass);
    GliObjectMap *map = g_new0(GliObjectMap, 1);
    map->pass = pass;
    gli_stack_sorter_init(&map->sorter);
    map->world =
        (GliObjectWorld){gli_trace_run(trace), gli_trace_dictionary(trace), gli_pass_source(pass),
                         catalog, g_array_new(FALSE, TRUE, sizeof(GliObjectSize))};
    map->first = origin ? origin->first : map;
    map->sites = gli_sites_new(&map->world);
    map->frames = gli_frame_map_new(&map->world);
    map->spaces = g_new0(GliMappedSpace, map->world.run->space_count);
    map->threads = g_new0(GliMappedThread, map->world.run->thread_count + 1);
    for (uint32_t i = 0; i <= map->world.run->thread_count; i++)
        map->threads[i].space = GLI_NONE;
    return map;
}

static void leave_space(GliObjectMap *map, GliMappedThread *thread)
{
    if (thread->space != GLI_NONE && --map->spaces[thread->space].thread_count == 0)
        g_clear_pointer(&map->spaces[thread->space].contents, gli_address_space_free);
    g_clear_pointer(&thread->frames, g_array_unref);
    *thread = (GliMappedThread){GLI_NONE};
}

static void end_all_threads(GliObjectMap *map)
{
    for (uint32_t i = 0; i <= map->world.run->thread_count; i++)
        leave_space(map, &map->threads[i]);
}

static void free_map(void *state)
{
    GliObjectMap *map = state;
    end_all_threads(map);
    g_free(map->threads);
    g_free(map->spaces);
    gli_frame_map_free(map->frames);
    gli_sites_free(map->sites);
    g_array_unref(map->world.sizes);
    if (map->first == map)
        gli_object_catalog_free(map->world.catalog);
    g_free(map);
}

void gli_object_map_move(GliObjectMap *map, GliMappedThread *thread, uint32_t number)
{
    GliMappedSpace *space = &map->spaces[number];
    leave_space(map, thread);
    if (!space->contents)
        space->contents = gli_address_space_new(&map->world, &map->world.run->spaces[number]);
    space->thread_count++;
    thread->space = number;
}

/* Counting */

bool gli_object_map_need_all(GliPass *pass, GError **error)
{
    GliObjectMap *map = gli_pass_need(pass, &gli_object_map_analysis, error);
    if (map)
        map->gives_all = true;
    return map;
}

void gli_object_map_offer(GliPass *pass, GliFirstUses *first_uses)
{
    GliObjectMap *map = gli_pass_state(pass, &gli_object_map_analysis);
    map->first_uses = first_uses;
    map->counter = gli_first_uses_counter(first_uses);
}

static void stop_counting(GliObjectMap *map)
{
    if (!map->first_uses)
        return;
    gli_first_uses_flush(map->first_uses);
    for (uint32_t i = 0; i < map->world.dictionary->function_count; i++) {
        const GliFrameObjects *objects = &map->frames->functions[i];
        if (objects->references)
            *gli_object_counter_tally(map->counter, objects->frame_object, 0)->counts +=
                objects->references;
    }
    map->first_uses = NULL;
    map->counter = NULL;
}

/* A lookup waits for three loads, each likely to miss in the real cache. Here many overlap. */
GLI_INLINE void expect_lookups(const GliObjectMap *map, const GliWork *work)
{
    const GliBatch *batch = &work->batch;
    const GliBlockMap *blocks = map->spaces[batch->space].contents->blocks;

    for (uint32_t i = 0; i < batch->event_count; i++)
        gli_block_map_expect_change(blocks, batch->events[i].address);
    if (!map->first_uses || work->miss_count > batch->reference_count / SPARSE_MISSES)
        return;
    for (uint32_t i = 0; i < work->miss_count; i++)
        gli_block_map_expect(blocks, batch->references[work->misses[i]].address);
}

void gli_object_map_meet_work(GliObjectMap *map, GliWork *work)
{
    if (map->first_uses && (map->gives_all || !gli_first_uses_begin(map->first_uses, work)))
        stop_counting(map);
    expect_lookups(map, work);
    work->is_met = true;
    work->is_counted = map->sorter.only_heights = map->first_uses;
}

/* Events */

static void add_block(GliObjectMap *map, GliBlockMap *blocks, GliPiece block)
{
    gli_block_map_add(blocks, block.start, block.size, block.object);
    gli_object_grows(map->world.sizes, block.object, block.size);
}

static GliPiece remove_block(GliObjectMap *map, GliBlockMap *blocks, uint64_t address)
{
    GliPiece block = gli_block_map_remove(blocks, address);
    gli_object_shrinks(map->world.sizes, block.object, block.size);
    return block;
}

/* Returns the new block's object, if there is one. */
static uint32_t allocate(GliObjectMap *map, GliMappedThread *thread, GliAddressSpace *space,
                         const GliEvent *event, const GliCallStack *stack)
{
    GliPiece old = thread->resized.start == event->other ? thread->resized : (GliPiece){0};
    thread->resized = (GliPiece){0};
    if (!event->address) {
        if (event->size)
            add_block(map, space->blocks, old);
        return GLI_NONE;
    }
    uint32_t object = gli_sites_heap_object(map->sites, stack, event->size);
    /* A helper that grows any kind of array knows less of it than where it was first made. */
    const GliObjectCatalog *catalog = map->world.catalog;
    if (old.size && !gli_object_catalog_at(catalog, object)->type &&
        gli_object_catalog_at(catalog, old.object)->type)
        object = old.object;
    add_block(map, space->blocks, (GliPiece){event->address, event->size, object});
    return object;
}

static uint32_t map_memory(GliObjectMap *map, GliAddressSpace *space, const GliEvent *event,
                           const GliCallStack *stack)
{
    uint32_t object = gli_sites_mapping_object(map->sites, stack, event->size);
    if (object == GLI_NONE)
        object = gli_object_catalog_add_mapping(map->world.catalog,
                                                event->other ? GLI_NAME_FILE : GLI_NAME_ANONYMOUS);
    gli_address_space_map(space, event->address, event->size, object);
    return object;
}

/* A region that starts at an element of an array has that element's type. */
static uint32_t name_region(GliObjectMap *map, GliAddressSpace *space, const GliEvent *event)
{
    GliBlockMap *regions = gli_address_space_overlay(space, GLI_OVERLAY_REGIONS);
    remove_block(map, regions, event->address);
    if (!event->size)
        return GLI_NONE;
    const GliPiece *piece = gli_block_map_at(space->blocks, event->address);
    const GliObject *under = gli_object_catalog_at(map->world.catalog, piece->object);
    const GliType *element = gli_object_element(under);
    const char *name = map->world.dictionary->names[event->other];
    GliObject region = {name, name, GLI_OBJECT_REGION, GLI_NONE, GLI_NONE};
    uint64_t offset = event->address - piece->start - under->type_offset;
    if (element && element->size > 1 && offset % element->size == 0 &&
        event->size % element->size == 0) {
        region.type = element;
        region.repeats = true;
    }
    uint32_t object = gli_object_catalog_add(map->world.catalog, region, 0);
    add_block(map, regions, (GliPiece){event->address, event->size, object});
    return object;
}

static void spawn(GliObjectMap *map, const GliAddressSpace *parent, const GliEvent *event)
{
    GliMappedSpace *space = &map->spaces[event->address];
    if (!space->contents) {
        g_autoptr(GVariant) copy = g_variant_ref_sink(gli_address_space_save(parent));
        space->contents = gli_address_space_restore(&map->world, copy);
    }
    gli_object_map_enter(map, &map->threads[event->other], (uint32_t)event->address);
}

/* At level sample, the recorder says what is at an address just before a sample that uses it. */
static void add_found(GliObjectMap *map, GliAddressSpace *space, const GliEvent *event,
                      const GliCallStack *stack)
{
    const GliPiece *known = gli_block_map_at(space->blocks, event->address);
    uint32_t object = event->other
                          ? gli_object_catalog_add_mapping(
                                map->world.catalog, map->world.dictionary->names[event->other - 1])
                          : gli_sites_heap_object(map->sites, stack, event->size);

    if (event->other)
        gli_address_space_map(space, event->address, event->size, object);
    else if (known->start != event->address || known->size != event->size ||
             known->object != object)
        add_block(map, space->blocks, (GliPiece){event->address, event->size, object});
}

static uint32_t find_touched(GliWork *work, GliAddressSpace *space, const GliEvent *event)
{
    const GliPiece *piece = gli_block_map_at(space->blocks, event->address);
    work->event_instances[event - work->batch.events] = (GliInstance){piece->start, piece->size};
    return piece->object;
}

static void on_event(void *state, GliWork *work, const GliEvent *event, const GliCallStack *stack)
{
    GliObjectMap *map = state;
    GliMappedThread *thread = &map->threads[work->batch.thread];
    GliAddressSpace *space = gli_object_map_enter(map, thread, work->batch.space);
    gli_object_map_meet(map, work);
    if (event->step < work->batch.step_count)
        gli_object_map_settle(map, work, space, work->batch.steps[event->step].first_reference);

    uint32_t *object = &work->event_objects[event - work->batch.events];
    *object = GLI_NONE;
    switch (event->kind) {
    case GLI_EVENT_ALLOCATE:
        *object = allocate(map, thread, space, event, stack);
        break;
    case GLI_EVENT_RESIZE:
        thread->resized = remove_block(map, space->blocks, event->address);
        break;
    case GLI_EVENT_FREE:
        remove_block(map, space->blocks, event->address);
        break;
    case GLI_EVENT_POOL_ALLOCATE:
        *object = gli_sites_pool_object(map->sites, stack, event->size);
        add_block(map, gli_address_space_overlay(space, GLI_OVERLAY_POOLS),
                  (GliPiece){event->address, event->size, *object});
        break;
    case GLI_EVENT_POOL_FREE:
        remove_block(map, gli_address_space_overlay(space, GLI_OVERLAY_POOLS), event->address);
        break;
    case GLI_EVENT_REGION:
        *object = name_region(map, space, event);
        break;
    case GLI_EVENT_MAP:
        *object = map_memory(map, space, event, stack);
        break;
    case GLI_EVENT_FOUND:
        add_found(map, space, event, stack);
        break;
    case GLI_EVENT_TOUCH:
        *object = find_touched(work, space, event);
        break;
    case GLI_EVENT_UNMAP:
        gli_address_space_unmap(space, event->address, event->size);
        break;
    case GLI_EVENT_BREAK:
        gli_address_space_set_break(space, event->address);
        break;
    case GLI_EVENT_MODULE:
        gli_address_space_add_module(space, (uint32_t)event->other, event->address);
        break;
    case GLI_EVENT_SPAWN:
        spawn(map, space, event);
        break;
    case GLI_EVENT_THREAD_END:
        leave_space(map, thread);
        break;
    default:
        break;
    }
    /* In a damaged trace, steps may follow the thread's end, or its spawning of itself. */
    if (thread->space != work->batch.space)
        gli_stack_sorter_slow_down(&map->sorter);
}

static void finish(void *state)
{
    GliObjectMap *map = state;
    stop_counting(map);
    end_all_threads(map);
    map->object_count = gli_object_catalog_count(map->world.catalog);
    if (map->object_count == GLI_MAX_OBJECTS)
        gli_pass_warn(map->pass, "Objects after the first %d are counted as " GLI_NAME_UNKNOWN ".",
                      GLI_MAX_OBJECTS);
}

/* Checkpoints. They hold the catalog's numbers, so they are stored only with it. */

static GBytes *save(void *state)
{
    GliObjectMap *map = state;
    GVariantBuilder spaces;
    g_variant_builder_init(&spaces, G_VARIANT_TYPE("a(u" GLI_ADDRESS_SPACE_FORMAT ")"));
    for (uint32_t i = 0; i < map->world.run->space_count; i++)
        if (map->spaces[i].contents)
            g_variant_builder_add(&spaces, "(u@" GLI_ADDRESS_SPACE_FORMAT ")", i,
                                  gli_address_space_save(map->spaces[i].contents));

    GVariantBuilder threads;
    g_variant_builder_init(&threads, G_VARIANT_TYPE("a(uuttuay)"));
    g_autoptr(GArray) no_frames = g_array_new(FALSE, FALSE, sizeof(GliFrame));
    for (uint32_t i = 1; i <= map->world.run->thread_count; i++) {
        const GliMappedThread *thread = &map->threads[i];
        if (thread->space != GLI_NONE)
            g_variant_builder_add(
                &threads, "(uuttu@ay)", i, thread->space, thread->resized.start,
                thread->resized.size, thread->resized.object,
                gli_variant_from_array(thread->frames ? thread->frames : no_frames));
    }
    g_autoptr(GVariant) saved = g_variant_ref_sink(g_variant_new(SAVED_FORMAT, &spaces, &threads));
    return g_variant_get_data_as_bytes(saved);
}

static void restore_thread(GliObjectMap *map, GVariant *saved)
{
    uint32_t number;
    uint32_t space;
    GliPiece resized = {0};
    g_variant_get(saved, "(uuttu@ay)", &number, &space, &resized.start, &resized.size,
                  &resized.object, NULL);
    GliMappedThread *thread = &map->threads[number];
    GliAddressSpace *contents = gli_object_map_enter(map, thread, space);
    thread->resized = resized;
    thread->frames = gli_variant_to_array(saved, 5, sizeof(GliFrame));
    if (thread->frames->len)
        gli_object_map_find_stack(
            map, contents, number,
            g_array_index(thread->frames, GliFrame, thread->frames->len - 1).sp);
}

static bool restore(void *state, GBytes *bytes, GError **error G_GNUC_UNUSED)
{
    GliObjectMap *map = state;
    end_all_threads(map);
    g_autoptr(GVariant) saved =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(SAVED_FORMAT), bytes, TRUE));
    g_autoptr(GVariantIter) spaces = NULL;
    g_autoptr(GVariantIter) threads = NULL;
    g_variant_get(saved, SAVED_FORMAT, &spaces, &threads);

    uint32_t number;
    GVariant *item;
    while (g_variant_iter_loop(spaces, "(u@" GLI_ADDRESS_SPACE_FORMAT ")", &number, &item))
        map->spaces[number].contents = gli_address_space_restore(&map->world, item);
    while (g_variant_iter_loop(threads, "@(uuttuay)", &item))
        restore_thread(map, item);
    return true;
}

static void keep(void *state, GliArchive *archive)
{
    GliObjectMap *map = state;
    /* An object that the first pass did not meet might have another number next time. */
    if (!gli_archive_is_reading(archive) &&
        gli_object_catalog_count(map->world.catalog) != map->first->object_count)
        gli_archive_refuse(archive);
    gli_object_catalog_keep(map->world.catalog, archive);
    gli_archive_array(archive,
                      gli_archive_is_reading(archive) ? map->world.sizes : map->first->world.sizes);
    map->object_count = gli_object_catalog_count(map->world.catalog);
}

const GliAnalysis gli_object_map_analysis = {
    .name = "object map",
    .start = start,
    .span = gli_object_map_span,
    .event = on_event,
    .spans = gli_object_map_spans,
    .finish = finish,
    .free = free_map,
    .save = save,
    .restore = restore,
    .keep = keep,
};

GliDatum gli_object_map_find(GliPass *pass, const GliBatch *batch, const GliCallStack *stack,
                             uint64_t address)
{
    GliObjectMap *map = gli_pass_state(pass, &gli_object_map_analysis);
    GliAddressSpace *space = gli_object_map_enter(map, &map->threads[batch->thread], batch->space);
    const GliPiece *overlay =
        space->has_overlays ? gli_address_space_overlay_at(space, address) : NULL;
    GliPiece piece = overlay ? *overlay : *gli_block_map_at(space->blocks, address);
    const GliMappedThread *owner = &map->threads[piece.thread];
    GliCallStack frames = piece.thread == batch->thread ? *stack : (GliCallStack){0};

    if (piece.thread != batch->thread && owner->frames && owner->space == batch->space)
        frames = (GliCallStack){(const GliFrame *)owner->frames->data, owner->frames->len};
    const GliFrame *frame = gli_frame_map_holder(map->frames, frames.frames, frames.depth, address);
    if (frame && frame->instruction != GLI_NONE && gli_is_on_stack(owner, frame->sp))
        piece = gli_frame_map_search(map->frames, frame, frame->instruction,
                                     &(GliReference){.address = address, .size = 1});
    return (GliDatum){piece.object, address - piece.start};
}

const GliObject *gli_object_of(const GliPass *pass, uint32_t object)
{
    return gli_object_catalog_at(map_of(pass)->world.catalog, object);
}

uint32_t gli_object_count_of(const GliPass *pass)
{
    return gli_object_catalog_count(map_of(pass)->world.catalog);
}

uint64_t gli_object_bytes_of(const GliPass *pass, uint32_t object)
{
    const GArray *sizes = map_of(pass)->first->world.sizes;
    return object < sizes->len ? g_array_index(sizes, GliObjectSize, object).peak : 0;
}
