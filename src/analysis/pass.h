/* One reading of a trace, by as many analyses as are needed and no others.
 *
 *     g_autoptr(GliPass) pass = gli_pass_new(trace, &query);
 *     if (gli_pass_need(pass, &gli_costs_analysis, &error) && gli_pass_run(pass, cancel, &error))
 *         show(gli_costs_of(pass));
 *
 * Decoding and each analysis are the stages of a pipeline, spread over the machine's cores. The
 * pass owns the results. They do not change once it has run, so threads may then share them. */
#pragma once

#include <gio/gio.h>

#include "analysis/archive.h"
#include "analysis/call-stack.h"
#include "analysis/query.h"
#include "analysis/source.h"
#include "analysis/work.h"

typedef struct GliPass GliPass;
typedef struct GliTracker GliTracker;

/* An analysis is one of these, with a state of its own. Only `name`, `start` and `free` are
 * required. Calls of `batch` come in the order of the run and never two at once, though on any
 * thread. So do calls of `span` and `event`, which precede `batch` for the same work. */
typedef struct {
    const char *name;

    /* Calls gli_pass_need() for the analyses whose fields of GliWork or whose results it reads. */
    void *(*start)(GliPass *pass, GError **error);

    /* For the few that need whole call stacks. These run inside the stage that follows calls, in
     * the order that things happened, so they see only `batch` and what other such hooks wrote. */
    void (*span)(void *state, GliWork *work, const GliSpan *span, const GliCallStack *stack);
    void (*event)(void *state, GliWork *work, const GliEvent *event, const GliCallStack *stack);
    /* For when `span` is the pass's only one: gli_tracker_hurry() with that compiled in. */
    void (*spans)(void *state, GliWork *work, GliTracker *tracker);

    /* Gets every batch, whatever the filters, until the run or the query's range ends. */
    void (*batch)(void *state, GliWork *work);

    /* Just before `batch`, if the last was on another thread, whose core has the state. */
    void (*warm)(void *state);

    /* After the last batch, and after `finish` of the analyses that it needs. */
    void (*finish)(void *state);
    void (*free)(void *state);

    /* A pass can begin at a checkpoint if each analysis has these two, or is `forgetful`: what it
     * makes of a batch does not depend on earlier ones. `save` is called between two batches:
     * in turn with `batch` if there is one, and otherwise with the hooks. Its bytes may be stored,
     * so they must mean the same to another process. */
    GBytes *(*save)(void *state);
    bool (*restore)(void *state, GBytes *saved, GError **error);
    bool forgetful;

    /* Writes the results that `finish` left, or reads them into a state that has only started. */
    void (*keep)(void *state, GliArchive *archive);
} GliAnalysis;

/* The `keep` of an analysis that only serves others as the pass runs. */
void gli_keep_nothing(void *state, GliArchive *archive);

/* The trace must outlive the pass. */
GliPass *gli_pass_new(const GliTrace *trace, const GliQuery *query);

/* A further pass over the trace of `origin`, which has run and must outlive it. It begins at the
 * last checkpoint before query->from, if the model and what-ifs are the same. */
GliPass *gli_pass_new_from(const GliPass *origin, const GliQuery *query);

void gli_pass_free(GliPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GliPass, gli_pass_free)

/* Starts the analysis unless it is in the pass already. Returns its state, or NULL on an error.
 * Once the pass has run, it is an error to need one that was not in it. */
void *gli_pass_need(GliPass *pass, const GliAnalysis *analysis, GError **error);

/* Leaves checkpoints for gli_pass_new_from() and GliPlayer. Their number and size are bounded. */
void gli_pass_keep_checkpoints(GliPass *pass);

/* Lets a pass over the whole of a long run leave its results in the store, and take them from there
 * if all its analyses have `keep`. They are found by the query and the analysis's name alone.
 * Returns whether this is such a pass. */
bool gli_pass_use_store(GliPass *pass);

/* After a pass that did not use the store: leaves one analysis there, with those that it needs, for
 * a pass that does. False if the store does not take such a pass, or the analysis is not in it. */
bool gli_pass_store_analysis(GliPass *pass, const GliAnalysis *analysis);

/* For more results that follow from this pass. NULL unless it uses the store. Free it. */
char *gli_pass_store_key(const GliPass *pass, const char *name);

/* Called some ten times a second, on the thread that runs the pass, with a share from 0 to 1. */
typedef void (*GliProgress)(double done, void *data);
void gli_pass_set_progress(GliPass *pass, GliProgress progress, void *data);

/* Called a few times a second, on the thread that runs the pass, while all the analyses stand still
 * before `position`. It may look at what they have so far. */
typedef void (*GliPause)(const GliPass *pass, uint64_t position, void *data);
void gli_pass_set_pause(GliPass *pass, GliPause pause, void *data);

/* As gli_pass_run(), if the store has all the results. Otherwise it changes nothing. */
bool gli_pass_load(GliPass *pass);

/* Reads the trace, once. `cancellable` may be NULL. After an error there are no results. */
bool gli_pass_run(GliPass *pass, GCancellable *cancellable, GError **error);

bool gli_pass_has_run(const GliPass *pass);

/* For an analysis whose reader wants no more: the pass soon ends as if the run did. */
void gli_pass_stop(GliPass *pass);

/* The state of an analysis, or NULL if it is not in the pass. */
void *gli_pass_state(const GliPass *pass, const GliAnalysis *analysis);

const GliTrace *gli_pass_trace(const GliPass *pass);
const GliQuery *gli_pass_query(const GliPass *pass);
const GliSource *gli_pass_source(const GliPass *pass);
const GliPass *gli_pass_origin(const GliPass *pass); /* or NULL */

/* Adds a sentence on a limit that the results ran into. Call it from `start` or `finish`. */
void gli_pass_warn(GliPass *pass, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends with NULL. */
const char *const *gli_pass_warnings(const GliPass *pass);
