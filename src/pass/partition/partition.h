/* Splitting a model in the tfl dialect between LiteRT's CPU kernels and its GPU delegate: annotate_devices, then
 * assign_devices, then raise_target_subgraphs. */
#pragma once

#include "dialect/tfl/devices.h"
#include "pass/general/editor.h"

typedef enum { DEVICE_CPU, DEVICE_GPU, DEVICE_COUNT } Device;

/* As attributes spell them. */
extern const char *const DEVICE_NAMES[DEVICE_COUNT];

/* annotate.c */
/* A constant, an absent operand, or weights that are dequantized: what a device has before the model runs. */
bool is_known_before_running(const Value *value);
/* Whether annotate_devices has listed the device on the op. */
bool device_supports(Device device, const Op *op);

/* gpu_delegate.c */
/* Why the delegate does not take the op, to follow "it"; NULL if it does. */
const char *gpu_obstacle(Context *cx, const Op *op);

/* cost.c. These are estimates, in nanoseconds. */
int64_t op_cost(const Op *op, Device device);
/* Of copying a tensor from one device to the other. */
int64_t transfer_cost(const Type *type);
