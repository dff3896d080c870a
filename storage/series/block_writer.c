#include "storage/series/block_writer.h"

#include <errno.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/model/compress.h"
#include "decoder/model/pack.h"

enum {
    PAGE_BYTES = 64 << 10 /* before compression */
};

BlockWriter block_writer_new(int fd) {
    return (BlockWriter){fd, .gaps = g_string_new(NULL), .values = g_string_new(NULL)};
}

void block_writer_clear(BlockWriter *writer) {
    block_index_clear(&writer->index);
    g_string_free(writer->gaps, TRUE);
    g_string_free(writer->values, TRUE);
}

static void write_bytes(BlockWriter *writer, const void *data, size_t size) {
    if (!writer->failure && !fd_write_all(writer->fd, data, size))
        writer->failure = errno;
    writer->size += size;
}

/* Frees the blob, and gives its size. */
static uint32_t write_blob(BlockWriter *writer, GBytes *blob) {
    size_t size = g_bytes_get_size(blob);
    write_bytes(writer, g_bytes_get_data(blob, NULL), size);
    g_bytes_unref(blob);
    return (uint32_t)size;
}

static void end_page(BlockWriter *writer) {
    if (!writer->values->len)
        return;
    BlockPage page = {.gaps_size = (uint32_t)writer->gaps->len};
    GString *both =
        g_string_append_len(writer->gaps, writer->values->str, (gssize)writer->values->len);
    page.size = write_blob(writer, blob_compress_with_head(both->str, both->len, page.gaps_size));
    vec_push(&writer->index.pages, page);
    g_string_truncate(writer->gaps, 0);
    g_string_truncate(writer->values, 0);
}

/* A sum has a page to itself, as it is read instead of its neighbours. */
void block_writer_add(BlockWriter *writer, BlockRow row, const Entries *entries,
                      const Reported *reported) {
    if (row.members)
        end_page(writer);
    size_t gaps_at = writer->gaps->len, values_at = writer->values->len;
    entries_encode(entries, writer->gaps, writer->values);
    row.page = writer->index.pages.count;
    row.gaps_size = (uint32_t)(writer->gaps->len - gaps_at);
    row.values_size = (uint32_t)(writer->values->len - values_at);
    row.span_count = reported ? reported->spans.count : 0;
    for (uint32_t i = 0; i < row.span_count; i++)
        vec_push(&writer->index.spans, reported->spans.at[i]);
    vec_push(&writer->index.rows, row);
    if (row.members || writer->gaps->len + writer->values->len >= PAGE_BYTES)
        end_page(writer);
}

bool block_writer_finish(BlockWriter *writer, const Profile *dictionary, GError **error) {
    end_page(writer);
    writer->index.dictionary_size = write_blob(writer, profile_pack(dictionary));
    writer->index.key_count = dictionary->tallies.count;
    uint32_t index_size = GUINT32_TO_LE(write_blob(writer, block_index_pack(&writer->index)));
    write_bytes(writer, &index_size, BLOCK_TRAILER_SIZE);
    errno = writer->failure;
    return !writer->failure || fail_errno(error, "cannot write a block of series");
}
