#include "analysis/block-map.h"

/* malloc aligns to 16 bytes. A page's granules only get finer if something there is not. */
enum {
    COARSEST_GRANULE_BITS = 4
};

/* The index of every page that has one piece. It is never written. */
static uint16_t only_piece[1];

static void free_page(void *data)
{
    GliPage *page = data;
    if (page->index != only_piece)
        g_free(page->index);
    g_free(page->pieces);
    g_free(page);
}

GliBlockMap *gli_block_map_new(GliGround ground, void *data, uint32_t unknown)
{
    GliBlockMap *map = g_new0(GliBlockMap, 1);
    map->pages = g_hash_table_new_full(NULL, NULL, NULL, free_page);
    map->covered = gli_range_map_new();
    map->ground = ground;
    map->ground_data = data;
    map->unknown = unknown;
    map->last_changed = UINT64_MAX;
    return map;
}

void gli_block_map_free(GliBlockMap *map)
{
    if (!map)
        return;
    g_hash_table_unref(map->pages);
    gli_range_map_free(map->covered);
    g_free(map);
}

static void note_change(GliBlockMap *map, uint64_t first, uint64_t last)
{
    map->first_changed = MIN(map->first_changed, first);
    map->last_changed = MAX(map->last_changed, last);
}

static void refine_for(GliPage *page, uint64_t boundary)
{
    unsigned bits = (unsigned)__builtin_ctzll(boundary | 1U << COARSEST_GRANULE_BITS);
    if (bits >= page->granule_bits)
        return;
    unsigned count = GLI_PAGE_SIZE >> bits;
    uint16_t *index = g_new(uint16_t, count);
    for (unsigned i = 0; i < count; i++)
        index[i] = page->index[i >> (page->granule_bits - bits)];
    if (page->index != only_piece)
        g_free(page->index);
    page->index = index;
    page->granule_bits = (uint8_t)bits;
}

typedef struct {
    unsigned first;
    unsigned end;
} Granules;

/* Those of the page that the range touches. */
static Granules granules_of(const GliPage *page, uint64_t start, uint64_t end)
{
    uint64_t base = page->number << GLI_PAGE_BITS;
    uint64_t first = MAX(start, base) - base;
    uint64_t last = MIN(end - 1 - base, GLI_PAGE_SIZE - 1);
    return (Granules){first >> page->granule_bits, (last >> page->granule_bits) + 1};
}

static void erase(GliBlockMap *map, GliPage *page, uint16_t number)
{
    GliPiece *piece = &page->pieces[number];
    /* The granules may have been coarser when it was painted. */
    uint64_t last = (piece->start + piece->size - 1) | ((1U << COARSEST_GRANULE_BITS) - 1);
    Granules granules = granules_of(page, piece->start, last + 1);
    for (unsigned i = granules.first; i < granules.end; i++)
        page->index[i] = page->index[i] == number ? 0 : page->index[i];
    note_change(map, piece->start, piece->start + piece->size - 1);
    *piece = (GliPiece){.object = page->first_free};
    page->first_free = number;
}

static uint16_t add_piece(GliPage *page, GliPiece piece)
{
    uint16_t number = page->first_free;
    if (number) {
        page->first_free = (uint16_t)page->pieces[number].object;
    } else {
        if (page->count == page->capacity) {
            page->capacity *= 2;
            page->pieces = g_renew(GliPiece, page->pieces, page->capacity);
        }
        number = page->count++;
    }
    page->pieces[number] = piece;
    return number;
}

static void paint(GliPage *page, Granules granules, GliPiece piece)
{
    uint16_t number = add_piece(page, piece);
    for (unsigned i = granules.first; i < granules.end; i++)
        page->index[i] = number;
}

static void lay_ground(const GliBlockMap *map, GliPage *page)
{
    uint64_t base = page->number << GLI_PAGE_BITS;
    for (uint64_t at = base, end = 0; at - base < GLI_PAGE_SIZE; at = MAX(end, at + 1)) {
        GliPiece piece = map->ground(map->ground_data, at, &end);
        if (at == base && end - base >= GLI_PAGE_SIZE) {
            page->pieces[0] = piece;
            return;
        }
        refine_for(page, at);
        paint(page, granules_of(page, at, end), piece);
        if (end - base < GLI_PAGE_SIZE)
            refine_for(page, end);
    }
}

static GliPage *new_page(GliBlockMap *map, uint64_t number)
{
    uint64_t base = number << GLI_PAGE_BITS;
    GliPage *page = g_new(GliPage, 1);
    *page = (GliPage){number, g_new(GliPiece, 1), only_piece, 1, 1, 0, GLI_PAGE_BITS};
    const GliPieceRange *covered = gli_range_map_at(map->covered, base);
    page->pieces[0] = covered ? covered->piece : (GliPiece){base, GLI_PAGE_SIZE, map->unknown};
    if (!covered && map->ground)
        lay_ground(map, page);
    g_hash_table_insert(map->pages, GSIZE_TO_POINTER(number), page);
    return page;
}

static void show_page(GliBlockMap *map, GliPage *page)
{
    GliRecentPage *recent = &map->recent[page->number % GLI_RECENT_PAGES];

    map->recent_pages[page->number % GLI_RECENT_PAGES] = page;
    recent->last = page->number << GLI_PAGE_BITS | (GLI_PAGE_SIZE - 1);
    recent->pieces = page->pieces;
    recent->index = page->index;
    recent->granule_bits = page->granule_bits;
}

static void hide_page(GliBlockMap *map, uint64_t number)
{
    map->recent[number % GLI_RECENT_PAGES].last = 0;
    map->recent_pages[number % GLI_RECENT_PAGES] = NULL;
}

