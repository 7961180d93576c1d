#include "pass/tensorflow_device/stages.h"

#include <string.h>

#include "pass/general/outline.h"
#include "pass/tensorflow_device/effects.h"

static const char PASS_MARK[] = "_embedding_pipelining";

static bool is_marked(const Op *op)
{
    return op_attribute(op, PASS_MARK) != NULL;
}

static bool has_mark(const Op *op, const char *word)
{
    const Attribute *mark = op_attribute(op, PASS_MARK);
    return mark && mark->kind == ATTRIBUTE_STRING && strcmp(mark->bytes.at, word) == 0;
}

/* A summary takes its step's number from a variable, which overlapping steps would confuse. */
static bool forbids_pipelining(const Op *op)
{
    return strcmp(op->name, "tf.WriteSummary") == 0 || has_mark(op, "forward_sequential") ||
           has_mark(op, "backward_sequential");
}

static Status check_marks(Context *cx, OpList marked)
{
    bool has_forward = false;
    for (int i = 0; i < marked.count; i++) {
        const Op *op = marked.at[i];
        has_forward |= has_mark(op, "forward");
        if (!has_mark(op, "forward") && !has_mark(op, "backward"))
            return op_error(cx, op, "has an unknown %s; expected \"forward\" or \"backward\"", PASS_MARK);
        if (op->block != marked.at[0]->block || cluster_of(op) != cluster_of(marked.at[0]) || !cluster_of(op))
            return op_error(cx, op, "is not in one block and replicated cluster with all other embedding ops");
    }
    return has_forward ? STATUS_OK : op_error(cx, marked.at[0], "is in a backward pass that has no forward pass");
}

static Status find_sole_op(const TrainingLoop *training, OpKind kind, const Attribute *cluster, Op **found)
{
    Context *cx = training->editor->cx;
    int count = 0;
    FOR_EACH_OP (op, training->body) {
        if (op->kind != (int)kind)
            continue;
        if (cluster_of(op) != cluster && op_attribute(op, "_tpu_compilation_status") != cluster)
            return op_error(cx, op, "is not of the embedding's cluster \"%s\"", cluster->bytes.at);
        *found = op;
        count++;
    }
    if (count != 1)
        return op_error(cx, training->body->region->owner, "has %d '%s' ops; expected one", count, cx->ops[kind].name);
    return STATUS_OK;
}

static Status find_loop(TrainingLoop *training)
{
    const Editor *editor = training->editor;
    Op *function = training->body->region->owner;
    OpList users = has_plain_body(function) ? users_of_function(editor, function) : (OpList){0};
    if (users.count == 0)
        return op_error(editor->cx, function, "holds embedding ops, but is not the body of a tf.While");
    Flow flow;
    for (int i = 0; i < users.count; i++)
        if (i > 0 || users.at[i]->kind != OP_TF_WHILE || !flow_of(editor, users.at[i], &flow) ||
            flow.blocks[0] == training->body || op_contains(function, users.at[i]))
            return op_error(editor->cx, users.at[i],
                            "uses @%s, which must be the body of one tf.While and nothing else",
                            op_string(function, "sym_name"));
    training->loop = users.at[0];
    training->condition = function_named_by(editor, op_attribute(users.at[0], "cond"));
    return STATUS_OK;
}

/* A handle that a call hands back would otherwise have to travel from step to step. */
static void bypass_returned_handles(const TrainingLoop *training)
{
    FOR_EACH_OP (op, training->body)
        for (int i = 0; is_function_call(op) && i < op->results.count; i++) {
            Value *result = op->results.at[i], *source = handle_source(training->editor, result);
            if (is_resource(result->type) && source != result && source->type == result->type && !cluster_of(op))
                value_replace_uses(result, source);
        }
}

