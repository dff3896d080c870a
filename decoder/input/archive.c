#include "decoder/input/archive.h"

#include <archive_entry.h>

#include "decoder/base/error.h"
#include "decoder/input/libarchive.h"

#define ZIP_MAGIC "PK\3\4"

enum {
    TAR_MAGIC_AT = 257,
    MAX_MEMBERS = 100000
};

bool is_archive(Cursor head) {
    Cursor tar_magic = head;
    cursor_skip(&tar_magic, TAR_MAGIC_AT);
    /* A tar's first name is padded with NULs, unlike text that happens to contain "ustar". */
    return cursor_starts_with(head, ZIP_MAGIC) ||
           (cursor_starts_with(tar_magic, "ustar") && memchr(head.at, 0, TAR_MAGIC_AT));
}

typedef struct {
    Source source; /* of the current member */
    LibArchive *archive;
    Window *input;
    Unpacking *unpacking;
    bool ended; /* after an error libarchive would go on as if nothing had happened */
} Members;

static ssize_t read_member(Source *source, G_GNUC_UNUSED uint64_t offset, void *buffer, size_t size,
                           GError **error) {
    enum {
        STEP = 16 << 10 /* a failing call discards the bytes that it has already read */
    };
    Members *self = (Members *)source;
    la_ssize_t got = self->ended ? 0 : archive_read_data(self->archive, buffer, MIN(size, STEP));
    if (got < 0) {
        self->ended = true;
        return libarchive_ended_early(self->archive, self->input, self->unpacking, error) ? 0 : -1;
    }
    self->unpacking->unpacked += (uint64_t)got;
    return check_expanded(self->unpacking->unpacked, self->unpacking->limit, error) ? got : -1;
}

/* Reads the rest of the member instead of skipping it, so that it counts towards the limit. */
static bool finish_member(Members *self, GError **error) {
    char rest[16 << 10];
    ssize_t got = 0;
    while ((got = read_member(&self->source, 0, rest, sizeof rest, error)) > 0)
        continue;
    return got == 0;
}

bool archive_visit(Window *input, Unpacking *unpacking, MemberVisitor *visit, void *context,
                   GError **error) {
    g_autoptr(LibArchive) archive = archive_read_new();
    if (cursor_starts_with(cursor_over(input->at, window_size(input), false), ZIP_MAGIC))
        archive_read_support_format_zip_streamable(archive);
    else
        archive_read_support_format_tar(archive);
    if (!libarchive_open(archive, input))
        return libarchive_ended_early(archive, input, unpacking, error);

    Members members = {{.read = read_member}, archive, input, unpacking};
    for (unsigned count = 0; !members.ended; count++) {
        struct archive_entry *entry = NULL;
        int result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return libarchive_ended_early(archive, input, unpacking, error);
        if (count == MAX_MEMBERS)
            return fail(error, ERROR_TOO_LARGE, "the archive has more than %d members",
                        MAX_MEMBERS);
        const char *path = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) == AE_IFREG &&
            (!visit(context, path ? path : "", &members.source, error) ||
             !finish_member(&members, error)))
            return false;
    }
    /* A compressed layer around the archive has its checksum at the very end. */
    window_consume(input, UINT64_MAX, NULL);
    return window_check(input, error);
}
