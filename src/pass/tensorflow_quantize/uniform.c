/* The tf.Uniform* ops take scales and zero points as operands, where StableHLO has them in types. Between two such ops
 * a tensor is plain integers, so each is bitcast on its way in and out. */
#include <math.h>
#include <string.h>

#include "dialect/stablehlo/attributes.h"
#include "ir/type_limits.h"
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/static_form.h"
#include "pass/quantize/parameters.h"
#include "pass/tensorflow/build.h"
#include "pass/tensorflow_quantize/numbers.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

/* How one operand or the result is quantized. */
typedef struct {
    const char *prefix; /* of its attributes; NULL for a tensor of floats */
    int scales;         /* the operand that holds them, before that of the zero points */
} Port;

typedef struct {
    OpKind from, to;
    int count; /* of the operands that are data */
    Port operands[3], result;
} UniformOp;

#define ALL_QUANTIZED                                                                                                  \
    2, {{"lhs_", 2}, {"rhs_", 4}},                                                                                     \
    {                                                                                                                  \
        "output_", 6                                                                                                   \
    }
#define HYBRID                                                                                                         \
    2,                                                                                                                 \
    {                                                                                                                  \
        {NULL},                                                                                                        \
        {                                                                                                              \
            "rhs_", 2                                                                                                  \
        }                                                                                                              \
    }
static const UniformOp UNIFORM_OPS[] = {
    {OP_TF_UNIFORM_DEQUANTIZE, OP_UNIFORM_DEQUANTIZE, 1, {{"", 1}}},
    {OP_TF_UNIFORM_QUANTIZE, OP_UNIFORM_QUANTIZE, 1, {{NULL}}, {"", 1}},
    {OP_TF_UNIFORM_REQUANTIZE, OP_UNIFORM_QUANTIZE, 1, {{"input_", 1}}, {"output_", 3}},
    {OP_TF_UNIFORM_QUANTIZED_ADD, OP_CHLO_BROADCAST_ADD, ALL_QUANTIZED},
    {OP_TF_UNIFORM_QUANTIZED_CLIP, OP_CHLO_BROADCAST_MAXIMUM, 3, {{"", 3}, {"", 3}, {"", 3}}, {"", 3}},
    {OP_TF_UNIFORM_QUANTIZED_CONVOLUTION, OP_CONVOLUTION, ALL_QUANTIZED},
    {OP_TF_UNIFORM_QUANTIZED_CONVOLUTION_HYBRID, OP_CONVOLUTION, HYBRID},
    {OP_TF_UNIFORM_QUANTIZED_DOT, OP_DOT, ALL_QUANTIZED},
    {OP_TF_UNIFORM_QUANTIZED_DOT_HYBRID, OP_DOT, HYBRID},
};

static const UniformOp *uniform_op(const Op *op)
{
    for (int i = 0; i < COUNT_OF(UNIFORM_OPS); i++)
        if ((int)UNIFORM_OPS[i].from == op->kind)
            return &UNIFORM_OPS[i];
    return NULL;
}

typedef struct {
    Builder *builder;
    const Op *op;
    Values operands; /* the op's own, or what they were lowered to */
} Conversion;

#define REFUSE(conversion, ...) op_error((conversion)->builder->cx, (conversion)->op, __VA_ARGS__)

static int64_t port_integer(const Conversion *conversion, Port port, const char *name, int64_t otherwise)
{
    const char *whole = arena_format(conversion->builder->scratch, "%squantization_%s", port.prefix, name);
    return op_integer(conversion->op, whole, otherwise);
}

/* `axis_shift` is how many axes a broadcast has put before the tensor's own. */
static Status port_element(const Conversion *conversion, Port port, const Type *tensor, int axis_shift,
                           const Type **element)
{
    Builder *builder = conversion->builder;
    const Attribute *scales = known_elements(conversion->operands.at[port.scales]);
    const Attribute *zero_points = known_elements(conversion->operands.at[port.scales + 1]);
    if (!scales || !zero_points || !type_is_float(scales->type) || !type_is_integer(zero_points->type))
        return REFUSE(conversion, "needs constant scales and zero points");
    if (!type_is_integer(tensor) || tensor->element->bits > 32)
        return REFUSE(conversion, "has a tensor of type %s; expected integers", type_text(builder->cx, tensor));
    int64_t count = type_element_count(scales->type), axis = port_integer(conversion, port, "axis", -1);
    axis = scales->type->shape.count == 0 || axis < 0 ? -1 : axis + axis_shift;
    int64_t size = axis < 0 ? 1 : axis < tensor->shape.count ? tensor->shape.at[axis] : -1;
    if (!count || count > LARGEST_STEP || count != type_element_count(zero_points->type) ||
        (size != DYNAMIC && size != count))
        return REFUSE(conversion, "needs one scale and zero point, or one for each entry along its quantized axis");

    IntegerFormat format = {tensor->element->bits, type_is_unsigned(tensor)};
    Quantization quantization =
        type_for_range(builder->cx, format, scales->type->element, (RealRange){0, 1})->quantization;
    quantization.storage_min =
        max64(quantization.storage_min, port_integer(conversion, port, "min_val", quantization.storage_min));
    quantization.storage_max =
        min64(quantization.storage_max, port_integer(conversion, port, "max_val", quantization.storage_max));
    quantization.axis = (int)axis;
    quantization.count = (int)count;
    quantization.zero_points = attribute_integers(builder->scratch, zero_points).at;
    double *numbers = NEW_ARRAY(builder->scratch, double, count);
    quantization.scales = numbers;
    for (int i = 0; i < quantization.count; i++) {
        numbers[i] = attribute_float_at(scales, i);
        if (!(numbers[i] > 0) || !isfinite(numbers[i]) || quantization.storage_min >= quantization.storage_max ||
            quantization.zero_points[i] < quantization.storage_min ||
            quantization.zero_points[i] > quantization.storage_max)
            return REFUSE(conversion, "needs positive scales, and zero points within the range of its integers");
    }
    const char *fault = quantization_fault(&quantization);
    if (fault)
        return REFUSE(conversion, "stands for a quantized type that %s", fault);
    *element = type_quantized(builder->cx, &quantization);
    return STATUS_OK;
}

