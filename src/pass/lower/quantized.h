/* Arithmetic on the integers that a quantized tensor stores. */
#pragma once

#include "pass/lower/formula.h"

/* A tensor like `like` of one number, or of one for each entry along `axis`. */
Term along_axis(Term like, int axis, const double *numbers, int count);
Term zero_points_like(Term like, const Quantization *q);
/* Whether all zero points are 0. */
bool is_symmetric(const Quantization *q);
/* `element` must hold the differences. */
Term less_zero_points(Term stored, const Quantization *q, const Type *element);
/* In the expressed type. */
Term real_values(Term stored, const Quantization *q);
