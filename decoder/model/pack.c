/* Inside the envelope (compress.h) is a section for each table of profile.h, and inside that a
 * section for each column (table.h). To store a new member, add a column with the next tag. */
#include "decoder/model/pack.h"

#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/sections.h"
#include "decoder/model/table.h"

/* The sections' tags. They are stored, so add new ones at the end. */
typedef enum {
    SECTION_NAMES,   /* for each but the empty one: a varint size, and the text */
    SECTION_DETAILS, /* JSON */
    SECTION_SUMMARY, /* one row */
    SECTION_MODULES,
    SECTION_FUNCTIONS,
    SECTION_FRAMES, /* those of each location in turn */
    SECTION_CHECKSUMS,
    SECTION_LOCATIONS,
    SECTION_STACKS,
    SECTION_THREADS,
    SECTION_EVENTS,
    SECTION_TAGS, /* those of each set in turn */
    SECTION_TAG_SETS,
    SECTION_TALLIES,
    SECTION_MERGED_TALLIES,
    SECTION_WARNINGS,
    SECTION_LABELS,
    SECTION_COUNT,
} Section;

enum {
    MAX_DETAILS_SIZE = 16 << 20,
    BOOLEAN = 2 /* as a column's limit */
};

#define ANY UINT64_MAX

/* The profile's members that belong to no table. */
typedef struct {
    Name format, command;
    uint32_t default_event;
    uint64_t first_time, last_time;
    int64_t wall_start, wall_end;
} Summary;

