/* The recorded events' attributes (perf_event_attr), which define the layout of every other
 * record. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/base/index_map.h"
#include "decoder/base/vec.h"
#include "decoder/formats/perf/file/records.h"

/* Byte offsets in the body of a plain sample: see plain_sample.h. */
typedef struct {
    uint8_t ip_at;             /* the pid and the tid follow */
    uint8_t cpu_at, period_at; /* 0 if absent */
    uint8_t size;              /* without the call chain's entries; 0 if samples are not plain */
} PlainLayout;

typedef struct {
    uint32_t type;
    uint64_t config, config1, config2;
    uint64_t period; /* of a sample that does not state its own */
    uint64_t sample_type, read_format, branch_sample_type;
    uint64_t user_registers, interrupt_registers; /* masks */
    int32_t clock;
    uint16_t chain_limit; /* the kernel stops a call chain at this many frames */
    uint8_t precision;
    bool inherit, exclude_user, exclude_kernel, by_frequency;
    bool has_trailer, has_clock;
    bool tracks_switches, overwrites;
    bool only_counts;   /* it has neither period nor rate */
    bool no_user_chain; /* the kernel is told to leave out user frames */

    /* Byte offsets in a sample's body, or back from the end of another record; -1 if absent. */
    int8_t id_at, time_at, trailer_id_at, trailer_time_at, trailer_size;
    PlainLayout plain;

    char *name;        /* as the recording gives it, or NULL */
    uint32_t event;    /* its index in the profile; NO_INDEX until it is added there */
    uint8_t wait_role; /* a WaitRole, set at its first sample */
} Attr;

typedef struct {
    Vec(Attr) list;
    IndexMap by_id;
} Attrs;

/* Adds one attribute of any size, and its u64 ids. */
bool attrs_add(Attrs *attrs, Cursor attr, Cursor ids, GError **error);
void attrs_clear(Attrs *attrs);

/* The size that the attribute at `attr` states for itself. */
uint32_t attr_stated_size(Cursor attr);

/* An index into `list`, or NO_INDEX. */
uint32_t attrs_by_id(const Attrs *attrs, uint64_t id);

/* 0 if the field is absent or the record too short for it. */
static inline uint64_t record_field(const Record *record, int in_sample, int in_trailer) {
    const Cursor *body = &record->body;
    size_t size = cursor_left(body);
    if (record->type == RECORD_SAMPLE)
        return in_sample < 0 || size < (size_t)in_sample + 8
                   ? 0
                   : load_u64(body->at + in_sample, body->big_endian);
    return in_trailer < 0 || size < (size_t)in_trailer
               ? 0
               : load_u64(body->end - in_trailer, body->big_endian);
}

/* As attrs_by_id, for the id in a kernel record. */
static inline uint32_t attrs_of_record(const Attrs *attrs, const Record *record) {
    if (attrs->list.count <= 1)
        return attrs->list.count - 1;
    const Attr *first = &attrs->list.at[0];
    return attrs_by_id(attrs, record_field(record, first->id_at, first->trailer_id_at));
}

/* The time of a kernel record; 0 if it has none. */
static inline uint64_t attr_record_time(const Attr *attr, const Record *record) {
    uint64_t time = record_field(record, attr->time_at, attr->trailer_time_at);
    return time == UINT64_MAX ? 0 : time;
}

typedef struct {
    int32_t pid, tid;
    uint32_t cpu_plus_one; /* 0 if not recorded */
} RecordOrigin;

/* Reads the trailer of a record other than a sample. False if it names no thread. */
bool attr_record_origin(const Attr *attr, Cursor body, RecordOrigin *origin);

void attr_set_name(Attr *attr, Cursor name);

static inline bool attr_is_software(const Attr *attr, uint64_t config) {
    return attr->type == TYPE_SOFTWARE && attr->config == config;
}

/* Whether it is the event of `perf record --off-cpu`. An unnamed bpf-output event is assumed to
 * be. */
static inline bool attr_measures_waits(const Attr *attr) {
    return attr_is_software(attr, SOFTWARE_BPF_OUTPUT) &&
           (!attr->name || g_str_has_prefix(attr->name, "offcpu-time"));
}

/* Whether its periods are nanoseconds on the CPU. */
static inline bool attr_is_clock(const Attr *attr) {
    return attr_is_software(attr, SOFTWARE_CPU_CLOCK) ||
           attr_is_software(attr, SOFTWARE_TASK_CLOCK);
}
