#include "decoder/model/outline.h"

#include "decoder/base/async_task.h"
#include "decoder/base/depth_first.h"
#include "decoder/base/fuzzing.h"
#include "decoder/base/hash_index.h"
#include "decoder/base/pages.h"
#include "decoder/model/sums.h"

enum {
    ROWS_IN_BATCH = 64, /* whose cache misses overlap */
    ROWS_IN_TASK = ROWS_IN_BATCH << TABLE_BITS(10, 0),
};

/* Copies only the names that the outline uses, which leaves out linkage names and warnings. */
typedef struct {
    Names *to;
    const Names *from;
    Name *copies; /* by name in `from`; NO_NAME until it is copied */
} NameCopier;

static void copy_name(NameCopier *copier, Name *name) {
    Name *copy = &copier->copies[*name];
    if (*name && !*copy)
        *copy = names_append(copier->to, names_text(copier->from, *name),
                             names_size(copier->from, *name));
    *name = *copy;
}

/* Until now, the outline's rows have held the profile's names. */
static void copy_names(Profile *outline, const Profile *profile) {
    g_autofree Name *copies = g_new0(Name, profile->names.entries.count);
    NameCopier copier = {&outline->names, &profile->names, copies};
    for (uint32_t i = 0; i < outline->modules.count; i++) {
        copy_name(&copier, &outline->modules.at[i].path);
        copy_name(&copier, &outline->modules.at[i].build_id);
        copy_name(&copier, &outline->modules.at[i].symbols);
    }
    for (uint32_t i = 0; i < outline->functions.count; i++)
        copy_name(&copier, &outline->functions.at[i].name);
    for (uint32_t i = 0; i < outline->frames.count; i++)
        copy_name(&copier, &outline->frames.at[i].file);
    for (uint32_t i = 0; i < outline->threads.count; i++)
        copy_name(&copier, &outline->threads.at[i].comm);
    for (uint32_t i = 0; i < outline->events.count; i++) {
        copy_name(&copier, &outline->events.at[i].name);
        copy_name(&copier, &outline->events.at[i].recorded_name);
        copy_name(&copier, &outline->events.at[i].unit);
    }
    for (uint32_t i = 0; i < outline->tags.count; i++) {
        copy_name(&copier, &outline->tags.at[i].key);
        copy_name(&copier, &outline->tags.at[i].value);
    }
    copy_name(&copier, &outline->format);
    copy_name(&copier, &outline->command);
}

static void copy_code(Profile *outline, const Profile *profile) {
    for (uint32_t i = 1; i < profile->modules.count; i++)
        vec_push(&outline->modules, profile->modules.at[i]);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.at[i];
        vec_push(&outline->functions,
                 (Function){function->name, function->module, function->unnamed});
    }
}

static void copy_description(Profile *outline, const Profile *profile) {
    for (uint32_t i = 0; i < profile->threads.count; i++)
        vec_push(&outline->threads, profile->threads.at[i]);
    for (uint32_t i = 0; i < profile->events.count; i++)
        vec_push(&outline->events, profile->events.at[i]);
    for (uint32_t i = 0; i < profile->tags.count; i++)
        vec_push(&outline->tags, profile->tags.at[i]);
    for (uint32_t i = 1; i < profile->tag_sets.count; i++)
        vec_push(&outline->tag_sets, profile->tag_sets.at[i]);
    outline->format = profile->format;
    outline->command = profile->command;
    outline->default_event = profile->default_event;
    outline->first_time = profile->first_time;
    outline->last_time = profile->last_time;
    outline->wall_start = profile->wall_start;
    outline->wall_end = profile->wall_end;
    json_object_update(outline->details, profile->details);
}

/* Locations with the same functions are one. `chains` numbers each list of functions. */
static uint32_t merge_location(Profile *outline, IndexMap *chains, const Location *location,
                               const Frame *frames) {
    uint32_t chain = NO_INDEX;
    for (uint32_t i = 0; i < location->frame_count; i++)
        chain = index_map_intern(chains, chain, frames[i].function, (uint32_t)chains->count);
    uint32_t fresh = outline->locations.count;
    uint32_t index = index_map_intern(&outline->location_index, chain, 0, fresh);
    if (index == fresh) {
        vec_push(&outline->locations, (Location){.module = location->module});
        profile_set_frames(outline, index, frames, location->frame_count);
    }
    Frame *kept = &outline->frames.at[outline->locations.at[index].first_frame];
    for (uint32_t i = 0; i < location->frame_count; i++)
        if (line_precedes(frames[i].line, kept[i].line))
            kept[i] = frames[i];
    return index;
}

typedef struct {
    Profile *outline;
    const Stack *rows;         /* the profile's */
    const uint32_t *locations; /* the outline's location for each of the profile's */
    HashedNode *merged;        /* the outline's stack for each row */
    HashIndex index;
} StackMerger;

