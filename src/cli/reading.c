#include "cli/reading.h"

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "freed-memory.h"

/* A pass that is over sooner than this shows no progress. */
enum {
    QUIET_MICROSECONDS = 500000
};

void gli_reading_clear(GliReading *reading)
{
    g_free(reading->cache);
    g_free(reading->function);
    g_free(reading->object);
    g_free(reading->thread);
    g_free(reading->from);
    g_free(reading->to);
    g_strfreev(reading->what_ifs);
    g_strfreev(reading->types);
    g_free(reading->target);
    g_free(reading->tracepoint);
    g_free(reading->where);
    g_free(reading->join_threshold);
    g_clear_pointer(&reading->trace, gli_trace_free);
    *reading = (GliReading){0};
}

void gli_reading_add_options(GliReading *reading, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"cache", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->cache,
         "Simulate a preset, a file, or levels such as L1=32K:8:64,L2=8M:16:64", "MODEL"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->function,
         "Count only this function's own references", "NAME"},
        {"object", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->object,
         "Count only references to this object", "NAME"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->thread,
         "Count only this thread; the first is 1", "N"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->from,
         "Count from this position on; the first is 0", "N"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->to, "Stop just before this position",
         "N"},
        {"what-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&reading->what_ifs,
         "Simulate another layout, such as split:TYPE:FIELD,FIELD or pad:OBJECT:BYTES", "CHANGE"},
        {"type", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&reading->types,
         "Say what type a heap site's blocks hold", "SITE=TYPE"},
        {"branches", 0, 0, G_OPTION_ARG_NONE, &reading->branches,
         "Also simulate a branch predictor, and rank by its mispredictions"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->target,
         "The local store to fit: a size, a file, or a preset such as cell-spe (default: 256K)",
         "TARGET"},
        {"join-threshold", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->join_threshold,
         "The least share of a partition's work for which a callee joins it (default: 0)",
         "PERCENT"},
        {"tracepoint", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->tracepoint,
         "Only this tracepoint's frames; the first is 1", "N"},
        {"where", 0, 0, G_OPTION_ARG_FILENAME, (void *)&reading->where,
         "Only the frames whose collected values meet this C condition", "CONDITION"},
        {NULL},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

bool gli_reading_parse_number(const char *option, const char *text, uint64_t *number,
                              GError **error)
{
    g_autoptr(GString) digits = g_string_new(text);
    g_string_replace(digits, ",", "", 0);
    g_string_replace(digits, "_", "", 0);
    if (g_ascii_string_to_unsigned(g_strstrip(digits->str), 10, 0, UINT64_MAX, number, NULL))
        return true;
    return gli_cli_refuse(error, "%s takes a whole number, not '%s'.", option, text);
}

bool gli_reading_choose_style(const char *top, uint64_t rows, GliTextStyle *style, GError **error)
{
    if (top && !gli_reading_parse_number("--top", top, &rows, error))
        return false;
    style->rows = rows == 0 ? UINT32_MAX : (uint32_t)MIN(rows, UINT32_MAX);
    style->width = gli_output_width();
    style->colour = gli_output_wants_colour();
    return true;
}

bool gli_reading_parse_position(const GliReading *reading, const char *text, uint64_t *position,
                                GError **error)
{
    const GliRun *run = gli_trace_run(reading->trace);
    if (!gli_reading_parse_number("--at", text, position, error))
        return false;
    if (*position < run->references)
        return true;
    return gli_cli_refuse(
        error, "position %" PRIu64 " is past the end: the run has %" PRIu64 " references%s",
        *position, run->references,
        run->level == GLI_LEVEL_MEMORY ? ", numbered from 0."
                                       : ". Record it with '--level memory'.");
}

bool gli_reading_query_at(const GliReading *reading, const char *section, const char *at,
                          GliQuery *query, GError **error)
{
    uint64_t position = 0;
    if (!at)
        return gli_cli_refuse(error, "the section '%s' needs a position: add --at N.", section);
    if (!gli_reading_parse_position(reading, at, &position, error))
        return false;
    *query = (GliQuery){
        .model = reading->query.model,
        .to = position + 1,
        .what_ifs = reading->query.what_ifs,
        .types = reading->query.types,
    };
    return true;
}

static bool parse_thread(const char *text, uint32_t *thread, GError **error)
{
    uint64_t number = 0;
    if (!gli_reading_parse_number("--thread", text, &number, error))
        return false;
    if (number == 0 || number > UINT32_MAX)
        return gli_cli_refuse(error, "there is no thread %" PRIu64 ": threads are numbered from 1.",
                              number);
    *thread = (uint32_t)number;
    return true;
}

static bool parse_tracepoint(const char *text, uint32_t *tracepoint, GError **error)
{
    uint64_t number = 0;
    if (!gli_reading_parse_number("--tracepoint", text, &number, error))
        return false;
    *tracepoint = (uint32_t)number;
    return (number > 0 && number <= UINT32_MAX) ||
           gli_cli_refuse(error, "there is no tracepoint %s: they are numbered from 1.", text);
}

