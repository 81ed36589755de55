#include "analysis/contexts.h"

#include <string.h>

enum {
    FIRST_LINKS = 1 << 12,
    MOST_LINKS = 2 * GLI_MAX_CONTEXTS - 1,
    LONGEST_CHAIN = 4096,
};

static GliLink *new_links(uint32_t count)
{
    return memset(g_new(GliLink, count), 0xff, count * sizeof(GliLink));
}

/* The arrays double in size whenever their length is a power of two. */
static void *make_room(void *array, uint32_t length, size_t size)
{
    return (length & (length - 1)) == 0 ? g_realloc_n(array, MAX(2 * (size_t)length, 1), size)
                                        : array;
}

static uint32_t add_context(GliCallTree *tree, GliContext context)
{
    tree->contexts = make_room(tree->contexts, tree->context_count, sizeof context);
    tree->contexts[tree->context_count] = context;
    return tree->context_count++;
}

static guint hash_edge(const void *key)
{
    return (guint)(gli_link_hash(GPOINTER_TO_SIZE(key)) >> 32);
}

GliContexts *gli_contexts_new(void)
{
    GliContexts *contexts = g_new0(GliContexts, 1);
    memset(contexts->recent, 0xff, sizeof contexts->recent);
    contexts->links = new_links(FIRST_LINKS);
    contexts->link_mask = FIRST_LINKS - 1;
    contexts->edge_numbers = g_hash_table_new(hash_edge, NULL);
    add_context(&contexts->tree, (GliContext){GLI_NONE, GLI_NONE, GLI_NONE, 0});
    return contexts;
}

void gli_contexts_free(GliContexts *contexts)
{
    g_hash_table_unref(contexts->edge_numbers);
    g_free(contexts->links);
    g_free(contexts->tree.contexts);
    g_free(contexts->tree.edges);
    g_free(contexts);
}

static uint32_t find_edge(GliContexts *contexts, uint32_t caller, uint32_t callee)
{
    void *key = GSIZE_TO_POINTER((uint64_t)caller << 32 | callee);
    void *number = NULL;
    if (g_hash_table_lookup_extended(contexts->edge_numbers, key, NULL, &number))
        return GPOINTER_TO_UINT(number);

    GliCallTree *tree = &contexts->tree;
    tree->edges = make_room(tree->edges, tree->edge_count, sizeof(GliEdge));
    tree->edges[tree->edge_count] = (GliEdge){caller, callee};
    g_hash_table_insert(contexts->edge_numbers, key, GUINT_TO_POINTER(tree->edge_count));
    return tree->edge_count++;
}

static GliLink *find_place(const GliContexts *contexts, uint32_t from, uint32_t callee)
{
    for (uint32_t i = gli_link_hash(gli_link_key(from, callee)) >> 32;; i++) {
        GliLink *link = &contexts->links[i & contexts->link_mask];
        if (link->callee == GLI_NONE || (link->from == from && link->callee == callee))
            return link;
    }
}

static void add_link(GliContexts *contexts, GliLink link)
{
    *find_place(contexts, link.from, link.callee) = link;
    uint32_t places = contexts->link_mask + 1;
    if (++contexts->link_count < places / 2)
        return;

    g_autofree GliLink *old = contexts->links;
    contexts->links = new_links(2 * places);
    contexts->link_mask = 2 * places - 1;
    for (uint32_t i = 0; i < places; i++)
        if (old[i].callee != GLI_NONE)
            *find_place(contexts, old[i].from, old[i].callee) = old[i];
}

/* From now on a context need not be its caller's own, which a recent link takes for granted. */
static void overflow(GliContexts *contexts)
{
    if (!contexts->tree.overflowed)
        memset(contexts->recent, 0xff, sizeof contexts->recent);
    contexts->tree.overflowed = true;
}

static uint32_t choose_context(GliContexts *contexts, const GliLink *link)
{
    GliCallTree *tree = &contexts->tree;
    uint32_t functions = tree->contexts[link->from].functions;
    bool is_new = true;
    uint32_t length = 0;
    for (uint32_t i = link->from; i != GLI_ROOT_CONTEXT && is_new; i = tree->contexts[i].parent) {
        is_new = tree->contexts[i].function != link->callee;
        if (!is_new && tree->contexts[i].functions == functions)
            return i;
        length++;
    }
    if (length >= LONGEST_CHAIN || tree->context_count == GLI_MAX_CONTEXTS) {
        overflow(contexts);
        return link->from;
    }
    return add_context(tree,
                       (GliContext){link->from, link->callee, link->edge, functions + is_new});
}

const GliLink *gli_contexts_find(GliContexts *contexts, uint32_t from, uint32_t caller,
                                 uint32_t callee)
{
    GliCallTree *tree = &contexts->tree;
    /* A caller without a context of its own has none to give its callees. */
    bool has_context = tree->contexts[from].function == caller;
    const GliLink *known = find_place(contexts, from, callee);
    if (has_context && known->callee != GLI_NONE) {
        if (!tree->overflowed)
            *gli_recent_link(contexts, known->key) = *known;
        return known;
    }

    GliLink link = {.callee = callee,
                    .from = from,
                    .context = from,
                    .edge = find_edge(contexts, caller, callee)};
    if (has_context && contexts->link_count < MOST_LINKS) {
        link.context = choose_context(contexts, &link);
        add_link(contexts, link);
    } else {
        overflow(contexts);
    }
    contexts->latest = link;
    return &contexts->latest;
}
