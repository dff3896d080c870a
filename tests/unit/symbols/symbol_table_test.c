#include "decoder/symbols/elf/symbol_table.h"

#define SIZED(text, from, to)                                                                      \
    ((Symbol){.name = (text), .start = (from), .end = (to), .sized = true})

static const char *name_at(const SymbolTable *table, uint64_t address) {
    const Symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol->name : NULL;
}

static void test_innermost_symbol_wins(void) {
    SymbolTable table = {0};
    g_assert_null(name_at(&table, 0));
    vec_push(&table, SIZED("inner", 20, 30));
    vec_push(&table, SIZED("outer", 10, 50));
    vec_push(&table, SIZED("core", 22, 24));
    symbol_table_finish(&table);
    g_assert_null(name_at(&table, 9));
    g_assert_cmpstr(name_at(&table, 10), ==, "outer");
    g_assert_cmpstr(name_at(&table, 23), ==, "core");
    g_assert_cmpstr(name_at(&table, 24), ==, "inner");
    g_assert_cmpstr(name_at(&table, 49), ==, "outer");
    g_assert_null(name_at(&table, 50));
    vec_clear(&table);
}

static void test_sizeless_symbol_runs_to_the_next(void) {
    SymbolTable table = {0};
    vec_push(&table, (Symbol){.name = "routine", .start = 10, .end = 100});
    vec_push(&table, SIZED("function", 20, 30));
    vec_push(&table, (Symbol){.name = "label", .start = 25, .end = 100});
    vec_push(&table, (Symbol){.name = "last", .start = 60, .end = 100});
    symbol_table_finish(&table);
    g_assert_cmpstr(name_at(&table, 19), ==, "routine");
    g_assert_cmpstr(name_at(&table, 26), ==, "function");
    g_assert_null(name_at(&table, 30));
    g_assert_cmpstr(name_at(&table, 99), ==, "last");
    g_assert_null(name_at(&table, 100));
    vec_clear(&table);
}

static void test_any_order_is_sorted(void) {
    SymbolTable table = {0};
    const uint64_t scatter = UINT64_C(0x9e3779b97f4a7c15), same_byte = 0xff00;
    for (uint64_t i = 1; i <= 1000; i++)
        vec_push(&table, SIZED("f", i * scatter | same_byte, (i * scatter | same_byte) + 1));
    symbol_table_finish(&table);
    g_assert_cmpuint(table.count, ==, 1000);
    for (uint64_t i = 1; i <= 1000; i++)
        g_assert_nonnull(symbol_table_find(&table, i * scatter | same_byte));
    vec_clear(&table);
}

static void assert_preferred(Symbol better, Symbol worse) {
    better.end = worse.end = 10;
    for (int swapped = 0; swapped < 2; swapped++) {
        SymbolTable table = {0};
        vec_push(&table, swapped ? worse : better);
        vec_push(&table, swapped ? better : worse);
        symbol_table_finish(&table);
        g_assert_cmpstr(name_at(&table, 5), ==, better.name);
        vec_clear(&table);
    }
}

static void test_best_known_alias_wins(void) {
    assert_preferred((Symbol){.name = "_f", .sized = true}, (Symbol){.name = "label"});
    assert_preferred((Symbol){.name = "_f", .binding = BINDING_GLOBAL},
                     (Symbol){.name = "weak", .binding = BINDING_WEAK});
    assert_preferred((Symbol){.name = "malloc"}, (Symbol){.name = "__libc_malloc"});
    assert_preferred((Symbol){.name = "strchr"}, (Symbol){.name = "index@@GLIBC_2.2.5"});
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/symbol-table/innermost-symbol-wins", test_innermost_symbol_wins);
    g_test_add_func("/symbol-table/sizeless-symbol-runs-to-the-next",
                    test_sizeless_symbol_runs_to_the_next);
    g_test_add_func("/symbol-table/any-order-is-sorted", test_any_order_is_sorted);
    g_test_add_func("/symbol-table/best-known-alias-wins", test_best_known_alias_wins);
    return g_test_run();
}
