/* reduce: LiteRT's reductions, the position of an extreme, and for any other body a tree of steps on slices. */
#include <math.h>
#include <string.h>

#include "pass/to_tflite/legalize.h"

Values entries_of_each(Builder *builder, Values values, int axis, int64_t start, int64_t count, int64_t stride)
{
    Values parts = values_new(builder, values.count);
    for (int i = 0; i < parts.count; i++)
        parts.at[i] = build_entries(builder, values.at[i], axis, start, count, stride);
    return parts;
}

Values build_combined(Builder *builder, const Block *body, Values first, Values second)
{
    return build_mapped(builder, body, values_join(builder, first, second));
}

Values promoted_inputs(Builder *builder, const Op *op)
{
    Values inputs = values_new(builder, op->operands.count);
    for (int i = 0; i < inputs.count; i++)
        inputs.at[i] = build_convert(builder, op_operand(op, i), op_body(op, 0)->arguments.at[i]->type->element);
    return inputs;
}

Values combined_with_initial(Builder *builder, const Block *body, Values folded, Values initial)
{
    if (combiner_kind(body) && is_identity_of(combiner_kind(body), initial.at[0]))
        return folded;
    Values spread = values_new(builder, initial.count);
    for (int i = 0; i < spread.count; i++)
        spread.at[i] = filled_with(builder, initial.at[i], folded.at[0]).value;
    return build_combined(builder, body, spread, folded);
}

/* The axes are kept if the result has their places, or if all its users broadcast it back along them. */
Value *build_tfl_reduction(Builder *builder, OpKind kind, Value *x, Dims axes, const Value *result)
{
    Arena *arena = builder->scratch;
    Dims kept = dims_copy(arena, value_shape(x));
    if (kept.count > MOST_RANK) {
        Dims others = dims_complement(arena, kept.count, axes);
        int64_t rows = type_element_count(result->type);
        x = build_rearranged(builder, x, dims_join(arena, others, dims_complement(arena, kept.count, others)),
                             DIMS(rows, dims_product(kept) / rows));
        return build_tfl_reduction(builder, kind, x, DIMS(1), result);
    }
    for (int i = 0; i < axes.count; i++)
        kept.at[axes.at[i]] = 1;
    const Op *user = result->uses ? result->uses->user : NULL;
    bool keeps = value_rank(result) == kept.count ||
                 (user && user->results.count == 1 && value_rank(op_result(user)) == kept.count &&
                  (user->kind == OP_BROADCAST_IN_DIM || user->kind == OP_RESHAPE));
    Dims shape = keeps ? kept : dims_pick(arena, kept, dims_complement(arena, kept.count, axes));
    x = build_tfl(builder, kind, VALUES(x, build_indices(builder, axes)), shape,
                  attribute_dictionary(builder->cx, FIELDS({"keep_dims", attribute_bool(builder->cx, keeps)})));
    return build_reshape(builder, x, value_shape(result));
}

static Value *translate_reduce(Builder *builder, Op *op)
{
    static const struct {
        OpKind combiner, on_numbers, on_booleans;
    } KINDS[] = {
        {OP_ADD, OP_TFL_SUM, OP_TFL_REDUCE_ANY},
        {OP_MULTIPLY, OP_TFL_REDUCE_PROD, OP_TFL_REDUCE_ALL},
        {OP_MAXIMUM, OP_TFL_REDUCE_MAX, OP_TFL_REDUCE_ANY},
        {OP_MINIMUM, OP_TFL_REDUCE_MIN, OP_TFL_REDUCE_ALL},
        {OP_OR, 0, OP_TFL_REDUCE_ANY},
        {OP_AND, 0, OP_TFL_REDUCE_ALL},
    };
    OpKind kind = OP_UNREGISTERED;
    for (int i = 0; i < COUNT_OF(KINDS); i++)
        if (KINDS[i].combiner == combiner_kind(op_body(op, 0)))
            kind = type_is_bool(op_result(op)->type) ? KINDS[i].on_booleans : KINDS[i].on_numbers;
    if (!kind || !op_dims(op, "dimensions").count)
        return NULL;
    Values inputs = promoted_inputs(builder, op);
    Value *result = build_tfl_reduction(builder, kind, inputs.at[0], op_dims(op, "dimensions"), op_result(op));
    return combined_with_initial(builder, op_body(op, 0), VALUES(result), VALUES(inputs.at[1])).at[0];
}

bool counts_along(Arena *arena, const Value *value, int axis)
{
    while (defined_by(value, OP_CONVERT) && type_is_integer(value->type) && value->type->element->bits >= 32 &&
           type_is_integer(op_operand(value->op, 0)->type) && op_operand(value->op, 0)->type->element->bits >= 32)
        value = op_operand(value->op, 0);
    if (!type_is_integer(value->type) || value->type->element->bits < 32)
        return false;
    int64_t size = value_shape(value).at[axis];
    if (defined_by(value, OP_BROADCAST_IN_DIM)) {
        axis = dims_find(op_dims(value->op, "broadcast_dimensions"), axis);
        value = op_operand(value->op, 0);
    }
    if (axis < 0 || value_shape(value).at[axis] != size)
        return false;
    if (defined_by(value, OP_IOTA))
        return op_integer(value->op, "iota_dimension", 0) == axis;
    const Attribute *dense = known_elements(value);
    if (dense && dense->splat)
        return size == 1 && attribute_integer_at(dense, 0) == 0;
    int64_t stride = dims_strides(arena, value_shape(value)).at[axis];
    for (int64_t i = 0; dense && i < type_element_count(value->type); i++)
        if (attribute_integer_at(dense, i) != i / stride % size)
            return false;
    return dense;
}

