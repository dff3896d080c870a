/* Turns the profiles of a speedscope file into events and samples. */
#include "decoder/formats/speedscope/reader.h"

#include <math.h>

#include "decoder/base/error.h"
#include "decoder/formats/json/outcome.h"
#include "decoder/formats/speedscope/naming.h"

#define WHAT "speedscope file"

enum {
    /* A sample is an instant, so a long call in an evented profile is cut into pieces. This many
     * make up the file's span of time, or fewer if it has very many profiles. */
    SLICES = 1000,
    SLICES_IN_FILE = 1000000,
};

typedef struct {
    const char *name; /* in the file */
    const char *event, *unit;
    double scale;
} Measure;

/* The file does not say whether its time is CPU time or wall time. */
static const Measure measures[] = {
    {"none", "samples", "count", 1},
    {"bytes", "bytes", "bytes", 1},
    {"nanoseconds", "time", "nanoseconds", 1},
    {"microseconds", "time", "nanoseconds", 1e3},
    {"milliseconds", "time", "nanoseconds", 1e6},
    {"seconds", "time", "nanoseconds", 1e9},
};

/* Weights are whole numbers, so fractions without a unit need a smaller one. */
static const Measure fractional = {"none", "weight", "millionths", 1e6};

typedef struct {
    SpeedscopeFile *file;
    Profile *profile;
    const GivenEvent *given;
    bool has_fractional_counts;
    SampleWriter *writer; /* NULL unless the samples have times */
    long double origin;   /* the earliest start, in nanoseconds */
    unsigned slices;
    uint64_t slice; /* its length; 0 if calls are not cut */

    /* Of the track being added. */
    Measure measure;
    uint32_t event, thread;
} Sampler;

bool speedscope_recognise(Cursor head) {
    return speedscope_file_recognise(head);
}

static const Measure *listed_measure(const Profile *profile, const Track *track) {
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        if (g_str_equal(measures[i].name,
                        track->unit ? profile_text(profile, track->unit) : "none"))
            return &measures[i];
    return NULL;
}

/* py-spy leaves out the samples of idle threads, and starts every thread at 0. rbspy weighs a
 * sample by the time since the last one of any process. Our own export holds sums. */
static bool keeps_times(const SpeedscopeFile *file) {
    return !is_exported_by(file, "py-spy@") && !is_exported_by(file, "stackyard@") &&
           !(is_exported_by(file, "rbspy@") && file->tracks.count > 1);
}

/* Checks the units, and starts the sample writer if every profile has times. */
static bool survey_tracks(Sampler *self, ChunkSink chunks, GError **error) {
    bool has_times = keeps_times(self->file);
    long double end = -INFINITY;
    self->origin = INFINITY;
    for (uint32_t i = 0; i < self->file->tracks.count; i++) {
        const Track *track = &self->file->tracks.at[i];
        const Measure *measure = listed_measure(self->profile, track);
        if (!measure)
            return fail(error, ERROR_MALFORMED,
                        "the " WHAT " has the unit `%s`; it must be none, bytes, seconds, "
                        "milliseconds, microseconds or nanoseconds",
                        profile_text(self->profile, track->unit));
        has_times &= g_str_equal(measure->event, "time");
        self->has_fractional_counts |= track->has_fractions && g_str_equal(measure->name, "none");
        self->origin = MIN(self->origin, track->start * measure->scale);
        end = MAX(end, track->end * measure->scale);
    }
    if (has_times) {
        self->writer = sample_writer_new(self->profile, chunks);
        self->slices = MIN(SLICES, SLICES_IN_FILE / self->file->tracks.count);
        self->slice = (uint64_t)CLAMP(ceill((end - self->origin) / self->slices), 0, 0x1p62);
    }
    return true;
}

static bool to_whole(long double number, uint64_t *whole, GError **error) {
    number = rintl(number);
    if (!(number >= 0 && number < 0x1p63))
        return fail(error, ERROR_MALFORMED,
                    "the " WHAT " has a weight or a time that is negative or too large");
    *whole = (uint64_t)number;
    return true;
}

/* An empty stack is a gap. `time` is from the origin. */
static void add_sample(Sampler *self, uint32_t stack, uint64_t time, uint64_t weight,
                       uint64_t samples) {
    if (stack == EMPTY_STACK || !(weight || samples))
        return;
    if (self->writer)
        sample_writer_add(self->writer, self->event, self->thread, whole_stack(stack),
                          &(Sample){{[COLUMN_TIME] = time + 1, [COLUMN_WEIGHT] = weight}});
    else
        profile_tally(self->profile, (Tally){self->event, self->thread, stack,
                                             .samples = MAX(samples, 1), .weight = weight});
}

/* Counts without a unit are samples, as in folded stacks. */
static uint64_t samples_in(const Sampler *self, uint64_t weight) {
    return g_str_equal(self->measure.event, "samples") ? weight : 1;
}

/* To py-spy, an empty stack is no gap: the thread ran, as while the interpreter starts. */
static uint32_t stack_without_python(Sampler *self) {
    builder_push(&self->file->builder, &(PrintedFrame){text_of("[no Python frame]")});
    return builder_finish_stack(&self->file->builder);
}

