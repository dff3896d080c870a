/* Reads a plan's cells as profiles, one at a time, for the query pipeline. */
#pragma once

#include "decoder/model/merge.h"
#include "storage/series/plan.h"

/* What the profiles keep. Each function may be NULL. */
typedef struct {
    Detail detail;

    /* Leaving out the tags that a query does not need keeps its profiles small. A filter on tags
     * belongs here too, as it sees all of a sample's tags. It fails by setting the error. */
    TagChoice *keeps_tag;
    bool (*tags_pass)(void *context, const Profile *profile, uint32_t tag_set, GError **error);

    /* May give frames to the unnamed locations of a dictionary, before its stacks are merged. */
    bool (*name_locations)(void *context, Profile *dictionary, GError **error);

    void *context;
    bool drops_stacks; /* every tally gets the empty stack */
} SeriesView;

typedef struct SeriesReader SeriesReader;

/* The plan must outlive the result. */
SeriesReader *series_reader_new(const SeriesPlan *plan, SeriesView view);
void series_reader_free(SeriesReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesReader, series_reader_free)

/* A profile of the plan's one event, without single samples, which is good until the next call. It
 * may have stacks of other cells, with no samples and no weight. A level's weights are averages,
 * rounded so that they add up to the cell's total. Reading the cells in order is fastest. */
const Profile *series_reader_load(SeriesReader *self, uint32_t cell, GError **error);

/* Reads each dictionary that the plan's cells use, as it is stored. */
typedef bool DictionaryVisitor(void *context, const Profile *dictionary, GError **error);
bool series_visit_dictionaries(const SeriesPlan *plan, DictionaryVisitor *visit, void *context,
                               GError **error);
