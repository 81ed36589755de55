/* The sections that list costs by code: functions, calls and lines. */
#include "analysis/words.h"
#include "cli/json.h"
#include "cli/table.h"
#include "compare.h"

static bool need(GliPass *pass, GError **error)
{
    return gli_pass_need(pass, &gli_costs_analysis, error);
}

static bool print_if_empty(JsonArray *rows, GString *text)
{
    if (json_array_get_length(rows) == 0)
        g_string_append(text, "  Nothing passes the filters.\n");
    return json_array_get_length(rows) == 0;
}

/* The samples of a row with its callees, or -1 unless the level is sample. */
static int64_t inclusive_samples(JsonObject *row)
{
    return json_object_get_int_member_with_default(json_object_get_object_member(row, "inclusive"),
                                                   "samples", -1);
}

/* Functions */

static int compare_functions(const void *a, const void *b, void *data)
{
    const GliFunctionCost *functions = data;
    return gli_json_compare_costs(&functions[*(const uint32_t *)a].self,
                                  &functions[*(const uint32_t *)b].self);
}

static void add_function(JsonArray *rows, const GliPass *pass, uint32_t index)
{
    const GliDictionary *dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    const GliQuery *query = gli_pass_query(pass);
    const GliFunction *function = &dictionary->functions[index];
    const GliFunctionCost *cost = &gli_costs_of(pass)->functions[index];

    JsonObject *row = gli_json_add_row(rows);
    gli_json_set_text(row, "name", function->name);
    gli_json_set_text(row, "module", dictionary->modules[function->module].name);
    gli_json_set_source(row, gli_source_function_line(gli_pass_source(pass), index));
    gli_json_set_count(row, "calls", cost->calls);
    gli_json_set_cost(row, query, &cost->self);
    gli_json_set_cost(gli_json_set_object(row, "inclusive"), query, &cost->inclusive);
}

static JsonNode *build_functions(const GliPass *pass, G_GNUC_UNUSED GError **error)
{
    const GliQuery *query = gli_pass_query(pass);
    const GliCosts *costs = gli_costs_of(pass);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < gli_trace_dictionary(gli_pass_trace(pass))->function_count; i++) {
        const GliCost *inclusive = &costs->functions[i].inclusive;
        if (query->object ? inclusive->references > 0 : !gli_cost_is_zero(inclusive))
            g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, compare_functions, costs->functions);

    JsonArray *rows = json_array_new();
    for (uint32_t i = 0; i < order->len; i++)
        add_function(rows, pass, g_array_index(order, uint32_t, i));
    return gli_json_from_array(rows);
}

/* A function that stays in the cache ranks low, however much of the work it does. */
static void mention_busy_functions(JsonArray *rows, const GliTextStyle *style, GString *text)
{
    const uint64_t one_part_in = 10;
    uint64_t total = gli_json_sum(rows, "instructions");
    uint32_t count = json_array_get_length(rows);
    g_autoptr(GString) names = g_string_new(NULL);

    for (uint32_t i = gli_table_limit(style, count); i < count; i++) {
        JsonObject *row = json_array_get_object_element(rows, i);
        uint64_t instructions = gli_json_count(row, "instructions");
        if (instructions <= total / one_part_in)
            continue;
        g_autofree char *share = gli_words_share(instructions, total);
        g_string_append_printf(names, "%s%s (%s)",
                               names->len ? ", " : "Further down, with many of the instructions: ",
                               gli_json_text(row, "name"), share);
    }
    if (names->len)
        gli_print_paragraph("  ", g_string_append_c(names, '.')->str, style, text);
}

static void print_functions(JsonNode *value, const GliTextStyle *style, GString *text)
{
    JsonArray *rows = json_node_get_array(value);
    if (print_if_empty(rows, text))
        return;
    g_autoptr(GliTable) table = gli_table_new();
    bool is_sampled = inclusive_samples(json_array_get_object_element(rows, 0)) >= 0;
    gli_table_cost_columns(table, rows);
    gli_table_column(table, GLI_COLUMN_NUMBER, is_sampled ? "With callees" : "Calls");
    gli_table_columns(table, GLI_COLUMN_TEXT, "Function", "Where", NULL);
    gli_table_make_optional(table);

    uint32_t count = json_array_get_length(rows);
    for (uint32_t i = 0; i < gli_table_limit(style, count); i++) {
        JsonObject *row = json_array_get_object_element(rows, i);
        g_autofree char *place = gli_json_place(row);
        gli_table_costs(table, row);
        gli_table_count(table, is_sampled ? (uint64_t)inclusive_samples(row)
                                          : gli_json_count(row, "calls"));
        gli_table_text(table, gli_json_text(row, "name"));
        gli_table_text(table, *place ? place : gli_json_text(row, "module"));
    }
    gli_table_print(table, count, style, text);
    mention_busy_functions(rows, style, text);
}

const GliSection gli_functions_section = {
    .name = "functions",
    .about = "Calls, instructions, references and misses of each function",
    .need = need,
    .build = build_functions,
    .print = print_functions,
    .only_lists_costs = true,
    .takes_samples = true,
    .takes_imports = true,
    .shows_misses = true,
};

