#include "pass/general/static_form.h"

#include <string.h>

#include "dialect/infer.h"
#include "dialect/stablehlo/build.h"
#include "ir/spelling.h"
#include "ir/symbol.h"
#include "pass/general/match.h"

const Type *type_refined(Context *cx, Arena *arena, const Type *declared, const Type *found)
{
    if (declared == found || declared->kind != found->kind)
        return declared == found ? declared : NULL;
    if (declared->kind == TYPE_TUPLE && declared->members.count == found->members.count) {
        Types members = {NEW_ARRAY(arena, const Type *, found->members.count), found->members.count};
        for (int i = 0; i < members.count; i++)
            if (!(members.at[i] = type_refined(cx, arena, declared->members.at[i], found->members.at[i])))
                return NULL;
        return type_tuple(cx, members);
    }
    if (declared->kind != TYPE_TENSOR)
        return NULL;
    if (declared->unranked || found->unranked)
        return found->unranked ? declared : type_with_element(cx, found, declared->element);
    if (declared->shape.count != found->shape.count)
        return NULL;
    Dims shape = dims_copy(arena, declared->shape);
    for (int i = 0; i < shape.count; i++) {
        if (shape.at[i] == DYNAMIC)
            shape.at[i] = found->shape.at[i];
        else if (found->shape.at[i] != DYNAMIC && found->shape.at[i] != shape.at[i])
            return NULL;
    }
    /* Bounds are only allowed on the dimensions that are dynamic. */
    return dims_equal(shape, declared->shape) ? declared : type_tensor(cx, shape, declared->element);
}

static Status narrow_result(Context *cx, Arena *arena, const Op *op, int index, const Type *found)
{
    Value *result = op->results.at[index];
    const Type *type = type_refined(cx, arena, result->type, found);
    if (!type)
        return op_error(cx, op, "is declared to give %s, but gives %s for these shapes", type_text(cx, result->type),
                        type_text(cx, found));
    result->type = type;
    return STATUS_OK;
}

Status refine_results(Context *cx, Arena *arena, Op *op)
{
    Types found;
    TRY(infer_result_types(cx, arena, op, &found));
    for (int i = 0; i < found.count && i < op->results.count; i++)
        TRY(narrow_result(cx, arena, op, i, found.at[i]));
    return STATUS_OK;
}

Values build_start_indices(Builder *builder, Value *indices, Dims axes, int rank)
{
    Values start = {NEW_ARRAY(builder->scratch, Value *, rank), rank};
    Value *vector = build_reshape(builder, indices, DIMS(axes.count));
    for (int axis = 0; axis < rank; axis++) {
        int64_t i = dims_find(axes, axis);
        if (i < 0)
            start.at[axis] = build_splat_integer(builder, type_scalar(builder->cx, indices->type->element), 0);
        else
            start.at[axis] =
                build_reshape(builder, build_slice(builder, vector, DIMS(i), DIMS(i + 1), NO_DIMS), NO_DIMS);
    }
    return start;
}

typedef enum { AS_ARRAY, AS_PAIRS, AS_INTEGER, AS_LAST_RESULT_SHAPE } Conversion;

/* An op's last operands become attributes of another kind of op. */
typedef struct {
    OpKind kind;
    const char *target; /* of a custom call */
    OpKind becomes;
    int count;
    struct {
        Conversion conversion;
        const char *name;
    } operands[5];
} StaticForm;

