#include "decoder/model/outline.h"

#include "decoder/base/pages.h"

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
    for (uint32_t i = 0; i < profile->events.count; i++) {
        Event event = profile->events.at[i];
        event.samples = event.weight = 0; /* the tallies add them up again */
        vec_push(&outline->events, event);
    }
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

/* The index that each stack would have if its callees followed it directly. */
static uint32_t *depth_first_order(const Profile *profile) {
    const Stack *rows = profile->stacks.at;
    uint32_t count = profile->stacks.count;
    uint32_t *new_index = table_new(uint32_t, count);
    /* How many rows lie under each: first all of them, then those numbered so far. */
    g_autofree uint32_t *below = table_new(uint32_t, count);
    for (uint32_t i = count - 1; i != EMPTY_STACK; i--)
        below[rows[i].caller] += below[i] + 1;
    below[EMPTY_STACK] = 0;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t caller = rows[i].caller;
        new_index[i] = new_index[caller] + below[caller] + 1;
        below[caller] += below[i] + 1;
        below[i] = 0;
    }
    return new_index;
}

/* Queries walk the stacks depth first, and so then read memory in order. */
static void sort_stacks(Profile *outline) {
    g_autofree uint32_t *new_index = depth_first_order(outline);
    g_autofree Stack *old = g_memdup2(outline->stacks.at, outline->stacks.count * sizeof *old);
    for (uint32_t i = 1; i < outline->stacks.count; i++)
        outline->stacks.at[new_index[i]] = (Stack){new_index[old[i].caller], old[i].location};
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

    g_autofree uint32_t *stacks = table_new(uint32_t, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const Stack *stack = &profile->stacks.at[i];
        stacks[i] = profile_stack(outline, stacks[stack->caller], locations[stack->location]);
    }
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        Tally tally = profile->tallies.at[i];
        tally.stack = stacks[tally.stack];
        uint32_t merged = profile_tally(outline, tally);
        vec_push(&outline->merged_tallies, merged);
    }
    profile_end_samples(outline);
    sort_stacks(outline);
    return outline;
}