/* A column that refers to another table is limited by that table's count in `profile`. */
static TableLayout layout_of(Section section, const Profile *profile) {
    uint32_t names = profile->names.entries.count, modules = profile->modules.count;
    // clang-format off
    switch (section) {
    case SECTION_SUMMARY:
        return (TableLayout){sizeof(Summary), .columns = {
            {1, MEMBER(Summary, format), names},
            {2, MEMBER(Summary, command), names},
            {3, MEMBER(Summary, default_event), profile->events.count},
            {4, MEMBER(Summary, first_time), ANY},
            {5, MEMBER(Summary, last_time), ANY},
            {6, MEMBER(Summary, wall_start), (uint64_t)INT64_MAX + 1},
            {7, MEMBER(Summary, wall_end), (uint64_t)INT64_MAX + 1}}};
    case SECTION_MODULES:
        return (TableLayout){sizeof(Module), .first_row = 1, .required_columns = 3, .columns = {
            {1, MEMBER(Module, path), names},
            {2, MEMBER(Module, build_id), names},
            {3, MEMBER(Module, symbols), names},
            {4, MEMBER(Module, kind), MODULE_KIND_COUNT},
            {5, MEMBER(Module, samples), INT64_MAX},
            {6, MEMBER(Module, unnamed_samples), INT64_MAX},
            {7, MEMBER(Module, cut_samples), INT64_MAX},
            {8, MEMBER(Module, has_executable), BOOLEAN},
            {9, MEMBER(Module, mapping_start), ANY},
            {10, MEMBER(Module, mapping_offset), ANY},
            {11, MEMBER(Module, mapping_size), ANY},
            {12, MEMBER(Module, has_elf_addresses), BOOLEAN},
            {13, MEMBER(Module, id_is_listed), BOOLEAN}}};
    case SECTION_FUNCTIONS:
        return (TableLayout){sizeof(Function), .required_columns = 2, .columns = {
            {1, MEMBER(Function, name), names, CODE_DIFFERENCE},
            {2, MEMBER(Function, module), modules},
            {3, MEMBER(Function, unnamed), BOOLEAN},
            {4, MEMBER(Function, is_ambiguous), BOOLEAN},
            {5, MEMBER(Function, linkage_name), names, CODE_DIFFERENCE},
            {6, MEMBER(Function, start_line), ANY},
            {7, MEMBER(Function, size), ANY},
            {8, MEMBER(Function, address), ANY}}};
    case SECTION_FRAMES:
        return (TableLayout){sizeof(Frame), .columns = {
            {1, MEMBER(Frame, function), profile->functions.count, CODE_FIRST_USE},
            {2, MEMBER(Frame, file), names},
            {3, MEMBER(Frame, line), ANY}}};
    case SECTION_CHECKSUMS:
        return (TableLayout){sizeof(SourceChecksum), .columns = {
            {1, MEMBER(SourceChecksum, module), modules},
            {2, MEMBER(SourceChecksum, file), names},
            {3, MEMBER(SourceChecksum, md5), names}}};
    case SECTION_LOCATIONS:
        return (TableLayout){sizeof(Location), .required_columns = 2, .columns = {
            {1, MEMBER(Location, frame_count), MAX_STACK_DEPTH},
            {2, MEMBER(Location, module), modules},
            {3, MEMBER(Location, address), ANY, CODE_DIFFERENCE},
            {4, MEMBER(Location, is_return_address), BOOLEAN}}};
    case SECTION_STACKS:
        return (TableLayout){sizeof(Stack), .first_row = 1, .columns = {
            {1, MEMBER(Stack, location), profile->locations.count, CODE_FIRST_USE},
            {2, MEMBER(Stack, caller), ANY, CODE_EARLIER_ROW}}};
    case SECTION_THREADS:
        return (TableLayout){sizeof(Thread), .columns = {
            {1, MEMBER(Thread, comm), names},
            {2, MEMBER(Thread, pid), ANY},
            {3, MEMBER(Thread, tid), ANY}}};
    case SECTION_EVENTS:
        return (TableLayout){sizeof(Event), .required_columns = 3, .columns = {
            {1, MEMBER(Event, name), names},
            {2, MEMBER(Event, recorded_name), names},
            {3, MEMBER(Event, unit), names},
            {4, MEMBER(Event, has_memory), BOOLEAN},
            {5, MEMBER(Event, is_level), BOOLEAN},
            {6, MEMBER(Event, period), ANY}}};
    case SECTION_TAGS:
        return (TableLayout){sizeof(Label), .columns = {
            {1, MEMBER(Label, key), names},
            {2, MEMBER(Label, value), names}}};
    case SECTION_TAG_SETS:
        return (TableLayout){sizeof(TagSet), .first_row = 1, .columns = {
            {1, MEMBER(TagSet, tag_count), MAX_TAGS + 1}}};
    case SECTION_TALLIES:
        return (TableLayout){sizeof(Tally), .required_columns = 3, .columns = {
            {1, MEMBER(Tally, stack), profile->stacks.count, CODE_DIFFERENCE},
            {2, MEMBER(Tally, samples), ANY},
            {3, MEMBER(Tally, weight), ANY},
            {4, MEMBER(Tally, event), profile->events.count},
            {5, MEMBER(Tally, thread), profile->threads.count},
            {6, MEMBER(Tally, tag_set), profile->tag_sets.count},
            {7, MEMBER(Tally, latency), ANY}}};
    case SECTION_MERGED_TALLIES:
        return (TableLayout){sizeof(uint32_t), .columns = {
            {1, 0, sizeof(uint32_t), profile->tallies.count, CODE_FIRST_USE}}};
    case SECTION_WARNINGS:
        return (TableLayout){sizeof(Warning), .columns = {
            {1, MEMBER(Warning, code), names},
            {2, MEMBER(Warning, message), names},
            {3, MEMBER(Warning, fix), names},
            {4, MEMBER(Warning, module), modules}}};
    case SECTION_LABELS:
        return (TableLayout){sizeof(Label), .columns = {
            {1, MEMBER(Label, key), names},
            {2, MEMBER(Label, value), names}}};
    default:
        g_assert_not_reached();
    }
    // clang-format on
}

static void pack_table(GString *out, const Profile *profile, Section section, const void *rows,
                       uint32_t count) {
    TableLayout layout = layout_of(section, profile);
    if (count == layout.first_row)
        return;
    size_t begun = section_begin(out, section);
    stored_table_write(out, &layout, rows, count);
    section_end(out, begun);
}

