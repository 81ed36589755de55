#include "analysis/object-tally.h"

#include <inttypes.h>

enum {
    OFFSETS_TOLD_APART = 256,
    LARGEST_ELEMENT = 4096, /* to tell offsets apart in, if its size is given or guessed */
    GUESSES = 1 << 20,
    STEADY_STEPS = 8,
    WIDEST_FIELD = 8, /* a wider reference may be a copy, whose steps say nothing of the data */
};

static void set_size(GliObjectTally *tally, uint64_t size, bool repeats)
{
    tally->size = size;
    tally->inverse = repeats && size > 1 ? UINT64_MAX / size + 1 : 0;
    tally->places = tally->fields ? tally->fields->places : NULL;
    if (tally->fields && !tally->places)
        tally->quick_below = 0;
    else if (tally->guesses_left)
        tally->quick_below = size;
    else
        tally->quick_below = tally->inverse ? UINT32_MAX : UINT64_MAX;
}

static void add_cells(GliObjectTally *tally, size_t count)
{
    tally->counts = g_new0(uint64_t, count);
    tally->cells = g_new0(GliCell, count);
    tally->only_count = count == 1 && !tally->fields && !tally->guesses_left ? tally->counts : NULL;
}

void gli_object_tally_init(GliObjectTally *tally, const GliObject *object, const GliFields *fields,
                           uint64_t instance_size)
{
    *tally = (GliObjectTally){.fields = fields, .header = object->type_offset};
    const GliType *element = gli_object_element(object);
    bool is_opaque =
        element && element->kind == GLI_TYPE_STRUCT && element->size <= LARGEST_ELEMENT;
    bool has_offsets =
        !element && object->kind != GLI_OBJECT_STACK && object->kind != GLI_OBJECT_MAPPING;
    if (element && (fields || is_opaque)) {
        set_size(tally, element->size, object->repeats || element != object->type);
    } else if (has_offsets) {
        uint64_t largest = object->kind == GLI_OBJECT_GLOBAL ? instance_size : UINT64_MAX;
        tally->guesses_left = GUESSES;
        set_size(tally, MIN(largest, OFFSETS_TOLD_APART), false);
    } else {
        set_size(tally, 0, false);
    }
    add_cells(tally, fields ? fields->bounds->len : tally->size + 1);
}

void gli_object_tally_clear(GliObjectTally *tally)
{
    g_clear_pointer(&tally->counts, g_free);
    g_clear_pointer(&tally->cells, g_free);
}

