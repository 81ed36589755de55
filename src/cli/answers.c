#include "cli/answers.h"

#include <string.h>

#include "analysis/costs.h"
#include "analysis/store.h"
#include "cli/json.h"
#include "cli/reading.h"
#include "cli/sampled.h"

/* A pass over fewer references is so short that there is little to save by storing extras. */
enum {
    LONG_RUN = 1 << 21
};

/* An answer, as it is stored, is {"value": the section's, "warnings": [sentences]}. */

static char *key_of(const GliTrace *trace, const GliQuery *query, const GliSection *section)
{
    g_autofree char *asked = gli_query_key(query);
    if (!section->uses_target)
        return gli_store_key("section", section->name, trace, asked);
    g_autofree char *target = gli_target_key(&query->target);
    g_autofree char *both = g_strdup_printf("%s %a %s", asked, query->join_threshold, target);
    return gli_store_key("section", section->name, trace, both);
}

static JsonNode *load_answer(const char *key)
{
    g_autoptr(GBytes) bytes = gli_store_get(key);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    g_autoptr(JsonParser) parser = json_parser_new();
    if (size == 0 || !json_parser_load_from_data(parser, text, (gssize)size, NULL))
        return NULL;
    return json_parser_steal_root(parser);
}

static void store_answer(const char *key, JsonNode *answer)
{
    char *text = json_to_string(answer, FALSE);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    gli_store_put(key, bytes);
}

static void accept_answer(JsonNode *answer, const GliSection *section, JsonObject *values,
                          GPtrArray *warnings)
{
    JsonObject *object = json_node_get_object(answer);
    json_object_set_member(values, section->name, json_object_dup_member(object, "value"));
    JsonArray *said = json_object_get_array_member(object, "warnings");
    for (uint32_t i = 0; i < json_array_get_length(said); i++) {
        const char *warning = json_array_get_string_element(said, i);
        if (!g_ptr_array_find_with_equal_func(warnings, warning, g_str_equal, NULL))
            g_ptr_array_add(warnings, g_strdup(warning));
    }
}

static JsonNode *build_answer(GliPass *pass, const GliSection *section, GError **error)
{
    GliMeter meter;
    gli_meter_start(&meter, pass, "Trying changes");
    JsonNode *value = section->build(pass, error);
    gli_meter_stop(&meter, pass);
    if (!value)
        return NULL;

    if (gli_trace_run(gli_pass_trace(pass))->level == GLI_LEVEL_SAMPLE)
        gli_sampled_mark(value);
    JsonObject *answer = json_object_new();
    json_object_set_member(answer, "value", value);
    JsonArray *warnings = gli_json_set_array(answer, "warnings");
    for (const char *const *warning = gli_pass_warnings(pass); *warning; warning++)
        json_array_add_string_element(warnings, *warning);
    g_auto(GStrv) lost = gli_source_warnings(gli_pass_source(pass));
    for (size_t i = 0; lost[i]; i++)
        json_array_add_string_element(warnings, lost[i]);
    return gli_json_from_object(answer);
}

static bool only_list_costs(const GPtrArray *sections)
{
    for (uint32_t i = 0; i < sections->len; i++) {
        if (!((const GliSection *)sections->pdata[i])->only_lists_costs)
            return false;
    }
    return true;
}

/* Sets `has_costs` if a later pass will find them in the store. They are quicker to store than the
 * lists that are made of them. */
static bool run_pass(GliPass *pass, const GPtrArray *sections, bool *has_costs, GError **error)
{
    for (uint32_t i = 0; i < sections->len; i++) {
        const GliSection *section = sections->pdata[i];
        if (!section->need(pass, error))
            return false;
    }
    if (only_list_costs(sections)) {
        *has_costs = gli_pass_use_store(pass);
        return gli_reading_run_pass(pass, error);
    }
    if (!gli_reading_run_pass(pass, error))
        return false;
    *has_costs = gli_pass_store_analysis(pass, &gli_costs_analysis);
    return true;
}

/* The next question is likely to be one that this pass has all but answered. */
static void store_extras(GliPass *pass, const GliQuery *query, JsonObject *values, bool has_costs)
{
    const GliTrace *trace = gli_pass_trace(pass);
    if (gli_trace_run(trace)->references < LONG_RUN || !gli_store_is_on())
        return;
    for (const GliSection *const *next = gli_sections; *next; next++) {
        const GliSection *section = *next;
        if (json_object_has_member(values, section->name) || section->needs_position ||
            section->reads_again || (has_costs && section->only_lists_costs) ||
            !section->need(pass, NULL))
            continue;
        g_autofree char *key = key_of(trace, query, section);
        g_autoptr(GBytes) stored = gli_store_get(key);
        g_autoptr(JsonNode) answer = stored ? NULL : build_answer(pass, section, NULL);
        if (answer)
            store_answer(key, answer);
    }
}

JsonObject *gli_answers_find(const GliTrace *trace, const GliQuery *query,
                             const GliSection *const *sections, GPtrArray *warnings, GError **error)
{
    g_autoptr(JsonObject) values = json_object_new();
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (; *sections; sections++) {
        g_autofree char *key = key_of(trace, query, *sections);
        g_autoptr(JsonNode) answer = load_answer(key);
        if (answer)
            accept_answer(answer, *sections, values, warnings);
        else
            g_ptr_array_add(missing, (void *)*sections);
    }
    if (missing->len == 0)
        return g_steal_pointer(&values);

    g_autoptr(GliPass) pass = gli_pass_new(trace, query);
    bool has_costs = false;
    if (!run_pass(pass, missing, &has_costs, error))
        return NULL;
    for (uint32_t i = 0; i < missing->len; i++) {
        g_autoptr(JsonNode) answer = build_answer(pass, missing->pdata[i], error);
        if (!answer)
            return NULL;
        g_autofree char *key = key_of(trace, query, missing->pdata[i]);
        store_answer(key, answer);
        accept_answer(answer, missing->pdata[i], values, warnings);
    }
    store_extras(pass, query, values, has_costs);
    return g_steal_pointer(&values);
}
