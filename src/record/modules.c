#include "record/modules.h"

#include "compare.h"
#include "processors.h"
#include "record/probes.h"
#include "record/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    SPOT_SIZE = 64
};

/* Addresses that lie close together. There are far fewer of these to sort than of those. */
typedef struct {
    uint64_t start;
    uint64_t offsets; /* as bits */
} Spot;

typedef struct {
    uint32_t number;
    char *path;
    GliBinary *binary;     /* NULL for generated code */
    GArray *probes;        /* found when its code first runs */
    GHashTable *functions; /* entry to number in the trace */
    GArray *used;          /* Spot, with repeats */
    GliSymbol recent;
    uint32_t recent_function;
    GBytes *debug_info;
} Module;

struct GliModules {
    GliWriter *writer;
    const GliRecordOptions *options;
    GPtrArray *modules;  /* by number; the first is generated code */
    GHashTable *by_file; /* to NULL for what is no module */
};

static void free_module(void *data)
{
    Module *module = data;
    g_clear_pointer(&module->binary, gli_binary_free);
    g_clear_pointer(&module->probes, g_array_unref);
    g_hash_table_unref(module->functions);
    g_array_unref(module->used);
    g_bytes_unref(module->debug_info);
    g_free(module->path);
    g_free(module);
}

static Module *add_module(GliModules *modules, const char *path, GliBinary *binary)
{
    Module *module = g_new0(Module, 1);

    module->number =
        gli_writer_add_module(modules->writer, path, binary ? gli_binary_build_id(binary) : "");
    module->path = g_strdup(path);
    module->binary = binary;
    if (binary)
        gli_binary_prepare(binary);
    module->functions = g_hash_table_new(NULL, NULL);
    module->used = g_array_new(FALSE, FALSE, sizeof(Spot));
    g_ptr_array_add(modules->modules, module);
    return module;
}

GliModules *gli_modules_new(GliWriter *writer, const GliRecordOptions *options)
{
    GliModules *modules = g_new0(GliModules, 1);

    modules->writer = writer;
    modules->options = options;
    modules->modules = g_ptr_array_new_with_free_func(free_module);
    modules->by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_module(modules, "[generated]", NULL);
    return modules;
}

void gli_modules_free(GliModules *modules)
{
    g_ptr_array_unref(modules->modules);
    g_hash_table_unref(modules->by_file);
    g_free(modules);
}

/* ---- From mappings to modules ---- */

static int open_mapped_file(int tid, const GliMapping *mapping)
{
    g_autofree char *by_range =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    g_autofree char *by_name = g_strconcat("root", mapping->name, NULL);
    g_autofree char *program = gli_proc_link(tid, "exe");
    const int flags = O_RDONLY | O_NONBLOCK;

    /* Only the first two reach a file that has been deleted, and the second takes privileges. */
    int descriptor =
        gli_proc_open(tid, g_str_equal(program, mapping->name) ? "exe" : by_range, flags);
    if (descriptor < 0)
        descriptor = open(mapping->name, flags | O_CLOEXEC);
    return descriptor >= 0 ? descriptor : gli_proc_open(tid, by_name, flags);
}

static Module *module_of_file(GliModules *modules, int tid, const GliMapping *mapping)
{
    int descriptor = open_mapped_file(tid, mapping);
    struct stat file;
    void *module = NULL;

    if (descriptor < 0)
        return NULL;
    bool is_file = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
    g_autofree char *key =
        is_file ? g_strdup_printf("%lu %lu %ld %ld.%ld", file.st_dev, file.st_ino, file.st_size,
                                  file.st_mtim.tv_sec, file.st_mtim.tv_nsec)
                : NULL;
    if (!key || g_hash_table_lookup_extended(modules->by_file, key, NULL, &module)) {
        close(descriptor);
        return module;
    }

    size_t suffix = g_str_has_suffix(mapping->name, DELETED) ? strlen(DELETED) : 0;
    g_autofree char *path = g_strndup(mapping->name, strlen(mapping->name) - suffix);
    GliBinary *binary = gli_binary_new(descriptor, path, NULL);
    module = binary ? add_module(modules, path, binary) : NULL;
    g_hash_table_insert(modules->by_file, g_steal_pointer(&key), module);
    return module;
}

/* Every process has the same one, so ours will do. */
static Module *module_of_vdso(GliModules *modules, const GliMapping *mapping)
{
    Module *module = g_hash_table_lookup(modules->by_file, mapping->name);
    const void *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (module || !ours)
        return module;

    g_autoptr(GBytes) image = g_bytes_new(ours, mapping->end - mapping->start);
    GliBinary *binary = gli_binary_new_from_bytes(image, mapping->name, NULL);
    module = binary ? add_module(modules, mapping->name, binary) : NULL;
    g_hash_table_insert(modules->by_file, g_strdup(mapping->name), module);
    return module;
}

