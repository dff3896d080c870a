/* Which sets of tags pass a query's `tag` filters. It needs no Profile, so a store can use it on
 * its own tables before it builds one. */
#pragma once

#include "decoder/model/profile.h"
#include "server/query/options.h"

/* Lasts for one query, so that an expression is matched once for each distinct value. */
typedef struct TagFilter TagFilter;

TagFilter *tag_filter_new(const Query *query);
void tag_filter_free(TagFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TagFilter, tag_filter_free)

/* Sets `passes` if every filter holds for these tags, whose strings are in `names`. A key with
 * several values matches if one of them does, and an absent key has the empty value. Fails if an
 * expression is too costly, or the query is out of time. */
bool tag_filter_test(TagFilter *filter, const Names *names, const Label *tags, uint32_t count,
                     bool *passes, GError **error);
