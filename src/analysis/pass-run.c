/* Running a pass: the decoder fills packets of batches, and each analysis is a stage. */
#include "analysis/pass-private.h"
#include "analysis/pipeline.h"
#include "analysis/stacks.h"
#include "processors.h"

/* Each stage's state moves between cores with every packet, which calls for large packets.
 * Much larger ones than these fall out of the core's cache. */
enum {
    PACKET_WORKS = 32,
    PACKET_ITEMS = 16000, /* references and steps */
    PROGRESS_MICROSECONDS = 100000,
    FIRST_PAUSE_MICROSECONDS = 80000,
    PAUSE_MICROSECONDS = 400000,
};

G_STATIC_ASSERT((int)GLI_MAX_ANALYSES <= (int)GLI_PIPELINE_MAX_STAGES);
G_STATIC_ASSERT(2 * GLI_BATCH_REFERENCES * GLI_PIPELINE_MAX_PACKETS < GLI_CHECKPOINT_GAP);

typedef struct {
    GliCheckpoint *checkpoint; /* to be filled in before the first work, or NULL */
    GliWork *works[PACKET_WORKS];
    uint32_t count;
} Packet;

typedef struct {
    GliPass *pass;
    GCancellable *cancellable;
    uint32_t members[GLI_PIPELINE_MAX_STAGES];       /* of each stage */
    const GThread *threads[GLI_PIPELINE_MAX_STAGES]; /* that last ran it, if it can be warmed */
    Packet packets[GLI_PIPELINE_MAX_PACKETS];

    /* The decoder's. */
    uint32_t packet_items;
    GliCursor *cursor;
    GError *error;
    bool ended;
    uint64_t position;
    uint64_t first_position;
    uint64_t instructions; /* counted only in a trace without references */
    _Atomic double done;
    int64_t next_pause;

    int64_t next_progress;
} Run;

/* Cuts the batch just before a position. Its last step may be left with too few references. */
static void cut_batch(GliBatch *batch, uint64_t position)
{
    uint32_t references = (uint32_t)(position - batch->position);
    while (batch->step_count > 0 &&
           batch->steps[batch->step_count - 1].first_reference >= references)
        batch->step_count--;
    while (batch->event_count > 0 &&
           batch->events[batch->event_count - 1].step >= batch->step_count)
        batch->event_count--;
    batch->repeat_count = batch->loop_count = 0;
    batch->reference_count = references;
    batch->steps[batch->step_count].first_reference = references;
}

static void note_progress(Run *run, const GliBatch *batch)
{
    const GliRun *whole = gli_trace_run(run->pass->trace);
    uint64_t done = run->position - run->first_position;
    uint64_t total = MIN(whole->references, run->pass->query.to) - run->first_position;
    if (whole->references == 0) {
        const GliBlock *blocks = gli_trace_dictionary(run->pass->trace)->blocks;
        for (uint32_t i = 0; i < batch->step_count; i++)
            run->instructions += blocks[batch->steps[i].block].instruction_count;
        done = run->instructions;
        total = whole->instructions;
    }
    run->done = done < total ? (double)done / (double)total : 1;
}

static bool decode(Run *run, GliWork *work)
{
    GliPass *pass = run->pass;
    if (run->ended || pass->stopped || run->position >= pass->query.to ||
        !gli_work_read(work, run->cursor, &run->error)) {
        run->ended = true;
        return false;
    }
    GliBatch *batch = &work->batch;
    run->position = batch->position + batch->reference_count;
    if (run->position >= pass->query.to)
        cut_batch(batch, pass->query.to);
    if (pass->progress)
        note_progress(run, batch);
    return true;
}

static bool produce(void *data, uint32_t number)
{
    Run *run = data;
    if (run->ended || g_cancellable_set_error_if_cancelled(run->cancellable, &run->error))
        return false;
    if (run->pass->pause && g_get_monotonic_time() >= run->next_pause)
        return false;

    GliCheckpoints *checkpoints = run->pass->checkpoints;
    Packet *packet = &run->packets[number];
    packet->checkpoint =
        checkpoints ? gli_checkpoints_offer(checkpoints, run->cursor, run->position) : NULL;
    packet->count = 0;
    for (uint32_t items = 0; items < run->packet_items && packet->count < PACKET_WORKS;) {
        GliWork **work = &packet->works[packet->count];
        if (!*work)
            *work = gli_work_new();
        if (!decode(run, *work))
            break;
        items += (*work)->batch.reference_count + (*work)->batch.step_count;
        packet->count++;
    }
    if (packet->count == 0 && packet->checkpoint)
        gli_checkpoints_withdraw(checkpoints);
    return packet->count > 0;
}

/* An analysis with only hooks changes its state in the stage that calls them, so it is saved there.
 */
static void save_states(const GliPass *pass, const GliPassMember *stage, GliCheckpoint *checkpoint)
{
    for (uint32_t i = 0; i < pass->member_count; i++) {
        const GliPassMember *member = &pass->members[i];
        const GliAnalysis *host = member->analysis->batch ? member->analysis : &gli_stacks_analysis;
        if (host == stage->analysis && member->analysis->save)
            gli_checkpoints_fill(pass->checkpoints, checkpoint, member->analysis, member->state);
    }
}

