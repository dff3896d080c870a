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

/* Some profilers write pprof's mapping for ELF addresses, and give file offsets. The two differ in
 * programs that lld linked. */
static void settle_address_kinds(Images *images) {
    Profile *profile = images->profile;
    g_autofree int64_t *lead_of_offsets = g_new0(int64_t, images->by_module.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        const Image *image = checkable_image(images, location);
        if (!image || !image->has_elf_addresses || !location->is_return_address)
            continue;
        Image by_offset = *image;
        by_offset.has_elf_addresses = false;
        lead_of_offsets[location->module] +=
            is_at_call(&by_offset, location->address) - is_at_call(image, location->address);
    }
    for (uint32_t module = 1; module < images->by_module.count; module++)
        if (lead_of_offsets[module] > 0)
            images->by_module.at[module]->has_elf_addresses =
                profile->modules.at[module].has_elf_addresses = false;
}

/* One profiler wrote every address, so the majority decides for all. In a heap profile the leaves
 * are return addresses too. */
void call_evidence_settle_conventions(Images *images) {
    Profile *profile = images->profile;
    settle_address_kinds(images);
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
