/* Complex arithmetic as formulas on real and imaginary parts. Branch cuts follow the sign of zero, as in C. */
#pragma once

#include "pass/lower/real_math.h"

typedef struct {
    Term real, imaginary;
} ComplexTerm;

/* A real tensor has zeros as its imaginary part. */
ComplexTerm complex_parts(Builder *builder, Value *z);
Value *complex_join(ComplexTerm z);

/* Orders by real part, then by imaginary part. */
Term complex_compare(const char *direction, ComplexTerm z, ComplexTerm w);

typedef ComplexTerm ComplexUnary(ComplexTerm z);
typedef ComplexTerm ComplexBinary(ComplexTerm z, ComplexTerm w);

ComplexBinary complex_multiply, complex_divide, complex_power, complex_atan2, complex_maximum, complex_minimum;
ComplexUnary complex_conjugate, complex_square, complex_sign, complex_sqrt, complex_rsqrt, complex_cbrt;
ComplexUnary complex_exp, complex_expm1, complex_log, complex_log1p, complex_logistic;
ComplexUnary complex_sin, complex_cos, complex_tan, complex_sinh, complex_cosh, complex_tanh;
ComplexUnary complex_asin, complex_acos, complex_atan, complex_asinh, complex_acosh, complex_atanh;
/* Real part: what asin and acos pass to atan2 beside Re z. Imaginary part: the size of theirs. */
ComplexUnary complex_asin_acos_kernel;
