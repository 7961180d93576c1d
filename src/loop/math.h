/* Math on f32 and f64, scalar or vector, written out in the loop IR. Results are within a few ULP over the whole
 * range, subnormals included, and special values are those of C's functions. */
#pragma once

#include "loop/builder.h"

Ref math_negate(LoopBuilder *b, Ref x);
Ref math_abs(LoopBuilder *b, Ref x);
Ref math_copy_sign(LoopBuilder *b, Ref magnitude, Ref sign);
/* IEEE 754-2019: a NaN wins, and -0 is below +0. */
Ref math_maximum(LoopBuilder *b, Ref x, Ref y);
Ref math_minimum(LoopBuilder *b, Ref x, Ref y);
Ref math_round_away(LoopBuilder *b, Ref x);
Ref math_fmod(LoopBuilder *b, Ref x, Ref y);

Ref math_exp(LoopBuilder *b, Ref x);
Ref math_expm1(LoopBuilder *b, Ref x);
Ref math_log(LoopBuilder *b, Ref x);
Ref math_log1p(LoopBuilder *b, Ref x);
Ref math_pow(LoopBuilder *b, Ref x, Ref y);
Ref math_sqrt(LoopBuilder *b, Ref x);
Ref math_rsqrt(LoopBuilder *b, Ref x);
Ref math_cbrt(LoopBuilder *b, Ref x);
Ref math_logistic(LoopBuilder *b, Ref x);
Ref math_tanh(LoopBuilder *b, Ref x);

Ref math_sin(LoopBuilder *b, Ref x);
Ref math_cos(LoopBuilder *b, Ref x);
Ref math_tan(LoopBuilder *b, Ref x);
Ref math_atan2(LoopBuilder *b, Ref y, Ref x);
