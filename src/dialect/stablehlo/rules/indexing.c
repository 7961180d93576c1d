/* The rules of gather and scatter. */
#include "dialect/rule.h"
#include "dialect/stablehlo/dimensions.h"

static Status expect_ascending(Inference *in, const char *what, Dims axes)
{
    for (int i = 1; i < axes.count; i++)
        REQUIRE(in, axes.at[i - 1] < axes.at[i], "has %s dimensions %s; expected ascending order", what,
                dims_text(in->arena, axes));
    return STATUS_OK;
}

/* How the dimensions of the gathered result, or of the scattered updates, come about. */
typedef struct {
    Dims spanned;      /* the operand's dimensions that a window spans */
    Dims batch;        /* the extents of the indices, without their vector */
    Dims batch_places; /* where those go, between the window's dimensions */
} Arrangement;

static Status arrange(Inference *in, const IndexingDimensions *numbers, Dims operand, Dims indices, Arrangement *out)
{
    Arena *arena = in->arena;
    int64_t vector = numbers->index_vector_dimension;
    REQUIRE(in, vector >= 0 && vector <= indices.count,
            "has index_vector_dim %" PRId64 ", but its indices have rank %d", vector, indices.count);
    REQUIRE(in, extents_agree(numbers->index_map.count, vector < indices.count ? indices.at[vector] : 1),
            "maps %d entries of an index, but dimension %" PRId64 " of its indices, of shape %s, holds another number",
            numbers->index_map.count, vector, extents_text(arena, indices));

    Dims dropped = dims_join(arena, numbers->collapsed, numbers->operand_batching);
    TRY(expect_axes(in, "its collapsed and batching dimensions", dropped, operand.count));
    TRY(expect_count(in, "window dimensions", numbers->window.count, operand.count - dropped.count));
    TRY(expect_axes(in, "its index map and batching dimensions",
                    dims_join(arena, numbers->index_map, numbers->operand_batching), operand.count));
    TRY(expect_ascending(in, "window", numbers->window));
    TRY(expect_ascending(in, "collapsed", numbers->collapsed));
    TRY(expect_ascending(in, "batching", numbers->operand_batching));

    TRY(expect_axes(in, "the batching dimensions of its indices", numbers->indices_batching, indices.count));
    REQUIRE(in, !dims_contain(numbers->indices_batching, vector), "batches over index_vector_dim %" PRId64, vector);
    TRY(expect_shape(in, "a batch of indices", dims_pick(arena, indices, numbers->indices_batching),
                     dims_pick(arena, operand, numbers->operand_batching)));

    out->spanned = dims_complement(arena, operand.count, dropped);
    out->batch = dims_pick(arena, indices, dims_complement(arena, indices.count, DIMS(vector)));
    int rank = out->batch.count + numbers->window.count;
    out->batch_places = dims_complement(arena, rank, numbers->window);
    return expect_axes(in, "its window dimensions", numbers->window, rank);
}

static Status gather_slice_sizes(Inference *in, int rank, Dims *sizes)
{
    *sizes = op_dims(in->op, "slice_sizes");
    if (in->op->kind == OP_DYNAMIC_GATHER) {
        TRY(expect_count(in, "slice sizes", type_element_count(operand_type(in, 2)), rank));
        if (!operand_constant(in, 2, sizes)) {
            *sizes = dims_filled(in->arena, rank, DYNAMIC);
            return STATUS_OK;
        }
    }
    return expect_sizes(in, "slice sizes", *sizes);
}

Status rule_gather(Inference *in)
{
    IndexingDimensions numbers = indexing_dimensions(in->op);
    Dims operand = operand_extents(in, 0), sizes;
    Arrangement parts;
    TRY(arrange(in, &numbers, operand, operand_extents(in, 1), &parts));
    TRY(gather_slice_sizes(in, operand.count, &sizes));
    TRY(expect_window(in, "a slice", sizes, operand));
    for (int i = 0; i < sizes.count; i++)
        REQUIRE(in, sizes.at[i] <= 1 || dims_contain(parts.spanned, i),
                "drops dimension %d of its slice, of size %" PRId64 "; expected at most 1", i, sizes.at[i]);

    Dims extents = dims_join(in->arena, parts.batch, dims_pick(in->arena, sizes, parts.spanned));
    Dims places = dims_join(in->arena, parts.batch_places, numbers.window);
    return give(in, 0, dims_pick(in->arena, extents, dims_inverse(in->arena, places)), operand_element(in, 0));
}

Status rule_scatter(Inference *in)
{
    int count = in->results.count;
    REQUIRE(in, count > 0, "has no result");
    TRY(expect_count(in, "operands", in->op->operands.count, 2 * (int64_t)count + 1));
    REQUIRE(in, type_is_integer(operand_type(in, count)), "has indices of type %s; expected integers",
            type_text(in->cx, operand_type(in, count)));
    for (int i = 0; i < count; i++)
        TRY(expect_element(in, "updates", operand_type(in, count + 1 + i), operand_type(in, i)));

    IndexingDimensions numbers = indexing_dimensions(in->op);
    Dims operand, updates;
    Arrangement parts;
    TRY(common_shape(in, 0, count, &operand));
    TRY(common_shape(in, count + 1, 2 * count + 1, &updates));
    TRY(arrange(in, &numbers, operand, operand_extents(in, count), &parts));
    TRY(expect_count(in, "dimensions in its updates", updates.count, parts.batch.count + numbers.window.count));
    TRY(expect_shape(in, "a batch of updates", dims_pick(in->arena, updates, parts.batch_places), parts.batch));
    TRY(expect_window(in, "an update window", dims_pick(in->arena, updates, numbers.window),
                      dims_pick(in->arena, operand, parts.spanned)));
    return give_reduced(in, 0, count, operand);
}

Status rule_torch_index_select(Inference *in)
{
    Dims operand = operand_extents(in, 0), index = operand_extents(in, 1);
    int64_t dimension = op_integer(in->op, "dim", 0), batch = op_integer(in->op, "batch_dims", 0);
    dimension += dimension < 0 ? operand.count : 0;
    batch += batch < 0 ? index.count : 0;
    TRY(expect_axis(in, "'dim'", dimension, operand.count));
    REQUIRE(in, batch >= 0 && batch <= min64(dimension, index.count),
            "has %" PRId64 " batch dimensions; expected at most %" PRId64, batch, min64(dimension, index.count));
    TRY(expect_shape(in, "a batch of indices", dims_part(index, 0, (int)batch), dims_part(operand, 0, (int)batch)));

    Dims selected = dims_part(index, (int)batch, index.count);
    return give(in, 0, dims_spliced(in->arena, operand, (int)dimension, 1, selected), operand_element(in, 0));
}
