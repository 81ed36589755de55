#include "translate.h"

#include "chains.h"
#include "channel.h"
#include "conditions.h"
#include "loops.h"
#include "reference.h"
#include "regions.h"
#include "sync.h"

enum {
    MOST_INSTRUCTIONS = GLI_SHAPE_INSTRUCTIONS,
    MOST_RECORDING = 40, /* of those, ones that may add operands or values: three of each at most */
    MOST_BRANCHES = 16,
    MOST_BYTES = MOST_INSTRUCTIONS * GLI_LONGEST_INSTRUCTION,
};

_Static_assert(3 * MOST_RECORDING <= GLI_SHAPE_VALUES, "too many values");

typedef struct {
    GliRegion region;
    const GliSequence *sequence;
    uint8_t bytes[MOST_BYTES];
    unsigned size;
    GliDecoded instructions[MOST_INSTRUCTIONS];
    unsigned instruction_count;

    GliTranslation *block;
    GliShaper shaper;
    GliCode head;               /* where the head for the next exit is to go */
    uint8_t *poll;              /* the jump of one that was made for the next branch, or NULL */
    const GliDecoded *turn_end; /* the branch that closes `loop`; NULL if there is none */
    GliLoop loop;
    GliShapeExit exits[MOST_BRANCHES + 1];
    unsigned exit_count;
} Translator;

/* ---- Choosing the block ---- */

/* No block starts an instruction on a second page, or runs over a probe. */
static uint64_t limit_after(const GliRegion *region, uint64_t address)
{
    uint64_t limit = gli_round_up(address + 1, GLI_PAGE);
    uint32_t next = gli_region_probes_before(region, address + 1);

    if (next < region->probe_count && region->probes[next].address < limit)
        limit = region->probes[next].address;
    return limit < region->end ? limit : region->end;
}

static bool stands_alone(GliOp op)
{
    return op == GLI_OP_REPEAT || op == GLI_OP_GATHER || op == GLI_OP_NATIVE;
}

static bool is_conditional(GliOp op)
{
    return op == GLI_OP_BRANCH || op == GLI_OP_LOOP;
}

static bool may_write_code(const GliDecoded *decoded)
{
    for (unsigned i = 0; i < decoded->memory_count; i++) {
        if (decoded->memory[i].access & GLI_WRITE && decoded->memory[i].base != GLI_RSP)
            return true;
    }
    return false;
}

/* Where code may change, a store may alter the very next instruction, and what follows a branch
 * may be data that changes all the time. */
static bool ends_block(const Translator *translator, const GliDecoded *decoded, unsigned branches)
{
    if (is_conditional(decoded->op))
        return translator->region.may_change || branches == MOST_BRANCHES;
    return decoded->op != GLI_OP_PLAIN ||
           (translator->region.may_change && may_write_code(decoded));
}

static void choose_instructions(Translator *translator, uint64_t address, size_t available)
{
    uint64_t limit = limit_after(&translator->region, address);
    unsigned branches = 0;
    unsigned recording = 0;

    translator->sequence = gli_sequences_at(address, &limit);
    while (translator->instruction_count < MOST_INSTRUCTIONS && recording < MOST_RECORDING &&
           address + translator->size < limit) {
        GliDecoded *decoded = &translator->instructions[translator->instruction_count];
        gli_decode(decoded, address + translator->size, translator->bytes + translator->size,
                   available - translator->size);
        if (stands_alone(decoded->op) && translator->instruction_count > 0)
            return;
        translator->instruction_count++;
        translator->size += decoded->length;
        branches += is_conditional(decoded->op);
        recording += decoded->memory_count || decoded->written & 1U << GLI_RSP;
        if (decoded->effect.source == GLI_RIP) {
            gli_sequences_notice(decoded);
            gli_sequences_at(address, &limit);
        }
        if (ends_block(translator, decoded, branches))
            return;
    }
}

