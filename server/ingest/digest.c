#include "server/ingest/digest.h"

#include "decoder/profile/pack.h"
#include "server/export/flame_json.h"
#include "server/query/top.h"

enum {
    SLOW_TO_DRAW = 50000 /* rows of stacks */
};

static bool add_totals(Decoded *decoded, const Profile *profile, GError **error) {
    SingleProfile only = single_profile(profile, NULL);
    for (uint32_t event = 0; event < profile->events.count; event++) {
        if (!profile->events.at[event].samples)
            continue;
        Query query = {.event = profile_text(profile, profile->events.at[event].name)};
        g_autoptr(Top) top = top_build(&only.selection, &query, "name", error);
        if (!top)
            return false;
        for (uint32_t i = 0; i < top->rows.count; i++) {
            const TopRow *row = &top->rows.at[i];
            const char *name = g_string_chunk_insert(decoded->strings, row->name);
            vec_push(&decoded->totals, (FunctionTotal){event, name, row->self, row->total});
            if (i == 0 && event == profile->default_event)
                decoded->hottest = name;
        }
    }
    return true;
}

/* A tree too large to draw is no reason to refuse the upload. */
static void add_first_view(Decoded *decoded, const Profile *outline) {
    SingleProfile only = single_profile(outline, NULL);
    g_autoptr(Flame) flame =
        flame_build(&only.selection, &(Query){0}, (FlameView){DEFAULT_FLAME_NODES}, NULL);
    decoded->first_view = flame ? flame_pack(flame) : NULL;
}

bool digest_profile(Decoded *decoded, GError **error) {
    g_autoptr(Profile) outline = profile_outline(decoded->profile);
    if (outline->stacks.count <= decoded->profile->stacks.count / 2)
        decoded->outline = profile_pack(outline);
    if (outline->stacks.count >= SLOW_TO_DRAW)
        add_first_view(decoded, outline);
    return add_totals(decoded, outline, error);
}
