/* The versions of LiteRT's kernels. A runtime refuses a version that it lacks, so an op asks for no more than
 * it needs. */
#include "dialect/tfl/activation.h"
#include "format/tflite/writer.h"

/* What an op may have. The first bits say which type its data has. */
enum {
    I4 = 1 << 0,
    I8 = 1 << 1,
    U8 = 1 << 2,
    I16 = 1 << 3,
    I32 = 1 << 4,
    U32 = 1 << 5,
    I64 = 1 << 6,
    BOOLEAN = 1 << 7,
    F16 = 1 << 8,
    F32 = 1 << 9,
    COMPLEX = 1 << 10,
    OTHER = 1 << 11,
    PLAIN = 1 << 12, /* not quantized */
    PER_AXIS = 1 << 13,
    RANK_5 = 1 << 14, /* or more */
    RANK_6 = 1 << 15,
};

typedef struct {
    OpKind kind;
    int version;
    /* All that the op's data, the operand after that (its weights, mostly) and its result must have. */
    unsigned data, second, result;
    const char *attribute;       /* that must differ from its default */
    bool (*holds)(const Op *op); /* any further condition */
} Need;

static bool is_dilated(const Op *op)
{
    return op_integer(op, "dilation_h_factor", 1) != 1 || op_integer(op, "dilation_w_factor", 1) != 1;
}

static bool is_grouped(const Op *op)
{
    Dims input = value_shape(op_operand(op, 0)), weights = value_shape(op_operand(op, 1));
    return input.count == 4 && weights.count == 4 && input.at[3] != weights.at[3];
}

static bool has_bias(const Op *op)
{
    return !defined_by(op_operand(op, op->operands.count - 1), OP_TFL_NO_VALUE);
}

static bool has_short_bias(const Op *op)
{
    return type_element(op_operand(op, op->operands.count - 1)->type)->bits == 32;
}

static bool scales_up(const Op *op)
{
    const Value *values[] = {op_operand(op, 0), op_operand(op, 1), op_result(op)};
    double scales[3];
    for (int i = 0; i < 3; i++)
        scales[i] = type_is_quantized(values[i]->type) ? values[i]->type->element->quantization.scales[0] : 0;
    return scales[2] > 0 && scales[0] * scales[1] >= scales[2];
}

#define ASYMMETRIC .attribute = "asymmetric_quantize_inputs"
#define NEED(op, ...)                                                                                                  \
    {                                                                                                                  \
        OP_TFL_##op, __VA_ARGS__                                                                                       \
    }
/* Most kernels took int8 in version 2, and int16 in a later one. */
#define INT8(op) NEED(op, 2, I8)
#define INT8_INT16(op, version) INT8(op), NEED(op, version, I16)
#define HYBRID(op, version) NEED(op, version, F32, I8), NEED(op, (version) + 1, F32, I8, ASYMMETRIC)

