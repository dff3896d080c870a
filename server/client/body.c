#include "server/client/body.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/vec.h"

enum {
    STEP_SIZE = 128 << 10,
    TAR_BLOCK = 512,
    TAR_NAME_MAX = 99,
};

typedef struct {
    char *name;
    int fd;
    uint64_t size;
} Part;

struct Body {
    Packing packing;
    Vec(Part) parts;
    uint64_t input_size, input_read;

    uint32_t part;   /* the one being read */
    uint64_t offset; /* within it */
    struct archive *packer;
    GByteArray *packed; /* what the packer has written and nobody has read */
    bool ended;
};

Body *body_new(Packing packing) {
    Body *body = g_new(Body, 1);
    *body = (Body){packing, .packed = g_byte_array_new()};
    return body;
}

void body_rewind(Body *body) {
    if (body->packer && !body->ended)
        archive_write_fail(body->packer); /* or it would pad the open member to its full size */
    g_clear_pointer(&body->packer, archive_write_free);
    g_byte_array_set_size(body->packed, 0);
    body->input_read = body->offset = body->part = 0;
    body->ended = false;
}

void body_free(Body *body) {
    body_rewind(body);
    for (uint32_t i = 0; i < body->parts.count; i++) {
        g_free(body->parts.at[i].name);
        close(body->parts.at[i].fd);
    }
    vec_clear(&body->parts);
    g_byte_array_unref(body->packed);
    g_free(body);
}

bool body_add(Body *body, const char *name, int fd, GError **error) {
    struct stat file;
    int copy = fstat(fd, &file) == 0 ? fd_copy(fd) : -1;
    if (copy < 0)
        return fail_errno(error, "cannot read %s", name);
    vec_push(&body->parts, (Part){g_strdup(name), copy, (uint64_t)file.st_size});
    body->input_size += (uint64_t)file.st_size;
    return true;
}

unsigned body_file_count(const Body *body) {
    return body->parts.count;
}

int64_t body_length(const Body *body) {
    if (body->packing != PACK_TAR)
        return body->packing == PACK_NOT ? (int64_t)body->input_size : -1;
    uint64_t blocks = 2; /* the end mark */
    for (uint32_t i = 0; i < body->parts.count; i++)
        blocks += 1 + (body->parts.at[i].size + TAR_BLOCK - 1) / TAR_BLOCK;
    return (int64_t)(blocks * TAR_BLOCK);
}

uint64_t body_input_size(const Body *body) {
    return body->input_size;
}

uint64_t body_input_read(const Body *body) {
    return body->input_read;
}

/* The next bytes of the present part; 0 at its end. */
static ssize_t read_part(Body *body, void *buffer, size_t size, GError **error) {
    const Part *part = &body->parts.at[body->part];
    size = MIN(size, part->size - body->offset);
    ssize_t got = size ? TEMP_FAILURE_RETRY(pread(part->fd, buffer, size, (off_t)body->offset)) : 0;
    if (got < 0)
        error_set_errno(error, "cannot read %s", part->name);
    else if (size && !got)
        error_set(error, ERROR_CONFLICT, "%s shrank while it was being sent", part->name);
    if (size && got <= 0)
        return -1;
    body->offset += (uint64_t)got;
    body->input_read += (uint64_t)got;
    return got;
}

static la_ssize_t keep_packed(G_GNUC_UNUSED struct archive *packer, void *packed, const void *data,
                              size_t size) {
    g_byte_array_append(packed, data, (guint)size);
    return (la_ssize_t)size;
}

static bool check_packer(const Body *body, bool fine, GError **error) {
    return fine || fail(error, ERROR_INTERNAL, "cannot pack the files: %s",
                        archive_error_string(body->packer));
}

static bool open_packer(Body *body, GError **error) {
    struct archive *packer = body->packer = archive_write_new();
    archive_write_set_bytes_per_block(packer, 0);
    if (body->packing == PACK_GZIP) {
        archive_write_set_format_raw(packer);
        archive_write_add_filter_gzip(packer);
    } else {
        archive_write_set_format_gnutar(packer); /* one header a file, whatever its size */
    }
    if (body->packing == PACK_TAR_ZSTD)
        archive_write_add_filter_zstd(packer);
    if (body->packing != PACK_TAR)
        archive_write_set_filter_option(packer, NULL, "compression-level", "1");
    int status = archive_write_open(packer, body->packed, NULL, keep_packed, NULL);
    return check_packer(body, status == ARCHIVE_OK, error);
}

static bool pack_header(Body *body, GError **error) {
    const Part *part = &body->parts.at[body->part];
    g_autofree char *name = g_strndup(part->name, TAR_NAME_MAX);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
    archive_entry_set_size(entry, (la_int64_t)part->size);
    int status = archive_write_header(body->packer, entry);
    archive_entry_free(entry);
    return check_packer(body, status >= ARCHIVE_WARN, error);
}

/* Gives the packer a little more, for which it may or may not write something. */
static bool pack_step(Body *body, GError **error) {
    if (!body->packer && !open_packer(body, error))
        return false;
    if (body->part == body->parts.count) {
        body->ended = true;
        return check_packer(body, archive_write_close(body->packer) == ARCHIVE_OK, error);
    }
    if (!body->offset && !pack_header(body, error))
        return false;
    g_autofree char *step = g_malloc(STEP_SIZE);
    ssize_t got = read_part(body, step, STEP_SIZE, error);
    if (got == 0) {
        body->part++;
        body->offset = 0;
        return true;
    }
    return got > 0 &&
           check_packer(body, archive_write_data(body->packer, step, (size_t)got) == got, error);
}

ssize_t body_read(Body *body, void *buffer, size_t size, GError **error) {
    if (body->packing == PACK_NOT)
        return read_part(body, buffer, size, error);
    while (!body->packed->len && !body->ended)
        if (!pack_step(body, error))
            return -1;
    size = MIN(size, body->packed->len);
    if (size) {
        memcpy(buffer, body->packed->data, size);
        g_byte_array_remove_range(body->packed, 0, (guint)size);
    }
    return (ssize_t)size;
}
