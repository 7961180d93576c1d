/* 3x3 convolutions by Winograd's minimal filtering, F(4x4, 3x3): 36 matrix products on transformed tiles do the work of
 * 144. The polynomials are evaluated at 0, +-A, +-B and infinity; these two lose about half as much to rounding as 1
 * and 2 do. An infinity in the input turns its whole tile into NaNs, where the direct sum might give infinities. */
#include "codegen/plan/express.h"
#include "dialect/stablehlo/dimensions.h"

static const double A = 0.625, B = 1.5;

enum {
    TAPS = 3,
    OUTPUTS = 4,
    POINTS = OUTPUTS + TAPS - 1,
    /* With fewer features the transforms outweigh the saving; with fewer tiles, reading the larger weights does. */
    LEAST_FEATURES = 64,
    LEAST_TILES = 16,
    /* Keeps the points of a tile from falling into one set of the cache. */
    ROW_PADDING = 16,
};

typedef void Transform(Terms *terms, Term *const *from, Term **to);

static Term *scaled(Terms *terms, double factor, Term *x)
{
    return term_apply(terms, OP_MULTIPLY, 0, x->type, x, term_number(terms, x->type, factor), NULL);
}

static Term *plus(Terms *terms, Term *x, double factor, Term *y)
{
    if (factor == 1 || factor == -1)
        return term_apply(terms, factor > 0 ? OP_ADD : OP_SUBTRACT, 0, x->type, x, y, NULL);
    return term_apply(terms, APPLY_MULTIPLY_ADD, 0, x->type, y, term_number(terms, x->type, factor), x);
}

static void transform_input(Terms *terms, Term *const *d, Term **to)
{
    for (int end = 0; end < 2; end++)
        to[end ? POINTS - 1 : 0] =
            plus(terms, plus(terms, d[4 + end], -(A * A + B * B), d[2 + end]), A * A * B * B, d[end]);
    for (int i = 0; i < 2; i++) {
        double own = i ? B : A, other = i ? A : B;
        Term *even = plus(terms, d[4], -other * other, d[2]), *odd = plus(terms, d[3], -other * other, d[1]);
        to[1 + 2 * i] = plus(terms, even, own, odd);
        to[2 + 2 * i] = plus(terms, even, -own, odd);
    }
}

static void transform_filter(Terms *terms, Term *const *g, Term **to)
{
    to[0] = scaled(terms, 1 / (A * A * B * B), g[0]);
    to[POINTS - 1] = g[2];
    for (int i = 0; i < 4; i++) {
        double own = i < 2 ? A : B, other = i < 2 ? B : A;
        Term *value = plus(terms, plus(terms, g[0], own * own, g[2]), i % 2 ? -own : own, g[1]);
        to[1 + i] = scaled(terms, 1 / (2 * own * own * (own * own - other * other)), value);
    }
}

static void transform_output(Terms *terms, Term *const *m, Term **to)
{
    Term *sum_a = plus(terms, m[1], 1, m[2]), *difference_a = plus(terms, m[1], -1, m[2]);
    Term *sum_b = plus(terms, m[3], 1, m[4]), *difference_b = plus(terms, m[3], -1, m[4]);
    to[0] = plus(terms, plus(terms, m[0], 1, sum_a), 1, sum_b);
    to[1] = plus(terms, scaled(terms, A, difference_a), B, difference_b);
    to[2] = plus(terms, scaled(terms, A * A, sum_a), B * B, sum_b);
    to[3] = plus(terms, plus(terms, m[5], A * A * A, difference_a), B * B * B, difference_b);
}

/* In place: the rows, and then the columns. */
static void transform_square(Terms *terms, Transform *transform, Term *square[POINTS][POINTS], int from, int to)
{
    for (int pass = 0; pass < 2; pass++) {
        Term *turned[POINTS][POINTS] = {0};
        for (int row = 0; row < (pass ? to : from); row++) {
            Term *line[POINTS];
            transform(terms, square[row], line);
            for (int i = 0; i < to; i++)
                turned[i][row] = line[i];
        }
        for (int i = 0; i < POINTS * POINTS; i++)
            square[i / POINTS][i % POINTS] = turned[i / POINTS][i % POINTS];
    }
}

/* A tensor of [places, POINTS * POINTS, features], with padded rows. */
typedef struct {
    Tensor *tensor;
    int64_t row;
} Spectrum;

