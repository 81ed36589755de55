#include "cache/zeroed.h"

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

void *gli_zeroed_new(size_t size, void **block)
{
    size_t alignment = size >= GLI_HUGE_PAGE ? GLI_HUGE_PAGE : GLI_REAL_LINE;
    *block = g_malloc0(size + alignment);
    char *start = (char *)*block + -(uintptr_t)*block % alignment;
    if (alignment == GLI_HUGE_PAGE)
        (void)madvise(start, size / GLI_HUGE_PAGE * GLI_HUGE_PAGE, MADV_HUGEPAGE);
    return start;
}
