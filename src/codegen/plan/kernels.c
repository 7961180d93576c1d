/* The kernels that write each element of a fresh tensor on its own. */
#include "codegen/plan/express.h"
#include "codegen/plan/fusion.h"

static const char *family_of(const Op *fold)
{
    switch (fold ? fold->kind : 0) {
    case OP_CONVOLUTION: return "convolution";
    case OP_DOT_GENERAL: return "dot";
    case OP_REDUCE: return "reduce";
    case OP_REDUCE_WINDOW: return "window";
    default: return "elements";
    }
}

bool plan_empty(Planner *planner, const Op *op)
{
    if (type_element_count(op_result(op)->type) > 0)
        return false;
    for (int i = 0; i < op->results.count; i++)
        tensor_bind(planner, op->results.at[i], tensor_for(planner, op->results.at[i]));
    return true;
}

/* The tensor that holds the op's elements already, if any. A large splat is better written than kept. */
static Tensor *existing_tensor(Planner *planner, const Op *op)
{
    const Value *value = op_result(op);
    const Attribute *constant = value_constant(value);
    if (constant && constant->splat && type_bytes(value->type) > SMALL_DENSE_BYTES && !type_is_complex(value->type))
        return NULL;
    while (defined_by(value, OP_RESHAPE) && !map_get(&planner->values, value))
        value = op_operand(value->op, 0);
    return stored_tensor(planner, value);
}

void plan_elements(Planner *planner, const Op *op)
{
    if (plan_empty(planner, op))
        return;
    Tensor *existing = existing_tensor(planner, op);
    if (existing) {
        tensor_bind(planner, op_result(op), existing);
        return;
    }

    const Decision *decision = map_get(&planner->decisions, op);
    if (decision->fold && decision->fold->kind == OP_CONVOLUTION && plan_winograd(planner, op, decision->fold))
        return;

    /* Reshapes keep positions, so the axes may follow the shape that the work has. */
    const Value *model = decision->fold && !decision->transposed ? op_result(decision->fold) : op_result(op);
    while (defined_by(model, OP_RESHAPE))
        model = op_operand(model->op, 0);
    Expresser expresser = expresser_new(planner, family_of(decision->fold), decision->fold ? decision->fold : op);
    Point point = point_of_new_axes(&expresser, value_shape(model));
    if (model != op_result(op))
        point = point_at_position(&expresser, point.position, value_shape(op_result(op)), NULL);

    Term **elements = NEW_ARRAY(planner->arena, Term *, op->results.count);
    if (op->results.count > 1)
        express_fold(&expresser, op, &point, elements);
    else
        elements[0] = express(&expresser, op_result(op), &point);
    for (int i = 0; i < op->results.count; i++) {
        add_store(&expresser, tensor_for(planner, op->results.at[i]), point.position, elements[i], NULL);
        tensor_bind(planner, op->results.at[i], expresser.kernel->stores.at[i].tensor);
    }
    schedule_kernel(planner, expresser.kernel, fits_registers(planner, op_result(op)));
}

void plan_complex(Planner *planner, const Op *op)
{
    if (plan_empty(planner, op))
        return;
    Tensor *result = tensor_for(planner, op_result(op));
    Expresser expresser = expresser_new(planner, "elements", op);
    Point point = point_of_new_axes(&expresser, value_shape(op_result(op)));
    for (int part = 0; part < 2; part++)
        add_store(&expresser, result, index_affine(expresser.terms, 2, point.position, part),
                  express(&expresser, op_operand(op, part), &point), NULL);
    schedule_kernel(planner, expresser.kernel, false);
    tensor_bind(planner, op_result(op), result);
}

void plan_concatenate(Planner *planner, const Op *op)
{
    Tensor *result = tensor_for(planner, op_result(op));
    if (fits_registers(planner, op_result(op)))
        result->home = HOME_REGISTERS;
    int64_t dimension = op_integer(op, "dimension", 0), start = 0;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *part = op_operand(op, i);
        if (type_element_count(part->type) == 0)
            continue;
        Expresser expresser = expresser_new(planner, "concatenate", op);
        Point source = point_of_new_axes(&expresser, value_shape(part)), target = source;
        target.at[dimension] = index_affine(expresser.terms, 1, source.at[dimension], start);
        point_finish(&expresser, &target, value_shape(op_result(op)));
        add_store(&expresser, result, target.position, express(&expresser, part, &source), NULL);
        expresser.kernel->updates = true;
        schedule_kernel(planner, expresser.kernel, false);
        start += value_shape(part).at[dimension];
    }
    tensor_bind(planner, op_result(op), result);
}
