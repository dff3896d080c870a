#include "server/worker/slice_message.h"

#include "decoder/model/pack.h"

enum {
    MAX_HEAD_SIZE = 1 << 20
};

GBytes *slice_message_new(const SliceHead *head, const Profile *profile) {
    g_autoptr(json_t) labels = head->labels ? json_incref(head->labels) : json_object();
    g_autoptr(json_t) object = json_pack(
        "{sO sI sI sI sb}", "labels", labels, "start", (json_int_t)head->start, "length",
        (json_int_t)head->length, "digest", (json_int_t)head->digest, "has_id", head->has_id);
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    g_autoptr(GBytes) packed = profile_pack_lightly(profile);
    GString *message = g_string_append_c(g_string_new(text), '\0');
    g_string_append_len(message, g_bytes_get_data(packed, NULL), (gssize)g_bytes_get_size(packed));
    return g_string_free_to_bytes(message);
}

bool slice_message_read(GBytes *message, SliceHead *head, GBytes **packed) {
    size_t size = 0;
    const char *text = g_bytes_get_data(message, &size);
    const char *end = size ? memchr(text, '\0', MIN(size, MAX_HEAD_SIZE)) : NULL;
    g_autoptr(json_t) object = end ? json_loads(text, 0, NULL) : NULL;
    json_t *labels = NULL;
    json_int_t start = 0, length = 0, digest = 0;
    int has_id = 0;
    if (json_unpack(object, "{so sI sI sI sb}", "labels", &labels, "start", &start, "length",
                    &length, "digest", &digest, "has_id", &has_id) != 0 ||
        !json_is_object(labels))
        return false;
    *head = (SliceHead){json_incref(labels), start, length, (uint64_t)digest, has_id};
    size_t offset = (size_t)(end - text) + 1;
    *packed = g_bytes_new_from_bytes(message, offset, size - offset);
    return true;
}
