#pragma once

#include "decoder/symbols/elf/elf_file.h"

enum {
    MAX_ADDRESSES = 96
};

typedef struct {
    uint64_t at[MAX_ADDRESSES];
    uint32_t count;
} Addresses;

/* Addresses that are spread over the file's sections of code, as samples would be. */
Addresses addresses_in(const ElfFile *file);
