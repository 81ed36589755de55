#include "trace/encoder.h"

#include "trace/packing.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64,
    SLAB_PLACES = 512,
    FIRST_LASTS = 4 << 10,
    NO_VALUES = CACHE_LINE, /* the `last` of all places that have none */
    GROUP_SIZE = GLI_PEN_LANES * sizeof(uint64_t),
    PENDING = GLI_PEN_VALUES + GLI_PEN_VALUES / 4,
    PREFETCH_DISTANCE = 4 << 10,
};

G_STATIC_ASSERT(GLI_PEN_STEPS *GLI_SHAPE_INSTRUCTIONS < 1 << (64 - GLI_TALLY_INSTRUCTIONS));

typedef struct {
    uint8_t *bytes;
    size_t capacity;
    size_t prefetched;
} Buffer;

struct GliEncoder {
    GliWriter *writer;
    GliChunkHeader header;
    GliPen pen;
    GliPacked packed; /* the ends of `narrow` and `wide` */
    Buffer steps;
    Buffer narrow;
    Buffer wide;
    GArray *places;                         /* GliPlaceRecord */
    GliPlace fixed_places[GLI_PLACE_BLOCK]; /* all zero until they are used */
    GPtrArray *slabs;                       /* of SLAB_PLACES GliPlaces, one for each of `places` */
    size_t lasts_size;                      /* of pen.lasts */
    size_t lasts_capacity;
    int64_t pending[PENDING + GLI_PEN_LANES]; /* differences that are yet to be packed */
};

static uint8_t *new_lasts(size_t capacity)
{
    uint8_t *lasts = aligned_alloc(CACHE_LINE, capacity);
    if (!lasts)
        g_error("cannot allocate %zu bytes", capacity); /* as g_malloc() would */
    return lasts;
}

GliEncoder *gli_encoder_new(GliWriter *writer, uint32_t thread, uint32_t space)
{
    GliEncoder *encoder = g_new0(GliEncoder, 1);
    encoder->writer = writer;
    encoder->pen.difference = encoder->pending;
    encoder->header = (GliChunkHeader){.type = GLI_CHUNK_EVENTS, .subject = thread, .space = space};
    encoder->places = g_array_new(FALSE, FALSE, sizeof(GliPlaceRecord));
    encoder->slabs = g_ptr_array_new_with_free_func(g_free);
    encoder->lasts_size = NO_VALUES + GROUP_SIZE;
    encoder->lasts_capacity = FIRST_LASTS;
    encoder->pen.lasts = memset(new_lasts(FIRST_LASTS), 0, FIRST_LASTS);
    return encoder;
}

void gli_encoder_free(GliEncoder *encoder)
{
    gli_encoder_flush(encoder);
    g_free(encoder->steps.bytes);
    g_free(encoder->narrow.bytes);
    g_free(encoder->wide.bytes);
    g_array_unref(encoder->places);
    g_ptr_array_unref(encoder->slabs);
    free(encoder->pen.lasts);
    g_free(encoder);
}

static size_t used_of(const Buffer *buffer, const void *end)
{
    return (uintptr_t)end - (uintptr_t)buffer->bytes;
}

/* Returns where `end` is afterwards. After a flush, a buffer starts as large as it last was. */
static void *make_room(Buffer *buffer, void *end, size_t size)
{
    size_t used = used_of(buffer, end);
    if (!buffer->bytes || used + size > buffer->capacity) {
        if (used + size > buffer->capacity)
            buffer->capacity = 2 * (used + size);
        buffer->bytes = g_realloc(buffer->bytes, buffer->capacity);
    }
    /* The compressor's core had this memory last, and small stores would wait for it in turn. */
    for (; buffer->prefetched < MIN(used + PREFETCH_DISTANCE, buffer->capacity);
         buffer->prefetched += CACHE_LINE)
        gli_prefetch_to_write(buffer->bytes + buffer->prefetched);
    return buffer->bytes + used;
}

