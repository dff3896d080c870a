/* Inside the envelope are the tables of profile.h, each a count and then its rows, all as varints.
 * A table refers only to earlier ones, so one pass checks every index. Whatever follows them
 * is an outline's `merged_tallies`, as in index_code.h. The last table ends with the details: JSON
 * and then, if there are checksums, a NUL and their rows. */
#include "decoder/model/pack.h"

#include "decoder/base/cursor.h"
#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/index_code.h"

enum {
    PACK_VERSION = 2,
    MAX_DETAILS_SIZE = 16 << 20
};

static void put_all(GString *out, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        varint_append(out, values[i]);
}

#define put(out, ...)                                                                              \
    put_all((out), (const uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__})))

static void put_text(GString *out, const char *text, size_t size) {
    put(out, size);
    g_string_append_len(out, text, (gssize)size);
}

static void pack_code(const Profile *profile, GString *out) {
    put(out, profile->modules.count - 1);
    for (uint32_t i = 1; i < profile->modules.count; i++) {
        const Module *row = &profile->modules.at[i];
        put(out, row->path, row->build_id, row->symbols, row->kind, row->samples,
            row->unnamed_samples, row->cut_samples, row->has_executable);
    }
    put(out, profile->functions.count);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *row = &profile->functions.at[i];
        put(out, row->name, row->module, row->unnamed);
    }
    put(out, profile->locations.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *row = &profile->locations.at[i];
        put(out, row->address, row->module, row->frame_count);
        for (uint32_t k = 0; k < row->frame_count; k++) {
            const Frame *frame = &profile->frames.at[row->first_frame + k];
            put(out, frame->function, frame->file, frame->line);
        }
    }
}

static void pack_samples(const Profile *profile, GString *out) {
    put(out, profile->stacks.count - 1);
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        put(out, i - 1 - profile->stacks.at[i].caller, profile->stacks.at[i].location);
    put(out, profile->threads.count);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const Thread *row = &profile->threads.at[i];
        put(out, (uint32_t)row->pid, (uint32_t)row->tid, row->comm);
    }
    put(out, profile->events.count);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *row = &profile->events.at[i];
        put(out, row->name, row->recorded_name, row->unit, row->has_memory);
    }
    put(out, profile->tallies.count);
    uint64_t previous = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *row = &profile->tallies.at[i];
        put(out, row->event, row->thread, zigzag(row->stack - previous), row->samples, row->weight,
            row->latency);
        previous = row->stack;
    }
}

static void pack_description(const Profile *profile, GString *out) {
    put(out, profile->warnings.count);
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *row = &profile->warnings.at[i];
        put(out, row->code, row->message, row->fix, row->module);
    }
    put(out, profile->labels.count);
    for (uint32_t i = 0; i < profile->labels.count; i++)
        put(out, profile->labels.at[i].key, profile->labels.at[i].value);
    put(out, profile->format, profile->command, profile->default_event, profile->first_time,
        profile->last_time,
        (uint64_t)(profile->wall_start ? profile->wall_start / 1000000000 : profile->wall_time));
    g_autofree char *details = json_dumps(profile->details, JSON_COMPACT);
    g_autoptr(GString) last = g_string_new(details);
    if (profile->checksums.count)
        g_string_append_c(last, '\0');
    for (uint32_t i = 0; i < profile->checksums.count; i++) {
        const SourceChecksum *row = &profile->checksums.at[i];
        put(last, row->module, row->file, row->md5);
    }
    put_text(out, last->str, last->len);
}

GBytes *profile_pack(const Profile *profile) {
    g_autoptr(GString) out = g_string_new(NULL);
    put(out, profile->names.entries.count - 1);
    for (Name name = 1; name < profile->names.entries.count; name++)
        put_text(out, profile_text(profile, name), names_size(&profile->names, name));
    pack_code(profile, out);
    pack_samples(profile, out);
    pack_description(profile, out);
    IndexCode code = {0};
    for (uint32_t i = 0; i < profile->merged_tallies.count; i++)
        put(out, index_encode(&code, profile->merged_tallies.at[i]));
    return blob_compress(PACK_VERSION, out->str, out->len);
}

/* A number below `limit`. */
static inline uint64_t get_below(Cursor *in, uint64_t limit) {
    uint64_t value = cursor_varint(in);
    if (G_LIKELY(value < limit))
        return value;
    cursor_fail(in);
    return 0;
}

static inline uint32_t get_index(Cursor *in, uint32_t count) {
    return (uint32_t)get_below(in, count);
}

/* Each column takes at least a byte a row, which bounds what a count can make us allocate. */
static uint32_t get_rows(Cursor *in, unsigned columns) {
    return (uint32_t)get_below(in, cursor_left(in) / columns);
}

static uint32_t get_count(Cursor *in) {
    return get_rows(in, 1);
}

static Name get_name(Cursor *in, const Profile *profile) {
    return get_index(in, profile->names.entries.count);
}

static void unpack_names(Cursor *in, Profile *profile) {
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Cursor text = cursor_take(in, cursor_varint(in));
        size_t size = cursor_left(&text);
        if (!text_is_clean((const char *)text.at, size))
            cursor_fail(in);
        names_append(&profile->names, (const char *)text.at, size);
    }
}

static void unpack_location(Cursor *in, Profile *profile) {
    Location row = {.address = cursor_varint(in), .first_frame = profile->frames.count};
    row.module = get_index(in, profile->modules.count);
    row.frame_count = get_index(in, MAX_STACK_DEPTH);
    if (!row.frame_count)
        cursor_fail(in);
    for (uint32_t i = 0; i < row.frame_count && !in->failed; i++) {
        Frame frame = {.function = get_index(in, profile->functions.count)};
        frame.file = get_name(in, profile);
        frame.line = (uint32_t)cursor_varint(in);
        vec_push(&profile->frames, frame);
    }
    vec_push(&profile->locations, row);
}

