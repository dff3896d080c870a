#include "server/http/router.h"

#include "decoder/base/error.h"

/* `argument` is set only on a match, and only if the pattern has a wildcard. */
static bool matches(const char *pattern, const char *path, char **argument) {
    const char *star = strchr(pattern, '*');
    if (!star)
        return g_str_equal(pattern, path);
    size_t before = (size_t)(star - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    bool takes_rest = star[1] == '*';
    size_t length = takes_rest ? strlen(path + before) : strcspn(path + before, "/");
    if (!length || (!takes_rest && !g_str_equal(star + 1, path + before + length)))
        return false;
    *argument = g_strndup(path + before, length);
    return true;
}

const Route *route_match(const Route *routes, const char *method, const char *path) {
    for (const Route *route = routes; route->pattern; route++) {
        g_autofree char *argument = NULL;
        if (g_str_equal(route->method, method) && matches(route->pattern, path, &argument))
            return route;
    }
    return NULL;
}

const Route *route_find(const Route *routes, Request *request, GString *allowed, GError **error) {
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    bool path_exists = false;
    for (const Route *route = routes; route->pattern; route++) {
        g_autofree char *argument = NULL;
        if (!matches(route->pattern, request->path, &argument))
            continue;
        if (g_str_equal(route->method, method)) {
            request->argument = g_steal_pointer(&argument);
            return route;
        }
        /* That any name can be uploaded to does not make it a page. */
        path_exists |=
            !(g_str_equal(route->method, "PUT") && g_str_has_suffix(route->pattern, "*"));
        if (!strstr(allowed->str, route->method))
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    }
    if (path_exists)
        error_set(error, ERROR_BAD_METHOD, "%s takes %s, not %s", request->path, allowed->str,
                  request->method);
    else
        error_set(error, ERROR_NOT_FOUND, "there is nothing at %s", request->path);
    return NULL;
}