/* Calls */

static int compare_edges(const void *a, const void *b, void *data)
{
    const GliEdgeCost *edges = data;
    uint64_t first = edges[*(const uint32_t *)a].calls;
    uint64_t second = edges[*(const uint32_t *)b].calls;
    return gli_compare_numbers(second, first);
}

static JsonNode *build_calls(const GliPass *pass, G_GNUC_UNUSED GError **error)
{
    const GliCosts *costs = gli_costs_of(pass);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < costs->tree->edge_count; i++)
        if (costs->edges[i].calls > 0 && costs->tree->edges[i].caller != GLI_NONE)
            g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_edges, costs->edges);

    JsonArray *rows = json_array_new();
    for (uint32_t i = 0; i < order->len; i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        const GliEdge *edge = &costs->tree->edges[index];
        JsonObject *row = gli_json_add_row(rows);
        gli_json_set_text(row, "caller", gli_json_function_name(pass, edge->caller));
        gli_json_set_text(row, "callee", gli_json_function_name(pass, edge->callee));
        gli_json_set_count(row, "count", costs->edges[index].calls);
        gli_json_set_cost(gli_json_set_object(row, "inclusive"), gli_pass_query(pass),
                          &costs->edges[index].inclusive);
    }
    return gli_json_from_array(rows);
}

static void print_calls(JsonNode *value, const GliTextStyle *style, GString *text)
{
    JsonArray *rows = json_node_get_array(value);
    if (print_if_empty(rows, text))
        return;
    g_autoptr(GliTable) table = gli_table_new();
    bool is_sampled = inclusive_samples(json_array_get_object_element(rows, 0)) >= 0;
    gli_table_column(table, GLI_COLUMN_NUMBER, is_sampled ? "Samples" : "Calls");
    gli_table_columns(table, GLI_COLUMN_TEXT, "Caller", "Callee", NULL);

    uint32_t count = json_array_get_length(rows);
    for (uint32_t i = 0; i < gli_table_limit(style, count); i++) {
        JsonObject *row = json_array_get_object_element(rows, i);
        gli_table_take(table, gli_words_exact(gli_json_count(row, "count")));
        gli_table_text(table, gli_json_text(row, "caller"));
        gli_table_text(table, gli_json_text(row, "callee"));
    }
    gli_table_print(table, count, style, text);
}

const GliSection gli_calls_section = {
    .name = "calls",
    .about = "Who called whom, and how often",
    .need = need,
    .build = build_calls,
    .print = print_calls,
    .only_lists_costs = true,
    .takes_samples = true,
};

/* Lines */

static int compare_lines(const void *a, const void *b)
{
    return gli_json_compare_costs(&((const GliLineCost *)a)->cost, &((const GliLineCost *)b)->cost);
}

static JsonNode *build_lines(const GliPass *pass, G_GNUC_UNUSED GError **error)
{
    const GliQuery *query = gli_pass_query(pass);
    g_autoptr(GArray) lines = gli_costs_by_line(pass);
    g_array_sort(lines, compare_lines);

    JsonArray *rows = json_array_new();
    for (uint32_t i = 0; i < lines->len; i++) {
        const GliLineCost *line = &g_array_index(lines, GliLineCost, i);
        if (query->object && line->cost.references == 0)
            continue;
        JsonObject *row = gli_json_add_row(rows);
        gli_json_set_source(row, line->source);
        gli_json_set_text(row, "function", gli_json_function_name(pass, line->function));
        gli_json_set_cost(row, query, &line->cost);
    }
    return gli_json_from_array(rows);
}

static void print_lines(JsonNode *value, const GliTextStyle *style, GString *text)
{
    JsonArray *rows = json_node_get_array(value);
    if (print_if_empty(rows, text))
        return;
    g_autoptr(GliTable) table = gli_table_new();
    gli_table_cost_columns(table, rows);
    gli_table_columns(table, GLI_COLUMN_TEXT, "Line", "Function", NULL);

    uint32_t count = json_array_get_length(rows);
    bool lacks_lines = false;
    for (uint32_t i = 0; i < gli_table_limit(style, count); i++) {
        JsonObject *row = json_array_get_object_element(rows, i);
        g_autofree char *place = gli_json_place(row);
        gli_table_costs(table, row);
        gli_table_text(table, *place ? place : "?");
        gli_table_text(table, gli_json_text(row, "function"));
        lacks_lines |= !*place;
    }
    gli_table_print(table, count, style, text);
    if (lacks_lines)
        gli_print_paragraph("  ",
                            "Code marked ? has no line information. Build it with -g, or install "
                            "its debug symbols, and record again.",
                            style, text);
}

const GliSection gli_lines_section = {
    .name = "lines",
    .about = "Instructions, references and misses of each source line",
    .need = need,
    .build = build_lines,
    .print = print_lines,
    .only_lists_costs = true,
    .takes_samples = true,
    .shows_misses = true,
};
