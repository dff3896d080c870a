#include "decoder/base/lossy_table.h"

#include "decoder/base/hash.h"

static void test_growing_keeps_every_entry_and_stops_at_the_limit(void) {
    enum {
        FIRST_BITS = 3,
        LAST_BITS = 8
    };
    LossyTable(uint64_t) table;
    lossy_init(&table, FIRST_BITS, LAST_BITS);
    uint64_t previous = 0;
    for (uint64_t i = 1; i < 4 << LAST_BITS; i++) {
        uint64_t hash = hash_pair(i, 0), *slot = lossy_replace(&table, hash);
        g_assert_cmpuint(*lossy_slot(&table, previous), ==, previous);
        *slot = previous = hash;
    }
    g_assert_cmpint(lossy_slot(&table, UINT64_MAX) - lossy_slot(&table, 0), ==,
                    (1 << LAST_BITS) - 1);
    lossy_clear(&table);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lossy-table/growing-keeps-every-entry-and-stops-at-the-limit",
                    test_growing_keeps_every_entry_and_stops_at_the_limit);
    return g_test_run();
}
