/* Ops on complex tensors become ops on their parts. `real`, `imag` and `complex` remain at the borders: function
 * signatures, and ops that have no rule here, such as FFTs. */
#include <string.h>

#include "pass/lower/complex_math.h"
#include "pass/lower/split.h"

static const Type *part_type(const Type *type)
{
    return type_is_complex(type) ? type->element->element : type->element;
}

static ComplexTerm operand_parts(Builder *builder, const Op *op, int index)
{
    return complex_parts(builder, op_operand(op, index));
}

static Types part_types(Builder *builder, const Type *whole)
{
    Types parts = {NEW_ARRAY(builder->scratch, const Type *, 2), 2};
    parts.at[0] = parts.at[1] = type_with_element(builder->cx, whole, part_type(whole));
    return parts;
}

static Values take_parts(Builder *builder, Value *whole)
{
    ComplexTerm z = complex_parts(builder, whole);
    return values_join(builder, VALUES(z.real.value), VALUES(z.imaginary.value));
}

static Value *join_parts(Builder *builder, const Type *whole, Values parts)
{
    return build_value(builder, OP_COMPLEX, parts, whole, NULL);
}

static bool is_sum_of_arguments(const Block *body)
{
    const Op *add = body->first;
    return add->kind == OP_ADD && add->next == body->last && op_operand(body->last, 0) == op_result(add) &&
           op_operand(add, 0)->block == body && op_operand(add, 1)->block == body &&
           op_operand(add, 0) != op_operand(add, 1);
}

static Value *on_part(Builder *builder, const Op *op, Values operands)
{
    const Type *type = part_types(builder, op_result(op)->type).at[0];
    Op *copy = build_op(builder, op->kind, operands, TYPES(type), op->attributes, op->region_count);
    if (copy->region_count)
        build_combiner(builder, copy, OP_ADD);
    return op_result(copy);
}

/* For an op that only moves, adds or chooses elements. */
static Value *on_each_part(Builder *builder, const Op *op)
{
    Values reals = values_copy(builder, op->operands), imaginaries = values_copy(builder, reals);
    for (int i = 0; i < op->operands.count; i++) {
        if (!type_is_complex(op_operand(op, i)->type))
            continue;
        ComplexTerm z = operand_parts(builder, op, i);
        reals.at[i] = z.real.value;
        imaginaries.at[i] = z.imaginary.value;
    }
    Value *real = on_part(builder, op, reals);
    return join_parts(builder, op_result(op)->type, VALUES(real, on_part(builder, op, imaginaries)));
}

/* Plain sums have faster kernels than a reduction of two tensors at once. */
static Value *sum_each_part(Rewriter *rewriter, Op *op)
{
    bool is_sum = op->results.count == 1 && type_is_complex(op_result(op)->type) && is_sum_of_arguments(op_body(op, 0));
    return is_sum ? on_each_part(&rewriter->builder, op) : NULL;
}

static Term real_product(const Op *op, Term lhs, Term rhs)
{
    return term(lhs.builder, build_like(lhs.builder, op, VALUES(lhs.value, rhs.value), part_type(op_result(op)->type)));
}

static Value *expand_product(Builder *builder, const Op *op)
{
    ComplexTerm z = operand_parts(builder, op, 0), w = operand_parts(builder, op, 1);
    Term real = subtract(real_product(op, z.real, w.real), real_product(op, z.imaginary, w.imaginary));
    if (!type_is_complex(op_result(op)->type))
        return real.value;
    return complex_join(
        (ComplexTerm){real, add(real_product(op, z.real, w.imaginary), real_product(op, z.imaginary, w.real))});
}

