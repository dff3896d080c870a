/* Series as the input of the query pipeline. The selected series of one event are divided into
 * cells (storage/series/plan.h), and each cell that has slices is one of the Selection's profiles.
 */
#pragma once

#include "server/query/selection.h"
#include "server/query/tag_filter.h"
#include "server/series/naming.h"
#include "storage/series/reader.h"

/* Times are Unix milliseconds, and `to` is excluded. */
typedef struct {
    const Matches *matches; /* of labels */
    int64_t from, to;
} SeriesRange;

/* What a view reads of each cell. More is loaded if the query's filters need it. */
typedef enum {
    NEEDS_STACKS,
    NEEDS_THREADS, /* and tags */
    NEEDS_TOTALS,  /* which the plan has, so that no stored row is read */
} SeriesNeeds;

/* A zeroed one puts everything in one cell. What it points to is borrowed while queries run. */
typedef struct {
    char *const *by_labels; /* a group for each combination of these labels' values; may be NULL */
    const int64_t *edges;   /* of `buckets` buckets; NULL for the whole range */
    uint32_t buckets;
    TagChoice *keeps_tag; /* besides those that the query filters by; NULL keeps no other */
    void *context;

    /* Instead of `by_labels`: a group for each of `chosen`, as an earlier division left it. */
    const uint32_t *groups;
    uint32_t group_count;

    bool groups_add_up; /* as in SeriesCells */
    bool needs_slices;  /* without it, or a filter by one, tags that roll-ups lack are left out */
    const char *unit;   /* to prefer, if senders differ in the event's; may be NULL */
    SeriesNeeds needs;
} SeriesDivision;

/* For sums by these labels and tags, which add up to the whole. Either list may be NULL. */
SeriesDivision series_division_by(GStrv labels, GStrv tags);

typedef struct {
    Selection selection;
    Snapshot *snapshot;
    const Query *query;
    int64_t from, to;
    SeriesList matching;     /* of every event, in the order of their labels; rows may be dropped */
    SeriesDivision division; /* query_run divides by it, unless that is done for its event */

    /* The rest are set by dividing. Without any series, `plan` is NULL. */
    SeriesFacts facts;
    Vec(Series) chosen;      /* of the event */
    Vec(uint32_t) groups;    /* for each of those */
    Vec(uint32_t) exemplars; /* for each group, one of its series in `chosen` */
    Vec(uint32_t) cells;     /* for each profile, ascending */
    SeriesPlan *plan;
    char *per; /* the other event that the chosen series' labels have too, or NULL */

    Namer *namer;
    Naming *naming;
    SeriesReader *reader;
    Detail detail;
    Profile *totals; /* stands for a cell whose totals are all that is needed */
    TagFilter *tag_filter;
    char *label;
} SeriesSelection;

/* Lists the series. It has no profiles until it is divided. The snapshot and the query must outlive
 * the result. */
SeriesSelection *series_selection_new(Snapshot *snapshot, Namer *namer, SeriesRange range,
                                      const Query *query, GError **error);
/* For a caller that adds the rows of `matching` itself, and keeps their strings. */
SeriesSelection *series_selection_empty(Snapshot *snapshot, Namer *namer, SeriesRange range,
                                        const Query *query);
void series_selection_free(SeriesSelection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesSelection, series_selection_free)

/* `event` is NULL for the default one. It may be called again, and ends the earlier division. */
bool series_selection_divide(SeriesSelection *self, const char *event, SeriesDivision division,
                             GError **error);

/* Ends the division, and forgets what it borrowed. */
void series_selection_reset(SeriesSelection *self);

/* The value in a cell of a label that the series were divided by. The caller frees it. */
char *series_selection_label(const SeriesSelection *self, uint32_t cell, const char *key);

/* For a division that keeps every tag, or those in `keys`, which is a GStrv. */
TagChoice keeps_every_tag, keeps_listed_tags;

/* The edges of `buckets` equal steps, for the caller to free. */
int64_t *series_equal_steps(int64_t from, int64_t to, uint32_t buckets);
