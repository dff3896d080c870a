#include "tests/unit/support/jfr_writer.h"

#include <stdlib.h>
#include <string.h>

JfrWriter jfr_writer_new(void) {
    return (JfrWriter){bytes_new(true), JFR_START, 1000000000, 1000, 1000000};
}

void jfr_writer_clear(JfrWriter *writer) {
    bytes_clear(&writer->body);
}

static void put_varint(Bytes *out, uint64_t value) {
    for (int i = 0; i < 8 && value > 127; i++, value >>= 7)
        put_u8(out, (value & 127) | 128);
    put_u8(out, value);
}

static void put_string(Bytes *out, char mark, const char *text) {
    glong count = (glong)strlen(text);
    g_autofree gunichar2 *units =
        mark == '\'' ? NULL : g_utf8_to_utf16(text, -1, NULL, &count, NULL);
    put_u8(out, mark == '\'' ? 3 : mark == '"' ? 4 : 5);
    put_varint(out, (uint64_t)count);
    for (glong i = 0; i < count; i++)
        if (mark == '"')
            put_varint(out, units[i]);
        else
            put_u8(out, units ? units[i] : (uint8_t)text[i]);
}

static void put_values(Bytes *out, const char *list) {
    g_auto(GStrv) values = g_strsplit(list, ",", -1);
    for (char **at = values; *at; at++) {
        const char *value = g_strchug(*at);
        if (*value == '#')
            put_u8(out, 2);
        if (strchr("'\"^", *value))
            put_string(out, *value, value + 1);
        else if (*value == 'f')
            put_u32(out, 0xffffffff);
        else
            put_varint(out, strtoull(value + (*value == '#'), NULL, 0));
    }
}

/* The size is padded to four bytes, as the JDK pads it. */
static void put_sized(JfrWriter *writer, const Bytes *event) {
    size_t size = event->data->len + 4;
    put_u8(&writer->body, (size & 127) | 128, (size >> 7 & 127) | 128, (size >> 14 & 127) | 128,
           size >> 21);
    put_bytes(&writer->body, event);
}

void jfr_put_event(JfrWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *values = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(Bytes) event = bytes_new(true);
    put_values(&event, values);
    put_sized(writer, &event);
}

void jfr_put_constant(JfrWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *values = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *rest = NULL;
    unsigned long type = strtoul(values, &rest, 10);
    jfr_put_event(writer, "1, 0, 0, 0, 1, 1, %lu, 1%s", type, rest);
}

typedef struct {
    GPtrArray *strings;
    Bytes tree;
} Metadata;

static void put_index(Metadata *metadata, const char *text) {
    guint index = metadata->strings->len;
    if (!g_ptr_array_find_with_equal_func(metadata->strings, text, g_str_equal, &index))
        g_ptr_array_add(metadata->strings, g_strdup(text));
    put_varint(&metadata->tree, index);
}

/* `words` are the name, and then keys and values. */
static void put_element(Metadata *metadata, const char *const *words, unsigned children) {
    put_index(metadata, words[0]);
    put_varint(&metadata->tree, g_strv_length((char **)words) / 2);
    while (*++words)
        put_index(metadata, *words);
    put_varint(&metadata->tree, children);
}

#define ELEMENT(...) ((const char *const[]){__VA_ARGS__, NULL})

static void put_field(Metadata *metadata, const char *declaration) {
    g_auto(GStrv) parts = g_strsplit_set(declaration, ":*[", -1);
    put_element(metadata,
                ELEMENT("field", "name", parts[0], "class", parts[1], "constantPool",
                        strchr(declaration, '*') ? "true" : "false", "dimension",
                        strchr(declaration, '[') ? "1" : "0"),
                1);
    put_element(metadata, ELEMENT("annotation", "class", "999", "value", "A label"), 0);
}

void jfr_put_metadata(JfrWriter *writer, const char *types) {
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Metadata metadata = {strings, bytes_new(true)};
    g_auto(GStrv) lines = g_strsplit(types, "\n", -1);
    put_element(&metadata, ELEMENT("root"), 2);
    put_element(&metadata, ELEMENT("metadata"), g_strv_length(lines));
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        put_element(&metadata, ELEMENT("class", "name", words[1], "id", words[0]),
                    g_strv_length(words) - 2);
        for (char **field = words + 2; *field; field++)
            put_field(&metadata, *field);
    }
    put_element(&metadata, ELEMENT("region", "locale", "en"), 0);

    g_auto(Bytes) event = bytes_new(true);
    put_u8(&event, 0, 0, 0, 1);
    put_varint(&event, strings->len);
    for (guint i = 0; i < strings->len; i++)
        put_string(&event, i % 2 ? '"' : '\'', strings->pdata[i]);
    put_bytes(&event, &metadata.tree);
    bytes_clear(&metadata.tree);
    put_sized(writer, &event);
}

GString *jfr_append_chunk(GString *file, const JfrWriter *writer) {
    const uint64_t header_size = 68;
    g_auto(Bytes) chunk = bytes_new(true);
    put_text(&chunk, "FLR");
    put_u16(&chunk, 2, 1);
    put_u64(&chunk, header_size + writer->body.data->len, header_size, header_size, writer->start,
            writer->duration, writer->start_ticks, writer->ticks_per_second);
    put_u8(&chunk, writer->is_open, 0, 0, 1);
    put_bytes(&chunk, &writer->body);
    return g_string_append_len(file, chunk.data->str, (gssize)chunk.data->len);
}
