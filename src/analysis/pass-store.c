/* A pass in the store: an entry for each analysis, and one for the checkpoints. A later pass can so
 * take any selection of the analyses, and reads only those. */
#include "analysis/pass-private.h"
#include "analysis/store.h"

/* A run of fewer instructions and references is read about as quickly as its results would be. */
enum {
    SHORT_RUN = 1 << 21
};

void gli_keep_nothing(G_GNUC_UNUSED void *state, G_GNUC_UNUSED GliArchive *archive)
{
}

bool gli_pass_use_store(GliPass *pass)
{
    const GliRun *run = gli_trace_run(pass->trace);
    /* A range's contexts are numbered from whichever checkpoint it began at. */
    pass->uses_store = gli_store_is_on() && pass->query.from == 0 &&
                       pass->query.to >= run->references &&
                       run->instructions + run->references >= SHORT_RUN;
    return pass->uses_store;
}

char *gli_pass_store_key(const GliPass *pass, const char *name)
{
    g_autofree char *asked = gli_query_key(&pass->query);
    /* The objects have the numbers that the first pass gave them. */
    const GliPass *first = pass;
    while (first->origin)
        first = first->origin;
    g_autofree char *first_asked = gli_query_key(&first->query);
    g_autofree char *both = g_strconcat(asked, " from ", first_asked, NULL);
    return pass->uses_store ? gli_store_key("pass", name, pass->trace, both) : NULL;
}

static char *checkpoints_key(const GliPass *pass)
{
    return gli_pass_store_key(pass, pass->origin ? "later checkpoints" : "checkpoints");
}

static bool has_entry(const GliPassMember *member)
{
    return member->analysis->keep != gli_keep_nothing;
}

/* With the warnings that the analysis gave as it finished. */
static void keep_member(GliPass *pass, GliPassMember *member, GliArchive *archive)
{
    member->analysis->keep(member->state, archive);
    uint32_t count = member->warning_count;
    GLI_ARCHIVE(archive, count);
    for (uint32_t i = 0; i < count; i++) {
        bool is_reading = gli_archive_is_reading(archive);
        const char *warning = is_reading ? NULL : pass->warnings->pdata[member->first_warning + i];
        gli_archive_name(archive, &warning);
        if (is_reading)
            gli_pass_warn(pass, "%s", warning);
    }
}

/* Gives each member's bytes, or NULL unless all have theirs. */
static GPtrArray *fetch_entries(const GliPass *pass)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t i = 0; i < pass->member_count; i++) {
        const GliPassMember *member = &pass->members[i];
        g_autofree char *key = gli_pass_store_key(pass, member->analysis->name);
        GBytes *bytes = member->analysis->keep && has_entry(member) ? gli_store_get(key) : NULL;
        if (!bytes && has_entry(member))
            return NULL;
        g_ptr_array_add(entries, bytes);
    }
    return g_steal_pointer(&entries);
}

static bool take_stored_checkpoints(GliPass *pass)
{
    g_autofree char *key = checkpoints_key(pass);
    GliCheckpoints *stored = gli_checkpoints_load(key);
    if (stored) {
        gli_checkpoints_free(pass->checkpoints);
        pass->checkpoints = stored;
    }
    return stored;
}

bool gli_pass_load(GliPass *pass)
{
    g_autoptr(GPtrArray) entries = pass->uses_store ? fetch_entries(pass) : NULL;
    if (!entries || (pass->checkpoints && !take_stored_checkpoints(pass)))
        return false;
    for (uint32_t i = 0; i < pass->member_count; i++) {
        g_autoptr(GBytes) bytes = g_steal_pointer(&entries->pdata[i]);
        if (!bytes)
            continue;
        g_autoptr(GliArchive) archive = gli_archive_new_reader(pass->source, bytes, pass->names);
        keep_member(pass, &pass->members[i], archive);
        /* The bytes are sound and from this build, so only a `keep` that is wrong can fail. */
        if (!gli_archive_is_read(archive))
            g_error("the analysis '%s' did not read what it wrote",
                    pass->members[i].analysis->name);
    }
    pass->has_run = true;
    return true;
}

/* `members` has a bit for each one that is wanted. False unless all could be kept. */
static bool store_members(GliPass *pass, uint64_t members)
{
    for (uint32_t i = 0; i < pass->member_count; i++) {
        GliPassMember *member = &pass->members[i];
        if (!(members >> i & 1) || !member->analysis->keep || !has_entry(member))
            continue;
        g_autoptr(GliArchive) archive = gli_archive_new_writer(pass->source);
        keep_member(pass, member, archive);
        g_autoptr(GBytes) bytes = gli_archive_take(archive);
        /* Those after it may rest on what it could not keep. */
        if (!bytes)
            return false;
        g_autofree char *key = gli_pass_store_key(pass, member->analysis->name);
        gli_store_put(key, bytes);
    }
    return true;
}

bool gli_pass_store_analysis(GliPass *pass, const GliAnalysis *analysis)
{
    if (!gli_pass_use_store(pass) || pass->stopped)
        return false;
    for (uint32_t i = 0; i < pass->member_count; i++) {
        if (pass->members[i].analysis == analysis)
            return store_members(pass, pass->members[i].needs | UINT64_C(1) << i);
    }
    return false;
}

void gli_pass_store(GliPass *pass)
{
    if (!pass->uses_store || pass->stopped || !store_members(pass, UINT64_MAX))
        return;

    /* Once on disk, the checkpoints need not take memory. */
    g_autofree char *key = checkpoints_key(pass);
    if (pass->checkpoints && gli_checkpoints_store(pass->checkpoints, key))
        take_stored_checkpoints(pass);
}
