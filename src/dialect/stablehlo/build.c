/* Builders of the common StableHLO ops, which work out the result's type. */
#include "dialect/stablehlo/build.h"

#include <math.h>

#include "dialect/stablehlo/attributes.h"
#include "ir/element.h"

static const Attribute *one_attribute(const Builder *builder, const char *name, const Attribute *value)
{
    return attribute_dictionary(builder->cx, FIELDS({name, value}));
}

static const Attribute *dims_attribute(const Builder *builder, const char *name, Dims dims)
{
    return one_attribute(builder, name, attribute_dims(builder->cx, dims));
}

static const Type *with_shape(const Builder *builder, const Value *x, Dims shape)
{
    return type_tensor(builder->cx, shape, x->type->element);
}

/* For an op that moves dimension `i` to `places[i]`: the axis of a per-axis quantized type goes along. */
static const Type *with_moved_axes(const Builder *builder, const Value *x, Dims shape, Dims places)
{
    Quantization moved = x->type->element->quantization;
    if (!type_is_quantized(x->type) || moved.axis < 0)
        return with_shape(builder, x, shape);
    moved.axis = (int)places.at[moved.axis];
    return type_tensor(builder->cx, shape, type_quantized(builder->cx, &moved));
}

Value *build_constant(Builder *builder, const Attribute *dense)
{
    return build_value(builder, OP_CONSTANT, NO_VALUES, dense->type, one_attribute(builder, "value", dense));
}

Value *build_splat(Builder *builder, const Type *type, double value)
{
    uint64_t element[2] = {0};
    if (type_is_complex(type) || type_is_float(type))
        element_set_float(type_is_complex(type) ? type->element->element : type, element, 0, value);
    else if (type_is_bool(type))
        element_set_integer(type, element, 0, value != 0);
    else if (value >= 0x1p63)
        element_set_integer(type, element, 0, value < 0x1p64 ? (int64_t)(uint64_t)value : -1);
    else
        element_set_integer(type, element, 0, value > -0x1p63 ? (int64_t)value : INT64_MIN);
    return build_constant(builder, attribute_splat(builder->cx, type, element));
}

Value *build_splat_integer(Builder *builder, const Type *type, int64_t value)
{
    if (type_is_float(type) || type_is_complex(type) || type_is_bool(type))
        return build_splat(builder, type, (double)value);
    uint64_t element[2] = {0};
    element_set_integer(type, element, 0, value);
    return build_constant(builder, attribute_splat(builder->cx, type, element));
}

Value *build_scalar(Builder *builder, const Type *element, double value)
{
    return build_splat(builder, type_scalar(builder->cx, element), value);
}

Value *build_zero(Builder *builder, const Type *element)
{
    return build_scalar(builder, element,
                        type_is_quantized(element) ? (double)element->quantization.zero_points[0] : 0);
}

Value *build_identity(Builder *builder, OpKind combiner, const Type *element)
{
    if (combiner != OP_MINIMUM && combiner != OP_MAXIMUM)
        return build_scalar(builder, element, combiner == OP_AND ? -1 : combiner == OP_MULTIPLY);
    bool highest = combiner == OP_MINIMUM;
    if (type_is_bool(element))
        return build_scalar(builder, element, highest);
    if (type_is_float(element) || type_is_complex(element))
        return build_scalar(builder, element, highest ? INFINITY : -INFINITY);
    int64_t low = element->quantization.storage_min, high = element->quantization.storage_max;
    if (!type_is_quantized(element)) {
        low = type_is_unsigned(element) ? 0 : INT64_MIN >> (64 - element->bits);
        high = ~low;
    }
    return build_splat_integer(builder, type_scalar(builder->cx, element), highest ? high : low);
}

Value *build_integers(Builder *builder, Dims numbers, const Type *element)
{
    const Type *type = type_tensor(builder->cx, DIMS(numbers.count), element);
    return build_constant(builder, attribute_dense_integers(builder->cx, type, numbers));
}

