#include "decoder/unwind/stub.h"

#include "decoder/symbols/elf/plt.h"
#include "decoder/unwind/calls.h"
#include "decoder/unwind/signal_frame.h"
#include "decoder/unwind/x86_stub.h"

/* An instruction: the bits that are not in `operand` must be those of `value`. */
typedef struct {
    uint32_t value, operand;
} Pattern;

/* A stub of an architecture with a link register. That holds the return address, unless
 * `pushes_link` is set. */
typedef struct {
    uint16_t machine;
    uint8_t pushed;      /* bytes that the first instruction pushes */
    bool pushes_link;    /* it pushes the link register, which later ones overwrite */
    Pattern patterns[9]; /* ends with an empty one */
} StubForm;

/* clang-format off */
#define A64_PUSH_X16_X30 {0xa9bf7bf0}
#define A64_ADRP_X16     {0x90000010, 0x60ffffe0}
#define A64_LDR_X17      {0xf9400211, 0x003ffc00}
#define A64_ADD_X16      {0x91000210, 0x003ffc00}
#define A64_LITERAL_X16  {0x58000010, 0x00ffffe0}
#define A64_AUTIA1716    {0xd503219f}
#define A64_BR_X16       {0xd61f0200}
#define A64_BR_X17       {0xd61f0220}
#define ARM_PUSH_LR      {0xe52de004}
#define ARM_ADD_IP_PC    {0xe28fc000, 0xfff}
#define ARM_ADD_IP_IP    {0xe28cc000, 0xfff}
#define ARM_JUMP_VIA_IP  {0xe5bcf000, 0xfff}
#define ARM_LITERAL_IP   {0xe59fc000, 0xfff}
#define ARM_MOVW_IP      {0xe300c000, 0xf0fff}
#define ARM_MOVT_IP      {0xe340c000, 0xf0fff}
#define ARM_IP_PLUS_PC   {0xe08cc00f}
#define ARM_BX_IP        {0xe12fff1c}
#define PPC_SAVE_TOC     {0xf8410018}
#define PPC_ADDIS_R12    {0x3d820000, 0xffff}
#define PPC_LD_R12       {0xe98c0000, 0xfffc}
#define PPC_MTCTR_R12    {0x7d8903a6}
#define PPC_BCTR         {0x4e800420}
#define RISCV_IMMEDIATE  0xfff00000

/* A form must come before any form that matches its tail. */
static const StubForm forms[] = {
    /* AArch64: the PLT's header, its entries, and thunks. */
    {EM_AARCH64, 16, false, {A64_PUSH_X16_X30, A64_ADRP_X16, A64_LDR_X17, A64_ADD_X16, A64_BR_X17}},
    {EM_AARCH64, .patterns = {A64_ADRP_X16, A64_LDR_X17, A64_ADD_X16, A64_BR_X17}},
    {EM_AARCH64, .patterns = {A64_ADRP_X16, A64_LDR_X17, A64_ADD_X16, A64_AUTIA1716, A64_BR_X17}},
    {EM_AARCH64, .patterns = {A64_ADRP_X16, A64_LDR_X17, A64_BR_X17}},
    {EM_AARCH64, .patterns = {A64_ADRP_X16, A64_ADD_X16, A64_BR_X16}},
    {EM_AARCH64, .patterns = {A64_LITERAL_X16, A64_BR_X16}},
    {EM_AARCH64, .patterns = {A64_LITERAL_X16, {0x10000011}, {0x8b110210}, A64_BR_X16}},
    {EM_AARCH64, .patterns = {{0xd65f03c0}}}, /* ret */

    /* ARM: GNU ld's PLT header, lld's, their entries, and thunks. */
    {EM_ARM, 4, true, {ARM_PUSH_LR, {0xe59fe004}, {0xe08fe00e}, {0xe5bef008}}},
    {EM_ARM, 4, true, {ARM_PUSH_LR, {0xe28fe600, 0xff}, {0xe28eea00, 0xff}, {0xe5bef000, 0xfff}}},
    {EM_ARM, .patterns = {ARM_ADD_IP_PC, ARM_ADD_IP_IP, ARM_JUMP_VIA_IP}},
    {EM_ARM, .patterns = {ARM_ADD_IP_PC, ARM_ADD_IP_IP, ARM_ADD_IP_IP, ARM_JUMP_VIA_IP}},
    {EM_ARM, .patterns = {ARM_LITERAL_IP, ARM_IP_PLUS_PC, {0xe59cf000}}},
    {EM_ARM, .patterns = {ARM_LITERAL_IP, ARM_BX_IP}},
    {EM_ARM, .patterns = {ARM_MOVW_IP, ARM_MOVT_IP, ARM_BX_IP}},
    {EM_ARM, .patterns = {ARM_MOVW_IP, ARM_MOVT_IP, ARM_IP_PLUS_PC, ARM_BX_IP}},
    {EM_ARM, .patterns = {{0xe51ff004}}}, /* ldr pc, [pc, #-4] */

    /* RISC-V: the PLT's header and an entry, as the psABI gives them. */
    {EM_RISCV, .patterns = {{0x00000397, 0xfffff000}, {0x41c30333}, {0x0003be03, RISCV_IMMEDIATE},
                            {0x00030313, RISCV_IMMEDIATE}, {0x00038293, RISCV_IMMEDIATE},
                            {0x00135313}, {0x0082b283}, {0x000e0067}}},
    {EM_RISCV, .patterns = {{0x00000e17, 0xfffff000}, {0x000e3e03, RISCV_IMMEDIATE}, {0x000e0367}}},

    /* PowerPC: call stubs with a far and a near TOC slot, and a long branch. */
    {EM_PPC64, .patterns = {PPC_SAVE_TOC, PPC_ADDIS_R12, PPC_LD_R12, PPC_MTCTR_R12, PPC_BCTR}},
    {EM_PPC64, .patterns = {PPC_SAVE_TOC, {0xe9820000, 0xfffc}, PPC_MTCTR_R12, PPC_BCTR}},
    {EM_PPC64, .patterns = {PPC_ADDIS_R12, PPC_LD_R12, PPC_MTCTR_R12, PPC_BCTR}},

    /* s390: the PLT's header and an entry. Instructions have 2 or 6 bytes, and straddle words. */
    {EM_S390, .patterns = {{0xe310f038}, {0x0024c010}, {0, 0xffffffff}, {0xd207f030}, {0x1008e310},
                           {0x10100004}, {0x07f10000, 0xffff}}},
    {EM_S390, .patterns = {{0xc0100000, 0xffff}, {0x0000e310, 0xffff0000}, {0x10000004},
                           {0x07f10d10}, {0xe310100c}, {0x0014c0f4}}},
};
/* clang-format on */

