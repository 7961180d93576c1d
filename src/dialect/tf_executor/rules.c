/* The rules of the tf_executor dialect. */
#include "dialect/tf/ports.h"
#include "dialect/tf/rule.h"
#include "dialect/tf/types.h"
#include "dialect/tf_executor/graph.h"

Values data_values(Values values)
{
    int count = 0;
    while (count < values.count && !tf_type_is(values.at[count]->type, TF_TYPE_CONTROL))
        count++;
    return (Values){values.at, count};
}

Values control_values(Values values)
{
    int data = data_values(values).count;
    return values_range(values, data, values.count - data);
}

static Status expect_parent(Inference *in, int kind)
{
    const Op *parent = op_parent(in->op);
    REQUIRE(in, parent && parent->kind == kind, "must stand directly inside '%s'", in->cx->ops[kind].name);
    return STATUS_OK;
}

static Status expect_controls_last(Inference *in)
{
    Values controls = control_values(in->op->operands);
    for (int i = 0; i < controls.count; i++)
        REQUIRE(in, tf_type_is(controls.at[i]->type, TF_TYPE_CONTROL), "takes data after a control token");
    return STATUS_OK;
}

static Status expect_node(Inference *in)
{
    TRY(expect_parent(in, OP_TF_EXECUTOR_GRAPH));
    TRY(expect_controls_last(in));
    REQUIRE(in, control_values(in->op->results).count == 1, "must give one control token, as its last result");
    return STATUS_OK;
}

static Status expect_scalar(Inference *in, const char *what, const Value *value, const Type *element)
{
    REQUIRE(in, tf_types_compatible(in->cx, value->type, type_scalar(in->cx, element)),
            "has %s of type %s; expected a scalar tensor of %s", what, type_text(in->cx, value->type),
            type_text(in->cx, element));
    return STATUS_OK;
}

/* A value may stop being a reference on its way, but not become one. */
static Status expect_forwarded(Inference *in, Values from, Values to)
{
    for (int i = 0; i < from.count; i++)
        for (int j = 0; j < to.count; j++) {
            const Type *input = from.at[i]->type, *output = to.at[j]->type;
            /* Which variable a handle stands for may change on the way. */
            if (input->kind == TYPE_TENSOR && tf_type_is(input, TF_TYPE_RESOURCE) &&
                tf_type_is(output, TF_TYPE_RESOURCE))
                input = type_with_element(in->cx, input, type_element(output));
            bool fits = input->kind == TYPE_TENSOR && tf_types_compatible(in->cx, input, output) &&
                        (tf_dereferenced(in->cx, output) == output || tf_dereferenced(in->cx, input) != input);
            REQUIRE(in, fits, "cannot pass %s on as %s", type_text(in->cx, input), type_text(in->cx, output));
        }
    return STATUS_OK;
}

Status rule_executor_node(Inference *in)
{
    const Op *op = in->op;
    const Type *index = type_i32(in->cx);
    Values inputs = data_values(op->operands), outputs = data_values(op->results);
    TRY(expect_node(in));
    TRY(expect_ports(in, "data operands", ports_in(op->kind), inputs.count));
    TRY(expect_ports(in, "data results", ports_out(op->kind), outputs.count));
    switch (op->kind) {
    case OP_TF_EXECUTOR_SWITCH:
        TRY(expect_scalar(in, "a predicate", inputs.at[--inputs.count], type_bool(in->cx)));
        break;
    case OP_TF_EXECUTOR_SWITCH_N:
        TRY(expect_count(in, "data results", outputs.count, op_integer(op, "num_outs", 0)));
        TRY(expect_scalar(in, "an index", inputs.at[--inputs.count], index));
        break;
    case OP_TF_EXECUTOR_MERGE:
        REQUIRE(in, inputs.count, "has no data operand; expected at least one");
        TRY(expect_scalar(in, "an index", outputs.at[--outputs.count], index));
        break;
    case OP_TF_EXECUTOR_LOOP_COND: TRY(expect_scalar(in, "a predicate", inputs.at[0], type_bool(in->cx))); break;
    default: break;
    }
    return expect_forwarded(in, inputs, outputs);
}

Status rule_executor_source(Inference *in)
{
    TRY(expect_node(in));
    const Value *token = in->op->results.at[1];
    REQUIRE(in, tf_type_is(token->type, TF_TYPE_TOKEN), "has a second result of type %s; expected !tf_executor.token",
            type_text(in->cx, token->type));
    REQUIRE(in, value_has_one_use(token) && token->uses->user->kind == OP_TF_EXECUTOR_NEXT_ITERATION_SINK,
            "must give its token to one sink, and to nothing else");
    return STATUS_OK;
}

Status rule_executor_sink(Inference *in)
{
    const Op *source = defined_by(op_operand(in->op, 0), OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE);
    TRY(expect_parent(in, OP_TF_EXECUTOR_GRAPH));
    TRY(expect_controls_last(in));
    TRY(expect_count(in, "operands that are not control tokens", data_values(in->op->operands).count, 2));
    REQUIRE(in, source && op_operand(in->op, 0)->index == 1, "must take the token of a source first");
    return expect_compatible(in, "input", VALUES(op_operand(in->op, 1)), VALUES(op_result(source)));
}

Status rule_executor_terminator(Inference *in)
{
    TRY(expect_parent(in, in->op->kind == OP_TF_EXECUTOR_FETCH ? OP_TF_EXECUTOR_GRAPH : OP_TF_EXECUTOR_ISLAND));
    return expect_controls_last(in);
}

static Status expect_plain_body(Inference *in, int terminator)
{
    TRY(expect_count(in, "regions", in->op->region_count, 1));
    TRY(expect_body(in, 0, terminator));
    return expect_count(in, "region arguments", op_body(in->op, 0)->arguments.count, 0);
}

Status rule_executor_island(Inference *in)
{
    TRY(expect_node(in));
    TRY(expect_count(in, "data operands", data_values(in->op->operands).count, 0));
    TRY(expect_plain_body(in, OP_TF_EXECUTOR_YIELD));
    return expect_compatible(in, "yielded value", op_body(in->op, 0)->last->operands, data_values(in->op->results));
}

Status rule_executor_graph(Inference *in)
{
    TRY(expect_plain_body(in, OP_TF_EXECUTOR_FETCH));
    const Block *body = op_body(in->op, 0);
    FOR_EACH_OP (op, body)
        if (!op_in_dialect(op, "tf_executor") || op->kind == OP_TF_EXECUTOR_GRAPH)
            return op_error(in->cx, op, "must be inside an island to be part of a graph");
    return expect_compatible(in, "fetched value", data_values(body->last->operands), in->op->results);
}