static bool add_samples(Sampler *self, const Track *track, GError **error) {
    SpeedscopeFile *file = self->file;
    bool is_py_spy = is_exported_by(file, "py-spy@");
    uint64_t time = 0;
    if (self->writer && !to_whole(track->start * self->measure.scale - self->origin, &time, error))
        return false;
    for (uint64_t i = 0; i < track->stack_count; i++) {
        uint32_t stack = 0;
        long double value = 0;
        uint64_t weight = 0;
        if (!queue_pop(&file->stacks, &stack, error) || !queue_pop(&file->values, &value, error) ||
            !to_whole(value * self->measure.scale, &weight, error))
            return false;
        uint64_t samples = samples_in(self, weight);
        if (track->count_count &&
            !(queue_pop(&file->counts, &value, error) && to_whole(value, &samples, error)))
            return false;
        if (is_py_spy) { /* each of its weights is the period */
            self->profile->events.at[self->event].period = weight;
            stack = stack == EMPTY_STACK ? stack_without_python(self) : stack;
        }
        add_sample(self, stack, time, weight, samples);
        if (self->writer && !to_whole((long double)time + weight, &time, error))
            return false;
    }
    return true;
}

/* `*slices_left` bounds the work where the events lie outside the file's start and end. */
static void add_interval(Sampler *self, uint32_t stack, Interval interval, unsigned *slices_left) {
    for (; self->slice && *slices_left && interval.end - interval.start > self->slice &&
           stack != EMPTY_STACK;
         --*slices_left) {
        add_sample(self, stack, interval.start, self->slice, 1);
        interval.start += self->slice;
    }
    uint64_t weight = interval.end - interval.start;
    if (weight)
        add_sample(self, stack, interval.start, weight, samples_in(self, weight));
}

/* Times are rounded, not durations, so that the parts of a call add up to the whole. */
static bool add_events(Sampler *self, const Track *track, GError **error) {
    long double origin = self->writer ? self->origin : track->start * self->measure.scale;
    unsigned slices_left = self->slices;
    uint32_t stack = EMPTY_STACK;
    Interval interval = {0};
    for (uint64_t i = 0; i < track->stack_count; i++) {
        long double time = 0;
        if (!queue_pop(&self->file->values, &time, error))
            return false;
        if (time < track->start)
            return fail(error, ERROR_MALFORMED,
                        "the " WHAT " has an event before its profile's startValue");
        if (!to_whole(time * self->measure.scale - origin, &interval.end, error))
            return false;
        add_interval(self, stack, interval, &slices_left);
        interval.start = interval.end;
        if (!queue_pop(&self->file->stacks, &stack, error))
            return false;
    }
    long double end = track->end * self->measure.scale - origin;
    if (end > interval.start && !to_whole(end, &interval.end, error))
        return false;
    add_interval(self, stack, interval, &slices_left); /* frames that were never closed */
    return true;
}

static Measure measure_of(const Sampler *self, const Track *track) {
    const Profile *profile = self->profile;
    const SpeedscopeFile *file = self->file;
    const Measure *measure = listed_measure(profile, track);
    if (file->event && file->unit && is_exported_by(file, "stackyard@"))
        return (Measure){measure->name, profile_text(profile, file->event),
                         profile_text(profile, file->unit), 1};
    bool has_unit = !g_str_equal(measure->name, "none");
    Measure chosen = self->has_fractional_counts && !has_unit ? fractional : *measure;
    if (*self->given->name) {
        chosen.event = self->given->name;
        chosen.unit = has_unit || self->has_fractional_counts ? chosen.unit : self->given->unit;
    }
    return chosen;
}

static bool add_tracks(SpeedscopeFile *file, const DecodeOptions *options, GError **error) {
    Sampler self = {file, file->builder.profile, &options->event};
    if (!survey_tracks(&self, options->chunks, error))
        return false;
    g_autoptr(SampleWriter) writer = self.writer;
    for (uint32_t i = 0; i < file->tracks.count; i++) {
        const Track *track = &file->tracks.at[i];
        if (!track->stack_count)
            continue;
        self.measure = measure_of(&self, track);
        self.event =
            builder_event(&file->builder, text_of(given_event_recorded_name(self.measure.event)),
                          self.measure.event, self.measure.unit);
        if (*self.given->name && !g_str_equal(self.measure.unit, self.given->unit))
            return fail(error, ERROR_BAD_PARAMETER,
                        "this speedscope file's values are read as %s, so its `_unit` cannot be %s",
                        self.measure.unit, self.given->unit);
        self.thread = speedscope_thread(file, track);
        if (!(track->is_evented ? add_events : add_samples)(&self, track, error))
            return false;
    }
    if (writer)
        sample_writer_finish(writer);
    return true;
}

bool speedscope_read(Window *input, const DecodeOptions *options, Profile *profile,
                     GError **error) {
    g_auto(SpeedscopeFile) file;
    if (!speedscope_file_parse(&file, input, options, profile, error))
        return false;
    if (!file.has_frames)
        return json_fail_without(WHAT, "frames", file.is_cut, error);
    return speedscope_name_locations(&file, error) &&
           (!file.tracks.count || add_tracks(&file, options, error)) &&
           json_finish(profile, WHAT, file.is_cut, "record for longer", error);
}
