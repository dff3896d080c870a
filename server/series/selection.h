/* Series as the input of the query pipeline. The selected series of one event are divided into
 * cells (storage/series/plan.h), and each cell that has slices is one of the Selection's profiles.
 */
#pragma once

#include "server/query/options.h"
#include "server/query/selection.h"
#include "server/query/tag_filter.h"
#include "storage/series/reader.h"

/* Times are Unix milliseconds, and `to` is excluded. */
typedef struct {
    const Matches *matches; /* of labels */
    int64_t from, to;
} SeriesRange;

/* A zeroed one puts everything in one cell. */
typedef struct {
    char *const *by_labels; /* a group for each combination of these labels' values; may be NULL */
    const int64_t *edges;   /* of `buckets` buckets; NULL for the whole range */
    uint32_t buckets;
    TagChoice *keeps_tag; /* besides those that the query filters by; NULL keeps no other */
    void *context;
} SeriesDivision;

typedef struct {
    Selection selection;
    Snapshot *snapshot;
    const Query *query;
    int64_t from, to;
    SeriesList matching; /* of every event */

    /* The rest are set by series_selection_divide. Without any series, `plan` is NULL. */
    Vec(Series) chosen;      /* of the event */
    Vec(uint32_t) exemplars; /* for each group, one of its series in `chosen` */
    Vec(uint32_t) cells;     /* for each profile, ascending */
    SeriesDivision division;
    SeriesPlan *plan;

    SeriesReader *reader;
    Detail detail;
    TagFilter *tag_filter;
    char *label;
} SeriesSelection;

/* Lists the series. It has no profiles until it is divided. The snapshot and the query must outlive
 * the result. */
SeriesSelection *series_selection_new(Snapshot *snapshot, SeriesRange range, const Query *query,
                                      GError **error);
void series_selection_free(SeriesSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesSelection, series_selection_free)

/* `event` is NULL for the default one. It may be called again, and ends the earlier division. */
bool series_selection_divide(SeriesSelection *selection, const char *event, SeriesDivision division,
                             GError **error);
