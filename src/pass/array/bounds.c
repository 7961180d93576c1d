/* Sizes that depend on the data: following them through shape vectors, and from operands to results. */
#include "dialect/extent.h"
#include "pass/array/family.h"
#include "pass/array/walk.h"
#include "pass/general/match.h"

/* A trace visits at most two to this power ops. */
enum { DEEPEST_TRACE = 12 };

static Value *wrap(const Call *call, Value *buffer, Bound bound)
{
    int64_t limit = value_shape(buffer).at[bound.axis];
    Dims extents = dims_with(call->scratch, value_shape(buffer), bound.axis, extent_at_most(limit));
    return build_value(call->builder, OP_SET_DIMENSION_SIZE, VALUES(buffer, bound.size),
                       type_of_extents(call->cx, call->scratch, extents, buffer->type->element),
                       attribute_dictionary(call->cx, FIELDS({"dimension", attribute_i64(call->cx, bound.axis)})));
}

void note_limit(const Call *call, const Value *value, int64_t limit)
{
    if (!map_get(&call->walk->limits, value))
        map_put(call->scratch, &call->walk->limits, value, arena_copy(call->scratch, &limit, sizeof limit));
}

static Value *unwrap(const Call *call, Value *value, Bound *bound)
{
    const Op *wrapper = defined_by(value, OP_SET_DIMENSION_SIZE);
    *bound = (Bound){0};
    if (!wrapper)
        return value;
    Value *buffer = op_operand(wrapper, 0), *size = settled(call, op_operand(wrapper, 1));
    int axis = (int)op_integer(wrapper, "dimension", 0);
    int64_t known, limit = value_shape(buffer).at[axis];
    if (!type_is_static(buffer->type))
        return value;
    if (known_integer(size, &known))
        return slice_along(call, buffer, axis, 0, known);
    note_limit(call, size, limit);
    *bound = (Bound){size, axis};
    return buffer;
}

Value *build_bounded(const Call *call, Value *buffer, Bound bound)
{
    if (!bound.size)
        return buffer;
    int64_t known;
    if (known_integer(settled(call, bound.size), &known))
        return slice_along(call, buffer, bound.axis, 0, known);
    return wrap(call, buffer, bound);
}

const Type *bounding_type(const Call *call, const Type *first, const Type *second)
{
    if (first->kind != TYPE_TENSOR || second->kind != TYPE_TENSOR || first->element != second->element ||
        first->shape.count != second->shape.count)
        return NULL;
    Dims extents = dims_copy(call->scratch, type_extents(call->scratch, first)),
         others = type_extents(call->scratch, second);
    int open = 0;
    for (int i = 0; i < extents.count; i++) {
        if (extents.at[i] == DYNAMIC || others.at[i] == DYNAMIC)
            return NULL;
        if (extents.at[i] != others.at[i])
            extents.at[i] = extent_at_most(max64(extent_limit(extents.at[i]), extent_limit(others.at[i])));
        open += !extent_is_static(extents.at[i]);
    }
    return open == 1 ? type_of_extents(call->cx, call->scratch, extents, first->element) : NULL;
}

Value *widen_bound(const Call *call, Value *value, const Type *type)
{
    if (bounding_type(call, value->type, type) != type)
        return NULL;
    Bound bound;
    Value *buffer = unwrap(call, value, &bound);
    if (!type_is_static(buffer->type))
        return NULL;
    int axis = dims_find(type->shape, DYNAMIC);
    int64_t held = value_shape(buffer).at[axis];
    Value *size = bound.size ? bound.size : build_scalar(call->builder, type_i32(call->cx), (double)held);
    Value *zero = build_zero(call->builder, type->element);
    return wrap(call, build_pad_along(call->builder, buffer, zero, axis, 0, type_bounds(type).at[axis] - held),
                (Bound){size, axis});
}

void expect_unbounded(const Call *call, int index, int axis)
{
    Bound bound = index < call->operands.count ? call->bounds[index] : (Bound){0};
    EXPECT(call, !bound.size || (axis >= 0 && axis != bound.axis),
           "has operand %d whose size along axis %d depends on the data, which is not supported", index, bound.axis);
}

