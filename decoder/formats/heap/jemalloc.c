/*     heap_v2/RATE
 *       t*: OBJECTS: BYTES [OBJECTS: BYTES]           in use, and [allocated] with prof_accum
 *       t0: OBJECTS: BYTES [OBJECTS: BYTES] NAME      for each thread
 *     @ 0xLEAF 0xCALLER ...                           for each stack, with its t* and tN lines
 *     MAPPED_LIBRARIES:                               and then /proc/PID/maps */
#include "decoder/formats/heap/jemalloc.h"

#include <inttypes.h>
#include <math.h>

#include "decoder/base/error.h"
#include "decoder/formats/heap/jemalloc_stacks.h"
#include "decoder/formats/text/lines.h"
#include "decoder/model/events.h"

#define FORMAT_NAME "a jemalloc heap profile"

enum {
    ALL_THREADS = -1
};

/* The order of a line's numbers. Each even one counts the samples of its pair. */
typedef enum {
    INUSE_OBJECTS,
    INUSE_SPACE,
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    VALUE_COUNT,
} Value;

typedef struct {
    int32_t thread; /* jemalloc's own number for it, or ALL_THREADS */
    uint64_t values[VALUE_COUNT];
} Counts;

/* What one thread has of one stack, scaled. */
typedef struct {
    uint32_t path, thread;
    uint64_t samples[VALUE_COUNT], weights[VALUE_COUNT];
} Row;

typedef enum {
    IN_BANNER,
    IN_HEADER,
    IN_STACKS,
    IN_MAPPINGS,
} Part;

typedef struct {
    Builder builder;
    Part part;
    uint64_t rate; /* the mean bytes between two samples */
    IndexMap thread_names, row_index;
    JemallocStacks stacks;
    Vec(Row) rows;
    bool has_totals; /* prof_accum was on */
    /* What rounding has left out so far. It goes to the next stack, so that totals are exact. */
    double remainders[VALUE_COUNT];

    uint32_t path; /* of the stack being read; NO_INDEX if its line was unreadable */
    Counts total;
    Vec(Counts) threads;
} Dump;

static bool parse_header(Text line, uint64_t *rate) {
    return text_drop_prefix(&line, "heap_v2/") && text_to_number(line, 10, rate);
}

bool jemalloc_recognise(Cursor head) {
    Text rest = head_text(head), line;
    uint64_t rate = 0;
    for (unsigned banner = 0; banner <= MAX_BANNER_LINES && text_take_line(&rest, &line);) {
        if (parse_header(text_trim(line), &rate))
            return true;
        banner += !is_noise_line(line);
    }
    return false;
}

static bool take_number(Text *line, const char *prefix, const char *suffix, uint64_t *number) {
    Text word = text_take_word(line);
    return text_drop_prefix(&word, prefix) && text_drop_suffix(&word, suffix) &&
           text_to_number(word, 10, number);
}

/* Leaves the thread's name, if any, in `line`. */
static bool parse_counts(Text *line, Counts *counts) {
    uint64_t thread = 0, *values = counts->values;
    bool is_total = text_drop_prefix(line, "t*:");
    if (!is_total && (!take_number(line, "t", ":", &thread) || thread > INT32_MAX))
        return false;
    counts->thread = is_total ? ALL_THREADS : (int32_t)thread;
    return take_number(line, "", ":", &values[INUSE_OBJECTS]) &&
           take_number(line, "", "", &values[INUSE_SPACE]) &&
           take_number(line, "[", ":", &values[ALLOC_OBJECTS]) &&
           take_number(line, "", "]", &values[ALLOC_SPACE]);
}

/* Sampling is a Poisson process over bytes, so an object of size S is seen with the probability
 * 1 - exp(-S / rate). jemalloc writes its counts for this very formula, with S as their mean. */
