/* Ops by which the processes of a grid exchange tensors. */
#include "eval/array.h"
#include "eval/body.h"
#include "eval/grid.h"
#include "eval/rules.h"
#include "ir/spelling.h"

/* The operands of every process in this one's group. */
typedef struct {
    Message *members;
    int count; /* 0 if the process is in no group */
    int self;
} Meeting;

static Status meet(Step *step, Meeting *meeting)
{
    const Op *op = step->op;
    Dims group;
    TRY(own_group(step->cx, step_scratch(step), op, grid_place(step), &group));
    Topic topic = {op->kind, op_channel(op)};
    Message own = {step->operands, op->operands.count};
    *meeting = (Meeting){NEW_ARRAY(step_scratch(step), Message, group.count), group.count,
                         dims_find(group, grid_place(step).self)};
    for (int i = 0; i < group.count; i++)
        if (i != meeting->self)
            grid_send(step, topic, group.at[i], own);
    for (int i = 0; i < group.count; i++) {
        Message *member = &meeting->members[i];
        *member = own;
        if (i != meeting->self)
            TRY(grid_receive(step, topic, group.at[i], member));
        bool same = member->count == own.count;
        for (int k = 0; same && k < own.count; k++)
            same = member->arrays[k].type == own.arrays[k].type;
        if (!same)
            return op_error(step->cx, op, "has operands of other types in process %" PRId64, group.at[i]);
    }
    return STATUS_OK;
}

static Status give(Step *step, int result, Array array)
{
    TRY(step_set_result_shape(step, result, array_shape(array)));
    step->results[result] = array_convert(step, array, step->results[result].type->element);
    return STATUS_OK;
}

static Status give_zeros(Step *step, int result)
{
    return give(step, result, array_zeros(step, step->operands[result].type));
}

/* This process's share of an array that is split evenly among the group. */
static Status own_share(Step *step, const Meeting *meeting, const char *axis_name, Array *array)
{
    int64_t axis = op_integer(step->op, axis_name, 0), size = array_shape(*array).at[axis];
    if (size % meeting->count)
        return op_error(step->cx, step->op, "cannot split a dimension of size %" PRId64 " among %d processes", size,
                        meeting->count);
    *array = array_part(step, *array, axis, meeting->self * (size / meeting->count), size / meeting->count);
    return STATUS_OK;
}

/* `split_axis_name` is NULL if the operands are joined whole. */
static Status join_operands(Step *step, const char *split_axis_name, const char *axis_name)
{
    Meeting meeting;
    TRY(meet(step, &meeting));
    int64_t axis = op_integer(step->op, axis_name, 0);
    Array *parts = NEW_ARRAY(step_scratch(step), Array, meeting.count);
    for (int k = 0; k < step->op->results.count; k++) {
        for (int i = 0; i < meeting.count; i++) {
            parts[i] = meeting.members[i].arrays[k];
            if (split_axis_name)
                TRY(own_share(step, &meeting, split_axis_name, &parts[i]));
        }
        Dims shape = dims_copy(step_scratch(step), array_shape(parts[0]));
        shape.at[axis] *= meeting.count;
        TRY(step_set_result_shape(step, k, shape));
        step->results[k] = array_concatenate(step, step->results[k].type, parts, meeting.count, axis);
    }
    return STATUS_OK;
}

Status eval_all_gather(Step *step)
{
    return join_operands(step, NULL, "all_gather_dim");
}

Status eval_all_to_all(Step *step)
{
    return join_operands(step, "split_dimension", "concat_dimension");
}

static Status reduce_operand(Step *step, const Meeting *meeting, int operand, Array *sum)
{
    Body *body = body_new(step, 0);
    const Type *element = body_argument_element(body, 0);
    *sum = array_convert(step, meeting->members[0].arrays[operand], element);
    for (int i = 1; i < meeting->count; i++) {
        Elements before = elements_of(*sum), after = elements_new(step, sum);
        Elements term = elements_of(array_convert(step, meeting->members[i].arrays[operand], element));
        for (int64_t position = 0, count = array_count(*sum); position < count; position++) {
            body->arguments[0] = elements_get(&before, position);
            body->arguments[1] = elements_get(&term, position);
            TRY(body_run(body));
            elements_set(&after, position, body->results[0]);
        }
    }
    return STATUS_OK;
}

