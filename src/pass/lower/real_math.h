/* Functions that StableHLO lacks, as branch-free formulas on f32 or f64 tensors. */
#pragma once

#include "pass/lower/formula.h"

/* elementary.c */
Term real_asin(Term x);
Term real_acos(Term x);
Term real_atan(Term x);
Term real_sinh(Term x);
Term real_cosh(Term x);
Term real_asinh(Term x);
Term real_acosh(Term x);
Term real_atanh(Term x);
Term real_hypot(Term x, Term y);

/* special.c */
Term real_erf(Term x);
Term real_erfc(Term x);
Term real_erf_inverse(Term x);
Term real_log_gamma(Term x);
Term real_digamma(Term x);
Term real_zeta(Term s, Term q);
Term real_polygamma(Term n, Term x);
Term real_bessel_i1e(Term x);
