#include "analysis/costs.h"

#include <string.h>

#include "analysis/branches.h"
#include "analysis/sampled-calls.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "likely.h"

/* While the pass runs, the commonest costs are kept as executions of blocks, and are spread over
 * the blocks' instructions only at the end. */
typedef struct {
    GliCosts results;
    GliPass *pass;
    const GliDictionary *dictionary;
    const GliSelection *selection;
    bool predicts_branches;

    uint64_t *whole_runs;  /* by block: executions whose references all count, one for each slot */
    uint64_t *bare_runs;   /* by block: executions whose references were counted one by one */
    uint64_t *slot_misses; /* in L1 */
    GliCost *context_costs;
    uint64_t *edge_calls;
    uint32_t context_room;
    uint32_t edge_room;
} Costs;

static void *start(GliPass *pass, GError **error)
{
    const GliSelection *selection = gli_pass_need(pass, &gli_selection_analysis, error);
    if (!selection || !gli_pass_need(pass, &gli_stacks_analysis, error) ||
        !gli_pass_need(pass, &gli_simulation_analysis, error))
        return NULL;
    bool predicts_branches = gli_pass_query(pass)->predicts_branches;
    if (predicts_branches && !gli_pass_need(pass, &gli_branches_analysis, error))
        return NULL;
    if (gli_trace_run(gli_pass_trace(pass))->level == GLI_LEVEL_SAMPLE &&
        !gli_pass_need(pass, &gli_sampled_calls_analysis, error))
        return NULL;

    const GliDictionary *dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    Costs *costs = g_new0(Costs, 1);
    costs->pass = pass;
    costs->dictionary = dictionary;
    costs->selection = selection;
    costs->predicts_branches = predicts_branches;
    costs->whole_runs = g_new0(uint64_t, dictionary->block_count);
    costs->bare_runs = g_new0(uint64_t, dictionary->block_count);
    costs->slot_misses = g_new0(uint64_t, dictionary->slot_count);
    costs->results.instructions = g_new0(GliCost, dictionary->instruction_count);
    return costs;
}

/* Grows a zeroed array until it holds the index. */
static void *grow(void *array, uint32_t *room, uint32_t index, size_t size)
{
    size_t old = *room;
    *room = MAX(2 * index, 256);
    array = g_realloc_n(array, *room, size);
    memset((char *)array + old * size, 0, (*room - old) * size);
    return array;
}

static inline GliCost *context_cost(Costs *costs, uint32_t context)
{
    if (GLI_UNLIKELY(context >= costs->context_room))
        costs->context_costs =
            grow(costs->context_costs, &costs->context_room, context, sizeof(GliCost));
    return &costs->context_costs[context];
}

/* GLI_NONE has the first place, so that a span which is no call needs no test. */
static inline uint64_t *edge_calls(Costs *costs, uint32_t edge)
{
    uint32_t place = edge + 1;
    if (GLI_UNLIKELY(place >= costs->edge_room))
        costs->edge_calls = grow(costs->edge_calls, &costs->edge_room, place, sizeof(uint64_t));
    return &costs->edge_calls[place];
}

static inline GliCost *bearer_of(const Costs *costs, const GliWork *work, const GliSpan *span,
                                 uint32_t reference)
{
    uint32_t slot = work->batch.references[reference].slot;
    return &costs->results.instructions[gli_span_instruction(span, costs->dictionary, slot)];
}

static void count_references(Costs *costs, const GliWork *work, const GliSpan *span)
{
    GliCost *context = context_cost(costs, span->context);
    for (uint32_t i = span->first_reference; i < span->end_reference; i++) {
        if (gli_work_counts(work, i)) {
            bearer_of(costs, work, span, i)->references++;
            context->references++;
        }
    }
}

