/* The event is a table of strings, and then a tree of elements whose names and attributes are
 * indexes into it: root > metadata > class > field. Settings and annotations are skipped. */
#include "decoder/formats/jfr/metadata.h"

#include "decoder/formats/jfr/encoding.h"

enum {
    CLASS_DEPTH = 2,
    MAX_DEPTH = 16
};

typedef struct {
    JfrMetadata *metadata;
    Cursor in;
    Vec(const uint8_t *) starts; /* of the strings, as they are encoded */
    Vec(Text) strings;           /* those that have been decoded so far */
    GStringChunk *storage;
    GString *scratch;
} Parser;

typedef struct {
    Text name;
    uint64_t id, class_id;
    bool is_constant, is_array;
} Attributes;

/* Most strings are labels and descriptions, which are never decoded. */
static Text string_at(Parser *self, uint64_t index) {
    if (index >= self->strings.count) {
        cursor_fail(&self->in);
        return text_of("");
    }
    Text *text = &self->strings.at[index];
    if (!text->at) {
        GString *decoded = g_string_truncate(self->scratch, 0);
        jfr_string_append((Cursor){self->starts.at[index], self->in.end}, decoded);
        text->at = g_string_chunk_insert_len(self->storage, decoded->str, (gssize)decoded->len);
        text->end = text->at + decoded->len;
    }
    return *text;
}

static uint64_t number_at(Parser *self, uint64_t index) {
    uint64_t number = 0;
    if (!text_to_number(string_at(self, index), 10, &number))
        cursor_fail(&self->in);
    return number;
}

static void read_attribute(Parser *self, Text key, uint64_t value, Attributes *attributes) {
    if (text_is(key, "name"))
        attributes->name = string_at(self, value);
    else if (text_is(key, "id"))
        attributes->id = number_at(self, value);
    else if (text_is(key, "class"))
        attributes->class_id = number_at(self, value);
    else if (text_is(key, "constantPool"))
        attributes->is_constant = text_is(string_at(self, value), "true");
    else if (text_is(key, "dimension"))
        attributes->is_array = number_at(self, value) > 0;
}

static JfrLayout layout_named(Text name) {
    static const struct {
        const char *name;
        JfrLayout layout;
    } primitives[] = {
        {"long", JFR_VARINT}, {"int", JFR_VARINT},    {"short", JFR_VARINT},
        {"char", JFR_VARINT}, {"boolean", JFR_BYTE},  {"byte", JFR_BYTE},
        {"float", JFR_FLOAT}, {"double", JFR_DOUBLE}, {"java.lang.String", JFR_STRING},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (text_is(name, primitives[i].name))
            return primitives[i].layout;
    return JFR_STRUCT;
}

static void add_type(JfrMetadata *metadata, const Attributes *attributes) {
    JfrType type = {jfr_kind_named(attributes->name), layout_named(attributes->name),
                    metadata->fields.count};
    index_map_intern(&metadata->by_id, attributes->id, 0, vec_push(&metadata->types, type));
}

static void add_field(JfrMetadata *metadata, const Attributes *attributes) {
    JfrField field = {attributes->class_id, NO_INDEX, jfr_role_named(attributes->name),
                      attributes->is_constant, attributes->is_array};
    vec_push(&metadata->fields, field);
    metadata->types.at[metadata->types.count - 1].field_count++;
}

static void read_element(Parser *self, unsigned depth, bool is_in_class) {
    Cursor *in = &self->in;
    if (depth == MAX_DEPTH)
        cursor_fail(in);
    Text name = string_at(self, jfr_varint(in));
    bool is_class = depth == CLASS_DEPTH && text_is(name, "class");
    bool is_field = is_in_class && text_is(name, "field");
    Attributes attributes = {text_of("")};
    for (uint64_t left = jfr_varint(in); left && !in->failed; left--) {
        uint64_t key = jfr_varint(in), value = jfr_varint(in);
        if (is_class || is_field)
            read_attribute(self, string_at(self, key), value, &attributes);
    }
    if (is_class)
        add_type(self->metadata, &attributes);
    if (is_field)
        add_field(self->metadata, &attributes);
    for (uint64_t left = jfr_varint(in); left && !in->failed; left--)
        read_element(self, depth + 1, is_class);
}

static bool link_fields(JfrMetadata *metadata) {
    for (uint32_t i = 0; i < metadata->fields.count; i++) {
        JfrField *field = &metadata->fields.at[i];
        field->type = jfr_type_with_id(metadata, field->type_id);
        if (field->type == NO_INDEX)
            return false;
    }
    return true;
}

bool jfr_metadata_read(JfrMetadata *metadata, Cursor event) {
    g_autoptr(GStringChunk) storage = g_string_chunk_new(4096);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Parser self = {metadata, event, .storage = storage, .scratch = scratch};
    for (int i = 0; i < 3; i++) /* the start time, the duration and an id */
        jfr_varint(&self.in);
    for (uint64_t left = jfr_varint(&self.in); left && !self.in.failed; left--) {
        vec_push(&self.starts, self.in.at);
        jfr_string_skip(&self.in);
    }
    vec_extend(&self.strings, self.starts.count);
    read_element(&self, 0, false);
    vec_clear(&self.starts);
    vec_clear(&self.strings);
    return !self.in.failed && link_fields(metadata);
}

void jfr_metadata_clear(JfrMetadata *metadata) {
    vec_clear(&metadata->types);
    vec_clear(&metadata->fields);
    index_map_clear(&metadata->by_id);
}
