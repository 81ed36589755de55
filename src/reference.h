/* One data reference: what a trace yields and what the cache simulator takes. */
#pragma once

#include <stdint.h>

typedef enum {
    GLI_READ = 1,
    GLI_WRITE = 2,
    GLI_MODIFY = GLI_READ | GLI_WRITE,
} GliAccess;

typedef struct {
    uint64_t address;
    uint32_t slot;  /* the operand that made it: an index into GliDictionary.slots */
    uint16_t size;  /* at least 1 */
    uint8_t access; /* GliAccess */
} GliReference;

_Static_assert(sizeof(GliReference) == 16, "four references fill a cache line");

/* References that are whole turns of a loop. Each has the size and access of the one a period
 * before it, and its address moves by the same amount in every turn. */
typedef struct {
    uint32_t first;
    uint32_t end;
    uint32_t period;
} GliEvenLoop;
