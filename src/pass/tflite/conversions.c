/* Between stored integers and the real numbers that they stand for. */
#include <math.h>
#include <string.h>

#include "ir/element.h"
#include "pass/array/rows.h"
#include "pass/general/match.h"
#include "pass/tflite/lowerings.h"

/* Narrower integers fill a byte in memory anyway. The code generator finds weights that fit four bits by itself. */
const Type *stored_element(Context *cx, const Type *element)
{
    if (element->kind != TYPE_QUANTIZED)
        return element;
    const Type *storage = element->quantization.storage;
    return storage->bits < 8 ? type_integer(cx, 8, storage->signedness) : storage;
}

const Quantization *quantization_in(const Type *type)
{
    return type_is_quantized(type) ? &type_element(type)->quantization : NULL;
}

static void expect_scales_fit(const Call *call, const Quantization *quantization, Dims shape)
{
    EXPECT(call,
           !quantization || quantization->axis < 0 ||
               (quantization->axis < shape.count && shape.at[quantization->axis] == quantization->count),
           "has %d scales along dimension %d of %s", quantization->count, quantization->axis,
           dims_text(call->scratch, shape));
}

Stored stored_operand(const Call *call, int index)
{
    Stored x = {operand(call, index), quantization_in(op_operand(call->op, index)->type)};
    expect_scales_fit(call, x.quantization, value_shape(x.value));
    /* A file may declare a subgraph's input otherwise than what its caller passes. */
    const Type *declared = stored_element(call->cx, type_element(op_operand(call->op, index)->type));
    EXPECT(call, !x.quantization || x.value->type->element == declared, "has operand %d of type %s; expected %s", index,
           type_text(call->cx, x.value->type), type_text(call->cx, declared));
    return x;
}

Stored optional_stored(const Call *call, int index)
{
    Value *value = optional_operand(call, index);
    return value && type_element_count(value->type) > 0 ? stored_operand(call, index) : (Stored){0};
}

const Quantization *result_quantization(const Call *call, int index)
{
    return index < call->op->results.count ? quantization_in(call->op->results.at[index]->type) : NULL;
}

const Quantization *one_scale(const Call *call, const Quantization *quantization)
{
    EXPECT(call, !quantization || quantization->axis < 0, "has an activation with several scales; expected one");
    return quantization;
}

double scale_of(const Call *call, const Quantization *quantization)
{
    return one_scale(call, quantization) ? quantization->scales[0] : 1;
}

/* Moved into an f32's place, the bits are right but for the exponent's bias. */
static void widen_halves(const uint16_t *halves, float *floats, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = (uint32_t)(halves[i] & 0x7FFF) << 13;
        float size;
        memcpy(&size, &bits, sizeof size);
        size *= 0x1p112F;
        memcpy(&bits, &size, sizeof bits);
        bits |= ((halves[i] & 0x7C00) == 0x7C00 ? 0x7F800000U : 0) | (uint32_t)(halves[i] & 0x8000) << 16;
        memcpy(&floats[i], &bits, sizeof bits);
    }
}

static void dequantize_elements(const Attribute *dense, const Quantization *quantization, float *floats)
{
    Dims shape = dense->type->shape;
    int64_t count = dims_product(shape), run = dims_product_between(shape, quantization->axis + 1, shape.count);
    bool is_int8 = dense->type->element->bits == 8 && !type_is_unsigned(dense->type);
    const int8_t *bytes = (const int8_t *)dense->bytes.at;
    for (int64_t start = 0, channel = 0; start < count; start += run, channel = (channel + 1) % quantization->count) {
        float scale = (float)quantization->scales[channel];
        int64_t zero = quantization->zero_points[channel];
        for (int64_t i = start; i < start + run; i++)
            floats[i] = scale * (float)((is_int8 ? bytes[i] : element_integer(dense->type, bytes, i)) - zero);
    }
}

typedef struct {
    const Quantization *quantization;
    const Attribute *floats;
} Expansion;

