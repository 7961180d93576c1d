#include "dialect/tfl/activation.h"

#include <math.h>
#include <string.h>

const Rectifier RECTIFIERS[RECTIFIER_COUNT] = {
    [RECTIFY_NONE] = {-INFINITY, INFINITY, OP_UNREGISTERED, "NONE"},
    [RECTIFY_POSITIVE] = {0, INFINITY, OP_TFL_RELU, "RELU"},
    [RECTIFY_SIX] = {0, 6, OP_TFL_RELU6, "RELU6"},
    [RECTIFY_SYMMETRIC] = {-1, 1, OP_TFL_RELU_N1_TO_1, "RELU_N1_TO_1"},
    [RECTIFY_UNIT] = {0, 1, OP_TFL_RELU_0_TO_1},
};

bool is_activated(const Op *op)
{
    const char *activation = op_string(op, "fused_activation_function");
    return *activation && strcmp(activation, "NONE") != 0;
}

const Rectifier *rectifier_between(double low, double high)
{
    for (int i = RECTIFY_POSITIVE; i < RECTIFIER_COUNT; i++)
        if (low == RECTIFIERS[i].low && high == RECTIFIERS[i].high)
            return &RECTIFIERS[i];
    return NULL;
}