static void add_cost(GliDataCost *sum, const GliObjectTally *tally, uint64_t cell)
{
    sum->references += tally->counts[cell];
    for (int level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
        sum->misses[level] += tally->cells[cell].misses[level];
}

void gli_object_tally_fold(GliObjectTally *tally, uint64_t size)
{
    GliObjectTally old = *tally;
    add_cells(tally, size + 1);
    for (uint64_t offset = 0; offset <= old.size; offset++) {
        uint64_t cell = offset < old.size ? offset % size : size;
        tally->counts[cell] += old.counts[offset];
        tally->cells[cell].sizes |= old.cells[offset].sizes;
        for (int level = 0; level < GLI_CACHE_MAX_LEVELS; level++)
            tally->cells[cell].misses[level] += old.cells[offset].misses[level];
    }
    gli_object_tally_clear(&old);
    tally->guesses_left = 0;
    tally->has_guessed = true;
    set_size(tally, size, true);
}

uint64_t gli_object_tally_guess(GliObjectTally *tally, const GliReference *reference,
                                const GliInstance *instance, GliWalk *walk)
{
    if (!tally->guesses_left || reference->address - instance->start - tally->header < tally->size)
        return 0;
    uint64_t step = MIN(reference->address - walk->address, walk->address - reference->address);
    *walk =
        (GliWalk){reference->address, (uint32_t)step, step == walk->step ? walk->streak + 1 : 1};
    if (walk->streak >= STEADY_STEPS && reference->size <= WIDEST_FIELD && step > reference->size &&
        step <= LARGEST_ELEMENT && (instance->size - tally->header) % step == 0)
        return step;
    if (--tally->guesses_left == 0)
        set_size(tally, tally->size, false);
    return 0;
}

/* It counts once for a field, even if it reaches that field of the next element too. */
static void enter_later_cells(GliObjectTally *tally, uint64_t offset, GliCellPlace place,
                              uint64_t size)
{
    uint32_t first = place.cell;
    for (uint64_t left = size; left > place.room;) {
        left -= place.room;
        offset += place.room;
        offset = tally->inverse && offset == tally->size ? 0 : offset;
        place = gli_fields_place(tally->fields, offset);
        if (place.cell == first)
            return;
        tally->cells[place.cell].entered++;
    }
}

static uint64_t offset_in_element(const GliObjectTally *tally, const GliReference *reference,
                                  const GliInstance *instance)
{
    uint64_t offset = reference->address - instance->start - tally->header;
    bool is_in_header = (int64_t)offset < 0;
    return tally->inverse && !is_in_header ? offset % tally->size : MIN(offset, tally->size);
}

uint32_t gli_object_tally_cell(const GliObjectTally *tally, const GliReference *reference,
                               const GliInstance *instance)
{
    uint64_t offset = offset_in_element(tally, reference, instance);
    return tally->fields ? gli_fields_place(tally->fields, offset).cell : (uint32_t)offset;
}

uint32_t gli_object_tally_find_slowly(GliObjectTally *tally, const GliReference *reference,
                                      const GliInstance *instance)
{
    uint64_t offset = offset_in_element(tally, reference, instance);
    if (!tally->fields)
        return (uint32_t)offset;
    GliCellPlace place = gli_fields_place(tally->fields, offset);
    enter_later_cells(tally, offset, place, reference->size);
    return place.cell;
}

bool gli_object_tally_only_counts(const GliObjectTally *tally, const GliReference *reference,
                                  const GliInstance *instance)
{
    uint64_t offset = offset_in_element(tally, reference, instance);
    if (tally->fields)
        return reference->size <= gli_fields_place(tally->fields, offset).room;
    return !tally->guesses_left || offset < tally->size;
}

static void add_if_used(GArray *fields, GliFieldCost field, const GliObjectTally *tally,
                        uint64_t cell)
{
    add_cost(&field.cost, tally, cell);
    if (field.cost.references)
        g_array_append_val(fields, field);
}

static void sum_fields(const GliObjectTally *tally, GArray *result)
{
    const GliFields *fields = tally->fields;
    uint32_t last = fields->bounds->len - 1;
    bool is_open_ended = false;
    for (unsigned i = 0; i < fields->fields->len; i++) {
        GliFieldCost field = g_array_index(fields->fields, GliFieldCost, i);
        /* Old code ends a struct with an array of one, and allocates more. */
        bool takes_rest = !tally->inverse && i + 1 == fields->fields->len && field.type->element &&
                          field.size <= field.type->element->size;
        uint32_t first = gli_fields_cell_at(fields, field.offset);
        uint32_t end =
            takes_rest ? last + 1 : gli_fields_cell_at(fields, field.offset + field.size);
        field.cost.references = first < end ? tally->cells[first].entered : 0;
        for (uint32_t cell = first; cell < end; cell++)
            add_cost(&field.cost, tally, cell);
        g_array_append_val(result, field);
        is_open_ended |= takes_rest;
    }
    if (!is_open_ended)
        add_if_used(result, (GliFieldCost){"(rest)", .offset = fields->size}, tally, last);
}

static void sum_offsets(const GliObjectTally *tally, GArray *result, GStringChunk *names)
{
    for (uint64_t offset = 0; offset < tally->size; offset++) {
        const GliCell *cell = &tally->cells[offset];
        if (!tally->counts[offset])
            continue;
        uint32_t narrowest = cell->sizes & -cell->sizes;
        g_autofree char *name = g_strdup_printf("+0x%" PRIx64, offset);
        GliFieldCost field = {g_string_chunk_insert_const(names, name), .offset = offset,
                              .size = narrowest};
        add_if_used(result, field, tally, offset);
    }
    add_if_used(result, (GliFieldCost){"(rest)", .offset = tally->size}, tally, tally->size);
}

/* Offsets are no fields if they miss most of the references, or are as often odd as even. */
static bool is_buffer(const GliObjectTally *tally, uint64_t references)
{
    unsigned used[2] = {0};
    for (uint64_t offset = 0; offset < tally->size; offset++)
        used[offset % 2] += tally->counts[offset] > 0;
    return tally->counts[tally->size] > references - references / 10 ||
           (used[1] >= 4 && 3 * used[1] >= 2 * used[0]);
}

void gli_object_tally_sum(const GliObjectTally *tally, GliObjectCost *result, GStringChunk *names)
{
    uint64_t last = tally->fields ? tally->fields->bounds->len - 1 : tally->size;
    for (uint64_t cell = 0; cell <= last; cell++)
        add_cost(&result->cost, tally, cell);

    GArray *fields = g_array_new(FALSE, FALSE, sizeof(GliFieldCost));

    if (tally->fields)
        sum_fields(tally, fields);
    else if (tally->size && !is_buffer(tally, result->cost.references))
        sum_offsets(tally, fields, names);
    result->padding_bytes = tally->fields ? tally->fields->padding : 0;
    result->guessed_element_size = tally->has_guessed ? tally->size : 0;
    result->field_count = fields->len;
    result->fields = (GliFieldCost *)g_array_free(fields, FALSE);
}