static GliPage *page_at(GliBlockMap *map, uint64_t address)
{
    uint64_t number = address >> GLI_PAGE_BITS;
    GliPage *page = map->recent_pages[number % GLI_RECENT_PAGES];
    if (page && page->number == number)
        return page;
    page = g_hash_table_lookup(map->pages, GSIZE_TO_POINTER(number));
    return page ? page : new_page(map, number);
}

void gli_block_map_recall(GliBlockMap *map, uint64_t address)
{
    show_page(map, page_at(map, address));
}

static void drop_pages(GliBlockMap *map, uint64_t first, uint64_t end)
{
    if (end - first <= g_hash_table_size(map->pages)) {
        for (uint64_t number = first; number < end; number++)
            if (g_hash_table_remove(map->pages, GSIZE_TO_POINTER(number)))
                hide_page(map, number);
        return;
    }
    GHashTableIter pages;
    g_hash_table_iter_init(&pages, map->pages);
    for (void *key; g_hash_table_iter_next(&pages, &key, NULL);) {
        uint64_t number = GPOINTER_TO_SIZE(key);
        if (number >= first && number < end) {
            hide_page(map, number);
            g_hash_table_iter_remove(&pages);
        }
    }
}

void gli_block_map_forget(GliBlockMap *map, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    uint64_t first_page = start >> GLI_PAGE_BITS;
    uint64_t end_page = ((end - 1) >> GLI_PAGE_BITS) + 1;
    note_change(map, first_page << GLI_PAGE_BITS, (end - 1) | (GLI_PAGE_SIZE - 1));
    drop_pages(map, first_page, end_page);
    gli_range_map_clear(map->covered, first_page << GLI_PAGE_BITS, end_page << GLI_PAGE_BITS);
}

static void add_to_page(GliBlockMap *map, GliPage *page, GliPiece block)
{
    bool starts_here = block.start >> GLI_PAGE_BITS == page->number;
    refine_for(page, starts_here ? block.start : 0);
    Granules granules = granules_of(page, block.start, block.start + block.size);
    for (unsigned i = granules.first; i < granules.end; i++) {
        const GliPiece *old = &page->pieces[page->index[i]];
        if (page->index[i] && old->start + old->size > block.start)
            erase(map, page, page->index[i]);
    }
    note_change(map, block.start, block.start + block.size - 1);
    paint(page, granules, block);
}

static void remove_from_page(GliBlockMap *map, GliPage *page, GliPiece block)
{
    Granules granules = granules_of(page, block.start, block.start + block.size);
    uint16_t number = page->index[granules.first];
    if (number && page->pieces[number].start == block.start)
        erase(map, page, number);
}

typedef void (*Visit)(GliBlockMap *map, GliPage *page, GliPiece block);

static void visit_page(GliBlockMap *map, uint64_t address, GliPiece block, Visit visit)
{
    GliPage *page = page_at(map, address);
    visit(map, page, block);
    show_page(map, page);
}

/* Visits the one or two pages that hold only a part of the block. Returns its whole pages. */
static GliPieceRange visit_edges(GliBlockMap *map, GliPiece block, Visit visit)
{
    uint64_t end = block.start + block.size;
    GliPieceRange whole = {(block.start + GLI_PAGE_SIZE - 1) & -(uint64_t)GLI_PAGE_SIZE,
                           end & -(uint64_t)GLI_PAGE_SIZE, block};
    if (block.start < whole.start)
        visit_page(map, block.start, block, visit);
    if (whole.end < end && whole.start <= whole.end)
        visit_page(map, end, block, visit);
    return whole;
}

void gli_block_map_add(GliBlockMap *map, uint64_t start, uint64_t size, uint32_t object)
{
    /* No program has addresses so high, and without them no sum here can overflow. */
    if (!size || (start | size) >> 62)
        return;
    GliPiece block = {start, size, object, .is_block = true};
    GliPieceRange whole = visit_edges(map, block, add_to_page);
    if (whole.start >= whole.end)
        return;
    gli_block_map_forget(map, whole.start, whole.end);
    gli_range_map_set(map->covered, whole);
}

GliPiece gli_block_map_remove(GliBlockMap *map, uint64_t start)
{
    GliPiece block = *gli_block_map_at(map, start);
    if (!block.is_block || block.start != start)
        return (GliPiece){0};
    GliPieceRange whole = visit_edges(map, block, remove_from_page);
    gli_block_map_forget(map, whole.start, whole.end);
    return block;
}

void gli_block_map_list(const GliBlockMap *map, GArray *blocks)
{
    /* Those with whole pages go first, since adding one drops whatever is in them. */
    const GliPieceRange *range = gli_range_map_from(map->covered, 0);
    for (; range; range = gli_range_map_from(map->covered, range->end))
        if (range->start - range->piece.start < GLI_PAGE_SIZE)
            g_array_append_val(blocks, range->piece);

    GHashTableIter pages;
    g_hash_table_iter_init(&pages, map->pages);
    for (void *value; g_hash_table_iter_next(&pages, NULL, &value);) {
        const GliPage *page = value;
        uint64_t next_base = (page->number + 1) << GLI_PAGE_BITS;
        for (unsigned i = 1; i < page->count; i++) {
            const GliPiece *piece = &page->pieces[i];
            if (piece->is_block && piece->start >> GLI_PAGE_BITS == page->number &&
                piece->start + piece->size < next_base + GLI_PAGE_SIZE)
                g_array_append_val(blocks, *piece);
        }
    }
}