static bool compare_numbers(const char *direction, double x, double y)
{
    if (strcmp(direction, "NE") == 0)
        return x != y;
    return x == y ? strchr(direction, 'E') != NULL : direction[0] == (x < y ? 'L' : 'G');
}

/* A value in a body that only compares and chooses, given its arguments. NaN where the body does more. */
static double decided(const Value *value, const Block *body, const double *arguments, int depth)
{
    const Op *op = value->op;
    if (!op || depth == 0 || op->operands.count < 2 || op->operands.count > 3)
        return value->block == body ? arguments[value->index] : NAN;
    double at[3] = {0};
    for (int i = 0; i < op->operands.count; i++)
        if (isnan(at[i] = decided(op_operand(op, i), body, arguments, depth - 1)))
            return NAN;
    switch (op->kind) {
    case OP_COMPARE: return compare_numbers(op_string(op, "comparison_direction"), at[0], at[1]);
    case OP_SELECT: return at[0] ? at[1] : at[2];
    case OP_AND: return type_is_bool(value->type) ? at[0] && at[1] : NAN;
    case OP_OR: return type_is_bool(value->type) ? at[0] || at[1] : NAN;
    case OP_MAXIMUM: return fmax(at[0], at[1]);
    case OP_MINIMUM: return fmin(at[0], at[1]);
    default: return NAN;
    }
}

/* Such a body sees only the order of its arguments, so trying every order proves that it keeps the first extreme. */
static bool keeps_first_extreme(const Block *body, double sign)
{
    enum { MOST_DEPTH = 6 };
    for (int order = 0; order < 6; order++) {
        int rise = order / 2 - 1;
        double arguments[] = {0, 10 + order % 2, rise, 11 - order % 2};
        bool first_wins = sign * rise < 0 || (rise == 0 && order % 2 == 0);
        for (int i = 0; i < 2; i++)
            if (decided(op_operand(body->last, i), body, arguments, MOST_DEPTH) != arguments[first_wins ? i : i + 2])
                return false;
    }
    return true;
}

/* TensorFlow's lowering keeps NaN from winning, which LiteRT's kernel sees to unless NaN comes first. */
static Value *without_nan_guard(Value *x)
{
    const Op *test = defined_by(x, OP_SELECT) ? defined_by(op_operand(x->op, 0), OP_COMPARE) : NULL;
    return test && op_operand(test, 0) == op_operand(x->op, 2) && op_operand(test, 1) == op_operand(test, 0) &&
                   op_string(test, "comparison_direction")[0] == 'N'
               ? op_operand(test, 0)
               : x;
}

static bool translate_arg_extreme(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Dims axes = op_dims(op, "dimensions");
    int64_t initial;
    if (op->results.count != 2 || axes.count != 1 ||
        !counts_along(builder->scratch, op_operand(op, 1), (int)axes.at[0]) ||
        !known_integer(op_operand(op, 3), &initial) || initial < 0)
        return false;
    Value *x = op_operand(op, 0), *worst = op_operand(op, 2);
    OpKind combiner = is_identity_of(OP_MAXIMUM, worst) ? OP_MAXIMUM : OP_MINIMUM;
    if (!is_identity_of(combiner, worst) || x->type->element != op_result(op)->type->element ||
        (x->type->element->bits == 64) || !keeps_first_extreme(op_body(op, 0), combiner == OP_MAXIMUM ? 1 : -1))
        return false;
    Value *searched = type_is_bool(x->type) ? build_convert(builder, x, type_i32(builder->cx)) : without_nan_guard(x);
    Value *position = build_value(builder, combiner == OP_MAXIMUM ? OP_TFL_ARG_MAX : OP_TFL_ARG_MIN,
                                  VALUES(searched, build_index(builder, axes.at[0])), op->results.at[1]->type, NULL);
    rewriter_replace(rewriter, op, VALUES(build_reduce(builder, combiner, x, worst, axes), position));
    return true;
}

/* Neighbours are joined, so the body need not commute. An odd one out waits in `rest`. */
static bool expand_reduce(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    const Block *body = op_body(op, 0);
    if (!is_elementwise_on_scalars(body))
        return false;
    Values folded = promoted_inputs(builder, op), rest = NO_VALUES;
    Values initial = values_range(folded, op->results.count, op->results.count);
    int rank = value_rank(folded.at[0]);
    Dims kept = dims_complement(arena, rank, op_dims(op, "dimensions")), shape = value_shape(op_result(op));
    int64_t rows = dims_product(shape), length = type_element_count(folded.at[0]->type) / rows;
    folded.count = op->results.count;
    for (int i = 0; i < folded.count; i++)
        folded.at[i] = build_rearranged(builder, folded.at[i],
                                        dims_join(arena, kept, dims_complement(arena, rank, kept)), DIMS(rows, length));
    for (; length > 0; length /= 2) {
        if (length % 2) {
            Values odd = entries_of_each(builder, folded, 1, length - 1, 1, 1);
            rest = rest.count ? build_combined(builder, body, odd, rest) : odd;
        }
        if (length > 1)
            folded = build_combined(builder, body, entries_of_each(builder, folded, 1, 0, length / 2, 2),
                                    entries_of_each(builder, folded, 1, 1, length / 2, 2));
    }
    for (int i = 0; i < rest.count; i++)
        rest.at[i] = build_reshape(builder, rest.at[i], shape);
    rewriter_replace(rewriter, op, combined_with_initial(builder, body, rest, initial));
    return true;
}

const Translation REDUCTION_TRANSLATIONS[] = {
    {OP_REDUCE, ON_NUMBERS, translate_reduce},
    {OP_REDUCE, ON_NUMBERS, .rewrite = translate_arg_extreme},
    {OP_REDUCE, ON_ANY, .rewrite = expand_reduce},
    {0},
};
