#include "server/api/common/source_folders.h"

#include <stdlib.h>

/* A folder's own name may hold an equals sign. */
const char *source_option_folder(const char *option) {
    const char *equals = strchr(option, '=');
    return equals && !g_file_test(option, G_FILE_TEST_IS_DIR) ? equals + 1 : option;
}

/* What follows `folder` in `path`, or NULL if it lies elsewhere. Relative paths lie in ".". */
static const char *path_under(const char *folder, const char *path) {
    if (g_str_has_prefix(folder, "./"))
        folder += strlen("./");
    if (!*folder || g_str_equal(folder, "."))
        return *path == '/' ? NULL : path;
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* Names that many projects give to a checkout, or to a folder inside one. */
static bool is_common_name(const char *name) {
    static const char *const names[] = {
        "api",      "app",    "apps",   "backend", "bin",     "build",     "builds",
        "checkout", "client", "cmd",    "code",    "common",  "core",      "current",
        "data",     "git",    "go",     "home",    "include", "internal",  "lib",
        "local",    "main",   "master", "mnt",     "opt",     "pkg",       "project",
        "projects", "repo",   "root",   "server",  "service", "services",  "source",
        "sources",  "src",    "srv",    "test",    "tests",   "tmp",       "usr",
        "util",     "utils",  "var",    "work",    "workdir", "workspace", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return strlen(name) < 2 || g_strv_contains(names, lower);
}

/* Whether the two folders' paths end alike, as far up as a name that tells projects apart. */
static bool share_a_name(const char *one, const char *other) {
    g_auto(GStrv) left = g_strsplit(one, "/", -1), right = g_strsplit(other, "/", -1);
    for (unsigned i = g_strv_length(left), k = g_strv_length(right);
         i-- && k-- && g_str_equal(left[i], right[k]);)
        if (!is_common_name(left[i]))
            return true;
    return false;
}

/* As example.com/shop/main.go and net/ipv4/tcp.c are, and src/net/socket.c is not. */
static bool is_distinctive(const char *path) {
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    unsigned names = 0;
    for (char **part = parts; part[0] && part[1]; part++)
        names += !is_common_name(*part);
    return names >= 2;
}

typedef struct {
    char *prefix;       /* NULL if the option has none */
    char *given, *real; /* its absolute path, before and after links are followed */
} Folder;

static void folder_clear(Folder *folder) {
    g_free(folder->prefix);
    g_free(folder->given);
    free(folder->real);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, folder_clear)

static Folder folder_of(const char *option) {
    const char *path = source_option_folder(option);
    return (Folder){path == option ? NULL : g_strndup(option, (size_t)(path - 1 - option)),
                    g_canonicalize_filename(path, NULL), realpath(path, NULL)};
}

static bool is_same_path(const Folder *folder, const char *recorded, const char *ending) {
    if (ending == path_under(folder->given, recorded) ||
        ending == path_under(folder->real, recorded))
        return true;
    if (folder->prefix)
        return ending == path_under(folder->prefix, recorded);
    if (ending == recorded + (*recorded == '/'))
        return is_distinctive(ending);
    g_autofree char *built_in = g_strndup(recorded, (size_t)(ending - 1 - recorded));
    return share_a_name(built_in, folder->given) || share_a_name(built_in, folder->real);
}

/* Files such as .git/config and .env are never source files. This rules out ".." too. */
static bool is_hidden(const char *relative) {
    return *relative == '.' || strstr(relative, "/.");
}

static void add_candidates(GArray *candidates, const Folder *folder, const char *recorded) {
    for (const char *ending = recorded; *ending; ending += *ending == '/') {
        g_autofree char *joined = g_build_filename(folder->real, ending, NULL);
        g_autofree char *path = *ending == '/' || is_hidden(ending) ? NULL : realpath(joined, NULL);
        const char *inside = path ? path_under(folder->real, path) : NULL;
        if (inside && !is_hidden(inside) && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            SourceCandidate found = {g_steal_pointer(&path), is_same_path(folder, recorded, ending),
                                     (size_t)(ending - recorded)};
            g_array_append_val(candidates, found);
        }
        ending += strcspn(ending, "/");
    }
}

static void candidate_clear(gpointer candidate) {
    free(((SourceCandidate *)candidate)->path);
}

GArray *source_candidates(char **options, const char *recorded) {
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(SourceCandidate));
    g_array_set_clear_func(candidates, candidate_clear);
    for (char **option = options; option && *option; option++) {
        g_auto(Folder) folder = folder_of(*option);
        if (folder.real)
            add_candidates(candidates, &folder, recorded);
    }
    return candidates;
}