static Status quantize_operand(const Conversion *conversion, Port port, Value **x)
{
    Builder *builder = conversion->builder;
    Dims whole = value_shape(conversion->operands.at[0]);
    int shift = whole.count - value_rank(*x), kind = conversion->op->kind;
    /* CHLO's own broadcast would leave the scales on the axis of the old number. */
    bool spreads = (kind == OP_TF_UNIFORM_QUANTIZED_ADD || kind == OP_TF_UNIFORM_QUANTIZED_CLIP) && shift > 0 &&
                   value_rank(conversion->operands.at[port.scales]) > 0;
    if (spreads) {
        Dims axes = dims_range(builder->scratch, shift, value_rank(*x));
        *x = build_broadcast_to(builder, *x, shape_of(builder, conversion->operands.at[0]), axes);
        TRY(refine_results(builder->cx, builder->scratch, (*x)->op));
    }
    const Type *element;
    TRY(port_element(conversion, port, (*x)->type, spreads && kind == OP_TF_UNIFORM_QUANTIZED_ADD ? shift : 0,
                     &element));
    const Attribute *stored = known_elements(*x);
    *x = stored ? build_quantized_constant(builder, stored, element) : build_bitcast(builder, *x, element);
    return STATUS_OK;
}

static Dims steps_of(const Conversion *conversion, const char *name, int count)
{
    Dims steps = attribute_integers(conversion->builder->scratch, op_attribute(conversion->op, name));
    return steps.count ? steps : dims_filled(conversion->builder->scratch, count, 1);
}

static bool is_step(Dims steps, int count, int index)
{
    return steps.count == count && steps.at[index] >= 1 && steps.at[index] <= LARGEST_STEP;
}

static Status pad_to_same_size(const Conversion *conversion, ConvolutionDimensions *conv, int index)
{
    Dims input = value_shape(conversion->operands.at[0]), kernel = value_shape(conversion->operands.at[1]);
    Window *window = &conv->window;
    int count = window->low.count;
    if (conv->input_spatial.count != count || conv->kernel_spatial.count != count ||
        (uint64_t)conv->input_spatial.at[index] >= (uint64_t)input.count ||
        (uint64_t)conv->kernel_spatial.at[index] >= (uint64_t)kernel.count || !is_step(window->strides, count, index) ||
        !is_step(window->base_dilations, count, index) || !is_step(window->window_dilations, count, index))
        return REFUSE(conversion, "has a window that does not fit its operands");
    int64_t size = input.at[conv->input_spatial.at[index]], span = kernel.at[conv->kernel_spatial.at[index]];
    if (size == DYNAMIC || span == DYNAMIC || max64(size, span) > INT32_MAX)
        return REFUSE(conversion, "needs static spatial sizes for SAME padding");
    int64_t total = same_padding((size - 1) * window->base_dilations.at[index] + 1, span, window->strides.at[index],
                                 window->window_dilations.at[index]);
    window->low.at[index] = total / 2;
    window->high.at[index] = total - total / 2;
    return STATUS_OK;
}

