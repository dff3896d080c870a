/*     input ──► records ──┬─► order ──► replay ──► profile      kernel records
 *                         └─► attributes and features           perf's own records
 */
#include "decoder/formats/perf/reader.h"

#include "decoder/formats/perf/file/event_names.h"
#include "decoder/formats/perf/file/machine.h"
#include "decoder/formats/perf/health/diagnosis.h"
#include "decoder/formats/perf/health/groups.h"
#include "decoder/formats/perf/replay/plain_samples.h"
#include "decoder/formats/perf/replay/recording.h"
#include "decoder/formats/perf/stacks/disproved.h"
#include "decoder/formats/perf/stacks/signal_names.h"
#include "decoder/input/unpacking.h"
#include "decoder/model/secrets.h"
#include "decoder/symbols/symbolise.h"

bool perf_recognise(Cursor head) {
    return header_find(head) >= 0;
}

/* Until the events had names, every bpf-output event was assumed to be perf's off-CPU event. This
 * decides again by name. */
static void note_measured_waits(Recording *self) {
    self->replay.off_cpu.measured = false;
    for (uint32_t i = 0; i < self->attrs.list.count; i++)
        self->replay.off_cpu.measured |= attr_measures_waits(&self->attrs.list.at[i]);
}

static void need_features(void *context) {
    Recording *self = context;
    if (self->features_applied)
        return;
    self->features_applied = true;
    header_read_trailer(&self->header, self->input, &self->features);
    features_identify_images(&self->features, &self->images);
    features_name_attrs(&self->features, &self->attrs);
    note_measured_waits(self);
}

static bool try_features(void *context) {
    Recording *self = context;
    bool available = !self->header.is_pipe && source_extent(self->input->source, 0).size;
    if (available)
        need_features(self);
    return available;
}

/* A read far past the end returns only once the input has ended. */
static void wait_for_end_of_input(void *context) {
    Recording *self = context;
    g_autoptr(GString) nothing = g_string_new(NULL);
    window_look_ahead(self->input, INT64_MAX / 2, 1, nothing);
}

/* Adds events in the order of their attributes. A dummy event only carries side-band records, so it
 * gets none. */
static void add_events(Recording *self, uint32_t from) {
    for (uint32_t i = from; i < self->attrs.list.count; i++) {
        Attr *attr = &self->attrs.list.at[i];
        if (attr->has_clock)
            self->images.host.clock = attr->clock;
        self->replay.off_cpu.measured |= attr_measures_waits(attr);
        if (!attr_is_software(attr, SOFTWARE_DUMMY))
            replay_event(&self->replay, attr);
    }
}

static bool add_piped_attr(Recording *self, Cursor body, GError **error) {
    Cursor attr = cursor_take(&body, attr_stated_size(body));
    replay_flush_batch(&self->replay);
    if (!attrs_add(&self->attrs, attr, body, error))
        return false;
    add_events(self, self->attrs.list.count - 1);
    return true;
}

static void update_event(Recording *self, Cursor body) {
    enum {
        UPDATE_NAME = 2
    };
    uint64_t kind = cursor_u64(&body);
    uint32_t attr = attrs_by_id(&self->attrs, cursor_u64(&body));
    if (kind == UPDATE_NAME && attr != NO_INDEX)
        attr_set_name(&self->attrs.list.at[attr], body);
}

static void take_tracing_data(Recording *self, RecordStream *stream) {
    g_autoptr(GString) data = g_string_new(NULL);
    record_stream_take_attached(stream, data);
    features_set(&self->features, FEATURE_TRACING_DATA,
                 cursor_over(data->str, data->len, self->header.big_endian));
}

static bool apply_tool_record(Recording *self, RecordStream *stream, const Record *record,
                              GError **error) {
    Cursor body = record->body;
    switch (record->type) {
    case RECORD_FINISHED_ROUND:
        /* With --tail-synthesize the mappings that every sample needs come last. */
        if (self->has_start_state)
            order_end_round(&self->order);
        break;
    case RECORD_FINISHED_INIT:
        self->has_start_state = true;
        break;
    case RECORD_HEADER_ATTR:
        return !self->header.is_pipe || add_piped_attr(self, body, error);
    case RECORD_HEADER_FEATURE: {
        uint64_t feature = cursor_u64(&body);
        features_set(&self->features, feature, body);
        self->features_applied = false;
        break;
    }
    case RECORD_HEADER_TRACING_DATA:
        take_tracing_data(self, stream);
        break;
    case RECORD_HEADER_BUILD_ID:
        list_build_id(record->misc, body, &self->images);
        break;
    case RECORD_EVENT_UPDATE:
        update_event(self, body);
        break;
    case RECORD_THREAD_MAP:
        scope_read_threads(&self->replay.scope, body);
        break;
    case RECORD_CPU_MAP:
        scope_read_cpus(&self->replay.scope, body);
        break;
    case RECORD_AUXTRACE:
        self->trace_bytes += stream->attached;
        self->has_trace = true;
        break;
    case RECORD_STAT_CONFIG:
    case RECORD_STAT:
        self->has_counts = true;
        break;
    default:
        break;
    }
    return true;
}

static bool read_stream(Recording *self, GError **error) {
    RecordStream stream = recording_stream(self, self->input, self->header.data_end);
    bool ok = true;
    for (Record record; ok && record_stream_next(&stream, &record);) {
        if (replay_wants(record.type))
            recording_queue(self, &record);
        else
            ok = apply_tool_record(self, &stream, &record, error);
        if (ok)
            recording_queue_samples(self, &stream);
    }
    recording_queue_early(self);
    recording_note_end(self, &stream);
    record_stream_clear(&stream);
    return ok;
}

