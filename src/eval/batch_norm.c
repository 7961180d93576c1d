/* Batch normalization and its gradient, computed in double. */
#include <math.h>

#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"

typedef struct {
    Elements operands[5], results[3];
    int64_t features, stride; /* of the feature axis */
    int64_t size;             /* the number of elements that each feature has */
    double epsilon;
} Batch;

static Batch batch_new(Step *step)
{
    int64_t axis = op_integer(step->op, "feature_index", 0);
    Batch batch = {.features = array_shape(step->operands[0]).at[axis],
                   .stride = array_view(step, step->operands[0]).strides.at[axis],
                   .epsilon = attribute_float_value(op_attribute(step->op, "epsilon"))};
    batch.size = batch.features ? array_count(step->operands[0]) / batch.features : 0;
    for (int i = 0; i < step->op->operands.count; i++)
        batch.operands[i] = elements_of(step->operands[i]);
    for (int i = 0; i < step->op->results.count; i++)
        batch.results[i] = elements_new(step, &step->results[i]);
    return batch;
}

/* Of a feature's element number i. */
static int64_t position_of(const Batch *batch, int64_t feature, int64_t i)
{
    return (i / batch->stride * batch->features + feature) * batch->stride + i % batch->stride;
}

static double operand_at(const Batch *batch, int operand, int64_t position)
{
    return elements_get(&batch->operands[operand], position).real;
}

static void set_result(const Batch *batch, int result, int64_t position, double value)
{
    elements_set(&batch->results[result], position, (Scalar){.real = value});
}

/* The operands begin with the input, the scale and the offset. */
static void normalize(const Batch *batch, int64_t feature, double mean, double variance)
{
    double scale = operand_at(batch, 1, feature) / sqrt(variance + batch->epsilon),
           offset = operand_at(batch, 2, feature);
    for (int64_t i = 0; i < batch->size; i++) {
        int64_t position = position_of(batch, feature, i);
        set_result(batch, 0, position, (operand_at(batch, 0, position) - mean) * scale + offset);
    }
}

Status eval_batch_norm_inference(Step *step)
{
    Batch batch = batch_new(step);
    for (int64_t feature = 0; feature < batch.features; feature++)
        normalize(&batch, feature, operand_at(&batch, 3, feature), operand_at(&batch, 4, feature));
    return STATUS_OK;
}

Status eval_batch_norm_training(Step *step)
{
    Batch batch = batch_new(step);
    for (int64_t feature = 0; feature < batch.features; feature++) {
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < batch.size; i++)
            sum += operand_at(&batch, 0, position_of(&batch, feature, i));
        double mean = sum / (double)batch.size;
        for (int64_t i = 0; i < batch.size; i++)
            squares += pow(operand_at(&batch, 0, position_of(&batch, feature, i)) - mean, 2);
        double variance = squares / (double)batch.size;
        normalize(&batch, feature, mean, variance);
        set_result(&batch, 1, feature, mean);
        set_result(&batch, 2, feature, variance);
    }
    return STATUS_OK;
}

Status eval_batch_norm_grad(Step *step)
{
    enum { INPUT, SCALE, MEAN, VARIANCE, GRADIENT };
    Batch batch = batch_new(step);
    for (int64_t feature = 0; feature < batch.features; feature++) {
        double mean = operand_at(&batch, MEAN, feature);
        double deviation = sqrt(operand_at(&batch, VARIANCE, feature) + batch.epsilon);
        double offset_gradient = 0, scale_gradient = 0;
        for (int64_t i = 0; i < batch.size; i++) {
            int64_t position = position_of(&batch, feature, i);
            double gradient = operand_at(&batch, GRADIENT, position);
            offset_gradient += gradient;
            scale_gradient += gradient * (operand_at(&batch, INPUT, position) - mean) / deviation;
        }
        for (int64_t i = 0; i < batch.size; i++) {
            int64_t position = position_of(&batch, feature, i);
            double normalized = (operand_at(&batch, INPUT, position) - mean) / deviation;
            double shared = (offset_gradient + scale_gradient * normalized) / (double)batch.size;
            double gradient = operand_at(&batch, GRADIENT, position) - shared;
            set_result(&batch, 0, position, gradient * operand_at(&batch, SCALE, feature) / deviation);
        }
        set_result(&batch, 1, feature, scale_gradient);
        set_result(&batch, 2, feature, offset_gradient);
    }
    return STATUS_OK;
}
