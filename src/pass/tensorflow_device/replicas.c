/* Writes a replicated computation out for one device. The replicas advance together, op by op, so a collective finds
 * all its inputs ready. What is the same in all of them is computed once. */
#include "pass/tensorflow_device/device.h"
#include "pass/tensorflow_device/effects.h"

typedef struct {
    const Editor *editor;
    int count;
    Map *copies;      /* for each replica, from a value to its own; absent for one from outside */
    bool mirrors_all; /* whether every variable that the replicas share stands for equal copies */
    Map mirrored;     /* otherwise, the handles that do */
} Replicas;

static Status replicas_begin(Replicas *replicas, const Editor *editor, const Op *op)
{
    *replicas = (Replicas){editor, 1};
    if (op)
        TRY(count_replicas(editor->cx, op, &replicas->count));
    replicas->copies = NEW_ARRAY(editor->scratch, Map, replicas->count);
    return STATUS_OK;
}

static Value *copy_of(const Replicas *replicas, Value *value, int replica)
{
    Value *copy = map_get(&replicas->copies[replica], value);
    return copy ? copy : value;
}

/* Takes one copy for each replica, or one for all. */
static void set_copies(Replicas *replicas, const Value *value, Values copies)
{
    for (int i = 0; i < replicas->count; i++)
        map_put(replicas->editor->scratch, &replicas->copies[i], value, copies.at[copies.count > 1 ? i : 0]);
}

/* All copies of the first value, then all of the second, and so on. */
static Values all_copies(const Replicas *replicas, Builder *builder, Values values)
{
    Values copies = values_new(builder, values.count * replicas->count);
    for (int i = 0; i < copies.count; i++)
        copies.at[i] = copy_of(replicas, values.at[i / replicas->count], i % replicas->count);
    return copies;
}

static void set_all_copies(Replicas *replicas, Values values, Values copies)
{
    for (int i = 0; i < values.count; i++)
        set_copies(replicas, values.at[i], values_range(copies, i * replicas->count, replicas->count));
}

static bool is_shared(const Replicas *replicas, Value *value)
{
    for (int i = 1; i < replicas->count; i++)
        if (copy_of(replicas, value, i) != copy_of(replicas, value, 0))
            return false;
    return true;
}

/* One variable holds all the mirrors, so only the first replica may write it. */
static bool writes_mirror(const Replicas *replicas, Op *op, Values inputs)
{
    for (int i = 0; i < inputs.count; i++)
        if (is_resource(inputs.at[i]->type) && is_shared(replicas, inputs.at[i]) &&
            (replicas->mirrors_all || map_get(&replicas->mirrored, inputs.at[i])) &&
            effects_on(replicas->editor, op, inputs.at[i]) & EFFECT_WRITES)
            return true;
    return false;
}

static bool is_replica_id(const Op *op)
{
    return op->kind == OP_TF_XLA_REPLICA_ID;
}

static Status expand_op(Replicas *replicas, Builder *builder, Op *op);

static Status expand_collective(Replicas *replicas, Builder *builder, const Op *op)
{
    Values *operands = NEW_ARRAY(builder->scratch, Values, replicas->count);
    for (int i = 0; i < replicas->count; i++) {
        operands[i] = values_new(builder, op->operands.count);
        for (int j = 0; j < op->operands.count; j++)
            operands[i].at[j] = copy_of(replicas, op_operand(op, j), i);
    }
    Values results = {NEW_ARRAY(builder->scratch, Value *, replicas->count), replicas->count};
    TRY(build_tf_collective(builder, op, operands, replicas->count, results.at));
    set_copies(replicas, op_result(op), results);
    return STATUS_OK;
}

/* Replicas that took different ways would wait for each other for ever. */
static Value *agreed_choice(const Replicas *replicas, Builder *builder, Value *choice)
{
    Value *first = copy_of(replicas, choice, 0);
    const Type *flag = type_tensor(builder->cx, NO_DIMS, type_bool(builder->cx));
    for (int i = 1; i < replicas->count; i++)
        if (copy_of(replicas, choice, i) != first)
            tf_assert(builder, tf_value(builder, OP_TF_EQUAL, VALUES(first, copy_of(replicas, choice, i)), flag),
                      "the replicas disagree on a branch or loop that they must take together");
    return first;
}

