/* Slices with Python's rules, whose ends may be known only at run time, and updates of them. */
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/static_form.h"

/* What a slice takes along one axis of its operand. */
typedef struct {
    Entry begin, end; /* negative ones count from the end */
    int64_t stride;
    bool single; /* one entry, at `begin` */
} Span;

enum { NEW_AXIS = -1 };

typedef struct {
    Span *spans;
    Dims layout; /* for each axis of the result, the operand's or NEW_AXIS */
} Slicing;

static const Span WHOLE_AXIS = {.end = {.offset = INT32_MAX}, .stride = 1};

static Entry index_entry(const Call *call, int index, int position)
{
    Value *vector = index_operand(call, index);
    EXPECT(call, position < type_element_count(vector->type), "has too few elements in operand %d", index);
    Entry entry = trace_entry(call, vector, position);
    entry.offset = clamp64(entry.offset, -INT32_MAX, INT32_MAX);
    return entry;
}

static Entry entry_sum(const Call *call, Entry x, Entry y)
{
    if (x.base && y.base)
        return (Entry){build_binary(call->builder, OP_ADD, entry_value(call, x), entry_value(call, y))};
    Entry sum = x.base ? x : y;
    sum.offset = min64(x.offset + y.offset, INT32_MAX);
    return sum;
}

static bool mask_has(const Call *call, const char *name, int position)
{
    return (uint64_t)integer_attribute(call, name, 0) >> position & 1;
}

static Span parse_span(const Call *call, int position, int64_t stride)
{
    EXPECT(call, stride, "has a stride of zero");
    Span span = {index_entry(call, 1, position), index_entry(call, 2, position), clamp64(stride, -INT32_MAX, INT32_MAX),
                 mask_has(call, "shrink_axis_mask", position)};
    if (mask_has(call, "begin_mask", position) && (!span.single || is_tfl(call)))
        span.begin = (Entry){.offset = stride > 0 ? 0 : span.single ? -1 : INT32_MAX};
    if (integer_attribute(call, "offset", 0))
        span.end = entry_sum(call, span.begin, span.end);
    if (mask_has(call, "end_mask", position))
        span.end = (Entry){.offset = stride > 0 ? INT32_MAX : -INT32_MAX};
    return span;
}

/* From operands 1 to 3 and the masks. */
static Slicing parse_slicing(const Call *call, int rank)
{
    Dims strides = constant_integers(call, 3);
    EXPECT(call, strides.count <= MAX_RANK, "has too many strides");
    Slicing slicing = {NEW_ARRAY(call->scratch, Span, rank)};
    int axis = 0;
    for (int i = 0; i <= strides.count; i++) {
        if (i == strides.count || mask_has(call, "ellipsis_mask", i)) {
            int end = rank;
            for (int later = i + 1; later < strides.count; later++)
                end -= !mask_has(call, "new_axis_mask", later);
            for (; axis < end; axis++) {
                slicing.spans[axis] = WHOLE_AXIS;
                slicing.layout = dims_appended(call->scratch, slicing.layout, axis);
            }
        } else if (mask_has(call, "new_axis_mask", i)) {
            slicing.layout = dims_appended(call->scratch, slicing.layout, NEW_AXIS);
        } else {
            EXPECT(call, axis < rank, "slices more axes than the %d that there are", rank);
            slicing.spans[axis] = parse_span(call, i, strides.at[i]);
            if (!slicing.spans[axis].single)
                slicing.layout = dims_appended(call->scratch, slicing.layout, axis);
            axis++;
        }
    }
    return slicing;
}

/* The entries that a span takes, in ascending order. */
typedef struct {
    Value *start; /* tensor<i32>, where `first` is not known */
    int64_t first, count, step;
    bool reversed;
    Value *size; /* where `count` is only a limit */
} Run;

static Run constant_run(const Call *call, Span span, int64_t size)
{
    int64_t begin = span.begin.offset + (span.begin.offset < 0 ? size : 0);
    int64_t end = span.end.offset + (span.end.offset < 0 ? size : 0), step = imaxabs(span.stride);
    if (span.single) {
        EXPECT(call, begin >= 0 && begin < size, "takes entry %" PRId64 " of %" PRId64, span.begin.offset, size);
        return (Run){.first = begin, .count = 1, .step = 1};
    }
    bool reversed = span.stride < 0;
    begin = clamp64(begin, -reversed, size - reversed);
    end = clamp64(end, -reversed, size - reversed);
    int64_t count = max64(divide_up(reversed ? begin - end : end - begin, step), 0);
    return (Run){NULL, !count ? 0 : reversed ? begin - (count - 1) * step : begin, count, step, reversed};
}

static Term resolved(const Call *call, Entry entry, Term size)
{
    Term index = term(call->builder, entry_value(call, entry));
    if (!entry.base)
        return entry.offset < 0 ? add(index, size) : index;
    Term from_end = add(index, size);
    return choose(is_negative(index), from_end, index);
}

