/* Compression and archives, around a recording and its symbol files or around one file. */
#include "tests/fuzz/fuzz.h"

static void check_file(G_GNUC_UNUSED void *context, const SentFile *file) {
    g_assert_cmpuint(file->content, <, CONTENT_COUNT);
    g_assert_cmpuint(strnlen(file->path, sizeof file->path), <, sizeof file->path);
    g_assert_true(!file->build_id.hex[0] || build_id_is_valid(file->build_id.hex));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    PartFinder no_files = part_finder(cursor_over(NULL, 0, false));
    DecodeOptions options = {&no_files.finder, .files.take = check_file};
    if (check_decode(input, size % 2, options))
        return 0;
    g_autoptr(Source) source = source_from_memory(data, size);
    g_autoptr(GError) error = NULL;
    options = with_scratch_and_limit(options);
    g_assert_true(decode_one_file(source, &options, &error) == (error == NULL));
    return 0;
}
