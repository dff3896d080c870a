#include "decoder/model/names.h"

#include "decoder/base/text.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

static void test_equal_text_is_one_name(void) {
    g_auto(Names) names = {0};
    names_init(&names);
    g_assert_cmpuint(names_add_string(&names, ""), ==, NO_NAME);
    g_assert_cmpuint(names_add_string(&names, NULL), ==, NO_NAME);
    for (Name i = 0; i < 10000; i++) {
        g_autofree char *text = g_strdup_printf("name %u", i % 5000);
        g_assert_cmpuint(names_add_string(&names, text), ==, i % 5000 + 1);
    }
    g_assert_cmpstr(names_text(&names, 1), ==, "name 0");
}

static void test_bad_bytes_and_controls_are_replaced(void) {
    g_auto(Names) names = {0};
    names_init(&names);
    Name name = names_add(&names, "é\t\x1b\x7f\xc3(\0z", 9);
    g_assert_cmpstr(names_text(&names, name), ==, "é   \uFFFD(\uFFFDz");
}

static void test_long_text_is_cut_between_characters(void) {
    g_auto(Names) names = {0};
    names_init(&names);
    for (size_t ascii = TEXT_MAX_SIZE - 8; ascii <= TEXT_MAX_SIZE; ascii++) {
        g_autofree char *start = g_strnfill(ascii, 'a');
        g_assert_cmpstr(names_text(&names, names_add_string(&names, start)), ==, start);
        g_autofree char *whole = g_strconcat(start, "𝄞𝄞𝄞", NULL);
        const char *cut = names_text(&names, names_add_string(&names, whole));
        g_assert_cmpuint(strlen(cut), <=, TEXT_MAX_SIZE);
        g_assert_true(g_utf8_validate(cut, -1, NULL));
        g_assert_true(g_str_has_suffix(cut, "…"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/equal-text-is-one-name", test_equal_text_is_one_name);
    g_test_add_func("/names/bad-bytes-and-controls-are-replaced",
                    test_bad_bytes_and_controls_are_replaced);
    g_test_add_func("/names/long-text-is-cut-between-characters",
                    test_long_text_is_cut_between_characters);
    return g_test_run();
}
