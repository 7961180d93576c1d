/* Runs a grid of processes on one thread.
 *
 * A process runs until it needs a message that has not been sent, and starts over once the others have had their turn.
 * Evaluation is deterministic and messages are kept, so it repeats itself and then gets further. That is quadratic in
 * the number of collectives, but needs no threads and finds every deadlock. */
#include "eval/grid.h"

#include "eval/rules.h"
#include "ir/spelling.h"
#include "ir/symbol.h"

typedef struct {
    Topic topic;
    int64_t sender;
    VECTOR(Message) messages;
    int sent, received; /* by the present attempts of the sender and the receiver */
} Mailbox;

typedef struct Grid Grid;

struct Process {
    Grid *grid;
    const Op *function;
    const Array *arguments;
    Array *results;
    VECTOR(Mailbox *) inbox, outbox;
    int infeeds_taken;
    const Op *waiting_at;
    bool is_done;
};

struct Grid {
    Arena *arena;
    int64_t replicas, partitions;
    VECTOR(Process) processes;
    VECTOR(Message) infeed; /* each process reads all of it */
    bool progressed;
    int depth;                  /* of the calls around it */
    const EvalOptions *options; /* may be NULL */
};

GridPlace grid_place(const Step *step)
{
    const Process *process = step->evaluator->process;
    if (!process)
        return (GridPlace){1, 1, 0};
    return (GridPlace){process->grid->replicas, process->grid->partitions, process - process->grid->processes.at};
}

/* A lone process gets its grid when it first needs one. */
static Process *current_process(Step *step)
{
    Evaluator *evaluator = step->evaluator;
    if (!evaluator->process) {
        Grid *grid = NEW(evaluator->arena, Grid);
        *grid = (Grid){evaluator->arena, 1, 1};
        PUSH(grid->arena, grid->processes, (Process){grid});
        evaluator->process = grid->processes.at;
    }
    return evaluator->process;
}

static Mailbox *mailbox_for(Grid *grid, Topic topic, int64_t sender, int64_t receiver)
{
    Process *process = &grid->processes.at[receiver];
    for (int i = 0; i < process->inbox.count; i++) {
        Mailbox *mailbox = process->inbox.at[i];
        if (mailbox->sender == sender && mailbox->topic.kind == topic.kind && mailbox->topic.channel == topic.channel)
            return mailbox;
    }
    Mailbox *mailbox = NEW(grid->arena, Mailbox);
    *mailbox = (Mailbox){topic, sender};
    PUSH(grid->arena, process->inbox, mailbox);
    PUSH(grid->arena, grid->processes.at[sender].outbox, mailbox);
    return mailbox;
}

static void export_all(Arena *arena, const Array *arrays, int count, Array *exported)
{
    for (int i = 0; i < count; i++)
        exported[i] = array_export(arena, arrays[i]);
}

/* For what lives in a grid's arena, which a result may outlast. */
static Array copy_into_run(Step *step, Array array)
{
    if (array.type->kind == TYPE_TUPLE) {
        Array *members = NEW_ARRAY(step_scratch(step), Array, array.type->members.count);
        for (int i = 0; i < array.type->members.count; i++)
            members[i] = copy_into_run(step, array.members[i]);
        return array_tuple(step, array.type, members);
    }
    if (array.type->kind == TYPE_TENSOR)
        array_make_writable(step, &array);
    return array;
}

void grid_send(Step *step, Topic topic, int64_t receiver, Message message)
{
    Grid *grid = current_process(step)->grid;
    Mailbox *mailbox = mailbox_for(grid, topic, grid_place(step).self, receiver);
    if (mailbox->sent++ < mailbox->messages.count)
        return;
    Array *kept = NEW_ARRAY(grid->arena, Array, message.count);
    export_all(grid->arena, message.arrays, message.count, kept);
    PUSH(grid->arena, mailbox->messages, (Message){kept, message.count});
    grid->progressed = true;
}

static Status report_deadlock(Context *cx, const Op *waiting)
{
    return op_error(cx, waiting, "waits for a message that no process will send");
}

