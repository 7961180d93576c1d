/* Random ops that take indices at run time. */
#include "codegen/random/generator.h"
#include "dialect/stablehlo/dimensions.h"

static Dims any_window_in(Generator *generator, Dims shape)
{
    Dims sizes = dims_copy(generator->arena, shape);
    for (int axis = 0; axis < shape.count; axis++)
        if (shape.at[axis] > 0 && one_in(generator, 2))
            sizes.at[axis] = one_in(generator, 2) ? 1 : between(generator, 1, shape.at[axis]);
    return sizes;
}

/* These operands, then a start index for each axis of the first. */
static Values with_start_indices(Generator *generator, Values operands)
{
    Dims shape = value_shape(operands.at[0]);
    const Type *element = any_index_element(generator);
    Values all = {NEW_ARRAY(generator->arena, Value *, operands.count + shape.count), operands.count + shape.count};
    for (int i = 0; i < all.count; i++)
        all.at[i] = i < operands.count ? operands.at[i]
                                       : any_indices(generator, NO_DIMS, element, shape.at[i - operands.count]);
    return all;
}

static Value *any_dynamic_slice(Generator *generator, Value *x)
{
    Context *cx = generator->cx;
    Dims sizes = any_window_in(generator, value_shape(x));
    return build_value(generator->builder, OP_DYNAMIC_SLICE, with_start_indices(generator, VALUES(x)),
                       shaped(generator, sizes, x->type->element),
                       attribute_dictionary(cx, FIELDS({"slice_sizes", attribute_dims(cx, sizes)})));
}

void add_dynamic_slice(Generator *generator)
{
    offer(generator, any_dynamic_slice(generator, any_value(generator)));
}

Value *any_update_of(Generator *generator, Value *x)
{
    Value *update;
    if (one_in(generator, 2)) {
        update = value_of(generator, any_window_in(generator, value_shape(x)), x->type->element);
    } else {
        /* The update reads the buffer that it is written to, in another order. */
        update = any_dynamic_slice(generator, x);
        update = build_reverse(generator->builder, update,
                               any_axes(generator, value_rank(x), (int)between(generator, 0, value_rank(x))));
    }
    return build_value(generator->builder, OP_DYNAMIC_UPDATE_SLICE, with_start_indices(generator, VALUES(x, update)),
                       x->type, NULL);
}

void add_dynamic_update_slice(Generator *generator)
{
    Value *x = any_value(generator);
    /* A part that is taken before the update, and used after it. */
    Value *old = one_in(generator, 3) ? any_dynamic_slice(generator, x) : NULL;
    x = any_update_of(generator, x);
    offer(generator, x);
    if (old) {
        Value *new =
            build_slice(generator->builder, x, dims_new(generator->arena, value_rank(x)), value_shape(old), NO_DIMS);
        offer(generator,
              build_binary(generator->builder, OP_ADD, made_small(generator, old), made_small(generator, new)));
    }
}

typedef struct {
    IndexingDimensions axes;
    Dims window_sizes; /* for each axis of the operand */
    Dims indices_shape, packed_shape;
    int64_t window_count;
} RandomIndexing;

static Dims with_inserted(Arena *arena, Dims dims, int place, int64_t value)
{
    return dims_join(arena, dims_join(arena, (Dims){dims.at, place}, DIMS(value)),
                     (Dims){dims.at + place, dims.count - place});
}

