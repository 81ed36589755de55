#include "record/recorder.h"

#include "freed-memory.h"
#include "record/attach.h"
#include "record/error.h"
#include "record/family.h"
#include "record/host.h"
#include "record/launch.h"
#include "record/output.h"
#include "record/proc.h"
#include "record/relay.h"
#include "record/sample/sampler.h"
#include "record/sample/witness.h"
#include "record/threads/setting.h"
#include "record/tracepoints/tracer.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* In microseconds. */
enum {
    TICK = 10000,
    PROGRESS_PERIOD = 100000,
    FLUSH_PERIOD = 250000,
    STRAGGLER_PATIENCE = 500000, /* for children that end just after the program does */
    ARRIVAL_PATIENCE = 5000000,
    DETACH_PATIENCE = 5000000,
    WAKE_PERIOD = 50000,
    SHORT_RUN = 200000, /* after this, even a lone thread's context switches are followed */
};

typedef struct {
    const GliRecordOptions *options;
    const GliHost *host;
    GliSession *session;
    GliLaunch launch;
    GliOutput output;
    GliWriter *writer;
    GliFamily *family;
    GliSampler *sampler;       /* at level sample, where the family stays empty; otherwise NULL */
    GliScheduling *scheduling; /* NULL if that group of events is switched off */
    GError *failure;           /* that did not stop the program */
    int pid;
    int witness;

    int64_t started; /* by the monotonic clock, as are the next four */
    int64_t now;
    int64_t next_tick;
    int64_t next_progress;
    int64_t next_flush;

    bool has_ended;
    int exit_status;
    int signal;
    bool wants_to_detach;
    bool has_seen_term;
    bool has_seen_ctrl_c;
} Recorder;

static const char *const loss_sentences[GLI_LOSS_KINDS] = {
    [GLI_LOSS_NO_CHANNEL] = "Recording stopped early: there were more threads at once than the "
                            "limit, which is 4,096, or 64 under ulimit -v.",
    [GLI_LOSS_NO_MEMORY] = "A process was not recorded to its end: the collector could not map the "
                           "memory that it needs.",
    [GLI_LOSS_TOO_MUCH_CODE] = "A process was not recorded to its end: it ran or generated more "
                               "code than the code cache holds.",
    [GLI_LOSS_SECCOMP] = "A process was not recorded to its end: it entered strict seccomp mode.",
    [GLI_LOSS_LIMITED] = "A process was not recorded to its end: it lowered its limit on address "
                         "space. Set such a limit before starting glimpses instead.",
    [GLI_LOSS_NAMESPACE] = "A process in a new PID namespace was not recorded. Run glimpses inside "
                           "that namespace.",
    [GLI_LOSS_DEBUGGED] = "A process that asked to be traced by a debugger was not recorded.",
    [GLI_LOSS_NESTED] = "A process that another glimpses was recording is not in this trace.",
};

void gli_record_result_clear(GliRecordResult *result)
{
    g_clear_pointer(&result->path, g_free);
    g_clear_pointer(&result->warnings, g_ptr_array_unref);
}

static GliRecordProgress progress_of(const Recorder *recorder)
{
    return (GliRecordProgress){recorder->sampler ? gli_sampler_count(recorder->sampler)
                                                 : gli_writer_references(recorder->writer),
                               gli_writer_size(recorder->writer),
                               (double)(recorder->now - recorder->started) / G_USEC_PER_SEC};
}

static bool has_started(const Recorder *recorder)
{
    return recorder->sampler ? gli_sampled_tree_has_started(gli_sampler_tree(recorder->sampler))
                             : gli_family_has_started(recorder->family);
}

static bool is_recorded(const Recorder *recorder, int pid)
{
    return recorder->sampler ? gli_sampled_tree_has_known(gli_sampler_tree(recorder->sampler), pid)
                             : gli_family_has_process(recorder->family, pid);
}

