/* The rules of the ops that compute: on each element, or on all along an axis. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/bounds/padded.h"
#include "pass/general/match.h"

static void copy_sizes(const Padded *from, Dims axes, Value **to)
{
    for (int i = 0; i < axes.count; i++)
        to[i] = from->sizes[axes.at[i]];
}

Status pad_elementwise(Padder *padder, Padded *in, Padded *out)
{
    const Op *op = padder->op;
    const Padded *shaped = &in[op->kind == OP_SELECT || op->kind == OP_CLAMP];
    int rank = value_rank(op_result(op));
    /* A bitcast to another width has one axis more on one side. */
    if (padded_rank(shaped) > rank)
        TRY(refuse_padded(padder, in, rank, "the axis that makes up a wider element"));
    Dims axes = dims_range(padder->builder.scratch, 0, (int)min64(rank, padded_rank(shaped)));
    TRY(match_shapes(padder, in, op->operands.count, axes));
    copy_sizes(shaped, axes, out->sizes);
    if (op->kind == OP_BITCAST_CONVERT)
        out->buffer = build_bitcast(&padder->builder, in->buffer, op_result(op)->type->element);
    return STATUS_OK;
}

Status pad_barrier(Padder *padder, Padded *in, Padded *out)
{
    for (int i = 0; i < padder->op->results.count; i++)
        out[i].sizes = in[i].sizes;
    return STATUS_OK;
}

Status pad_check(Padder *padder, Padded *in, Padded *out)
{
    (void)out;
    int count = padder->op->operands.count;
    for (int axis = 0; count == 1 && axis < padded_rank(in); axis++)
        TRY(fix_size(padder, in, axis, op_attribute(padder->op, "value")->type->shape.at[axis]));
    TRY(match_shapes(padder, in, count, all_axes(padder, in)));
    for (int i = 0; i < count; i++)
        in[i].buffer = mask_padding(padder, &in[i], all_axes(padder, in), NULL);
    return STATUS_OK;
}

/* The initial value may count any number of times, but programs rely on once where it is not neutral. */
static Value *neutral_element(Padder *padder, Value *initial)
{
    OpKind kind = combiner_kind(op_body(padder->op, 0));
    bool is_arithmetic = (kind == OP_ADD || kind == OP_MULTIPLY || kind == OP_XOR);
    return is_arithmetic ? build_splat(&padder->builder, initial->type, kind == OP_MULTIPLY ? 1 : -0.0) : initial;
}

Status pad_reduce(Padder *padder, Padded *in, Padded *out)
{
    int count = padder->op->results.count;
    Dims axes = op_dims(padder->op, "dimensions");
    TRY(match_shapes(padder, in, count, all_axes(padder, in)));
    for (int i = 0; i < count; i++) {
        in[i].buffer = mask_padding(padder, &in[i], axes, neutral_element(padder, in[count + i].buffer));
        copy_sizes(in, dims_complement(padder->builder.scratch, padded_rank(in), axes), out[i].sizes);
    }
    return STATUS_OK;
}

/* How many places the window has along its axis `i`, on an axis of this size; NULL for NULL. */
static Value *count_windows(Padder *padder, Value *size, const Window *window, int i)
{
    int64_t span = window->sizes.at[i] ? (window->sizes.at[i] - 1) * window->window_dilations.at[i] + 1 : 0;
    int64_t stride = window->strides.at[i], excess = window->low.at[i] + window->high.at[i] - span;
    if (!size || (excess == -1 && stride == 1 && window->base_dilations.at[i] == 1))
        return size;
    Term last = subtract(term(&padder->builder, size), number(1));
    Term dilated =
        maximum(add(multiply(last, size_constant(padder, window->base_dilations.at[i])), number(1)), number(0));
    Term room = add(dilated, size_constant(padder, excess));
    return choose(is_negative(room), size_constant(padder, 0),
                  add(divide(room, size_constant(padder, stride)), number(1)))
        .value;
}

Status pad_reduce_window(Padder *padder, Padded *in, Padded *out)
{
    int count = padder->op->results.count;
    Window window = op_window(padder->builder.scratch, padder->op);
    TRY(match_shapes(padder, in, count, all_axes(padder, in)));
    for (int axis = 0; axis < padded_rank(in); axis++)
        out->sizes[axis] = count_windows(padder, in->sizes[axis], &window, axis);
    for (int i = 0; i < count; i++) {
        in[i].buffer = mask_padding(padder, &in[i], all_axes(padder, in), in[count + i].buffer);
        copy_sizes(out, all_axes(padder, in), out[i].sizes);
    }
    return STATUS_OK;
}