static const StaticForm STATIC_FORMS[] = {
    {OP_DYNAMIC_BROADCAST_IN_DIM, NULL, OP_BROADCAST_IN_DIM, 1, {{AS_LAST_RESULT_SHAPE}}},
    {OP_DYNAMIC_IOTA, NULL, OP_IOTA, 1, {{AS_LAST_RESULT_SHAPE}}},
    {OP_DYNAMIC_RESHAPE, NULL, OP_RESHAPE, 1, {{AS_LAST_RESULT_SHAPE}}},
    {OP_DYNAMIC_CONV, NULL, OP_CONVOLUTION, 1, {{AS_PAIRS, "padding"}}},
    {OP_DYNAMIC_GATHER, NULL, OP_GATHER, 1, {{AS_ARRAY, "slice_sizes"}}},
    {OP_DYNAMIC_PAD,
     NULL,
     OP_PAD,
     3,
     {{AS_ARRAY, "edge_padding_low"}, {AS_ARRAY, "edge_padding_high"}, {AS_ARRAY, "interior_padding"}}},
    {OP_REAL_DYNAMIC_SLICE,
     NULL,
     OP_SLICE,
     3,
     {{AS_ARRAY, "start_indices"}, {AS_ARRAY, "limit_indices"}, {AS_ARRAY, "strides"}}},
    {OP_CUSTOM_CALL,
     "stablehlo.dynamic_reduce_window",
     OP_REDUCE_WINDOW,
     5,
     {{AS_ARRAY, "window_dimensions"},
      {AS_ARRAY, "window_strides"},
      {AS_ARRAY, "base_dilations"},
      {AS_ARRAY, "window_dilations"},
      {AS_PAIRS, "padding"}}},
    {OP_CUSTOM_CALL, "stablehlo.dynamic_rng_bit_generator", OP_RNG_BIT_GENERATOR, 1, {{AS_LAST_RESULT_SHAPE}}},
    {OP_CUSTOM_CALL, "stablehlo.dynamic_top_k", OP_CHLO_TOP_K, 1, {{AS_INTEGER, "k"}}},
    {OP_CUSTOM_CALL, "stablehlo.dynamic_approx_top_k", OP_CUSTOM_CALL, 1, {{AS_INTEGER, "top_k"}}},
};

static const StaticForm *static_form_of(const Op *op)
{
    for (const StaticForm *form = STATIC_FORMS; form < STATIC_FORMS + COUNT_OF(STATIC_FORMS); form++)
        if ((int)form->kind == op->kind && (!form->target || !strcmp(form->target, op_string(op, "call_target_name"))))
            return form;
    return NULL;
}

bool op_has_static_form(const Op *op)
{
    return op->kind == OP_GET_DIMENSION_SIZE || op->kind == OP_SET_DIMENSION_SIZE || static_form_of(op) ||
           (op->kind == OP_CUSTOM_CALL && op_attribute(op, "indices_of_shape_operands"));
}

static Status give_shape(Builder *builder, const Op *op, int result, Dims shape)
{
    Context *cx = builder->cx;
    bool valid = shape.count <= MAX_RANK;
    for (int i = 0; i < shape.count; i++)
        valid &= shape.at[i] >= 0;
    if (!valid || dims_product(shape) > INT64_MAX / 16)
        return op_error(cx, op, "is given the shape %s, which no tensor can have", dims_text(builder->scratch, shape));
    const Type *element = type_element(op->results.at[result]->type);
    return narrow_result(cx, builder->scratch, op, result, type_tensor(cx, shape, element));
}

/* What the static op inherits. A custom call's own attributes would mean nothing there. */
static const Attribute *inherited_attributes(Context *cx, const Op *op, const StaticForm *form)
{
    if (form->becomes == OP_CUSTOM_CALL)
        return attribute_with_field(cx, op->attributes, "call_target_name", attribute_string(cx, "ApproxTopK"));
    if (op->kind == OP_CUSTOM_CALL)
        return attribute_dictionary(cx, FIELDS({"rng_algorithm", op_attribute(op, "rng_algorithm")}));
    const Attribute *attributes = attribute_with_field(cx, op->attributes, "known_expanding_dimensions", NULL);
    return attribute_with_field(cx, attributes, "known_nonexpanding_dimensions", NULL);
}

