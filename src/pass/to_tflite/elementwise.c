/* The element-wise ops that LiteRT has, and the broadcasts that they do themselves. */
#include <math.h>
#include <string.h>

#include "pass/to_tflite/legalize.h"

/* Of the operands of an op that broadcasts, in every version of LiteRT. */
enum { MOST_BROADCAST_RANK = 4, MOST_OPERANDS = 3 };

/* An operand as the tensor that it repeats, and the sizes that that has along the result's axes. */
typedef struct {
    Value *source;
    Dims sizes;
} Small;

static Small small_operand(Builder *builder, Value *value)
{
    Arena *arena = builder->scratch;
    Dims sizes = dims_filled(arena, value_rank(value), 1);
    const Attribute *splat = known_splat(value);
    const Op *broadcast = defined_by(value, OP_BROADCAST_IN_DIM);
    if (splat) {
        const Type *scalar = type_scalar(builder->cx, value->type->element);
        return (Small){build_constant(builder, attribute_splat(builder->cx, scalar, splat->bytes.at)), sizes};
    }
    if (!broadcast || !dims_ascend(op_dims(broadcast, "broadcast_dimensions")))
        return (Small){value, dims_copy(arena, value_shape(value))};
    Value *source = op_operand(broadcast, 0);
    for (int i = 0; i < value_rank(source); i++)
        sizes.at[op_dims(broadcast, "broadcast_dimensions").at[i]] = value_shape(source).at[i];
    return (Small){source, sizes};
}

/* Joins neighbouring axes that each operand either has or lacks, and drops those of size one. */
static Dims merge_axes(Builder *builder, Dims shape, Small *operands, int count)
{
    Dims merged = dims_new(builder->scratch, shape.count);
    merged.count = 0;
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.at[axis] == 1)
            continue;
        bool joins = merged.count > 0;
        for (int i = 0; joins && i < count; i++)
            joins = (operands[i].sizes.at[axis] == 1) == (operands[i].sizes.at[merged.count - 1] == 1);
        int to = joins ? merged.count - 1 : merged.count++;
        merged.at[to] = shape.at[axis] * (joins ? merged.at[to] : 1);
        for (int i = 0; i < count; i++)
            operands[i].sizes.at[to] = operands[i].sizes.at[axis] * (joins ? operands[i].sizes.at[to] : 1);
    }
    for (int i = 0; i < count; i++)
        operands[i].sizes.count = merged.count;
    return merged;
}

static Value *shaped_operand(Builder *builder, Small small, bool keeps_rank)
{
    Dims sizes = small.sizes;
    Value *bare = without_unit_reshapes(builder->scratch, small.source);
    for (;; sizes.at++, sizes.count--) {
        if (dims_equal(sizes, value_shape(bare)) || dims_equal(sizes, value_shape(small.source)))
            return dims_equal(sizes, value_shape(bare)) ? bare : small.source;
        if (keeps_rank || !sizes.count || sizes.at[0] != 1)
            return build_reshape(builder, bare, is_weight(bare) ? sizes : small.sizes);
    }
}

Value *build_tfl_broadcasting(Builder *builder, OpKind kind, Values operands, const Type *element,
                              const Attribute *attributes)
{
    Dims whole = value_shape(operands.at[operands.count - 1]);
    Dims shape = dims_filled(builder->scratch, whole.count, 1);
    Small small[MOST_OPERANDS];
    Value *shaped[MOST_OPERANDS];
    for (int i = 0; i < operands.count; i++) {
        Value *x = operands.at[i];
        small[i] = small_operand(builder, value_rank(x) ? x : build_broadcast(builder, x, whole, NO_DIMS));
        for (int axis = 0; axis < shape.count; axis++)
            shape.at[axis] = max64(shape.at[axis], small[i].sizes.at[axis]);
    }
    Dims computed = shape.count > MOST_BROADCAST_RANK ? merge_axes(builder, shape, small, operands.count) : shape;
    if (computed.count > MOST_BROADCAST_RANK) {
        shape = whole;
        computed = dims_filled(builder->scratch, 1, dims_product(whole));
        for (int i = 0; i < operands.count; i++)
            small[i] = (Small){value_rank(operands.at[i]) ? operands.at[i] : small[i].source,
                               value_rank(operands.at[i]) ? computed : NO_DIMS};
    }
    /* One operand gives the result its rank. */
    int largest = 0;
    for (int i = 1; i < operands.count; i++)
        largest = dims_product(small[i].sizes) > dims_product(small[largest].sizes) ? i : largest;
    for (int i = 0; i < operands.count; i++)
        shaped[i] = shaped_operand(builder, small[i], i == largest);
    Value *result = build_value(builder, (int)kind, (Values){shaped, operands.count},
                                type_tensor(builder->cx, computed, element), attributes);
    return build_broadcast(builder, build_reshape(builder, result, shape), whole,
                           dims_range(builder->scratch, 0, whole.count));
}

