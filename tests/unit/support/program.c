#include "tests/unit/support/program.h"

#include <dwarf.h>

enum {
    TEXT_SECTION = 1,
    STRINGS_SECTION = 5,
    SECTION_COUNT = 6,
};

typedef struct {
    Bytes file, headers, strings;
} Assembly;

static size_t add_string(Assembly *self, const char *text) {
    size_t offset = self->strings.data->len;
    put_text(&self->strings, text);
    return offset;
}

static void add_section(Assembly *self, const char *name, Elf64_Shdr header, const Bytes *body) {
    put_padding(&self->file, 8);
    put_u32(&self->headers, add_string(self, name), header.sh_type);
    put_u64(&self->headers, header.sh_flags, header.sh_addr, self->file.data->len, body->data->len);
    put_u32(&self->headers, header.sh_link, 0);
    put_u64(&self->headers, 4, header.sh_entsize);
    put_bytes(&self->file, body);
}

static void add_build_id(Assembly *self, const char *hex) {
    g_auto(Bytes) note = bytes_new(self->file.big_endian);
    put_u32(&note, 4, strlen(hex) / 2, NT_GNU_BUILD_ID);
    put_text(&note, "GNU");
    put_hex(&note, hex, strlen(hex) / 2);
    add_section(self, ".note.gnu.build-id", (Elf64_Shdr){.sh_type = SHT_NOTE}, &note);
}

static void add_symbols(Assembly *self, const ProgramSpec *program) {
    g_auto(Bytes) table = bytes_new(self->file.big_endian);
    put_filler(&table, 0, sizeof(Elf64_Sym));
    for (const FunctionSpec *function = program->functions; function->name; function++) {
        put_u32(&table, add_string(self, function->name));
        put_u8(&table, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0);
        put_u16(&table, TEXT_SECTION);
        put_u64(&table, function->offset + program->bias, function->size);
    }
    Elf64_Shdr header = {.sh_type = program->stripped ? SHT_NOBITS : SHT_SYMTAB,
                         .sh_link = STRINGS_SECTION,
                         .sh_entsize = sizeof(Elf64_Sym)};
    add_section(self, ".symtab", header, &table);
}

static void end_entry(Bytes *frames, size_t start) {
    put_padding(frames, 8);
    set_number(frames, start, 4, frames->data->len - start - 4);
}

/* A common entry and a function's entry. Offsets of saved registers count down in words. */
static void put_rules(Bytes *frames, const ProgramSpec *program, const FunctionSpec *function) {
    enum {
        MINUS_EIGHT = 0x78
    };
    size_t common = frames->data->len;
    put_u32(frames, 0, 0);
    put_u8(frames, 1);
    put_text(frames, function->is_signal_frame ? "zS" : "z");
    if (program->machine == EM_AARCH64)
        put_u8(frames, 1, MINUS_EIGHT, 30, 0, DW_CFA_def_cfa, 31, 0);
    else if (program->machine == EM_S390)
        put_u8(frames, 1, MINUS_EIGHT, 14, 0, DW_CFA_def_cfa, 15, 0xa0, 1); /* 160 */
    else if (program->machine == EM_PPC64)
        put_u8(frames, 1, MINUS_EIGHT, 65, 0, DW_CFA_def_cfa, 1, 0);
    else
        put_u8(frames, 1, MINUS_EIGHT, 16, 0, DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1);
    end_entry(frames, common);

    size_t own = frames->data->len;
    put_u32(frames, 0, own + 4 - common);
    put_u64(frames, function->offset + program->bias, function->size);
    put_u8(frames, 0);
    put_numbers(frames, 1, function->rules);
    end_entry(frames, own);
}

static void add_frames(Assembly *self, const ProgramSpec *program, uint32_t type) {
    g_auto(Bytes) frames = bytes_new(self->file.big_endian);
    for (const FunctionSpec *function = program->functions; function->name; function++)
        if (function->rules.count)
            put_rules(&frames, program, function);
    put_u32(&frames, 0);
    add_section(self, ".eh_frame", (Elf64_Shdr){.sh_type = type, .sh_flags = SHF_ALLOC}, &frames);
}