static void count_instructions(Costs *costs, const GliBatch *batch, const GliSpan *span)
{
    GliCost *context = context_cost(costs, span->context);
    uint32_t first = MAX(span->first_step, (uint32_t)batch->continues_step);
    for (uint32_t i = first; i < span->end_step; i++) {
        const GliStep *step = &batch->steps[i];
        if (!gli_selection_has_moment(costs->selection, batch, step->first_reference))
            continue;
        uint32_t count = costs->dictionary->blocks[step->block].instruction_count;
        context->instructions += count;
        if (span->charged_to == GLI_NONE)
            costs->bare_runs[step->block]++;
        else
            costs->results.instructions[span->charged_to].instructions += count;
    }
}

/* Counts any span, under any filter. */
static void count_carefully(Costs *costs, const GliWork *work, const GliSpan *span)
{
    if (gli_selection_has_moment(costs->selection, &work->batch, span->first_reference))
        ++*edge_calls(costs, span->edge);
    if (gli_selection_has_function(costs->selection, span->function)) {
        count_instructions(costs, &work->batch, span);
        count_references(costs, work, span);
    }
}

static void count_irregular_step(Costs *costs, const GliBatch *batch, size_t index, int times)
{
    const GliStep *step = &batch->steps[index];
    if (index > 0 || !batch->continues_step)
        costs->bare_runs[step->block] += times;
    for (uint32_t i = step[0].first_reference; i < step[1].first_reference; i++) {
        const GliSlot *slot = &costs->dictionary->slots[batch->references[i].slot];
        costs->results.instructions[slot->instruction].references += times;
    }
}

static void count_runs(uint64_t *runs, const GliStep *step, const GliStep *end)
{
#pragma GCC unroll 4
    for (; step < end; step++)
        runs[step->block]++;
}

static void count_steps(Costs *costs, const GliBatch *batch)
{
    const GliBlock *blocks = costs->dictionary->blocks;
    uint64_t *whole_runs = costs->whole_runs;
    const size_t count = batch->step_count;
    const GliStep *next = batch->steps;

    for (const GliRepeat *repeat = batch->repeats; repeat < batch->repeats + batch->repeat_count;
         repeat++) {
        count_runs(whole_runs, next, batch->steps + repeat->first);
        whole_runs[batch->steps[repeat->first].block] += repeat->end - repeat->first;
        next = batch->steps + repeat->end;
    }
    count_runs(whole_runs, next, batch->steps + count);
    for (size_t i = batch->first_irregular; i < MIN(batch->irregular_end, count); i++) {
        if (blocks[batch->steps[i].block].irregular) {
            whole_runs[batch->steps[i].block]--;
            count_irregular_step(costs, batch, i, 1);
        }
    }
}

/* Moves the costs of a stub or a fragment to the instruction that went there. */
__attribute__((noinline)) static void charge_caller(Costs *costs, const GliBatch *batch,
                                                    const GliSpan *span)
{
    GliCost *bearer = &costs->results.instructions[span->charged_to];

    bearer->instructions += span->instructions;
    bearer->references += span->end_reference - span->first_reference;
    for (size_t i = span->first_step; i < span->end_step; i++) {
        if (GLI_UNLIKELY(i < batch->irregular_end) &&
            costs->dictionary->blocks[batch->steps[i].block].irregular)
            count_irregular_step(costs, batch, i, -1);
        else
            costs->whole_runs[batch->steps[i].block]--;
    }
}

/* Counts a batch that no filter touches. Steps go in one run and not span by span, because the end
 * of each loop costs a mispredicted branch. */
static void count_quickly(Costs *costs, const GliWork *work)
{
    GliCost *contexts = costs->context_costs;
    uint64_t *calls = costs->edge_calls;

    count_steps(costs, &work->batch);
#pragma GCC unroll 2
    for (const GliSpan *span = work->spans, *end = span + work->span_count; span < end; span++) {
        GliCost *context = &contexts[span->context];
        context->instructions += span->instructions;
        calls[(uint32_t)(span->edge + 1)]++;
        context->references += span->end_reference - span->first_reference;
        if (GLI_UNLIKELY(span->charged_to != GLI_NONE))
            charge_caller(costs, &work->batch, span);
    }
}