/* The op's inputs, with what a TPUReplicatedInput takes in place of it. */
static Values staged_inputs(const TrainingLoop *training, Op *op)
{
    Builder builder = builder_before(training->editor, op);
    Values inputs = inputs_of(&builder, op), all = NO_VALUES;
    for (int i = 0; i < inputs.count; i++) {
        const Op *input = defined_by(inputs.at[i], OP_TF_TPU_REPLICATED_INPUT);
        all = values_join(&builder, all, input ? input->operands : VALUES(inputs.at[i]));
    }
    return all;
}

static bool is_unplaced(const TrainingLoop *training, const Op *op)
{
    return op && op != training->metadata && op != training->status && op != training->body->last &&
           op->kind != OP_TF_TPU_REPLICATED_INPUT && !map_get(&training->stage_of, op);
}

static void place(TrainingLoop *training, const Op *op, StageKind kind)
{
    map_put(training->editor->scratch, &training->stage_of, op, &training->stages[kind]);
}

/* Places in `kind` the producers of what the stage `user` takes. Says whether there were any. */
static bool gather_producers(TrainingLoop *training, StageKind user, StageKind kind)
{
    bool grew = false;
    FOR_EACH_OP_REVERSED (op, training->body) {
        Values inputs = is_in_stage(training, op, user) ? staged_inputs(training, op) : NO_VALUES;
        for (int i = 0; i < inputs.count; i++)
            if (is_unplaced(training, inputs.at[i]->op)) {
                place(training, inputs.at[i]->op, kind);
                grew = true;
            }
    }
    return grew;
}

/* Places in the stage the ops that take its results, or that must wait for its effects on variables. */
static bool gather_followers(TrainingLoop *training, StageKind kind)
{
    bool grew = false;
    OpList accesses = {0};
    FOR_EACH_OP (op, training->body) {
        bool is_open = is_unplaced(training, op), follows = false;
        Values inputs = is_open ? staged_inputs(training, op) : NO_VALUES;
        for (int i = 0; i < inputs.count; i++)
            follows |= is_in_stage(training, inputs.at[i]->op, kind) ||
                       (kind == STAGE_DENSE && inputs.at[i]->op == training->status);
        for (int i = 0; is_open && !cluster_of(op) && !follows && i < accesses.count; i++)
            follows = effects_conflict(training->editor, op, accesses.at[i]);
        if (follows)
            place(training, op, kind);
        if (is_in_stage(training, op, kind) && (op->region_count || op_has_type(op, is_resource)))
            PUSH(training->editor->scratch, accesses, op);
        grew |= follows;
    }
    return grew;
}

static void sort_ops(TrainingLoop *training, OpList marked)
{
    for (int i = 0; i < marked.count; i++) {
        place(training, marked.at[i], has_mark(marked.at[i], "forward") ? STAGE_FORWARD : STAGE_BACKWARD);
        op_set_attribute(training->editor->cx, marked.at[i], PASS_MARK, NULL);
    }
    gather_producers(training, STAGE_FORWARD, STAGE_FORWARD);
    gather_followers(training, STAGE_BACKWARD);
    FOR_EACH_OP (op, training->body)
        if (is_unplaced(training, op) && cluster_of(op))
            place(training, op, STAGE_DENSE);
    gather_producers(training, STAGE_BACKWARD, STAGE_DENSE);
    while (gather_producers(training, STAGE_DENSE, STAGE_DENSE) || gather_followers(training, STAGE_DENSE))
        ;
    while (gather_followers(training, STAGE_FORWARD) || gather_producers(training, STAGE_FORWARD, STAGE_FORWARD))
        ;
}

static void outline_host_ops(TrainingLoop *training)
{
    OpList ops = {0};
    FOR_EACH_OP (op, training->body)
        if (is_unplaced(training, op))
            PUSH(training->editor->scratch, ops, op);
    if (ops.count == 0)
        return;
    Op *call = outline_ops(training->editor, ops, "non_tpu", NO_VALUES, NO_VALUES);
    Builder builder = builder_before(training->editor, call);
    Op *twin =
        tf_call(&builder, op_attribute(call, "callee"), call->operands, values_types(builder.scratch, call->results));
    replace_with_casts(training->editor, call, twin->results);
    place(training, twin, STAGE_HOST);
}

