#include "decoder/model/merge.h"

#include "decoder/base/hash.h"
#include "decoder/model/known_names.h"

/* Each array gives the target's index plus one, or 0 for a row that has not been copied. */
struct Merger {
    MergeTarget *target;
    Profile *to;
    const Profile *from;
    uint32_t *names, *modules, *functions, *locations, *stacks, *threads, *tag_sets;
    Vec(uint32_t) path;
    Vec(Frame) frames;
};

MergeTarget merge_target_new(Detail detail, TagChoice *keeps_tag, void *context) {
    MergeTarget target = {profile_new(), detail, keeps_tag, context};
    vec_push(&target.profile->events, (Event){0});
    return target;
}

void merge_target_clear(MergeTarget *target) {
    g_clear_pointer(&target->profile, profile_free);
    index_map_clear(&target->modules);
    index_map_clear(&target->checksums);
    index_map_clear(&target->moved_functions);
}

static Name copy_name(Merger *self, Name name) {
    if (!self->names[name])
        self->names[name] = 1 + names_copy(&self->to->names, &self->from->names, name);
    return self->names[name] - 1;
}

/* What its addresses' meaning depends on. The mapping's start is not, and differs by process. */
static uint64_t module_identity(const Module *module) {
    uint64_t names = pair_key(module->path, module->build_id);
    if (!module->mapping_size)
        return names;
    uint64_t flags = pair_key(module->has_elf_addresses, module->id_is_listed);
    return hash_pair(hash_pair(names, flags),
                     hash_pair(module->mapping_offset, module->mapping_size));
}

static uint32_t copy_module(Merger *self, uint32_t index) {
    if (self->modules[index])
        return self->modules[index] - 1;
    const Module *from = &self->from->modules.at[index];
    Module module = {copy_name(self, from->path), copy_name(self, from->build_id),
                     copy_name(self, from->symbols), from->kind};
    if (self->target->detail == DETAIL_LINES) {
        /* The kernel's has no size, and holds only for one boot. */
        module.mapping_start = from->mapping_size ? from->mapping_start : 0;
        module.mapping_offset = from->mapping_offset;
        module.mapping_size = from->mapping_size;
        module.has_elf_addresses = from->has_elf_addresses;
        module.id_is_listed = from->id_is_listed;
    }
    uint32_t fresh = self->to->modules.count;
    uint32_t copy =
        index_map_intern(&self->target->modules, module_identity(&module), module.kind, fresh);
    if (copy == fresh)
        vec_push(&self->to->modules, module);
    self->modules[index] = copy + 1;
    return copy;
}

/* Builds without build-ids share a module. A function that starts on another line in one of them
 * gets a row of its own, because compilers find a call by its distance from that line. */
static uint32_t intern_function(MergeTarget *target, Function function) {
    Profile *to = target->profile;
    uint32_t first =
        profile_function(to, (Function){function.name, function.module, function.unnamed});
    const Function *row = &to->functions.at[first];
    if (function.start_line == row->start_line || (!row->start_line && !row->is_ambiguous))
        return profile_function(to, function);
    uint32_t fresh = to->functions.count;
    uint32_t index = index_map_intern(&target->moved_functions, first, function.start_line, fresh);
    return index == fresh ? vec_push(&to->functions, function) : index;
}

static uint32_t copy_function(Merger *self, uint32_t index) {
    if (self->functions[index])
        return self->functions[index] - 1;
    const Function *from = &self->from->functions.at[index];
    Function function = {.unnamed = from->unnamed};
    if (self->target->detail == DETAIL_LINES) {
        function = *from;
        function.linkage_name = copy_name(self, from->linkage_name);
    }
    function.name = copy_name(self, from->name);
    function.module = copy_module(self, from->module);
    uint32_t copy = function.start_line ? intern_function(self->target, function)
                                        : profile_function(self->to, function);
    if (function.is_ambiguous)
        self->to->functions.at[copy] = function;
    self->functions[index] = copy + 1;
    return copy;
}

/* The location with the functions of `frames`. Each frame keeps the lowest line that it has had. */
static uint32_t outline_location(Merger *self, uint32_t module) {
    const Frame *frames = self->frames.at;
    uint64_t hash = 0;
    for (uint32_t i = 1; i < self->frames.count; i++)
        hash = hash_pair(hash, frames[i].function + 1);
    uint32_t fresh = self->to->locations.count;
    uint32_t index = index_map_intern(&self->to->location_index, hash, frames[0].function, fresh);
    if (index == fresh) {
        vec_push(&self->to->locations, (Location){.module = module});
        profile_set_frames(self->to, index, frames, self->frames.count);
    }
    const Location *location = &self->to->locations.at[index];
    Frame *kept = &self->to->frames.at[location->first_frame];
    for (uint32_t i = 0; i < MIN(location->frame_count, self->frames.count); i++)
        if (line_precedes(frames[i].line, kept[i].line))
            kept[i] = frames[i];
    return index;
}

static uint32_t copy_location(Merger *self, uint32_t index) {
    if (self->locations[index])
        return self->locations[index] - 1;
    Location location = self->from->locations.at[index];
    const Frame *frames = &self->from->frames.at[location.first_frame];
    self->frames.count = 0;
    for (uint32_t i = 0; i < location.frame_count; i++) {
        Frame frame = {copy_function(self, frames[i].function), copy_name(self, frames[i].file),
                       frames[i].line};
        vec_push(&self->frames, frame);
    }
    location.module = copy_module(self, location.module);
    uint32_t copy =
        self->target->detail == DETAIL_LINES
            ? profile_resolved_location(self->to, location, self->frames.at, self->frames.count)
            : outline_location(self, location.module);
    self->locations[index] = copy + 1;
    return copy;
}

