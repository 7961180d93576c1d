/* Random element-wise ops. */
#include <math.h>

#include "codegen/random/generator.h"
#include "ir/element.h"

static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};

static OpKind any_exact_unary(Generator *generator, const Type *type)
{
    static const OpKind ON_INTEGERS[] = {OP_NOT, OP_NEGATE, OP_POPCNT, OP_COUNT_LEADING_ZEROS};
    static const OpKind ON_SIGNED[] = {OP_NEGATE, OP_ABS, OP_SIGN};
    if (type_is_bool(type) || type_is_complex(type))
        return type_is_bool(type) ? OP_NOT : OP_NEGATE;
    bool is_signed = type_is_float(type) || (!type_is_unsigned(type) && one_in(generator, 2));
    return is_signed ? ONE_OF(generator, ON_SIGNED) : ONE_OF(generator, ON_INTEGERS);
}

static OpKind any_exact_binary(Generator *generator, const Type *type)
{
    static const OpKind ON_BOOLEANS[] = {OP_AND, OP_OR, OP_XOR, OP_ADD, OP_MULTIPLY, OP_MAXIMUM, OP_MINIMUM};
    static const OpKind ON_NUMBERS[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY};
    static const OpKind ON_ORDERED[] = {OP_MAXIMUM, OP_MINIMUM};
    static const OpKind ON_INTEGERS[] = {OP_AND,
                                         OP_OR,
                                         OP_XOR,
                                         OP_DIVIDE,
                                         OP_REMAINDER,
                                         OP_POWER,
                                         OP_SHIFT_LEFT,
                                         OP_SHIFT_RIGHT_ARITHMETIC,
                                         OP_SHIFT_RIGHT_LOGICAL};
    if (type_is_bool(type))
        return ONE_OF(generator, ON_BOOLEANS);
    if (type_is_integer(type) && one_in(generator, 2))
        return ONE_OF(generator, ON_INTEGERS);
    return !type_is_complex(type) && one_in(generator, 4) ? ONE_OF(generator, ON_ORDERED)
                                                          : ONE_OF(generator, ON_NUMBERS);
}

void add_arithmetic(Generator *generator)
{
    Value *x = any_value(generator);
    if (one_in(generator, 4)) {
        offer(generator, build_unary(generator->builder, any_exact_unary(generator, x->type), x));
        return;
    }
    x = made_small(generator, x);
    Value *y = made_small(generator, value_like(generator, x));
    bool swapped = one_in(generator, 2);
    offer(generator,
          build_binary(generator->builder, any_exact_binary(generator, x->type), swapped ? y : x, swapped ? x : y));
}

/* Of the same shape, or a scalar. */
static Value *bound_for(Generator *generator, const Value *x, const Type *element)
{
    return value_of(generator, one_in(generator, 3) ? NO_DIMS : value_shape(x), element);
}

void add_comparison(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = any_ordered_value(generator), *y = value_like(generator, x);
    if (one_in(generator, 4)) {
        Value *low = bound_for(generator, x, x->type->element);
        offer(generator, build_clamp(builder, low, x, bound_for(generator, x, x->type->element)));
    } else if (one_in(generator, 4)) {
        offer(generator, build_select(builder, bound_for(generator, x, type_bool(generator->cx)), x, y));
    } else {
        Value *condition = build_compare(builder, ONE_OF(generator, DIRECTIONS), x, y);
        Value *on_true = value_of(generator, value_shape(x), any_element(generator));
        offer(generator, one_in(generator, 3)
                             ? condition
                             : build_select(builder, condition, on_true, value_like(generator, on_true)));
    }
}

Value *any_fractions(Generator *generator, Value *x)
{
    Builder *builder = generator->builder;
    if (!type_is_float(x->type))
        x = build_convert(builder, x, any_float_element(generator));
    x = made_small(generator, x);
    Value *quarters = build_binary(builder, OP_MULTIPLY, x, splat_like(generator, x, 0.25));
    return build_binary(builder, OP_ADD, quarters, splat_like(generator, x, 0.125));
}

void add_conversion(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = any_ordered_value(generator);
    if (type_is_bool(x->type) || !one_in(generator, 3)) {
        offer(generator, build_convert(builder, x, any_element(generator)));
        return;
    }
    if (type_is_float(x->type))
        x = any_fractions(generator, x);
    const Type *element = any_integer_element(generator);
    Dims shape = value_shape(x);
    int bits = x->type->element->bits;
    bool can_split = element->bits < bits && shape.count < 7 && dims_product(shape) < generator->budget;
    bool can_join = shape.count > 0 && shape.at[shape.count - 1] * bits == element->bits && element->bits > bits;
    offer(generator,
          build_bitcast(builder, x, can_split || can_join ? element : type_integer(generator->cx, bits, UNSIGNED)));
}

