/* What TensorFlow adds to the walk that lowers array ops. */
#pragma once

#include "pass/array/family.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

/* The walk's `user`. Strings and tables exist only while compiling: the value that stands for one is its key here. */
typedef struct {
    Map messages, tables, storage;
} Handles;

extern const Lowering MESSAGE_LOWERINGS[], MODULE_LOWERINGS[], TABLE_LOWERINGS[], UPDATE_LOWERINGS[];
#define TENSORFLOW_LOWERINGS                                                                                           \
    MESSAGE_LOWERINGS, MODULE_LOWERINGS, TABLE_LOWERINGS, UNIFORM_LOWERINGS, UPDATE_LOWERINGS, XLA_PRODUCT_LOWERINGS
