/* TensorFlow runs StableHLO only inside tf.XlaCallModule, so each run of such ops moves into a function that one names.
 *
 * A run is what stands between two other ops. An op that only later runs need joins the first of them, which keeps
 * constants with their users. */
#include "ir/spelling.h"
#include "pass/general/outline.h"
#include "pass/to_tensorflow/steps.h"

enum { MOST_COPIED_ELEMENTS = 16, CALLING_CONVENTION = 9, NO_RUN = INT32_MAX };

typedef struct {
    Op *op;
    int run;
    bool is_dead_end; /* nothing waits for it but assertions of shapes */
} Member;

typedef struct {
    Editor *editor;
    const Attribute *platforms;
    int function_count;
    /* Of the block at hand: its ops in order, and by op. */
    Block *block;
    VECTOR(Member *) members;
    Map by_op;
} Wrapper;

static bool is_small_constant(const Value *value)
{
    return defined_by(value, OP_CONSTANT) && literal_of(value) &&
           type_element_count(value->type) <= MOST_COPIED_ELEMENTS;
}

/* Of the op in the block that is or holds the user. */
static Member *user_of(const Wrapper *wrapper, const Use *use)
{
    const Op *op = use->user;
    while (op->block != wrapper->block)
        op = op_parent(op);
    return map_get(&wrapper->by_op, op);
}

/* Each other op gets its own; the outliner makes those of the runs. */
static void copy_small_constants(const Editor *editor, Block *block)
{
    Map taken = {0};
    FOR_EACH_OP (op, block)
        for (int i = 0; i < op->operands.count; i++) {
            Value *operand = op_operand(op, i);
            if (!is_small_constant(operand))
                continue;
            if (map_get(&taken, operand) && !op_is_stablehlo(op)) {
                Op *copy = op_clone(editor->cx, operand->op, editor->scratch, &(Map){0});
                op_insert(copy, block, block->first);
                op_set_operand(op, i, op_result(copy));
            }
            map_put(editor->scratch, &taken, operand, op);
        }
}

static bool may_move(const Op *op)
{
    return op_is_stablehlo(op) &&
           (!op_has_effects(op) ||
            (op->kind == OP_CUSTOM_CALL && strcmp(op_string(op, "call_target_name"), "shape_assertion") == 0));
}

/* The first time, dead ends hold nothing back. */
static void sink_to_users(Wrapper *wrapper, bool finds_dead_ends)
{
    for (int i = wrapper->members.count - 1; i >= 0; i--) {
        Member *member = wrapper->members.at[i];
        if (!may_move(member->op))
            continue;
        int64_t run = NO_RUN;
        for (int j = 0; j < member->op->results.count; j++)
            FOR_EACH_USE (use, member->op->results.at[j]) {
                const Member *user = user_of(wrapper, use);
                if (!(finds_dead_ends && user->is_dead_end))
                    run = min64(run, op_is_stablehlo(user->op) ? user->run : member->run);
            }
        member->is_dead_end = run == NO_RUN;
        member->run = run == NO_RUN ? member->run : (int)run;
    }
}

static void choose_runs(Wrapper *wrapper)
{
    sink_to_users(wrapper, true);
    /* Dead ends follow their operands, and then draw along what only they need. */
    for (int i = 0; i < wrapper->members.count; i++) {
        const Member *member = wrapper->members.at[i];
        for (int j = 0; j < member->op->results.count; j++)
            FOR_EACH_USE (use, member->op->results.at[j])
                user_of(wrapper, use)->run = (int)max64(user_of(wrapper, use)->run, member->run);
    }
    sink_to_users(wrapper, false);
}

/* With several platforms, the index of one comes first. TensorFlow supplies it. */
static Values run_arguments(const Wrapper *wrapper, OpList ops)
{
    Context *cx = wrapper->editor->cx;
    Arena *scratch = wrapper->editor->scratch;
    VECTOR(Value *) arguments = {0};
    if (wrapper->platforms->count > 1)
        PUSH(scratch, arguments, arena_copy(scratch, &(Value){tf_index_type(cx, NO_DIMS)}, sizeof(Value)));
    Map known = {0};
    for (int i = 0; i < ops.count; i++) {
        Op *op = ops.at[i];
        Values used = values_join(&(Builder){cx, scratch}, op->operands, op_captures(scratch, op));
        for (int j = 0; j < used.count; j++) {
            if (!map_get(&known, used.at[j]) && !is_small_constant(used.at[j]))
                PUSH(scratch, arguments, used.at[j]);
            map_put(scratch, &known, used.at[j], op);
        }
        for (int j = 0; j < op->results.count; j++)
            map_put(scratch, &known, op->results.at[j], op);
    }
    return (Values){arguments.at, arguments.count};
}

