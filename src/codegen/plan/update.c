/* The ops that change part of a tensor. Each works on a copy, which the buffer plan leaves out if the original is not
 * needed afterwards. */
#include "codegen/plan/express.h"
#include "dialect/stablehlo/dimensions.h"

static bool reads_any(Planner *planner, Term *term, Values values)
{
    TermList loads = term_loads(&planner->terms, term);
    for (int i = 0; i < loads.count; i++)
        for (int j = 0; j < values.count; j++)
            if (loads.at[i]->tensor == stored_tensor(planner, values.at[j]))
                return true;
    return false;
}

/* An update that is computed from the tensor that it changes is finished first, so the tensor need not be copied. */
static void store_if_it_reads_target(Planner *planner, const Op *op, const Value *update)
{
    if (type_element_count(update->type) == 0 || map_get(&planner->values, update))
        return;
    Expresser expresser = expresser_new(planner, "elements", op);
    Point point = point_of_new_axes(&expresser, value_shape(update));
    Term *element = express(&expresser, update, &point);
    if (!reads_any(planner, element, values_range(op->operands, 0, op->results.count)))
        return;
    Tensor *finished = tensor_for(planner, update);
    add_store(&expresser, finished, point.position, element, NULL);
    schedule_kernel(planner, expresser.kernel, fits_registers(planner, update));
    tensor_bind(planner, update, finished);
}

/* Of the op's leading operands, as its results. */
static void plan_working_copies(Planner *planner, const Op *op)
{
    for (int i = op->results.count; i < op->operands.count; i++)
        if (op_operand(op, i)->op && op_operand(op, i)->op->block == op->block)
            store_if_it_reads_target(planner, op, op_operand(op, i));
    for (int i = 0; i < op->results.count; i++) {
        Tensor *original = stored_tensor(planner, op_operand(op, i)), *copy = tensor_for(planner, op->results.at[i]);
        if (original->element == copy->element || copy->count == 0) {
            plan_copy(planner, op, original, copy);
        } else {
            Expresser expresser = expresser_new(planner, "elements", op);
            Term *position = point_of_new_axes(&expresser, DIMS(copy->count)).position;
            add_store(&expresser, copy, position,
                      term_load(expresser.terms, original->element, original, position, NULL), NULL);
            /* Even the copy of a constant is made on every run, since it is about to be changed. */
            expresser.kernel->updates = true;
            schedule_kernel(planner, expresser.kernel, false);
        }
        tensor_bind(planner, op->results.at[i], copy);
    }
}

void plan_dynamic_update_slice(Planner *planner, const Op *op)
{
    const Value *update = op_operand(op, 1);
    Dims shape = value_shape(op_result(op));
    plan_working_copies(planner, op);
    if (type_element_count(update->type) == 0)
        return;

    Expresser expresser = expresser_new(planner, "update", op);
    Point source = point_of_new_axes(&expresser, value_shape(update)), target = {0};
    for (int i = 0; i < shape.count; i++) {
        Term *start = express_scalar(&expresser, op_operand(op, 2 + i));
        target.at[i] = index_add(expresser.terms, source.at[i], 1,
                                 index_clamped(expresser.terms, start, 0, shape.at[i] - value_shape(update).at[i]));
    }
    point_finish(&expresser, &target, shape);
    add_store(&expresser, stored_tensor(planner, op_result(op)), target.position, express(&expresser, update, &source),
              NULL);
    expresser.kernel->updates = true;
    schedule_kernel(planner, expresser.kernel, false);
}

/* The kernel that combines the updates into `targets`; NULL if they all fall outside. */
static Kernel *scatter_kernel(Planner *planner, const Op *op, Tensor *const *targets)
{
    int count = op->results.count;
    const Value *updates = op_operand(op, count + 1);
    Expresser expresser = expresser_new(planner, "scatter", op);
    Point source = point_of_new_axes(&expresser, value_shape(updates));
    Point target = express_indexing(&expresser, op, op_operand(op, count), &source, value_rank(updates), NULL);
    if (guard_fails(target.guard))
        return NULL;
    Dims window = indexing_dimensions(op).window;
    for (int i = 0; i < value_rank(updates); i++)
        if (!dims_contain(window, i))
            expresser.kernel->ordered |= source.at[i]->axes;
    /* Windows that start at different places along a dimension overlap at different offsets. */
    for (int i = 0; i < value_rank(op_result(op)); i++)
        if (target.at[i]->count > 1)
            expresser.kernel->ordered |= target.at[i]->axes;

    Term **arguments = NEW_ARRAY(planner->arena, Term *, 3 * count), **combined = arguments + 2 * count;
    for (int i = 0; i < count; i++) {
        arguments[i] = term_load(expresser.terms, targets[i]->element, targets[i], target.position, NULL);
        arguments[count + i] = express(&expresser, op_operand(op, count + 1 + i), &source);
    }
    express_body(&expresser, op_body(op, 0), arguments, combined);
    for (int i = 0; i < count; i++)
        add_store(&expresser, targets[i], target.position, combined[i], target.guard);
    expresser.kernel->updates = true;
    return expresser.kernel;
}

