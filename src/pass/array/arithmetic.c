/* Element-wise arithmetic, comparisons and casts, with NumPy's broadcasting. */
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/match.h"

enum { EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL };

static Value *lower_unary(Call *call)
{
    Value *x = operand(call, 0);
    OpKind kind = call->lowering->variant;
    bool rounds = kind == OP_FLOOR || kind == OP_CEIL || kind == OP_ROUND_NEAREST_EVEN;
    if (type_is_integer(x->type) && (rounds || (kind == OP_ABS && type_is_unsigned(x->type))))
        return x;
    return build_unary(call->builder, kind, x);
}

static Value *lower_binary(Call *call)
{
    Term x = broadcast_operand(call, 0);
    return term_binary(call->lowering->variant, x, broadcast_operand(call, 1)).value;
}

static Value *lower_compare(Call *call)
{
    static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
    Term x = broadcast_operand(call, 0);
    return term_compare(directions[call->lowering->variant], x, broadcast_operand(call, 1)).value;
}

static Value *lower_sum(Call *call)
{
    Term sum = broadcast_operand(call, 0);
    for (int i = 1; i < call->operands.count; i++)
        sum = add(sum, broadcast_operand(call, i));
    return sum.value;
}

static Term leaves_wrong_sign(Term remainder, Term y)
{
    return both(not_equal(remainder, number(0)), not_equal(is_negative(remainder), is_negative(y)));
}

static Term floor_divide(Term x, Term y)
{
    Term quotient = divide(x, y);
    if (!type_is_integer(x.value->type))
        return round_down(quotient);
    return choose(leaves_wrong_sign(term_binary(OP_REMAINDER, x, y), y), subtract(quotient, number(1)), quotient);
}

static Term floor_modulo(Term x, Term y)
{
    Term remainder = term_binary(OP_REMAINDER, x, y);
    return choose(leaves_wrong_sign(remainder, y), add(remainder, y), remainder);
}

static Term truncate_divide(Term x, Term y)
{
    Term quotient = divide(x, y);
    if (!type_is_float(x.value->type))
        return quotient;
    return choose(is_negative(quotient), term_unary(OP_CEIL, quotient), round_down(quotient));
}

static Term squared_difference(Term x, Term y)
{
    Term difference = subtract(x, y);
    return multiply(type_is_complex(x.value->type) ? term_unary(OP_CHLO_CONJ, difference) : difference, difference);
}

static Term divide_no_nan(Term x, Term y)
{
    return choose(is_zero(y), number(0), divide(x, y));
}

static Term multiply_no_nan(Term x, Term y)
{
    return choose(is_zero(y), number(0), multiply(x, y));
}

static Term x_divide_y(Term x, Term y)
{
    return choose(is_zero(x), x, divide(x, y));
}

static Term x_log_y(Term x, Term y)
{
    return choose(is_zero(x), x, multiply(x, logarithm(y)));
}

static Term x_log_plus_one_y(Term x, Term y)
{
    return choose(is_zero(x), x, multiply(x, log_plus_one(y)));
}

/* The frameworks clamp the amount, where StableHLO shifts everything out. */
static Term shift_amount(Term y)
{
    return clipped(y, 0, term_element(y)->bits - 1);
}

static Term clamped_shift_left(Term x, Term y)
{
    return shift_left(x, shift_amount(y));
}

static Term clamped_shift_right(Term x, Term y)
{
    bool logical = type_is_unsigned(x.value->type);
    return term_binary(logical ? OP_SHIFT_RIGHT_LOGICAL : OP_SHIFT_RIGHT_ARITHMETIC, x, shift_amount(y));
}

static Term parametric_relu(Term x, Term slope)
{
    return choose(greater_equal(x, number(0)), x, multiply(x, slope));
}

static Term reciprocal(Term x)
{
    return divide(number(1), x);
}

static Term angle(Term z)
{
    return arctangent(term_unary(OP_IMAG, z), term_unary(OP_REAL, z));
}

static Term normal_quantile(Term p)
{
    return multiply(term_unary(OP_CHLO_ERF_INV, subtract(add(p, p), number(1))), number(sqrt(2)));
}

#define UNARY_FORMULA(formula)                                                                                         \
    static Value *lower_##formula(Call *call)                                                                          \
    {                                                                                                                  \
        return formula(operand_term(call, 0)).value;                                                                   \
    }
#define BINARY_FORMULA(formula)                                                                                        \
    static Value *lower_##formula(Call *call)                                                                          \
    {                                                                                                                  \
        Term x = broadcast_operand(call, 0);                                                                           \
        return formula(x, broadcast_operand(call, 1)).value;                                                           \
    }