/* Counts some misses one by one, under any filter, in the levels from `first_level` on. */
static void count_each_miss(Costs *costs, const GliWork *work, const uint16_t *misses, size_t count,
                            int first_level)
{
    const GliSpan *span = work->spans;

    for (const uint16_t *miss = misses; miss < misses + count; miss++) {
        if (!gli_work_counts(work, *miss))
            continue;
        while (span->end_reference <= *miss)
            span++;
        GliCost *bearer = bearer_of(costs, work, span, *miss);
        for (int level = first_level; level < work->levels[*miss]; level++) {
            bearer->misses[level]++;
            costs->context_costs[span->context].misses[level]++;
        }
    }
}

static void charge_caller_with_misses(Costs *costs, const GliBatch *batch, const GliSpan *span,
                                      const uint16_t *miss, const uint16_t *end)
{
    costs->results.instructions[span->charged_to].misses[0] += (uint64_t)(end - miss);
    for (; miss < end; miss++)
        costs->slot_misses[batch->references[*miss].slot]--;
}

/* Counts the L1 misses of a batch that no filter touches. */
static void count_misses_quickly(Costs *costs, const GliWork *work)
{
    const uint16_t *const end = work->misses + work->miss_count;
    const GliSpan *span = work->spans;
    uint64_t *slot_misses = costs->slot_misses;

#pragma GCC unroll 4
    for (const uint16_t *miss = work->misses; miss < end; miss++)
        slot_misses[work->batch.references[*miss].slot]++;

    for (const uint16_t *miss = work->misses, *next; miss < end; miss = next) {
        while (span->end_reference <= *miss)
            span++;
        next = end;
        if (span->end_reference <= end[-1]) {
            for (next = miss + 1; *next < span->end_reference;)
                next++;
        }
        costs->context_costs[span->context].misses[0] += (uint64_t)(next - miss);
        if (GLI_UNLIKELY(span->charged_to != GLI_NONE))
            charge_caller_with_misses(costs, &work->batch, span, miss, next);
    }
}

static void count_mispredictions(Costs *costs, const GliWork *work)
{
    const GliBatch *batch = &work->batch;
    const GliSpan *span = work->spans;

    for (uint32_t i = 0; i < batch->step_count; i++) {
        if (!work->mispredicted[i])
            continue;
        while (span->end_step <= i)
            span++;
        if (!gli_selection_has_function(costs->selection, span->function) ||
            !gli_selection_has_moment(costs->selection, batch, batch->steps[i].first_reference))
            continue;
        uint32_t first = costs->dictionary->blocks[batch->steps[i].block].first_instruction;
        for (uint64_t left = work->mispredicted[i]; left; left &= left - 1) {
            uint32_t bearer = span->charged_to == GLI_NONE ? first + (uint32_t)__builtin_ctzll(left)
                                                           : span->charged_to;
            costs->results.instructions[bearer].mispredictions++;
            costs->context_costs[span->context].mispredictions++;
        }
    }
}

static void count_batch(void *state, GliWork *work)
{
    Costs *costs = state;
    if (work->selected == GLI_SELECTED_NONE)
        return;
    /* These make room. */
    context_cost(costs, work->context_count);
    edge_calls(costs, work->edge_count);
    if (work->selected == GLI_SELECTED_ALL) {
        count_quickly(costs, work);
        count_misses_quickly(costs, work);
        count_each_miss(costs, work, work->deep_misses, work->deep_miss_count, 1);
    } else {
        for (uint32_t i = 0; i < work->span_count; i++)
            count_carefully(costs, work, &work->spans[i]);
        count_each_miss(costs, work, work->misses, work->miss_count, 0);
    }
    if (costs->predicts_branches)
        count_mispredictions(costs, work);
}