static bool parse_threshold(const char *text, double *share, GError **error)
{
    g_autofree char *number = g_strstrip(g_strdelimit(g_strdup(text), ",", '.'));
    char *end = NULL;
    *share = g_ascii_strtod(number, &end) / 100;
    if (end > number && (!*end || g_str_equal(g_strchug(end), "%")) && *share >= 0 && *share <= 1)
        return true;
    return gli_cli_refuse(error, "--join-threshold takes a percentage from 0 to 100, not '%s'.",
                          text);
}

static bool parse_range(GliReading *reading, GError **error)
{
    GliQuery *query = &reading->query;
    if (reading->from && !gli_reading_parse_number("--from", reading->from, &query->from, error))
        return false;
    if (reading->to && !gli_reading_parse_number("--to", reading->to, &query->to, error))
        return false;
    if (query->to < query->from)
        return gli_cli_refuse(error, "--to %" PRIu64 " comes before --from %" PRIu64 ".", query->to,
                              query->from);
    /* What follows the last reference belongs to any range that reaches it. */
    if (query->to >= gli_trace_run(reading->trace)->references)
        query->to = UINT64_MAX;
    return true;
}

/* A trace is read out of order, so one from a pipe is first copied to a file without a name. */
static int spool_input(GError **error)
{
    g_autofree char *name = NULL;
    int descriptor = g_file_open_tmp("glimpses-XXXXXX", &name, error);
    if (descriptor < 0)
        return -1;
    unlink(name);
    g_autoptr(GInputStream) from = g_unix_input_stream_new(STDIN_FILENO, FALSE);
    g_autoptr(GOutputStream) to = g_unix_output_stream_new(descriptor, FALSE);
    if (g_output_stream_splice(to, from, G_OUTPUT_STREAM_SPLICE_NONE, NULL, error) >= 0)
        return descriptor;
    g_prefix_error(error, "cannot copy standard input to %s: ", g_get_tmp_dir());
    close(descriptor);
    return -1;
}

static GliTrace *open_input(GError **error)
{
    if (isatty(STDIN_FILENO)) {
        (void)gli_cli_refuse(error, "'-' reads a trace from standard input, which is a terminal.");
        return NULL;
    }
    int descriptor = spool_input(error);
    if (descriptor < 0)
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(GError) cause = NULL;
    GliTrace *trace = gli_trace_open(path, &cause);
    close(descriptor);
    if (!trace) {
        g_autoptr(GString) message = g_string_new(cause->message);
        g_string_replace(message, path, "standard input", 1);
        g_set_error_literal(error, cause->domain, cause->code, message->str);
    }
    return trace;
}

bool gli_reading_open(GliReading *reading, const char *path, GError **error)
{
    return gli_reading_open_together(reading, (const char *const[]){path, NULL}, error);
}

bool gli_reading_open_together(GliReading *reading, const char *const *paths, GError **error)
{
    bool is_input = !paths[1] && g_str_equal(paths[0], "-");

    reading->trace = is_input ? open_input(error) : gli_trace_open_together(paths, error);
    if (!reading->trace)
        return false;
    gli_cli_warn((const char *const *)gli_trace_run(reading->trace)->warnings);

    GliQuery *query = &reading->query;
    *query = gli_query_default(reading->trace);
    query->function = reading->function;
    query->object = reading->object;
    query->predicts_branches = reading->branches;
    query->where = reading->where;
    query->what_ifs = (const char *const *)reading->what_ifs;
    query->types = (const char *const *)reading->types;
    return (!reading->cache || gli_cache_model_load(&query->model, reading->cache, error)) &&
           (!reading->target || gli_target_load(&query->target, reading->target, error)) &&
           (!reading->join_threshold ||
            parse_threshold(reading->join_threshold, &query->join_threshold, error)) &&
           (!reading->thread || parse_thread(reading->thread, &query->thread, error)) &&
           (!reading->tracepoint ||
            parse_tracepoint(reading->tracepoint, &query->tracepoint, error)) &&
           parse_range(reading, error);
}

void gli_meter_show(double done, void *data)
{
    GliMeter *meter = data;
    int64_t elapsed = g_get_monotonic_time() - meter->started;
    if (!meter->is_wanted || elapsed < QUIET_MICROSECONDS || done <= 0)
        return;
    double left = (double)elapsed / G_USEC_PER_SEC * (1 - done) / done;
    (void)fprintf(stderr, "\r\033[K%s: %.0f%%, %.0f s left", meter->label, 100 * done, left);
    meter->shown = true;
}

void gli_meter_start(GliMeter *meter, GliPass *pass, const char *label)
{
    *meter = (GliMeter){.label = label, .started = g_get_monotonic_time()};
    meter->is_wanted = gli_output_is_terminal(STDERR_FILENO);
    if (pass && meter->is_wanted)
        gli_pass_set_progress(pass, gli_meter_show, meter);
}

void gli_meter_stop(GliMeter *meter, GliPass *pass)
{
    if (pass)
        gli_pass_set_progress(pass, NULL, NULL);
    if (meter->shown)
        (void)fputs("\r\033[K", stderr);
}

bool gli_reading_run_pass(GliPass *pass, GError **error)
{
    GliMeter meter;
    gli_keep_freed_memory(8 << 20);
    gli_meter_start(&meter, pass, "Analysing");
    bool ran = gli_pass_run(pass, NULL, error);
    gli_meter_stop(&meter, pass);
    return ran;
}
