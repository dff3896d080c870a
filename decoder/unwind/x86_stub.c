#include "decoder/unwind/x86_stub.h"

#include "decoder/unwind/x86_instruction.h"

enum {
    MAX_STEPS = 96, /* over all paths */
    MAX_PUSHES = 16,
    MAX_PROLOGUE = 24, /* bytes */
    MAX_FRAME = 1 << 24,
};

/* Offsets count from the stack pointer at the first instruction. */
typedef struct {
    uint64_t pc;
    int32_t sp;
    /* What each register holds: its initial value, a word of the initial stack, or neither. */
    Recovery registers[X86_REGISTERS];
    unsigned push_count;
    struct {
        int32_t at;
        uint8_t from; /* a register, or X86_NO_REGISTER */
        Recovery value;
    } pushes[MAX_PUSHES]; /* those still on the stack */
} Path;

typedef struct {
    const Code *code;
    const Arch *arch;
    bool in_plt;
    unsigned steps;
    bool in_prologue; /* a path sets the frame pointer, so it is still the caller's */
} Tracer;

static FrameRule *rule_for(const Tracer *tracer, const Path *path, int32_t return_address_at) {
    static const uint8_t x86_64_slots[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const Arch *arch = tracer->arch;
    if (return_address_at < 0 || (path->push_count && path->pushes[0].at >= return_address_at))
        return NULL;
    int32_t cfa = return_address_at + arch->word_size;
    FrameRule *rule = g_malloc0(sizeof *rule + X86_REGISTERS * sizeof *rule->registers);
    rule->cfa = (Recovery){RECOVER_FROM_REGISTER, .from = arch->sp, .offset = cfa};
    rule->return_address = (Recovery){RECOVER_SAVED_AT, .offset = -arch->word_size};
    for (unsigned number = 0; number < X86_REGISTERS; number++) {
        Recovery how = path->registers[number];
        how.slot = arch == &arch_i386 ? number : x86_64_slots[number];
        how.offset -= cfa;
        if (how.kind != RECOVER_UNCHANGED)
            rule->registers[rule->count++] = how;
    }
    return rule;
}

/* A retpoline jumps by calling `mov %reg, (%rsp); ret`. */
static bool is_retpoline(const Code *code, uint64_t address) {
    Cursor in = code_from(code, address);
    return code->machine == EM_X86_64 && (cursor_u32(&in) & 0xffc7fffb) == 0x24048948 &&
           cursor_u8(&in) == 0xc3;
}

/* The 32-bit operand of the instruction at `address`, as an address where it is relative. */
static uint64_t slot_of(const Code *code, uint64_t address, unsigned size) {
    Cursor in = code_from(code, address + size - 4);
    return (uint64_t)(int32_t)cursor_u32(&in) + (code->machine == EM_X86_64 ? address + size : 0);
}

/* How many words are above the return address when the PLT exits by this instruction. The PLT's
 * header pushes one GOT slot and jumps through the next, after an entry has pushed its number. The
 * stub for thread-local descriptors pushes only that slot. */
static int words_pushed(const Tracer *tracer, uint64_t address, unsigned size) {
    const Code *code = tracer->code;
    if (code_has(code, address - 2, "\xff\x31\xff\x61\x04", 5)) /* the same through %ecx */
        return 2;
    if (code_has(code, address - 7, "\x4c\x8b\x1d", 3)) { /* a retpoline's load of the slot */
        size = 7;
        address -= size;
    }
    if (!code_has(code, address - 6, "\xff\x35", 2) && !code_has(code, address - 6, "\xff\xb3", 2))
        return 0;
    uint64_t apart = slot_of(code, address, size) - slot_of(code, address - 6, 6);
    return apart == tracer->arch->word_size ? 2 : 1;
}

static FrameRule *leave_plt(const Tracer *tracer, const Path *path, unsigned size) {
    if (!tracer->in_plt)
        return NULL;
    int pushed = words_pushed(tracer, path->pc, size) * tracer->arch->word_size;
    return rule_for(tracer, path, path->sp + pushed);
}

static bool push(Path *path, int32_t word, uint8_t from) {
    if (path->push_count == MAX_PUSHES || from == X86_SP)
        return false;
    path->sp -= word;
    path->pushes[path->push_count].at = path->sp;
    path->pushes[path->push_count].from = from;
    path->pushes[path->push_count++].value = path->registers[from % X86_REGISTERS];
    return true;
}

static bool is_pushed_from(const Path *path, uint8_t number) {
    return path->push_count && path->pushes[path->push_count - 1].at == path->sp &&
           path->pushes[path->push_count - 1].from == number;
}

static bool move_sp(Path *path, int64_t by) {
    if (ABS(path->sp + by) > MAX_FRAME)
        return false;
    path->sp += (int32_t)by;
    while (path->push_count && path->pushes[path->push_count - 1].at < path->sp)
        path->push_count--;
    return true;
}

static bool pop(Path *path, int32_t word, uint8_t into) {
    Recovery *value = &path->registers[into];
    if (is_pushed_from(path, into))
        *value = path->pushes[path->push_count - 1].value;
    else if (path->push_count || path->sp < 0)
        *value = (Recovery){RECOVER_UNDEFINED};
    else
        *value = (Recovery){RECOVER_SAVED_AT, .offset = path->sp};
    return into != X86_SP && move_sp(path, word);
}

/* Applies an instruction that falls through to the next one. False if the stack pointer becomes
 * unknown. */
static bool apply(Path *path, const X86Instruction *instruction, int32_t word) {
    switch (instruction->effect) {
    case X86_PUSH:
        return push(path, word, instruction->operand);
    case X86_POP:
        return pop(path, word, instruction->operand);
    case X86_ADD_TO_SP:
        return move_sp(path, instruction->number);
    case X86_PLAIN:
        if (instruction->operand != X86_NO_REGISTER)
            path->registers[instruction->operand] = (Recovery){RECOVER_UNDEFINED};
        return instruction->operand != X86_SP;
    default:
        return false;
    }
}

/* Whether `push %rbp` comes shortly before, with only plain instructions since. */
static bool follows_push_of_bp(const Code *code, uint64_t address) {
    for (uint64_t start = address - 1; address - start <= MAX_PROLOGUE; start--) {
        if (!code_has(code, start, "\x55", 1))
            continue;
        uint64_t at = start + 1;
        while (at < address) {
            X86Instruction next = x86_decode(code_from(code, at), code->machine == EM_X86_64);
            if (next.effect != X86_PLAIN || next.operand == X86_SP || next.operand == X86_BP)
                break;
            at += next.size;
        }
        if (at == address)
            return true;
    }
    return false;
}

/* Every path must find the same return address, so the first that ends will do. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds it */
static FrameRule *trace(Tracer *tracer, Path path) {
    const Code *code = tracer->code;
    int32_t word = tracer->arch->word_size;
    for (FrameRule *rule = NULL; tracer->steps++ < MAX_STEPS;) {
        X86Instruction next = x86_decode(code_from(code, path.pc), word == 8);
        uint64_t target = path.pc + next.size + (uint64_t)next.number;
        switch (next.effect) {
        case X86_RETURN:
            return rule_for(tracer, &path, path.sp + (is_retpoline(code, path.pc - 4) ? word : 0));
        case X86_JUMP_THROUGH_MEMORY:
            return leave_plt(tracer, &path, next.size);
        case X86_CALL:
            return is_retpoline(code, target) ? leave_plt(tracer, &path, next.size) : NULL;
        case X86_SET_FRAME_POINTER:
            tracer->in_prologue = true;
            return is_pushed_from(&path, X86_BP) || (!path.sp && follows_push_of_bp(code, path.pc))
                       ? rule_for(tracer, &path, path.sp + word)
                       : NULL;
        case X86_JUMP:
            path.pc = target;
            break;
        case X86_JUMP_IF: {
            /* Falling through leaves a loop; a jump forward most often leads to an early return. */
            Path other = path;
            other.pc = next.number > 0 ? target : path.pc + next.size;
            path.pc = next.number > 0 ? path.pc + next.size : target;
            if ((rule = trace(tracer, other)))
                return rule;
            break;
        }
        default:
            if (!apply(&path, &next, word))
                return NULL;
            path.pc += next.size;
        }
    }
    return NULL;
}

FrameRule *x86_stub_rule(const Code *code, const Arch *arch, uint64_t pc, bool in_plt) {
    Tracer tracer = {code, arch, in_plt};
    FrameRule *rule = trace(&tracer, (Path){.pc = pc});
    return rule || !tracer.in_prologue ? rule : frame_rule_unknown();
}
