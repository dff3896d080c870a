/* A program and its debug file: symbols, PLT, Go's table, MiniDebugInfo, call-frame rules and the
 * instructions that stand in for them. */
#include "decoder/symbols/binary.h"
#include "decoder/symbols/demangle/demangle.h"
#include "decoder/symbols/elf/elf_symbols.h"
#include "decoder/symbols/elf/layout.h"
#include "decoder/unwind/calls.h"
#include "decoder/unwind/signal_frame.h"
#include "decoder/unwind/stub.h"
#include "decoder/unwind/walk.h"
#include "tests/fuzz/addresses.h"
#include "tests/fuzz/fuzz.h"

enum {
    PAGE = 0x1000,
    STACK_START = 0x7000,
    STACK_WORDS = 64
};

static const Arch *arch_of(const ElfFile *file) {
    static const Arch *const all[] = {&arch_i386,    &arch_aarch64, &arch_arm,
                                      &arch_riscv64, &arch_s390x,   &arch_ppc64};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]->elf_machine == file->header.e_machine)
            return all[i];
    return &arch_x86_64;
}

/* Every register and every word of the stack points into the stack, so that loads succeed. */
static void apply_rule(const FrameRule *rule, const Arch *arch) {
    uint64_t words[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = GUINT64_TO_LE(STACK_START + i / 8 * 8);
    Cursor stack = cursor_over(words, sizeof words, false);
    Walk walk = {0};
    g_assert_true(walk_start(&walk, arch, arch->usual_mask, stack, stack, UINT32_MAX));
    for (int step = 0; step < 2; step++) {
        Walk slow = walk;
        WalkResult result = walk_by_rule(&walk, rule);
        g_assert_cmpint(result, ==, walk_by_any_rule(&slow, rule));
        if (result == WALK_CUT)
            walk_is_past_dump(&walk, rule);
        if (result != WALK_MOVED)
            break;
        g_assert_cmpuint(walk.state.pc, ==, slow.state.pc);
        g_assert_cmpuint(walk.state.known, ==, slow.state.known);
        g_assert_cmpmem(walk.state.registers, sizeof walk.state.registers, slow.state.registers,
                        sizeof slow.state.registers);
    }
}

static void look_up(Binary *binary, uint64_t address, GString *name) {
    const Symbol *symbol = binary_symbol(binary, address);
    if (symbol) {
        g_assert_cmpuint(symbol->start, <=, address);
        demangle(symbol->name, name);
    }
    const Arch *arch = arch_of(binary_symbol_file(binary));
    Code code = code_around(binary, address);
    FrameRule *rules[] = {binary_rule(binary, arch, address), stub_rule(binary, arch, address),
                          trampoline_rule(trampoline_near(&code, address), arch, address)};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i])
            apply_rule(rules[i], arch);
        frame_rule_free(rules[i]);
    }
    call_before(&code, address);
    follows_indirect_call(&code, address);
    binary_address(binary, (Segment){0, 0, 0x1000}, address, &address);
}

/* As the file's first code segment is usually mapped, and as /proc would merge it with others. */
static void compare_layouts(Binary *binary) {
    const ElfFile *file = binary_symbol_file(binary);
    Segment code = layout_original_code(file);
    uint64_t lead = code.offset % PAGE;
    const Segment mappings[] = {
        {code.address - lead, code.offset - lead, (lead + code.size + PAGE - 1) / PAGE * PAGE},
        {0, 0, 4 * PAGE}};
    Layout layout = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++) {
        layout_add(&layout, mappings[i], i);
        layout_admits(&layout, file);
        layout_gives_offsets(file, mappings[i]);
        layout_shift(file, mappings[i]);
        binary_address(binary, mappings[i], code.offset, &(uint64_t){0});
    }
    vec_clear(&layout.mappings);
}

/* What only a listing, or the kernel's relocation, needs. */
static void read_other_symbols(Binary *binary) {
    SymbolTable table = {0};
    elf_symbols_add_variables(binary_symbol_file(binary), &table);
    binary_add_slots(binary, &table);
    vec_clear(&table);
    elf_symbols_value(binary_symbol_file(binary), "_text");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    PartFinder files = part_finder(cursor_over(data, size, false));
    Binary *binary = binary_find(&files.finder, &(SymbolRequest){.path = "/bin/app"});
    if (!binary)
        return 0;
    g_autoptr(GString) name = g_string_new(NULL);
    Addresses addresses = addresses_in(binary_symbol_file(binary));
    for (uint32_t i = 0; i < addresses.count; i++)
        look_up(binary, addresses.at[i], name);
    compare_layouts(binary);
    read_other_symbols(binary);
    binary_free(binary);
    return 0;
}
