/* Goes through a function and plans each op that is not fused. Control flow passes tensors on by copying them; the
 * buffer plan takes most of those copies out again. */
#include "codegen/plan/fusion.h"
#include "codegen/plan/plan.h"
#include "dialect/stablehlo/custom_call.h"
#include "dialect/stablehlo/routine.h"
#include "ir/size_limit.h"
#include "support/limits.h"

/* Of one op, in units of 256 operations. */
static const int64_t MOST_WORK = INT64_C(1) << 52;

static Status plan_block(Planner *planner, const Block *block);

static Tensors tensors_of(Planner *planner, Values values)
{
    Tensors tensors = {0};
    for (int i = 0; i < values.count; i++)
        PUSH(planner->arena, tensors, stored_tensor(planner, values.at[i]));
    return tensors;
}

static Tensors new_results(Planner *planner, const Op *op, bool may_use_registers)
{
    for (int i = 0; i < op->results.count; i++) {
        Tensor *tensor = tensor_for(planner, op->results.at[i]);
        if (may_use_registers && fits_registers(planner, op->results.at[i]))
            tensor->home = HOME_REGISTERS;
        tensor_bind(planner, op->results.at[i], tensor);
    }
    return tensors_of(planner, op->results);
}

/* Hands the terminator's operands to the step's results, all at once. */
static void plan_yields(Planner *planner, const Step *step, Arm *arm, const Op *terminator)
{
    Tensors passed = tensors_of(planner, terminator->operands);
    for (int i = 0; i < passed.count; i++) {
        Tensor *from = passed.at[i], *to = step->results.at[i];
        PUSH(planner->arena, arm->yields,
             to->home == HOME_REGISTERS ? plan_in_registers(planner, step->op, from) : NULL);
        if (to->home != HOME_REGISTERS && from->writer == step && from != to) {
            passed.at[i] = tensor_new(planner, from->element, from->count, from->value);
            plan_copy(planner, step->op, from, passed.at[i]);
        }
    }
    for (int i = 0; i < passed.count; i++)
        if (!arm->yields.at[i])
            plan_copy(planner, step->op, passed.at[i], step->results.at[i]);
}

static Status plan_arms(Planner *planner, Step *step)
{
    const Op *op = step->op;
    Steps *outer = planner->steps;
    step->arm_count = op->region_count;
    step->arms = NEW_ARRAY(planner->arena, Arm, op->region_count);
    step_connect(planner, step);
    for (int i = 0; i < op->region_count; i++) {
        const Block *body = op_body(op, i);
        for (int j = 0; j < body->arguments.count; j++)
            tensor_bind(planner, body->arguments.at[j], step->results.at[j]);
        planner->steps = &step->arms[i].steps;
        TRY(plan_block(planner, body));
        if (op->kind == OP_WHILE && i == 0)
            step->selector = plan_in_registers(planner, op, stored_tensor(planner, op_operand(body->last, 0)));
        else
            plan_yields(planner, step, &step->arms[i], body->last);
    }
    planner->steps = outer;
    step_connect(planner, step);
    return STATUS_OK;
}

static Status plan_while(Planner *planner, const Op *op)
{
    planner->loop_depth++;
    Tensors initial = tensors_of(planner, op->operands), carried = new_results(planner, op, true);
    for (int i = 0; i < carried.count; i++) {
        bool scalars = carried.at[i]->home == HOME_REGISTERS;
        if (!scalars)
            plan_copy(planner, op, initial.at[i], carried.at[i]);
        initial.at[i] = scalars ? plan_in_registers(planner, op, initial.at[i]) : NULL;
    }
    Step *step = step_new(planner, STEP_WHILE, op);
    step->operands = initial;
    step->results = carried;
    Steps *before_outer_loop = planner->before_loop;
    planner->before_loop = planner->steps;
    TRY(plan_arms(planner, step));
    planner->before_loop = before_outer_loop;
    planner->loop_depth--;
    step_append(planner, step);
    return STATUS_OK;
}

