/* A call is a frame as a query sees it: the frames of all profiles that are equal by the query's
 * key are one call. This maps each profile's frames and thread names to calls. */
#pragma once

#include "server/query/filter.h"

#define HIDDEN_FUNCTION "[hidden]"

/* What makes two frames the same. */
typedef enum {
    BY_NAME,
    BY_FUNCTION, /* name and module */
    BY_FRAME,    /* those, and whether it was inlined */
    BY_SOURCE,   /* all those, and the file and line */
    BY_MODULE,
    BY_LINE,
} TreeKey;

static inline Detail detail_for(TreeKey key) {
    return key == BY_SOURCE || key == BY_LINE ? DETAIL_LINES : DETAIL_FUNCTIONS;
}

typedef enum {
    CALL_USER = MODULE_USER,
    CALL_KERNEL = MODULE_KERNEL,
    CALL_JIT = MODULE_JIT,
    CALL_THREAD,
} CallKind;

typedef struct {
    Name name, module; /* the module's base name */
    Name recorded;     /* `across_builds`: one of the names that `name` stands for */
    Name file;
    uint32_t line; /* with BY_FRAME, the lowest that was sampled */
    CallKind kind;
    bool inlined, unnamed;
} Call;

/* The key of the first call with some name. */
typedef struct {
    Name module;
    uint32_t traits, index_plus_one;
} FirstCall;

/* Distinct calls. It is used as a Vec, and its first is the root's, with the empty name. */
typedef struct {
    Call *at;
    uint32_t count, capacity;
    Vec(FirstCall) first_calls; /* by name; its other calls are in the index */
    IndexMap index, source_index;
} CallTable;

CallTable call_table_new(void);
void call_table_clear(CallTable *table);

typedef struct {
    CallTable *table;
    Names *names; /* the calls' */
    TreeKey key;
    bool across_builds;
    IndexMap families;   /* of those names */
    IndexMap line_names; /* by one of them that is a file, and a line */

    /* Of the current profile. The tables hold an index plus one, or 0 for "not yet". */
    const Profile *profile;
    const Marks *function_marks; /* NULL if nothing is hidden */
    bool skip_inlines;
    uint32_t *name_of_name, *name_of_module, *call_of_frame;
    uint32_t first_new_call;
} Calls;

/* It adds to `table` and `names`. With `across_builds`, functions and modules are named by family.
 */
static inline Calls calls_new(CallTable *table, Names *names, TreeKey key, bool across_builds) {
    return (Calls){table, names, key, across_builds};
}

void calls_set_profile(Calls *self, const FilteredProfile *filtered);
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
