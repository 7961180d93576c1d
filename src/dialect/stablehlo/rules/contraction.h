/* What dot products, ragged ones and convolutions share. */
#pragma once

#include "dialect/rule.h"
#include "dialect/stablehlo/dimensions.h"

Status check_precisions(Inference *in);
/* The shape of the product of the first two operands, without the right one's dimensions `rhs_groups`. */
Status dot_extents(Inference *in, const DotDimensions *dot, Dims rhs_groups, Dims *extents);
/* Passes if nothing is quantized. */
Status check_quantized_contraction(Inference *in);