static void pack_pending(GliEncoder *encoder)
{
    GliPacked *packed = &encoder->packed;
    size_t count = encoder->pen.difference - encoder->pending;
    size_t room = count + GLI_PACKING_SLACK;

    packed->narrow = make_room(&encoder->narrow, packed->narrow, room);
    packed->wide = make_room(&encoder->wide, packed->wide, 3 * room * sizeof *packed->wide);
    gli_pack(packed, encoder->pending, count);
    encoder->pen.difference = encoder->pending;
}

static void count_steps(GliEncoder *encoder, uint64_t tally, uint64_t times)
{
    encoder->header.references += times * gli_tally_references(tally);
    encoder->header.instructions += times * gli_tally_instructions(tally);
}

GliPen *gli_encoder_reserve(GliEncoder *encoder, size_t steps, size_t values)
{
    GliPen *pen = &encoder->pen;

    count_steps(encoder, pen->tallies, 1);
    pen->tallies = 0;
    pen->step = make_room(&encoder->steps, pen->step, (steps + 1) * sizeof *pen->step);
    if (pen->difference + values > encoder->pending + PENDING)
        pack_pending(encoder);
    return pen;
}

/* Zeroed room for a place's values, in whole groups. */
static uint32_t add_last(GliEncoder *encoder, unsigned value_count)
{
    size_t start = encoder->lasts_size;
    size_t size = (size_t)(value_count + GLI_PEN_LANES - 1) / GLI_PEN_LANES * GROUP_SIZE;

    if (!size)
        return NO_VALUES;
    if (start + size > encoder->lasts_capacity) {
        encoder->lasts_capacity *= 2;
        uint8_t *larger = new_lasts(encoder->lasts_capacity);
        memcpy(larger, encoder->pen.lasts, start);
        free(encoder->pen.lasts);
        encoder->pen.lasts = larger;
    }
    memset(encoder->pen.lasts + start, 0, size);
    encoder->lasts_size += size;
    return (uint32_t)start;
}

GliPlace *gli_encoder_add_place(GliEncoder *encoder, uint32_t block, uint64_t bias,
                                const GliExtent *extent, bool is_irregular)
{
    unsigned index = encoder->places->len;
    uint64_t references = is_irregular ? 0 : extent->operand_count;
    GliPlaceRecord record = {.bias = bias, .block = block};

    if (GLI_PLACE_BLOCK + index == GLI_PLACE_LIMIT)
        return NULL;
    if (index / SLAB_PLACES == encoder->slabs->len)
        g_ptr_array_add(encoder->slabs, g_new(GliPlace, SLAB_PLACES));
    g_array_append_val(encoder->places, record);

    GliPlace *place = (GliPlace *)encoder->slabs->pdata[index / SLAB_PLACES] + index % SLAB_PLACES;
    *place = (GliPlace){
        .last = add_last(encoder, extent->value_count),
        .tally = (GLI_PLACE_BLOCK + index) | references << GLI_TALLY_REFERENCES |
                 (uint64_t)extent->instruction_count << GLI_TALLY_INSTRUCTIONS,
    };
    return place;
}

void gli_encoder_count(GliEncoder *encoder, uint64_t references)
{
    encoder->header.references += references;
}

/* Makes the `size` bytes before `end` the first of so many copies. Returns the end of the last. */
static void *repeat_last(Buffer *buffer, void *end, size_t size, size_t copies)
{
    size_t total = size * copies;
    uint8_t *start = (uint8_t *)make_room(buffer, end, total) - size;

    for (size_t done = size; done < total; done *= 2)
        memcpy(start + done, start, MIN(done, total - done));
    return start + total;
}

void gli_encoder_repeat(GliEncoder *encoder, const GliPlace *place, const int64_t *strides,
                        size_t count, size_t steps)
{
    GliPacked *packed = &encoder->packed;
    GliPen *pen = gli_encoder_reserve(encoder, 1, count);

    pack_pending(encoder);
    size_t wide_before = used_of(&encoder->wide, packed->wide);
    memcpy(pen->difference, strides, count * sizeof *strides);
    pen->difference += count;
    *pen->step++ = (uint16_t)place->tally;
    pack_pending(encoder);

    size_t wide_size = used_of(&encoder->wide, packed->wide) - wide_before;
    pen->step = repeat_last(&encoder->steps, pen->step, sizeof *pen->step, steps);
    packed->narrow = repeat_last(&encoder->narrow, packed->narrow, count, steps);
    packed->wide = repeat_last(&encoder->wide, packed->wide, wide_size, steps);
    count_steps(encoder, place->tally, steps);

    uint64_t *last = (uint64_t *)(pen->lasts + place->last);
    for (size_t i = 0; i < count; i++)
        last[i] += steps * (uint64_t)strides[i];
}

