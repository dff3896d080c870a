#include "decoder/formats/speedscope/file.h"

#include <inttypes.h>
#include <math.h>

#include "decoder/base/error.h"
#include "decoder/formats/json/stream.h"

enum {
    TOP = JSON_FILE + 1,
    EXPORTER,
    OURS,
    OUR_EVENT,
    OUR_UNIT,
    SHARED,
    FRAMES,
    FRAME,
    FRAME_NAME,
    FRAME_FILE,
    FRAME_LINE,
    TRACKS,
    TRACK,
    NAME,
    UNIT,
    START,
    END,
    SAMPLES,
    STACK,
    STACK_FRAME,
    WEIGHTS,
    WEIGHT,
    EVENTS,
    EVENT,
    EVENT_TYPE,
    EVENT_FRAME,
    EVENT_TIME,
    OUR_TRACK,
    OUR_THREAD,
    OUR_COUNTS,
    OUR_COUNT,
};

static const JsonRule rules[] = {
    {JSON_FILE, NULL, TOP, FIELD_OBJECT},
    {TOP, "exporter", EXPORTER, FIELD_STRING},
    {TOP, "stackyard", OURS, FIELD_OBJECT},
    {OURS, "event", OUR_EVENT, FIELD_STRING},
    {OURS, "unit", OUR_UNIT, FIELD_STRING},
    {TOP, "shared", SHARED, FIELD_OBJECT},
    {SHARED, "frames", FRAMES, FIELD_ARRAY, STRONG_EVIDENCE},
    {FRAMES, NULL, FRAME, FIELD_OBJECT},
    {FRAME, "name", FRAME_NAME, FIELD_STRING},
    {FRAME, "file", FRAME_FILE, FIELD_STRING},
    {FRAME, "line", FRAME_LINE, FIELD_NUMBER},
    {TOP, "profiles", TRACKS, FIELD_ARRAY},
    {TRACKS, NULL, TRACK, FIELD_OBJECT},
    {TRACK, "name", NAME, FIELD_STRING},
    {TRACK, "unit", UNIT, FIELD_STRING},
    {TRACK, "startValue", START, FIELD_NUMBER, STRONG_EVIDENCE},
    {TRACK, "endValue", END, FIELD_NUMBER, STRONG_EVIDENCE},
    {TRACK, "samples", SAMPLES, FIELD_ARRAY},
    {SAMPLES, NULL, STACK, FIELD_ARRAY, WEAK_EVIDENCE},
    {STACK, NULL, STACK_FRAME, FIELD_INDEX},
    {TRACK, "weights", WEIGHTS, FIELD_ARRAY, WEAK_EVIDENCE},
    {WEIGHTS, NULL, WEIGHT, FIELD_NUMBER},
    {TRACK, "events", EVENTS, FIELD_ARRAY},
    {EVENTS, NULL, EVENT, FIELD_OBJECT},
    {EVENT, "type", EVENT_TYPE, FIELD_STRING},
    {EVENT, "frame", EVENT_FRAME, FIELD_INDEX, WEAK_EVIDENCE},
    {EVENT, "at", EVENT_TIME, FIELD_NUMBER},
    {TRACK, "stackyard", OUR_TRACK, FIELD_OBJECT},
    {OUR_TRACK, "thread", OUR_THREAD, FIELD_BOOLEAN},
    {OUR_TRACK, "counts", OUR_COUNTS, FIELD_ARRAY},
    {OUR_COUNTS, NULL, OUR_COUNT, FIELD_NUMBER},
    {0},
};

typedef struct {
    enum {
        NO_TYPE,
        OPENS,
        CLOSES
    } type;
    uint32_t frame;   /* NO_INDEX if absent */
    long double time; /* NAN if absent */
} FrameEvent;

/* What is being read. */
typedef struct {
    SpeedscopeFile *file;
    SharedFrame frame;
    Track track;
    FrameEvent event;
    uint32_t open_stack, open_depth; /* of the frames that events have opened */
    long double latest_time;
    Vec(uint32_t) sample; /* its locations, root first */
} Parser;

