/* Selects comparisons, and what reads their masks or flags. */
#include "target/x86/selector.h"

/* How an op is tested: by flags, by flags with the operands exchanged, and by a predicate of vcmp. */
static const struct {
    uint8_t condition, mirrored, predicate;
} comparisons[LOOP_OPCODE_COUNT] = {
    [LOOP_EQUAL] = {IF_EQUAL, IF_EQUAL, 0},      [LOOP_NOT_EQUAL] = {IF_NOT_EQUAL, IF_NOT_EQUAL, 4},
    [LOOP_LESS] = {IF_LESS, IF_GREATER, 1},      [LOOP_LESS_EQUAL] = {IF_LESS_OR_EQUAL, IF_GREATER_OR_EQUAL, 2},
    [LOOP_LESS_UNSIGNED] = {IF_BELOW, IF_ABOVE}, [LOOP_LESS_EQUAL_UNSIGNED] = {IF_BELOW_OR_EQUAL, IF_ABOVE_OR_EQUAL},
};

static bool is_immediate(const Selector *selector, Register value)
{
    return register_info(selector, value)->is_uniform && fits_32_bits(register_info(selector, value)->bits);
}

Condition x86_compare_flags(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    a = x86_in_bank(selector, BANK_GENERAL, type, a);
    b = x86_in_bank(selector, BANK_GENERAL, type, b);
    bool mirrored = is_immediate(selector, a);
    if (mirrored || is_immediate(selector, b))
        x86_append(selector, (MachineInstruction){X86_CMP_IMMEDIATE, size_of(type), .b = mirrored ? b : a,
                                                  .immediate = register_info(selector, mirrored ? a : b)->bits});
    else
        x86_append(selector, (MachineInstruction){X86_CMP, size_of(type), .a = a, .b = b});
    return mirrored ? comparisons[opcode].mirrored : comparisons[opcode].condition;
}

Condition x86_any_flags(Selector *selector, LoopType type, Register mask)
{
    x86_append(selector, (MachineInstruction){X86_VTESTPS, size_of(type), .a = mask, .b = mask});
    return IF_NOT_EQUAL;
}

/* Repeats the test that made the mask, which most often leaves the mask itself dead. Gives ALWAYS if it cannot. */
static Condition repeat_test(Selector *selector, const Instruction *maker)
{
    LoopType type = selector->function->code[maker->a].type;
    if (maker->opcode == LOOP_ANY)
        return x86_any_flags(selector, type, selector->registers[maker->a]);
    if (!(loop_opcode_flags(maker->opcode) & OPCODE_COMPARES))
        return ALWAYS;
    Register a = selector->registers[maker->a], b = selector->registers[maker->b];
    if (!lane_is_float(type.kind))
        return x86_compare_flags(selector, maker->opcode, type, a, b);
    if (maker->opcode != LOOP_LESS && maker->opcode != LOOP_LESS_EQUAL)
        return ALWAYS;
    /* A NaN reads as below, so ask whether b is above. */
    x86_append(selector,
               (MachineInstruction){is_wide(type) ? X86_VUCOMISD : X86_VUCOMISS, size_of(type), .a = b, .b = a});
    return maker->opcode == LOOP_LESS ? IF_ABOVE : IF_ABOVE_OR_EQUAL;
}

Condition x86_mask_flags(Selector *selector, Ref mask)
{
    enum { DEEPEST_LOOK = 3 };
    const Instruction *code = selector->function->code;
    bool inverted = false;
    for (int i = 0; i < DEEPEST_LOOK; i++) {
        bool inverts = code[mask].opcode == LOOP_XOR && is_uniform(selector, selector->registers[code[mask].b], -1);
        if (!inverts && code[mask].opcode != LOOP_CONVERT)
            break;
        inverted ^= inverts;
        mask = code[mask].a;
    }
    /* A mask from before the loop takes one register there, and its operands would take two. */
    Condition condition = mask > selector->loop && code[mask].a ? repeat_test(selector, &code[mask]) : ALWAYS;
    if (condition == ALWAYS) {
        LoopType word = loop_type(LANE_I32, 1);
        condition = x86_compare_flags(selector, LOOP_NOT_EQUAL, word, selector->registers[mask],
                                      x86_constant(selector, word, 0));
    }
    return inverted ? negated(condition) : condition;
}

