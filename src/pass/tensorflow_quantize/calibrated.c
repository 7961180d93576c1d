/* From a module whose stats ops hold calibrated ranges to one that computes on integers. */
#include <math.h>

#include "dialect/stablehlo/dimensions.h"
#include "ir/element.h"
#include "pass/lower/quantized.h"
#include "pass/quantize/fuse.h"
#include "pass/tensorflow_quantize/calls.h"
#include "pass/tensorflow_quantize/folding.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

enum { BITS = 8, BIAS_BITS = 32 };

/* Values that hold each other's elements, and so share one range. */
typedef struct Group {
    struct Group *joined; /* NULL for the group that speaks for those joined to it */
    bool calibrated;
    RealRange range;
} Group;

typedef struct {
    Editor *editor;
    Map groups;
    bool per_channel;
} Calibration;

static Group *group_of(Calibration *calibration, const Value *value)
{
    Arena *scratch = calibration->editor->scratch;
    Group *group = map_get(&calibration->groups, value);
    if (!group)
        map_put(scratch, &calibration->groups, value, group = NEW(scratch, Group));
    for (; group->joined; group = group->joined)
        if (group->joined->joined)
            group->joined = group->joined->joined;
    return group;
}

static void widen(Group *group, RealRange range)
{
    group->range = (RealRange){fmin(group->range.low, range.low), fmax(group->range.high, range.high)};
}

/* A constant, which other ops may use too, only lends its range. */
static void join(Calibration *calibration, const Value *operand, const Value *result)
{
    Group *into = group_of(calibration, result), *from = group_of(calibration, operand);
    if (known_elements(operand)) {
        RealRange range = *constant_ranges(calibration->editor->scratch, known_elements(operand), -1);
        if (!result->op->region_count) /* a reduction starts from what no element can pass */
            widen(into, range);
    } else if (into != from) {
        widen(into, from->range);
        into->calibrated |= from->calibrated;
        from->joined = into;
    }
}

/* No result of a lifted function lies past the bounds of its activation, so saturating can do that op's work. */
static RealRange within_activation(const Editor *editor, const Value *value, RealRange range)
{
    const Op *function = value->op && is_lifted_call(value->op)
                             ? function_named_by(editor, op_attribute(value->op, "_entry_function"))
                             : NULL;
    const Op *exit = function ? op_body(function, 0)->last : NULL;
    const Op *last = exit && value->index < exit->operands.count ? op_operand(exit, value->index)->op : NULL;
    double bound;
    if (last && (last->kind == OP_CLAMP || last->kind == OP_MAXIMUM) &&
        known_float(op_operand(last, last->kind == OP_MAXIMUM), &bound))
        range.low = fmax(range.low, bound);
    if (last && last->kind == OP_CLAMP && known_float(op_operand(last, 2), &bound))
        range.high = fmin(range.high, bound);
    return range;
}

static Status gather_range(void *user, Op *op)
{
    Calibration *calibration = user;
    for (int i = op->kind == OP_SELECT; i < scale_keeping_operands(op) && type_is_float(op_result(op)->type); i++)
        join(calibration, op_operand(op, i), op_result(op));
    if (!IS_MARK(op, STATS))
        return STATUS_OK;
    Context *cx = calibration->editor->cx;
    const Attribute *ends = op_attribute(op, "layerStats");
    if (!type_is_float(ends->type) || type_element_count(ends->type) != 2 || !ends->bytes.size)
        return op_error(cx, op, "needs two floats as its 'layerStats'");
    RealRange range = {attribute_float_at(ends, 0), element_float(ends->type, ends->bytes.at, !ends->splat)};
    if (!isfinite(range.low) || !isfinite(range.high) || range.low > range.high)
        return op_error(cx, op, "has the range %g to %g; expected finite ends, in order", range.low, range.high);
    join(calibration, op_operand(op, 0), op_result(op));
    Group *group = group_of(calibration, op_result(op));
    group->calibrated = true;
    widen(group, within_activation(calibration->editor, op_operand(op, 0), range));
    return STATUS_OK;
}