/* For an executable mapping. NULL if it is no part of a module. */
static Module *module_of(GliModules *modules, int tid, const GliMapping *mapping, uint64_t *bias)
{
    Module *module = NULL;
    uint64_t address;

    if (g_str_equal(mapping->name, "[vdso]"))
        module = module_of_vdso(modules, mapping);
    else if (mapping->name[0] == '/')
        module = module_of_file(modules, tid, mapping);
    if (!module || !gli_binary_address_of_offset(module->binary, mapping->offset, &address))
        return NULL;
    *bias = mapping->start - address;
    return module;
}

uint32_t gli_modules_find(GliModules *modules, int tid, const GliMapping *mapping, uint64_t *bias)
{
    const Module *module = module_of(modules, tid, mapping, bias);
    return module ? module->number : 0;
}

GliBinary *gli_modules_binary(const GliModules *modules, uint32_t module)
{
    return ((const Module *)modules->modules->pdata[module])->binary;
}

static const GArray *probes_of(GliModules *modules, Module *module)
{
    if (!module->probes) {
        GliProbedModule probed = {module->binary, module->number, module->path, modules->writer,
                                  modules->options};
        module->probes = gli_probes_find(&probed);
    }
    return module->probes;
}

void gli_modules_answer_probes(GliModules *modules, GliRegionRequest *request)
{
    const uint32_t number = request->module;
    const size_t first = request->first_probe;

    if (!number || !gli_modules_has(modules, number))
        return;
    const GArray *probes = probes_of(modules, modules->modules->pdata[number]);
    for (size_t i = 0; i < GLI_PROBE_BATCH && first + i < probes->len; i++) {
        request->probes[i] = g_array_index(probes, GliProbe, first + i);
        request->probes[i].address += request->bias;
    }
    request->probe_count = probes->len;
}

void gli_modules_answer_region(GliModules *modules, int tid, const GArray *mappings,
                               GliRegionRequest *request)
{
    uint64_t address = request->address;
    const GliMapping *mapping = NULL;
    uint64_t bias = 0;

    memset(request, 0, offsetof(GliRegionRequest, probes));
    for (unsigned i = 0; i < mappings->len; i++) {
        if (g_array_index(mappings, GliMapping, i).start <= address)
            mapping = &g_array_index(mappings, GliMapping, i);
    }
    if (!mapping || address >= mapping->end || !mapping->executable || !mapping->readable)
        return;

    Module *module = module_of(modules, tid, mapping, &bias);
    request->start = mapping->start;
    request->end = mapping->end;
    request->bias = bias;
    request->has_file = module != NULL;
    /* A private mapping shows writes to its file, which generated code may come from. */
    request->may_change =
        mapping->writable || mapping->shared || (!module && mapping->name[0] == '/');
    if (module) {
        request->module = module->number;
        gli_modules_answer_probes(modules, request);
    }
}

/* A module's other segments are the mappings of the same file on either side of its code. */
static void spread_module(GliArea *areas, uint32_t count, uint32_t code)
{
    const GliArea found = areas[code];

    for (int direction = -1; direction <= 1; direction += 2) {
        for (uint32_t i = code + direction; i < count && areas[i].module == GLI_NONE;
             i += direction) {
            if (*areas[i].name && !g_str_equal(areas[i].name, found.name))
                break;
            if (*areas[i].name) {
                areas[i].module = found.module;
                areas[i].bias = found.bias;
            }
        }
    }
}

void gli_modules_add_space(GliModules *modules, int tid, const GArray *mappings, uint32_t number)
{
    g_autofree char *program = gli_proc_link(tid, "exe");
    g_autofree GliArea *areas = g_new0(GliArea, mappings->len);
    GliSpace space = {GLI_NONE, program, areas, mappings->len};

    for (unsigned i = 0; i < mappings->len; i++) {
        const GliMapping *mapping = &g_array_index(mappings, GliMapping, i);
        areas[i] = (GliArea){mapping->start, mapping->end, mapping->name, GLI_NONE, 0};
    }
    for (unsigned i = 0; i < mappings->len; i++) {
        const GliMapping *mapping = &g_array_index(mappings, GliMapping, i);
        Module *module =
            mapping->executable ? module_of(modules, tid, mapping, &areas[i].bias) : NULL;
        if (module) {
            areas[i].module = module->number;
            spread_module(areas, mappings->len, i);
        }
    }
    gli_writer_add_space(modules->writer, number, &space);
}

