/* An uploaded symbol file, and what its content shows about it. */
#pragma once

#include "decoder/symbols/search/finder.h"

enum {
    MAX_SYMBOL_FILES = 10000 /* in one upload */
};

typedef enum {
    CONTENT_ELF,
    CONTENT_KALLSYMS,
    CONTENT_OTHER,
    CONTENT_COUNT,
} Content;

/* Holds no pointers, because it is sent over a socket as raw bytes. */
typedef struct {
    uint32_t content; /* Content */
    BuildId build_id;
    uint8_t has_code, has_symbols, has_dwarf; /* flags, as in ElfFile */
    char path[PATH_MAX];                      /* its absolute path within its archive, or empty */
} SentFile;

/* Whether an archive's member could be a symbol file. */
bool is_symbol_file(const char *path, Cursor head);

/* `path` is the member's, or empty. Borrows `fd`. False for a core dump, and for an ELF file that
 * is truncated. */
bool sent_file_inspect(const char *path, int fd, SentFile *sent);
