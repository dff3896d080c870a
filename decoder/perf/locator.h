/* Turns run-time addresses into the profile's locations and their call-frame rules. Programs
 * return to the same few addresses, so nearly every look-up is one cache line. */
#pragma once

#include "decoder/perf/address_space.h"

/* Called before files are looked for, so that the reader can fetch what identifies them. */
typedef struct {
    void (*need_features)(void *context);
    void *context;
    void (*await_end)(void *context); /* of the input, for files that grow along with it */
} FeatureDemand;

typedef struct {
    uint64_t address;
    uint32_t version, location;
    const FrameRule *rule;
    Image *image; /* NULL outside every mapping */
} Place;

typedef struct Locator Locator;

Locator *locator_new(Images *images, FeatureDemand demand);
void locator_free(Locator *locator);

/* The result is good until the next call. Its `rule` is not set. */
const Place *locator_find(Locator *locator, const AddressSpace *space, uint64_t address);

/* The same with `rule`, which is NULL if there is none. */
const Place *locator_find_rule(Locator *locator, const AddressSpace *space, uint64_t address,
                               const Arch *arch);
