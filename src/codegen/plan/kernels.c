/* The kernels of ops that write a fresh tensor. */
#include "codegen/plan/express.h"
#include "codegen/plan/fusion.h"
#include "dialect/stablehlo/dimensions.h"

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

/* Binds the results of an op that has no elements to compute. */
static bool plan_empty(Planner *planner, const Op *op)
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
    Expresser e = expresser_new(planner, family_of(decision->fold), decision->fold ? decision->fold : op);
    Point point = point_of_new_axes(&e, value_shape(model));
    if (model != op_result(op))
        point = point_at_position(&e, point.position, value_shape(op_result(op)), NULL);

    Term **elements = NEW_ARRAY(planner->arena, Term *, op->results.count);
    if (op->results.count > 1)
        express_fold(&e, op, &point, elements);
    else
        elements[0] = express(&e, op_result(op), &point);
    for (int i = 0; i < op->results.count; i++) {
        add_store(&e, tensor_for(planner, op->results.at[i]), point.position, elements[i], NULL);
        tensor_bind(planner, op->results.at[i], e.kernel->stores.at[i].tensor);
    }
    schedule_kernel(planner, e.kernel, fits_registers(planner, op_result(op)));
}

void plan_complex(Planner *planner, const Op *op)
{
    if (plan_empty(planner, op))
        return;
    Tensor *result = tensor_for(planner, op_result(op));
    Expresser e = expresser_new(planner, "elements", op);
    Point point = point_of_new_axes(&e, value_shape(op_result(op)));
    for (int part = 0; part < 2; part++)
        add_store(&e, result, index_affine(e.terms, 2, point.position, part), express(&e, op_operand(op, part), &point),
                  NULL);
    schedule_kernel(planner, e.kernel, false);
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
        Expresser e = expresser_new(planner, "concatenate", op);
        Point source = point_of_new_axes(&e, value_shape(part)), target = source;
        target.at[dimension] = index_affine(e.terms, 1, source.at[dimension], start);
        point_finish(&e, &target, value_shape(op_result(op)));
        add_store(&e, result, target.position, express(&e, part, &source), NULL);
        e.kernel->updates = true;
        schedule_kernel(planner, e.kernel, false);
        start += value_shape(part).at[dimension];
    }
    tensor_bind(planner, op_result(op), result);
}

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
static bool is_neutral(Expresser *e, const Block *body, const Term *initial)
{
    const Op *last = op_operand(body->last, 0)->op;
    if (initial->kind != TERM_CONSTANT || !last)
        return false;
    int combiner = body_combiner(body);
    if (combiner == OP_MAXIMUM || combiner == OP_MINIMUM || combiner == OP_AND || combiner == OP_OR)
        return true;

    bool plain = last->traits & TRAIT_COMMUTES && op_operand(last, 0)->block == body &&
                 op_operand(last, 1)->block == body && op_operand(last, 0) != op_operand(last, 1);
    return plain && (initial == combiner_identity(e->terms, last->kind, initial->type) ||
                     (last->kind == OP_ADD && !initial->number));
}

bool plan_cumulative(Planner *planner, const Op *op)
{
    Window window = op_window(planner->arena, op);
    Dims shape = value_shape(op_operand(op, 0));
    int dimension = cumulative_dimension(&window, shape);
    if (dimension < 0 || op->results.count != 1 || dims_contain(shape, 0))
        return false;
    Expresser e = expresser_new(planner, "cumulative", op);
    const Type *type = op_result(op)->type->element;
    Term *initial = express_scalar(&e, op_operand(op, 1));
    if (initial->type != type || !is_neutral(&e, op_body(op, 0), initial))
        return false;

    Tensor *result = tensor_for(planner, op_result(op));
    Point point = point_of_new_axes(&e, shape);
    Term *step = point.at[dimension];
    int64_t direction = window.low.at[dimension] ? 1 : -1;
    if (direction < 0)
        point.at[dimension] = index_affine(e.terms, -1, step, shape.at[dimension] - 1);
    Point before = point;
    before.at[dimension] = index_affine(e.terms, 1, point.at[dimension], -direction);
    point_finish(&e, &before, shape);

    Term *started = guard_within(e.terms, step, 1, step->high), *total;
    Term *previous = term_choose(e.terms, started, term_load(e.terms, type, result, before.position, started), initial);
    express_body(&e, op_body(op, 0), (Term *[]){previous, express_at(&e, op_operand(op, 0), &point)}, &total);
    add_store(&e, result, point.position, total, NULL);
    e.kernel->ordered = step->axes;
    e.kernel->updates = true;
    schedule_kernel(planner, e.kernel, false);
    tensor_bind(planner, op_result(op), result);
    return true;
}

