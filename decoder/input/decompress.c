#include "decoder/input/decompress.h"

#include <libdeflate.h>
#include <zlib.h>

#include "decoder/base/error.h"
#include "decoder/input/libarchive.h"

#define GZIP_MAGIC "\x1f\x8b\x08"

typedef int FilterEnabler(LibArchive *archive);

static FilterEnabler *filter_for(Cursor head) {
    if (cursor_starts_with(head, "\x28\xb5\x2f\xfd") ||
        cursor_starts_with(head, "\x50\x2a\x4d\x18"))
        return archive_read_support_filter_zstd; /* the second is how pzstd starts */
    if (cursor_starts_with(head, "\xfd"
                                 "7zXZ"))
        return archive_read_support_filter_xz;
    Cursor first_block = head;
    cursor_skip(&first_block, 4);
    if (cursor_starts_with(head, "BZh") && cursor_starts_with(first_block, "1AY&SY"))
        return archive_read_support_filter_bzip2;
    return NULL;
}

bool is_compressed(Cursor head) {
    return cursor_starts_with(head, GZIP_MAGIC) || filter_for(head);
}

typedef struct {
    Source source;
    Window *input;
    Unpacking *unpacking;
    bool has_begun, ended;
    LibArchive *archive; /* NULL for gzip, which uses zlib because libarchive skips its checksum */
    z_stream gzip;
} Decompressor;

/* Members may follow each other; anything else is padding. */
static void end_member(Decompressor *self) {
    self->ended = !window_has(self->input, 3) || memcmp(self->input->at, GZIP_MAGIC, 3) != 0;
    inflateReset(&self->gzip);
}

/* libdeflate is much faster than zlib but cannot stream. It is given a file that seems to be in the
 * window and to fit the output, going by the size with which a member ends. */
static void inflate_if_whole(Decompressor *self) {
    Window *input = self->input;
    z_stream *gzip = &self->gzip;
    size_t size = window_size(input), used = 0, written = 0;
    if (size < sizeof(uint32_t) || load_u32(input->end - sizeof(uint32_t), false) > gzip->avail_out)
        return;
    struct libdeflate_decompressor *whole = libdeflate_alloc_decompressor();
    if (whole &&
        libdeflate_gzip_decompress_ex(whole, input->at, size, gzip->next_out, gzip->avail_out,
                                      &used, &written) == LIBDEFLATE_SUCCESS) {
        input->at += used;
        gzip->next_out += written;
        end_member(self);
    }
    libdeflate_free_decompressor(whole);
}

static ssize_t read_gzip(Decompressor *self, void *buffer, size_t size, GError **error) {
    Window *input = self->input;
    z_stream *gzip = &self->gzip;
    gzip->next_out = buffer;
    gzip->avail_out = (uInt)MIN(size, UINT_MAX);
    if (!self->has_begun)
        inflate_if_whole(self);
    self->has_begun = true;
    while (gzip->next_out == buffer && !self->ended) {
        window_has(input, 1);
        gzip->next_in = input->at;
        gzip->avail_in = (uInt)window_size(input);
        int result = inflate(gzip, Z_NO_FLUSH);
        input->at = gzip->next_in;
        if (result == Z_STREAM_END) {
            end_member(self);
        } else if (result == Z_BUF_ERROR) {
            self->ended = self->unpacking->cut = true;
        } else if (result != Z_OK) {
            error_set(error, ERROR_MALFORMED, "the gzip file is damaged (%s); compress it again",
                      gzip->msg ? gzip->msg : zError(result));
            return -1;
        }
    }
    return window_check(input, error) ? gzip->next_out - (Bytef *)buffer : -1;
}

static ssize_t read_filtered(Decompressor *self, void *buffer, size_t size, GError **error) {
    /* A failing call discards what it has read, so read one of libarchive's blocks at a time. */
    enum {
        FILTER_BLOCK = 64 << 10
    };
    la_ssize_t got =
        self->ended ? 0 : archive_read_data(self->archive, buffer, MIN(size, FILTER_BLOCK));
    self->ended = got <= 0;
    if (got < 0)
        return libarchive_ended_early(self->archive, self->input, self->unpacking, error) ? 0 : -1;
    return got;
}

static ssize_t read_plain(Source *source, G_GNUC_UNUSED uint64_t offset, void *buffer, size_t size,
                          GError **error) {
    Decompressor *self = (Decompressor *)source;
    ssize_t got = self->archive ? read_filtered(self, buffer, size, error)
                                : read_gzip(self, buffer, size, error);
    if (got <= 0)
        return got;
    self->unpacking->decompressed += (uint64_t)got;
    return check_expanded(self->unpacking->decompressed, self->unpacking->limit, error) ? got : -1;
}

static void end_decompressor(Source *source) {
    Decompressor *self = (Decompressor *)source;
    if (self->archive)
        archive_read_free(self->archive);
    else
        inflateEnd(&self->gzip);
}

static bool start_filter(Decompressor *self, FilterEnabler *enable, GError **error) {
    self->archive = archive_read_new();
    if (enable(self->archive) != ARCHIVE_OK)
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "this system's libarchive cannot unpack the input");
    archive_read_support_format_raw(self->archive);
    archive_read_support_format_empty(self->archive);
    struct archive_entry *entry = NULL;
    int result = libarchive_open(self->archive, self->input)
                     ? archive_read_next_header(self->archive, &entry)
                     : ARCHIVE_FATAL;
    self->ended = result != ARCHIVE_OK;
    return result >= ARCHIVE_OK ||
           libarchive_ended_early(self->archive, self->input, self->unpacking, error);
}

Source *decompress(Window *input, Unpacking *unpacking, GError **error) {
    enum {
        WITH_GZIP_HEADER = 16
    };
    Decompressor *self = g_new(Decompressor, 1);
    *self = (Decompressor){{.read = read_plain, .free = end_decompressor}, input, unpacking};
    g_autoptr(Source) source = &self->source;
    FilterEnabler *enable = filter_for(cursor_over(input->at, window_size(input), false));
    if (!enable && inflateInit2(&self->gzip, WITH_GZIP_HEADER + MAX_WBITS) != Z_OK)
        g_error("no memory for zlib");
    return !enable || start_filter(self, enable, error) ? g_steal_pointer(&source) : NULL;
}
