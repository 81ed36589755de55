/* Packs one thread's steps into chunks of events.
 *
 * A chunk must begin with a stamp. The caller keeps track of which place it has made for which
 * block, and forgets them all when it flushes. */
#pragma once

#include "likely.h"
#include "trace/writer.h"

enum {
    GLI_PEN_LANES = 4,
    GLI_PEN_OVERREAD = GLI_PEN_LANES * sizeof(uint64_t),
    GLI_PEN_VALUES = 768, /* this and the next are the most that can be reserved at once */
    GLI_PEN_STEPS = 2048,
};

/* A tally is a place's number, with its references and its instructions in higher bits. They are
 * far enough apart that one addition a step keeps count of both. */
enum {
    GLI_TALLY_REFERENCES = 27,
    GLI_TALLY_INSTRUCTIONS = 46,
};

/* A place. It and any copy of it are good until the flush. */
typedef struct {
    uint32_t key;  /* the caller's */
    uint32_t last; /* the values that it last had, as an offset from the pen's `lasts`; never 0 */
    uint64_t tally;
} GliPlace;

/* Where the next step goes. A loop works on a copy, which can then stay in registers. */
typedef struct {
    uint16_t *step;
    uint8_t *lasts;
    int64_t *difference;
    uint64_t tallies;
} GliPen;

static inline uint64_t gli_tally_references(uint64_t tally)
{
    return tally % (UINT64_C(1) << GLI_TALLY_INSTRUCTIONS) >> GLI_TALLY_REFERENCES;
}

static inline uint64_t gli_tally_instructions(uint64_t tally)
{
    return tally >> GLI_TALLY_INSTRUCTIONS;
}

typedef struct GliEncoder GliEncoder;

GliEncoder *gli_encoder_new(GliWriter *writer, uint32_t thread, uint32_t space);
void gli_encoder_free(GliEncoder *encoder); /* flushes first */

/* Makes room for this many more steps and values. This and making a place invalidate copies of the
 * pen. */
GliPen *gli_encoder_reserve(GliEncoder *encoder, size_t steps, size_t values);

/* NULL if the chunk has as many places as it can have. An irregular block's references are not
 * counted with its steps, but by gli_encoder_count(). */
GliPlace *gli_encoder_add_place(GliEncoder *encoder, uint32_t block, uint64_t bias,
                                const GliExtent *extent, bool is_irregular);
void gli_encoder_count(GliEncoder *encoder, uint64_t references);

/* So many more steps at a place, in each of which its `count` values grow by `strides`. */
void gli_encoder_repeat(GliEncoder *encoder, const GliPlace *place, const int64_t *strides,
                        size_t count, size_t steps);

/* Its steps have GLI_EVENT_VALUES values. */
GliPlace *gli_encoder_event_place(GliEncoder *encoder, GliEventKind kind);

void gli_encoder_stamp(GliEncoder *encoder, uint64_t tick, uint64_t sp, uint64_t fs_base);
void gli_encoder_end_thread(GliEncoder *encoder);

size_t gli_encoder_size(const GliEncoder *encoder); /* in bytes, before compression */
size_t gli_encoder_place_count(const GliEncoder *encoder);
void gli_encoder_flush(GliEncoder *encoder);

static inline void gli_pen_put_lanes(int64_t *differences, uint64_t *last, const uint8_t *values)
{
    typedef uint64_t Lanes __attribute__((vector_size(8 * GLI_PEN_LANES), aligned(1), may_alias));
    Lanes now = *(const Lanes *)values;

    *(Lanes *)differences = now - *(Lanes *)last;
    *(Lanes *)last = now;
}

/* One step. The values need not be aligned, and GLI_PEN_OVERREAD bytes after them must be readable.
 *
 * It takes them four at a time whatever their number, because a branch on that is often
 * mispredicted. The extra ones are overwritten by the next step's. */
static inline void gli_pen_put(GliPen *pen, const GliPlace *place, const void *values, size_t count)
{
    uint64_t *last = (uint64_t *)(pen->lasts + place->last);
    uint64_t tally = place->tally;

    pen->tallies += tally;
    *pen->step++ = (uint16_t)tally;
    gli_pen_put_lanes(pen->difference, last, values);
    if (G_UNLIKELY(count > GLI_PEN_LANES)) {
        for (size_t i = GLI_PEN_LANES; i < count; i += GLI_PEN_LANES)
            gli_pen_put_lanes(pen->difference + i, last + i,
                              (const uint8_t *)values + i * sizeof *last);
    }
    pen->difference += count;
}
