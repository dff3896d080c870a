#include "decoder/unwind/signal_frame.h"

#define X NO_SLOT

enum {
    PC = NO_SLOT - 1,
    LONGEST_TRAMPOLINE = 32, /* as a symbol, with padding */
};

/* The words of the kernel's `struct sigcontext`, from the first that matters to the last. */
typedef struct {
    uint8_t count, slots[34];
} SavedRegisters;

/* clang-format off */
static const SavedRegisters
    x86_64_saved = {17, {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, PC}},
    i386_saved = {11, {7, 6, 5, 4, 3, 2, 1, 0, X, X, PC}},
    aarch64_saved = {33, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                          17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC}},
    arm_saved = {16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, PC}},
    riscv64_saved = {32, {PC, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                          17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
    s390x_saved = {17, {PC, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
/* clang-format on */

typedef struct TrampolineForm {
    uint16_t machine;
    uint8_t alignment, size;
    const char *bytes;
    const SavedRegisters *saved;
    int32_t saved_at; /* above the stack pointer, at the first instruction */
    int32_t popped;   /* by the first instruction */
} TrampolineForm;

#define BYTES(text) sizeof(text) - 1, (text)

/* Each loads the number of rt_sigreturn or sigreturn, and makes the system call. The offsets follow
 * from the kernel's `struct rt_sigframe` and `struct sigframe`. */
static const TrampolineForm forms[] = {
    {EM_X86_64, 1, BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), &x86_64_saved, 40},
    {EM_X86_64, 1, BYTES("\xb8\x0f\0\0\0\x0f\x05"), &x86_64_saved, 40},
    {EM_386, 1, BYTES("\xb8\xad\0\0\0\xcd\x80"), &i386_saved, 176},
    {EM_386, 1, BYTES("\x58\xb8\x77\0\0\0\xcd\x80"), &i386_saved, 20, .popped = 4},
    {EM_AARCH64, 4, BYTES("\x68\x11\x80\xd2\x01\0\0\xd4"), &aarch64_saved, 312},
    {EM_ARM, 4, BYTES("\xad\x70\xa0\xe3\0\0\0\xef"), &arm_saved, 160},
    {EM_ARM, 4, BYTES("\x77\x70\xa0\xe3\0\0\0\xef"), &arm_saved, 32},
    {EM_ARM, 4, BYTES("\xad\x70\xa0\xe3\xad\0\x90\xef"), &arm_saved, 160}, /* for either ABI */
    {EM_ARM, 4, BYTES("\x77\x70\xa0\xe3\x77\0\x90\xef"), &arm_saved, 32},
    {EM_ARM, 2, BYTES("\x4f\xf0\xad\x07\0\xdf"), &arm_saved, 160}, /* Thumb-2 */
    {EM_ARM, 2, BYTES("\x4f\xf0\x77\x07\0\xdf"), &arm_saved, 32},
    {EM_ARM, 2, BYTES("\xad\x27\0\xdf"), &arm_saved, 160}, /* Thumb */
    {EM_ARM, 2, BYTES("\x77\x27\0\xdf"), &arm_saved, 32},
    {EM_RISCV, 2, BYTES("\x93\x08\xb0\x08\x73\0\0\0"), &riscv64_saved, 304},
    {EM_S390, 2, BYTES("\x0a\xad"), &s390x_saved, 344},
    {EM_S390, 2, BYTES("\x0a\x77"), &s390x_saved, 184},
    {EM_PPC64, 4, BYTES("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44")},
    {EM_PPC64, 4, BYTES("\x38\x21\0\x80\x38\0\0\xac\x44\0\0\x02")},
};

Trampoline trampoline_near(const Code *code, uint64_t address) {
    for (const TrampolineForm *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        if (form->machine != code->machine)
            continue;
        /* Two bytes also occur as an operand, so they count only where an instruction starts. */
        bool is_between_instructions = address % form->alignment != 0;
        uint64_t reach = form->size == 2 || is_between_instructions ? 0 : form->size;
        uint64_t first = address - MIN(reach, address - code->start);
        Cursor rest = code_from(code, first);
        /* From the last, because one may start where another ends. */
        for (size_t i = MIN(cursor_left(&rest), address + 2 - first); i--;)
            if (rest.at[i] == (uint8_t)form->bytes[0] && (first + i) % form->alignment == 0 &&
                code_has(code, first + i, form->bytes, form->size))
                return (Trampoline){form, first + i, first + i + form->size};
    }
    return (Trampoline){0};
}

FrameRule *trampoline_rule(Trampoline trampoline, const Arch *arch, uint64_t address) {
    const TrampolineForm *form = trampoline.form;
    if (!form || !form->saved)
        return NULL;
    FrameRule *rule = g_malloc0(sizeof *rule + form->saved->count * sizeof *rule->registers);
    rule->is_signal_frame = true;
    rule->cfa = (Recovery){RECOVER_FROM_REGISTER, .from = arch->sp,
                           .offset = address > trampoline.start ? -form->popped : 0};
    for (int i = 0; i < form->saved->count; i++) {
        Recovery saved = {RECOVER_SAVED_AT, form->saved->slots[i],
                          .offset = form->saved_at + i * arch->word_size};
        if (saved.slot == PC)
            rule->return_address = saved;
        else if (saved.slot != NO_SLOT)
            rule->registers[rule->count++] = saved;
    }
    return rule;
}

bool may_be_trampoline(const Symbol *symbol, uint64_t address) {
    return !symbol || !symbol->sized || symbol->end - symbol->start <= LONGEST_TRAMPOLINE ||
           address + 1 == symbol->end;
}
