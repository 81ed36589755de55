#include "analysis/pass-private.h"

#include "analysis/stacks.h"
#include "cache/zeroed.h"

/* A first pass's checkpoints are for seeking, and a later one's only for ranges. */
enum {
    FIRST_CHECKPOINTS = 256,
    LATER_CHECKPOINTS = 64,
    LONGEST_SEEK = 4 << 20, /* references: what can be replayed without a felt delay */
};

static void copy_query(GliQuery *copy, const GliQuery *query, const GliRun *run)
{
    *copy = *query;
    copy->function = g_strdup(query->function);
    copy->object = g_strdup(query->object);
    copy->where = g_strdup(query->where);
    copy->what_ifs = (const char *const *)g_strdupv((char **)query->what_ifs);
    copy->types = (const char *const *)g_strdupv((char **)query->types);
    if (copy->to > run->references)
        copy->to = UINT64_MAX;
}

static GliPass *new_pass(const GliTrace *trace, const GliQuery *query)
{
    GliPass *pass = g_new0(GliPass, 1);
    pass->trace = trace;
    copy_query(&pass->query, query, gli_trace_run(trace));
    pass->warnings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pass->warnings, NULL);
    pass->names = g_string_chunk_new(4096);
    return pass;
}

GliPass *gli_pass_new(const GliTrace *trace, const GliQuery *query)
{
    GliPass *pass = new_pass(trace, query);
    pass->source = gli_source_new(trace);
    return pass;
}

GliPass *gli_pass_new_from(const GliPass *origin, const GliQuery *query)
{
    GliPass *pass = new_pass(origin->trace, query);
    pass->origin = origin;
    pass->source = origin->source;
    return pass;
}

void gli_pass_free(GliPass *pass)
{
    if (!pass)
        return;
    for (uint32_t i = pass->member_count; i-- > 0;)
        pass->members[i].analysis->free(pass->members[i].state);
    g_clear_pointer(&pass->checkpoints, gli_checkpoints_free);
    if (!pass->origin)
        gli_source_free(pass->source);
    g_ptr_array_unref(pass->warnings);
    g_string_chunk_free(pass->names);
    g_free((char *)pass->query.function);
    g_free((char *)pass->query.object);
    g_free((char *)pass->query.where);
    g_strfreev((char **)pass->query.what_ifs);
    g_strfreev((char **)pass->query.types);
    g_free(pass);
}

static uint32_t find_member(const GliPass *pass, const GliAnalysis *analysis)
{
    for (uint32_t i = 0; i < pass->member_count; i++)
        if (pass->members[i].analysis == analysis)
            return i;
    return GLI_NONE;
}

static uint32_t add_member(GliPass *pass, const GliAnalysis *analysis, GError **error)
{
    GliPassMember member = {.analysis = analysis};
    uint64_t *outer_needs = pass->starting_needs;
    pass->starting_needs = &member.needs;
    if (!gli_analysis_has_hooks(analysis) || gli_pass_need(pass, &gli_stacks_analysis, error))
        member.state = analysis->start(pass, error);
    pass->starting_needs = outer_needs;
    if (!member.state)
        return GLI_NONE;

    g_assert(pass->member_count < GLI_MAX_ANALYSES);
    pass->members[pass->member_count] = member;
    return pass->member_count++;
}

void *gli_pass_need(GliPass *pass, const GliAnalysis *analysis, GError **error)
{
    uint32_t index = find_member(pass, analysis);
    if (index == GLI_NONE && pass->has_run)
        g_set_error(error, GLI_ANALYSIS_ERROR, GLI_ANALYSIS_ERROR_STATE,
                    "the pass ran without the analysis '%s'.", analysis->name);
    else if (index == GLI_NONE)
        index = add_member(pass, analysis, error);
    if (index == GLI_NONE)
        return NULL;
    if (pass->starting_needs)
        *pass->starting_needs |= UINT64_C(1) << index | pass->members[index].needs;
    return pass->members[index].state;
}

void gli_pass_put_hooks_after(GliPass *pass, const GliAnalysis *analysis)
{
    uint32_t stacks = find_member(pass, &gli_stacks_analysis);
    uint32_t earlier = find_member(pass, analysis);

    g_assert(stacks != GLI_NONE && earlier != GLI_NONE);
    g_assert(!(pass->members[earlier].needs >> stacks & 1));
    pass->members[stacks].needs |= UINT64_C(1) << earlier;
}

void gli_pass_keep_checkpoints(GliPass *pass)
{
    uint64_t references = gli_trace_run(pass->trace)->references;
    uint64_t gap = pass->origin ? references / LATER_CHECKPOINTS
                                : MIN(references / FIRST_CHECKPOINTS, LONGEST_SEEK);
    if (!pass->checkpoints)
        pass->checkpoints = gli_checkpoints_new(gap);
}

