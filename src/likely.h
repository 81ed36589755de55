/* Hints for the compiler and the processor. */
#pragma once

/* GCC loses those of G_LIKELY() and G_UNLIKELY(), and then lays a hot loop out around its rare
 * cases. */
#define GLI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define GLI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a function that a hot loop seldom calls. */
#define GLI_COLD __attribute__((cold))

/* The compiler's builtin reads instead, unless told that every processor has this. Those that lack
 * it do nothing. */
static inline void gli_prefetch_to_write(const void *address)
{
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}