static inline uint32_t intern_stack(StackMerger *self, Stack stack, uint32_t hash) {
    for (uint32_t probe = hash;; probe++) {
        HashedNode *slot = hash_index_slot(&self->index, probe);
        if (!slot->node) {
            *slot = (HashedNode){hash, vec_push(&self->outline->stacks, stack)};
            return slot->node;
        }
        const Stack *found = &self->outline->stacks.at[slot->node];
        if (slot->hash == hash && found->caller == stack.caller &&
            found->location == stack.location)
            return slot->node;
    }
}

static void merge_stack_batch(StackMerger *self, uint32_t first, uint32_t end) {
    const Stack *rows = self->rows;
    HashedNode *merged = self->merged;
    hash_index_reserve(&self->index, (size_t)self->outline->stacks.count + ROWS_IN_BATCH);
    for (uint32_t i = first; i < end; i++)
        prefetch_line(&merged[rows[i].caller]);
    for (uint32_t i = first; i < end; i++) {
        merged[i].hash = path_hash(merged[rows[i].caller].hash, self->locations[rows[i].location]);
        prefetch_line(hash_index_slot(&self->index, merged[i].hash));
    }
    for (uint32_t i = first; i < end; i++)
        prefetch_line(
            &self->outline->stacks.at[hash_index_slot(&self->index, merged[i].hash)->node]);
    for (uint32_t i = first; i < end; i++) {
        Stack stack = {merged[rows[i].caller].node, self->locations[rows[i].location]};
        merged[i].node = intern_stack(self, stack, merged[i].hash);
    }
}

/* Adds up the tallies on the second core, as far as their stacks have been merged. A recording's
 * leaves are in the order of its tallies. */
typedef struct {
    AsyncTask task;
    const Profile *profile;
    const HashedNode *merged;
    uint32_t merged_rows, done;
    uint32_t *indices;
    Sums sums;
} TallyMerger;

static void merge_ready_tallies(void *context) {
    TallyMerger *self = context;
    const Tally *tallies = self->profile->tallies.at;
    for (uint32_t count = ROWS_IN_BATCH; count == ROWS_IN_BATCH; self->done += count) {
        Tally addends[ROWS_IN_BATCH];
        uint32_t most = MIN(self->profile->tallies.count - self->done, ROWS_IN_BATCH);
        for (count = 0; count < most && tallies[self->done + count].stack < self->merged_rows;
             count++) {
            addends[count] = tallies[self->done + count];
            addends[count].stack = self->merged[addends[count].stack].node;
        }
        if (count)
            sums_add(&self->sums, addends, count, self->indices + self->done);
    }
}

static void offer_rows(TallyMerger *self, uint32_t merged_rows) {
    async_task_finish(&self->task);
    self->merged_rows = merged_rows;
    async_task_submit(&self->task);
}

/* Queries walk the stacks depth first, and so then read memory in order. Returns each row's new
 * index, for the caller to free. */
static uint32_t *sort_stacks(Profile *outline) {
    uint32_t *new_index =
        depth_first_positions(&outline->stacks.at->caller, sizeof(Stack), outline->stacks.count);
    g_autofree Stack *old = g_memdup2(outline->stacks.at, outline->stacks.count * sizeof *old);
    for (uint32_t i = 1; i < outline->stacks.count; i++)
        outline->stacks.at[new_index[i]] = (Stack){new_index[old[i].caller], old[i].location};
    return new_index;
}

static void merge_stacks_and_tallies(Profile *outline, const Profile *profile,
                                     const uint32_t *locations) {
    uint32_t count = profile->stacks.count;
    g_autofree HashedNode *merged = table_new(HashedNode, count);
    merged[EMPTY_STACK].hash = root_hash();
    vec_extend(&outline->merged_tallies, profile->tallies.count);
    StackMerger stacks = {outline, profile->stacks.at, locations, merged};
    TallyMerger tallies = {async_task_make(merge_ready_tallies, &tallies), profile, merged,
                           .indices = outline->merged_tallies.at};
    for (uint32_t first = 1; first < count; first += ROWS_IN_BATCH) {
        if (first % ROWS_IN_TASK == 1 && first > 1)
            offer_rows(&tallies, first);
        merge_stack_batch(&stacks, first, MIN(first + ROWS_IN_BATCH, count));
    }
    offer_rows(&tallies, count);
    hash_index_clear(&stacks.index);
    g_autofree uint32_t *new_index = sort_stacks(outline);
    async_task_finish(&tallies.task);
    sums_finish(&tallies.sums, outline);
    for (uint32_t i = 0; i < outline->tallies.count; i++)
        outline->tallies.at[i].stack = new_index[outline->tallies.at[i].stack];
}

Profile *profile_outline(const Profile *profile) {
    Profile *outline = profile_new();
    copy_code(outline, profile);
    copy_description(outline, profile);

    IndexMap chains = {0};
    g_autofree uint32_t *locations = g_new(uint32_t, profile->locations.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        locations[i] =
            merge_location(outline, &chains, location, &profile->frames.at[location->first_frame]);
    }
    index_map_clear(&chains);
    copy_names(outline, profile);
    merge_stacks_and_tallies(outline, profile, locations);
    return outline;
}
