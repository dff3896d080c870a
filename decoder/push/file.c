#include "decoder/push/file.h"

#include "decoder/push/body.h"
#include "decoder/push/sent_labels.h"
#include "decoder/push/sent_profile.h"
#include "decoder/push/slice_events.h"

/* Go's /debug/pprof/heap?seconds=N subtracts one snapshot from another. What it says is in use is
 * then a change, and no level. */
static void drop_changes_of_levels(Profile *profile) {
    static const char *const levels[] = {"inuse_space", "inuse_objects"};
    if (!g_str_equal(profile_text(profile, profile->format), "pprof") ||
        sent_profile_is_snapshot(profile) || profile_find_event(profile, "alloc_space") == NO_INDEX)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        uint32_t event = profile_find_event(profile, levels[i]);
        if (event != NO_INDEX)
            slice_events_drop(profile, event);
    }
}

static json_t *own_labels(const Profile *profile) {
    json_t *labels = json_object();
    for (uint32_t i = 0; i < profile->labels.count; i++) {
        const char *host = tag_value(&profile->names, profile->labels.at[i], "host");
        if (host)
            sent_labels_add(labels, text_of("host"), text_of(host));
    }
    return labels;
}

bool file_push_read(const Envelope *envelope, GError **error) {
    g_autoptr(Profile) profile = sent_profile_decode(envelope->body, *envelope->options, error);
    if (!profile)
        return false;
    const char *kind = push_parameter(envelope, "kind");
    SliceEventHints hints = {.lock_kind = *kind ? kind : NULL,
                             .is_cumulative = sent_profile_is_snapshot(profile)};
    drop_changes_of_levels(profile);
    if (!slice_events_prepare(profile, &hints, error))
        return false;
    SliceHead head = sent_profile_head(profile);
    g_autoptr(json_t) labels = own_labels(profile);
    head.labels = labels;
    envelope->slices.take(envelope->slices.context, &head, profile);
    return true;
}
