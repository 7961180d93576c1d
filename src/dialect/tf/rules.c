/* The rules of the tf dialect. Shapes are checked when an op is lowered, by which time they are known. */
#include "dialect/tf/ports.h"
#include "dialect/tf/rule.h"
#include "dialect/tf/types.h"

Status expect_compatible(Inference *in, const char *what, Values found, Values expected)
{
    REQUIRE(in, found.count == expected.count, "has %d %ss; expected %d", found.count, what, expected.count);
    for (int i = 0; i < found.count; i++)
        REQUIRE(in, tf_types_compatible(in->cx, found.at[i]->type, expected.at[i]->type),
                "has %s %d of type %s; expected one compatible with %s", what, i, type_text(in->cx, found.at[i]->type),
                type_text(in->cx, expected.at[i]->type));
    return STATUS_OK;
}

Status rule_tf_ports(Inference *in)
{
    TRY(expect_ports(in, "operands", ports_in(in->op->kind), in->op->operands.count));
    return expect_ports(in, "results", ports_out(in->op->kind), in->op->results.count);
}

Status rule_tf_constant(Inference *in)
{
    const Type *type = op_attribute(in->op, "value")->type;
    /* TensorFlow takes a vector of one element for a scalar. */
    bool both_single = type && type_is_static(type) && type_is_static(declared_type(in, 0)) &&
                       type_element_count(type) == 1 && type_element_count(declared_type(in, 0)) == 1;
    REQUIRE(in,
            !type || (both_single ? tf_types_compatible(in->cx, type->element, declared_element(in, 0))
                                  : tf_types_compatible(in->cx, type, declared_type(in, 0))),
            "has a value of type %s, but a result of type %s", type_text(in->cx, type),
            type_text(in->cx, declared_type(in, 0)));
    return STATUS_OK;
}

Status rule_tf_branches(Inference *in)
{
    const Op *op = in->op;
    TRY(expect_count(in, "operands", op->operands.count, 1));
    TRY(expect_count(in, "regions", op->region_count, op->kind == OP_TF_IF_REGION ? 2 : max64(op->region_count, 1)));
    for (int i = 0; i < op->region_count; i++) {
        TRY(expect_body(in, i, OP_TF_YIELD));
        TRY(expect_count(in, "region arguments", op_body(op, i)->arguments.count, 0));
        TRY(expect_compatible(in, "yielded value", op_body(op, i)->last->operands, op->results));
    }
    return STATUS_OK;
}

/* Shapes may change from one iteration to the next, so only counts are compared. */
Status rule_tf_loop(Inference *in)
{
    const Op *op = in->op;
    int count = op->operands.count;
    TRY(expect_count(in, "regions", op->region_count, 2));
    TRY(expect_count(in, "results", op->results.count, count));
    for (int i = 0; i < 2; i++) {
        TRY(expect_body(in, i, OP_TF_YIELD));
        TRY(expect_count(in, "region arguments", op_body(op, i)->arguments.count, count));
    }
    int yielded = op_body(op, 0)->last->operands.count;
    REQUIRE(in, yielded == 1 || yielded == 1 + count,
            "yields %d values from its condition; expected the predicate, perhaps followed by the arguments", yielded);
    return expect_count(in, "values yielded by its body", op_body(op, 1)->last->operands.count, count);
}
