/* A reduce_window that is a running total: each result extends its neighbour by one element. */
#include "codegen/plan/express.h"
#include "dialect/stablehlo/dimensions.h"

/* The dimension along which each window reaches from the element to one end, if the others have no window; or -1. */
static int cumulative_dimension(const Window *window, Dims shape)
{
    int found = -1;
    for (int i = 0; i < shape.count; i++) {
        int64_t low = window->low.at[i], high = window->high.at[i];
        if (window->sizes.at[i] == 1 && low == 0 && high == 0)
            continue;
        if (found >= 0 || window->sizes.at[i] != shape.at[i] || min64(low, high) != 0 ||
            max64(low, high) != shape.at[i] - 1)
            return -1;
        found = i;
    }
    bool plain =
        dims_all(window->strides, 1) && dims_all(window->base_dilations, 1) && dims_all(window->window_dilations, 1);
    return plain ? found : -1;
}

/* Padding repeats the initial value, which a running total may only skip if that changes nothing. */
static bool is_neutral(Expresser *expresser, const Block *body, const Term *initial)
{
    const Op *last = op_operand(body->last, 0)->op;
    if (initial->kind != TERM_CONSTANT || !last)
        return false;
    int combiner = body_combiner(body);
    if (combiner == OP_MAXIMUM || combiner == OP_MINIMUM || combiner == OP_AND || combiner == OP_OR)
        return true;

    bool plain = last->traits & TRAIT_COMMUTES && op_operand(last, 0)->block == body &&
                 op_operand(last, 1)->block == body && op_operand(last, 0) != op_operand(last, 1);
    return plain && (initial == combiner_identity(expresser->terms, last->kind, initial->type) ||
                     (last->kind == OP_ADD && !initial->number));
}

bool plan_cumulative(Planner *planner, const Op *op)
{
    Window window = op_window(planner->arena, op);
    Dims shape = value_shape(op_operand(op, 0));
    int dimension = cumulative_dimension(&window, shape);
    if (dimension < 0 || op->results.count != 1 || dims_contain(shape, 0))
        return false;
    Expresser expresser = expresser_new(planner, "cumulative", op);
    const Type *type = op_result(op)->type->element;
    Term *initial = express_scalar(&expresser, op_operand(op, 1));
    if (initial->type != type || !is_neutral(&expresser, op_body(op, 0), initial))
        return false;

    Tensor *result = tensor_for(planner, op_result(op));
    Point point = point_of_new_axes(&expresser, shape);
    Term *step = point.at[dimension];
    int64_t direction = window.low.at[dimension] ? 1 : -1;
    if (direction < 0)
        point.at[dimension] = index_affine(expresser.terms, -1, step, shape.at[dimension] - 1);
    Point before = point;
    before.at[dimension] = index_affine(expresser.terms, 1, point.at[dimension], -direction);
    point_finish(&expresser, &before, shape);

    Term *started = guard_within(expresser.terms, step, 1, step->high), *total;
    Term *previous = term_choose(expresser.terms, started,
                                 term_load(expresser.terms, type, result, before.position, started), initial);
    express_body(&expresser, op_body(op, 0), (Term *[]){previous, express_at(&expresser, op_operand(op, 0), &point)},
                 &total);
    add_store(&expresser, result, point.position, total, NULL);
    expresser.kernel->ordered = step->axes;
    expresser.kernel->updates = true;
    schedule_kernel(planner, expresser.kernel, false);
    tensor_bind(planner, op_result(op), result);
    return true;
}
