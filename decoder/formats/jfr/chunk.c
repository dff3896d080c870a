#include "decoder/formats/jfr/chunk.h"

#include "decoder/formats/jfr/encoding.h"

enum {
    METADATA_ID = 0,
    CHECKPOINT_ID = 1,
    MAX_NESTING = 8, /* of structs, and of references on the way to a name */
};

bool jfr_header_read(Cursor bytes, JfrHeader *header) {
    bytes.big_endian = true;
    bool has_magic =
        memcmp(cursor_field(&bytes, sizeof JFR_MAGIC), JFR_MAGIC, sizeof JFR_MAGIC) == 0;
    header->major = cursor_u16(&bytes);
    header->minor = cursor_u16(&bytes);
    uint64_t size = cursor_u64(&bytes), checkpoint = cursor_u64(&bytes),
             metadata = cursor_u64(&bytes);
    header->size = checkpoint && metadata ? size : 0;
    header->start = cursor_u64(&bytes);
    header->duration = cursor_u64(&bytes);
    header->start_ticks = cursor_u64(&bytes);
    header->ticks_per_second = cursor_u64(&bytes);
    header->is_open = cursor_u8(&bytes) != 0;
    cursor_skip(&bytes, 3);
    return has_magic && !bytes.failed;
}

static uint32_t offset_of(const JfrChunk *chunk, const Cursor *in) {
    return (uint32_t)(in->at - chunk->bytes.at);
}

static Cursor bytes_from(const JfrChunk *chunk, uint64_t offset) {
    Cursor in = chunk->bytes;
    cursor_skip(&in, offset);
    return in;
}

static void read_struct(const JfrChunk *chunk, uint32_t type, Cursor *in, JfrRecord *record,
                        unsigned depth);

/* Gives what JfrValue.number holds. */
static inline uint64_t read_value(const JfrChunk *chunk, uint32_t type, Cursor *in,
                                  unsigned depth) {
    uint32_t offset = offset_of(chunk, in);
    switch (chunk->metadata.types.at[type].layout) {
    case JFR_VARINT:
        return jfr_varint(in);
    case JFR_BYTE:
        return cursor_u8(in);
    case JFR_FLOAT:
        cursor_skip(in, sizeof(float));
        break;
    case JFR_DOUBLE:
        cursor_skip(in, sizeof(double));
        break;
    case JFR_STRING:
        jfr_string_skip(in);
        break;
    case JFR_STRUCT:
        read_struct(chunk, type, in, NULL, depth + 1);
        break;
    }
    return offset;
}

static inline uint64_t read_element(const JfrChunk *chunk, const JfrField *field, Cursor *in,
                                    unsigned depth) {
    return field->is_constant ? jfr_varint(in) : read_value(chunk, field->type, in, depth);
}

static uint64_t skip_array(const JfrChunk *chunk, const JfrField *field, Cursor *in,
                           unsigned depth) {
    uint32_t offset = offset_of(chunk, in);
    for (uint64_t left = jfr_varint(in); left && !in->failed; left--)
        read_element(chunk, field, in, depth);
    return offset;
}

/* `record` may be NULL. A struct without fields is refused, so that every value takes a byte and
 * the work is bounded by the chunk's size. */
static void read_struct(const JfrChunk *chunk, uint32_t type, Cursor *in, JfrRecord *record,
                        unsigned depth) {
    const JfrType *declared = &chunk->metadata.types.at[type];
    if (!declared->field_count || depth > MAX_NESTING)
        cursor_fail(in);
    for (uint32_t i = 0; i < declared->field_count && !in->failed; i++) {
        const JfrField *field = &chunk->metadata.fields.at[declared->first_field + i];
        uint64_t number = field->is_array ? skip_array(chunk, field, in, depth)
                                          : read_element(chunk, field, in, depth);
        if (record)
            record->of[field->role] = (JfrValue){field, number};
    }
}

