/* All routines for one Scalar, which is Real or a complex number of two. */
#include "runtime/linalg/vectors.inc"

#include "runtime/linalg/lu.inc"
#include "runtime/linalg/qr.inc"
#include "runtime/linalg/spectral.inc"
#include "runtime/linalg/triangular.inc"

#undef SUFFIX
#undef Real
#undef Scalar
