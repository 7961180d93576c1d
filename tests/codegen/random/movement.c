/* Random views, pads and concatenations. */
#include "codegen/random/generator.h"

enum { HIGHEST_RANK = 7 };

static Value *any_reshape(Generator *generator, Value *x)
{
    int64_t left = type_element_count(x->type);
    Dims shape =
        dims_filled(generator->arena, (int)between(generator, left != 1, one_in(generator, 4) ? HIGHEST_RANK : 3), 1);
    for (int64_t factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            shape.at[between(generator, 0, shape.count - 1)] *= factor;
    if (left == 0)
        shape.at[between(generator, 0, shape.count - 1)] = 0;
    return build_reshape(generator->builder, x, shape);
}

static Value *any_transpose(Generator *generator, Value *x)
{
    return build_transpose(generator->builder, x, any_permutation(generator, value_rank(x)));
}

static Value *any_reverse(Generator *generator, Value *x)
{
    return build_reverse(generator->builder, x,
                         any_axes(generator, value_rank(x), (int)between(generator, 0, value_rank(x))));
}

static Value *any_slice(Generator *generator, Value *x)
{
    int rank = value_rank(x);
    Dims start = dims_new(generator->arena, rank), limit = dims_copy(generator->arena, value_shape(x));
    Dims strides = dims_filled(generator->arena, rank, 1);
    for (int axis = 0; axis < rank; axis++) {
        if (one_in(generator, 2))
            continue;
        start.at[axis] = between(generator, 0, limit.at[axis] / 2);
        limit.at[axis] -= between(generator, 0, (limit.at[axis] - start.at[axis]) / 2);
        strides.at[axis] = one_in(generator, 3) ? between(generator, 2, 3) : 1;
    }
    return build_slice(generator->builder, x, start, limit, strides);
}

static Value *any_broadcast(Generator *generator, Value *x)
{
    int64_t room = generator->budget / max64(type_element_count(x->type), 1);
    int rank = (int)between(generator, value_rank(x), max64(value_rank(x), min64(value_rank(x) + 2, HIGHEST_RANK)));
    Dims axes = any_axes(generator, rank, value_rank(x)), shape = dims_filled(generator->arena, rank, 1);
    if (one_in(generator, 4))
        axes = dims_pick(generator->arena, axes, any_permutation(generator, axes.count));
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = value_shape(x).at[i];
    for (int axis = 0; axis < rank; axis++) {
        if (shape.at[axis] == 1 && room > 1) {
            shape.at[axis] = between(generator, 1, min64(room, 70));
            room /= shape.at[axis];
        }
    }
    return build_broadcast(generator->builder, x, shape, axes);
}

void add_views(Generator *generator)
{
    static Value *(*const VIEWS[])(Generator *, Value *) = {any_reshape, any_transpose, any_reverse, any_slice,
                                                            any_broadcast};
    Value *x = any_value(generator);
    for (int64_t count = between(generator, 1, 3); count > 0; count--)
        x = ONE_OF(generator, VIEWS)(generator, x);
    offer(generator, x);
}

void add_pad(Generator *generator)
{
    Value *x = any_value(generator);
    Dims shape = dims_copy(generator->arena, value_shape(x));
    Dims low = dims_new(generator->arena, shape.count), high = dims_new(generator->arena, shape.count);
    Dims interior = dims_new(generator->arena, shape.count);
    for (int axis = 0; axis < shape.count && dims_product(shape) <= generator->budget; axis++) {
        if (one_in(generator, 3))
            continue;
        interior.at[axis] = one_in(generator, 4) ? between(generator, 1, 2) : 0;
        shape.at[axis] += max64(shape.at[axis] - 1, 0) * interior.at[axis];
        low.at[axis] = between(generator, -min64(shape.at[axis], 2), 4);
        high.at[axis] = between(generator, -min64(shape.at[axis] + low.at[axis], 2), 4);
        shape.at[axis] += low.at[axis] + high.at[axis];
    }
    offer(generator,
          build_pad(generator->builder, x, value_of(generator, NO_DIMS, x->type->element), low, high, interior));
}

void add_concatenate(Generator *generator)
{
    Value *x = with_an_axis(generator, any_value(generator));
    int64_t axis = between(generator, 0, value_rank(x) - 1);
    Value *parts[14];
    int64_t most = one_in(generator, 4) && type_element_count(x->type) < 2000 ? COUNT_OF(parts) : 5;
    int count = type_element_count(x->type) > generator->budget ? 1 : (int)between(generator, most / 2, most);
    Dims shape = dims_copy(generator->arena, value_shape(x));
    for (int i = 1; i < count; i++) {
        shape.at[axis] = between(generator, 0, value_shape(x).at[axis] / 2 + 1);
        parts[i] = one_in(generator, 4) ? x : value_of(generator, shape, x->type->element);
    }
    int64_t place = between(generator, 0, count - 1);
    parts[0] = place ? parts[place] : x;
    parts[place] = x;
    offer(generator, build_concatenate(generator->builder, (Values){parts, count}, axis));
}