static Status plan_branch(Planner *planner, const Op *op)
{
    Tensor *selector = plan_in_registers(planner, op, stored_tensor(planner, op_operand(op, 0)));
    Step *step = step_add(planner, STEP_BRANCH, op);
    step->selector = selector;
    step->results = new_results(planner, op, true);
    return plan_arms(planner, step);
}

static Status plan_routine(Planner *planner, const Op *op)
{
    Routine routine;
    TRY(routine_for(planner->cx, planner->arena, op, &routine));
    Step *step = step_add(planner, STEP_ROUTINE, op);
    step->routine = routine;
    step->scratch_bytes = routine.scratch_bytes;
    step->operands = tensors_of(planner, op->operands);
    step->results = new_results(planner, op, false);
    step_connect(planner, step);
    return STATUS_OK;
}

static Step *plan_on_buffers(Planner *planner, StepKind kind, const Op *op)
{
    Step *step = step_add(planner, kind, op);
    step->operands = tensors_of(planner, op->operands);
    Values captures = op_captures(planner->arena, op);
    for (int i = 0; i < captures.count; i++)
        PUSH(planner->arena, step->operands, stored_tensor(planner, captures.at[i]));
    step->results = new_results(planner, op, false);
    step_connect(planner, step);
    return step;
}

/* The evaluator is needed only for its message. */
static bool is_assertion(const Op *op)
{
    return is_custom_call_to(op, "shape_assertion") && !op->results.count && op->operands.count > 0 &&
           type_is_bool(op_operand(op, 0)->type) && type_element_count(op_operand(op, 0)->type) == 1;
}

static Status plan_op(Planner *planner, const Op *op, Role role)
{
    if (role == ROLE_HOST) {
        Tensor *holds =
            is_assertion(op) ? plan_in_registers(planner, op, stored_tensor(planner, op_operand(op, 0))) : NULL;
        plan_on_buffers(planner, STEP_HOST, op)->selector = holds;
        return STATUS_OK;
    }
    switch (op->kind) {
    case OP_WHILE: return plan_while(planner, op);
    case OP_CASE:
    case OP_IF: return plan_branch(planner, op);
    case OP_CALL:
        plan_on_buffers(planner, STEP_CALL, op)->callee = map_get(&planner->callees, compiled_callee(op));
        break;
    case OP_COMPLEX: plan_complex(planner, op); break;
    case OP_DYNAMIC_UPDATE_SLICE: plan_dynamic_update_slice(planner, op); break;
    case OP_SCATTER: plan_scatter(planner, op); break;
    case OP_SELECT_AND_SCATTER: plan_select_and_scatter(planner, op); break;
    case OP_SORT: plan_sort(planner, op); break;
    default:
        if (role == ROLE_OPAQUE)
            return plan_routine(planner, op);
        if (role == ROLE_ROOT)
            plan_concatenate(planner, op);
        else if (op->kind != OP_REDUCE_WINDOW || !plan_cumulative(planner, op))
            plan_elements(planner, op);
    }
    return STATUS_OK;
}

static Status check_size(Planner *planner, const Op *op, const Value *value)
{
    if (!type_is_static(value->type))
        return op_error(planner->cx, op, "has a value whose shape is not known when it is compiled");
    if (type_bytes(value->type) > MOST_FUSED_BYTES)
        return op_error(planner->cx, op, "has a value of over %" PRId64 " bytes", MOST_FUSED_BYTES);
    return STATUS_OK;
}

static Status check_sizes(Planner *planner, const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        TRY(check_size(planner, op, op->results.at[i]));
    int64_t each = op->kind == OP_DOT_GENERAL || op->kind == OP_CONVOLUTION
                       ? type_element_count(op_operand(op, 1)->type)
                       : dims_product(op_dims(op, "window_dimensions"));
    if (op->results.count && dims_product(DIMS(each >> 8, type_element_count(op_result(op)->type))) > MOST_WORK)
        return op_error(planner->cx, op, "needs more arithmetic than could ever be done");
    return STATUS_OK;
}

