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

static bool has_last_chunk(const char *body, size_t size) {
    return memmem(body - 1, size + 1, "\n0\r\n", 4) ||
           (size >= 4 && head_size(body + size - 3, 3));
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
    bool is_whole =
        preview.is_chunked ? has_last_chunk(bytes + head_end, arrived) : arrived >= length;
    preview.is_small = count_fields(head) <= SMALL_FIELDS &&
                       (preview.is_chunked ? is_whole : length <= SMALL_BODY && arrived <= length);
    preview.is_arriving = preview.is_push && !is_whole && size < PREVIEW_SIZE &&
                          length <= SMALL_BODY && !strcasestr(head, "\nexpect:");
    return preview;
}
