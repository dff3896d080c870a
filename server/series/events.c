#include "server/series/events.h"

#include "decoder/base/error.h"

enum {
    MOST_OFFERED = 20
};

/* The lowest is the default. */
static unsigned rank_of(const Series *series) {
    static const char *const preferred[] = {"cpu", "wall", "samples", "inuse_space", "alloc_space"};
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(preferred) && !g_str_equal(preferred[rank], series->event))
        rank++;
    return rank;
}

static bool is_preferred(const Series *series, const Series *other, const char *unit) {
    int order = 0;
    if (series->event_key != other->event_key) {
        order = ORDER(rank_of(series), rank_of(other));
        if (!order)
            order = strcmp(series->event, other->event);
        if (!order && unit)
            order = ORDER(g_str_equal(other->unit, unit), g_str_equal(series->unit, unit));
    }
    return order ? order < 0 : series->last > other->last;
}

const Series *series_of_event(const SeriesList *list, const char *event, const char *unit) {
    const Series *best = NULL;
    for (uint32_t i = 0; i < list->count; i++) {
        const Series *series = &list->at[i];
        if ((!event || g_str_equal(series->event, event)) &&
            (!best || is_preferred(series, best, unit)))
            best = series;
    }
    return best;
}

bool refuse_series_event(const SeriesList *list, const char *parameter, const char *event,
                         GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 0; i < list->count && names->len < MOST_OFFERED; i++)
        if (!g_ptr_array_find_with_equal_func(names, list->at[i].event, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)list->at[i].event);
    g_ptr_array_add(names, NULL);
    g_autofree char *offered = g_strjoinv(", ", (char **)names->pdata);
    return fail(error, ERROR_BAD_PARAMETER, "%s: there is no event called \"%s\"; try %s",
                parameter, event, offered);
}
