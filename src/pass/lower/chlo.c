/* CHLO to StableHLO: the pass, and the element-wise and broadcasting ops. */
#include "pass/lower/chlo.h"

#include <math.h>

#include <string.h>

#include "format/mlir/text.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "pass/lower/complex_math.h"

static Term unchanged(Term x)
{
    return x;
}

static Term is_positive_infinity(Term x)
{
    return equal(x, number(INFINITY));
}

static Term is_negative_infinity(Term x)
{
    return equal(x, number(-INFINITY));
}

/* Neighbouring floats of one sign have neighbouring bits. */
static Term next_after(Term x, Term y)
{
    Term bits = term_bits(x), from = term_widen(x), to = term_widen(y);
    Term outward = equal(less(from, to), greater(from, number(0)));
    Term stepped = add(bits, choose(outward, term_filled(bits, 1), number(-1)));

    int64_t sign_bit = INT64_MIN >> (64 - term_element(x)->bits);
    Term least = choose(less(to, from), term_filled_integer(bits, sign_bit + 1), number(1));
    Term next = choose(is_zero(from), least, stepped);
    if (float_format(term_element(x)->float_kind)->specials == SPECIALS_NAN_NEGATIVE_ZERO)
        next = choose(equal(next, term_filled_integer(bits, sign_bit)), number(0), next);
    Term result = choose(equal(from, to), y, term_bitcast(next, term_element(x)));
    return choose(is_nan(from), x, choose(is_nan(to), y, result));
}

static Term multiply_high_by_halves(Term x, Term y)
{
    Term mask = number(0xFFFFFFFF), width = number(32);
    Term x_low = both(x, mask), x_high = shift_right(x, width), y_low = both(y, mask), y_high = shift_right(y, width);
    Term middle = add(multiply(x_high, y_low), shift_right(multiply(x_low, y_low), width));
    Term carry = shift_right(add(multiply(x_low, y_high), both(middle, mask)), width);
    Term high = add(multiply(x_high, y_high), add(shift_right(middle, width), carry));
    if (type_is_unsigned(x.value->type))
        return high;
    return subtract(high, add(choose(is_negative(x), y, number(0)), choose(is_negative(y), x, number(0))));
}

static Term multiply_high(Term x, Term y)
{
    const Type *element = term_element(x);
    if (element->bits == 64)
        return multiply_high_by_halves(x, y);
    const Type *wide = type_integer(x.builder->cx, element->bits == 32 ? 64 : 32, element->signedness);
    return shift_right(multiply(term_cast_to(x, wide), term_cast_to(y, wide)), number(element->bits));
}

static Term zeta(Term s, Term q)
{
    return real_zeta(term_widen(s), term_widen(q));
}

static Term polygamma(Term n, Term x)
{
    return real_polygamma(term_widen(n), term_widen(x));
}

typedef struct {
    Term (*real)(Term x); /* sees narrow floats as f32 */
    ComplexUnary *complex;
    Term (*binary)(Term x, Term y);
    OpKind plain; /* what is left to do once the operands have one shape */
    bool is_chlo;
} ChloRule;

/* What an op's row may say. */
#define OF_ONE(of_real, of_complex) .real = (of_real), .complex = (of_complex),
#define OF_TWO(formula) .binary = (formula),
#define PLAIN(kind) .plain = (kind),
#define BY_PATTERN /* in legalize_chlo */

static const ChloRule rules[OP_KIND_COUNT] = {
#define CHLO(id, name, traits, rule, lowering, ...) [OP_##id] = {lowering.is_chlo = true},
#include "dialect/chlo/ops.def"
};

/* As in NumPy, an operand lines up with the last axes of the result, unless the op says otherwise. */
static Dims broadcast_axes(Builder *builder, const Op *op, const Value *operand, int rank)
{
    const Attribute *given = op_attribute(op, "broadcast_dimensions");
    if (given && value_rank(operand) < rank && value_rank(operand) > 0)
        return attribute_integers(builder->scratch, given);
    return dims_range(builder->scratch, rank - value_rank(operand), value_rank(operand));
}

static Shape broadcast_shape(Builder *builder, const Op *op)
{
    int rank = 0;
    for (int i = 0; i < op->operands.count; i++)
        rank = (int)max64(rank, value_rank(op_operand(op, i)));

    Shape shape = {dims_filled(builder->scratch, rank, 1)};
    Values extents = values_new(builder, rank);
    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        Dims axes = broadcast_axes(builder, op, operand, rank);
        for (int j = 0; j < axes.count; j++) {
            int64_t size = value_shape(operand).at[j], *known = &shape.sizes.at[axes.at[j]];
            if (*known == 1 || (*known == DYNAMIC && size != 1))
                *known = size;
            Term extent = term(builder, build_reshape(builder, build_dimension_size(builder, operand, j), DIMS(1)));
            Value **so_far = &extents.at[axes.at[j]];
            *so_far = *so_far ? choose(equal(extent, number(1)), term(builder, *so_far), extent).value : extent.value;
        }
    }
    if (dims_contain(shape.sizes, DYNAMIC))
        shape.extents = build_concatenate(builder, extents, 0);
    return shape;
}

