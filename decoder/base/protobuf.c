#include "decoder/base/protobuf.h"

#include "decoder/base/varint.h"

void wire_put_number(GString *out, unsigned field, uint64_t value) {
    varint_append(out, field << 3 | WIRE_VARINT);
    varint_append(out, value);
}

void wire_put_bytes(GString *out, unsigned field, const char *data, size_t size) {
    varint_append(out, field << 3 | WIRE_BYTES);
    varint_append(out, size);
    g_string_append_len(out, data, (gssize)size);
}

void wire_put_text(GString *out, unsigned field, const char *text) {
    wire_put_bytes(out, field, text, strlen(text));
}

void wire_put_double(GString *out, unsigned field, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = GUINT64_TO_LE(bits);
    varint_append(out, field << 3 | WIRE_FIXED64);
    g_string_append_len(out, (const char *)&bits, sizeof bits);
}

void wire_put_message(GString *out, unsigned field, GString *message) {
    wire_put_bytes(out, field, message->str, message->len);
    g_string_truncate(message, 0);
}
