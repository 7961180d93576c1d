#include "pass/quantize/parameters.h"

#include <float.h>
#include <math.h>

#include "ir/element.h"
#include "pass/general/match.h"

static Quantization storage_of(Context *cx, IntegerFormat format, const Type *expressed)
{
    int64_t highest = (int64_t)(UINT64_MAX >> (64 - format.bits + !format.is_unsigned));
    return (Quantization){type_integer(cx, format.bits, format.is_unsigned ? UNSIGNED : SIGNLESS), expressed,
                          (format.is_unsigned ? 0 : -highest - 1) + format.narrow, highest};
}

double storable_scale(double scale)
{
    return (float)fmin(fmax(scale, FLT_MIN), FLT_MAX);
}

const Type *type_for_ranges(Context *cx, IntegerFormat format, const Type *expressed, int axis, const RealRange *ranges,
                            int count)
{
    Arena *scratch = arena_new(cx->heap);
    Quantization quantization = storage_of(cx, format, expressed);
    double *scales = NEW_ARRAY(scratch, double, count);
    int64_t *zero_points = NEW_ARRAY(scratch, int64_t, count);
    double lowest = (double)quantization.storage_min, highest = (double)quantization.storage_max,
           middle = ceil((lowest + highest) / 2);
    for (int i = 0; i < count; i++) {
        double low = fmin(ranges[i].low, 0), high = fmax(ranges[i].high, 0);
        double scale = format.symmetric ? fmax(-low, high) / (highest - middle) : (high - low) / (highest - lowest);
        scales[i] = scale > 0 ? storable_scale(scale) : 1;
        double zero = format.symmetric ? middle : scale > 0 ? round(lowest - low / scale) : 0;
        zero_points[i] = (int64_t)fmin(fmax(zero, lowest), highest);
    }
    quantization.axis = axis;
    quantization.count = count;
    quantization.scales = scales;
    quantization.zero_points = zero_points;
    const Type *type = type_quantized(cx, &quantization);
    arena_free(scratch);
    return type;
}

const Type *type_for_range(Context *cx, IntegerFormat format, const Type *expressed, RealRange range)
{
    return type_for_ranges(cx, format, expressed, -1, &range, 1);
}

RealRange slid_to_zero(RealRange range)
{
    double shift = fmax(range.low, 0) + fmin(range.high, 0);
    return (RealRange){range.low - shift, range.high - shift};
}

RealRange quantized_range(const Quantization *quantization, int channel)
{
    double zero = (double)quantization->zero_points[channel], scale = quantization->scales[channel];
    return (RealRange){((double)quantization->storage_min - zero) * scale,
                       ((double)quantization->storage_max - zero) * scale};
}

/* The channel of element i is i / run % count. */
typedef struct {
    int64_t run, count;
} Channels;

static Channels channels_along(Dims shape, int axis)
{
    if (axis < 0)
        return (Channels){1, 1};
    return (Channels){dims_product_between(shape, axis + 1, shape.count), shape.at[axis]};
}

RealRange *constant_ranges(Arena *arena, const Attribute *dense, int axis)
{
    Channels channels = channels_along(dense->type->shape, axis);
    RealRange *ranges = NEW_ARRAY(arena, RealRange, channels.count);
    if (dense->splat)
        channels.run = 1;
    int64_t count = dense->splat ? channels.count : type_element_count(dense->type);
    for (int64_t i = 0; i < count; i++) {
        double x = attribute_float_at(dense, i);
        RealRange *range = &ranges[i / channels.run % channels.count];
        if (isfinite(x))
            *range = (RealRange){x < range->low ? x : range->low, x > range->high ? x : range->high};
    }
    return ranges;
}

const Type *type_for_constant(Context *cx, IntegerFormat format, const Attribute *dense, int axis)
{
    Arena *scratch = arena_new(cx->heap);
    const Type *type = type_for_ranges(cx, format, dense->type->element, axis, constant_ranges(scratch, dense, axis),
                                       (int)channels_along(dense->type->shape, axis).count);
    arena_free(scratch);
    return type;
}

const Type *type_for_bias(Context *cx, const Type *input, const Type *weights, int bits, int axis)
{
    Arena *scratch = arena_new(cx->heap);
    const Quantization *left = &type_element(input)->quantization, *right = &type_element(weights)->quantization;
    Quantization quantization = storage_of(cx, (IntegerFormat){bits}, left->expressed);
    double *scales = NEW_ARRAY(scratch, double, right->count);
    for (int i = 0; i < right->count; i++)
        scales[i] = storable_scale(left->scales[0] * right->scales[i]);
    quantization.axis = right->axis < 0 ? -1 : axis;
    quantization.count = right->count;
    quantization.scales = scales;
    quantization.zero_points = NEW_ARRAY(scratch, int64_t, quantization.count);
    const Type *type = type_quantized(cx, &quantization);
    arena_free(scratch);
    return type;
}