/* A ring is only nearly sorted, so its records stay queued for a round of this many. */
enum {
    RECORDS_PER_ROUND = 1024
};

typedef struct {
    Window window;
    RecordStream stream;
    uint64_t time; /* of its latest record */
} Ring;

static Ring *furthest_behind(Ring *rings, unsigned count) {
    Ring *behind = NULL;
    for (unsigned i = 0; i < count; i++)
        if (rings[i].stream.state == STREAM_OPEN && (!behind || rings[i].time < behind->time))
            behind = &rings[i];
    return behind;
}

static void merge_rings(Recording *recording, Ring *rings, unsigned count) {
    uint64_t safe_time = 0, queued = 0;
    for (Ring *ring; (ring = furthest_behind(rings, count));) {
        if (++queued % RECORDS_PER_ROUND == 0) {
            order_release(&recording->order, safe_time);
            safe_time = ring->time;
        }
        Record record;
        if (record_stream_next(&ring->stream, &record) && replay_wants(record.type)) {
            uint64_t time = recording_queue(recording, &record);
            ring->time = MAX(ring->time, time);
        }
    }
}

/* Queues the records of a `--threads` folder's data.N files, merged by time. Each file is one
 * ring: no header, no rounds, and its own compressed stream. */
static void rings_read(Recording *recording) {
    unsigned count = recording->options->ring_count;
    g_autofree Ring *rings = g_new0(Ring, count);
    for (unsigned i = 0; i < count; i++) {
        window_init(&rings[i].window, recording->options->rings[i], recording->input->block->pool);
        rings[i].stream = recording_stream(recording, &rings[i].window, UINT64_MAX);
    }
    recording->order.reserved_bytes = (size_t)count * 3 * BLOCK_SIZE;
    merge_rings(recording, rings, count);
    for (unsigned i = 0; i < count; i++) {
        recording_note_end(recording, &rings[i].stream);
        if (!recording->input->error)
            window_check(&rings[i].window, &recording->input->error);
        record_stream_clear(&rings[i].stream);
        window_clear(&rings[i].window);
    }
}

static bool has_stack_dumps(const Attrs *attrs) {
    for (uint32_t i = 0; i < attrs->list.count; i++)
        if (attrs->list.at[i].sample_type & SAMPLE_STACK_USER)
            return true;
    return false;
}

static bool read_records(Recording *self, GError **error) {
    self->order = order_make(replay_records, &self->replay, self->input->block->pool);
    self->replay.big_endian = self->header.big_endian;
    if (!read_stream(self, error))
        return false;
    if (self->attrs.list.count)
        rings_read(self);
    if (self->ending == STREAM_TOO_LARGE)
        return check_expanded(UINT64_MAX, self->options->max_expanded, error);
    need_features(self);
    order_flush(&self->order);
    scope_finish(&self->replay.scope, &self->attrs, &self->features, self->header.noted_span);
    replay_finish(&self->replay);
    self->skids = stacks_finish(self->replay.stacks);
    if (has_stack_dumps(&self->attrs)) /* unwind rules affect at most one frame of a call chain */
        cut_disproved_stacks(&self->images);
    return true;
}

static void describe(Recording *self) {
    Profile *profile = self->profile;
    describe_events(&self->attrs, &self->features, profile);
    describe_groups(&self->features, &self->attrs, &self->replay.counters, profile);
    json_object_set_new(profile->details, "machine", describe_machine(&self->features));

    g_autofree char *recorded = features_command(&self->features);
    g_autofree char *command = mask_secrets(recorded);
    g_autofree char *arch = features_text(&self->features, FEATURE_ARCH);
    profile->command = profile_name(profile, command);
    profile_set_wall_clock(profile, features_wall_time(&self->features, profile->first_time));
    profile_add_label(profile, "host", self->images.host.name);
    profile_add_label(profile, "arch", arch);
    profile_add_label(profile, "kernel", self->images.host.release);
}

static bool read_recording(Recording *self, GError **error) {
    if (!header_read(&self->header, self->input, &self->attrs, &self->features, error))
        return false;
    self->input->prefers_mapping = true;
    add_events(self, 0);
    if (!read_records(self, error))
        return false;
    describe(self);
    return diagnose(self, error);
}

bool perf_read(Window *input, const DecodeOptions *options, Profile *profile, GError **error) {
    Recording self = {
        .input = input,
        .options = options,
        .profile = profile,
        .expansion_left = options->max_expanded,
    };
    images_init(&self.images, profile, options->finder);
    self.images.find_index = options->find_index;
    self.images.inflater.create_scratch = options->section_scratch;
    self.images.leaves_addresses = options->leaves_addresses;
    self.images.prefetch_dwarf = options->prefetch_dwarf && !options->skip_inlines;
    replay_init(&self.replay, &self.attrs, &self.images, &self.features,
                (FeatureLoader){need_features, &self, wait_for_end_of_input, try_features},
                options->chunks);
    bool read = read_recording(&self, error);
    if (input->error) /* a failed read looks like truncation, so report the read error */
        g_clear_error(error);
    read = window_check(input, error) && read;

    order_clear(&self.order);
    replay_clear(&self.replay);
    if (read) {
        symbolise(&self.images, options->skip_inlines);
        name_signal_frames(&self.images);
        skids_resolve(&self.skids, &self.images);
    }
    skids_clear(&self.skids);
    images_clear(&self.images);
    features_clear(&self.features);
    attrs_clear(&self.attrs);
    return read;
}