static Status uniform_convolution_attributes(const Conversion *conversion, const Attribute **attributes)
{
    const Op *op = conversion->op;
    Arena *arena = conversion->builder->scratch;
    int count = (int)max64(value_rank(conversion->operands.at[0]) - 2, 0);
    Dims spatial = dims_range(arena, 2, count); /* without numbers, features come first */
    ConvolutionDimensions conv = {0,
                                  1,
                                  1,
                                  0,
                                  0,
                                  1,
                                  spatial,
                                  spatial,
                                  spatial,
                                  op_integer(op, "feature_group_count", 1),
                                  op_integer(op, "batch_group_count", 1)};
    const Attribute *numbers = op_attribute(op, "dimension_numbers");
    if (numbers && numbers->bytes.size && !read_convolution_numbers(arena, NUMBERS_OF_UNIFORM, numbers->bytes, &conv))
        return REFUSE(conversion, "has damaged 'dimension_numbers'");
    conv.window = (Window){.strides = steps_of(conversion, "window_strides", count),
                           .low = dims_new(arena, count),
                           .high = dims_new(arena, count),
                           .base_dilations = steps_of(conversion, "lhs_dilation", count),
                           .window_dilations = steps_of(conversion, "rhs_dilation", count)};
    Dims amounts = attribute_integers(arena, op_attribute(op, "explicit_padding"));
    const char *padding = op_string(op, "padding");
    bool is_explicit = strcmp(padding, "EXPLICIT") == 0, is_same = strcmp(padding, "SAME") == 0;
    if (is_explicit ? amounts.count != 2 * count : !is_same && strcmp(padding, "VALID") != 0)
        return REFUSE(conversion, "needs the padding VALID, SAME, or EXPLICIT with two amounts for each spatial axis");
    for (int i = 0; is_explicit && i < amounts.count; i++)
        (i % 2 ? conv.window.high : conv.window.low).at[i / 2] = amounts.at[i];
    for (int i = 0; is_same && i < count; i++)
        TRY(pad_to_same_size(conversion, &conv, i));
    *attributes = convolution_attributes(conversion->builder->cx, &conv);
    return STATUS_OK;
}

static Status build_checked(const Conversion *conversion, OpKind kind, Values operands, const Type *type,
                            Value **result)
{
    Builder *builder = conversion->builder;
    const Attribute *attributes = NULL;
    int ranks[2] = {value_rank(operands.at[0]), value_rank(operands.at[operands.count - 1])};
    int fewest = (int)min64(ranks[0], ranks[1]);
    if (kind == OP_CONVOLUTION) {
        TRY(uniform_convolution_attributes(conversion, &attributes));
    } else if (kind != OP_DOT && fewest && ranks[0] != ranks[1]) {
        Dims trailing = dims_range(builder->scratch, max64(ranks[0], ranks[1]) - fewest, fewest);
        attributes =
            attribute_dictionary(builder->cx, FIELDS({"broadcast_dimensions", attribute_dims(builder->cx, trailing)}));
    }
    *result = build_value(builder, kind, operands, type, attributes);
    return refine_results(builder->cx, builder->scratch, (*result)->op);
}

/* `type` is the result's, of which the sizes may be unknown; the result may know more of them. */
static Status convert_uniform(const Conversion *conversion, const Type *type, Value **result)
{
    const UniformOp *row = uniform_op(conversion->op);
    Builder *builder = conversion->builder;
    Values data = values_copy(builder, values_range(conversion->operands, 0, row->count));
    for (int i = 0; i < data.count; i++)
        if (row->operands[i].prefix)
            TRY(quantize_operand(conversion, row->operands[i], &data.at[i]));
    const Type *element = type->element;
    if (row->result.prefix)
        TRY(port_element(conversion, row->result, type, 0, &element));
    const Type *quantized = type_with_element(builder->cx, type, element);
    TRY(build_checked(conversion, row->to, values_range(data, 0, (int)min64(data.count, 2)), quantized, result));
    if (data.count == 3)
        TRY(build_checked(conversion, OP_CHLO_BROADCAST_MINIMUM, VALUES(*result, data.at[2]), quantized, result));
    *result = build_bitcast(builder, *result, type->element);
    return STATUS_OK;
}

static bool lacks_rank(const Type *type)
{
    return type->kind != TYPE_TENSOR || type->unranked;
}

static Status convert_in_place(void *editor, Op *op)
{
    if (!uniform_op(op))
        return STATUS_OK;
    Builder builder = builder_before(editor, op);
    Value *result;
    if (op_has_type(op, lacks_rank))
        return op_error(builder.cx, op, "needs tensors of known rank");
    TRY(convert_uniform(&(Conversion){&builder, op, op->operands}, op_result(op)->type, &result));
    result->type = op_result(op)->type;
    replace_with_casts(editor, op, VALUES(result));
    return STATUS_OK;
}

Status convert_uniform_ops(Context *cx, Op *module, const char *options)
{
    module->is_mhlo |= !op_holds(module, op_is_stablehlo);
    TRY(store_quantized_integers(cx, module, options));
    return edit_each_op(cx, module, options, convert_in_place);
}

static Value *lower_uniform(Call *call)
{
    const UniformOp *row = uniform_op(call->op);
    int rank = value_rank(operand(call, 0));
    for (int i = 1; i < row->count; i++)
        rank = (int)max64(rank, value_rank(operand(call, i)));
    if (row->to == OP_DOT)
        rank = (int)max64(value_rank(operand(call, 0)) + value_rank(operand(call, 1)) - 2, 0);
    const Type *open = type_tensor(call->cx, dims_filled(call->scratch, rank, DYNAMIC), result_element(call, 0));
    Value *result = NULL;
    must(call, convert_uniform(&(Conversion){call->builder, call->op, call->operands}, open, &result));
    return result;
}

const Lowering UNIFORM_LOWERINGS[] = {
#include "dialect/array/uniform.def"
    {NULL},
};
