/* Lets a thread with time to spare get a cursor's next chunk ready. */
#pragma once

#include "trace/decoder.h"

typedef struct {
    const GliTrace *trace;
    _Atomic bool has_work;
    GMutex lock;           /* guards what follows, and is held while the chunk is read */
    const GliChunk *chunk; /* that is expected, or NULL */
    GliDecoder *decoder;   /* for that chunk, or NULL */
    unsigned passed;       /* other chunks that have been taken since */
} GliReadAhead;

void gli_read_ahead_init(GliReadAhead *ahead, const GliTrace *trace);
void gli_read_ahead_clear(GliReadAhead *ahead);

/* As gli_decoder_new(). `next` will be wanted later, unless it is NULL. */
GliDecoder *gli_read_ahead_take(GliReadAhead *ahead, const GliChunk *chunk, const GliChunk *next);

/* For any thread, at any time. False if there was nothing to do. */
bool gli_read_ahead_work(GliReadAhead *ahead);
