#include "analysis/object-filter.h"

#include "analysis/object-map.h"
#include "analysis/object-names.h"
#include "likely.h"

enum {
    UNTESTED,
    REFUSED,
    PASSED
};

struct GliObjectFilter {
    GliPass *pass;
    GliObjectPattern *pattern;
    uint8_t *verdicts; /* by object */
    bool has_passed_any;
};

GliObjectFilter *gli_object_filter_new(GliPass *pass, const char *name, GError **error)
{
    g_autoptr(GliObjectPattern) pattern =
        gli_object_pattern_new(gli_pass_trace(pass), gli_pass_source(pass), name, error);
    if (!pattern || !gli_object_map_need_all(pass, error))
        return NULL;
    GliObjectFilter *filter = g_new(GliObjectFilter, 1);
    *filter = (GliObjectFilter){pass, g_steal_pointer(&pattern), g_malloc0(GLI_MAX_OBJECTS)};
    return filter;
}

void gli_object_filter_free(GliObjectFilter *filter)
{
    if (!filter)
        return;
    gli_object_pattern_free(filter->pattern);
    g_free(filter->verdicts);
    g_free(filter);
}

static inline bool passes(GliObjectFilter *filter, uint32_t number)
{
    uint8_t *verdict = &filter->verdicts[number];
    if (GLI_UNLIKELY(*verdict == UNTESTED)) {
        const GliObject *object = gli_object_of(filter->pass, number);
        *verdict = gli_object_pattern_matches(filter->pattern, object) ? PASSED : REFUSED;
        filter->has_passed_any |= *verdict == PASSED;
    }
    return *verdict == PASSED;
}

void gli_object_filter_apply(GliObjectFilter *filter, GliWork *work)
{
    for (uint32_t i = 0; i < work->batch.reference_count; i++)
        work->mask[i] &= passes(filter, work->objects[i]);
    for (uint32_t i = 0; i < work->batch.event_count; i++)
        work->event_mask[i] =
            work->event_objects[i] != GLI_NONE && passes(filter, work->event_objects[i]);
}

void gli_object_filter_finish(const GliObjectFilter *filter)
{
    if (!filter->has_passed_any)
        gli_pass_warn(filter->pass,
                      "No object called '%s' was referenced. The section 'objects' lists those "
                      "that were.",
                      gli_object_pattern_text(filter->pattern));
}
