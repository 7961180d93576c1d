/* Composites become calls of their decompositions. */
#include <string.h>

#include "pass/lower/lowering.h"

static bool call_decomposition(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const char *kept = rewriter->user;
    if (strstr(kept, arena_format(builder->scratch, ",%s,", op_string(op, "name"))))
        return false;
    const Attribute *callee = attribute_dictionary(builder->cx, FIELDS({"callee", op_attribute(op, "decomposition")}));
    Op *call = build_op(builder, OP_CALL, op->operands, values_types(builder->scratch, op->results), callee, 0);
    rewriter_replace(rewriter, op, call->results);
    return true;
}

Status legalize_composites(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_COMPOSITE, .rewrite = call_decomposition};
    if (!op_holds_kind(module, OP_COMPOSITE))
        return STATUS_OK;
    const char *kept = arena_format(cx->arena, ",%s,", pass_option(cx->arena, options, "except", ""));
    return apply_patterns(cx, module, &pattern, 1, (void *)kept);
}
