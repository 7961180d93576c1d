/* The composites that stand for what LiteRT has one op for. Each has one result. */
#pragma once

#include "dialect/ops.h"
#include "ir/builder.h"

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

/* The tfl op for a composite of one of these names; else OP_UNREGISTERED. Any resize gives the bilinear one. */
OpKind composite_tfl_kind(const Op *composite);
/* `decomposition` names a function. `attributes` may be NULL. */
Value *build_composite(Builder *builder, const char *name, const char *decomposition, Values operands,
                       const Type *result, const Attribute *attributes);