/* An event's size includes the size itself. `events` does not move past a damaged one. */
static inline bool take_event(Cursor *events, uint64_t *id, Cursor *body) {
    Cursor size = *events, rest = *events;
    *body = cursor_take(&rest, jfr_varint(&size));
    cursor_skip(body, (uint64_t)(size.at - events->at));
    *id = jfr_varint(body);
    if (size.failed || body->failed)
        return false;
    *events = rest;
    return true;
}

static bool index_checkpoint(JfrChunk *chunk, Cursor in) {
    for (int i = 0; i < 3; i++) /* the start time, the duration and the previous checkpoint */
        jfr_varint(&in);
    cursor_skip(&in, 1); /* why it was written */
    for (uint64_t pools = jfr_varint(&in); pools && !in.failed; pools--) {
        uint32_t type = jfr_type_with_id(&chunk->metadata, jfr_varint(&in));
        if (type == NO_INDEX)
            return false;
        for (uint64_t left = jfr_varint(&in); left && !in.failed; left--) {
            uint64_t key = jfr_varint(&in);
            uint32_t offset = offset_of(chunk, &in);
            read_value(chunk, type, &in, 0);
            if (!in.failed)
                index_map_intern(&chunk->constants, key, type, offset);
        }
    }
    return !in.failed;
}

/* The header's offsets are not followed, because in a cut chunk they point past the end. Each
 * metadata event repeats the types of those before it. */
bool jfr_chunk_init(JfrChunk *chunk, const JfrHeader *header, Cursor bytes) {
    *chunk = (JfrChunk){*header, bytes, .text = g_string_new(NULL)};
    Cursor events = jfr_events(chunk), metadata = cursor_over(NULL, 0, false), body;
    uint64_t id = 0;
    while (take_event(&events, &id, &body))
        if (id == METADATA_ID)
            metadata = body;
    chunk->bytes.end = events.at;
    chunk->is_partial = cursor_left(&chunk->bytes) < header->size;
    if (!header->ticks_per_second || !jfr_metadata_read(&chunk->metadata, metadata))
        return false;
    for (events = jfr_events(chunk); take_event(&events, &id, &body);)
        if (id == CHECKPOINT_ID && !index_checkpoint(chunk, body))
            chunk->is_partial = true;
    return true;
}

void jfr_chunk_clear(JfrChunk *chunk) {
    jfr_metadata_clear(&chunk->metadata);
    index_map_clear(&chunk->constants);
    index_map_clear(&chunk->strings);
    g_string_free(chunk->text, TRUE);
}

Cursor jfr_events(const JfrChunk *chunk) {
    return bytes_from(chunk, JFR_HEADER_SIZE);
}

bool jfr_next_event(const JfrChunk *chunk, Cursor *events, JfrEvent *event) {
    for (uint64_t id = 0; take_event(events, &id, &event->fields);) {
        event->type = id > CHECKPOINT_ID ? jfr_type_with_id(&chunk->metadata, id) : NO_INDEX;
        if (event->type == NO_INDEX)
            continue;
        event->kind = chunk->metadata.types.at[event->type].kind;
        if (event->kind != JFR_OTHER_KIND)
            return true;
    }
    return false;
}

bool jfr_event_read(JfrChunk *chunk, const JfrEvent *event, JfrRecord *record) {
    Cursor in = event->fields;
    *record = (JfrRecord){0};
    read_struct(chunk, event->type, &in, record, 0);
    chunk->is_partial |= in.failed;
    return !in.failed;
}

static bool read_struct_at(const JfrChunk *chunk, uint32_t type, uint64_t offset,
                           JfrRecord *record) {
    Cursor in = bytes_from(chunk, offset);
    *record = (JfrRecord){0};
    if (chunk->metadata.types.at[type].layout != JFR_STRUCT)
        return false;
    read_struct(chunk, type, &in, record, 0);
    return !in.failed;
}

