/* A file that someone sent to name addresses with, and what its content says about it. */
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

/* Holds no pointers, because it crosses a socket as it is. */
typedef struct {
    uint32_t content; /* Content */
    BuildId build_id;
    uint8_t has_code, has_symbols, has_dwarf; /* flags, as in ElfFile */
    char path[PATH_MAX];                      /* in its archive, from "/"; else empty */
} SentFile;

/* Whether an archive's member could name addresses. */
bool is_symbol_file(const char *path, Cursor head);

/* `path` is the member's, or empty. Borrows `fd`. False for a core dump, and for an ELF file that
 * is not whole. */
bool sent_file_inspect(const char *path, int fd, SentFile *sent);