/* An op, its elements, and its tfl op on floats, on integers and on booleans; 0 where there is none. */
#define PLAIN_OPS(ROW)                                                                                                 \
    ROW(OP_ABS, ON_NUMBERS, OP_TFL_ABS)                                                                                \
    ROW(OP_ADD, ON_BITS, OP_TFL_ADD, OP_TFL_ADD, OP_TFL_LOGICAL_OR)                                                    \
    ROW(OP_AND, ON_BITS, 0, 0, OP_TFL_LOGICAL_AND)                                                                     \
    ROW(OP_ATAN2, ON_NUMBERS, OP_TFL_ATAN2)                                                                            \
    ROW(OP_CEIL, ON_NUMBERS, OP_TFL_CEIL)                                                                              \
    ROW(OP_COSINE, ON_NUMBERS, OP_TFL_COS)                                                                             \
    ROW(OP_DIVIDE, ON_NUMBERS, OP_TFL_DIV)                                                                             \
    ROW(OP_EXPONENTIAL, ON_NUMBERS, OP_TFL_EXP)                                                                        \
    ROW(OP_FLOOR, ON_NUMBERS, OP_TFL_FLOOR)                                                                            \
    ROW(OP_LOG, ON_NUMBERS, OP_TFL_LOG)                                                                                \
    ROW(OP_LOGISTIC, ON_NUMBERS, OP_TFL_LOGISTIC)                                                                      \
    ROW(OP_MAXIMUM, ON_NUMBERS, OP_TFL_MAXIMUM, OP_TFL_MAXIMUM, OP_TFL_LOGICAL_OR)                                     \
    ROW(OP_MINIMUM, ON_NUMBERS, OP_TFL_MINIMUM, OP_TFL_MINIMUM, OP_TFL_LOGICAL_AND)                                    \
    ROW(OP_MULTIPLY, ON_BITS, OP_TFL_MUL, OP_TFL_MUL, OP_TFL_LOGICAL_AND)                                              \
    ROW(OP_NEGATE, ON_BITS, OP_TFL_NEG, OP_TFL_NEG)                                                                    \
    ROW(OP_NOT, ON_BITS, 0, 0, OP_TFL_LOGICAL_NOT)                                                                     \
    ROW(OP_OR, ON_BITS, 0, 0, OP_TFL_LOGICAL_OR)                                                                       \
    ROW(OP_POWER, ON_NUMBERS, OP_TFL_POW)                                                                              \
    ROW(OP_ROUND_NEAREST_EVEN, ON_NUMBERS, OP_TFL_ROUND)                                                               \
    ROW(OP_RSQRT, ON_NUMBERS, OP_TFL_RSQRT)                                                                            \
    ROW(OP_SIGN, ON_NUMBERS, OP_TFL_SIGN)                                                                              \
    ROW(OP_SINE, ON_NUMBERS, OP_TFL_SIN)                                                                               \
    ROW(OP_SQRT, ON_NUMBERS, OP_TFL_SQRT)                                                                              \
    ROW(OP_SUBTRACT, ON_BITS, OP_TFL_SUB, OP_TFL_SUB)                                                                  \
    ROW(OP_TANH, ON_NUMBERS, OP_TFL_TANH)                                                                              \
    ROW(OP_XOR, ON_BITS, 0, 0, OP_TFL_NOT_EQUAL)

static const struct {
    OpKind kind, on_floats, on_integers, on_booleans;
} KINDS[] = {
#define ROW(kind, elements, ...) {kind, __VA_ARGS__},
    PLAIN_OPS(ROW)
#undef ROW
};

static bool translate_plain(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *type = op_result(op)->type;
    OpKind kind = OP_UNREGISTERED;
    for (int i = 0; i < COUNT_OF(KINDS); i++)
        if (op->kind == (int)KINDS[i].kind)
            kind = type_is_float(type)  ? KINDS[i].on_floats
                   : type_is_bool(type) ? KINDS[i].on_booleans
                                        : KINDS[i].on_integers;
    if (!kind)
        return false;
    bool activates = inherent_attribute((int)kind, "fused_activation_function");
    Fused fused = activates ? fuse_users(builder, op, 0) : fuse_nothing(builder, op);
    const Attribute *attributes =
        activates ? attribute_dictionary(builder->cx, FIELDS({"fused_activation_function", fused.activation})) : NULL;
    if (op->operands.count == 1 || kind == OP_TFL_ATAN2)
        return replace_fused(rewriter, &fused, build_tfl(builder, kind, op->operands, type->shape, NULL));
    return replace_fused(rewriter, &fused,
                         build_tfl_broadcasting(builder, kind, op->operands, type->element, attributes));
}

/* A variance is made of these. */
static bool translate_squared_difference(Rewriter *rewriter, Op *op)
{
    Value *difference = op_result(op);
    Op *user = difference->uses ? difference->uses->user : NULL;
    if (!is_f32(difference) || !user || user->kind != OP_MULTIPLY || op_operand(user, 0) != op_operand(user, 1) ||
        difference->uses->next->next)
        return false;
    Value *square = build_tfl_broadcasting(&rewriter->builder, OP_TFL_SQUARED_DIFFERENCE, op->operands,
                                           difference->type->element, NULL);
    rewriter_replace(rewriter, user, VALUES(square));
    rewriter_erase(rewriter, op);
    return true;
}

