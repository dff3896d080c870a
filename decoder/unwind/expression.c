#include "decoder/unwind/expression.h"

#include <dwarf.h>

typedef struct {
    uint64_t values[32];
    unsigned depth;
    bool failed;
} Operands;

static void push(Operands *stack, uint64_t value) {
    if (stack->depth == G_N_ELEMENTS(stack->values))
        stack->failed = true;
    else
        stack->values[stack->depth++] = value;
}

static uint64_t pop(Operands *stack) {
    stack->failed |= stack->depth == 0;
    return stack->depth ? stack->values[--stack->depth] : 0;
}

static void push_copy(Operands *stack, uint64_t from_top) {
    if (from_top >= stack->depth)
        stack->failed = true;
    else
        push(stack, stack->values[stack->depth - 1 - from_top]);
}

static void push_register(Operands *stack, const ThreadState *state, uint64_t number,
                          uint64_t offset) {
    uint64_t value = state->pc;
    if (number != state->arch->pc_number)
        stack->failed |= !state_register(state, arch_slot_of_dwarf(state->arch, number), &value);
    push(stack, value + offset);
}

static void apply_binary(Operands *stack, uint8_t atom) {
    uint64_t b = pop(stack), a = pop(stack);
    /* clang-format off */
    switch (atom) {
    case DW_OP_plus:  push(stack, a + b); break;
    case DW_OP_minus: push(stack, a - b); break;
    case DW_OP_mul:   push(stack, a * b); break;
    case DW_OP_and:   push(stack, a & b); break;
    case DW_OP_or:    push(stack, a | b); break;
    case DW_OP_xor:   push(stack, a ^ b); break;
    case DW_OP_shl:   push(stack, b < 64 ? a << b : 0); break;
    case DW_OP_shr:   push(stack, b < 64 ? a >> b : 0); break;
    case DW_OP_eq:    push(stack, a == b); break;
    case DW_OP_ne:    push(stack, a != b); break;
    case DW_OP_lt:    push(stack, (int64_t)a < (int64_t)b); break;
    case DW_OP_le:    push(stack, (int64_t)a <= (int64_t)b); break;
    case DW_OP_gt:    push(stack, (int64_t)a > (int64_t)b); break;
    case DW_OP_ge:    push(stack, (int64_t)a >= (int64_t)b); break;
    case DW_OP_swap:  push(stack, b); push(stack, a); break;
    default:          stack->failed = true;
    }
    /* clang-format on */
}

static void apply(Operands *stack, const Dwarf_Op *op, const ThreadState *state, uint64_t cfa) {
    uint64_t word = 0;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(stack, op->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(stack, op->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(stack, state, op->atom - DW_OP_breg0, op->number);
        break;
    case DW_OP_bregx:
        push_register(stack, state, op->number, op->number2);
        break;
    case DW_OP_call_frame_cfa:
        push(stack, cfa);
        break;
    case DW_OP_plus_uconst:
        push(stack, pop(stack) + op->number);
        break;
    case DW_OP_deref:
        stack->failed |= !state_read(state, pop(stack), &word);
        push(stack, word);
        break;
    case DW_OP_dup:
        push_copy(stack, 0);
        break;
    case DW_OP_over:
        push_copy(stack, 1);
        break;
    case DW_OP_pick:
        push_copy(stack, op->number);
        break;
    case DW_OP_drop:
        pop(stack);
        break;
    case DW_OP_nop:
        break;
    default:
        apply_binary(stack, op->atom);
    }
}

bool expression_evaluate(const Dwarf_Op *ops, size_t count, const ThreadState *state, uint64_t cfa,
                         uint64_t *result) {
    Operands stack = {0};
    for (size_t i = 0; i < count && !stack.failed; i++)
        apply(&stack, &ops[i], state, cfa);
    *result = pop(&stack);
    return !stack.failed;
}
