/* Data that is used again and again, and is only a little too large for a level. */
#include "analysis/findings/kinds.h"
#include "analysis/words.h"

/* Most programs gain something from a larger cache. This is for those that stand at a cliff. */
static const double cliff_share = 0.6;

static GliSpot *find_worst_spot(GliEvidence *evidence, uint32_t level)
{
    GliSpot *worst = NULL;
    for (uint32_t i = 0; i < evidence->spots->len; i++) {
        GliSpot *spot = &g_array_index(evidence->spots, GliSpot, i);
        if (!worst || spot->causes.levels[level].misses[GLI_CAUSE_CAPACITY] >
                          worst->causes.levels[level].misses[GLI_CAUSE_CAPACITY])
            worst = spot;
    }
    return worst;
}

static void judge_level(GliEvidence *evidence, uint32_t level)
{
    const GliCacheLevel *shape = &evidence->model->levels[level];
    uint32_t lines = gli_roomier_lines(evidence->model, level);
    if (!lines)
        return;

    const uint64_t *causes = gli_causes_of(evidence->pass)->total.levels[level].misses;
    uint64_t misses = evidence->costs->total.misses[level];
    uint64_t left = MIN(misses, gli_causes_of(evidence->pass)->roomier_misses[level]);
    uint64_t saved = MIN(misses - left, causes[GLI_CAUSE_CAPACITY]);
    double weight = (double)saved * gli_evidence_miss_weight(evidence, level);
    GliSpot *spot = find_worst_spot(evidence, level);
    if (!spot || spot->explained || !gli_evidence_matters(evidence, saved, weight / 10) ||
        (double)saved < cliff_share * (double)(misses - causes[GLI_CAUSE_COMPULSORY]))
        return;

    g_autofree char *size = gli_words_bytes(shape->size);
    g_autofree char *enough = gli_words_bytes((uint64_t)evidence->model->levels[0].line * lines);
    g_autofree char *avoided = gli_evidence_describe_misses(evidence, level, saved);
    GliFinding finding = gli_spot_explain(spot);
    finding.weight = weight;
    finding.level = level;
    gli_evidence_add(evidence, finding,
                     "keeps coming back to a little more data than the %s of %s holds, above all "
                     "%s: with %s, %s would not happen. Work on smaller pieces at a time, or make "
                     "the elements smaller.",
                     size, shape->name, gli_object_of(evidence->pass, spot->object)->name, enough,
                     avoided);
}

void gli_find_working_sets(GliEvidence *evidence)
{
    for (uint32_t level = 0; evidence->spots->len > 0 && level < evidence->model->level_count;
         level++)
        judge_level(evidence, level);
}
