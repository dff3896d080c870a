/* Stack dumps of other architectures. An assembler turns register names into DWARF's numbers, and
 * the lists here give the kernel's order, so neither comes from the decoder. */
#include <dwarf.h>
#include <glib/gstdio.h>

#include "decoder/symbols/elf/elf_symbols.h"
#include "tests/unit/support/decoding.h"
#include "tests/unit/support/program.h"

#define SP UINT64_C(0x7ffd1000)
#define DUMP_FIELDS (USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define TEN(prefix, tens)                                                                          \
    prefix tens "0 " prefix tens "1 " prefix tens "2 " prefix tens "3 " prefix tens                \
                "4 " prefix tens "5 " prefix tens "6 " prefix tens "7 " prefix tens                \
                "8 " prefix tens "9 "
#define THIRTY(prefix) TEN(prefix, "") TEN(prefix, "1") TEN(prefix, "2")

enum {
    FRAME_SIZE = 16,
    MAX_REGISTERS = 64,
};

typedef struct {
    const char *machine, *target;
    const char *registers; /* in perf's order; "-" for one that no rule may name */
    const char *sp, *pc, *return_address;
    unsigned word_size;
    bool big_endian, calls_push;
    uint64_t noise; /* bits of a return address that are no part of the address */
} Target;

static const Target targets[] = {
    {"x86_64", "x86_64-linux-gnu",
     "%rax %rbx %rcx %rdx %rsi %rdi %rbp %rsp %rip - - - - - - - %r8 %r9 %r10 %r11 %r12 %r13 %r14 "
     "%r15",
     "%rsp", "%rip", "%rip", 8, .calls_push = true},
    {"i686", "i386-linux-gnu", "%eax %ebx %ecx %edx %esi %edi %ebp %esp %eip - - - - - - -", "%esp",
     "%eip", "%eip", 4, .calls_push = true},
    {"aarch64", "aarch64-linux-gnu", THIRTY("x") "x30 sp pc", "sp", "pc", "x30", 8,
     .noise = UINT64_C(0x5a) << 48},
    {"armv7l", "armv7-linux-gnueabihf", TEN("r", "") "r10 r11 r12 sp lr pc", "sp", "pc", "lr", 4,
     .noise = 1},
    {"riscv64", "riscv64-linux-gnu",
     "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 "
     "t5 t6",
     "sp", "pc", "ra", 8},
    {"ppc64le", "powerpc64le-linux-gnu", THIRTY("r") "r30 r31 nip - - - lr - - - - - - - -", "r1",
     "nip", "lr", 8},
    {"ppc64", "powerpc64-linux-gnu", THIRTY("r") "r30 r31 nip - - - lr - - - - - - - -", "r1",
     "nip", "lr", 8, .big_endian = true},
};

static bool is_general(const Target *target, const char *name) {
    return !g_str_equal(name, "-") && !g_str_equal(name, target->pc) &&
           !g_str_equal(name, target->sp) && !g_str_equal(name, target->return_address);
}

static void add_function(GString *source, const char *name, const char *rules) {
    g_string_append_printf(source, ".globl %s\n%s:\n.cfi_startproc\n%s\n.skip 16\n.cfi_endproc\n",
                           name, name, rules);
}

/* Its frame ends in the return address, and is found from the register `base`. */
static void add_framed(GString *source, const Target *target, const char *name, const char *base) {
    g_autofree char *rules = g_strdup_printf(".cfi_def_cfa %s, %d\n.cfi_offset %s, -%u", base,
                                             FRAME_SIZE, target->return_address, target->word_size);
    add_function(source, name, rules);
}

static Bytes assemble(const Target *target, char **registers) {
    g_autoptr(GString) source = g_string_new(".text\n");
    g_autofree char *root = g_strdup_printf(".cfi_undefined %s", target->return_address);
    add_function(source, "_start", root);
    add_framed(source, target, "work", target->sp);
    add_function(source, "leaf", "");
    for (unsigned i = 0; registers[i]; i++) {
        g_autofree char *name = g_strdup_printf("by_register_%u", i);
        if (is_general(target, registers[i]))
            add_framed(source, target, name, registers[i]);
    }
    g_autofree char *folder = g_dir_make_tmp("stackyard-test-XXXXXX", NULL);
    g_autofree char *input = g_build_filename(folder, "app.s", NULL);
    g_autofree char *output = g_build_filename(folder, "app", NULL);
    g_assert_true(g_file_set_contents(input, source->str, -1, NULL));
    g_autofree char *command = g_strdup_printf(
        "clang --target=%s -nostdlib -static -fuse-ld=lld -Wl,--build-id=0x" PROGRAM_ID
        " -o '%s' '%s'",
        target->target, output, input);
    int status = -1;
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    g_autofree char *contents = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(output, &contents, &size, NULL));
    g_remove(input);
    g_remove(output);
    g_remove(folder);
    return (Bytes){.data = g_string_new_len(contents, (gssize)size)};
}

typedef struct {
    const Target *target;
    char **names;
    const ElfFile *program;
    uint64_t registers[MAX_REGISTERS];
    Bytes stack;
} Machine;

static void set_register(Machine *machine, const char *name, uint64_t value) {
    for (unsigned i = 0; machine->names[i]; i++)
        if (g_str_equal(machine->names[i], name))
            machine->registers[i] = value;
}

static uint64_t return_to(const Machine *machine, const char *function) {
    return (elf_symbols_value(machine->program, function) + 8) | machine->target->noise;
}

