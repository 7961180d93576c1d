/* The attributes that place a tfl op on a device. Those of "tac" are spelled as in TensorFlow Lite. */
#pragma once

#define SUPPORTED_DEVICES "tensel.devices" /* a list of strings */
#define ASSIGNED_DEVICE "tac.device"
#define INFERENCE_TYPE "tac.inference_type"
