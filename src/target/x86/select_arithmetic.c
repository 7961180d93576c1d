/* Selects arithmetic and bit operations, and expands those that AVX2 lacks. */
#include "target/x86/selector.h"

/* The forms that do an op. Those for integer vectors are by lane width; 0 is none. */
typedef struct {
    uint16_t scalar, scalar_immediate, vector[2], vector_immediate[2], floats;
} OpcodeForms;

static const OpcodeForms opcode_forms[LOOP_OPCODE_COUNT] = {
    [LOOP_ADD] = {X86_ADD, X86_ADD_IMMEDIATE, {X86_VPADDD, X86_VPADDQ}, .floats = X86_VADDPS},
    [LOOP_SUBTRACT] = {X86_SUB, 0, {X86_VPSUBD, X86_VPSUBQ}, .floats = X86_VSUBPS},
    [LOOP_MULTIPLY] = {X86_IMUL, 0, {X86_VPMULLD}, .floats = X86_VMULPS},
    [LOOP_MULTIPLY_PAIRS] = {.vector = {X86_VPMADDWD}},
    [LOOP_ADD_PAIRS] = {.vector = {X86_VPADDW}},
    [LOOP_DIVIDE] = {.floats = X86_VDIVPS},
    [LOOP_MINIMUM] = {.vector = {X86_VPMINSD}, .floats = X86_VMINPS},
    [LOOP_MAXIMUM] = {.vector = {X86_VPMAXSD}, .floats = X86_VMAXPS},
    [LOOP_MINIMUM_UNSIGNED] = {.vector = {X86_VPMINUD}},
    [LOOP_MAXIMUM_UNSIGNED] = {.vector = {X86_VPMAXUD}},
    [LOOP_MULTIPLY_ADD] = {.floats = X86_VFMADD231PS},
    [LOOP_MULTIPLY_SUBTRACT] = {.floats = X86_VFMSUB231PS},
    [LOOP_NEGATED_MULTIPLY_ADD] = {.floats = X86_VFNMADD231PS},
    [LOOP_SQUARE_ROOT] = {.floats = X86_VSQRTPS},
    [LOOP_ROUND] = {.floats = X86_VROUNDPS},
    [LOOP_AND] = {X86_AND, X86_AND_IMMEDIATE, {X86_VPAND, X86_VPAND}, .floats = X86_VANDPS},
    [LOOP_OR] = {X86_OR, X86_OR_IMMEDIATE, {X86_VPOR, X86_VPOR}, .floats = X86_VORPS},
    [LOOP_XOR] = {X86_XOR, X86_XOR_IMMEDIATE, {X86_VPXOR, X86_VPXOR}, .floats = X86_VXORPS},
    [LOOP_AND_NOT] = {X86_ANDN, 0, {X86_VPANDN, X86_VPANDN}, .floats = X86_VANDNPS},
    [LOOP_SHIFT_LEFT] = {X86_SHLX, X86_SHL_IMMEDIATE, {X86_VPSLLVD, X86_VPSLLVQ}, {X86_VPSLLD, X86_VPSLLQ}},
    [LOOP_SHIFT_RIGHT] = {X86_SARX, X86_SAR_IMMEDIATE, {X86_VPSRAVD}, {X86_VPSRAD}},
    [LOOP_SHIFT_RIGHT_UNSIGNED] = {X86_SHRX, X86_SHR_IMMEDIATE, {X86_VPSRLVD, X86_VPSRLVQ}, {X86_VPSRLD, X86_VPSRLQ}},
};

MachineForm x86_float_form(MachineForm family, LoopType type)
{
    return (MachineForm)(family + is_wide(type) + (type.lanes == 1 ? 2 : 0));
}

Register x86_binary_bits(Selector *selector, LoopOpcode opcode, LoopType type, Register a, int64_t bits)
{
    return x86_binary(selector, opcode, type, a, x86_constant(selector, type, bits));
}

