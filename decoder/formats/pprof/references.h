/* Follows a pprof message's references to strings and other messages. */
#pragma once

#include "decoder/formats/common/span.h"
#include "decoder/formats/pprof/tables.h"

typedef struct {
    const PprofTables *tables;
    bool dangles; /* some reference led nowhere */
} References;

static inline Text string_at(References *self, uint64_t index) {
    self->dangles |= index >= self->tables->strings.ends.count;
    Cursor bytes = messages_at(&self->tables->strings, index);
    return (Text){(const char *)bytes.at, (const char *)bytes.end};
}

/* No more than a name can keep, since one long string may be named again and again. */
static inline Text name_at(References *self, uint64_t index) {
    Text text = string_at(self, index);
    return (Text){text.at, text.at + MIN(text_size(text), (size_t)2 * TEXT_MAX_SIZE)};
}

static inline Text string_in(References *self, Cursor message, uint64_t field) {
    return name_at(self, wire_number(message, field));
}

/* The message's index. For one that is absent it is their count, where messages_at is empty. */
static inline uint32_t index_of_id(References *self, const Messages *messages, uint64_t id) {
    uint32_t index = messages_find(messages, id);
    self->dangles |= id && index == NO_INDEX;
    return MIN(index, messages->ends.count);
}

static inline bool is_same_string(Text a, Text b) {
    return text_size(a) == text_size(b) && (!text_size(a) || memcmp(a.at, b.at, text_size(a)) == 0);
}