/* clang-format off */
static const Need NEEDS[] = {
    INT8_INT16(ABS, 3), NEED(ABS, 2, U8), NEED(ABS, 4, I16 | PLAIN), NEED(ABS, 5, I32),
    INT8_INT16(ADD, 3), NEED(ADD, 4, I64), NEED(ADD, 5, I16 | PLAIN), NEED(ADD, 6, F16),
    INT8(ARG_MAX), NEED(ARG_MAX, 3, BOOLEAN),
    INT8(ARG_MIN), NEED(ARG_MIN, 3, BOOLEAN),
    INT8_INT16(AVERAGE_POOL_2D, 3),
    NEED(BASIC_LSTM, 2),
    INT8_INT16(BATCH_MATMUL, 3), NEED(BATCH_MATMUL, 4, F32, I8, ASYMMETRIC),
    INT8_INT16(BATCH_TO_SPACE_ND, 4),
    HYBRID(BIDIRECTIONAL_SEQUENCE_LSTM, 2),
    HYBRID(BIDIRECTIONAL_SEQUENCE_RNN, 2),
    NEED(BROADCAST_TO, 2), NEED(BROADCAST_TO, 3, I8), NEED(BROADCAST_TO, 3, I16),
    NEED(CAST, 2, U32), NEED(CAST, 2, .result = U32), NEED(CAST, 3, I8), NEED(CAST, 3, .result = I8),
    NEED(CAST, 5, F16), NEED(CAST, 5, .result = F16), NEED(CAST, 6, I4), NEED(CAST, 7, OTHER), NEED(CAST, 7, .result = OTHER),
    INT8_INT16(CONCATENATION, 3), NEED(CONCATENATION, 4, U32),
    NEED(CONV_2D, 2, F32, I8), NEED(CONV_2D, 3, I8), NEED(CONV_2D, 4, I16), NEED(CONV_2D, 5, F32, I8 | PER_AXIS),
    NEED(CONV_2D, 6, .holds = is_grouped), NEED(CONV_2D, 7, 0, I4), NEED(CONV_2D, 8, I16, .holds = has_short_bias),
    NEED(DEPTHWISE_CONV_2D, 2, .holds = is_dilated), NEED(DEPTHWISE_CONV_2D, 3, I8), NEED(DEPTHWISE_CONV_2D, 4, F32, I8),
    NEED(DEPTHWISE_CONV_2D, 5, I16), NEED(DEPTHWISE_CONV_2D, 6, F32, I8 | PER_AXIS), NEED(DEPTHWISE_CONV_2D, 7, 0, I4),
    INT8(DEPTH_TO_SPACE),
    INT8_INT16(DEQUANTIZE, 3), NEED(DEQUANTIZE, 3, F16), NEED(DEQUANTIZE, 5, PER_AXIS), NEED(DEQUANTIZE, 6, I4),
    NEED(DIV, 2, .result = RANK_5),
    NEED(DYNAMIC_UPDATE_SLICE, 3, F16), NEED(DYNAMIC_UPDATE_SLICE, 4, I16),
    NEED(EMBEDDING_LOOKUP, 4, 0, I4), NEED(EMBEDDING_LOOKUP, 4, 0, PER_AXIS),
    INT8_INT16(EQUAL, 5),
    INT8_INT16(EXP, 2),
    NEED(FAKE_QUANT, 2, .attribute = "narrow_range"),
    NEED(FILL, 2, BOOLEAN), NEED(FILL, 3, I8), NEED(FILL, 3, I16), NEED(FILL, 4, F16),
    NEED(FLOOR_DIV, 2, F32), NEED(FLOOR_DIV, 3, I8), NEED(FLOOR_DIV, 3, I16),
    INT8_INT16(FLOOR_MOD, 2),
    NEED(FULLY_CONNECTED, 3, F32, I8), NEED(FULLY_CONNECTED, 4, I8), NEED(FULLY_CONNECTED, 5, .attribute = "keep_num_dims"),
    NEED(FULLY_CONNECTED, 7, I16), NEED(FULLY_CONNECTED, 9, F32, I8, ASYMMETRIC), NEED(FULLY_CONNECTED, 10, 0, I4),
    NEED(FULLY_CONNECTED, 11, I16, .holds = has_short_bias), NEED(FULLY_CONNECTED, 12, F32, PER_AXIS),
    NEED(FULLY_CONNECTED, 13, I16, I4),
    INT8_INT16(GATHER, 4), NEED(GATHER, 3, BOOLEAN), NEED(GATHER, 5, .attribute = "batch_dims"), NEED(GATHER, 6, 0, I16),
    NEED(GATHER, 7, I4),
    NEED(GATHER_ND, 3, I16), NEED(GATHER_ND, 4, 0, I16), NEED(GATHER_ND, 5, BOOLEAN),
    INT8(GELU), NEED(GELU, 2, U8),
    INT8(GREATER),
    INT8_INT16(GREATER_EQUAL, 3),
    INT8(L2_NORMALIZATION),
    NEED(LEAKY_RELU, 2, I16),
    INT8_INT16(LESS, 3),
    INT8(LESS_EQUAL),
    INT8_INT16(LOG, 2),
    INT8_INT16(LOGISTIC, 3),
    INT8(LOG_SOFTMAX),
    HYBRID(LSTM, 3), NEED(LSTM, 5, I16),
    INT8_INT16(MAXIMUM, 4), NEED(MAXIMUM, 3, .result = RANK_5),
    INT8_INT16(MAX_POOL_2D, 3),
    INT8_INT16(MEAN, 3),
    INT8_INT16(MINIMUM, 4), NEED(MINIMUM, 3, .result = RANK_5),
    INT8_INT16(MIRROR_PAD, 3),
    INT8_INT16(MUL, 4), NEED(MUL, 3, .holds = scales_up), NEED(MUL, 5, I64), NEED(MUL, 6, COMPLEX),
    NEED(MUL, 7, I16 | PLAIN), NEED(MUL, 7, U32), NEED(MUL, 8, F16),
    INT8_INT16(NOT_EQUAL, 4),
    INT8_INT16(PACK, 3), NEED(PACK, 4, U32),
    INT8_INT16(PAD, 3), NEED(PAD, 4, RANK_5), NEED(PAD, 5, BOOLEAN),
    INT8_INT16(PADV2, 3), NEED(PADV2, 4, RANK_5), NEED(PADV2, 5, BOOLEAN),
    NEED(QUANTIZE, 2, .result = I16), NEED(QUANTIZE, 3, .result = PER_AXIS), NEED(QUANTIZE, 4, .result = I4),
    NEED(RANGE, 2, I64),
    INT8_INT16(REDUCE_MAX, 3),
    INT8_INT16(REDUCE_MIN, 3),
    INT8_INT16(REDUCE_PROD, 2),
    INT8_INT16(RELU, 3), NEED(RELU, 2, U8),
    INT8_INT16(RELU6, 3),
    INT8_INT16(RESIZE_BILINEAR, 4), NEED(RESIZE_BILINEAR, 3, .attribute = "half_pixel_centers"),
    INT8_INT16(RESIZE_NEAREST_NEIGHBOR, 4), NEED(RESIZE_NEAREST_NEIGHBOR, 3, .attribute = "half_pixel_centers"),
    NEED(RESIZE_NEAREST_NEIGHBOR, 3, .attribute = "align_corners"),
    NEED(REVERSE_V2, 2, BOOLEAN), NEED(REVERSE_V2, 3, I8),
    HYBRID(RNN, 2),
    INT8_INT16(RSQRT, 3),
    INT8(SELECT), NEED(SELECT, 3, RANK_5), NEED(SELECT, 4, U32),
    NEED(SELECT_V2, 2, U32),
    NEED(SIGN, 2, I32),
    INT8_INT16(SLICE, 4), NEED(SLICE, 5, RANK_5), NEED(SLICE, 6, U32),
    INT8_INT16(SOFTMAX, 3),
    INT8_INT16(SPACE_TO_BATCH_ND, 4),
    INT8(SPACE_TO_DEPTH),
    NEED(SPARSE_TO_DENSE, 2, I64), NEED(SPARSE_TO_DENSE, 3, I8), NEED(SPARSE_TO_DENSE, 3, U8),
    INT8_INT16(SPLIT, 4), NEED(SPLIT, 3, I32),
    INT8(SPLIT_V),
    INT8_INT16(SQRT, 2),
    INT8(SQUARED_DIFFERENCE),
    INT8(STRIDED_SLICE), NEED(STRIDED_SLICE, 3, BOOLEAN), NEED(STRIDED_SLICE, 4, RANK_5),
    NEED(STRIDED_SLICE, 6, .attribute = "ellipsis_mask"), NEED(STRIDED_SLICE, 6, .attribute = "new_axis_mask"),
    NEED(STRIDED_SLICE, 7, U32), NEED(STRIDED_SLICE, 8, .attribute = "offset"),
    INT8_INT16(SUB, 5), NEED(SUB, 3, .result = RANK_5), NEED(SUB, 4, I64),
    INT8(SUM),
    NEED(SVDF, 2, F32, I8), NEED(SVDF, 3, I8), NEED(SVDF, 4, F32, I8, ASYMMETRIC),
    INT8_INT16(TANH, 3),
    NEED(TILE, 3, I8),
    INT8_INT16(TOPK_V2, 3),
    INT8_INT16(TRANSPOSE, 5), NEED(TRANSPOSE, 3, BOOLEAN), NEED(TRANSPOSE, 4, RANK_5), NEED(TRANSPOSE, 6, RANK_6),
    INT8(TRANSPOSE_CONV), NEED(TRANSPOSE_CONV, 3, .holds = has_bias), NEED(TRANSPOSE_CONV, 4, .holds = is_activated),
    NEED(TRANSPOSE_CONV, 5, .result = I16, .holds = has_short_bias),
    HYBRID(UNIDIRECTIONAL_SEQUENCE_LSTM, 2), NEED(UNIDIRECTIONAL_SEQUENCE_LSTM, 5, I16),
    NEED(UNIDIRECTIONAL_SEQUENCE_LSTM, 4, .attribute = "diagonal_recurrent_tensors"),
    HYBRID(UNIDIRECTIONAL_SEQUENCE_RNN, 2),
    INT8_INT16(UNPACK, 4), NEED(UNPACK, 2, U8), NEED(UNPACK, 3, BOOLEAN), NEED(UNPACK, 5, F16),
    NEED(WHERE, 2, F32), NEED(WHERE, 2, I8), NEED(WHERE, 2, U8), NEED(WHERE, 2, I32), NEED(WHERE, 2, I64),
};
/* clang-format on */