Register x86_choose(Selector *selector, Condition condition, LoopType type, Register on_true, Register on_false)
{
    return x86_define(
        selector, BANK_GENERAL, bytes_of(type),
        (MachineInstruction){X86_CMOV, size_of(type), .condition = condition, .a = on_false, .b = on_true});
}

Register x86_flags_to_integer(Selector *selector, Condition condition, LoopType type, int64_t on_true)
{
    Register set = x86_constant(selector, type, on_true);
    return x86_choose(selector, condition, type, set, x86_constant(selector, type, 0));
}

static Register compare_integer_vectors(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    int64_t sign = is_wide(type) ? INT64_MIN : INT32_MIN;
    Register opposite;
    switch (opcode) {
    case LOOP_EQUAL: return x86_operate(selector, is_wide(type) ? X86_VPCMPEQQ : X86_VPCMPEQD, type, a, b, 0);
    case LOOP_LESS: return x86_operate(selector, is_wide(type) ? X86_VPCMPGTQ : X86_VPCMPGTD, type, b, a, 0);
    case LOOP_LESS_UNSIGNED:
        a = x86_binary_bits(selector, LOOP_XOR, type, a, sign);
        b = register_info(selector, b)->is_uniform
                ? x86_constant(selector, type, register_info(selector, b)->bits ^ sign)
                : x86_binary_bits(selector, LOOP_XOR, type, b, sign);
        return compare_integer_vectors(selector, LOOP_LESS, type, a, b);
    case LOOP_NOT_EQUAL: opposite = compare_integer_vectors(selector, LOOP_EQUAL, type, a, b); break;
    case LOOP_LESS_EQUAL: opposite = compare_integer_vectors(selector, LOOP_LESS, type, b, a); break;
    default:
        if (!is_wide(type))
            return compare_integer_vectors(selector, LOOP_EQUAL, type, a,
                                           x86_operate(selector, X86_VPMINUD, type, a, b, 0));
        opposite = compare_integer_vectors(selector, LOOP_LESS_UNSIGNED, type, b, a);
    }
    return x86_binary_bits(selector, LOOP_XOR, type, opposite, -1);
}

Register x86_compare(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    if (lane_is_float(type.kind))
        return x86_operate(selector, x86_float_form(X86_VCMPPS, type), type, a, b, comparisons[opcode].predicate);
    if (type.lanes == 1)
        return x86_flags_to_integer(selector, x86_compare_flags(selector, opcode, type, a, b), type, -1);
    return compare_integer_vectors(selector, opcode, type, a, b);
}

Register x86_blend(Selector *selector, LoopType type, Register mask, Register on_true, Register on_false)
{
    mask = x86_in_bank(selector, BANK_VECTOR, type, mask);
    const MachineInstruction *inversion = x86_made_by(selector, mask, type.lanes > 1 ? X86_VPXOR : X86_VXORPS);
    if (inversion && is_uniform(selector, inversion->b, -1)) {
        Register other = on_true;
        mask = inversion->a;
        on_true = on_false;
        on_false = other;
    }
    if (is_uniform(selector, on_false, 0))
        return x86_binary(selector, LOOP_AND, type, on_true, mask);
    if (is_uniform(selector, on_true, 0))
        return x86_binary(selector, LOOP_AND_NOT, type, on_false, mask);
    return x86_define(selector, BANK_VECTOR, bytes_of(type),
                      (MachineInstruction){is_wide(type) ? X86_VBLENDVPD : X86_VBLENDVPS, size_of(type), .a = on_false,
                                           .b = on_true, .c = mask});
}
