#include "decoder/formats/common/call_evidence.h"

#include "decoder/unwind/calls.h"

typedef struct {
    uint64_t checked, after_call;
} Votes;

/* NULL unless the location awaits a name, and its code can be checked. */
static Image *checkable_image(Images *images, const Location *location) {
    Image *image = location->frame_count ? NULL : images->by_module.at[location->module];
    const ElfFile *file = image && image->binary ? binary_code_file(image->binary) : NULL;
    if (!file || !knows_branches(&(Code){.machine = file->header.e_machine}))
        return NULL;
    images_parsing(images, image);
    return image;
}

static bool follows_call(const Image *image, uint64_t offset) {
    Code code;
    uint64_t last = 0;
    return image_code(image, offset - 1, &code, &last) &&
           (call_before(&code, last + 1).kind || follows_indirect_call(&code, last + 1));
}

static bool vote(Votes *votes, const Image *image, const Location *location) {
    bool follows = follows_call(image, location->address);
    votes->checked++;
    votes->after_call += follows;
    return follows;
}

static bool is_at_call(const Image *image, uint64_t offset) {
    return follows_call(image, offset) || follows_call(image, offset + 1);
}

typedef struct {
    bool is_known;
    Segment code;    /* of a debug file, with the offset that it has in the executable */
    int64_t lead;    /* of the evidence for offsets over that for ELF addresses */
    bool may_differ; /* as an offset, some address is at another place in the code */
} AddressKind;

static bool is_code_address(const ElfFile *file, uint64_t address) {
    for (uint32_t i = 0; i < file->code.count; i++)
        if (address - file->code.at[i].address < file->code.at[i].size)
            return true;
    return false;
}

static bool address_at_offset(AddressKind *kind, const Image *image, uint64_t offset,
                              uint64_t *address) {
    if (binary_has_executable(image->binary))
        return binary_address(image->binary, image->mapped, offset, address);
    if (!kind->is_known)
        kind->code = layout_original_code(binary_symbol_file(image->binary));
    kind->is_known = true;
    *address = offset - kind->code.offset + kind->code.address;
    return offset - kind->code.offset < kind->code.size;
}

static void weigh_address(Images *images, const Location *location, AddressKind *kind) {
    const Image *image = images->by_module.at[location->module];
    if (location->frame_count || !image || !image->binary || !image->has_elf_addresses)
        return;
    images_parsing(images, image);
    uint64_t recorded = location->address - location->is_return_address, address = 0;
    bool is_offset = address_at_offset(kind, image, recorded, &address);
    kind->may_differ |= is_offset && address != recorded;
    kind->lead += is_offset - is_code_address(binary_symbol_file(image->binary), recorded);
    if (!location->is_return_address || !checkable_image(images, location))
        return;
    Image by_offset = *image;
    by_offset.has_elf_addresses = false;
    kind->lead += is_at_call(&by_offset, location->address) - is_at_call(image, location->address);
}

bool *call_evidence_settle_address_kinds(Images *images) {
    Profile *profile = images->profile;
    g_autofree AddressKind *kinds = g_new0(AddressKind, profile->modules.count);
    for (uint32_t i = 0; i < profile->locations.count; i++)
        if (profile->locations.at[i].module < images->by_module.count)
            weigh_address(images, &profile->locations.at[i],
                          &kinds[profile->locations.at[i].module]);
    bool *is_unsettled = g_new0(bool, images->by_module.count);
    for (uint32_t module = 1; module < images->by_module.count; module++) {
        Image *image = images->by_module.at[module];
        if (!kinds[module].may_differ || kinds[module].lead < 0)
            continue;
        is_unsettled[module] = !kinds[module].lead || !binary_has_executable(image->binary);
        if (!is_unsettled[module])
            image->has_elf_addresses = profile->modules.at[module].has_elf_addresses = false;
    }
    return is_unsettled;
}

/* One profiler wrote every address, so the majority decides for all. In a heap profile the leaves
 * are return addresses too. */
void call_evidence_settle_conventions(Images *images) {
    Profile *profile = images->profile;
    Votes callers = {0}, leaves = {0};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        const Image *image = checkable_image(images, location);
        if (image)
            vote(location->is_return_address ? &callers : &leaves, image, location);
    }
    bool callers_return = 2 * callers.after_call > callers.checked;
    bool leaves_return = callers_return && leaves.checked && leaves.after_call == leaves.checked;
    for (uint32_t i = 0; callers.checked && i < profile->locations.count; i++) {
        Location *location = &profile->locations.at[i];
        if (!location->frame_count)
            location->is_return_address =
                location->is_return_address ? callers_return : leaves_return;
    }
}

void call_evidence_settle_each(Images *images) {
    Profile *profile = images->profile;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        Location *location = &profile->locations.at[i];
        const Image *image = checkable_image(images, location);
        if (image && location->is_return_address)
            location->is_return_address = is_at_call(image, location->address);
    }
}

bool *call_evidence_check_returns(Images *images) {
    Profile *profile = images->profile;
    g_autofree Votes *votes = g_new0(Votes, images->by_module.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        const Image *image = checkable_image(images, location);
        if (image && !image->build_id.hex[0] && location->is_return_address &&
            !vote(&votes[location->module], image, location)) {
            Frame frame = {.function = profile_stand_in(profile, location->module)};
            profile_set_frames(profile, i, &frame, 1);
        }
    }
    bool *is_other_build = g_new(bool, images->by_module.count);
    for (uint32_t i = 0; i < images->by_module.count; i++)
        is_other_build[i] = votes[i].checked && 2 * votes[i].after_call <= votes[i].checked;
    return is_other_build;
}