static void consume(void *data, uint32_t stage, uint32_t number)
{
    Run *run = data;
    const GliPassMember *member = &run->pass->members[run->members[stage]];
    const Packet *packet = &run->packets[number];
    if (member->analysis->warm && run->threads[stage] != g_thread_self()) {
        run->threads[stage] = g_thread_self();
        member->analysis->warm(member->state);
    }
    if (packet->checkpoint)
        save_states(run->pass, member, packet->checkpoint);
    for (uint32_t i = 0; i < packet->count; i++)
        member->analysis->batch(member->state, packet->works[i]);
}

static bool read_ahead(void *data)
{
    const Run *run = data;
    return gli_cursor_read_ahead(run->cursor);
}

static void tick(void *data)
{
    Run *run = data;
    if (!run->pass->progress)
        return;
    int64_t now = g_get_monotonic_time();
    if (now >= run->next_progress) {
        run->next_progress = now + PROGRESS_MICROSECONDS;
        run->pass->progress(run->done, run->pass->progress_data);
    }
}

static void plan_stages(Run *run, GliPipeline *pipeline)
{
    const GliPass *pass = run->pass;
    for (uint32_t i = 0; i < pass->member_count; i++) {
        if (pass->members[i].analysis->batch)
            run->members[pipeline->stage_count++] = i;
    }
    for (uint32_t stage = 0; stage < pipeline->stage_count; stage++) {
        const uint64_t needs = pass->members[run->members[stage]].needs;
        for (uint32_t other = 0; other < pipeline->stage_count; other++)
            pipeline->after[stage] |= (needs >> run->members[other] & 1) << other;
    }
}

static uint32_t count_threads(void)
{
    const char *wanted = g_getenv("GLIMPSES_THREADS");
    uint64_t count = wanted ? g_ascii_strtoull(wanted, NULL, 10) : 0;
    return (uint32_t)MIN(count ? count : gli_processor_count(), GLI_PIPELINE_MAX_THREADS);
}

/* The pipeline runs dry for each pause. */
static void run_pipeline(Run *run, const GliPipeline *pipeline)
{
    const GliPass *pass = run->pass;
    uint32_t threads = count_threads();

    /* One checkpoint must be done with before the next is due. */
    run->packet_items = GLI_CHECKPOINT_GAP / gli_pipeline_packets(threads) - GLI_BATCH_REFERENCES;
    run->packet_items = MIN(run->packet_items, threads > 1 ? PACKET_ITEMS : GLI_BATCH_REFERENCES);
    for (int64_t stretch = FIRST_PAUSE_MICROSECONDS;; stretch = PAUSE_MICROSECONDS) {
        run->next_pause = g_get_monotonic_time() + stretch;
        gli_pipeline_run(pipeline, threads);
        if (run->ended || run->error)
            return;
        pass->pause(pass, run->position, pass->pause_data);
    }
}

static bool read_trace(GliPass *pass, GCancellable *cancellable, GError **error)
{
    Run run = {.pass = pass, .cancellable = cancellable};
    GliPipeline pipeline = {
        .produce = produce, .consume = consume, .help = read_ahead, .tick = tick, .data = &run};
    plan_stages(&run, &pipeline);
    if (pipeline.stage_count == 0)
        return true;

    g_autoptr(GliCursor) cursor = gli_cursor_new(pass->trace);
    const GliCheckpoint *checkpoint = gli_pass_find_checkpoint(pass, pass->query.from);
    if (checkpoint && !gli_pass_resume(pass, checkpoint, cursor, error))
        return false;
    run.cursor = cursor;
    run.position = run.first_position = checkpoint ? checkpoint->position : 0;

    for (uint32_t i = 0; pass->checkpoints && i < pass->member_count; i++)
        if (pass->members[i].analysis->save)
            gli_checkpoints_expect(pass->checkpoints, pass->members[i].analysis);
    run_pipeline(&run, &pipeline);

    for (uint32_t i = 0; i < GLI_PIPELINE_MAX_PACKETS; i++)
        for (uint32_t j = 0; j < PACKET_WORKS; j++)
            g_clear_pointer(&run.packets[i].works[j], gli_work_free);
    if (run.error)
        g_propagate_error(error, run.error);
    return !run.error;
}

bool gli_pass_run(GliPass *pass, GCancellable *cancellable, GError **error)
{
    if (gli_pass_load(pass))
        return true;
    pass->has_run = true;
    if (!read_trace(pass, cancellable, error))
        return false;
    for (uint32_t i = 0; i < pass->member_count; i++) {
        GliPassMember *member = &pass->members[i];
        member->first_warning = pass->warnings->len - 1;
        if (member->analysis->finish)
            member->analysis->finish(member->state);
        member->warning_count = pass->warnings->len - 1 - member->first_warning;
    }
    gli_pass_store(pass);
    return true;
}
