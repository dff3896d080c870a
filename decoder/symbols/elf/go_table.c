#include "decoder/symbols/elf/go_table.h"

#include "decoder/symbols/elf/elf_file.h"

/* The Go runtime's description of a program or library (runtime.moduledata), as ELF addresses. It
 * locates the function table and the Go code when no section, symbol or table header does: from Go
 * 1.26 on, and wherever an external linker has made a position-independent file. */
typedef struct {
    uint64_t table, names;     /* the function table's header, and its list of names */
    uint64_t text;             /* what the table's entries count from */
    uint64_t first_pc, end_pc; /* of the table's functions */
} GoModule;

typedef Vec(GoModule) GoModules;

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

/* Adds the few candidates in `file` that have the shape of a GoModule. The caller must check them
 * against the table. */
static void go_modules_find(const ElfFile *file, GoModules *modules) {
    search_section(file, ".go.module", modules);
    if (!modules->count) /* before Go 1.26 it has no section of its own */
        search_section(file, ".noptrdata", modules);
}

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    ENTRY_SIZE = 8,
    FLAG_TOP_FRAME = 1,
    FLAG_SWITCHES_STACK = 2,
};

typedef struct {
    uint64_t start, end;
    const char *name; /* NULL if the description is damaged */
    uint32_t frame_sizes_at;
    uint8_t flags;
} GoFunction;

static Cursor from_offset(Cursor in, uint64_t offset) {
    cursor_skip(&in, offset);
    return in;
}

static uint32_t start_of(const GoTable *table, uint32_t index) {
    Cursor entry = from_offset(table->functions, (uint64_t)index * ENTRY_SIZE);
    return cursor_u32(&entry);
}

static Cursor table_section(const ElfFile *file) {
    Cursor table = elf_file_section_bytes(file, ".gopclntab");
    return cursor_left(&table) ? table : elf_file_section_bytes(file, ".data.rel.ro.gopclntab");
}

/* Its `text` is 0 if that awaits relocation, or this version of Go no longer states it. */
static GoTable parse_header(Cursor section) {
    enum {
        COUNT,
        TEXT = 2,
        NAMES,
        FRAME_SIZES = 6,
        FUNCTIONS,
        WORD_COUNT
    };
    Cursor in = section;
    uint32_t magic = cursor_u32(&in);
    cursor_skip(&in, 3);
    bool wide = cursor_u8(&in) == 8;
    uint64_t words[WORD_COUNT];
    for (unsigned i = 0; i < WORD_COUNT; i++)
        words[i] = wide ? cursor_u64(&in) : cursor_u32(&in);
    GoTable table = {
        .text = words[TEXT],
        .count = (uint32_t)words[COUNT],
        .flags_at = magic == MAGIC_1_18 ? 37 : 41,
        .names = from_offset(section, words[NAMES]),
        .frame_sizes = from_offset(section, words[FRAME_SIZES]),
        .functions = from_offset(section, words[FUNCTIONS]),
    };
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || in.failed ||
        words[COUNT] >= cursor_left(&table.functions) / ENTRY_SIZE)
        return (GoTable){0};
    return table;
}

/* Empty unless the table agrees with the record, as the runtime itself checks when it starts. */
static GoTable table_of_module(const ElfFile *file, const GoModule *module) {
    Cursor bytes = elf_file_bytes_at(file, module->table);
    GoTable table = parse_header(bytes);
    table.text = module->text;
    bool agrees = table.count &&
                  table.names.at == from_offset(bytes, module->names - module->table).at &&
                  table.text + start_of(&table, 0) == module->first_pc &&
                  table.text + start_of(&table, table.count) == module->end_pc;
    return agrees ? table : (GoTable){0};
}

GoTable go_table_read(const ElfFile *file) {
    GoTable table = file ? parse_header(table_section(file)) : (GoTable){0};
    if (!file || table.text)
        return table;
    GoModules modules = {0};
    go_modules_find(file, &modules);
    table = (GoTable){0};
    for (uint32_t i = 0; i < modules.count && !table.count; i++)
        table = table_of_module(file, &modules.at[i]);
    vec_clear(&modules);
    return table;
}

static GoFunction function_at(const GoTable *table, uint32_t index) {
    Cursor entry = from_offset(table->functions, (uint64_t)index * ENTRY_SIZE);
    GoFunction function = {.start = table->text + cursor_u32(&entry),
                           .end = table->text + start_of(table, index + 1)};
    Cursor description = from_offset(table->functions, cursor_u32(&entry));
    Cursor flags = from_offset(description, table->flags_at);
    function.flags = cursor_u8(&flags);
    cursor_skip(&description, 4);
    Cursor name = from_offset(table->names, cursor_u32(&description));
    cursor_skip(&description, 8);
    function.frame_sizes_at = cursor_u32(&description);
    if (!flags.failed && memchr(name.at, '\0', cursor_left(&name)))
        function.name = (const char *)name.at;
    return function;
}

void go_table_add_symbols(const GoTable *table, SymbolTable *symbols) {
    for (uint32_t i = 0; i < table->count; i++) {
        GoFunction function = function_at(table, i);
        if (function.name && *function.name && function.start < function.end)
            vec_push(symbols, (Symbol){function.start, function.end, function.name, .sized = true});
    }
}

static bool find_function(const GoTable *table, uint64_t address, GoFunction *function) {
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->text + start_of(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    *function = low ? function_at(table, low - 1) : (GoFunction){0};
    return function->name && address < function->end;
}

/* How far the function has lowered the stack pointer, or -1. The list holds pairs of a signed
 * change and the bytes of code for which it lasts. */
static int32_t frame_size(const GoTable *table, const GoFunction *function, uint64_t address) {
    Cursor in = from_offset(table->frame_sizes, function->frame_sizes_at);
    uint32_t size = UINT32_MAX;
    for (uint64_t end = function->start; function->frame_sizes_at && end <= address;) {
        uint32_t change = (uint32_t)cursor_varint(&in);
        if (in.failed || (!change && end != function->start))
            return -1;
        size += change >> 1 ^ -(change & 1);
        end += cursor_varint(&in);
    }
    return size < INT32_MAX / 2 ? (int32_t)size : -1;
}

/* A frame is a return address, then the caller's frame pointer if there is anything more. */
static FrameRule *x86_64_rule(int32_t size) {
    FrameRule *rule = g_malloc0(sizeof *rule + sizeof *rule->registers);
    rule->cfa = (Recovery){RECOVER_FROM_REGISTER, .from = arch_x86_64.sp, .offset = size + 8};
    rule->return_address = (Recovery){RECOVER_SAVED_AT, .offset = -8};
    rule->registers[0] = (Recovery){RECOVER_SAVED_AT, arch_x86_64.fp, .offset = -16};
    rule->count = size > 0;
    return rule;
}

FrameRule *go_table_rule(const GoTable *table, const Arch *arch, uint64_t address) {
    GoFunction function;
    if (!find_function(table, address, &function))
        return NULL;
    if (function.flags & (FLAG_TOP_FRAME | FLAG_SWITCHES_STACK)) {
        FrameRule *rule = g_new0(FrameRule, 1);
        rule->return_address.kind = RECOVER_UNDEFINED;
        rule->switches_stack = !(function.flags & FLAG_TOP_FRAME);
        return rule;
    }
    int32_t size = arch == &arch_x86_64 ? frame_size(table, &function, address) : -1;
    return size >= 0 ? x86_64_rule(size) : NULL;
}
