#include "decoder/symbols/demangle/demangle.h"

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

static void assert_text_becomes(const char *text, const char *expected) {
    g_autoptr(GString) name = g_string_new("stale");
    g_assert_cmpint(demangle_text(text, name), ==, !g_str_equal(text, expected));
    g_assert_cmpstr(name->str, ==, expected);
}

static void test_enclosing_functions_lose_their_parameters(void) {
    assert_demangles("_ZZN4shop4eachEPKclENKUllE_clEl", "shop::each::{lambda(long)#1}::operator()");
    assert_demangles("_ZZNKR4shop4Cart3addEPFviEEN5Local3runEv", "shop::Cart::add::Local::run");
    assert_demangles("_ZZN4shop4openEiE5count", "shop::open::count");
    assert_demangles("_ZZZ4mainENKUliE_clEiENKUlvE0_clEv",
                     "main::{lambda(int)#1}::operator()::{lambda()#2}::operator()");
    assert_demangles("_ZZN12_GLOBAL__N_14sortIiEEvT_ENK3$_0clEv",
                     "(anonymous namespace)::sort<int>::$_0::operator()");
    assert_demangles("_ZN3BoxIFviEZ4openiEUlvE_E3runEv",
                     "Box<void (int), open::{lambda()#1}>::run");
    assert_demangles("_ZZN3BoxltEiENKUlvE_clEv", "Box::operator<::{lambda()#1}::operator()");
}

static void test_rust_escapes_go_whatever_follows(void) {
    static const char *const symbols[] = {
        "_ZN4shop12Box$LT$T$GT$3new17h0123456789abcdefE.llvm.123",
        "_ZN4shop12Box$LT$T$GT$3new17h0123456789abcdefE.2321",
        "_ZN4shop12Box$LT$T$GT$3new17h0000000000000000E",
        "_ZN4shop12Box$LT$T$GT$3newE",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        assert_demangles(symbols[i], "shop::Box<T>::new");
        assert_text_becomes(symbols[i], "shop::Box<T>::new");
    }
    assert_demangles("_ZN4shop8caf$ue9$17h0123456789abcdefE@plt", "shop::café@plt");
    assert_demangles("_RNvNtCs1234_4shop4cart3add.llvm.123@plt", "shop::cart::add@plt");
    assert_text_becomes("_$LT$shop..Cart$u20$as$u20$core..Drop$GT$::drop::h0123456789abcdef.llvm.1",
                        "<shop::Cart as core::Drop>::drop");
    assert_text_becomes("shop::open::_$u7b$$u7b$closure$u7d$$u7d$", "shop::open::{{closure}}");
}

static void test_text_keeps_what_follows_a_name(void) {
    assert_text_becomes("_ZN4shop5totalEv_[k]", "shop::total_[k]");
    assert_text_becomes("_ZN4shop5totalEv (cart.cc:7)", "shop::total (cart.cc:7)");
    assert_text_becomes("_ZN4shop5totalEv@@SHOP_1.0", "shop::total");
    assert_text_becomes("_Z5totalv.cold@plt", "total@plt");
    assert_text_becomes("__ZN4shop5totalEv", "shop::total");
}

static void test_other_text_stays(void) {
    static const char *const texts[] = {
        "",
        "_",
        "i",
        "memcpy@@GLIBC_2.14",
        "user@host",
        "_Z3D_scale_up",
        "_RandomInit",
        "_Znonsense",
        "Outer$C$Inner::run",
        "Shop$$Lambda$1::run",
        "a..b::c",
        "\xff$u",
        "f(int)::g",
        "shop::h0123456789abcdef",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_text_becomes(texts[i], texts[i]);
}

static char *repeated(const char *start, const char *part, unsigned count, const char *end) {
    GString *text = g_string_new(start);
    while (count--)
        g_string_append(text, part);
    return g_string_free(g_string_append(text, end), FALSE);
}

static void test_long_symbols_are_demangled(void) {
    g_autofree char *parameters = repeated("_ZN4shop8dispatchE", "5Event", 100000, "");
    assert_demangles(parameters, "shop::dispatch");
    assert_text_becomes(parameters, "shop::dispatch");
    g_autofree char *enclosing = repeated("_ZZ4open", "14OrderLifecycle", 600, "ENKUlvE_clEv");
    assert_demangles(enclosing, "open::{lambda()#1}::operator()");
    g_autofree char *arguments = repeated("_Z1fI", "5Event", 400, "iEvv");
    g_autofree char *expected = repeated("f<", "Event, ", 400, "int>");
    assert_demangles(arguments, expected);
}

/* Without a bound, each of these overflows the stack. */
static void test_deep_symbols_stay(void) {
    static const char *const parts[] = {"P", "1aI", "F", "Z", "J", "N1aI", "Xng", "1aIRT_E"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *symbol = repeated("_Z1fI", parts[i], 200000, "iEvv");
        assert_demangles(symbol, symbol);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/demangle/cpp-loses-its-parameters", test_cpp_loses_its_parameters);
    g_test_add_func("/demangle/both-rust-forms-lose-their-hashes",
                    test_both_rust_forms_lose_their_hashes);
    g_test_add_func("/demangle/other-names-stay", test_other_names_stay);
    g_test_add_func("/demangle/version-goes-and-plt-stays", test_version_goes_and_plt_stays);
    g_test_add_func("/demangle/huge-name-is-cut-short", test_huge_name_is_cut_short);
    g_test_add_func("/demangle/enclosing-functions-lose-their-parameters",
                    test_enclosing_functions_lose_their_parameters);
    g_test_add_func("/demangle/rust-escapes-go-whatever-follows",
                    test_rust_escapes_go_whatever_follows);
    g_test_add_func("/demangle/text-keeps-what-follows-a-name",
                    test_text_keeps_what_follows_a_name);
    g_test_add_func("/demangle/other-text-stays", test_other_text_stays);
    g_test_add_func("/demangle/long-symbols-are-demangled", test_long_symbols_are_demangled);
    g_test_add_func("/demangle/deep-symbols-stay", test_deep_symbols_stay);
    return g_test_run();
}