static void unpack_code(Cursor *in, Profile *profile) {
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Module row = {.path = get_name(in, profile)};
        row.build_id = get_name(in, profile);
        row.symbols = get_name(in, profile);
        row.kind = get_index(in, MODULE_KIND_COUNT);
        row.samples = get_below(in, INT64_MAX);
        row.unnamed_samples = get_below(in, row.samples + 1);
        row.cut_samples = get_below(in, INT64_MAX);
        row.has_executable = get_index(in, 2);
        vec_push(&profile->modules, row);
    }
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Function row = {.name = get_name(in, profile)};
        row.module = get_index(in, profile->modules.count);
        row.unnamed = get_index(in, 2);
        vec_push(&profile->functions, row);
    }
    for (uint32_t left = get_count(in); left && !in->failed; left--)
        unpack_location(in, profile);
}

static void unpack_stacks(Cursor *in, Profile *profile) {
    uint32_t left = get_rows(in, 2);
    vec_reserve(&profile->stacks, 1 + (uint64_t)left);
    for (; left && !in->failed; left--) {
        uint32_t index = profile->stacks.count;
        Stack row = {.caller = index - 1 - get_index(in, index)};
        row.location = get_index(in, profile->locations.count);
        vec_push(&profile->stacks, row);
    }
}

static void unpack_tallies(Cursor *in, Profile *profile) {
    uint64_t stack = 0;
    uint32_t left = get_rows(in, 6);
    vec_reserve(&profile->tallies, left);
    for (; left && !in->failed; left--) {
        Tally row = {.event = get_index(in, profile->events.count)};
        row.thread = get_index(in, profile->threads.count);
        stack += unzigzag(cursor_varint(in));
        row.stack = (uint32_t)stack;
        if (in->failed || stack >= profile->stacks.count) {
            cursor_fail(in);
            return;
        }
        Event *event = &profile->events.at[row.event];
        event->samples += row.samples = get_below(in, INT64_MAX - event->samples + 1);
        event->weight += row.weight = get_below(in, INT64_MAX - event->weight + 1);
        row.latency = cursor_varint(in);
        vec_push(&profile->tallies, row);
    }
}

static void unpack_samples(Cursor *in, Profile *profile) {
    unpack_stacks(in, profile);
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Thread row = {.pid = (int32_t)cursor_varint(in)};
        row.tid = (int32_t)cursor_varint(in);
        row.comm = get_name(in, profile);
        vec_push(&profile->threads, row);
    }
    for (uint32_t left = get_index(in, MAX_EVENTS + 1); left && !in->failed; left--) {
        Event row = {.name = get_name(in, profile)};
        row.recorded_name = get_name(in, profile);
        row.unit = get_name(in, profile);
        row.has_memory = get_index(in, 2);
        vec_push(&profile->events, row);
    }
    unpack_tallies(in, profile);
}

static bool unpack_checksums(Cursor in, Profile *profile) {
    while (cursor_left(&in)) {
        SourceChecksum row = {.module = get_index(&in, profile->modules.count)};
        row.file = get_name(&in, profile);
        row.md5 = get_name(&in, profile);
        vec_push(&profile->checksums, row);
    }
    return !in.failed;
}

static void unpack_description(Cursor *in, Profile *profile) {
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Warning row = {.code = get_name(in, profile)};
        row.message = get_name(in, profile);
        row.fix = get_name(in, profile);
        row.module = get_index(in, profile->modules.count);
        vec_push(&profile->warnings, row);
    }
    for (uint32_t left = get_count(in); left && !in->failed; left--) {
        Label row = {.key = get_name(in, profile)};
        row.value = get_name(in, profile);
        vec_push(&profile->labels, row);
    }
    profile->format = get_name(in, profile);
    profile->command = get_name(in, profile);
    profile->default_event = get_index(in, profile->events.count);
    profile->first_time = cursor_varint(in);
    profile->last_time = cursor_varint(in);
    profile->wall_time = (int64_t)cursor_varint(in);
    profile_set_wall_clock(profile, (int64_t)((uint64_t)profile->wall_time * 1000000000));
    Cursor last = cursor_take(in, get_below(in, MAX_DETAILS_SIZE)), text = cursor_text(&last);
    json_decref(profile->details);
    profile->details = json_loadb((const char *)text.at, cursor_left(&text), 0, NULL);
    if (!json_is_object(profile->details) || profile->last_time < profile->first_time ||
        !unpack_checksums(last, profile))
        cursor_fail(in);
}

static void unpack_merged_tallies(Cursor *in, Profile *profile) {
    vec_reserve(&profile->merged_tallies, cursor_left(in));
    for (IndexCode code = {0}; cursor_left(in);) {
        uint64_t tally = index_decode(&code, in);
        if (tally >= profile->tallies.count)
            cursor_fail(in);
        vec_push(&profile->merged_tallies, (uint32_t)tally);
    }
}

Profile *profile_unpack(GBytes *packed, GError **error) {
    g_autoptr(GBytes) plain = blob_expand(packed, PACK_VERSION, MAX_PACKED_PROFILE, error);
    if (!plain)
        return NULL;
    Cursor in = cursor_over(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), false);
    g_autoptr(Profile) profile = profile_new();
    unpack_names(&in, profile);
    unpack_code(&in, profile);
    unpack_samples(&in, profile);
    unpack_description(&in, profile);
    unpack_merged_tallies(&in, profile);
    if (in.failed) {
        error_set(error, ERROR_INTERNAL, "a packed profile is damaged");
        return NULL;
    }
    return g_steal_pointer(&profile);
}
