/* Sampling images at positions that are worked out at run time. Positions have the shape [image, row, column]. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

typedef struct {
    const Call *call;
    Dims shape;    /* of the images */
    Value *pixels; /* all of them, one to a row */
    Term images;   /* which one each position lies in */
    Value *fill;   /* the scalar that lies outside */
} Sampler;

static Sampler sampler_new(const Call *call, Value *images, Term which, Value *fill)
{
    Dims shape = value_shape(images);
    EXPECT(call, dims_product(shape) && dims_product(shape) <= INT32_MAX, "has images that are empty or too large");
    return (Sampler){call, shape,
                     build_reshape(call->builder, images, DIMS(dims_product_between(shape, 0, 3), shape.at[3])), which,
                     fill};
}

static Term over_channels(const Sampler *sampler, Term x)
{
    Dims shape = checked_shape(sampler->call,
                               dims_inserted(sampler->call->scratch, value_shape(x.value), 3, sampler->shape.at[3]));
    return term(x.builder, build_broadcast(x.builder, x.value, shape, DIMS(0, 1, 2)));
}

/* `pixels` where the position is inside the image. */
static Term filled_outside(const Sampler *sampler, const Term position[2], Term pixels)
{
    Term inside = greater_equal(minimum(position[0], position[1]), number(0));
    for (int i = 0; i < 2; i++)
        inside = both(inside, less_equal(position[i], number((double)sampler->shape.at[i + 1] - 1)));
    inside = over_channels(sampler, inside);
    return choose(inside, pixels, spread_like(sampler->call, sampler->fill, pixels));
}

/* At whole-numbered positions. */
static Term read_pixels(const Sampler *sampler, const Term position[2])
{
    Term place = sampler->images;
    for (int i = 0; i < 2; i++) {
        Term index = term_cast_to(position[i], term_element(place));
        place = add(multiply(place, number((double)sampler->shape.at[i + 1])), index);
    }
    return filled_outside(sampler, position,
                          term(place.builder, take_along(sampler->call, sampler->pixels, 0, place.value, 0)));
}

static Term blend(const Sampler *sampler, Term from, Term to, Term share)
{
    share = over_channels(sampler, share);
    return add(from, multiply(subtract(to, from), share));
}

static Term sample(const Sampler *sampler, const Term position[2], bool nearest)
{
    Term whole[2], rows[2];
    for (int i = 0; i < 2; i++)
        whole[i] = term_unary(nearest ? OP_ROUND_NEAREST_AFZ : OP_FLOOR, position[i]);
    if (nearest)
        return read_pixels(sampler, whole);
    Term right = term_unary(OP_CEIL, position[1]);
    for (int i = 0; i < 2; i++) {
        Term row = i ? term_unary(OP_CEIL, position[0]) : whole[0];
        Term left_pixels = read_pixels(sampler, (Term[]){row, whole[1]}),
             right_pixels = read_pixels(sampler, (Term[]){row, right});
        rows[i] = blend(sampler, left_pixels, right_pixels, subtract(position[1], whole[1]));
    }
    return blend(sampler, rows[0], rows[1], subtract(position[0], whole[0]));
}

static Dims grid_shape(const Call *call, int64_t count, int index)
{
    Dims size = constant_shape(call, index);
    EXPECT(call, size.count == 2, "needs a height and a width in operand %d", index);
    return checked_shape(call, dims_inserted(call->scratch, size, 0, count));
}

/* One column of operand 1, which has a row for each image of the result or one for all. */
static Term parameter(const Call *call, int column, Dims grid)
{
    Value *numbers = slice_along(call, float_operand(call, 1), 1, column, column + 1);
    numbers = build_reshape(call->builder, numbers, DIMS(value_shape(numbers).at[0], 1, 1));
    return term_cast_to(term(call->builder, broadcast_to_shape(call, numbers, grid)), type_f32(call->cx));
}

