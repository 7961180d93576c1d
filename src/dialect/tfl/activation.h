/* The activations that only clip, as ops of their own and fused into others. */
#pragma once

#include "dialect/ops.h"

typedef struct {
    double low, high;
    OpKind kind;
    const char *fused; /* as a fused_activation_function; NULL if there is only the op */
} Rectifier;

typedef enum {
    RECTIFY_NONE,
    RECTIFY_POSITIVE,
    RECTIFY_SIX,
    RECTIFY_SYMMETRIC,
    RECTIFY_UNIT,
    RECTIFIER_COUNT
} RectifierId;
extern const Rectifier RECTIFIERS[RECTIFIER_COUNT];
/* Of those that can be fused, in their order. */
#define RECTIFIER_WORDS "NONE|RELU|RELU6|RELU_N1_TO_1"

bool is_activated(const Op *op);
/* The one that clips to these ends, or NULL. */
const Rectifier *rectifier_between(double low, double high);
