#include "decoder/formats/perf/stacks/locator.h"

#include "decoder/symbols/jit_lookup.h"
#include "decoder/unwind/signal_frame.h"
#include "decoder/unwind/stub.h"

enum {
    FIRST_CACHE_BITS = TABLE_BITS(11, 2),
    LAST_CACHE_BITS = TABLE_BITS(17, 4),
};

const FrameRule rule_not_compiled;

typedef struct LocationRules {
    bool compiled, tried_inferring, decoded;
    uint8_t effect, size; /* of the x86 instruction there */
    const FrameRule *rule, *inferred;
} LocationRules;

void locator_init(Locator *locator, Images *images, FeatureLoader loader) {
    *locator =
        (Locator){images, loader,
                  .distinct_rules = g_hash_table_new_full(frame_rule_hash, frame_rule_equal,
                                                          (GDestroyNotify)frame_rule_free, NULL)};
    lossy_init(&locator->cache, FIRST_CACHE_BITS, LAST_CACHE_BITS);
}

void locator_clear(Locator *locator) {
    g_hash_table_unref(locator->distinct_rules);
    vec_clear(&locator->rules);
    lossy_clear(&locator->cache);
}

/* Takes the rule, which may be NULL. */
static const FrameRule *intern_rule(Locator *locator, FrameRule *rule) {
    const FrameRule *known = rule ? g_hash_table_lookup(locator->distinct_rules, rule) : NULL;
    if (known)
        frame_rule_free(rule);
    else if (rule)
        g_hash_table_add(locator->distinct_rules, rule);
    return known ? known : rule;
}

static Image *locate_jit(Locator *locator, JitProcess *process, uint64_t *address) {
    if (locator->images->finder && jit_process_awaits_dump(process)) {
        locator->loader.wait_for_end(locator->loader.context);
        locator->loader.need_features(locator->loader.context);
    }
    return jit_process_locate(process, locator->images, address);
}

static void find_binary_early(Locator *locator, Image *image) {
    if (locator->images->prefetch_dwarf && locator->loader.try_features(locator->loader.context))
        images_find_early(locator->images, image);
}

CachedAddress *locator_fill(Locator *locator, const AddressSpace *space, uint64_t address) {
    CachedAddress *cached = lossy_replace(&locator->cache, locator_hash(space, address));
    Profile *profile = locator->images->profile;
    const Mapping *mapping = address_space_find(space, address);
    *cached = (CachedAddress){
        .address = address, .version = space->version + 1, .rule = &rule_not_compiled};
    if (!mapping) {
        cached->location = profile_location(profile, NO_MODULE, 0);
        return cached;
    }
    uint64_t offset = address - mapping->start + mapping->offset;
    cached->image = mapping->image;
    if (cached->image->jit)
        cached->image = locate_jit(locator, cached->image->jit, &offset);
    else if (cached->image->module == NO_MODULE)
        find_binary_early(locator, cached->image);
    cached->location =
        profile_location(profile, images_module(locator->images, cached->image), offset);
    return cached;
}

/* A trampoline's instructions take precedence over its rules, which often describe it as an
 * ordinary function. */
static FrameRule *rule_in_file(Binary *binary, const Arch *arch, uint64_t address) {
    Code code = code_around(binary, address);
    prefetch_line(code_from(&code, address).at);
    FrameRule *rule = binary_rule(binary, arch, address);
    Trampoline trampoline = trampoline_near(&code, address);
    FrameRule *signal = code.machine == arch->elf_machine && address < trampoline.end
                            ? trampoline_rule(trampoline, arch, address)
                            : NULL;
    if (!signal)
        return rule;
    frame_rule_free(rule);
    return signal;
}

/* Records which build supplied the rule, because a later record may show that it was the wrong
 * one. */
static FrameRule *record_rule_source(Image *image, FrameRule *rule) {
    if (rule && !image->gave_rules) {
        image->gave_rules = true;
        image->rules_from = binary_symbol_file(image->binary)->build_id;
    }
    return rule;
}

static FrameRule *compile_rule(Locator *locator, const CachedAddress *cached, const Arch *arch) {
    Image *image = cached->image;
    uint64_t offset = locator->images->profile->locations.at[cached->location].address, address = 0;
    if (image && image->jit)
        return jit_process_rule(image->jit, locator->images, offset, arch);
    if (!image || image->kind != IMAGE_FILE || !locator->images->finder)
        return NULL;
    if (!image->searched && image->id_is_by_path)
        locator->loader.need_features(locator->loader.context);
    images_parsing(locator->images, image);
    Binary *binary = images_binary(locator->images, image);
    bool located = binary && binary_address(binary, image->mapped, offset, &address);
    FrameRule *rule = located ? rule_in_file(binary, arch, address) : NULL;
    images_parsing(locator->images, NULL);
    return record_rule_source(image, rule);
}

void locator_fill_rule(Locator *locator, CachedAddress *cached, const Arch *arch) {
    vec_extend(&locator->rules, cached->location + 1);
    LocationRules *rules = &locator->rules.at[cached->location];
    if (!rules->compiled)
        *rules = (LocationRules){true,
                                 .rule = intern_rule(locator, compile_rule(locator, cached, arch))};
    cached->rule = rules->rule;
}

const FrameRule *locator_infer_rule(Locator *locator, const CachedAddress *cached,
                                    const Arch *arch) {
    LocationRules *rules = &locator->rules.at[cached->location];
    if (rules->tried_inferring || !cached->image)
        return rules->inferred;
    rules->tried_inferring = true;
    Code code;
    uint64_t offset = locator->images->profile->locations.at[cached->location].address, pc = 0;
    images_parsing(locator->images, cached->image);
    if (image_code(cached->image, offset, &code, &pc))
        rules->inferred = intern_rule(
            locator, record_rule_source(cached->image, stub_rule(cached->image->binary, arch, pc)));
    images_parsing(locator->images, NULL);
    return rules->inferred;
}

X86Instruction locator_instruction(Locator *locator, const CachedAddress *cached) {
    LocationRules *rules = &locator->rules.at[cached->location];
    if (!rules->decoded && cached->image) {
        Code code;
        uint64_t offset = locator->images->profile->locations.at[cached->location].address, pc = 0;
        if (image_code(cached->image, offset, &code, &pc) &&
            (code.machine == EM_X86_64 || code.machine == EM_386)) {
            X86Instruction found = x86_decode(code_from(&code, pc), code.machine == EM_X86_64);
            rules->effect = found.effect;
            rules->size = (uint8_t)found.size;
        }
        rules->decoded = true;
    }
    return (X86Instruction){rules->effect, .size = rules->size};
}
