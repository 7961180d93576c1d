/* The operands of layers: weights and activations in the forms that models give them, and what follows a product. */
#include "codegen/random/generator.h"
#include "ir/element.h"

const Type *plain_f32(const Generator *generator)
{
    return type_float(generator->cx, FLOAT_F32);
}

/* Floats are small. Integers take their whole range, or just its ends, where sums are the first to overflow. */
Value *plain_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    const Type *type = shaped(generator, shape, element);
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    int64_t style = between(generator, 0, 5);
    for (int64_t i = 0, count = type_element_count(type); i < count; i++) {
        if (type_is_float(element)) {
            element_set_float(element, data, i, (double)between(generator, -SMALL, SMALL));
            continue;
        }
        uint64_t bits = random_bits(&generator->random);
        uint64_t least = type_is_unsigned(element) ? 0 : UINT64_C(1) << (element->bits - 1);
        /* One element differs, or the passes would see a splat. */
        bool is_most = style == 0 ? bits & 1 : (style == 1) != (i == 0);
        element_set_integer(element, data, i, (int64_t)(style > 2 ? bits : least - is_most));
    }
    Value *value = is_constant ? build_constant(generator->builder, attribute_dense(generator->cx, type, data))
                               : new_argument(generator, type, data);
    return type_is_float(element) ? mark_small(generator, value) : value;
}

static Value *transposed_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    Dims order = any_permutation(generator, shape.count);
    Dims stored = dims_pick(generator->arena, shape, dims_inverse(generator->arena, order));
    return build_transpose(generator->builder, plain_operand(generator, stored, element, is_constant), order);
}

static Value *sliced_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    Arena *arena = generator->arena;
    Dims start = dims_new(arena, shape.count), steps = dims_filled(arena, shape.count, 1),
         end = dims_copy(arena, shape);
    int64_t axis = between(generator, 0, shape.count - 1);
    start.at[axis] = between(generator, 0, 3);
    steps.at[axis] = between(generator, 1, 2);
    end.at[axis] = start.at[axis] + (shape.at[axis] - 1) * steps.at[axis] + 1;
    return build_slice(generator->builder, plain_operand(generator, end, element, is_constant), start, end, steps);
}

/* Each element several times along one axis, as in grouped attention and upsampling. */
static Value *repeated_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    static const int64_t REPEATS[] = {2, 3, 8, 16, 48};
    Arena *arena = generator->arena;
    int axis = (int)between(generator, 0, shape.count - 1);
    int64_t repeats = ONE_OF(generator, REPEATS);
    Dims few = dims_copy(arena, shape), many = dims_copy(arena, shape);
    few.at[axis] = divide_up(shape.at[axis], repeats);
    many.at[axis] = few.at[axis] * repeats;
    Dims spread = dims_join(arena, dims_join(arena, (Dims){few.at, axis + 1}, DIMS(repeats)),
                            (Dims){few.at + axis + 1, few.count - axis - 1});
    Value *x = build_broadcast(generator->builder, plain_operand(generator, few, element, is_constant), spread,
                               dims_complement(arena, spread.count, DIMS(axis + 1)));
    return build_slice(generator->builder, build_reshape(generator->builder, x, many), dims_new(arena, shape.count),
                       shape, NO_DIMS);
}

/* Small whole numbers, kept as bytes or as 16-bit floats. */
static Value *widened_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    const Type *narrow = one_in(generator, 2) ? type_integer(generator->cx, one_in(generator, 2) ? 8 : 4, SIGNLESS)
                                              : type_float(generator->cx, FLOAT_BF16);
    const Type *type = shaped(generator, shape, type_is_float(element) ? narrow : element);
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    for (int64_t i = 0, count = type_element_count(type); i < count; i++)
        if (type_is_float(type))
            element_set_float(type->element, data, i, (double)between(generator, -SMALL, SMALL));
        else
            element_set_integer(type->element, data, i, between(generator, -SMALL, SMALL));
    Value *x = is_constant ? build_constant(generator->builder, attribute_dense(generator->cx, type, data))
                           : new_argument(generator, type, data);
    return mark_small(generator, build_convert(generator->builder, x, element));
}

Value *any_operand(Generator *generator, Dims shape, const Type *element, bool is_constant)
{
    static Value *(*const FORMS[])(Generator *, Dims, const Type *, bool) = {
        plain_operand,      plain_operand,  plain_operand,    plain_operand,  transposed_operand,
        transposed_operand, sliced_operand, repeated_operand, widened_operand};
    return ONE_OF(generator, FORMS)(generator, shape, element, is_constant);
}

