#include "decoder/formats/perf/file/attr.h"

#include "decoder/base/error.h"
#include "decoder/model/profile.h"

enum {
    FIRST_ATTR_SIZE = 64,
    KNOWN_ATTR_SIZE = 112,
    USUAL_CHAIN_LIMIT = 127 /* the sysctl's default; its value is not recorded */
};

/* The flags are C bit-fields, which a big-endian compiler fills from the top. */
static unsigned flag(uint64_t flags, bool big_endian, unsigned bit, unsigned width) {
    return (unsigned)(flags >> (big_endian ? 64 - bit - width : bit)) & ((1u << width) - 1);
}

static int8_t size_of_fields(uint64_t sample_type, uint64_t fields) {
    return (int8_t)(8 * __builtin_popcountll(sample_type & fields));
}

static int8_t offset_if(bool present, int8_t offset) {
    return (int8_t)(present ? offset : -1);
}

static void locate_fields(Attr *attr) {
    uint64_t type = attr->sample_type;
    const uint64_t before_time = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID;
    const uint64_t from_id = SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;
    attr->time_at = offset_if(type & SAMPLE_TIME, size_of_fields(type, before_time));
    attr->id_at =
        offset_if(type & SAMPLE_ID, size_of_fields(type, before_time | SAMPLE_TIME | SAMPLE_ADDR));
    if (type & SAMPLE_IDENTIFIER)
        attr->id_at = 0;

    if (!attr->has_trailer)
        type = 0;
    attr->trailer_size = size_of_fields(type, SAMPLE_TID | SAMPLE_TIME | from_id);
    attr->trailer_time_at =
        offset_if(type & SAMPLE_TIME, size_of_fields(type, SAMPLE_TIME | from_id));
    attr->trailer_id_at = offset_if(type & SAMPLE_ID, size_of_fields(type, from_id));
    if (type & SAMPLE_IDENTIFIER)
        attr->trailer_id_at = 8;
}

static PlainLayout plain_layout(uint64_t type) {
    const uint64_t needed = SAMPLE_IP | SAMPLE_TID;
    const uint64_t before_cpu =
        SAMPLE_IDENTIFIER | needed | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID;
    const uint64_t all = before_cpu | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_CALLCHAIN;
    if ((type & needed) != needed || type & ~all)
        return (PlainLayout){0};
    return (PlainLayout){
        .ip_at = (uint8_t)size_of_fields(type, SAMPLE_IDENTIFIER),
        .cpu_at = type & SAMPLE_CPU ? (uint8_t)size_of_fields(type, before_cpu) : 0,
        .period_at =
            type & SAMPLE_PERIOD ? (uint8_t)size_of_fields(type, before_cpu | SAMPLE_CPU) : 0,
        .size = (uint8_t)size_of_fields(type, all),
    };
}

static Attr parse_attr(Cursor stored) {
    uint8_t bytes[KNOWN_ATTR_SIZE] = {0};
    memcpy(bytes, stored.at,
           MIN(MIN(cursor_left(&stored), attr_stated_size(stored)), sizeof bytes));
    bool big = stored.big_endian;
    uint64_t flags = load_u64(bytes + 40, big);
    Attr attr = {
        .type = load_u32(bytes, big),
        .config = load_u64(bytes + 8, big),
        .config1 = load_u64(bytes + 56, big),
        .config2 = load_u64(bytes + 64, big),
        .period = load_u64(bytes + 16, big),
        .sample_type = load_u64(bytes + 24, big),
        .read_format = load_u64(bytes + 32, big),
        .branch_sample_type = load_u64(bytes + 72, big),
        .user_registers = load_u64(bytes + 80, big),
        .clock = (int32_t)load_u32(bytes + 92, big),
        .interrupt_registers = load_u64(bytes + 96, big),
        .chain_limit = load_u16(bytes + 108, big),
        .inherit = flag(flags, big, 1, 1),
        .exclude_user = flag(flags, big, 4, 1),
        .exclude_kernel = flag(flags, big, 5, 1),
        .by_frequency = flag(flags, big, 10, 1),
        .precision = (uint8_t)flag(flags, big, 15, 2),
        .has_trailer = flag(flags, big, 18, 1),
        .only_counts = load_u64(bytes + 16, big) == 0,
        .no_user_chain = flag(flags, big, 22, 1),
        .has_clock = flag(flags, big, 25, 1),
        .tracks_switches = flag(flags, big, 26, 1),
        .overwrites = flag(flags, big, 27, 1),
        .event = NO_INDEX,
    };
    if (!attr.chain_limit)
        attr.chain_limit = USUAL_CHAIN_LIMIT;
    locate_fields(&attr);
    if (!big)
        attr.plain = plain_layout(attr.sample_type);
    /* With a frequency, the period field holds the rate. The kernel runs clocks at exactly that
     * rate; other events' periods are unknown. */
    if (attr.by_frequency)
        attr.period = attr_is_clock(&attr) && attr.period ? 1000000000 / attr.period : 1;
    return attr;
}

uint32_t attr_stated_size(Cursor attr) {
    cursor_skip(&attr, 4);
    uint32_t size = cursor_u32(&attr);
    return size ? size : FIRST_ATTR_SIZE;
}

bool attrs_add(Attrs *attrs, Cursor attr, Cursor ids, GError **error) {
    if (MIN(cursor_left(&attr), attr_stated_size(attr)) < FIRST_ATTR_SIZE)
        return fail(error, ERROR_MALFORMED, "the description of event %u is cut short or damaged",
                    attrs->list.count + 1);
    if (attrs->list.count >= MAX_EVENTS - 1) /* one is reserved for the off-CPU event */
        return fail(error, ERROR_TOO_LARGE, "the recording has more than %d events",
                    MAX_EVENTS - 1);
    uint32_t index = vec_push(&attrs->list, parse_attr(attr));
    while (cursor_left(&ids) >= 8)
        index_map_intern(&attrs->by_id, cursor_u64(&ids), 0, index);
    return true;
}

void attrs_clear(Attrs *attrs) {
    for (uint32_t i = 0; i < attrs->list.count; i++)
        g_free(attrs->list.at[i].name);
    vec_clear(&attrs->list);
    index_map_clear(&attrs->by_id);
}

uint32_t attrs_by_id(const Attrs *attrs, uint64_t id) {
    if (attrs->list.count == 0)
        return NO_INDEX;
    return attrs->list.count == 1 || id == 0 ? 0 : index_map_find(&attrs->by_id, id, 0);
}

bool attr_record_origin(const Attr *attr, Cursor body, RecordOrigin *origin) {
    uint64_t type = attr->sample_type;
    cursor_skip(&body, cursor_left(&body) - (size_t)attr->trailer_size);
    origin->pid = (int32_t)cursor_u32(&body);
    origin->tid = (int32_t)cursor_u32(&body);
    cursor_skip(&body, (size_t)size_of_fields(type, SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID));
    origin->cpu_plus_one = type & SAMPLE_CPU ? cursor_u32(&body) + 1 : 0;
    return type & SAMPLE_TID && !body.failed;
}

void attr_set_name(Attr *attr, Cursor name) {
    if (!cursor_left(&name) || !*name.at)
        return;
    g_free(attr->name);
    attr->name = cursor_dup(name);
}