/* Weights are too large for the folder, and it is too slow for them. */
static Value *expand_constant(const Call *call, const Attribute *dense, const Quantization *quantization)
{
    Model *model = call->user;
    Expansion *known = map_get(&model->expanded, dense);
    if (!known || known->quantization != quantization) {
        const Type *type = type_with_element(call->cx, dense->type, type_f32(call->cx));
        float *floats = arena_allocate_blob(call->cx->arena, (size_t)type_bytes(type));
        if (quantization)
            dequantize_elements(dense, quantization, floats);
        else
            widen_halves((const uint16_t *)dense->bytes.at, floats, type_element_count(type));
        known = arena_copy(call->scratch, &(Expansion){quantization, attribute_dense(call->cx, type, floats)},
                           sizeof *known);
        map_put(call->scratch, &model->expanded, dense, known);
    }
    return build_constant(call->builder, known->floats);
}

Term real_term(const Call *call, Stored x)
{
    const Attribute *dense = known_elements(x.value);
    bool is_half = x.value->type->element == type_float(call->cx, FLOAT_F16);
    if (dense && !dense->splat && (x.quantization ? value_rank(x.value) != 2 : is_half))
        return term(call->builder, expand_constant(call, dense, x.quantization));
    Term stored = term(call->builder, x.value);
    return term_widen(x.quantization ? real_values(stored, x.quantization) : stored);
}

const Rectifier *fused_rectifier(const Call *call)
{
    return &RECTIFIERS[word_attribute(call, "fused_activation_function", RECTIFIER_WORDS)];
}

void stored_range(const Quantization *quantization, const Rectifier *rectifier, double range[2])
{
    for (int i = 0; i < 2; i++) {
        double limit = (double)quantization->zero_points[0] +
                       roundf((float)(i ? rectifier->high : rectifier->low) / (float)quantization->scales[0]);
        range[i] = fmin(fmax(limit, (double)quantization->storage_min), (double)quantization->storage_max);
    }
}

Value *activate_stored(const Call *call, Value *x, const Quantization *quantization)
{
    double range[2];
    stored_range(quantization, fused_rectifier(call), range);
    bool idle = range[0] == (double)quantization->storage_min && range[1] == (double)quantization->storage_max;
    return idle ? x : term_clamp(term(call->builder, x), range[0], range[1]).value;
}

Value *store_steps(const Call *call, Term steps, const Quantization *quantization, bool activated)
{
    expect_scales_fit(call, quantization, value_shape(steps.value));
    double range[2], zero = (double)quantization->zero_points[0];
    stored_range(activated ? one_scale(call, quantization) : quantization,
                 activated ? fused_rectifier(call) : &RECTIFIERS[RECTIFY_NONE], range);
    if (quantization->axis >= 0) {
        steps = term_clamp(add(nearest_integer(steps), zero_points_like(steps, quantization)), range[0], range[1]);
    } else {
        /* Rounding before the zero point is added keeps the result the same with and without fused multiply-adds. */
        steps = nearest_integer(term_clamp(steps, range[0] - zero, range[1] - zero));
        steps = zero == 0 ? steps : add(steps, number(zero));
    }
    return build_convert(call->builder, steps.value, stored_element(call->cx, type_quantized(call->cx, quantization)));
}

Value *store_real(const Call *call, Term real, const Quantization *quantization)
{
    if (!quantization)
        return real.value;
    expect_scales_fit(call, quantization, value_shape(real.value));
    double *inverses = NEW_ARRAY(call->scratch, double, quantization->count);
    for (int i = 0; i < quantization->count; i++)
        inverses[i] = 1 / quantization->scales[i];
    real = term_cast_to(real, type_f32(call->cx));
    return store_steps(call, multiply(real, along_axis(real, quantization->axis, inverses, quantization->count)),
                       quantization, false);
}