static bool is_idle(const Recorder *recorder)
{
    return recorder->sampler ? !gli_sampled_tree_process_count(gli_sampler_tree(recorder->sampler))
                             : gli_family_is_idle(recorder->family);
}

/* ---- One round ---- */

static void wait_for_children(Recorder *recorder)
{
    int status;

    for (int pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            if (!gli_family_handle_stop(recorder->family, pid, status) &&
                pid == recorder->launch.pid)
                gli_relay_mirror_stop(pid, WSTOPSIG(status));
        } else if (pid != recorder->launch.pid) {
            gli_family_handle_end(recorder->family, pid);
        } else {
            recorder->has_ended = true;
            recorder->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            recorder->exit_status = recorder->signal ? 128 + recorder->signal : WEXITSTATUS(status);
            recorder->next_tick = 0;
        }
    }
}

static void take_signals(Recorder *recorder)
{
    for (GliRelayed signal; gli_relay_take(&signal);) {
        bool insists = signal.number == SIGTERM && recorder->has_seen_term &&
                       recorder->options->second_term_kills;

        gli_witness_wait(recorder->witness);
        recorder->has_seen_term |= signal.number == SIGTERM;
        recorder->has_seen_ctrl_c |= signal.number == SIGINT && !signal.sender;
        if (signal.number == SIGCHLD)
            wait_for_children(recorder);
        else if (!recorder->options->command) /* Ctrl+Z too: a stopped recorder would stall it. */
            recorder->wants_to_detach |= signal.number != SIGWINCH;
        else if (insists && !recorder->has_ended)
            kill(recorder->pid, SIGKILL);
        else if (!recorder->has_ended && !is_recorded(recorder, signal.sender))
            gli_relay_pass_on(recorder->pid, signal);
    }
}

/* In the round that the program starts, since the recorder may be killed at any moment after. */
static void name_file(Recorder *recorder)
{
    if (has_started(recorder) && !recorder->failure)
        gli_output_keep(&recorder->output, &recorder->failure);
}

static void watch_file(Recorder *recorder)
{
    if (!gli_writer_is_full(recorder->writer) && !gli_writer_has_failed(recorder->writer))
        return;
    if (!recorder->options->command)
        recorder->wants_to_detach = true;
    else if (has_started(recorder))
        recorder->session->state = GLI_SESSION_OVER;
    if (recorder->sampler && has_started(recorder))
        gli_sampler_stop(recorder->sampler);
}

static void do_chores(Recorder *recorder)
{
    const GliRecordOptions *options = recorder->options;

    recorder->next_tick = recorder->now + TICK;
    gli_family_reap(recorder->family);
    if (recorder->now - recorder->started >= SHORT_RUN)
        gli_scheduling_start(recorder->scheduling);
    gli_scheduling_poll(recorder->scheduling);
    watch_file(recorder);
    if (recorder->now >= recorder->next_flush) {
        recorder->next_flush = recorder->now + FLUSH_PERIOD;
        gli_family_flush(recorder->family);
    }
    if (options->progress && recorder->now >= recorder->next_progress) {
        GliRecordProgress progress = progress_of(recorder);
        recorder->next_progress = recorder->now + PROGRESS_PERIOD;
        options->progress(&progress, options->progress_data);
    }
}

static void go_round(Recorder *recorder)
{
    if (recorder->sampler) {
        gli_host_prepare_to_sleep(recorder->host);
        gli_host_sleep(recorder->host, gli_relay_has_any() ? 0 : TICK / 1000);
        gli_sampler_serve(recorder->sampler);
    } else if (!gli_family_serve(recorder->family)) {
        gli_host_prepare_to_sleep(recorder->host);
        bool is_busy = gli_family_serve(recorder->family) || gli_relay_has_any();
        gli_host_sleep(recorder->host, is_busy ? 0 : TICK / 1000);
    }
    name_file(recorder);
    take_signals(recorder);
    recorder->now = g_get_monotonic_time();
    if (recorder->now >= recorder->next_tick)
        do_chores(recorder);
}

