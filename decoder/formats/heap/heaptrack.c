/* A line is a record: a letter, then fields in hex. heaptrack_stacks.h describes s, i and t.
 *
 *     v RELEASE [FILE_VERSION]
 *     X COMMAND
 *     I PAGE_SIZE PAGES
 *     a SIZE TRACE        a kind of allocation; kinds are numbered from 0
 *     + KIND              an allocation; in file version 0, `+ SIZE TRACE POINTER`
 *     - KIND              a free; in file version 0, `- POINTER`
 *     c MILLISECONDS      the time, every 10 ms and at exit
 *     R PAGES             the resident size, after each time
 *     # ips: COUNT        the last line
 *
 * A raw file has x and m records, for the program and its mappings, and no s or i. */
#include "decoder/formats/heap/heaptrack.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/heap/heap_replay.h"
#include "decoder/formats/heap/heaptrack_stacks.h"
#include "decoder/formats/text/lines.h"
#include "decoder/model/health/warnings.h"
#include "decoder/model/secrets.h"

enum {
    NEWEST_FILE_VERSION = 3,
    RELEASE_OF_VERSION_1 = 0x10200, /* which gave no file version */
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

typedef struct {
    uint64_t size, live;
    uint32_t stack;
    bool is_truncated;
} Kind;

typedef struct {
    Lines lines;
    HeaptrackStacks stacks;
    HeapReplay *replay;
    GError *refusal;
    uint64_t version;
    GString *command;
    Vec(Kind) kinds;
    IndexMap kind_of_pointer; /* in file version 0, where each pointer is a kind */
    uint64_t allocations, truncated_allocations;
    char latest_letter;
    bool has_started, in_command, has_resident_sizes, has_ended, is_damaged;
} HeaptrackReader;

/* 0 if the line is not shaped like a record. */
static inline char split_record(Text line, Text *fields) {
    size_t size = text_size(line);
    *fields = (Text){line.at + MIN(size, 2), line.end};
    if (size == 1 || (size > 1 && line.at[1] == ' '))
        return *line.at;
    return 0;
}

static bool parse_version(Text fields, uint64_t *version) {
    uint64_t release = 0;
    if (!heaptrack_take_number(&fields, &release))
        return false;
    *version = release == RELEASE_OF_VERSION_1;
    return !text_size(fields) || text_to_number(fields, 16, version);
}

static bool read_version(HeaptrackReader *self, Text fields) {
    if (!parse_version(fields, &self->version))
        return false;
    return self->version <= NEWEST_FILE_VERSION ||
           fail(&self->refusal, ERROR_UNKNOWN_FORMAT,
                "the input is heaptrack's file version %" PRIu64 ", and stackyard reads up to %d; "
                "make folded stacks with `heaptrack_print --flamegraph-cost-type peak -F OUT "
                "FILE`, and upload those with `_event=peak_space`",
                self->version, NEWEST_FILE_VERSION);
}

static bool refuse_raw(HeaptrackReader *self) {
    return fail(&self->refusal, ERROR_UNKNOWN_FORMAT,
                "the input is a raw heaptrack file, which has no function names; on the machine "
                "that recorded it, run `zstd -dcf FILE | "
                "/usr/lib/heaptrack/libexec/heaptrack_interpret | zstd >OUT.zst`, and upload that");
}

static bool refuse_second_run(HeaptrackReader *self) {
    return fail(&self->refusal, ERROR_MALFORMED,
                "a second heaptrack recording starts at line %" PRIu64
                "; upload them one at a time",
                self->lines.number);
}

/* Arguments may hold newlines, so from version 2 on the command lasts until the I record. */
static void continue_command(HeaptrackReader *self, Text line) {
    Text fields;
    uint64_t number = 0;
    if (split_record(line, &fields) == 'I' && heaptrack_take_number(&fields, &number) &&
        text_is_number(fields, 16))
        self->in_command = false;
    else if (self->command->len < TEXT_MAX_SIZE && text_size(line))
        g_string_append_len(g_string_append(self->command, self->command->len ? " " : ""), line.at,
                            (gssize)MIN(text_size(line), TEXT_MAX_SIZE));
}

static bool read_command(HeaptrackReader *self, Text fields) {
    if (self->command->len)
        return refuse_second_run(self);
    continue_command(self, fields);
    self->in_command = self->version >= 2;
    return true;
}

static bool read_string(HeaptrackReader *self, Text fields) {
    uint64_t size = 0;
    if (self->version >= 3 && !heaptrack_take_number(&fields, &size))
        return false;
    heaptrack_add_string(&self->stacks, fields);
    return true;
}

static bool take_kind(HeaptrackReader *self, Text *fields, Kind *kind) {
    uint64_t trace = 0;
    if (!heaptrack_take_number(fields, &kind->size) || !heaptrack_take_number(fields, &trace))
        return false;
    kind->stack = heaptrack_stack(&self->stacks, trace, &kind->is_truncated);
    return kind->stack != NO_INDEX;
}

static bool read_kind(HeaptrackReader *self, Text fields) {
    Kind kind = {0};
    if (!take_kind(self, &fields, &kind))
        return false;
    vec_push(&self->kinds, kind);
    return true;
}

static bool allocate(HeaptrackReader *self, uint64_t index) {
    Kind *kind = index < self->kinds.count ? &self->kinds.at[index] : NULL;
    if (!kind || !heap_replay_allocate(self->replay, kind->stack, kind->size))
        return false;
    kind->live++;
    self->allocations++;
    self->truncated_allocations += kind->is_truncated;
    return true;
}

static bool release(HeaptrackReader *self, uint64_t index) {
    Kind *kind = index < self->kinds.count ? &self->kinds.at[index] : NULL;
    if (!kind || !kind->live)
        return false;
    kind->live--;
    heap_replay_release(self->replay, kind->stack, kind->size);
    return true;
}

static bool allocate_pointer(HeaptrackReader *self, Text fields) {
    Kind kind = {0};
    uint64_t pointer = 0;
    if (!take_kind(self, &fields, &kind) || !heaptrack_take_number(&fields, &pointer))
        return false;
    uint32_t index = index_map_intern(&self->kind_of_pointer, pointer, 0, self->kinds.count);
    vec_extend(&self->kinds, index + 1);
    self->kinds.at[index] = kind;
    return allocate(self, index);
}

/* A pointer is unknown if it was allocated before heaptrack attached. */
static bool release_pointer(HeaptrackReader *self, uint64_t pointer) {
    release(self, index_map_find(&self->kind_of_pointer, pointer, 0));
    return true;
}

static bool read_time(HeaptrackReader *self, Text fields) {
    uint64_t milliseconds = 0;
    if (!heaptrack_take_number(&fields, &milliseconds) ||
        milliseconds > INT64_MAX / NANOSECONDS_PER_MILLISECOND)
        return false;
    heap_replay_set_time(self->replay, milliseconds * NANOSECONDS_PER_MILLISECOND);
    return true;
}

/* False if the record is damaged or refused. */
static bool read_record(HeaptrackReader *self, char letter, Text fields) {
    uint64_t number = 0;
    switch (letter) {
    case '+':
        return self->version ? heaptrack_take_number(&fields, &number) && allocate(self, number)
                             : allocate_pointer(self, fields);
    case '-':
        return heaptrack_take_number(&fields, &number) &&
               (self->version ? release(self, number) : release_pointer(self, number));
    case 'a':
        return read_kind(self, fields);
    case 't':
        return heaptrack_add_trace(&self->stacks, fields);
    case 'i':
        return heaptrack_add_address(&self->stacks, fields);
    case 's':
        return read_string(self, fields);
    case 'c':
        return read_time(self, fields);
    case 'R':
        return self->has_resident_sizes = true;
    case 'v':
        return self->has_started ? refuse_second_run(self) : read_version(self, fields);
    case 'X':
        return read_command(self, fields);
    case 'x':
    case 'm':
        return refuse_raw(self);
    default: /* A says that heaptrack attached, and S is a rule that hides a leak */
        return letter == 'I' || letter == 'A' || letter == 'S';
    }
}

static bool is_first_record(char letter, Text fields) {
    uint64_t version = 0;
    return letter == 'X' || letter == 'x' || (letter == 'v' && parse_version(fields, &version));
}

static bool read_line(HeaptrackReader *self, Text line) {
    Text fields;
    char letter = split_record(line, &fields);
    if (G_UNLIKELY(self->in_command)) {
        continue_command(self, line);
        return true;
    }
    if (G_UNLIKELY(letter == '#' || !letter)) {
        self->has_ended |= text_starts(line, "# ips:");
        return letter || !self->has_started || self->has_ended || !text_size(text_trim(line)) ||
               self->lines.is_unterminated;
    }
    if (G_UNLIKELY(self->lines.is_unterminated ||
                   (!self->has_started && !is_first_record(letter, fields))))
        return true;
    bool read = read_record(self, letter, fields);
    self->has_started = true;
    self->has_ended = false;
    self->latest_letter = letter;
    return read;
}

/* Rows are numbered by their order, so nothing after a lost line can be trusted. */
static void read_lines(HeaptrackReader *self, uint64_t *progress) {
    uint64_t before = progress ? *progress : 0;
    for (Text line; !self->is_damaged && lines_next(&self->lines, &line);) {
        self->is_damaged = self->lines.skipped || !read_line(self, line);
        if (progress)
            *progress = before + self->allocations;
    }
}

/* From version 3 on, the last thing that a program writes as it exits is a time and its size. */
static bool has_exited(const HeaptrackReader *self) {
    return self->version < 3 || self->latest_letter == (self->has_resident_sizes ? 'R' : 'c');
}

#define NOT_LEAKS                                                                                  \
    "inuse_space and inuse_objects are what was not yet freed at that point, and need not be "     \
    "leaks; the peak may have come later"

static void warn(const HeaptrackReader *self, Profile *profile) {
    if (self->is_damaged || !self->has_ended)
        profile_warn(
            profile, "truncated",
            "copy the file again once heaptrack has finished, and check that the disk was "
            "not full",
            "the file is %s at line %" PRIu64 ", after %" PRIu64 " allocations: " NOT_LEAKS,
            self->is_damaged ? "damaged" : "cut short", self->lines.number, self->allocations);
    else if (!has_exited(self))
        profile_warn(profile, "truncated", "let the program return from main, or call exit",
                     "the recording stops before the program's exit, as when that is killed or "
                     "crashes: " NOT_LEAKS);
    if (is_worth_a_warning(self->truncated_allocations, self->allocations))
        profile_warn(profile, "deep-stacks",
                     "invert the graph, or use the table of functions, to see who allocates",
                     "%s of allocations have a stack that reaches heaptrack's limit of about 60 "
                     "frames; its leafward part hangs under [truncated]",
                     percent_of(self->truncated_allocations, self->allocations).text);
}

static bool finish(HeaptrackReader *self, Profile *profile, GError **error) {
    if (!window_check(self->lines.input, error))
        return false;
    if (self->refusal) {
        g_propagate_error(error, self->refusal);
        self->refusal = NULL;
        return false;
    }
    if (!self->allocations && (self->is_damaged || !self->has_ended))
        return fail(error, ERROR_MALFORMED,
                    "the input was read as heaptrack's, but is %s at line %" PRIu64
                    ", before any allocation; copy the file again",
                    self->is_damaged ? "damaged" : "cut short", self->lines.number);
    if (!self->allocations)
        return fail(error, ERROR_NO_SAMPLES,
                    "heaptrack recorded no allocations: the program made none, was killed early, "
                    "is linked statically, or is a script that started the real program");
    heap_replay_finish(self->replay);
    g_autofree char *command = mask_secrets(self->command->str);
    profile->command = profile_name(profile, command);
    warn(self, profile);
    return true;
}

bool heaptrack_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    g_autoptr(GString) command = g_string_new(NULL);
    HeaptrackReader self = {.command = command};
    lines_init(&self.lines, input, options);
    heaptrack_stacks_init(&self.stacks, profile);
    self.replay = heap_replay_new(&self.stacks.builder, options->chunks);
    read_lines(&self, options->progress);
    bool read = finish(&self, profile, error);
    g_clear_error(&self.refusal);
    heap_replay_free(self.replay);
    heaptrack_stacks_clear(&self.stacks);
    vec_clear(&self.kinds);
    index_map_clear(&self.kind_of_pointer);
    lines_clear(&self.lines);
    return read;
}

/* A file starts with its version and the program. The oldest have no version, and the file of a
 * program that wrote nothing has only the counts at the end. */
bool heaptrack_recognise(Cursor head) {
    Text rest = head_text(head), line, fields, previous = text_of(""), unused;
    for (unsigned i = 0; i < MAX_BANNER_LINES + 2 && text_take_line(&rest, &line);) {
        if (!text_size(text_trim(line)))
            continue;
        char first = split_record(previous, &fields), second = split_record(line, &unused);
        if (first == 'v' && is_first_record(first, fields) && (second == 'X' || second == 'x'))
            return true;
        if (i == 1 && first == 'X' && (second == 's' || second == 'A') && text_find(rest, "\nt "))
            return true;
        if (i == 1 && text_is(previous, "# strings: 0") && text_is(line, "# ips: 0"))
            return true;
        previous = line;
        i++;
    }
    return false;
}
