#include "server/api/supply.h"

#include "server/http/access.h"
#include "server/shell.h"

typedef struct {
    const char *needs;
    char *command;
} Supply;

static char *curl_command(const Request *request, const char *file, const char *url) {
    g_autofree char *quoted_file = shell_word(file), *quoted_url = shell_word(url);
    bool looks_like_a_pattern = strpbrk(file, "[]{}") != NULL;
    bool needs_token = request->access->team && request->access->anonymous < ROLE_UPLOAD;
    return g_strdup_printf("curl %s%s-T %s %s",
                           needs_token ? "--oauth2-bearer \"$STACKYARD_TOKEN\" " : "",
                           looks_like_a_pattern ? "-g " : "", quoted_file, quoted_url);
}

static char *attach_command(const Request *request, const char *profile_id, const char *file,
                            const char *path) {
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *url = g_strdup_printf("%s/api/v1/profiles/%s/files?path=%s", request->base_url,
                                           profile_id, escaped);
    return curl_command(request, file, url);
}

static Supply supply_for(const Request *request, const char *profile_id, const json_t *module) {
    const char *path = json_string_value(json_object_get(module, "path"));
    const char *kind = json_string_value(json_object_get(module, "kind"));
    const char *build_id = json_string_value(json_object_get(module, "build_id"));
    bool has_executable = json_integer_value(json_object_get(module, "has_executable"));
    const char *base = request->base_url;
    g_autofree char *root = g_strconcat(base, "/", NULL);

    if (g_str_equal(kind, "kernel")) {
        g_autofree char *attach = attach_command(request, profile_id, "-", KALLSYMS_PATH);
        return (Supply){"kallsyms", g_strconcat("sudo cat " KALLSYMS_PATH " | ", attach, NULL)};
    }
    if (g_str_equal(kind, "jit"))
        return (Supply){g_str_has_suffix(path, ".dump") ? "jitdump" : "jit-map",
                        attach_command(request, profile_id, path, path)};
    if (path[0] != '/') { /* the vdso is no file, but `push` can read it */
        g_autofree char *server = shell_word(base);
        return (Supply){"executable",
                        g_strdup_printf("stackyard push perf.data --server %s", server)};
    }
    g_autofree char *file = g_strdup(path);
    if (g_str_has_suffix(file, DELETED_SUFFIX)) /* the user must then find a copy */
        file[strlen(file) - strlen(DELETED_SUFFIX)] = '\0';
    if (!has_executable)
        return (Supply){"executable", build_id ? curl_command(request, file, root)
                                               : attach_command(request, profile_id, file, path)};
    /* The program is here but stripped. Debug packages install to the first of these places. */
    bool packaged = build_id &&
                    (g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/lib") ||
                     g_str_has_prefix(path, "/bin/")) &&
                    !g_str_has_prefix(path, "/usr/local/");
    g_autofree char *debug_file =
        packaged ? g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", build_id, build_id + 2)
                 : g_strconcat(file, ".debug", NULL);
    return (Supply){"debuginfo", build_id ? curl_command(request, debug_file, root)
                                          : attach_command(request, profile_id, debug_file, path)};
}

char *supply_command(const Request *request, const char *profile_id, const json_t *module) {
    return supply_for(request, profile_id, module).command;
}

void supply_advise(const Request *request, const char *profile_id, json_t *module) {
    Supply supply = supply_for(request, profile_id, module);
    json_object_set_new(module, "needs", json_string(supply.needs));
    json_object_set_new(module, "fix", json_string(supply.command));
    g_free(supply.command);
}