static Spectrum spectrum_new(Planner *planner, const Op *conv, int64_t places, int64_t features)
{
    int64_t row = features + ROW_PADDING;
    return (Spectrum){
        tensor_new(planner, op_result(conv)->type->element, places * POINTS * POINTS * row, op_result(conv)), row};
}

static Term *spectrum_address(Terms *terms, Spectrum spectrum, Term *place, Term *point, Term *feature)
{
    return index_add(terms, feature, spectrum.row, index_add(terms, point, (int64_t)POINTS * POINTS, place));
}

static Term *spectrum_load(Terms *terms, Spectrum spectrum, Term *place, Term *point, Term *feature)
{
    return term_load(terms, spectrum.tensor->element, spectrum.tensor,
                     spectrum_address(terms, spectrum, place, point, feature), NULL);
}

static void store_spectrum(Expresser *expresser, Spectrum spectrum, Term *place, Term *feature,
                           Term *square[POINTS][POINTS])
{
    for (int i = 0; i < POINTS * POINTS; i++)
        add_store(expresser, spectrum.tensor,
                  spectrum_address(expresser->terms, spectrum, place, index_constant(expresser->terms, i), feature),
                  square[i / POINTS][i % POINTS], NULL);
    schedule_kernel(expresser->planner, expresser->kernel, false);
}

/* Adds axes over [batch, tile rows, tile columns, features], and gives the tile's number too. */
static Point point_of_tiles(Expresser *expresser, Dims tiles, int64_t features, Term **tile)
{
    Point point = point_of_new_axes(expresser, tiles);
    *tile = point.position;
    point.at[3] = kernel_add_axis(expresser->terms, expresser->kernel, &expresser->kernel->parallel, features);
    return point;
}

/* An element of a tile, guarded against lying beyond the tensor. */
static Point point_in_tile(Expresser *expresser, Point tile, Dims shape, int row, int column)
{
    tile.at[1] = index_undilated(expresser, index_affine(expresser->terms, OUTPUTS, tile.at[1], row), shape.at[1], 1,
                                 &tile.guard);
    tile.at[2] = index_undilated(expresser, index_affine(expresser->terms, OUTPUTS, tile.at[2], column), shape.at[2], 1,
                                 &tile.guard);
    point_finish(expresser, &tile, shape);
    return tile;
}

static Spectrum plan_filter_spectrum(Planner *planner, const Op *conv)
{
    const Value *filter = op_operand(conv, 1);
    Dims features = {value_shape(filter).at + 2, 2};
    Expresser expresser = expresser_new(planner, "winograd filter", conv);
    Point point = point_of_new_axes(&expresser, features);
    Term *square[POINTS][POINTS];
    for (int i = 0; i < TAPS * TAPS; i++)
        square[i / TAPS][i % TAPS] =
            express_at(&expresser, filter,
                       &(Point){{index_constant(expresser.terms, i / TAPS), index_constant(expresser.terms, i % TAPS),
                                 point.at[0], point.at[1]}});
    if (!reads_only_fixed(planner, square[0][0]))
        return (Spectrum){0};
    transform_square(expresser.terms, transform_filter, square, TAPS, POINTS);
    Spectrum spectrum = spectrum_new(planner, conv, features.at[0], features.at[1]);
    store_spectrum(&expresser, spectrum, point.at[0], point.at[1], square);
    return spectrum;
}

static Spectrum plan_input_spectrum(Planner *planner, const Op *conv, Dims tiles)
{
    const Value *input = op_operand(conv, 0);
    Expresser expresser = expresser_new(planner, "winograd input", conv);
    Term *tile, *square[POINTS][POINTS], *zero = term_constant(expresser.terms, input->type->element, 0);
    Point point = point_of_tiles(&expresser, tiles, value_shape(input).at[3], &tile);
    for (int i = 0; i < POINTS * POINTS; i++) {
        Point element = point_in_tile(&expresser, point, value_shape(input), i / POINTS, i % POINTS);
        square[i / POINTS][i % POINTS] =
            term_choose(expresser.terms, element.guard, express(&expresser, input, &element), zero);
    }
    transform_square(expresser.terms, transform_input, square, POINTS, POINTS);
    Spectrum spectrum = spectrum_new(planner, conv, dims_product(tiles), value_shape(input).at[3]);
    store_spectrum(&expresser, spectrum, tile, point.at[3], square);
    return spectrum;
}

