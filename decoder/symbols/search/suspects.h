/* Files that crashed an earlier decode of the same recording. The recording is still decoded, with
 * fewer names: after one crash only a file's symbol table is read, and after two it is not used. */
#pragma once

#include "decoder/symbols/search/finder.h"

enum {
    MAX_SUSPECTS = 8
};

/* Holds no pointers, because it is sent over a socket as raw bytes. A zeroed one is empty. */
typedef struct {
    uint32_t count;
    struct {
        uint32_t image, crashes;
    } list[MAX_SUSPECTS];
    uint32_t everything; /* a flag: there were too many, so use no file at all */
} Suspects;

/* Counts a crash against an image. False if its files were already withheld, so that retrying would
 * not help. */
bool suspects_count_crash(Suspects *suspects, uint32_t image);

typedef struct {
    SymbolFinder finder;
    SymbolFinder *next;
    const Suspects *suspects;
} SuspectFilter;

/* Wraps `next` in a finder that withholds suspect files. Borrows its arguments. */
SuspectFilter suspect_filter(SymbolFinder *next, const Suspects *suspects);
