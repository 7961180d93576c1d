/* Identities of element-wise ops. Each holds for every input: NaN, infinities and negative zero too. */
#include <math.h>

#include "ir/element.h"
#include "pass/general/rules.h"

static bool is_exact_type(const Type *type)
{
    return type_is_integer(type) || type_is_bool(type);
}

/* Tells the zeros apart. An integer has both, and -1 stands for all its bits set. */
static bool splat_is(const Value *value, double expected)
{
    const Attribute *splat = known_splat(value);
    double number;
    if (splat && is_exact_type(splat->type))
        return isfinite(expected) && attribute_integer_at(splat, 0) == integer_wrap(splat->type, (int64_t)expected);
    return known_float(value, &number) && number == expected && !signbit(number) == !signbit(expected);
}

/* Fewer forms for the rules below to look for. Terminates: the constant stays on the right. */
static Value *move_constant_right(Builder *builder, Op *op)
{
    if (!(op->traits & TRAIT_COMMUTES) || !known_splat(op_operand(op, 0)) || known_splat(op_operand(op, 1)))
        return NULL;
    return build_binary(builder, op->kind, op_operand(op, 1), op_operand(op, 0));
}

static Value *drop_neutral_operand(Builder *builder, Op *op)
{
    static const struct {
        OpKind kind;
        double neutral;
    } NEUTRAL[] = {
        {OP_ADD, -0.0},
        {OP_SUBTRACT, 0.0},
        {OP_MULTIPLY, 1},
        {OP_DIVIDE, 1},
        {OP_POWER, 1},
        {OP_MAXIMUM, -INFINITY},
        {OP_MINIMUM, INFINITY},
        {OP_AND, -1},
        {OP_OR, 0},
        {OP_XOR, 0},
        {OP_SHIFT_LEFT, 0},
        {OP_SHIFT_RIGHT_ARITHMETIC, 0},
        {OP_SHIFT_RIGHT_LOGICAL, 0},
    };
    (void)builder;
    for (int i = 0; op->operands.count == 2 && i < COUNT_OF(NEUTRAL); i++)
        if (op->kind == (int)NEUTRAL[i].kind && splat_is(op_operand(op, 1), NEUTRAL[i].neutral))
            return op_operand(op, 0);
    return NULL;
}

static Value *take_absorbing_operand(Builder *builder, Op *op)
{
    (void)builder;
    Value *constant = op_operand(op, 1);
    return is_exact_type(constant->type) && splat_is(constant, op->kind == OP_OR ? -1 : 0) ? constant : NULL;
}

static Value *combine_equal_operands(Builder *builder, Op *op)
{
    if (op->operands.count != 2 || op_operand(op, 0) != op_operand(op, 1))
        return NULL;
    Value *x = op_operand(op, 0);
    if (op->kind == OP_AND || op->kind == OP_OR || op->kind == OP_MAXIMUM || op->kind == OP_MINIMUM)
        return x;
    bool cancels = (op->kind == OP_XOR || op->kind == OP_SUBTRACT) && is_exact_type(x->type);
    return cancels ? build_splat_integer(builder, x->type, 0) : NULL;
}

/* Integers wrap round, so their sums and products may be regrouped. */
static Value *merge_integer_constants(Builder *builder, Op *op)
{
    const Op *inner = defined_by(op_operand(op, 0), op->kind);
    int64_t a, b;
    if (!inner || !op_is_plain(inner) || !type_is_integer(op_result(op)->type) ||
        !known_integer(op_operand(op, 1), &a) || !known_integer(op_operand(inner, 1), &b))
        return NULL;
    uint64_t merged = op->kind == OP_ADD ? (uint64_t)a + (uint64_t)b : (uint64_t)a * (uint64_t)b;
    Value *constant = build_splat_integer(builder, op_result(op)->type, (int64_t)merged);
    return build_binary(builder, op->kind, op_operand(inner, 0), constant);
}

