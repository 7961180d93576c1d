/* Resizing images, one axis at a time. Positions are worked out in float, as the frameworks do. */
#include <float.h>
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

enum { NEAREST, BILINEAR, BICUBIC, AREA };
enum { MOST_WEIGHTS = 1 << 24 };

typedef struct {
    int64_t from, to; /* sizes */
    float scale;      /* source pixels to a result pixel */
    bool corners, centers;
} Stretch;

/* Each result pixel is a weighted sum of `width` source pixels. */
typedef struct {
    int width;
    Dims sources;
    float *weights;
} Taps;

static Taps taps_new(const Call *call, int64_t pixels, double width)
{
    EXPECT(call, width * (double)pixels <= MOST_WEIGHTS, "would need too many weights");
    int count = (int)width * (int)pixels;
    return (Taps){(int)width, dims_new(call->scratch, count), NEW_ARRAY(call->cx->arena, float, count)};
}

static Value *take_pixels(const Call *call, Value *x, int axis, Dims sources, Dims shape)
{
    return take_along(call, x, axis, constant_of(call, shape, sources, type_i32(call->cx)), 0);
}

static Term weights_like(const Call *call, const float *weights, Dims shape, Term like, int axis)
{
    const Type *type = tensor_of(call, shape, type_f32(call->cx));
    Value *constant = build_constant(call->builder, attribute_dense(call->cx, type, weights));
    Dims axes = dims_range(call->scratch, axis, shape.count);
    return term(call->builder, build_broadcast(call->builder, constant, value_shape(like.value), axes));
}

static Value *apply_taps(const Call *call, Value *x, int axis, Taps taps)
{
    Dims shape = DIMS(taps.sources.count / taps.width, taps.width);
    Term pixels = term(call->builder, take_pixels(call, x, axis, taps.sources, shape));
    return reduce_over(call, OP_ADD, multiply(pixels, weights_like(call, taps.weights, shape, pixels, axis)).value,
                       DIMS(axis + 1));
}

static float source_position(Stretch stretch, int64_t pixel)
{
    return stretch.centers ? ((float)pixel + 0.5F) * stretch.scale - 0.5F : (float)pixel * stretch.scale;
}

static Value *resize_nearest(const Call *call, Value *x, int axis, Stretch stretch)
{
    Taps taps = taps_new(call, stretch.to, 1);
    int64_t factor = stretch.to / stretch.from;
    bool repeats = factor * stretch.from == stretch.to;
    for (int64_t i = 0; i < stretch.to; i++) {
        float position = ((float)i + (stretch.centers ? 0.5F : 0)) * stretch.scale;
        taps.sources.at[i] = min64((int64_t)(stretch.corners ? roundf(position) : position), stretch.from - 1);
        repeats = repeats && taps.sources.at[i] == i / factor;
    }
    if (!repeats)
        return take_pixels(call, x, axis, taps.sources, DIMS(stretch.to));
    Dims shape = value_shape(x), kept = dims_complement(call->scratch, shape.count + 1, DIMS(axis + 1));
    Value *repeated = build_broadcast(call->builder, x, dims_inserted(call->scratch, shape, axis + 1, factor), kept);
    return build_reshape(call->builder, repeated, dims_with(call->scratch, shape, axis, stretch.to));
}

static Value *resize_bilinear(const Call *call, Value *x, int axis, Stretch stretch)
{
    Taps below = taps_new(call, stretch.to, 1), above = taps_new(call, stretch.to, 1);
    for (int64_t i = 0; i < stretch.to; i++) {
        float position = source_position(stretch, i);
        below.sources.at[i] = clamp64((int64_t)floorf(position), 0, stretch.from - 1);
        above.sources.at[i] = clamp64((int64_t)ceilf(position), 0, stretch.from - 1);
        above.weights[i] = position - floorf(position);
    }
    Term low = term(call->builder, take_pixels(call, x, axis, below.sources, DIMS(stretch.to)));
    Term rise = subtract(term(call->builder, take_pixels(call, x, axis, above.sources, DIMS(stretch.to))), low);
    return add(low, multiply(rise, weights_like(call, above.weights, DIMS(stretch.to), low, axis))).value;
}

