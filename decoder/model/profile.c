#include "decoder/model/profile.h"

#include "decoder/base/hash.h"

enum {
    ROWS_AHEAD = 1024 /* are zeroed at once in the arrays that spare a hash */
};

Profile *profile_new(void) {
    Profile *profile = g_new0(Profile, 1);
    names_init(&profile->names);
    vec_push(&profile->modules, (Module){0});
    vec_push(&profile->stacks, (Stack){0});
    vec_push(&profile->tag_sets, (TagSet){0});
    profile->details = json_object();
    return profile;
}

void profile_end_samples(Profile *profile) {
    index_map_clear(&profile->stack_index);
    index_map_clear(&profile->tally_index);
    vec_clear(&profile->first_tallies);
}

void profile_free(Profile *profile) {
    names_clear(&profile->names);
    vec_clear(&profile->modules);
    vec_clear(&profile->functions);
    vec_clear(&profile->frames);
    vec_clear(&profile->checksums);
    vec_clear(&profile->locations);
    vec_clear(&profile->stacks);
    vec_clear(&profile->threads);
    vec_clear(&profile->events);
    vec_clear(&profile->tags);
    vec_clear(&profile->tag_sets);
    vec_clear(&profile->tallies);
    vec_clear(&profile->merged_tallies);
    vec_clear(&profile->warnings);
    vec_clear(&profile->labels);
    json_decref(profile->details);
    vec_clear(&profile->first_functions);
    vec_clear(&profile->first_locations);
    index_map_clear(&profile->function_index);
    index_map_clear(&profile->location_index);
    index_map_clear(&profile->thread_index);
    index_map_clear(&profile->tag_set_index);
    profile_end_samples(profile);
    g_free(profile);
}

static bool disagree(uint64_t a, uint64_t b) {
    return a && b && a != b;
}

static void merge_function(Function *row, const Function *other) {
    if (row->is_ambiguous || disagree(row->linkage_name, other->linkage_name) ||
        disagree(row->start_line, other->start_line) || disagree(row->size, other->size) ||
        disagree(row->address, other->address)) {
        *row = (Function){row->name, row->module, row->unnamed, .is_ambiguous = true};
        return;
    }
    row->linkage_name = MAX(row->linkage_name, other->linkage_name);
    row->start_line = MAX(row->start_line, other->start_line);
    row->size = MAX(row->size, other->size);
    row->address = MAX(row->address, other->address);
}

/* Most names belong to one function, which is then found without hashing. */
static uint32_t intern_function(Profile *profile, Name name, uint32_t module, uint32_t fresh) {
    if (name >= profile->first_functions.count)
        vec_extend(&profile->first_functions, name + 1 + MIN(name, ROWS_AHEAD));
    FirstFunction *first = &profile->first_functions.at[name];
    if (!first->index_plus_one)
        *first = (FirstFunction){module, fresh + 1};
    return first->module == module
               ? first->index_plus_one - 1
               : index_map_intern(&profile->function_index, name, module, fresh);
}

uint32_t profile_function(Profile *profile, Function function) {
    uint32_t fresh = profile->functions.count;
    uint32_t index = intern_function(profile, function.name, function.module, fresh);
    if (index == fresh)
        return vec_push(&profile->functions, function);
    merge_function(&profile->functions.at[index], &function);
    return index;
}

uint32_t profile_location(Profile *profile, uint32_t module, uint64_t address) {
    uint32_t fresh = profile->locations.count;
    uint32_t index = index_map_intern(&profile->location_index, address, module, fresh);
    if (index == fresh)
        vec_push(&profile->locations, (Location){.address = address, .module = module});
    return index;
}

/* A new path is added as a run of rows, so most stacks directly follow their caller. Those are
 * found there, and stay out of the index, where each would cost a cache miss. */
static inline bool follows_caller(const Profile *profile, uint32_t caller, uint32_t location) {
    const Stack *next = &profile->stacks.at[caller + 1];
    return caller + 1 < profile->stacks.count && next->caller == caller &&
           next->location == location;
}

uint32_t profile_stack(Profile *profile, uint32_t caller, uint32_t location) {
    uint32_t fresh = profile->stacks.count, index = caller + 1;
    if (index != fresh && !follows_caller(profile, caller, location))
        index = index_map_intern(&profile->stack_index, caller, location, fresh);
    return index == fresh ? vec_push(&profile->stacks, (Stack){caller, location}) : index;
}

