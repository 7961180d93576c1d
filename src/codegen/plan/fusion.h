/* Decides which ops get a kernel of their own. The others are computed inside the kernels that use them. */
#pragma once

#include "dialect/ops.h"

typedef enum {
    ROLE_CONSTANT,
    ROLE_VIEW,    /* only moves an index about, so any number of kernels may do it */
    ROLE_ELEMENT, /* works out one element at a time */
    ROLE_FOLD,    /* needs a loop for each element; a kernel can hold one of these */
    ROLE_ROOT,    /* has kernels of its own, into which its operands may be fused */
    ROLE_OPAQUE,  /* takes its operands in memory: control flow and routines */
    ROLE_HOST,    /* likewise, and is left to the evaluator */
} Role;

/* A concatenation of more operands is written part by part. */
enum { MOST_FUSED_PARTS = 8 };

Role op_role(const Op *op);
/* Of a call that was kept on purpose; NULL for any other op. A call that could not be inlined is recursive. */
const Op *compiled_callee(const Op *op);
/* Whether it is a bitcast between widths, which reads its operand as bytes. */
bool reinterprets_memory(const Op *op);

typedef struct {
    Role role;
    bool stored;
    const Op *fold;  /* of a stored op: the fold that its kernel holds, if any */
    bool transposed; /* whether the kernel stores the fold's results in another order */
} Decision;

/* From each op of the function to its Decision. */
Map decide_fusion(Arena *arena, const Op *function);
