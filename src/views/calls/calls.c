#include "views/calls/calls.h"

#include <string.h>

/* Code without a file is filed under its module. */
static const char *group_name(const GliCalls *calls, uint32_t function)
{
    const GliProfile *run = calls->focus.run;
    const char *file =
        calls->grouping == GLI_BY_FILE ? gli_line_of(run, function, GLI_NONE).file : NULL;
    return file ? file : run->dictionary->modules[run->dictionary->functions[function].module].path;
}

static uint64_t own_cost(const GliCalls *calls, uint32_t function)
{
    return gli_focus_measure(&calls->focus, &calls->focus.range->costs->functions[function].self);
}

static uint32_t find_unit(GliCalls *calls, GHashTable *numbers, uint32_t function)
{
    bool is_alone = calls->grouping == GLI_BY_FUNCTION;
    const char *name =
        is_alone ? gli_name_function(calls->focus.run, function) : group_name(calls, function);
    void *known = NULL;
    if (!is_alone && g_hash_table_lookup_extended(numbers, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    if (!is_alone)
        g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(calls->unit_count));
    calls->units[calls->unit_count] = (GliUnit){name, function};
    return calls->unit_count++;
}

static void make_units(GliCalls *calls)
{
    const GliCosts *costs = calls->focus.range->costs;
    uint32_t count = calls->focus.run->dictionary->function_count;
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    calls->units = g_new0(GliUnit, count);
    calls->unit_of = g_new(uint32_t, count);
    for (uint32_t function = 0; function < count; function++) {
        calls->unit_of[function] = find_unit(calls, numbers, function);
        GliUnit *unit = &calls->units[calls->unit_of[function]];
        bool has_run = !gli_cost_is_zero(&costs->functions[function].inclusive);
        if (has_run &&
            (!unit->has_run || own_cost(calls, function) > own_cost(calls, unit->function)))
            unit->function = function;
        unit->has_run |= has_run;
    }
    for (uint32_t i = 0; i < costs->tree->edge_count; i++) {
        const GliEdge *edge = &costs->tree->edges[i];
        uint32_t callee = calls->unit_of[edge->callee];
        if (calls->grouping == GLI_BY_FUNCTION || gli_calls_unit_of(calls, edge->caller) != callee)
            calls->units[callee].calls += costs->edges[i].calls;
    }
}

static uint64_t measure_site(const GliHeapSite *site, GliMeasure measure)
{
    const uint64_t amounts[] = {
        [GLI_MEASURE_PEAK] = site->bytes_at_peak,
        [GLI_MEASURE_ALLOCATIONS] = site->use.allocations,
        [GLI_MEASURE_ALLOCATED] = site->use.bytes,
        [GLI_MEASURE_LEAKED] = site->use.leaked_bytes,
        [GLI_MEASURE_SHORT_LIVED] = site->use.short_lived,
    };
    return site->is_pool ? 0 : amounts[measure];
}

static void weigh_contexts(GliCalls *calls)
{
    const GliFocus *focus = &calls->focus;
    const GliCosts *costs = focus->range->costs;
    /* Sites have the contexts of the whole run. */
    calls->tree = calls->measure == GLI_MEASURE_METRIC ? costs->tree : focus->run->costs->tree;
    calls->own = g_new0(uint64_t, calls->tree->context_count);
    if (calls->measure == GLI_MEASURE_METRIC) {
        for (uint32_t i = 0; i < calls->tree->context_count; i++)
            calls->own[i] = gli_focus_measure(focus, &costs->contexts[i].self);
        return;
    }
    const GliHeap *heap = focus->range->heap ? focus->range->heap : focus->run->heap;
    for (const GliHeapSite *site = heap->sites; site < heap->sites + heap->site_count; site++)
        calls->own[site->context < calls->tree->context_count ? site->context : GLI_ROOT_CONTEXT] +=
            measure_site(site, calls->measure);
}

/* A call within one unit stays in its context. */
static void group_contexts(GliCalls *calls)
{
    const GliCallTree *plain = calls->tree;
    g_autofree uint64_t *plain_own = calls->own;
    g_autofree uint32_t *places = g_new0(uint32_t, plain->context_count);
    calls->grouped = gli_contexts_new();
    calls->tree = &calls->grouped->tree;
    for (uint32_t i = 1; i < plain->context_count; i++) {
        uint32_t from = places[plain->contexts[i].parent];
        uint32_t caller = calls->tree->contexts[from].function;
        uint32_t callee = calls->unit_of[plain->contexts[i].function];
        places[i] = callee == caller
                        ? from
                        : gli_contexts_find(calls->grouped, from, caller, callee)->context;
    }
    calls->own = g_new0(uint64_t, calls->tree->context_count);
    for (uint32_t i = 0; i < plain->context_count; i++)
        calls->own[places[i]] += plain_own[i];
}

static void add_up(GliCalls *calls)
{
    const GliCallTree *tree = calls->tree;
    calls->total = g_memdup2(calls->own, tree->context_count * sizeof *calls->own);
    for (uint32_t i = tree->context_count - 1; i > 0; i--) {
        GliUnit *unit = &calls->units[tree->contexts[i].function];
        calls->total[tree->contexts[i].parent] += calls->total[i];
        unit->own += calls->own[i];
        unit->total += gli_context_is_outermost(tree, i) ? calls->total[i] : 0;
    }
    if (calls->grouping != GLI_BY_FUNCTION || calls->measure != GLI_MEASURE_METRIC)
        return;
    /* These are right even for a function that has no context. */
    for (uint32_t i = 0; i < calls->unit_count; i++) {
        calls->units[i].own = own_cost(calls, i);
        calls->units[i].total =
            gli_focus_measure(&calls->focus, &calls->focus.range->costs->functions[i].inclusive);
    }
}

GliCalls *gli_calls_new(const GliFocus *focus, GliGrouping grouping, GliMeasure measure)
{
    GliCalls *calls = g_atomic_rc_box_new0(GliCalls);
    gli_focus_assign(&calls->focus, focus);
    calls->grouping = grouping;
    calls->measure = measure;
    make_units(calls);
    weigh_contexts(calls);
    if (grouping != GLI_BY_FUNCTION)
        group_contexts(calls);
    add_up(calls);
    return calls;
}

GliCalls *gli_calls_ref(GliCalls *calls)
{
    return g_atomic_rc_box_acquire(calls);
}

static void clear_calls(void *data)
{
    GliCalls *calls = data;
    g_clear_pointer(&calls->grouped, gli_contexts_free);
    g_free(calls->units);
    g_free(calls->unit_of);
    g_free(calls->own);
    g_free(calls->total);
    gli_focus_clear(&calls->focus);
}

void gli_calls_unref(GliCalls *calls)
{
    g_atomic_rc_box_release_full(calls, clear_calls);
}

bool gli_calls_fit(const GliCalls *calls, const GliFocus *focus, GliGrouping grouping,
                   GliMeasure measure)
{
    return calls && gli_focus_counts_alike(&calls->focus, focus) && calls->grouping == grouping &&
           calls->measure == measure;
}

uint64_t gli_calls_total_of(const GliCalls *calls, const bool *is_marked)
{
    const GliCallTree *tree = calls->tree;
    g_autofree bool *is_under = g_new0(bool, tree->context_count);
    uint64_t total = 0;
    for (uint32_t i = 1; i < tree->context_count; i++) {
        is_under[i] = is_under[tree->contexts[i].parent] || is_marked[tree->contexts[i].function];
        total += is_under[i] ? calls->own[i] : 0;
    }
    return total;
}

bool *gli_calls_matching(const GliCalls *calls, const char *text)
{
    bool *matches = g_new0(bool, calls->unit_count + 1);
    for (uint32_t i = 0; text && i < calls->unit_count; i++)
        matches[i] = strcasestr(calls->units[i].name, text);
    return matches;
}

bool gli_calls_are_compared(const GliCalls *calls)
{
    return gli_focus_is_compared(&calls->focus) && calls->grouping == GLI_BY_FUNCTION &&
           calls->measure == GLI_MEASURE_METRIC;
}

double gli_calls_growth(const GliCalls *calls, GliChangeKind kind, uint32_t number, bool is_total)
{
    const GliFocus *focus = &calls->focus;
    if (!gli_calls_are_compared(calls))
        return 0;
    const GliChange *change = gli_changes_at(focus->baseline->changes, kind, number);
    if (!change)
        return 0;
    return (double)gli_focus_measure(focus,
                                     is_total ? &change->after.inclusive : &change->after.self) -
           (double)gli_focus_measure(focus,
                                     is_total ? &change->before.inclusive : &change->before.self);
}
