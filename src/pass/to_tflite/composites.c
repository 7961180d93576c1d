/* The composites that general/composites.h names. One that LiteRT's op does not fit is replaced by its decomposition. A
 * model may bring composites of these names itself, so nothing about their shapes is taken on trust. */
#include <string.h>

#include "ir/symbol.h"
#include "pass/to_tflite/legalize.h"

typedef struct {
    Builder *builder;
    const Op *op;
    Value *x;
    const Attribute *options;
    OpKind kind;
} Raised;

static const Attribute *flag_option(const Raised *raised, const char *name)
{
    return attribute_bool(raised->builder->cx, attribute_field_integer(raised->options, name, 0) != 0);
}

static const Attribute *float_option(const Raised *raised, const char *name)
{
    Context *cx = raised->builder->cx;
    const Attribute *given = attribute_field(raised->options, name);
    return attribute_float(cx, type_f32(cx),
                           given && given->kind == ATTRIBUTE_FLOAT ? attribute_float_value(given) : 1);
}

static Value *translate_activation(const Raised *raised)
{
    Builder *builder = raised->builder;
    const Attribute *options =
        raised->kind == OP_TFL_GELU
            ? attribute_dictionary(builder->cx, FIELDS({"approximate", flag_option(raised, "approximate")}))
        : raised->kind == OP_TFL_LEAKY_RELU
            ? attribute_dictionary(builder->cx, FIELDS({"alpha", float_option(raised, "alpha")}))
            : NULL;
    return build_tfl(builder, raised->kind, VALUES(raised->x), value_shape(raised->x), options);
}

static Value *translate_prelu(const Raised *raised)
{
    Dims shape = value_shape(raised->x);
    Value *slopes = op_operand(raised->op, raised->op->operands.count - 1);
    if (!shape.count || shape.count > 4 || !is_f32(slopes) || last_size(slopes) != last_size(raised->x) ||
        !per_feature_source(raised->builder->scratch, slopes))
        return NULL;
    return build_tfl(raised->builder, raised->kind, VALUES(raised->x, build_per_feature(raised->builder, slopes)),
                     shape, NULL);
}

static Value *translate_softmax(const Raised *raised)
{
    Builder *builder = raised->builder;
    Value *x = raised->x;
    int rank = value_rank(x);
    int64_t axis = attribute_field_integer(raised->options, "axis", rank - 1);
    const Attribute *beta = float_option(raised, "beta");
    if (axis < 0 || axis >= rank || (raised->kind == OP_TFL_LOG_SOFTMAX && attribute_float_value(beta) != 1))
        return NULL;
    Dims parts = around_axis(builder, value_shape(x), (int)axis);
    if (axis != rank - 1 || rank > 4)
        x = build_rearranged(builder, build_reshape(builder, x, parts), DIMS(0, 2, 1),
                             DIMS(parts.at[0], parts.at[2], parts.at[1]));
    Value *result =
        build_tfl(builder, raised->kind, VALUES(x), value_shape(x),
                  raised->kind == OP_TFL_SOFTMAX ? attribute_dictionary(builder->cx, FIELDS({"beta", beta})) : NULL);
    return axis != rank - 1 ? build_rearranged(builder, result, DIMS(0, 2, 1), parts) : result;
}

static Value *translate_mean(const Raised *raised)
{
    Arena *arena = raised->builder->scratch;
    Dims axes = attribute_field_dims(raised->options, "dimensions"), shape = value_shape(raised->x);
    Dims kept = dims_complement(arena, shape.count, axes);
    if (kept.count + axes.count != shape.count ||
        dims_product(dims_pick(arena, shape, kept)) != type_element_count(op_result(raised->op)->type))
        return NULL;
    return build_tfl_reduction(raised->builder, raised->kind, raised->x, axes, op_result(raised->op));
}

