/*     input ──► records ──┬─► order ──► replay ──► profile      kernel records
 *                         └─► attributes and features           perf's own records
 */
#include "decoder/perf/reader.h"

#include "decoder/base/error.h"
#include "decoder/perf/diagnosis.h"
#include "decoder/perf/event_names.h"
#include "decoder/profile/events.h"
#include "decoder/symbols/symbolise.h"

bool perf_recognise(Cursor head) {
    return header_find(head) >= 0;
}

static void need_features(void *context) {
    Recording *self = context;
    if (self->features_applied)
        return;
    self->features_applied = true;
    header_read_trailer(&self->header, self->input, &self->features);
    features_identify_images(&self->features, &self->images);
}

/* Adds events in the order of their attributes. A dummy only carries other records. */
static void adopt_attrs(Recording *self, uint32_t from) {
    for (uint32_t i = from; i < self->attrs.list.count; i++) {
        Attr *attr = &self->attrs.list.at[i];
        if (attr->has_clock)
            self->images.host.clock = attr->clock;
        if (!attr_is_software(attr, SOFTWARE_DUMMY))
            replay_event(&self->replay, attr);
    }
}

static bool add_piped_attr(Recording *self, Cursor body, GError **error) {
    Cursor attr = cursor_take(&body, attr_stated_size(body));
    if (!attrs_add(&self->attrs, attr, body, error))
        return false;
    adopt_attrs(self, self->attrs.list.count - 1);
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

static void take_tracing_data(Recording *self) {
    g_autoptr(GString) data = g_string_new(NULL);
    record_stream_take_attached(&self->stream, data);
    features_set(&self->features, FEATURE_TRACING_DATA,
                 cursor_over(data->str, data->len, self->header.big_endian));
}

static bool apply_tool_record(Recording *self, const Record *record, GError **error) {
    Cursor body = record->body;
    switch (record->type) {
    case RECORD_FINISHED_ROUND:
        order_end_round(&self->order);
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
        take_tracing_data(self);
        break;
    case RECORD_HEADER_BUILD_ID:
        list_build_id(record->misc, body, &self->images);
        break;
    case RECORD_EVENT_UPDATE:
        update_event(self, body);
        break;
    default:
        break;
    }
    return true;
}

static void queue_kernel_record(Recording *self, const Record *record) {
    uint32_t attr = attrs_of_record(&self->attrs, record->type, record->body);
    if (record->type == RECORD_SAMPLE && self->options->progress)
        ++*self->options->progress;
    if (G_UNLIKELY(attr == NO_INDEX)) {
        if (record->type == RECORD_SAMPLE || !self->attrs.list.count) {
            self->replay.losses.unreadable++;
            return;
        }
        attr = 0;
    }
    order_add(&self->order, record, attr,
              attr_record_time(&self->attrs.list.at[attr], record->type, record->body));
}

static bool read_records(Recording *self, GError **error) {
    self->stream = (RecordStream){self->input, self->header.data_end, self->header.big_endian,
                                  .expansion_left = &self->expansion_left};
    self->order = (Order){replay_record, &self->replay, self->input->block->pool,
                          .big_endian = self->header.big_endian};
    for (Record record; record_stream_next(&self->stream, &record);) {
        if (replay_wants(record.type))
            queue_kernel_record(self, &record);
        else if (!apply_tool_record(self, &record, error))
            return false;
    }
    if (self->stream.state == STREAM_TOO_LARGE) {
        g_autofree char *limit =
            g_format_size_full(self->options->max_expanded, G_FORMAT_SIZE_IEC_UNITS);
        return fail(error, ERROR_TOO_LARGE,
                    "the recording expands to more than %s (--max-expanded)", limit);
    }
    need_features(self);
    order_flush(&self->order);
    replay_finish(&self->replay);
    return true;
}

static void describe(Recording *self) {
    Profile *profile = self->profile;
    features_name_attrs(&self->features, &self->attrs);
    for (uint32_t i = 0; i < self->attrs.list.count; i++) {
        const Attr *attr = &self->attrs.list.at[i];
        g_autofree char *name = attr_display_name(attr, &self->features);
        if (attr->event == NO_INDEX)
            continue;
        Event *event = &profile->events.at[attr->event];
        event->recorded_name = profile_name(profile, name);
        if (attr_is_software(attr, SOFTWARE_CPU_CLOCK) ||
            attr_is_software(attr, SOFTWARE_TASK_CLOCK))
            event->unit = profile_name(profile, "nanoseconds"); /* whatever `name=` called it */
    }
    events_finish(profile);

    g_autofree char *command = features_command(&self->features);
    g_autofree char *arch = features_text(&self->features, FEATURE_ARCH);
    profile->command = profile_name(profile, command);
    profile->wall_time = features_wall_time(&self->features, profile->first_time);
    profile_add_label(profile, "host", self->images.host.name);
    profile_add_label(profile, "arch", arch);
    profile_add_label(profile, "kernel", self->images.host.release);
}

static bool read_recording(Recording *self, GError **error) {
    if (!header_read(&self->header, self->input, &self->attrs, &self->features, error))
        return false;
    adopt_attrs(self, 0);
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
        .expansion_left = options->max_expanded ? options->max_expanded : UINT64_MAX,
    };
    images_init(&self.images, profile, options->finder);
    replay_init(&self.replay, &self.attrs, &self.images, &self.features,
                (FeatureDemand){need_features, &self}, options->chunks);
    bool read = read_recording(&self, error);
    if (input->error) /* a source that failed looks cut short, which is not the cause */
        g_clear_error(error);
    read = window_check(input, error) && read;

    order_clear(&self.order);
    record_stream_clear(&self.stream);
    replay_clear(&self.replay);
    if (read)
        symbolise(&self.images);
    images_clear(&self.images);
    features_clear(&self.features);
    attrs_clear(&self.attrs);
    return read;
}
