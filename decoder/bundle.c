#include "decoder/bundle.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/input/archive.h"
#include "decoder/input/utf16.h"
#include "decoder/symbols/search/sent_files.h"

enum {
    MAX_RINGS = 8192
};

typedef struct {
    char *path;
    Source *content; /* NULL where there is no such member */
} Member;

struct Bundle {
    const DecodeOptions *options;
    Unpacking *unpacking;
    BlockPool *pool;
    unsigned depth;

    int scratch;
    Source *scratch_source;
    uint64_t scratch_size;
    uint64_t written; /* bytes written to all scratch files */
    SentFiles symbols;
    Member recording;
    bool has_perf_data;
    char *second_profile;   /* the path of a second profile; an error unless a perf.data follows */
    const Refusal *refusal; /* of the first member that is a known file without usable stacks */
    Vec(Member) rings;
    Vec(Source *) recording_rings; /* those in the recording's folder */
};

bool is_ring_name(const char *name) {
    const char *number = g_str_has_prefix(name, "data.") ? name + strlen("data.") : "";
    return *number && !number[strspn(number, G_CSET_DIGITS)];
}

bool check_nesting(unsigned depth, GError **error) {
    return depth <= MAX_NESTING ||
           fail(error, ERROR_TOO_LARGE, "the input is packed more than %d layers deep",
                MAX_NESTING);
}

static void member_clear(Member *member) {
    g_clear_pointer(&member->path, g_free);
    g_clear_pointer(&member->content, source_free);
}

static bool copy_to_scratch(Bundle *self, Window *input, int fd, GError **error) {
    for (; window_has(input, WINDOW_MAX_PEEK) || window_size(input); input->at = input->end) {
        self->written += window_size(input);
        if (!check_expanded(self->written, self->unpacking->limit, error) ||
            !scratch_write(&self->options->scratch, fd, input->at, window_size(input), error))
            return false;
    }
    return window_check(input, error);
}

static int create_scratch(const Bundle *self, GError **error) {
    return self->options->scratch.create(self->options->scratch.context, error);
}

static bool store_member(Bundle *self, const char *path, Window *input, Member *member,
                         GError **error) {
    if (self->scratch < 0) {
        self->scratch = create_scratch(self, error);
        if (self->scratch < 0)
            return false;
        self->scratch_source = source_from_fd(self->scratch);
    }
    uint64_t before = self->written;
    if (!copy_to_scratch(self, input, self->scratch, error))
        return false;
    *member = (Member){g_strdup(path), source_part(self->scratch_source, self->scratch_size,
                                                   self->written - before)};
    self->scratch_size += self->written - before;
    return true;
}

/* Each symbol file gets its own scratch file, because libelf reads whole files. */
static bool store_symbol_file(Bundle *self, const char *path, Window *input, GError **error) {
    if (self->symbols.files.count == MAX_SYMBOL_FILES)
        return fail(error, ERROR_TOO_LARGE,
                    "the archive has more than %d symbol files; send them in parts",
                    MAX_SYMBOL_FILES);
    g_auto(Fd) fd = create_scratch(self, error);
    if (fd < 0 || !copy_to_scratch(self, input, fd, error))
        return false;
    if (self->unpacking->cut)
        return true; /* a truncated file must not replace a complete one */
    SentFile file;
    if (!sent_file_inspect(path, fd, &file))
        return *path ||
               fail(error, ERROR_WRONG_FILE,
                    "the file starts as ELF but is cut short or damaged, or is a core dump");
    if (self->options->files.take)
        self->options->files.take(self->options->files.context, &file);
    sent_files_add(&self->symbols, &file, g_steal_fd(&fd));
    return true;
}

static bool fail_two_recordings(const char *first, const char *second, GError **error) {
    return fail(error, ERROR_MALFORMED,
                "the archive holds more than one recording (%s and %s); upload them one at a time",
                first, second);
}

/* A text file such as "version 12" is a valid folded profile, but does not make its archive a
 * profile upload. */
static bool is_stray_text(const Format *format, const Window *input) {
    return g_str_equal(format->name, "folded") && !memchr(input->at, ';', window_size(input));
}

/* If the archive has a perf.data, files that look like other formats are notes or were derived from
 * it, and are ignored. */