/* ---- The two kinds of run ---- */

static bool expect_program(Recorder *recorder, uint32_t thread, GError **error)
{
    if (!recorder->sampler)
        return gli_family_expect(recorder->family, recorder->pid, thread, recorder->launch.path,
                                 recorder->launch.way, error);
    if (!gli_sampler_expect(recorder->sampler, recorder->pid, error))
        return false;
    gli_scheduling_start(recorder->scheduling);
    return true;
}

static void warn_of_survivors(Recorder *recorder)
{
    if (!recorder->sampler)
        gli_family_warn_of_survivors(recorder->family);
    else if (!is_idle(recorder))
        gli_family_warn(recorder->family,
                        "A process outlived the program, and was let go unsampled.");
}

static bool run_program(Recorder *recorder, uint32_t thread, GError **error)
{
    if (!expect_program(recorder, thread, error))
        return false;
    gli_launch_go(&recorder->launch);
    while (!recorder->has_ended)
        go_round(recorder);
    if (recorder->sampler)
        gli_sampler_serve(recorder->sampler);
    if (!has_started(recorder)) {
        gli_launch_explain(&recorder->launch, recorder->exit_status, error);
        return false;
    }

    int64_t deadline = recorder->now + STRAGGLER_PATIENCE;
    while (!is_idle(recorder) && recorder->now < deadline &&
           recorder->session->state == GLI_SESSION_RECORDING)
        go_round(recorder);
    if (recorder->session->state == GLI_SESSION_RECORDING)
        warn_of_survivors(recorder);
    return true;
}

static void detach(Recorder *recorder)
{
    int64_t deadline = recorder->now + DETACH_PATIENCE;
    int64_t next_wake = recorder->now;

    recorder->session->state = GLI_SESSION_DETACHING;
    while (!gli_family_is_idle(recorder->family) && recorder->now < deadline) {
        if (recorder->now >= next_wake) {
            gli_family_wake_all(recorder->family);
            next_wake = g_get_monotonic_time() + WAKE_PERIOD;
        }
        go_round(recorder);
    }
}

static bool stays_attached(const Recorder *recorder, int64_t since)
{
    double duration = recorder->options->duration;
    return !recorder->wants_to_detach &&
           (duration <= 0 || (double)(recorder->now - since) < duration * G_USEC_PER_SEC);
}

static bool sample_attached(Recorder *recorder, GError **error)
{
    if (!gli_sampler_attach(recorder->sampler, recorder->pid, error))
        return false;
    gli_scheduling_start(recorder->scheduling);

    int64_t attached = recorder->now = g_get_monotonic_time();
    while (stays_attached(recorder, attached) &&
           gli_sampled_tree_has_process(gli_sampler_tree(recorder->sampler), recorder->pid))
        go_round(recorder);
    return true;
}

static bool run_attached(Recorder *recorder, GError **error)
{
    uint32_t thread_count = 0;

    if (recorder->sampler)
        return sample_attached(recorder, error);
    gli_scheduling_start(recorder->scheduling);
    if (!gli_attach(recorder->host, recorder->pid, &thread_count, error))
        return false;
    int64_t deadline = g_get_monotonic_time() + ARRIVAL_PATIENCE;
    while (!gli_family_has_started(recorder->family) && recorder->now < deadline)
        go_round(recorder);
    if (!gli_family_has_started(recorder->family))
        return gli_record_fail(error, GLI_RECORD_FAILED,
                               "cannot attach to %d: it is stopped, or has ended.", recorder->pid);

    /* A thread that arrived after detaching had begun would be missing from the trace. */
    while (!gli_family_has_had_threads(recorder->family, thread_count) &&
           gli_family_has_process(recorder->family, recorder->pid) && recorder->now < deadline)
        go_round(recorder);

    int64_t attached = recorder->now;
    while (stays_attached(recorder, attached) &&
           gli_family_has_process(recorder->family, recorder->pid))
        go_round(recorder);
    detach(recorder);
    return true;
}