/* Decides which of the operand's axes are batched, indexed and collapsed. */
static RandomIndexing any_operand_roles(Generator *generator, Dims shape)
{
    Arena *arena = generator->arena;
    RandomIndexing indexing = {.window_sizes = any_window_in(generator, shape)};
    IndexingDimensions *axes = &indexing.axes;
    Dims order = any_permutation(generator, shape.count);
    int batched = shape.count > 1 && shape.at[order.at[0]] > 0 && one_in(generator, 4);
    axes->operand_batching = (Dims){order.at, batched};
    axes->index_map = (Dims){order.at + batched, (int)min64(shape.count - batched, between(generator, 1, 3))};
    axes->collapsed = (Dims){dims_new(arena, shape.count).at, 0};
    for (int axis = 0; axis < shape.count; axis++) {
        bool is_batched = dims_contain(axes->operand_batching, axis);
        if (shape.at[axis] > 0 && (is_batched || (dims_contain(axes->index_map, axis) && one_in(generator, 2))))
            indexing.window_sizes.at[axis] = 1;
        if (!is_batched && indexing.window_sizes.at[axis] == 1 && !one_in(generator, 4))
            axes->collapsed.at[axes->collapsed.count++] = axis;
    }
    return indexing;
}

static RandomIndexing any_indexing(Generator *generator, Dims shape)
{
    Arena *arena = generator->arena;
    RandomIndexing indexing = any_operand_roles(generator, shape);
    IndexingDimensions *axes = &indexing.axes;
    Dims batched = dims_pick(arena, shape, axes->operand_batching);
    int64_t room = generator->budget / max64(dims_product(indexing.window_sizes) * dims_product(batched), 1);
    Dims batch = any_shape(generator, (int)between(generator, 0, 2), max64(room, 2));
    int batched_place = (int)between(generator, 0, batch.count);
    if (batched.count)
        batch = with_inserted(arena, batch, batched_place, batched.at[0]);
    indexing.window_count = dims_product(batch);

    int vector_place = one_in(generator, 2) ? batch.count : (int)between(generator, 0, batch.count);
    bool implicit = vector_place == batch.count && axes->index_map.count == 1 && one_in(generator, 2);
    axes->index_vector_dimension = vector_place;
    axes->indices_batching = dims_filled(arena, batched.count, batched_place + (batched_place >= vector_place));
    indexing.indices_shape = implicit ? batch : with_inserted(arena, batch, vector_place, axes->index_map.count);

    Dims spanned = dims_complement(arena, shape.count, dims_join(arena, axes->collapsed, axes->operand_batching));
    axes->window = one_in(generator, 2) ? dims_range(arena, batch.count, spanned.count)
                                        : any_axes(generator, batch.count + spanned.count, spanned.count);
    indexing.packed_shape = batch;
    for (int i = 0; i < spanned.count; i++)
        indexing.packed_shape = with_inserted(arena, indexing.packed_shape, (int)axes->window.at[i],
                                              indexing.window_sizes.at[spanned.at[i]]);
    return indexing;
}

/* Indices into nothing have no meaning. */
static Value *any_indexable_value(Generator *generator)
{
    Value *x = any_value(generator);
    return value_rank(x) > 0 && type_element_count(x->type) > 0 ? x : value_of(generator, DIMS(5), x->type->element);
}

static Value *any_index_vectors(Generator *generator, const RandomIndexing *indexing, const Value *operand)
{
    return any_indices(generator, indexing->indices_shape, any_index_element(generator),
                       value_shape(operand).at[indexing->axes.index_map.at[0]]);
}

void add_gather(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = any_indexable_value(generator);
    RandomIndexing indexing = any_indexing(generator, value_shape(x));
    IndexingDimensions axes = indexing.axes;
    const Attribute *numbers =
        attribute_record(cx, "stablehlo.gather",
                         FIELDS({"offset_dims", attribute_dims(cx, axes.window)},
                                {"collapsed_slice_dims", attribute_dims(cx, axes.collapsed)},
                                {"operand_batching_dims", attribute_dims(cx, axes.operand_batching)},
                                {"start_indices_batching_dims", attribute_dims(cx, axes.indices_batching)},
                                {"start_index_map", attribute_dims(cx, axes.index_map)},
                                {"index_vector_dim", attribute_i64(cx, axes.index_vector_dimension)}));
    offer(generator,
          build_value(generator->builder, OP_GATHER, VALUES(x, any_index_vectors(generator, &indexing, x)),
                      shaped(generator, indexing.packed_shape, x->type->element),
                      attribute_dictionary(cx, FIELDS({"dimension_numbers", numbers},
                                                      {"slice_sizes", attribute_dims(cx, indexing.window_sizes)}))));
}