static Value *expand_constant(Builder *builder, const Op *op)
{
    Context *cx = builder->cx;
    const Attribute *dense = value_constant(op_result(op));
    if (!dense)
        return NULL;
    const Type *type = part_types(builder, dense->type).at[0];
    size_t size = (size_t)type_element_bytes(type), count = dense->bytes.size / (2 * size);
    Value *parts[2];
    for (size_t part = 0; part < 2; part++) {
        char *data = arena_allocate_blob(cx->arena, count * size);
        for (size_t i = 0; i < count; i++)
            memcpy(data + i * size, dense->bytes.at + (2 * i + part) * size, size);
        parts[part] = build_constant(builder, (dense->splat ? attribute_splat : attribute_dense)(cx, type, data));
    }
    return join_parts(builder, dense->type, (Values){parts, 2});
}

static Value *expand_iota(Builder *builder, const Op *op)
{
    return complex_join(complex_parts(builder, build_like(builder, op, op->operands, part_type(op_result(op)->type))));
}

static Value *expand_convert(Builder *builder, const Op *op)
{
    const Type *type = op_result(op)->type;
    ComplexTerm z = operand_parts(builder, op, 0);
    Term real = term_cast_to(z.real, part_type(type));
    /* The zero is made in the new type, since f8E8M0FNU has none. */
    if (!type_is_complex(op_operand(op, 0)->type))
        z = complex_parts(builder, real.value);
    return type_is_complex(type) ? complex_join((ComplexTerm){real, term_cast_to(z.imaginary, part_type(type))})
                                 : real.value;
}

/* With the parts along a last axis, the bits lie as they do in memory. */
static Value *expand_bitcast(Builder *builder, const Op *op)
{
    const Type *from = op_operand(op, 0)->type, *to = op_result(op)->type;
    if (!type_is_static(from) || !type_is_complex(from) || !type_is_complex(to))
        return NULL;
    Values parts = take_parts(builder, op_operand(op, 0));
    for (int i = 0; i < 2; i++)
        parts.at[i] = build_reshape(builder, parts.at[i], dims_appended(builder->scratch, from->shape, 1));
    Value *pairs = build_bitcast(builder, build_concatenate(builder, parts, from->shape.count), part_type(to));
    for (int i = 0; i < 2; i++) {
        Dims start = dims_appended(builder->scratch, dims_new(builder->scratch, to->shape.count), i);
        Dims limit = dims_appended(builder->scratch, to->shape, i + 1);
        parts.at[i] = build_reshape(builder, build_slice(builder, pairs, start, limit, NO_DIMS), to->shape);
    }
    return join_parts(builder, to, parts);
}

static Value *expand_abs(Builder *builder, const Op *op)
{
    ComplexTerm z = operand_parts(builder, op, 0);
    return real_hypot(z.real, z.imaginary).value;
}

static Value *expand_compare(Builder *builder, const Op *op)
{
    const char *direction = op_string(op, "comparison_direction");
    return complex_compare(direction, operand_parts(builder, op, 0), operand_parts(builder, op, 1)).value;
}

static Value *expand_clamp(Builder *builder, const Op *op)
{
    Shape shape = shape_of(builder, op_operand(op, 1));
    ComplexTerm z[3];
    for (int i = 0; i < 3; i++) {
        Value *operand = op_operand(op, i);
        z[i] = complex_parts(builder,
                             value_rank(operand) ? operand : build_broadcast_to(builder, operand, shape, NO_DIMS));
    }
    return complex_join(complex_minimum(complex_maximum(z[1], z[0]), z[2]));
}

static Value *forward_part(Builder *builder, const Op *op)
{
    (void)builder;
    const Op *joined = defined_by(op_operand(op, 0), OP_COMPLEX);
    return joined ? op_operand(joined, op->kind == OP_IMAG) : NULL;
}

typedef struct {
    Value *(*expand)(Builder *builder, const Op *op);
    ComplexUnary *unary;
    ComplexBinary *binary;
    bool variadic; /* takes the parts as further operands */
} ComplexRule;

