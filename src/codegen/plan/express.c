#include "codegen/plan/express.h"

#include <string.h>

#include "codegen/plan/fusion.h"
#include "dialect/stablehlo/dimensions.h"
#include "ir/element.h"

enum { SHORT_RUN = 8 };

Expresser expresser_new(Planner *planner, const char *name, const Op *op)
{
    return (Expresser){planner, &planner->terms, kernel_new(&planner->terms, name, op)};
}

void add_store(Expresser *expresser, Tensor *tensor, Term *address, Term *value, Term *guard)
{
    PUSH(expresser->terms->arena, expresser->kernel->stores,
         {tensor, address, term_convert(expresser->terms, value, tensor->element), guard});
}

void point_finish(Expresser *expresser, Point *point, Dims shape)
{
    point->position = index_constant(expresser->terms, 0);
    for (int i = 0; i < shape.count; i++)
        point->position = index_add(expresser->terms, point->at[i], shape.at[i], point->position);
}

Point point_of_new_axes(Expresser *expresser, Dims shape)
{
    Point point = {0};
    for (int i = 0; i < shape.count; i++)
        point.at[i] = kernel_add_axis(expresser->terms, expresser->kernel, &expresser->kernel->parallel, shape.at[i]);
    point_finish(expresser, &point, shape);
    return point;
}

Point point_at_position(Expresser *expresser, Term *position, Dims shape, Term *guard)
{
    Point point = {.position = position, .guard = guard};
    Term *outer = index_constant(expresser->terms, 0);
    int64_t stride = dims_product(shape);
    for (int i = 0; i < shape.count; i++) {
        stride /= shape.at[i];
        Term *through = shape.at[i] == 1 ? outer : index_quotient(expresser->terms, position, stride);
        point.at[i] = index_add(expresser->terms, through, -shape.at[i], outer);
        outer = through;
    }
    return point;
}

Term *index_undilated(Expresser *expresser, Term *index, int64_t size, int64_t dilation, Term **guard)
{
    if (size <= 1)
        dilation = 1;
    *guard = guard_both(expresser->terms, *guard, guard_within(expresser->terms, index, 0, (size - 1) * dilation));
    /* Nothing is read then, and an index that far out could overflow. */
    if (guard_fails(*guard))
        return index_constant(expresser->terms, 0);
    if (dilation > 1)
        *guard = guard_both(expresser->terms, *guard,
                            guard_within(expresser->terms, index_remainder(expresser->terms, index, dilation), 0, 0));
    return index_quotient(expresser->terms, index, dilation);
}

Term *express_at(Expresser *expresser, const Value *value, Point *point)
{
    point_finish(expresser, point, value_shape(value));
    return express(expresser, value, point);
}

Term *express_scalar(Expresser *expresser, const Value *value)
{
    return express_at(expresser, value, &(Point){0});
}

void express_body(Expresser *expresser, const Block *body, Term *const *arguments, Term **results)
{
    Expresser inner = {expresser->planner, expresser->terms, expresser->kernel};
    for (int i = 0; i < body->arguments.count; i++) {
        const Value *argument = body->arguments.at[i];
        map_put(expresser->terms->arena, &inner.arguments, argument,
                term_convert(expresser->terms, arguments[i], argument->type->element));
    }
    /* In order, so that a long chain of ops does not become a deep recursion. */
    FOR_EACH_OP (op, body)
        if (op->results.count == 1 && value_rank(op_result(op)) == 0 && !type_is_complex(op_result(op)->type))
            express_scalar(&inner, op_result(op));
    for (int i = 0; i < body->last->operands.count; i++)
        results[i] = express_scalar(&inner, op_operand(body->last, i));
}

/* Views */

static Term *express_view(Expresser *expresser, const Op *op, const Point *point)
{
    const Value *operand = op_operand(op, 0);
    Dims shape = value_shape(operand), result = value_shape(op_result(op));
    Point source = {.guard = point->guard};
    for (int i = 0; i < shape.count; i++) {
        if (op->kind == OP_BROADCAST_IN_DIM) {
            source.at[i] = shape.at[i] == 1 ? index_constant(expresser->terms, 0)
                                            : point->at[op_dims(op, "broadcast_dimensions").at[i]];
        } else if (op->kind == OP_TRANSPOSE) {
            source.at[op_dims(op, "permutation").at[i]] = point->at[i];
        } else if (op->kind == OP_SLICE) {
            source.at[i] = index_affine(expresser->terms, op_dims(op, "strides").at[i], point->at[i],
                                        op_dims(op, "start_indices").at[i]);
        } else if (op->kind == OP_REVERSE) {
            bool reversed = dims_contain(op_dims(op, "dimensions"), i);
            source.at[i] = reversed ? index_affine(expresser->terms, -1, point->at[i], shape.at[i] - 1) : point->at[i];
        } else {
            Term *start = express_scalar(expresser, op_operand(op, 1 + i));
            source.at[i] = index_add(expresser->terms, point->at[i], 1,
                                     index_clamped(expresser->terms, start, 0, shape.at[i] - result.at[i]));
        }
    }
    return express_at(expresser, operand, &source);
}