/* One branch or loop that carries the values of all replicas. */
static Status expand_together(Replicas *replicas, Builder *builder, Op *op)
{
    bool loops = op->kind == OP_TF_WHILE_REGION;
    if (!loops && op->kind != OP_TF_IF_REGION && op->kind != OP_TF_CASE_REGION)
        return op_error(builder->cx, op, "holds work that replicas do together, but is no branch or loop");
    Values operands = loops ? all_copies(replicas, builder, op->operands)
                            : VALUES(agreed_choice(replicas, builder, op_operand(op, 0)));
    Types types = values_types(builder->scratch, all_copies(replicas, builder, op->results));
    Op *joint = build_op(builder, op->kind, operands, types, op->attributes, op->region_count);
    for (int i = 0; i < op->region_count; i++) {
        const Block *block = op_body(op, i);
        Builder inner = builder_at_end(builder, build_block(builder, joint, i, loops ? types : NO_TYPES));
        set_all_copies(replicas, block->arguments, inner.block->arguments);
        for (Op *member = block->first; member != block->last; member = member->next)
            TRY(expand_op(replicas, &inner, member));
        Values yielded = loops && i == 0 ? VALUES(agreed_choice(replicas, &inner, op_operand(block->last, 0)))
                                         : all_copies(replicas, &inner, block->last->operands);
        build_op(&inner, OP_TF_YIELD, yielded, NO_TYPES, NULL, 0);
    }
    set_all_copies(replicas, op->results, joint->results);
    return STATUS_OK;
}

static void build_copy(Replicas *replicas, Builder *builder, const Op *op, int replica)
{
    Map *copies = &replicas->copies[replica];
    if (is_replica_id(op)) {
        map_put(builder->scratch, copies, op_result(op), tf_integer(builder, replica));
        return;
    }
    Op *copy = builder_insert(builder, op_clone(builder->cx, op, builder->scratch, copies));
    OpList ids = ops_matching(builder->scratch, copy, is_replica_id);
    for (int i = 0; i < ids.count; i++) {
        Builder inner = builder_before(replicas->editor, ids.at[i]);
        replace_with_casts(replicas->editor, ids.at[i], VALUES(tf_integer(&inner, replica)));
    }
}

static Status expand_op(Replicas *replicas, Builder *builder, Op *op)
{
    builder->loc = op->loc;
    builder->position = op->position;
    if (is_tf_collective(op))
        return expand_collective(replicas, builder, op);
    Values inputs = inputs_of(builder, op);
    bool writes = writes_mirror(replicas, op, inputs), is_same = is_removable(op);
    if (op->region_count && (writes || op_holds(op, is_tf_collective)))
        return expand_together(replicas, builder, op);
    for (int i = 0; i < inputs.count; i++)
        is_same &= is_shared(replicas, inputs.at[i]);
    for (int i = 0; i < (writes || is_same ? 1 : replicas->count); i++)
        build_copy(replicas, builder, op, i);
    for (int i = 0; (writes || is_same) && i < op->results.count; i++)
        set_copies(replicas, op->results.at[i], VALUES(copy_of(replicas, op->results.at[i], 0)));
    return STATUS_OK;
}

static bool starts_replicas(const Op *op)
{
    return op->kind == OP_TF_DEVICE_REPLICATE || op->kind == OP_TF_TPU_REPLICATE_METADATA;
}

