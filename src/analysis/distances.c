#include "analysis/distances.h"

#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "analysis/space-ends.h"

enum {
    LANES = 4, /* neighbouring references count apart, so that none waits for the one before */
    BLOCK = 64,
    /* A distance's key is its exponent as a float, which for 1 is this. */
    KEY_OF_ONE = 127,
    KEY_OF_FIRST_USE = KEY_OF_ONE + 32,
    KEYS,
};

G_STATIC_ASSERT(GLI_BATCH_REFERENCES % BLOCK == 0);

typedef struct {
    GliDistances results;
    GliReuse *reuse;
    uint64_t counts[LANES][KEYS];
} Distances;

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_space_ends_analysis, error) ||
        !gli_simulation_need_addresses(pass, error))
        return NULL;
    Distances *distances = g_new0(Distances, 1);
    distances->results.line = gli_pass_query(pass)->model.levels[0].line;
    distances->reuse = gli_reuse_new(distances->results.line, GLI_REUSE_MAX_HORIZON);
    return distances;
}

/* Does a whole block, in a way that compilers vectorise. */
static void find_keys(const uint32_t *restrict distances, uint32_t *restrict keys)
{
    for (unsigned i = 0; i < BLOCK; i++) {
        /* With the bit below the top one clear, rounding cannot raise the exponent. */
        union {
            float number;
            uint32_t bits;
        } top = {(float)(int32_t)(distances[i] & ~(distances[i] >> 1))};
        keys[i] = (top.bits >> 23 & UINT8_MAX) + (distances[i] == GLI_REUSE_FIRST_USE);
    }
}

static inline void count(Distances *distances, const GliWork *work, const uint8_t *mask)
{
    uint32_t keys[BLOCK];
    for (size_t first = 0; first < work->batch.reference_count; first += BLOCK) {
        find_keys(work->distances + first, keys);
        size_t length = MIN(BLOCK, work->batch.reference_count - first);
        size_t i = 0;
        for (; !mask && i + LANES <= length; i += LANES) {
#pragma GCC unroll 4
            for (size_t lane = 0; lane < LANES; lane++)
                distances->counts[lane][keys[i + lane]]++;
        }
        for (; i < length; i++)
            distances->counts[i % LANES][keys[i]] += mask ? mask[first + i] : 1;
    }
}

static void measure(void *state, GliWork *work)
{
    Distances *distances = state;
    const GliBatch *batch = &work->batch;

    gli_reuse_run(distances->reuse, batch->space, work->simulated, batch->reference_count,
                  work->distances);
    if (work->selected == GLI_SELECTED_ALL)
        count(distances, work, NULL);
    else if (work->selected == GLI_SELECTED_SOME)
        count(distances, work, work->mask);
    for (uint32_t i = 0; i < work->ended_space_count; i++)
        gli_reuse_end_space(distances->reuse, work->ended_spaces[i]);
}

static void finish(void *state)
{
    Distances *distances = state;
    GliDistances *results = &distances->results;
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned key = 0; key < KEYS; key++) {
            uint64_t references = distances->counts[lane][key];
            unsigned bits = key < KEY_OF_ONE ? 0 : key - KEY_OF_ONE + 1;
            if (key == KEY_OF_FIRST_USE)
                results->first_uses += references;
            else
                results->reuses[MIN(bits, GLI_DISTANCE_CLASSES - 1)] += references;
            results->references += references;
        }
    }
    g_clear_pointer(&distances->reuse, gli_reuse_free);
}

static void free_distances(void *state)
{
    Distances *distances = state;
    gli_reuse_free(distances->reuse);
    g_free(distances);
}

static GBytes *save(void *state)
{
    GString *saved = g_string_new(NULL);
    gli_reuse_save(((Distances *)state)->reuse, saved);
    return g_string_free_to_bytes(saved);
}

static bool restore(void *state, GBytes *saved, G_GNUC_UNUSED GError **error)
{
    const char *next = g_bytes_get_data(saved, NULL);
    gli_reuse_restore(((Distances *)state)->reuse, &next);
    return true;
}

static void keep(void *state, GliArchive *archive)
{
    GLI_ARCHIVE(archive, ((Distances *)state)->results);
}

const GliAnalysis gli_distances_analysis = {
    .name = "distances",
    .start = start,
    .batch = measure,
    .finish = finish,
    .free = free_distances,
    .save = save,
    .restore = restore,
    .keep = keep,
};

const GliDistances *gli_distances_of(const GliPass *pass)
{
    const Distances *distances = gli_pass_state(pass, &gli_distances_analysis);
    return distances ? &distances->results : NULL;
}

uint64_t gli_distances_misses(const GliDistances *distances, unsigned power)
{
    uint64_t misses = distances->first_uses;
    for (unsigned i = power + 1; i < GLI_DISTANCE_CLASSES; i++)
        misses += distances->reuses[i];
    return misses;
}
