/* The table of LiteRT's quantized kernels. */

#include "ir/type_limits.h"
#include "pass/general/match.h"
#include "pass/to_tflite/quantization.h"
#include "pass/to_tflite/to_tflite.h"

enum {
    BYTES = TAKES_UINT8 | TAKES_INT8,
    SIGNED_TYPES = TAKES_INT8 | TAKES_INT16,
    ALL_TYPES = BYTES | TAKES_INT16,
    MOVES = SHARES_SCALE | PICKS_ELEMENTS,
    COMPARES = SHARES_SCALE | GIVES_PLAIN,
    LAYER = ALL_TYPES | HAS_WEIGHTS | PER_CHANNEL,
};

static const QuantizedKernel KERNELS[OP_KIND_COUNT] = {
    [OP_TFL_BATCH_MATMUL] = {SIGNED_TYPES | HAS_WEIGHTS | HAS_HYBRID},
    [OP_TFL_CONV_2D] = {LAYER | TAKES_INT4_WEIGHTS | HAS_HYBRID},
    [OP_TFL_DEPTHWISE_CONV_2D] = {LAYER | TAKES_INT4_WEIGHTS | HAS_HYBRID},
    [OP_TFL_FULLY_CONNECTED] = {LAYER | TAKES_INT4_WEIGHTS | HAS_HYBRID},
    [OP_TFL_TRANSPOSE_CONV] = {LAYER},

    [OP_TFL_LOGISTIC] = {ALL_TYPES, {256, -128}, {32768, 0}},
    [OP_TFL_SOFTMAX] = {ALL_TYPES, {256, -128}, {32768, 0}},
    [OP_TFL_TANH] = {ALL_TYPES, {128, 0}, {32768, 0}},
    [OP_TFL_LOG_SOFTMAX] = {BYTES, {16, 127}},
    [OP_TFL_L2_NORMALIZATION] = {BYTES, {128, 0}},

    [OP_TFL_ABS] = {SIGNED_TYPES},
    [OP_TFL_ADD] = {ALL_TYPES},
    [OP_TFL_DIV] = {TAKES_UINT8},
    [OP_TFL_ELU] = {TAKES_INT8},
    [OP_TFL_EXP] = {SIGNED_TYPES},
    [OP_TFL_GELU] = {BYTES},
    [OP_TFL_HARD_SWISH] = {BYTES},
    [OP_TFL_LEAKY_RELU] = {ALL_TYPES},
    [OP_TFL_LOG] = {SIGNED_TYPES},
    [OP_TFL_MEAN] = {ALL_TYPES},
    [OP_TFL_MUL] = {ALL_TYPES},
    [OP_TFL_PRELU] = {BYTES},
    [OP_TFL_RELU] = {ALL_TYPES},
    [OP_TFL_RELU6] = {ALL_TYPES},
    [OP_TFL_RELU_0_TO_1] = {BYTES},
    [OP_TFL_RELU_N1_TO_1] = {BYTES},
    [OP_TFL_RSQRT] = {SIGNED_TYPES},
    [OP_TFL_SQRT] = {SIGNED_TYPES},
    [OP_TFL_SQUARED_DIFFERENCE] = {TAKES_INT8},
    [OP_TFL_SUB] = {ALL_TYPES},
    [OP_TFL_SUM] = {ALL_TYPES},

    [OP_TFL_AVERAGE_POOL_2D] = {ALL_TYPES | SHARES_SCALE},
    [OP_TFL_RESIZE_BILINEAR] = {ALL_TYPES | SHARES_SCALE},

    [OP_TFL_ARG_MAX] = {BYTES | COMPARES},
    [OP_TFL_ARG_MIN] = {BYTES | COMPARES},

    [OP_TFL_BATCH_TO_SPACE_ND] = {ALL_TYPES | MOVES},
    [OP_TFL_BROADCAST_TO] = {ALL_TYPES | MOVES},
    [OP_TFL_CONCATENATION] = {ALL_TYPES | MOVES},
    [OP_TFL_DEPTH_TO_SPACE] = {BYTES | MOVES},
    [OP_TFL_DYNAMIC_UPDATE_SLICE] = {SIGNED_TYPES | MOVES},
    [OP_TFL_EXPAND_DIMS] = {ALL_TYPES | MOVES},
    [OP_TFL_GATHER] = {ALL_TYPES | MOVES},
    [OP_TFL_GATHER_ND] = {ALL_TYPES | MOVES},
    [OP_TFL_MAXIMUM] = {ALL_TYPES | MOVES},
    [OP_TFL_MAX_POOL_2D] = {ALL_TYPES | MOVES},
    [OP_TFL_MINIMUM] = {ALL_TYPES | MOVES},
    [OP_TFL_MIRROR_PAD] = {ALL_TYPES | MOVES},
    [OP_TFL_PACK] = {ALL_TYPES | MOVES},
    [OP_TFL_PAD] = {ALL_TYPES | MOVES},
    [OP_TFL_PADV2] = {ALL_TYPES | MOVES},
    [OP_TFL_REDUCE_MAX] = {ALL_TYPES | MOVES},
    [OP_TFL_REDUCE_MIN] = {ALL_TYPES | MOVES},
    [OP_TFL_RESHAPE] = {ALL_TYPES | MOVES},
    [OP_TFL_RESIZE_NEAREST_NEIGHBOR] = {ALL_TYPES | MOVES},
    [OP_TFL_REVERSE_V2] = {ALL_TYPES | MOVES},
    [OP_TFL_SELECT] = {ALL_TYPES | MOVES},
    [OP_TFL_SELECT_V2] = {ALL_TYPES | MOVES},
    [OP_TFL_SLICE] = {ALL_TYPES | MOVES},
    [OP_TFL_SPACE_TO_BATCH_ND] = {ALL_TYPES | MOVES},
    [OP_TFL_SPACE_TO_DEPTH] = {BYTES | MOVES},
    [OP_TFL_SPLIT] = {ALL_TYPES | MOVES},
    [OP_TFL_SPLIT_V] = {ALL_TYPES | MOVES},
    [OP_TFL_SQUEEZE] = {ALL_TYPES | MOVES},
    [OP_TFL_STRIDED_SLICE] = {ALL_TYPES | MOVES},
    [OP_TFL_TILE] = {BYTES | MOVES},
    [OP_TFL_TRANSPOSE] = {ALL_TYPES | MOVES},
    [OP_TFL_UNPACK] = {ALL_TYPES | MOVES},
};

