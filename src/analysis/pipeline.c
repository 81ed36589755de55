#include "analysis/pipeline.h"

#include <glib.h>
#include <immintrin.h>

enum {
    PRODUCER = GLI_PIPELINE_MAX_STAGES,
    NO_JOB,
    /* Most waits are for one job, which takes less time than to fall asleep and be woken. */
    SPIN_MICROSECONDS = 150,
};

typedef struct Worker Worker;

typedef struct {
    bool in_use;
    uint64_t done; /* a bit for each stage */
    const Worker *holder;
} Packet;

typedef struct {
    const GliPipeline *pipeline;
    uint32_t packet_limit;

    bool spins;
    _Atomic uint32_t changes; /* grows when a job may have become ready */

    GMutex lock; /* guards all that follows */
    GCond changed;
    uint32_t sleepers;
    bool ended; /* the producer has no more */
    uint32_t in_flight;
    bool busy[GLI_PIPELINE_MAX_STAGES + 1];
    uint64_t seen[GLI_PIPELINE_MAX_STAGES + 1]; /* how many packets each stage is done with */
    uint32_t order[GLI_PIPELINE_MAX_PACKETS];   /* the Nth packet made, at N modulo the length */
    Packet packets[GLI_PIPELINE_MAX_PACKETS];
} Scheduler;

struct Worker {
    Scheduler *scheduler;
    GThread *thread; /* NULL for the caller's */
};

typedef struct {
    uint32_t stage;
    uint32_t packet;
} Job;

static bool find_stage_job(const Scheduler *scheduler, uint32_t stage, Job *job)
{
    if (scheduler->busy[stage] || scheduler->seen[stage] == scheduler->seen[PRODUCER])
        return false;
    *job = (Job){stage, scheduler->order[scheduler->seen[stage] % GLI_PIPELINE_MAX_PACKETS]};
    return (scheduler->pipeline->after[stage] & ~scheduler->packets[job->packet].done) == 0;
}

/* A free packet that this worker used last is still in its core's cache. */
static bool find_producer_job(const Scheduler *scheduler, const Worker *worker, Job *job)
{
    if (scheduler->busy[PRODUCER] || scheduler->ended ||
        scheduler->in_flight == scheduler->packet_limit)
        return false;
    *job = (Job){NO_JOB, 0};
    for (uint32_t i = 0; i < scheduler->packet_limit; i++) {
        const Packet *packet = &scheduler->packets[i];
        if (!packet->in_use && packet->holder == worker) {
            *job = (Job){PRODUCER, i};
            break;
        }
        if (!packet->in_use && job->stage == NO_JOB)
            *job = (Job){PRODUCER, i};
    }
    return true;
}

/* Moving a packet to another core costs more than moving a stage's state, so a worker prefers its
 * own packets, then a new one, and only then another worker's. */
static Job find_job(const Scheduler *scheduler, const Worker *worker)
{
    Job other = {NO_JOB, 0};
    Job job;
    for (uint32_t stage = 0; stage < scheduler->pipeline->stage_count; stage++) {
        if (!find_stage_job(scheduler, stage, &job))
            continue;
        if (scheduler->packets[job.packet].holder == worker)
            return job;
        if (other.stage == NO_JOB || scheduler->seen[stage] < scheduler->seen[other.stage])
            other = job;
    }
    return find_producer_job(scheduler, worker, &job) ? job : other;
}

static void claim_job(Scheduler *scheduler, const Worker *worker, Job job)
{
    scheduler->busy[job.stage] = true;
    scheduler->packets[job.packet].holder = worker;
    if (job.stage == PRODUCER) {
        scheduler->packets[job.packet].in_use = true;
        scheduler->packets[job.packet].done = 0;
        scheduler->in_flight++;
    }
}

