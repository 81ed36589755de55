/* The places of one chunk, laid out for turning a step's differences into references quickly.
 *
 * An address is linear in the values, so it moves by its base's difference plus its index's times
 * the scale. A grouped place therefore keeps addresses and not values, four to a vector. */
#pragma once

#include "trace/contents.h"
#include "trace/cursor.h"

enum {
    GLI_GROUP_LANES = 4,  /* references that are made at once, needed or not */
    GLI_GROUP_VALUES = 8, /* consecutive ones, that a group can choose among */
};

/* Which value moves an address. A permutation looks only at the low bits, so a group's first choice
 * has room for facts about the whole group. */
typedef struct {
    _Alignas(int32_t) uint8_t value; /* counted from `first_value` */
    uint8_t first_value;             /* 0 in a place's first group */
    bool is_last;
} GliChoice;

/* The lanes are for references 0, 2, 1 and 3, so that interleaving two vectors puts them in order.
 * Pairs are for a lane's base and its index. */
typedef struct {
    _Alignas(32) uint64_t addresses[GLI_GROUP_LANES]; /* as they last were, less any register */
    int32_t factors[GLI_GROUP_LANES][2];
    GliChoice choices[GLI_GROUP_LANES][2];
    uint64_t registers[GLI_GROUP_LANES]; /* shuffles that take sp, the base of %fs, or nothing */
    uint64_t others[GLI_GROUP_LANES];    /* the fields of a GliReference after its address */
} GliGroup;

/* How a place differs from one that has a single group. */
enum {
    GLI_PLACE_MORE_GROUPS = 1,
    GLI_PLACE_NEW_SP = 2,  /* its last group is only for the stack pointer after it */
    GLI_PLACE_PLAIN = 4,   /* it has terms, and no groups */
    GLI_PLACE_UNUSUAL = 8, /* it is a stamp, an event or an irregular block, and so plain too */
};

/* What a step uses up. Sums of these are made as single numbers. */
typedef union {
    struct {
        uint16_t references; /* GLI_PLACE_TOO_MANY if it is plain */
        uint16_t values;
        uint32_t instructions : 24;
        uint32_t traits : 8;
    };
    uint64_t all;
} GliPlaceCounts;

enum {
    GLI_PLACE_TOO_MANY = 1 << 15
};

/* Its groups or its terms follow it. */
typedef struct {
    _Alignas(32) GliStep stride; /* its block, and how far it moves the other two fields */
    GliPlaceCounts counts;
    size_t reference_bytes;
} GliReadPlace;

static inline GliGroup *gli_place_groups(GliReadPlace *place)
{
    return (GliGroup *)(place + 1);
}

/* As they last were here. */
static inline uint64_t *gli_place_terms(GliReadPlace *place)
{
    return (uint64_t *)(place + 1);
}

typedef struct {
    GliReadPlace **by_number;
    void *memory;
} GliPlaces;

/* False if the records are malformed. Clear it either way. Groups need AVX2. */
bool gli_places_init(GliPlaces *places, const GliTrace *trace, const GliPlaceRecord *records,
                     uint32_t count, bool may_group);
void gli_places_clear(GliPlaces *places);

static inline const GliRecipe *gli_block_recipe(const GliTrace *trace, uint32_t block)
{
    return &g_array_index(trace->recipes, GliRecipe, block);
}

static inline const GliOperand *gli_block_operands(const GliTrace *trace, uint32_t block)
{
    return &g_array_index(trace->operands, GliOperand, trace->dictionary.blocks[block].first_slot);
}