/* Two scalars added to an integer tensor are added to each other first. */
static Value *merge_scalar_terms(Builder *builder, Op *op)
{
    const Op *inner = defined_by(op_operand(op, 0), OP_ADD);
    const Op *broadcast = inner ? defined_by(op_operand(inner, 1), OP_BROADCAST_IN_DIM) : NULL;
    if (!broadcast || !type_is_integer(op_result(op)->type) || !value_has_one_use(op_result(inner)) ||
        !op_is_plain(inner) || value_rank(op_operand(broadcast, 0)) != 0 || !known_splat(op_operand(op, 1)))
        return NULL;
    Value *scalars = build_binary(builder, OP_ADD, op_result(broadcast), op_operand(op, 1));
    return build_binary(builder, OP_ADD, op_operand(inner, 0), scalars);
}

static Value *absorb_negation(Builder *builder, Op *op)
{
    const Op *negate = defined_by(op_operand(op, 1), OP_NEGATE);
    /* Where there is no negative zero, or no sign at all, negation does more than flip a bit. */
    if (!negate || !op_is_plain(negate) || op_result(op)->type->element->bits < 16)
        return NULL;
    return build_binary(builder, op->kind == OP_ADD ? OP_SUBTRACT : OP_ADD, op_operand(op, 0), op_operand(negate, 0));
}

static Value *cancel_involution(Builder *builder, Op *op)
{
    (void)builder;
    const Op *inner = defined_by(op_operand(op, 0), op->kind);
    if (!inner || (type_is_float(op_result(op)->type) && op_result(op)->type->element->bits < 16))
        return NULL;
    return op_operand(inner, 0)->type == op_result(op)->type ? op_operand(inner, 0) : NULL;
}

static Value *drop_repeated_op(Builder *builder, Op *op)
{
    (void)builder;
    return defined_by(op_operand(op, 0), op->kind) ? op_operand(op, 0) : NULL;
}

static Value *multiply_by_reciprocal(Builder *builder, Op *op)
{
    const Type *type = op_result(op)->type;
    double divisor;
    int exponent;
    if (!known_float(op_operand(op, 1), &divisor) || type->element->bits < 16 || fabs(frexp(divisor, &exponent)) != 0.5)
        return NULL;
    /* Both it and its reciprocal must be normal numbers. */
    int most = float_format(type->element->float_kind)->bias - 1;
    if (exponent - 1 < -most || exponent - 1 > most)
        return NULL;
    return build_binary(builder, OP_MULTIPLY, op_operand(op, 0), build_splat(builder, type, 1 / divisor));
}

static Value *expand_power(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    double exponent;
    if (!known_float(op_operand(op, 1), &exponent))
        return NULL;
    if (exponent == 0)
        return build_splat(builder, x->type, 1);
    if (exponent == 2)
        return build_binary(builder, OP_MULTIPLY, x, x);
    return exponent == -1 ? build_binary(builder, OP_DIVIDE, build_splat(builder, x->type, 1), x) : NULL;
}

/* Whether every value of one element type is a value of the other, of the same family. */
static bool widens(const Type *from, const Type *to)
{
    if (type_is_float(from) && type_is_float(to)) {
        const FloatFormat *narrow = float_format(from->float_kind), *wide = float_format(to->float_kind);
        return from->bits >= 16 && wide->exponent_bits >= narrow->exponent_bits &&
               wide->mantissa_bits >= narrow->mantissa_bits;
    }
    return is_exact_type(from) && type_is_integer(to) && to->bits > from->bits &&
           (type_is_unsigned(from) || !type_is_unsigned(to));
}

static Value *merge_converts(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    if (x->type == op_result(op)->type)
        return x;
    const Op *inner = defined_by(x, OP_CONVERT);
    if (!inner || !op_is_plain(inner) || !widens(op_operand(inner, 0)->type->element, x->type->element))
        return NULL;
    return build_convert(builder, op_operand(inner, 0), op_result(op)->type->element);
}

