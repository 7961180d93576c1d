/* Rebuilds a training loop so that one trip runs the backward stage of step i - 2, the dense stage of step i - 1, and
 * the host's and forward stages of step i. Those share no value, so a TPU can run them side by side. */
#include "pass/tensorflow_device/stages.h"

/* What is known of one step of the original loop, as values of the function being built. */
typedef struct {
    Values arguments;
    Values outputs[STAGE_COUNT]; /* one for each replica where the TPU computes it */
    Value *runs;                 /* the loop's condition on the arguments */
} Step;

/* A function being built, with at most one replicated cluster. */
typedef struct {
    const TrainingLoop *training;
    Builder builder;
    Op *function;
    const Attribute *cluster; /* NULL until it has one */
    Value *status;
    OpList inputs; /* its TPUReplicatedInputs */
} Emitter;

static Emitter begin_function(const TrainingLoop *training, const char *name, Values operands)
{
    Emitter emitter = {training, builder_before(training->editor, training->loop)};
    Builder *builder = &emitter.builder;
    emitter.function = add_function(training->editor, name, builder->loc);
    *builder =
        builder_at_end(builder, build_block(builder, emitter.function, 0, values_types(builder->scratch, operands)));
    return emitter;
}

static const Attribute *end_function(Emitter *emitter, Values results)
{
    build_op(&emitter->builder, OP_FUNC_RETURN, results, NO_TYPES, NULL, 0);
    function_update_type(emitter->training->editor, emitter->function);
    return attribute_symbol(emitter->builder.cx, op_string(emitter->function, "sym_name"));
}

static Op *emit_copy(Emitter *emitter, const Op *op, Map *mapping)
{
    Builder *builder = &emitter->builder;
    Op *copy = builder_insert(builder, op_clone(builder->cx, op, builder->scratch, mapping));
    if (cluster_of(op))
        set_cluster(builder->cx, copy, emitter->cluster);
    return copy;
}

static void begin_cluster(Emitter *emitter)
{
    Context *cx = emitter->builder.cx;
    emitter->cluster = attribute_string(
        cx, arena_format(emitter->builder.scratch, "%s_repl_info", op_string(emitter->function, "sym_name")));
    set_cluster(cx, emit_copy(emitter, emitter->training->metadata, &(Map){0}), emitter->cluster);
    emitter->status = op_result(emit_copy(emitter, emitter->training->status, &(Map){0}));
    op_set_attribute(cx, emitter->status->op, "_tpu_compilation_status", emitter->cluster);
}

static Value *replicated_input(Emitter *emitter, Values operands, const Type *type, const Attribute *attributes)
{
    const Op *output = operands.count ? defined_by(operands.at[0], OP_TF_TPU_REPLICATED_OUTPUT) : NULL;
    if (output && same_values(output->results, operands))
        return op_operand(output, 0);
    for (int i = 0; i < emitter->inputs.count; i++)
        if (same_values(emitter->inputs.at[i]->operands, operands) && op_result(emitter->inputs.at[i])->type == type)
            return op_result(emitter->inputs.at[i]);
    Value *input = build_value(&emitter->builder, OP_TF_TPU_REPLICATED_INPUT, operands, type, attributes);
    PUSH(emitter->builder.scratch, emitter->inputs, input->op);
    return input;
}

static int width_of(const TrainingLoop *training, const Value *output)
{
    return cluster_of(output->op) ? training->replicas : 1;
}

/* The step's values for an argument of the original body or an output of a stage; none if that has not run. */
static Values values_in_step(const TrainingLoop *training, const Step *step, const Value *original)
{
    if (!original->op)
        return values_range(step->arguments, original->index, 1);
    const LoopStage *stage = map_get(&training->stage_of, original->op);
    Values outputs = step->outputs[stage - training->stages];
    int offset = 0;
    for (int i = 0; stage->outputs.at[i] != original; i++)
        offset += width_of(training, stage->outputs.at[i]);
    return outputs.count ? values_range(outputs, offset, width_of(training, original)) : NO_VALUES;
}

/* `mapping` has what the stage has computed or fetched so far. */
static Value *fetch(Emitter *emitter, const Step *step, Map *mapping, const Value *original)
{
    const Op *op = original->op;
    Value *value = op == emitter->training->status ? emitter->status : map_get(mapping, original);
    if (value)
        return value;
    if (op && op->kind == OP_TF_TPU_REPLICATED_INPUT) {
        Values operands = values_new(&emitter->builder, op->operands.count);
        for (int i = 0; i < operands.count; i++)
            operands.at[i] = fetch(emitter, step, mapping, op_operand(op, i));
        return replicated_input(emitter, operands, original->type, op->attributes);
    }
    Values values = values_in_step(emitter->training, step, original);
    return op && cluster_of(op) ? replicated_input(emitter, values, original->type, NULL) : values.at[0];
}

