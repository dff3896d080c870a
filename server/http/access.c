#include "server/http/access.h"

#include <arpa/inet.h>

#include "decoder/base/error.h"

bool is_loopback_name(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return g_ascii_strcasecmp(host, "localhost") == 0;
}

/* A page whose own name was pointed at 127.0.0.1 still sends that name. */
static bool names_this_machine(const char *authority) {
    if (!authority || strpbrk(authority, "@/?#%"))
        return false;
    g_autofree char *url = g_strconcat("http://", authority, NULL);
    g_autofree char *host = NULL;
    return g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) &&
           is_loopback_name(host);
}

static bool is_forwarded(const Request *request) {
    static const char *const headers[] = {"Forwarded",        "X-Forwarded-For",
                                          "X-Forwarded-Host", "X-Forwarded-Proto",
                                          "X-Real-IP",        "Via"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        if (request_header(request, headers[i]))
            return true;
    return false;
}

bool access_check(const Request *request, GError **error) {
    if (!names_this_machine(request_header(request, MHD_HTTP_HEADER_HOST)))
        return fail(error, ERROR_FORBIDDEN,
                    "this server is personal: address it as localhost or 127.0.0.1");
    if (is_forwarded(request))
        return fail(error, ERROR_FORBIDDEN,
                    "this server is personal, and does not answer through a proxy");
    const char *origin = request_header(request, "Origin");
    bool only_reads = g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD");
    g_autofree char *own = request_base_url(request);
    return only_reads || !origin || g_ascii_strcasecmp(origin, own) == 0 ||
           fail(error, ERROR_FORBIDDEN, "a page from another site may not change this archive");
}