static unsigned element_bit(const Type *type)
{
    bool is_unsigned = type_is_unsigned(type);
    if (type->kind == TYPE_FLOAT)
        return type->float_kind == FLOAT_F32 ? F32 : type->float_kind == FLOAT_BF16 ? OTHER : F16;
    switch (type->kind == TYPE_INTEGER ? type->bits : 0) {
    case 1: return BOOLEAN;
    case 4: return I4;
    case 8: return is_unsigned ? U8 : I8;
    case 16: return is_unsigned ? OTHER : I16;
    case 32: return is_unsigned ? U32 : I32;
    case 64: return I64;
    default: return type->kind == TYPE_COMPLEX ? COMPLEX : OTHER;
    }
}

static unsigned properties(Values values, int index)
{
    if (index >= values.count)
        return 0;
    const Type *type = values.at[index]->type, *element = type_element(type);
    unsigned ranks = (type->shape.count >= 5 ? RANK_5 : 0) | (type->shape.count >= 6 ? RANK_6 : 0);
    if (element->kind != TYPE_QUANTIZED)
        return ranks | PLAIN | element_bit(element);
    return ranks | element_bit(element->quantization.storage) | (element->quantization.count > 1 ? PER_AXIS : 0);
}

/* Which operand holds the data, if the first is an axis, a shape, a condition or the like. */
static int data_operand(const Op *op)
{
    switch (op->kind) {
    case OP_TFL_FILL:
    case OP_TFL_SELECT:
    case OP_TFL_SELECT_V2:
    case OP_TFL_SPLIT:
    case OP_TFL_TRANSPOSE_CONV: return 1;
    case OP_TFL_SPARSE_TO_DENSE: return 2;
    default: return 0;
    }
}

int lowest_version(const Op *op)
{
    int first = data_operand(op), version = 1;
    /* An LSTM may lack the weights of its input gate. */
    int second = first + 1 + (first + 2 < op->operands.count && defined_by(op_operand(op, first + 1), OP_TFL_NO_VALUE));
    for (const Need *need = NEEDS; need < NEEDS + COUNT_OF(NEEDS); need++) {
        if ((int)need->kind != op->kind)
            continue;
        unsigned missing = (need->data & ~properties(op->operands, first)) |
                           (need->second & ~properties(op->operands, second)) |
                           (need->result & ~properties(op->results, 0));
        if (!missing && (!need->attribute || op_integer(op, need->attribute, 0)) && (!need->holds || need->holds(op)))
            version = (int)max64(version, need->version);
    }
    return version;
}
