/* Random CHLO ops. */
#include "codegen/random/generator.h"

/* Formulas of several roundings stay close only away from their zeros and poles. */
typedef struct {
    OpKind kind;
    double centre, radius;
} Function;

static Value *any_numbers_around(Generator *generator, Value *x, double centre, double radius)
{
    x = any_fractions(generator, x);
    x = build_binary(generator->builder, OP_MULTIPLY, x, splat_like(generator, x, radius / 2));
    return build_binary(generator->builder, OP_ADD, x, splat_like(generator, x, centre));
}

static void add_formula_result(Generator *generator, Value *x)
{
    add_result(generator, x, x->type->element->bits < 32 ? ACCURATE : ACCURATE_TO_SCALE);
}

void add_special_function(Generator *generator)
{
    static const Function FUNCTIONS[] = {
        {OP_CHLO_ACOS, 0, 1}, {OP_CHLO_ACOSH, 4, 2},       {OP_CHLO_ASIN, 0, 1},  {OP_CHLO_ASINH, 0, 4},
        {OP_CHLO_ATAN, 0, 4}, {OP_CHLO_BESSEL_I1E, 0, 16}, {OP_CHLO_ATANH, 0, 1}, {OP_CHLO_COSH, 0, 4},
        {OP_CHLO_ERF, 0, 2},  {OP_CHLO_DIGAMMA, 6, 2},     {OP_CHLO_ERFC, 0, 2},  {OP_CHLO_ERF_INV, 0, 1},
        {OP_CHLO_SINH, 0, 4}, {OP_CHLO_LGAMMA, 6, 2},      {OP_CHLO_TAN, 0, 1},   {OP_CHLO_ASIN_ACOS_KERNEL, 0, 1}};
    Function function = ONE_OF(generator, FUNCTIONS);
    Value *x = any_ordered_value(generator);
    if (function.kind == OP_CHLO_ASIN_ACOS_KERNEL)
        x = build_convert(generator->builder, x, plain_f32(generator));
    x = any_numbers_around(generator, x, function.centre, function.radius);
    if (function.kind == OP_CHLO_ASIN_ACOS_KERNEL)
        x = build_binary(generator->builder, OP_COMPLEX, x, any_fractions(generator, value_like(generator, x)));
    add_formula_result(generator, build_value(generator->builder, function.kind, VALUES(x), x->type, NULL));
}

/* One that NumPy's rule broadcasts to the shape of `x`. */
static Value *any_partner(Generator *generator, const Value *x, const Type *element)
{
    int rank = (int)between(generator, 0, value_rank(x));
    Dims shape = dims_copy(generator->arena, (Dims){value_shape(x).at + value_rank(x) - rank, rank});
    for (int axis = 0; axis < rank; axis++)
        shape.at[axis] = one_in(generator, 3) ? 1 : shape.at[axis];
    return value_of(generator, shape, element);
}

void add_function_of_two(Generator *generator)
{
    static const OpKind KINDS[] = {OP_CHLO_NEXT_AFTER,         OP_CHLO_POLYGAMMA,      OP_CHLO_ZETA,
                                   OP_CHLO_BROADCAST_ATAN2,    OP_CHLO_BROADCAST_ZETA, OP_CHLO_BROADCAST_NEXT_AFTER,
                                   OP_CHLO_BROADCAST_POLYGAMMA};
    Builder *builder = generator->builder;
    OpKind kind = ONE_OF(generator, KINDS);
    Value *x = any_numbers_around(generator, any_ordered_value(generator), 4, 2);
    bool broadcasts = kind != OP_CHLO_NEXT_AFTER && kind != OP_CHLO_POLYGAMMA && kind != OP_CHLO_ZETA;
    Value *order = broadcasts ? any_partner(generator, x, x->type->element) : value_like(generator, x);
    order = build_clamp(builder, splat_like(generator, order, 2), order, splat_like(generator, order, 4));
    x = build_value(builder, kind, VALUES(order, x), x->type, NULL);
    if (kind == OP_CHLO_NEXT_AFTER || kind == OP_CHLO_BROADCAST_NEXT_AFTER)
        add_result(generator, x, EXACT);
    else
        add_formula_result(generator, x);
}