/* Windows that do not overlap, so that it does not matter in which order they are written. */
static Value *disjoint_index_vectors(Generator *generator, const RandomIndexing *indexing)
{
    const Type *type = shaped(generator, indexing->indices_shape, plain_i32(generator));
    const IndexingDimensions *axes = &indexing->axes;
    int64_t stride = 1;
    for (int64_t axis = axes->index_vector_dimension + 1; axis < type->shape.count; axis++)
        stride *= type->shape.at[axis];
    Dims order = any_permutation(generator, (int)indexing->window_count);
    int32_t *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    for (int64_t i = 0, next = 0, count = type_element_count(type); i < count; i++) {
        bool is_first_component = i / stride % axes->index_map.count == 0;
        data[i] = (int32_t)(is_first_component ? order.at[next++] * indexing->window_sizes.at[axes->index_map.at[0]]
                                               : between(generator, 0, 1));
    }
    return value_with_data(generator, type, data);
}

void add_scatter(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = made_small(generator, any_indexable_value(generator));
    const Type *element = x->type->element;
    RandomIndexing indexing = any_indexing(generator, value_shape(x));
    IndexingDimensions axes = indexing.axes;
    OpKind combiner = one_in(generator, 3) ? OP_RETURN : any_combiner(generator, element, indexing.window_count);
    Value *indices = combiner == OP_RETURN ? disjoint_index_vectors(generator, &indexing)
                                           : any_index_vectors(generator, &indexing, x);
    Value *updates = made_small(generator, value_of(generator, indexing.packed_shape, element));
    const Attribute *numbers =
        attribute_record(cx, "stablehlo.scatter",
                         FIELDS({"update_window_dims", attribute_dims(cx, axes.window)},
                                {"inserted_window_dims", attribute_dims(cx, axes.collapsed)},
                                {"input_batching_dims", attribute_dims(cx, axes.operand_batching)},
                                {"scatter_indices_batching_dims", attribute_dims(cx, axes.indices_batching)},
                                {"scatter_dims_to_operand_dims", attribute_dims(cx, axes.index_map)},
                                {"index_vector_dim", attribute_i64(cx, axes.index_vector_dimension)}));
    Op *scatter = build_op(generator->builder, OP_SCATTER, VALUES(x, indices, updates), TYPES(x->type),
                           attribute_dictionary(cx, FIELDS({"scatter_dimension_numbers", numbers})), 1);
    add_combining_body(generator, scatter, 0, combiner, element);
    offer(generator, op_result(scatter));
}

/* The verifier lets a collapsed axis be empty, or its slices have no length, though elements still come and go. */
void add_indexing_of_nothing(Generator *generator)
{
    Builder *builder = generator->builder;
    int64_t rows = one_in(generator, 2) ? 0 : between(generator, 1, 9), columns = between(generator, 1, 20);
    const Type *element = any_integer_element(generator);
    Value *x = value_of(generator, DIMS(rows, columns), element);
    Dims count = DIMS(between(generator, 1, 20));
    Value *indices = any_indices(generator, count, any_index_element(generator), rows);
    Dims packed = DIMS(count.at[0], columns);
    if (one_in(generator, 2)) {
        const Attribute *attributes =
            parsed(generator,
                   "{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], "
                   "start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 0, %d>}",
                   (int)columns);
        add_result(generator,
                   build_value(builder, OP_GATHER, VALUES(x, indices), shaped(generator, packed, element), attributes),
                   UNSPECIFIED);
        return;
    }
    Op *scatter =
        build_op(builder, OP_SCATTER, VALUES(x, indices, value_of(generator, packed, element)), TYPES(x->type),
                 parsed(generator, "{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
                                   "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
                                   "index_vector_dim = 1>}"),
                 1);
    add_combining_body(generator, scatter, 0, OP_ADD, element);
    offer(generator, op_result(scatter));
}
