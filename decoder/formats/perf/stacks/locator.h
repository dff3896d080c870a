/* Turns run-time addresses into the profile's locations and their call-frame rules. Programs
 * return to the same few addresses, so nearly every look-up is one cache line. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/base/pages.h"
#include "decoder/formats/perf/stacks/address_space.h"
#include "decoder/unwind/x86_instruction.h"

/* Called before files are looked for, so that the reader can fetch what identifies them. */
typedef struct {
    void (*need_features)(void *context);
    void *context;
    void (*await_end)(void *context);    /* of the input, for files that grow along with it */
    bool (*try_features)(void *context); /* need_features, unless that would wait or copy */
} FeatureDemand;

typedef struct {
    uint64_t address;
    uint32_t version, location;
    const FrameRule *rule;
    Image *image; /* NULL outside every mapping */
} Place;

enum {
    PLACE_BITS = TABLE_BITS(14, 4)
};

/* Set the first two members and zero the rest. */
typedef struct {
    Images *images;
    FeatureDemand demand;
    Vec(struct KnownRule) rules; /* by location, and so shared between processes */
    _Alignas(CACHE_LINE) Place cache[1 << PLACE_BITS];
} Locator;

void locator_clear(Locator *locator);

/* The slow halves of the look-ups below. */
void locator_fill(Locator *locator, Place *place, const AddressSpace *space, uint64_t address);
void locator_fill_rule(Locator *locator, Place *place, const Arch *arch);
extern const FrameRule rule_not_compiled;

static inline Place *locator_slot(Locator *locator, const AddressSpace *space, uint64_t address) {
    /* Colliding addresses cost a miss and no more, so this hash needs no seed. */
    uint64_t hash = (address + ((uint64_t)space->version << 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return &locator->cache[hash >> (64 - PLACE_BITS)];
}

/* The result is good until the next call. Its `rule` is not set. */
static inline Place *locator_find(Locator *locator, const AddressSpace *space, uint64_t address) {
    Place *place = locator_slot(locator, space, address);
    if (G_UNLIKELY(place->address != address || place->version != space->version + 1))
        locator_fill(locator, place, space, address);
    return place;
}

/* The same with `rule`, which is NULL if there is none. */
static inline const Place *locator_find_rule(Locator *locator, const AddressSpace *space,
                                             uint64_t address, const Arch *arch) {
    Place *place = locator_find(locator, space, address);
    if (G_UNLIKELY(place->rule == &rule_not_compiled))
        locator_fill_rule(locator, place, arch);
    return place;
}

/* What the instructions say about a thread that is exactly at `place`, whose rule has been looked
 * for. See stub_rule. */
const FrameRule *locator_infer_rule(Locator *locator, const Place *place, const Arch *arch);

/* The effect and size of the instruction at such a place. It is unknown on other architectures. */
X86Instruction locator_instruction(Locator *locator, const Place *place);