static bool read_block(Translator *translator, GliThread *thread, uint64_t address)
{
    if (!gli_regions_find(thread, address, &translator->region))
        return false;

    uint64_t end = gli_round_up(address + 1, GLI_PAGE) + GLI_LONGEST_INSTRUCTION - 1;
    size_t wanted = (end < translator->region.end ? end : translator->region.end) - address;
    size_t available = gli_copy_until_fault(translator->bytes, (const void *)address,
                                            wanted < MOST_BYTES ? wanted : MOST_BYTES);
    if (!available)
        return false;

    gli_decode_begin(thread);
    choose_instructions(translator, address, available);
    gli_decode_end(thread);
    return true;
}

/* ---- Sites: the way back from a fault ---- */

static GliSite *begin_site(Translator *translator, const GliDecoded *decoded, uint16_t borrowed)
{
    GliTranslation *block = translator->block;
    GliSite *site = &block->sites[block->site_count++];

    *site = (GliSite){
        .before = translator->shaper.extent,
        .start = translator->shaper.at - block->body,
        .offset = decoded->address - block->address,
        .borrowed = borrowed,
        .advance = translator->shaper.advance,
        .length = decoded->length,
        .holds_r11 = translator->shaper.holds_r11,
    };
    return site;
}

static void end_site(Translator *translator, GliSite *site)
{
    site->end = translator->shaper.at - translator->block->body;
}

/* ---- Ways out ---- */

/* The record is kept as the next exit needs it, so that a branch can go straight to its target. */
static void expect_exit(Translator *translator)
{
    translator->head = gli_emit_head(&translator->shaper.at, -translator->shaper.advance);
}

static uint32_t next_head(const Translator *translator)
{
    const GliShaper *shaper = &translator->shaper;

    return gli_head(translator->block->tag + translator->exit_count,
                    gli_values_written(shaper->value_count, shaper->left_out));
}

static void add_exit(Translator *translator, GliExit exit)
{
    gli_emit_32(&translator->head, next_head(translator));
    translator->exits[translator->exit_count++] = (GliShapeExit){translator->shaper.extent, exit};
}

static void emit_last_exit(Translator *translator, const GliDecoded *last)
{
    static const uint8_t exits[GLI_OPS] = {
        [GLI_OP_TRANSACTION] = GLI_EXIT_BRANCH, [GLI_OP_JUMP] = GLI_EXIT_JUMP,
        [GLI_OP_CALL] = GLI_EXIT_CALL,          [GLI_OP_RETURN] = GLI_EXIT_RETURN,
        [GLI_OP_SYSCALL] = GLI_EXIT_SYSCALL,
    };
    static const uint8_t whys[GLI_OPS] = {
        [GLI_OP_ATOMIC] = GLI_WHY_ATOMIC, [GLI_OP_SETS_MODE] = GLI_WHY_MODE,
        [GLI_OP_MARKER] = GLI_WHY_MARKER, [GLI_OP_SYSCALL] = GLI_WHY_SYSCALL,
        [GLI_OP_NATIVE] = GLI_WHY_NATIVE,
    };
    GliExit exit = exits[last->op];
    uint64_t target = last->address + last->length;

    gli_shaper_advance(&translator->shaper);
    add_exit(translator, exit);
    if (last->indirect || last->op == GLI_OP_RETURN) {
        gli_code_emit_lookup(&translator->shaper.at, translator->block);
        return;
    }
    if (last->op == GLI_OP_NATIVE)
        target = last->address;
    else if (exit != GLI_EXIT_NEXT && exit != GLI_EXIT_SYSCALL)
        target = last->target;
    uint8_t *jump = gli_emit_jump(&translator->shaper.at);
    gli_code_departure(translator->block, whys[last->op], target, jump, 0)->marker =
        (uint32_t)last->target;
}

/* ---- Instructions ---- */

static uint8_t unused_register(const GliDecoded *decoded)
{
    /* Not %rsp, whose number means something else in ModRM. No instruction uses all the rest. */
    return __builtin_ctz(~(decoded->used | 1U << GLI_RSP));
}