/* ---- Starting and finishing ---- */

static char *default_output(char **command)
{
    g_autofree char *name = g_path_get_basename(command[0]);
    g_autoptr(GString) pattern = g_string_new(name);

    g_string_replace(pattern, "%", "%%", 0);
    return g_strconcat(pattern->str, ".%p.glimpses", NULL);
}

static bool open_trace(Recorder *recorder, GError **error)
{
    const GliRecordOptions *options = recorder->options;
    g_auto(GStrv) command =
        options->command ? g_strdupv(options->command) : gli_proc_command(recorder->pid);
    g_autofree char *pattern =
        options->output ? g_strdup(options->output) : default_output(command);
    g_autofree char *directory = gli_proc_link(recorder->pid, "cwd");
    GliRun run = {
        .command = command,
        .directory = directory,
        .cache = (char *)options->cache,
        .only = (char *)options->only,
        .level = options->level,
        .sample_period = options->sample_period,
        .attached = !options->command,
        .has_parameters = options->aliases,
        .started = g_get_real_time() - (g_get_monotonic_time() - recorder->started),
    };

    int descriptor = gli_output_open(&recorder->output, pattern, recorder->pid, error);
    if (descriptor < 0)
        return false;
    recorder->writer =
        gli_writer_new(descriptor, &run, recorder->host->first_tick, options->max_size);
    recorder->family = gli_family_new(recorder->host, recorder->writer, options);
    if (options->level == GLI_LEVEL_SAMPLE)
        recorder->sampler =
            gli_sampler_new(recorder->host, recorder->writer, gli_family_modules(recorder->family),
                            options, recorder->started);
    gli_setting_write(recorder->writer, options);
    gli_tracer_start(options->tracer, recorder->session, recorder->writer);
    if (recorder->session->groups & GLI_GROUP_SCHEDULING)
        recorder->scheduling =
            gli_scheduling_new(recorder->writer, recorder->pid, recorder->started);
    gli_family_follow_threads(recorder->family, &options->events, recorder->scheduling);
    return true;
}

static void warn_of_losses(Recorder *recorder)
{
    for (unsigned loss = 0; loss < GLI_LOSS_KINDS; loss++) {
        if (recorder->session->losses >> loss & 1)
            gli_family_warn(recorder->family, "%s", loss_sentences[loss]);
    }
    gli_writer_wait(recorder->writer);
    if (gli_writer_is_full(recorder->writer)) {
        gli_family_warn(recorder->family, "Recording stopped early: the trace reached %s.",
                        recorder->options->max_size ? "--max-size" : "the limits of its format");
    }
}

static void finish_samples(Recorder *recorder, GliRun *end)
{
    g_auto(GStrv) warnings = gli_sampler_finish(recorder->sampler, end);

    for (char **warning = warnings; *warning; warning++)
        gli_family_warn(recorder->family, "%s", *warning);
    if (!gli_writer_has_failed(recorder->writer))
        gli_modules_write_debug_info(gli_family_modules(recorder->family));
}

