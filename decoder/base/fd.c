#include "decoder/base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>

void fd_clear(int *fd) {
    if (*fd >= 0)
        close(g_steal_fd(fd));
}

int fd_copy(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

int fd_reopen_for_reading(int fd) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return open(path, O_RDONLY | O_CLOEXEC);
}

char *file_identity(const struct stat *file) {
    return g_strdup_printf("%ju %ju %jd %jd.%ld %jd.%ld", (uintmax_t)file->st_dev,
                           (uintmax_t)file->st_ino, (intmax_t)file->st_size,
                           (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec,
                           (intmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
}

bool fd_write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool fd_read_all(int fd, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}
