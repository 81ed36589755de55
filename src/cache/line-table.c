#include "cache/line-table.h"

#include "cache/saving.h"
#include "cache/zeroed.h"

/* Two busy pages that want one entry are slow, so a table is kept very sparse while it is small. */
enum {
    FIRST_BITS = 5,
    SMALL_CAPACITY = 1 << 14,
    SMALL_SPARSENESS = 8,
    SPARSENESS = 3
};

GliLineTable *gli_line_table_new(uint32_t line, size_t cell_size)
{
    GliLineTable *table = g_new(GliLineTable, 1);
    *table = (GliLineTable){
        .pages = g_new0(GliLinePage, 1 << FIRST_BITS),
        .recent = g_new0(GliLinePage, 1 << FIRST_BITS),
        .capacity = 1 << FIRST_BITS,
        .hash_shift = 64 - FIRST_BITS,
        .line_shift = (unsigned)__builtin_ctz(line),
        .cell_size = cell_size,
        .blocks = g_ptr_array_new_with_free_func(g_free),
    };
    return table;
}

void gli_line_table_free(GliLineTable *table)
{
    g_ptr_array_unref(table->blocks);
    g_free(table->pages);
    g_free(table->recent);
    g_free(table);
}

size_t gli_line_table_bytes(const GliLineTable *table)
{
    return 2 * table->capacity * sizeof *table->pages +
           table->page_count * GLI_PAGE_LINES * table->cell_size;
}

/* The entry that has the key, or else the free one where it would go. */
static GliLinePage *probe(const GliLineTable *table, uint64_t key)
{
    size_t i = gli_line_hash(key) >> table->hash_shift;
    while (table->pages[i].key && table->pages[i].key != key)
        i = (i + 1) & (table->capacity - 1);
    return &table->pages[i];
}

static void grow(GliLineTable *table)
{
    g_autofree GliLinePage *old = table->pages;
    size_t old_capacity = table->capacity;
    table->capacity *= 2;
    table->hash_shift--;
    table->pages = g_new0(GliLinePage, table->capacity);
    g_free(table->recent);
    table->recent = g_new0(GliLinePage, table->capacity);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].key)
            *probe(table, old[i].key) = old[i];
    }
}

static void *new_cells(GliLineTable *table)
{
    size_t page_size = GLI_PAGE_LINES * table->cell_size;
    if (table->spare_pages == 0) {
        void *block;
        table->spare_pages = table->page_count / 2 + 8;
        table->spare = gli_zeroed_new(table->spare_pages * page_size, &block);
        g_ptr_array_add(table->blocks, block);
    }
    table->spare_pages--;
    table->spare += page_size;
    return table->spare - page_size;
}

void *gli_line_table_page(GliLineTable *table, uint64_t key)
{
    size_t sparseness = table->capacity < SMALL_CAPACITY ? SMALL_SPARSENESS : SPARSENESS;
    if (table->page_count * sparseness > table->capacity)
        grow(table);
    GliLinePage *entry = probe(table, key);
    if (!entry->key) {
        *entry = (GliLinePage){key, new_cells(table)};
        table->page_count++;
    }
    table->recent[key & (table->capacity - 1)] = *entry;
    return entry->cells;
}

void *gli_line_table_peek(GliLineTable *table, uint64_t address)
{
    uint64_t line = address >> table->line_shift;
    char *cells = probe(table, line / GLI_PAGE_LINES + 1)->cells;
    return cells ? cells + line % GLI_PAGE_LINES * table->cell_size : NULL;
}

GHashTable *gli_line_tables_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gli_line_table_free);
}

GliLineTable *gli_line_tables_get(GHashTable *tables, uint32_t space, uint32_t line,
                                  size_t cell_size)
{
    GliLineTable *table = g_hash_table_lookup(tables, GUINT_TO_POINTER(space));
    if (!table) {
        table = gli_line_table_new(line, cell_size);
        g_hash_table_insert(tables, GUINT_TO_POINTER(space), table);
    }
    return table;
}

size_t gli_line_tables_bytes(GHashTable *tables)
{
    size_t bytes = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, tables);
    for (void *table; g_hash_table_iter_next(&all, NULL, &table);)
        bytes += gli_line_table_bytes(table);
    return bytes;
}

typedef struct {
    uint32_t space;
    uint32_t line;
    size_t cell_size;
    size_t page_count;
} Heading;

void gli_line_tables_save(GHashTable *tables, GString *saved)
{
    uint32_t count = g_hash_table_size(tables);
    GLI_SAVE(saved, count);
    GHashTableIter all;
    g_hash_table_iter_init(&all, tables);
    for (void *space, *value; g_hash_table_iter_next(&all, &space, &value);) {
        const GliLineTable *table = value;
        Heading heading = {GPOINTER_TO_UINT(space), 1U << table->line_shift, table->cell_size,
                           table->page_count};
        GLI_SAVE(saved, heading);
        for (const GliLinePage *page = table->pages; page < table->pages + table->capacity;
             page++) {
            if (!page->key)
                continue;
            GLI_SAVE(saved, page->key);
            g_string_append_len(saved, page->cells, (gssize)(GLI_PAGE_LINES * table->cell_size));
        }
    }
}

size_t gli_line_tables_restore(GHashTable *tables, const char **next)
{
    size_t cells = 0;
    uint32_t count;
    for (GLI_RESTORE(next, count); count > 0; count--) {
        Heading heading;
        GLI_RESTORE(next, heading);
        GliLineTable *table =
            gli_line_tables_get(tables, heading.space, heading.line, heading.cell_size);
        /* The pages come in order of their hashes, and would pile up in a table that is small. */
        while (table->capacity < heading.page_count * SPARSENESS)
            grow(table);
        for (size_t i = 0; i < heading.page_count; i++) {
            uint64_t key;
            GLI_RESTORE(next, key);
            gli_restore_bytes(next, gli_line_table_page(table, key),
                              GLI_PAGE_LINES * table->cell_size);
        }
        cells += heading.page_count * GLI_PAGE_LINES;
    }
    return cells;
}
