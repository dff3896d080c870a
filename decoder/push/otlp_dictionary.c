#include "decoder/push/otlp_dictionary.h"

#include <inttypes.h>

#include "decoder/base/error.h"

bool otlp_next(Cursor *message, unsigned field, Cursor *bytes) {
    for (Field sent; wire_next(message, &sent);) {
        if (sent.number == field) {
            *bytes = sent.bytes;
            return true;
        }
    }
    return false;
}

Cursor otlp_bytes(Cursor message, unsigned field) {
    Cursor last = cursor_over("", 0, false);
    while (otlp_next(&message, field, &last))
        continue;
    return last;
}

uint64_t otlp_fixed64(Cursor message, unsigned field) {
    uint64_t value = 0;
    for (Field sent; wire_next(&message, &sent);)
        if (sent.number == field && sent.type == WIRE_FIXED64)
            value = load_u64(message.at - sizeof value, false);
    return value;
}

bool otlp_next_number(OtlpNumbers *numbers, uint64_t *number) {
    for (Field sent; numbers->run.at == numbers->run.end;) {
        if (!wire_next(&numbers->message, &sent))
            return false;
        if (sent.number != numbers->field)
            continue;
        if (sent.type != WIRE_BYTES) {
            *number = sent.type == WIRE_VARINT
                          ? sent.value
                          : load_u64(numbers->message.at - sizeof *number, false);
            return true;
        }
        numbers->run = sent.bytes;
    }
    *number = numbers->is_fixed64 ? cursor_u64(&numbers->run) : cursor_varint(&numbers->run);
    return true;
}

OtlpDictionary otlp_dictionary_read(Cursor request) {
    OtlpDictionary self = {.numbers = g_string_chunk_new(256)};
    for (Cursor dictionary; otlp_next(&request, OTLP_DICTIONARY, &dictionary);)
        for (Field field; wire_next(&dictionary, &field);)
            if (field.number < OTLP_TABLE_COUNT)
                vec_push(&self.tables[field.number], field.bytes);
    return self;
}

void otlp_dictionary_clear(OtlpDictionary *self) {
    for (unsigned i = 0; i < OTLP_TABLE_COUNT; i++)
        vec_clear(&self->tables[i]);
    g_string_chunk_free(self->numbers);
}

/* Entry 0 stands for none, so a table that has no other may be left out. */
Cursor otlp_entry(OtlpDictionary *self, OtlpTable table, uint64_t index) {
    if (index < self->tables[table].count)
        return self->tables[table].at[index];
    if (index && !self->overrun)
        self->overrun = table;
    return cursor_over("", 0, false);
}

bool otlp_check_indices(const OtlpDictionary *self, GError **error) {
    static const char *const names[OTLP_TABLE_COUNT] = {"",     "mapping", "location",  "function",
                                                        "link", "string",  "attribute", "stack"};
    return !self->overrun || fail(error, ERROR_MALFORMED,
                                  "the OTLP request has an index outside its %s table, so it is "
                                  "damaged or older; " OTLP_VERSION_ADVICE,
                                  names[self->overrun]);
}

static Text text_in(Cursor bytes) {
    return (Text){(const char *)bytes.at, (const char *)bytes.end};
}

Text otlp_string(OtlpDictionary *self, Cursor message, unsigned field) {
    return text_in(otlp_entry(self, OTLP_STRINGS, wire_number(message, field)));
}

static Text value_as_text(OtlpDictionary *self, Cursor value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    Cursor rest = value;
    for (Field field; wire_next(&rest, &field);) {
        switch (field.number) {
        case OTLP_AS_STRING:
            return text_in(field.bytes);
        case OTLP_AS_STRING_INDEX:
            return otlp_string(self, value, OTLP_AS_STRING_INDEX);
        case OTLP_AS_BOOL:
            return text_of(field.value ? "true" : "false");
        case OTLP_AS_INTEGER:
            g_snprintf(number, sizeof number, "%" PRId64, (int64_t)field.value);
            return text_of(g_string_chunk_insert(self->numbers, number));
        case OTLP_AS_DOUBLE: {
            uint64_t bits = otlp_fixed64(value, OTLP_AS_DOUBLE);
            double real = 0;
            memcpy(&real, &bits, sizeof real);
            g_ascii_formatd(number, sizeof number, "%.15g", real);
            return text_of(g_string_chunk_insert(self->numbers, number));
        }
        default:
            break;
        }
    }
    return text_of("");
}

OtlpAttribute otlp_attribute(OtlpDictionary *self, uint64_t index) {
    Cursor entry = otlp_entry(self, OTLP_ATTRIBUTES, index);
    return (OtlpAttribute){otlp_string(self, entry, OTLP_TABLE_KEY_INDEX),
                           value_as_text(self, otlp_bytes(entry, OTLP_VALUE))};
}

OtlpAttribute otlp_resource_attribute(OtlpDictionary *self, Cursor key_value) {
    Text key = text_in(otlp_bytes(key_value, OTLP_KEY));
    return (OtlpAttribute){text_size(key) ? key : otlp_string(self, key_value, OTLP_KEY_INDEX),
                           value_as_text(self, otlp_bytes(key_value, OTLP_VALUE))};
}

Text otlp_find_attribute(OtlpDictionary *self, Cursor message, unsigned field, const char *key) {
    OtlpNumbers indices = {message, field};
    for (uint64_t index = 0; otlp_next_number(&indices, &index);) {
        OtlpAttribute attribute = otlp_attribute(self, index);
        if (text_is(attribute.key, key))
            return attribute.value;
    }
    return text_of("");
}
