#include "decoder/formats/jfr/labels.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "decoder/base/protobuf.h"

enum {
    LABELS_CONTEXTS = 1,
    LABELS_STRINGS = 2,
    CONTEXT_LABELS = 1,
    ENTRY_KEY = 1, /* of any map */
    ENTRY_VALUE = 2,
};

static bool add_entry(JfrLabels *self, const Field *map) {
    Cursor entry = map->bytes, value = cursor_over(NULL, 0, false);
    for (Field field; wire_next(&entry, &field);)
        if (field.number == ENTRY_VALUE)
            value = field.bytes;
    index_map_intern(&self->entry_index, wire_number(map->bytes, ENTRY_KEY), (uint32_t)map->number,
                     vec_push(&self->entries, value));
    return map->type == WIRE_BYTES && !entry.failed;
}

bool jfr_labels_read(JfrLabels *labels, Cursor message, GError **error) {
    for (Field map; wire_next(&message, &map);)
        if ((map.number == LABELS_CONTEXTS || map.number == LABELS_STRINGS) &&
            !add_entry(labels, &map))
            cursor_fail(&message);
    return !message.failed ||
           fail(error, ERROR_MALFORMED, "the labels of the JFR file are cut short or damaged");
}

void jfr_labels_clear(JfrLabels *labels) {
    vec_clear(&labels->entries);
    index_map_clear(&labels->entry_index);
    index_map_clear(&labels->tag_sets);
}

/* Empty if there is none. An id of 0 stands for none. */
static Cursor entry_of(const JfrLabels *self, uint32_t map, uint64_t id) {
    uint32_t index = id ? index_map_find(&self->entry_index, id, map) : NO_INDEX;
    return index == NO_INDEX ? cursor_over(NULL, 0, false) : self->entries.at[index];
}

static Name string_of(const JfrLabels *self, Builder *builder, uint64_t id) {
    Cursor text = entry_of(self, LABELS_STRINGS, id);
    return builder_name(builder, (Text){(const char *)text.at, (const char *)text.end});
}

typedef struct {
    uint64_t context, span_id, span_name;
} SampleIds;

static uint32_t add_tag_set(JfrLabels *self, Builder *builder, const SampleIds *ids) {
    Profile *profile = builder->profile;
    Label tags[MAX_TAGS + 1];
    uint32_t count = 0;
    if (ids->span_id) {
        char digits[sizeof "0123456789abcdef"];
        g_snprintf(digits, sizeof digits, "%016" PRIx64, ids->span_id);
        tags[count++] = (Label){profile_name(profile, "span_id"), profile_name(profile, digits)};
    }
    Name span_name = string_of(self, builder, ids->span_name);
    if (span_name)
        tags[count++] = (Label){profile_name(profile, "span_name"), span_name};
    Cursor context = entry_of(self, LABELS_CONTEXTS, ids->context);
    unsigned fields = count;
    for (Field pair; fields <= MAX_TAGS && wire_next(&context, &pair); fields++) {
        Label tag = {string_of(self, builder, wire_number(pair.bytes, ENTRY_KEY)),
                     string_of(self, builder, wire_number(pair.bytes, ENTRY_VALUE))};
        if (pair.number == CONTEXT_LABELS && tag.key && tag.value)
            tags[count++] = tag;
    }
    self->has_too_many |= fields > MAX_TAGS || profile->tag_sets.count > MAX_TAG_SETS;
    return self->has_too_many ? NO_TAGS : profile_tag_set(profile, tags, count);
}

uint32_t jfr_labels_tag_set(JfrLabels *labels, Builder *builder, const JfrRecord *sample) {
    SampleIds ids = {sample->of[JFR_CONTEXT_ID].number, sample->of[JFR_SPAN_ID].number,
                     sample->of[JFR_SPAN_NAME].number};
    if (labels->has_too_many || !(ids.context | ids.span_id | ids.span_name))
        return NO_TAGS;
    Hash128 hash = hash_bytes_128(&ids, sizeof ids);
    uint32_t known = index_map_find(&labels->tag_sets, hash.low, (uint32_t)hash.high);
    return known != NO_INDEX ? known
                             : index_map_intern(&labels->tag_sets, hash.low, (uint32_t)hash.high,
                                                add_tag_set(labels, builder, &ids));
}
