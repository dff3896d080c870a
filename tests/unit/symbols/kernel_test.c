/* Names in the kernel, its modules and BPF programs. */
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

#define MODULE UINT64_C(0xffffffffc0000000)
#define MODULE_LINES                                                                               \
    "ffffffffc0000000 t pcm_open\t[snd_pcm]\n"                                                     \
    "ffffffffc0000100 t pcm_write\t[snd_pcm]\n"
#define SAME_BOOT                                                                                  \
    "ffffffff81000000 T _text\n"                                                                   \
    "ffffffff81000100 T schedule\n"                                                                \
    "ffffffff81000200 D jiffies\n"                                                                 \
    "ffffffff81010000 T _etext\n" MODULE_LINES
#define OTHER_BOOT                                                                                 \
    "ffffffff92000000 T _text\r\n"                                                                 \
    "ffffffff92000100 T schedule\r\r\n"                                                            \
    "ffffffff92010000 T _etext\r\n" MODULE_LINES

static void write_kernel_hit(Writer *w, uint64_t ip) {
    write_sample(w, (SampleSpec){.ip = ip, .misc = PERF_RECORD_MISC_KERNEL});
}

static void start(Writer *w) {
    writer_start_app(w);
    writer_map_kernel(w);
    write_map(w, (MapSpec){.path = "/lib/modules/snd-pcm.ko.xz",
                           .start = MODULE,
                           .size = 0x1000,
                           .misc = PERF_RECORD_MISC_KERNEL});
}

static void assert_named_by(Writer *w, const char *kallsyms, const char *expected) {
    g_auto(TestFinder) files = test_finder();
    offer_kallsyms(&files, kallsyms);
    assert_folded_with(w, &files.finder, expected);
}

static void test_moved_kernel_keeps_its_names(Writer *w) {
    start(w);
    write_kernel_hit(w, KERNEL + 0x1ff);
    assert_named_by(w, SAME_BOOT, "app;schedule 1\n");
    assert_named_by(w, OTHER_BOOT, "app;schedule 1\n");
}

static void test_data_symbol_ends_a_function(Writer *w) {
    start(w);
    write_kernel_hit(w, KERNEL + 0x200);
    assert_named_by(w, SAME_BOOT, "app;[kernel.kallsyms]+ffffffff81000200 1\n");
}

static void test_best_alias_wins_in_a_list_of_any_order(Writer *w) {
    start(w);
    write_kernel_hit(w, KERNEL + 0x100);
    write_kernel_hit(w, KERNEL + 0x1ff);
    assert_named_by(w,
                    "ffffffff81010000 T _etext\n"
                    "ffffffff81000100 D marker\n"
                    "ffffffff81000100 T __schedule\n\n"
                    "ffffffff81000180 t $x\n"
                    "ffffffff81000100 T schedule\n"
                    "ffffffff81000100 t a_local_alias\n"
                    "ffffffff81000000 T _text",
                    "app;schedule 2\n");
}

static void test_hidden_or_foreign_list_gives_no_names(Writer *w) {
    const char *unnamed = "app;[kernel.kallsyms]+ffffffff81000100 1\n";
    start(w);
    write_kernel_hit(w, KERNEL + 0x100);
    assert_named_by(w, "", unnamed);
    assert_named_by(w, "0000000000000000 T _text\n0000000000000000 T schedule\n", unnamed);
    assert_named_by(
        w, "ffffffff81000000 T _text\nffffffff81000100 T other\nffffffff81020000 T _etext\n",
        unnamed);
}

static void test_module_is_named_only_by_its_own_boot(Writer *w) {
    start(w);
    write_kernel_hit(w, MODULE + 0x110);
    assert_named_by(w, SAME_BOOT, "app;pcm_write 1\n");
    assert_named_by(w, OTHER_BOOT, "app;snd-pcm.ko.xz+110 1\n");
}

static void test_bpf_program_is_named_while_it_is_loaded(Writer *w) {
    const uint64_t address = MODULE + 0x8000;
    start(w);
    write_ksymbol(w, "bpf_prog_00ff_filter", address, 0x40, false);
    write_kernel_hit(w, address + 0x3f);
    write_ksymbol(w, "bpf_prog_00ff_filter", address, 0x40, true);
    write_kernel_hit(w, address + 0x3f);
    write_ksymbol(w, "bpf_prog_11ee_count", address, 0x40, false);
    write_kernel_hit(w, address + 0x3f);
    assert_folded(w, "app;[unknown] 1\napp;bpf_prog_00ff_filter 1\napp;bpf_prog_11ee_count 1\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/kernel/moved-kernel-keeps-its-names", test_moved_kernel_keeps_its_names);
    add_writer_test("/kernel/data-symbol-ends-a-function", test_data_symbol_ends_a_function);
    add_writer_test("/kernel/best-alias-wins-in-a-list-of-any-order",
                    test_best_alias_wins_in_a_list_of_any_order);
    add_writer_test("/kernel/hidden-or-foreign-list-gives-no-names",
                    test_hidden_or_foreign_list_gives_no_names);
    add_writer_test("/kernel/module-is-named-only-by-its-own-boot",
                    test_module_is_named_only_by_its_own_boot);
    add_writer_test("/kernel/bpf-program-is-named-while-it-is-loaded",
                    test_bpf_program_is_named_while_it_is_loaded);
    return g_test_run();
}
