/* Quantized forms of the array ops. An op that only moves elements runs on the stored integers; many have integer
 * arithmetic of their own; the rest run on real numbers, between a dequantization and a quantization that fuse with
 * them. */
#include "pass/tflite/lowerings.h"

bool is_quantized_call(const Call *call)
{
    return op_has_type(call->op, type_is_quantized);
}

void run_on_reals(Call *call)
{
    for (int i = 0; i < call->operands.count; i++)
        if (type_is_quantized(op_operand(call->op, i)->type))
            call->operands.at[i] = settled(call, real_term(call, stored_operand(call, i)).value);
    for (int i = 0; i < call->elements.count; i++)
        call->elements.at[i] = result_quantization(call, i) ? type_f32(call->cx) : call->elements.at[i];
    run_lowering(call);
    for (int i = 0; i < call->results.count && call->results.at[i]; i++)
        call->results.at[i] = store_real(call, term(call->builder, call->results.at[i]), result_quantization(call, i));
}

/* The fused activation is left to the caller. */
static void run_unactivated(Call *call)
{
    const Attribute *attributes = call->attributes;
    call->attributes = attribute_with_field(call->cx, attributes, "fused_activation_function", NULL);
    run_lowering(call);
    call->attributes = attributes;
}

static void run_on_stored(Call *call)
{
    const Quantization *result = result_quantization(call, 0);
    run_unactivated(call);
    if (result && call->lowering->flags & ACTIVATED)
        call->results.at[0] = activate_stored(call, call->results.at[0], result);
}

/* The ops that add elements add zeros, so they run on integers from which the zero point has been taken. That and the
 * way back may wrap round. */
static void run_around_zero(Call *call)
{
    Stored x = stored_operand(call, 0);
    if (!one_scale(call, x.quantization) || is_symmetric(x.quantization)) {
        run_lowering(call);
        return;
    }
    call->operands.at[0] = less_zero_points(term(call->builder, x.value), x.quantization, x.value->type->element).value;
    run_lowering(call);
    Term result = term(call->builder, call->results.at[0]);
    call->results.at[0] = add(result, zero_points_like(result, x.quantization)).value;
}

static void lower_pad(Call *call)
{
    Stored x = stored_operand(call, 0);
    double zero = one_scale(call, x.quantization) ? (double)x.quantization->zero_points[0] : 0;
    Values operands = VALUES(x.value, operand(call, 1), build_scalar(call->builder, x.value->type->element, zero));
    expect_unbounded(call, 0, -1);
    give_result(call, 0, lower_one_as(call, "tfl.padv2", operands, NULL));
}

static void lower_concatenation(Call *call)
{
    const Quantization *result = result_quantization(call, 0);
    for (int i = 0; i < call->operands.count; i++) {
        Stored part = stored_operand(call, i);
        if (result && part.quantization && part.quantization != result)
            call->operands.at[i] = store_real(call, real_term(call, part), result);
    }
    run_on_stored(call);
}

/* Wide enough for the sum of `count` stored elements, with or without their zero point. */
static const Type *sum_element(const Call *call, const Value *x, int64_t count)
{
    return type_integer(call->cx, count < (int64_t)INT32_MAX >> x->type->element->bits ? 32 : 64, SIGNLESS);
}

static void lower_sum_or_mean(Call *call)
{
    Stored x = stored_operand(call, 0);
    const Quantization *result = result_quantization(call, 0);
    if (call->bounds[0].size) {
        run_on_reals(call);
        return;
    }
    double scale = scale_of(call, x.quantization) / scale_of(call, result);
    int64_t count = 1;
    Dims shape = value_shape(x.value), axes = constant_integers(call, 1);
    for (int axis = 0; axis < shape.count; axis++)
        count *= dims_contain(axes, axis) || dims_contain(axes, axis - shape.count) ? shape.at[axis] : 1;
    Value *wide = build_convert(call->builder, x.value, sum_element(call, x.value, count));
    Term sums = term(call->builder, lower_one_as(call, "tfl.sum", VALUES(wide, operand(call, 1)), call->attributes));
    sums = subtract(sums, term_filled_integer(sums, count * x.quantization->zero_points[0]));
    scale /= call->op->kind == OP_TFL_MEAN ? (double)max64(count, 1) : 1;
    Term steps = multiply(term_cast_to(sums, type_f32(call->cx)), number(scale));
    give_result(call, 0, store_steps(call, steps, result, false));
}

/* A mean of stored integers has their scale. It is often a tie, which LiteRT rounds away from zero. */
static void give_mean(Call *call, Term mean, const Type *element)
{
    Value *rounded = term_cast_to(rounded_away(mean), element).value;
    give_result(call, 0, activate_stored(call, rounded, result_quantization(call, 0)));
}

static void lower_average_pool(Call *call)
{
    Value *x = operand_of_rank(call, 0, 4, 4);
    Window window = pool_window(call, value_shape(x));
    Value *wide = build_convert(call->builder, x, sum_element(call, x, dims_product(window.sizes)));
    Term sums = term_cast_to(term(call->builder, reduce_windows(call, OP_ADD, wide, window)), type_f32(call->cx));
    give_mean(call, per_element(call, sums, value_shape(x), window), x->type->element);
}