Value *build_iota(Builder *builder, const Type *type, int64_t dimension)
{
    return build_value(builder, OP_IOTA, NO_VALUES, type,
                       one_attribute(builder, "iota_dimension", attribute_i64(builder->cx, dimension)));
}

static const Type *elementwise_type(Context *cx, OpKind kind, const Type *operand)
{
    switch (kind) {
    case OP_ABS:
    case OP_REAL:
    case OP_IMAG: return type_is_complex(operand) ? type_with_element(cx, operand, operand->element->element) : operand;
    case OP_COMPLEX: return type_with_element(cx, operand, type_complex(cx, operand->element));
    case OP_COMPARE:
    case OP_IS_FINITE:
    case OP_CHLO_IS_INF:
    case OP_CHLO_IS_NEG_INF:
    case OP_CHLO_IS_POS_INF: return type_with_element(cx, operand, type_bool(cx));
    case OP_UNIFORM_DEQUANTIZE: return type_with_element(cx, operand, operand->element->quantization.expressed);
    default: return operand;
    }
}

Value *build_unary(Builder *builder, OpKind kind, Value *x)
{
    return build_value(builder, kind, VALUES(x), elementwise_type(builder->cx, kind, x->type), NULL);
}

Value *build_binary(Builder *builder, OpKind kind, Value *x, Value *y)
{
    return build_value(builder, kind, VALUES(x, y), elementwise_type(builder->cx, kind, x->type), NULL);
}

Value *build_compare(Builder *builder, const char *direction, Value *x, Value *y)
{
    const Attribute *word = attribute_enum(builder->cx, "stablehlo.comparison_direction", direction);
    return build_value(builder, OP_COMPARE, VALUES(x, y), elementwise_type(builder->cx, OP_COMPARE, x->type),
                       one_attribute(builder, "comparison_direction", word));
}

Value *build_select(Builder *builder, Value *condition, Value *on_true, Value *on_false)
{
    return build_value(builder, OP_SELECT, VALUES(condition, on_true, on_false), on_true->type, NULL);
}

Value *build_clamp(Builder *builder, Value *low, Value *x, Value *high)
{
    return build_value(builder, OP_CLAMP, VALUES(low, x, high), x->type, NULL);
}

Value *build_convert(Builder *builder, Value *x, const Type *element)
{
    if (x->type->element == element)
        return x;
    return build_value(builder, OP_CONVERT, VALUES(x), type_with_element(builder->cx, x->type, element), NULL);
}

Value *build_bitcast(Builder *builder, Value *x, const Type *element)
{
    if (x->type->element == element)
        return x;
    const Type *type = type_with_element(builder->cx, x->type, element);
    Dims shape = value_shape(x);
    int bits = x->type->element->bits;
    if (element->bits < bits)
        type = type_tensor(builder->cx, dims_join(builder->scratch, shape, DIMS(bits / element->bits)), element);
    else if (element->bits > bits)
        type = type_tensor(builder->cx, (Dims){shape.at, shape.count - 1}, element);
    return build_value(builder, OP_BITCAST_CONVERT, VALUES(x), type, NULL);
}

Value *build_reshape(Builder *builder, Value *x, Dims shape)
{
    if (dims_equal(shape, value_shape(x)))
        return x;
    return build_value(builder, OP_RESHAPE, VALUES(x), with_shape(builder, x, shape), NULL);
}

Value *build_transpose(Builder *builder, Value *x, Dims permutation)
{
    if (dims_is_identity(permutation))
        return x;
    Dims shape = dims_pick(builder->scratch, value_shape(x), permutation);
    const Type *type = with_moved_axes(builder, x, shape, dims_inverse(builder->scratch, permutation));
    return build_value(builder, OP_TRANSPOSE, VALUES(x), type, dims_attribute(builder, "permutation", permutation));
}

Value *build_broadcast(Builder *builder, Value *x, Dims shape, Dims dimensions)
{
    if (dims_equal(shape, value_shape(x)) && dims_is_identity(dimensions))
        return x;
    return build_value(builder, OP_BROADCAST_IN_DIM, VALUES(x), with_moved_axes(builder, x, shape, dimensions),
                       dims_attribute(builder, "broadcast_dimensions", dimensions));
}

