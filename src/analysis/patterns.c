#include "analysis/patterns.h"

#include "analysis/sample.h"
#include "analysis/selection.h"
#include "analysis/simulation.h"
#include "likely.h"

/* An operand's walk is looked at in spells, which grow longer. Each move in a spell votes for or
 * against the stride, and a stride that has lost the running vote gives way to the latest move. */
enum {
    SPELL_GROWTH = 16,
    MAX_SPELL = 4096
};

/* Outside the sample, a slot is followed for only its first references. */
enum {
    ALWAYS_FOLLOWED = 1024
};

/* What each step of a walk touches. */
typedef struct {
    uint64_t address;
    uint64_t stride;
    uint32_t left; /* references in this spell */
    uint32_t stays;
    uint32_t strides;
    uint32_t length;
} Spell;

typedef struct {
    int64_t votes;
    uint64_t references;
    uint64_t stays;
    uint64_t strides;
} Walk;

typedef struct {
    GliPatterns results;
    uint64_t period;
    const GliDictionary *dictionary;
    uint64_t *block_runs; /* of whole blocks outside the sample */
    uint64_t *counts;     /* of each slot's references, but for the later of those runs */
    uint64_t *misses;     /* of each slot */
    Spell *spells;        /* one for each operand */
    Walk *walks;          /* likewise, of the spells that are over */
} Patterns;

/* What makes two slots the same operand. */
typedef struct {
    uint64_t address;
    uint32_t module;
    uint32_t operand;
    uint32_t slot;
} Identity;

const char *gli_pattern_name(GliPatternKind kind)
{
    static const char *const NAMES[] = {"constant", "stride", "irregular"};
    return NAMES[kind];
}

static int compare_operands(const Identity *first, const Identity *second)
{
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    return (first->operand > second->operand) - (first->operand < second->operand);
}

static int compare_identities(const void *a, const void *b)
{
    const Identity *first = a;
    const Identity *second = b;
    int order = compare_operands(first, second);
    return order ? order : (first->slot > second->slot) - (first->slot < second->slot);
}

static void number_operands(GliPatterns *results, const GliDictionary *dictionary)
{
    g_autofree Identity *identities = g_new(Identity, (size_t)dictionary->slot_count + 1);
    for (uint32_t slot = 0; slot < dictionary->slot_count; slot++) {
        uint32_t number = dictionary->slots[slot].instruction;
        const GliInstruction *instruction = &dictionary->instructions[number];
        bool follows = slot > 0 && dictionary->slots[slot - 1].instruction == number;
        identities[slot] = (Identity){
            .address = instruction->address,
            .module = dictionary->functions[instruction->function].module,
            .operand = follows ? identities[slot - 1].operand + 1 : 0,
            .slot = slot,
        };
    }
    qsort(identities, dictionary->slot_count, sizeof *identities, compare_identities);

    results->operand_of = g_new(uint32_t, dictionary->slot_count);
    results->operands = g_new0(GliPattern, dictionary->slot_count);
    for (uint32_t i = 0; i < dictionary->slot_count; i++) {
        if (i == 0 || compare_operands(&identities[i - 1], &identities[i]) != 0)
            results->operands[results->operand_count++].slot = identities[i].slot;
        results->operand_of[identities[i].slot] = results->operand_count - 1;
    }
}

static void *start(GliPass *pass, GError **error)
{
    if (!gli_pass_need(pass, &gli_selection_analysis, error) ||
        !gli_pass_need(pass, &gli_simulation_analysis, error))
        return NULL;
    Patterns *patterns = g_new0(Patterns, 1);
    number_operands(&patterns->results, gli_trace_dictionary(gli_pass_trace(pass)));
    patterns->period = gli_sample_period(pass);
    patterns->results.estimated = patterns->period > 1;
    patterns->dictionary = gli_trace_dictionary(gli_pass_trace(pass));
    patterns->block_runs = g_new0(uint64_t, patterns->dictionary->block_count);
    patterns->counts = g_new0(uint64_t, patterns->dictionary->slot_count);
    patterns->misses = g_new0(uint64_t, patterns->dictionary->slot_count);
    patterns->walks = g_new0(Walk, patterns->results.operand_count);
    patterns->spells = g_new(Spell, patterns->results.operand_count);
    for (uint32_t i = 0; i < patterns->results.operand_count; i++)
        patterns->spells[i] = (Spell){.stride = INT64_MAX, .left = 1, .length = 1};
    return patterns;
}

