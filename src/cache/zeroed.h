/* Zeroed memory that is used in no order. A large block asks for huge pages, since otherwise most
 * uses of it would miss the TLB. */
#pragma once

#include <stddef.h>

enum {
    GLI_REAL_LINE = 64,
    GLI_HUGE_PAGE = 2 << 20,
};

/* Starts on a cache line. Free it with g_free(*block). */
void *gli_zeroed_new(size_t size, void **block);
