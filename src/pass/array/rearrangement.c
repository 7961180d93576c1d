/* Padding, reversing, rolling, and moving blocks between space, depth and the batch. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

typedef struct {
    Dims low, high;
} Margins;

/* Operand `index` has a pair for each of `count` axes from `first` on. */
static Margins margins_operand(const Call *call, int index, int rank, int first, int count)
{
    Dims pairs = constant_integers(call, index);
    EXPECT(call, pairs.count == 2 * count, "has %d amounts in operand %d; expected %d", pairs.count, index, 2 * count);
    Margins margins = {dims_new(call->scratch, rank), dims_new(call->scratch, rank)};
    for (int i = 0; i < pairs.count; i++) {
        EXPECT(call, pairs.at[i] >= 0 && pairs.at[i] <= INT32_MAX, "has an amount of %" PRId64 " in operand %d",
               pairs.at[i], index);
        (i % 2 ? margins.high : margins.low).at[first + i / 2] = pairs.at[i];
        if (pairs.at[i])
            expect_unbounded(call, 0, first + i / 2);
    }
    return margins;
}

static Value *padded(const Call *call, Value *x, Value *padding, Margins margins)
{
    if (dims_all(margins.low, 0) && dims_all(margins.high, 0))
        return x;
    x = build_pad(call->builder, x, padding, margins.low, margins.high, NO_DIMS);
    checked_shape(call, value_shape(x));
    return x;
}

/* Along one axis the size, or the amount after it, may depend on the data. That amount then stands as its limit. */
static Value *lower_pad(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand(call, 0), *amounts = index_operand(call, 1);
    Value *padding = optional_operand(call, 2) ? scalar_operand(call, 2) : build_zero(builder, x->type->element);
    int rank = value_rank(x);
    expect_unbounded(call, 1, -1);
    EXPECT(call, type_element_count(amounts->type) == 2 * rank, "has %" PRId64 " amounts in operand 1; expected %d",
           type_element_count(amounts->type), 2 * rank);
    Margins margins = {dims_new(call->scratch, rank), dims_new(call->scratch, rank)};
    Bound bound = call->bounds[0];
    for (int i = 0; i < 2 * rank; i++) {
        int axis = i / 2;
        Entry amount = trace_entry(call, amounts, i);
        int64_t most = amount.base ? entry_limit(call, amount) : amount.offset;
        EXPECT(call, !amount.base || (i % 2 && most < INT32_MAX && (!bound.size || bound.axis == axis)),
               "needs operand 1 to follow from constants and the shapes of the inputs");
        EXPECT(call, most >= 0 && most <= INT32_MAX, "has an amount of %" PRId64 " in operand 1", most);
        (i % 2 ? margins.high : margins.low).at[axis] = most;
        if (!amount.base && !(most && bound.size && bound.axis == axis))
            continue;
        Term more = term(builder, entry_value(call, amount));
        assert_at_run(call, equal(more, clipped(more, 0, (double)most)), "has a negative amount");
        Term size =
            bound.size ? term(builder, bound.size) : number((double)(value_shape(x).at[axis] + margins.low.at[axis]));
        bound = (Bound){add(more, size).value, axis};
    }
    bool grows = bound.size != call->bounds[0].size;
    return build_bounded(call, padded(call, grows ? masked_operand(call, 0, padding) : x, padding, margins), bound);
}

static Value *lower_mirror_pad(Call *call)
{
    Value *x = operand(call, 0);
    int skipped = word_attribute(call, "mode", "REFLECT|SYMMETRIC") == 0;
    Margins margins = margins_operand(call, 1, value_rank(x), 0, value_rank(x));
    for (int axis = 0; axis < margins.low.count; axis++) {
        int64_t low = margins.low.at[axis], high = margins.high.at[axis], end = value_shape(x).at[axis] - skipped;
        if (!low && !high)
            continue;
        Value *before = build_reverse(call->builder, slice_along(call, x, axis, skipped, skipped + low), DIMS(axis));
        Value *after = build_reverse(call->builder, slice_along(call, x, axis, end - high, end), DIMS(axis));
        x = build_concatenate(call->builder, VALUES(before, x, after), axis);
    }
    return x;
}