static Term within(Term index, Term size)
{
    return minimum(maximum(index, number(0)), size);
}

static Run variable_run(const Call *call, Span span, int64_t limit, Value *actual)
{
    Term size = term(call->builder, actual ? actual : build_scalar(call->builder, type_i32(call->cx), (double)limit));
    Term begin = resolved(call, span.begin, size);
    int64_t length = span.single ? 1 : span.end.offset - span.begin.offset;
    bool fixed = span.begin.base && span.begin.base == span.end.base && span.begin.position == span.end.position;
    EXPECT(call, span.single || span.stride > 0, "has a negative stride and ends that depend on the data");
    if (span.single || (fixed && length >= 0 && length <= limit)) {
        Term room = subtract(size, number((double)length)), fits = greater_equal(begin, number(0));
        assert_at_run(call, both(fits, less_equal(begin, room)), "reaches outside its operand");
        int64_t step = span.single ? 1 : span.stride;
        return (Run){begin.value, 0, divide_up(length, step), step};
    }
    bool from_front = !span.begin.base && span.begin.offset >= 0;
    int64_t first = from_front ? min64(span.begin.offset, limit) : 0;
    int64_t last = !span.end.base && span.end.offset >= 0 ? min64(span.end.offset, limit) : limit;
    Run run = {NULL, first, divide_up(max64(last - first, 0), span.stride), span.stride};
    if (from_front && !first && !span.end.base && span.end.offset >= limit && run.step == 1) {
        run.size = actual;
        return run;
    }
    begin = within(begin, size);
    Term count = maximum(subtract(within(resolved(call, span.end, size), size), begin), number(0));
    if (run.step > 1)
        count = divide(add(count, number((double)run.step - 1)), number((double)run.step));
    run.start = from_front ? NULL : begin.value;
    run.size = count.value;
    return run;
}

static Run *resolve_runs(const Call *call, const Slicing *slicing, Dims shape, Bound bound)
{
    Run *runs = NEW_ARRAY(call->scratch, Run, shape.count);
    for (int i = 0; i < shape.count; i++) {
        Span span = slicing->spans[i];
        Value *actual = bound.axis == i ? bound.size : NULL;
        bool constant = !span.begin.base && (span.single || !span.end.base) && !actual;
        runs[i] = constant ? constant_run(call, span, shape.at[i]) : variable_run(call, span, shape.at[i], actual);
    }
    return runs;
}

static int64_t run_reach(Run run)
{
    return run.count ? (run.count - 1) * run.step + 1 : 0;
}

static Values run_starts(const Call *call, const Run *runs, int rank)
{
    Values starts = values_new(call->builder, rank);
    for (int i = 0; i < rank; i++)
        starts.at[i] =
            runs[i].start ? runs[i].start : build_scalar(call->builder, type_i32(call->cx), (double)runs[i].first);
    return starts;
}

static Value *in_run_order(const Call *call, Value *x, const Run *runs)
{
    Dims axes = NO_DIMS;
    for (int i = 0; i < value_rank(x); i++)
        axes = runs[i].reversed ? dims_appended(call->scratch, axes, i) : axes;
    return axes.count ? build_reverse(call->builder, x, axes) : x;
}

static Value *take_slice(const Call *call, const Slicing *slicing)
{
    Value *x = operand(call, 0);
    int rank = value_rank(x);
    Run *runs = resolve_runs(call, slicing, value_shape(x), call->bounds[0]);
    Dims start = dims_new(call->scratch, rank), limit = dims_new(call->scratch, rank),
         steps = dims_new(call->scratch, rank);
    bool moves = false;
    Bound bound = {0};
    for (int i = 0; i < rank; i++)
        moves |= runs[i].start != NULL;
    for (int i = 0; i < rank; i++) {
        start.at[i] = moves ? 0 : runs[i].first;
        limit.at[i] = start.at[i] + run_reach(runs[i]);
        steps.at[i] = runs[i].step;
        if (runs[i].size && runs[i].start)
            x = build_pad_along(call->builder, x, build_zero(call->builder, x->type->element), i, 0, limit.at[i]);
        EXPECT(call, !runs[i].size || !bound.size, "has several sizes that depend on the data, which is not supported");
        bound = runs[i].size ? (Bound){runs[i].size, dims_find(slicing->layout, i)} : bound;
    }
    if (moves)
        x = build_dynamic_slice(call->builder, x, run_starts(call, runs, rank), limit);
    if (!dims_all(start, 0) || !dims_all(steps, 1) || !dims_equal(limit, value_shape(x)))
        x = build_slice(call->builder, x, start, limit, steps);
    Dims shape = dims_copy(call->scratch, slicing->layout);
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = shape.at[i] == NEW_AXIS ? 1 : runs[shape.at[i]].count;
    return build_bounded(call, build_reshape(call->builder, in_run_order(call, x, runs), checked_shape(call, shape)),
                         bound);
}