static bool add_profile_member(Bundle *self, const char *path, Window *input, GError **error) {
    const Format *format = format_of(input);
    if (!format && !self->refusal)
        self->refusal = format_refusal_of(input);
    if (!format || is_stray_text(format, input) || (self->has_perf_data && !format->is_perf_data))
        return true;
    if (self->has_perf_data)
        return fail_two_recordings(self->recording.path, path, error);
    if (self->recording.content && !format->is_perf_data) {
        self->second_profile = self->second_profile ? self->second_profile : g_strdup(path);
        return true;
    }
    member_clear(&self->recording);
    g_clear_pointer(&self->second_profile, g_free);
    self->has_perf_data = format->is_perf_data;
    return store_member(self, path, input, &self->recording, error);
}

static MemberVisitor visit_member;

static bool classify_member(Bundle *self, const char *path, Window *input, GError **error) {
    Cursor head = head_of(input);
    if (is_compressed(head)) {
        g_autoptr(Source) plain = decompress(input, self->unpacking, error);
        /* "perf-7.map.gz" and "e1000.ko.xz" are recognised without their last suffix. */
        const char *dot = strrchr(path_base_name(path), '.');
        bool has_suffix =
            dot && g_strv_contains((const char *[]){".gz", ".xz", ".zst", ".bz2", NULL}, dot);
        g_autofree char *bare = g_strndup(path, has_suffix ? (size_t)(dot - path) : strlen(path));
        return plain && visit_member(self, bare, plain, error);
    }
    if (is_utf16(head) && !utf16_is_binary(head)) {
        g_autoptr(Source) text = utf16_to_utf8(input);
        return visit_member(self, path, text, error);
    }
    if (is_archive(head))
        return archive_visit(input, self->unpacking, visit_member, self, error);
    if (is_symbol_file(path, head))
        return store_symbol_file(self, path, input, error);
    if (!is_ring_name(path_base_name(path)))
        return add_profile_member(self, path, input, error);
    if (self->rings.count == MAX_RINGS)
        return fail(error, ERROR_TOO_LARGE, "the archive has more than %d data.N files", MAX_RINGS);
    uint32_t index = vec_push(&self->rings, (Member){0});
    return store_member(self, path, input, &self->rings.at[index], error);
}

static bool visit_member(void *context, const char *path, Source *content, GError **error) {
    Bundle *self = context;
    g_auto(Window) input;
    window_init(&input, content, self->pool);
    bool ok = check_nesting(++self->depth, error) && classify_member(self, path, &input, error);
    self->depth--;
    return ok && window_check(&input, error);
}

Bundle *bundle_read(Window *input, BundleKind kind, unsigned depth, const DecodeOptions *options,
                    Unpacking *unpacking, GError **error) {
    g_autoptr(Bundle) self = g_new(Bundle, 1);
    *self = (Bundle){options, unpacking, input->block->pool, depth, .scratch = -1};
    bool read = kind == BUNDLE_OF_MEMBERS
                    ? archive_visit(input, unpacking, visit_member, self, error)
                    : store_symbol_file(self, "", input, error);
    if (read && self->second_profile)
        read = fail_two_recordings(self->recording.path, self->second_profile, error);
    return read ? g_steal_pointer(&self) : NULL;
}

void bundle_free(Bundle *bundle) {
    g_free(bundle->second_profile);
    sent_files_clear(&bundle->symbols);
    member_clear(&bundle->recording);
    for (uint32_t i = 0; i < bundle->rings.count; i++)
        member_clear(&bundle->rings.at[i]);
    vec_clear(&bundle->rings);
    vec_clear(&bundle->recording_rings);
    g_clear_pointer(&bundle->scratch_source, source_free);
    fd_clear(&bundle->scratch);
    g_free(bundle);
}

bool bundle_has_symbols(const Bundle *bundle) {
    return bundle->symbols.files.count > 0;
}

const Refusal *bundle_refusal(const Bundle *bundle) {
    return bundle->refusal;
}

static int by_path(const void *left, const void *right) {
    return strverscmp(((const Member *)left)->path, ((const Member *)right)->path);
}

Source *bundle_recording(Bundle *bundle, DecodeOptions *options) {
    if (!bundle->recording.content)
        return NULL;
    g_autofree char *prefix = g_strconcat(bundle->recording.path, ".", NULL);
    vec_sort(&bundle->rings, by_path);
    for (uint32_t i = 0; i < bundle->rings.count; i++)
        if (g_str_has_prefix(bundle->rings.at[i].path, prefix))
            vec_push(&bundle->recording_rings, bundle->rings.at[i].content);
    options->finder = sent_files_finder(&bundle->symbols, options->finder);
    options->written_at = 0; /* the archive may be much later than its members */
    options->rings = bundle->recording_rings.at;
    options->ring_count = bundle->recording_rings.count;
    return bundle->recording.content;
}
