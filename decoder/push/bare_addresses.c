#include "decoder/push/bare_addresses.h"

#include "decoder/base/error.h"
#include "decoder/formats/common/mappings.h"

enum {
    SMALLEST_PAGE = 4 << 10
};

/* Programs with fixed addresses are linked below 4 GiB. Above it, only the place in a page tells
 * anything of the file. */
#define LOWEST_RANDOM_START (UINT64_C(1) << 32)

bool module_can_be_named(const Profile *profile, const Module *module) {
    return module->mapping_size && module->kind == MODULE_USER && module->path &&
           build_id_is_valid(profile_text(profile, module->build_id));
}

void mapped_build_init(MappedBuild *build, const Profile *profile, const Module *module) {
    memset(build, 0, sizeof *build);
    g_strlcpy(build->path, profile_text(profile, module->path), sizeof build->path);
    g_strlcpy(build->build_id.hex, profile_text(profile, module->build_id),
              sizeof build->build_id.hex);
    build->has_elf_addresses = module->has_elf_addresses;
    build->id_is_listed = module->id_is_listed;
    build->start =
        MIN(module->mapping_start, LOWEST_RANDOM_START + module->mapping_start % SMALLEST_PAGE);
    build->offset = module->mapping_offset;
    build->size = module->mapping_size;
}

BareAddress location_bare_address(const Profile *profile, const Location *location) {
    if (!location->address || location->address > INT64_MAX || location->frame_count != 1)
        return 0;
    const Frame *frame = &profile->frames.at[location->first_frame];
    return profile->functions.at[frame->function].unnamed
               ? location->address * 2 + location->is_return_address
               : 0;
}

static uint32_t add_mapping(Mappings *mappings, const MappedBuild *build) {
    FileMapping mapping = {text_of(build->path), text_of(build->build_id.hex),
                           .id_is_listed = build->id_is_listed};
    if (!build->has_elf_addresses) {
        mapping.start = build->start;
        mapping.end = build->start + build->size;
        mapping.offset = build->offset;
    }
    return mappings_add(mappings, &mapping);
}

static void note_symbol_table(const Images *images) {
    const Binary *binary =
        images->by_module.count > NAMED_MODULE ? images->by_module.at[NAMED_MODULE]->binary : NULL;
    if (binary && binary_has_symbols(binary))
        images->profile->modules.at[NAMED_MODULE].symbols =
            profile_name(images->profile, symbol_origin_name(binary_origin(binary)));
}

Profile *bare_addresses_name(Source *input, const DecodeOptions *given, GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!source_append(input, 0, UINT64_MAX, bytes, error))
        return NULL;
    MappedBuild build;
    if (bytes->len < sizeof build) {
        error_set(error, ERROR_INTERNAL, "the addresses to be named are cut short");
        return NULL;
    }
    memcpy(&build, bytes->str, sizeof build);
    SuspectFilter filter = suspect_filter(given->finder, given->suspects);
    DecodeOptions options = *given;
    options.finder = &filter.finder;

    Profile *profile = profile_new();
    vec_push(&profile->events, (Event){0});
    Builder builder = builder_make(profile, NULL);
    Mappings mappings = mappings_make(&builder, &options, RETURNS_OF_MANY_PROFILERS);
    uint32_t mapping = add_mapping(&mappings, &build);
    BareAddress address = 0;
    for (size_t at = sizeof build; at + sizeof address <= bytes->len; at += sizeof address) {
        memcpy(&address, bytes->str + at, sizeof address);
        mappings_location_at_offset(&mappings, mapping, address / 2, address % 2);
    }
    mappings_symbolise(&mappings);
    note_symbol_table(&mappings.images);
    mappings_clear(&mappings);
    builder_clear(&builder);
    return profile;
}
