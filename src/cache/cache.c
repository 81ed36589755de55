/* A cache's life, its threads and its contents. run.c takes references through it. */
#include "cache/hierarchy.h"
#include "cache/zeroed.h"

#include <stdlib.h>

static void free_core(void *data)
{
    GliCore *core = data;
    for (size_t i = 0; i < G_N_ELEMENTS(core->own); i++)
        gli_store_clear(&core->own[i]);
    g_free(core);
}

static void free_space(void *data)
{
    GliCacheSpace *space = data;
    g_clear_pointer(&space->directory, gli_directory_free);
    g_ptr_array_unref(space->seats);
    g_free(space);
}

void gli_cache_reset(GliCache *cache)
{
    const GliCacheModel *model = &cache->model;
    g_hash_table_remove_all(cache->cores);
    g_hash_table_remove_all(cache->spaces);
    gli_store_clear(&cache->shared);
    if (model->level_count > 1)
        gli_store_init(&cache->shared, model, model->level_count - 1);
}

GliCache *gli_cache_new(const GliCacheModel *model)
{
    GliCache *cache = g_new0(GliCache, 1);
    cache->model = *model;
    cache->private_levels = gli_cache_model_private_levels(model);
    cache->unit = gli_cache_model_coherence_unit(model);
    cache->shortest_line = UINT32_MAX;
    for (uint32_t i = 0; i < model->level_count; i++)
        cache->shortest_line = MIN(cache->shortest_line, model->levels[i].line);
    cache->write_mask = GLI_WRITE;
    cache->cores = g_hash_table_new_full(NULL, NULL, NULL, free_core);
    cache->spaces = g_hash_table_new_full(NULL, NULL, NULL, free_space);
    gli_cache_set_fast_paths(cache, gli_fast_paths_allowed());
    gli_cache_reset(cache);
    return cache;
}

GliCache *gli_cache_new_lookaside(const GliCacheModel *model, const GliCacheLevel *level)
{
    GliCacheModel alone = {.level_count = 1, .levels = {*level}, .seed = model->seed};
    GliCache *cache = gli_cache_new(&alone);
    cache->write_mask = 0;
    return cache;
}

void gli_cache_free(GliCache *cache)
{
    if (!cache)
        return;
    g_hash_table_unref(cache->cores);
    g_hash_table_unref(cache->spaces);
    gli_store_clear(&cache->shared);
    for (uint32_t level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        g_free(cache->misses[level]);
    g_free(cache);
}

const GliCacheModel *gli_cache_model(const GliCache *cache)
{
    return &cache->model;
}

void gli_cache_set_fast_paths(GliCache *cache, bool enabled)
{
    cache->fast_paths = enabled;
    cache->avx2 = enabled && gli_has_avx2();
}

static void take_seat(GliCache *cache, GliCore *core, uint32_t number)
{
    GliCacheSpace *space = g_hash_table_lookup(cache->spaces, GUINT_TO_POINTER(number));
    if (!space) {
        space = g_new0(GliCacheSpace, 1);
        space->number = number;
        space->seats = g_ptr_array_new();
        g_hash_table_insert(cache->spaces, GUINT_TO_POINTER(number), space);
    }
    if (space->core_count == space->seats->len ||
        !g_ptr_array_find(space->seats, NULL, &core->seat)) {
        core->seat = space->seats->len;
        g_ptr_array_add(space->seats, NULL);
    }
    space->seats->pdata[core->seat] = core;
    space->core_count++;
    core->space = space;
}

static GliCore *add_core(GliCache *cache, uint32_t thread, uint32_t space)
{
    GliCore *core = g_new0(GliCore, 1);
    core->thread = thread;
    for (uint32_t i = 0; i < cache->private_levels; i++) {
        gli_store_init(&core->own[i], &cache->model, i);
        core->levels[i] = &core->own[i];
    }
    core->levels[cache->private_levels] = &cache->shared;
    take_seat(cache, core, space);
    g_hash_table_insert(cache->cores, GUINT_TO_POINTER(thread), core);
    return core;
}

GliCore *gli_cache_core(GliCache *cache, uint32_t thread, uint32_t space)
{
    GliCore *core = g_hash_table_lookup(cache->cores, GUINT_TO_POINTER(thread));
    if (core && core->space->number == space)
        return core;
    gli_cache_end_thread(cache, thread);
    return add_core(cache, thread, space);
}

static void warm(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += GLI_REAL_LINE)
        gli_prefetch_to_write((const char *)bytes + done);
}

void gli_cache_warm(const GliCache *cache, uint32_t thread)
{
    const GliCore *core = g_hash_table_lookup(cache->cores, GUINT_TO_POINTER(thread));
    const size_t places = core ? gli_store_places(&core->own[0]) : 0;

    if (places == 0 || places > GLI_HINTS / 4)
        return;
    warm(core->own[0].tags, places * sizeof *core->own[0].tags);
    warm(core->own[0].used, places * sizeof *core->own[0].used);
    warm(core->hints, sizeof core->hints);
}

void gli_cache_end_thread(GliCache *cache, uint32_t thread)
{
    GliCore *core = g_hash_table_lookup(cache->cores, GUINT_TO_POINTER(thread));
    if (!core)
        return;
    for (uint32_t level = 0; level < cache->private_levels; level++) {
        const GliStore *store = core->levels[level];
        for (uint32_t place = 0; place < gli_store_places(store); place++) {
            if (store->tags[place] & GLI_TAG_DIRTY) {
                gli_cache_deposit(cache, core, level + 1, gli_tag_line(store->tags[place]),
                                  store->shape.line);
            }
        }
    }
    GliCacheSpace *space = core->space;
    space->seats->pdata[core->seat] = NULL;
    if (--space->core_count == 0)
        g_hash_table_remove(cache->spaces, GUINT_TO_POINTER(space->number));
    g_hash_table_remove(cache->cores, GUINT_TO_POINTER(thread));
}

static int compare_recency(const void *a, const void *b, void *stamps)
{
    uint32_t first = ((const uint32_t *)stamps)[((const GliCacheLine *)a)->way];
    uint32_t second = ((const uint32_t *)stamps)[((const GliCacheLine *)b)->way];
    return (first < second) - (first > second);
}

uint32_t gli_cache_read_set(const GliCache *cache, uint32_t thread, uint32_t level, uint32_t set,
                            GliCacheLine *lines)
{
    const GliStore *store = &cache->shared;
    uint32_t own_space = 0;
    if (level < cache->private_levels) {
        const GliCore *core = g_hash_table_lookup(cache->cores, GUINT_TO_POINTER(thread));
        if (!core)
            return 0;
        store = core->levels[level];
        own_space = core->space->number;
    }
    uint32_t first = set * store->shape.ways;
    uint32_t count = 0;
    for (uint32_t way = 0; way < store->shape.ways; way++) {
        uint64_t tag = store->tags[first + way];
        if (tag) {
            lines[count++] = (GliCacheLine){
                .address = gli_tag_line(tag),
                .space = store->spaces ? store->spaces[first + way] : own_space,
                .way = way,
                .dirty = tag & GLI_TAG_DIRTY,
            };
        }
    }
    qsort_r(lines, count, sizeof *lines, compare_recency, store->used + first);
    return count;
}

void gli_cache_log_grow(GliCacheLog *log)
{
    log->change_capacity = MAX(2 * log->change_capacity, 256);
    log->changes = g_renew(GliCacheChange, log->changes, log->change_capacity);
}

void gli_cache_log_clear(GliCacheLog *log)
{
    g_free(log->places);
    g_free(log->changes);
    g_free(log->spanners);
    *log = (GliCacheLog){0};
}
