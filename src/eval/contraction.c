/* Sums of products. Those of floats narrower than f32 are taken in f32, and rounded once. */
#include "eval/rules.h"
#include "eval/scalar.h"
#include "eval/window.h"

static const Type *accumulator_element(Step *step)
{
    const Type *result = step->results[0].type->element;
    if (type_is_float(result) && result->bits < 32)
        return type_f32(step->cx);
    return type_is_float(result) || type_is_complex(result) || type_is_bool(result) ? result : type_i64(step->cx);
}

/* The operand in that type, with its axes in this order. */
static Array arranged_operand(Step *step, int operand, Dims first, Dims second, Dims third)
{
    Arena *scratch = step_scratch(step);
    Array arranged =
        array_transpose(step, step->operands[operand], dims_join(scratch, dims_join(scratch, first, second), third));
    return array_convert(step, arranged, accumulator_element(step));
}

typedef struct {
    ScalarType type;
    const void *lhs, *rhs;
} Factors;

/* Adds one product, rounding as the accumulator's type does. */
static Scalar add_product(const ScalarType *type, Scalar sum, Scalar a, Scalar b)
{
    bool single = type->float_kind == FLOAT_F32;
    if (type->domain == DOMAIN_REAL)
        return (Scalar){.real = single ? (float)sum.real + (float)a.real * (float)b.real : sum.real + a.real * b.real};
    if (type->domain != DOMAIN_COMPLEX)
        return (Scalar){.integer = (int64_t)((uint64_t)sum.integer + (uint64_t)a.integer * (uint64_t)b.integer)};
    double complex z = scalar_complex(sum), x = scalar_complex(a), y = scalar_complex(b);
    return scalar_from_complex(single ? (float complex)z + (float complex)x * (float complex)y : z + x * y);
}

static Scalar add_products(const Factors *factors, Scalar sum, int64_t lhs_start, int64_t rhs_start, int64_t count)
{
    const ScalarType *type = &factors->type;
    if (count > LONGEST_RUN && type->domain >= DOMAIN_REAL) {
        int64_t half = count / 2;
        Scalar first = add_products(factors, sum, lhs_start, rhs_start, half);
        Scalar second = add_products(factors, (Scalar){.parts = {0}}, lhs_start + half, rhs_start + half, count - half);
        return scalar_narrow(type, scalar_from_complex(scalar_complex(first) + scalar_complex(second)));
    }
    for (int64_t i = 0; i < count; i++)
        sum = add_product(type, sum, scalar_load(type, factors->lhs, lhs_start + i),
                          scalar_load(type, factors->rhs, rhs_start + i));
    return sum;
}

Status eval_dot_general(Step *step)
{
    Arena *scratch = step_scratch(step);
    DotDimensions axes = dot_dimensions(scratch, step->op);
    Array lhs = arranged_operand(step, 0, axes.lhs_batching, axes.lhs_free, axes.lhs_contracting);
    Array rhs = arranged_operand(step, 1, axes.rhs_batching, axes.rhs_free, axes.rhs_contracting);
    int64_t rows = dims_product(dims_pick(scratch, array_shape(step->operands[0]), axes.lhs_free));
    int64_t columns = dims_product(dims_pick(scratch, array_shape(step->operands[1]), axes.rhs_free));
    int64_t depth = dims_product(dims_pick(scratch, array_shape(step->operands[0]), axes.lhs_contracting));

    Factors factors = {scalar_type(lhs.type), lhs.data, rhs.data};
    ScalarType type = scalar_type(step->results[0].type);
    void *result = array_allocate(step, &step->results[0]);
    for (int64_t i = 0, count = array_count(step->results[0]); i < count; i++) {
        TRY(step_check_cancelled(step));
        int64_t row = i / columns, column = row / rows * columns + i % columns; /* both count through all batches */
        scalar_store(&type, result, i,
                     add_products(&factors, (Scalar){.parts = {0}}, row * depth, column * depth, depth));
    }
    return STATUS_OK;
}

/* As [output feature, spatial..., input feature]. Reversing the kernel is the same as reversing the window. */
static Array arranged_kernel(Step *step, const ConvolutionDimensions *axes)
{
    Array kernel = arranged_operand(step, 1, DIMS(axes->kernel_output), axes->kernel_spatial, DIMS(axes->kernel_input));
    if (dims_all(axes->reversal, 0))
        return kernel;
    View view = array_view(step, kernel);
    for (int i = 0; i < axes->reversal.count; i++)
        if (axes->reversal.at[i])
            view_reverse(&view, array_shape(kernel), i + 1);
    return array_from_view(step, kernel.type, kernel, view);
}

Status eval_convolution(Step *step)
{
    Arena *scratch = step_scratch(step);
    ConvolutionDimensions axes = convolution_dimensions(scratch, step->op);
    Array input = arranged_operand(step, 0, DIMS(axes.input_batch), axes.input_spatial, DIMS(axes.input_feature));
    Array kernel = arranged_kernel(step, &axes);
    Dims order =
        dims_join(scratch, dims_join(scratch, DIMS(axes.output_batch), axes.output_spatial), DIMS(axes.output_feature));
    Array output =
        array_shaped(step, dims_pick(scratch, array_shape(step->results[0]), order), step->results[0].type->element);
    int last = order.count - 1;

    /* All three are [batch or output feature, spatial..., feature] now. A window starts at the first feature. */
    Window window = window_trivial(step, order.count);
    for (int i = 0; i < axes.input_spatial.count; i++)
        window_copy_axis(window, i + 1, axes.window, i);
    Dims places = dims_copy(scratch, array_shape(output));
    places.at[0] = array_shape(input).at[0];
    places.at[last] = array_shape(input).at[last];
    input = window_pad(step, input, &(Scalar){.parts = {0}}, window, places);
    places.at[last] = 1;
    WindowPositions windows = window_positions(step, input, window, places);

    int64_t features = array_shape(output).at[last], depth = array_shape(kernel).at[last];
    int64_t group_size = features / (axes.feature_groups * axes.batch_groups);
    Factors factors = {scalar_type(input.type), input.data, kernel.data};
    ScalarType type = scalar_type(output.type);
    void *result = array_allocate(step, &output);
    for (int64_t i = 0, count = array_count(output); i < count; i++) {
        TRY(step_check_cancelled(step));
        int64_t place = i / features, feature = i % features, group = feature / group_size;
        int64_t start = axes.batch_groups > 1 ? windows.starts[group * (count / features) + place]
                                              : windows.starts[place] + group * depth;
        Scalar sum = {.parts = {0}};
        for (int64_t k = 0; k < windows.size; k++)
            sum = add_products(&factors, sum, start + windows.offsets[k], (feature * windows.size + k) * depth, depth);
        scalar_store(&type, result, i, sum);
    }
    step->results[0] = array_transpose(step, output, dims_inverse(scratch, order));
    return STATUS_OK;
}
