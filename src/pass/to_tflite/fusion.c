/* The bias and the activation that a tfl op applies to its own result. */
#include <math.h>

#include "dialect/tfl/activation.h"
#include "pass/to_tflite/legalize.h"

/* The longest chain of clips from `first`, which may be NULL, that is a rectifier; its end goes to `last`. */
static const Rectifier *rectifier_from(Op *first, Op **last)
{
    const Rectifier *found = NULL;
    double low = -INFINITY, high = INFINITY;
    Op *op = first;
    for (int length = 0; length < 2 && op && clipped_operand(op, &low, &high); length++, op = sole_user(op_result(op)))
        if (rectifier_between(low, high)) {
            found = rectifier_between(low, high);
            *last = op;
        }
    return found;
}

Fused fuse_nothing(Builder *builder, Op *op)
{
    return (Fused){op, op, NULL, attribute_string(builder->cx, "NONE")};
}

Fused fuse_users(Builder *builder, Op *op, int64_t features)
{
    Fused fused = fuse_nothing(builder, op);
    Value *result = op_result(op), *bias = NULL;
    Op *user = sole_user(op_result(op)), *last;
    if (!is_f32(result))
        return fused;
    if (user && user->kind == OP_ADD && last_size(result) == features &&
        per_feature_source(builder->scratch, op_operand(user, 1))) {
        bias = op_operand(user, 1);
        fused.last = user;
    }
    const Rectifier *rectifier = rectifier_from(sole_user(op_result(fused.last)), &last);
    if (rectifier && rectifier->fused) {
        fused.last = last;
        fused.activation = attribute_string(builder->cx, rectifier->fused);
    }
    builder->before = fused.last;
    fused.bias = bias ? build_per_feature(builder, bias) : NULL;
    return fused;
}

static void erase_chain(Rewriter *rewriter, Op *op, const Op *last)
{
    if (op != last)
        erase_chain(rewriter, sole_user(op_result(op)), last);
    rewriter_erase(rewriter, op);
}

bool replace_fused(Rewriter *rewriter, const Fused *fused, Value *result)
{
    rewriter_replace_uses(rewriter, op_result(fused->last), result);
    erase_chain(rewriter, fused->first, fused->last);
    return true;
}

bool translate_rectifier(Rewriter *rewriter, Op *op)
{
    Fused fused = {op};
    const Rectifier *rectifier = rectifier_from(op, &fused.last);
    Value *x = op_operand(op, op->kind == OP_CLAMP);
    return rectifier && replace_fused(rewriter, &fused,
                                      build_tfl(&rewriter->builder, rectifier->kind, VALUES(x), value_shape(x), NULL));
}
