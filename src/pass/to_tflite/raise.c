/* Finds the patterns of several ops that LiteRT has one op for, and wraps each in a composite. */
#include <math.h>

#include "pass/to_tflite/normal_form.h"

/* What a matcher finds: the composite that the op ends. */
typedef struct {
    Context *cx;
    Arena *arena;
    const char *name;
    Value *x, *second;
    const Attribute *attributes;
} Match;

static bool found(Match *match, const char *name, Value *x, const char *key, const Attribute *value)
{
    match->name = name;
    match->x = x;
    match->attributes = key ? attribute_dictionary(match->cx, FIELDS({key, value})) : NULL;
    return true;
}

Value *without_unit_reshapes(Arena *arena, Value *value)
{
    while (defined_by(value, OP_RESHAPE) && op_is_plain(value->op) && moves_only_ones(arena, value->op))
        value = op_operand(value->op, 0);
    return value;
}

static Value *input(const Match *match, const Op *op, int index)
{
    return without_unit_reshapes(match->arena, op_operand(op, index));
}

/* The operand, if `value`, which may be NULL, is this op of one. */
static Value *argument_of(const Match *match, const Value *value, OpKind kind)
{
    return value && defined_by(value, (int)kind) ? input(match, value->op, 0) : NULL;
}

static bool is_near(double number, double expected)
{
    return fabs(number - expected) <= 1e-6 * fabs(expected);
}

/* x, if `value` is x + `constant`. */
static Value *less_constant(const Match *match, const Value *value, double constant)
{
    double number;
    Value *x = argument_of(match, value, OP_ADD);
    return x && known_float(op_operand(value->op, 1), &number) && number == constant ? x : NULL;
}

/* A product as scale * x^power * other, however it is grouped. */
typedef struct {
    double scale;
    int power;    /* of x */
    Value *other; /* at most one */
    bool fits;
} Monomial;

static void collect_monomial(const Match *match, Value *value, const Value *x, int depth, Monomial *monomial)
{
    const Op *op = value->op;
    double number;
    int kind = op && depth > 0 ? op->kind : OP_UNREGISTERED;
    if (value == x) {
        monomial->power++;
    } else if (known_float(value, &number)) {
        monomial->scale *= number;
    } else if (kind == OP_MULTIPLY || kind == OP_CHLO_SQUARE) {
        collect_monomial(match, input(match, op, 0), x, depth - 1, monomial);
        collect_monomial(match, input(match, op, kind == OP_MULTIPLY), x, depth - 1, monomial);
    } else if (kind == OP_NEGATE || (kind == OP_DIVIDE && known_float(op_operand(op, 1), &number))) {
        monomial->scale /= kind == OP_NEGATE ? -1 : number;
        collect_monomial(match, input(match, op, 0), x, depth - 1, monomial);
    } else if (kind == OP_POWER && input(match, op, 0) == x && known_float(op_operand(op, 1), &number) && number == 3) {
        monomial->power += 3;
    } else {
        monomial->fits &= !monomial->other;
        monomial->other = value;
    }
}

enum { MOST_FACTOR_DEPTH = 4 };

/* Whether `value`, which may be NULL, is scale * x^power, and times one other factor if that is asked for. */
static bool is_monomial(const Match *match, Value *value, double scale, const Value *x, int power, Value **other)
{
    Monomial monomial = {.scale = 1, .fits = value};
    if (value)
        collect_monomial(match, value, x, MOST_FACTOR_DEPTH, &monomial);
    if (other)
        *other = monomial.other;
    return monomial.fits && is_near(monomial.scale, scale) && monomial.power == power && !other == !monomial.other;
}

static bool is_gelu_tanh_argument(const Match *match, Value *value, const Value *x)
{
    const double scale = 0.7978845608028654, cubic = 0.044715; /* the first is sqrt(2 / pi) */
    Value *sum;
    if (is_monomial(match, value, scale, x, 1, &sum))
        return is_monomial(match, less_constant(match, sum, 1), cubic, x, 2, NULL);
    return is_monomial(match, value, scale, x, 0, &sum) && argument_of(match, sum, OP_ADD) == x &&
           is_monomial(match, input(match, sum->op, 1), cubic, x, 3, NULL);
}

