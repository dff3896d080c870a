/* Says which of a tree's calls each frame of a profile is, as the tree's shape has it. */
#pragma once

#include "server/query/call_tree.h"

typedef struct {
    CallTree *tree;
    TreeShape shape;
    IndexMap families; /* a name in the tree to its family's */

    const Profile *profile;
    uint32_t *name_of_name; /* plus one, so that 0 means not yet */
    uint32_t first_new_call;
} Calls;

/* Finds or adds a call. */
uint32_t intern_call(CallTree *tree, Call call);

/* Before each profile, newest first. */
void calls_turn_to(Calls *self, const Profile *profile);

uint32_t calls_of_frame(Calls *self, const Frame *frame, bool inlined);
uint32_t calls_of_thread(Calls *self, Name comm);
void calls_clear(Calls *self);
