#include "trace/read-ahead.h"

#include <stdatomic.h>

enum {
    MOST_PASSED = 8
};

void gli_read_ahead_init(GliReadAhead *ahead, const GliTrace *trace)
{
    *ahead = (GliReadAhead){.trace = trace};
    g_mutex_init(&ahead->lock);
}

void gli_read_ahead_clear(GliReadAhead *ahead)
{
    gli_decoder_free(ahead->decoder);
    g_mutex_clear(&ahead->lock);
}

GliDecoder *gli_read_ahead_take(GliReadAhead *ahead, const GliChunk *chunk, const GliChunk *next)
{
    g_mutex_lock(&ahead->lock);
    GliDecoder *decoder = chunk == ahead->chunk ? g_steal_pointer(&ahead->decoder) : NULL;
    /* Another thread's chunk that is ready is kept for a while, since its turn may be near. */
    if (!ahead->decoder || ++ahead->passed > MOST_PASSED) {
        g_clear_pointer(&ahead->decoder, gli_decoder_free);
        ahead->passed = 0;
        ahead->chunk = next;
        ahead->has_work = next != NULL;
    }
    g_mutex_unlock(&ahead->lock);
    return decoder ? decoder : gli_decoder_new(ahead->trace, chunk);
}

bool gli_read_ahead_work(GliReadAhead *ahead)
{
    if (!ahead->has_work || !g_mutex_trylock(&ahead->lock))
        return false;
    /* A chunk that cannot be read is tried again in its turn, and reported then. */
    bool has_work = atomic_exchange(&ahead->has_work, false);
    if (has_work)
        ahead->decoder = gli_decoder_new(ahead->trace, ahead->chunk);
    g_mutex_unlock(&ahead->lock);
    return has_work;
}
