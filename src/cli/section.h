/* The sections of `glimpses report`. To add one, declare it here and give it a row in section.c.
 *
 * A section turns results into JSON, and that JSON into text. Stored results are the JSON, so the
 * text must need nothing else. */
#pragma once

#include <json-glib/json-glib.h>

#include "analysis/pass.h"

typedef struct {
    uint32_t width; /* of the terminal, in columns */
    uint32_t rows;  /* the most that a table should show; UINT32_MAX for all */
    bool colour;
} GliTextStyle;

typedef struct {
    const char *name;
    const char *about; /* a line for --help */

    /* Calls gli_pass_need() for what it reads. */
    bool (*need)(GliPass *pass, GError **error);
    /* After the pass. Returns the section's value, or NULL on an error. */
    JsonNode *(*build)(const GliPass *pass, GError **error);
    /* Appends text that ends with a newline, under a heading that the report has written. */
    void (*print)(JsonNode *value, const GliTextStyle *style, GString *text);
    /* In place of `print`, for a section that may be too long to hold or to store. It appends
     * text, or without a style JSON, and may move what is in `output` to standard output. */
    bool (*write)(const GliTrace *trace, const GliQuery *query, const GliTextStyle *style,
                  GString *output, GError **error);

    bool needs_references; /* it has nothing to say at level calls */
    bool takes_samples;    /* it has something to say at level sample */
    bool takes_imports;    /* and of an imported list of addresses */
    bool shows_misses;     /* so the report says which caches were simulated */
    bool reads_again;      /* `build` may take another pass */
    bool only_lists_costs; /* so it can be built from those of a pass that is stored */
    bool needs_position;   /* it gets a pass of its own, which ends just after --at */
    bool uses_target;      /* so its stored value is for one target and threshold */
} GliSection;

extern const GliSection gli_summary_section;
extern const GliSection gli_findings_section;
extern const GliSection gli_functions_section;
extern const GliSection gli_calls_section;
extern const GliSection gli_lines_section;
extern const GliSection gli_heap_section;
extern const GliSection gli_stack_section;
extern const GliSection gli_cache_section;
extern const GliSection gli_contents_section;
extern const GliSection gli_causes_section;
extern const GliSection gli_locality_section;
extern const GliSection gli_objects_section;
extern const GliSection gli_fit_section;
extern const GliSection gli_partitions_section;
extern const GliSection gli_aliases_section;
extern const GliSection gli_threads_section;
extern const GliSection gli_locks_section;
extern const GliSection gli_waits_section;
extern const GliSection gli_syscalls_section;
extern const GliSection gli_markers_section;
extern const GliSection gli_clocks_section;
extern const GliSection gli_sharing_section;
extern const GliSection gli_tracepoints_section;

/* All of them, in the order that --help lists them. Ends with NULL. */
extern const GliSection *const gli_sections[];

/* NULL if there is none of that name. */
const GliSection *gli_section_find(const char *name);
/* The same, with an error that names the nearest. */
const GliSection *gli_section_need(const char *name, GError **error);

/* Why the section can say nothing of this trace, and how to record again; or NULL. Free it. */
char *gli_section_excuse(const GliSection *section, const GliTrace *trace);
/* Says that on standard error, for output that has no place for it. */
void gli_section_warn_if_excused(const GliSection *section, const GliTrace *trace);
