#include "analysis/sharing.h"

#include "analysis/selection.h"
#include "analysis/sharing/estimate.h"
#include "analysis/sharing/handovers.h"
#include "analysis/sharing/results.h"
#include "analysis/simulation.h"
#include "analysis/space-ends.h"
#include "analysis/words.h"

typedef struct {
    bool has_company; /* its process has another thread at some time */
    uint16_t core;
} Thread;

typedef struct {
    GliSharing results;
    const GliDictionary *dictionary;
    Thread *threads; /* by number */
    GliTotals *totals;
    GliOrder *order;
    GliHandovers *handovers;
    GliEstimate *estimate; /* at level sample, which has no references; otherwise NULL */
    const GliSelection *selection;
} Sharing;

static Thread *list_threads(const GliRun *run)
{
    Thread *threads = g_new0(Thread, (size_t)run->thread_count + 1);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL); /* by pid */

    for (uint32_t number = 1; number <= run->thread_count; number++) {
        void *pid = GINT_TO_POINTER(run->threads[number - 1].pid);
        uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, pid));
        if (first)
            threads[first].has_company = threads[number].has_company = true;
        else
            g_hash_table_insert(firsts, pid, GUINT_TO_POINTER(number));
    }
    return threads;
}

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_object_map_analysis, error) ||
        !gli_pass_need(pass, &gli_space_ends_analysis, error) ||
        !gli_simulation_need_addresses(pass, error))
        return NULL;

    const GliRun *run = gli_trace_run(gli_pass_trace(pass));
    uint32_t line_size = gli_pass_query(pass)->model.levels[0].line;
    Sharing *sharing = g_new0(Sharing, 1);
    sharing->results = (GliSharing){
        .estimated = run->level == GLI_LEVEL_SAMPLE,
        .knows_order = run->groups & GLI_GROUP_LOCKS,
        .line_size = line_size,
        .byte_size = MAX(line_size / 64, 1),
    };
    gli_sharing_init(&sharing->results);
    sharing->dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    sharing->threads = list_threads(run);
    for (uint32_t number = 1; number <= run->thread_count; number++) {
        if (sharing->threads[number].has_company)
            gli_object_map_need_all(pass, NULL);
    }
    sharing->totals = gli_totals_new(pass, &sharing->results);
    sharing->order = gli_order_new(run->thread_count);
    sharing->handovers = gli_handovers_new(pass, &sharing->results, sharing->totals);
    if (sharing->results.estimated)
        sharing->estimate = gli_estimate_new(pass, &sharing->results, sharing->totals);
    sharing->selection = gli_pass_state(pass, &gli_selection_analysis);
    return sharing;
}

static void follow_references(Sharing *sharing, const GliWork *work, uint32_t first, uint32_t end)
{
    uint32_t number = work->batch.thread;
    const Thread *thread = &sharing->threads[number];

    if (first < end && thread->has_company)
        gli_handovers_follow(
            sharing->handovers,
            &(GliStretch){work, first, end, thread->core, gli_order_clock(sharing->order, number)});
}

static void follow_sampled_event(Sharing *sharing, const GliWork *work, const GliEvent *event)
{
    uint32_t thread = work->batch.thread;
    uint32_t index = (uint32_t)(event - work->batch.events);

    if (event->kind == GLI_EVENT_THREAD_END)
        gli_estimate_end_thread(sharing->estimate, thread);
    if (event->kind != GLI_EVENT_TOUCH)
        return;
    bool counts = gli_selection_has_allocation(sharing->selection, work, index) &&
                  gli_selection_has_function(sharing->selection,
                                             sharing->dictionary->blocks[event->other].function);
    gli_estimate_touch(sharing->estimate, work, index, sharing->threads[thread].core, counts);
}

static void follow_event(Sharing *sharing, const GliWork *work, const GliEvent *event)
{
    uint32_t thread = work->batch.thread;

    if (event->kind == GLI_EVENT_CORE) {
        sharing->threads[thread].core = (uint16_t)event->address;
        sharing->results.knows_cores = true;
    }
    if (event->kind == GLI_EVENT_THREAD_END)
        gli_handovers_end_thread(sharing->handovers, thread);
    if (sharing->estimate)
        follow_sampled_event(sharing, work, event);
    else
        gli_order_follow(sharing->order, thread, event);
}