const QuantizedKernel *quantized_kernel(int kind)
{
    return &KERNELS[kind];
}

static OpKind fold_kind(const Op *op)
{
    bool is_window = op->kind == OP_REDUCE_WINDOW;
    switch (combiner_kind(op_body(op, 0))) {
    case OP_ADD: return is_window ? OP_UNREGISTERED : OP_TFL_SUM;
    case OP_MAXIMUM: return is_window ? OP_TFL_MAX_POOL_2D : OP_TFL_REDUCE_MAX;
    case OP_MINIMUM: return is_window ? OP_UNREGISTERED : OP_TFL_REDUCE_MIN;
    default: return OP_UNREGISTERED;
    }
}

const QuantizedKernel *quantized_kernel_for(const Op *op)
{
    static const uint16_t KINDS[OP_KIND_COUNT] = {
        [OP_ABS] = OP_TFL_ABS,
        [OP_ADD] = OP_TFL_ADD,
        [OP_BROADCAST_IN_DIM] = OP_TFL_BROADCAST_TO,
        [OP_CONCATENATE] = OP_TFL_CONCATENATION,
        [OP_CONVOLUTION] = OP_TFL_CONV_2D,
        [OP_DIVIDE] = OP_TFL_DIV,
        [OP_DOT_GENERAL] = OP_TFL_FULLY_CONNECTED,
        [OP_DYNAMIC_SLICE] = OP_TFL_SLICE,
        [OP_DYNAMIC_UPDATE_SLICE] = OP_TFL_DYNAMIC_UPDATE_SLICE,
        [OP_EXPONENTIAL] = OP_TFL_EXP,
        [OP_GATHER] = OP_TFL_GATHER,
        [OP_LOG] = OP_TFL_LOG,
        [OP_LOGISTIC] = OP_TFL_LOGISTIC,
        [OP_MAXIMUM] = OP_TFL_MAXIMUM,
        [OP_MINIMUM] = OP_TFL_MINIMUM,
        [OP_MULTIPLY] = OP_TFL_MUL,
        [OP_PAD] = OP_TFL_PADV2,
        [OP_RESHAPE] = OP_TFL_RESHAPE,
        [OP_REVERSE] = OP_TFL_REVERSE_V2,
        [OP_RSQRT] = OP_TFL_RSQRT,
        [OP_SELECT] = OP_TFL_SELECT_V2,
        [OP_SLICE] = OP_TFL_STRIDED_SLICE,
        [OP_SQRT] = OP_TFL_SQRT,
        [OP_SUBTRACT] = OP_TFL_SUB,
        [OP_TANH] = OP_TFL_TANH,
        [OP_TRANSPOSE] = OP_TFL_TRANSPOSE,
    };
    if (op->kind == OP_COMPOSITE)
        return &KERNELS[composite_tfl_kind(op)];
    return &KERNELS[op->kind == OP_REDUCE || op->kind == OP_REDUCE_WINDOW ? fold_kind(op) : KINDS[op->kind]];
}

bool kernel_takes(const QuantizedKernel *kernel, const Type *element)
{
    if (element->kind != TYPE_QUANTIZED || element->quantization.axis >= 0)
        return false;
    bool is_unsigned = type_is_unsigned(element->quantization.storage);
    if (element->bits == 8)
        return kernel->traits & (is_unsigned ? TAKES_UINT8 : TAKES_INT8);
    return element->bits == 16 && !is_unsigned && element->quantization.zero_points[0] == 0 &&
           kernel->traits & TAKES_INT16;
}

const Type *fixed_result_element(Context *cx, const QuantizedKernel *kernel, const Type *operand)
{
    FixedScale fixed = operand->bits == 8 ? kernel->int8 : kernel->int16;
    if (fixed.steps == 0)
        return NULL;
    Quantization quantization = operand->quantization;
    storage_range(quantization.storage, &quantization.storage_min, &quantization.storage_max);
    quantization.scales = &(double){1.0 / fixed.steps};
    quantization.zero_points = &(int64_t){fixed.zero_point + (type_is_unsigned(quantization.storage) ? 128 : 0)};
    return type_quantized(cx, &quantization);
}
