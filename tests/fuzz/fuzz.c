#include "tests/fuzz/fuzz.h"

#include "decoder/model/compress.h"
#include "decoder/model/pack.h"
#include "tests/unit/support/decoding.h"

enum {
    MAX_EXPANDED = 1 << 20,
    LARGEST_PIECE = 700
};

Cursor take_part(Cursor *input) {
    size_t size = cursor_left(input);
    const uint8_t *mark = size ? memmem(input->at, size, PART_MARK, strlen(PART_MARK)) : NULL;
    Cursor part = cursor_take(input, mark ? (size_t)(mark - input->at) : size);
    cursor_skip(input, mark ? strlen(PART_MARK) : 0);
    return part;
}

GBytes *blob_of(Cursor plain) {
    return blob_compress(plain.at, cursor_left(&plain));
}

void write_file(const char *folder, const char *name, Cursor content) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    size_t size = cursor_left(&content);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    unlink(path); /* some versions of GLib do not truncate it */
    g_assert_true(g_file_set_contents_full(path, size ? (const char *)content.at : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

static int create_scratch(G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error) {
    return memory_file("", 0);
}

DecodeOptions with_scratch_and_limit(DecodeOptions options) {
    options.scratch = (Scratch){create_scratch};
    options.max_expanded = MAX_EXPANDED;
    return options;
}

static void check_storable(const Profile *fresh, const GPtrArray *chunks) {
    static SampleChunk chunk;
    g_assert_cmpuint(profile_sample_count(fresh), >, 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) packed = profile_pack(fresh);
    g_autoptr(Profile) stored = profile_unpack(packed, &error);
    for (guint i = 0; !error && i < chunks->len; i++)
        sample_chunk_unpack(chunks->pdata[i], stored, UINT32_MAX, &chunk, &error);
    g_assert_no_error(error);
}

bool check_decode(Cursor input, bool as_stream, DecodeOptions options) {
    GString bytes = {(char *)input.at, cursor_left(&input)};
    g_autoptr(Source) source = as_stream ? source_in_pieces(&bytes, 1, LARGEST_PIECE)
                                         : source_from_memory(bytes.str, bytes.len);
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    options.chunks = chunks_kept_in(chunks);
    options = with_scratch_and_limit(options);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = decode(source, &options, &error);
    g_assert_true((profile == NULL) == (error != NULL));
    if (profile)
        check_storable(profile, chunks);
    else if (error->code == ERROR_INTERNAL)
        g_error("bad input was taken for the server's fault: %s", error->message);
    return profile != NULL;
}

static bool find_part(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    Cursor files = ((PartFinder *)finder)->files;
    cursor_skip(&files, candidate->next);
    while (cursor_left(&files)) {
        Cursor file = take_part(&files);
        if (cursor_u8(&file) != '0' + request->kind)
            continue;
        candidate->next = (uint32_t)(files.at - ((PartFinder *)finder)->files.at);
        candidate->fd = memory_file(file.at, cursor_left(&file));
        candidate->origin = cursor_left(&file) % ORIGIN_COUNT;
        return true;
    }
    return false;
}

PartFinder part_finder(Cursor files) {
    return (PartFinder){{.find = find_part}, files};
}