static Value *translate_average_pool(const Raised *raised)
{
    Arena *arena = raised->builder->scratch;
    int rank = value_rank(raised->x);
    Dims ones = dims_filled(arena, rank, 1),
         pairs = attribute_integers(arena, attribute_field(raised->options, "padding"));
    Window window = {attribute_field_dims(raised->options, "window_dimensions"),
                     attribute_field_dims(raised->options, "window_strides"),
                     dims_new(arena, rank),
                     dims_new(arena, rank),
                     ones,
                     ones};
    if (window.sizes.count != rank || window.strides.count != rank || (pairs.count && pairs.count != 2 * rank))
        return NULL;
    for (int i = 0; i < rank; i++) {
        window.low.at[i] = pairs.count ? clamp64(pairs.at[i + i], INT32_MIN, INT32_MAX) : 0;
        window.high.at[i] = pairs.count ? clamp64(pairs.at[i + i + 1], INT32_MIN, INT32_MAX) : 0;
        if (min64(window.sizes.at[i], window.strides.at[i]) < 1 ||
            max64(window.sizes.at[i], window.strides.at[i]) > INT32_MAX ||
            window.sizes.at[i] > value_shape(raised->x).at[i] + window.low.at[i] + window.high.at[i])
            return NULL;
    }
    return build_average_pool(raised->builder, raised->x, &window);
}

static Value *translate_resize(const Raised *raised)
{
    Builder *builder = raised->builder;
    const char *word = attribute_field_string(raised->options, "method");
    const Attribute *corners = flag_option(raised, "align_corners"),
                    *centers = flag_option(raised, "half_pixel_centers");
    Dims from = value_shape(raised->x), to = value_shape(op_result(raised->op));
    bool is_nearest = strcmp(word, "nearest") == 0;
    if (from.count != 4 || to.count != 4 || (corners->integer && centers->integer) ||
        (!is_nearest && strcmp(word, "bilinear") != 0))
        return NULL;
    return build_tfl(
        builder, is_nearest ? OP_TFL_RESIZE_NEAREST_NEIGHBOR : OP_TFL_RESIZE_BILINEAR,
        VALUES(raised->x, build_indices(builder, DIMS(to.at[1], to.at[2]))),
        DIMS(from.at[0], to.at[1], to.at[2], from.at[3]),
        attribute_dictionary(builder->cx, FIELDS({"align_corners", corners}, {"half_pixel_centers", centers})));
}

static Value *translate_raised(const Raised *raised)
{
    switch (raised->kind) {
    case OP_TFL_AVERAGE_POOL_2D: return translate_average_pool(raised);
    case OP_TFL_LOG_SOFTMAX:
    case OP_TFL_SOFTMAX: return translate_softmax(raised);
    case OP_TFL_MEAN: return translate_mean(raised);
    case OP_TFL_PRELU: return translate_prelu(raised);
    case OP_TFL_RESIZE_BILINEAR: return translate_resize(raised);
    default: return translate_activation(raised);
    }
}

static Value *translate_composite(Builder *builder, Op *op)
{
    OpKind kind = composite_tfl_kind(op);
    const Type *type = op_result(op)->type;
    if (!kind || !op->operands.count || !op_is_plain(op) || !type_is_float(type) || type->element->bits > 32)
        return NULL;
    Value *x = build_convert(builder, op_operand(op, 0), type_f32(builder->cx));
    Value *result = translate_raised(&(Raised){builder, op, x, op_attribute(op, "composite_attributes"), kind});
    if (!result || type_element_count(result->type) != type_element_count(type))
        return NULL;
    return build_convert(builder, build_reshape(builder, result, type->shape), type->element);
}

static bool calls_further(const Op *op)
{
    return op->kind == OP_COMPOSITE || op->kind == OP_CALL;
}

static bool decompose(Rewriter *rewriter, Op *op)
{
    const Op *function = symbol_find(op, op_string(op, "decomposition"));
    if (!function || !has_plain_body(function) || op_holds(function, calls_further))
        return false;
    rewriter_replace(rewriter, op, build_inlined(&rewriter->builder, op_body(function, 0), op->operands));
    return true;
}

const Translation COMPOSITE_TRANSLATIONS[] = {
    {OP_COMPOSITE, ON_ANY, translate_composite},
    {OP_COMPOSITE, ON_ANY, .rewrite = decompose},
    {0},
};