static void end_spell(Walk *walk, Spell *spell, uint64_t move)
{
    uint32_t references = spell->length - spell->left;
    walk->references += references;
    walk->stays += spell->stays;
    walk->strides += spell->strides;
    walk->votes += 2 * (int64_t)spell->strides - (references - spell->stays);
    if (walk->votes < 0 && move != 0) {
        spell->stride = move;
        walk->votes = 0;
    }
    spell->left = spell->length = (uint32_t)MIN(walk->references / SPELL_GROWTH + 1, MAX_SPELL);
    spell->stays = spell->strides = 0;
}

/* Counts some references, and follows those among the first `most` of their slot. `mask` is NULL if
 * all pass the filters. */
GLI_INLINE void follow(const Patterns *patterns, const GliWork *work, size_t first, size_t end,
                       uint64_t most, const uint8_t *mask)
{
    const GliReference *references = work->simulated;
    const uint32_t *operand_of = patterns->results.operand_of;
    uint64_t *counts = patterns->counts;
    Spell *spells = patterns->spells;

    for (size_t i = first; i < end; i++) {
        const size_t slot = references[i].slot;
        if ((mask && !mask[i]) || ++counts[slot] > most)
            continue;
        Spell *spell = &spells[operand_of[slot]];
        uint64_t move = references[i].address - spell->address;
        spell->stays += move == 0;
        spell->address += move;
        spell->strides += move == spell->stride;
        if (GLI_UNLIKELY(--spell->left == 0))
            end_spell(&patterns->walks[spell - spells], spell, move);
    }
}

__attribute__((noinline)) static void follow_step(const Patterns *patterns, const GliWork *work,
                                                  const GliStep *step)
{
    follow(patterns, work, step[0].first_reference, step[1].first_reference, ALWAYS_FOLLOWED, NULL);
}

/* Once a block's slots need no more following, one count stands for them all. */
static void follow_new_blocks(const Patterns *patterns, const GliWork *work, size_t first,
                              size_t end)
{
    const GliBlock *blocks = patterns->dictionary->blocks;
    uint64_t *block_runs = patterns->block_runs;
    const GliStep *steps = work->batch.steps;

#pragma GCC unroll 4
    for (const GliStep *step = steps + first; step < steps + end; step++) {
        if (GLI_UNLIKELY(++block_runs[step->block] <= ALWAYS_FOLLOWED)) {
            /* An irregular block stays new for ever. */
            block_runs[step->block] -= blocks[step->block].irregular;
            follow_step(patterns, work, step);
        }
    }
}

static void follow_outside_sample(const Patterns *patterns, const GliWork *work)
{
    const GliBatch *batch = &work->batch;
    size_t next = 0;

    for (const GliRepeat *repeat = batch->repeats; repeat < batch->repeats + batch->repeat_count;
         repeat++) {
        uint64_t *runs = &patterns->block_runs[batch->steps[repeat->first].block];
        if (*runs < ALWAYS_FOLLOWED)
            continue;
        follow_new_blocks(patterns, work, next, repeat->first);
        *runs += repeat->end - repeat->first;
        next = repeat->end;
    }
    follow_new_blocks(patterns, work, next, batch->step_count);
}

static void count_misses(uint64_t *misses, const GliWork *work)
{
    const GliReference *references = work->batch.references;
    const uint16_t *const end = work->misses + work->miss_count;

    if (work->selected == GLI_SELECTED_SOME) {
        for (const uint16_t *miss = work->misses; miss < end; miss++)
            misses[references[*miss].slot] += work->mask[*miss];
        return;
    }
#pragma GCC unroll 4
    for (const uint16_t *miss = work->misses; miss < end; miss++)
        misses[references[*miss].slot]++;
}