uint32_t profile_find_stack(const Profile *profile, uint32_t caller, uint32_t location) {
    return follows_caller(profile, caller, location)
               ? caller + 1
               : index_map_find(&profile->stack_index, caller, location);
}

uint32_t profile_thread(Profile *profile, Thread thread) {
    uint32_t fresh = profile->threads.count;
    uint64_t ids = pair_key((uint32_t)thread.pid, (uint32_t)thread.tid);
    uint32_t index = index_map_intern(&profile->thread_index, ids, thread.comm, fresh);
    return index == fresh ? vec_push(&profile->threads, thread) : index;
}

static int compare_tags(const void *left, const void *right) {
    const Label *a = left, *b = right;
    return ORDER(pair_key(a->key, a->value), pair_key(b->key, b->value));
}

uint32_t profile_tag_set(Profile *profile, Label *tags, uint32_t count) {
    if (!count)
        return NO_TAGS;
    qsort(tags, count, sizeof *tags, compare_tags);
    TagSet set = {profile->tags.count};
    for (uint32_t i = 0; i < count; i++)
        if (!i || compare_tags(&tags[i - 1], &tags[i]) != 0)
            tags[set.tag_count++] = tags[i];
    Hash128 hash = hash_bytes_128(tags, set.tag_count * sizeof *tags);
    uint32_t fresh = profile->tag_sets.count;
    uint32_t index =
        index_map_intern(&profile->tag_set_index, hash.low, (uint32_t)hash.high, fresh);
    if (index != fresh)
        return index;
    for (uint32_t i = 0; i < set.tag_count; i++)
        vec_push(&profile->tags, tags[i]);
    return vec_push(&profile->tag_sets, set);
}

/* The first location of the frame's function, if it is this one; `fresh` if there is none yet. */
static uint32_t as_first_location(Profile *profile, const Location *key, const Frame *frame,
                                  uint32_t fresh) {
    if (frame->function >= profile->first_locations.count)
        vec_extend(&profile->first_locations,
                   frame->function + 1 + MIN(frame->function, ROWS_AHEAD));
    uint32_t *first = &profile->first_locations.at[frame->function];
    if (!*first) {
        *first = fresh + 1;
        return fresh;
    }
    const Location *row = &profile->locations.at[*first - 1];
    bool is_same = row->address == key->address && row->module == key->module &&
                   row->is_return_address == key->is_return_address && row->frame_count == 1 &&
                   memcmp(&profile->frames.at[row->first_frame], frame, sizeof *frame) == 0;
    return is_same ? *first - 1 : NO_INDEX;
}

static uint32_t intern_by_frames(Profile *profile, Location key, const Frame *frames,
                                 uint32_t count, uint32_t fresh) {
    Hash128 of_frames = hash_bytes_128(frames, count * sizeof *frames);
    const uint64_t parts[] = {of_frames.low, of_frames.high, key.address,
                              pair_key(key.module, key.is_return_address)};
    Hash128 hash = hash_bytes_128(parts, sizeof parts);
    return index_map_intern(&profile->location_index, hash.low, (uint32_t)hash.high, fresh);
}

uint32_t profile_resolved_location(Profile *profile, Location key, const Frame *frames,
                                   uint32_t count) {
    uint32_t fresh = profile->locations.count;
    uint32_t index = count == 1 ? as_first_location(profile, &key, frames, fresh) : NO_INDEX;
    if (index == NO_INDEX)
        index = intern_by_frames(profile, key, frames, count, fresh);
    if (index == fresh)
        profile_set_frames(profile, vec_push(&profile->locations, key), frames, count);
    return index;
}

uint32_t profile_named_location(Profile *profile, Frame frame) {
    /* An address's subkey is its module. This one is inverted, so that the two never collide. */
    uint32_t fresh = profile->locations.count;
    uint32_t index = index_map_intern(&profile->location_index, pair_key(frame.file, frame.line),
                                      ~frame.function, fresh);
    if (index == fresh) {
        uint32_t module = profile->functions.at[frame.function].module;
        vec_push(&profile->locations, (Location){.module = module});
        profile_set_frames(profile, index, &frame, 1);
    }
    return index;
}