/* For each window, the row-major place in it of the element that is selected; -1 if it is all padding. */
static Tensor *plan_selection(Planner *planner, const Op *op, const Window *window)
{
    const Value *operand = op_operand(op, 0), *source = op_operand(op, 1);
    const Type *place_type = type_integer(planner->cx, dims_product(window->sizes) > INT32_MAX ? 64 : 32, SIGNLESS);
    const Type *bool_type = type_bool(planner->cx);
    Tensor *selection = tensor_new(planner, place_type, type_element_count(source->type), op_result(op));
    if (selection->count == 0)
        return selection;

    Expresser e = expresser_new(planner, "window", op);
    Point point = point_of_new_axes(&e, value_shape(source)), element = {0};
    for (int i = 0; i < value_rank(operand); i++) {
        Term *offset = kernel_add_axis(e.terms, e.kernel, &e.kernel->folded, window->sizes.at[i]);
        Term *start = index_affine(e.terms, window->strides.at[i], point.at[i], -window->low.at[i]);
        element.at[i] =
            index_undilated(&e, index_add(e.terms, start, 1, offset), value_shape(operand).at[i], 1, &element.guard);
    }
    Term *here = term_from_index(e.terms, place_type, axes_position(e.terms, e.kernel->folded, ALL_AXES));
    Term *candidate = express_at(&e, operand, &element), *none = term_number(e.terms, place_type, -1), *keeps;
    Term *best = term_accumulator(e.terms, candidate->type, 0), *place = term_accumulator(e.terms, place_type, 1);
    express_body(&e, op_body(op, 0), (Term *[]){best, candidate}, &keeps);
    keeps = term_apply(e.terms, OP_AND, 0, bool_type, keeps,
                       term_apply(e.terms, OP_COMPARE, COMPARE_NE, bool_type, place, none, NULL), NULL);

    Term *next_best = term_apply(e.terms, OP_SELECT, 0, best->type, keeps, best, candidate);
    Term *next_place = term_apply(e.terms, OP_SELECT, 0, place_type, keeps, place, here);
    PUSH(planner->arena, e.kernel->accumulators,
         {term_constant(e.terms, best->type, 0), term_choose(e.terms, element.guard, next_best, best)});
    PUSH(planner->arena, e.kernel->accumulators, {none, term_choose(e.terms, element.guard, next_place, place)});
    add_store(&e, selection, point.position, place, NULL);
    schedule_kernel(planner, e.kernel, false);
    return selection;
}

/* Each element of the result gathers from the windows that cover it, so that no two threads write one place. */
void plan_select_and_scatter(Planner *planner, const Op *op)
{
    if (plan_empty(planner, op))
        return;
    Window window = op_window(planner->arena, op);
    Tensor *selection = plan_selection(planner, op, &window), *result = tensor_for(planner, op_result(op));
    Dims shape = value_shape(op_result(op)), windows = value_shape(op_operand(op, 1));

    Expresser e = expresser_new(planner, "scatter", op);
    Point point = point_of_new_axes(&e, shape), source = {0}, place = {0};
    for (int i = 0; i < shape.count; i++) {
        int64_t stride = window.strides.at[i], covering = divide_up(window.sizes.at[i], stride);
        Term *padded = index_affine(e.terms, 1, point.at[i], window.low.at[i]);
        Term *first = index_affine(e.terms, 1, index_quotient(e.terms, padded, stride), 1 - covering);
        Term *which = index_add(e.terms, first, 1, kernel_add_axis(e.terms, e.kernel, &e.kernel->folded, covering));
        source.at[i] = index_undilated(&e, which, windows.at[i], 1, &source.guard);
        place.at[i] = index_add(e.terms, padded, -stride, which);
        if (covering * stride > window.sizes.at[i])
            place.at[i] = index_undilated(&e, place.at[i], window.sizes.at[i], 1, &source.guard);
    }
    point_finish(&e, &place, window.sizes);

    const Type *type = op_body(op, 1)->arguments.at[0]->type->element;
    Term *total = term_accumulator(e.terms, type, 0), *combined;
    express_body(&e, op_body(op, 1), (Term *[]){total, express_at(&e, op_operand(op, 1), &source)}, &combined);
    Term *selected = term_apply(e.terms, OP_COMPARE, COMPARE_EQ, type_bool(planner->cx),
                                term_load(e.terms, selection->element, selection, source.position, source.guard),
                                term_from_index(e.terms, selection->element, place.position), NULL);
    Term *next =
        term_choose(e.terms, source.guard, term_apply(e.terms, OP_SELECT, 0, type, selected, combined, total), total);
    PUSH(planner->arena, e.kernel->accumulators,
         {term_convert(e.terms, express_scalar(&e, op_operand(op, 2)), type), next});
    add_store(&e, result, point.position, total, NULL);
    schedule_kernel(planner, e.kernel, false);
    tensor_bind(planner, op_result(op), result);
}