/* Copies an instruction. An operand relative to %rip that the cache is too far from is made
 * relative to a borrowed register. */
static GliSite *emit_copy(Translator *translator, const GliDecoded *decoded)
{
    GliCode *at = &translator->shaper.at;
    int64_t distance = (int64_t)(decoded->relative_address - (uintptr_t)(*at + decoded->length));
    bool is_far = decoded->modrm_at && distance != (int32_t)distance;
    uint8_t base = unused_register(decoded);

    if (is_far) {
        gli_emit_spill(at, base);
        gli_emit_constant(at, base, decoded->relative_address);
    }
    GliSite *site = begin_site(translator, decoded, is_far ? 1U << base : 0);
    uint8_t *copy = *at;
    gli_emit_bytes(at, decoded->bytes, decoded->length);
    end_site(translator, site);

    if (decoded->modrm_at) {
        GliCode displacement = copy + decoded->modrm_at + 1;
        gli_emit_32(&displacement, is_far ? 0 : (uint32_t)distance);
    }
    if (is_far) {
        copy[decoded->modrm_at] = 0x80 | (copy[decoded->modrm_at] & 0x38) | base;
        copy[decoded->base_extension_at] = decoded->base_extension;
        gli_emit_unspill(at, base);
    }
    return site;
}

static void emit_plain(Translator *translator, const GliDecoded *decoded)
{
    const GliEffect *effect = &decoded->effect;

    /* lea from %rip, which is a constant. */
    if (effect->source == GLI_RIP) {
        gli_emit_constant(&translator->shaper.at, effect->target, effect->constant);
        return;
    }
    GliSite *site = emit_copy(translator, decoded);
    site->is_breakpoint = decoded->op == GLI_OP_BREAKPOINT;
    if (decoded->op == GLI_OP_REPEAT) {
        site->pointer_count = translator->shaper.value_count;
        site->pointer = decoded->memory[0].base;
        site->pointer_is_narrow = decoded->memory[0].narrow;
        site->pointer_is_in_fs = decoded->memory[0].fs;
    }
}

/* A branch backwards probably closes a loop. The flags are dead just before its comparison, which
 * makes that the cheapest place to poll. */
static bool is_polled_before(const GliDecoded *comparison)
{
    const GliDecoded *branch = comparison + 1;

    return gli_process.session->fast_paths && branch->op == GLI_OP_BRANCH &&
           branch->target <= branch->address && comparison->is_simple && comparison->sets_flags &&
           !(comparison->used & (1U << GLI_R11 | 1U << GLI_RSP));
}

/* Once that poll finds a stamp due, a copy of the two runs, whose branch leaves the cache. */
static void emit_late_branch(Translator *translator, const GliDecoded *branch)
{
    GliCode *cold = gli_code_cold();

    gli_emit_aim(translator->poll, *cold);
    translator->poll = NULL;
    gli_emit_bytes(cold, branch[-1].bytes, branch[-1].length);
    uint8_t *jump = gli_emit_branch(cold, branch->condition);
    gli_emit_aim(gli_emit_jump(cold), translator->shaper.at);

    bool could_be_shorter = branch == translator->turn_end && !translator->block->left_out;
    GliWhy why = could_be_shorter ? GLI_WHY_LOOP : GLI_WHY_POLL;
    gli_code_departure(translator->block, why, branch->target, jump, 0)->marker =
        next_head(translator);
}

