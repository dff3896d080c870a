/* Files that killed an earlier decode of the same recording. They cost their names, not the
 * recording: first all but their symbol table is left alone, then the whole file. */
#pragma once

#include "decoder/symbols/search/finder.h"

enum {
    MAX_SUSPECTS = 8
};

/* Holds no pointers, because it crosses a socket as it is. A zeroed one suspects nothing. */
typedef struct {
    uint32_t count;
    struct {
        uint32_t image, strikes;
    } list[MAX_SUSPECTS];
    uint32_t everything; /* a flag: there were too many, so use no file at all */
} Suspects;

/* Counts a crash against an image. False if its files were already withheld, so that another try
 * is of no use. */
bool suspects_strike(Suspects *suspects, uint32_t image);

typedef struct {
    SymbolFinder finder;
    SymbolFinder *next;
    const Suspects *suspects;
} WaryFinder;

/* Borrows its arguments. */
WaryFinder wary_finder(SymbolFinder *next, const Suspects *suspects);