void add_broadcasting(Generator *generator)
{
    /* Floats take the first five. */
    static const OpKind KINDS[] = {OP_CHLO_BROADCAST_ADD,
                                   OP_CHLO_BROADCAST_SUBTRACT,
                                   OP_CHLO_BROADCAST_MULTIPLY,
                                   OP_CHLO_BROADCAST_MAXIMUM,
                                   OP_CHLO_BROADCAST_MINIMUM,
                                   OP_CHLO_BROADCAST_AND,
                                   OP_CHLO_BROADCAST_OR,
                                   OP_CHLO_BROADCAST_XOR,
                                   OP_CHLO_BROADCAST_DIVIDE,
                                   OP_CHLO_BROADCAST_REMAINDER,
                                   OP_CHLO_BROADCAST_POWER,
                                   OP_CHLO_BROADCAST_SHIFT_LEFT,
                                   OP_CHLO_BROADCAST_SHIFT_RIGHT_ARITHMETIC,
                                   OP_CHLO_BROADCAST_SHIFT_RIGHT_LOGICAL};
    Value *x = any_ordered_value(generator);
    if (type_is_bool(x->type) || one_in(generator, 2))
        x = build_convert(generator->builder, x, any_integer_element(generator));
    x = made_small(generator, x);
    Value *y = made_small(generator, any_partner(generator, x, x->type->element));
    OpKind kind = KINDS[between(generator, 0, type_is_float(x->type) ? 4 : COUNT_OF(KINDS) - 1)];
    offer(generator,
          build_value(generator->builder, kind, one_in(generator, 2) ? VALUES(x, y) : VALUES(y, x), x->type, NULL));
}

void add_broadcasting_choice(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = any_ordered_value(generator), *y = any_partner(generator, x, x->type->element);
    Value *less = build_value(builder, OP_CHLO_BROADCAST_COMPARE, VALUES(y, x),
                              type_with_element(generator->cx, x->type, type_bool(generator->cx)),
                              parsed(generator, "{comparison_direction = #chlo<comparison_direction LT>}"));
    x = build_value(builder, OP_CHLO_BROADCAST_SELECT, VALUES(less, x, y), x->type, NULL);
    if (one_in(generator, 2)) {
        const Type *part = plain_f32(generator);
        const Type *type = type_with_element(generator->cx, x->type, type_complex(generator->cx, part));
        x = build_convert(builder, x, part);
        x = build_value(builder, OP_CHLO_BROADCAST_COMPLEX, VALUES(x, any_partner(generator, x, part)), type, NULL);
        x = build_value(builder, OP_CHLO_CONJ, VALUES(x), type, NULL);
    }
    offer(generator, x);
}

void add_exact_chlo(Generator *generator)
{
    static const OpKind TESTS[] = {OP_CHLO_IS_INF, OP_CHLO_IS_NEG_INF, OP_CHLO_IS_POS_INF};
    Context *cx = generator->cx;
    Builder *builder = generator->builder;
    Value *x = any_ordered_value(generator);
    if (one_in(generator, 2)) {
        x = edge_values(generator, shaped(generator, value_shape(x), any_float_element(generator)));
        offer(generator, build_value(builder, ONE_OF(generator, TESTS), VALUES(x),
                                     type_with_element(cx, x->type, type_bool(cx)), NULL));
        return;
    }
    x = build_convert(builder, x, any_integer_element(generator));
    Value *y = one_in(generator, 3) ? splat_like(generator, x, -SMALL) : value_like(generator, x);
    const Attribute *number = attribute_integer(cx, x->type->element, between(generator, 0, 100));
    if (value_constant(y))
        y = build_value(builder, OP_CHLO_CONSTANT, NO_VALUES, y->type, y->op->attributes);
    else if (one_in(generator, 3))
        y = build_value(builder, OP_CHLO_CONSTANT_LIKE, VALUES(x), x->type,
                        attribute_dictionary(cx, FIELDS({"value", number})));
    if (one_in(generator, 2))
        x = build_value(builder, OP_CHLO_SQUARE, VALUES(x), x->type, NULL);
    offer(generator, build_value(builder, OP_CHLO_MULHI, VALUES(x, y), x->type, NULL));
}

