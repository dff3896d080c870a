#include "decoder/base/cursor.h"

#include "decoder/base/varint.h"

static void test_failure_is_sticky(void) {
    Cursor in = cursor_over("\x01\x02\x03\x04\x05", 5, true);
    g_assert_cmphex(cursor_u16(&in), ==, 0x0102);
    g_assert_false(in.failed);
    g_assert_cmpuint(cursor_u32(&in), ==, 0);
    g_assert_cmpuint(cursor_u8(&in), ==, 0);
    g_assert_true(in.failed);
}

static void test_array_size_cannot_wrap(void) {
    Cursor in = cursor_over("12345678", 8, false);
    g_assert_true(cursor_take_array(&in, (UINT64_C(1) << 61) + 1, 8).failed);
    g_assert_true(in.failed);
}

static void test_varints_come_back(void) {
    g_autoptr(GString) out = g_string_new(NULL);
    varint_append(out, 300);
    g_assert_cmpstr(out->str, ==, "\xac\x02");
    for (unsigned bits = 0; bits < 64; bits++) {
        varint_append(g_string_truncate(out, 0), zigzag(UINT64_MAX << bits));
        Cursor in = cursor_over(out->str, out->len, false);
        g_assert_cmphex(unzigzag(cursor_varint(&in)), ==, UINT64_MAX << bits);
        Cursor cut = cursor_over(out->str, out->len - 1, false);
        cursor_varint(&cut);
        g_assert_true(cut.failed);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cursor/failure-is-sticky", test_failure_is_sticky);
    g_test_add_func("/cursor/array-size-cannot-wrap", test_array_size_cannot_wrap);
    g_test_add_func("/cursor/varints-come-back", test_varints_come_back);
    return g_test_run();
}