static Spectrum plan_products(Planner *planner, const Op *conv, int64_t tiles, Spectrum input, Spectrum filter)
{
    Dims shape = value_shape(op_operand(conv, 1));
    Expresser expresser = expresser_new(planner, "winograd", conv);
    Point point = point_of_new_axes(&expresser, DIMS((int64_t)POINTS * POINTS, tiles, shape.at[3]));
    Term *depth = folded_axis(&expresser, shape.at[2]);
    Term *x = spectrum_load(expresser.terms, input, point.at[1], point.at[0], depth);
    Term *sum =
        sum_of_products(&expresser, conv, x, spectrum_load(expresser.terms, filter, depth, point.at[0], point.at[2]));
    Spectrum products = spectrum_new(planner, conv, tiles, shape.at[3]);
    add_store(&expresser, products.tensor,
              spectrum_address(expresser.terms, products, point.at[1], point.at[0], point.at[2]), sum, NULL);
    schedule_kernel(planner, expresser.kernel, false);
    return products;
}

static void plan_outputs(Planner *planner, const Op *root, const Op *conv, Dims tiles, Spectrum products)
{
    Dims shape = value_shape(op_result(conv));
    Tensor *result = tensor_for(planner, op_result(root));
    Expresser expresser = expresser_new(planner, "winograd output", conv);
    Term *tile, *square[POINTS][POINTS];
    Point point = point_of_tiles(&expresser, tiles, shape.at[3], &tile);
    for (int i = 0; i < POINTS * POINTS; i++)
        square[i / POINTS][i % POINTS] =
            spectrum_load(expresser.terms, products, tile, index_constant(expresser.terms, i), point.at[3]);
    transform_square(expresser.terms, transform_output, square, POINTS, OUTPUTS);
    for (int i = 0; i < OUTPUTS * OUTPUTS; i++) {
        Point element = point_in_tile(&expresser, point, shape, i / OUTPUTS, i % OUTPUTS);
        if (guard_fails(element.guard))
            continue;
        map_put(planner->arena, &expresser.arguments, op_result(conv), square[i / OUTPUTS][i % OUTPUTS]);
        element = point_at_position(&expresser, element.position, value_shape(op_result(root)), element.guard);
        add_store(&expresser, result, element.position, express(&expresser, op_result(root), &element), element.guard);
    }
    schedule_kernel(planner, expresser.kernel, false);
    tensor_bind(planner, op_result(root), result);
}

static bool suits_winograd(Planner *planner, const Op *op)
{
    ConvolutionDimensions conv = convolution_dimensions(planner->arena, op);
    Window window = conv.window;
    Dims filter = value_shape(op_operand(op, 1));
    const Type *f32 = type_f32(planner->cx);
    bool channels_last = dims_equal(conv.input_spatial, DIMS(1, 2)) && dims_equal(conv.output_spatial, DIMS(1, 2)) &&
                         dims_equal(conv.kernel_spatial, DIMS(0, 1)) && conv.input_batch == 0 &&
                         conv.output_batch == 0 && conv.kernel_input == 2;
    return channels_last && op_operand(op, 0)->type->element == f32 && op_result(op)->type->element == f32 &&
           conv.feature_groups == 1 && conv.batch_groups == 1 && dims_all(window.sizes, TAPS) &&
           dims_all(window.strides, 1) && dims_all(window.low, 0) && dims_all(window.high, 0) &&
           dims_all(window.base_dilations, 1) && dims_all(window.window_dilations, 1) && dims_all(conv.reversal, 0) &&
           min64(filter.at[2], filter.at[3]) >= LEAST_FEATURES;
}

bool plan_winograd(Planner *planner, const Op *root, const Op *conv)
{
    if (!planner->fold || !suits_winograd(planner, conv))
        return false;
    Dims shape = value_shape(op_result(conv));
    Dims tiles = DIMS(shape.at[0], divide_up(shape.at[1], OUTPUTS), divide_up(shape.at[2], OUTPUTS));
    bool mostly_filled = 2 * shape.at[1] * shape.at[2] >= tiles.at[1] * tiles.at[2] * OUTPUTS * OUTPUTS;
    Spectrum filter =
        dims_product(tiles) >= LEAST_TILES && mostly_filled ? plan_filter_spectrum(planner, conv) : (Spectrum){0};
    if (!filter.tensor)
        return false;
    Spectrum input = plan_input_spectrum(planner, conv, tiles);
    plan_outputs(planner, root, conv, tiles, plan_products(planner, conv, dims_product(tiles), input, filter));
    return true;
}