void gli_pass_set_progress(GliPass *pass, GliProgress progress, void *data)
{
    pass->progress = progress;
    pass->progress_data = data;
}

void gli_pass_set_pause(GliPass *pass, GliPause pause, void *data)
{
    pass->pause = pause;
    pass->pause_data = data;
}

bool gli_pass_has_run(const GliPass *pass)
{
    return pass->has_run;
}

void gli_pass_stop(GliPass *pass)
{
    pass->stopped = true;
}

void *gli_pass_state(const GliPass *pass, const GliAnalysis *analysis)
{
    uint32_t index = find_member(pass, analysis);
    return index == GLI_NONE ? NULL : pass->members[index].state;
}

const GliTrace *gli_pass_trace(const GliPass *pass)
{
    return pass->trace;
}

const GliQuery *gli_pass_query(const GliPass *pass)
{
    return &pass->query;
}

const GliSource *gli_pass_source(const GliPass *pass)
{
    return pass->source;
}

const GliPass *gli_pass_origin(const GliPass *pass)
{
    return pass->origin;
}

void gli_pass_warn(GliPass *pass, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_insert(pass->warnings, (int)pass->warnings->len - 1,
                       g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const char *const *gli_pass_warnings(const GliPass *pass)
{
    return (const char *const *)pass->warnings->pdata;
}

GBytes *gli_pass_saved_state(const GliPass *pass, const GliCheckpoint *checkpoint,
                             const GliAnalysis *analysis)
{
    return gli_checkpoints_state(pass->origin->checkpoints, checkpoint, analysis);
}

/* The filters change what is counted, but never what is simulated. */
static char *simulation_key(const GliQuery *query)
{
    GliQuery unfiltered = {
        .model = query->model,
        .what_ifs = query->what_ifs,
        .types = query->types,
    };
    return gli_query_key(&unfiltered);
}

const GliCheckpoint *gli_pass_find_checkpoint_with(const GliPass *pass, uint64_t position,
                                                   const GliAnalysis *const *others)
{
    if (!pass->origin || !pass->origin->checkpoints)
        return NULL;
    g_autofree char *ours = simulation_key(&pass->query);
    g_autofree char *theirs = simulation_key(&pass->origin->query);
    if (!g_str_equal(ours, theirs))
        return NULL;

    const GliAnalysis *wanted[GLI_MAX_ANALYSES + 1] = {NULL};
    uint32_t count = 0;
    for (uint32_t i = 0; i < pass->member_count; i++)
        if (!pass->members[i].analysis->forgetful)
            wanted[count++] = pass->members[i].analysis;
    for (; *others && count < GLI_MAX_ANALYSES; others++)
        wanted[count++] = *others;
    return gli_checkpoints_before(pass->origin->checkpoints, position, wanted);
}

const GliCheckpoint *gli_pass_find_checkpoint(const GliPass *pass, uint64_t position)
{
    return gli_pass_find_checkpoint_with(pass, position, (const GliAnalysis *[]){NULL});
}

bool gli_pass_resume(GliPass *pass, const GliCheckpoint *checkpoint, GliCursor *cursor,
                     GError **error)
{
    for (uint32_t i = 0; i < pass->member_count; i++) {
        const GliPassMember *member = &pass->members[i];
        if (member->analysis->forgetful)
            continue;
        g_autoptr(GBytes) saved = gli_pass_saved_state(pass, checkpoint, member->analysis);
        if (!saved)
            g_set_error(error, GLI_ANALYSIS_ERROR, GLI_ANALYSIS_ERROR_STATE,
                        "a stored checkpoint has been damaged. Try again, to do without it.");
        if (!saved || !member->analysis->restore(member->state, saved, error))
            return false;
    }
    return gli_cursor_seek(cursor, checkpoint->mark, error);
}

GliWork *gli_work_new(void)
{
    /* Most passes never touch most of it, and then those pages cost nothing. */
    void *block;
    GliWork *work = gli_zeroed_new(sizeof *work, &block);
    work->block = block;
    return work;
}

void gli_work_free(GliWork *work)
{
    gli_cache_log_clear(&work->log);
    gli_cache_requests_clear(&work->requests);
    g_free(work->block);
}

bool gli_work_read(GliWork *work, GliCursor *cursor, GError **error)
{
    work->simulated = work->batch.references;
    work->is_met = work->is_counted = work->has_requests = false;
    return gli_cursor_next(cursor, &work->batch, error);
}