static void complete_job(Scheduler *scheduler, Job job, bool filled)
{
    Packet *packet = &scheduler->packets[job.packet];
    scheduler->changes++;
    scheduler->busy[job.stage] = false;
    if (!filled)
        scheduler->ended = true;
    else if (job.stage == PRODUCER)
        scheduler->order[scheduler->seen[PRODUCER]++ % GLI_PIPELINE_MAX_PACKETS] = job.packet;
    else {
        scheduler->seen[job.stage]++;
        packet->done |= UINT64_C(1) << job.stage;
    }
    if (!filled ||
        (uint32_t)__builtin_popcountll(packet->done) == scheduler->pipeline->stage_count) {
        packet->in_use = false;
        scheduler->in_flight--;
    }
}

static bool do_job(const Worker *worker, Job job)
{
    const GliPipeline *pipeline = worker->scheduler->pipeline;
    if (!worker->thread)
        pipeline->tick(pipeline->data);
    if (job.stage == PRODUCER)
        return pipeline->produce(pipeline->data, job.packet);
    pipeline->consume(pipeline->data, job.stage, job.packet);
    return true;
}

static void take_lock(Scheduler *scheduler)
{
    for (int tries = 0; scheduler->spins && tries < 64; tries++, _mm_pause()) {
        if (g_mutex_trylock(&scheduler->lock))
            return;
    }
    g_mutex_lock(&scheduler->lock);
}

/* Lets go of the lock until there may be a job. */
static void wait_for_job(Scheduler *scheduler)
{
    const GliPipeline *pipeline = scheduler->pipeline;
    const uint32_t changes = scheduler->changes;

    g_mutex_unlock(&scheduler->lock);
    bool has_helped = pipeline->help && pipeline->help(pipeline->data);
    if (!has_helped && scheduler->spins) {
        const int64_t end = g_get_monotonic_time() + SPIN_MICROSECONDS;
        while (scheduler->changes == changes && g_get_monotonic_time() < end)
            _mm_pause();
    }
    take_lock(scheduler);
    if (has_helped || scheduler->changes != changes)
        return;
    scheduler->sleepers++;
    g_cond_wait(&scheduler->changed, &scheduler->lock);
    scheduler->sleepers--;
}

static void *work(void *data)
{
    const Worker *worker = data;
    Scheduler *scheduler = worker->scheduler;

    g_mutex_lock(&scheduler->lock);
    while (!scheduler->ended || scheduler->in_flight > 0) {
        Job job = find_job(scheduler, worker);
        if (job.stage == NO_JOB) {
            wait_for_job(scheduler);
            continue;
        }
        claim_job(scheduler, worker, job);
        bool help_wanted = scheduler->sleepers > 0 && find_job(scheduler, NULL).stage != NO_JOB;
        g_mutex_unlock(&scheduler->lock);

        if (help_wanted)
            g_cond_signal(&scheduler->changed);
        bool filled = do_job(worker, job);

        take_lock(scheduler);
        complete_job(scheduler, job, filled);
    }
    g_cond_broadcast(&scheduler->changed);
    g_mutex_unlock(&scheduler->lock);
    return NULL;
}

void gli_pipeline_run(const GliPipeline *pipeline, uint32_t threads)
{
    threads = CLAMP(threads, 1, MIN(pipeline->stage_count + 1, GLI_PIPELINE_MAX_THREADS));
    Scheduler scheduler = {.pipeline = pipeline, .packet_limit = gli_pipeline_packets(threads)};
    /* With more threads, some would be idle for most of the time. */
    scheduler.spins = threads == 2 && g_get_num_processors() >= 2;
    g_mutex_init(&scheduler.lock);
    g_cond_init(&scheduler.changed);

    /* The lock holds the workers back until each has its `thread`. If the system refuses one, the
     * others do its share. */
    Worker workers[GLI_PIPELINE_MAX_THREADS] = {{.scheduler = &scheduler}};
    g_mutex_lock(&scheduler.lock);
    for (uint32_t i = 1; i < threads; i++) {
        workers[i].scheduler = &scheduler;
        workers[i].thread = g_thread_try_new("analysis", work, &workers[i], NULL);
    }
    g_mutex_unlock(&scheduler.lock);

    work(&workers[0]);
    for (uint32_t i = 1; i < threads; i++)
        if (workers[i].thread)
            g_thread_join(workers[i].thread);
    g_cond_clear(&scheduler.changed);
    g_mutex_clear(&scheduler.lock);
}
