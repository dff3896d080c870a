/* A look at a request's first bytes while they are still in the socket. It decides only when the
 * request is read and with how much memory; libmicrohttpd decides what it means. */
#pragma once

#include "server/http/router.h"

enum {
    PREVIEW_SIZE = 48 << 10
};

typedef struct {
    bool is_push;
    bool is_chunked;
    bool is_small;  /* its head and its body are short, and nothing follows them */
    size_t awaited; /* a push is left in the socket until this many bytes of it are there */
} Preview;

Preview preview_request(const Route *routes, const char *bytes, size_t size);
