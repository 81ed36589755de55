#include "analysis/findings/evidence.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/object-names.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "analysis/threads/blame.h"
#include "analysis/words.h"
#include "likely.h"

static const double least_share = 0.01;

/* Where each slot's misses fell. */
typedef struct {
    uint64_t *masks; /* a bit for each 64th of a line */
    uint64_t *instance_sizes;
    uint32_t slot_count;
    uint32_t line;
} Offsets;

static void *start_offsets(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_object_map_analysis, error) ||
        !gli_pass_need(pass, &gli_simulation_analysis, error))
        return NULL;
    Offsets *offsets = g_new0(Offsets, 1);
    uint32_t slots = gli_trace_dictionary(gli_pass_trace(pass))->slot_count;
    offsets->slot_count = slots;
    offsets->masks = g_new0(uint64_t, slots);
    offsets->instance_sizes = g_new0(uint64_t, slots);
    offsets->line = gli_pass_query(pass)->model.levels[0].line;
    return offsets;
}

static void note_offsets(void *state, GliWork *work)
{
    const Offsets *offsets = state;
    const uint32_t line = offsets->line;
    const int shift = __builtin_ctz(line);
    const GliReference *simulated = work->simulated;
    uint64_t *masks = offsets->masks;
    uint64_t *sizes = offsets->instance_sizes;

    for (const uint16_t *miss = work->misses, *end = miss + work->miss_count; miss < end; miss++) {
        const GliReference *reference = &simulated[*miss];
        const size_t slot = reference->slot;
        uint64_t first = (reference->address & (line - 1)) * 64 >> shift;
        uint64_t count = CLAMP(reference->size * 64U >> shift, 1, 64);
        uint64_t mask = UINT64_MAX >> (64 - count) << first;
        /* Most add nothing, and a store would make the slot's next miss wait. */
        if (GLI_UNLIKELY(mask & ~masks[slot] || work->instances[*miss].size > sizes[slot]) &&
            gli_work_counts(work, *miss)) {
            masks[slot] |= mask;
            sizes[slot] = MAX(sizes[slot], work->instances[*miss].size);
        }
    }
}

static void free_offsets(void *state)
{
    Offsets *offsets = state;
    g_free(offsets->masks);
    g_free(offsets->instance_sizes);
    g_free(offsets);
}

static void keep_offsets(void *state, GliArchive *archive)
{
    Offsets *offsets = state;
    GLI_ARCHIVE_ITEMS(archive, offsets->masks, offsets->slot_count);
    GLI_ARCHIVE_ITEMS(archive, offsets->instance_sizes, offsets->slot_count);
}

static const GliAnalysis offsets_analysis = {
    .name = "offsets of misses",
    .start = start_offsets,
    .batch = note_offsets,
    .free = free_offsets,
    .forgetful = true,
    .keep = keep_offsets,
};

static bool has_references(const GliPass *pass)
{
    return gli_trace_run(gli_pass_trace(pass))->references > 0;
}

bool gli_evidence_need(GliPass *pass, GError **error)
{
    static const GliAnalysis *const of_references[] = {
        &gli_object_costs_analysis,
        &gli_causes_analysis,
        &gli_patterns_analysis,
        &offsets_analysis,
    };
    for (size_t i = 0; has_references(pass) && i < G_N_ELEMENTS(of_references); i++)
        if (!gli_pass_need(pass, of_references[i], error))
            return false;
    return gli_pass_need(pass, &gli_costs_analysis, error) &&
           gli_pass_need(pass, &gli_heap_analysis, error);
}

/* Round figures for the cycles that the next level takes, and that memory does. */
double gli_evidence_miss_weight(const GliEvidence *evidence, uint32_t level)
{
    if (level == 0)
        return 10;
    return level + 1 < evidence->model->level_count ? 30 : 100;
}

static double weigh_misses(const GliEvidence *evidence, const uint64_t *misses)
{
    double weight = 0;
    for (uint32_t level = 0; level < evidence->model->level_count; level++)
        weight += (double)misses[level] * gli_evidence_miss_weight(evidence, level);
    return weight;
}

