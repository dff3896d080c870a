#include "decoder/base/text.h"

/* Lengths around those of one and two words, which are tested at once. */
static void test_any_byte_is_judged_alike_wherever_it_is(void) {
    char text[20];
    for (size_t size = 1; size <= sizeof text; size++)
        for (size_t at = 0; at < size; at++)
            for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
                memset(text, byte % 2 ? ' ' : '~', size);
                text[at] = (char)byte;
                g_assert_cmpint(text_is_clean(text, size), ==, byte >= ' ' && byte <= '~');
            }
}

static void test_long_text_beyond_ascii_is_clean(void) {
    const char *text = "größere_funktion";
    g_assert_true(text_is_clean(text, strlen(text)));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/any-byte-is-judged-alike-wherever-it-is",
                    test_any_byte_is_judged_alike_wherever_it_is);
    g_test_add_func("/text/long-text-beyond-ascii-is-clean", test_long_text_beyond_ascii_is_clean);
    return g_test_run();
}