static void emit_stage(Emitter *emitter, Step *step, StageKind kind)
{
    const TrainingLoop *training = emitter->training;
    const LoopStage *stage = &training->stages[kind];
    Builder *builder = &emitter->builder;
    if (kind != STAGE_HOST && stage->ops.count && !emitter->cluster)
        begin_cluster(emitter);
    Map mapping = {0};
    for (int i = 0; i < stage->ops.count; i++) {
        Values inputs = inputs_of(builder, stage->ops.at[i]);
        for (int j = 0; j < inputs.count; j++)
            map_put(builder->scratch, &mapping, inputs.at[j], fetch(emitter, step, &mapping, inputs.at[j]));
        emit_copy(emitter, stage->ops.at[i], &mapping);
    }
    step->outputs[kind] = NO_VALUES;
    for (int i = 0; i < stage->outputs.count; i++) {
        Value *value = map_get(&mapping, stage->outputs.at[i]);
        Op *output = cluster_of(stage->outputs.at[i]->op)
                         ? build_op(builder, OP_TF_TPU_REPLICATED_OUTPUT, VALUES(value), NO_TYPES, NULL, 0)
                         : NULL;
        for (int j = 0; output && j < training->replicas; j++)
            op_add_result(builder->cx, output, value->type);
        step->outputs[kind] = values_join(builder, step->outputs[kind], output ? output->results : VALUES(value));
    }
}

/* Calls a new function that runs the stages from `first` to `last`. Of those before, it is given the TPU's outputs. */
static void call_stages(Emitter *caller, const char *name, Step *step, StageKind first, StageKind last)
{
    Builder *builder = &caller->builder;
    Values operands = step->arguments, results = NO_VALUES;
    for (StageKind kind = STAGE_FORWARD; kind < first; kind++)
        operands = values_join(builder, operands, step->outputs[kind]);
    Emitter callee = begin_function(caller->training, name, operands);
    Values given = callee.builder.block->arguments;
    Step inner = {values_range(given, 0, step->arguments.count)};
    int taken = step->arguments.count;
    for (StageKind kind = STAGE_FORWARD; kind < first; taken += step->outputs[kind++].count)
        inner.outputs[kind] = values_range(given, taken, step->outputs[kind].count);
    for (StageKind kind = first; kind <= last; kind++) {
        emit_stage(&callee, &inner, kind);
        results = values_join(builder, results, inner.outputs[kind]);
    }
    Op *call = tf_call(builder, end_function(&callee, results), operands, values_types(builder->scratch, results));
    taken = 0;
    for (StageKind kind = first; kind <= last; taken += inner.outputs[kind++].count)
        step->outputs[kind] = values_range(call->results, taken, inner.outputs[kind].count);
}

static bool is_late(const TrainingLoop *training, int carry)
{
    return is_in_stage(training, op_operand(training->body->last, carry)->op, STAGE_DENSE);
}

static bool is_invariant(const TrainingLoop *training, int carry)
{
    return op_operand(training->body->last, carry) == training->body->arguments.at[carry];
}

/* Where the dense stage has not run, the values that it gives keep those of `step`; see add_late_arguments. */
static Values next_arguments(Emitter *emitter, const Step *step)
{
    Values next = values_new(&emitter->builder, step->arguments.count);
    for (int i = 0; i < next.count; i++) {
        Values known = values_in_step(emitter->training, step, op_operand(emitter->training->body->last, i));
        next.at[i] = known.count ? known.at[0] : step->arguments.at[i];
    }
    return next;
}

static void add_late_arguments(Emitter *emitter, const Step *step, Step *next)
{
    for (int i = 0; i < next->arguments.count; i++)
        if (is_late(emitter->training, i))
            next->arguments.at[i] =
                values_in_step(emitter->training, step, op_operand(emitter->training->body->last, i)).at[0];
}

static Step begin_step(Emitter *emitter, Values arguments)
{
    const TrainingLoop *training = emitter->training;
    Types flag = op_attribute(training->condition, "function_type")->type->results;
    Op *call = tf_call(&emitter->builder, op_attribute(training->loop, "cond"), arguments, flag);
    return (Step){arguments, .runs = op_result(call)};
}

typedef VECTOR(Value **) Slots;

static void add_slots(Arena *arena, Slots *slots, Values values)
{
    for (int i = 0; i < values.count; i++)
        PUSH(arena, *slots, &values.at[i]);
}