static void add_slot(GliSpot *spot, const GliLevelCauses *causes)
{
    for (int level = 0; level < GLI_CACHE_MAX_LEVELS; level++) {
        for (int cause = 0; cause < GLI_CAUSE_COUNT; cause++) {
            spot->causes.levels[level].misses[cause] += causes->levels[level].misses[cause];
            spot->misses[level] += causes->levels[level].misses[cause];
        }
    }
}

typedef struct {
    uint64_t misses;
    uint64_t offsets;
    uint64_t instance_size;
} Operand;

static Operand *sum_operands(const GliEvidence *evidence)
{
    const GliPatterns *patterns = gli_patterns_of(evidence->pass);
    const GliCauses *causes = gli_causes_of(evidence->pass);
    const Offsets *offsets = gli_pass_state(evidence->pass, &offsets_analysis);
    Operand *operands = g_new0(Operand, patterns->operand_count);
    for (uint32_t slot = 0; slot < evidence->dictionary->slot_count; slot++) {
        Operand *operand = &operands[patterns->operand_of[slot]];
        operand->offsets |= offsets->masks[slot];
        operand->instance_size = MAX(operand->instance_size, offsets->instance_sizes[slot]);
        for (int cause = 0; cause < GLI_CAUSE_COUNT; cause++)
            operand->misses += causes->slots[slot].levels[0].misses[cause];
    }
    return operands;
}

static void consider_operand(const GliEvidence *evidence, GliSpot *spot, uint32_t slot,
                             const Operand *operands)
{
    const GliPatterns *patterns = gli_patterns_of(evidence->pass);
    const Operand *operand = &operands[patterns->operand_of[slot]];
    if (spot->pattern && operand->misses <= spot->operand_misses)
        return;
    const GliSlot *shape = &evidence->dictionary->slots[slot];
    spot->pattern = &patterns->operands[patterns->operand_of[slot]];
    spot->operand_misses = operand->misses;
    spot->operand_size = shape->size;
    spot->instance_size = operand->instance_size;
    spot->spread = __builtin_popcountll(operand->offsets) / 64.0;
    /* Not the line of an inlined accessor, which says little about the loop. */
    spot->source = gli_source_outer_line(gli_pass_source(evidence->pass), shape->instruction);
}

bool gli_is_library_function(const GliEvidence *evidence, uint32_t function)
{
    return gli_function_is_librarys(evidence->dictionary, function);
}

/* The allocator's own lists, the loader's tables and the like are not the user's to change. */
static bool is_librarys_own(const GliEvidence *evidence, const GliSpot *spot)
{
    const GliObject *object = gli_object_of(evidence->pass, spot->object);
    return (object->kind == GLI_OBJECT_MAPPING || object->kind == GLI_OBJECT_STACK) &&
           gli_is_library_function(evidence, spot->function);
}

static int compare_spots(const void *a, const void *b)
{
    const GliSpot *first = a;
    const GliSpot *second = b;
    return (first->weight < second->weight) - (first->weight > second->weight);
}

static void gather_spots(GliEvidence *evidence)
{
    const GliDictionary *dictionary = evidence->dictionary;
    const uint32_t *slot_objects = gli_object_costs_of(evidence->pass)->slot_objects;
    g_autofree Operand *operands = sum_operands(evidence);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* from 1 */

    for (uint32_t slot = 0; slot < dictionary->slot_count; slot++) {
        if (slot_objects[slot] == GLI_NONE)
            continue;
        GliSpot fresh = {
            .function = dictionary->instructions[dictionary->slots[slot].instruction].function,
            .object = slot_objects[slot],
        };
        void *key = GSIZE_TO_POINTER((size_t)fresh.function * (GLI_MAX_OBJECTS + 1) + fresh.object);
        uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (number == 0) {
            fresh.explained = is_librarys_own(evidence, &fresh);
            number = g_array_append_val(evidence->spots, fresh)->len;
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
        }
        GliSpot *spot = &g_array_index(evidence->spots, GliSpot, number - 1);
        add_slot(spot, &gli_causes_of(evidence->pass)->slots[slot]);
        spot->weight = weigh_misses(evidence, spot->misses);
        consider_operand(evidence, spot, slot, operands);
    }
    g_array_sort(evidence->spots, compare_spots);
}

