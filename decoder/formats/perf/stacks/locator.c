#include "decoder/formats/perf/stacks/locator.h"

#include "decoder/symbols/jit/jit_process.h"
#include "decoder/unwind/signal_frame.h"
#include "decoder/unwind/stub.h"

const FrameRule rule_not_compiled;

typedef struct KnownRule {
    bool compiled, tried_inferring, decoded;
    uint8_t effect, size; /* of the x86 instruction there */
    FrameRule *rule, *inferred;
} KnownRule;

void locator_clear(Locator *locator) {
    for (uint32_t i = 0; i < locator->rules.count; i++) {
        frame_rule_free(locator->rules.at[i].rule);
        frame_rule_free(locator->rules.at[i].inferred);
    }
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

/* A trampoline's instructions count for more than its rules, which often call it a plain function.
 */
static FrameRule *rule_in_file(Binary *binary, const Arch *arch, uint64_t address) {
    Code code = code_around(binary, address);
    Trampoline trampoline = trampoline_near(&code, address);
    FrameRule *signal = code.machine == arch->elf_machine && address < trampoline.end
                            ? trampoline_rule(trampoline, arch, address)
                            : NULL;
    return signal ? signal : binary_rule(binary, arch, address);
}

/* A later record may show that the file was another build. */
static FrameRule *note_source(Image *image, FrameRule *rule) {
    if (rule && !image->gave_rules) {
        image->gave_rules = true;
        image->rules_from = binary_symbol_file(image->binary)->build_id;
    }
    return rule;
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
    FrameRule *rule = located ? rule_in_file(binary, arch, address) : NULL;
    images_parsing(locator->images, NULL);
    return note_source(image, rule);
}

void locator_fill_rule(Locator *locator, Place *place, const Arch *arch) {
    vec_extend(&locator->rules, place->location + 1);
    KnownRule *known = &locator->rules.at[place->location];
    if (!known->compiled)
        *known = (KnownRule){true, .rule = compile_rule(locator, place, arch)};
    place->rule = known->rule;
}

const FrameRule *locator_infer_rule(Locator *locator, const Place *place, const Arch *arch) {
    KnownRule *known = &locator->rules.at[place->location];
    if (known->tried_inferring || !place->image)
        return known->inferred;
    known->tried_inferring = true;
    Code code;
    uint64_t offset = locator->images->profile->locations.at[place->location].address, pc = 0;
    images_parsing(locator->images, place->image);
    if (image_code(place->image, offset, &code, &pc))
        known->inferred = note_source(place->image, stub_rule(place->image->binary, arch, pc));
    images_parsing(locator->images, NULL);
    return known->inferred;
}

X86Instruction locator_instruction(Locator *locator, const Place *place) {
    KnownRule *known = &locator->rules.at[place->location];
    if (!known->decoded && place->image) {
        Code code;
        uint64_t offset = locator->images->profile->locations.at[place->location].address, pc = 0;
        if (image_code(place->image, offset, &code, &pc) &&
            (code.machine == EM_X86_64 || code.machine == EM_386)) {
            X86Instruction found = x86_decode(code_from(&code, pc), code.machine == EM_X86_64);
            known->effect = found.effect;
            known->size = (uint8_t)found.size;
        }
        known->decoded = true;
    }
    return (X86Instruction){known->effect, .size = known->size};
}
