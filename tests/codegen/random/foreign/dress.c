/* Rewrites a finished program in the forms of another dialect, which leaves its results as they were. */
#include "codegen/random/foreign/foreign.h"
#include "codegen/random/trial.h"
#include "pass/general/match.h"
#include "pass/pass.h"

/* The same operands, results and regions, under another name. */
static Op *rebuilt_as(Generator *generator, Op *op, OpKind kind, const Attribute *attributes)
{
    Builder builder = building_before(generator, op);
    Op *copy = build_op(&builder, kind, op->operands, values_types(generator->arena, op->results), attributes,
                        op->region_count);
    for (int i = 0; i < op->region_count; i++)
        region_move(&op->regions[i], &copy->regions[i]);
    replace_op(op, copy->results);
    return copy;
}

static void dress_control_flow(Generator *generator, Op *op)
{
    static const OpKind TENSORFLOW[OP_KIND_COUNT] = {
        [OP_WHILE] = OP_TF_WHILE_REGION, [OP_IF] = OP_TF_IF_REGION, [OP_CASE] = OP_TF_CASE_REGION};
    static const OpKind TFLITE[OP_KIND_COUNT] = {[OP_WHILE] = OP_TFL_WHILE, [OP_IF] = OP_TFL_IF};
    OpKind kind = (generator->is_tflite ? TFLITE : TENSORFLOW)[op->kind];
    if (kind && generator->kind != PROGRAM_OF_SHARDS) {
        op = rebuilt_as(generator, op, kind, NULL);
        for (int i = 0; i < op->region_count; i++)
            rebuilt_as(generator, op_body(op, i)->last, generator->is_tflite ? OP_TFL_YIELD : OP_TF_YIELD, NULL);
    }
    if (one_in(generator, 2))
        keep_values_elsewhere(generator, op);
}

static void dress_call(Generator *generator, Op *call)
{
    if (generator->kind == PROGRAM_OF_TPUS)
        launch_call(generator, call);
    else if (generator->kind == PROGRAM_OF_TENSORFLOW && !one_in(generator, 3))
        rebuilt_as(generator, call, one_in(generator, 2) ? OP_TF_PARTITIONED_CALL : OP_TF_STATEFUL_PARTITIONED_CALL,
                   parsed(generator, "{f = @%s}", op_string(call, "callee")));
}

/* As in a graph, where only shape inference tells what passes between nodes. */
static void hide_shape(Generator *generator, Value *value)
{
    Builder builder = building_after(generator, value->op);
    Value *open = tf_value(&builder, OP_TF_IDENTITY, VALUES(value), type_unranked(generator->cx, value->type->element));
    value_replace_uses_except(value, tf_value(&builder, OP_TF_IDENTITY, VALUES(open), value->type), open->op);
}

/* Not one of a reducer or the like, which stays StableHLO. */
static bool is_step(const Op *op)
{
    const Op *parent = op_parent(op);
    return parent && (parent->kind == OP_FUNC || op_is_control_flow(parent)) && op_in_dialect(op, "stablehlo") &&
           !(op->traits & TRAIT_TERMINATOR);
}

static bool is_step_or_call(const Op *op)
{
    return is_step(op) || op->kind == OP_CALL;
}

static void dress_step(Generator *generator, Op *op)
{
    if (op->kind == OP_CALL)
        dress_call(generator, op);
    else if (op_is_control_flow(op))
        dress_control_flow(generator, op);
    else if (generator->kind == PROGRAM_OF_TPUS && one_in(generator, 8))
        launch_op(generator, op);
    else if (generator->kind == PROGRAM_OF_TENSORFLOW && op->kind == OP_CONSTANT && one_in(generator, 2))
        rebuilt_as(generator, op, one_in(generator, 4) ? OP_ARITH_CONSTANT : OP_TF_CONST, op->attributes);
    else if (generator->kind == PROGRAM_OF_TENSORFLOW && one_in(generator, 16))
        hide_shape(generator, op_result(op));
}

static void dress_functions(Generator *generator)
{
    Op *module = generator->program->module;
    if (one_in(generator, 4) && regions_to_functional(generator->cx, module, "") != STATUS_OK)
        fail_msg("%s", last_error(generator->cx));
    FOR_EACH_OP (function, op_body(module, 0))
        if (has_plain_body(function) && one_in(generator, 2))
            (one_in(generator, 3) ? turn_into_blocks : turn_into_graph)(generator, function);
}

static const char *listed_names(Generator *generator, const char *stem, int count)
{
    Text names = {.arena = generator->arena};
    for (int i = 0; i < count; i++)
        text_format(&names, "%s%s%d:0", i ? "," : "", stem, i);
    return text_string(&names);
}

static void add_signature(Generator *generator)
{
    Context *cx = generator->cx;
    Op *main = generator->program->function;
    op_set_attribute(cx, main, "tf_saved_model.exported_names", parsed(generator, "[\"serve\"]"));
    op_set_attribute(cx, main, "tf.entry_function",
                     parsed(generator, "{inputs = \"%s\", outputs = \"%s\"}",
                            listed_names(generator, "input", generator->program->arguments.count),
                            listed_names(generator, "output", generator->results.count)));
}

/* With an initializer whose variable nothing else uses: TensorFlow runs those apart, whatever graph they are in. */
static void dress_as_graphs(Generator *generator)
{
    Context *cx = generator->cx;
    Op *main = generator->program->function;
    Builder builder = {cx, generator->arena, main->block};
    build_op(&builder, OP_TF_SAVED_MODEL_SESSION_INITIALIZER, NO_VALUES, NO_TYPES,
             parsed(generator, "{initializers = [@initialize]}"), 0);
    Op *initializer = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES,
                               parsed(generator, "{sym_name = \"initialize\", function_type = () -> (), "
                                                 "tf_saved_model.initializer_type = \"init_op\"}"),
                               1);
    builder = builder_at_end(&builder, build_block(&builder, initializer, 0, NO_TYPES));
    new_variable(generator, &builder, tf_integer(&builder, between(generator, 0, SMALL)));
    build_op(&builder, OP_FUNC_RETURN, NO_VALUES, NO_TYPES, NULL, 0);
    turn_into_graph(generator, initializer);
    turn_into_graph(generator, main);
}

void dress_program(Generator *generator)
{
    Op *module = generator->program->module;
    OpList steps = ops_matching(generator->arena, module, is_step_or_call);
    for (int i = 0; i < steps.count; i++)
        dress_step(generator, steps.at[i]);
    if (generator->kind == PROGRAM_OF_TENSORFLOW)
        dress_functions(generator);
    if (generator->kind != PROGRAM_OF_QUANTIZERS)
        return;
    add_signature(generator);
    if (one_in(generator, 4))
        dress_as_graphs(generator);
    else
        module->is_mhlo = one_in(generator, 4);
}