/* What lies in a margin is added to the entries that it mirrors. */
static Value *lower_mirror_pad_gradient(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand(call, 0), *zero = build_zero(builder, x->type->element);
    int skipped = word_attribute(call, "mode", "REFLECT|SYMMETRIC") == 0;
    Margins margins = margins_operand(call, 1, value_rank(x), 0, value_rank(x));
    for (int axis = 0; axis < margins.low.count; axis++) {
        int64_t low = margins.low.at[axis], high = margins.high.at[axis], end = value_shape(x).at[axis] - high;
        if (!low && !high)
            continue;
        int64_t room = end - low - skipped;
        EXPECT(call, max64(low, high) <= room, "has margins that are wider than what they mirror");
        Value *before = build_reverse(builder, slice_along(call, x, axis, 0, low), DIMS(axis));
        Value *after = build_reverse(builder, slice_along(call, x, axis, end, end + high), DIMS(axis));
        x = slice_along(call, x, axis, low, end);
        x = build_binary(builder, OP_ADD, x, build_pad_along(call->builder, before, zero, axis, skipped, room - low));
        x = build_binary(builder, OP_ADD, x, build_pad_along(call->builder, after, zero, axis, room - high, skipped));
    }
    return x;
}

static Value *lower_dilate(Call *call)
{
    Value *x = operand(call, 0);
    Dims gaps = dims_copy(call->scratch, constant_shape(call, 1)), none = dims_new(call->scratch, gaps.count);
    EXPECT(call, gaps.count == value_rank(x) && !dims_contain(gaps, 0), "needs a positive dilation for each axis");
    for (int i = 0; i < gaps.count; i++)
        gaps.at[i]--;
    return build_pad(call->builder, x, scalar_operand(call, 2), none, none, gaps);
}

static Dims flagged_axes(const Call *call)
{
    Call numbered = *call;
    numbered.operands = VALUES(operand(call, 0), build_convert(call->builder, operand(call, 1), type_i32(call->cx)));
    Dims flags = constant_integers(&numbered, 1), axes = NO_DIMS;
    expect_same_shape(call, DIMS(flags.count), DIMS(value_rank(operand(call, 0))));
    for (int i = 0; i < flags.count; i++)
        axes = flags.at[i] ? dims_appended(call->scratch, axes, i) : axes;
    return axes;
}

/* The variant says that operand 1 has a flag for each axis. */
static Value *lower_reverse(Call *call)
{
    Value *x = operand(call, 0);
    Dims axes = dims_copy(call->scratch, call->lowering->variant ? flagged_axes(call) : constant_integers(call, 1));
    for (int i = 0; i < axes.count; i++)
        axes.at[i] = checked_axis(call, axes.at[i], value_rank(x));
    x = build_reverse(call->builder, x, axes);
    Bound bound = call->bounds[0];
    if (!bound.size || !dims_contain(axes, bound.axis))
        return x;
    /* The entries in use are now at the end. */
    int64_t limit = value_shape(x).at[bound.axis];
    Term places = add(positions_along(call, DIMS(limit), 0), number((double)limit));
    return take_along(call, x, bound.axis, subtract(places, spread_like(call, bound.size, places)).value, 0);
}

static Value *lower_roll(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand(call, 0), *shifts = index_operand(call, 1);
    Dims axes = constant_integers(call, 2);
    EXPECT(call, type_element_count(shifts->type) == axes.count, "needs one shift for each axis");
    for (int i = 0; i < axes.count; i++) {
        int axis = checked_axis(call, axes.at[i], value_rank(x));
        int64_t size = value_shape(x).at[axis];
        Entry shift = trace_entry(call, shifts, i);
        if (!size)
            continue;
        if (shift.base) {
            Term places = positions_along(call, DIMS(size), 0);
            Term turn =
                term_binary(OP_REMAINDER, spread_like(call, entry_value(call, shift), places), number((double)size));
            places = term_binary(OP_REMAINDER, add(subtract(places, turn), number((double)size)), number((double)size));
            x = take_along(call, x, axis, places.value, 0);
            continue;
        }
        int64_t cut = size - (shift.offset % size + size) % size;
        Value *tail = slice_along(call, x, axis, cut, size);
        x = build_concatenate(builder, VALUES(tail, slice_along(call, x, axis, 0, cut)), axis);
    }
    return x;
}

