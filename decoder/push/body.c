#include "decoder/push/body.h"

#include "decoder/base/error.h"
#include "decoder/input/decompress.h"
#include "decoder/input/utf16.h"

enum {
    MAX_PART_MIB = 128 /* so that a growing buffer fits in a worker's default memory */
};

Unpacking push_unpacking(const Envelope *envelope) {
    uint64_t limit = envelope->options->max_expanded;
    return (Unpacking){.limit = limit ? limit : UINT64_MAX};
}

static GBytes *read_all(Source *source, GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!source_append(source, 0, (MAX_PART_MIB << 20) + 1, bytes, error))
        return NULL;
    size_t size = bytes->len;
    if (size <= MAX_PART_MIB << 20) { /* the string's spare room goes back to the heap */
        char *text = g_string_free(g_steal_pointer(&bytes), FALSE);
        return g_bytes_new_take(g_realloc(text, size + 1), size);
    }
    error_set(error, ERROR_TOO_LARGE,
              "the push's body, or a profile in it, expands to more than %d MiB; push more often",
              MAX_PART_MIB);
    return NULL;
}

/* Decompresses the bytes or, without `unpacking`, converts them from UTF-16. */
static GBytes *convert(Cursor bytes, Unpacking *unpacking, GError **error) {
    g_autoptr(Source) source = source_from_memory(bytes.at, cursor_left(&bytes));
    BlockPool pool = {0};
    Window input;
    window_init(&input, source, &pool);
    window_has(&input, WINDOW_MAX_PEEK);
    Source *plain = unpacking ? decompress(&input, unpacking, error) : utf16_to_utf8(&input);
    GBytes *converted = plain ? read_all(plain, error) : NULL;
    g_clear_pointer(&plain, source_free);
    window_clear(&input);
    block_pool_clear(&pool);
    return converted;
}

GBytes *push_part_read(Cursor part, Unpacking *unpacking, GError **error) {
    if (!is_compressed(part))
        return g_bytes_new(part.at, cursor_left(&part));
    g_autoptr(GBytes) bytes = convert(part, unpacking, error);
    if (!bytes || !unpacking->cut)
        return g_steal_pointer(&bytes);
    error_set(error, ERROR_MALFORMED, "the compressed data is cut short; send the push again");
    return NULL;
}

GBytes *push_text_read(Cursor text, GError **error) {
    return is_utf16(text) ? convert(text, NULL, error) : g_bytes_new(text.at, cursor_left(&text));
}

GBytes *push_body_read(const Envelope *envelope, Unpacking *unpacking, GError **error) {
    g_autoptr(GBytes) body = read_all(envelope->body, error);
    if (!body || !is_compressed(cursor_of_bytes(body)))
        return g_steal_pointer(&body);
    return push_part_read(cursor_of_bytes(body), unpacking, error);
}