/* What `value` clips to [low, high], in one op or two; or NULL. */
static Value *clipped_to(const Match *match, Value *value, double low, double high)
{
    double least = -INFINITY, most = INFINITY;
    for (int i = 0; i < 2 && value->op && (value = clipped_operand(value->op, &least, &most)); i++) {
        value = without_unit_reshapes(match->arena, value);
        if (least == low && most == high)
            return value;
    }
    return NULL;
}

static bool is_gated(Match *match, Value *root, Value *x)
{
    Value *gate;
    if (is_monomial(match, root, 1.0 / 6, x, 1, &gate))
        return less_constant(match, clipped_to(match, gate, 0, 6), 3) == x &&
               found(match, COMPOSITE_HARD_SWISH, x, NULL, NULL);
    if (!is_monomial(match, root, 0.5, x, 1, &gate))
        return false;
    Value *curve = less_constant(match, gate, 1);
    bool approximate = is_gelu_tanh_argument(match, argument_of(match, curve, OP_TANH), x);
    return (approximate || is_monomial(match, argument_of(match, curve, OP_CHLO_ERF), sqrt(0.5), x, 1, NULL) ||
            is_monomial(match, argument_of(match, gate, OP_CHLO_ERFC), -sqrt(0.5), x, 1, NULL) ||
            is_normal_distribution_gate(match->cx, match->arena, gate, x)) &&
           found(match, COMPOSITE_GELU, x, "approximate", attribute_bool(match->cx, approximate));
}

/* Tries each factor of `value` as the x of x * gate(x). */
static bool has_gated_factor(Match *match, Value *root, const Value *value, int depth)
{
    const Op *op = value->op;
    for (int i = 0; depth > 0 && op && (op->kind == OP_MULTIPLY || op->kind == OP_DIVIDE) && i < 2; i++)
        if (is_gated(match, root, input(match, op, i)) || has_gated_factor(match, root, input(match, op, i), depth - 1))
            return true;
    return false;
}

static bool match_gated(Match *match, Op *op)
{
    return has_gated_factor(match, op_result(op), op_result(op), MOST_FACTOR_DEPTH - 1);
}

/* x, if `value` is select(x > 0, ..., ...) in any spelling. Which side takes zero makes no difference to its users. */
static Value *split_at_zero(const Match *match, const Value *value, Value **positive, Value **negative)
{
    const Op *select = defined_by(value, OP_SELECT);
    const Op *test = select ? defined_by(input(match, select, 0), OP_COMPARE) : NULL;
    double limit;
    if (!test || !known_float(op_operand(test, 1), &limit) || limit != 0)
        return NULL;
    char direction = op_string(test, "comparison_direction")[0];
    *positive = input(match, select, direction == 'G' ? 1 : 2);
    *negative = input(match, select, direction == 'G' ? 2 : 1);
    return direction == 'G' || direction == 'L' ? input(match, test, 0) : NULL;
}

static bool match_rectifier(Match *match, Op *op)
{
    Value *positive, *negative, *x = split_at_zero(match, op_result(op), &positive, &negative);
    if (!x || positive != x)
        return false;
    Value *exponent = argument_of(match, negative, OP_EXPONENTIAL_MINUS_ONE);
    if (exponent) { /* JAX keeps large numbers from the exponential */

        bool is_x = exponent == x || (split_at_zero(match, exponent, &positive, &negative) == x && negative == x &&
                                      known_to_be(positive, 0));
        return is_x && found(match, COMPOSITE_ELU, x, NULL, NULL);
    }
    const Op *product = defined_by(negative, OP_MULTIPLY);
    if (!product || (input(match, product, 0) != x && input(match, product, 1) != x))
        return false;
    Value *slopes = op_operand(product, input(match, product, 0) == x);
    double alpha;
    if (known_float(slopes, &alpha))
        return found(match, COMPOSITE_LEAKY_RELU, x, "alpha", attribute_float(match->cx, x->type->element, alpha));
    match->second = per_feature_source(match->arena, slopes);
    return match->second && slopes->type == x->type && found(match, COMPOSITE_PRELU, x, NULL, NULL);
}

/* The reduction or reduce_window that `value` is, if it is a plain sum or maximum. */
static Op *plain_fold(const Value *value, OpKind kind, OpKind combiner)
{
    Op *op = value ? defined_by(value, (int)kind) : NULL;
    double initial;
    return op && op->results.count == 1 && op_operand(op, 0)->type->element == value->type->element &&
                   combiner_kind(op_body(op, 0)) == combiner && known_float(op_operand(op, 1), &initial) &&
                   initial == (combiner == OP_ADD ? 0 : -INFINITY)
               ? op
               : NULL;
}

