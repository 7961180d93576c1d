/* A sort finds the order with a runtime routine, and then gathers each operand by it. */
#include "runtime/sort.h"
#include "codegen/plan/express.h"

static Term *express_flat(Expresser *expresser, const Value *value, Term *position)
{
    Point point = point_at_position(expresser, position, value_shape(value), NULL);
    return express(expresser, value, &point);
}

/* A kernel whose value compares the elements at its two axes. */
static Kernel *comparator_kernel(Planner *planner, const Op *op, int64_t count)
{
    Expresser expresser = expresser_new(planner, "comparator", op);
    Point point = point_of_new_axes(&expresser, DIMS(count, count));
    Term **arguments = NEW_ARRAY(planner->arena, Term *, 2 * op->operands.count), *before;
    for (int i = 0; i < 2 * op->operands.count; i++)
        arguments[i] = express_flat(&expresser, op_operand(op, i / 2), point.at[i % 2]);
    express_body(&expresser, op_body(op, 0), arguments, &before);
    PUSH(planner->arena, expresser.kernel->stores, {.value = before});
    kernel_survey(expresser.terms, expresser.kernel);
    return expresser.kernel;
}

/* If the comparator is f(first) < f(second), or the reverse, the keys that a radix sort can take in its place. */
static Tensor *plan_keys(Planner *planner, const Kernel *comparator)
{
    Terms *terms = &planner->terms;
    const Term *before = comparator->stores.at[0].value;
    if (before->kind != TERM_APPLY || before->operation != OP_COMPARE)
        return NULL;
    Term *first = comparator->parallel.at[0], *second = comparator->parallel.at[1];
    int64_t direction = before->number & ~COMPARE_TOTAL_ORDER;
    bool swapped = term_uses(before->operands[0], second);
    Term *key = before->operands[swapped];

    if ((direction != COMPARE_LT && direction != COMPARE_GT) || term_uses(key, second) ||
        term_at(terms, key, first, index_of(terms, second)) != before->operands[!swapped])
        return NULL;

    const Type *type = type_integer(planner->cx, key->type->bits > 32 ? 64 : 32, UNSIGNED);
    Tensor *keys = tensor_new(planner, type, axis_extent(first), op_result(comparator->op));
    int64_t detail =
        ((direction == COMPARE_LT) != swapped ? COMPARE_LT : COMPARE_GT) | (before->number & COMPARE_TOTAL_ORDER);
    Expresser expresser = expresser_new(planner, "sort keys", comparator->op);
    Term *position = point_of_new_axes(&expresser, DIMS(keys->count)).position;
    add_store(&expresser, keys, position, term_apply(terms, APPLY_SORT_KEY, detail, type, key, NULL, NULL), NULL);
    schedule_kernel(planner, expresser.kernel, false);
    return keys;
}

static Tensor *plan_order(Planner *planner, const Op *op, Dims shape, int64_t wanted)
{
    int64_t count = dims_product(shape), length = shape.at[1];
    Kernel *comparator = comparator_kernel(planner, op, count);
    Tensor *keys = plan_keys(planner, comparator);
    Tensor *order = tensor_new(planner, type_i32(planner->cx), count, op_result(op));

    Step *step = step_add(planner, STEP_ROUTINE, op);
    step->routine = (Routine){
        "sort_by_comparator", sort_by_comparator,         dims_copy(planner->arena, DIMS(length, shape.at[2], wanted)),
        count / length,       sort_scratch_bytes(length), 40.0 * (double)count};
    step->comparator = comparator;
    step->operands = comparator->reads;
    if (keys) {
        bool wide = keys->element->bits == 64;
        step->routine.name = wide ? "sort_by_key64" : "sort_by_key32";
        step->routine.task = wide ? sort_by_key64 : sort_by_key32;
        step->comparator = NULL;
        step->operands = (Tensors){0};
        PUSH(planner->arena, step->operands, keys);
    }
    step->scratch_bytes = step->routine.scratch_bytes;
    PUSH(planner->arena, step->results, order);
    step_connect(planner, step);
    return order;
}

/* How many leading places of each row are read: a top-k takes only a slice. */
static int64_t wanted_places(const Op *op, int dimension)
{
    int64_t wanted = 1;
    for (int i = 0; i < op->results.count; i++)
        FOR_EACH_USE (use, op->results.at[i]) {
            Dims limits =
                use->user->kind == OP_SLICE ? op_dims(use->user, "limit_indices") : value_shape(op_result(op));
            wanted = max64(wanted, limits.at[dimension]);
        }
    return wanted;
}

void plan_sort(Planner *planner, const Op *op)
{
    Dims full = value_shape(op_result(op));
    int dimension = (int)op_integer(op, "dimension", -1);
    dimension += dimension < 0 ? full.count : 0;
    Dims shape = DIMS(dims_product_between(full, 0, dimension), full.at[dimension],
                      dims_product_between(full, dimension + 1, full.count));
    int64_t wanted = wanted_places(op, dimension);
    Tensor *order = dims_product(shape) > 0 && shape.at[1] > 1 ? plan_order(planner, op, shape, wanted) : NULL;

    for (int i = 0; i < op->results.count; i++) {
        Tensor *result = tensor_for(planner, op->results.at[i]);
        tensor_bind(planner, op->results.at[i], result);
        if (!result->count || !op->results.at[i]->uses)
            continue;
        Expresser expresser = expresser_new(planner, "gather", op);
        Point point = point_of_new_axes(&expresser, DIMS(shape.at[0], wanted, shape.at[2])), source = point;
        point_finish(&expresser, &point, shape);
        if (order)
            source.at[1] =
                index_clamped(expresser.terms, term_load(expresser.terms, order->element, order, point.position, NULL),
                              0, shape.at[1] - 1);
        point_finish(&expresser, &source, shape);
        add_store(&expresser, result, point.position, express_flat(&expresser, op_operand(op, i), source.position),
                  NULL);
        expresser.kernel->updates = wanted < shape.at[1];
        schedule_kernel(planner, expresser.kernel, false);
    }
}