static const ComplexRule rules[OP_KIND_COUNT] = {
    [OP_ADD] = {on_each_part},
    [OP_BROADCAST_IN_DIM] = {on_each_part},
    [OP_CONCATENATE] = {on_each_part},
    [OP_DYNAMIC_BROADCAST_IN_DIM] = {on_each_part},
    [OP_DYNAMIC_GATHER] = {on_each_part},
    [OP_DYNAMIC_PAD] = {on_each_part},
    [OP_DYNAMIC_RESHAPE] = {on_each_part},
    [OP_DYNAMIC_SLICE] = {on_each_part},
    [OP_DYNAMIC_UPDATE_SLICE] = {on_each_part},
    [OP_GATHER] = {on_each_part},
    [OP_NEGATE] = {on_each_part},
    [OP_PAD] = {on_each_part},
    [OP_REAL_DYNAMIC_SLICE] = {on_each_part},
    [OP_RESHAPE] = {on_each_part},
    [OP_REVERSE] = {on_each_part},
    [OP_SELECT] = {on_each_part},
    [OP_SLICE] = {on_each_part},
    [OP_SUBTRACT] = {on_each_part},
    [OP_TRANSPOSE] = {on_each_part},

    [OP_ABS] = {expand_abs},
    [OP_BITCAST_CONVERT] = {expand_bitcast},
    [OP_CLAMP] = {expand_clamp},
    [OP_COMPARE] = {expand_compare},
    [OP_CONSTANT] = {expand_constant},
    [OP_CONVERT] = {expand_convert},
    [OP_CONVOLUTION] = {expand_product},
    [OP_DOT_GENERAL] = {expand_product},
    [OP_DYNAMIC_IOTA] = {expand_iota},
    [OP_IMAG] = {forward_part},
    [OP_IOTA] = {expand_iota},
    [OP_REAL] = {forward_part},

#define FUNCTION(id, name, of_real, of_complex, of_parts, ...) [OP_##id] = {.unary = of_parts},
#include "dialect/stablehlo/functions.def"
    [OP_SIGN] = {.unary = complex_sign},

    [OP_ATAN2] = {.binary = complex_atan2},
    [OP_DIVIDE] = {.binary = complex_divide},
    [OP_MAXIMUM] = {.binary = complex_maximum},
    [OP_MINIMUM] = {.binary = complex_minimum},
    [OP_MULTIPLY] = {.binary = complex_multiply},
    [OP_POWER] = {.binary = complex_power},

    [OP_CASE] = {.variadic = true},
    [OP_IF] = {.variadic = true},
    [OP_OPTIMIZATION_BARRIER] = {.variadic = true},
    [OP_REDUCE] = {.variadic = true},
    [OP_REDUCE_WINDOW] = {.variadic = true},
    [OP_SCATTER] = {.variadic = true},
    [OP_SORT] = {.variadic = true},
    [OP_WHILE] = {.variadic = true},
};

static bool expand_op(Rewriter *rewriter, Op *op)
{
    static const Splitting into_parts = {type_is_complex, part_types, take_parts, join_parts};
    Builder *builder = &rewriter->builder;
    const ComplexRule *rule = &rules[op->kind];
    if (!op_has_type(op, type_is_complex))
        return false;
    if (rule->variadic)
        return split_signature(rewriter, op, &into_parts);

    Value *result = NULL;
    if (rule->expand)
        result = rule->expand(builder, op);
    else if (rule->unary)
        result = complex_join(rule->unary(operand_parts(builder, op, 0)));
    else if (rule->binary)
        result = complex_join(rule->binary(operand_parts(builder, op, 0), operand_parts(builder, op, 1)));
    if (result)
        rewriter_replace(rewriter, op, VALUES(result));
    return result != NULL;
}

Status expand_complex(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {ANY_OP, .rewrite = expand_op};
    static const Pattern sums[] = {
        {OP_REDUCE, sum_each_part}, {OP_REDUCE_WINDOW, sum_each_part}, {OP_SCATTER, sum_each_part}};
    (void)options;
    if (!op_holds_type(module, type_is_complex))
        return STATUS_OK;
    TRY(lower_with_patterns(cx, module, sums, COUNT_OF(sums)));
    return apply_patterns(cx, module, &pattern, 1, NULL);
}
