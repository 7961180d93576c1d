/* The ops that LiteRT's GPU delegate takes, and its limits. */
#include <string.h>

#include "ir/spelling.h"
#include "pass/partition/partition.h"

enum { MOST_RANK = 4 };

typedef enum {
    SUPPORTED = 1 << 0,
    ONE_INPUT = 1 << 1,    /* the operands after the first are constants */
    OF_IMAGES = 1 << 2,    /* its first operand has rank 3 or 4 */
    BROADCASTS = 1 << 3,   /* but only one of its two operands */
    ON_BOOLEANS = 1 << 4,  /* as well as on floats */
    ON_INTEGERS = 1 << 5,  /* of 32 bits, likewise */
    CONSTANT_LAST = 1 << 6 /* a bias, or sizes */
} GpuTrait;

typedef struct {
    unsigned traits;
    const char *(*obstacle)(const Op *op); /* any further limit */
} GpuOp;

static const char *depthwise_obstacle(const Op *op)
{
    Dims input = value_shape(op_operand(op, 0)), output = value_shape(op_result(op));
    bool multiplies = input.count == 4 && output.count == 4 && input.at[3] != output.at[3];
    return multiplies && input.at[3] != 1 ? "multiplies the depth of an input of several channels" : NULL;
}

static const char *dense_obstacle(const Op *op)
{
    return is_known_before_running(op_operand(op, 0)) ? "has a constant input" : NULL;
}

static const char *gather_obstacle(const Op *op)
{
    if (is_known_before_running(op_operand(op, 0)))
        return "gathers from a constant";
    return value_rank(op_operand(op, 1)) != 1 ? "has indices that are not a vector" : NULL;
}

static const char *mirror_obstacle(const Op *op)
{
    return strcmp(op_string(op, "mode"), "SYMMETRIC") == 0 ? "repeats the edge" : NULL;
}

static const char *select_obstacle(const Op *op)
{
    for (int i = 1; i < op->operands.count; i++) {
        const Type *type = op_operand(op, i)->type;
        if (type_is_bool(type))
            return "chooses between booleans";
        if (!dims_equal(type->shape, value_shape(op_result(op))) &&
            (type->shape.count > 1 || type_element_count(type) > 1))
            return "broadcasts a choice that is not a scalar";
    }
    return NULL;
}

static const char *slice_obstacle(const Op *op)
{
    bool reshapes = op_integer(op, "ellipsis_mask", 0) || op_integer(op, "new_axis_mask", 0) ||
                    op_integer(op, "shrink_axis_mask", 0);
    return reshapes ? "adds, drops or skips axes" : NULL;
}

static const char *softmax_obstacle(const Op *op)
{
    const Attribute *beta = op_attribute(op, "beta");
    return beta && attribute_float_value(beta) != 1 ? "has a beta other than 1" : NULL;
}

enum {
    UNARY = SUPPORTED | ONE_INPUT,
    BINARY = SUPPORTED | BROADCASTS,
    COMPARISON = BINARY | ON_BOOLEANS,
    LAYER = SUPPORTED | CONSTANT_LAST,
};