static const Attribute *renamed_enum(Context *cx, const Op *op, const char *attribute, const char *name)
{
    return op_attribute(op, attribute) ? attribute_enum(cx, name, op_string(op, attribute)) : NULL;
}

static Value *lower_broadcasting(Builder *builder, const Op *op, OpKind plain)
{
    Context *cx = builder->cx;
    Shape shape = broadcast_shape(builder, op);
    Values operands = values_new(builder, op->operands.count);
    for (int i = 0; i < operands.count; i++) {
        Value *operand = op_operand(op, i);
        operands.at[i] =
            build_broadcast_to(builder, operand, shape, broadcast_axes(builder, op, operand, shape.sizes.count));
    }
    const Attribute *direction = renamed_enum(cx, op, "comparison_direction", "stablehlo.comparison_direction");
    const Attribute *type = renamed_enum(cx, op, "compare_type", "stablehlo.comparison_type");
    return build_value(builder, plain, operands, op_result(op)->type,
                       attribute_dictionary(cx, FIELDS({"comparison_direction", direction}, {"compare_type", type})));
}

static Value *lower_by_rule(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const ChloRule *rule = &rules[op->kind];
    if (rule->plain)
        return lower_broadcasting(builder, op, rule->plain);
    if (!rule->real && !rule->complex && !rule->binary)
        return NULL;

    Term x = term(builder, op_operand(op, 0));
    const Type *element = op_result(op)->type->element;
    if (type_is_complex(x.value->type))
        return rule->complex ? complex_join(rule->complex(complex_parts(builder, x.value))) : NULL;
    if (rule->binary)
        return term_cast_to(rule->binary(x, term(builder, op_operand(op, 1))), element).value;
    if (!rule->real || type_is_quantized(element))
        return NULL;
    return term_cast_to(rule->real(term_widen(x)), element).value;
}

static Value *lower_constant(Rewriter *rewriter, Op *op)
{
    return build_constant(&rewriter->builder, op_attribute(op, "value"));
}

/* "#complex.number<:f32 1.0, 2.0>" is kept as text. Its parts are written as those of a dense element are. */
static const Attribute *complex_scalar(Builder *builder, const Attribute *number, const Type *scalar)
{
    static const char START[] = "#complex.number<:";
    Context *cx = builder->cx;
    const char *parts = strncmp(number->bytes.at, START, sizeof START - 1) == 0 ? strchr(number->bytes.at, ' ') : NULL;
    if (!parts)
        return NULL;
    const char *text =
        arena_format(builder->scratch, "dense<(%.*s)> : %s", (int)strcspn(parts, ">"), parts, type_text(cx, scalar));
    const Attribute *dense;
    int earlier = cx->diagnostics.count;
    Status status = mlir_parse_attribute(cx, (Bytes){text, strlen(text)}, "", &dense);
    cx->diagnostics.count = earlier; /* the op is refused instead, where it stands */
    return status == STATUS_OK ? dense : NULL;
}

static Value *lower_constant_like(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Attribute *value = op_attribute(op, "value"), *dense = NULL;
    const Type *scalar = type_scalar(builder->cx, op_result(op)->type->element);
    if (value->kind == ATTRIBUTE_INTEGER || value->kind == ATTRIBUTE_FLOAT) {
        uint64_t bits = 0;
        element_set_bits(scalar, &bits, 0, (uint64_t)value->integer);
        dense = attribute_splat(builder->cx, scalar, &bits);
    } else if (value->kind == ATTRIBUTE_OPAQUE) {
        dense = complex_scalar(builder, value, scalar);
    }
    if (!dense)
        return NULL;
    return build_broadcast_to(builder, build_constant(builder, dense), shape_of(builder, op_operand(op, 0)), NO_DIMS);
}

static bool is_chlo(const Op *op)
{
    return rules[op->kind].is_chlo;
}

static bool refuse_left_over(Rewriter *rewriter, Op *op)
{
    if (is_chlo(op))
        rewriter->status = op_error(rewriter->builder.cx, op, "cannot be lowered to StableHLO for these types");
    return false;
}

static bool refuse_unranked(Rewriter *rewriter, Op *op)
{
    for (int i = 0; is_chlo(op) && i < op->operands.count; i++)
        if (op_operand(op, i)->type->unranked)
            return refuse_left_over(rewriter, op);
    return false;
}

Status legalize_chlo(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {
        {ANY_OP, .rewrite = refuse_unranked},
        {OP_CHLO_CONSTANT, lower_constant},
        {OP_CHLO_CONSTANT_LIKE, lower_constant_like},
        {OP_CHLO_RAGGED_DOT, lower_ragged_dot},
        {OP_CHLO_SCAN, .rewrite = lower_scan},
        {OP_CHLO_TOP_K, .rewrite = lower_top_k},
        {ANY_OP, lower_by_rule},
        {ANY_OP, .rewrite = refuse_left_over},
    };
    (void)options;
    return op_holds(module, is_chlo) ? apply_patterns(cx, module, patterns, COUNT_OF(patterns), NULL) : STATUS_OK;
}