Status eval_all_reduce(Step *step)
{
    Meeting meeting;
    TRY(meet(step, &meeting));
    for (int k = 0; k < step->op->results.count; k++) {
        Array sum;
        TRY(reduce_operand(step, &meeting, k, &sum));
        TRY(give(step, k, sum));
    }
    return STATUS_OK;
}

Status eval_reduce_scatter(Step *step)
{
    Meeting meeting;
    Array sum;
    TRY(meet(step, &meeting));
    TRY(reduce_operand(step, &meeting, 0, &sum));
    TRY(own_share(step, &meeting, "scatter_dimension", &sum));
    return give(step, 0, sum);
}

/* The member that a result comes from or goes to: the first, unless one more operand says otherwise. */
static Status find_root(Step *step, const Meeting *meeting, int result, int64_t *root)
{
    int count = step->op->results.count;
    *root = 0;
    if (step->op->operands.count > count && meeting->count > 0) {
        *root = result < array_count(step->operands[count]) ? array_index(step->operands[count], result) : -1;
        if (*root < 0 || *root >= meeting->count)
            return op_error(step->cx, step->op, "has the root %" PRId64 " in a group of %d", *root, meeting->count);
    }
    return STATUS_OK;
}

Status eval_collective_broadcast(Step *step)
{
    Meeting meeting;
    TRY(meet(step, &meeting));
    for (int k = 0; k < step->op->results.count; k++) {
        int64_t root;
        TRY(find_root(step, &meeting, k, &root));
        TRY(meeting.count ? give(step, k, meeting.members[root].arrays[k]) : give_zeros(step, k));
    }
    return STATUS_OK;
}

Status eval_collective_reduce(Step *step)
{
    Meeting meeting;
    TRY(meet(step, &meeting));
    for (int k = 0; k < step->op->results.count; k++) {
        int64_t root;
        TRY(find_root(step, &meeting, k, &root));
        Array sum = array_zeros(step, step->operands[k].type);
        if (root == meeting.self)
            TRY(reduce_operand(step, &meeting, k, &sum));
        TRY(give(step, k, sum));
    }
    return STATUS_OK;
}

static Status find_partner(Step *step, PairRole role, int64_t *partner)
{
    return own_partner(step->cx, step_scratch(step), step->op, grid_place(step), role, partner);
}

Status eval_collective_permute(Step *step)
{
    Topic topic = {OP_COLLECTIVE_PERMUTE, op_channel(step->op)};
    int64_t target, source;
    TRY(find_partner(step, PAIR_SOURCE, &target));
    TRY(find_partner(step, PAIR_TARGET, &source));
    if (target >= 0)
        grid_send(step, topic, target, (Message){step->operands, 1});
    if (source < 0)
        return give_zeros(step, 0);
    Message message;
    TRY(grid_receive(step, topic, source, &message));
    return grid_give_message(step, message, 1);
}

static Status find_peer(Step *step, PairRole role, int64_t *peer)
{
    const Attribute *pairs = op_attribute(step->op, "source_target_pairs");
    if (op_integer(step->op, "is_host_transfer", 0))
        return op_error(step->cx, step->op, "has no host to exchange values with");
    if (!pairs || pairs->bytes.size == 0)
        return op_error(step->cx, step->op, "needs source_target_pairs to find the other process");
    return find_partner(step, role, peer);
}

Status eval_send(Step *step)
{
    int64_t target;
    TRY(find_peer(step, PAIR_SOURCE, &target));
    if (target >= 0)
        grid_send(step, (Topic){OP_SEND, op_channel(step->op)}, target,
                  (Message){step->operands, step->op->operands.count - 1});
    return eval_token(step);
}

Status eval_receive(Step *step)
{
    int64_t source;
    TRY(find_peer(step, PAIR_TARGET, &source));
    int count = step->op->results.count - 1;
    if (source >= 0) {
        Message message;
        TRY(grid_receive(step, (Topic){OP_SEND, op_channel(step->op)}, source, &message));
        return grid_give_message(step, message, count);
    }
    for (int i = 0; i < count; i++) {
        if (!type_is_static(step->results[i].type))
            return op_error(step->cx, step->op, "has no source to give %s a shape",
                            type_text(step->cx, step->results[i].type));
        step->results[i] = array_zeros(step, step->results[i].type);
    }
    return STATUS_OK;
}
