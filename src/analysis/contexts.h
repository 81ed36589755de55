/* Grows a GliCallTree as calls are seen. */
#pragma once

#include "analysis/call-tree.h"
#include "likely.h"

/* Where a call of `callee` from context `from` leads. */
typedef struct {
    union {
        struct {
            uint32_t from;
            uint32_t callee; /* GLI_NONE in an empty place of the table */
        };
        uint64_t key;
    };
    uint32_t context;
    uint32_t edge;
} GliLink;

enum {
    GLI_RECENT_LINK_BITS = 11
};

typedef struct {
    /* Small enough to stay in a core's cache. Empty once the tree has overflowed. */
    GliLink recent[1 << GLI_RECENT_LINK_BITS];
    GliLink latest; /* that gli_contexts_find() gave */
    GliCallTree tree;
    GliLink *links; /* open addressing, at most half full */
    uint32_t link_mask;
    uint32_t link_count;
    GHashTable *edge_numbers;
} GliContexts;

GliContexts *gli_contexts_new(void);
void gli_contexts_free(GliContexts *contexts);

/* The link is good until the next call. */
GLI_COLD const GliLink *gli_contexts_find(GliContexts *contexts, uint32_t from, uint32_t caller,
                                          uint32_t callee);

static inline uint64_t gli_link_key(uint32_t from, uint32_t callee)
{
    return (uint64_t)callee << 32 | from;
}

static inline uint64_t gli_link_hash(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

static inline GliLink *gli_recent_link(GliContexts *contexts, uint64_t key)
{
    return &contexts->recent[gli_link_hash(key) >> (64 - GLI_RECENT_LINK_BITS)];
}

/* Follows a call, adding its context and edge if they are new. This is gli_contexts_find() with
 * its commonest case inline, since it runs for every call. */
static inline const GliLink *gli_contexts_call(GliContexts *contexts, uint32_t from,
                                               uint32_t caller, uint32_t callee)
{
    const GliLink *link = gli_recent_link(contexts, gli_link_key(from, callee));
    if (GLI_LIKELY(link->key == gli_link_key(from, callee)))
        return link;
    return gli_contexts_find(contexts, from, caller, callee);
}
