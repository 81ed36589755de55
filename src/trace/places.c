#include "trace/places.h"

#include <string.h>

enum {
    LINE = 64
};

/* Orders of bytes, for a vector that holds the stack pointer and then the base of %fs. */
#define TAKE_SP UINT64_C(0x0706050403020100)
#define TAKE_FS UINT64_C(0x0f0e0d0c0b0a0908)
#define TAKE_NOTHING UINT64_C(0x8080808080808080)

static size_t round_to_lines(size_t size)
{
    return (size + LINE - 1) / LINE * LINE;
}

static size_t plain_size(unsigned value_count)
{
    return round_to_lines(sizeof(GliReadPlace) + (GLI_TERM_VALUE + value_count) * sizeof(uint64_t));
}

static size_t grouped_size(const GliExtent *extent)
{
    size_t groups = (MAX(extent->operand_count, 1) + GLI_GROUP_LANES - 1) / GLI_GROUP_LANES +
                    (extent->sp_term != GLI_TERM_SP);
    return round_to_lines(sizeof(GliReadPlace) + groups * sizeof(GliGroup));
}

/* ---- Groups ---- */

static unsigned first_value_of(const GliOperand *operands, unsigned count)
{
    unsigned last = 0;

    for (unsigned i = 0; i < count; i++)
        last = MAX(last, MAX(operands[i].base, operands[i].index));
    return MAX(last + 1, GLI_TERM_VALUE + GLI_GROUP_VALUES) - GLI_TERM_VALUE - GLI_GROUP_VALUES;
}

/* Adds a term to a lane, as its base (side 0) or its index. False if a group cannot express it. */
static inline bool add_term(GliGroup *group, unsigned lane, unsigned side, unsigned term,
                            unsigned factor, uint64_t bias)
{
    if (term >= GLI_TERM_VALUE) {
        unsigned value = term - GLI_TERM_VALUE - group->choices[0][0].first_value;
        group->choices[lane][side].value = (uint8_t)value;
        group->factors[lane][side] = (int32_t)factor;
        return value < GLI_GROUP_VALUES;
    }
    if (term == GLI_TERM_SP || term == GLI_TERM_FS) {
        group->registers[lane] = term == GLI_TERM_SP ? TAKE_SP : TAKE_FS;
        return side == 0;
    }
    if (term == GLI_TERM_BIAS)
        group->addresses[lane] += bias * factor;
    return true;
}

static bool fill_group(GliGroup *group, const GliOperand *operands, unsigned count,
                       uint32_t first_slot, uint64_t bias)
{
    static const uint8_t lanes[GLI_GROUP_LANES] = {0, 2, 1, 3};
    static const GliGroup empty = {
        .registers = {TAKE_NOTHING, TAKE_NOTHING, TAKE_NOTHING, TAKE_NOTHING}};

    *group = empty;
    group->choices[0][0].first_value = first_value_of(operands, count);
    for (unsigned i = 0; i < count; i++) {
        const GliOperand *operand = &operands[i];
        const unsigned lane = lanes[i];

        group->addresses[lane] = (uint64_t)operand->offset;
        group->others[lane] =
            (first_slot + i) | (uint64_t)operand->size << 32 | (uint64_t)operand->access << 48;
        if (!add_term(group, lane, 0, operand->base, 1, bias) ||
            !add_term(group, lane, 1, operand->index, operand->scale, bias))
            return false;
    }
    return true;
}

G_STATIC_ASSERT(offsetof(GliReference, slot) == 8 && offsetof(GliReference, size) == 12 &&
                offsetof(GliReference, access) == 14);

static bool make_grouped(GliReadPlace *place, const GliTrace *trace, const GliPlaceRecord *record)
{
    const GliExtent *extent = &gli_block_recipe(trace, record->block)->extent;
    const GliOperand *operands = gli_block_operands(trace, record->block);
    const uint32_t first_slot = trace->dictionary.blocks[record->block].first_slot;
    GliGroup *group = gli_place_groups(place);
    unsigned done = 0;

    do {
        unsigned count = MIN(extent->operand_count - done, GLI_GROUP_LANES);
        if (!fill_group(group++, operands + done, count, first_slot + done, record->bias))
            return false;
        done += count;
    } while (done < extent->operand_count);
    place->counts.traits = done > GLI_GROUP_LANES ? GLI_PLACE_MORE_GROUPS : 0;
    if (extent->sp_term != GLI_TERM_SP) {
        place->counts.traits = GLI_PLACE_MORE_GROUPS | GLI_PLACE_NEW_SP;
        if (!fill_group(group++, &(GliOperand){.base = extent->sp_term}, 1, 0, record->bias))
            return false;
    }
    group[-1].choices[0][0].is_last = true;
    place->counts.references = extent->operand_count;
    return gli_place_groups(place)->choices[0][0].first_value == 0;
}

/* ---- Places ---- */

/* The next two return the place's size. */
static size_t make_plain(GliReadPlace *place, bool is_unusual, uint64_t bias)
{
    uint64_t *terms = gli_place_terms(place);

    place->counts.references = GLI_PLACE_TOO_MANY;
    place->counts.traits = GLI_PLACE_PLAIN | (is_unusual ? GLI_PLACE_UNUSUAL : 0);
    memset(terms, 0, (GLI_TERM_VALUE + place->counts.values) * sizeof *terms);
    terms[GLI_TERM_BIAS] = bias;
    return plain_size(place->counts.values);
}

static size_t make_block(GliReadPlace *place, const GliTrace *trace, const GliPlaceRecord *record,
                         bool may_group)
{
    const GliRecipe *recipe = gli_block_recipe(trace, record->block);
    const GliExtent *extent = &recipe->extent;
    const bool is_regular = recipe->form.kind == GLI_FORM_REGULAR;

    *place = (GliReadPlace){
        .stride = {(uint64_t)extent->sp_offset, record->block, extent->operand_count},
        .counts = {.values = extent->value_count, .instructions = extent->instruction_count},
        .reference_bytes = extent->operand_count * sizeof(GliReference),
    };
    if (may_group && is_regular && make_grouped(place, trace, record))
        return grouped_size(extent);
    return make_plain(place, !is_regular, record->bias);
}

bool gli_places_init(GliPlaces *places, const GliTrace *trace, const GliPlaceRecord *records,
                     uint32_t count, bool may_group)
{
    size_t room = GLI_PLACE_BLOCK * plain_size(GLI_EVENT_VALUES);

    for (uint32_t i = 0; i < count; i++) {
        if (records[i].block >= trace->dictionary.block_count)
            return false;
        const GliExtent *extent = &gli_block_recipe(trace, records[i].block)->extent;
        room += MAX(plain_size(extent->value_count), grouped_size(extent));
    }
    places->by_number = g_new(GliReadPlace *, GLI_PLACE_BLOCK + count);
    char *next = places->memory = g_aligned_alloc(1, room, LINE);

    for (uint32_t number = 0; number < GLI_PLACE_BLOCK + count; number++) {
        GliReadPlace *place = places->by_number[number] = (GliReadPlace *)next;
        if (number < GLI_PLACE_BLOCK) {
            *place = (GliReadPlace){.counts.values = GLI_EVENT_VALUES};
            next += make_plain(place, true, 0);
        } else {
            next += make_block(place, trace, &records[number - GLI_PLACE_BLOCK], may_group);
        }
    }
    return true;
}

void gli_places_clear(GliPlaces *places)
{
    g_free(places->by_number);
    g_aligned_free(places->memory);
}