bool jfr_constant_read(const JfrChunk *chunk, JfrValue reference, JfrRecord *record) {
    const JfrField *field = reference.field;
    if (!field || !field->is_constant || field->is_array)
        return false;
    uint32_t offset = index_map_find(&chunk->constants, reference.number, field->type);
    return offset != NO_INDEX && read_struct_at(chunk, field->type, offset, record);
}

JfrArray jfr_array(const JfrChunk *chunk, JfrValue value) {
    const JfrField *field = value.field;
    if (!field || !field->is_array || field->is_constant ||
        chunk->metadata.types.at[field->type].layout != JFR_STRUCT)
        return (JfrArray){0};
    Cursor in = bytes_from(chunk, value.number);
    uint64_t count = jfr_varint(&in);
    return (JfrArray){in, field->type, count};
}

bool jfr_array_next(const JfrChunk *chunk, JfrArray *array, JfrRecord *record) {
    if (!array->left)
        return false;
    array->left--;
    read_struct(chunk, array->type, &array->in, record, 0);
    return !array->in.failed;
}

/* These three give the offset of the string that a value leads to, or 0. */
static uint32_t find_string(JfrChunk *chunk, JfrValue value, unsigned depth);
static uint32_t find_constant_string(JfrChunk *chunk, uint32_t type, uint64_t key, unsigned depth);

static uint32_t find_string_at(JfrChunk *chunk, uint32_t type, uint64_t offset, unsigned depth) {
    if (depth > MAX_NESTING)
        return 0;
    if (chunk->metadata.types.at[type].layout == JFR_STRING) {
        Cursor in = bytes_from(chunk, offset);
        return cursor_u8(&in) == JFR_STRING_CONSTANT
                   ? find_constant_string(chunk, type, jfr_varint(&in), depth + 1)
                   : (uint32_t)offset;
    }
    JfrRecord record;
    return read_struct_at(chunk, type, offset, &record)
               ? find_string(chunk, record.of[JFR_NAME], depth + 1)
               : 0;
}

static uint32_t find_constant_string(JfrChunk *chunk, uint32_t type, uint64_t key, unsigned depth) {
    uint32_t found = index_map_find(&chunk->strings, key, type);
    if (found != NO_INDEX)
        return found;
    uint32_t offset = index_map_find(&chunk->constants, key, type);
    found = offset == NO_INDEX ? 0 : find_string_at(chunk, type, offset, depth);
    return index_map_intern(&chunk->strings, key, type, found);
}

static uint32_t find_string(JfrChunk *chunk, JfrValue value, unsigned depth) {
    if (!value.field || value.field->is_array)
        return 0;
    return value.field->is_constant
               ? find_constant_string(chunk, value.field->type, value.number, depth)
               : find_string_at(chunk, value.field->type, value.number, depth);
}

Text jfr_text(JfrChunk *chunk, JfrValue value) {
    GString *text = g_string_truncate(chunk->text, 0);
    uint32_t offset = find_string(chunk, value, 0);
    if (offset)
        jfr_string_append(bytes_from(chunk, offset), text);
    return (Text){text->str, text->str + text->len};
}

/* Ticks are signed. The result is small enough to be added to any time. */
static int64_t scaled(const JfrChunk *chunk, uint64_t ticks) {
    const double most = (double)JFR_MAX_TIME / 2;
    double span = (double)(int64_t)ticks * (1e9 / (double)chunk->header.ticks_per_second);
    return (int64_t)CLAMP(span, -most, most);
}

uint64_t jfr_nanoseconds(const JfrChunk *chunk, uint64_t ticks) {
    int64_t span = scaled(chunk, ticks);
    return (uint64_t)MAX(span, 0);
}

uint64_t jfr_time(const JfrChunk *chunk, uint64_t ticks) {
    int64_t time = (int64_t)MIN(chunk->header.start, JFR_MAX_TIME) +
                   scaled(chunk, ticks - chunk->header.start_ticks);
    return (uint64_t)MAX(time, 1);
}