static double scaled(const Dump *self, const Counts *counts, Value value) {
    double objects = (double)counts->values[value & ~1U], bytes = (double)counts->values[value | 1];
    bool is_sampled = self->rate && objects > 0 && bytes > 0;
    return (double)counts->values[value] /
           (is_sampled ? -expm1(-bytes / objects / (double)self->rate) : 1);
}

static Row *row_of(Dump *self, int32_t number) {
    Name comm = index_map_find(&self->thread_names, (uint32_t)number, 0);
    uint32_t thread = profile_thread(self->builder.profile,
                                     (Thread){-1, number, comm == NO_INDEX ? NO_NAME : comm});
    uint32_t index = index_map_intern(&self->row_index, self->path, thread, self->rows.count);
    if (index == self->rows.count)
        vec_push(&self->rows, (Row){self->path, thread});
    return &self->rows.at[index];
}

static void add_to_row(Dump *self, const Counts *counts, Value value, uint64_t weight) {
    if (!weight)
        return;
    Row *row = row_of(self, counts->thread);
    uint64_t samples = MAX(counts->values[value & ~1U], 1);
    self->builder.profile->overflowed |=
        __builtin_add_overflow(row->weights[value], weight, &row->weights[value]) ||
        __builtin_add_overflow(row->samples[value], samples, &row->samples[value]);
    self->has_totals |= value >= ALLOC_OBJECTS;
}

/* The threads' lines, scaled one by one, do not quite add up to the stack's line, which is what
 * jeprof reports. So that is shared out in their proportions. */
static void share_among_threads(Dump *self, Value value) {
    double total = scaled(self, &self->total, value), sum = 0, so_far = 0;
    self->builder.profile->overflowed |= total >= 0x1p63;
    if (total == 0 || total >= 0x1p63)
        return;
    total += self->remainders[value];
    self->remainders[value] = total - round(total);
    for (uint32_t i = 0; i < self->threads.count; i++)
        sum += scaled(self, &self->threads.at[i], value);
    uint64_t given = 0;
    for (uint32_t i = 0; sum > 0 && i < self->threads.count; i++) {
        so_far += scaled(self, &self->threads.at[i], value);
        uint64_t due = (uint64_t)llround(total * (so_far / sum));
        add_to_row(self, &self->threads.at[i], value, due - given);
        given = due;
    }
    add_to_row(self, &self->total, value, (uint64_t)llround(total) - given);
}

static void end_stack(Dump *self) {
    for (Value value = 0; self->part == IN_STACKS && value < VALUE_COUNT; value++)
        share_among_threads(self, value);
    self->total = (Counts){ALL_THREADS};
    self->threads.count = 0;
}

static bool read_counts(Dump *self, Text line) {
    Counts counts;
    if (!parse_counts(&line, &counts))
        return false;
    if (self->part == IN_HEADER) {
        if (counts.thread != ALL_THREADS)
            index_map_intern(&self->thread_names, (uint32_t)counts.thread, 0,
                             builder_name(&self->builder, line));
        return true;
    }
    if (self->path == NO_INDEX)
        return false;
    if (counts.thread != ALL_THREADS) {
        vec_push(&self->threads, counts);
        return true;
    }
    /* Further totals are those of a stack whose own line was lost. */
    if (self->threads.count || self->total.values[INUSE_SPACE] || self->total.values[ALLOC_SPACE]) {
        end_stack(self);
        self->path = NO_INDEX;
        return false;
    }
    self->total = counts;
    builder_advance(&self->builder, 1);
    return true;
}

static bool read_line(Dump *self, Text line) {
    if (self->part == IN_BANNER) {
        self->part = parse_header(line, &self->rate) ? IN_HEADER : IN_BANNER;
        return self->part == IN_HEADER;
    }
    if (self->part == IN_MAPPINGS)
        return jemalloc_stacks_add_mapping(&self->stacks, &self->builder, line);
    if (text_is(line, "MAPPED_LIBRARIES:")) {
        end_stack(self);
        self->part = IN_MAPPINGS;
        return true;
    }
    if (!text_drop_prefix(&line, "@"))
        return read_counts(self, line);
    end_stack(self);
    self->part = IN_STACKS;
    self->path = jemalloc_stacks_add_path(&self->stacks, line);
    return self->path != NO_INDEX;
}