Value *build_slice(Builder *builder, Value *x, Dims start, Dims limit, Dims strides)
{
    Context *cx = builder->cx;
    Dims shape = dims_new(builder->scratch, start.count);
    if (!strides.count)
        strides = dims_filled(builder->scratch, start.count, 1);
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = divide_up(limit.at[i] - start.at[i], strides.at[i]);
    return build_value(builder, OP_SLICE, VALUES(x), with_shape(builder, x, shape),
                       attribute_dictionary(cx, FIELDS({"start_indices", attribute_dims(cx, start)},
                                                       {"limit_indices", attribute_dims(cx, limit)},
                                                       {"strides", attribute_dims(cx, strides)})));
}

Value *build_pad(Builder *builder, Value *x, Value *padding, Dims low, Dims high, Dims interior)
{
    Context *cx = builder->cx;
    Dims shape = dims_copy(builder->scratch, value_shape(x));
    if (!interior.count)
        interior = dims_new(builder->scratch, shape.count);
    for (int i = 0; i < shape.count; i++)
        if (shape.at[i] != DYNAMIC)
            shape.at[i] += low.at[i] + high.at[i] + max64(shape.at[i] - 1, 0) * interior.at[i];
    return build_value(builder, OP_PAD, VALUES(x, padding), with_shape(builder, x, shape),
                       attribute_dictionary(cx, FIELDS({"edge_padding_low", attribute_dims(cx, low)},
                                                       {"edge_padding_high", attribute_dims(cx, high)},
                                                       {"interior_padding", attribute_dims(cx, interior)})));
}

Value *build_entries(Builder *builder, Value *x, int axis, int64_t start, int64_t count, int64_t stride)
{
    Dims shape = value_shape(x);
    if (count == shape.at[axis])
        return x;
    Dims starts = dims_new(builder->scratch, shape.count), limits = dims_copy(builder->scratch, shape);
    Dims strides = dims_filled(builder->scratch, shape.count, 1);
    strides.at[axis] = count > 1 ? stride : 1;
    starts.at[axis] = start;
    limits.at[axis] = start + (count - 1) * strides.at[axis] + 1;
    return build_slice(builder, x, starts, limits, strides);
}

Value *build_pad_along(Builder *builder, Value *x, Value *padding, int axis, int64_t low, int64_t high)
{
    if (!low && !high)
        return x;
    Dims zeros = dims_new(builder->scratch, value_rank(x));
    return build_pad(builder, x, padding, dims_with(builder->scratch, zeros, axis, low),
                     dims_with(builder->scratch, zeros, axis, high), NO_DIMS);
}

Value *build_dynamic_slice(Builder *builder, Value *x, Values start, Dims sizes)
{
    return build_value(builder, OP_DYNAMIC_SLICE, values_join(builder, VALUES(x), start), with_shape(builder, x, sizes),
                       dims_attribute(builder, "slice_sizes", sizes));
}

Value *build_dynamic_update_slice(Builder *builder, Value *x, Value *update, Values start)
{
    return build_value(builder, OP_DYNAMIC_UPDATE_SLICE, values_join(builder, VALUES(x, update), start), x->type, NULL);
}

Value *build_concatenate(Builder *builder, Values parts, int64_t dimension)
{
    Dims shape = dims_copy(builder->scratch, value_shape(parts.at[0]));
    for (int i = 1; i < parts.count && shape.at[dimension] != DYNAMIC; i++) {
        int64_t size = value_shape(parts.at[i]).at[dimension];
        shape.at[dimension] = size == DYNAMIC ? DYNAMIC : shape.at[dimension] + size;
    }
    return build_value(builder, OP_CONCATENATE, parts, with_shape(builder, parts.at[0], shape),
                       one_attribute(builder, "dimension", attribute_i64(builder->cx, dimension)));
}

Value *build_reverse(Builder *builder, Value *x, Dims dimensions)
{
    return build_value(builder, OP_REVERSE, VALUES(x), x->type, dims_attribute(builder, "dimensions", dimensions));
}

