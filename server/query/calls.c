#include "server/query/calls.h"

#include "decoder/model/family.h"
#include "decoder/model/known_names.h"

/* Numbers a call's file and line. */
static uint32_t source_of(CallTable *table, const Call *call) {
    if (!call->file && !call->line)
        return 0;
    return index_map_intern(&table->source_index, call->file, call->line,
                            (uint32_t)table->source_index.count + 1);
}

static inline uint32_t traits_of(uint32_t source, CallKind kind, bool inlined) {
    return source << 2 | (uint32_t)(kind == CALL_THREAD) << 1 | inlined;
}

/* Most names belong to one call, which is then found without hashing. */
static uint32_t intern_call(CallTable *table, Call call) {
    uint32_t traits = traits_of(source_of(table, &call), call.kind, call.inlined);
    vec_extend(&table->first_calls, call.name + 1);
    FirstCall *first = &table->first_calls.at[call.name];
    if (!first->index_plus_one)
        *first = (FirstCall){call.module, traits, table->count + 1};
    uint32_t index = first->module == call.module && first->traits == traits
                         ? first->index_plus_one - 1
                         : index_map_intern(&table->index, pair_key(call.name, call.module), traits,
                                            table->count);
    return index == table->count ? vec_push(table, call) : index;
}

CallTable call_table_new(void) {
    CallTable table = {0};
    intern_call(&table, (Call){.kind = CALL_THREAD});
    return table;
}

void call_table_clear(CallTable *table) {
    vec_clear(table);
    vec_clear(&table->first_calls);
    index_map_clear(&table->index);
    index_map_clear(&table->source_index);
}

static Name merged_name(Calls *self, Name name) {
    if (!self->name_of_name[name])
        self->name_of_name[name] = 1 + names_copy(self->names, &self->profile->names, name);
    return self->name_of_name[name] - 1;
}

static Name family_if_wanted(Calls *self, Name name) {
    Name family = self->across_builds ? index_map_find(&self->families, name, 0) : name;
    if (family != NO_INDEX)
        return family;
    g_autofree char *text = function_family(names_text(self->names, name));
    return index_map_intern(&self->families, name, 0, names_add_string(self->names, text));
}

static Name module_name(Calls *self, const Function *function) {
    uint32_t *known = &self->name_of_module[function->module];
    if (!*known) {
        const char *path =
            profile_text(self->profile, self->profile->modules.at[function->module].path);
        *known = 1 + family_if_wanted(self, names_add_string(self->names, path_base_name(path)));
    }
    return *known - 1;
}

static Name line_name(Calls *self, const Frame *frame, const Function *function) {
    if (!frame->file || !frame->line)
        return merged_name(self, function->name);
    Name file = merged_name(self, frame->file);
    Name name = index_map_find(&self->line_names, file, frame->line);
    if (name != NO_INDEX)
        return name;
    g_autofree char *text = g_strdup_printf("%s:%u", names_text(self->names, file), frame->line);
    return index_map_intern(&self->line_names, file, frame->line,
                            names_add_string(self->names, text));
}

static Call describe_frame(Calls *self, const Frame *frame, bool inlined) {
    const Function *function = &self->profile->functions.at[frame->function];
    Call call = {.kind = (CallKind)self->profile->modules.at[function->module].kind,
                 .unnamed = function->unnamed};
    TreeKey key = self->key;
    if (key == BY_MODULE) {
        call.name = module_name(self, function);
        if (!call.name)
            call.name = function->unnamed ? merged_name(self, function->name)
                                          : names_add_string(self->names, UNKNOWN_FUNCTION);
        return call;
    }
    call.name = key == BY_LINE ? line_name(self, frame, function)
                               : family_if_wanted(self, merged_name(self, function->name));
    if (key != BY_NAME && key != BY_LINE)
        call.module = module_name(self, function);
    call.inlined = inlined && (key == BY_FRAME || key == BY_SOURCE);
    if (key == BY_SOURCE) {
        call.file = merged_name(self, frame->file);
        call.line = frame->line;
    }
    return call;
}