static bool read_lines(Dump *self, Lines *lines, GError **error) {
    uint64_t rate = 0;
    for (Text line; lines_next(lines, &line);) {
        line = text_trim(line);
        if (self->part != IN_BANNER && parse_header(line, &rate))
            return fail(error, ERROR_MALFORMED,
                        "a second jemalloc heap profile starts at line %" PRIu64
                        "; upload them one at a time",
                        lines->number);
        if (is_noise_line(line))
            continue;
        bool parsed = read_line(self, line);
        if (!parsed && lines->is_unterminated)
            lines->is_cut = true;
        else
            lines_count(lines, parsed);
    }
    if (!window_check(lines->input, error))
        return false;
    if (self->part == IN_BANNER)
        return fail(error, ERROR_MALFORMED,
                    "the input is not " FORMAT_NAME ", which starts with \"heap_v2/\"");
    if (self->part != IN_MAPPINGS)
        return fail(error, ERROR_MALFORMED,
                    "the jemalloc heap profile is cut short at line %" PRIu64
                    ", before MAPPED_LIBRARIES, without which no address can be named; copy the "
                    "file again",
                    lines->number);
    return self->rows.count || lines->skipped || self->builder.profile->overflowed ||
           fail(error, ERROR_NO_SAMPLES,
                "the jemalloc heap profile holds no sampled allocation; sample more often with a "
                "lower lg_prof_sample, or count freed memory too with prof_accum:true");
}

static void add_events(Dump *self) {
    static const char *const names[VALUE_COUNT] = {"inuse_objects", "inuse_space", "alloc_objects",
                                                   "alloc_space"};
    for (Value value = 0; value < (self->has_totals ? VALUE_COUNT : ALLOC_OBJECTS); value++) {
        bool is_space = value & 1;
        builder_event(&self->builder, text_of(names[value]), NULL, is_space ? "bytes" : "count");
        self->builder.profile->events.at[value].period = is_space ? self->rate : 0;
    }
}

static void add_tallies(Dump *self, const DecodeOptions *options) {
    Profile *profile = self->builder.profile;
    g_autofree uint32_t *stacks = jemalloc_stacks_finish(&self->stacks, &self->builder, options);
    add_events(self);
    for (uint32_t i = 0; i < self->rows.count; i++) {
        const Row *row = &self->rows.at[i];
        uint32_t stack = row->path ? stacks[row->path] : builder_finish_stack(&self->builder);
        for (Value value = 0; value < VALUE_COUNT; value++)
            if (row->weights[value])
                profile_tally(profile, (Tally){value, row->thread, stack, NO_TAGS,
                                               row->samples[value], row->weights[value]});
    }
    events_finish(profile);
    if (profile->events.at[INUSE_SPACE].samples)
        profile->default_event = INUSE_SPACE;
    else if (self->has_totals && profile->events.at[ALLOC_SPACE].samples)
        profile->default_event = ALLOC_SPACE;
}

bool jemalloc_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    g_auto(Lines) lines;
    lines_init(&lines, input, options);
    Dump self = {builder_make(profile, options->progress)};
    bool read = read_lines(&self, &lines, error);
    if (read && !profile->overflowed) {
        add_tallies(&self, options);
        lines.is_cut |= self.stacks.has_unmapped && !self.stacks.has_main_stack;
        read = lines_finish(&lines, profile, FORMAT_NAME, error);
    }
    builder_clear(&self.builder);
    jemalloc_stacks_clear(&self.stacks);
    index_map_clear(&self.thread_names);
    index_map_clear(&self.row_index);
    vec_clear(&self.rows);
    vec_clear(&self.threads);
    return read;
}