Status grid_receive(Step *step, Topic topic, int64_t sender, Message *message)
{
    Process *process = current_process(step);
    Mailbox *mailbox = mailbox_for(process->grid, topic, sender, grid_place(step).self);
    if (mailbox->received < mailbox->messages.count) {
        *message = mailbox->messages.at[mailbox->received++];
        return STATUS_OK;
    }
    process->waiting_at = step->op;
    return process->function ? STATUS_ERROR : report_deadlock(step->cx, step->op);
}

Status grid_give_message(Step *step, Message message, int count)
{
    if (message.count != count)
        return op_error(step->cx, step->op, "is given %d values, but expects %d", message.count, count);
    for (int i = 0; i < count; i++) {
        const Type *given = message.arrays[i].type, *expected = step->results[i].type;
        if (given->kind == TYPE_TENSOR && expected->kind == TYPE_TENSOR && given->element == expected->element)
            TRY(step_set_result_shape(step, i, given->shape));
        else if (given != expected)
            return op_error(step->cx, step->op, "is given %s, but expects %s", type_text(step->cx, given),
                            type_text(step->cx, expected));
        step->results[i] = copy_into_run(step, message.arrays[i]);
    }
    return STATUS_OK;
}

Status eval_replica_id(Step *step)
{
    GridPlace place = grid_place(step);
    *(uint32_t *)array_allocate(step, &step->results[0]) = (uint32_t)(place.self / place.partitions);
    return STATUS_OK;
}

Status eval_partition_id(Step *step)
{
    GridPlace place = grid_place(step);
    *(uint32_t *)array_allocate(step, &step->results[0]) = (uint32_t)(place.self % place.partitions);
    return STATUS_OK;
}

Status eval_infeed(Step *step)
{
    Process *process = current_process(step);
    if (process->infeeds_taken == process->grid->infeed.count)
        return op_error(step->cx, step->op, "finds the infeed empty; only interpreter.run_parallel can fill it");
    return grid_give_message(step, process->grid->infeed.at[process->infeeds_taken++], step->op->results.count - 1);
}

/* A grid's outfeed is accepted and read by nobody, as in StableHLO's own interpreter. */
Status eval_outfeed(Step *step)
{
    if (!current_process(step)->function)
        return op_error(step->cx, step->op, "has no host to send its values to");
    return eval_token(step);
}

static const Type *signature_of(const Op *function)
{
    return op_attribute(function, "function_type")->type;
}

/* Runs the process from its start. Having to wait is no error. */
static Status attempt(Context *cx, Process *process)
{
    for (int i = 0; i < process->inbox.count; i++)
        process->inbox.at[i]->received = 0;
    for (int i = 0; i < process->outbox.count; i++)
        process->outbox.at[i]->sent = 0;
    process->infeeds_taken = 0;
    process->waiting_at = NULL;

    Evaluator *evaluator = evaluator_new(cx);
    evaluator->process = process;
    evaluator->depth = process->grid->depth;
    evaluator->options = process->grid->options;
    Status status = eval_callee(evaluator, process->function, process->arguments, process->results);
    if (status == STATUS_OK) {
        export_all(process->grid->arena, process->results, signature_of(process->function)->results.count,
                   process->results);
        process->is_done = process->grid->progressed = true;
    }
    evaluator_free(evaluator);
    return process->waiting_at ? STATUS_OK : status;
}

static Status run_grid(Context *cx, Grid *grid)
{
    const Op *waiting;
    do {
        waiting = NULL;
        grid->progressed = false;
        for (int i = 0; i < grid->processes.count; i++) {
            Process *process = &grid->processes.at[i];
            if (!process->is_done)
                TRY(attempt(cx, process));
            waiting = waiting ? waiting : process->waiting_at;
        }
    } while (waiting && grid->progressed);
    return waiting ? report_deadlock(cx, waiting) : STATUS_OK;
}

