#include "trace/decoder.h"

#include "trace/expansion.h"
#include "trace/irregular.h"
#include "trace/part.h"

#include <string.h>

enum {
    SLOWEST_PACE = 128 * GLI_TURN_STEPS, /* any slower, and the thread was off its core */
};

struct GliDecoder {
    const GliTrace *trace;
    const GliChunk *chunk;
    const GliChunkHeader *header;
    uint8_t *payload;
    uint32_t step_count;

    GliStretch stretch;
    bool runs_free; /* at the next stamp */
    uint32_t core;

    GliIrregular walk;
    GliStep walk_step;
    uint64_t walked; /* references so far of a walk that is not over; otherwise 0 */

    GliExpansion at;
};

void gli_batch_clear(GliBatch *batch)
{
    batch->step_count = batch->reference_count = batch->event_count = 0;
    batch->repeat_count = batch->loop_count = 0;
    batch->first_irregular = batch->irregular_end = 0;
    batch->continues_step = false;
}

static bool find_arrays(GliDecoder *decoder)
{
    GliEventsHeader counts;

    memcpy(&counts, decoder->payload, sizeof counts);
    size_t wide_at = sizeof counts + counts.place_count * sizeof(GliPlaceRecord);
    size_t steps_at = wide_at + counts.wide_count * sizeof(int32_t);
    size_t narrow_at = steps_at + counts.step_count * sizeof(uint16_t);
    if (narrow_at + counts.narrow_count != decoder->header->size ||
        counts.place_count > GLI_PLACE_LIMIT - GLI_PLACE_BLOCK)
        return false;

    const bool uses_avx2 = __builtin_cpu_supports("avx2") && !g_getenv("GLIMPSES_NO_FAST_PATHS");
    const GliPlaceRecord *records = (const GliPlaceRecord *)(decoder->payload + sizeof counts);
    const uint16_t *steps = (const uint16_t *)(decoder->payload + steps_at);
    GliPacked start = {(int8_t *)(decoder->payload + narrow_at),
                       (int32_t *)(decoder->payload + wide_at)};
    GliPacked end = {start.narrow + counts.narrow_count, start.wide + counts.wide_count};

    decoder->step_count = counts.step_count;
    gli_differences_init(&decoder->at.differences, start, end, uses_avx2);
    uint16_t highest = gli_expansion_survey(&decoder->at, steps, counts.step_count, uses_avx2);
    return highest < GLI_PLACE_BLOCK + counts.place_count &&
           gli_places_init(&decoder->at.places, decoder->trace, records, counts.place_count,
                           uses_avx2);
}

GliDecoder *gli_decoder_new(const GliTrace *trace, const GliChunk *chunk)
{
    GliDecoder *decoder = g_new0(GliDecoder, 1);

    decoder->trace = decoder->at.trace = trace;
    decoder->chunk = chunk;
    decoder->core = chunk->core;
    decoder->header = &chunk->header;
    decoder->stretch.tick = chunk->header.first_tick;
    decoder->payload = g_malloc((size_t)chunk->header.size + GLI_DIFFERENCES_OVERRUN);
    memset(decoder->payload + chunk->header.size, 0, GLI_DIFFERENCES_OVERRUN);
    if (gli_trace_read_payload(trace, chunk, decoder->payload) && find_arrays(decoder))
        return decoder;
    gli_decoder_free(decoder);
    return NULL;
}

void gli_decoder_free(GliDecoder *decoder)
{
    if (!decoder)
        return;
    g_free(decoder->payload);
    gli_expansion_clear(&decoder->at);
    g_free(decoder);
}

/* Adds a step for the walk, with as many of its references as there is room for. */
static void continue_walk(GliDecoder *decoder, GliBatch *batch, uint64_t most)
{
    uint32_t first_slot = decoder->trace->dictionary.blocks[decoder->walk_step.block].first_slot;
    uint64_t count = 0;

    decoder->walk_step.first_reference = batch->reference_count;
    if (!batch->irregular_end)
        batch->first_irregular = batch->step_count;
    batch->steps[batch->step_count++] = decoder->walk_step;
    batch->irregular_end = batch->step_count;
    most = MIN(most, GLI_BATCH_REFERENCES - batch->reference_count);
    for (; count < most && gli_irregular_has_next(&decoder->walk); count++) {
        GliReference *reference = &batch->references[batch->reference_count++];
        *reference = (GliReference){0};
        unsigned operand =
            gli_irregular_next(&decoder->walk, &reference->address, &reference->size);
        reference->slot = first_slot + operand;
        reference->access = decoder->walk.operands[operand].access;
    }
    decoder->walked = gli_irregular_has_next(&decoder->walk) ? decoder->walked + count : 0;
}

static bool start_walk(GliDecoder *decoder, GliReadPlace *place)
{
    const uint32_t block = place->stride.block;
    const GliRecipe *recipe = gli_block_recipe(decoder->trace, block);
    uint64_t *terms = gli_place_terms(place);

    terms[GLI_TERM_SP] = decoder->at.sp;
    terms[GLI_TERM_FS] = decoder->at.fs_base;
    gli_irregular_start(&decoder->walk, recipe->form, gli_block_operands(decoder->trace, block),
                        recipe->extent.operand_count, terms);
    decoder->walk_step = (GliStep){.sp = decoder->at.sp, .block = block};
    decoder->at.sp = terms[recipe->extent.sp_term] + place->stride.sp;
    decoder->at.instructions += place->counts.instructions;
    decoder->at.references += gli_irregular_count(&decoder->walk);
    return decoder->at.references <= decoder->header->references;
}

