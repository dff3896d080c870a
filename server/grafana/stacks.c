/* The merged stacks of a range, as a flame graph or a pprof profile. */
#include "decoder/base/error.h"
#include "server/export/export.h"
#include "server/grafana/answers.h"
#include "server/grafana/flame_levels.h"
#include "server/grafana/scope.h"

enum {
    DEFAULT_NODES = 16384,
    MAX_NODES = 1000000,
};

/* A scope's subsets as a selection, with one profile for each. Each filters its own tags. */
typedef struct {
    Selection selection;
    Query query;
    Scope *scope;
    Vec(SeriesSelection *) divided; /* those with slices in the range */
    unsigned first_level;           /* the first profile with a level that is not 0, plus one */
} Merged;

static const Profile *load(Selection *selection, unsigned index, Detail detail, GError **error) {
    Merged *self = (Merged *)selection;
    Selection *subset = &self->divided.at[index]->selection;
    const Profile *profile = subset->load(subset, 0, detail, error);
    if (!profile || !profile->events.at[0].is_level || !profile->events.at[0].weight)
        return profile;
    self->first_level = self->first_level ? self->first_level : index + 1;
    if (self->first_level == index + 1)
        return profile;
    /* Each subset is averaged over its own seconds, so their sum could be far too large. */
    error_set(error, ERROR_BAD_SELECTION,
              "a key of the selector is a label of some series and a tag of others, whose averages "
              "cannot be added up; select one service_name");
    return NULL;
}

static const SeriesFacts *prepare(Selection *selection, G_GNUC_UNUSED const Query *query,
                                  G_GNUC_UNUSED GError **error) {
    return &((Merged *)selection)->divided.at[0]->facts;
}

static void merged_clear(Merged *self) {
    vec_clear(&self->divided);
    g_clear_pointer(&self->scope, scope_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merged, merged_clear)

static bool merged_init(Merged *self, QuerierCall call, GError **error) {
    *self = (Merged){
        .selection.load = load,
        .query = {.samples.call_site = call.request->call_site, .deadline = call.deadline},
        .scope = scope_new(call.request, call.snapshot, call.namer, call.deadline, error),
    };
    for (uint32_t i = 0; self->scope && i < self->scope->subsets.count; i++) {
        SeriesSelection *series = self->scope->subsets.at[i]->series;
        if (!series_selection_divide(series, NULL, (SeriesDivision){0}, error))
            return false;
        if (series->selection.count)
            self->selection.count = vec_push(&self->divided, series) + 1;
    }
    self->selection.prepare = self->divided.count ? prepare : NULL;
    return self->scope != NULL;
}

bool answer_flame_graph(QuerierCall call, GString *out, GError **error) {
    int64_t asked = call.request->max_nodes; /* -1 asks for all */
    FlameView view = {.max_nodes = asked < 0 || asked > MAX_NODES ? MAX_NODES
                                   : asked                        ? (uint32_t)asked
                                                                  : DEFAULT_NODES,
                      .by_name_alone = true};
    g_auto(Merged) merged = {0};
    g_autoptr(Flame) flame = merged_init(&merged, call, error)
                                 ? flame_build(&merged.selection, &merged.query, view, error)
                                 : NULL;
    if (flame)
        flame_put_levels(out, 1, flame);
    return flame != NULL;
}

bool answer_pprof(QuerierCall call, GString *out, GError **error) {
    g_auto(Merged) merged = {0};
    g_autoptr(Export) export = merged_init(&merged, call, error)
                                   ? export_prepare(&pprof_export, &merged.selection, &merged.query,
                                                    (ExportOptions){0}, error)
                                   : NULL;
    if (export)
        pprof_put_message(out, export);
    return export != NULL;
}
