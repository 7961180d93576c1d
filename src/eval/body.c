/* Running a region once for each element, without paying for arrays where it has no need of them. */
#include "eval/body.h"

Elements elements_of(Array array)
{
    return (Elements){scalar_type(array.type), array.data};
}

Elements elements_new(Step *step, Array *array)
{
    void *data = array_allocate(step, array);
    return (Elements){scalar_type(array->type), data, data};
}

const Type *body_argument_element(const Body *body, int argument)
{
    return op_body(body->step->op, body->region)->arguments.at[argument]->type->element;
}

static bool all_plain_scalars(Values values)
{
    for (int i = 0; i < values.count; i++) {
        const Type *type = values.at[i]->type;
        if (!type_is_static(type) || type->shape.count > 0 || type_is_quantized(type))
            return false;
    }
    return true;
}

static ScalarOp scalar_op_as_declared(const Op *op)
{
    return scalar_op(op, op_operand(op, op->operands.count - 1)->type, op_result(op)->type);
}

static bool is_plain(const Op *op)
{
    if (!all_plain_scalars(op->operands) || !all_plain_scalars(op->results))
        return false;
    if (op->kind == OP_CONSTANT)
        return op_attribute(op, "value")->kind == ATTRIBUTE_DENSE && op_attribute(op, "value")->bytes.size > 0;
    if (!(op->traits & TRAIT_ELEMENTWISE) || !eval_supports(op))
        return op->kind == OP_RETURN;
    ScalarOp scalar = scalar_op_as_declared(op);
    return scalar_op_is_defined(&scalar);
}

typedef struct {
    Arena *arena;
    Map numbers;
    VECTOR(Scalar) values;
} Registers;

/* `data` is the value's one element, if that is known already. */
static int add_register(Registers *registers, const Value *value, const void *data)
{
    int *number = NEW(registers->arena, int);
    *number = registers->values.count;
    map_put(registers->arena, &registers->numbers, value, number);
    ScalarType type = scalar_type(value->type);
    PUSH(registers->arena, registers->values, data ? scalar_load(&type, data, 0) : (Scalar){0});
    return *number;
}

static void find_registers(const Registers *registers, Values values, int *numbers)
{
    for (int i = 0; i < values.count; i++)
        numbers[i] = *(int *)map_get(&registers->numbers, values.at[i]);
}

static void translate(Body *body, const Block *block)
{
    Step *step = body->step;
    Registers registers = {step_scratch(step)};
    for (int i = 0; i < block->arguments.count; i++)
        add_register(&registers, block->arguments.at[i], NULL);
    Values captures = eval_captures(step->evaluator, step->op);
    for (int i = 0; i < captures.count; i++)
        if (all_plain_scalars(VALUES(captures.at[i])))
            add_register(&registers, captures.at[i], step->operands[step->op->operands.count + i].data);

    FOR_EACH_OP (op, block) {
        if (op->kind == OP_CONSTANT) {
            add_register(&registers, op_result(op), op_attribute(op, "value")->bytes.at);
        } else if (op->kind == OP_RETURN) {
            body->result_registers = NEW_ARRAY(registers.arena, int, body->result_count);
            find_registers(&registers, op->operands, body->result_registers);
        } else {
            BodyInstruction instruction = {scalar_op_as_declared(op),
                                           .result = add_register(&registers, op_result(op), NULL)};
            find_registers(&registers, op->operands, instruction.operands);
            PUSH(registers.arena, body->instructions, instruction);
        }
    }
    body->arguments = registers.values.at;
}

Body *body_new(Step *step, int region)
{
    Arena *scratch = step_scratch(step);
    const Block *block = op_body(step->op, region);
    Body *body = NEW(scratch, Body);
    *body = (Body){step, region, block->arguments.count, block->last->operands.count, .is_plain = true};
    body->results = NEW_ARRAY(scratch, Scalar, body->result_count);
    FOR_EACH_OP (op, block)
        body->is_plain = body->is_plain && is_plain(op);
    if (body->is_plain) {
        translate(body, block);
    } else {
        body->arguments = NEW_ARRAY(scratch, Scalar, body->argument_count);
        body->memory = NEW_ARRAY(scratch, Scalar, body->argument_count);
        body->arrays = NEW_ARRAY(scratch, Array, body->argument_count + body->result_count);
    }
    return body;
}

static Status run_as_block(Body *body)
{
    Evaluator *evaluator = body->step->evaluator;
    Values arguments = op_body(body->step->op, body->region)->arguments;
    for (int i = 0; i < arguments.count; i++) {
        ScalarType type = scalar_type(arguments.at[i]->type);
        scalar_store(&type, &body->memory[i], 0, body->arguments[i]);
        body->arrays[i] = (Array){arguments.at[i]->type, &body->memory[i]};
    }

    Array *results = body->arrays + arguments.count;
    const EvalOptions *options = evaluator->options;
    evaluator->options = NULL;
    TRY(eval_region(body->step, body->region, body->arrays, results));
    evaluator->options = options;

    for (int i = 0; i < body->result_count; i++) {
        Elements result = elements_of(results[i]);
        body->results[i] = elements_get(&result, 0);
        array_release(evaluator, results[i]);
    }
    return STATUS_OK;
}

Status body_run(Body *body)
{
    TRY(step_check_cancelled(body->step));
    if (!body->is_plain)
        return run_as_block(body);
    Scalar *registers = body->arguments;
    for (int i = 0; i < body->instructions.count; i++) {
        const BodyInstruction *instruction = &body->instructions.at[i];
        const int *from = instruction->operands;
        Scalar operands[3] = {registers[from[0]], registers[from[1]], registers[from[2]]};
        registers[instruction->result] =
            scalar_narrow(&instruction->op.result, scalar_apply(&instruction->op, operands));
    }
    for (int i = 0; i < body->result_count; i++)
        body->results[i] = registers[body->result_registers[i]];
    return STATUS_OK;
}