static Term *express_pad(Expresser *expresser, const Op *op, const Point *point)
{
    const Value *operand = op_operand(op, 0);
    Dims low = op_dims(op, "edge_padding_low"), interior = op_dims(op, "interior_padding");
    Point source = {0};
    Term *inside = NULL;
    /* A few unpadded elements at the end count as part of the dimension before them, so that their axes can merge. */
    Term *trailing = index_constant(expresser->terms, 0);
    int64_t run = 1;
    for (int i = low.count - 1; i >= 0; i--) {
        int64_t size = value_shape(operand).at[i];
        Term *index = index_affine(expresser->terms, 1, point->at[i], -low.at[i]);
        bool is_unpadded = low.at[i] == 0 && interior.at[i] == 0 && size == value_shape(op_result(op)).at[i];
        bool is_near = low.at[i] == (int32_t)low.at[i];
        if (run > 1 && run < SHORT_RUN && !is_unpadded && is_near && interior.at[i] == 0) {
            source.at[i] = index;
            inside = guard_both(
                expresser->terms, inside,
                guard_within(expresser->terms, index_add(expresser->terms, trailing, run, index), 0, size * run - 1));
        } else {
            source.at[i] = index_undilated(expresser, index, size, interior.at[i] + 1, &inside);
        }
        if (is_unpadded)
            trailing = index_add(expresser->terms, trailing, run, index);
        run = is_unpadded ? min64(run * size, SHORT_RUN) : SHORT_RUN;
    }
    source.guard = guard_both(expresser->terms, point->guard, inside);
    return term_choose(expresser->terms, inside, express_at(expresser, operand, &source),
                       express_scalar(expresser, op_operand(op, 1)));
}

static Term *express_concatenate(Expresser *expresser, const Op *op, const Point *point)
{
    int64_t dimension = op_integer(op, "dimension", 0), end = value_shape(op_result(op)).at[dimension];
    Term *element = NULL;
    for (int i = op->operands.count - 1; i >= 0; i--) {
        int64_t size = value_shape(op_operand(op, i)).at[dimension];
        end -= size;
        Term *inside = guard_within(expresser->terms, point->at[dimension], end, end + size - 1);
        Point source = *point;
        source.at[dimension] = index_affine(expresser->terms, 1, point->at[dimension], -end);
        source.guard = guard_both(expresser->terms, point->guard, inside);
        Term *part = express_at(expresser, op_operand(op, i), &source);
        element = element ? term_choose(expresser->terms, inside, part, element) : part;
    }
    return element;
}

Point express_indexing(Expresser *expresser, const Op *op, const Value *indices, const Point *point, int rank,
                       const Dims *slice_sizes)
{
    IndexingDimensions dimensions = indexing_dimensions(op);
    Dims shape = value_shape(op_operand(op, 0));
    Point start = {.guard = point->guard}, target = {.guard = point->guard};
    for (int i = 0, next = 0; i < rank; i++) {
        if (dims_contain(dimensions.window, i))
            continue;
        next += next == dimensions.index_vector_dimension;
        start.at[next++] = point->at[i];
    }

    for (int i = 0, window = 0; i < shape.count; i++) {
        int batching = dims_find(dimensions.operand_batching, i), component = dims_find(dimensions.index_map, i);
        if (batching >= 0)
            target.at[i] = start.at[dimensions.indices_batching.at[batching]];
        else if (dims_contain(dimensions.collapsed, i))
            target.at[i] = index_constant(expresser->terms, 0);
        else
            target.at[i] = point->at[dimensions.window.at[window++]];
        if (component < 0)
            continue;

        if (dimensions.index_vector_dimension < value_rank(indices))
            start.at[dimensions.index_vector_dimension] = index_constant(expresser->terms, component);
        int64_t low = slice_sizes ? 0 : -target.at[i]->high - 1;
        int64_t high = shape.at[i] - (slice_sizes ? max64(slice_sizes->at[i], 1) : 0);
        Term *offset = index_clamped(expresser->terms, express_at(expresser, indices, &start), low, max64(low, high));
        target.at[i] = index_add(expresser->terms, target.at[i], 1, offset);
        if (!slice_sizes)
            target.guard = guard_both(expresser->terms, target.guard,
                                      guard_within(expresser->terms, target.at[i], 0, shape.at[i] - 1));
    }
    point_finish(expresser, &target, shape);
    return target;
}

static Term *express_complex_part(Expresser *expresser, const Op *op, const Point *point)
{
    const Value *operand = op_operand(op, 0);
    const Type *type = op_result(op)->type->element;
    int part = op->kind == OP_IMAG;
    if (!type_is_complex(operand->type))
        return part ? term_constant(expresser->terms, type, 0) : express(expresser, operand, point);
    return term_load(expresser->terms, type, stored_tensor(expresser->planner, operand),
                     index_affine(expresser->terms, 2, point->position, part), point->guard);
}

/* Element-wise ops */

