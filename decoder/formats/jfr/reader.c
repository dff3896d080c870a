#include "decoder/formats/jfr/reader.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/jfr/health.h"
#include "decoder/model/secrets.h"

enum {
    READABLE_VERSION = 2
};

/* Why some of the file is not read. */
typedef enum {
    FLAW_NONE,
    FLAW_UNFINISHED,
    FLAW_CUT,
    FLAW_DAMAGED,
} Flaw;

static const struct {
    const char *cause, *fix;
} flaws[] = {
    [FLAW_UNFINISHED] = {"is still being written, or its recorder was killed",
                         "stop the recording first, or save it with `jcmd PID JFR.dump`"},
    [FLAW_CUT] = {"is cut short", "copy the file again, and check that the disk was not full"},
    [FLAW_DAMAGED] = {"is damaged", "copy the file again, in binary mode"},
};

typedef struct {
    Window *input;
    Profile *profile;
    JfrSamples *samples;
    GString *bytes;        /* of the current chunk */
    Flaw flaw;             /* the first one */
    uint64_t flawed_chunk; /* its offset in the file */
    bool has_ended;
} JfrFile;

bool jfr_recognise(Cursor head) {
    return cursor_left(&head) >= sizeof JFR_MAGIC &&
           memcmp(head.at, JFR_MAGIC, sizeof JFR_MAGIC) == 0;
}

static void note_flaw(JfrFile *self, Flaw flaw, uint64_t offset) {
    if (self->flaw)
        return;
    self->flaw = flaw;
    self->flawed_chunk = offset;
}

static void cover_chunk(Profile *profile, const JfrHeader *header) {
    if (header->start && header->start <= INT64_MAX &&
        header->duration <= INT64_MAX - header->start)
        profile_cover(profile, (Interval){header->start, header->start + header->duration});
}

static Flaw read_body(JfrFile *self, const JfrHeader *header) {
    GString *bytes = g_string_truncate(self->bytes, 0);
    bool is_cut = !window_consume(self->input, header->size, bytes);
    g_auto(JfrChunk) chunk;
    bool is_usable = jfr_chunk_init(&chunk, header, cursor_over(bytes->str, bytes->len, false));
    if (is_usable)
        jfr_samples_add_chunk(self->samples, &chunk);
    if (is_usable && !chunk.is_partial)
        cover_chunk(self->profile, header);
    if (header->is_open)
        return FLAW_UNFINISHED;
    if (is_cut)
        return FLAW_CUT;
    return is_usable && !chunk.is_partial ? FLAW_NONE : FLAW_DAMAGED;
}

/* A damaged chunk does not end the reading, as long as its size leads to the next. */
static bool read_chunk(JfrFile *self, GError **error) {
    Window *input = self->input;
    uint64_t offset = window_offset(input);
    bool is_cut = !window_has(input, JFR_HEADER_SIZE);
    JfrHeader header;
    self->has_ended = true;
    if (!jfr_header_read(cursor_over(input->at, window_size(input), true), &header)) {
        note_flaw(self, is_cut ? FLAW_CUT : FLAW_DAMAGED, offset);
        return true;
    }
    if (header.major != READABLE_VERSION)
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the JFR file is of version %u.%u, and only version %d is read; record with "
                    "JDK 11 or later, or with async-profiler 2 or later",
                    header.major, header.minor, READABLE_VERSION);
    if (header.size > JFR_MAX_CHUNK_SIZE)
        return fail(error, ERROR_TOO_LARGE,
                    "the JFR chunk at byte %" PRIu64
                    " is larger than %d MiB; record with a smaller "
                    "`maxchunksize`, or async-profiler's `chunksize`",
                    offset, JFR_MAX_CHUNK_SIZE >> 20);
    self->has_ended = header.size <= JFR_HEADER_SIZE;
    note_flaw(self, self->has_ended ? FLAW_UNFINISHED : read_body(self, &header), offset);
    return true;
}

static void describe(JfrFile *self) {
    Profile *profile = self->profile;
    const JfrSurvey *survey = &self->samples->survey;
    profile_set_wall_clock(profile, (int64_t)profile->first_time);
    if (survey->arguments) {
        g_autofree char *recorded = g_strconcat("java ", survey->arguments, NULL);
        g_autofree char *command = mask_secrets(recorded);
        profile->command = profile_name(profile, command);
    }
    if (self->flaw)
        profile_warn(profile, "truncated", flaws[self->flaw].fix,
                     "the JFR chunk at byte %" PRIu64 " %s; %" PRIu64 " samples are kept",
                     self->flawed_chunk, flaws[self->flaw].cause, profile_sample_count(profile));
    jfr_check_health(profile, self->samples);
}

static bool refuse_empty(const JfrFile *self, GError **error) {
    if (self->flaw)
        return fail(error, ERROR_MALFORMED,
                    "the JFR chunk at byte %" PRIu64 " %s, and no sample can be read; %s",
                    self->flawed_chunk, flaws[self->flaw].cause, flaws[self->flaw].fix);
    return fail(
        error, ERROR_NO_SAMPLES,
        "the JFR file holds no samples of CPU time, allocations or waits; record for longer, "
        "under load, and with `settings=profile`");
}

bool jfr_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    g_auto(JfrSamples) samples = jfr_samples_make(profile, options);
    g_autoptr(GString) bytes = g_string_new(NULL);
    JfrFile self = {input, profile, &samples, bytes};
    if (!jfr_recognise(cursor_over(input->at, window_size(input), true)))
        return fail(error, ERROR_MALFORMED, "the input does not start as a JFR file does");
    if (!jfr_labels_read(&samples.labels, options->jfr_labels, error))
        return false;
    while (!self.has_ended && window_has(input, 1))
        if (!read_chunk(&self, error))
            return false;
    if (!window_check(input, error))
        return false;
    jfr_samples_finish(&samples);
    if (samples.has_too_many_events)
        return fail(error, ERROR_MALFORMED, "the JFR file has more than %d events", MAX_EVENTS);
    if (samples.labels.has_too_many)
        return fail(error, ERROR_TOO_LARGE,
                    "a sample has more than %d labels, or there are more than %d different sets "
                    "of them; use fewer and coarser values",
                    MAX_TAGS, MAX_TAG_SETS);
    if (!profile_sample_count(profile) && (self.flaw || !options->is_slice))
        return refuse_empty(&self, error);
    describe(&self);
    return true;
}