void gli_finding_free(void *data)
{
    GliFinding *finding = data;
    g_free(finding->text);
    g_free(finding->what_if);
    g_free(finding);
}

void gli_evidence_gather(GliEvidence *evidence, const GliPass *pass)
{
    *evidence = (GliEvidence){
        .pass = pass,
        .dictionary = gli_trace_dictionary(gli_pass_trace(pass)),
        .model = &gli_pass_query(pass)->model,
        .costs = gli_costs_of(pass),
        .spots = g_array_new(FALSE, FALSE, sizeof(GliSpot)),
        .findings = g_ptr_array_new_with_free_func(gli_finding_free),
    };
    /* A core runs about two instructions a cycle when nothing holds it up. */
    const GliCost *total = &evidence->costs->total;
    evidence->weight = (double)total->instructions / 2 + weigh_misses(evidence, total->misses);
    if (has_references(pass))
        gather_spots(evidence);
}

void gli_evidence_clear(GliEvidence *evidence)
{
    g_clear_pointer(&evidence->spots, g_array_unref);
    g_clear_pointer(&evidence->findings, g_ptr_array_unref);
}

bool gli_evidence_matters(const GliEvidence *evidence, uint64_t count, double weight)
{
    return count >= GLI_FEWEST_MISHAPS && weight >= least_share * evidence->weight;
}

bool gli_spot_is_open(const GliEvidence *evidence, const GliSpot *spot)
{
    return !spot->explained && gli_evidence_matters(evidence, spot->misses[0], spot->weight);
}

double gli_evidence_line_use(const GliEvidence *evidence, uint32_t object)
{
    const GliObjectCost *cost = &gli_object_costs_of(evidence->pass)->objects[object];
    return cost->fetched_bytes ? (double)cost->used_bytes / (double)cost->fetched_bytes : 1;
}

GliFinding *gli_evidence_add(GliEvidence *evidence, GliFinding finding, const char *format, ...)
{
    g_autofree char *name =
        gli_function_short_name(evidence->dictionary->functions[finding.function].name);
    GString *text = g_string_new(name);
    if (finding.source.file) {
        g_autofree char *file = g_path_get_basename(finding.source.file);
        g_string_append_printf(text, " (%s:%" PRIu32 ")", file, finding.source.line);
    }
    g_string_append_c(text, ' ');

    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);

    finding.text = g_string_free(text, FALSE);
    GliFinding *added = g_memdup2(&finding, sizeof finding);
    g_ptr_array_add(evidence->findings, added);
    return added;
}

GliFinding gli_spot_explain(GliSpot *spot)
{
    spot->explained = true;
    return (GliFinding){
        .function = spot->function,
        .object = spot->object,
        .source = spot->source,
        .weight = spot->weight,
    };
}

char *gli_evidence_describe_misses(const GliEvidence *evidence, uint32_t level, uint64_t misses)
{
    g_autofree char *count = gli_words_count(misses);
    g_autofree char *share = gli_words_share(misses, evidence->costs->total.misses[level]);
    return g_strdup_printf("%s %s misses (%s of all)", count, evidence->model->levels[level].name,
                           share);
}

char *gli_evidence_padding(const GliEvidence *evidence, uint32_t object, uint32_t level)
{
    const GliObject *data = gli_object_of(evidence->pass, object);
    const GliType *element = gli_object_element(data);
    uint32_t line = evidence->model->levels[level].line;
    uint64_t unit = gli_object_row_size(data);
    if (unit == 0 && element && element->kind == GLI_TYPE_STRUCT)
        unit = element->size;
    return unit >= 2 * (uint64_t)line ? g_strdup_printf("pad:%s:%" PRIu32, data->name, line) : NULL;
}