/* Both sides are masked, because zero times infinity is not zero. */
static Status contract(Padder *padder, Padded *in, int64_t lhs_axis, int64_t rhs_axis)
{
    TRY(match_sizes(padder, &in[0], lhs_axis, &in[1], rhs_axis));
    in[0].buffer = mask_padding(padder, &in[0], DIMS(lhs_axis), NULL);
    in[1].buffer = mask_padding(padder, &in[1], DIMS(rhs_axis), NULL);
    return STATUS_OK;
}

Status pad_dot(Padder *padder, Padded *in, Padded *out)
{
    DotDimensions axes = dot_dimensions(padder->builder.scratch, padder->op);
    for (int i = 0; i < axes.lhs_batching.count; i++)
        TRY(match_sizes(padder, &in[0], axes.lhs_batching.at[i], &in[1], axes.rhs_batching.at[i]));
    for (int i = 0; i < axes.lhs_contracting.count; i++)
        TRY(contract(padder, in, axes.lhs_contracting.at[i], axes.rhs_contracting.at[i]));
    Dims first = dims_join(padder->builder.scratch, axes.lhs_batching, axes.lhs_free);
    copy_sizes(&in[0], first, out->sizes);
    copy_sizes(&in[1], axes.rhs_free, out->sizes + first.count);
    return STATUS_OK;
}

Status pad_convolution(Padder *padder, Padded *in, Padded *out)
{
    ConvolutionDimensions axes = convolution_dimensions(padder->builder.scratch, padder->op);
    const Padded *kernel = &in[1];
    if (axes.batch_groups > 1)
        TRY(refuse_padded(padder, in, axes.input_batch, "a batch that is split into groups"));
    if (axes.batch_groups > 1 || axes.feature_groups > 1)
        TRY(refuse_padded(padder, kernel, axes.kernel_output, "features that are split into groups"));
    if (axes.feature_groups > 1) {
        TRY(refuse_padded(padder, in, axes.input_feature, "features that are split into groups"));
        TRY(refuse_padded(padder, kernel, axes.kernel_input, "features that are split into groups"));
    } else {
        TRY(contract(padder, in, axes.input_feature, axes.kernel_input));
    }
    for (int i = 0; i < axes.input_spatial.count; i++) {
        TRY(refuse_padded(padder, kernel, axes.kernel_spatial.at[i], "the kernel's window"));
        out->sizes[axes.output_spatial.at[i]] =
            count_windows(padder, in->sizes[axes.input_spatial.at[i]], &axes.window, i);
    }
    in->buffer = mask_padding(padder, in, axes.input_spatial, NULL);
    out->sizes[axes.output_batch] = in->sizes[axes.input_batch];
    out->sizes[axes.output_feature] = kernel->sizes[axes.kernel_output];
    return STATUS_OK;
}

/* One more operand tells the elements from the padding, which the comparator puts last. */
Status pad_sort(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    Op *op = padder->op;
    int count = op->operands.count;
    int64_t axis = op_integer(op, "dimension", -1);
    axis += axis < 0 ? padded_rank(in) : 0;
    TRY(match_shapes(padder, in, count, all_axes(padder, in)));
    pad_barrier(padder, in, out);
    if (!in->sizes[axis])
        return STATUS_OK;

    const Type *flag = type_scalar(builder->cx, type_bool(builder->cx));
    Block *comparator = op_body(op, 0);
    Builder inside = *builder;
    builder_move_before(&inside, comparator->last);
    Term first = term(&inside, block_add_argument(builder->cx, comparator, flag, op->loc));
    Term second = term(&inside, block_add_argument(builder->cx, comparator, flag, op->loc));
    Term ordered = term(&inside, op_operand(comparator->last, 0));
    op_set_operand(comparator->last, 0, both(first, either(ordered, term_unary(OP_NOT, second))).value);

    Values operands = values_new(builder, count + 1);
    for (int i = 0; i < count; i++)
        operands.at[i] = in[i].buffer;
    Padded flags = {build_splat(builder, type_with_element(builder->cx, in->buffer->type, flag->element), 1),
                    in->sizes};
    operands.at[count] = mask_padding(padder, &flags, DIMS(axis), NULL);
    const Op *sort = build_successor(builder, op, operands, values_types(builder->scratch, operands));
    for (int i = 0; i < count; i++)
        out[i].buffer = sort->results.at[i];
    return STATUS_OK;
}
