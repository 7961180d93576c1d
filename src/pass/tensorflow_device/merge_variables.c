/* Folds the reads before a TPUExecute and the assignments after it into a TPUExecuteAndUpdateVariables. */
#include "pass/tensorflow_device/device.h"
#include "pass/tensorflow_device/effects.h"

typedef struct {
    Op *read, *assignment; /* the second may be NULL */
    int operand, result;   /* of the execute; the second is -1 without an assignment */
} Merge;

typedef struct {
    const Editor *editor;
    Op *execute, *launch;
    Op *outermost; /* the launch, or the parallel_execute that holds it */
    VECTOR(Merge) merges;
} Execution;

/* Within a replicate, a variable is on its replica's device. */
static bool is_on_device(const Execution *execution, const Value *handle)
{
    if (op_parent(execution->outermost)->kind == OP_TF_DEVICE_REPLICATE)
        return true;
    const Attribute *device = handle->op ? op_attribute(handle->op, "device")
                                         : argument_attribute(handle->block->region->owner, handle->index, "tf.device");
    return device == op_attribute(execution->launch, "device");
}

/* Of the ops strictly between two of one block, and of those that run beside the launch. */
static unsigned effects_between(const Execution *execution, Op *first, const Op *last, Value *handle)
{
    unsigned effects = 0;
    for (Op *op = first->next; op != last; op = op->next)
        effects |= effects_on(execution->editor, op, handle);
    for (int i = 0; execution->outermost != execution->launch && i < execution->outermost->region_count; i++)
        FOR_EACH_OP (op, op_body(execution->outermost, i))
            effects |= effects_on(execution->editor, op, handle);
    return effects;
}

static Merge *merge_of(const Execution *execution, const Value *handle)
{
    for (int i = 0; i < execution->merges.count; i++)
        if (op_operand(execution->merges.at[i].read, 0) == handle)
            return &execution->merges.at[i];
    return NULL;
}

/* False if a variable comes in twice, which the merged op cannot say. */
static bool find_reads(Execution *execution)
{
    for (int i = 0; i + 1 < execution->execute->operands.count; i++) {
        Op *read = defined_by(op_operand(execution->execute, i), OP_TF_READ_VARIABLE_OP);
        if (!read || read->block != execution->outermost->block || !is_on_device(execution, op_operand(read, 0)))
            continue;
        if (merge_of(execution, op_operand(read, 0)))
            return false;
        if (!(effects_between(execution, read, execution->outermost, op_operand(read, 0)) & EFFECT_WRITES))
            PUSH(execution->editor->scratch, execution->merges, (Merge){read, NULL, i, -1});
    }
    return true;
}

/* The result of the op around a terminator that one of its operands becomes. */
static Value *result_of_return(const Use *use)
{
    const Op *owner = op_parent(use->user);
    int index = use->index;
    for (const Region *region = owner->regions; region != use->user->block->region; region++)
        index += region->first->last->operands.count;
    return owner->results.at[index];
}

/* The assignment that is the one user of a result outside, or NULL. */
static Op *sole_assignment(const Execution *execution, const Value *value)
{
    while (value_has_one_use(value) && value->uses->user->kind == OP_TF_DEVICE_RETURN &&
           value->op != execution->outermost)
        value = result_of_return(value->uses);
    Op *user = value_has_one_use(value) && value->uses->index == 1 ? value->uses->user : NULL;
    return user && user->kind == OP_TF_ASSIGN_VARIABLE_OP && user->block == execution->outermost->block ? user : NULL;
}

/* False if a variable goes out twice. */
static bool find_assignments(Execution *execution)
{
    for (int i = 0; i < execution->execute->results.count; i++) {
        Op *assignment = sole_assignment(execution, execution->execute->results.at[i]);
        Merge *merge = assignment ? merge_of(execution, op_operand(assignment, 0)) : NULL;
        if (merge && merge->assignment)
            return false;
        if (merge)
            *merge = (Merge){merge->read, assignment, merge->operand, i};
    }
    FOR_EACH_IN (merge, execution->merges)
        if (merge->assignment &&
            effects_between(execution, execution->outermost, merge->assignment, op_operand(merge->read, 0)))
            *merge = (Merge){merge->read, NULL, merge->operand, -1};
    return true;
}

/* With the results that only hand it on, and the assignment at their end. */
static void erase_assigned(Value *value)
{
    Op *user = value->uses->user;
    if (user->kind == OP_TF_DEVICE_RETURN) {
        erase_assigned(result_of_return(value->uses));
        op_erase_operand(user, value->uses->index);
    } else {
        op_erase(user);
    }
    op_erase_result(value->op, value->index);
}

static void merge_accesses(const Execution *execution)
{
    const Editor *editor = execution->editor;
    Op *execute = execution->execute;
    Dims reads = dims_new(editor->scratch, execution->merges.count), updates = dims_copy(editor->scratch, reads);
    for (int i = 0; i < reads.count; i++) {
        const Merge *merge = &execution->merges.at[i];
        reads.at[i] = merge->operand;
        updates.at[i] = merge->result;
        op_set_operand(execute, merge->operand, op_operand(merge->read, 0));
        if (op_is_unused(merge->read))
            op_erase(merge->read);
    }
    for (int i = execute->results.count - 1; i >= 0; i--)
        if (dims_contain(updates, i))
            erase_assigned(execute->results.at[i]);
    const Attribute *attributes =
        attribute_dictionary(editor->cx, FIELDS({"device_var_reads_indices", integer_list(editor, reads, 64)},
                                                {"device_var_updates_indices", integer_list(editor, updates, 64)}));
    Builder builder = builder_before(editor, execute);
    Op *merged = build_op(&builder, OP_TF_TPU_EXECUTE_AND_UPDATE, execute->operands,
                          values_types(editor->scratch, execute->results), attributes, 0);
    replace_with_casts(editor, execute, merged->results);
}

static bool is_launched_execute(const Op *op)
{
    return op->kind == OP_TF_TPU_EXECUTE && op_parent(op)->kind == OP_TF_DEVICE_LAUNCH && !op->previous &&
           op->next == op->block->last;
}

static Status merge_each(Editor *editor)
{
    OpList executes = ops_matching(editor->scratch, editor->module, is_launched_execute);
    for (int i = 0; i < executes.count; i++) {
        Op *execute = executes.at[i], *launch = op_parent(execute), *around = op_parent(launch);
        for (int j = 0; j < execute->operands.count; j++)
            if (is_resource(op_operand(execute, j)->type))
                return op_error(editor->cx, execute, "takes a handle as operand %d; expected the variable's value", j);
        Execution execution = {editor, execute, launch,
                               around->kind == OP_TF_DEVICE_PARALLEL_EXECUTE ? around : launch};
        if (find_reads(&execution) && execution.merges.count && find_assignments(&execution))
            merge_accesses(&execution);
    }
    return STATUS_OK;
}

Status merge_variables_with_execute(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, merge_each);
}