static void set_converted(Context *cx, Op *op, Conversion conversion, const char *name, Dims numbers)
{
    const Attribute *value = attribute_dims(cx, numbers);
    if (conversion == AS_INTEGER && numbers.count == 1)
        value = attribute_i64(cx, numbers.at[0]);
    if (conversion == AS_PAIRS) {
        const Type *pairs = type_tensor(cx, DIMS(numbers.count / 2, 2), type_i64(cx));
        value = attribute_dense(cx, pairs, value->numbers.at);
    }
    if (op->kind == OP_CUSTOM_CALL) {
        const Attribute *options = op_attribute(op, "mhlo.backend_config");
        bool usable = options && options->kind == ATTRIBUTE_DICTIONARY;
        op_set_attribute(cx, op, "mhlo.backend_config", attribute_with_field(cx, usable ? options : NULL, name, value));
    } else {
        op_set_attribute(cx, op, name, value);
    }
}

static Status copy_reducer(Builder *builder, const Op *call, Op *reduction)
{
    const Attribute *called = op_attribute(call, "called_computations");
    bool named =
        called && called->kind == ATTRIBUTE_LIST && called->count == 1 && called->items[0]->kind == ATTRIBUTE_SYMBOL;
    const Op *function = named ? symbol_find(call, called->items[0]->name) : NULL;
    const Block *body = function && function->kind == OP_FUNC ? op_body(function, 0) : NULL;
    if (!body || body->next || op_holds(function, op_has_static_form))
        return op_error(builder->cx, call, "needs a function of scalars as its one called computation");
    Builder inner =
        builder_at_end(builder, build_block(builder, reduction, 0, values_types(builder->scratch, body->arguments)));
    build_return(&inner, build_inlined(&inner, body, inner.block->arguments));
    return STATUS_OK;
}

static Status build_from_table(Builder *builder, const Op *op, const StaticForm *form, Values *results)
{
    Context *cx = builder->cx;
    int kept = op->operands.count - form->count;
    if (kept < 0 || !op->results.count)
        return op_error(cx, op, "needs a result and at least %d operands", form->count);
    const Type *last = op->results.at[op->results.count - 1]->type;
    Dims numbers[COUNT_OF(form->operands)];
    for (int i = 0; i < form->count; i++) {
        if (known_integers(builder->scratch, op_operand(op, kept + i), &numbers[i]))
            continue;
        if (form->operands[i].conversion != AS_LAST_RESULT_SHAPE || !type_is_static(last))
            return STATUS_OK;
        numbers[i] = last->shape;
    }

    Op *made =
        build_op(builder, form->becomes, (Values){op->operands.at, kept}, values_types(builder->scratch, op->results),
                 inherited_attributes(cx, op, form), form->becomes == OP_REDUCE_WINDOW);
    for (int i = 0; i < form->count; i++)
        if (form->operands[i].conversion == AS_LAST_RESULT_SHAPE)
            TRY(give_shape(builder, made, made->results.count - 1, numbers[i]));
        else
            set_converted(cx, made, form->operands[i].conversion, form->operands[i].name, numbers[i]);
    if (made->region_count)
        TRY(copy_reducer(builder, op, made));
    *results = made->results;
    return refine_results(cx, builder->scratch, made);
}

/* The window's size must be known, though its place is not: from the type, or as limit = start + size. */
static Value *slice_at_unknown_start(Builder *builder, const Op *op)
{
    Value *x = op_operand(op, 0), *start = op_operand(op, 1);
    const Op *sum = defined_by(op_operand(op, 2), OP_ADD);
    Dims strides, sizes = value_shape(op_result(op));
    if (!type_is_static(x->type) || !known_integers(builder->scratch, op_operand(op, 3), &strides) ||
        !dims_all(strides, 1) || start->type->element->kind != TYPE_INTEGER)
        return NULL;
    for (int i = 0; sum && i < 2; i++)
        if (op_operand(sum, i) == start)
            known_integers(builder->scratch, op_operand(sum, 1 - i), &sizes);
    for (int i = 0; i < sizes.count; i++)
        if (sizes.count != value_rank(x) || sizes.at[i] < 0 || sizes.at[i] > value_shape(x).at[i])
            return NULL;
    Dims axes = dims_range(builder->scratch, 0, sizes.count);
    return build_dynamic_slice(builder, x, build_start_indices(builder, start, axes, axes.count), sizes);
}