/* Two bounded operands that must be as long as each other. The lesser limit then serves both. */
static void share_limit(const Call *call, int first, int second)
{
    Bound *bounds[] = {&call->bounds[first], &call->bounds[second]};
    if (bounds[0]->size != bounds[1]->size)
        assert_at_run(
            call, equal(term(call->builder, bounds[0]->size), term(call->builder, bounds[1]->size)),
            arena_format(call->scratch, "needs operands %d and %d to be as long as each other", first, second));
    bounds[1]->size = bounds[0]->size;
    int64_t limit = min64(value_shape(operand(call, first)).at[bounds[0]->axis],
                          value_shape(operand(call, second)).at[bounds[1]->axis]);
    call->operands.at[first] = slice_along(call, operand(call, first), bounds[0]->axis, 0, limit);
    call->operands.at[second] = slice_along(call, operand(call, second), bounds[1]->axis, 0, limit);
}

/* Operands that broadcast against each other line up from their last axes. */
static void align_limits(Call *call)
{
    for (int i = 0; i < call->operands.count; i++)
        for (int j = i + 1; call->bounds[i].size && j < call->operands.count; j++) {
            if (!call->bounds[j].size)
                continue;
            if (value_rank(operand(call, i)) - call->bounds[i].axis !=
                value_rank(operand(call, j)) - call->bounds[j].axis)
                expect_unbounded(call, j, -1);
            share_limit(call, i, j);
        }
}

Value *operand_with_size(const Call *call, int index, int64_t size)
{
    Bound bound = call->bounds[index];
    assert_at_run(call, equal(term(call->builder, bound.size), number((double)size)),
                  arena_format(call->scratch, "needs operand %d to have %" PRId64 " entries along axis %d", index, size,
                               bound.axis));
    return slice_along(call, operand(call, index), bound.axis, 0, size);
}

void pair_operands(const Call *call, int first, int second, int axes)
{
    Bound *bounds = call->bounds;
    for (int side = 0; side < 2; side++) {
        int index = side ? second : first;
        operand(call, index);
        if (bounds[index].axis >= axes)
            expect_unbounded(call, index, -1);
    }
    if (bounds[first].size && bounds[second].size) {
        if (bounds[first].axis != bounds[second].axis)
            expect_unbounded(call, second, -1);
        share_limit(call, first, second);
        return;
    }
    int open = bounds[first].size ? first : second;
    Dims other = value_shape(operand(call, first + second - open));
    if (!bounds[open].size || bounds[open].axis >= other.count)
        return;
    call->operands.at[open] = operand_with_size(call, open, other.at[bounds[open].axis]);
    bounds[open] = (Bound){0};
}

/* The operand must have `size` entries, or one that stands for them all. */
static void stretch_operand(const Call *call, int index, int64_t size)
{
    Builder *builder = call->builder;
    Bound bound = call->bounds[index];
    Value *x = operand(call, index), *zero = build_zero(builder, x->type->element);
    Term length = term(builder, bound.size), is_single = equal(length, number(1));
    assert_at_run(call, either(is_single, equal(length, number((double)size))),
                  arena_format(call->scratch, "needs operand %d to have 1 or %" PRId64 " entries along axis %d", index,
                               size, bound.axis));
    x = build_pad_along(builder, x, zero, bound.axis, 0, max64(max64(size, 1) - value_shape(x).at[bound.axis], 0));
    Term all = term(builder, slice_along(call, x, bound.axis, 0, size));
    Term first = spread_like(call, slice_along(call, x, bound.axis, 0, 1), all);
    call->operands.at[index] = choose(spread_like(call, is_single.value, all), first, all).value;
    call->bounds[index] = (Bound){0};
}

void fit_bounds_to_others(const Call *call)
{
    for (int i = 0; i < call->operands.count; i++)
        for (int j = 0; call->bounds[i].size && j < call->operands.count; j++) {
            if (call->bounds[j].size)
                continue;
            int axis = call->bounds[i].axis + value_rank(operand(call, j)) - value_rank(operand(call, i));
            if (axis >= 0 && value_shape(operand(call, j)).at[axis] != 1)
                stretch_operand(call, i, value_shape(operand(call, j)).at[axis]);
        }
}

