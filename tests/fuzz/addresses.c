#include "tests/fuzz/addresses.h"

enum {
    PER_SECTION = 32
};

Addresses addresses_in(const ElfFile *file) {
    Addresses found = {.count = 1}; /* with 0, where linkers leave what they discard */
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        uint64_t step = header.sh_size / PER_SECTION + 1;
        for (uint64_t i = 0; i < MIN(header.sh_size, PER_SECTION); i++)
            if (found.count < MAX_ADDRESSES)
                found.at[found.count++] = header.sh_addr + i * step;
    }
    return found;
}