static void emit_conditional(Translator *translator, const GliDecoded *decoded)
{
    GliCode *at = &translator->shaper.at;
    uint8_t *jump;

    gli_shaper_advance(&translator->shaper);
    if (decoded->op == GLI_OP_BRANCH) {
        jump = gli_emit_branch(at, decoded->condition);
    } else {
        /* Taken, it skips a short jump that skips a long one. */
        gli_emit_bytes(at, decoded->bytes, decoded->length - 1);
        GLI_EMIT(at, 2, 0xeb, 0);
        uint8_t *skipped = *at;
        jump = gli_emit_jump(at);
        skipped[-1] = (uint8_t)(*at - skipped);
    }
    GliDeparture *departure =
        gli_code_departure(translator->block, GLI_WHY_BRANCH, decoded->target, jump, 0);
    departure->has_polled = translator->poll != NULL;
    departure->is_turn = decoded == translator->turn_end && translator->block->left_out;
    if (translator->poll)
        emit_late_branch(translator, decoded);
}

static void emit_load_target(GliCode *at, const GliDecoded *decoded)
{
    GliMemory memory = decoded->memory[0];

    if (decoded->target_register != GLI_NO_REGISTER) {
        gli_emit_move(at, GLI_RAX, decoded->target_register);
        return;
    }
    if (memory.base == GLI_RIP) {
        gli_emit_constant(at, GLI_RAX, decoded->relative_address);
        memory.base = GLI_RAX;
        memory.displacement = 0;
    }
    gli_emit_memory(at, GLI_LOAD, GLI_RAX, &memory);
}

/* The program's stack gets the real return address. An indirect target is left in %rax. */
static void emit_transfer(Translator *translator, const GliDecoded *decoded)
{
    GliCode *at = &translator->shaper.at;
    bool looks_up = decoded->indirect || decoded->op == GLI_OP_RETURN;

    if (looks_up) {
        gli_emit_spill(at, GLI_RAX);
        gli_emit_spill(at, GLI_RCX);
    }
    GliSite *site = begin_site(translator, decoded, looks_up ? 1U << GLI_RAX : 0);
    if (decoded->indirect)
        emit_load_target(at, decoded);
    if (decoded->op == GLI_OP_CALL)
        gli_code_emit_push(at, decoded->address + decoded->length);
    if (decoded->op == GLI_OP_RETURN) {
        GLI_EMIT(at, 0x58); /* pop %rax */
        if (decoded->effect.constant != 8)
            gli_emit_based(at, GLI_LEA, GLI_RSP, GLI_RSP, (int32_t)decoded->effect.constant - 8);
    }
    end_site(translator, site);
}

static void emit_instruction(Translator *translator, const GliDecoded *decoded)
{
    GliShaper *shaper = &translator->shaper;

    gli_shaper_before(shaper, decoded);
    /* Not between a comparison and its branch, which the processor runs as one. A loop's turn has
     * no other poll, so this must not depend on what came before. */
    if (decoded + 1 < translator->instructions + translator->instruction_count &&
        decoded[1].op == GLI_OP_BRANCH && !(decoded->used & 1U << GLI_R11)) {
        gli_shaper_advance(shaper);
        if (is_polled_before(decoded))
            translator->poll = gli_code_emit_quick_poll(&shaper->at);
    }
    switch (decoded->op) {
    case GLI_OP_BRANCH:
    case GLI_OP_LOOP:
        emit_conditional(translator, decoded);
        break;
    case GLI_OP_JUMP:
    case GLI_OP_CALL:
    case GLI_OP_RETURN:
        emit_transfer(translator, decoded);
        break;
    case GLI_OP_TRANSACTION: /* any transaction may abort, and this one does at once */
        gli_emit_constant(&shaper->at, GLI_RAX, 0);
        break;
    case GLI_OP_MARKER:
    case GLI_OP_SYSCALL:
    case GLI_OP_NATIVE:
        break; /* the dispatcher sees to these */
    default:
        emit_plain(translator, decoded);
    }
    gli_shaper_after(shaper, decoded);
    if (is_conditional(decoded->op)) {
        add_exit(translator, GLI_EXIT_BRANCH);
        expect_exit(translator);
    }
}

/* ---- Blocks ---- */