static bool match_mean(Match *match, Op *op)
{
    double number;
    if (!known_float(op_operand(op, 1), &number))
        return false;
    double count = op->kind == OP_DIVIDE ? number : 1 / number;
    const Op *sum = plain_fold(input(match, op, 0), OP_REDUCE, OP_ADD);
    if (sum) {
        Dims sizes = dims_pick(match->arena, value_shape(op_operand(sum, 0)), op_dims(sum, "dimensions"));
        return is_near(count, (double)dims_product(sizes)) &&
               found(match, COMPOSITE_MEAN, op_operand(sum, 0), "dimensions", op_attribute(sum, "dimensions"));
    }
    if (!(sum = plain_fold(input(match, op, 0), OP_REDUCE_WINDOW, OP_ADD)) ||
        op_result(sum)->type != op_result(op)->type)
        return false;
    Window window = op_window(match->arena, sum);
    if (!is_near(count, (double)dims_product(window.sizes)) || !dims_all(window.low, 0) || !dims_all(window.high, 0) ||
        !dims_all(window.base_dilations, 1) || !dims_all(window.window_dilations, 1))
        return false;
    found(match, COMPOSITE_AVERAGE_POOL, op_operand(sum, 0), "window_strides",
          attribute_dims(match->cx, window.strides));
    match->attributes = attribute_with_field(match->cx, match->attributes, "window_dimensions",
                                             attribute_dims(match->cx, window.sizes));
    return true;
}

/* What a broadcast repeats along just one axis, which `axis` receives as a place among the long ones; or NULL. */
static Value *repeated_along(const Match *match, Value *value, int *axis)
{
    const Op *op = defined_by(value, OP_BROADCAST_IN_DIM);
    if (!op)
        return NULL;
    Dims kept = dims_pick(match->arena, op_dims(op, "broadcast_dimensions"),
                          long_axes(match->arena, value_shape(op_operand(op, 0))));
    Dims all = long_axes(match->arena, value_shape(value));
    *axis = 0;
    while (*axis < kept.count && *axis < all.count && kept.at[*axis] == all.at[*axis])
        ++*axis;
    return kept.count == all.count - 1 && dims_ascend(kept) ? input(match, op, 0) : NULL;
}

/* What `value` reduces along that axis, or NULL. */
static Value *reduced_along(const Match *match, const Value *value, OpKind combiner, int axis)
{
    const Op *op = plain_fold(value, OP_REDUCE, combiner);
    Dims all = op ? long_axes(match->arena, value_shape(op_operand(op, 0))) : NO_DIMS;
    return axis < all.count && dims_equal(op_dims(op, "dimensions"), DIMS(all.at[axis])) ? input(match, op, 0) : NULL;
}

static bool match_softmax(Match *match, Op *op)
{
    bool logarithmic = op->kind == OP_SUBTRACT;
    int axis, shifted_axis;
    Value *total = repeated_along(match, input(match, op, 1), &axis), *numerator = input(match, op, 0);
    if (!total)
        return false;
    Value *powers = reduced_along(match, logarithmic ? argument_of(match, total, OP_LOG) : total, OP_ADD, axis);
    Value *shifted = argument_of(match, powers, OP_EXPONENTIAL), *x = argument_of(match, shifted, OP_SUBTRACT);
    if (!x || numerator != (logarithmic ? shifted : powers))
        return false;
    Value *largest = repeated_along(match, input(match, shifted->op, 1), &shifted_axis);
    if (!largest || shifted_axis != axis || reduced_along(match, largest, OP_MAXIMUM, axis) != x)
        return false;
    return found(match, logarithmic ? COMPOSITE_LOG_SOFTMAX : COMPOSITE_SOFTMAX, x, "axis",
                 attribute_i64(match->cx, long_axes(match->arena, value_shape(x)).at[axis]));
}

