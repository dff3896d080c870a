/* A finder that passes on another's candidates and keeps those that the decoder accepts. After a
 * decode it holds exactly the files whose identity was proven and that the profile needs. */
#pragma once

#include "decoder/symbols/search/finder.h"

typedef struct {
    SymbolKind kind;
    uint32_t image;
    char *path; /* as recorded */
    uint64_t inode;
    bool path_is_shared;
    bool asked_by_id; /* the decoder knew the build-id before it had the file */
    int fd;

    BuildId build_id; /* an ELF file's own, or for a kallsyms its kernel's; may be empty */
} UsedFile;

typedef struct UsedFiles UsedFiles;

/* Borrows `inner`. */
UsedFiles *used_files_new(SymbolFinder *inner);
void used_files_free(UsedFiles *used);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsedFiles, used_files_free)

SymbolFinder *used_files_finder(UsedFiles *used);

/* Of UsedFile; borrowed. */
const GPtrArray *used_files_list(const UsedFiles *used);