void build_combiner(Builder *builder, Op *op, OpKind combiner)
{
    const Type *scalar = with_shape(builder, op_result(op), NO_DIMS);
    Block *body = build_block(builder, op, 0, TYPES(scalar, scalar));
    Builder inner = builder_at_end(builder, body);
    build_return(&inner, VALUES(build_binary(&inner, combiner, body->arguments.at[0], body->arguments.at[1])));
}

Value *build_reduce(Builder *builder, OpKind combiner, Value *x, Value *initial, Dims dimensions)
{
    Dims kept = dims_complement(builder->scratch, value_rank(x), dimensions);
    const Type *type = with_shape(builder, initial, dims_pick(builder->scratch, value_shape(x), kept));
    Op *reduce = build_op(builder, OP_REDUCE, VALUES(x, initial), TYPES(type),
                          dims_attribute(builder, "dimensions", dimensions), 1);
    build_combiner(builder, reduce, combiner);
    return op_result(reduce);
}

Value *build_dot_general(Builder *builder, Value *lhs, Value *rhs, const Dims batching[2], const Dims contracting[2],
                         const Type *element, const Attribute *precision)
{
    Context *cx = builder->cx;
    Arena *scratch = builder->scratch;
    Dims shape = dims_pick(scratch, value_shape(lhs), batching[0]);
    for (int side = 0; side < 2; side++) {
        Dims sizes = value_shape(side ? rhs : lhs);
        Dims free = dims_complement(scratch, sizes.count, dims_join(scratch, batching[side], contracting[side]));
        shape = dims_join(scratch, shape, dims_pick(scratch, sizes, free));
    }
    const Attribute *numbers =
        attribute_record(cx, "stablehlo.dot",
                         FIELDS({"lhs_batching_dimensions", axes_attribute(cx, batching[0])},
                                {"rhs_batching_dimensions", axes_attribute(cx, batching[1])},
                                {"lhs_contracting_dimensions", axes_attribute(cx, contracting[0])},
                                {"rhs_contracting_dimensions", axes_attribute(cx, contracting[1])}));
    return build_value(
        builder, OP_DOT_GENERAL, VALUES(lhs, rhs), type_tensor(cx, shape, element),
        attribute_dictionary(cx, FIELDS({"dot_dimension_numbers", numbers}, {"precision_config", precision})));
}

Op *build_sort(Builder *builder, Values operands, int axis)
{
    Context *cx = builder->cx;
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"dimension", attribute_i64(cx, axis)}, {"is_stable", attribute_bool(cx, true)}));
    Op *sort = build_op(builder, OP_SORT, operands, values_types(builder->scratch, operands), attributes, 1);
    Block *comparator = build_block(builder, sort, 0, NO_TYPES);
    for (int i = 0; i < 2 * operands.count; i++)
        block_add_argument(cx, comparator, type_scalar(cx, operands.at[i / 2]->type->element), builder->loc);
    return sort;
}

Op *build_custom_call(Builder *builder, const char *target, Values operands, Types results, const Attribute *others)
{
    Context *cx = builder->cx;
    Op *call = build_op(builder, OP_CUSTOM_CALL, operands, results, others, 0);
    op_set_attribute(cx, call, "call_target_name", attribute_string(cx, target));
    if (!results.count)
        op_set_attribute(cx, call, "has_side_effect", attribute_bool(cx, true));
    return call;
}

Builder build_unless(Builder *builder, Value *condition)
{
    Op *branch = build_op(builder, OP_IF, VALUES(condition), NO_TYPES, NULL, 2);
    Builder arm;
    for (int i = 0; i < 2; i++) {
        arm = builder_at_end(builder, build_block(builder, branch, i, NO_TYPES));
        build_return(&arm, NO_VALUES);
    }
    arm.before = arm.block->last;
    return arm;
}

void build_return(Builder *builder, Values values)
{
    build_op(builder, OP_RETURN, values, NO_TYPES, NULL, 0);
}
