/* The CHLO ops that are not element-wise, as patterns. */
#pragma once

#include "pass/lower/lowering.h"

bool lower_top_k(Rewriter *rewriter, Op *op);
bool lower_scan(Rewriter *rewriter, Op *op);
Value *lower_ragged_dot(Rewriter *rewriter, Op *op);