bool speedscope_file_recognise(Cursor head) {
    return json_identify(head, rules) != JSON_FILE;
}

static bool check_frame_index(uint32_t index, GError **error) {
    return index < MAX_SPEEDSCOPE_FRAMES ||
           fail(error, ERROR_TOO_LARGE, "frame %u is past the limit of %d frames", index,
                MAX_SPEEDSCOPE_FRAMES);
}

static bool find_location(SpeedscopeFile *file, uint32_t index, uint32_t *location,
                          GError **error) {
    Profile *profile = file->builder.profile;
    *location = index_map_intern(&file->location_of_frame, index, 0, profile->locations.count);
    if (*location < profile->locations.count)
        return true;
    vec_push(&profile->locations, (Location){0});
    file->used_frames = MAX(file->used_frames, index + 1);
    return check_frame_index(index, error);
}

/* Only the leafward frames of a deep stack are kept, so the others are dropped in batches. */
static bool add_to_sample(Parser *self, uint32_t index, GError **error) {
    if (self->sample.count == 2 * MAX_STACK_DEPTH) {
        self->sample.count = MAX_STACK_DEPTH;
        memcpy(self->sample.at, self->sample.at + MAX_STACK_DEPTH,
               MAX_STACK_DEPTH * sizeof *self->sample.at);
    }
    uint32_t level = vec_push(&self->sample, 0);
    return find_location(self->file, index, &self->sample.at[level], error);
}

static bool push_stack(Parser *self, uint32_t stack, GError **error) {
    self->track.stack_count++;
    builder_advance(&self->file->builder, 1);
    return queue_push(&self->file->stacks, &stack, error);
}

static bool push_value(Parser *self, const long double *value, GError **error) {
    self->track.value_count++;
    self->track.has_fractions |= *value != rintl(*value);
    return queue_push(&self->file->values, value, error);
}

static bool end_sample(Parser *self, GError **error) {
    Builder *builder = &self->file->builder;
    uint32_t stack = EMPTY_STACK;
    if (self->sample.count) {
        while (self->sample.count)
            builder_push_interned(
                builder, &(InternedFrame){.location = self->sample.at[--self->sample.count]});
        stack = builder_finish_stack(builder);
    }
    return push_stack(self, stack, error);
}

static bool end_event(Parser *self, GError **error) {
    Profile *profile = self->file->builder.profile;
    const FrameEvent *event = &self->event;
    uint32_t location = 0;
    if (!event->type || event->frame == NO_INDEX || isnan(event->time))
        return fail(error, ERROR_MALFORMED, "an event needs `frame`, `at`, and the type O or C");
    if (self->track.value_count && event->time < self->latest_time)
        return fail(error, ERROR_MALFORMED, "an event is earlier than the one before it");
    if (!find_location(self->file, event->frame, &location, error))
        return false;
    if (event->type == OPENS) {
        if (++self->open_depth == MAX_STACK_DEPTH)
            return fail(error, ERROR_TOO_LARGE, "the open frames reach the limit of %d",
                        MAX_STACK_DEPTH);
        self->open_stack = profile_stack(profile, self->open_stack, location);
    } else {
        if (!self->open_depth-- || profile->stacks.at[self->open_stack].location != location)
            return fail(error, ERROR_MALFORMED,
                        "an event closes frame %u, which is not the innermost open one",
                        event->frame);
        self->open_stack = profile->stacks.at[self->open_stack].caller;
    }
    self->latest_time = event->time;
    return push_stack(self, self->open_stack, error) && push_value(self, &event->time, error);
}

