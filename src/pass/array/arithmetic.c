/* Element-wise arithmetic, comparisons and casts, with NumPy's broadcasting. */
#include <math.h>

#include "pass/array/family.h"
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
        call->operands.at[0] = broadcast_along(call, condition, value_shape(x), 0);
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

#define UNARY(names, kind)                                                                                             \
    {                                                                                                                  \
        names, lower_unary, BY_ELEMENT, kind                                                                           \
    }
#define BINARY(names, kind)                                                                                            \
    {                                                                                                                  \
        names, lower_binary, BY_ELEMENT | ACTIVATED, kind                                                              \
    }
#define COMPARISON(names, direction)                                                                                   \
    {                                                                                                                  \
        names, lower_compare, BY_ELEMENT, direction                                                                    \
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
    UNARY("tf.Abs tf.ComplexAbs tfl.abs tfl.complex_abs", OP_ABS),
    UNARY("tf.Acos", OP_CHLO_ACOS),
    UNARY("tf.Acosh", OP_CHLO_ACOSH),
    UNARY("tf.Asin", OP_CHLO_ASIN),
    UNARY("tf.Asinh", OP_CHLO_ASINH),
    UNARY("tf.Atan", OP_CHLO_ATAN),
    UNARY("tf.Atanh", OP_CHLO_ATANH),
    UNARY("tf.BesselI1e", OP_CHLO_BESSEL_I1E),
    UNARY("tf.Ceil tfl.ceil", OP_CEIL),
    UNARY("tf.Conj", OP_CHLO_CONJ),
    UNARY("tf.Cos tfl.cos", OP_COSINE),
    UNARY("tf.Cosh", OP_CHLO_COSH),
    UNARY("tf.Digamma", OP_CHLO_DIGAMMA),
    UNARY("tf.Erf", OP_CHLO_ERF),
    UNARY("tf.Erfc", OP_CHLO_ERFC),
    UNARY("tf.Erfinv", OP_CHLO_ERF_INV),
    UNARY("tf.Exp tfl.exp", OP_EXPONENTIAL),
    UNARY("tf.Expm1", OP_EXPONENTIAL_MINUS_ONE),
    UNARY("tf.Floor tfl.floor", OP_FLOOR),
    UNARY("tf.Imag tfl.imag", OP_IMAG),
    UNARY("tf.Invert tf.LogicalNot tfl.logical_not", OP_NOT),
    UNARY("tf.IsFinite", OP_IS_FINITE),
    UNARY("tf.IsInf", OP_CHLO_IS_INF),
    UNARY("tf.Lgamma", OP_CHLO_LGAMMA),
    UNARY("tf.Log tfl.log", OP_LOG),
    UNARY("tf.Log1p", OP_LOG_PLUS_ONE),
    UNARY("tf.Neg tfl.neg", OP_NEGATE),
    UNARY("tf.Real tfl.real", OP_REAL),
    UNARY("tf.Rint tf.Round tfl.round", OP_ROUND_NEAREST_EVEN),
    UNARY("tf.Rsqrt tfl.rsqrt", OP_RSQRT),
    UNARY("tf.Sigmoid tfl.logistic", OP_LOGISTIC),
    UNARY("tf.Sign tfl.sign", OP_SIGN),
    UNARY("tf.Sin tfl.sin", OP_SINE),
    UNARY("tf.Sinh", OP_CHLO_SINH),
    UNARY("tf.Sqrt tfl.sqrt", OP_SQRT),
    UNARY("tf.Tan", OP_TAN),
    UNARY("tf.Tanh tfl.tanh", OP_TANH),

    BINARY("tf.Add tf.AddV2 tfl.add arith.addf", OP_ADD),
    BINARY("tf.Atan2 tfl.atan2", OP_ATAN2),
    BINARY("tf.BitwiseAnd tf.LogicalAnd tfl.logical_and", OP_AND),
    BINARY("tf.BitwiseOr tf.LogicalOr tfl.logical_or", OP_OR),
    BINARY("tf.BitwiseXor tfl.bitwise_xor", OP_XOR),
    BINARY("tf.Complex", OP_COMPLEX),
    BINARY("tf.Div tf.RealDiv tfl.div", OP_DIVIDE),
    BINARY("tf.Mod tf.TruncateMod", OP_REMAINDER),
    BINARY("tf.Mul tfl.mul", OP_MULTIPLY),
    BINARY("tf.NextAfter", OP_CHLO_NEXT_AFTER),
    BINARY("tf.Polygamma", OP_CHLO_POLYGAMMA),
    BINARY("tf.Pow tfl.pow", OP_POWER),
    BINARY("tf.Sub tfl.sub", OP_SUBTRACT),
    BINARY("tf.Zeta", OP_CHLO_ZETA),
    {"tf.Maximum tfl.maximum", lower_binary, BY_ELEMENT | MOVES, OP_MAXIMUM},
    {"tf.Minimum tfl.minimum", lower_binary, BY_ELEMENT | MOVES, OP_MINIMUM},

    COMPARISON("tf.Equal tfl.equal", EQUAL),
    COMPARISON("tf.Greater tfl.greater", GREATER),
    COMPARISON("tf.GreaterEqual tfl.greater_equal", GREATER_EQUAL),
    COMPARISON("tf.Less tfl.less", LESS),
    COMPARISON("tf.LessEqual tfl.less_equal", LESS_EQUAL),
    COMPARISON("tf.NotEqual tfl.not_equal", NOT_EQUAL),

    {"tf.AddN tf.AccumulateNV2 tfl.add_n", lower_sum, BY_ELEMENT},
    {"tf.Angle", lower_angle, BY_ELEMENT},
    {"tf.ApproximateEqual", lower_approximate_equal, BY_ELEMENT},
    {"tf.BiasAdd tf.BiasAddV1", lower_bias_add, BY_ROW},
    {"tf.Bitcast tfl.bitcast", lower_bitcast, BY_ROW},
    {"tf.Bucketize tfl.bucketize", lower_bucketize, BY_ELEMENT},
    {"tf.Cast tfl.cast", lower_cast, BY_ELEMENT},
    {"tf.ClipByValue", lower_clip, BY_ELEMENT},
    {"tf.DivNoNan", lower_divide_no_nan, BY_ELEMENT},
    {"tf.FloorDiv tfl.floor_div", lower_floor_divide, BY_ELEMENT},
    {"tf.FloorMod tfl.floor_mod", lower_limited_modulo, BY_ELEMENT},
    {"tf.Inv tf.Reciprocal", lower_reciprocal, BY_ELEMENT},
    {"tf.IsNan", lower_is_nan, BY_ELEMENT},
    {"tf.LeftShift", lower_clamped_shift_left, BY_ELEMENT},
    {"tf.MulNoNan", lower_multiply_no_nan, BY_ELEMENT},
    {"tf.Ndtri", lower_normal_quantile, BY_ELEMENT},
    {"tf.PopulationCount", lower_population_count, BY_ELEMENT},
    {"tf.RightShift tfl.right_shift", lower_clamped_shift_right, BY_ELEMENT},
    {"tf.Select tfl.select", lower_select_rows, BY_ELEMENT | MOVES},
    {"tf.SelectV2 tfl.select_v2", lower_select, BY_ELEMENT | MOVES},
    {"tf.Square tfl.square", lower_square, BY_ELEMENT},
    {"tf.SquaredDifference tfl.squared_difference", lower_squared_difference, BY_ELEMENT},
    {"tf.TruncateDiv", lower_truncate_divide, BY_ELEMENT},
    {"tf.Xdivy", lower_x_divide_y, BY_ELEMENT},
    {"tf.Xlog1py", lower_x_log_plus_one_y, BY_ELEMENT},
    {"tf.Xlogy", lower_x_log_y, BY_ELEMENT},
    {"tfl.prelu", lower_parametric_relu, BY_ELEMENT},
    {NULL},
};
