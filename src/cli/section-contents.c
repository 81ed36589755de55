#include <inttypes.h>

#include "analysis/simulation.h"
#include "cli/json.h"
#include "cli/table.h"

static void add_sets(JsonArray *sets, const GliPass *pass, uint32_t level)
{
    const GliCacheLevel *shape = &gli_pass_query(pass)->model.levels[level];
    g_autofree GliCacheLine *lines = g_new(GliCacheLine, shape->ways);
    for (uint32_t set = 0; set < shape->sets; set++) {
        uint32_t count = gli_cache_read_set(gli_simulated_cache_of(pass),
                                            gli_simulated_thread_of(pass), level, set, lines);
        JsonArray *addresses = json_array_sized_new(count);
        for (uint32_t i = 0; i < count; i++)
            json_array_add_int_element(addresses, (int64_t)lines[i].address);
        json_array_add_array_element(sets, addresses);
    }
}

static JsonNode *build(const GliPass *pass, G_GNUC_UNUSED GError **error)
{
    const GliCacheModel *model = &gli_pass_query(pass)->model;
    JsonArray *rows = json_array_new();
    for (uint32_t level = 0; level < model->level_count; level++) {
        JsonObject *row = gli_json_add_row(rows);
        gli_json_set_text(row, "level", model->levels[level].name);
        gli_json_set_count(row, "thread", gli_simulated_thread_of(pass));
        add_sets(gli_json_set_array(row, "sets"), pass, level);
    }
    return gli_json_from_array(rows);
}

static void print_level(JsonObject *level, const GliTextStyle *style, GString *text)
{
    JsonArray *sets = json_object_get_array_member(level, "sets");
    const char *name = gli_json_text(level, "level");
    uint32_t used = 0;
    for (uint32_t set = 0; set < json_array_get_length(sets); set++) {
        JsonArray *addresses = json_array_get_array_element(sets, set);
        if (json_array_get_length(addresses) == 0 || used++ >= style->rows)
            continue;
        g_autoptr(GString) words = g_string_new(NULL);
        for (uint32_t i = 0; i < json_array_get_length(addresses); i++)
            g_string_append_printf(words, "%#" PRIx64 " ",
                                   (uint64_t)json_array_get_int_element(addresses, i));
        g_autofree char *label = g_strdup_printf("%s set %" PRIu32, name, set);
        gli_print_fact(label, style, text, "%s", words->str);
    }
    if (used > style->rows)
        g_string_append_printf(text,
                               "  %" PRIu32 " more sets of %s hold lines; --top 0 shows all.\n",
                               used - style->rows, name);
}

static void print(JsonNode *value, const GliTextStyle *style, GString *text)
{
    JsonArray *levels = json_node_get_array(value);
    g_string_append_printf(text, "  As thread %" PRIu64 " sees them, most recently used first:\n",
                           gli_json_count(json_array_get_object_element(levels, 0), "thread"));
    for (uint32_t i = 0; i < json_array_get_length(levels); i++)
        print_level(json_array_get_object_element(levels, i), style, text);
}

const GliSection gli_contents_section = {
    .name = "contents",
    .about = "The lines in each level just after the reference --at N",
    .need = gli_simulation_need_contents,
    .build = build,
    .print = print,
    .needs_references = true,
    .needs_position = true,
    .takes_imports = true,
    .shows_misses = true,
};