static inline bool is_hidden(const Calls *self, const Frame *frame) {
    return self->function_marks && self->function_marks[frame->function] & MARK_HIDE;
}

uint32_t calls_find(Calls *self, uint32_t frame_index, bool inlined) {
    const Frame *frame = &self->profile->frames.at[frame_index];
    if (is_hidden(self, frame))
        return NO_INDEX;
    uint32_t index = intern_call(self->table, describe_frame(self, frame, inlined));
    Call *call = &self->table->at[index];
    if (self->across_builds) {
        Name recorded = merged_name(self, self->profile->functions.at[frame->function].name);
        if (!call->recorded || recorded == call->name) /* `parse` rather than `parse.cold` */
            call->recorded = recorded;
    }
    /* Other profiles may be of other builds, so the line comes from the newest with the call. */
    if (self->key == BY_FRAME && index >= self->first_new_call &&
        line_precedes(frame->line, call->line)) {
        call->file = merged_name(self, frame->file);
        call->line = frame->line;
    }
    self->call_of_frame[frame_index] = index + 1;
    return index;
}

uint32_t calls_of_thread(Calls *self, Name comm) {
    return intern_call(self->table, (Call){.name = merged_name(self, comm), .kind = CALL_THREAD});
}

uint32_t calls_of_hidden(Calls *self) {
    Call hidden = {.name = names_add_string(self->names, HIDDEN_FUNCTION), .unnamed = true};
    return intern_call(self->table, hidden);
}

/* The index plus one of an earlier profile's call, if it is the first with its name; or else 0. */
static inline uint32_t known_call(Calls *self, const Frame *frame, bool inlined) {
    const Function *function = &self->profile->functions.at[frame->function];
    Name name = self->name_of_name[function->name] - 1;
    if (name >= self->table->first_calls.count || is_hidden(self, frame))
        return 0;
    const FirstCall *first = &self->table->first_calls.at[name];
    Name module = self->key == BY_NAME ? NO_NAME : module_name(self, function);
    uint32_t traits = traits_of(0, CALL_USER, inlined && self->key == BY_FRAME);
    return first->module == module && first->traits == traits ? first->index_plus_one : 0;
}

/* Most of a profile's calls are those of the profiles before it. Finding them in the order of its
 * tables is several times as fast as in the order of its stacks. The rest are left to calls_find,
 * so that only sampled frames become calls. */
static void find_known_calls(Calls *self) {
    const Profile *profile = self->profile;
    find_known_function_names(self->names, profile, self->name_of_name);
    if (self->across_builds ||
        (self->key != BY_NAME && self->key != BY_FUNCTION && self->key != BY_FRAME))
        return;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        for (uint32_t depth = 0; depth < calls_in(self, location); depth++) {
            uint32_t frame = location->first_frame + depth;
            self->call_of_frame[frame] = known_call(self, &profile->frames.at[frame], depth > 0);
        }
    }
}

void calls_set_profile(Calls *self, const FilteredProfile *filtered) {
    const Profile *profile = self->profile = filtered->profile;
    self->function_marks = filtered->query->hide ? filtered->function_marks : NULL;
    self->skip_inlines = filtered->query->skip_inlines;
    g_free(self->call_of_frame);
    self->call_of_frame = g_new0(uint32_t, profile->frames.count);
    self->first_new_call = self->table->count;
    g_free(self->name_of_name);
    self->name_of_name = g_new0(uint32_t, profile->names.entries.count);
    g_free(self->name_of_module);
    self->name_of_module = g_new0(uint32_t, profile->modules.count);
    if (self->table->count > 1 && filtered->tally_count && self->key != BY_MODULE &&
        self->key != BY_LINE)
        find_known_calls(self);
}

void calls_clear(Calls *self) {
    g_free(self->call_of_frame);
    g_free(self->name_of_name);
    g_free(self->name_of_module);
    index_map_clear(&self->families);
    index_map_clear(&self->line_names);
}
