/* Our reader of .eh_frame agrees with libdw, or leaves it the rule, at every address of real
 * programs. */
#include "decoder/symbols/elf/eh_frame.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "tests/unit/support/folder.h"

/* It has early returns, a frame pointer, large frames and many saved registers. */
static const char SOURCE[] =
    "long use(void *, long); double measure(double);\n"
    "long early(long a) { return a ? use(0, a) * use(0, a + 1) : 0; }\n"
    "long grows(long n) { char room[n]; return use(room, n) + use(room, 1); }\n"
    "long large(long n) { char room[100000]; return n < 0 ? 1 : use(room, n) + n; }\n"
    "double many(long a, long b, long c, double x) {\n"
    "    while (use(0, a++)) x += measure(x) * use(0, b--) + use(0, c ^= a); return x; }\n";

/* Asserts that the reader answers at least `percent` of the addresses that have rules. */
static void compare_rules(const char *path, uint64_t step, unsigned percent) {
    g_autoptr(ElfFile) file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC));
    const Arch *arch = file->header.e_machine == EM_X86_64 ? &arch_x86_64 : &arch_aarch64;
    if (file->header.e_machine != arch->elf_machine) {
        g_test_skip("this machine's programs are left to libdw");
        return;
    }
    EhFrame sections = eh_frame_of(file);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);
    uint64_t with_rules = 0, answered = 0;
    for (const Segment *code = file->code.at; code < file->code.at + file->code.count; code++) {
        for (uint64_t address = code->address; address <= code->address + code->size;
             address += step) {
            FrameRule *ours = NULL;
            bool is_answered = eh_frame_rule(&sections, arch, address, &ours);
            FrameRule *theirs = frame_rule_compile(cfi, arch, address);
            if (is_answered && !(ours && theirs ? frame_rule_equal(ours, theirs) : ours == theirs))
                g_error("the rules differ at %#" G_GINT64_MODIFIER "x in %s", address, path);
            with_rules += theirs != NULL;
            answered += ours != NULL;
            frame_rule_free(ours);
            frame_rule_free(theirs);
        }
    }
    dwarf_cfi_end(cfi);
    g_assert_cmpuint(100 * answered, >, percent * with_rules);
}

/* It has hand-written rules too. */
static void test_libc(void) {
    Dl_info libc;
    g_assert_true(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc));
    compare_rules(libc.dli_fname, g_test_thorough() ? 1 : 13, 80);
}

static void test_target(const void *flags) {
    g_autofree char *clang = g_find_program_in_path("clang"),
                    *lld = g_find_program_in_path("ld.lld");
    if (!clang || !lld) {
        g_test_skip("clang and lld are not installed");
        return;
    }
    g_autofree char *folder = g_dir_make_tmp("stackyard-test-XXXXXX", NULL);
    g_autofree char *input = g_build_filename(folder, "app.c", NULL);
    g_autofree char *output = g_build_filename(folder, "app.so", NULL);
    g_assert_true(g_file_set_contents(input, SOURCE, -1, NULL));
    g_autofree char *command = g_strdup_printf("clang %s -O2 -fPIC -fasynchronous-unwind-tables "
                                               "-nostdlib -shared -fuse-ld=lld -o '%s' '%s'",
                                               (const char *)flags, output, input);
    int status = -1;
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    compare_rules(output, 1, 60);
    remove_tree(folder);
}

static void test_program(void) {
    compare_rules("/proc/self/exe", g_test_thorough() ? 1 : 29, 95);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/eh-frame/libc", test_libc);
    g_test_add_func("/eh-frame/program", test_program);
    g_test_add_data_func("/eh-frame/x86-64", "--target=x86_64-linux-gnu", test_target);
    g_test_add_data_func("/eh-frame/aarch64", "--target=aarch64-linux-gnu", test_target);
    g_test_add_data_func("/eh-frame/aarch64-with-signed-addresses",
                         "--target=aarch64-linux-gnu -mbranch-protection=pac-ret", test_target);
    return g_test_run();
}
