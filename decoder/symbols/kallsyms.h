/* The kernel's symbols, in the form of /proc/kallsyms. */
#pragma once

#include "decoder/symbols/search/finder.h"

typedef struct Kallsyms Kallsyms;

/* Closes `fd`. The list may be from another boot than the recording, so its addresses are shifted
 * to put `host->kernel_symbol` where it was recorded. NULL if it has no address for that symbol. */
Kallsyms *kallsyms_read(int fd, const RecordedHost *host);
void kallsyms_free(Kallsyms *kallsyms);

/* Whether the kernel's code or data ends at this recorded address: evidence that it is the same
 * kernel. */
bool kallsyms_ends_at(const Kallsyms *kallsyms, uint64_t address);

/* The name at a recorded address in the kernel proper, or NULL. It lives as long as the list. */
const char *kallsyms_find(Kallsyms *kallsyms, uint64_t address);

/* The same in the module that was recorded as `path` and loaded at `start`. Modules move with every
 * boot, so this needs the list to have it at that address too. */
const char *kallsyms_find_in_module(Kallsyms *kallsyms, const char *path, uint64_t start,
                                    uint64_t address);
