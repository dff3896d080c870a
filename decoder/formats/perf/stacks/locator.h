/* Turns run-time addresses into the profile's locations and their call-frame rules. Programs return
 * to the same few addresses, so nearly every look-up reads one cache line. */
#pragma once

#include "decoder/base/fuzzing.h"
#include "decoder/base/lossy_table.h"
#include "decoder/base/pages.h"
#include "decoder/formats/perf/stacks/address_space.h"
#include "decoder/unwind/x86_instruction.h"

/* Callbacks that make the reader load the features that identify symbol files, before those files
 * are searched for. */
typedef struct {
    void (*need_features)(void *context);
    void *context;
    void (*wait_for_end)(void *context); /* of the input, for files that grow along with it */
    bool (*try_features)(void *context); /* need_features, unless that would wait or copy */
} FeatureLoader;

typedef struct {
    uint64_t address;
    uint32_t version, location;
    const FrameRule *rule;
    Image *image; /* NULL outside every mapping */
} CachedAddress;

/* A direct-mapped cache of addresses, and the rules of each location. */
typedef struct {
    Images *images;
    FeatureLoader loader;
    Vec(struct LocationRules) rules; /* by location, and so shared between processes */
    GHashTable *distinct_rules;      /* owns them: there are few, so they stay in the CPU's cache */
    LossyTable(CachedAddress) cache;
} Locator;

void locator_init(Locator *locator, Images *images, FeatureLoader loader);
void locator_clear(Locator *locator);

/* The slow paths of the look-ups below. */
CachedAddress *locator_fill(Locator *locator, const AddressSpace *space, uint64_t address);
void locator_fill_rule(Locator *locator, CachedAddress *cached, const Arch *arch);
extern const FrameRule rule_not_compiled;

/* Colliding addresses only cause a cache miss, so this hash needs no seed. */
static inline uint64_t locator_hash(const AddressSpace *space, uint64_t address) {
    return (address + ((uint64_t)space->version << 32)) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline CachedAddress *locator_slot(Locator *locator, const AddressSpace *space,
                                          uint64_t address) {
    return lossy_slot(&locator->cache, locator_hash(space, address));
}

/* As locator_find, but it adds nothing to the profile: NULL if the address is not in the cache. */
static inline CachedAddress *locator_find_cached(Locator *locator, const AddressSpace *space,
                                                 uint64_t address) {
    CachedAddress *cached = locator_slot(locator, space, address);
    return cached->address == address && cached->version == space->version + 1 ? cached : NULL;
}

/* The result is valid until the next call. Its `rule` is not set. */
static inline CachedAddress *locator_find(Locator *locator, const AddressSpace *space,
                                          uint64_t address) {
    CachedAddress *cached = locator_find_cached(locator, space, address);
    return G_LIKELY(cached) ? cached : locator_fill(locator, space, address);
}

/* The same with `rule`, which is NULL if there is none. */
static inline const CachedAddress *locator_find_rule(Locator *locator, const AddressSpace *space,
                                                     uint64_t address, const Arch *arch) {
    CachedAddress *cached = locator_find(locator, space, address);
    if (G_UNLIKELY(cached->rule == &rule_not_compiled))
        locator_fill_rule(locator, cached, arch);
    return cached;
}

/* Infers a rule from the instructions, for a thread that is exactly at `cached`. Call
 * locator_find_rule first. See stub_rule. */
const FrameRule *locator_infer_rule(Locator *locator, const CachedAddress *cached,
                                    const Arch *arch);

/* The effect and size of the x86 instruction at such an address. Unknown on other architectures. */
X86Instruction locator_instruction(Locator *locator, const CachedAddress *cached);
