#include "pass/lower/lowering.h"

/* A search stops its walk by failing. */
typedef struct {
    bool (*type_matches)(const Type *type);
    bool kinds[OP_KIND_COUNT];
} Search;

static bool any_type_matches(Values values, bool (*matches)(const Type *type))
{
    for (int i = 0; i < values.count; i++)
        if (matches(values.at[i]->type))
            return true;
    return false;
}

bool op_has_type(const Op *op, bool (*matches)(const Type *type))
{
    return any_type_matches(op->operands, matches) || any_type_matches(op->results, matches);
}

static Status stop_at_match(void *user, Op *op)
{
    const Search *search = user;
    bool found = search->kinds[op->kind];
    if (search->type_matches) {
        found |= any_type_matches(op->results, search->type_matches);
        for (int i = 0; i < op->region_count; i++)
            FOR_EACH_BLOCK (block, &op->regions[i])
                found |= any_type_matches(block->arguments, search->type_matches);
    }
    return found ? STATUS_ERROR : STATUS_OK;
}

bool module_has_type(Op *module, bool (*matches)(const Type *type))
{
    return op_walk(module, stop_at_match, &(Search){.type_matches = matches}) != STATUS_OK;
}

Status lower_with_patterns(Context *cx, Op *module, const Pattern *patterns, int count)
{
    Search search = {0};
    for (int i = 0; i < count; i++)
        search.kinds[patterns[i].kind] = true;
    if (op_walk(module, stop_at_match, &search) == STATUS_OK)
        return STATUS_OK;
    return apply_patterns(cx, module, patterns, count, NULL);
}

bool values_are_static(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (!type_is_static(values.at[i]->type))
            return false;
    return true;
}

Value *build_like(Builder *builder, const Op *op, Values operands, const Type *element)
{
    const Type *type = type_with_element(builder->cx, op_result(op)->type, element);
    return build_value(builder, op->kind, operands, type, op->attributes);
}

Op *build_successor(Builder *builder, Op *op, Values operands, Types results)
{
    Op *successor = build_op(builder, op->kind, operands, results, op->attributes, op->region_count);
    for (int i = 0; i < op->region_count; i++)
        region_move(&op->regions[i], &successor->regions[i]);
    return successor;
}

Value *build_dimension_size(Builder *builder, Value *x, int axis)
{
    Context *cx = builder->cx;
    const Type *type = type_scalar(cx, type_i32(builder->cx));
    if (value_shape(x).at[axis] != DYNAMIC)
        return build_splat_integer(builder, type, value_shape(x).at[axis]);
    return build_value(builder, OP_GET_DIMENSION_SIZE, VALUES(x), type,
                       attribute_dictionary(cx, FIELDS({"dimension", attribute_i64(cx, axis)})));
}

Shape shape_of(Builder *builder, Value *x)
{
    if (type_is_static(x->type))
        return (Shape){value_shape(x)};
    Values sizes = values_new(builder, value_rank(x));
    for (int i = 0; i < sizes.count; i++)
        sizes.at[i] = build_reshape(builder, build_dimension_size(builder, x, i), DIMS(1));
    return (Shape){value_shape(x), build_concatenate(builder, sizes, 0)};
}

static Shape shape_with_size(Builder *builder, Shape shape, int axis, int64_t size)
{
    Dims sizes = dims_copy(builder->scratch, shape.sizes);
    sizes.at[axis] = size;
    if (!dims_contain(sizes, DYNAMIC))
        return (Shape){sizes};
    Value *before = build_slice(builder, shape.extents, DIMS(0), DIMS(axis), NO_DIMS);
    Value *after = build_slice(builder, shape.extents, DIMS(axis + 1), DIMS(sizes.count), NO_DIMS);
    Value *changed = build_integers(builder, DIMS(size), type_i32(builder->cx));
    return (Shape){sizes, build_concatenate(builder, VALUES(before, changed, after), 0)};
}