/* Copies what lies between the composite's operands and `value`. The matchers have bounded its depth. */
static Value *copy_pattern(Builder *builder, Value *value, Map *copies)
{
    if (!map_get(copies, value)) {
        Values inputs = values_join(builder, value->op->operands, op_captures(builder->scratch, value->op));
        for (int i = 0; i < inputs.count; i++)
            copy_pattern(builder, inputs.at[i], copies);
        builder_insert(builder, op_clone(builder->cx, value->op, builder->scratch, copies));
    }
    return map_get(copies, value);
}

static Value *wrap_in_composite(Editor *editor, Builder *builder, const Match *match, Value *root)
{
    Context *cx = editor->cx;
    Values operands = {(Value *[]){match->x, match->second}, match->second ? 2 : 1};
    Op *function = add_function(editor, match->name, builder->loc);
    Builder body = {cx, builder->scratch, .loc = builder->loc};
    body.block = build_block(&body, function, 0, values_types(builder->scratch, operands));
    Map copies = {0};
    for (int i = 0; i < operands.count; i++)
        map_put(builder->scratch, &copies, operands.at[i], body.block->arguments.at[i]);
    build_op(&body, OP_FUNC_RETURN, VALUES(copy_pattern(&body, root, &copies)), NO_TYPES, NULL, 0);
    function_update_type(editor, function);
    return build_composite(builder, match->name, op_string(function, "sym_name"), operands, root->type,
                           match->attributes);
}

static Value *raise_pattern(Rewriter *rewriter, Op *op)
{
    static const struct {
        int kind;
        bool (*matches)(Match *match, Op *op);
    } MATCHERS[] = {
        {OP_DIVIDE, match_softmax},   {OP_SUBTRACT, match_softmax}, {OP_DIVIDE, match_mean},
        {OP_MULTIPLY, match_mean},    {OP_DIVIDE, match_gated},     {OP_MULTIPLY, match_gated},
        {OP_SELECT, match_rectifier},
    };
    Builder *builder = &rewriter->builder;
    for (int i = 0; i < COUNT_OF(MATCHERS); i++) {
        Match match = {builder->cx, builder->scratch};
        if (op->kind == MATCHERS[i].kind && op_is_plain(op) && type_is_float(op_result(op)->type) &&
            !is_in_scalar_body(op) && MATCHERS[i].matches(&match, op))
            return wrap_in_composite(rewriter->user, builder, &match, op_result(op));
    }
    return NULL;
}

/* JAX writes 1 / (1 + exp(-x)). */
static Value *raise_logistic(Rewriter *rewriter, Op *op)
{
    Match match = {rewriter->builder.cx, rewriter->builder.scratch};
    Value *negated = argument_of(&match, less_constant(&match, input(&match, op, 1), 1), OP_EXPONENTIAL);
    Value *x = argument_of(&match, negated, OP_NEGATE);
    if (!x || !known_to_be(op_operand(op, 0), 1))
        return NULL;
    return build_reshape(&rewriter->builder, build_unary(&rewriter->builder, OP_LOGISTIC, x),
                         value_shape(op_result(op)));
}

/* Keras writes a PReLU as relu(x) + -slopes * relu(-x). */
static Value *join_rectified_halves(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Match match = {builder->cx, builder->scratch};
    Value *x = clipped_to(&match, op_operand(op, 0), 0, INFINITY);
    const Op *product = defined_by(op_operand(op, 1), OP_MULTIPLY);
    if (!x || !product || x->type != op_result(op)->type || !per_feature_source(match.arena, op_operand(product, 1)) ||
        argument_of(&match, clipped_to(&match, op_operand(product, 0), 0, INFINITY), OP_NEGATE) != x)
        return NULL;
    Value *slopes = build_unary(builder, OP_NEGATE, build_per_feature(builder, op_operand(product, 1)));
    slopes = build_broadcast(builder, slopes, value_shape(x), DIMS(value_rank(x) - 1));
    return build_select(builder, build_compare(builder, "GT", x, build_splat(builder, x->type, 0)), x,
                        build_binary(builder, OP_MULTIPLY, x, slopes));
}

Status raise_composites(Editor *editor, Op *function)
{
    static const Pattern patterns[] = {{ANY_OP, .rewrite = fold_weights},
                                       {OP_ADD, join_rectified_halves},
                                       {OP_DIVIDE, raise_logistic},
                                       {ANY_OP, raise_pattern}};
    return apply_patterns(editor->cx, function, patterns, COUNT_OF(patterns), editor);
}