static void pack_texts(GString *out, const Profile *profile) {
    size_t begun = section_begin(out, SECTION_NAMES);
    for (Name name = 1; name < profile->names.entries.count; name++) {
        size_t size = names_size(&profile->names, name);
        varint_append(out, size);
        g_string_append_len(out, profile_text(profile, name), (gssize)size);
    }
    section_end(out, begun);
    g_autofree char *details = json_dumps(profile->details, JSON_COMPACT);
    begun = section_begin(out, SECTION_DETAILS);
    g_string_append(out, details);
    section_end(out, begun);
}

/* Readers give locations their frames in any order, and sometimes twice. */
static void pack_frames(GString *out, const Profile *profile) {
    Vec(Frame) frames = {0};
    vec_reserve(&frames, profile->frames.count);
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.at[i];
        for (uint32_t k = 0; k < location->frame_count; k++)
            vec_push(&frames, profile->frames.at[location->first_frame + k]);
    }
    pack_table(out, profile, SECTION_FRAMES, frames.at, frames.count);
    vec_clear(&frames);
}

#define PACK(section, table)                                                                       \
    pack_table(out, profile, (section), profile->table.at, profile->table.count)

static GString *pack_sections(const Profile *profile) {
    GString *out = g_string_new(NULL);
    pack_texts(out, profile);
    Summary summary = {profile->format,     profile->command,   profile->default_event,
                       profile->first_time, profile->last_time, profile->wall_start,
                       profile->wall_end};
    pack_table(out, profile, SECTION_SUMMARY, &summary, 1);
    PACK(SECTION_MODULES, modules);
    PACK(SECTION_FUNCTIONS, functions);
    pack_frames(out, profile);
    PACK(SECTION_CHECKSUMS, checksums);
    PACK(SECTION_LOCATIONS, locations);
    PACK(SECTION_STACKS, stacks);
    PACK(SECTION_THREADS, threads);
    PACK(SECTION_EVENTS, events);
    PACK(SECTION_TAGS, tags);
    PACK(SECTION_TAG_SETS, tag_sets);
    PACK(SECTION_TALLIES, tallies);
    PACK(SECTION_MERGED_TALLIES, merged_tallies);
    PACK(SECTION_WARNINGS, warnings);
    PACK(SECTION_LABELS, labels);
    return out;
}

GBytes *profile_pack(const Profile *profile) {
    g_autoptr(GString) sections = pack_sections(profile);
    return blob_compress(sections->str, sections->len);
}

GBytes *profile_pack_lightly(const Profile *profile) {
    g_autoptr(GString) sections = pack_sections(profile);
    return blob_compress_lightly(sections->str, sections->len);
}

typedef struct {
    Profile *profile;
    Cursor sections[SECTION_COUNT];
    bool failed; /* sticky: no table is read afterwards */
} Unpacker;

/* Takes the parts of a Vec that has only its rows before `first_row`, and gives its new `at`. */
static void *unpack_table(Unpacker *self, Section section, void *rows, uint32_t *count,
                          uint32_t *capacity) {
    TableLayout layout = layout_of(section, self->profile);
    StoredTable table;
    self->failed = self->failed || !stored_table_open(self->sections[section], &layout, &table);
    if (self->failed)
        return rows;
    if (table.end > *capacity)
        rows = vec_grow(rows, layout.row_size, capacity, table.end);
    self->failed = !stored_table_read(&table, &layout, rows);
    *count = table.end;
    return rows;
}

#define UNPACK(section, table)                                                                     \
    (profile->table.at = unpack_table(self, (section), profile->table.at, &profile->table.count,   \
                                      &profile->table.capacity))

/* Each table comes after those that it refers to. */
static bool unpack_tables(Unpacker *self) {
    Profile *profile = self->profile;
    UNPACK(SECTION_MODULES, modules);
    UNPACK(SECTION_FUNCTIONS, functions);
    UNPACK(SECTION_FRAMES, frames);
    UNPACK(SECTION_CHECKSUMS, checksums);
    UNPACK(SECTION_LOCATIONS, locations);
    UNPACK(SECTION_STACKS, stacks);
    UNPACK(SECTION_THREADS, threads);
    UNPACK(SECTION_EVENTS, events);
    UNPACK(SECTION_TAGS, tags);
    UNPACK(SECTION_TAG_SETS, tag_sets);
    UNPACK(SECTION_TALLIES, tallies);
    UNPACK(SECTION_MERGED_TALLIES, merged_tallies);
    UNPACK(SECTION_WARNINGS, warnings);
    UNPACK(SECTION_LABELS, labels);
    return !self->failed && profile->events.count <= MAX_EVENTS &&
           profile->tag_sets.count <= 1 + MAX_TAG_SETS;
}