static Value *lower_crop_and_resize(Call *call)
{
    const Type *f32 = type_f32(call->cx);
    expect_unbounded(call, 0, -1);
    pair_operands(call, 1, 2, 1);
    Value *images = build_convert(call->builder, operand_of_rank(call, 0, 4, 4), f32);
    Dims shape = value_shape(images), grid = grid_shape(call, value_shape(operand_of_rank(call, 1, 2, 2)).at[0], 3);
    Value *listed = build_convert(call->builder, checked_indices(call, 2, DIMS(shape.at[0])), type_i32(call->cx));
    Sampler sampler = sampler_new(call, images, term(call->builder, broadcast_along(call, listed, grid, 0)),
                                  build_scalar(call->builder, f32, float_attribute(call, "extrapolation_value", 0)));
    Term position[2];
    for (int i = 0; i < 2; i++) {
        Term from = parameter(call, i, grid), to = parameter(call, i + 2, grid),
             last = number((double)shape.at[i + 1] - 1);
        if (grid.at[i + 1] == 1) {
            position[i] = multiply(half(add(from, to)), last);
            continue;
        }
        Term step = divide(multiply(subtract(to, from), last), number((double)grid.at[i + 1] - 1));
        step = multiply(step, term_cast_to(positions_along(call, grid, i + 1), f32));
        position[i] = add(multiply(from, last), step);
    }
    Term pixels = sample(&sampler, position, word_attribute(call, "method", "bilinear|nearest"));
    return build_bounded(call, filled_outside(&sampler, position, pixels).value, call->bounds[1]);
}

enum { FILL_CONSTANT, FILL_REFLECT, FILL_WRAP, FILL_NEAREST };

static Term reflected(Term x, double size)
{
    Term rest = term_binary(OP_REMAINDER, x, number(2 * size)), raised = add(rest, number(2 * size));
    rest = choose(is_negative(x), raised, rest);
    Term mirrored = subtract(number(2 * size - 1), rest);
    return choose(greater_equal(rest, number(size)), mirrored, rest);
}

/* TensorFlow counts turns of one less than the size, and takes off turns of the whole size. */
static Term wrapped(Term x, double size)
{
    Term turns = round_down(divide(absolute(x), number(size - 1)));
    Term raised = add(x, multiply(add(turns, number(1)), number(size)));
    Term lowered = subtract(x, multiply(turns, number(size)));
    lowered = choose(greater(x, number(size - 1)), lowered, x);
    return choose(is_negative(x), raised, lowered);
}

/* Brings a position back into an axis of this size. */
static Term fold_position(Term x, int mode, double size)
{
    if (mode == FILL_CONSTANT)
        return x;
    if (mode != FILL_NEAREST && size > 1)
        x = mode == FILL_REFLECT ? reflected(x, size) : wrapped(x, size);
    return clipped(x, 0, size - 1);
}

static Value *lower_projective_transform(Call *call)
{
    const Type *f32 = type_f32(call->cx), *element = operand_of_rank(call, 0, 4, 4)->type->element;
    Value *images = term_widen(operand_term(call, 0)).value;
    images = type_is_float(element) ? images : build_convert(call->builder, images, f32);
    Dims shape = value_shape(images), grid = grid_shape(call, shape.at[0], 2);
    operand_of_rank(call, 1, 2, 2);
    Value *fill = optional_operand(call, 3) ? scalar_operand(call, 3) : build_zero(call->builder, f32);
    Sampler sampler = sampler_new(call, images, positions_along(call, grid, 0),
                                  build_convert(call->builder, fill, images->type->element));
    Term row = term_cast_to(positions_along(call, grid, 1), f32),
         column = term_cast_to(positions_along(call, grid, 2), f32);
    Term projected[3], position[2];
    for (int i = 0; i < 3; i++) {
        Term sum = multiply(parameter(call, 3 * i, grid), column);
        sum = add(sum, multiply(parameter(call, 3 * i + 1, grid), row));
        projected[i] = add(sum, i < 2 ? parameter(call, 3 * i + 2, grid) : number(1));
    }
    int mode = word_attribute(call, "fill_mode", "CONSTANT|REFLECT|WRAP|NEAREST");
    for (int i = 0; i < 2; i++) {
        Term folded = fold_position(divide(projected[1 - i], projected[2]), mode, (double)shape.at[i + 1]);
        position[i] = term_cast_to(choose(is_zero(projected[2]), number(-1), folded), images->type->element);
    }
    return term_cast_to(sample(&sampler, position, word_attribute(call, "interpolation", "BILINEAR|NEAREST")), element)
        .value;
}

const Lowering WARP_LOWERINGS[] = {
#include "dialect/array/warp.def"
    {NULL},
};