UNARY_FORMULA(angle)
UNARY_FORMULA(is_nan)
UNARY_FORMULA(normal_quantile)
UNARY_FORMULA(reciprocal)
UNARY_FORMULA(square)
BINARY_FORMULA(clamped_shift_left)
BINARY_FORMULA(clamped_shift_right)
BINARY_FORMULA(divide_no_nan)
BINARY_FORMULA(floor_divide)
BINARY_FORMULA(floor_modulo)
BINARY_FORMULA(multiply_no_nan)
BINARY_FORMULA(parametric_relu)
BINARY_FORMULA(squared_difference)
BINARY_FORMULA(truncate_divide)
BINARY_FORMULA(x_divide_y)
BINARY_FORMULA(x_log_plus_one_y)
BINARY_FORMULA(x_log_y)

static Value *lower_approximate_equal(Call *call)
{
    Term x = broadcast_operand(call, 0);
    Term distance = absolute(subtract(x, broadcast_operand(call, 1)));
    return less(distance, number(float_attribute(call, "tolerance", 1e-5))).value;
}

static Value *lower_clip(Call *call)
{
    Term x = broadcast_operand(call, 0);
    x = minimum(x, broadcast_operand(call, 2));
    return maximum(x, broadcast_operand(call, 1)).value;
}

static Value *lower_select(Call *call)
{
    Term condition = broadcast_operand(call, 0), x = broadcast_operand(call, 1);
    return choose(condition, x, broadcast_operand(call, 2)).value;
}

/* The older form, in which a vector chooses whole rows. */
static Value *lower_select_rows(Call *call)
{
    Value *condition = operand(call, 0), *x = operand(call, 1);
    if (value_rank(condition) == 1 && value_rank(x) > 1) {
        expect_unbounded(call, 0, -1);
        Dims column =
            dims_with(call->scratch, dims_filled(call->scratch, value_rank(x), 1), 0, value_shape(condition).at[0]);
        call->operands.at[0] = build_reshape(call->builder, condition, column);
    }
    return lower_select(call);
}

static Value *lower_bias_add(Call *call)
{
    Value *x = operand_of_rank(call, 0, 1, MAX_RANK);
    Value *bias = broadcast_along(call, operand(call, 1), value_shape(x), feature_axis(call, value_rank(x)));
    return build_binary(call->builder, OP_ADD, x, bias);
}

static Value *lower_cast(Call *call)
{
    Term x = operand_term(call, 0);
    const Type *element = result_element(call, 0);
    if (type_is_bool(element) && !type_is_bool(x.value->type))
        return not_equal(x, number(0)).value;
    /* A processor converts to 32 bits and then wraps round, where StableHLO's convert may saturate. */
    if (type_is_float(x.value->type) && type_is_integer(element) && element->bits < 32)
        x = term_cast_to(x, type_i32(call->cx));
    return term_cast_to(x, element).value;
}

static Value *lower_bitcast(Call *call)
{
    const Type *element = result_element(call, 0);
    int least = element->bits > operand(call, 0)->type->element->bits;
    return build_bitcast(call->builder, operand_of_rank(call, 0, least, MAX_RANK - 1), element);
}

static Value *lower_population_count(Call *call)
{
    return term_cast_to(term_unary(OP_POPCNT, operand_term(call, 0)), result_element(call, 0)).value;
}

static Value *lower_bucketize(Call *call)
{
    const Attribute *boundaries = find_attribute(call, "boundaries");
    EXPECT(call, boundaries && boundaries->kind == ATTRIBUTE_LIST, "has no list 'boundaries'");
    Term x = operand_term(call, 0);
    x = type_is_float(x.value->type) ? term_widen(x) : term_cast_to(x, type_float(call->cx, FLOAT_F64));
    Term bucket = term(call->builder, zeros_of(call, value_shape(x.value), type_i32(call->cx)));
    for (int i = 0; i < boundaries->count; i++) {
        EXPECT(call, boundaries->items[i]->kind == ATTRIBUTE_FLOAT, "has a boundary that is not a float");
        Term below = less(x, number(attribute_float_value(boundaries->items[i])));
        bucket = choose(below, bucket, number(i + 1));
    }
    return bucket.value;
}

/* A remainder by a constant can serve as a size, since it has a limit. */
static Value *lower_limited_modulo(Call *call)
{
    Value *remainder = lower_floor_modulo(call);
    int64_t divisor;
    if (known_integer(operand(call, 1), &divisor) && divisor > 0)
        note_limit(call, remainder, divisor - 1);
    return remainder;
}

const Lowering ARITHMETIC_LOWERINGS[] = {
#include "dialect/array/arithmetic.def"
    {"arith.addf", lower_binary, BY_ELEMENT | ACTIVATED, OP_ADD},
    {NULL},
};