/* Keys' kernel, with slope `a` at distance 1. */
static double cubic_weight(double distance, double a)
{
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

static void normalize_weights(float *weights, int count)
{
    float total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    for (int i = 0; i < count; i++)
        weights[i] = fabsf(total) >= 1000 * FLT_MIN ? weights[i] / total : 0;
}

static Value *resize_bicubic(const Call *call, Value *x, int axis, Stretch stretch)
{
    enum { TABLE_STEPS = 1024 }; /* TensorFlow looks its weights up */
    Taps taps = taps_new(call, stretch.to, 4);
    for (int64_t i = 0; i < stretch.to; i++) {
        float position = source_position(stretch, i), base = floorf(position);
        double fraction = rintf((position - base) * TABLE_STEPS) / TABLE_STEPS;
        for (int tap = 0; tap < 4; tap++) {
            int64_t source = (int64_t)base + tap - 1;
            taps.sources.at[4 * i + tap] = clamp64(source, 0, stretch.from - 1);
            if (!stretch.centers || source == taps.sources.at[4 * i + tap])
                taps.weights[4 * i + tap] =
                    (float)cubic_weight(fabs(tap - 1 - fraction), stretch.centers ? -0.5 : -0.75);
        }
        if (stretch.centers)
            normalize_weights(taps.weights + 4 * i, 4);
    }
    return apply_taps(call, x, axis, taps);
}

static Value *resize_area(const Call *call, Value *x, int axis, Stretch stretch)
{
    /* One pixel whose corners are aligned covers no area. */
    if (stretch.scale == 0)
        return resize_nearest(call, x, axis, stretch);
    Taps taps = taps_new(call, stretch.to, ceilf(stretch.scale) + 1);
    for (int i = 0; i < taps.sources.count; i++) {
        int pixel = i / taps.width;
        float start = (float)pixel * stretch.scale, end = (float)(pixel + 1) * stretch.scale;
        float source = floorf(start) + (float)(i % taps.width);
        taps.sources.at[i] = min64((int64_t)source, stretch.from - 1);
        taps.weights[i] = fmaxf(fminf(end, source + 1) - fmaxf(start, source), 0) / stretch.scale;
    }
    return apply_taps(call, x, axis, taps);
}

static Dims wanted_size(const Call *call)
{
    Dims size = constant_shape(call, 1), shape = value_shape(operand_of_rank(call, 0, 4, 4));
    EXPECT(call, size.count == 2 && dims_product(size) && shape.at[1] && shape.at[2],
           "needs a positive height and width, before and after");
    return size;
}

static Value *resize_axis(const Call *call, Value *x, int axis, int64_t to)
{
    static Value *(*const methods[])(const Call *, Value *, int, Stretch) = {resize_nearest, resize_bilinear,
                                                                             resize_bicubic, resize_area};
    int64_t from = value_shape(x).at[axis];
    Stretch stretch = {from, to, .corners = integer_attribute(call, "align_corners", 0),
                       .centers = integer_attribute(call, "half_pixel_centers", 0)};
    stretch.scale = stretch.corners && to > 1 ? (float)(from - 1) / (float)(to - 1) : (float)from / (float)to;
    return from == to ? x : methods[call->lowering->variant](call, x, axis, stretch);
}

static Value *lower_resize(Call *call)
{
    static const char *const names[] = {"nearest", "bilinear", "bicubic", "area"};
    Context *cx = call->cx;
    int method = call->lowering->variant;
    Dims size = wanted_size(call);
    bool corners = integer_attribute(call, "align_corners", 0),
         centers = integer_attribute(call, "half_pixel_centers", 0);
    const Type *element = result_element(call, 0);
    Composite composite = composite_begin(call, operand(call, 0));
    Value *x = composite.argument;
    if (method != NEAREST)
        x = build_convert(call->builder, x, type_f32(cx));
    for (int axis = 2; axis > 0; axis--)
        x = resize_axis(call, x, axis, size.at[axis - 1]);
    if (method != NEAREST && type_is_integer(element))
        x = build_unary(call->builder, OP_ROUND_NEAREST_AFZ, x);
    return composite_end(call, &composite, COMPOSITE_RESIZE,
                         attribute_dictionary(cx, FIELDS({"method", attribute_string(cx, names[method])},
                                                         {"align_corners", attribute_bool(cx, corners)},
                                                         {"half_pixel_centers", attribute_bool(cx, centers)})),
                         method == NEAREST ? x : build_convert(call->builder, x, element));
}

/* Resizing is linear, so what it makes of an identity matrix is the matrix to multiply the slope by. */
static Value *lower_resize_gradient(Call *call)
{
    Builder *builder = call->builder;
    Dims size = call->lowering->variant == NEAREST ? wanted_size(call)
                                                   : dims_part(value_shape(operand_of_rank(call, 1, 4, 4)), 1, 3);
    Value *slope = term_widen(term(builder, operand_of_rank(call, 0, 4, 4))).value;
    const Type *element = slope->type->element;
    for (int i = 0; i < 2; i++) {
        Dims square = DIMS(size.at[i], size.at[i]);
        EXPECT(call, size.at[i] && value_shape(slope).at[1], "needs a positive height and width, before and after");
        Term rows = positions_along(call, square, 0);
        Term ones = term_cast_to(equal(rows, positions_along(call, square, 1)), type_f32(call->cx));
        Value *weights = build_convert(builder, resize_axis(call, ones.value, 1, value_shape(slope).at[1]), element);
        slope = build_dot_general(builder, slope, weights, (Dims[]){NO_DIMS, NO_DIMS}, (Dims[]){DIMS(1), DIMS(1)},
                                  element, NULL);
    }
    return build_convert(builder, build_transpose(builder, slope, DIMS(0, 2, 3, 1)), result_element(call, 0));
}

enum { LANCZOS_3, LANCZOS_1, LANCZOS_5, GAUSSIAN, BOX, TRIANGLE, KEYS, MITCHELL };
static const float KERNEL_RADII[] = {3, 1, 5, 1.5F, 1, 1, 2, 2};

static double kernel_weight(int kernel, double x)
{
    double radius = KERNEL_RADII[kernel], angle = x * M_PI;
    if (x >= radius)
        return 0;
    switch (kernel) {
    case GAUSSIAN: return exp(-2 * x * x);
    case BOX: return x < 0.5 ? 1 : x == 0.5 ? 0.5 : 0;
    case TRIANGLE: return 1 - x;
    case KEYS: return cubic_weight(x, -0.5);
    case MITCHELL:
        return x >= 1 ? ((-7.0 / 18 * x + 2) * x - 10.0 / 3) * x + 16.0 / 9 : (7.0 / 6 * x - 2) * x * x + 8.0 / 9;
    default: return x <= 1e-3 ? 1 : radius * sin(angle) * sin(angle / radius) / (angle * angle);
    }
}

static float pair_entry(const Call *call, int index, int position)
{
    expect_same_shape(call, value_shape(float_operand(call, index)), DIMS(2));
    Call entry = *call;
    entry.operands = values_new(call->builder, call->operands.count);
    entry.operands.at[index] = slice_along(call, operand(call, index), 0, position, position + 1);
    return (float)constant_number(&entry, index);
}

static Value *lower_scale_and_translate(Call *call)
{
    Dims size = wanted_size(call);
    int kernel =
        word_attribute(call, "kernel_type", "lanczos3|lanczos1|lanczos5|gaussian|box|triangle|keyscubic|mitchellcubic");
    Value *x = build_convert(call->builder, operand(call, 0), type_f32(call->cx));
    for (int axis = 1; axis < 3; axis++) {
        float step = 1 / pair_entry(call, 2, axis - 1), shift = -step * pair_entry(call, 3, axis - 1);
        EXPECT(call, step > 0 && isfinite(step + shift), "needs a positive scale and a finite translation");
        int64_t from = value_shape(x).at[axis];
        float spread = integer_attribute(call, "antialias", 1) ? fmaxf(step, 1) : 1,
              reach = KERNEL_RADII[kernel] * spread;
        Taps taps = taps_new(call, size.at[axis - 1], fmin(2 * ceilf(reach) + 1, (double)from));
        for (int64_t i = 0; i < size.at[axis - 1]; i++) {
            float center = ((float)i + 0.5F) * step + shift, *weights = taps.weights + i * taps.width;
            if (center < 0 || center > (float)from)
                continue;
            int64_t first = min64((int64_t)fmaxf(ceilf(center - reach - 0.5F), 0), from - taps.width);
            for (int tap = 0; tap < taps.width; tap++) {
                taps.sources.at[i * taps.width + tap] = first + tap;
                weights[tap] = (float)kernel_weight(kernel, fabsf((float)(first + tap) + 0.5F - center) / spread);
            }
            normalize_weights(weights, taps.width);
        }
        x = apply_taps(call, x, axis, taps);
    }
    return x;
}

const Lowering RESIZE_LOWERINGS[] = {
#include "dialect/array/resize.def"
    {NULL},
};
