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

/* Duplicates `fd` with close-on-exec set. Returns -1 for -1. */
int fd_copy(int fd);

/* Reopens the file read-only, with its own file position. It works on an unlinked file too. */
int fd_reopen_for_reading(int fd);

/* A cache key that stays the same until the file is changed. The caller frees it. */
char *file_identity(const struct stat *file);

/* False with errno set. */
bool fd_write_all(int fd, const void *data, size_t size);

/* False with errno set, which is 0 at an early end of input. */
bool fd_read_all(int fd, void *data, size_t size);