static Value *shuffle(const Call *call, Value *x, Dims split, Dims order, Dims shape)
{
    EXPECT(call, dims_product(checked_shape(call, split)) == type_element_count(x->type),
           "has blocks that do not divide %s", dims_text(call->scratch, value_shape(x)));
    Value *moved = build_transpose(call->builder, build_reshape(call->builder, x, split), order);
    return build_reshape(call->builder, moved, checked_shape(call, shape));
}

/* The variant says that the move is from depth to space. */
static Value *lower_depth_move(Call *call)
{
    bool features_first = feature_axis(call, 4) == 1;
    Value *x = operand_of_rank(call, 0, 4, 4);
    if (features_first)
        x = build_transpose(call->builder, x, DIMS(0, 2, 3, 1));
    int64_t block = integer_attribute(call, "block_size", 0), *size = value_shape(x).at;
    EXPECT(call, block > 0 && block < 1 << 15, "has a block_size of %" PRId64, block);
    Dims order = DIMS(0, 1, 3, 2, 4, 5);
    if (call->lowering->variant) {
        int64_t depth = size[3] / (block * block);
        x = shuffle(call, x, DIMS(size[0], size[1], size[2], block, block, depth), order,
                    DIMS(size[0], size[1] * block, size[2] * block, depth));
    } else {
        x = shuffle(call, x, DIMS(size[0], size[1] / block, block, size[2] / block, block, size[3]), order,
                    DIMS(size[0], size[1] / block, size[2] / block, size[3] * block * block));
    }
    return features_first ? build_transpose(call->builder, x, DIMS(0, 3, 1, 2)) : x;
}

/* The older ops have square blocks, of a size in an attribute. The margins always come last. */
static Dims blocks_operand(const Call *call)
{
    Dims blocks = call->operands.count > 2
                      ? constant_shape(call, 1)
                      : checked_shape(call, dims_filled(call->scratch, 2, integer_attribute(call, "block_size", 0)));
    EXPECT(call, blocks.count < value_rank(operand_of_rank(call, 0, 1, MAX_RANK / 2)) && !dims_contain(blocks, 0),
           "has blocks %s, which do not fit its operand", dims_text(call->scratch, blocks));
    return blocks;
}

/* From [batch, count, block, count, block, ..., rest] to [block, block, ..., batch, count, count, ..., rest]. */
static Dims blocks_to_front(const Call *call, int block_count, int rank)
{
    Dims order = dims_range(call->scratch, 0, rank + block_count);
    order.at[block_count] = 0;
    for (int i = 0; i < block_count; i++) {
        order.at[i] = 2 * i + 2;
        order.at[block_count + 1 + i] = 2 * i + 1;
    }
    return order;
}

static Value *lower_space_to_batch(Call *call)
{
    Dims blocks = blocks_operand(call);
    Value *x = operand(call, 0);
    int rank = value_rank(x);
    x = padded(call, x, build_zero(call->builder, x->type->element),
               margins_operand(call, call->operands.count - 1, rank, 1, blocks.count));
    Dims shape = dims_copy(call->scratch, value_shape(x));
    for (int i = 0; i < blocks.count; i++)
        shape.at[i + 1] /= blocks.at[i];
    Dims order = blocks_to_front(call, blocks.count, rank);
    Dims split = dims_pick(call->scratch, dims_join(call->scratch, blocks, shape), dims_inverse(call->scratch, order));
    shape.at[0] = dims_product(DIMS(shape.at[0], dims_product(blocks)));
    return shuffle(call, x, split, order, shape);
}

static Value *lower_batch_to_space(Call *call)
{
    Dims blocks = blocks_operand(call);
    Value *x = operand(call, 0);
    Dims shape = dims_with(call->scratch, value_shape(x), 0, value_shape(x).at[0] / dims_product(blocks));
    Dims split = dims_join(call->scratch, blocks, shape);
    for (int i = 0; i < blocks.count; i++)
        shape.at[i + 1] *= blocks.at[i];
    x = shuffle(call, x, split, dims_inverse(call->scratch, blocks_to_front(call, blocks.count, shape.count)), shape);
    Margins crops = margins_operand(call, call->operands.count - 1, shape.count, 1, blocks.count);
    for (int axis = 1; axis <= blocks.count; axis++)
        x = slice_along(call, x, axis, crops.low.at[axis], shape.at[axis] - crops.high.at[axis]);
    return x;
}

const Lowering REARRANGEMENT_LOWERINGS[] = {
#include "dialect/array/rearrangement.def"
    {NULL},
};
