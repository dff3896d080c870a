#include "server/api/common/sources.h"

#include <fcntl.h>

#include "decoder/base/fd.h"
#include "decoder/formats/text/lines.h"
#include "server/api/common/source_folders.h"
#include "server/base/shell.h"

enum {
    MAX_SOURCE_SIZE = 64 << 20
};

typedef struct {
    const RecordedFile *file;
    GString *content;
    json_t *withheld; /* the first reason */
} SourceSearch;

static void withhold(SourceSearch *self, const char *code, const char *message) {
    if (!self->withheld)
        self->withheld = json_pack("{ss ss so}", "file", self->file->path, "code", code, "message",
                                   text_to_json(message));
}

/* Of languages that are compiled with line tables. Scripts are left out: they can be settings. */
static bool has_source_extension(const char *path) {
    static const char *const extensions[] = {
        "c",   "h",    "cc",  "cpp", "cxx", "c++", "cppm", "ixx",  "hh",  "hpp",   "hxx",
        "h++", "inl",  "ipp", "tcc", "tpp", "txx", "icc",  "cu",   "cuh", "m",     "mm",
        "s",   "asm",  "rs",  "go",  "zig", "d",   "nim",  "odin", "cr",  "swift", "f",
        "for", "f77",  "f90", "f95", "f03", "f08", "adb",  "ads",  "pas", "ml",    "hs",
        "pyx", "vala", "y",   "yy",  "l",   "ll",  "rl",   NULL};
    const char *dot = strrchr(path_base_name(path), '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return g_strv_contains(extensions, extension);
}

static bool has_md5(const char *text, size_t size, const char *md5) {
    g_autofree char *own = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text, size);
    return g_str_equal(own, md5);
}

static bool has_md5_with_line_ends(Text text, const char *line_end, const char *md5) {
    g_autoptr(GString) changed = g_string_new(BYTE_ORDER_MARK);
    for (const char *end; (end = memchr(text.at, '\n', text_size(text))); text.at = end + 1) {
        g_string_append_len(changed, text.at, end - text.at - (end > text.at && end[-1] == '\r'));
        g_string_append(changed, line_end);
    }
    g_string_append_len(changed, text.at, (gssize)text_size(text));
    size_t mark = strlen(BYTE_ORDER_MARK);
    return has_md5(changed->str + mark, changed->len - mark, md5) ||
           has_md5(changed->str, changed->len, md5);
}

/* Two checkouts of one text may differ in their line ends and byte-order mark. */
static bool is_compiled_text(const GString *content, const char *md5) {
    size_t mark = g_str_has_prefix(content->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    Text text = {content->str + mark, content->str + content->len};
    return has_md5(content->str, content->len, md5) || has_md5_with_line_ends(text, "\n", md5) ||
           has_md5_with_line_ends(text, "\r\n", md5);
}

/* Takes `fd`. False if it is -1, or a checksum says that this is another text. */
static bool read_checked(SourceSearch *self, int fd) {
    g_auto(Fd) owned = fd;
    if (owned < 0)
        return false;
    g_autoptr(Source) source = source_from_fd(owned);
    source_append(source, 0, MAX_SOURCE_SIZE, g_string_truncate(self->content, 0), NULL);
    return !self->file->md5 || is_compiled_text(self->content, self->file->md5);
}

static bool find_attached(SourceSearch *self, const Selected *selected) {
    int fd = snapshot_open_source(selected->snapshot, &selected->refs, self->file->path);
    if (read_checked(self, fd))
        return true;
    if (fd >= 0)
        withhold(self, "checksum-differs",
                 "the attached file is not the text that was compiled: its checksum differs; "
                 "attach the version that was built");
    return false;
}

static void withhold_unproven(SourceSearch *self, const SourceCandidate *candidate) {
    const char *path = self->file->path;
    g_autofree char *prefix =
        candidate->ending ? g_strndup(path, MAX(candidate->ending - 1, 1)) : g_strdup(".");
    g_autofree char *option = g_strconcat(prefix, "=FOLDER", NULL), *word = shell_word(option);
    g_autofree char *message = g_strdup_printf(
        "a --source-path folder has a file whose path ends alike, but it may be another "
        "program's; if it is this one's, start the server with `--source-path %s`",
        word);
    withhold(self, "unproven-path", message);
}

/* The reason for withholding says nothing of files that are not source, not even that they exist.
 */
static bool try_candidate(SourceSearch *self, const SourceCandidate *candidate) {
    bool is_source = has_source_extension(candidate->path);
    if (!self->file->md5 && !(is_source && candidate->is_same_path)) {
        if (is_source)
            withhold_unproven(self, candidate);
        return false;
    }
    int fd = open(candidate->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (read_checked(self, fd))
        return true;
    if (fd >= 0 && is_source)
        withhold(self, "checksum-differs",
                 "the file in the --source-path folder is not the text that was compiled: its "
                 "checksum differs; attach the version that was built");
    return false;
}

static bool find_in_folders(SourceSearch *self, char **options) {
    const RecordedFile *file = self->file;
    if (!file->has_line_table) {
        withhold(self, "no-line-table",
                 "--source-path serves only lines that come from a program's debug information; "
                 "attach the file to see it");
        return false;
    }
    if (!file->md5 && !has_source_extension(file->path)) {
        withhold(self, "not-source",
                 "without a checksum, --source-path serves only files that are named as source "
                 "files; attach the file to see it");
        return false;
    }
    g_autoptr(GArray) candidates = source_candidates(options, file->path);
    for (unsigned i = 0; i < candidates->len; i++)
        if (try_candidate(self, &g_array_index(candidates, SourceCandidate, i)))
            return true;
    return false;
}

static json_t *lines_of(const GString *content, uint32_t first, uint32_t last) {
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

SourceText source_text(const Request *request, const Selected *selected, const RecordedFile *file,
                       uint32_t first, uint32_t last) {
    g_autoptr(GString) content = g_string_new(NULL);
    SourceSearch search = {file, content};
    char **options = request->app->source_paths;
    if (file->has_several_versions) {
        withhold(&search, "several-versions",
                 "these lines were compiled from different versions of the file; select the "
                 "profiles of one build");
    } else if (find_attached(&search, selected) || (options && find_in_folders(&search, options))) {
        json_decref(search.withheld);
        return (SourceText){lines_of(content, first, last)};
    }
    return (SourceText){.withheld = search.withheld};
}