static Status unroll_replicate(const Editor *editor, Op *op)
{
    Replicas replicas;
    TRY(replicas_begin(&replicas, editor, op));
    const Block *body = op_body(op, 0);
    int replicated = op->operands.count ? (int)op_dims(op, "operandSegmentSizes").at[0] / replicas.count : 0;
    set_all_copies(&replicas, values_range(body->arguments, 0, replicated), op->operands);
    for (int i = replicated; i < body->arguments.count; i++) {
        set_copies(&replicas, body->arguments.at[i], VALUES(op_operand(op, replicated * (replicas.count - 1) + i)));
        map_put(editor->scratch, &replicas.mirrored, body->arguments.at[i], op);
    }
    Builder builder = builder_before(editor, op);
    for (Op *member = body->first; member != body->last; member = member->next)
        TRY(expand_op(&replicas, &builder, member));
    replace_with_casts(editor, op, all_copies(&replicas, &builder, body->last->operands));
    return STATUS_OK;
}

/* Control flow that was made of Switch and Merge nodes has no mark of its own. */
static bool lies_in_cluster(const Op *op, const Attribute *name)
{
    for (int i = 0; !cluster_of(op) && i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            FOR_EACH_OP (inner, block)
                if (lies_in_cluster(inner, name))
                    return !op_holds(op, starts_replicas);
    return cluster_of(op) == name && !starts_replicas(op);
}

static Status take_replicated_inputs(Replicas *replicas, Values inputs)
{
    for (int i = 0; i < inputs.count; i++) {
        const Op *input = defined_by(inputs.at[i], OP_TF_TPU_REPLICATED_INPUT);
        if (input && input->operands.count != 1 && input->operands.count != replicas->count)
            return op_error(replicas->editor->cx, input, "has %d operands for %d replicas", input->operands.count,
                            replicas->count);
        if (input)
            set_copies(replicas, inputs.at[i], input->operands);
    }
    return STATUS_OK;
}

/* Erases an op that has been expanded. The host can use its results only if all replicas agree on them. */
static Status retire(const Replicas *replicas, Op *op)
{
    Builder builder = builder_before(replicas->editor, op);
    Values results = values_new(&builder, op->results.count);
    for (int i = 0; i < results.count; i++) {
        Value *result = op->results.at[i];
        if (result->uses && !is_shared(replicas, result))
            return op_error(builder.cx, result->uses->user, "takes a replica's value without a TPUReplicatedOutput");
        results.at[i] = copy_of(replicas, result, 0);
    }
    replace_with_casts(replicas->editor, op, results);
    return STATUS_OK;
}

static Status unroll_cluster(const Editor *editor, Op *metadata)
{
    Replicas replicas;
    TRY(replicas_begin(&replicas, editor, metadata));
    replicas.mirrors_all = true;
    const Attribute *name = cluster_of(metadata);
    OpList members = {0};
    FOR_EACH_OP (op, metadata->block) {
        Builder builder = builder_before(editor, op);
        Value *first = op->operands.count ? op_operand(op, 0) : NULL;
        bool takes_copy = first && map_get(&replicas.copies[0], first);
        if (op->kind == OP_TF_TPU_REPLICATED_OUTPUT && takes_copy) {
            if (op->results.count != replicas.count)
                return op_error(editor->cx, op, "has %d results for %d replicas", op->results.count, replicas.count);
            replace_with_casts(editor, op, all_copies(&replicas, &builder, op->operands));
        } else if ((name && lies_in_cluster(op, name)) || (takes_copy && only_forwards(op))) {
            set_cluster(editor->cx, op, NULL);
            TRY(take_replicated_inputs(&replicas, inputs_of(&builder, op)));
            TRY(expand_op(&replicas, &builder, op));
            PUSH(editor->scratch, members, op);
        }
    }
    for (int i = members.count - 1; i >= 0; i--)
        TRY(retire(&replicas, members.at[i]));
    op_erase(metadata);
    return STATUS_OK;
}

/* What no replication has claimed has one replica, or passes through a cluster untouched. */
static Status unroll_rest(void *user, Op *op)
{
    const Editor *editor = user;
    if (op->kind == OP_TF_TPU_REPLICATED_OUTPUT) {
        Builder builder = builder_before(editor, op);
        const Op *input = defined_by(op_operand(op, 0), OP_TF_TPU_REPLICATED_INPUT);
        if (op->results.count > 1 && op_operand(op, 0)->op && cluster_of(op_operand(op, 0)->op))
            return op_error(editor->cx, op, "leaves a cluster that has no TPUReplicateMetadata");
        Values results = values_new(&builder, op->results.count);
        for (int i = 0; i < results.count; i++)
            results.at[i] = input && input->operands.count == results.count ? op_operand(input, i) : op_operand(op, 0);
        replace_with_casts(editor, op, results);
    } else if (is_tf_collective(op) || is_replica_id(op)) {
        Builder builder = builder_before(editor, op);
        Replicas replicas;
        TRY(replicas_begin(&replicas, editor, NULL));
        TRY(expand_op(&replicas, &builder, op));
        return retire(&replicas, op);
    }
    return STATUS_OK;
}

static Status erase_replicated_input(void *user, Op *op)
{
    const Editor *editor = user;
    if (op->kind != OP_TF_TPU_REPLICATED_INPUT)
        return STATUS_OK;
    if (op_result(op)->uses && op->operands.count != 1)
        return op_error(editor->cx, op, "feeds ops that no TPUReplicateMetadata replicates");
    replace_with_casts(editor, op, op->operands);
    return STATUS_OK;
}

static Status unroll_each(Editor *editor)
{
    OpList starts = ops_matching(editor->scratch, editor->module, starts_replicas);
    for (int i = 0; i < starts.count; i++)
        if (op_holds(starts.at[i], starts_replicas))
            return op_error(editor->cx, starts.at[i], "holds another replication");
    /* Expanding a cluster copies and erases regions, so they go first. */
    for (int i = 0; i < starts.count; i++)
        if (starts.at[i]->kind == OP_TF_DEVICE_REPLICATE)
            TRY(unroll_replicate(editor, starts.at[i]));
    for (int i = 0; i < starts.count; i++)
        for (const Op *outer = op_parent(starts.at[i]); outer; outer = op_parent(outer))
            if (cluster_of(outer) && outer->kind != OP_FUNC)
                return op_error(editor->cx, starts.at[i], "lies inside another replicated cluster");
    for (int i = 0; i < starts.count; i++)
        if (starts.at[i]->kind == OP_TF_TPU_REPLICATE_METADATA)
            TRY(unroll_cluster(editor, starts.at[i]));
    TRY(op_walk(editor->module, unroll_rest, editor));
    return op_walk(editor->module, erase_replicated_input, editor);
}

/* Regions that would run side by side run one after another. Simplifying dissolves clusters, so marks go inwards. */
static Status prepare_op(void *user, Op *op)
{
    const Editor *editor = user;
    if (op->region_count && op->kind != OP_FUNC && cluster_of(op))
        set_cluster(editor->cx, op, cluster_of(op));
    if (op->kind != OP_TF_DEVICE_PARALLEL_EXECUTE)
        return STATUS_OK;
    Builder builder = builder_before(editor, op);
    Values results = NO_VALUES;
    for (int i = 0; i < op->region_count; i++)
        results =
            values_join(&builder, results, build_moved(&(Builder){.block = op->block, .before = op}, op_body(op, i)));
    replace_with_casts(editor, op, results);
    return STATUS_OK;
}

static bool concerns_replicas(const Op *op)
{
    return starts_replicas(op) || is_tf_collective(op) || is_replica_id(op) || op->kind == OP_TF_TPU_REPLICATED_INPUT ||
           op->kind == OP_TF_TPU_REPLICATED_OUTPUT || op->kind == OP_TF_DEVICE_PARALLEL_EXECUTE;
}

Status unroll_replicas(Context *cx, Op *module, const char *options)
{
    if (!op_holds(module, concerns_replicas))
        return STATUS_OK;
    TRY(edit_each_op(cx, module, options, prepare_op));
    TRY(simplify_tensorflow(cx, module, ""));
    return edit_module(cx, module, options, unroll_each);
}