Register x86_float_operation(Selector *selector, const Instruction *instruction)
{
    enum { NO_INEXACT_EXCEPTION = 8 };
    LoopType type = instruction->type;
    MachineForm form = x86_float_form(opcode_forms[instruction->opcode].floats, type);
    Register a = selector->registers[instruction->a];
    if (instruction->c)
        return x86_define(selector, BANK_VECTOR, bytes_of(type),
                          (MachineInstruction){form, size_of(type), .a = selector->registers[instruction->c],
                                               .b = selector->registers[instruction->b], .c = a});
    /* A scalar form takes its upper lanes from a register; the operand's own brings no further wait. LoopRounding is in
     * the processor's order. */
    return x86_operate(selector, form, type, type.lanes == 1 ? a : 0, a,
                       instruction->opcode == LOOP_ROUND ? instruction->immediate | NO_INEXACT_EXCEPTION : 0);
}

static Register select_bits(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    const OpcodeForms *forms = &opcode_forms[opcode];
    MachineForm form = lane_is_float(type.kind) ? forms->floats : type.lanes > 1 ? forms->vector[0] : forms->scalar;
    /* The processor inverts the first operand. */
    return opcode == LOOP_AND_NOT ? x86_operate(selector, form, type, b, a, 0)
                                  : x86_operate(selector, form, type, a, b, 0);
}

static Register select_shift(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register count)
{
    const OpcodeForms *forms = &opcode_forms[opcode];
    bool is_constant = register_info(selector, count)->is_uniform;
    int64_t bits = register_info(selector, count)->bits & (8 * lane_bytes(type.kind) - 1);
    if (type.lanes == 1)
        return is_constant ? x86_operate(selector, forms->scalar_immediate, type, a, 0, bits)
                           : x86_operate(selector, forms->scalar, type, count, a, 0);
    if (forms->vector[is_wide(type)])
        return is_constant ? x86_operate(selector, forms->vector_immediate[is_wide(type)], type, 0, a, bits)
                           : x86_operate(selector, forms->vector[is_wide(type)], type, a, count, 0);
    /* Inverting a negative number before and after brings in ones. */
    Register sign = x86_compare(selector, LOOP_LESS, type, a, x86_constant(selector, type, 0));
    Register shifted =
        x86_binary(selector, LOOP_SHIFT_RIGHT_UNSIGNED, type, x86_binary(selector, LOOP_XOR, type, a, sign), count);
    return x86_binary(selector, LOOP_XOR, type, shifted, sign);
}

static Register select_extreme(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    LoopOpcode less = opcode == LOOP_MINIMUM || opcode == LOOP_MAXIMUM ? LOOP_LESS : LOOP_LESS_UNSIGNED;
    bool least = opcode == LOOP_MINIMUM || opcode == LOOP_MINIMUM_UNSIGNED;
    if (type.lanes == 1)
        return x86_choose(selector, x86_compare_flags(selector, less, type, a, b), type, least ? a : b, least ? b : a);
    return x86_blend(selector, type, x86_compare(selector, less, type, a, b), least ? a : b, least ? b : a);
}

static Register select_scalar_division(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    MachineForm form = opcode == LOOP_DIVIDE ? X86_IDIV : X86_DIV;
    if (register_info(selector, b)->is_uniform && !is_uniform(selector, b, 0) && !is_uniform(selector, b, -1))
        return x86_operate(selector, form, type, a, b, 0);

    /* The divisors that could trap become 1, and the dividend becomes the answer. */
    Register zero = x86_constant(selector, type, 0), one = x86_constant(selector, type, 1),
             minus_one = x86_constant(selector, type, -1);
    if (opcode == LOOP_DIVIDE) {
        Register opposite = x86_operate(selector, X86_NEG, type, a, 0, 0);
        Condition is_minus_one = x86_compare_flags(selector, LOOP_EQUAL, type, b, minus_one);
        a = x86_choose(selector, is_minus_one, type, opposite, a);
        b = x86_choose(selector, is_minus_one, type, one, b);
    }
    Condition is_zero = x86_compare_flags(selector, LOOP_EQUAL, type, b, zero);
    a = x86_choose(selector, is_zero, type, minus_one, a);
    b = x86_choose(selector, is_zero, type, one, b);
    return x86_operate(selector, form, type, a, b, 0);
}

