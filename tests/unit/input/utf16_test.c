/* Text that is saved as UTF-16. */
#include "tests/unit/support/foreign.h"

static void test_both_orders_in_any_pieces(void) {
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        g_autoptr(GString) data = utf16_of("main;größe 3\r\nmain;𝄞𝄞 4\r\n", big_endian);
        assert_survives_transport(
            data, "folded\nsamples/count ;main;größe 3 3\nsamples/count ;main;𝄞𝄞 4 4\n");
    }
}

/* Each line has 9 units, so some pair lies across any boundary between buffers. */
static void test_long_text(void) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < 50000; i++)
        g_string_append(text, "a;𝄞𝄞 1\n");
    g_autoptr(GString) data = utf16_of(text->str, false);
    assert_text(reading_of(data), "folded\nsamples/count ;a;𝄞𝄞 50000 50000\n");
}

static void test_half_a_pair(void) {
    g_autoptr(GString) data = utf16_of("a;𝄞 1\n", false);
    g_string_erase(data, 8, 2);
    assert_text(reading_of(data), "folded\nsamples/count ;a;\xef\xbf\xbd 1 1\n");
}

static void test_binary_data(void) {
    static const char redirected[] = "\xff\xfe\x1f\0\x39\x20\x08\0\0\0\0\0";
    g_autoptr(GString) data = g_string_new_len(redirected, sizeof redirected - 1);
    assert_refused(data, ERROR_UNKNOWN_FORMAT, "binary data that PowerShell's `>` has damaged");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/utf16/both-orders-in-any-pieces", test_both_orders_in_any_pieces);
    g_test_add_func("/utf16/long-text", test_long_text);
    g_test_add_func("/utf16/half-a-pair", test_half_a_pair);
    g_test_add_func("/utf16/binary-data", test_binary_data);
    return g_test_run();
}
