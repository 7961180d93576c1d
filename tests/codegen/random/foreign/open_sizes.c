/* Operands whose size, or a size that they state, only the run tells. The twin has them as they were. */
#include <math.h>

#include "codegen/random/foreign/foreign.h"

static Value *hidden_number(Generator *generator, int64_t number)
{
    return new_argument(generator, shaped(generator, DIMS(1), plain_i32(generator)),
                        arena_copy(generator->arena, &(int32_t){(int32_t)number}, sizeof(int32_t)));
}

static Value *spliced(Builder *builder, Dims numbers, int place, Value *other)
{
    const Type *element = other->type->element;
    Values parts = VALUES(build_integers(builder, dims_part(numbers, 0, place), element), other,
                          build_integers(builder, dims_part(numbers, place + 1, numbers.count), element));
    return build_concatenate(builder, parts, 0);
}

Value *with_open_size(Generator *generator, Value *x)
{
    Dims shape = value_shape(x);
    if (!shape.count || one_in(generator, 4))
        return x;
    /* Axes of one size mostly belong together. */
    if (!generator->open_sizes.count)
        generator->open_sizes = dims_filled(
            generator->arena, 1, shape.at[one_in(generator, 2) ? 0 : between(generator, 0, shape.count - 1)]);
    int axis = dims_find(shape, generator->open_sizes.at[0]);
    if (axis < 0)
        return x;
    Builder builder = scaffolding(generator);
    double spoiler = type_is_float(x->type) && one_in(generator, 2) ? NAN : one_in(generator, 2) ? 99 : -99;
    Value *longer = build_pad_along(&builder, x, build_scalar(&builder, x->type->element, spoiler), axis, 0,
                                    between(generator, 0, 3));
    Values operands = VALUES(longer, tf_integers(&builder, dims_new(generator->arena, shape.count)),
                             spliced(&builder, shape, axis, hidden_number(generator, shape.at[axis])));
    const Type *type = shaped(generator, dims_with(generator->arena, shape, axis, DYNAMIC), x->type->element);
    return standing_for(generator, tf_value(&builder, OP_TF_SLICE, operands, type), x);
}

Value *with_open_number(Generator *generator, Value *constant)
{
    if (!type_is_integer(constant->type) || !type_element_count(constant->type) || !one_in(generator, 4))
        return constant;
    Dims numbers = attribute_integers(generator->arena, value_constant(constant));
    int place = (int)between(generator, 0, numbers.count - 1);
    if (numbers.at[place] < 0)
        return constant;
    Builder builder = scaffolding(generator);
    Value *limit = tf_integers(&builder, DIMS(numbers.at[place] + between(generator, 0, 3)));
    Value *open = build_binary(&builder, OP_MINIMUM, hidden_number(generator, numbers.at[place]), limit);
    open = spliced(&builder, numbers, place, build_convert(&builder, open, constant->type->element));
    return standing_for(generator, build_reshape(&builder, open, value_shape(constant)), constant);
}
