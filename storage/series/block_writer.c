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

static void write_bytes(BlockWriter *self, const void *data, size_t size) {
    if (!self->failure && !fd_write_all(self->fd, data, size))
        self->failure = errno;
    self->size += size;
}

/* Frees the blob, and gives its size. */
static uint32_t write_blob(BlockWriter *self, GBytes *blob) {
    size_t size = g_bytes_get_size(blob);
    write_bytes(self, g_bytes_get_data(blob, NULL), size);
    g_bytes_unref(blob);
    return (uint32_t)size;
}

static void end_page(BlockWriter *self) {
    if (!self->values->len)
        return;
    BlockPage page = {.gaps_size = (uint32_t)self->gaps->len};
    GString *both = g_string_append_len(self->gaps, self->values->str, (gssize)self->values->len);
    page.size = write_blob(self, blob_compress_with_head(both->str, both->len, page.gaps_size));
    vec_push(&self->index.pages, page);
    g_string_truncate(self->gaps, 0);
    g_string_truncate(self->values, 0);
}

/* A sum has a page to itself, as it is read instead of its neighbours. */
void block_writer_add(BlockWriter *self, BlockRow row, const Entries *entries,
                      const Reported *reported) {
    if (row.members)
        end_page(self);
    size_t gaps_at = self->gaps->len, values_at = self->values->len;
    entries_encode(entries, self->gaps, self->values);
    row.page = self->index.pages.count;
    row.gaps_size = (uint32_t)(self->gaps->len - gaps_at);
    row.values_size = (uint32_t)(self->values->len - values_at);
    row.span_count = reported ? reported->spans.count : 0;
    for (uint32_t i = 0; i < row.span_count; i++)
        vec_push(&self->index.spans, reported->spans.at[i]);
    vec_push(&self->index.rows, row);
    if (row.members || self->gaps->len + self->values->len >= PAGE_BYTES)
        end_page(self);
}

bool block_writer_finish(BlockWriter *self, const Profile *dictionary, GError **error) {
    end_page(self);
    self->index.dictionary_size = write_blob(self, profile_pack(dictionary));
    self->index.key_count = dictionary->tallies.count;
    uint32_t index_size = GUINT32_TO_LE(write_blob(self, block_index_pack(&self->index)));
    write_bytes(self, &index_size, BLOCK_TRAILER_SIZE);
    errno = self->failure;
    return !self->failure || fail_errno(error, "cannot write a block of series");
}
