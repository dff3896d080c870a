#include "decoder/perf/locator.h"

#include "decoder/base/fuzzing.h"
#include "decoder/symbols/jit_process.h"

enum {
    CACHE_BITS = TABLE_BITS(14, 4)
};

static const FrameRule not_compiled;

typedef struct {
    bool compiled;
    FrameRule *rule;
} KnownRule;

struct Locator {
    Images *images;
    FeatureDemand demand;
    Vec(KnownRule) rules; /* by location, and so shared between processes */
    Place cache[1 << CACHE_BITS];
};

Locator *locator_new(Images *images, FeatureDemand demand) {
    Locator *locator = g_new0(Locator, 1);
    locator->images = images;
    locator->demand = demand;
    return locator;
}

void locator_free(Locator *locator) {
    for (uint32_t i = 0; i < locator->rules.count; i++)
        frame_rule_free(locator->rules.at[i].rule);
    vec_clear(&locator->rules);
    g_free(locator);
}

static Image *locate_jit(Locator *locator, JitProcess *process, uint64_t *address) {
    if (locator->images->finder && jit_process_awaits_dump(process)) {
        locator->demand.await_end(locator->demand.context);
        locator->demand.need_features(locator->demand.context);
    }
    return jit_process_locate(process, locator->images, address);
}

static void fill(Locator *locator, Place *place, const AddressSpace *space, uint64_t address) {
    Profile *profile = locator->images->profile;
    const Mapping *mapping = address_space_find(space, address);
    *place = (Place){.address = address, .version = space->version + 1, .rule = &not_compiled};
    if (!mapping) {
        place->location = profile_location(profile, NO_MODULE, 0);
        return;
    }
    uint64_t offset = address - mapping->start + mapping->offset;
    place->image = mapping->image;
    if (place->image->jit)
        place->image = locate_jit(locator, place->image->jit, &offset);
    place->location =
        profile_location(profile, images_module(locator->images, place->image), offset);
}

static inline Place *find(Locator *locator, const AddressSpace *space, uint64_t address) {
    /* Colliding addresses cost a miss and no more, so this hash needs no seed. */
    uint64_t hash = (address + ((uint64_t)space->version << 32)) * UINT64_C(0x9e3779b97f4a7c15);
    Place *place = &locator->cache[hash >> (64 - CACHE_BITS)];
    if (G_UNLIKELY(place->address != address || place->version != space->version + 1))
        fill(locator, place, space, address);
    return place;
}

const Place *locator_find(Locator *locator, const AddressSpace *space, uint64_t address) {
    return find(locator, space, address);
}

static FrameRule *compile_rule(Locator *locator, const Place *place, const Arch *arch) {
    Image *image = place->image;
    uint64_t offset = locator->images->profile->locations.at[place->location].address, address = 0;
    if (image && image->jit)
        return jit_process_rule(image->jit, locator->images, offset, arch);
    if (!image || image->kind != IMAGE_FILE || !locator->images->finder)
        return NULL;
    if (!image->searched && image->id_is_by_path)
        locator->demand.need_features(locator->demand.context);
    images_parsing(locator->images, image);
    Binary *binary = images_binary(locator->images, image);
    bool located = binary && binary_address(binary, image->mapped, offset, &address);
    FrameRule *rule = located ? binary_rule(binary, arch, address) : NULL;
    images_parsing(locator->images, NULL);
    return rule;
}

const Place *locator_find_rule(Locator *locator, const AddressSpace *space, uint64_t address,
                               const Arch *arch) {
    Place *place = find(locator, space, address);
    if (G_UNLIKELY(place->rule == &not_compiled)) {
        vec_extend(&locator->rules, place->location + 1);
        KnownRule *known = &locator->rules.at[place->location];
        if (!known->compiled)
            *known = (KnownRule){true, compile_rule(locator, place, arch)};
        place->rule = known->rule;
    }
    return place;
}
