#include "analysis/density.h"

#include "analysis/object-map.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"

G_STATIC_ASSERT(GLI_MAX_OBJECTS <= 1 << 20);

/* Evenly spaced samples would beat against the program's own loops. */
static inline uint64_t scramble(uint64_t position)
{
    uint64_t bits = position * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
}

static uint64_t threshold_of(const GliDotLayer *layer)
{
    return UINT64_MAX >> layer->thinning;
}

static void thin(GliDotLayer *layer)
{
    layer->thinning++;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < layer->count; i++)
        if (scramble(layer->dots[i].position) <= threshold_of(layer))
            layer->dots[kept++] = layer->dots[i];
    layer->count = kept;
}

static void keep(GliDensity *density, const GliWork *work, uint32_t index)
{
    const GliReference *reference = &work->simulated[index];
    if (reference->address < density->lowest || reference->address > density->highest ||
        !gli_work_counts(work, index))
        return;
    GliDotLayer *layer = &density->layers[work->levels[index]];
    layer->dots[layer->count++] = (GliDot){
        .position = work->batch.position + index,
        .address = reference->address,
        .offset = work->batch.references[index].address - work->instances[index].start,
        .object = work->objects[index],
        .slot = reference->slot,
        .space = work->batch.space,
        .thread = work->batch.thread,
        .size = reference->size,
        .access = reference->access,
        .level = work->levels[index],
    };
    while (layer->count == GLI_DENSITY_DOTS)
        thin(layer);
}

static void take_batch(void *state, GliWork *work)
{
    GliDensity *density = state;
    if (work->selected == GLI_SELECTED_NONE)
        return;
    for (uint32_t i = 0; i < work->batch.reference_count; i++)
        if (scramble(work->batch.position + i) <= threshold_of(&density->layers[work->levels[i]]))
            keep(density, work, i);
}

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_simulation_analysis, error) ||
        !gli_object_map_need_all(pass, error) ||
        !gli_pass_need(pass, &gli_selection_analysis, error))
        return NULL;
    const GliQuery *query = gli_pass_query(pass);
    GliDensity *density = g_new0(GliDensity, 1);
    density->layer_count = query->model.level_count + 1;
    density->from = query->from;
    density->to = MIN(query->to, gli_trace_run(gli_pass_trace(pass))->references);
    density->highest = UINT64_MAX;
    for (uint32_t level = 0; level < density->layer_count; level++)
        density->layers[level].dots = g_new(GliDot, GLI_DENSITY_DOTS);
    return density;
}

static void free_density(void *state)
{
    GliDensity *density = state;
    for (uint32_t level = 0; level < density->layer_count; level++)
        g_free(density->layers[level].dots);
    g_free(density);
}

static void keep_layers(void *state, GliArchive *archive)
{
    GliDensity *density = state;
    for (uint32_t level = 0; level < density->layer_count; level++) {
        GliDotLayer *layer = &density->layers[level];
        GLI_ARCHIVE(archive, layer->thinning);
        GLI_ARCHIVE(archive, layer->count);
        GLI_ARCHIVE_ITEMS(archive, layer->dots, layer->count);
    }
}

const GliAnalysis gli_density_analysis = {
    .name = "density",
    .start = start,
    .batch = take_batch,
    .free = free_density,
    .forgetful = true,
    .keep = keep_layers,
};

const GliDensity *gli_density_of(const GliPass *pass)
{
    return gli_pass_state(pass, &gli_density_analysis);
}

bool gli_density_need_between(GliPass *pass, uint64_t lowest, uint64_t highest, GError **error)
{
    GliDensity *density = gli_pass_need(pass, &gli_density_analysis, error);
    if (!density)
        return false;
    density->lowest = lowest;
    density->highest = highest;
    return true;
}

bool gli_density_is_exact(const GliDensity *density)
{
    for (uint32_t level = 0; level < density->layer_count; level++)
        if (density->layers[level].thinning > 0)
            return false;
    return true;
}

uint32_t gli_dot_layer_find(const GliDotLayer *layer, uint64_t position)
{
    uint32_t low = 0;
    uint32_t high = layer->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (layer->dots[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
