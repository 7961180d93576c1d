/* Scales and zero points. Functions that give a type give a quantized element type. */
#pragma once

#include "ir/builder.h"

typedef struct {
    double low, high;
} RealRange;

typedef struct {
    int bits;
    bool is_unsigned;
    bool narrow;    /* the lowest integer is not used, so that the rest lie evenly round the middle */
    bool symmetric; /* the zero point is that middle: 0 if signed */
} IntegerFormat;

#define ACTIVATION_FORMAT(bits) ((IntegerFormat){bits, .symmetric = (bits) > 8})
#define WEIGHT_FORMAT(bits) ((IntegerFormat){bits, .narrow = true, .symmetric = true})

/* The finite range is widened to hold 0, then shifted so that 0 is exact. One that holds only 0 gets the scale 1. */
const Type *type_for_range(Context *cx, IntegerFormat format, const Type *expressed, RealRange range);
/* With a range for each entry along `axis`; -1 and one range for the whole tensor. */
const Type *type_for_ranges(Context *cx, IntegerFormat format, const Type *expressed, int axis, const RealRange *ranges,
                            int count);
/* Files hold scales as f32, so that is what integers must be chosen for. */
double storable_scale(double scale);
/* Fake quantization keeps the width of a range that lacks 0, and slides it there. */
RealRange slid_to_zero(RealRange range);
/* The reals that the lowest and highest integer stand for. */
RealRange quantized_range(const Quantization *quantization, int channel);

/* Of a dense float attribute, for each entry along `axis`, or one for -1. What is not finite is left out. */
RealRange *constant_ranges(Arena *arena, const Attribute *dense, int axis);
/* From those ranges. */
const Type *type_for_constant(Context *cx, IntegerFormat format, const Attribute *dense, int axis);
/* For what is added to the sums of a product of these two quantized types: their scales multiplied, in `bits` signed
 * bits. `axis` is the bias's own, and counts only if the weights have several scales. */
const Type *type_for_bias(Context *cx, const Type *input, const Type *weights, int bits, int axis);

/* Rounds halves to even and saturates, as uniform_quantize does. NaN becomes the zero point. */
int64_t quantize_number(const Quantization *quantization, int channel, double real);
/* The integers, in a dense attribute of the storage type, which is what a quantized constant holds. */
const Attribute *quantize_constant(Context *cx, const Attribute *dense, const Type *element);
/* A stablehlo.constant of those integers, with the quantized type. */
Value *build_quantized_constant(Builder *builder, const Attribute *stored, const Type *element);
Value *build_quantize(Builder *builder, Value *x, const Type *element);
Value *build_dequantize(Builder *builder, Value *x);

/* For a StableHLO op whose result elements are each one of its operands' elements, so that all can share one scale: how
 * many of the leading operands supply them. 0 for any other op. A select's condition counts, and is not a float. */
int scale_keeping_operands(const Op *op);
/* The quantized type in which such an op leaves the elements, or NULL if their scales would no longer lie on one axis.
 */
const Type *moved_element(Context *cx, const Op *op, const Type *element);