static Status list_stages(TrainingLoop *training)
{
    Arena *scratch = training->editor->scratch;
    Map crossing = {0};
    FOR_EACH_OP (op, training->body) {
        const LoopStage *stage = map_get(&training->stage_of, op);
        bool is_end = op == training->body->last;
        Values inputs = stage || is_end ? staged_inputs(training, op) : NO_VALUES;
        for (int i = 0; i < inputs.count; i++) {
            const Op *producer = inputs.at[i]->op;
            const LoopStage *source = producer ? map_get(&training->stage_of, producer) : NULL;
            if (is_end && producer && (!source || source == &training->stages[STAGE_BACKWARD]))
                return op_error(training->editor->cx, producer, "feeds the next step, which starts before it runs");
            if (producer && producer->kind == OP_TF_TPU_REPLICATED_INPUT)
                return op_error(training->editor->cx, producer, "is replicated a second time");
            if (source && stage && source > stage)
                return op_error(training->editor->cx, op, "needs a value from a later stage of its step");
            if (source && source != stage)
                map_put(scratch, &crossing, inputs.at[i], op);
        }
    }
    FOR_EACH_OP (op, training->body) {
        LoopStage *stage = map_get(&training->stage_of, op);
        if (stage)
            PUSH(scratch, stage->ops, op);
        for (int i = 0; stage && i < op->results.count; i++)
            if (map_get(&crossing, op->results.at[i]))
                PUSH(scratch, stage->outputs, op->results.at[i]);
    }
    return STATUS_OK;
}

/* Whether step i + 1 takes place is asked before the dense stage of step i has run. */
static Status check_condition(const TrainingLoop *training)
{
    Context *cx = training->editor->cx;
    Values arguments = op_body(training->condition, 0)->arguments;
    for (int i = 0; i < arguments.count; i++) {
        const Value *next = op_operand(training->body->last, i);
        if (next->op &&
            (next->op->kind == OP_TF_TPU_REPLICATED_INPUT || (cluster_of(next->op) && training->replicas > 1)))
            return op_error(cx, next->op, "feeds the next step without a TPUReplicatedOutput");
        bool is_late = is_in_stage(training, next->op, STAGE_DENSE);
        bool is_read = is_resource(next->type) && effects_on(training->editor, training->condition, arguments.at[i]);
        for (StageKind kind = STAGE_DENSE; is_read && kind < STAGE_COUNT; kind++)
            for (int j = 0; j < training->stages[kind].ops.count; j++)
                is_late |=
                    (effects_on(training->editor, training->stages[kind].ops.at[j], training->body->arguments.at[i]) &
                     EFFECT_WRITES) != 0;
        if (is_late && arguments.at[i]->uses)
            return op_error(cx, training->loop, "tests value %d, which the TPU computes too late for pipelining", i);
    }
    return STATUS_OK;
}

Status find_stages(TrainingLoop *training)
{
    const Editor *editor = training->editor;
    OpList marked = ops_matching(editor->scratch, editor->module, is_marked);
    if (marked.count == 0 || op_holds(editor->module, forbids_pipelining))
        return STATUS_OK;
    TRY(check_marks(editor->cx, marked));
    training->body = marked.at[0]->block;
    TRY(find_sole_op(training, OP_TF_TPU_REPLICATE_METADATA, cluster_of(marked.at[0]), &training->metadata));
    TRY(find_sole_op(training, OP_TF_TPU_COMPILATION_RESULT, cluster_of(marked.at[0]), &training->status));
    TRY(count_replicas(editor->cx, training->metadata, &training->replicas));
    TRY(find_loop(training));
    for (int i = 0; i < marked.count; i++)
        if (!is_unplaced(training, marked.at[i]))
            return op_error(editor->cx, marked.at[i], "cannot be part of an embedding pass");
    bypass_returned_handles(training);
    sort_ops(training, marked);
    outline_host_ops(training);
    TRY(list_stages(training));
    return check_condition(training);
}
