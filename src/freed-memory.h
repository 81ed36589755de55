/* For a command that goes through many chunks of a trace. */
#pragma once

#include <malloc.h>

/* Each chunk's buffers are soon freed. Given back to the kernel, every page of the next would
 * fault. Blocks of `largest` bytes or more are still mapped afresh. */
static inline void gli_keep_freed_memory(int largest)
{
    mallopt(M_MMAP_THRESHOLD, largest);
    mallopt(M_TRIM_THRESHOLD, 4 * largest);
}