static Status find_function(Step *step, const Attribute *symbol, const Op **function)
{
    *function = symbol->kind == ATTRIBUTE_SYMBOL ? symbol_find(step->op, symbol->name) : NULL;
    if (!*function || (*function)->kind != OP_FUNC)
        return op_error(step->cx, step->op, "names %s, which is not a function", attribute_text(step->cx, symbol));
    return STATUS_OK;
}

static Status fill_infeed(Step *step, Grid *grid)
{
    const Attribute *sources = op_attribute(step->op, "infeed");
    for (int i = 0; sources && sources->kind == ATTRIBUTE_LIST && i < sources->count; i++) {
        const Op *function;
        TRY(find_function(step, sources->items[i], &function));
        if (signature_of(function)->members.count > 0)
            return op_error(step->cx, step->op, "has an infeed function that takes arguments");
        int count = signature_of(function)->results.count;
        Array *values = NEW_ARRAY(grid->arena, Array, count);
        TRY(eval_callee(step->evaluator, function, NULL, values));
        for (int k = 0; k < count; k++)
            step_adopt(step, values[k]);
        export_all(grid->arena, values, count, values);
        PUSH(grid->arena, grid->infeed, (Message){values, count});
    }
    return STATUS_OK;
}

static bool types_begin_at(Types types, Values values, int first)
{
    for (int i = 0; i < types.count; i++)
        if (first + i >= values.count || values.at[first + i]->type != types.at[i])
            return false;
    return true;
}

/* The op's operands and results are those of its programs, one after the other. */
static Status add_processes(Step *step, Grid *grid, const Array *arguments, Array *results)
{
    const Op *op = step->op;
    const Attribute *programs = op_attribute(op, "programs");
    int argument_count = 0, result_count = 0;
    bool fits = programs && programs->kind == ATTRIBUTE_LIST && programs->count > 0;
    for (int replica = 0; fits && replica < programs->count; replica++) {
        const Attribute *row = programs->items[replica];
        fits = row->kind == ATTRIBUTE_LIST && row->count > 0 && row->count == programs->items[0]->count;
        for (int partition = 0; fits && partition < row->count; partition++) {
            Process process = {grid, .arguments = arguments + argument_count, .results = results + result_count};
            TRY(find_function(step, row->items[partition], &process.function));
            const Type *signature = signature_of(process.function);
            fits = types_begin_at(signature->members, op->operands, argument_count) &&
                   types_begin_at(signature->results, op->results, result_count);
            argument_count += signature->members.count;
            result_count += signature->results.count;
            PUSH(grid->arena, grid->processes, process);
        }
    }
    if (!fits || argument_count != op->operands.count || result_count != op->results.count)
        return op_error(step->cx, op, "needs a full grid of programs whose arguments and results are its own");
    grid->replicas = programs->count;
    grid->partitions = programs->items[0]->count;
    return STATUS_OK;
}

Status eval_run_parallel(Step *step)
{
    Grid grid = {step_scratch(step), .depth = step->evaluator->depth};
    Array *arguments = NEW_ARRAY(grid.arena, Array, step->op->operands.count);
    export_all(grid.arena, step->operands, step->op->operands.count, arguments);
    TRY(add_processes(step, &grid, arguments, step->results));
    TRY(fill_infeed(step, &grid));
    TRY(run_grid(step->cx, &grid));
    for (int i = 0; i < step->op->results.count; i++)
        step->results[i] = copy_into_run(step, step->results[i]);
    return STATUS_OK;
}

Status eval_on_devices(Context *cx, Arena *arena, const Op *function, const Array *arguments,
                       const EvalOptions *options, Array *results)
{
    GridPlace place;
    TRY(needed_grid(cx, op_parent(function), &place));
    if (grid_size(place) == 1)
        return eval_function(cx, arena, function, arguments, options, results);
    Grid grid = {arena, place.replicas, place.partitions, .options = options && options->observe ? options : NULL};
    for (int i = 0; i < grid_size(place); i++)
        PUSH(arena, grid.processes,
             (Process){&grid, function, arguments,
                       i ? NEW_ARRAY(arena, Array, signature_of(function)->results.count) : results});
    return run_grid(cx, &grid);
}
