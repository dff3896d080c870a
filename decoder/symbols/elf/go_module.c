#include "decoder/symbols/elf/go_module.h"

/* The record's first words, which are the same since Go 1.16. A slice is a pointer, a length and
 * a capacity. */
enum {
    WORD_TABLE,
    WORD_SLICES,
    SLICE_WORDS = 3,
    SLICE_COUNT = 6,
    WORD_FIRST_PC = WORD_SLICES + SLICE_COUNT * SLICE_WORDS + 1,
    WORD_END_PC,
    WORD_TEXT,
    MODULE_WORD_COUNT,
};

enum {
    MAX_CANDIDATES = 16,
    LARGEST_TABLE_HEADER = 256,
};

typedef struct {
    uint64_t address; /* of the first */
    size_t size;      /* of each, in bytes */
    Vec(uint64_t) values;
} Words;

static uint64_t next_word(Cursor *in, size_t size) {
    return size == 8 ? cursor_u64(in) : cursor_u32(in);
}

/* Some linkers store a pointer only as the addend of its relocation, and leave the word zero. */
static void apply_relocations(const ElfFile *file, Words *words) {
    size_t budget = elf_file_size(file); /* because sections may overlap */
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC) || header.sh_size > budget)
            continue;
        budget -= header.sh_size;
        Cursor in = elf_file_bytes(file, header.sh_offset, header.sh_size);
        while (cursor_left(&in) >= 3 * words->size) {
            uint64_t index = (next_word(&in, words->size) - words->address) / words->size;
            uint64_t info = next_word(&in, words->size), addend = next_word(&in, words->size);
            bool is_relative = info && !(words->size == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
            if (is_relative && index < words->values.count)
                words->values.at[index] = addend;
        }
    }
}

static bool has_shape_of_record(const uint64_t *words) {
    for (size_t i = 0; i < SLICE_COUNT; i++) {
        const uint64_t *slice = words + WORD_SLICES + i * SLICE_WORDS;
        if (slice[0] <= words[WORD_TABLE] || slice[1] != slice[2])
            return false;
    }
    return words[WORD_SLICES] - words[WORD_TABLE] <= LARGEST_TABLE_HEADER &&
           words[WORD_TEXT] <= words[WORD_FIRST_PC] && words[WORD_FIRST_PC] < words[WORD_END_PC];
}

static void search_section(const ElfFile *file, const char *name, GoModules *modules) {
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return;
    Words words = {header.sh_addr, file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
    Cursor in = elf_file_bytes(file, header.sh_offset, header.sh_size);
    while (cursor_left(&in) >= words.size)
        vec_push(&words.values, next_word(&in, words.size));
    apply_relocations(file, &words);
    for (uint32_t i = 0; i + MODULE_WORD_COUNT <= words.values.count; i++) {
        const uint64_t *at = words.values.at + i;
        if (modules->count < MAX_CANDIDATES && has_shape_of_record(at))
            vec_push(modules, (GoModule){at[WORD_TABLE], at[WORD_SLICES], at[WORD_TEXT],
                                         at[WORD_FIRST_PC], at[WORD_END_PC]});
    }
    vec_clear(&words.values);
}

void go_modules_find(const ElfFile *file, GoModules *modules) {
    search_section(file, ".go.module", modules);
    if (!modules->count) /* before Go 1.26 it has no section of its own */
        search_section(file, ".noptrdata", modules);
}