static Register select_division(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    if (type.lanes == 1)
        return select_scalar_division(selector, opcode, type, a, b);
    Lanes quotient = {type};
    for (int i = 0; i < type.lanes; i++) {
        Register dividend = x86_extract(selector, type, a, i);
        Register divisor = x86_extract(selector, type, b, i);
        x86_add_lane(selector, &quotient,
                     select_scalar_division(selector, opcode, loop_type(type.kind, 1), dividend, divisor));
    }
    return x86_join_lanes(selector, &quotient);
}

static Register upper_word(Selector *selector, LoopType wide, Register x)
{
    return x86_operate(selector, X86_VPSRLQ, wide, 0, x, 32);
}

/* Of the low 32 bits of each 64-bit lane. */
static Register word_product(Selector *selector, LoopType wide, Register a, Register b)
{
    return x86_operate(selector, X86_VPMULUDQ, wide, a, b, 0);
}

static Register select_wide_product(Selector *selector, LoopType type, Register a, Register b)
{
    Register cross = word_product(selector, type, upper_word(selector, type, a), b);
    if (!register_info(selector, b)->is_uniform || (uint64_t)register_info(selector, b)->bits > UINT32_MAX)
        cross =
            x86_binary(selector, LOOP_ADD, type, cross, word_product(selector, type, a, upper_word(selector, type, b)));
    cross = x86_operate(selector, X86_VPSLLQ, type, 0, cross, 32);
    return x86_binary(selector, LOOP_ADD, type, cross, word_product(selector, type, a, b));
}

static Register select_high_product(Selector *selector, LoopType type, Register a, Register b)
{
    LoopType wide = loop_type(LANE_I64, (int)max64(1, bytes_of(type) / 8));
    if (type.lanes == 1 && is_wide(type))
        return x86_operate(selector, X86_MUL, type, a, b, 0);
    if (type.lanes == 1) {
        Register x = x86_zero_extend(selector, a);
        Register y = x86_zero_extend(selector, b);
        return x86_operate(selector, X86_SHR_IMMEDIATE, wide, x86_operate(selector, X86_IMUL, wide, x, y, 0), 0, 32);
    }
    Register a_upper = upper_word(selector, wide, a);
    Register b_upper = !is_wide(type) && register_info(selector, b)->is_uniform ? b : upper_word(selector, wide, b);
    Register low = upper_word(selector, wide, word_product(selector, wide, a, b));
    Register high = word_product(selector, wide, a_upper, b_upper);
    if (!is_wide(type))
        return x86_operate(selector, X86_VBLENDPS, type, low, high, 0xAA);

    Register first = x86_binary(selector, LOOP_ADD, type, low, word_product(selector, type, a_upper, b));
    Register second = x86_binary_bits(selector, LOOP_AND, type, first, UINT32_MAX);
    second = x86_binary(selector, LOOP_ADD, type, second, word_product(selector, type, a, b_upper));
    high = x86_binary(selector, LOOP_ADD, type, high, upper_word(selector, type, first));
    return x86_binary(selector, LOOP_ADD, type, high, upper_word(selector, type, second));
}

static Register load_address(Selector *selector, LoopType type, Memory address)
{
    return x86_define(selector, BANK_GENERAL, bytes_of(type), x86_access(X86_LEA, size_of(type), 0, address));
}

/* Gives 0 where the constant is no help. */
static Register select_with_immediate(Selector *selector, LoopOpcode opcode, LoopType type, Register a, int64_t bits)
{
    if (opcode == LOOP_AND && bits == UINT32_MAX)
        return x86_zero_extend(selector, a);
    if (!fits_32_bits(bits))
        return 0;
    if (opcode == LOOP_SUBTRACT && bits != INT32_MIN)
        return x86_operate(selector, X86_ADD_IMMEDIATE, type, a, 0, -bits);
    if (opcode == LOOP_XOR && bits == -1)
        return x86_operate(selector, X86_NOT, type, a, 0, 0);
    if (opcode == LOOP_MULTIPLY && bits > 0 && !(bits & (bits - 1)))
        return x86_operate(selector, X86_SHL_IMMEDIATE, type, a, 0, __builtin_ctzll((uint64_t)bits));
    if (opcode == LOOP_MULTIPLY && (bits == 3 || bits == 5 || bits == 9))
        return load_address(selector, type, (Memory){a, a, (uint8_t)(bits - 1)});
    if (opcode == LOOP_MULTIPLY)
        return x86_operate(selector, X86_IMUL_IMMEDIATE, type, 0, a, bits);
    MachineForm form = opcode_forms[opcode].scalar_immediate;
    return form ? x86_operate(selector, form, type, a, 0, bits) : 0;
}

