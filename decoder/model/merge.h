/* Copies stacks from many profiles into one, each only when it is asked for. Threads keep only
 * their names, because ids mean nothing across machines and restarts. */
#pragma once

#include "decoder/model/outline.h"

/* Whether tags with this key are copied. */
typedef bool TagChoice(void *context, const char *key);

typedef struct {
    Profile *profile;     /* it has one event, which all its tallies belong to */
    Detail detail;        /* without lines, frames are merged as in an outline */
    TagChoice *keeps_tag; /* NULL keeps all */
    void *context;
    IndexMap modules, checksums, moved_functions;
} MergeTarget;

MergeTarget merge_target_new(Detail detail, TagChoice *keeps_tag, void *context);
void merge_target_clear(MergeTarget *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MergeTarget, merge_target_clear)

/* Where one profile's rows went. */
typedef struct Merger Merger;

/* Both must outlive the result. */
Merger *merger_new(MergeTarget *target, const Profile *from);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* Finds the function names that the target has already. It changes no result, but is quicker if
 * most functions are going to be copied. */
void merger_find_known_names(Merger *merger);

/* The target's tally with the same thread, stack and tags as this one. It adds no weight. NO_INDEX
 * if the target would have more than MAX_TAG_SETS. */
uint32_t merger_tally(Merger *merger, const Tally *tally);

/* The same, but with a stack that the caller has built in the target. */
uint32_t merger_tally_at(Merger *merger, const Tally *tally, uint32_t stack);

/* The target's copy of a location. With DETAIL_LINES it has the same frames in the same order. */
uint32_t merger_location(Merger *merger, uint32_t location);

/* Copies these stacks ahead of the tallies that will need them. It changes no result, but for many
 * stacks it is quicker, as it takes them in the order of their table. */
void merger_copy_stacks(Merger *merger, const uint32_t *stacks, uint32_t count);
