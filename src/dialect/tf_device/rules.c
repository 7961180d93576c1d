/* The rules of the tf_device dialect. */
#include "dialect/tf/rule.h"

/* The results are what the regions return, one region after another. */
Status rule_device_regions(Inference *in)
{
    const Op *op = in->op;
    bool several = op->kind == OP_TF_DEVICE_PARALLEL_EXECUTE;
    TRY(expect_count(in, "regions", op->region_count, several ? max64(op->region_count, 1) : 1));
    VECTOR(Value *) returned = {0};
    for (int i = 0; i < op->region_count; i++) {
        TRY(expect_body(in, i, OP_TF_DEVICE_RETURN));
        TRY(expect_count(in, "region arguments", op_body(op, i)->arguments.count, 0));
        const Op *end = op_body(op, i)->last;
        for (int j = 0; j < end->operands.count; j++)
            PUSH(in->arena, returned, op_operand(end, j));
    }
    return expect_compatible(in, "returned value", (Values){returned.at, returned.count}, op->results);
}

Status rule_device_replicate(Inference *in)
{
    const Op *op = in->op;
    TRY(expect_count(in, "regions", op->region_count, 1));
    TRY(expect_body(in, 0, OP_TF_DEVICE_RETURN));
    int64_t replicas = op_integer(op, "n", 1);
    Dims segments = op_attribute(op, "operandSegmentSizes") ? op_dims(op, "operandSegmentSizes") : DIMS(0, 0);
    REQUIRE(in,
            segments.count == 2 && segments.at[0] >= 0 && segments.at[1] >= 0 && segments.at[0] % replicas == 0 &&
                segments.at[0] + segments.at[1] == op->operands.count,
            "does not split its operands into groups of %" PRId64 " and packed ones", replicas);
    const Block *body = op_body(op, 0);
    TRY(expect_count(in, "region arguments", body->arguments.count, segments.at[0] / replicas + segments.at[1]));
    return expect_count(in, "results", op->results.count, replicas * body->last->operands.count);
}
