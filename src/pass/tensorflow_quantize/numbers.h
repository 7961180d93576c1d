/* The protocol buffers in which TensorFlow's attributes say which axis is which. */
#pragma once

#include "dialect/stablehlo/dimensions.h"

/* XLA's ConvolutionDimensionNumbers, and the tf.UniformQuantized* ops' message of the same fields. */
typedef enum { NUMBERS_OF_XLA, NUMBERS_OF_UNIFORM } NumbersMessage;

/* These fill in the axes alone, without checking them against any tensor. False if the message is damaged. */
bool read_convolution_numbers(Arena *arena, NumbersMessage message, Bytes bytes, ConvolutionDimensions *conv);
bool read_dot_numbers(Arena *arena, Bytes bytes, DotDimensions *dot);

/* XLA's messages, as string attributes. */
const Attribute *convolution_numbers(Context *cx, Arena *arena, const ConvolutionDimensions *conv);
const Attribute *dot_numbers(Context *cx, Arena *arena, const DotDimensions *dot);
/* Those of a tf.XlaConvV2 or tf.XlaDotV2 with such a message. */
const Attribute *xla_product_attributes(Context *cx, const Attribute *numbers);