/* Compares the program's bytes with those that were translated, in overlapping pieces. */
static void emit_check(Translator *translator)
{
    const uint16_t borrowed = 1U << GLI_RAX | 1U << GLI_RCX;
    GliTranslation *block = translator->block;
    GliCode *at = &translator->shaper.at;
    unsigned width = translator->size >= 8 ? 8 : translator->size >= 4 ? 4 : 1;
    const uint8_t *stub = NULL;

    gli_emit_spill(at, GLI_RAX);
    gli_emit_spill(at, GLI_RCX);
    GliSite *site = begin_site(translator, translator->instructions, borrowed);
    for (unsigned next = 0; next < translator->size; next += width) {
        unsigned offset = next + width <= translator->size ? next : translator->size - width;
        uint64_t address = block->address + offset;
        uint64_t expected = 0;

        memcpy(&expected, translator->bytes + offset, width);
        if (width == 8)
            GLI_EMIT(at, 0x48);
        GLI_EMIT(at, width == 1 ? 0xa0 : 0xa1); /* movabs address, %al, %eax or %rax */
        gli_emit_bytes(at, &address, sizeof address);
        if (width == 1)
            GLI_EMIT(at, 0x0f, 0xb6, 0xc0); /* movzbl %al, %eax */
        gli_emit_constant(at, GLI_RCX, -expected);
        gli_emit_add(at, GLI_RCX, GLI_RAX);

        uint8_t *jump = gli_emit_jump_unless_rcx_zero(at);
        if (stub)
            gli_emit_aim(jump, stub);
        else
            stub = gli_code_departure(block, GLI_WHY_STALE, block->address, jump, borrowed)->stub;
    }
    end_site(translator, site);
    gli_emit_unspill(at, GLI_RAX);
    gli_emit_unspill(at, GLI_RCX);
}

/* A fault's handler can see the flags, so nothing that might fault may come first. */
static bool ignores_flags(const Translator *translator, uint64_t address)
{
    const GliRegion *region = &translator->region;

    if (!gli_process.session->fast_paths || region->may_change ||
        gli_region_probes_before(region, address) != gli_region_probes_before(region, address + 1))
        return false;
    for (unsigned i = 0; i < translator->instruction_count; i++) {
        const GliDecoded *decoded = &translator->instructions[i];
        if (!decoded->is_simple)
            return false;
        if (decoded->sets_flags)
            return true;
    }
    return false;
}

/* Whether the block branches to its own start by a link that will have to poll. */
static bool needs_polling_entry(const Translator *translator)
{
    const GliDecoded *first = translator->instructions;

    for (const GliDecoded *decoded = first; decoded < first + translator->instruction_count;
         decoded++) {
        if ((is_conditional(decoded->op) || decoded->op == GLI_OP_JUMP) &&
            decoded->target == first->address &&
            (decoded == first || !is_polled_before(decoded - 1)))
            return true;
    }
    return false;
}

/* Only the block's first branch to its own start is considered, and only if that polls itself. */
static const GliDecoded *find_turn_end(Translator *translator)
{
    const GliTranslation *block = translator->block;
    const GliDecoded *first = translator->instructions;

    if (block->probes || block->watches_return || block->sequence || translator->region.may_change)
        return NULL;
    for (unsigned i = 1; i < translator->instruction_count; i++) {
        if (first[i].op != GLI_OP_BRANCH || first[i].target != first->address)
            continue;
        bool is_even = is_polled_before(&first[i - 1]) &&
                       gli_loop_find(&translator->loop, first, i, translator->shaper.at);
        return is_even ? &first[i] : NULL;
    }
    return NULL;
}

/* Returns the size of the record that it writes. */
static size_t begin_loop(Translator *translator)
{
    GliShaper *shaper = &translator->shaper;
    size_t size = gli_loop_emit_record(&translator->loop, &shaper->at);

    translator->block->left_out = shaper->left_out = translator->loop.count;
    translator->block->turn = shaper->at;
    return size;
}

