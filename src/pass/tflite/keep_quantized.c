/* The lowering for a model that will be written out again: a quantized op becomes its float form between
 * uniform_dequantize and uniform_quantize, so that its scales survive. Recurrent ops keep only those of weights. */
#include <math.h>

#include "ir/rewriter.h"
#include "ir/type_limits.h"
#include "pass/general/match.h"
#include "pass/quantize/parameters.h"
#include "pass/tflite/lowerings.h"

/* As the walk holds it, with narrow integers in bytes. */
static const Type *held_element(const Call *call, const Quantization *quantization)
{
    Quantization held = *quantization;
    held.storage = stored_element(call->cx, type_quantized(call->cx, quantization));
    return type_quantized(call->cx, &held);
}

Value *kept_as_real(const Call *call, Value *stored, const Quantization *quantization)
{
    Context *cx = call->cx;
    const Attribute *dense = known_elements(stored);
    if (!dense)
        return build_dequantize(call->builder, build_bitcast(call->builder, stored, held_element(call, quantization)));
    const Type *type = type_with_element(cx, dense->type, quantization->storage);
    dense = attribute_retyped(cx, dense, type);
    return build_dequantize(call->builder,
                            build_quantized_constant(call->builder, dense, type_quantized(cx, quantization)));
}

static Value *quantized(const Call *call, Value *real, const Quantization *quantization)
{
    const Type *element = held_element(call, quantization);
    real = build_convert(call->builder, real, quantization->expressed);
    return build_bitcast(call->builder, build_quantize(call->builder, real, element), element->quantization.storage);
}

static bool is_layer(const Op *op)
{
    return op->kind == OP_TFL_CONV_2D || op->kind == OP_TFL_DEPTHWISE_CONV_2D || op->kind == OP_TFL_FULLY_CONNECTED ||
           op->kind == OP_TFL_TRANSPOSE_CONV || op->kind == OP_TFL_BATCH_MATMUL;
}

static Value *integer_bias(const Call *call)
{
    Value *bias = call->op->kind == OP_TFL_BATCH_MATMUL ? NULL : optional_stored(call, call->operands.count - 1).value;
    return bias && type_is_integer(bias->type) ? bias : NULL;
}

/* Shuffled weights, and a bias that no quantized constant can hold, are left to the integer arithmetic. */
static bool is_plain_layer(const Call *call)
{
    const Value *bias = integer_bias(call);
    Dims numbers = bias ? attribute_integers(call->scratch, known_elements(bias)) : NO_DIMS;
    for (int i = 0; i < numbers.count; i++)
        if (numbers.at[i] < INT32_MIN || numbers.at[i] > INT32_MAX)
            return false;
    return (!bias || (numbers.count && value_rank(bias) == 1)) &&
           !word_attribute(call, "weights_format", "DEFAULT|SHUFFLED4x16INT8");
}

/* An integer bias is in the units of the sums, whatever its type says. */
static void make_bias_real(Call *call)
{
    const Type *input = op_operand(call->op, call->op->kind == OP_TFL_TRANSPOSE_CONV ? 2 : 0)->type;
    const Type *weights = op_operand(call->op, 1)->type;
    const Value *bias = integer_bias(call);
    if (!bias || !type_is_quantized(input) || !type_is_quantized(weights))
        return;
    const Quantization *sums = &type_for_bias(call->cx, input, weights, 32, 0)->quantization;
    Dims numbers = attribute_integers(call->scratch, known_elements(bias));
    EXPECT(call, sums->axis < 0 || numbers.count == sums->count, "has %d biases for %d channels", numbers.count,
           sums->count);
    call->operands.at[call->operands.count - 1] =
        kept_as_real(call, build_integers(call->builder, numbers, sums->storage), sums);
}

/* LiteRT copies the integers of such an op, so they take on the result's scale. */
static bool copies_integers(const Call *call)
{
    return call->lowering->flags & MOVES && call->op->kind != OP_TFL_CONCATENATION && result_quantization(call, 0);
}

static bool has_float_form(const Call *call)
{
    const Op *op = call->op;
    if (op->kind == OP_TFL_QUANTIZE || op->kind == OP_TFL_DEQUANTIZE)
        return true;
    if (is_layer(op))
        return is_plain_layer(call);
    if (!is_tfl(call) || op->region_count || call->lowering->flags & TAKES_STORED || op->kind == OP_TFL_CAST ||
        op->kind == OP_TFL_BITCAST || op->kind == OP_TFL_SHAPE || op->kind == OP_TFL_RANK)
        return false;
    if (!(call->lowering->flags & MOVES))
        return true;
    bool takes_quantized = values_have_type(op->operands, type_is_quantized);
    const Quantization *result = result_quantization(call, 0);
    return result ? takes_quantized && result->axis < 0 : op->kind == OP_TFL_EMBEDDING_LOOKUP;
}

