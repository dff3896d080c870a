#include "decoder/bundle.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/input/archive.h"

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
    Member recording;
    Vec(Member) rings;
    Vec(Source *) own_rings; /* those beside the recording */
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

static bool keep(Bundle *self, const char *path, Window *input, Member *member, GError **error) {
    if (self->scratch < 0) {
        Scratch scratch = self->options->scratch;
        if ((self->scratch = scratch.create(scratch.context, error)) < 0)
            return false;
        self->scratch_source = source_from_fd(self->scratch);
    }
    uint64_t start = self->scratch_size;
    for (; window_has(input, WINDOW_MAX_PEEK) || window_size(input); input->at = input->end) {
        self->scratch_size += window_size(input);
        if (!check_expanded(self->scratch_size, self->unpacking->limit, error))
            return false;
        if (!fd_write_all(self->scratch, input->at, window_size(input)))
            return fail_errno(error, "cannot write a scratch file");
    }
    *member = (Member){g_strdup(path),
                       source_part(self->scratch_source, start, self->scratch_size - start)};
    return true;
}

static MemberVisitor visit_member;

static bool sort_member(Bundle *self, const char *path, Window *input, GError **error) {
    enum {
        MAX_RINGS = 8192
    };
    Cursor head = head_of(input);
    if (is_compressed(head)) {
        g_autoptr(Source) plain = decompress(input, self->unpacking, error);
        return plain && visit_member(self, path, plain, error);
    }
    if (is_archive(head))
        return archive_visit(input, self->unpacking, visit_member, self, error);
    if (format_of(head)) {
        if (self->recording.content)
            return fail(
                error, ERROR_MALFORMED,
                "the archive holds more than one recording (%s and %s); upload them one at a time",
                self->recording.path, path);
        return keep(self, path, input, &self->recording, error);
    }
    if (!is_ring_name(path_base_name(path)))
        return true;
    if (self->rings.count == MAX_RINGS)
        return fail(error, ERROR_TOO_LARGE, "the archive has more than %d data.N files", MAX_RINGS);
    uint32_t index = vec_push(&self->rings, (Member){0});
    return keep(self, path, input, &self->rings.at[index], error);
}

static bool visit_member(void *context, const char *path, Source *content, GError **error) {
    Bundle *self = context;
    g_auto(Window) input;
    window_init(&input, content, self->pool);
    bool sorted = check_nesting(++self->depth, error) && sort_member(self, path, &input, error);
    self->depth--;
    return sorted && window_check(&input, error);
}

Bundle *bundle_read(Window *input, unsigned depth, const DecodeOptions *options,
                    Unpacking *unpacking, GError **error) {
    g_autoptr(Bundle) self = g_new(Bundle, 1);
    *self = (Bundle){options, unpacking, input->block->pool, depth, .scratch = -1};
    return archive_visit(input, unpacking, visit_member, self, error) ? g_steal_pointer(&self)
                                                                      : NULL;
}

static void member_clear(Member *member) {
    g_free(member->path);
    g_clear_pointer(&member->content, source_free);
}

void bundle_free(Bundle *bundle) {
    member_clear(&bundle->recording);
    for (uint32_t i = 0; i < bundle->rings.count; i++)
        member_clear(&bundle->rings.at[i]);
    vec_clear(&bundle->rings);
    vec_clear(&bundle->own_rings);
    g_clear_pointer(&bundle->scratch_source, source_free);
    fd_clear(&bundle->scratch);
    g_free(bundle);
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
            vec_push(&bundle->own_rings, bundle->rings.at[i].content);
    options->rings = bundle->own_rings.at;
    options->ring_count = bundle->own_rings.count;
    return bundle->recording.content;
}
