#include "decoder/push/body.h"

#include "decoder/base/error.h"
#include "decoder/input/decompress.h"

Unpacking push_unpacking(const Envelope *envelope) {
    uint64_t limit = envelope->options->max_expanded;
    return (Unpacking){.limit = limit ? limit : UINT64_MAX};
}

static GBytes *read_all(Source *source, GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    return source_append(source, 0, UINT64_MAX, bytes, error)
               ? g_string_free_to_bytes(g_steal_pointer(&bytes))
               : NULL;
}

static GBytes *expand(Cursor packed, BlockPool *pool, Unpacking *unpacking, GError **error) {
    g_autoptr(Source) source = source_from_memory(packed.at, cursor_left(&packed));
    g_auto(Window) input;
    window_init(&input, source, pool);
    window_has(&input, WINDOW_MAX_PEEK);
    g_autoptr(Source) plain = decompress(&input, unpacking, error);
    g_autoptr(GBytes) bytes = plain ? read_all(plain, error) : NULL;
    if (!bytes || !unpacking->cut)
        return g_steal_pointer(&bytes);
    error_set(error, ERROR_MALFORMED, "the compressed data is cut short; send the push again");
    return NULL;
}

GBytes *push_part_read(Cursor part, Unpacking *unpacking, GError **error) {
    if (!is_compressed(part))
        return g_bytes_new(part.at, cursor_left(&part));
    BlockPool pool = {0};
    GBytes *bytes = expand(part, &pool, unpacking, error);
    block_pool_clear(&pool);
    return bytes;
}

GBytes *push_body_read(const Envelope *envelope, Unpacking *unpacking, GError **error) {
    g_autoptr(GBytes) body = read_all(envelope->body, error);
    if (!body || !is_compressed(cursor_of_bytes(body)))
        return g_steal_pointer(&body);
    return push_part_read(cursor_of_bytes(body), unpacking, error);
}