static void finish_trace(Recorder *recorder, GliRecordResult *result)
{
    const GliRecordOptions *options = recorder->options;
    GliRun end = {
        .seconds = progress_of(recorder).seconds,
        .exit_status = options->command ? recorder->exit_status : -1,
        .signal = recorder->signal,
    };

    recorder->session->state = GLI_SESSION_OVER;
    gli_scheduling_finish(recorder->scheduling);
    gli_setting_write_clocks(recorder->writer, recorder->session);
    if (recorder->sampler)
        finish_samples(recorder, &end);
    else
        gli_family_finish(recorder->family);
    gli_tracer_finish(options->tracer);
    name_file(recorder);
    watch_file(recorder);
    warn_of_losses(recorder);
    if (recorder->signal)
        end.signalled_thread = gli_family_crashed_thread(recorder->family, recorder->pid);
    end.unseen_instructions = recorder->session->unseen_instructions;
    gli_writer_end(recorder->writer, &end);
    gli_writer_wait(recorder->writer);

    *result = (GliRecordResult){
        .exit_status = recorder->exit_status,
        .signal = recorder->signal,
        .was_interrupted = recorder->signal == SIGINT && recorder->has_seen_ctrl_c,
        .path = g_strdup(recorder->output.path),
        .totals = progress_of(recorder),
        .warnings = g_ptr_array_ref(gli_family_warnings(recorder->family)),
    };
    gli_tracer_explain(options->tracer, result->warnings);
    if (options->only && !gli_family_has_seen_only(recorder->family)) {
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("No function named %s was called, so the trace has no "
                                        "references. 'glimpses report functions' lists the names.",
                                        options->only));
    }
}

static bool close_trace(Recorder *recorder, GError **error)
{
    g_autoptr(GError) cause = NULL;

    g_clear_pointer(&recorder->sampler, gli_sampler_free);
    gli_family_free(recorder->family);
    gli_scheduling_free(recorder->scheduling);
    if (!gli_writer_close(recorder->writer, &cause) && !recorder->failure) {
        gli_record_fail(&recorder->failure, GLI_RECORD_FAILED,
                        "cannot write all of %s: %s. What was written can still be opened.",
                        recorder->output.path, cause->message);
    }
    if (!recorder->failure)
        return true;
    g_propagate_error(error, recorder->failure);
    return false;
}

/* For a descriptor or two for each process and module. The program has forked by now. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool check_kernel(GError **error)
{
    int pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (pidfd < 0)
        return gli_record_fail(error, GLI_RECORD_FAILED,
                               "recording needs pidfd_open, which came with Linux 5.3: %s",
                               g_strerror(errno));
    close(pidfd);
    return true;
}

static bool record(Recorder *recorder, GliRecordResult *result, GError **error)
{
    const GliRecordOptions *options = recorder->options;
    uint32_t thread = 0;

    if (options->command) {
        thread = recorder->session->next_thread++;
        if (!gli_launch_prepare(&recorder->launch, options, recorder->host, thread, error))
            return false;
        recorder->pid = recorder->session->first_pid = recorder->launch.pid;
    }
    if (options->command && options->level == GLI_LEVEL_SAMPLE)
        recorder->witness = gli_witness_start(recorder->session, recorder->pid);
    gli_relay_start(recorder->session);
    raise_descriptor_limit();
    gli_keep_freed_memory(32 << 20);
    if (!open_trace(recorder, error))
        return false;
    /* If not even the header could be written, there is no sense in running the program. */
    if (gli_writer_has_failed(recorder->writer))
        return close_trace(recorder, error);

    bool has_run =
        options->command ? run_program(recorder, thread, error) : run_attached(recorder, error);
    if (has_run)
        finish_trace(recorder, result);
    return close_trace(recorder, has_run ? error : NULL) && has_run;
}

bool gli_record(const GliRecordOptions *options, GliRecordResult *result, GError **error)
{
    uid_t owner = geteuid();

    if (!check_kernel(error) || (!options->command && !gli_attach_check(options, &owner, error)))
        return false;
    Recorder recorder = {
        .options = options, .pid = options->pid, .started = g_get_monotonic_time()};
    g_autoptr(GliHost) host = gli_host_new(options, owner, error);
    if (!host)
        return false;
    recorder.host = host;
    recorder.session = host->session;

    bool ok = record(&recorder, result, error);
    gli_witness_end(recorder.witness);
    gli_relay_stop();
    gli_launch_clear(&recorder.launch);
    gli_output_clear(&recorder.output);
    return ok;
}
