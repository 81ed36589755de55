/* A cell of a few bytes for each line of an address space. Cells start zeroed and never move.
 *
 * They come in pages of 64 neighbouring lines, so memory follows the lines that are used. */
#pragma once

#include "cache/line.h"

enum {
    GLI_PAGE_LINES = 64
};

typedef struct {
    uint64_t key; /* the page's number plus one; 0 in a free entry */
    void *cells;
} GliLinePage;

typedef struct {
    GliLinePage *pages; /* a hash table */
    /* As many again, by the low bits of their keys: neighbours share lines of the real cache. */
    GliLinePage *recent;
    size_t capacity;
    size_t page_count;
    unsigned hash_shift;
    unsigned line_shift;
    size_t cell_size;
    GPtrArray *blocks; /* that pages are cut from */
    char *spare;
    size_t spare_pages;
} GliLineTable;

GliLineTable *gli_line_table_new(uint32_t line, size_t cell_size);
void gli_line_table_free(GliLineTable *table);

size_t gli_line_table_bytes(const GliLineTable *table);

/* The cell of the line that holds `address`, or NULL if its page has never been used. */
void *gli_line_table_peek(GliLineTable *table, uint64_t address);

/* The cells of a page, which is made if need be. */
GLI_COLD void *gli_line_table_page(GliLineTable *table, uint64_t key);

/* A copy of what a lookup needs, which a loop can keep in registers. Only one may be in use. */
typedef struct {
    GliLineTable *table;
    const GliLinePage *recent;
    size_t mask;
    unsigned line_shift;
} GliLineView;

GLI_INLINE GliLineView gli_line_table_view(GliLineTable *table)
{
    return (GliLineView){table, table->recent, table->capacity - 1, table->line_shift};
}

/* The cell of the line that holds `address`. Being given the size makes it a constant. */
GLI_INLINE void *gli_line_view_cell(GliLineView *view, uint64_t address, size_t cell_size)
{
    uint64_t line = address >> view->line_shift;
    uint64_t key = line / GLI_PAGE_LINES + 1;
    const GliLinePage *page = &view->recent[key & view->mask];
    char *cells = page->cells;
    if (GLI_UNLIKELY(page->key != key)) {
        cells = gli_line_table_page(view->table, key);
        *view = gli_line_table_view(view->table);
    }
    return cells + line % GLI_PAGE_LINES * cell_size;
}

GLI_INLINE void *gli_line_table_cell(GliLineTable *table, uint64_t address, size_t cell_size)
{
    GliLineView view = gli_line_table_view(table);
    return gli_line_view_cell(&view, address, cell_size);
}

/* A GliLineTable for each address space, by GUINT_TO_POINTER() of its number. It owns them. */
GHashTable *gli_line_tables_new(void);

/* The space's table, which is made if need be. */
GliLineTable *gli_line_tables_get(GHashTable *tables, uint32_t space, uint32_t line,
                                  size_t cell_size);

size_t gli_line_tables_bytes(GHashTable *tables);

/* As in saving.h. The tables to restore into are empty. Returns how many cells they then have. */
void gli_line_tables_save(GHashTable *tables, GString *saved);
size_t gli_line_tables_restore(GHashTable *tables, const char **next);