/* False if it is to be left out. */
static bool make_event(GliDecoder *decoder, unsigned kind, const uint64_t *values, GliEvent *event)
{
    double seconds = (double)decoder->stretch.tick * decoder->trace->seconds_per_tick;

    *event = (GliEvent){kind, 0, decoder->at.sp, values[0], values[1], values[2], seconds};
    if (kind == GLI_EVENT_CORE)
        decoder->core = (uint32_t)values[0];
    decoder->runs_free |= kind == GLI_EVENT_RUNS_FREE;
    return kind != GLI_EVENT_RUNS_FREE &&
           gli_chunk_adapt_event(decoder->trace, decoder->chunk, event);
}

static void begin_stretch(GliDecoder *decoder, uint64_t tick)
{
    GliStretch *stretch = &decoder->stretch;
    uint64_t steps = decoder->at.next_step - stretch->first_step;

    if (decoder->runs_free && tick > stretch->tick) {
        uint64_t pace = MIN(tick - stretch->tick, UINT32_MAX) * GLI_TURN_STEPS / steps;
        stretch->pace = CLAMP(pace, 1, SLOWEST_PACE);
    }
    stretch->tick = tick;
    stretch->first_step = decoder->at.next_step;
    stretch->is_free = decoder->runs_free;
    decoder->runs_free = false;
}

static bool is_full(const GliBatch *batch)
{
    return batch->step_count == GLI_BATCH_STEPS || batch->event_count == GLI_BATCH_EVENTS ||
           batch->reference_count == GLI_BATCH_REFERENCES;
}

static GliDecoded run(GliDecoder *decoder, GliBatch *batch, uint64_t longest_walk)
{
    GliExpansion *at = &decoder->at;

    for (;;) {
        if (decoder->walked)
            return GLI_DECODED_FULL;
        gli_expansion_run(at, batch, decoder->step_count);
        if (at->references > decoder->header->references)
            return GLI_DECODED_MALFORMED;
        if (at->next_step == decoder->step_count)
            return GLI_DECODED_ALL;

        const unsigned number = at->steps[at->next_step];
        GliReadPlace *place = gli_expansion_next_place(at);
        if (!gli_differences_has(&at->differences, place->counts.values)) {
            if (!gli_differences_refill(&at->differences, place->counts.values))
                return GLI_DECODED_MALFORMED;
            continue;
        }
        if (is_full(batch) || !(place->counts.traits & GLI_PLACE_UNUSUAL))
            return GLI_DECODED_FULL;

        uint64_t *values = gli_place_terms(place) + GLI_TERM_VALUE;
        gli_differences_add(&at->differences, values, place->counts.values);
        at->next_step++;
        if (number == GLI_PLACE_STAMP) {
            begin_stretch(decoder, gli_chunk_tick(decoder->chunk, decoder->core, values[0]));
            at->sp = values[1];
            at->fs_base = values[2];
            return GLI_DECODED_STAMP;
        }
        if (number >= GLI_PLACE_BLOCK) {
            if (!start_walk(decoder, place))
                return GLI_DECODED_MALFORMED;
            bool is_last = at->next_step == decoder->step_count;
            continue_walk(decoder, batch, is_last ? longest_walk : UINT64_MAX);
        } else if (make_event(decoder, number - GLI_PLACE_EVENT, values,
                              &batch->events[batch->event_count])) {
            batch->events[batch->event_count++].step = batch->step_count;
        }
    }
}

/* The last step's walk, if it has one, stops after `longest_walk` references. */
static GliDecoded resume(GliDecoder *decoder, GliBatch *batch, uint64_t longest_walk)
{
    if (decoder->walked) {
        bool is_last = decoder->at.next_step == decoder->step_count;
        batch->continues_step = true;
        continue_walk(decoder, batch, is_last ? longest_walk - decoder->walked : UINT64_MAX);
    }
    return run(decoder, batch, longest_walk);
}

GliDecoded gli_decoder_run(GliDecoder *decoder, GliBatch *batch, uint32_t end)
{
    uint32_t step_count = decoder->step_count;

    decoder->step_count = CLAMP(end, decoder->at.next_step, step_count);
    GliDecoded outcome = resume(decoder, batch, UINT64_MAX);
    decoder->step_count = step_count;
    if (outcome == GLI_DECODED_ALL && decoder->at.next_step < step_count)
        outcome = GLI_DECODED_ENOUGH;

    batch->steps[batch->step_count] =
        (GliStep){.sp = decoder->at.sp, .first_reference = batch->reference_count};
    if (outcome == GLI_DECODED_ALL && (decoder->at.references != decoder->header->references ||
                                       decoder->at.instructions != decoder->header->instructions))
        return GLI_DECODED_MALFORMED;
    return outcome;
}

const GliStretch *gli_decoder_stretch(const GliDecoder *decoder)
{
    return &decoder->stretch;
}

GliProgress gli_decoder_progress(const GliDecoder *decoder)
{
    return (GliProgress){decoder->at.next_step, decoder->walked};
}

bool gli_decoder_skip(GliDecoder *decoder, GliProgress progress)
{
    g_autofree GliBatch *scratch = g_new(GliBatch, 1);
    uint32_t step_count = decoder->step_count;
    GliDecoded outcome = GLI_DECODED_FULL;

    if (progress.steps > step_count)
        return false;
    decoder->step_count = progress.steps;
    while (outcome != GLI_DECODED_MALFORMED &&
           (decoder->at.next_step < progress.steps ||
            (decoder->walked && decoder->walked != progress.partial))) {
        gli_batch_clear(scratch);
        outcome = resume(decoder, scratch, progress.partial ? progress.partial : UINT64_MAX);
    }
    decoder->step_count = step_count;
    return outcome != GLI_DECODED_MALFORMED && decoder->walked == progress.partial;
}