uint32_t profile_stand_in(Profile *profile, uint32_t module) {
    const char *path = profile_text(profile, profile->modules.at[module].path);
    const char *base = module == NO_MODULE ? UNKNOWN_FUNCTION : path_base_name(path);
    g_autofree char *name = g_strdup_printf(base[0] == '[' ? "%s" : "[%s]", base);
    return profile_function(profile,
                            (Function){profile_name(profile, name), module, .unnamed = true});
}

uint32_t profile_truncated_location(Profile *profile) {
    Function marker = {.name = profile_name(profile, TRUNCATED_FUNCTION), .unnamed = true};
    return profile_named_location(profile, (Frame){.function = profile_function(profile, marker)});
}

void profile_set_frames(Profile *profile, uint32_t location, const Frame *frames, uint32_t count) {
    profile->locations.at[location].first_frame = profile->frames.count;
    profile->locations.at[location].frame_count = count;
    for (uint32_t i = 0; i < count; i++)
        vec_push(&profile->frames, frames[i]);
}

/* Most stacks have one tally, and a new stack's is then found without a cache miss. */
static uint32_t intern_tally(Profile *profile, const Tally *key, uint32_t fresh) {
    vec_extend(&profile->first_tallies, key->stack + 1);
    uint32_t *first = &profile->first_tallies.at[key->stack];
    if (!*first) {
        *first = fresh + 1;
        return fresh;
    }
    const Tally *tally = &profile->tallies.at[*first - 1];
    if (tally->thread == key->thread && tally->event == key->event &&
        tally->tag_set == key->tag_set)
        return *first - 1;
    G_STATIC_ASSERT(MAX_TAG_SETS < UINT32_MAX / MAX_EVENTS);
    return index_map_intern(&profile->tally_index, pair_key(key->thread, key->stack),
                            key->tag_set * MAX_EVENTS + key->event, fresh);
}

uint32_t profile_tally(Profile *profile, Tally addend) {
    uint32_t fresh = profile->tallies.count, index = intern_tally(profile, &addend, fresh);
    if (index == fresh) {
        vec_push(&profile->tallies, addend);
    } else {
        profile->tallies.at[index].samples += addend.samples;
        profile->tallies.at[index].weight += addend.weight;
        profile->tallies.at[index].latency += addend.latency;
    }
    profile_count(profile, addend.event, addend.samples, addend.weight);
    return index;
}

void profile_set_wall_clock(Profile *profile, int64_t start) {
    if (start <= 0)
        return;
    uint64_t length = profile->last_time - profile->first_time;
    profile->wall_start = start;
    profile->wall_end = start + (int64_t)MIN(length, (uint64_t)(INT64_MAX - start));
}

void profile_add_label(Profile *profile, const char *key, const char *value) {
    if (!value || !*value)
        return;
    Label label = {profile_name(profile, key), profile_name(profile, value)};
    vec_push(&profile->labels, label);
}

void profile_warn(Profile *profile, const char *code, const char *fix, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Warning warning = {profile_name(profile, code), profile_name(profile, message),
                       profile_name(profile, fix), NO_MODULE};
    vec_push(&profile->warnings, warning);
}

bool profile_has_warning(const Profile *profile, const char *code) {
    for (uint32_t i = 0; i < profile->warnings.count; i++)
        if (g_str_equal(profile_text(profile, profile->warnings.at[i].code), code))
            return true;
    return false;
}

uint64_t profile_sample_count(const Profile *profile) {
    uint64_t samples = 0;
    for (uint32_t i = 0; i < profile->events.count; i++)
        samples += profile->events.at[i].samples;
    return samples;
}

uint32_t profile_find_event(const Profile *profile, const char *name) {
    uint32_t as_recorded = NO_INDEX;
    for (uint32_t i = profile->events.count; i-- > 0;) {
        const Event *event = &profile->events.at[i];
        if (g_str_equal(profile_text(profile, event->name), name))
            return i;
        if (g_str_equal(profile_text(profile, event->recorded_name), name))
            as_recorded = i;
    }
    return as_recorded;
}

const Location *profile_leaf(const Profile *profile, uint32_t stack) {
    if (stack == EMPTY_STACK)
        return NULL;
    return &profile->locations.at[profile->stacks.at[stack].location];
}