static uint32_t copy_stack(Merger *self, uint32_t index) {
    const Stack *rows = self->from->stacks.at;
    for (; !self->stacks[index]; index = rows[index].caller)
        vec_push(&self->path, index);
    uint32_t copy = self->stacks[index] - 1;
    while (self->path.count) {
        index = self->path.at[--self->path.count];
        copy = profile_stack(self->to, copy, copy_location(self, rows[index].location));
        self->stacks[index] = copy + 1;
    }
    return copy;
}

static uint32_t copy_thread(Merger *self, uint32_t index) {
    if (!self->threads[index]) {
        Thread thread = {-1, -1, copy_name(self, self->from->threads.at[index].comm)};
        self->threads[index] = 1 + profile_thread(self->to, thread);
    }
    return self->threads[index] - 1;
}

static uint32_t copy_tag_set(Merger *self, uint32_t index) {
    if (self->tag_sets[index])
        return self->tag_sets[index] - 1;
    const MergeTarget *target = self->target;
    TagSet set = self->from->tag_sets.at[index];
    Label tags[MAX_TAGS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.tag_count; i++) {
        Label tag = self->from->tags.at[set.first_tag + i];
        if (!target->keeps_tag ||
            target->keeps_tag(target->context, profile_text(self->from, tag.key)))
            tags[count++] = (Label){copy_name(self, tag.key), copy_name(self, tag.value)};
    }
    uint32_t copy = profile_tag_set(self->to, tags, count);
    self->tag_sets[index] = copy + 1;
    return copy;
}

static void copy_checksums(Merger *self) {
    for (uint32_t i = 0; i < self->from->checksums.count; i++) {
        const SourceChecksum *from = &self->from->checksums.at[i];
        SourceChecksum copy = {copy_module(self, from->module), copy_name(self, from->file),
                               copy_name(self, from->md5)};
        uint32_t fresh = self->to->checksums.count;
        if (index_map_intern(&self->target->checksums, pair_key(copy.file, copy.md5), copy.module,
                             fresh) == fresh)
            vec_push(&self->to->checksums, copy);
    }
}

Merger *merger_new(MergeTarget *target, const Profile *from) {
    Merger *self = g_new(Merger, 1);
    *self = (Merger){
        target,
        target->profile,
        from,
        .names = g_new0(uint32_t, from->names.entries.count),
        .modules = g_new0(uint32_t, from->modules.count),
        .functions = g_new0(uint32_t, from->functions.count),
        .locations = g_new0(uint32_t, from->locations.count),
        .stacks = g_new0(uint32_t, from->stacks.count),
        .threads = g_new0(uint32_t, from->threads.count),
        .tag_sets = g_new0(uint32_t, from->tag_sets.count),
    };
    self->modules[NO_MODULE] = NO_MODULE + 1;
    self->stacks[EMPTY_STACK] = EMPTY_STACK + 1;
    if (target->detail == DETAIL_LINES)
        copy_checksums(self);
    return self;
}

void merger_free(Merger *merger) {
    g_free(merger->names);
    g_free(merger->modules);
    g_free(merger->functions);
    g_free(merger->locations);
    g_free(merger->stacks);
    g_free(merger->threads);
    g_free(merger->tag_sets);
    vec_clear(&merger->path);
    vec_clear(&merger->frames);
    g_free(merger);
}

void merger_find_known_names(Merger *merger) {
    find_known_function_names(&merger->to->names, merger->from, merger->names);
}

uint32_t merger_location(Merger *merger, uint32_t location) {
    return copy_location(merger, location);
}

uint32_t merger_tally_at(Merger *merger, const Tally *tally, uint32_t stack) {
    Tally key = {.stack = stack, .tag_set = copy_tag_set(merger, tally->tag_set)};
    if (key.tag_set > MAX_TAG_SETS)
        return NO_INDEX;
    key.thread = copy_thread(merger, tally->thread);
    return profile_tally(merger->to, key);
}

uint32_t merger_tally(Merger *merger, const Tally *tally) {
    return copy_tag_set(merger, tally->tag_set) > MAX_TAG_SETS
               ? NO_INDEX
               : merger_tally_at(merger, tally, copy_stack(merger, tally->stack));
}

/* Prefetches the hash slot that copying a stack will read, if its caller and leaf are copied. */
static void prefetch_stack(const Merger *self, uint32_t index) {
    Stack row = self->from->stacks.at[index];
    if (self->stacks[row.caller] && self->locations[row.location])
        profile_prefetch_stack(self->to, self->stacks[row.caller] - 1,
                               self->locations[row.location] - 1);
}

void merger_copy_stacks(Merger *merger, const uint32_t *stacks, uint32_t count) {
    const uint32_t sparsest = 32, lookahead = 12;
    const Stack *rows = merger->from->stacks.at;
    uint32_t total = merger->from->stacks.count;
    if (count < total / sparsest)
        return;
    g_autofree bool *is_wanted = g_new0(bool, total);
    for (uint32_t i = 0; i < count; i++)
        is_wanted[stacks[i]] = true;
    for (uint32_t i = total - 1; i != EMPTY_STACK; i--)
        is_wanted[rows[i].caller] |= is_wanted[i];
    for (uint32_t i = 1; i < total; i++) {
        if (i + lookahead < total && is_wanted[i + lookahead])
            prefetch_stack(merger, i + lookahead);
        if (is_wanted[i] && !merger->stacks[i])
            merger->stacks[i] = 1 + profile_stack(merger->to, merger->stacks[rows[i].caller] - 1,
                                                  copy_location(merger, rows[i].location));
    }
}
