/* Finds function families by name in the stacks of a query. */
#pragma once

#include "server/query/top.h"

typedef struct {
    const TopRow *row;                /* of the family, with each stack counted once */
    Vec(const char *) recorded_names; /* its others: those that match first, then the heaviest */
    bool matches;
} FoundRow;

typedef struct {
    Top *families, *names;
    Vec(FoundRow) rows; /* by their total, descending */
} FamilySearch;

/* The families that have `text` in their own name or in a recorded one, in any ASCII case. */
FamilySearch *family_search_build(Selection *selection, const Query *query, const char *text,
                                  GError **error);
void family_search_free(FamilySearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FamilySearch, family_search_free)
