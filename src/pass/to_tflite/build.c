/* The indices, rearrangements and tfl ops that many translations build. */

#include "pass/to_tflite/legalize.h"

Dims around_axis(Builder *builder, Dims shape, int axis)
{
    return dims_copy(builder->scratch, DIMS(dims_product_between(shape, 0, axis), shape.at[axis],
                                            dims_product_between(shape, axis + 1, shape.count)));
}

bool is_f32(const Value *value)
{
    return type_is_float(value->type) && value->type->element->float_kind == FLOAT_F32;
}

Value *build_indices(Builder *builder, Dims numbers)
{
    return build_integers(builder, numbers, type_i32(builder->cx));
}

Value *build_index(Builder *builder, int64_t number)
{
    return build_splat_integer(builder, type_scalar(builder->cx, type_i32(builder->cx)), number);
}

Term indices_along(Builder *builder, Dims shape, int axis)
{
    return term(builder, build_iota(builder, type_tensor(builder->cx, shape, type_i32(builder->cx)), axis));
}

Term filled_with(Builder *builder, Value *scalar, const Value *like)
{
    return term(builder, build_broadcast(builder, scalar, value_shape(like), NO_DIMS));
}

Value *build_rearranged(Builder *builder, Value *x, Dims permutation, Dims shape)
{
    Arena *arena = builder->scratch;
    Dims moved = long_axes(arena, dims_pick(arena, value_shape(x), permutation));
    if (!dims_ascend(dims_pick(arena, permutation, moved)))
        x = build_transpose(builder, x, permutation);
    return build_reshape(builder, x, shape);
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
                     dims_spliced(builder->scratch, value_shape(x), axis, 1, value_shape(indices)),
                     attribute_dictionary(builder->cx, FIELDS({"axis", attribute_i32(builder->cx, axis)},
                                                              {"batch_dims", attribute_i32(builder->cx, 0)})));
}