static Value *dimension_size(Builder *builder, const Op *op)
{
    const Type *type = op_operand(op, 0)->type;
    int64_t size = type->unranked ? DYNAMIC : type->shape.at[op_integer(op, "dimension", 0)];
    return size == DYNAMIC || size > INT32_MAX ? NULL : build_splat_integer(builder, op_result(op)->type, size);
}

static Value *cut_to_size(Builder *builder, const Op *op)
{
    Value *x = op_operand(op, 0);
    Dims limit = dims_copy(builder->scratch, value_shape(x));
    int64_t axis = op_integer(op, "dimension", 0), size;
    if (!type_is_static(x->type) || !known_integer(op_operand(op, 1), &size) || size < 0 || size > limit.at[axis])
        return NULL;
    limit.at[axis] = size;
    return build_slice(builder, x, dims_new(builder->scratch, limit.count), limit, NO_DIMS);
}

/* The layouts, where a custom call lists them, go with their operands. */
static void drop_last_operands(Context *cx, Op *call, int count)
{
    const Attribute *layouts = op_attribute(call, "operand_layouts");
    op_set_operands(cx, call, (Values){call->operands.at, call->operands.count - count});
    if (layouts && layouts->kind == ATTRIBUTE_LIST && layouts->count > call->operands.count)
        op_set_attribute(cx, call, "operand_layouts", attribute_list(cx, layouts->items, call->operands.count));
}

/* A custom call's last operands may be the shapes of its results. */
static Status absorb_result_shapes(Builder *builder, Op *call, bool *absorbed)
{
    const Attribute *listed = op_attribute(call, "indices_of_shape_operands");
    bool fits = listed->kind == ATTRIBUTE_DENSE && type_is_integer(listed->type) && listed->bytes.size &&
                type_element_count(listed->type) == call->results.count;
    Dims positions = attribute_integers(builder->scratch, fits ? listed : NULL), shape;
    int first = call->operands.count - call->results.count;
    if (first < 0 || !dims_equal(positions, dims_range(builder->scratch, first, call->results.count)))
        return op_error(builder->cx, call, "must list its last operands, one for each result, as shape operands");
    for (int i = 0; i < positions.count; i++) {
        if (!known_integers(builder->scratch, op_operand(call, first + i), &shape))
            return STATUS_OK;
        TRY(give_shape(builder, call, i, shape));
    }
    drop_last_operands(builder->cx, call, positions.count);
    op_set_attribute(builder->cx, call, "indices_of_shape_operands", NULL);
    *absorbed = true;
    return STATUS_OK;
}

Status build_static_form(Builder *builder, Op *op, Values *results)
{
    *results = NO_VALUES;
    if (op->kind == OP_CUSTOM_CALL && op_attribute(op, "indices_of_shape_operands")) {
        bool absorbed = false;
        TRY(absorb_result_shapes(builder, op, &absorbed));
        if (!absorbed)
            return STATUS_OK;
    }
    const StaticForm *form = static_form_of(op);
    if (form)
        TRY(build_from_table(builder, op, form, results));
    if (results->count)
        return STATUS_OK;

    Value *value = op->kind == OP_REAL_DYNAMIC_SLICE   ? slice_at_unknown_start(builder, op)
                   : op->kind == OP_GET_DIMENSION_SIZE ? dimension_size(builder, op)
                   : op->kind == OP_SET_DIMENSION_SIZE ? cut_to_size(builder, op)
                                                       : NULL;
    if (value)
        *results = (Values){arena_copy(builder->scratch, &value, sizeof(Value *)), 1};
    return STATUS_OK;
}