/* Many updates of a small tensor, as in a histogram, go to several copies of it, which threads can fill at once. */
static int64_t scatter_parts(const Op *op)
{
    enum { LEAST_UPDATES = 1 << 16, UPDATES_AN_ELEMENT = 8, MOST_PARTS = 8 };
    const Value *updates = op_operand(op, op->results.count + 1), *result = op_result(op);
    int64_t count = type_element_count(updates->type), size = type_element_count(result->type);
    if (count < LEAST_UPDATES || size == 0 || !body_combiner(op_body(op, 0)) || op_operand(op, 0)->type != result->type)
        return 1;
    int first = 0;
    while (value_shape(updates).at[first] == 1)
        first++;
    int64_t parts = MOST_PARTS;
    while (parts > 1 && (parts * UPDATES_AN_ELEMENT * size > count || value_shape(updates).at[first] % parts != 0 ||
                         value_shape(updates).at[first] == parts))
        parts /= 2;
    return parts;
}

static void plan_scatter_in_parts(Planner *planner, const Op *op, int64_t parts)
{
    Terms *terms = &planner->terms;
    int combiner = body_combiner(op_body(op, 0));
    Tensor *result = tensor_for(planner, op_result(op));
    const Type *type = result->element;
    Tensor *copies = tensor_new(planner, type, parts * result->count, op_result(op));
    Expresser fill = expresser_new(planner, "elements", op);
    add_store(&fill, copies, point_of_new_axes(&fill, DIMS(copies->count)).position,
              combiner_identity(terms, combiner, type), NULL);
    schedule_kernel(planner, fill.kernel, false);

    Kernel *kernel = scatter_kernel(planner, op, &copies);
    if (kernel) {
        kernel_split_axis(terms, kernel, kernel->parallel.at[0], axis_extent(kernel->parallel.at[0]) / parts);
        Term *part = kernel->parallel.at[0], *within = kernel->stores.at[0].address;
        Term *address = index_add(terms, within, result->count, index_of(terms, part));
        kernel_substitute(terms, kernel,
                          &(Substitution){.from = term_load(terms, type, copies, within, NULL),
                                          .to = term_load(terms, type, copies, address, NULL)});
        kernel->stores.at[0].address = address;
        kernel->ordered &= ~part->axes;
        schedule_kernel(planner, kernel, false);
    }

    Expresser join = expresser_new(planner, "reduce", op);
    Point point = point_of_new_axes(&join, value_shape(op_result(op)));
    Term *total = express(&join, op_operand(op, 0), &point);
    for (int64_t i = 0; i < parts; i++)
        total = term_apply(
            terms, combiner, 0, type, total,
            term_load(terms, type, copies, index_affine(terms, 1, point.position, i * result->count), NULL), NULL);
    add_store(&join, result, point.position, total, NULL);
    schedule_kernel(planner, join.kernel, false);
    tensor_bind(planner, op_result(op), result);
}

void plan_scatter(Planner *planner, const Op *op)
{
    int64_t parts = scatter_parts(op);
    if (parts > 1) {
        plan_scatter_in_parts(planner, op, parts);
        return;
    }
    plan_working_copies(planner, op);
    if (type_element_count(op_operand(op, op->results.count + 1)->type) == 0 ||
        type_element_count(op_result(op)->type) == 0)
        return;
    Tensor **targets = NEW_ARRAY(planner->arena, Tensor *, op->results.count);
    for (int i = 0; i < op->results.count; i++)
        targets[i] = stored_tensor(planner, op->results.at[i]);
    Kernel *kernel = scatter_kernel(planner, op, targets);
    if (kernel)
        schedule_kernel(planner, kernel, false);
}