static void put_file_headers(Bytes *out, const ProgramSpec *program) {
    put_data(out, ELFMAG, SELFMAG);
    put_u8(out, ELFCLASS64, out->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT);
    put_padding(out, EI_NIDENT);
    put_u16(out, ET_DYN, program->machine ? program->machine : EM_X86_64);
    put_u32(out, EV_CURRENT);
    put_u64(out, 0, sizeof(Elf64_Ehdr), 0);
    put_u32(out, 0);
    put_u16(out, sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 1, sizeof(Elf64_Shdr), SECTION_COUNT,
            STRINGS_SECTION);

    uint64_t address = TEXT_OFFSET + program->bias;
    put_u32(out, PT_LOAD, PF_R | PF_X);
    put_u64(out, program->debug_file ? 0 : TEXT_OFFSET, address, address,
            program->debug_file ? 0 : TEXT_SIZE, TEXT_SIZE, TEXT_SIZE);
    put_padding(out, TEXT_OFFSET);
}

Bytes program_build(ProgramSpec program, bool big_endian) {
    Assembly self = {.file = bytes_new(big_endian),
                     .headers = bytes_new(big_endian),
                     .strings = bytes_new(big_endian)};
    put_file_headers(&self.file, &program);
    put_filler(&self.headers, 0, sizeof(Elf64_Shdr));
    add_string(&self, "");

    uint32_t loaded = program.debug_file ? SHT_NOBITS : SHT_PROGBITS;
    g_auto(Bytes) code = bytes_new(big_endian);
    put_filler(&code, 0, TEXT_SIZE);
    Elf64_Shdr text = {.sh_type = loaded,
                       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                       .sh_addr = TEXT_OFFSET + program.bias};
    add_section(&self, ".text", text, &code);
    add_build_id(&self, program.build_id ? program.build_id : PROGRAM_ID);
    add_symbols(&self, &program);
    add_frames(&self, &program, loaded);
    add_section(&self, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, &self.strings);

    put_padding(&self.file, 8);
    set_number(&self.file, offsetof(Elf64_Ehdr, e_shoff), 8, self.file.data->len);
    put_bytes(&self.file, &self.headers);
    bytes_clear(&self.headers);
    bytes_clear(&self.strings);
    return self.file;
}

void writer_start_program(Writer *w) {
    writer_start_app(w);
    write_map(w, (MapSpec){.path = "/bin/app",
                           .start = APP + TEXT_OFFSET,
                           .size = TEXT_SIZE,
                           .offset = TEXT_OFFSET,
                           .build_id = PROGRAM_ID});
}

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    const TestFinder *self = (TestFinder *)finder;
    while (candidate->next < self->count) {
        uint32_t index = candidate->next++;
        const GString *data = self->files[index].bytes.data;
        if (self->files[index].kind == request->kind) {
            candidate->fd = memory_file(data->str, data->len);
            candidate->origin = ORIGIN_HOST;
            return true;
        }
    }
    return false;
}

TestFinder test_finder(void) {
    return (TestFinder){.finder = {.find = find}};
}

void test_finder_clear(TestFinder *self) {
    for (; self->count; self->count--)
        bytes_clear(&self->files[self->count - 1].bytes);
}

void offer_program(TestFinder *self, ProgramSpec program, bool big_endian) {
    self->files[self->count].kind = program.debug_file ? SYMBOL_DEBUG_FILE : SYMBOL_EXECUTABLE;
    self->files[self->count++].bytes = program_build(program, big_endian);
}

void offer_kallsyms(TestFinder *self, const char *text) {
    self->files[self->count].kind = SYMBOL_KALLSYMS;
    self->files[self->count++].bytes = (Bytes){.data = g_string_new(text)};
}
