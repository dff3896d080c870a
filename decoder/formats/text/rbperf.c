/* rbperf's JSON. Frames index one table of strings, and stacks run leaf first:
 *
 *     {"symbols": ["work", "app.rb"],
 *      "samples": [{"stack": [{"method_idx": 0, "file_idx": 1, "lineno": 3}],
 *                   "comm": "ruby", "pid": 812}]}
 *
 * jansson needs eight times a document's size, so it is given one sample at a time. */
#include "decoder/base/error.h"
#include "decoder/formats/common/builder.h"
#include "decoder/formats/text/lines.h"
#include "decoder/formats/text/readers.h"
#include "decoder/model/events.h"

/* A method index that stands for the frames beyond the depth limit. */
#define CUT_METHOD (NO_INDEX - 1)

typedef struct {
    Window *input;
    Builder builder;
    json_t *symbols;
    Vec(Frame) frames; /* by location; `function` and `file` are still indices into the symbols */
    IndexMap locations;
} RbperfReader;

/* Where the document starts, below any banner; NULL if nowhere. */
static const char *find_start(Cursor head) {
    Text rest = {(const char *)head.at, (const char *)head.end};
    for (Text line; text_take_line(&rest, &line);)
        if (text_starts(text_trim(line), "{"))
            return text_trim(line).at;
    return NULL;
}

bool rbperf_recognise(Cursor head) {
    const char *start = text_size(head_text(head)) ? find_start(head) : NULL;
    if (!start)
        return false;
    Text document = {start + 1, (const char *)head.end};
    while (text_size(document) && g_ascii_isspace(*document.at))
        document.at++;
    return text_starts(document, "\"symbols\"") ||
           (text_starts(document, "\"samples\"") && text_find(document, "\"method_idx\""));
}

/* Consumes this character if it is next, past any white space. */
static bool take_char(Window *input, char wanted) {
    while (window_has(input, 1) && g_ascii_isspace(*input->at))
        input->at++;
    return window_size(input) && *input->at == (uint8_t)wanted && window_consume(input, 1, NULL);
}

/* Supplies one byte at a time, so that jansson consumes only one value. */
static size_t supply_byte(void *buffer, G_GNUC_UNUSED size_t room, void *context) {
    Window *input = context;
    if (!window_has(input, 1))
        return 0;
    *(uint8_t *)buffer = *input->at++;
    return 1;
}

