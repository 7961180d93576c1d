/* Result types from operands and attributes. */
#pragma once

#include "dialect/ops.h"

/* Checks the op's constraints and gives the most precise result types that follow from its operands, attributes and
 * regions. What does not follow (a reshape's shape, a convert's element type) is taken from its present results. */
Status infer_result_types(Context *cx, Arena *arena, const Op *op, Types *results);
