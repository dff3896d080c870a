#include "server/ingest/totals.h"

#include "server/query/top.h"

bool totals_compute(Decoded *decoded, GError **error) {
    const Profile *profile = decoded->profile;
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
