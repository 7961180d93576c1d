/* The cost model. Its rates are round figures for a phone, not measurements; only their ratios matter. */
#include <math.h>

#include "pass/partition/partition.h"

static const struct {
    double start;                                   /* nanoseconds for each op */
    double float_products, byte_products, elements; /* in a nanosecond */
} RATES[DEVICE_COUNT] = {
    [DEVICE_CPU] = {1000, 10, 30, 1},
    [DEVICE_GPU] = {10000, 100, 100, 8},
};

/* A transfer waits for the other device to finish. */
enum { TRANSFER_START = 200000, TRANSFER_BYTES_PER_NANOSECOND = 2 };

/* An open dimension counts as 1. */
static double estimated_elements(Dims shape)
{
    double count = 1;
    for (int i = 0; i < shape.count; i++)
        count *= shape.at[i] == DYNAMIC ? 1 : (double)shape.at[i];
    return count;
}

/* Bounded, so that the costs of a whole model can be added up. */
static int64_t whole_nanoseconds(double time)
{
    return (int64_t)fmin(time, 1e11);
}

/* The weights, but for the axis that has the op's outputs or inputs. */
static double weights_per(const Op *op, int axis)
{
    Dims shape = value_shape(op_operand(op, 1));
    return axis < shape.count && shape.at[axis] > 0 ? estimated_elements(shape) / (double)shape.at[axis] : 0;
}

static double product_count(const Op *op)
{
    double results = op->results.count ? estimated_elements(value_shape(op_result(op))) : 0;
    switch (op->kind) {
    case OP_TFL_CONV_2D:
    case OP_TFL_FULLY_CONNECTED: return results * weights_per(op, 0);
    case OP_TFL_DEPTHWISE_CONV_2D: return results * weights_per(op, 3);
    case OP_TFL_TRANSPOSE_CONV: return estimated_elements(value_shape(op_operand(op, 2))) * weights_per(op, 3);
    case OP_TFL_BATCH_MATMUL: {
        Dims left = value_shape(op_operand(op, 0));
        int summed = left.count - (op_integer(op, "adj_x", 0) ? 2 : 1);
        return summed < 0 ? 0 : results * estimated_elements((Dims){left.at + summed, 1});
    }
    default: return 0;
    }
}

/* Of the largest tensor that it reads or writes, weights apart. */
static double moved_elements(const Op *op)
{
    double most = 0;
    for (int i = 0; i < op->operands.count + op->results.count; i++) {
        const Value *value = i < op->operands.count ? op_operand(op, i) : op->results.at[i - op->operands.count];
        most = is_known_before_running(value) ? most : fmax(most, estimated_elements(value_shape(value)));
    }
    return most;
}

int64_t op_cost(const Op *op, Device device)
{
    bool on_bytes = op->operands.count > 1 && type_is_quantized(op_operand(op, 1)->type);
    double products = product_count(op) / (on_bytes ? RATES[device].byte_products : RATES[device].float_products);
    return whole_nanoseconds(RATES[device].start + products + moved_elements(op) / RATES[device].elements);
}

int64_t transfer_cost(const Type *type)
{
    double bytes = estimated_elements(type->shape) * (double)divide_up(type_element(type)->bits, 8);
    return whole_nanoseconds(TRANSFER_START + bytes / TRANSFER_BYTES_PER_NANOSECOND);
}