static Value *translate_compare(Builder *builder, Op *op)
{
    static const struct {
        const char *direction;
        OpKind kind;
    } DIRECTIONS[] = {{"EQ", OP_TFL_EQUAL},      {"NE", OP_TFL_NOT_EQUAL}, {"LT", OP_TFL_LESS},
                      {"LE", OP_TFL_LESS_EQUAL}, {"GT", OP_TFL_GREATER},   {"GE", OP_TFL_GREATER_EQUAL}};
    int i = 0;
    while (strcmp(DIRECTIONS[i].direction, op_string(op, "comparison_direction")) != 0)
        i++;
    Values operands = VALUES(op_operand(op, 0), op_operand(op, 1));
    for (int j = 0; j < 2 && i >= 2 && type_is_bool(operands.at[j]->type); j++)
        operands.at[j] = build_convert(builder, operands.at[j], type_i32(builder->cx));
    return build_tfl_broadcasting(builder, DIRECTIONS[i].kind, operands, type_bool(builder->cx), NULL);
}

static Value *translate_select(Builder *builder, Op *op)
{
    return build_tfl_broadcasting(builder, OP_TFL_SELECT_V2, op->operands, op_result(op)->type->element, NULL);
}

/* LiteRT does not cast NaN to 0, and only its recent versions saturate. That is done here too for narrow integers,
 * whose range ordinary numbers leave. */
static Value *safe_to_cast(Builder *builder, Value *x, const Type *integer)
{
    double count = ldexp(1, integer->bits), least = type_is_unsigned(integer) ? 0 : -count / 2;
    Term wide = term_widen(term(builder, x));
    Term within = integer->bits < 32 ? clipped(wide, least, least + count - 1) : wide;
    return choose(is_nan(wide), number(0), within).value;
}

static Value *translate_conversion(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    if (x->type == type)
        return x;
    if (op->kind == OP_UNIFORM_QUANTIZE)
        return build_value(builder, OP_TFL_QUANTIZE, VALUES(x), type,
                           attribute_dictionary(builder->cx, FIELDS({"qtype", attribute_type(builder->cx, type)})));
    bool dequantizes = op->kind == OP_UNIFORM_DEQUANTIZE || stored_constant(op_result(op));
    OpKind kind = dequantizes                      ? OP_TFL_DEQUANTIZE
                  : op->kind == OP_BITCAST_CONVERT ? OP_TFL_BITCAST
                  : op->kind == OP_REAL            ? OP_TFL_REAL
                  : op->kind == OP_IMAG            ? OP_TFL_IMAG
                                                   : OP_TFL_CAST;
    if (!file_holds(x->type) || !file_holds(type))
        return NULL;
    if (kind == OP_TFL_CAST && type_is_float(x->type) && type_is_integer(type))
        x = safe_to_cast(builder, x, type->element);
    return build_value(builder, (int)kind, VALUES(x), type, NULL);
}

/* A complex number is its two parts side by side. */
static Value *translate_complex(Builder *builder, Op *op)
{
    Dims shape = value_shape(op_result(op)), slot = dims_appended(builder->scratch, shape, 1);
    Value *real = build_reshape(builder, op_operand(op, 0), slot);
    Value *pairs =
        build_concatenate(builder, VALUES(real, build_reshape(builder, op_operand(op, 1), slot)), shape.count);
    return build_value(builder, OP_TFL_BITCAST, VALUES(pairs), op_result(op)->type, NULL);
}

static Value *translate_clamp(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 1);
    Dims shape = value_shape(x);
    for (int i = 0; i < 2; i++) {
        Value *bound = op_operand(op, 2 * i);
        bound = value_rank(bound) ? bound : build_broadcast(builder, bound, shape, NO_DIMS);
        x = build_binary(builder, i ? OP_MINIMUM : OP_MAXIMUM, x, bound);
    }
    return x;
}

const Translation ELEMENTWISE_TRANSLATIONS[] = {
    {OP_CLAMP, ON_NUMBERS, .rewrite = translate_rectifier},
    {OP_MAXIMUM, ON_NUMBERS, .rewrite = translate_rectifier},
    {OP_MINIMUM, ON_NUMBERS, .rewrite = translate_rectifier},

    {OP_CLAMP, ON_ANY, translate_clamp},
    {OP_COMPARE, ON_NUMBERS, translate_compare},
    {OP_SUBTRACT, ON_BITS, .rewrite = translate_squared_difference},
    {OP_SELECT, ON_STORED, translate_select},
    {OP_BITCAST_CONVERT, ON_ANY, translate_conversion},
    {OP_COMPLEX, ON_ANY, translate_complex},
    {OP_CONVERT, ON_ANY, translate_conversion},
    {OP_IMAG, ON_ANY, translate_conversion},
    {OP_REAL, ON_ANY, translate_conversion},
    {OP_UNIFORM_DEQUANTIZE, ON_ANY, translate_conversion},
    {OP_UNIFORM_QUANTIZE, ON_ANY, translate_conversion},
#define ROW(kind, elements, ...) {kind, elements, .rewrite = translate_plain},
    PLAIN_OPS(ROW)
#undef ROW
        {0},
};