/* "volatile" says that the pair is ours, and goes if nothing comes of it. */
static Value *build_pair(const Calibration *calibration, Op *before, Value *x, const Type *element)
{
    Builder builder = builder_before(calibration->editor, before);
    Value *stored = build_qcast(&builder, NULL, x, element);
    op_set_attribute(builder.cx, stored->op, "volatile", attribute_unit(builder.cx));
    return build_dcast(&builder, NULL, stored);
}

static void cast_operand(const Calibration *calibration, Op *op, int index, const Type *element)
{
    op_set_operand(op, index, build_pair(calibration, op, op_operand(op, index), element));
}

static void cast_result(const Calibration *calibration, Op *op, const Type *element)
{
    Value *real = build_pair(calibration, op->next, op_result(op), element);
    value_replace_uses_except(op_result(op), real, dcast_source(real)->op);
}

static Status cast_activations(void *user, Op *op)
{
    Calibration *calibration = user;
    int count = scale_keeping_operands(op);
    const Group *group = count || IS_MARK(op, STATS) ? group_of(calibration, op_result(op)) : NULL;
    if (!group || !group->calibrated || !op->next)
        return STATUS_OK;
    Value *result = op_result(op);
    const Type *element =
        type_for_range(calibration->editor->cx, ACTIVATION_FORMAT(BITS), result->type->element, group->range);
    if (!count) {
        value_replace_uses(result, build_pair(calibration, op, op_operand(op, 0), element));
        op_erase(op);
        return STATUS_OK;
    }
    for (int i = op->kind == OP_SELECT; i < count; i++)
        if (!dcast_source(op_operand(op, i)) && op_operand(op, i)->type->element == result->type->element)
            cast_operand(calibration, op, i, element);
    if (!value_has_one_use(result) || !IS_MARK(result->uses->user, STATS))
        cast_result(calibration, op, element);
    return STATUS_OK;
}

/* Which arguments of a lifted function its product takes; -1 for none. */
typedef struct {
    const Op *product;
    int input, weights, bias;
    Dims bias_axes; /* where those of the bias lie in the result */
} Roles;

static int argument_index(const Value *value, const Block *body)
{
    return value->block == body ? value->index : -1;
}

static Roles find_roles(Arena *arena, const Block *body)
{
    Roles roles = {body->first, -1, -1, -1};
    while (roles.product && roles.product->kind != OP_DOT_GENERAL && roles.product->kind != OP_CONVOLUTION)
        roles.product = roles.product->next;
    if (!roles.product)
        return roles;
    roles.input = argument_index(op_operand(roles.product, 0), body);
    roles.weights = argument_index(op_operand(roles.product, 1), body);
    FOR_EACH_USE (use, op_result(roles.product)) {
        if (use->user->kind != OP_ADD)
            continue;
        const Value *bias = op_operand(use->user, !use->index);
        bool spread = defined_by(bias, OP_BROADCAST_IN_DIM) || defined_by(bias, OP_DYNAMIC_BROADCAST_IN_DIM);
        roles.bias = argument_index(spread ? op_operand(bias->op, 0) : bias, body);
        roles.bias_axes = spread ? op_dims(bias->op, "broadcast_dimensions") : dims_range(arena, 0, value_rank(bias));
    }
    return roles;
}

/* The axis of the weights that gets a scale for each entry, or -1. */
static int channel_axis(const Calibration *calibration, const Op *call, const Op *product)
{
    Arena *arena = calibration->editor->scratch;
    bool by_default = product->kind == OP_DOT_GENERAL && call_method(call) == METHOD_STATIC_RANGE;
    if (!calibration->per_channel || !(by_default || call_asks_for_channels(call)))
        return -1;
    if (product->kind == OP_CONVOLUTION)
        return (int)convolution_dimensions(arena, product).kernel_output;
    DotDimensions dot = dot_dimensions(arena, product);
    return dot.rhs_free.count == 1 && !dot.rhs_batching.count ? (int)dot.rhs_free.at[0] : -1;
}

static const Attribute *float_constant(const Op *call, int index)
{
    return index >= 0 && type_is_float(op_operand(call, index)->type) ? known_elements(op_operand(call, index)) : NULL;
}

