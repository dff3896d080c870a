#include "server/http/origin.h"

#include <arpa/inet.h>
#include <glib.h>
#include <pthread.h>

bool is_loopback_name(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return g_ascii_strcasecmp(host, "localhost") == 0;
}

static GRegex *origin_pattern;

static void compile_pattern(void) {
    origin_pattern = g_regex_new("^https?://([a-z0-9._-]+|\\[[0-9a-f:.]+\\])(:[0-9]+)?/?\\z",
                                 G_REGEX_RAW, 0, NULL);
}

char *origin_of(const char *url) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_pattern);
    g_autofree char *lower = g_ascii_strdown(url, -1);
    g_autofree char *scheme = NULL, *host = NULL;
    int port = -1;
    if (!g_regex_match(origin_pattern, lower, 0, NULL) ||
        !g_uri_split_network(lower, G_URI_FLAGS_NONE, &scheme, &host, &port, NULL))
        return NULL;
    int usual = g_str_equal(scheme, "https") ? 443 : 80;
    return g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port == usual ? -1 : port, "", NULL,
                      NULL);
}

bool origin_is_loopback(const char *origin) {
    g_autofree char *host = NULL;
    return g_uri_split_network(origin, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) &&
           is_loopback_name(host);
}