static void spread_blocks(Costs *costs)
{
    const GliDictionary *dictionary = costs->dictionary;
    GliCost *instructions = costs->results.instructions;
    costs->results.block_runs = g_new(uint64_t, dictionary->block_count);
    for (uint32_t i = 0; i < dictionary->block_count; i++) {
        const GliBlock *block = &dictionary->blocks[i];
        uint64_t runs = costs->whole_runs[i] + costs->bare_runs[i];
        costs->results.block_runs[i] = runs;
        for (uint32_t j = 0; runs > 0 && j < block->instruction_count; j++) {
            uint32_t instruction = block->first_instruction + j;
            instructions[instruction].instructions += runs;
            costs->results.unrecorded +=
                dictionary->instructions[instruction].unrecorded ? runs : 0;
        }
        for (uint32_t j = 0; runs > 0 && j < block->slot_count; j++)
            instructions[dictionary->slots[block->first_slot + j].instruction].references +=
                costs->whole_runs[i];
    }
}

static void spread_misses(Costs *costs)
{
    for (uint32_t slot = 0; slot < costs->dictionary->slot_count; slot++)
        costs->results.instructions[costs->dictionary->slots[slot].instruction].misses[0] +=
            costs->slot_misses[slot];
}

static void sum_functions(Costs *costs)
{
    const GliDictionary *dictionary = costs->dictionary;
    GliCosts *results = &costs->results;
    results->functions = g_new0(GliFunctionCost, dictionary->function_count);
    for (uint32_t i = 0; i < dictionary->instruction_count; i++) {
        uint32_t function = dictionary->instructions[i].function;
        gli_cost_add(&results->functions[function].self, &results->instructions[i]);
        gli_cost_add(&results->total, &results->instructions[i]);
    }

    results->edges = g_new0(GliEdgeCost, results->tree->edge_count);
    for (uint32_t i = 0; i < results->tree->edge_count; i++) {
        results->edges[i].calls = *edge_calls(costs, i);
        results->functions[results->tree->edges[i].callee].calls += results->edges[i].calls;
    }
}

static void sum_contexts(Costs *costs)
{
    GliCosts *results = &costs->results;
    const GliCallTree *tree = results->tree;
    results->contexts = g_new0(GliContextCost, tree->context_count);
    for (uint32_t i = tree->context_count; i-- > 0;) {
        const GliContext *context = &tree->contexts[i];
        GliContextCost *cost = &results->contexts[i];
        cost->self = *context_cost(costs, i);
        gli_cost_add(&cost->inclusive, &cost->self);
        if (i == GLI_ROOT_CONTEXT)
            break;
        gli_cost_add(&results->contexts[context->parent].inclusive, &cost->inclusive);

        bool is_outermost = context->functions > tree->contexts[context->parent].functions;
        if (is_outermost) {
            gli_cost_add(&results->functions[context->function].inclusive, &cost->inclusive);
            gli_cost_add(&results->edges[context->edge].inclusive, &cost->inclusive);
        }
    }
}

