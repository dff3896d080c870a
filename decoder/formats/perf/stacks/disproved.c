#include "decoder/formats/perf/stacks/disproved.h"

static bool used_wrong_rules(Images *images, Image *image) {
    if (!image->gave_rules)
        return false;
    const Binary *binary = images_binary(images, image);
    return !binary || !build_id_equal(&binary_symbol_file(binary)->build_id, &image->rules_from);
}

/* Gives each frame in a module with `is_cut` the truncation marker as its caller. The changed
 * stacks are appended as new rows, because a caller's row must come before its callee's. */
static void cut_in_modules(Profile *profile, const bool *is_cut) {
    uint32_t count = profile->stacks.count;
    g_autofree uint32_t *new_index = g_new0(uint32_t, count);
    uint32_t root = profile_stack(profile, EMPTY_STACK, profile_truncated_location(profile));
    for (uint32_t i = 1; i < count; i++) {
        Stack row = profile->stacks.at[i];
        uint32_t caller = is_cut[profile_leaf(profile, i)->module] ? root : new_index[row.caller];
        new_index[i] =
            caller == row.caller ? i : vec_push(&profile->stacks, (Stack){caller, row.location});
    }
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        profile->tallies.at[i].stack = new_index[profile->tallies.at[i].stack];
}

void cut_disproved_stacks(Images *images) {
    g_autofree bool *is_cut = g_new0(bool, images->profile->modules.count);
    bool any = false;
    images_end(images);
    for (uint32_t module = 1; module < images->by_module.count; module++)
        any |= is_cut[module] = used_wrong_rules(images, images->by_module.at[module]);
    if (any)
        cut_in_modules(images->profile, is_cut);
}
