/* Compares two files' symbol tables. Stripping only takes symbols away, so at one address one table
 * may have fewer names than the other, but each cannot have a name that the other lacks. The same
 * goes for the addresses of one name. */
#include <inttypes.h>

#include "decoder/base/hash.h"
#include "decoder/symbols/compare/checks.h"
#include "decoder/symbols/elf/mini_debug.h"

enum {
    MAX_SHOWN_NAME = 200
};

/* `key` and `value` are hashes of a symbol's address and of its name, in either order. */
typedef struct {
    uint64_t key, value;
    const char *name;
    uint64_t address, size;
} SymbolPair;

typedef Vec(SymbolPair) SymbolPairs;

typedef struct {
    SymbolPairs names_by_address, addresses_by_name;
} Table;

static int by_key_and_value(const void *left, const void *right) {
    const SymbolPair *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->value, b->value);
}

/* The length without the version, which only the full table puts in the name. */
static size_t name_length(const char *name) {
    return strcspn(name, "@");
}

static void add_symbol(Table *table, const ElfFile *file, const GElf_Sym *symbol,
                       const char *name) {
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    bool is_label = type == STT_NOTYPE && !strchr("$.", name[0]);
    GElf_Shdr section_header;
    if (!(is_function || is_label || type == STT_OBJECT) || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_shndx >= SHN_LORESERVE ||
        !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section_header) ||
        (file->header.e_type == ET_REL && !elf_file_is_mapped_code(file, &section_header)))
        return;
    /* `strip -x` keeps only the global name of an address, and MiniDebugInfo only its local one. */
    bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    uint64_t name_hash = hash_bytes(name, name_length(name)), address = symbol->st_value;
    vec_push(&table->names_by_address,
             (SymbolPair){hash_pair(address, is_local), name_hash, name, address, symbol->st_size});
    if (is_function)
        vec_push(&table->addresses_by_name,
                 (SymbolPair){hash_pair(name_hash, is_local), hash_pair(address, symbol->st_size),
                              name, address, symbol->st_size});
}

/* The names live as long as `file`, which may be NULL. */
static Table read_table(const ElfFile *file, uint32_t type) {
    Table table = {0};
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while (file && (section = elf_nextscn(file->elf, section)) &&
           !(gelf_getshdr(section, &header) && header.sh_type == type))
        continue;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name && *name)
            add_symbol(&table, file, &symbol, name);
    }
    vec_sort(&table.names_by_address, by_key_and_value);
    vec_sort(&table.addresses_by_name, by_key_and_value);
    return table;
}

static uint32_t skip_equal(const SymbolPairs *pairs, uint32_t at) {
    const SymbolPair *first = &pairs->at[at];
    while (at < pairs->count && by_key_and_value(&pairs->at[at], first) == 0)
        at++;
    return at;
}

/* Finds a key for which each list has a value that the other lacks. */
static bool find_conflict(const SymbolPairs *a, const SymbolPairs *b,
                          const SymbolPair *conflict[2]) {
    conflict[0] = conflict[1] = NULL;
    for (uint32_t i = 0, k = 0; i < a->count || k < b->count;) {
        int order = i == a->count ? 1 : -1;
        if (i < a->count && k < b->count)
            order = by_key_and_value(&a->at[i], &b->at[k]);
        if (order)
            conflict[order > 0] = order > 0 ? &b->at[k] : &a->at[i];
        if (conflict[0] && conflict[1] && conflict[0]->key == conflict[1]->key)
            return true;
        i = order <= 0 ? skip_equal(a, i) : i;
        k = order >= 0 ? skip_equal(b, k) : k;
    }
    return false;
}

static char *compare_tables(const Table *a, const Table *b) {
    const SymbolPair *conflict[2];
    if (find_conflict(&a->names_by_address, &b->names_by_address, conflict))
        return g_strdup_printf("the address 0x%" PRIx64 " is %.*s in one, and %.*s in the other",
                               conflict[0]->address, MAX_SHOWN_NAME, conflict[0]->name,
                               MAX_SHOWN_NAME, conflict[1]->name);
    if (find_conflict(&a->addresses_by_name, &b->addresses_by_name, conflict))
        return g_strdup_printf("%.*s has %" PRIu64 " bytes at 0x%" PRIx64 " in one, and %" PRIu64
                               " at 0x%" PRIx64 " in the other",
                               MAX_SHOWN_NAME, conflict[0]->name, conflict[0]->size,
                               conflict[0]->address, conflict[1]->size, conflict[1]->address);
    return NULL;
}

typedef struct {
    ElfFile *mini_debug;
    Table tables[2]; /* the full and the dynamic one */
} Symbols;

static Symbols read_symbols(const ElfFile *file) {
    ElfFile *mini_debug = file->has_symbols ? NULL : mini_debug_open(file);
    return (Symbols){mini_debug,
                     {read_table(file->has_symbols ? file : mini_debug, SHT_SYMTAB),
                      read_table(file, SHT_DYNSYM)}};
}

static void symbols_clear(Symbols *symbols) {
    for (size_t i = 0; i < G_N_ELEMENTS(symbols->tables); i++) {
        vec_clear(&symbols->tables[i].names_by_address);
        vec_clear(&symbols->tables[i].addresses_by_name);
    }
    g_clear_pointer(&symbols->mini_debug, elf_file_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Symbols, symbols_clear)

static bool has_entries(const Table *table) {
    return table->names_by_address.count > 0;
}

char *compare_symbols(const ElfFile *a, const ElfFile *b) {
    g_auto(Symbols) of_a = read_symbols(a);
    g_auto(Symbols) of_b = read_symbols(b);
    const Table *full_a = &of_a.tables[0], *dynamic_a = &of_a.tables[1];
    const Table *full_b = &of_b.tables[0], *dynamic_b = &of_b.tables[1];
    char *difference = compare_tables(full_a, full_b);
    if (!difference)
        difference = compare_tables(dynamic_a, dynamic_b);
    /* A stripped program and its debug file have no table in common. */
    if (!difference && !a->has_symbols && !has_entries(dynamic_b))
        difference = compare_tables(dynamic_a, full_b);
    if (!difference && !b->has_symbols && !has_entries(dynamic_a))
        difference = compare_tables(full_a, dynamic_b);
    return difference;
}