Value *any_activation(Generator *generator, Dims shape, const Type *element)
{
    Builder *builder = generator->builder;
    Value *x = any_operand(generator, shape, element, one_in(generator, 16));
    if (!generator->counter && !one_in(generator, 4))
        return x;
    Value *change = generator->counter ? generator->counter : plain_operand(generator, NO_DIMS, element, false);
    change = build_broadcast(builder, build_convert(builder, change, element), shape, NO_DIMS);
    return made_small(generator, build_binary(builder, OP_ADD, x, change));
}

Value *any_weights(Generator *generator, Dims shape, const Type *element)
{
    return one_in(generator, 6) ? any_activation(generator, shape, element)
                                : any_operand(generator, shape, element, one_in(generator, 2));
}

static Value *along_last_axis(Generator *generator, Value *vector, Dims shape)
{
    return build_broadcast(generator->builder, vector, shape, DIMS(shape.count - 1));
}

/* Scales to about the range of the new type, and clamps to it or to just beyond it, where converting saturates. */
static Value *requantized(Generator *generator, Value *sums)
{
    Builder *builder = generator->builder;
    Dims shape = value_shape(sums);
    const Type *to =
        type_integer(generator->cx, one_in(generator, 4) ? 16 : 8, one_in(generator, 3) ? UNSIGNED : SIGNLESS);
    float *scales = NEW_ARRAY(generator->arena, float, shape.at[shape.count - 1]);
    for (int64_t i = 0; i < shape.at[shape.count - 1]; i++)
        scales[i] = (float)(random_fraction(&generator->random) / (to->bits == 8 ? 256 : 2));
    Value *scale = build_constant(
        builder, attribute_dense(generator->cx,
                                 shaped(generator, DIMS(shape.at[shape.count - 1]), plain_f32(generator)), scales));

    Value *x = build_binary(builder, OP_MULTIPLY, build_convert(builder, sums, plain_f32(generator)),
                            along_last_axis(generator, scale, shape));
    x = build_unary(builder, one_in(generator, 2) ? OP_ROUND_NEAREST_EVEN : OP_ROUND_NEAREST_AFZ, x);
    int64_t low = type_is_unsigned(to) ? 0 : -(INT64_C(1) << (to->bits - 1)), high = low + (INT64_C(1) << to->bits) - 1;
    int64_t zero_point = one_in(generator, 2) ? between(generator, -20, 20) : 0;
    Value *least = splat_like(generator, x, (double)(low - zero_point - one_in(generator, 4)));
    Value *most = splat_like(generator, x, (double)(high - zero_point + one_in(generator, 4)));
    x = one_in(generator, 2) ? build_clamp(builder, least, x, most)
                             : build_binary(builder, OP_MINIMUM, build_binary(builder, OP_MAXIMUM, x, least), most);
    return build_convert(builder, build_binary(builder, OP_ADD, x, splat_like(generator, x, (double)zero_point)), to);
}

Value *with_any_epilogue(Generator *generator, Value *x)
{
    Builder *builder = generator->builder;
    const Type *element = x->type->element;
    Dims shape = value_shape(x);
    if (one_in(generator, 2)) {
        Value *bias = plain_operand(generator, DIMS(shape.at[shape.count - 1]), element, one_in(generator, 2));
        x = build_binary(builder, OP_ADD, x, along_last_axis(generator, bias, shape));
    }
    if (one_in(generator, 5))
        x = build_transpose(builder, x, any_permutation(generator, shape.count));
    if (one_in(generator, 5))
        x = build_reshape(builder, x, DIMS(value_shape(x).at[0], dims_product(shape) / value_shape(x).at[0]));
    if (one_in(generator, 3)) {
        /* One that is stored, and not needed afterwards, is overwritten in place. */
        Value *residual = any_activation(generator, value_shape(x), element);
        if (one_in(generator, 2))
            residual = any_update_of(generator, residual);
        x = build_binary(builder, OP_ADD, x, residual);
    }
    if (one_in(generator, 3))
        x = build_binary(builder, OP_MAXIMUM, x, splat_like(generator, x, 0));
    return element == plain_i32(generator) && one_in(generator, 2) ? requantized(generator, x) : x;
}
