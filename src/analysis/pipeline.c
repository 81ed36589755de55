#include "analysis/pipeline.h"

#include <glib.h>
#include <immintrin.h>

enum {
    PRODUCER = GLI_PIPELINE_MAX_STAGES,
    NO_JOB,
    /* Several jobs' time. Most waits are over sooner than a worker could sleep and be woken. */
    PATIENCE_MICROSECONDS = 400,
    PATIENT_PACKETS = 2,  /* the most that a patient worker makes for itself */
    IMPATIENT_JOBS = 256, /* after a wait in vain, since the other worker may have no core */
    LOCK_TRIES = 64,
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

    bool is_pair;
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
    GThread *thread;     /* NULL for the caller's */
    uint32_t impatience; /* jobs to do before it is patient again */
};

/* Whether it would rather wait than take another's packet. With more than two workers, the slowest
 * stage is the limit, and must never be kept waiting. */
static bool is_patient(const Worker *worker)
{
    return worker->scheduler->is_pair && worker->impatience == 0;
}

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

static uint32_t count_packets(const Scheduler *scheduler, const Worker *worker)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < scheduler->packet_limit; i++)
        count += scheduler->packets[i].in_use && scheduler->packets[i].holder == worker;
    return count;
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
    if (worker && is_patient(worker)) {
        other.stage = NO_JOB;
        if (count_packets(scheduler, worker) >= PATIENT_PACKETS)
            return other;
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
    for (int i = 0; scheduler->is_pair && i < LOCK_TRIES; i++, _mm_pause()) {
        if (g_mutex_trylock(&scheduler->lock))
            return;
    }
    g_mutex_lock(&scheduler->lock);
}

/* Wakes a sleeper too, if there is a job for one. */
static void release_lock(Scheduler *scheduler)
{
    bool help_wanted = scheduler->sleepers > 0 && find_job(scheduler, NULL).stage != NO_JOB;

    g_mutex_unlock(&scheduler->lock);
    if (help_wanted)
        g_cond_signal(&scheduler->changed);
}

static void spin(const Scheduler *scheduler, uint32_t changes)
{
    const int64_t end = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
    while (scheduler->changes == changes && g_get_monotonic_time() < end)
        _mm_pause();
}

/* Returns when there may be a job for the worker. */
static void wait_for_job(Scheduler *scheduler, Worker *worker)
{
    const GliPipeline *pipeline = scheduler->pipeline;
    const uint32_t changes = scheduler->changes;

    release_lock(scheduler);
    const bool has_helped = pipeline->help && pipeline->help(pipeline->data);
    if (!has_helped && is_patient(worker))
        spin(scheduler, changes);
    take_lock(scheduler);
    if (has_helped || scheduler->changes != changes)
        return;
    if (is_patient(worker)) {
        worker->impatience = IMPATIENT_JOBS;
        return;
    }
    scheduler->sleepers++;
    g_cond_wait(&scheduler->changed, &scheduler->lock);
    scheduler->sleepers--;
}

static void *work(void *data)
{
    Worker *worker = data;
    Scheduler *scheduler = worker->scheduler;

    g_mutex_lock(&scheduler->lock);
    while (!scheduler->ended || scheduler->in_flight > 0) {
        Job job = find_job(scheduler, worker);
        if (job.stage == NO_JOB) {
            wait_for_job(scheduler, worker);
            continue;
        }
        worker->impatience -= worker->impatience > 0;
        claim_job(scheduler, worker, job);
        release_lock(scheduler);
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
    scheduler.is_pair = threads == 2;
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
