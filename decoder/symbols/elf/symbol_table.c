#include "decoder/symbols/elf/symbol_table.h"

#include "decoder/base/index_map.h"
#include "decoder/base/radix_sort.h"

int symbol_compare_aliases(const Symbol *a, const Symbol *b) {
    int order = ORDER(a->sized, b->sized);
    if (!order)
        order = ORDER(a->binding, b->binding);
    if (!order && g_str_equal(a->name, b->name)) /* as in a file and its debug file */
        return 0;
    if (!order)
        order = ORDER(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = ORDER(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return order ? order : strcmp(b->name, a->name);
}

static bool is_sorted(const SymbolTable *table) {
    for (uint32_t i = 1; i < table->count; i++)
        if (table->at[i].start < table->at[i - 1].start)
            return false;
    return true;
}

static uint64_t start_of(const void *symbol) {
    return ((const Symbol *)symbol)->start;
}

static void drop_aliases(SymbolTable *table) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        if (!kept || table->at[kept - 1].start != table->at[i].start)
            table->at[kept++] = table->at[i];
        else if (symbol_compare_aliases(&table->at[i], &table->at[kept - 1]) > 0)
            table->at[kept - 1] = table->at[i];
    }
    table->count = kept;
}

static uint32_t covering(const SymbolTable *table, uint32_t from, uint64_t address) {
    while (from != NO_INDEX && table->at[from].end <= address)
        from = table->at[from].previous;
    return from;
}

void symbol_table_finish(SymbolTable *table) {
    if (!is_sorted(table))
        vec_radix_sort(table, start_of);
    drop_aliases(table);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < table->count; i++) {
        Symbol symbol = table->at[i];
        symbol.previous = covering(table, kept - 1, symbol.start);
        if (!symbol.sized && symbol.previous != NO_INDEX)
            continue; /* a label inside a function */
        if (!symbol.sized && i + 1 < table->count)
            symbol.end = MIN(symbol.end, table->at[i + 1].start);
        table->at[kept++] = symbol;
    }
    table->count = kept;
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address) {
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t found = covering(table, low - 1, address);
    return found == NO_INDEX ? NULL : &table->at[found];
}
