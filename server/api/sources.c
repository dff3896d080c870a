#include "server/api/sources.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "decoder/base/fd.h"
#include "decoder/text/lines.h"

enum {
    MAX_SOURCE_SIZE = 64 << 20
};

/* Only a regular file that really lies in the folder, wherever links and dots lead. */
static int open_inside(const char *folder, const char *relative) {
    g_autofree char *joined = g_build_filename(folder, relative, NULL);
    g_autofree char *root = realpath(folder, NULL), *path = realpath(joined, NULL);
    g_autofree char *prefix =
        root ? g_strconcat(root, g_str_has_suffix(root, "/") ? "" : "/", NULL) : NULL;
    if (!prefix || !path || !g_str_has_prefix(path, prefix) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

/* A checkout seldom lies where the build did, so try ever shorter endings of the path. Hidden files
 * such as .git/config and .env are nobody's source. */
static int open_in_folders(char **folders, const char *path) {
    for (const char *ending = path; folders && ending; ending = strchr(ending + 1, '/')) {
        bool hidden = *ending == '.' || strstr(ending, "/.");
        for (char **folder = folders; *folder && *ending && !hidden; folder++) {
            int fd = open_inside(*folder, ending);
            if (fd >= 0)
                return fd;
        }
    }
    return -1;
}

json_t *source_lines(const Request *request, const Selected *selected, const char *path,
                     uint32_t first, uint32_t last) {
    g_auto(Fd) fd = *path ? snapshot_open_source(selected->snapshot, &selected->refs, path) : -1;
    if (fd < 0 && *path)
        fd = open_in_folders(request->app->source_paths, path);
    if (fd < 0)
        return NULL;
    g_autoptr(Source) source = source_from_fd(fd);
    g_autoptr(GString) content = g_string_new(NULL);
    source_append(source, 0, MAX_SOURCE_SIZE, content, NULL);
    json_t *lines = json_array();
    Text rest = {content->str, content->str + content->len}, line;
    for (uint32_t number = 1; number <= last && text_take_line(&rest, &line); number++) {
        g_autofree char *valid =
            number < first
                ? NULL
                : g_utf8_make_valid(line.at, (gssize)MIN(text_size(line), TEXT_MAX_SIZE));
        if (valid)
            json_array_append_new(lines, json_string(valid));
    }
    return lines;
}