static Value *cancel_bitcasts(Builder *builder, Op *op)
{
    return op_operand(op, 0)->type == op_result(op)->type ? op_operand(op, 0) : cancel_involution(builder, op);
}

static Value *simplify_select(Builder *builder, Op *op)
{
    Value *condition = op_operand(op, 0), *on_true = op_operand(op, 1), *on_false = op_operand(op, 2);
    int64_t known;
    if (known_integer(condition, &known))
        return known ? on_true : on_false;
    if (on_true == on_false)
        return on_true;
    if (condition->type == on_true->type && splat_is(on_true, 1) && splat_is(on_false, 0))
        return condition;
    const Op *negation = defined_by(condition, OP_NOT);
    return negation && op_is_plain(negation) ? build_select(builder, op_operand(negation, 0), on_false, on_true) : NULL;
}

static Value *take_complex_part(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    if (!type_is_complex(x->type))
        return op->kind == OP_REAL ? x : build_splat(builder, x->type, 0);
    const Op *complex = defined_by(x, OP_COMPLEX);
    return complex && op_is_plain(complex) ? op_operand(complex, op->kind == OP_IMAG) : NULL;
}

static Value *rejoin_complex_parts(Builder *builder, Op *op)
{
    (void)builder;
    const Op *real = defined_by(op_operand(op, 0), OP_REAL), *imaginary = defined_by(op_operand(op, 1), OP_IMAG);
    if (!real || !imaginary || op_operand(real, 0) != op_operand(imaginary, 0))
        return NULL;
    return op_operand(real, 0)->type == op_result(op)->type ? op_operand(real, 0) : NULL;
}

/* A reduction of single elements has no loop in it. */
static Value *simplify_short_reduce(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0), *initial = op_operand(op, 1);
    const Type *type = op_result(op)->type;
    OpKind combiner = combiner_kind(op_body(op, 0));
    if (x->type->element != type->element || initial->type->element != type->element || !combiner ||
        type_element_count(x->type) != type_element_count(type))
        return NULL;
    Value *start = build_broadcast(builder, initial, type->shape, NO_DIMS);
    return build_binary(builder, combiner, build_reshape(builder, x, type->shape), start);
}

static Value *zero_for_empty_sum(Builder *builder, Op *op)
{
    bool empty = !type_element_count(op_operand(op, 0)->type) || !type_element_count(op_operand(op, 1)->type);
    return empty ? build_splat(builder, op_result(op)->type, 0) : NULL;
}

const Rule ARITHMETIC_RULES[] = {
    {ANY_OP, drop_neutral_operand},       {ANY_OP, combine_equal_operands},
    {ANY_OP, move_constant_right},        {OP_MULTIPLY, take_absorbing_operand},
    {OP_AND, take_absorbing_operand},     {OP_OR, take_absorbing_operand},
    {OP_ADD, merge_integer_constants},    {OP_MULTIPLY, merge_integer_constants},
    {OP_ADD, merge_scalar_terms},         {OP_ADD, absorb_negation},
    {OP_SUBTRACT, absorb_negation},       {OP_NEGATE, cancel_involution},
    {OP_NOT, cancel_involution},          {OP_ABS, drop_repeated_op},
    {OP_FLOOR, drop_repeated_op},         {OP_CEIL, drop_repeated_op},
    {OP_DIVIDE, multiply_by_reciprocal},  {OP_POWER, expand_power},
    {OP_CONVERT, merge_converts},         {OP_BITCAST_CONVERT, cancel_bitcasts},
    {OP_SELECT, simplify_select},         {OP_REAL, take_complex_part},
    {OP_IMAG, take_complex_part},         {OP_COMPLEX, rejoin_complex_parts},
    {OP_REDUCE, simplify_short_reduce},   {OP_DOT_GENERAL, zero_for_empty_sum},
    {OP_CONVOLUTION, zero_for_empty_sum}, {0},
};