static Status plan_block(Planner *planner, const Block *block)
{
    for (const Op *op = block->first; op != block->last; op = op->next) {
        TRY(check_sizes(planner, op));
        const Decision *decision = map_get(&planner->decisions, op);
        if (!decision->stored)
            continue;
        TRY(check_all_storable(planner->cx, op, op->results));
        TRY(plan_op(planner, op, decision->role));
        if (planner->terms.has_overflowed)
            return op_error(planner->cx, op, "reads through paddings or strides that overflow 64 bits");
    }
    return STATUS_OK;
}

static Status plan_procedure(Planner *planner, const Op *function, Procedure *procedure)
{
    const Block *body = op_body(function, 0);
    planner->steps = &procedure->steps;
    planner->tensors = (Tensors){0};
    for (int i = 0; i < body->arguments.count; i++) {
        TRY(check_size(planner, function, body->arguments.at[i]));
        Tensor *input = tensor_for(planner, body->arguments.at[i]);
        input->home = HOME_INPUT;
        input->position = i;
        tensor_bind(planner, body->arguments.at[i], input);
    }
    planner->decisions = decide_fusion(planner->arena, function);
    TRY(plan_block(planner, body));
    for (int i = 0; i < body->last->operands.count; i++) {
        Tensor *output = tensor_for(planner, op_operand(body->last, i));
        output->home = HOME_OUTPUT;
        output->position = i;
        plan_copy(planner, body->last, stored_tensor(planner, op_operand(body->last, i)), output);
    }

    for (int i = 0; i < planner->tensors.count; i++) {
        Tensor *tensor = planner->tensors.at[i];
        PUSH(planner->arena, (tensor->is_prepared ? &planner->preparation : procedure)->tensors, tensor);
    }
    return STATUS_OK;
}

typedef struct {
    Planner *planner;
    int depth;
} Caller;

static Status plan_with_callees(Planner *planner, const Op *function, int depth);

static Status plan_callee(void *user, Op *op)
{
    const Caller *caller = user;
    const Op *callee = compiled_callee(op);
    if (!callee || map_get(&caller->planner->callees, callee))
        return STATUS_OK;
    if (caller->depth == DEEPEST_COMPILED_CALL)
        return op_error(caller->planner->cx, op, "is recursive, or over %d calls deep", DEEPEST_COMPILED_CALL);
    return plan_with_callees(caller->planner, callee, caller->depth + 1);
}

static Status plan_with_callees(Planner *planner, const Op *function, int depth)
{
    TRY(op_walk((Op *)function, plan_callee, &(Caller){planner, depth}));
    Procedure *procedure = NEW(planner->arena, Procedure);
    map_put(planner->arena, &planner->callees, function, procedure);
    PUSH(planner->arena, planner->procedures, procedure);
    return plan_procedure(planner, function, procedure);
}

/* In one block, which the system can give as large pages. */
static void place_prepared_tensors(Planner *planner)
{
    Tensors tensors = planner->preparation.tensors;
    int64_t size = 0;
    for (int i = 0; i < tensors.count; i++)
        if (tensors.at[i]->is_read_when_running) {
            tensors.at[i]->home = HOME_CONSTANT;
            tensors.at[i]->offset = size;
            size += round_up(tensor_bytes(tensors.at[i]), TENSOR_ALIGNMENT);
        }
    char *block = arena_allocate_blob(planner->constant_arena, (size_t)size);
    for (int i = 0; i < tensors.count; i++)
        if (tensors.at[i]->is_read_when_running)
            tensors.at[i]->data = block + tensors.at[i]->offset;
}

Status plan_function(Planner *planner, const Op *function)
{
    TRY(plan_with_callees(planner, function, 0));
    place_prepared_tensors(planner);
    return STATUS_OK;
}
