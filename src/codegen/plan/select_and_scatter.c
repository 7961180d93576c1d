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

    Expresser expresser = expresser_new(planner, "window", op);
    Point point = point_of_new_axes(&expresser, value_shape(source)), element = {0};
    for (int i = 0; i < value_rank(operand); i++) {
        Term *offset = folded_axis(&expresser, window->sizes.at[i]);
        Term *start = index_affine(expresser.terms, window->strides.at[i], point.at[i], -window->low.at[i]);
        element.at[i] = index_undilated(&expresser, index_add(expresser.terms, start, 1, offset),
                                        value_shape(operand).at[i], 1, &element.guard);
    }
    Term *here = term_from_index(expresser.terms, place_type,
                                 axes_position(expresser.terms, expresser.kernel->folded, ALL_AXES));
    Term *candidate = express_at(&expresser, operand, &element), *none = term_number(expresser.terms, place_type, -1),
         *keeps;
    Term *best = term_accumulator(expresser.terms, candidate->type, 0),
         *place = term_accumulator(expresser.terms, place_type, 1);
    express_body(&expresser, op_body(op, 0), (Term *[]){best, candidate}, &keeps);
    keeps = term_apply(expresser.terms, OP_AND, 0, bool_type, keeps,
                       term_apply(expresser.terms, OP_COMPARE, COMPARE_NE, bool_type, place, none, NULL), NULL);

    Term *next_best = term_apply(expresser.terms, OP_SELECT, 0, best->type, keeps, best, candidate);
    Term *next_place = term_apply(expresser.terms, OP_SELECT, 0, place_type, keeps, place, here);
    PUSH(planner->arena, expresser.kernel->accumulators,
         {term_constant(expresser.terms, best->type, 0), term_choose(expresser.terms, element.guard, next_best, best)});
    PUSH(planner->arena, expresser.kernel->accumulators,
         {none, term_choose(expresser.terms, element.guard, next_place, place)});
    add_store(&expresser, selection, point.position, place, NULL);
    schedule_kernel(planner, expresser.kernel, false);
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

    Expresser expresser = expresser_new(planner, "scatter", op);
    Point point = point_of_new_axes(&expresser, shape), source = {0}, place = {0};
    for (int i = 0; i < shape.count; i++) {
        int64_t stride = window.strides.at[i], covering = divide_up(window.sizes.at[i], stride);
        Term *padded = index_affine(expresser.terms, 1, point.at[i], window.low.at[i]);
        Term *first = index_affine(expresser.terms, 1, index_quotient(expresser.terms, padded, stride), 1 - covering);
        Term *which = index_add(expresser.terms, first, 1, folded_axis(&expresser, covering));
        source.at[i] = index_undilated(&expresser, which, windows.at[i], 1, &source.guard);
        place.at[i] = index_add(expresser.terms, padded, -stride, which);
        if (covering * stride > window.sizes.at[i])
            place.at[i] = index_undilated(&expresser, place.at[i], window.sizes.at[i], 1, &source.guard);
    }
    point_finish(&expresser, &place, window.sizes);

    const Type *type = op_body(op, 1)->arguments.at[0]->type->element;
    Term *total = term_accumulator(expresser.terms, type, 0), *combined;
    express_body(&expresser, op_body(op, 1), (Term *[]){total, express_at(&expresser, op_operand(op, 1), &source)},
                 &combined);
    Term *selected =
        term_apply(expresser.terms, OP_COMPARE, COMPARE_EQ, type_bool(planner->cx),
                   term_load(expresser.terms, selection->element, selection, source.position, source.guard),
                   term_from_index(expresser.terms, selection->element, place.position), NULL);
    Term *next = term_choose(expresser.terms, source.guard,
                             term_apply(expresser.terms, OP_SELECT, 0, type, selected, combined, total), total);
    PUSH(planner->arena, expresser.kernel->accumulators,
         {term_convert(expresser.terms, express_scalar(&expresser, op_operand(op, 2)), type), next});
    add_store(&expresser, result, point.position, total, NULL);
    schedule_kernel(planner, expresser.kernel, false);
    tensor_bind(planner, op_result(op), result);
}