static void lower_in_floats(Call *call)
{
    if (is_layer(call->op)) {
        make_bias_real(call);
        call->lowering = shared_lowering(call, call->op->name);
    }
    for (int i = 0; i < call->operands.count; i++) {
        if (!type_is_quantized(op_operand(call->op, i)->type) || type_is_float(call->operands.at[i]->type))
            continue;
        Stored x = stored_operand(call, i);
        const Quantization *result = result_quantization(call, 0);
        bool adopts = copies_integers(call) && result->storage == x.quantization->storage;
        call->operands.at[i] = kept_as_real(call, x.value, adopts ? result : x.quantization);
    }
    for (int i = 0; i < call->elements.count; i++)
        call->elements.at[i] = result_quantization(call, i) ? type_f32(call->cx) : call->elements.at[i];
    if (call->op->kind == OP_TFL_QUANTIZE || call->op->kind == OP_TFL_DEQUANTIZE)
        give_result(call, 0, build_convert(call->builder, operand(call, 0), result_element(call, 0)));
    else
        run_lowering(call);
    for (int i = 0; i < call->results.count && call->results.at[i]; i++)
        if (result_quantization(call, i))
            call->results.at[i] = quantized(call, call->results.at[i], result_quantization(call, i));
}

/* Symmetric blocks along the last axis become rows with a scale each. */
static bool lower_blocks_as_rows(Call *call)
{
    const Attribute *integers = known_elements(operand(call, 0)), *scales = known_elements(operand(call, 1));
    Dims block = integers_attribute(call, "block_shape"), shape = value_shape(operand(call, 0));
    if (!integers || integers->splat || !scales || !type_is_float(scales->type) || optional_operand(call, 2) ||
        !type_is_integer(integers->type) || integers->type->element->bits > 8 || shape.count != 2 || block.count != 2 ||
        block.at[0] != 1 || block.at[1] < 1 || shape.at[1] % block.at[1] != 0)
        return false;
    int64_t count = dims_product(shape) / block.at[1];
    if (count == 0 || count > INT32_MAX || type_element_count(scales->type) != count)
        return false;
    double *numbers = NEW_ARRAY(call->scratch, double, count);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = attribute_float_at(scales, i);
        if (!(numbers[i] > 0) || isinf(numbers[i]))
            return false;
    }
    Quantization quantization = {op_operand(call->op, 0)->type->element, type_f32(call->cx), .count = (int)count,
                                 .scales = numbers, .zero_points = dims_new(call->scratch, (int)count).at};
    storage_range(quantization.storage, &quantization.storage_min, &quantization.storage_max);
    const Type *rows = tensor_of(call, DIMS(count, block.at[1]), integers->type->element);
    Value *stored = build_constant(call->builder, attribute_dense(call->cx, rows, integers->bytes.at));
    give_result(call, 0, build_reshape(call->builder, kept_as_real(call, stored, &quantization), shape));
    return true;
}

bool lower_keeping_quantized(Call *call)
{
    if (call->op->kind == OP_TFL_BLOCKWISE_DEQUANTIZE)
        return lower_blocks_as_rows(call);
    /* A tfl.dequantize may widen f16 weights. */
    if (call->op->kind != OP_TFL_DEQUANTIZE && !(is_quantized_call(call) && has_float_form(call)))
        return false;
    lower_in_floats(call);
    return true;
}

static Value *cancel_bitcasts(Rewriter *rewriter, Op *op)
{
    (void)rewriter;
    const Op *inner = defined_by(op_operand(op, 0), OP_BITCAST_CONVERT);
    return inner && op_operand(inner, 0)->type == op_result(op)->type ? op_operand(inner, 0) : NULL;
}

static bool stores(const Value *value, const Type *declared)
{
    return type_is_quantized(declared) && type_element(declared)->quantization.storage == type_element(value->type);
}

Status restore_quantized_ports(Context *cx, Op *function, const Type *declared, Types arguments)
{
    static const Pattern pattern = {OP_BITCAST_CONVERT, cancel_bitcasts};
    Block *body = op_body(function, 0);
    Builder builder = {cx, cx->arena};
    builder_move_before(&builder, body->first);
    for (int i = 0; i < arguments.count; i++) {
        Value *argument = body->arguments.at[i];
        if (!stores(argument, declared->members.at[i]))
            continue;
        const Type *storage = argument->type->element;
        argument->type = arguments.at[i] = type_with_element(cx, argument->type, declared->members.at[i]->element);
        Value *stored = build_bitcast(&builder, argument, storage);
        value_replace_uses_except(argument, stored, stored->op);
    }
    builder_move_before(&builder, body->last);
    Values results = body->last->operands;
    for (int i = 0; i < results.count; i++)
        if (stores(results.at[i], declared->results.at[i]))
            op_set_operand(body->last, i, build_bitcast(&builder, results.at[i], declared->results.at[i]->element));
    const Type *type = type_function(cx, arguments, values_types(cx->arena, results));
    op_set_attribute(cx, function, "function_type", attribute_type(cx, type));
    return apply_patterns(cx, function, &pattern, 1, NULL);
}
