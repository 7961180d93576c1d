/* The way from StableHLO to the tfl dialect. It is two passes on a specialized module, both declared by pass/pass.h.
 *
 * prepare_for_tflite leaves a normal form, and changes nothing in one:
 *   - One function without calls, tuples, checks or CHLO; the private ones are decompositions.
 *   - Convolutions are [b, 0, 1, f] x [0, 1, i, o]. Constants are folded whatever their size, but for stored weights.
 *   - Constant factors and terms after a product are in its weights and in one add, its bias. The bias, and then an
 *     activation, follow the product with no reshape between.
 *   - What LiteRT has one op for is a composite that general/composites.h names.
 *
 * legalize_to_tflite leaves tfl ops alone, with the regions of loops and branches outlined. uniform_quantize and
 * uniform_dequantize become tfl.quantize and tfl.dequantize. Arguments that label_state has labelled become variables.
 * What cannot be expressed is all listed in one error. */
#pragma once

#include "ir/rewriter.h"
#include "pass/general/composites.h"
#include "pass/pass.h"

/* The constant of a weight that is stored small: a dequantized one, or an f16 one converted to f32. Else NULL. */
Op *stored_constant(const Value *value);

/* For any format without LAPACK: a pattern that makes loops of triangular solves, and of the Cholesky and LU
 * factorizations of real matrices. */
bool expand_routine(Rewriter *rewriter, Op *op);

/* The last step before a module of tfl ops is written. */
Status protect_shared_tensors(Context *cx, Op *module);