static Value *any_precision_of(Generator *generator, Value *x)
{
    Context *cx = generator->cx;
    const Attribute *exponent = attribute_integer(cx, plain_i32(generator), between(generator, 5, 9));
    const Attribute *mantissa = attribute_integer(cx, plain_i32(generator), between(generator, 1, 4));
    return build_value(generator->builder, OP_REDUCE_PRECISION, VALUES(x), x->type,
                       attribute_dictionary(cx, FIELDS({"exponent_bits", exponent}, {"mantissa_bits", mantissa})));
}

void add_rounding(Generator *generator)
{
    static const OpKind KINDS[] = {OP_FLOOR, OP_CEIL, OP_ROUND_NEAREST_AFZ, OP_ROUND_NEAREST_EVEN};
    Builder *builder = generator->builder;
    Value *x = any_fractions(generator, any_ordered_value(generator));
    x = build_binary(builder, OP_MULTIPLY, x, splat_like(generator, x, one_in(generator, 2) ? 4 : 2));
    if (one_in(generator, 4))
        x = any_precision_of(generator, x);
    if (one_in(generator, 4))
        x = build_binary(builder, OP_REMAINDER, x, splat_like(generator, x, 1.75));
    offer(generator, build_unary(builder, ONE_OF(generator, KINDS), x));
}

void add_complex_part(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = any_value(generator);
    if (type_is_complex(x->type)) {
        offer(generator, build_unary(builder, one_in(generator, 2) ? OP_REAL : OP_IMAG, x));
        return;
    }
    x = build_convert(builder, x, type_float(generator->cx, one_in(generator, 3) ? FLOAT_F64 : FLOAT_F32));
    offer(generator, build_binary(builder, OP_COMPLEX, x, value_like(generator, x)));
}

void add_inexact(Generator *generator)
{
    static const OpKind ON_ALL[] = {OP_CBRT,     OP_COSINE, OP_EXPONENTIAL, OP_EXPONENTIAL_MINUS_ONE,
                                    OP_LOGISTIC, OP_SINE,   OP_TAN,         OP_TANH};
    static const OpKind ON_POSITIVE[] = {OP_LOG, OP_LOG_PLUS_ONE, OP_RSQRT, OP_SQRT};
    static const OpKind ON_PAIRS[] = {OP_ATAN2, OP_DIVIDE, OP_POWER};
    Builder *builder = generator->builder;
    Value *x = any_fractions(generator, any_ordered_value(generator));
    if (one_in(generator, 2)) {
        x = build_unary(builder, ONE_OF(generator, ON_ALL), x);
    } else if (one_in(generator, 2)) {
        x = build_unary(builder, OP_ABS, x);
        x = build_unary(builder, ONE_OF(generator, ON_POSITIVE), x);
    } else {
        Value *y = any_fractions(generator, value_like(generator, x));
        OpKind kind = ONE_OF(generator, ON_PAIRS);
        x = build_binary(builder, kind, kind == OP_POWER ? build_unary(builder, OP_ABS, x) : x, y);
    }
    add_result(generator, x, ACCURATE);
}

Value *edge_values(Generator *generator, const Type *type)
{
    static const double EDGES[] = {NAN, INFINITY, -INFINITY, 0.0,    -0.0,    0.5,    -0.5,   2.5,
                                   -1,  255.5,    -129,      0x1p31, -0x1p31, 0x1p32, 0x1p63, 1e30};
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    for (int64_t i = 0, count = type_element_count(type); i < count; i++)
        element_set_float(type, data, i, ONE_OF(generator, EDGES));
    return value_with_data(generator, type, data);
}

/* One op whose answer for NaN, infinities and numbers out of range is fixed. */
void add_edge_values(Generator *generator)
{
    static const OpKind UNARY[] = {OP_ABS, OP_CEIL, OP_FLOOR, OP_IS_FINITE, OP_ROUND_NEAREST_AFZ, OP_ROUND_NEAREST_EVEN,
                                   OP_SIGN};
    static const OpKind BINARY[] = {OP_ADD, OP_MAXIMUM, OP_MINIMUM, OP_MULTIPLY, OP_SUBTRACT};
    Builder *builder = generator->builder;
    Dims shape = any_shape(generator, (int)between(generator, 1, 2), min64(generator->budget, 300));
    Value *x = edge_values(generator, shaped(generator, shape, any_float_element(generator)));
    if (one_in(generator, 4)) {
        x = build_convert(builder, x,
                          one_in(generator, 4) ? any_float_element(generator) : any_integer_element(generator));
    } else if (one_in(generator, 3)) {
        x = build_unary(builder, ONE_OF(generator, UNARY), x);
    } else {
        Value *y = edge_values(generator, x->type);
        x = one_in(generator, 2) ? build_binary(builder, ONE_OF(generator, BINARY), x, y)
                                 : build_compare(builder, ONE_OF(generator, DIRECTIONS), x, y);
    }
    add_result(generator, x, EXACT);
}