static bool end_track(Parser *self, GError **error) {
    const Track *track = &self->track;
    if (track->is_evented == track->is_sampled)
        return fail(error, ERROR_MALFORMED, "a profile needs either samples or events");
    if (track->stack_count != track->value_count)
        return fail(error, ERROR_MALFORMED,
                    "a profile has %" PRIu64 " samples, but %" PRIu64 " weights",
                    track->stack_count, track->value_count);
    if (track->count_count && (track->is_evented || track->count_count != track->stack_count))
        return fail(error, ERROR_MALFORMED, "a profile's counts do not match its samples");
    return vec_push(&self->file->tracks, *track) < MAX_SPEEDSCOPE_PROFILES ||
           fail(error, ERROR_TOO_LARGE, "there are more than %d profiles", MAX_SPEEDSCOPE_PROFILES);
}

static bool begin(void *context, int field, G_GNUC_UNUSED GError **error) {
    Parser *self = context;
    if (field == FRAME)
        self->frame = (SharedFrame){0};
    if (field == EVENT)
        self->event = (FrameEvent){NO_TYPE, NO_INDEX, NAN};
    if (field == TRACK) {
        self->track = (Track){0};
        self->open_stack = self->open_depth = 0;
    }
    return true;
}

static Name *name_for(Parser *self, int field) {
    switch (field) {
    case EXPORTER:
        return &self->file->exporter;
    case OUR_EVENT:
        return &self->file->event;
    case OUR_UNIT:
        return &self->file->unit;
    case FRAME_NAME:
        return &self->frame.name;
    case FRAME_FILE:
        return &self->frame.file;
    case NAME:
        return &self->track.name;
    case UNIT:
        return &self->track.unit;
    default:
        return NULL;
    }
}

static void store_member(Parser *self, int field, const JsonValue *value) {
    Name *name = name_for(self, field);
    if (name)
        *name = builder_name(&self->file->builder, value->text);
    else if (field == FRAME_LINE)
        self->frame.line = value->index;
    else if (field == FRAMES)
        self->file->has_frames = true;
    else if (field == START)
        self->track.start = value->number;
    else if (field == END)
        self->track.end = value->number;
    else if (field == SAMPLES || field == WEIGHTS)
        self->track.is_sampled = true;
    else if (field == EVENTS)
        self->track.is_evented = true;
    else if (field == OUR_THREAD)
        self->track.is_threadless = value->number == 0;
    else if (field == EVENT_TYPE)
        self->event.type = text_is(value->text, "O")   ? OPENS
                           : text_is(value->text, "C") ? CLOSES
                                                       : NO_TYPE;
    else if (field == EVENT_FRAME)
        self->event.frame = value->index;
    else if (field == EVENT_TIME)
        self->event.time = value->number;
}

static bool take(void *context, int field, const JsonValue *value, GError **error) {
    Parser *self = context;
    switch (field) {
    case STACK_FRAME:
        return add_to_sample(self, value->index, error);
    case STACK:
        return end_sample(self, error);
    case WEIGHT:
        return push_value(self, &value->number, error);
    case OUR_COUNT:
        self->track.count_count++;
        return queue_push(&self->file->counts, &value->number, error);
    case EVENT:
        return end_event(self, error);
    case FRAME:
        return check_frame_index(vec_push(&self->file->frames, self->frame), error);
    case TRACK:
        return end_track(self, error);
    default:
        store_member(self, field, value);
        return true;
    }
}

bool speedscope_file_parse(SpeedscopeFile *file, Window *input, const DecodeOptions *options,
                           Profile *profile, GError **error) {
    *file = (SpeedscopeFile){builder_make(profile, options->progress),
                             .stacks = queue_make(&options->scratch, sizeof(uint32_t)),
                             .values = queue_make(&options->scratch, sizeof(long double)),
                             .counts = queue_make(&options->scratch, sizeof(long double))};
    Parser parser = {file};
    bool parsed =
        json_stream(input, &(JsonHandler){rules, begin, take, &parser}, &file->is_cut, error);
    vec_clear(&parser.sample);
    return parsed;
}

void speedscope_file_clear(SpeedscopeFile *file) {
    builder_clear(&file->builder);
    vec_clear(&file->frames);
    index_map_clear(&file->location_of_frame);
    vec_clear(&file->tracks);
    queue_clear(&file->stacks);
    queue_clear(&file->values);
    queue_clear(&file->counts);
}