static void cast_weights_and_bias(const Calibration *calibration, Op *call, const Roles *roles)
{
    Context *cx = calibration->editor->cx;
    bool is_static = call_method(call) == METHOD_STATIC_RANGE;
    const Attribute *weights = float_constant(call, roles->weights);
    const Attribute *bias = is_static ? float_constant(call, roles->bias) : NULL;
    const Value *stored = roles->weights < 0 ? NULL : dcast_source(op_operand(call, roles->weights));
    int axis = stored ? stored->type->element->quantization.axis : channel_axis(calibration, call, roles->product);
    int bias_axis = dims_find(roles->bias_axes, product_axis(calibration->editor->scratch, roles->product, axis));
    bool channels_fit =
        !bias || axis < 0 ||
        (bias_axis >= 0 && bias->type->shape.at[bias_axis] == value_shape(op_operand(roles->product, 1)).at[axis]);
    if (weights && type_element_count(weights->type)) {
        cast_operand(calibration, call, roles->weights,
                     type_for_constant(cx, WEIGHT_FORMAT(BITS), weights, channels_fit ? axis : -1));
        stored = dcast_source(op_operand(call, roles->weights));
        channels_fit = true;
    }
    const Value *input = roles->input < 0 ? NULL : dcast_source(op_operand(call, roles->input));
    if (bias && input && stored && channels_fit)
        cast_operand(calibration, call, roles->bias,
                     type_for_bias(cx, input->type, stored->type, BIAS_BITS, bias_axis));
}

static Status cast_constants(void *user, Op *call)
{
    const Calibration *calibration = user;
    const Editor *editor = calibration->editor;
    Op *function;
    if (!is_lifted_call(call) || call_method(call) == METHOD_NONE)
        return STATUS_OK;
    TRY(find_lifted_function(editor, call, &function));
    Roles roles = find_roles(editor->scratch, op_body(function, 0));
    if (roles.product)
        cast_weights_and_bias(calibration, call, &roles);
    for (int i = 0; call_method(call) == METHOD_STATIC_RANGE && i < call->operands.count; i++)
        if (float_constant(call, i))
            cast_operand(calibration, call, i,
                         type_for_constant(editor->cx, ACTIVATION_FORMAT(BITS), float_constant(call, i), -1));
    return STATUS_OK;
}

static Value *adopt_constant(Rewriter *rewriter, Op *op)
{
    const Attribute *dense = known_elements(op_result(op));
    return dense && dense->type->element->kind != TYPE_OPAQUE ? build_constant(&rewriter->builder, dense) : NULL;
}

static Value *drop_idle_pair(Rewriter *rewriter, Op *op)
{
    (void)rewriter;
    const Op *qcast = IS_MARK(op, DCAST) ? op_operand(op, 0)->op : NULL;
    bool idle = IS_MARK(qcast, QCAST) && op_attribute(qcast, "volatile");
    return idle && op_operand(qcast, 0)->type == op_result(op)->type ? op_operand(qcast, 0) : NULL;
}

static Status quantize_from_ranges(Editor *editor)
{
    Context *cx = editor->cx;
    Op *module = editor->module;
    Calibration calibration = {editor,
                               .per_channel = pass_flag(editor->options, "enable-per-channel-quantized-weight", true)};
    TRY(apply_patterns(cx, module, &(Pattern){OP_TF_CONST, adopt_constant}, 1, NULL));
    TRY(op_walk(module, gather_range, &calibration));
    TRY(op_walk(module, cast_activations, &calibration));
    TRY(op_walk(module, cast_constants, &calibration));
    TRY(quantize_lifted_calls(editor, pass_flag(editor->options, "merge-fusion-with-dequantize", false)));
    TRY(apply_patterns(cx, module, &(Pattern){ANY_OP, drop_idle_pair}, 1, NULL));
    TRY(lower_quantization_marks(cx, module));
    TRY(store_quantized_constants(cx, module));
    hoist_constants(cx, module);
    return STATUS_OK;
}

Status quantize_calibrated(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, quantize_from_ranges);
}