static void follow_batch(void *state, GliWork *work)
{
    Sharing *sharing = state;
    const GliBatch *batch = &work->batch;
    uint32_t done = 0;

    for (uint32_t i = 0; i < batch->event_count; i++) {
        uint32_t before = batch->steps[batch->events[i].step].first_reference;
        follow_references(sharing, work, done, before);
        follow_event(sharing, work, &batch->events[i]);
        done = before;
    }
    follow_references(sharing, work, done, batch->reference_count);
    for (uint32_t i = 0; i < work->ended_space_count; i++)
        gli_handovers_end_space(sharing->handovers, work->ended_spaces[i]);
}

static void mark_locks(const Sharing *sharing)
{
    const GArray *clashes = sharing->results.clashes;

    for (guint i = 0; i < clashes->len; i++) {
        GliClash *clash = &g_array_index(clashes, GliClash, i);
        const GliTouch *touches = clash->contention.example;
        clash->is_within_lock =
            gli_order_is_one_lock(sharing->order, touches[0].instance.start + touches[0].offset,
                                  touches[1].instance.start + touches[1].offset);
    }
}

static void finish(void *state)
{
    Sharing *sharing = state;
    gli_handovers_close(sharing->handovers);
    if (sharing->estimate)
        gli_estimate_close(sharing->estimate);
    gli_totals_close(sharing->totals);
    mark_locks(sharing);
}

static void free_sharing(void *state)
{
    Sharing *sharing = state;
    gli_handovers_free(sharing->handovers);
    gli_estimate_free(sharing->estimate);
    gli_order_free(sharing->order);
    gli_totals_free(sharing->totals);
    gli_sharing_clear(&sharing->results);
    g_free(sharing->threads);
    g_free(sharing);
}

static void keep(void *state, GliArchive *archive)
{
    gli_sharing_keep(&((Sharing *)state)->results, archive);
}

static const GliAnalysis sharing_analysis = {
    .name = "sharing",
    .start = start,
    .batch = follow_batch,
    .finish = finish,
    .free = free_sharing,
    .keep = keep,
};

const char *gli_sharing_excuse(const GliRun *run)
{
    if (run->thread_count <= run->process_count)
        return "No process in this run has a second thread, so nothing is shared.";
    if (run->references == 0 && run->level != GLI_LEVEL_SAMPLE)
        return "This trace has no references. Record with --level memory or --level sample to see "
               "what threads share.";
    return NULL;
}

bool gli_sharing_need(GliPass *pass, GError **error)
{
    return gli_sharing_excuse(gli_trace_run(gli_pass_trace(pass))) ||
           gli_pass_need(pass, &sharing_analysis, error);
}

const GliSharing *gli_sharing_of(const GliPass *pass)
{
    const Sharing *sharing = gli_pass_state(pass, &sharing_analysis);
    return sharing ? &sharing->results : NULL;
}

static bool is_users(GliSourceLine line)
{
    return line.file && !g_str_has_prefix(line.file, "/usr/include/") &&
           !g_str_has_prefix(line.file, "/rustc/") && !strstr(line.file, "/include/c++/") &&
           !strstr(line.file, "/lib/gcc/");
}

GliSourceLine gli_sharing_source_line(const GliPass *pass, uint32_t instruction)
{
    const GliDictionary *dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    const GliInstruction *code = &dictionary->instructions[instruction];
    const GliDebugInfo *info =
        gli_source_module(gli_pass_source(pass), dictionary->functions[code->function].module);
    GliSourceLine line = gli_debug_info_line_at(info, code->address);

    for (const GliInlinedCall *call = gli_debug_info_inlined_at(info, code->address);
         call && !is_users(line); call = call->outer)
        line = call->call;
    return line;
}

char *gli_sharing_caveat(const GliSharing *sharing, const GliTransfers *transfers)
{
    if (sharing->estimated) {
        g_autofree char *samples = gli_words_exact(transfers->samples);
        return g_strdup_printf("Estimated from %s samples and watchpoint hits.", samples);
    }
    if (!transfers->interpolated)
        return NULL;
    if (!sharing->knows_order)
        return g_strdup("The order of threads is interpolated wherever they ran freely. This trace "
                        "has no locks to say where: record again to get them.");
    g_autofree char *share = gli_words_share(transfers->interpolated, gli_transfers_sum(transfers));
    return g_strdup_printf("For %s of the transfers the threads ran freely, so their order is "
                           "interpolated. The rest are exact.",
                           share);
}
