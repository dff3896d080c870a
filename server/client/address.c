#include "server/client/address.h"

#include "decoder/base/error.h"
#include "server/http/origin.h"

static char *without_last_slashes(char *text) {
    for (size_t size = strlen(text); size && text[size - 1] == '/'; size--)
        text[size - 1] = '\0';
    return text;
}

bool address_parse(const char *url, Address *address, GError **error) {
    g_autofree char *trimmed = g_strstrip(g_strdup(url));
    g_autoptr(GUri) uri =
        g_uri_parse(trimmed, G_URI_FLAGS_ENCODED | G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || g_uri_get_query(uri) || g_uri_get_fragment(uri) ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return fail(error, ERROR_BAD_PARAMETER,
                    "\"%s\" is not a server's address, such as http://HOST:7373", trimmed);
    *address = (Address){
        .base = without_last_slashes(g_uri_to_string(uri)),
        .shown = without_last_slashes(g_uri_to_string_partial(uri, G_URI_HIDE_PASSWORD)),
        .is_loopback = is_loopback_name(host) || g_str_has_suffix(host, ".localhost"),
    };
    return true;
}

void address_clear(Address *address) {
    g_clear_pointer(&address->base, g_free);
    g_clear_pointer(&address->shown, g_free);
}