static void lower_interpolation(Call *call)
{
    const Type *element = operand(call, 0)->type->element;
    call->operands.at[0] = build_convert(call->builder, operand(call, 0), type_f32(call->cx));
    call->elements.at[0] = type_f32(call->cx);
    run_lowering(call);
    give_mean(call, term(call->builder, call->results.at[0]), element);
}

/* A table of integers with a result of floats: only the rows that are looked up are expanded. */
static void lower_embedding(Call *call)
{
    Stored table = stored_operand(call, 1);
    if (!table.quantization || result_quantization(call, 0)) {
        run_lowering(call);
        return;
    }
    Quantization quantization = *table.quantization;
    Value *indices = operand_of_rank(call, 0, 1, 1);
    call->elements.at[0] = table.value->type->element;
    run_lowering(call);
    Term rows = term(call->builder, call->results.at[0]);
    if (quantization.axis != 0) {
        call->results.at[0] = real_values(rows, &quantization).value;
        return;
    }
    Term like = term(call->builder, zeros_of(call, DIMS(quantization.count), type_f32(call->cx)));
    Term each[] = {zero_points_like(like, &quantization), along_axis(like, 0, quantization.scales, quantization.count)};
    for (int i = 0; i < COUNT_OF(each); i++)
        each[i].value =
            broadcast_along(call, take_along(call, each[i].value, 0, indices, 0), value_shape(rows.value), 0);
    call->results.at[0] = multiply(subtract(term_cast_to(rows, type_f32(call->cx)), each[0]), each[1]).value;
}

typedef struct {
    void (*lower)(Call *call);
    int quantized_operands; /* if any: it needs so many, and a quantized result, all narrow and of one scale */
} QuantizedForm;

static const QuantizedForm FORMS[OP_KIND_COUNT] = {
    [OP_TFL_ADD] = {lower_integer_sum, 2},
    [OP_TFL_AVERAGE_POOL_2D] = {lower_average_pool, 1},
    [OP_TFL_BITCAST] = {run_on_stored},
    [OP_TFL_CAST] = {run_on_stored},
    [OP_TFL_CONCATENATION] = {lower_concatenation},
    [OP_TFL_COS] = {lower_by_table, 1},
    [OP_TFL_ELU] = {lower_by_table, 1},
    [OP_TFL_EMBEDDING_LOOKUP] = {lower_embedding},
    [OP_TFL_EXP] = {lower_by_table, 1},
    [OP_TFL_GELU] = {lower_by_table, 1},
    [OP_TFL_HARD_SWISH] = {lower_by_table, 1},
    [OP_TFL_LEAKY_RELU] = {lower_integer_relu, 1},
    [OP_TFL_LOG] = {lower_by_table, 1},
    [OP_TFL_LOGISTIC] = {lower_by_table, 1},
    [OP_TFL_MATRIX_DIAG] = {run_around_zero},
    [OP_TFL_MAX_POOL_2D] = {run_on_stored},
    [OP_TFL_MEAN] = {lower_sum_or_mean, 1},
    [OP_TFL_MUL] = {lower_integer_product, 2},
    [OP_TFL_PAD] = {lower_pad},
    [OP_TFL_RELU] = {lower_integer_relu, 1},
    [OP_TFL_RELU6] = {lower_integer_relu, 1},
    [OP_TFL_RELU_0_TO_1] = {lower_integer_relu, 1},
    [OP_TFL_RELU_N1_TO_1] = {lower_integer_relu, 1},
    [OP_TFL_RESIZE_BILINEAR] = {lower_interpolation, 1},
    [OP_TFL_RSQRT] = {lower_by_table, 1},
    [OP_TFL_SIN] = {lower_by_table, 1},
    [OP_TFL_SOFTMAX] = {lower_integer_softmax, 1},
    [OP_TFL_SPACE_TO_BATCH_ND] = {run_around_zero},
    [OP_TFL_SQRT] = {lower_by_table, 1},
    [OP_TFL_SUB] = {lower_integer_sum, 2},
    [OP_TFL_SUM] = {lower_sum_or_mean, 1},
    [OP_TFL_TANH] = {lower_by_table, 1},
};

static bool is_narrow_activation(const Quantization *quantization)
{
    return quantization && quantization->axis < 0 && quantization->storage->bits <= 16;
}

static bool form_applies(const Call *call, const QuantizedForm *form)
{
    for (int i = 0; i < form->quantized_operands; i++)
        if (!is_narrow_activation(stored_operand(call, i).quantization) ||
            !is_narrow_activation(result_quantization(call, 0)))
            return false;
    return form->lower != NULL;
}

void lower_quantized(Call *call)
{
    const QuantizedForm *form = &FORMS[call->op->kind];
    EXPECT(call, is_tfl(call) || call->op->kind == OP_CALL || call->op->kind == OP_COMPOSITE,
           "has quantized types among tfl ops, which is not supported");
    if (form_applies(call, form))
        form->lower(call);
    else if (call->lowering->flags & MOVES)
        run_on_stored(call);
    else
        run_on_reals(call);
}