/* Where three successive steps keep what the new loop carries, in its order. */
static Slots carried_slots(const TrainingLoop *training, Step *steps)
{
    Arena *arena = training->editor->scratch;
    Slots slots = {0};
    add_slots(arena, &slots, steps[0].arguments);
    for (int step = 1; step < 3; step++)
        for (int i = 0; i < steps[0].arguments.count; i++)
            if (!is_invariant(training, i) && !(step == 2 && is_late(training, i)))
                PUSH(arena, slots, &steps[step].arguments.at[i]);
    add_slots(arena, &slots, steps[0].outputs[STAGE_FORWARD]);
    add_slots(arena, &slots, steps[1].outputs[STAGE_FORWARD]);
    add_slots(arena, &slots, steps[0].outputs[STAGE_DENSE]);
    for (int step = 0; step < 3; step++)
        PUSH(arena, slots, &steps[step].runs);
    return slots;
}

static Values pack_steps(Emitter *emitter, Step *steps)
{
    Slots slots = carried_slots(emitter->training, steps);
    Values carried = values_new(&emitter->builder, slots.count);
    for (int i = 0; i < slots.count; i++)
        carried.at[i] = *slots.at[i];
    return carried;
}

/* Fills three steps that are shaped like `model`. */
static void unpack_steps(Emitter *emitter, const Step *model, Values carried, Step *steps)
{
    for (int step = 0; step < 3; step++) {
        steps[step] = (Step){values_new(&emitter->builder, model[0].arguments.count)};
        for (int i = 0; i < steps[step].arguments.count; i++)
            steps[step].arguments.at[i] = carried.at[i];
        for (StageKind kind = STAGE_FORWARD; kind <= STAGE_DENSE; kind++)
            steps[step].outputs[kind] = values_new(&emitter->builder, model[step].outputs[kind].count);
    }
    Slots slots = carried_slots(emitter->training, steps);
    for (int i = 0; i < slots.count; i++)
        *slots.at[i] = carried.at[i];
}

static const Attribute *build_trip(const TrainingLoop *training, const Step *model, Values initial)
{
    Emitter emitter = begin_function(training, "new_while_body", initial);
    Step steps[4];
    unpack_steps(&emitter, model, emitter.builder.block->arguments, steps);
    emit_stage(&emitter, &steps[0], STAGE_BACKWARD);
    emit_stage(&emitter, &steps[1], STAGE_DENSE);
    add_late_arguments(&emitter, &steps[1], &steps[2]);
    emit_stage(&emitter, &steps[2], STAGE_HOST);
    emit_stage(&emitter, &steps[2], STAGE_FORWARD);
    steps[3] = begin_step(&emitter, next_arguments(&emitter, &steps[2]));
    return end_function(&emitter, pack_steps(&emitter, steps + 1));
}

static void expect_step(Emitter *emitter, const Step *step)
{
    tf_assert(&emitter->builder, step->runs, "a loop with pipelined embeddings must take at least two steps");
}

static Status pipeline_loop(Editor *editor)
{
    TrainingLoop training = {editor};
    TRY(find_stages(&training));
    if (!training.loop)
        return STATUS_OK;
    Emitter outer = {&training, builder_before(editor, training.loop)};
    Step first[3], last[3];
    first[0] = begin_step(&outer, training.loop->operands);
    for (int i = 0; i < 2; i++) {
        expect_step(&outer, &first[i]);
        emit_stage(&outer, &first[i], STAGE_HOST);
        call_stages(&outer, i ? "start_step_1" : "start_step_0", &first[i], STAGE_FORWARD,
                    i ? STAGE_FORWARD : STAGE_DENSE);
        first[i + 1] = begin_step(&outer, next_arguments(&outer, &first[i]));
    }

    Values initial = pack_steps(&outer, first);
    Emitter test = begin_function(&training, "new_while_cond", initial);
    const Attribute *condition = end_function(&test, values_range(test.builder.block->arguments, initial.count - 1, 1));
    Op *loop = build_op(&outer.builder, OP_TF_WHILE, initial, values_types(editor->scratch, initial),
                        training.loop->attributes, 0);
    op_set_attribute(editor->cx, loop, "cond", condition);
    op_set_attribute(editor->cx, loop, "body", build_trip(&training, first, initial));

    unpack_steps(&outer, first, loop->results, last);
    expect_step(&outer, &last[0]);
    call_stages(&outer, "finish_step_nm2", &last[0], STAGE_BACKWARD, STAGE_BACKWARD);
    expect_step(&outer, &last[1]);
    call_stages(&outer, "finish_step_nm1", &last[1], STAGE_DENSE, STAGE_BACKWARD);
    add_late_arguments(&outer, &last[1], &last[2]);
    replace_with_casts(editor, training.loop, last[2].arguments);
    if (symbol_is_private(training.body->region->owner))
        op_erase(training.body->region->owner);
    return STATUS_OK;
}

Status pipeline_embeddings(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, pipeline_loop);
}
