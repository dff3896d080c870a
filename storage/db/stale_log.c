/* The layouts are those of SQLite's "Database File Format". */
#include "storage/db/stale_log.h"

#include <fcntl.h>
#include <stdint.h>

#include "decoder/base/fd.h"

/* Offsets and sizes, in bytes. */
enum {
    FILE_VERSIONS = 16, /* the page size, then the write and the read version */
    FILE_APPLICATION_ID = 68,
    LOG_PAGE_SIZE = 8,
    LOG_SALT = 16,
    LOG_HEADER_SIZE = 32,
    FRAME_PAGE = 0,
    FRAME_SALT = 8,
    FRAME_HEADER_SIZE = 24,
};

enum {
    READ_VERSION_WAL = 2
};

/* 0 past the end. */
static uint32_t word_at(int fd, off_t offset) {
    uint32_t word = 0;
    return pread(fd, &word, sizeof word, offset) == sizeof word ? GUINT32_FROM_BE(word) : 0;
}

bool log_is_stale(int folder, const char *database_name, const char *log_name) {
    g_auto(Fd) database = openat(folder, database_name, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) log = openat(folder, log_name, O_RDONLY | O_CLOEXEC);
    uint32_t page_size = word_at(log, LOG_PAGE_SIZE), salt = word_at(log, LOG_SALT);
    if (!page_size)
        return false;
    if ((uint8_t)word_at(database, FILE_VERSIONS) != READ_VERSION_WAL) /* as a backup's is */
        return true;
    bool has_count = false;
    uint32_t first = 0, last = 0;
    for (off_t frame = LOG_HEADER_SIZE;
         word_at(log, frame + FRAME_PAGE) && word_at(log, frame + FRAME_SALT) == salt;
         frame += FRAME_HEADER_SIZE + (off_t)page_size) {
        if (word_at(log, frame + FRAME_PAGE) != 1)
            continue;
        /* A transaction that was rolled back or torn may have left a lower one. */
        uint32_t count = word_at(log, frame + FRAME_HEADER_SIZE + FILE_APPLICATION_ID);
        first = has_count ? first : count;
        last = MAX(last, count);
        has_count = true;
    }
    uint64_t count = word_at(database, FILE_APPLICATION_ID);
    return has_count && (count + 1 < first || count > last);
}
