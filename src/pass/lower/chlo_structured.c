/* CHLO's top_k, scan and ragged_dot. */
#include "pass/lower/chlo.h"
#include "pass/lower/formula.h"

void replace_by_top_k(Rewriter *rewriter, Op *op, int64_t k, bool largest)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0);
    int axis = value_rank(x) - 1;
    Value *positions = build_iota_of(builder, shape_of(builder, x), op->results.at[1]->type->element, axis);
    Values sorted = build_sort_by_first(builder, VALUES(x, positions), axis, largest ? "GT" : "LT");

    Value *values = build_prefix(builder, sorted.at[0], axis, k);
    rewriter_replace(rewriter, op, VALUES(values, build_prefix(builder, sorted.at[1], axis, k)));
}

bool lower_top_k(Rewriter *rewriter, Op *op)
{
    replace_by_top_k(rewriter, op, op_integer(op, "k", 0), true);
    return true;
}

/* The loop carries the outputs, then the carries: the order of the op's results. */
bool lower_scan(Rewriter *rewriter, Op *op)
{
    if (!values_are_static(op->operands) || !values_are_static(op->results))
        return false;
    Builder *builder = &rewriter->builder;
    int input_count = (int)op_dims(op, "operandSegmentSizes").at[0], carry_count = op->operands.count - input_count;
    int output_count = op->results.count - carry_count, axis = (int)op_integer(op, "dimension", 0);
    int64_t length = input_count    ? value_shape(op_operand(op, 0)).at[axis]
                     : output_count ? value_shape(op_result(op)).at[axis]
                                    : op_integer(op, "scan_dim_size", 0);

    Values state = values_new(builder, output_count);
    for (int i = 0; i < output_count; i++)
        state.at[i] = build_splat(builder, op->results.at[i]->type, 0);
    state = values_join(builder, state, values_range(op->operands, input_count, carry_count));
    if (length > 0) {
        CountedLoop loop = counted_loop_begin(builder, length, state);
        Term position = term(&loop.body, loop.counter);
        if (op_integer(op, "is_reverse", false))
            position = subtract(term_filled_integer(position, length - 1), position);

        Values entries = values_new(builder, input_count);
        for (int i = 0; i < input_count; i++)
            entries.at[i] = build_read_entry(&loop.body, op_operand(op, i), axis, position.value);
        Values carries = values_range(loop.carried, output_count, carry_count);
        Values next = build_inlined(&loop.body, op_body(op, 0), values_join(builder, entries, carries));
        for (int i = 0; i < output_count; i++)
            next.at[i] = build_write_entry(&loop.body, loop.carried.at[i], axis, position.value, next.at[i]);
        state = counted_loop_end(&loop, next);
    }
    rewriter_replace(rewriter, op, state);
    return true;
}

/* Where each group ends: the running sum along the last axis. */
static Term group_ends(Builder *builder, Value *sizes)
{
    Arena *scratch = builder->scratch;
    int rank = value_rank(sizes);
    Dims shape = dims_appended(scratch, value_shape(sizes), value_shape(sizes).at[rank - 1]);
    Term addends = term(builder, build_broadcast(builder, sizes, shape, dims_range(scratch, 0, rank)));
    Term earlier = less_equal(term(builder, build_iota(builder, addends.value->type, rank - 1)),
                              term(builder, build_iota(builder, addends.value->type, rank)));
    Value *zero = build_scalar(builder, term_element(addends), 0);
    return term(builder,
                build_reduce(builder, OP_ADD, choose(earlier, addends, number(0)).value, zero, DIMS(rank - 1)));
}

/* A copy of `x` for each group, along a new first axis, with zeros outside the group. `leading` are the axes of `x`
 * that the leading axes of `sizes` follow. */
static Value *mask_groups(Builder *builder, Value *x, int64_t ragged_axis, Value *sizes, Dims leading)
{
    Arena *scratch = builder->scratch;
    int rank = value_rank(sizes);
    Dims shape = dims_join(scratch, DIMS(value_shape(sizes).at[rank - 1]), value_shape(x));
    Dims size_axes = dims_new(scratch, rank);
    for (int i = 0; i < rank - 1; i++)
        size_axes.at[i] = leading.at[i] + 1;

    Term ends = group_ends(builder, sizes), starts = subtract(ends, term(builder, sizes));
    ends = term(builder, build_broadcast(builder, ends.value, shape, size_axes));
    starts = term(builder, build_broadcast(builder, starts.value, shape, size_axes));
    Term position = term(builder, build_iota(builder, ends.value->type, ragged_axis + 1));
    Term copies = term(builder, build_broadcast(builder, x, shape, dims_range(scratch, 1, value_rank(x))));
    return choose(both(less_equal(starts, position), less(position, ends)), copies, number(0)).value;
}

static Dims shifted_by_one(Arena *arena, Dims axes)
{
    return dims_pick(arena, dims_range(arena, 1, MAX_RANK), axes);
}

/* One dense product of masked copies, as XLA does it on a CPU. */
Value *lower_ragged_dot(Rewriter *rewriter, Op *op)
{
    if (!values_are_static(op->operands))
        return NULL;
    Builder *builder = &rewriter->builder;
    Arena *scratch = builder->scratch;
    const Attribute *numbers = op_attribute(op, "ragged_dot_dimension_numbers");
    Dims batching[2] = {attribute_field_dims(numbers, "lhs_batching_dimensions"),
                        attribute_field_dims(numbers, "rhs_batching_dimensions")};
    Dims contracting[2] = {attribute_field_dims(numbers, "lhs_contracting_dimensions"),
                           attribute_field_dims(numbers, "rhs_contracting_dimensions")};
    int64_t ragged = attribute_field_dims(numbers, "lhs_ragged_dimensions").at[0];
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    const Type *element = op_result(op)->type->element;
    if (dims_contain(batching[0], ragged))
        return build_dot_general(builder, lhs, rhs, batching, contracting, element, NULL);

    bool contracts = dims_contain(contracting[0], ragged);
    Dims free = dims_complement(scratch, value_rank(lhs), dims_join(scratch, batching[0], contracting[0]));
    Dims leading = dims_join(scratch, batching[0], contracts ? contracting[0] : free);
    Value *sizes = build_convert(builder, op_operand(op, 2), type_i32(builder->cx));
    lhs = mask_groups(builder, lhs, ragged, sizes, leading);
    batching[0] = shifted_by_one(scratch, batching[0]);
    contracting[0] = shifted_by_one(scratch, contracting[0]);
    if (!contracts) {
        contracting[0] = dims_join(scratch, DIMS(0), contracting[0]);
        contracting[1] = dims_join(scratch, attribute_field_dims(numbers, "rhs_group_dimensions"), contracting[1]);
        return build_dot_general(builder, lhs, rhs, batching, contracting, element, NULL);
    }
    Value *product = build_dot_general(builder, lhs, rhs, batching, contracting, element, NULL);
    Dims group = DIMS(batching[0].count);
    return build_transpose(builder, product,
                           dims_join(scratch, group, dims_complement(scratch, value_rank(product), group)));
}
