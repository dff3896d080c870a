#include "decoder/symbols/demangle.h"

#include "decoder/base/text.h"

static void assert_demangles(const char *symbol, const char *expected) {
    g_autoptr(GString) name = g_string_new("stale");
    demangle(symbol, name);
    g_assert_cmpstr(name->str, ==, expected);
}

static void test_cpp_loses_its_parameters(void) {
    assert_demangles("_ZN4shop4Cart3addEic", "shop::Cart::add");
    assert_demangles("_ZN4shop3BoxIiEC2Ev", "shop::Box<int>::Box");
    assert_demangles("_ZN4shop5totalEv.cold", "shop::total");
}

static void test_both_rust_forms_lose_their_hashes(void) {
    assert_demangles("_ZN4shop12Box$LT$T$GT$3new17h0123456789abcdefE", "shop::Box<T>::new");
    assert_demangles("_RNvNtCs1234_4shop4cart3add", "shop::cart::add");
}

static void test_other_names_stay(void) {
    assert_demangles("i", "i"); /* the mangled type int */
    assert_demangles("_Znonsense", "_Znonsense");
    assert_demangles("", "");
}

static void test_version_goes_and_plt_stays(void) {
    assert_demangles("memcpy@@GLIBC_2.14", "memcpy");
    assert_demangles("_ZN4shop5totalEv@plt", "shop::total@plt");
}

static void test_huge_name_is_cut_short(void) {
    /* Each template argument is a pair of the one before, so the text doubles 30 times. */
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    g_autoptr(GString) symbol = g_string_new("_Z1fI1PIiiE");
    for (int i = 1; i <= 30; i++)
        g_string_append_printf(symbol, "S0_IS%c_S%c_E", digits[i], digits[i]);
    g_string_append(symbol, "Evv");
    g_autoptr(GString) name = g_string_new(NULL);
    demangle(symbol->str, name);
    g_assert_true(g_str_has_prefix(name->str, "f<P<int, int>, P<P<int, int>, P<int, int> >"));
    g_assert_cmpuint(name->len, <, 2 * TEXT_MAX_SIZE);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/demangle/cpp-loses-its-parameters", test_cpp_loses_its_parameters);
    g_test_add_func("/demangle/both-rust-forms-lose-their-hashes",
                    test_both_rust_forms_lose_their_hashes);
    g_test_add_func("/demangle/other-names-stay", test_other_names_stay);
    g_test_add_func("/demangle/version-goes-and-plt-stays", test_version_goes_and_plt_stays);
    g_test_add_func("/demangle/huge-name-is-cut-short", test_huge_name_is_cut_short);
    return g_test_run();
}
