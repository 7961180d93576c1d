/* The steps of prepare_for_tflite, and the questions that both passes ask about its normal form. */
#pragma once

#include "dialect/stablehlo/dimensions.h"
#include "pass/general/editor.h"
#include "pass/general/rules.h"
#include "pass/lower/lowering.h"
#include "pass/to_tflite/to_tflite.h"

/* constants.c */
/* The pattern that folds. */
bool fold_weights(Rewriter *rewriter, Op *op);
/* Merges, canonicalizes and folds until nothing is left to fold. */
Status simplify_with_weights(Context *cx, Op *module);
/* A constant this small costs less than the ops that would compute it. */
enum { FREE_ELEMENTS = 1024 };
/* A constant, a stored one, or a reshape, transpose or reversal of either. */
bool is_weight(const Value *value);

/* epilogue.c */
Status fold_into_products(Context *cx, Op *function);
int64_t last_size(const Value *value);
/* The weight that `value` repeats along all its axes but the last, or NULL. A constant may be its own. */
Value *per_feature_source(Arena *arena, Value *value);
/* That as a vector. */
Value *build_per_feature(Builder *builder, Value *value);
/* If `op` keeps a float tensor between constants: that tensor, with `low` and `high` narrowed. Else NULL. */
Value *clipped_operand(const Op *op, double *low, double *high);

/* dilation.c */
/* A pattern for a transpose. */
Value *restore_dilation(Rewriter *rewriter, Op *op);

/* probe.c */
/* Whether `gate` is 1 + erf(x / sqrt(2)), written out in arithmetic. */
bool is_normal_distribution_gate(Context *cx, Arena *arena, Value *gate, Value *x);

/* raise.c */
Status raise_composites(Editor *editor, Op *function);
/* What `value` is, but for axes of size one. */
Value *without_unit_reshapes(Arena *arena, Value *value);

/* prepare.c */
bool is_channels_last(Arena *arena, const ConvolutionDimensions *conv);