static const GpuOp GPU_OPS[OP_KIND_COUNT] = {
    [OP_TFL_ABS] = {UNARY},
    [OP_TFL_ADD] = {BINARY},
    [OP_TFL_ADD_N] = {SUPPORTED},
    [OP_TFL_AVERAGE_POOL_2D] = {UNARY},
    [OP_TFL_BATCH_MATMUL] = {SUPPORTED},
    [OP_TFL_CAST] = {UNARY | ON_BOOLEANS | ON_INTEGERS},
    [OP_TFL_CEIL] = {UNARY},
    [OP_TFL_CONCATENATION] = {SUPPORTED},
    [OP_TFL_CONV_2D] = {LAYER},
    [OP_TFL_COS] = {UNARY},
    [OP_TFL_CUMSUM] = {UNARY},
    [OP_TFL_DEPTHWISE_CONV_2D] = {LAYER, depthwise_obstacle},
    [OP_TFL_DEPTH_TO_SPACE] = {UNARY},
    [OP_TFL_DEQUANTIZE] = {UNARY},
    [OP_TFL_DIV] = {BINARY},
    [OP_TFL_ELU] = {UNARY},
    [OP_TFL_EQUAL] = {COMPARISON},
    [OP_TFL_EXP] = {UNARY},
    [OP_TFL_FLOOR] = {UNARY},
    [OP_TFL_FLOOR_DIV] = {BINARY},
    [OP_TFL_FLOOR_MOD] = {BINARY},
    [OP_TFL_FULLY_CONNECTED] = {LAYER, dense_obstacle},
    [OP_TFL_GATHER] = {SUPPORTED | ON_INTEGERS, gather_obstacle},
    [OP_TFL_GELU] = {UNARY},
    [OP_TFL_GREATER] = {COMPARISON},
    [OP_TFL_GREATER_EQUAL] = {COMPARISON},
    [OP_TFL_HARD_SWISH] = {UNARY},
    [OP_TFL_LEAKY_RELU] = {UNARY},
    [OP_TFL_LESS] = {COMPARISON},
    [OP_TFL_LESS_EQUAL] = {COMPARISON},
    [OP_TFL_LOG] = {UNARY},
    [OP_TFL_LOGICAL_AND] = {COMPARISON},
    [OP_TFL_LOGISTIC] = {UNARY},
    [OP_TFL_MAXIMUM] = {BINARY},
    [OP_TFL_MAX_POOL_2D] = {UNARY},
    [OP_TFL_MEAN] = {UNARY},
    [OP_TFL_MINIMUM] = {BINARY},
    [OP_TFL_MIRROR_PAD] = {UNARY | OF_IMAGES, mirror_obstacle},
    [OP_TFL_MUL] = {BINARY},
    [OP_TFL_NEG] = {UNARY},
    [OP_TFL_NOT_EQUAL] = {COMPARISON},
    [OP_TFL_PACK] = {SUPPORTED},
    [OP_TFL_PAD] = {UNARY | OF_IMAGES},
    [OP_TFL_PADV2] = {UNARY | OF_IMAGES},
    [OP_TFL_POW] = {BINARY},
    [OP_TFL_PRELU] = {UNARY},
    [OP_TFL_QUANTIZE] = {UNARY},
    [OP_TFL_REDUCE_MAX] = {UNARY},
    [OP_TFL_REDUCE_MIN] = {UNARY},
    [OP_TFL_REDUCE_PROD] = {UNARY},
    [OP_TFL_RELU] = {UNARY},
    [OP_TFL_RELU6] = {UNARY},
    [OP_TFL_RELU_N1_TO_1] = {UNARY},
    [OP_TFL_RESHAPE] = {UNARY},
    [OP_TFL_RESIZE_BILINEAR] = {UNARY},
    [OP_TFL_RESIZE_NEAREST_NEIGHBOR] = {UNARY},
    [OP_TFL_RSQRT] = {UNARY},
    [OP_TFL_SELECT] = {SUPPORTED | ON_BOOLEANS, select_obstacle},
    [OP_TFL_SELECT_V2] = {SUPPORTED | ON_BOOLEANS, select_obstacle},
    [OP_TFL_SIGN] = {UNARY},
    [OP_TFL_SIN] = {UNARY},
    [OP_TFL_SLICE] = {UNARY | OF_IMAGES},
    [OP_TFL_SOFTMAX] = {UNARY, softmax_obstacle},
    [OP_TFL_SPACE_TO_DEPTH] = {UNARY},
    [OP_TFL_SPLIT] = {SUPPORTED},
    [OP_TFL_SPLIT_V] = {UNARY},
    [OP_TFL_SQRT] = {UNARY},
    [OP_TFL_SQUARE] = {UNARY},
    [OP_TFL_SQUARED_DIFFERENCE] = {BINARY},
    [OP_TFL_STRIDED_SLICE] = {UNARY | OF_IMAGES, slice_obstacle},
    [OP_TFL_SUB] = {BINARY},
    [OP_TFL_SUM] = {UNARY},
    [OP_TFL_TANH] = {UNARY},
    [OP_TFL_TILE] = {UNARY},
    [OP_TFL_TRANSPOSE] = {UNARY},
    [OP_TFL_TRANSPOSE_CONV] = {SUPPORTED},
    [OP_TFL_UNPACK] = {UNARY},
};

/* The delegate runs 8-bit models in floats. */
static bool takes_element(unsigned traits, const Type *element)
{
    if (element->kind == TYPE_FLOAT)
        return element->float_kind == FLOAT_F32 || element->float_kind == FLOAT_F16;
    if (element->kind == TYPE_QUANTIZED)
        return element->bits == 8;
    return type_is_bool(element) ? traits & ON_BOOLEANS
                                 : traits & ON_INTEGERS && type_is_integer(element) && element->bits == 32;
}

static const char *tensor_obstacle(Context *cx, unsigned traits, Values values)
{
    for (int i = 0; i < values.count; i++) {
        const Type *type = values.at[i]->type;
        if (is_known_before_running(values.at[i]))
            continue;
        if (!type_is_static(type))
            return "has a tensor whose shape is open";
        if (type->shape.count > MOST_RANK)
            return arena_format(cx->arena, "has a tensor of rank %d; the limit is %d", type->shape.count, MOST_RANK);
        if (!takes_element(traits, type->element)) {
            const Type *stored = type_is_quantized(type) ? type->element->quantization.storage : type->element;
            return arena_format(cx->arena, "works on %s", type_text(cx, stored));
        }
    }
    return NULL;
}

static bool broadcasts_both(const Op *op)
{
    int64_t count = type_element_count(op_result(op)->type);
    return type_element_count(op_operand(op, 0)->type) < count && type_element_count(op_operand(op, 1)->type) < count;
}

const char *gpu_obstacle(Context *cx, const Op *op)
{
    const GpuOp *row = &GPU_OPS[op->kind];
    if (!row->traits)
        return "has no kernel there";
    const char *obstacle = tensor_obstacle(cx, row->traits, op->operands);
    obstacle = obstacle ? obstacle : tensor_obstacle(cx, row->traits, op->results);
    if (obstacle)
        return obstacle;
    int first_constant = row->traits & ONE_INPUT ? 1 : op->operands.count - (row->traits & CONSTANT_LAST ? 1 : 0);
    for (int i = first_constant; i < op->operands.count; i++)
        if (!is_known_before_running(op_operand(op, i)))
            return arena_format(cx->arena, "has an operand %d that is not constant", i);
    if (row->traits & OF_IMAGES && value_rank(op_operand(op, 0)) < 3)
        return "has an input of rank below 3";
    if (row->traits & BROADCASTS && broadcasts_both(op))
        return "broadcasts both its operands";
    return row->obstacle ? row->obstacle(op) : NULL;
}
