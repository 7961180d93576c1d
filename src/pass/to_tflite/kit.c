/* Small things that many translations build. */
#include <math.h>

#include "ir/element.h"
#include "pass/to_tflite/legalize.h"

Dims dims_spliced(Builder *builder, Dims dims, int position, int removed, Dims inserted)
{
    Dims head = dims_join(builder->scratch, (Dims){dims.at, position}, inserted);
    int rest = dims.count - position - removed;
    return dims_join(builder->scratch, head, rest ? (Dims){dims.at + position + removed, rest} : NO_DIMS);
}

int64_t product_between(Dims dims, int first, int end)
{
    return first < end ? dims_product((Dims){dims.at + first, end - first}) : 1;
}

Dims around_axis(Builder *builder, Dims shape, int axis)
{
    return dims_copy(builder->scratch, DIMS(product_between(shape, 0, axis), shape.at[axis],
                                            product_between(shape, axis + 1, shape.count)));
}

const Type *index_element(const Builder *builder)
{
    return type_integer(builder->cx, 32, SIGNLESS);
}

bool is_f32(const Value *value)
{
    return type_is_float(value->type) && value->type->element->float_kind == FLOAT_F32;
}

Value *build_indices(Builder *builder, Dims numbers)
{
    return build_integers(builder, numbers, index_element(builder));
}

Value *build_index(Builder *builder, int64_t number)
{
    return build_splat_integer(builder, type_tensor(builder->cx, NO_DIMS, index_element(builder)), number);
}

Term indices_along(Builder *builder, Dims shape, int axis)
{
    return term(builder, build_iota(builder, type_tensor(builder->cx, shape, index_element(builder)), axis));
}

Term filled_with(Builder *builder, Value *scalar, const Value *like)
{
    return term(builder, build_broadcast(builder, scalar, value_shape(like), NO_DIMS));
}

Value *build_entries(Builder *builder, Value *x, int axis, int64_t start, int64_t count, int64_t stride)
{
    Dims shape = value_shape(x);
    if (count == shape.at[axis])
        return x;
    Dims starts = dims_new(builder->scratch, shape.count), limits = dims_copy(builder->scratch, shape);
    Dims strides = dims_filled(builder->scratch, shape.count, 1);
    starts.at[axis] = start;
    limits.at[axis] = start + (count - 1) * stride + 1;
    strides.at[axis] = count > 1 ? stride : 1;
    return build_slice(builder, x, starts, limits, strides);
}

Value *build_rearranged(Builder *builder, Value *x, Dims permutation, Dims shape)
{
    Arena *arena = builder->scratch;
    Dims moved = long_axes(arena, dims_pick(arena, value_shape(x), permutation));
    if (!axes_ascend(dims_pick(arena, permutation, moved)))
        x = build_transpose(builder, x, permutation);
    return build_reshape(builder, x, shape);
}

bool is_identity_of(OpKind combiner, const Value *scalar)
{
    double real;
    int64_t integer;
    if (known_float(scalar, &real))
        return real == (combiner == OP_MAXIMUM   ? -INFINITY
                        : combiner == OP_MINIMUM ? INFINITY
                                                 : combiner == OP_MULTIPLY);
    if (!known_integer(scalar, &integer))
        return false;
    if (type_is_bool(scalar->type))
        return integer == (combiner == OP_AND || combiner == OP_MINIMUM || combiner == OP_MULTIPLY);
    if (combiner != OP_MAXIMUM && combiner != OP_MINIMUM)
        return integer == (combiner == OP_AND ? -1 : combiner == OP_MULTIPLY);
    int64_t beyond =
        integer_wrap(scalar->type, (int64_t)((uint64_t)integer + (combiner == OP_MINIMUM ? 1 : UINT64_MAX)));
    return !type_is_unsigned(scalar->type) && (combiner == OP_MINIMUM ? beyond < integer : beyond > integer);
}

const Attribute *attribute_i32(Context *cx, int64_t number)
{
    return attribute_integer(cx, type_integer(cx, 32, SIGNLESS), number);
}

Value *build_tfl(Builder *builder, OpKind kind, Values operands, Dims shape, const Attribute *attributes)
{
    return build_value(builder, (int)kind, operands, type_tensor(builder->cx, shape, operands.at[0]->type->element),
                       attributes);
}

Value *build_tfl_gather(Builder *builder, Value *x, int axis, Value *indices)
{
    const Type *element = x->type->element;
    if (type_is_integer(element) && type_is_unsigned(element) && element->bits > 8) { /* the kernel lacks these */
        x = build_bitcast(builder, x, type_integer(builder->cx, element->bits, SIGNLESS));
        return build_bitcast(builder, build_tfl_gather(builder, x, axis, indices), element);
    }
    return build_tfl(builder, OP_TFL_GATHER, VALUES(x, indices),
                     dims_spliced(builder, value_shape(x), axis, 1, value_shape(indices)),
                     TFL_ATTRIBUTES(builder, {"axis", attribute_i32(builder->cx, axis)},
                                    {"batch_dims", attribute_i32(builder->cx, 0)}));
}