static int64_t detail_of(const Op *op)
{
    static const char *const DIRECTIONS[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
    if (op->kind == OP_REDUCE_PRECISION)
        return min64(op_integer(op, "exponent_bits", 0), 64) << 8 | min64(op_integer(op, "mantissa_bits", 0), 64);
    if (op->kind != OP_COMPARE)
        return 0;
    int direction = 0;
    while (strcmp(DIRECTIONS[direction], op_string(op, "comparison_direction")) != 0)
        direction++;
    bool total = type_is_float(op_operand(op, 0)->type) && strcmp(op_string(op, "compare_type"), "TOTALORDER") == 0;
    return direction | (total ? COMPARE_TOTAL_ORDER : 0);
}

/* A product that anything else reads keeps its rounding: t - max(t) has to be exactly zero at the maximum. */
static bool is_private_product(const Value *value, const Term *term)
{
    return defined_by(value, OP_MULTIPLY) && value_has_one_use(value) && term->kind == TERM_APPLY &&
           type_is_float(term->type) && term->type->bits >= 32;
}

static Term *express_elementwise(Expresser *expresser, const Op *op, const Point *point)
{
    const Type *type = op_result(op)->type->element;
    Term *operands[3] = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        operands[i] =
            value_rank(operand) == 0 ? express_scalar(expresser, operand) : express(expresser, operand, point);
    }
    if (op->kind == OP_CONVERT)
        return term_convert(expresser->terms, operands[0], type);
    for (int i = 1; i >= 0 && (op->kind == OP_ADD || op->kind == OP_SUBTRACT); i--) {
        if (!is_private_product(op_operand(op, i), operands[i]))
            continue;
        int operation = op->kind == OP_ADD ? APPLY_MULTIPLY_ADD
                        : i                ? APPLY_NEGATED_MULTIPLY_ADD
                                           : APPLY_MULTIPLY_SUBTRACT;
        return term_apply(expresser->terms, operation, 0, type, operands[i]->operands[0], operands[i]->operands[1],
                          operands[1 - i]);
    }
    return term_apply(expresser->terms, op->kind, detail_of(op), type, operands[0], operands[1], operands[2]);
}

static Term *express_op(Expresser *expresser, const Op *op, const Point *point)
{
    const Type *type = op_result(op)->type->element;
    switch (op->kind) {
    case OP_IOTA: return term_from_index(expresser->terms, type, point->at[op_integer(op, "iota_dimension", 0)]);
    case OP_RESHAPE: {
        Point source = point_at_position(expresser, point->position, value_shape(op_operand(op, 0)), point->guard);
        return express(expresser, op_operand(op, 0), &source);
    }
    case OP_BROADCAST_IN_DIM:
    case OP_DYNAMIC_SLICE:
    case OP_REVERSE:
    case OP_SLICE:
    case OP_TRANSPOSE: return express_view(expresser, op, point);
    case OP_PAD: return express_pad(expresser, op, point);
    case OP_CONCATENATE: return express_concatenate(expresser, op, point);
    case OP_GATHER: {
        Dims sizes = op_dims(op, "slice_sizes");
        Point source = express_indexing(expresser, op, op_operand(op, 1), point, value_rank(op_result(op)), &sizes);
        return express(expresser, op_operand(op, 0), &source);
    }
    case OP_REAL:
    case OP_IMAG: return express_complex_part(expresser, op, point);
    case OP_CONVOLUTION:
    case OP_DOT_GENERAL:
    case OP_REDUCE:
    case OP_REDUCE_WINDOW: {
        Term *result;
        express_fold(expresser, op, point, &result);
        return result;
    }
    default:
        if (reinterprets_memory(op))
            return term_load(expresser->terms, type, stored_tensor(expresser->planner, op_operand(op, 0)),
                             point->position, point->guard);
        return express_elementwise(expresser, op, point);
    }
}

typedef struct {
    const Value *value;
    const Term *position, *guard;
    Term *term;
} Known;

static bool same_element(const void *item, const void *key)
{
    return memcmp(item, key, offsetof(Known, term)) == 0;
}

Term *express(Expresser *expresser, const Value *value, const Point *point)
{
    const Type *type = value->type->element;
    if (guard_fails(point->guard) || type_element_count(value->type) == 0)
        return term_constant(expresser->terms, type, 0);
    Term *argument = map_get(&expresser->arguments, value);
    if (argument)
        return argument;
    const Attribute *constant = value_constant(value);
    if (constant && constant->splat)
        return term_constant(expresser->terms, type, element_bits(type, constant->bytes.at, 0));
    Tensor *tensor = stored_tensor(expresser->planner, value);
    if (tensor)
        return term_load(expresser->terms, type, tensor, point->position, point->guard);

    Known key = {value, point->position, point->guard};
    uint64_t hash = hash_bytes(0, &key, offsetof(Known, term));
    const Known *known = set_find(&expresser->known, hash, same_element, &key);
    if (known)
        return known->term;
    key.term = express_op(expresser, value->op, point);
    set_add(expresser->terms->arena, &expresser->known, hash, arena_copy(expresser->terms->arena, &key, sizeof key));
    return key.term;
}
