#include "decoder/base/fd.h"

#include <errno.h>

void fd_clear(int *fd) {
    if (*fd >= 0)
        close(g_steal_fd(fd));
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