static GliPlace *fixed_place(GliEncoder *encoder, unsigned number)
{
    GliPlace *place = &encoder->fixed_places[number];

    if (!place->last)
        *place = (GliPlace){.last = add_last(encoder, GLI_EVENT_VALUES), .tally = number};
    return place;
}

GliPlace *gli_encoder_event_place(GliEncoder *encoder, GliEventKind kind)
{
    return fixed_place(encoder, GLI_PLACE_EVENT + kind);
}

static void put_fixed(GliEncoder *encoder, unsigned number, const uint64_t values[GLI_PEN_LANES])
{
    gli_pen_put(gli_encoder_reserve(encoder, 1, GLI_EVENT_VALUES), fixed_place(encoder, number),
                values, GLI_EVENT_VALUES);
}

void gli_encoder_stamp(GliEncoder *encoder, uint64_t tick, uint64_t sp, uint64_t fs_base)
{
    if (!encoder->fixed_places[GLI_PLACE_STAMP].last)
        encoder->header.first_tick = tick;
    put_fixed(encoder, GLI_PLACE_STAMP, (const uint64_t[GLI_PEN_LANES]){tick, sp, fs_base});
}

void gli_encoder_end_thread(GliEncoder *encoder)
{
    if (encoder->fixed_places[GLI_PLACE_STAMP].last)
        put_fixed(encoder, GLI_PLACE_EVENT + GLI_EVENT_THREAD_END,
                  (const uint64_t[GLI_PEN_LANES]){0});
}

size_t gli_encoder_size(const GliEncoder *encoder)
{
    return used_of(&encoder->steps, encoder->pen.step) +
           used_of(&encoder->narrow, encoder->packed.narrow) +
           used_of(&encoder->wide, encoder->packed.wide);
}

size_t gli_encoder_place_count(const GliEncoder *encoder)
{
    return encoder->places->len;
}

static GBytes *take_bytes(Buffer *buffer, const void *end)
{
    size_t used = used_of(buffer, end);
    buffer->prefetched = 0;
    return g_bytes_new_take(g_steal_pointer(&buffer->bytes), used);
}

void gli_encoder_flush(GliEncoder *encoder)
{
    if (!gli_encoder_size(encoder))
        return;
    GliPen *pen = gli_encoder_reserve(encoder, 0, 0);
    GliPacked *packed = &encoder->packed;
    pack_pending(encoder);

    GliEventsHeader counts = {
        .place_count = encoder->places->len,
        .wide_count = used_of(&encoder->wide, packed->wide) / sizeof *packed->wide,
        .step_count = used_of(&encoder->steps, pen->step) / sizeof *pen->step,
        .narrow_count = used_of(&encoder->narrow, packed->narrow),
    };
    GBytes *parts[] = {
        g_bytes_new(&counts, sizeof counts),
        g_bytes_new(encoder->places->data, counts.place_count * sizeof(GliPlaceRecord)),
        take_bytes(&encoder->wide, packed->wide),
        take_bytes(&encoder->steps, pen->step),
        take_bytes(&encoder->narrow, packed->narrow),
    };
    gli_writer_add_events(encoder->writer, &encoder->header, parts, G_N_ELEMENTS(parts));

    pen->step = NULL;
    *packed = (GliPacked){0};
    encoder->header.references = encoder->header.instructions = 0;
    memset(encoder->fixed_places, 0, sizeof encoder->fixed_places);
    g_array_set_size(encoder->places, 0);
    encoder->lasts_size = NO_VALUES + GROUP_SIZE;
}