static void follow_batch(void *state, GliWork *work)
{
    Patterns *patterns = state;
    if (work->selected == GLI_SELECTED_NONE)
        return;
    const size_t count = work->batch.reference_count;
    const bool is_sampled = gli_sample_has(patterns->period, &work->batch);
    if (work->selected == GLI_SELECTED_SOME)
        follow(patterns, work, 0, count, is_sampled ? UINT64_MAX : ALWAYS_FOLLOWED, work->mask);
    else if (is_sampled)
        follow(patterns, work, 0, count, UINT64_MAX, NULL);
    else
        follow_outside_sample(patterns, work);

    count_misses(patterns->misses, work);
}

static void judge(GliPattern *pattern, const Walk *walk, uint64_t stride)
{
    if (walk->references == 0)
        return;
    /* The first reference makes no step, and the first move by the stride only proposes it. */
    uint64_t steps = walk->references - 1;
    uint64_t stays = MIN(walk->stays, steps);
    uint64_t strides = walk->strides + 1;
    if (4 * stays >= 3 * steps) {
        pattern->kind = GLI_PATTERN_CONSTANT;
        pattern->matching = stays;
    } else if (walk->strides > 0 && 2 * strides > steps - stays) {
        pattern->kind = GLI_PATTERN_STRIDE;
        pattern->stride = (int64_t)stride;
        pattern->matching = MIN(strides, steps);
    } else {
        pattern->kind = GLI_PATTERN_IRREGULAR;
    }
    pattern->matching =
        (uint64_t)((unsigned __int128)pattern->matching * pattern->references / walk->references);
}

static void count_references(Patterns *patterns)
{
    const GliDictionary *dictionary = patterns->dictionary;
    for (uint32_t i = 0; i < dictionary->block_count; i++) {
        const GliBlock *block = &dictionary->blocks[i];
        uint64_t later_runs = MAX(patterns->block_runs[i], ALWAYS_FOLLOWED) - ALWAYS_FOLLOWED;
        for (uint32_t k = 0; later_runs > 0 && k < block->slot_count; k++)
            patterns->counts[block->first_slot + k] += later_runs;
    }
    GliPatterns *results = &patterns->results;
    for (uint32_t slot = 0; slot < dictionary->slot_count; slot++) {
        GliPattern *operand = &results->operands[results->operand_of[slot]];
        operand->references += patterns->counts[slot];
        operand->misses += patterns->misses[slot];
    }
}

static void finish(void *state)
{
    Patterns *patterns = state;
    GliPatterns *results = &patterns->results;
    count_references(patterns);
    for (uint32_t i = 0; i < results->operand_count; i++) {
        end_spell(&patterns->walks[i], &patterns->spells[i], 0);
        judge(&results->operands[i], &patterns->walks[i], patterns->spells[i].stride);
    }
    g_clear_pointer(&patterns->spells, g_free);
    g_clear_pointer(&patterns->walks, g_free);
}

static void free_patterns(void *state)
{
    Patterns *patterns = state;
    g_free(patterns->block_runs);
    g_free(patterns->counts);
    g_free(patterns->misses);
    g_free(patterns->spells);
    g_free(patterns->walks);
    g_free(patterns->results.operands);
    g_free(patterns->results.operand_of);
    g_free(patterns);
}

static void keep(void *state, GliArchive *archive)
{
    GliPatterns *results = &((Patterns *)state)->results;
    GLI_ARCHIVE_ITEMS(archive, results->operands, results->operand_count);
}

const GliAnalysis gli_patterns_analysis = {
    .name = "patterns",
    .start = start,
    .batch = follow_batch,
    .finish = finish,
    .free = free_patterns,
    .forgetful = true,
    .keep = keep,
};

const GliPatterns *gli_patterns_of(const GliPass *pass)
{
    const Patterns *patterns = gli_pass_state(pass, &gli_patterns_analysis);
    return patterns ? &patterns->results : NULL;
}
