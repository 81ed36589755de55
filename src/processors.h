/* How many threads are worth running at once. */
#pragma once

#include <glib.h>
#include <sched.h>

/* Those that this process may use. Older versions of GLib count all of the machine's. */
static inline unsigned gli_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}
