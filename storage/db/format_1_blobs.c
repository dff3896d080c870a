/* Each blob is a version byte and one zstd frame, with no checksum.
 *
 * A profile holds its tables, each a count and then its rows, all as varints. Whatever follows them
 * is an outline's `merged_tallies`, as in index_code.h.
 *
 * A chunk holds a varint count and then twelve columns, each a u32 size in bytes (0: all zeros) and
 * a varint for each sample. Tallies are as in index_code.h, and the others zigzag differences.
 *
 * A first view holds JSON, and its version is that of the JSON's layout. */
#include "storage/db/format_1_blobs.h"

#include <zstd.h>

#include "decoder/base/varint.h"
#include "decoder/model/events.h"
#include "decoder/model/first_view.h"
#include "decoder/model/index_code.h"
#include "decoder/model/pack.h"
#include "decoder/model/sections.h"

enum {
    PROFILE_VERSION = 2,
    CHUNK_VERSION = 2,
    VIEW_VERSION = 1,
    CHUNK_COLUMNS = 12,
    MAX_DETAILS_SIZE = 16 << 20,
    NANOSECONDS = 1000000000
};

/* Running out of memory aborts, so that a sound blob is never taken for a damaged one. */
static GBytes *expand(GBytes *blob, uint8_t version) {
    Cursor in = cursor_over_bytes(blob);
    if (cursor_u8(&in) != version)
        return NULL;
    uint64_t size = ZSTD_getFrameContentSize(in.at, cursor_left(&in));
    if (size > MAX_PACKED_PROFILE)
        return NULL;
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        g_error("no memory for zstd");
    g_autofree void *data = g_malloc(size + 1);
    bool whole = ZSTD_decompressDCtx(context, data, size, in.at, cursor_left(&in)) == size;
    ZSTD_freeDCtx(context);
    return whole ? g_bytes_new_take(g_steal_pointer(&data), size) : NULL;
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
        row.is_level = event_is_level(profile_text(profile, row.name));
        vec_push(&profile->events, row);
    }
    unpack_tallies(in, profile);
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
    uint64_t wall_seconds = cursor_varint(in);
    if (wall_seconds <= INT64_MAX / NANOSECONDS)
        profile_set_wall_clock(profile, (int64_t)wall_seconds * NANOSECONDS);
    Cursor text = cursor_take(in, get_below(in, MAX_DETAILS_SIZE));
    json_decref(profile->details);
    profile->details = json_loadb((const char *)text.at, cursor_left(&text), 0, NULL);
    if (!json_is_object(profile->details) || profile->last_time < profile->first_time)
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

Profile *format_1_read_profile(GBytes *blob) {
    g_autoptr(GBytes) plain = expand(blob, PROFILE_VERSION);
    if (!plain)
        return NULL;
    Cursor in = cursor_over_bytes(plain);
    g_autoptr(Profile) profile = profile_new();
    unpack_names(&in, profile);
    unpack_code(&in, profile);
    unpack_samples(&in, profile);
    unpack_description(&in, profile);
    unpack_merged_tallies(&in, profile);
    return in.failed ? NULL : g_steal_pointer(&profile);
}

/* The chunk's samples, and the rest of what packing them takes. */
typedef struct {
    uint32_t tallies[CHUNK_SAMPLES];
    uint64_t column[CHUNK_COLUMNS][CHUNK_SAMPLES];
    TimeMark marks[MAX_EVENTS];
} ChunkBuffer;

static bool unpack_column(Cursor in, Column column, ChunkBuffer *buffer, ChunkColumns *chunk) {
    if (!cursor_left(&in))
        return true;
    IndexCode code = {0};
    uint64_t value = 0;
    for (uint32_t i = 0; i < chunk->count; i++) {
        if (column == COLUMN_TALLY) {
            value = index_decode(&code, &in);
            buffer->tallies[i] = (uint32_t)MIN(value, NO_INDEX);
        } else {
            buffer->column[column][i] = value += unzigzag(cursor_varint(&in));
        }
    }
    if (column == COLUMN_TALLY)
        chunk->tallies = buffer->tallies;
    else
        chunk->column[column] = buffer->column[column];
    return !in.failed;
}

static bool find_span(const Profile *profile, TimeMark *marks, ChunkColumns *chunk) {
    const uint64_t *times = chunk->column[COLUMN_TIME], *weights = chunk->column[COLUMN_WEIGHT];
    const uint32_t *merged = profile->merged_tallies.count ? profile->merged_tallies.at : NULL;
    uint32_t limit = merged ? profile->merged_tallies.count : profile->tallies.count;
    for (uint32_t i = 0; i < profile->events.count; i++)
        marks[i] = event_time_mark(profile, i);
    for (uint32_t i = 0; i < chunk->count; i++) {
        uint32_t tally = chunk->tallies ? chunk->tallies[i] : 0;
        if (tally >= limit)
            return false;
        TimeMark mark = marks[profile->tallies.at[merged ? merged[tally] : tally].event];
        interval_cover(&chunk->span,
                       sample_interval(mark, times ? times[i] : 0, weights ? weights[i] : 0));
    }
    return true;
}

GBytes *format_1_convert_chunk(GBytes *blob, const Profile *profile) {
    g_autoptr(GBytes) plain = expand(blob, CHUNK_VERSION);
    if (!plain)
        return NULL;
    Cursor in = cursor_over_bytes(plain);
    g_autofree ChunkBuffer *buffer = g_new(ChunkBuffer, 1);
    ChunkColumns chunk = {.count = get_index(&in, CHUNK_SAMPLES + 1)};
    for (unsigned column = 0; column < CHUNK_COLUMNS; column++)
        if (!unpack_column(cursor_take(&in, cursor_u32(&in)), column, buffer, &chunk))
            return NULL;
    if (in.failed || !find_span(profile, buffer->marks, &chunk))
        return NULL;
    g_autoptr(GString) scratch = g_string_new(NULL);
    return sample_chunk_pack(&chunk, scratch);
}

GBytes *format_1_convert_first_view(GBytes *blob) {
    g_autoptr(GBytes) json = expand(blob, VIEW_VERSION);
    return json
               ? first_view_pack(VIEW_VERSION, g_bytes_get_data(json, NULL), g_bytes_get_size(json))
               : NULL;
}