void unwrap_bounds(Call *call)
{
    unsigned flags = call->lowering->flags;
    call->bounds = NEW_ARRAY(call->scratch, Bound, call->operands.count);
    for (int i = 0; !(flags & WHOLE) && i < call->operands.count; i++) {
        call->operands.at[i] = unwrap(call, call->operands.at[i], &call->bounds[i]);
        if (!(flags & (BY_ELEMENT | OWN_BOUNDS)) && !(flags & BY_ROW && i == 0 && call->bounds[i].axis == 0))
            expect_unbounded(call, i, -1);
    }
    if (flags & BY_ELEMENT)
        align_limits(call);
}

void wrap_results(Call *call)
{
    int source = 0;
    while (source < call->operands.count && !call->bounds[source].size)
        source++;
    if (source == call->operands.count || call->lowering->flags & OWN_BOUNDS)
        return;
    Dims shape = value_shape(call->operands.at[source]);
    for (int i = 0; i < call->results.count; i++) {
        Value *result = call->results.at[i];
        Bound bound = call->bounds[source];
        int64_t limit = shape.at[bound.axis];
        if (call->lowering->flags & BY_ELEMENT)
            bound.axis += value_rank(result) - shape.count;
        if (bound.axis < 0 || bound.axis >= value_rank(result) || value_shape(result).at[bound.axis] != limit)
            expect_unbounded(call, source, -1);
        call->results.at[i] = build_bounded(call, result, bound);
    }
}

Value *masked_operand(const Call *call, int index, Value *filler)
{
    Term x = operand_term(call, index);
    Bound bound = call->bounds[index];
    if (!bound.size)
        return x.value;
    Term inside = less(positions_along(call, value_shape(x.value), bound.axis), spread_like(call, bound.size, x));
    return choose(inside, x, spread_like(call, filler, x)).value;
}

static Entry trace(const Call *call, Value *value, int64_t position, int depth);

static Entry trace_sum(const Call *call, const Op *op, int64_t position, int depth)
{
    Entry x = trace(call, op_operand(op, 0), position, depth), y = trace(call, op_operand(op, 1), position, depth);
    bool small = max64(x.offset, y.offset) <= INT32_MAX && min64(x.offset, y.offset) >= INT32_MIN;
    if (!small || (y.base && (x.base || op->kind == OP_SUBTRACT)))
        return (Entry){op_result(op), position};
    Entry sum = y.base ? y : x;
    sum.offset = op->kind == OP_ADD ? x.offset + y.offset : x.offset - y.offset;
    return sum;
}

static Entry trace(const Call *call, Value *value, int64_t position, int depth)
{
    const Attribute *dense = known_elements(value);
    if (dense)
        return (Entry){.offset = attribute_integer_at(dense, position)};
    const Op *op = value->op;
    Value *first = op && op->operands.count ? op_operand(op, 0) : NULL;
    if (!first || depth-- == 0 || !type_is_integer(first->type) || map_get(&call->walk->limits, value))
        return (Entry){value, position};
    if (op->kind == OP_RESHAPE || (op->kind == OP_CONVERT && value->type->element->bits >= 32))
        return trace(call, first, position, depth);
    if (op->kind == OP_BROADCAST_IN_DIM && type_element_count(first->type) == 1)
        return trace(call, first, 0, depth);
    if (op->kind == OP_SLICE && value_rank(value) == 1)
        return trace(call, first, op_dims(op, "start_indices").at[0] + position * op_dims(op, "strides").at[0], depth);
    if (op->kind == OP_ADD || op->kind == OP_SUBTRACT)
        return trace_sum(call, op, position, depth);
    if (op->kind != OP_CONCATENATE || op_integer(op, "dimension", 0) != 0)
        return (Entry){value, position};
    int part = 0;
    while (position >= type_element_count(op_operand(op, part)->type))
        position -= type_element_count(op_operand(op, part++)->type);
    return trace(call, op_operand(op, part), position, depth);
}

