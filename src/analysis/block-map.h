/* Finds the block or variable at an address in a few loads, however many there are.
 *
 * It shadows each page that is used. A page lists its pieces and, if it has several, says for each
 * few bytes which one they are in. Blocks lie over the ground, which is asked for when a page is
 * first used. Pages that a block covers wholly cost nothing until then. */
#pragma once

#include "analysis/range-map.h"
#include "likely.h"

enum {
    GLI_PAGE_BITS = 12,
    GLI_PAGE_SIZE = 1 << GLI_PAGE_BITS,
    GLI_RECENT_PAGES = 1 << 13,
};

typedef struct {
    uint64_t number;
    GliPiece *pieces; /* the first lies under the others */
    uint16_t *index;  /* into `pieces`, for each granule */
    uint16_t count;
    uint16_t capacity;
    uint16_t first_free; /* a piece of size 0, whose `object` is the next such; or 0 */
    uint8_t granule_bits;
} GliPage;

/* What a lookup needs of a page, one load nearer. */
typedef struct {
    uint64_t last; /* the address of its last byte, so 0 in an empty entry */
    const GliPiece *pieces;
    const uint16_t *index;
    uint32_t granule_bits;
} GliRecentPage;

/* Gives what is at an address where there is no block, and how far that goes on. */
typedef GliPiece (*GliGround)(void *data, uint64_t address, uint64_t *end);

typedef struct {
    GliRecentPage recent[GLI_RECENT_PAGES];  /* by the low bits of their numbers */
    GliPage *recent_pages[GLI_RECENT_PAGES]; /* the same ones */
    GHashTable *pages;
    GliRangeMap *covered; /* the whole pages of blocks */
    GliGround ground;
    void *ground_data;
    uint32_t unknown; /* the object of what a freed block leaves on uneven ground */
    uint64_t first_changed;
    uint64_t last_changed; /* less than the first, if nothing has */
} GliBlockMap;

/* Without a ground, everything outside blocks is `unknown`. */
GliBlockMap *gli_block_map_new(GliGround ground, void *data, uint32_t unknown);
void gli_block_map_free(GliBlockMap *map);

/* A block displaces any that it overlaps. */
void gli_block_map_add(GliBlockMap *map, uint64_t start, uint64_t size, uint32_t object);
/* Returns the block that started there, with a size of 0 if none did. */
GliPiece gli_block_map_remove(GliBlockMap *map, uint64_t start);

/* Drops the blocks in the pages that the range touches, and what is known of their ground. */
void gli_block_map_forget(GliBlockMap *map, uint64_t start, uint64_t end);

/* Gives a range that holds every address whose piece has changed since the last call, or false if
 * none has. In a new map, all have. */
static inline bool gli_block_map_take_changes(GliBlockMap *map, uint64_t *first, uint64_t *last)
{
    *first = map->first_changed;
    *last = map->last_changed;
    map->first_changed = UINT64_MAX;
    map->last_changed = 0;
    return *first <= *last;
}

/* Appends every block to an array of GliPiece. */
void gli_block_map_list(const GliBlockMap *map, GArray *blocks);

/* Fills the address's entry of `recent`. */
GLI_COLD void gli_block_map_recall(GliBlockMap *map, uint64_t address);

static inline const GliRecentPage *gli_block_map_entry(const GliBlockMap *map, uint64_t address)
{
    return &map->recent[(address >> GLI_PAGE_BITS) % GLI_RECENT_PAGES];
}

static inline bool gli_recent_page_has(const GliRecentPage *page, uint64_t address)
{
    return GLI_LIKELY(page->last == (address | (GLI_PAGE_SIZE - 1)));
}

static inline const GliPiece *gli_recent_page_candidate(const GliRecentPage *page, uint64_t address)
{
    return &page->pieces[page->index[address % GLI_PAGE_SIZE >> page->granule_bits]];
}

static inline const GliPiece *gli_recent_page_at(const GliRecentPage *page, uint64_t address)
{
    const GliPiece *piece = gli_recent_page_candidate(page, address);
    return address - piece->start < piece->size ? piece : page->pieces;
}

/* Has the processor fetch the address's piece, if its page is a recent one. Unless this is inlined
 * first, GCC finds that it does nothing, and drops the call. */
__attribute__((always_inline)) static inline void gli_block_map_expect(const GliBlockMap *map,
                                                                       uint64_t address)
{
    const GliRecentPage *page = gli_block_map_entry(map, address);
    if (gli_recent_page_has(page, address))
        __builtin_prefetch(gli_recent_page_candidate(page, address));
}

/* The same, for a block that is to be added or removed. */
__attribute__((always_inline)) static inline void
gli_block_map_expect_change(const GliBlockMap *map, uint64_t address)
{
    gli_block_map_expect(map, address);
    __builtin_prefetch(map->recent_pages[(address >> GLI_PAGE_BITS) % GLI_RECENT_PAGES]);
}

/* The results of these two hold the address, and are valid until the map changes. */
static inline const GliRecentPage *gli_block_map_page(GliBlockMap *map, uint64_t address)
{
    const GliRecentPage *page = gli_block_map_entry(map, address);
    if (!gli_recent_page_has(page, address))
        gli_block_map_recall(map, address);
    return page;
}

static inline const GliPiece *gli_block_map_at(GliBlockMap *map, uint64_t address)
{
    return gli_recent_page_at(gli_block_map_page(map, address), address);
}
