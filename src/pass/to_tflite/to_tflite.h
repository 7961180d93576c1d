/* The way from StableHLO to the tfl dialect. It is two passes on a specialized module, both declared by pass/pass.h.
 *
 * prepare_for_tflite leaves a normal form, and changes nothing in one:
 *   - One function without calls, tuples, checks or CHLO; the private ones are decompositions.
 *   - Convolutions are [b, 0, 1, f] x [0, 1, i, o]. Constants are folded whatever their size, but for stored weights.
 *   - Constant factors and terms after a product are in its weights and in one add, its bias. The bias, and then an
 *     activation, follow the product with no reshape between.
 *   - What LiteRT has one op for is a composite of one result, named below.
 *
 * legalize_to_tflite leaves tfl ops alone, with the regions of loops and branches outlined. uniform_quantize and
 * uniform_dequantize become tfl.quantize and tfl.dequantize. Arguments that label_state has labelled become variables.
 * What cannot be expressed is all listed in one error. */
#pragma once

#include "ir/rewriter.h"
#include "pass/pass.h"

/*                                                          attributes; operands after the first */
#define COMPOSITE_AVERAGE_POOL "tensel.average_pool" /* those of a reduce_window; padding is not counted */
#define COMPOSITE_ELU "tensel.elu"
#define COMPOSITE_GELU "tensel.gelu" /* approximate */
#define COMPOSITE_HARD_SWISH "tensel.hard_swish"
#define COMPOSITE_LEAKY_RELU "tensel.leaky_relu"   /* alpha */
#define COMPOSITE_LOG_SOFTMAX "tensel.log_softmax" /* axis, by default the last; beta */
#define COMPOSITE_MEAN "tensel.mean"               /* dimensions */
#define COMPOSITE_PRELU "tensel.prelu"             /* the slopes, which broadcast as in NumPy */
#define COMPOSITE_RESIZE "tensel.resize"           /* method, align_corners, half_pixel_centers */
#define COMPOSITE_SOFTMAX "tensel.softmax"         /* axis, by default the last; beta */

/* The constant of a weight that is stored small: a dequantized one, or an f16 one converted to f32. Else NULL. */
Op *stored_constant(const Value *value);

/* These two serve any format without calls or LAPACK. The first is for op_walk, and takes the context. The second is a
 * pattern that makes loops of triangular solves and of the Cholesky and LU factorizations of real matrices. */
Status allow_inlining(void *cx, Op *op);
bool expand_routine(Rewriter *rewriter, Op *op);