/* The section is copied in one piece, and there a NUL replaces the size that follows each name. */
static bool unpack_names(Cursor in, Profile *profile) {
    const uint8_t *start = in.at;
    char *copy = g_string_chunk_insert_len(profile->names.storage, (const char *)start,
                                           (gssize)cursor_left(&in));
    while (cursor_left(&in)) {
        Cursor text = cursor_take(&in, cursor_varint(&in));
        NameEntry entry = {copy + (text.at - start), (uint32_t)cursor_left(&text)};
        if (!text_is_clean((const char *)text.at, entry.size))
            return false;
        copy[text.end - start] = '\0';
        vec_push(&profile->names.entries, entry);
    }
    return !in.failed;
}

static bool unpack_details(Cursor in, Profile *profile) {
    size_t size = cursor_left(&in);
    if (!size)
        return true;
    json_decref(profile->details);
    profile->details =
        size < MAX_DETAILS_SIZE ? json_loadb((const char *)in.at, size, 0, NULL) : NULL;
    return json_is_object(profile->details);
}

static bool unpack_summary(Cursor in, Profile *profile) {
    TableLayout layout = layout_of(SECTION_SUMMARY, profile);
    StoredTable table;
    Summary summary = {0};
    if (!stored_table_open(in, &layout, &table) || table.end != 1 ||
        !stored_table_read(&table, &layout, &summary))
        return false;
    profile->format = summary.format;
    profile->command = summary.command;
    profile->default_event = summary.default_event;
    profile->first_time = summary.first_time;
    profile->last_time = summary.last_time;
    profile->wall_start = summary.wall_start;
    profile->wall_end = summary.wall_end;
    return summary.first_time <= summary.last_time && summary.wall_start <= summary.wall_end;
}

static bool check_modules(const Profile *profile) {
    for (uint32_t i = 1; i < profile->modules.count; i++)
        if (profile->modules.at[i].unnamed_samples > profile->modules.at[i].samples)
            return false;
    return true;
}

static bool link_frames(Profile *profile) {
    uint64_t next = 0;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        Location *location = &profile->locations.at[i];
        if (!location->frame_count)
            return false;
        location->first_frame = (uint32_t)next;
        next += location->frame_count;
    }
    return next == profile->frames.count;
}

static bool link_tags(Profile *profile) {
    uint32_t next = 0;
    for (uint32_t i = 1; i < profile->tag_sets.count; i++) {
        profile->tag_sets.at[i].first_tag = next;
        next += profile->tag_sets.at[i].tag_count;
    }
    return next == profile->tags.count;
}

static bool add_up_events(Profile *profile) {
    const Tally *tallies = profile->tallies.at;
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        profile_count(profile, tallies[i].event, tallies[i].samples, tallies[i].weight);
    return !profile->overflowed;
}

Profile *profile_unpack(GBytes *packed, GError **error) {
    g_autoptr(GBytes) plain = blob_expand(packed, MAX_PACKED_PROFILE, error);
    if (!plain)
        return NULL;
    g_autoptr(Profile) profile = profile_new();
    Unpacker self = {profile};
    if (sections_read(cursor_over_bytes(plain), self.sections, SECTION_COUNT) &&
        unpack_names(self.sections[SECTION_NAMES], profile) && unpack_tables(&self) &&
        unpack_summary(self.sections[SECTION_SUMMARY], profile) &&
        unpack_details(self.sections[SECTION_DETAILS], profile) && check_modules(profile) &&
        link_frames(profile) && link_tags(profile) && add_up_events(profile))
        return g_steal_pointer(&profile);
    error_set(error, ERROR_INTERNAL, "a packed profile is damaged");
    return NULL;
}
