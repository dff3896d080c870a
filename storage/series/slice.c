#include "storage/series/slice.h"

#include "decoder/base/error.h"
#include "decoder/model/compress.h"
#include "decoder/model/pack.h"
#include "decoder/push/bare_addresses.h"
#include "storage/series/label_set.h"
#include "storage/series/part_reader.h"

enum {
    MAX_EXPANDED_SLICE = 32 << 20
};

/* A level's value × seconds must fit for an hour. A flow's limit, two years of nanoseconds, keeps a
 * sender's wrapped-around counter from failing every query whose range holds it. */
enum {
    LEVEL_BITS = 51,
    FLOW_BITS = 56
};

static bool fail_as_too_large(GError **error) {
    return fail(error, ERROR_TOO_LARGE,
                "the profile has too many distinct stacks and names for one slice (over %d rows or "
                "%d MiB); push more often, or upload it as a profile",
                MAX_SLICE_DICTIONARY, MAX_EXPANDED_SLICE >> 20);
}

static bool add_event(Slice *slice, const Profile *profile, const Event *event, GError **error) {
    const char *name = profile_text(profile, event->name);
    for (uint32_t i = 0; i < slice->events.count; i++)
        if (g_str_equal(slice->events.at[i].name, name))
            return fail(error, ERROR_MALFORMED, "the profile has two events called \"%s\"", name);
    unsigned bits = event->is_level ? LEVEL_BITS : FLOW_BITS;
    if (MAX(event->weight, event->samples) > UINT64_C(1) << bits)
        return fail(
            error, ERROR_TOO_LARGE,
            "%s is over 2^%u, the most that a slice may weigh; check the sender's values, or "
            "upload it as a profile",
            name, bits);
    vec_push(&slice->events,
             (SliceEvent){g_strdup(name), g_strdup(profile_text(profile, event->unit)),
                          event->is_level, event->period, event->samples, event->weight});
    return true;
}

static void count_unnamed_samples(Slice *slice, const Profile *profile, const uint32_t *builds) {
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        const Location *leaf = profile_leaf(profile, tally->stack);
        if (tally->event == profile->default_event && leaf && builds[leaf->module] &&
            location_bare_address(profile, leaf))
            slice->builds.at[builds[leaf->module] - 1].samples += tally->samples;
    }
}

static bool list_unnamed_builds(Slice *slice, const Profile *profile, GError **error) {
    g_autofree uint32_t *builds = g_new0(uint32_t, profile->modules.count); /* indices plus one */
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        const Module *module = &profile->modules.at[location->module];
        if (!module->mapping_size || builds[location->module] ||
            !location_bare_address(profile, location) || !module_can_be_named(profile, module))
            continue;
        if (slice->builds.count == MAX_SLICE_BUILDS)
            return fail(error, ERROR_TOO_LARGE,
                        "the profile has unnamed addresses in more than %d programs and libraries",
                        MAX_SLICE_BUILDS);
        UnnamedBuild build = {g_strdup(profile_text(profile, module->build_id)),
                              g_strdup(profile_text(profile, module->path))};
        builds[location->module] = 1 + vec_push(&slice->builds, build);
    }
    if (slice->builds.count)
        count_unnamed_samples(slice, profile, builds);
    return true;
}

bool slice_init(Slice *slice, GHashTable *labels, int64_t start, int64_t length, GBytes *packed,
                GError **error) {
    *slice = (Slice){g_strdup(g_hash_table_lookup(labels, SERVICE_LABEL)), label_set_text(labels),
                     start, length, .packed = g_bytes_ref(packed)};
    if (start <= 0 || start >= END_OF_TIME / 2)
        return fail(error, ERROR_BAD_PARAMETER, "the slice's start is not a plausible time");
    if (length < 0 || length > MAX_SLICE_LENGTH)
        return fail(error, ERROR_BAD_PARAMETER,
                    "a slice ends after its start, and lasts at most a day");
    if (blob_expanded_size(packed) > MAX_EXPANDED_SLICE)
        return fail_as_too_large(error);
    g_autoptr(Profile) profile = profile_unpack(packed, error);
    if (!profile)
        return false;
    if (profile_has_warning(profile, "too-many-tags")) /* its reader has left them out */
        return fail(error, ERROR_TOO_LARGE,
                    "a sample has more than %d tags, or the profile more than %d different sets of "
                    "them; use fewer and coarser values, such as a route and not a request's id",
                    MAX_TAGS, MAX_TAG_SETS);
    slice->size = (PartSize){g_bytes_get_size(packed), profile->events.count,
                             dictionary_rows(profile), profile->tag_sets.count - 1};
    if (slice->size.dictionary > MAX_SLICE_DICTIONARY)
        return fail_as_too_large(error);
    if (profile->events.count > MAX_SLICE_EVENTS)
        return fail(error, ERROR_TOO_LARGE, "the profile has more than %d events",
                    MAX_SLICE_EVENTS);
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (!add_event(slice, profile, &profile->events.at[i], error))
            return false;
    return list_unnamed_builds(slice, profile, error);
}

void slice_clear(Slice *slice) {
    g_free(slice->service);
    g_free(slice->labels);
    g_clear_pointer(&slice->packed, g_bytes_unref);
    for (uint32_t i = 0; i < slice->events.count; i++) {
        g_free(slice->events.at[i].name);
        g_free(slice->events.at[i].unit);
    }
    vec_clear(&slice->events);
    for (uint32_t i = 0; i < slice->builds.count; i++) {
        g_free(slice->builds.at[i].build_id);
        g_free(slice->builds.at[i].path);
    }
    vec_clear(&slice->builds);
}