Entry trace_entry(const Call *call, Value *vector, int64_t position)
{
    return trace(call, settled(call, vector), position, DEEPEST_TRACE);
}

Value *entry_value(const Call *call, Entry entry)
{
    Builder *builder = call->builder;
    Value *offset = build_scalar(builder, type_i32(call->cx), (double)clamp64(entry.offset, INT32_MIN, INT32_MAX));
    if (!entry.base)
        return offset;
    Value *element = entry.base;
    if (value_rank(element) > 0) {
        Value *flat = build_reshape(builder, element, DIMS(type_element_count(element->type)));
        element = build_reshape(builder, slice_along(call, flat, 0, entry.position, entry.position + 1), NO_DIMS);
    }
    element = build_convert(builder, element, type_i32(call->cx));
    return entry.offset ? build_binary(builder, OP_ADD, element, offset) : element;
}

/* Sizes are taken not to be negative. */
static int64_t find_limit(const Call *call, Entry entry, int depth)
{
    int64_t offset = clamp64(entry.offset, INT32_MIN, INT32_MAX), limit = INT32_MAX;
    if (!entry.base)
        return offset;
    const int64_t *noted = map_get(&call->walk->limits, entry.base);
    const Op *op = entry.base->op;
    int kind = op && depth > 0 ? op->kind : OP_UNREGISTERED;
    if (noted) {
        limit = *noted;
    } else if (kind == OP_SUBTRACT &&
               map_get(&call->walk->limits, trace_entry(call, op_operand(op, 1), entry.position).base)) {
        int64_t taken = trace_entry(call, op_operand(op, 1), entry.position).offset;
        limit = find_limit(call, trace_entry(call, op_operand(op, 0), entry.position), depth - 1);
        limit = limit == INT32_MAX ? limit : limit - clamp64(taken, INT32_MIN, INT32_MAX);
    } else if (kind == OP_REDUCE && combiner_kind(op_body(op, 0)) == OP_ADD) { /* a count of flags */
        const Op *cast = defined_by(op_operand(op, 0), OP_CONVERT);
        int64_t start;
        if (cast && type_is_bool(op_operand(cast, 0)->type) && known_integer(op_operand(op, 1), &start) && !start)
            limit = type_element_count(op_result(cast)->type) / max64(type_element_count(entry.base->type), 1);
    } else if (kind == OP_MINIMUM || kind == OP_MAXIMUM || kind == OP_ADD || kind == OP_MULTIPLY) {
        int64_t x = find_limit(call, trace_entry(call, op_operand(op, 0), entry.position), depth - 1);
        int64_t y = find_limit(call, trace_entry(call, op_operand(op, 1), entry.position), depth - 1);
        limit = kind == OP_MINIMUM ? min64(x, y) : kind == OP_MAXIMUM ? max64(x, y) : kind == OP_ADD ? x + y : x * y;
        limit = kind != OP_MINIMUM && (max64(x, y) == INT32_MAX || min64(x, y) < 0) ? INT32_MAX : limit;
    }
    return limit >= INT32_MAX ? INT32_MAX : clamp64(limit + offset, 0, INT32_MAX);
}

int64_t entry_limit(const Call *call, Entry entry)
{
    return find_limit(call, entry, 4);
}

Dims bounded_shape(const Call *call, int index, Bound *bound)
{
    Value *vector = index_operand(call, index);
    expect_unbounded(call, index, -1);
    int64_t rank = type_element_count(vector->type);
    EXPECT(call, rank <= MAX_RANK, "asks for a tensor of rank %" PRId64 "; the most is %d", rank, MAX_RANK);
    Dims shape = dims_new(call->scratch, (int)rank);
    *bound = (Bound){0};
    for (int i = 0; i < rank; i++) {
        Entry entry = trace_entry(call, vector, i);
        shape.at[i] = entry.base ? entry_limit(call, entry) : entry.offset;
        if (entry.base) {
            EXPECT(call, shape.at[i] < INT32_MAX, "needs operand %d to follow from constants and shapes", index);
            EXPECT(call, !bound->size, "has several sizes that depend on the data, which is not supported");
            *bound = (Bound){entry_value(call, entry), i};
        }
    }
    return shape;
}
