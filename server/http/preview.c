#include "server/http/preview.h"

enum {
    SMALL_HEAD = 4 << 10,
    SMALL_FIELDS = 64, /* headers, parameters and cookies, each of which takes memory */
    SMALL_BODY = 256 << 10,
};

/* Up to and including the empty line; 0 if that is not among the bytes. */
static size_t head_size(const char *bytes, size_t size) {
    for (size_t i = 2; i < size; i++)
        if (bytes[i] == '\n' && bytes[bytes[i - 1] == '\r' ? i - 2 : i - 1] == '\n')
            return i + 1;
    return 0;
}

static const Route *route_of(const Route *routes, const char *head) {
    g_autofree char *method = g_strndup(head, strcspn(head, " "));
    const char *target = head + strlen(method);
    if (!*target++)
        return NULL;
    g_autofree char *path = g_strndup(target, strcspn(target, "? "));
    return route_match(routes, method, path);
}

static unsigned count_fields(const char *head) {
    unsigned count = 0;
    for (; *head; head++)
        count += *head == '\n' || *head == '&' || *head == ';';
    return count;
}

/* False once the last chunk has begun, or where the chunks make no sense. */
static bool lacks_last_chunk(const char *body, size_t size) {
    for (size_t at = 0; at < size;) {
        const char *line_end = memchr(body + at, '\n', size - at);
        if (!line_end)
            return true;
        uint64_t length = g_ascii_isxdigit(body[at]) ? g_ascii_strtoull(body + at, NULL, 16) : 0;
        if (!length || length > SMALL_BODY)
            return false;
        at = (size_t)(line_end - body) + 1 + length;
        at += at < size && body[at] == '\r';
        if (at < size && body[at++] != '\n')
            return false;
    }
    return true;
}

Preview preview_request(const Route *routes, const char *bytes, size_t size) {
    size_t head_end = head_size(bytes, MIN(size, SMALL_HEAD));
    g_autofree char *head = g_strndup(bytes, head_end ? head_end : MIN(size, SMALL_HEAD));
    const Route *route = route_of(routes, head);
    Preview preview = {.is_push = route && route->role == ROLE_PUSH};
    if (!head_end)
        return preview;

    const char *announced = strcasestr(head, "\ncontent-length:");
    uint64_t length = announced ? g_ascii_strtoull(strchr(announced, ':') + 1, NULL, 10) : 0;
    size_t arrived = size - head_end;
    preview.is_chunked = strcasestr(head, "\ntransfer-encoding:") != NULL;
    bool is_short = preview.is_chunked ? !lacks_last_chunk(bytes + head_end, arrived)
                                       : length <= SMALL_BODY && arrived <= length;
    preview.is_small = is_short && count_fields(head) <= SMALL_FIELDS;
    if (!preview.is_push || strcasestr(head, "\nexpect:"))
        return preview;
    if (preview.is_chunked)
        preview.awaited = is_short ? 0 : PREVIEW_SIZE;
    else
        preview.awaited = is_short ? head_end + length : 0;
    return preview;
}