static void emit_block(Translator *translator, GliManner manner)
{
    GliTranslation *block = translator->block;
    uint32_t first = gli_region_probes_before(&translator->region, block->address);

    if (translator->region.may_change)
        emit_check(translator);
    block->probe_count = gli_region_probes_before(&translator->region, block->address + 1) - first;
    block->probes = block->probe_count ? &translator->region.probes[first] : NULL;
    if ((block->probes || block->watches_return) && !gli_sync_emit(&translator->shaper.at, block) &&
        !gli_conditions_emit(&translator->shaper.at, block))
        gli_code_emit_call_out(&translator->shaper.at, block);
    translator->turn_end = manner == GLI_AS_SHORT_LOOP ? NULL : find_turn_end(translator);
    size_t loop_size =
        translator->turn_end && manner == GLI_AS_LONG_LOOP ? begin_loop(translator) : 0;
    expect_exit(translator);

    for (unsigned i = 0; i < translator->instruction_count; i++)
        emit_instruction(translator, &translator->instructions[i]);
    emit_last_exit(translator, &translator->instructions[translator->instruction_count - 1]);
    gli_chains_begin(block, loop_size + gli_record_size(translator->shaper.value_count));
}

static void send_shape(const Translator *translator, GliThread *thread)
{
    GliShapeInstruction instructions[MOST_INSTRUCTIONS];
    GliMessage message = {
        .kind = GLI_MESSAGE_SHAPE,
        .tag = translator->block->tag,
        .bias = translator->region.bias,
        .address = translator->block->address - translator->region.bias,
        .module = translator->region.module,
        .exit_count = translator->exit_count,
        .operand_count = translator->shaper.operand_count,
        .instruction_count = translator->instruction_count,
        .code_size = translator->size,
    };
    GliPart parts[] = {
        {translator->exits, message.exit_count * sizeof(GliShapeExit)},
        {translator->shaper.operands, message.operand_count * sizeof(GliOperand)},
        {instructions, message.instruction_count * sizeof(GliShapeInstruction)},
        {translator->bytes, message.code_size},
    };

    if (message.operand_count)
        message.form = translator->instructions[0].form;
    for (unsigned i = 0; i < translator->instruction_count; i++) {
        const GliDecoded *decoded = &translator->instructions[i];
        instructions[i] = (GliShapeInstruction){decoded->length, decoded->unrecorded};
    }
    gli_channel_send(thread, &message, parts, GLI_COUNT(parts));
}

GliOutcome gli_translate(GliThread *thread, uint64_t address, GliEntryKind entry, GliManner manner,
                         GliTranslation **block)
{
    Translator translator;
    GliCode at;
    unsigned exit_count = 1;

    translator.size = translator.instruction_count = 0;
    translator.exit_count = 0;
    translator.poll = NULL;
    if (!read_block(&translator, thread, address))
        return GLI_NOT_CODE;
    for (unsigned i = 0; i < translator.instruction_count; i++)
        exit_count += is_conditional(translator.instructions[i].op);

    if (entry == GLI_ENTRY_BODY && needs_polling_entry(&translator))
        entry = GLI_ENTRY_POLLING;

    /* The other half of the tags is for faults. */
    uint32_t tag = atomic_fetch_add(&gli_process.next_tag, exit_count);
    *block = tag < GLI_TAG_LIMIT / 2
                 ? gli_code_begin(address, entry, ignores_flags(&translator, address), &at)
                 : NULL;
    if (!*block)
        return GLI_CACHE_FULL;
    translator.block = *block;
    translator.block->tag = tag;
    translator.block->size = translator.size;
    translator.block->sequence = translator.sequence;
    translator.block->watches_return = manner == GLI_WATCHING_RETURN;
    translator.block->sites =
        gli_code_allocate((translator.instruction_count + 1) * sizeof(GliSite));

    gli_shaper_init(&translator.shaper, at, translator.region.bias);
    emit_block(&translator, manner);
    send_shape(&translator, thread);
    gli_code_finish(translator.block, translator.shaper.at);
    return GLI_TRANSLATED;
}
