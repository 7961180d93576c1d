/* Building on tensors whose sizes may be known only at run time. */
#include "pass/lower/lowering.h"

Value *build_dimension_size(Builder *builder, Value *x, int axis)
{
    Context *cx = builder->cx;
    const Type *type = type_scalar(cx, type_i32(builder->cx));
    if (value_shape(x).at[axis] != DYNAMIC)
        return build_splat_integer(builder, type, value_shape(x).at[axis]);
    return build_value(builder, OP_GET_DIMENSION_SIZE, VALUES(x), type,
                       attribute_dictionary(cx, FIELDS({"dimension", attribute_i64(cx, axis)})));
}

Shape shape_of(Builder *builder, Value *x)
{
    if (type_is_static(x->type))
        return (Shape){value_shape(x)};
    Values sizes = values_new(builder, value_rank(x));
    for (int i = 0; i < sizes.count; i++)
        sizes.at[i] = build_reshape(builder, build_dimension_size(builder, x, i), DIMS(1));
    return (Shape){value_shape(x), build_concatenate(builder, sizes, 0)};
}

static Shape shape_with_size(Builder *builder, Shape shape, int axis, int64_t size)
{
    Dims sizes = dims_copy(builder->scratch, shape.sizes);
    sizes.at[axis] = size;
    if (!dims_contain(sizes, DYNAMIC))
        return (Shape){sizes};
    Value *before = build_slice(builder, shape.extents, DIMS(0), DIMS(axis), NO_DIMS);
    Value *after = build_slice(builder, shape.extents, DIMS(axis + 1), DIMS(sizes.count), NO_DIMS);
    Value *changed = build_integers(builder, DIMS(size), type_i32(builder->cx));
    return (Shape){sizes, build_concatenate(builder, VALUES(before, changed, after), 0)};
}

Value *build_broadcast_to(Builder *builder, Value *x, Shape shape, Dims dimensions)
{
    Context *cx = builder->cx;
    if (!shape.extents && type_is_static(x->type))
        return build_broadcast(builder, x, shape.sizes, dimensions);
    Value *extents = shape.extents ? shape.extents : build_integers(builder, shape.sizes, type_i32(builder->cx));
    return build_value(builder, OP_DYNAMIC_BROADCAST_IN_DIM, VALUES(x, extents),
                       type_tensor(cx, shape.sizes, x->type->element),
                       attribute_dictionary(cx, FIELDS({"broadcast_dimensions", attribute_dims(cx, dimensions)})));
}

Value *build_iota_of(Builder *builder, Shape shape, const Type *element, int axis)
{
    Context *cx = builder->cx;
    const Type *type = type_tensor(cx, shape.sizes, element);
    if (!shape.extents)
        return build_iota(builder, type, axis);
    return build_value(builder, OP_DYNAMIC_IOTA, VALUES(shape.extents), type,
                       attribute_dictionary(cx, FIELDS({"iota_dimension", attribute_i64(cx, axis)})));
}

Value *build_prefix(Builder *builder, Value *x, int axis, int64_t count)
{
    Shape limit = shape_with_size(builder, shape_of(builder, x), axis, count);
    Dims zeros = dims_new(builder->scratch, value_rank(x));
    if (!limit.extents)
        return build_slice(builder, x, zeros, limit.sizes, NO_DIMS);
    Value *start = build_integers(builder, zeros, type_i32(builder->cx));
    Value *strides = build_integers(builder, dims_filled(builder->scratch, zeros.count, 1), type_i32(builder->cx));
    return build_value(builder, OP_REAL_DYNAMIC_SLICE, VALUES(x, start, limit.extents, strides),
                       type_tensor(builder->cx, limit.sizes, x->type->element), NULL);
}