static const Attribute *call_attributes(const Wrapper *wrapper, const Op *call)
{
    Context *cx = wrapper->editor->cx;
    const Attribute **shapes = NEW_ARRAY(wrapper->editor->scratch, const Attribute *, call->results.count);
    for (int i = 0; i < call->results.count; i++)
        shapes[i] = tf_shape_of(cx, call->results.at[i]->type);
    const Attribute *none = attribute_list(cx, NULL, 0);
    const Attribute *refined =
        attribute_dictionary(cx, FIELDS({"jax.uses_shape_polymorphism", attribute_bool(cx, true)}));
    return attribute_dictionary(
        cx, FIELDS({"Sout", attribute_list(cx, shapes, call->results.count)}, {"dim_args_spec", none},
                   {"disabled_checks", none}, {"function_list", none},
                   {"has_token_input_output", attribute_bool(cx, false)}, {"module", attribute_string(cx, "")},
                   {"platforms", wrapper->platforms}, {"version", attribute_i64(cx, CALLING_CONVENTION)},
                   {"_entry_function", op_attribute(call, "callee")}, {"_stablehlo_module_attrs", refined}));
}

static Status wrap_run(Wrapper *wrapper, OpList ops)
{
    Editor *editor = wrapper->editor;
    const char *name = arena_format(editor->scratch, "_stablehlo_main_%d", wrapper->function_count++);
    Op *call = outline_ops(editor, ops, name, run_arguments(wrapper, ops), NO_VALUES);
    Op *function = function_named_by(editor, op_attribute(call, "callee"));
    op_set_attribute(editor->cx, function, "_from_xla_call_module", attribute_unit(editor->cx));
    op_insert(function, function->block, function->block->first);

    int hidden = wrapper->platforms->count > 1;
    Builder builder = builder_before(editor, call);
    Op *wrapped =
        build_op(&builder, OP_TF_XLA_CALL_MODULE, values_range(call->operands, hidden, call->operands.count - hidden),
                 values_types(editor->scratch, call->results), call_attributes(wrapper, call), 0);
    replace_with_casts(editor, call, wrapped->results);
    for (int i = 0; i < wrapped->results.count; i++)
        if (wrapped->results.at[i]->type->kind != TYPE_TENSOR)
            return error_at(editor->cx, op_source(editor->cx, wrapped),
                            "a %s leaves these StableHLO ops, but TensorFlow passes only tensors",
                            type_text(editor->cx, wrapped->results.at[i]->type));
    return STATUS_OK;
}

static Status wrap_block(Wrapper *wrapper, Block *block)
{
    Arena *scratch = wrapper->editor->scratch;
    copy_small_constants(wrapper->editor, block);
    wrapper->block = block;
    wrapper->members.count = 0;
    int count = 0;
    FOR_EACH_OP (op, block) {
        Member *member = arena_copy(scratch, &(Member){op, count}, sizeof(Member));
        PUSH(scratch, wrapper->members, member);
        map_put(scratch, &wrapper->by_op, op, member);
        count += !op_is_stablehlo(op);
    }
    choose_runs(wrapper);
    OpList *runs = NEW_ARRAY(scratch, OpList, count);
    for (int i = 0; i < wrapper->members.count; i++)
        if (op_is_stablehlo(wrapper->members.at[i]->op))
            PUSH(scratch, runs[wrapper->members.at[i]->run], wrapper->members.at[i]->op);
    /* No run loses an op to the outliner, since a constant that it copies is needed by its own run too. */
    for (int i = count - 1; i >= 0; i--)
        if (runs[i].count)
            TRY(wrap_run(wrapper, runs[i]));
    return STATUS_OK;
}

static const Attribute *chosen_platforms(const Editor *editor)
{
    NameList names = split_at_commas(editor, pass_option(editor->scratch, editor->options, "platforms", "CPU,TPU"));
    const Attribute **platforms = NEW_ARRAY(editor->scratch, const Attribute *, names.count);
    for (int i = 0; i < names.count; i++)
        platforms[i] = attribute_string(editor->cx, names.at[i]);
    return attribute_list(editor->cx, platforms, names.count);
}

static Status wrap_from_main(Editor *editor)
{
    Wrapper wrapper = {editor, chosen_platforms(editor)};
    Op *main = find_main_function(editor);
    if (!main)
        return STATUS_OK;
    OpList functions = {0};
    Map seen = {0};
    PUSH(editor->scratch, functions, main);
    map_put(editor->scratch, &seen, main, main);
    for (int i = 0; i < functions.count; i++) {
        TRY(wrap_block(&wrapper, op_body(functions.at[i], 0)));
        FOR_EACH_OP (op, op_body(functions.at[i], 0)) {
            bool calls = op->kind == OP_TF_PARTITIONED_CALL || op->kind == OP_TF_STATEFUL_PARTITIONED_CALL;
            Op *callee = calls ? function_named_by(editor, op_attribute(op, "f")) : NULL;
            if (!callee || map_get(&seen, callee) || op_attribute(callee, "_no_xla_call_module"))
                continue;
            PUSH(editor->scratch, functions, callee);
            map_put(editor->scratch, &seen, callee, callee);
        }
    }
    /* The quantizer's mark has served its purpose by now. */
    FOR_EACH_OP (op, op_body(editor->module, 0))
        op_set_attribute(editor->cx, op, "tf_quant.composite_function", NULL);
    return STATUS_OK;
}

Status wrap_stablehlo(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, wrap_from_main);
}