static Value *lower_strided_slice(Call *call)
{
    Value *x = operand(call, 0);
    Slicing slicing = parse_slicing(call, value_rank(x));
    /* One size out of a shape that is known only in part. */
    if (value_rank(x) == 1 && !slicing.layout.count && !slicing.spans[0].begin.base && type_is_integer(x->type) &&
        !call->bounds[0].size) {
        Entry entry = trace_entry(call, x, constant_run(call, slicing.spans[0], value_shape(x).at[0]).first);
        if (!entry.base)
            return constant_of(call, NO_DIMS, DIMS(entry.offset), x->type->element);
    }
    return take_slice(call, &slicing);
}

static Value *lower_slice(Call *call)
{
    Dims shape = value_shape(operand(call, 0));
    Slicing slicing = {NEW_ARRAY(call->scratch, Span, shape.count), dims_range(call->scratch, 0, shape.count)};
    for (int i = 0; i < shape.count; i++) {
        Entry begin = index_entry(call, 1, i), size = index_entry(call, 2, i);
        bool rest = !size.base && size.offset == -1;
        Span span = {begin, rest ? WHOLE_AXIS.end : entry_sum(call, begin, size), 1};
        bool outside =
            !begin.base && (begin.offset < 0 || begin.offset + (size.base || rest ? 0 : size.offset) > shape.at[i]);
        EXPECT(call, !outside && (size.base || (size.offset >= -1 && size.offset <= shape.at[i])),
               "reaches outside axis %d of %s", i, dims_text(call->scratch, shape));
        slicing.spans[i] = span;
    }
    return take_slice(call, &slicing);
}

/* Operand 4 goes where the slice of `x` lies. */
static Value *update_slice(const Call *call, Value *x)
{
    Builder *builder = call->builder;
    int rank = value_rank(x);
    Slicing slicing = parse_slicing(call, rank);
    Run *runs = resolve_runs(call, &slicing, value_shape(x), (Bound){0});
    Dims counts = dims_new(call->scratch, rank), gaps = dims_new(call->scratch, rank),
         none = dims_new(call->scratch, rank);
    for (int i = 0; i < rank; i++) {
        EXPECT(call, !runs[i].size, "needs the size of its slice to follow from constants and shapes");
        counts.at[i] = runs[i].count;
        gaps.at[i] = runs[i].step - 1;
    }
    Dims shape = dims_copy(call->scratch, slicing.layout);
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = shape.at[i] == NEW_AXIS ? 1 : counts.at[shape.at[i]];
    Value *update = build_reshape(builder, broadcast_to_shape(call, operand(call, 4), shape), counts);
    update = in_run_order(call, update, runs);
    Values starts = run_starts(call, runs, rank);
    if (!dims_all(gaps, 0)) {
        const Type *boolean = type_bool(call->cx);
        Value *taken = build_splat(builder, tensor_of(call, counts, boolean), 1);
        taken = build_pad(builder, taken, build_zero(builder, boolean), none, none, gaps);
        update = build_pad(builder, update, build_zero(builder, x->type->element), none, none, gaps);
        update = build_select(builder, taken, update, build_dynamic_slice(builder, x, starts, value_shape(update)));
    }
    return build_dynamic_update_slice(call->builder, x, update, starts);
}

static Value *lower_strided_update(Call *call)
{
    return update_slice(call, operand(call, 0));
}

static Value *lower_strided_gradient(Call *call)
{
    return update_slice(call, zeros_of(call, constant_shape(call, 0), operand(call, 4)->type->element));
}

static Values start_indices(const Call *call, int index)
{
    Values starts = values_new(call->builder, value_rank(operand(call, 0)));
    for (int i = 0; i < starts.count; i++)
        starts.at[i] = entry_value(call, index_entry(call, index, i));
    return starts;
}

/* The start is clamped, so that the update lies among the entries in use. */
static Value *lower_dynamic_update(Call *call)
{
    Value *x = operand(call, 0), *update = operand_of_rank(call, 1, value_rank(x), value_rank(x));
    Values starts = start_indices(call, 2);
    Bound bound = call->bounds[0];
    expect_unbounded(call, 1, -1);
    if (bound.size) {
        Term room = subtract(term(call->builder, bound.size), number((double)value_shape(update).at[bound.axis]));
        starts.at[bound.axis] = minimum(term(call->builder, starts.at[bound.axis]), room).value;
    }
    return build_bounded(call, build_dynamic_update_slice(call->builder, x, update, starts), bound);
}

static Value *lower_dynamic_slice(Call *call)
{
    Value *x = operand(call, 0);
    Dims sizes = constant_shape(call, 2);
    EXPECT(call, sizes.count == value_rank(x), "has %d sizes for %d axes", sizes.count, value_rank(x));
    return build_dynamic_slice(call->builder, x, start_indices(call, 1), sizes);
}

const Lowering SLICE_LOWERINGS[] = {
#include "dialect/array/slice.def"
    {NULL},
};
