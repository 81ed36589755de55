/* The inside of a pass, for the files that run one. Analyses need only pass.h. */
#pragma once

#include <stdatomic.h>

#include "analysis/checkpoints.h"

/* An analysis in a pass. */
typedef struct {
    const GliAnalysis *analysis;
    void *state;
    uint64_t needs;         /* a bit for each member that it needs, directly or not */
    uint32_t first_warning; /* of those that its `finish` gave */
    uint32_t warning_count;
} GliPassMember;

struct GliPass {
    const GliTrace *trace;
    const GliPass *origin;
    GliQuery query;
    GliSource *source; /* the origin's, if there is one */
    GPtrArray *warnings;
    GStringChunk *names; /* in results that came from the store */
    bool uses_store;

    GliPassMember members[GLI_MAX_ANALYSES]; /* each after all that it needs */
    uint32_t member_count;
    uint64_t *starting_needs; /* of the analysis whose `start` is running, if any */

    GliCheckpoints *checkpoints; /* or NULL */
    GliProgress progress;
    void *progress_data;
    GliPause pause;
    void *pause_data;
    atomic_bool stopped;
    bool has_run;
};

static inline bool gli_analysis_has_hooks(const GliAnalysis *analysis)
{
    return analysis->span || analysis->event;
}

/* Makes the `span` and `event` hooks wait for a member's `batch`. That must not need them. */
void gli_pass_put_hooks_after(GliPass *pass, const GliAnalysis *analysis);

/* The origin's last checkpoint before the position, if all the members can begin there. */
const GliCheckpoint *gli_pass_find_checkpoint(const GliPass *pass, uint64_t position);

/* The same, if it also has the states of these analyses. They end with NULL. */
const GliCheckpoint *gli_pass_find_checkpoint_with(const GliPass *pass, uint64_t position,
                                                   const GliAnalysis *const *others);

/* What an analysis of the origin saved in one of the origin's checkpoints, or NULL. Unref it. */
GBytes *gli_pass_saved_state(const GliPass *pass, const GliCheckpoint *checkpoint,
                             const GliAnalysis *analysis);

/* Takes the members and the cursor to a checkpoint that gli_pass_find_checkpoint() gave. */
bool gli_pass_resume(GliPass *pass, const GliCheckpoint *checkpoint, GliCursor *cursor,
                     GError **error);

/* After `finish`: writes the results and the checkpoints, if the pass uses the store. */
void gli_pass_store(GliPass *pass);

GliWork *gli_work_new(void);
void gli_work_free(GliWork *work);

/* As gli_cursor_next(), and makes the rest of the work ready for the analyses. */
bool gli_work_read(GliWork *work, GliCursor *cursor, GError **error);