/* ---- Functions ---- */

bool gli_modules_has(const GliModules *modules, uint32_t module)
{
    return module < modules->modules->len;
}

static GliSymbol symbol_at(const Module *module, uint64_t address)
{
    if (module->binary)
        return gli_binary_function_at(module->binary, address);
    return (GliSymbol){.name = "[generated code]", .span_end = UINT64_MAX};
}

static void note_use(Module *module, uint64_t address)
{
    GArray *used = module->used;
    Spot spot = {address - address % SPOT_SIZE, 0};

    if (!used->len || g_array_index(used, Spot, used->len - 1).start != spot.start)
        g_array_append_val(used, spot);
    g_array_index(used, Spot, used->len - 1).offsets |= UINT64_C(1) << address % SPOT_SIZE;
}

static uint32_t function_of(GliModules *modules, Module *module, const GliSymbol *symbol)
{
    static const GliFunctionKind kinds[] = {
        [GLI_SYMBOL_ORDINARY] = GLI_FUNCTION_ORDINARY,
        [GLI_SYMBOL_STUB] = GLI_FUNCTION_STUB,
        [GLI_SYMBOL_RESOLVER] = GLI_FUNCTION_RESOLVER,
        [GLI_SYMBOL_FRAGMENT] = GLI_FUNCTION_FRAGMENT,
    };
    void *key = GSIZE_TO_POINTER(symbol->address);
    void *number;

    if (!g_hash_table_lookup_extended(module->functions, key, NULL, &number)) {
        GliFunctionRecord record = {symbol->address, symbol->size, module->number,
                                    kinds[symbol->kind]};
        number = GUINT_TO_POINTER(gli_writer_add_function(modules->writer, &record, symbol->name));
        g_hash_table_insert(module->functions, key, number);
        note_use(module, symbol->address);
    }
    return GPOINTER_TO_UINT(number);
}

uint32_t gli_modules_use(GliModules *modules, uint32_t number, uint64_t address)
{
    Module *module = modules->modules->pdata[number];

    if (address < module->recent.span_start || address >= module->recent.span_end) {
        module->recent = symbol_at(module, address);
        module->recent_function = function_of(modules, module, &module->recent);
    }
    if (module->binary)
        note_use(module, address);
    return module->recent_function;
}

/* A C++ function also answers to its name without the parameters. */
bool gli_modules_is_watched(GliModules *modules, uint32_t module, uint64_t address)
{
    const char *only = modules->options->only;
    if (!only)
        return false;

    GliSymbol symbol = symbol_at(modules->modules->pdata[module], address);
    if (symbol.address != address || !g_str_has_prefix(symbol.name, only))
        return false;
    char next = symbol.name[strlen(only)];
    return next == '\0' || next == '(' || next == '.';
}

/* ---- Debug information ---- */

/* In order, and each once. */
static GArray *addresses_of(GArray *spots)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    g_array_sort(spots, gli_compare_uint64); /* by their first field */
    for (unsigned i = 0; i < spots->len;) {
        Spot spot = g_array_index(spots, Spot, i);
        for (; i < spots->len && g_array_index(spots, Spot, i).start == spot.start; i++)
            spot.offsets |= g_array_index(spots, Spot, i).offsets;
        for (; spot.offsets; spot.offsets &= spot.offsets - 1) {
            uint64_t address = spot.start + (uint64_t)__builtin_ctzll(spot.offsets);
            g_array_append_val(addresses, address);
        }
    }
    return addresses;
}

static void describe(void *data, G_GNUC_UNUSED void *unused)
{
    Module *module = data;
    g_autoptr(GArray) addresses = addresses_of(module->used);

    module->debug_info =
        gli_binary_describe(module->binary, (uint64_t *)addresses->data, addresses->len);
}

void gli_modules_write_debug_info(GliModules *modules)
{
    GThreadPool *pool = g_thread_pool_new(describe, NULL, (int)gli_processor_count(), FALSE, NULL);

    for (unsigned i = 1; modules->options->aliases && i < modules->modules->len; i++)
        gli_binary_want_parameters(((Module *)modules->modules->pdata[i])->binary);
    for (unsigned i = 1; i < modules->modules->len; i++)
        g_thread_pool_push(pool, modules->modules->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    for (unsigned i = 1; i < modules->modules->len; i++) {
        const Module *module = modules->modules->pdata[i];
        gli_writer_add_debug_info(modules->writer, module->number, module->debug_info);
    }
}
