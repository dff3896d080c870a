/* libdw reads rules only from ELF files, so this wraps one around them, in the layout that runtimes
 * assume: the code, padding to 8 bytes, then .eh_frame. */
#include "decoder/symbols/jit/jit_rules.h"

#include <gelf.h>

enum {
    CODE_ADDRESS = 0x10000,
    MAX_EH_FRAME_SIZE = 1 << 20,
};

#define SECTION_NAMES "\0.eh_frame"

typedef struct {
    GByteArray *bytes;
    bool big_endian;
    unsigned word_size;
} Writer;

static void put(Writer *out, unsigned size, uint64_t value) {
    for (unsigned i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)(value >> 8 * (out->big_endian ? size - 1 - i : i));
        g_byte_array_append(out->bytes, &byte, 1);
    }
}

static void put_section(Writer *out, GElf_Shdr section) {
    put(out, 4, section.sh_name);
    put(out, 4, section.sh_type);
    put(out, out->word_size, section.sh_flags);
    put(out, out->word_size, section.sh_addr);
    put(out, out->word_size, section.sh_offset);
    put(out, out->word_size, section.sh_size);
    put(out, 8, 0); /* link and info */
    put(out, out->word_size, 1);
    put(out, out->word_size, 0);
}

/* Returns the size that the header and the three section headers after it will have. */
static size_t put_header(Writer *out, uint16_t machine) {
    bool wide = out->word_size == 8;
    size_t size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    size_t section_size = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    uint8_t identity[EI_NIDENT] = ELFMAG;
    identity[EI_CLASS] = wide ? ELFCLASS64 : ELFCLASS32;
    identity[EI_DATA] = out->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    identity[EI_VERSION] = EV_CURRENT;
    g_byte_array_append(out->bytes, identity, sizeof identity);
    put(out, 2, ET_DYN);
    put(out, 2, machine);
    put(out, 4, EV_CURRENT);
    put(out, out->word_size, 0); /* no entry point */
    put(out, out->word_size, 0); /* no segments */
    put(out, out->word_size, size);
    put(out, 4, 0); /* flags */
    put(out, 2, size);
    put(out, 4, 0); /* the segments' size and count */
    put(out, 2, section_size);
    put(out, 2, 3); /* sections */
    put(out, 2, 1); /* the one with their names */
    return size + 3 * section_size;
}

static GByteArray *wrap(const JitCode *code, const Arch *arch) {
    Writer out = {g_byte_array_new(), code->eh_frame.big_endian, arch->word_size};
    size_t at = put_header(&out, arch->elf_machine), size = cursor_left(&code->eh_frame);
    put_section(&out, (GElf_Shdr){0});
    put_section(&out, (GElf_Shdr){.sh_type = SHT_STRTAB,
                                  .sh_offset = at + size,
                                  .sh_size = sizeof SECTION_NAMES});
    put_section(&out, (GElf_Shdr){.sh_name = 1,
                                  .sh_type = SHT_PROGBITS,
                                  .sh_flags = SHF_ALLOC,
                                  .sh_addr = CODE_ADDRESS + (code->size + 7) / 8 * 8,
                                  .sh_offset = at,
                                  .sh_size = size});
    g_byte_array_append(out.bytes, code->eh_frame.at, (unsigned)size);
    return g_byte_array_append(out.bytes, (const uint8_t *)SECTION_NAMES, sizeof SECTION_NAMES);
}

static bool has_rule(Dwarf_CFI *cfi, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    bool found = dwarf_cfi_addrframe(cfi, address, &frame) == 0;
    free(frame);
    return found;
}

FrameRule *jit_rule(const JitCode *code, uint64_t dump_offset, const Arch *arch) {
    if (!cursor_left(&code->eh_frame) || cursor_left(&code->eh_frame) > MAX_EH_FRAME_SIZE)
        return NULL;
    g_autoptr(GByteArray) file = wrap(code, arch);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file->data, file->len);
    Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
    FrameRule *rule = NULL;
    if (cfi && has_rule(cfi, CODE_ADDRESS) && !has_rule(cfi, CODE_ADDRESS - 1))
        rule = frame_rule_compile(cfi, arch, CODE_ADDRESS + (dump_offset - code->offset));
    dwarf_cfi_end(cfi);
    elf_end(elf);
    return rule;
}
