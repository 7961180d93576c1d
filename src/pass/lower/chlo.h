/* The CHLO ops that are not element-wise, as patterns. */
#pragma once

#include "pass/lower/lowering.h"

/* For any op with the operand and results of a top_k. */
void replace_by_top_k(Rewriter *rewriter, Op *op, int64_t k, bool largest);
bool lower_top_k(Rewriter *rewriter, Op *op);
bool lower_scan(Rewriter *rewriter, Op *op);
Value *lower_ragged_dot(Rewriter *rewriter, Op *op);
