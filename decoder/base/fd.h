/* File descriptors that close with their scope, and whole reads and writes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* Closes `*fd` unless it is -1, and sets it to -1. */
void fd_clear(int *fd);

/* Another descriptor of the same open file, closed on exec. -1 for -1. */
int fd_copy(int fd);

/* The file opened afresh, with a position of its own and no right to write. It may be nameless. */
int fd_reopen_for_reading(int fd);

/* Text that stands for a file's content while nothing touches it. The caller frees it. */
char *file_identity(const struct stat *file);

/* False with errno set. */
bool fd_write_all(int fd, const void *data, size_t size);

/* False with errno set, which is 0 at an early end of input. */
bool fd_read_all(int fd, void *data, size_t size);
