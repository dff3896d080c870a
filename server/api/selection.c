#include "server/api/selection.h"

#include "decoder/base/error.h"

static const Profile *load(Selection *selection, unsigned index, GError **error) {
    Selected *self = (Selected *)selection;
    if (self->loaded && self->loaded_index == index)
        return self->loaded;
    g_clear_pointer(&self->loaded, profile_free);
    self->loaded_index = index;
    return self->loaded = snapshot_load(self->snapshot, self->refs.at[index], error);
}

static GBytes *load_chunk(Selection *selection, unsigned position, GError **error) {
    Selected *self = (Selected *)selection;
    return snapshot_load_chunk(self->snapshot, self->refs.at[self->loaded_index], position, error);
}

Selected *select_page(Request *request, const ProfileRef *after, unsigned limit, GError **error) {
    g_autoptr(GPtrArray) ids = request_list(request, "profile");
    if (!request_check_parameters(request, error))
        return NULL;
    g_autoptr(Selected) self = g_new0(Selected, 1);
    self->snapshot = snapshot_open(request->app->store);
    ProfileFilter filter = {.ids = ids, .after = after, .limit = limit};
    if (!snapshot_select(self->snapshot, &filter, &self->refs, error))
        return NULL;
    self->selection = (Selection){self->refs.count, load, load_chunk};
    return g_steal_pointer(&self);
}

Selected *select_for_query(Request *request, GError **error) {
    Query query = {0};
    bool inlines = true;
    if (!request_text(request, "event", &query.event, error) ||
        !request_flag(request, "inline", &inlines, error))
        return NULL;
    query.skip_inlines = !inlines;

    unsigned most = request->app->max_profiles;
    g_autoptr(Selected) self = select_page(request, NULL, most + 1, error);
    if (!self)
        return NULL;
    if (self->refs.count > most) {
        error_set(error, ERROR_BAD_SELECTION,
                  "the query selects more than %u profiles (--max-profiles); narrow it", most);
        return NULL;
    }
    query.event = self->event = g_strdup(query.event);
    self->query = query;
    return g_steal_pointer(&self);
}

void selected_free(Selected *selected) {
    g_clear_pointer(&selected->loaded, profile_free);
    g_clear_pointer(&selected->snapshot, snapshot_close);
    vec_clear(&selected->refs);
    g_free(selected->event);
    g_free(selected);
}
