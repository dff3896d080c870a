/* Turns one profile's frames and thread names into a tree's calls, by the tree's key. */
#pragma once

#include "server/query/call_tree.h"

/* Set the first two members and zero the rest. */
typedef struct {
    CallTree *tree;
    TreeShape shape;
    IndexMap families; /* of the tree's names */

    /* Of the profile in hand. The tables hold an index plus one, or 0 for "not yet". */
    const Profile *profile;
    const uint8_t *function_marks; /* NULL if nothing is hidden */
    bool skip_inlines;
    uint32_t *name_of_name, *call_of_frame;
    uint32_t first_new_call;
} Calls;

uint32_t intern_call(CallTree *tree, Call call);

void calls_turn_to(Calls *self, const Slice *slice);
void calls_clear(Calls *self);

uint32_t calls_of_thread(Calls *self, Name comm);

/* Stands in for a stack whose frames are all hidden, as its weight must show somewhere. */
uint32_t calls_of_hidden(Calls *self);

/* How many of a location's frames the query looks at. */
static inline uint32_t calls_in(const Calls *self, const Location *location) {
    return self->skip_inlines ? 1 : location->frame_count;
}

uint32_t calls_find(Calls *self, uint32_t frame_index, bool inlined);

/* What one of them calls, the real function being 0; or NO_INDEX if that frame is hidden. */
static inline uint32_t calls_at(Calls *self, const Location *location, uint32_t depth) {
    uint32_t known = self->call_of_frame[location->first_frame + depth];
    return G_LIKELY(known) ? known - 1 : calls_find(self, location->first_frame + depth, depth > 0);
}
