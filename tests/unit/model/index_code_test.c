/* Lists of indices, where the first use of each row costs next to nothing. */
#include "decoder/model/index_code.h"

#include "decoder/base/varint.h"

static GString *encoded(const uint64_t *indices, size_t count) {
    GString *bytes = g_string_new(NULL);
    IndexCode code = {0};
    for (size_t i = 0; i < count; i++)
        varint_append(bytes, index_encode(&code, indices[i]));
    return bytes;
}

static void test_any_list_comes_back(void) {
    const uint64_t indices[] = {0, 0,     1,       2,       1,       126,     127,
                                5, 16383, 1 << 21, 1 << 20, 1 << 28, 1 << 27, UINT32_MAX - 1,
                                0, 3};
    g_autoptr(GString) bytes = encoded(indices, G_N_ELEMENTS(indices));
    Cursor in = cursor_over(bytes->str, bytes->len, false);
    IndexCode code = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(indices); i++)
        g_assert_cmpuint(index_decode(&code, &in), ==, indices[i]);
    g_assert_false(in.failed);
    g_assert_cmpuint(cursor_left(&in), ==, 0);
}

/* A chunk's list starts in the middle of the table. */
static void test_new_rows_are_zeros(void) {
    const uint64_t indices[] = {300, 301, 7, 302, 303};
    g_autoptr(GString) bytes = encoded(indices, G_N_ELEMENTS(indices));
    g_assert_cmpmem(bytes->str, bytes->len, "\xad\x02\0\x08\0\0", 6);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/index-code/any-list-comes-back", test_any_list_comes_back);
    g_test_add_func("/index-code/new-rows-are-zeros", test_new_rows_are_zeros);
    return g_test_run();
}
