/* Math on f32 and f64, scalar or vector, written out in the loop IR. Results are within a few ULP over the whole
 * range, subnormals included, and special values are those of C's functions. */
#pragma once

#include "loop/builder.h"

Ref math_negate(LoopBuilder *builder, Ref x);
Ref math_abs(LoopBuilder *builder, Ref x);
Ref math_copy_sign(LoopBuilder *builder, Ref magnitude, Ref sign);
/* IEEE 754-2019: a NaN wins, and -0 is below +0. */
Ref math_maximum(LoopBuilder *builder, Ref x, Ref y);
Ref math_minimum(LoopBuilder *builder, Ref x, Ref y);
Ref math_round_away(LoopBuilder *builder, Ref x);
Ref math_fmod(LoopBuilder *builder, Ref x, Ref y);

Ref math_exp(LoopBuilder *builder, Ref x);
Ref math_expm1(LoopBuilder *builder, Ref x);
Ref math_log(LoopBuilder *builder, Ref x);
Ref math_log1p(LoopBuilder *builder, Ref x);
Ref math_pow(LoopBuilder *builder, Ref x, Ref y);
Ref math_sqrt(LoopBuilder *builder, Ref x);
Ref math_rsqrt(LoopBuilder *builder, Ref x);
Ref math_cbrt(LoopBuilder *builder, Ref x);
Ref math_logistic(LoopBuilder *builder, Ref x);
Ref math_tanh(LoopBuilder *builder, Ref x);

Ref math_sin(LoopBuilder *builder, Ref x);
Ref math_cos(LoopBuilder *builder, Ref x);
Ref math_tan(LoopBuilder *builder, Ref x);
Ref math_atan2(LoopBuilder *builder, Ref y, Ref x);
