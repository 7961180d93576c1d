/* Random dot_generals. */
#include "codegen/random/generator.h"

const Type *any_accumulator(Generator *generator, const Type *element)
{
    if (element->bits >= 32 || type_is_bool(element) || one_in(generator, 2))
        return element;
    return type_is_float(element) ? type_float(generator->cx, FLOAT_F32) : plain_i32(generator);
}

static Dims part_of(Dims dims, int first, int count)
{
    return (Dims){dims.at + first, count};
}

/* The positions of three runs of axes: in order, or shuffled. */
static Dims any_order(Generator *generator, int rank)
{
    return one_in(generator, 2) ? any_permutation(generator, rank) : dims_range(generator->arena, 0, rank);
}

void add_dot(Generator *generator)
{
    Context *cx = generator->cx;
    Arena *arena = generator->arena;
    Value *lhs = made_small(generator, any_value(generator));
    int rank = value_rank(lhs);
    int contracted = (int)min64(rank, one_in(generator, 4) ? between(generator, 0, 3) : 1);
    int batched = (int)min64(rank - contracted, one_in(generator, 3) ? between(generator, 1, 2) : 0);

    /* The left operand's axes go [batch, free, contracted], and the right one's [batch, contracted, free]. */
    Dims lhs_order = any_order(generator, rank);
    Dims lhs_batch = part_of(lhs_order, 0, batched), lhs_contracted = part_of(lhs_order, rank - contracted, contracted);
    Dims shared = dims_pick(arena, value_shape(lhs), dims_join(arena, lhs_batch, lhs_contracted));
    Dims rows =
        dims_pick(arena, value_shape(lhs), dims_complement(arena, rank, dims_join(arena, lhs_batch, lhs_contracted)));
    Dims batch = part_of(shared, 0, batched);
    int64_t most_columns =
        generator->budget / max64(max64(dims_product(shared), dims_product(batch) * dims_product(rows)), 1);
    int column_rank = (int)min64(one_in(generator, 3) ? between(generator, 0, 2) : 1, max64(7 - rank, 0));
    Dims columns = any_shape(generator, column_rank, clamp64(2 * most_columns, 2, 150));

    Dims rhs_order = any_order(generator, shared.count + columns.count);
    Dims rhs_shape = dims_pick(arena, dims_join(arena, shared, columns), dims_inverse(arena, rhs_order));
    Value *rhs = made_small(generator, value_of(generator, rhs_shape, lhs->type->element));
    columns = dims_pick(arena, rhs_shape, dims_complement(arena, rhs_shape.count, part_of(rhs_order, 0, shared.count)));

    const Attribute *numbers = attribute_record(
        cx, "stablehlo.dot",
        FIELDS({"lhs_batching_dimensions", attribute_dims(cx, lhs_batch)},
               {"rhs_batching_dimensions", attribute_dims(cx, part_of(rhs_order, 0, batched))},
               {"lhs_contracting_dimensions", attribute_dims(cx, lhs_contracted)},
               {"rhs_contracting_dimensions", attribute_dims(cx, part_of(rhs_order, batched, contracted))}));
    const Type *type = shaped(generator, dims_join(arena, dims_join(arena, batch, rows), columns),
                              any_accumulator(generator, lhs->type->element));
    offer(generator, build_value(generator->builder, OP_DOT_GENERAL, VALUES(lhs, rhs), type,
                                 attribute_dictionary(cx, FIELDS({"dot_dimension_numbers", numbers}))));
}