int64_t quantize_number(const Quantization *quantization, int channel, double real)
{
    double stored =
        rint((isnan(real) ? 0 : real / quantization->scales[channel]) + (double)quantization->zero_points[channel]);
    if (stored <= (double)quantization->storage_min)
        return quantization->storage_min;
    return stored >= (double)quantization->storage_max ? quantization->storage_max : (int64_t)stored;
}

const Attribute *quantize_constant(Context *cx, const Attribute *dense, const Type *element)
{
    const Quantization *quantization = &element->quantization;
    const Type *type = type_with_element(cx, dense->type, quantization->storage);
    Channels channels = channels_along(type->shape, quantization->axis);
    bool splat = dense->splat && quantization->axis < 0;
    int64_t count = splat ? 1 : type_element_count(type);
    void *stored = arena_allocate_blob(cx->arena, (size_t)(count * type_element_bytes(type)));
    for (int64_t i = 0; i < count; i++) {
        double x = attribute_float_at(dense, i);
        element_set_integer(type, stored, i,
                            quantize_number(quantization, (int)(i / channels.run % channels.count), x));
    }
    return splat ? attribute_splat(cx, type, stored) : attribute_dense(cx, type, stored);
}

Value *build_quantized_constant(Builder *builder, const Attribute *stored, const Type *element)
{
    return build_value(builder, OP_CONSTANT, NO_VALUES, type_with_element(builder->cx, stored->type, element),
                       attribute_dictionary(builder->cx, FIELDS({"value", stored})));
}

Value *build_quantize(Builder *builder, Value *x, const Type *element)
{
    return build_value(builder, OP_UNIFORM_QUANTIZE, VALUES(x), type_with_element(builder->cx, x->type, element), NULL);
}

Value *build_dequantize(Builder *builder, Value *x)
{
    const Type *type = type_with_element(builder->cx, x->type, x->type->element->quantization.expressed);
    return build_value(builder, OP_UNIFORM_DEQUANTIZE, VALUES(x), type, NULL);
}

int scale_keeping_operands(const Op *op)
{
    switch (op->kind) {
    case OP_BROADCAST_IN_DIM:
    case OP_DYNAMIC_GATHER:
    case OP_DYNAMIC_RESHAPE:
    case OP_DYNAMIC_SLICE:
    case OP_GATHER:
    case OP_REAL_DYNAMIC_SLICE:
    case OP_RESHAPE:
    case OP_REVERSE:
    case OP_SLICE:
    case OP_TRANSPOSE: return 1;
    case OP_DYNAMIC_UPDATE_SLICE:
    case OP_PAD: return 2;
    case OP_CONCATENATE:
    case OP_SELECT: return op->operands.count;
    case OP_REDUCE:
    case OP_REDUCE_WINDOW: {
        OpKind combiner = op->results.count == 1 ? combiner_kind(op_body(op, 0)) : OP_UNREGISTERED;
        return combiner == OP_MAXIMUM || combiner == OP_MINIMUM ? 2 : 0;
    }
    default: return 0;
    }
}

/* Where an axis of the operand lies in the result, whole and in order; -1 if nowhere. */
static int moved_axis(const Op *op, int axis)
{
    Dims from = value_shape(op_operand(op, 0)), to = value_shape(op_result(op));
    int place = -1;
    if (op->kind == OP_BROADCAST_IN_DIM || op->kind == OP_DYNAMIC_BROADCAST_IN_DIM)
        place = (int)op_dims(op, "broadcast_dimensions").at[axis];
    if (op->kind == OP_TRANSPOSE)
        place = dims_find(op_dims(op, "permutation"), axis);
    if (op->kind == OP_REVERSE && !dims_contain(op_dims(op, "dimensions"), axis))
        place = axis;
    for (int i = 0; op->kind == OP_RESHAPE && !dims_contain(from, DYNAMIC) && i < to.count; i++)
        if (to.at[i] == from.at[axis] && dims_product_between(to, 0, i) == dims_product_between(from, 0, axis))
            place = i;
    return place >= 0 && to.at[place] == from.at[axis] ? place : -1;
}

const Type *moved_element(Context *cx, const Op *op, const Type *element)
{
    Quantization moved = element->quantization;
    if (moved.axis < 0)
        return element;
    moved.axis = moved_axis(op, moved.axis);
    return moved.axis < 0 ? NULL : type_quantized(cx, &moved);
}
