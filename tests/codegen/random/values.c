/* The pool of values, and new arguments and constants. */
#include "codegen/random/generator.h"
#include "format/mlir/text.h"
#include "ir/element.h"

const Type *shaped(const Generator *generator, Dims shape, const Type *element)
{
    return type_tensor(generator->cx, shape, element);
}

const Type *plain_i32(const Generator *generator)
{
    return type_integer(generator->cx, 32, SIGNLESS);
}

Value *splat_like(const Generator *generator, const Value *value, double number)
{
    return build_splat(generator->builder, value->type, number);
}

const Attribute *parsed(Generator *generator, const char *format, ...)
{
    Text text = {.arena = generator->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    const Attribute *attribute = NULL;
    if (mlir_parse_attribute(generator->cx, (Bytes){text.at, text.size}, "generator", &attribute) != STATUS_OK)
        fail_msg("%s: %s", text_string(&text), generator->cx->diagnostics.at[0].message);
    return attribute;
}

void offer(Generator *generator, Value *value)
{
    PUSH(generator->arena, generator->pool, value);
}

void add_result(Generator *generator, Value *value, Accuracy accuracy)
{
    PUSH(generator->arena, generator->results, value);
    PUSH(generator->arena, generator->program->accuracies, accuracy);
}

Value *mark_small(Generator *generator, Value *value)
{
    map_put(generator->arena, &generator->small, value, value);
    return value;
}

static bool is_inexact_type(const Value *value)
{
    return type_is_float(value->type) || type_is_complex(value->type);
}

static bool is_small(const Generator *generator, const Value *value)
{
    static const OpKind KEEP_SMALL[] = {OP_BROADCAST_IN_DIM,
                                        OP_COMPLEX,
                                        OP_CONCATENATE,
                                        OP_CONVERT,
                                        OP_DYNAMIC_SLICE,
                                        OP_DYNAMIC_UPDATE_SLICE,
                                        OP_GATHER,
                                        OP_IMAG,
                                        OP_MAXIMUM,
                                        OP_MINIMUM,
                                        OP_NEGATE,
                                        OP_PAD,
                                        OP_REAL,
                                        OP_RESHAPE,
                                        OP_REVERSE,
                                        OP_SELECT,
                                        OP_SIGN,
                                        OP_SLICE,
                                        OP_SORT,
                                        OP_TRANSPOSE};
    if (map_get(&generator->small, value) || type_is_bool(value->type))
        return true;
    bool small = false;
    for (int i = 0; i < COUNT_OF(KEEP_SMALL); i++)
        small = small || defined_by(value, KEEP_SMALL[i]);
    for (int i = 0; small && i < value->op->operands.count; i++)
        if (is_inexact_type(op_operand(value->op, i)) || value->op->kind == OP_CONVERT)
            small = is_small(generator, op_operand(value->op, i));
    return small && is_inexact_type(value);
}

Value *made_small(Generator *generator, Value *value)
{
    Builder *builder = generator->builder;
    if (!is_inexact_type(value) || is_small(generator, value))
        return value;
    if (type_is_complex(value->type)) {
        Value *real = made_small(generator, build_unary(builder, OP_REAL, value));
        return build_binary(builder, OP_COMPLEX, real, made_small(generator, build_unary(builder, OP_IMAG, value)));
    }
    if (one_in(generator, 2)) {
        Value *low = splat_like(generator, value, -SMALL);
        return mark_small(generator, build_clamp(builder, low, value, splat_like(generator, value, SMALL)));
    }
    /* Unlike a clamp, a remainder lets every error through. */
    Value *whole = build_convert(builder, value, plain_i32(generator));
    Value *remainder = build_binary(builder, OP_REMAINDER, whole, splat_like(generator, whole, SMALL));
    return mark_small(generator, build_convert(builder, remainder, value->type->element));
}

Value *new_argument(Generator *generator, const Type *type, const void *data)
{
    PUSH(generator->arena, generator->program->arguments, (Array){type, data});
    return block_add_argument(generator->cx, op_body(generator->program->function, 0), type, NULL);
}

Value *value_with_data(Generator *generator, const Type *type, const void *data)
{
    return one_in(generator, 4) ? build_constant(generator->builder, attribute_dense(generator->cx, type, data))
                                : new_argument(generator, type, data);
}

/* Integers of any size, and among them the two ends of the signed range. */
static int64_t any_integer(Generator *generator, int bits)
{
    if (one_in(generator, 8))
        return (int64_t)((UINT64_C(1) << (bits - 1)) - (uint64_t)between(generator, 0, 1));
    uint64_t all = random_bits(&generator->random);
    return (int64_t)all >> between(generator, 0, 63);
}

Value *fresh_value(Generator *generator, Dims shape, const Type *element)
{
    const Type *type = shaped(generator, shape, element);
    if (one_in(generator, 12))
        return mark_small(generator, build_splat(generator->builder, type, (double)between(generator, 0, SMALL)));
    if (shape.count && !type_is_bool(element) && one_in(generator, 12))
        return build_iota(generator->builder, type, between(generator, 0, shape.count - 1));

    const Type *part = type_is_complex(element) ? element->element : element;
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    bool wide = type_is_integer(element) && one_in(generator, 2);
    for (int64_t i = 0, count = type_bytes(type) / type_element_bytes(part); i < count; i++) {
        int64_t number = wide ? any_integer(generator, part->bits) : between(generator, -SMALL, SMALL);
        if (type_is_float(part))
            element_set_float(part, data, i, (double)number);
        else
            element_set_integer(part, data, i, number);
    }
    Value *value = value_with_data(generator, type, data);
    return type_is_integer(element) ? value : mark_small(generator, value);
}

Value *any_value(Generator *generator)
{
    static const int RANKS[] = {0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7};
    int count = generator->pool.count;
    if (count > 0 && !one_in(generator, 8)) {
        Value *value = generator->pool.at[one_in(generator, 3) ? between(generator, 0, count - 1) : count - 1];
        /* Else a program that has once been reduced to a scalar would stay one. */
        if (type_element_count(value->type) * 50 > generator->budget || one_in(generator, 3))
            return value;
    }
    Dims shape = any_shape(generator, ONE_OF(generator, RANKS), generator->budget);
    Value *value = fresh_value(generator, shape, any_element(generator));
    offer(generator, value);
    return value;
}

Value *any_ordered_value(Generator *generator)
{
    Value *value = any_value(generator);
    return type_is_complex(value->type) ? build_unary(generator->builder, OP_IMAG, value) : value;
}

Value *with_an_axis(Generator *generator, Value *value)
{
    return value_rank(value) ? value : build_reshape(generator->builder, value, DIMS(1));
}

/* The value reshaped or broadcast to the shape; NULL if neither is possible. */
static Value *fitted(Generator *generator, Value *value, Dims shape)
{
    Dims own = value_shape(value), axes = dims_new(generator->arena, own.count);
    if (dims_product(own) == dims_product(shape))
        return build_reshape(generator->builder, value, shape);
    for (int i = 0, axis = 0; i < own.count; i++, axis++) {
        while (axis < shape.count && shape.at[axis] != own.at[i] && own.at[i] != 1)
            axis++;
        if (axis >= shape.count)
            return NULL;
        axes.at[i] = axis;
    }
    return build_broadcast(generator->builder, value, shape, axes);
}

Value *value_of(Generator *generator, Dims shape, const Type *element)
{
    for (int i = generator->pool.count - 1; i >= 0; i--) {
        Value *candidate = generator->pool.at[i];
        bool convertible = !type_is_complex(candidate->type) || type_is_complex(element);
        Value *value = convertible && one_in(generator, 2) ? fitted(generator, candidate, shape) : NULL;
        if (value)
            return build_convert(generator->builder, value, element);
    }
    if (shape.count == 0 || !one_in(generator, 4))
        return fresh_value(generator, shape, element);
    Dims axes = any_axes(generator, shape.count, (int)between(generator, 0, shape.count - 1));
    return build_broadcast(generator->builder,
                           fresh_value(generator, dims_pick(generator->arena, shape, axes), element), shape, axes);
}

Value *value_like(Generator *generator, const Value *value)
{
    return value_of(generator, value_shape(value), value->type->element);
}

Value *any_indices(Generator *generator, Dims shape, const Type *element, int64_t limit)
{
    if (one_in(generator, 3))
        return value_of(generator, shape, element);
    const Type *type = shaped(generator, shape, element);
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    for (int64_t i = 0, count = type_element_count(type); i < count; i++)
        element_set_integer(type, data, i,
                            one_in(generator, 16) ? any_integer(generator, element->bits)
                                                  : between(generator, -1, limit + 1));
    return value_with_data(generator, type, data);
}
