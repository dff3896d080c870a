/* This uses GLib because iconv loads its converters from files, which the sandbox forbids. */
#include "decoder/input/utf16.h"

enum {
    UNIT_SIZE = sizeof(gunichar2),
    UNITS_AT_ONCE = 8192,
    REPLACEMENT_CHARACTER = 0xfffd
};

typedef struct {
    Source source;
    Window *input;
    bool big_endian;
    char *converted;
    size_t size, delivered;
} Converter;

bool is_utf16(Cursor head) {
    return cursor_starts_with(head, "\xff\xfe") || cursor_starts_with(head, "\xfe\xff");
}

bool utf16_is_binary(Cursor head) {
    for (; cursor_left(&head) >= UNIT_SIZE; cursor_skip(&head, UNIT_SIZE))
        if (!head.at[0] && !head.at[1])
            return true;
    return false;
}

static gunichar2 unit_at(const Converter *self, size_t index) {
    const uint8_t *bytes = self->input->at + index * UNIT_SIZE;
    return (gunichar2)(bytes[!self->big_endian] << 8 | bytes[self->big_endian]);
}

static bool is_surrogate(gunichar2 unit, gunichar2 half) {
    return (unit & 0xfc00) == half;
}

/* Consumes whole characters. GLib would stop at a NUL or an unpaired surrogate, so those are
 * replaced. */
static size_t take_units(Converter *self, gunichar2 *units) {
    const gunichar2 first_half = 0xd800, second_half = 0xdc00;
    window_has(self->input, (size_t)2 * UNIT_SIZE);
    size_t available = MIN(window_size(self->input) / UNIT_SIZE, UNITS_AT_ONCE), count = 0;
    while (count < available) {
        gunichar2 unit = unit_at(self, count);
        bool starts_pair = is_surrogate(unit, first_half);
        if (starts_pair && count + 1 == available)
            break;
        if (starts_pair && is_surrogate(unit_at(self, count + 1), second_half)) {
            units[count++] = unit;
            unit = unit_at(self, count);
        } else if (!unit || starts_pair || is_surrogate(unit, second_half)) {
            unit = REPLACEMENT_CHARACTER;
        }
        units[count++] = unit;
    }
    self->input->at += count * UNIT_SIZE;
    return count;
}

static ssize_t read_utf8(Source *source, G_GNUC_UNUSED uint64_t offset, void *buffer, size_t size,
                         GError **error) {
    Converter *self = (Converter *)source;
    if (self->delivered == self->size) {
        gunichar2 units[UNITS_AT_ONCE];
        size_t count = take_units(self, units);
        if (!count && !window_size(self->input))
            return window_check(self->input, error) ? 0 : -1;
        if (!count) { /* the input ends inside a character */
            units[count++] = REPLACEMENT_CHARACTER;
            self->input->at = self->input->end;
        }
        g_free(self->converted);
        self->converted = g_utf16_to_utf8(units, (glong)count, NULL, NULL, NULL);
        self->size = strlen(self->converted);
        self->delivered = 0;
    }
    size = MIN(size, self->size - self->delivered);
    memcpy(buffer, self->converted + self->delivered, size);
    self->delivered += size;
    return (ssize_t)size;
}

static void end_converter(Source *source) {
    g_free(((Converter *)source)->converted);
}

Source *utf16_to_utf8(Window *input) {
    Converter *self = g_new(Converter, 1);
    *self = (Converter){
        {.read = read_utf8, .free = end_converter}, input, .big_endian = *input->at == 0xfe};
    window_consume(input, UNIT_SIZE, NULL);
    return &self->source;
}
