/* Arithmetic on the integers that a quantized tensor stores. */
#pragma once

#include "pass/lower/formula.h"

/* A tensor like `like` of one number, or of one for each entry along `axis`. */
Term along_axis(Term like, int axis, const double *numbers, int count);
Term zero_points_like(Term like, const Quantization *quantization);
/* Whether all zero points are 0. */
bool is_symmetric(const Quantization *quantization);
/* `element` must hold the differences. */
Term less_zero_points(Term stored, const Quantization *quantization, const Type *element);
/* In the expressed type. */
Term real_values(Term stored, const Quantization *quantization);
/* The axis of a dot_general's or convolution's result that `axis` of its weights becomes; -1 if it is summed over. */
int product_axis(Arena *arena, const Op *product, int axis);
/* Whether the type is an i32 that counts in steps of these sizes along `axis`, as far as an f32 tells them apart. */
bool accumulates_steps(const Type *element, int axis, const double *scales, int count);
