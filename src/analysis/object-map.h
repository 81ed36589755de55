/* The analysis that knows which object every address belongs to, at each moment of the run. */
#pragma once

#include "analysis/object.h"
#include "analysis/pass.h"

/* Fills GliWork.objects and GliWork.instances. Objects are numbered from 0 as they are met, and a
 * pass made from another shares its numbers. */
extern const GliAnalysis gli_object_map_analysis;

/* As gli_pass_need(), for an analysis that reads the objects of references that hit in L1. */
bool gli_object_map_need_all(GliPass *pass, GError **error);

/* A `batch` hook may ask for the objects of its work. They live as long as the pass. */
const GliObject *gli_object_of(const GliPass *pass, uint32_t object);

/* An object, and a place in one of its instances. */
typedef struct {
    uint32_t object;
    uint64_t offset;
} GliDatum;

/* For the `event` hook of an analysis that needs this one: what is at an address just then. */
GliDatum gli_object_map_find(GliPass *pass, const GliBatch *batch, const GliCallStack *stack,
                             uint64_t address);

/* These two are for after the pass. Some objects may have had no reference. */
uint32_t gli_object_count_of(const GliPass *pass);
/* The most bytes that its instances took at once; for a stack object, the most that one took. */
uint64_t gli_object_bytes_of(const GliPass *pass, uint32_t object);