static Value *lower_constant(Call *call)
{
    const Attribute *value = find_attribute(call, "value");
    const Type *type = type_with_element(call->cx, value->type, result_element(call, 0));
    EXPECT(call, value->bytes.at, "has no elements");
    return build_constant(call->builder, attribute_retyped(call->cx, value, type));
}

static Value *lower_dequantize(Call *call)
{
    return term_cast_to(real_term(call, stored_operand(call, 0)), result_element(call, 0)).value;
}

static Value *lower_quantize(Call *call)
{
    Stored x = stored_operand(call, 0);
    const Quantization *from = x.quantization, *to = result_quantization(call, 0);
    EXPECT(call, to, "gives %s; expected a quantized type", type_text(call->cx, result_element(call, 0)));
    if (!from || from->axis >= 0 || to->axis >= 0)
        return store_real(call, real_term(call, x), to);
    Term stored = term(call->builder, x.value);
    int64_t shift = to->zero_points[0] - from->zero_points[0];
    if (from->scales[0] == to->scales[0] && from->storage_min + shift >= to->storage_min &&
        from->storage_max + shift <= to->storage_max) {
        Term wide = term_cast_to(stored, type_i32(call->cx));
        return term_cast_to(add(wide, number((double)shift)), result_element(call, 0)).value;
    }
    Term steps = less_zero_points(stored, from, type_f32(call->cx));
    /* Ties are common between scales that differ by a power of two, and LiteRT rounds them away from zero. */
    steps = rounded_away(multiply(steps, number(from->scales[0] / to->scales[0])));
    return store_steps(call, steps, to, false);
}

/* A number for each block, in each element of the block. Blocks at the far ends may be cut short. */
static Term by_block(const Call *call, Value *numbers, Dims shape, Dims block)
{
    Builder *builder = call->builder;
    Dims counts = dims_new(call->scratch, shape.count), whole = dims_new(call->scratch, shape.count);
    Dims outer = dims_new(call->scratch, shape.count), split = dims_new(call->scratch, 2 * shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        int at = 2 * axis;
        outer.at[axis] = at;
        split.at[at] = counts.at[axis] = divide_up(shape.at[axis], block.at[axis]);
        split.at[at + 1] = min64(block.at[axis], shape.at[axis]);
        whole.at[axis] = split.at[at] * split.at[at + 1];
    }
    EXPECT(call, type_element_count(numbers->type) == dims_product(counts),
           "has %s scales or zero points for %s blocks", dims_text(call->scratch, value_shape(numbers)),
           dims_text(call->scratch, counts));
    numbers = build_convert(builder, build_reshape(builder, numbers, counts), type_f32(call->cx));
    numbers = build_reshape(builder, build_broadcast(builder, numbers, split, outer), whole);
    return term(builder, build_slice(builder, numbers, dims_new(call->scratch, shape.count), shape, NO_DIMS));
}

static Value *lower_blocks(Call *call)
{
    Dims shape = value_shape(operand_of_rank(call, 0, 0, MAX_RANK / 2)),
         block = integers_attribute(call, "block_shape");
    bool fits = block.count == shape.count;
    for (int axis = 0; axis < block.count; axis++)
        fits &= block.at[axis] > 0 && block.at[axis] <= INT32_MAX;
    EXPECT(call, fits, "cannot cut %s into blocks of %s", dims_text(call->scratch, shape),
           dims_text(call->scratch, block));
    Term steps = term_cast_to(term(call->builder, index_operand(call, 0)), type_f32(call->cx));
    if (optional_operand(call, 2))
        steps = subtract(steps, by_block(call, operand(call, 2), shape, block));
    return multiply(steps, by_block(call, float_operand(call, 1), shape, block)).value;
}

/* The reader has spread the tensor out already. */
static Value *lower_densify(Call *call)
{
    return operand(call, 0);
}

const Lowering CONVERSION_LOWERINGS[] = {
#include "dialect/array/conversions.def"
    {"tfl.blockwise_dequantize", lower_blocks},
    {"tfl.pseudo_qconst", lower_constant, TAKES_STORED},
    {NULL},
};