/* Finds a + (b << n) and rotations. Gives 0 otherwise. */
static Register select_with_shift(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    const MachineInstruction *left = x86_made_by(selector, b, X86_SHL_IMMEDIATE);
    if (!left || left->size != size_of(type))
        return 0;
    if (opcode == LOOP_ADD && left->immediate <= 3)
        return load_address(selector, type, (Memory){a, left->a, (uint8_t)(1 << left->immediate)});
    const MachineInstruction *right = x86_made_by(selector, a, X86_SHR_IMMEDIATE);
    if (opcode == LOOP_OR && right && right->size == left->size && right->a == left->a &&
        left->immediate + right->immediate == (int64_t)8 * left->size)
        return x86_operate(selector, X86_RORX, type, 0, left->a, right->immediate);
    return 0;
}

/* The cheaper ways to do a scalar integer op. Gives 0 if there is none. */
static Register select_shortcut(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    if (register_info(selector, b)->is_uniform)
        return select_with_immediate(selector, opcode, type, a, register_info(selector, b)->bits);
    if (opcode == LOOP_SUBTRACT && is_uniform(selector, a, 0))
        return x86_operate(selector, X86_NEG, type, b, 0, 0);
    Register result = select_with_shift(selector, opcode, type, a, b);
    return result ? result : select_with_shift(selector, opcode, type, b, a);
}

/* Masks that float comparisons made are combined where they are. */
static Register select_scalar_mask_bits(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    const VirtualRegister *first = register_info(selector, a), *second = register_info(selector, b);
    bool in_vector = first->bank == BANK_VECTOR && (second->bank == BANK_VECTOR || second->leaf);
    LoopType carrier = in_vector ? as_floats(type) : as_integers(type);
    a = x86_in_bank(selector, bank_of(carrier), type, a);
    return x86_binary(selector, opcode, carrier, a, x86_in_bank(selector, bank_of(carrier), type, b));
}

Register x86_binary(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b)
{
    if (register_info(selector, a)->is_uniform && !register_info(selector, b)->is_uniform &&
        (loop_opcode_flags(opcode) & OPCODE_COMMUTES))
        return x86_binary(selector, opcode, type, b, a);
    if (lane_is_mask(type.kind) && type.lanes == 1)
        return select_scalar_mask_bits(selector, opcode, type, a, b);
    if (opcode == LOOP_SHIFT_LEFT || opcode == LOOP_SHIFT_RIGHT || opcode == LOOP_SHIFT_RIGHT_UNSIGNED)
        return select_shift(selector, opcode, type, a, b);
    Register shortcut = bank_of(type) == BANK_GENERAL ? select_shortcut(selector, opcode, type, a, b) : 0;
    if (shortcut)
        return shortcut;
    if (opcode == LOOP_AND || opcode == LOOP_OR || opcode == LOOP_XOR || opcode == LOOP_AND_NOT)
        return select_bits(selector, opcode, type, a, b);

    const OpcodeForms *forms = &opcode_forms[opcode];
    if (lane_is_float(type.kind))
        return x86_operate(selector, x86_float_form(forms->floats, type), type, a, b, 0);
    MachineForm form = type.lanes == 1 ? forms->scalar : forms->vector[is_wide(type)];
    if (form)
        return x86_operate(selector, form, type, a, b, 0);
    switch (opcode) {
    case LOOP_MULTIPLY: return select_wide_product(selector, type, a, b);
    case LOOP_MULTIPLY_HIGH_UNSIGNED: return select_high_product(selector, type, a, b);
    case LOOP_DIVIDE:
    case LOOP_DIVIDE_UNSIGNED: return select_division(selector, opcode, type, a, b);
    default: return select_extreme(selector, opcode, type, a, b);
    }
}