/* Integers, since it tells the two zeros of a float apart. */
void add_top_k(Generator *generator)
{
    Value *x = with_an_axis(generator, any_ordered_value(generator));
    x = one_in(generator, 2) ? any_fractions(generator, x)
                             : build_convert(generator->builder, x, any_integer_element(generator));
    Dims shape = dims_copy(generator->arena, value_shape(x));
    int64_t *k = &shape.at[shape.count - 1];
    *k = between(generator, 0, min64(*k, 20));
    Op *op = build_op(generator->builder, OP_CHLO_TOP_K, VALUES(x),
                      TYPES(shaped(generator, shape, x->type->element), shaped(generator, shape, plain_i32(generator))),
                      parsed(generator, "{k = %" PRId64 " : i64}", *k), 0);
    add_result(generator, op->results.at[0], EXACT);
    offer(generator, op->results.at[1]);
}

void add_scan(Generator *generator)
{
    const Type *element = any_integer_element(generator);
    Dims shape = any_shape(generator, (int)between(generator, 1, 3), min64(generator->budget, 300));
    int64_t axis = between(generator, 0, shape.count - 1);
    Value *x = value_of(generator, shape, element);
    Dims slice = dims_pick(generator->arena, shape, dims_complement(generator->arena, shape.count, DIMS(axis)));
    Value *initial = value_of(generator, slice, element);
    Op *op = build_op(generator->builder, OP_CHLO_SCAN, VALUES(x, initial), TYPES(x->type, initial->type),
                      parsed(generator,
                             "{dimension = %" PRId64 " : i64, operandSegmentSizes = array<i32: 1, 1>, is_reverse = %s}",
                             axis, one_in(generator, 2) ? "true" : "false"),
                      1);
    Builder body =
        builder_at_end(generator->builder, build_block(generator->builder, op, 0, TYPES(initial->type, initial->type)));
    Value **pair = body.block->arguments.at, *next = build_binary(&body, OP_SUBTRACT, pair[0], pair[1]);
    build_return(&body, VALUES(build_binary(&body, OP_XOR, next, pair[1]), next));
    offer(generator, op->results.at[0]);
    offer(generator, op->results.at[1]);
}

/* The rows are ragged, or else the contracted axis is. */
void add_ragged_dot(Generator *generator)
{
    const Type *element = one_in(generator, 2) ? plain_f32(generator) : plain_i32(generator);
    Dims sizes = any_shape(generator, 3, min64(generator->budget, 2000));
    int64_t rows = sizes.at[0], depth = sizes.at[1], columns = sizes.at[2], groups = between(generator, 1, 3);
    bool by_rows = one_in(generator, 2);
    Value *x = made_small(generator, value_of(generator, DIMS(rows, depth), element));
    Value *y = made_small(generator,
                          value_of(generator, by_rows ? DIMS(groups, depth, columns) : DIMS(depth, columns), element));
    Value *counts = any_indices(generator, DIMS(groups), plain_i32(generator), (by_rows ? rows : depth) / groups);
    const Attribute *attributes =
        parsed(generator,
               "{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], "
               "rhs_contracting_dimensions = [%d], lhs_ragged_dimensions = [%d], rhs_group_dimensions = [%s]>}",
               by_rows, !by_rows, by_rows ? "0" : "");
    const Type *type = shaped(generator, by_rows ? DIMS(rows, columns) : DIMS(groups, rows, columns), element);
    offer(generator, build_value(generator->builder, OP_CHLO_RAGGED_DOT, VALUES(x, y, counts), type, attributes));
}
