/* Selects conversions between types. */
#include "target/x86/selector.h"

enum { KIND_COUNT = LANE_F64 + 1 };

/* From one kind of vector to another, where one instruction does it. */
static const uint16_t vector_forms[KIND_COUNT][KIND_COUNT] = {
    [LANE_I32] = {[LANE_I64] = X86_VPMOVSXDQ, [LANE_F32] = X86_VCVTDQ2PS, [LANE_F64] = X86_VCVTDQ2PD},
    [LANE_F32] = {[LANE_I32] = X86_VCVTTPS2DQ, [LANE_F64] = X86_VCVTPS2PD},
    [LANE_F64] = {[LANE_I32] = X86_VCVTTPD2DQ, [LANE_F32] = X86_VCVTPD2PS},
};

static Register convert_scalar(Selector *selector, LoopType to, LoopType from, Register x)
{
    if (lane_is_float(from.kind) && lane_is_float(to.kind))
        return x86_operate(selector, is_wide(to) ? X86_VCVTSS2SD : X86_VCVTSD2SS, to, x, x, 0);
    if (lane_is_float(from.kind))
        return x86_operate(selector, is_wide(from) ? X86_VCVTTSD2SI : X86_VCVTTSS2SI, to, 0, x, 0);
    if (lane_is_float(to.kind)) {
        /* The upper lanes come from a register; a zero waits for nothing. */
        Register zero = x86_constant(selector, to, 0);
        MachineForm form = is_wide(to) ? X86_VCVTSI2SD : X86_VCVTSI2SS;
        return x86_define(selector, BANK_VECTOR, bytes_of(to),
                          (MachineInstruction){form, size_of(from), .a = zero, .b = x});
    }
    if (register_info(selector, x)->is_uniform)
        return x86_constant(selector, to, register_info(selector, x)->bits);
    if (!is_wide(to))
        return x;
    if (register_info(selector, x)->bank == BANK_VECTOR)
        return x86_operate(selector, X86_VPMOVSXDQ, as_floats(to), 0, x, 0);
    return x86_operate(selector, X86_MOVSXD, to, 0, x, 0);
}

/* Each half of the integer is planted in the fraction of a power of two. Only the final sum rounds. */
static Register convert_wide_integers(Selector *selector, LoopType to, LoopType from, Register x)
{
    const int64_t two_to_52 = 0x4330000000000000, two_to_84 = 0x4530000000000000;
    const int64_t two_to_63_there = 0x80000000, two_to_52_there = 0x100000;
    Register low = x86_operate(selector, X86_VBLENDPS, from, x, x86_constant(selector, from, two_to_52), 0xAA);
    Register high = x86_operate(selector, X86_VPSRLQ, from, 0, x, 32);
    high = x86_binary_bits(selector, LOOP_XOR, from, high, two_to_84 | two_to_63_there);
    high = x86_binary_bits(selector, LOOP_SUBTRACT, to, high, two_to_84 | two_to_63_there | two_to_52_there);
    return x86_binary(selector, LOOP_ADD, to, high, low);
}

/* Masks pass as integers. */
static Register convert(Selector *selector, LoopType to, LoopType from, Register x)
{
    if (to.kind == from.kind)
        return x;
    if (to.lanes == 1)
        return convert_scalar(selector, to, from, x);
    MachineForm form = vector_forms[from.kind][to.kind];
    if (form)
        return x86_define(selector, BANK_VECTOR, bytes_of(to),
                          (MachineInstruction){form, size_of(is_wide(to) ? to : from), .b = x});
    if (from.kind == LANE_I64 && to.kind == LANE_I32)
        return x86_operate(selector, X86_VSHUFPS, to, x, x86_upper_half(selector, x), 0x88);
    if (from.kind == LANE_I64 && to.kind == LANE_F64)
        return convert_wide_integers(selector, to, from, x);

    Lanes result = {to};
    for (int i = 0; i < to.lanes; i++)
        x86_add_lane(selector, &result,
                     convert_scalar(selector, loop_type(to.kind, 1), loop_type(from.kind, 1),
                                    x86_extract(selector, from, x, i)));
    return x86_join_lanes(selector, &result);
}

static Register convert_mask(Selector *selector, LoopType to, LoopType from, Ref mask)
{
    if (to.lanes == 1 && !lane_is_mask(to.kind))
        return x86_flags_to_integer(selector, x86_mask_flags(selector, mask), to, 1);
    Register x = convert(selector, as_integers(to), as_integers(from), selector->registers[mask]);
    return lane_is_mask(to.kind) ? x
                                 : x86_binary_bits(selector, LOOP_SHIFT_RIGHT_UNSIGNED, to, x, is_wide(to) ? 63 : 31);
}

static Register to_half(Selector *selector, LoopType to, Register x)
{
    Register halves = x86_define(selector, BANK_VECTOR, HALF_VECTOR_BYTES,
                                 (MachineInstruction){X86_VCVTPS2PH, size_of(as_floats(to)), .a = x});
    return x86_in_bank(selector, bank_of(to), to, x86_operate(selector, X86_VPMOVZXWD, as_floats(to), 0, halves, 0));
}

static Register from_half(Selector *selector, LoopType to, LoopType from, Register x)
{
    Register halves = to.lanes == 1 ? x86_in_bank(selector, BANK_VECTOR, from, x) : x86_narrow(selector, from, x, 2);
    return x86_operate(selector, X86_VCVTPH2PS, to, 0, halves, 0);
}

Register x86_conversion(Selector *selector, const Instruction *instruction)
{
    LoopType to = instruction->type, from = selector->function->code[instruction->a].type;
    Register x = selector->registers[instruction->a];
    const Instruction *operand = &selector->function->code[instruction->a];
    if (instruction->opcode == LOOP_CONVERT && to.kind == LANE_I32 && from.kind == LANE_F32 && to.lanes > 1 &&
        operand->opcode == LOOP_ROUND && operand->immediate == ROUND_NEAREST_EVEN)
        return x86_operate(selector, X86_VCVTPS2DQ, to, 0, selector->registers[operand->a], 0);
    switch (instruction->opcode) {
    case LOOP_BITCAST: return x86_in_bank(selector, bank_of(to), to, x);
    case LOOP_TO_HALF: return to_half(selector, to, x);
    case LOOP_FROM_HALF: return from_half(selector, to, from, x);
    case LOOP_EXTEND_UNSIGNED:
        return to.lanes == 1 ? x86_zero_extend(selector, x) : x86_operate(selector, X86_VPMOVZXDQ, to, 0, x, 0);
    default:
        return lane_is_mask(from.kind) ? convert_mask(selector, to, from, instruction->a)
                                       : convert(selector, to, from, x);
    }
}