static void push_frame(Machine *machine, size_t size, const char *caller) {
    put_filler(&machine->stack, 0xee, size - machine->target->word_size);
    put_numbers(&machine->stack, machine->target->word_size, WORDS(return_to(machine, caller)));
}

/* Adds the frame of `work`, and samples the machine in `function`. */
static void assert_unwinds(Machine *machine, SymbolFinder *finder, const char *function) {
    const Target *target = machine->target;
    uint64_t pc = elf_symbols_value(machine->program, function) + 4, stack[3 * FRAME_SIZE / 4];
    push_frame(machine, FRAME_SIZE, "_start");
    size_t words = machine->stack.data->len / target->word_size;
    for (size_t i = 0; i < words; i++)
        stack[i] = get_number(&machine->stack, i * target->word_size, target->word_size);
    set_register(machine, target->sp, SP);
    set_register(machine, target->pc, pc);

    unsigned count = g_strv_length(machine->names);
    Segment code = machine->program->code.at[0];
    g_autoptr(Writer) w = writer_new(target->big_endian);
    put_counted_text(writer_feature(w, 6), target->machine);
    writer_add_event(
        w, (EventSpec){.name = "cycles", .fields = DUMP_FIELDS, .user_registers = BIT(count) - 1});
    writer_start_app(w);
    write_map(w,
              (MapSpec){"/bin/app", code.address, code.size, code.offset, .build_id = PROGRAM_ID});
    write_sample(w, (SampleSpec){.ip = pc,
                                 .abi = target->word_size == 4 ? PERF_SAMPLE_REGS_ABI_32 : 0,
                                 .registers = {machine->registers, count},
                                 .stack = {stack, words}});
    g_autofree char *expected = g_strdup_printf("app;_start;work;%s 1\n", function);
    assert_folded_with(w, finder, expected);
    memset(machine->registers, 0, sizeof machine->registers);
    g_string_truncate(machine->stack.data, 0);
}

static void test_target(const void *data) {
    const Target *target = data;
    g_autofree char *clang = g_find_program_in_path("clang"),
                    *lld = g_find_program_in_path("ld.lld");
    if (!clang || !lld) {
        g_test_skip("clang and lld are not installed");
        return;
    }
    g_auto(GStrv) names = g_strsplit(target->registers, " ", 0);
    g_auto(TestFinder) files = test_finder();
    files.files[files.count++].bytes = assemble(target, names);
    const GString *image = files.files[0].bytes.data;
    g_autoptr(ElfFile) program = elf_file_open(memory_file(image->str, image->len));
    Machine machine = {target, names, program, .stack = bytes_new(target->big_endian)};

    if (target->calls_push)
        push_frame(&machine, target->word_size, "work");
    else
        set_register(&machine, target->return_address, return_to(&machine, "work"));
    assert_unwinds(&machine, &files.finder, "leaf");

    for (unsigned i = 0; names[i]; i++) {
        if (!is_general(target, names[i]))
            continue;
        g_autofree char *function = g_strdup_printf("by_register_%u", i);
        put_filler(&machine.stack, 0xee, FRAME_SIZE); /* as alloca leaves it */
        machine.registers[i] = SP + FRAME_SIZE;
        push_frame(&machine, FRAME_SIZE, "work");
        assert_unwinds(&machine, &files.finder, function);
    }
    bytes_clear(&machine.stack);
}

/* lld cannot link for s390x before version 18, so these rules are written out. A function there
 * saves registers in 160 bytes of its caller's frame, and a leaf may park them in floating-point
 * registers. */
static void test_s390x(void) {
    enum {
        START = APP + 0x1000,
        WORK = APP + 0x1100,
        LEAF = APP + 0x1200,
        DWARF_F2 = 17,
        PERF_F2 = 18,
    };
    const FunctionSpec functions[] = {
        {"_start", START - APP, 0x100, WORDS(DW_CFA_undefined, 14)},
        {"work", WORK - APP, 0x100,
         WORDS(DW_CFA_def_cfa_offset, 0xc0, 2 /* 320 */, DW_CFA_offset | 14, 6, DW_CFA_offset | 15,
               5)},
        {"leaf", LEAF - APP, 0x100,
         WORDS(DW_CFA_advance_loc | 8, DW_CFA_register, 15, DWARF_F2, DW_CFA_def_cfa_offset, 0xb0,
               1 /* 176 */)},
        {0},
    };
    g_auto(TestFinder) files = test_finder();
    offer_program(&files, (ProgramSpec){.functions = functions, .machine = EM_S390}, true);
    g_autoptr(Writer) w = writer_new(true);
    writer_add_event(
        w, (EventSpec){.name = "cycles", .fields = DUMP_FIELDS, .user_registers = BIT(34) - 1});
    writer_start_program(w);
    const uint64_t stack[2 + 40] = {[2 + 34] = START + 8, [2 + 35] = SP + 160};
    const uint64_t at_entry[34] = {[14] = WORK + 8, [15] = SP, [33] = LEAF};
    const uint64_t parked[34] = {[14] = WORK + 8, [15] = SP - 16, [PERF_F2] = SP, [33] = LEAF + 8};
    write_sample(w,
                 (SampleSpec){.ip = LEAF, .registers = {at_entry, 34}, .stack = {stack + 2, 40}});
    write_sample(w, (SampleSpec){.ip = LEAF + 8, .registers = {parked, 34}, .stack = {stack, 42}});
    assert_folded_with(w, &files.finder, "app;_start;work;leaf 2\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *path = g_strconcat("/architectures/", targets[i].machine, NULL);
        g_test_add_data_func(path, &targets[i], test_target);
    }
    g_test_add_func("/architectures/s390x", test_s390x);
    return g_test_run();
}