/* A function can lack contexts: there were too many, or its code was reached by falling through. */
static void raise_to_own_cost(GliFunctionCost *function)
{
    GliCost *inclusive = &function->inclusive;
    inclusive->instructions = MAX(inclusive->instructions, function->self.instructions);
    inclusive->references = MAX(inclusive->references, function->self.references);
    inclusive->mispredictions = MAX(inclusive->mispredictions, function->self.mispredictions);
    for (int level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        inclusive->misses[level] = MAX(inclusive->misses[level], function->self.misses[level]);
}

/* A function's calls stay 0, since a sum of these would mean nothing. */
static void count_sampled_calls(Costs *costs)
{
    const GliCallTree *tree = costs->results.tree;
    for (uint32_t i = 0; i < tree->edge_count; i++)
        costs->results.edges[i].calls =
            gli_sampled_calls_of(costs->pass, tree->edges[i].caller, tree->edges[i].callee);
}

static void finish(void *state)
{
    Costs *costs = state;
    costs->results.tree = gli_call_tree_of(costs->pass);
    spread_blocks(costs);
    spread_misses(costs);
    sum_functions(costs);
    sum_contexts(costs);
    if (gli_pass_state(costs->pass, &gli_sampled_calls_analysis))
        count_sampled_calls(costs);
    g_clear_pointer(&costs->context_costs, g_free);
    for (uint32_t i = 0; i < costs->dictionary->function_count; i++)
        raise_to_own_cost(&costs->results.functions[i]);

    if (costs->results.tree->overflowed)
        gli_pass_warn(costs->pass, "The run has more calling contexts than can be kept, so some "
                                   "inclusive costs are too low. Calls and own costs are exact.");
}

static void free_costs(void *state)
{
    Costs *costs = state;
    g_free(costs->whole_runs);
    g_free(costs->bare_runs);
    g_free(costs->slot_misses);
    g_free(costs->context_costs);
    g_free(costs->edge_calls);
    g_free(costs->results.instructions);
    g_free(costs->results.block_runs);
    g_free(costs->results.functions);
    g_free(costs->results.edges);
    g_free(costs->results.contexts);
    g_free(costs);
}

static void keep(void *state, GliArchive *archive)
{
    Costs *costs = state;
    GliCosts *results = &costs->results;
    results->tree = gli_call_tree_of(costs->pass);
    GLI_ARCHIVE(archive, results->total);
    GLI_ARCHIVE(archive, results->unrecorded);
    GLI_ARCHIVE_ITEMS(archive, results->instructions, costs->dictionary->instruction_count);
    GLI_ARCHIVE_ITEMS(archive, results->block_runs, costs->dictionary->block_count);
    GLI_ARCHIVE_ITEMS(archive, results->functions, costs->dictionary->function_count);
    GLI_ARCHIVE_ITEMS(archive, results->edges, results->tree->edge_count);
    GLI_ARCHIVE_ITEMS(archive, results->contexts, results->tree->context_count);
}

const GliAnalysis gli_costs_analysis = {
    .name = "costs",
    .start = start,
    .batch = count_batch,
    .finish = finish,
    .free = free_costs,
    .forgetful = true,
    .keep = keep,
};

const GliCosts *gli_costs_of(const GliPass *pass)
{
    const Costs *costs = gli_pass_state(pass, &gli_costs_analysis);
    return costs ? &costs->results : NULL;
}

void gli_costs_so_far(const GliPass *pass, GliCost *functions)
{
    const Costs *costs = gli_pass_state(pass, &gli_costs_analysis);
    const GliCallTree *tree = gli_call_tree_of(pass);
    for (uint32_t i = 1; i < MIN(costs->context_room, tree->context_count); i++)
        gli_cost_add(&functions[tree->contexts[i].function], &costs->context_costs[i]);
}

static int compare_lines(const void *a, const void *b)
{
    const GliLineCost *first = a;
    const GliLineCost *second = b;
    if (first->function != second->function)
        return first->function < second->function ? -1 : 1;
    if (first->source.file != second->source.file)
        return g_strcmp0(first->source.file, second->source.file);
    return (first->source.line > second->source.line) - (first->source.line < second->source.line);
}

GArray *gli_costs_by_line(const GliPass *pass)
{
    const GliDictionary *dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    const GliCosts *costs = gli_costs_of(pass);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(GliLineCost));
    for (uint32_t i = 0; i < dictionary->instruction_count; i++) {
        if (gli_cost_is_zero(&costs->instructions[i]))
            continue;
        GliLineCost line = {
            .source = gli_source_instruction_line(gli_pass_source(pass), i),
            .function = dictionary->instructions[i].function,
            .cost = costs->instructions[i],
        };
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);

    GliLineCost *all = (GliLineCost *)lines->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lines->len; i++) {
        if (kept > 0 && compare_lines(&all[kept - 1], &all[i]) == 0)
            gli_cost_add(&all[kept - 1].cost, &all[i].cost);
        else
            all[kept++] = all[i];
    }
    return g_array_set_size(lines, kept);
}