Value *build_broadcast_to(Builder *builder, Value *x, Shape shape, Dims dimensions)
{
    Context *cx = builder->cx;
    if (!shape.extents && type_is_static(x->type))
        return build_broadcast(builder, x, shape.sizes, dimensions);
    Value *extents = shape.extents ? shape.extents : build_integers(builder, shape.sizes, type_i32(builder->cx));
    return build_value(builder, OP_DYNAMIC_BROADCAST_IN_DIM, VALUES(x, extents),
                       type_tensor(cx, shape.sizes, x->type->element),
                       attribute_dictionary(cx, FIELDS({"broadcast_dimensions", attribute_dims(cx, dimensions)})));
}

Value *build_iota_of(Builder *builder, Shape shape, const Type *element, int axis)
{
    Context *cx = builder->cx;
    const Type *type = type_tensor(cx, shape.sizes, element);
    if (!shape.extents)
        return build_iota(builder, type, axis);
    return build_value(builder, OP_DYNAMIC_IOTA, VALUES(shape.extents), type,
                       attribute_dictionary(cx, FIELDS({"iota_dimension", attribute_i64(cx, axis)})));
}

Value *build_prefix(Builder *builder, Value *x, int axis, int64_t count)
{
    Shape limit = shape_with_size(builder, shape_of(builder, x), axis, count);
    Dims zeros = dims_new(builder->scratch, value_rank(x));
    if (!limit.extents)
        return build_slice(builder, x, zeros, limit.sizes, NO_DIMS);
    Value *start = build_integers(builder, zeros, type_i32(builder->cx));
    Value *strides = build_integers(builder, dims_filled(builder->scratch, zeros.count, 1), type_i32(builder->cx));
    return build_value(builder, OP_REAL_DYNAMIC_SLICE, VALUES(x, start, limit.extents, strides),
                       type_tensor(builder->cx, limit.sizes, x->type->element), NULL);
}

CountedLoop counted_loop_begin(Builder *builder, int64_t count, Values initial)
{
    const Type *scalar = type_scalar(builder->cx, type_i64(builder->cx));
    Values operands = values_join(builder, VALUES(build_splat_integer(builder, scalar, 0)), initial);
    Types types = values_types(builder->scratch, operands);
    Op *op = build_op(builder, OP_WHILE, operands, types, NULL, 2);

    Builder test = builder_at_end(builder, build_block(builder, op, 0, types));
    Value *limit = build_splat_integer(&test, scalar, count);
    build_return(&test, VALUES(build_compare(&test, "LT", test.block->arguments.at[0], limit)));

    Block *body = build_block(builder, op, 1, types);
    return (CountedLoop){op, builder_at_end(builder, body), body->arguments.at[0],
                         values_range(body->arguments, 1, initial.count)};
}

Values counted_loop_end(CountedLoop *loop, Values next)
{
    Builder *body = &loop->body;
    Value *counter = build_binary(body, OP_ADD, loop->counter, build_splat_integer(body, loop->counter->type, 1));
    build_return(body, values_join(body, VALUES(counter), next));
    return values_range(loop->op->results, 1, next.count);
}

static Values entry_start(Builder *builder, const Value *x, int axis, Value *index)
{
    Values start = values_new(builder, value_rank(x));
    for (int i = 0; i < start.count; i++)
        start.at[i] = i == axis ? index : build_splat_integer(builder, index->type, 0);
    return start;
}

Value *build_read_entry(Builder *builder, Value *x, int axis, Value *index)
{
    Dims sizes = dims_with(builder->scratch, value_shape(x), axis, 1);
    Value *entry = build_dynamic_slice(builder, x, entry_start(builder, x, axis, index), sizes);
    return build_reshape(builder, entry, dims_without(builder->scratch, sizes, axis));
}

Value *build_write_entry(Builder *builder, Value *x, int axis, Value *index, Value *entry)
{
    Value *update = build_reshape(builder, entry, dims_with(builder->scratch, value_shape(x), axis, 1));
    return build_dynamic_update_slice(builder, x, update, entry_start(builder, x, axis, index));
}
