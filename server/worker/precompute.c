#include "server/worker/precompute.h"

#include "decoder/model/compress.h"
#include "decoder/model/function_totals.h"
#include "decoder/model/pack.h"
#include "server/export/flame_json.h"
#include "storage/catalog/row_limits.h"

enum {
    SLOW_TO_DRAW = 50000, /* rows of stacks */
    FIRST_VIEW_SECONDS = 10,
};

static void send_packed(const Profile *profile, MessageType type, ResultSender *send) {
    g_autoptr(GBytes) packed = profile_pack(profile);
    send(type, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

static bool send_totals(const Profile *outline, ResultSender *send, GError **error) {
    g_autoptr(GBytes) totals = function_totals_add_up(outline, MAX_FUNCTION_TOTALS);
    if (!totals)
        return refuse_function_totals(outline, error);
    send(MESSAGE_TOTALS, g_bytes_get_data(totals, NULL), g_bytes_get_size(totals));
    return true;
}

/* NULL if there is no need, or the tree is too large: that is no reason to refuse the upload. */
static GBytes *first_view_of(const Profile *outline) {
    if (outline->stacks.count < SLOW_TO_DRAW)
        return NULL;
    SingleProfile only = single_profile(outline, NULL);
    Deadline deadline = deadline_for(-1);
    deadline.end = g_get_monotonic_time() + FIRST_VIEW_SECONDS * G_TIME_SPAN_SECOND;
    Query query = {.deadline = &deadline};
    g_autoptr(Flame) flame =
        flame_build(&only.selection, &query, (FlameView){DEFAULT_FLAME_NODES}, NULL);
    g_autoptr(GBytes) view = flame ? flame_pack(flame) : NULL;
    return view && blob_expanded_size(view) <= MAX_FIRST_VIEW_SIZE ? g_steal_pointer(&view) : NULL;
}

bool precompute_and_send(Profile *profile, ResultSender *send, GError **error) {
    g_autoptr(Profile) whole = profile;
    if (!check_row_limits(whole, error))
        return false;
    send_packed(whole, MESSAGE_PROFILE, send); /* the server checks it during the rest */
    g_autoptr(Profile) outline = profile_outline(whole);
    bool halves_stacks = outline->stacks.count <= whole->stacks.count / 2;
    g_clear_pointer(&whole, profile_free);
    if (halves_stacks)
        send_packed(outline, MESSAGE_OUTLINE, send);
    if (!send_totals(outline, send, error))
        return false;
    g_autoptr(GBytes) view = first_view_of(outline);
    send(MESSAGE_FIRST_VIEW, view ? g_bytes_get_data(view, NULL) : NULL,
         view ? g_bytes_get_size(view) : 0);
    return true;
}
