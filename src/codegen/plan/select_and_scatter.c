/* select_and_scatter, as two kernels: one selects within each window, and one gathers for each result. */
#include "codegen/plan/express.h"
#include "dialect/stablehlo/dimensions.h"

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
        Term *offset = folded_axis(&e, window->sizes.at[i]);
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
        Term *which = index_add(e.terms, first, 1, folded_axis(&e, covering));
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
