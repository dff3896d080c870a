#include "decoder/perf/locator.h"

#include "decoder/symbols/jit_process.h"

const FrameRule rule_not_compiled;

typedef struct KnownRule {
    bool compiled;
    FrameRule *rule;
} KnownRule;

void locator_clear(Locator *locator) {
    for (uint32_t i = 0; i < locator->rules.count; i++)
        frame_rule_free(locator->rules.at[i].rule);
    vec_clear(&locator->rules);
}

static Image *locate_jit(Locator *locator, JitProcess *process, uint64_t *address) {
    if (locator->images->finder && jit_process_awaits_dump(process)) {
        locator->demand.await_end(locator->demand.context);
        locator->demand.need_features(locator->demand.context);
    }
    return jit_process_locate(process, locator->images, address);
}

static void look_early(Locator *locator, Image *image) {
    if (locator->images->inflates_early && locator->demand.try_features(locator->demand.context))
        images_find_early(locator->images, image);
}

void locator_fill(Locator *locator, Place *place, const AddressSpace *space, uint64_t address) {
    Profile *profile = locator->images->profile;
    const Mapping *mapping = address_space_find(space, address);
    *place = (Place){.address = address, .version = space->version + 1, .rule = &rule_not_compiled};
    if (!mapping) {
        place->location = profile_location(profile, NO_MODULE, 0);
        return;
    }
    uint64_t offset = address - mapping->start + mapping->offset;
    place->image = mapping->image;
    if (place->image->jit)
        place->image = locate_jit(locator, place->image->jit, &offset);
    else if (place->image->module == NO_MODULE)
        look_early(locator, place->image);
    place->location =
        profile_location(profile, images_module(locator->images, place->image), offset);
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
    if (rule && !image->gave_rules) {
        image->gave_rules = true;
        image->rules_from = binary_symbol_file(binary)->build_id;
    }
    return rule;
}

void locator_fill_rule(Locator *locator, Place *place, const Arch *arch) {
    vec_extend(&locator->rules, place->location + 1);
    KnownRule *known = &locator->rules.at[place->location];
    if (!known->compiled)
        *known = (KnownRule){true, compile_rule(locator, place, arch)};
    place->rule = known->rule;
}