static bool is_end(const Pattern *pattern) {
    return !pattern->value && !pattern->operand;
}

static bool matches(const StubForm *form, Cursor code) {
    for (const Pattern *pattern = form->patterns; !is_end(pattern); pattern++)
        if ((cursor_u32(&code) & ~pattern->operand) != pattern->value)
            return false;
    return !code.failed;
}

static unsigned link_slot(const Arch *arch) {
    switch (arch->elf_machine) {
    case EM_AARCH64:
        return 30; /* x30 */
    case EM_RISCV:
        return 1; /* ra */
    case EM_PPC64:
        return LINK_SLOT;
    default:
        return 14; /* ARM's lr and s390's r14 */
    }
}

static FrameRule *rule_in_form(const StubForm *form, const Arch *arch, bool is_past_first) {
    int32_t pushed = is_past_first ? form->pushed : 0;
    FrameRule *rule = g_new0(FrameRule, 1);
    rule->cfa =
        (Recovery){RECOVER_FROM_REGISTER, .from = arch->sp, .offset = pushed + arch->cfa_bias};
    rule->return_address = pushed && form->pushes_link
                               ? (Recovery){RECOVER_SAVED_AT, .offset = -pushed}
                               : (Recovery){RECOVER_FROM_REGISTER, .from = link_slot(arch)};
    return rule;
}

static FrameRule *link_register_stub_rule(const Code *code, const Arch *arch, uint64_t pc) {
    const uint32_t a64_bti_c = 0xd503245f;
    Cursor first = code_from(code, pc);
    if (arch == &arch_aarch64 && cursor_u32(&first) == a64_bti_c)
        pc += 4;
    pc -= pc % 4;
    for (const StubForm *form = forms; form < forms + G_N_ELEMENTS(forms); form++)
        for (uint64_t i = 0; form->machine == code->machine && !is_end(&form->patterns[i]); i++)
            if (matches(form, code_from(code, pc - 4 * i)))
                return rule_in_form(form, arch, i > 0);
    return NULL;
}

static FrameRule *signal_rule(Binary *binary, const Code *code, const Arch *arch, uint64_t pc) {
    Trampoline trampoline = trampoline_near(code, pc);
    if (!trampoline.form || pc < trampoline.start)
        return NULL;
    const Symbol *next = pc == trampoline.end ? binary_symbol(binary, pc) : NULL;
    return next && next->start == pc ? NULL : trampoline_rule(trampoline, arch, pc);
}

FrameRule *stub_rule(Binary *binary, const Arch *arch, uint64_t pc) {
    Code code = code_around(binary, pc);
    if (code.machine != arch->elf_machine)
        return NULL;
    FrameRule *rule = signal_rule(binary, &code, arch, pc);
    if (rule)
        return rule;
    bool in_plt = plt_holds(binary_code_file(binary), pc);
    if (arch == &arch_x86_64 || arch == &arch_i386)
        rule = x86_stub_rule(&code, arch, pc, in_plt);
    else
        rule = link_register_stub_rule(&code, arch, pc);
    /* Some thunks are a single jump. It changes no register, so its target's rule applies. */
    Branch branch = branch_at(&code, pc);
    if (!rule && branch.kind == BRANCH_JUMP)
        rule = binary_rule(binary, arch, branch.target);
    return rule || !in_plt ? rule : frame_rule_unknown();
}