static json_t *read_value(Window *input) {
    return json_load_callback(supply_byte, input, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
}

static uint32_t member_number(const json_t *object, const char *key, uint32_t otherwise) {
    const json_t *value = json_object_get(object, key);
    json_int_t number = json_integer_value(value);
    return json_is_integer(value) && number >= 0 && number < INT32_MAX ? (uint32_t)number
                                                                       : otherwise;
}

static bool take_sample(RbperfReader *self, const json_t *sample) {
    Profile *profile = self->builder.profile;
    const json_t *frames = json_object_get(sample, "stack");
    const char *comm = json_string_value(json_object_get(sample, "comm"));
    Tally tally = {.samples = 1, .weight = 1};
    for (size_t i = CLAMP(json_array_size(frames), 1, MAX_STACK_DEPTH); i-- > 0;) {
        const json_t *entry = json_array_get(frames, i);
        Frame frame = {member_number(entry, "method_idx", NO_INDEX),
                       member_number(entry, "file_idx", NO_INDEX),
                       member_number(entry, "lineno", 0)};
        if (i == MAX_STACK_DEPTH - 1)
            frame = (Frame){CUT_METHOD, NO_INDEX};
        uint32_t location = index_map_intern(&self->locations, pair_key(frame.function, frame.file),
                                             frame.line, self->frames.count);
        if (location == self->frames.count) {
            vec_push(&self->frames, frame);
            vec_push(&profile->locations, (Location){0});
        }
        tally.stack = profile_stack(profile, tally.stack, location);
    }
    tally.thread = builder_thread(&self->builder, text_of(comm ? comm : ""),
                                  (int32_t)member_number(sample, "pid", UINT32_MAX), -1);
    if (!json_is_array(frames))
        return false;
    profile_tally(profile, tally);
    builder_advance(&self->builder, tally.samples);
    return true;
}

static bool read_samples(RbperfReader *self) {
    if (!take_char(self->input, '['))
        return false;
    if (take_char(self->input, ']'))
        return true;
    do {
        g_autoptr(json_t) sample = read_value(self->input);
        if (!sample || !take_sample(self, sample))
            return false;
    } while (take_char(self->input, ','));
    return take_char(self->input, ']');
}

static bool read_document(RbperfReader *self) {
    if (!take_char(self->input, '{'))
        return false;
    do {
        g_autoptr(json_t) key = read_value(self->input);
        if (!json_is_string(key) || !take_char(self->input, ':'))
            return false;
        if (g_str_equal(json_string_value(key), "samples")) {
            if (!read_samples(self))
                return false;
            continue;
        }
        g_autoptr(json_t) value = read_value(self->input);
        if (!value)
            return false;
        if (g_str_equal(json_string_value(key), "symbols") && !self->symbols)
            self->symbols = g_steal_pointer(&value);
    } while (take_char(self->input, ','));
    return take_char(self->input, '}');
}

static Text symbol(const RbperfReader *self, uint32_t index) {
    if (index == CUT_METHOD)
        return text_of(TRUNCATED_FUNCTION);
    const json_t *string = json_array_get(self->symbols, index);
    const char *text = json_string_value(string);
    if (!text || g_str_equal(text, "<unknown>"))
        return text_of("");
    /* Limit the length to what a name can store, since one long string may be used many times. */
    return (Text){text, text + MIN(json_string_length(string), (size_t)2 * TEXT_MAX_SIZE)};
}

static void name_locations(RbperfReader *self) {
    for (uint32_t i = 0; i < self->frames.count; i++) {
        const Frame *indices = &self->frames.at[i];
        PrintedFrame printed = {.name = symbol(self, indices->function),
                                .file = symbol(self, indices->file),
                                .line = indices->line};
        Frame frame = builder_frame(&self->builder, &printed);
        profile_set_frames(self->builder.profile, i, &frame, 1);
    }
}

static bool check_result(const RbperfReader *self, bool whole, Profile *profile, GError **error) {
    uint64_t offset = window_offset(self->input), samples = profile_sample_count(profile);
    if (!window_check(self->input, error))
        return false;
    if (!json_is_array(self->symbols) || (!whole && !samples))
        return fail(
            error, ERROR_MALFORMED,
            "the input is not rbperf's JSON, or is cut short or damaged at byte %" G_GUINT64_FORMAT,
            offset);
    if (whole && take_char(self->input, '{'))
        return fail(error, ERROR_MALFORMED,
                    "the input holds more than one JSON document; upload them one at a time");
    if (!whole)
        profile_warn(profile, "truncated", "copy the file again",
                     "the JSON is cut short or damaged at byte %" G_GUINT64_FORMAT
                     "; the %" G_GUINT64_FORMAT " samples before that are kept",
                     offset, samples);
    return samples ||
           fail(error, ERROR_NO_SAMPLES, "rbperf's JSON holds no samples; record for longer");
}

bool rbperf_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    RbperfReader self = {.input = input, .builder = builder_make(profile, options->progress)};
    const char *start = find_start(cursor_over(input->at, window_size(input), false));
    window_consume(input, start ? (uint64_t)(start - (const char *)input->at) : 0, NULL);
    builder_given_event(&self.builder, &options->event, "samples");
    bool whole = read_document(&self);
    name_locations(&self);
    events_finish(profile);
    bool read = check_result(&self, whole, profile, error);
    json_decref(self.symbols);
    vec_clear(&self.frames);
    index_map_clear(&self.locations);
    builder_clear(&self.builder);
    return read;
}
