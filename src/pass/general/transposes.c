/* Pushes transposes towards the results, in one sweep, so that they meet and cancel.
 *
 * By default this moves only what TensorFlow's pass of the same name moves. The option "all" moves every transpose
 * that it can, and simplifies afterwards. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/general/fold.h"
#include "pass/general/rules.h"
#include "pass/pass.h"

/* The attributes that depend on the order of an op's axes. */
typedef struct {
    OpKind kind;
    const char *names_axes;
    const char *per_axis[4];
} AxisAttributes;

static const AxisAttributes AXIS_ATTRIBUTES[] = {
    {OP_CONCATENATE, "dimension"},
    {OP_PAD, NULL, {"edge_padding_low", "edge_padding_high", "interior_padding"}},
    {OP_REDUCE, "dimensions"},
    {OP_REDUCE_WINDOW, NULL, {"window_dimensions", "window_strides", "base_dilations", "window_dilations"}},
    {OP_REVERSE, "dimensions"},
    {OP_SELECT_AND_SCATTER, NULL, {"window_dimensions", "window_strides"}},
    {OP_SLICE, NULL, {"start_indices", "limit_indices", "strides"}},
};

static const AxisAttributes *axis_attributes(const Op *op)
{
    static const AxisAttributes NONE = {0};
    for (int i = 0; i < COUNT_OF(AXIS_ATTRIBUTES); i++)
        if ((int)AXIS_ATTRIBUTES[i].kind == op->kind)
            return &AXIS_ATTRIBUTES[i];
    return op_maps_elements(op) ? &NONE : NULL;
}

/* Empty for a value that is no transpose. */
static Dims permutation_of(const Value *value)
{
    const Op *transpose = defined_by(value, OP_TRANSPOSE);
    return transpose && op_is_plain(transpose) ? op_dims(transpose, "permutation") : NO_DIMS;
}

static Dims channels_first_permutation(const Op *op)
{
    Dims permutation = permutation_of(op_operand(op, 0));
    if (!dims_equal(permutation, DIMS(0, 3, 1, 2)) || op->operands.count != 2)
        return NO_DIMS;
    const Op *broadcast = defined_by(op_operand(op, 1), OP_BROADCAST_IN_DIM);
    bool adds_bias = op->kind == OP_ADD && value_constant(broadcast ? op_operand(broadcast, 0) : op_operand(op, 1));
    bool pools =
        op->kind == OP_REDUCE_WINDOW && combiner_kind(op_body(op, 0)) == OP_MAXIMUM && !op_attribute(op, "padding");
    return adds_bias || pools || op->kind == OP_MAXIMUM ? permutation : NO_DIMS;
}

static bool transposes_freely(const Value *value)
{
    return value_rank(value) == 0 || defined_by(value, OP_BROADCAST_IN_DIM) || defined_by(value, OP_IOTA) ||
           known_splat(value) || (known_elements(value) && type_element_count(value->type) <= FOLD_WORK_PER_OP);
}

/* The order in which a window is scanned settles its ties. */
static bool keeps_window_order(const Op *op, Dims permutation)
{
    Dims window = op_dims(op, "window_dimensions");
    int64_t previous = -1;
    for (int i = 0; i < window.count; i++) {
        if (window.at[i] > 1 && permutation.at[i] < previous)
            return false;
        previous = window.at[i] > 1 ? permutation.at[i] : previous;
    }
    return true;
}

/* The permutation that all the operands have, or can be given for nothing. */
static Dims shared_permutation(const Op *op)
{
    Dims shared = NO_DIMS;
    for (int i = 0; i < op->operands.count; i++) {
        Dims permutation = permutation_of(op_operand(op, i));
        /* A product writes its result in any order for nothing. */
        if (permutation.count && defined_by(op_operand(op_operand(op, i)->op, 0), OP_DOT_GENERAL))
            return NO_DIMS;
        if (permutation.count ? shared.count && !dims_equal(shared, permutation)
                              : !transposes_freely(op_operand(op, i)))
            return NO_DIMS;
        shared = permutation.count ? permutation : shared;
    }
    return shared.count && keeps_window_order(op, shared) ? shared : NO_DIMS;
}

static void permute_attributes(Builder *builder, Op *op, Dims permutation, Dims inverse)
{
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    const AxisAttributes *names = axis_attributes(op);
    const Attribute *axes = names->names_axes ? op_attribute(op, names->names_axes) : NULL;
    if (axes)
        op_set_attribute(cx, op, names->names_axes,
                         axes->kind == ATTRIBUTE_INTEGER
                             ? attribute_i64(cx, permutation.at[axes->integer])
                             : attribute_dims(cx, dims_pick(arena, permutation, axes->numbers)));
    for (int i = 0; i < COUNT_OF(names->per_axis) && names->per_axis[i]; i++) {
        Dims list = op_dims(op, names->per_axis[i]);
        if (list.count)
            op_set_attribute(cx, op, names->per_axis[i], attribute_dims(cx, dims_pick(arena, list, inverse)));
    }

    bool windowed = op->kind == OP_REDUCE_WINDOW || op->kind == OP_SELECT_AND_SCATTER;
    if (!windowed || !op_attribute(op, "padding"))
        return;
    Window window = op_window(arena, op);
    int64_t pairs[MAX_RANK][2];
    for (int i = 0; i < inverse.count; i++) {
        pairs[i][0] = window.low.at[inverse.at[i]];
        pairs[i][1] = window.high.at[inverse.at[i]];
    }
    const Type *type = type_tensor(cx, DIMS(inverse.count, 2), type_i64(cx));
    op_set_attribute(cx, op, "padding", attribute_dense(cx, type, pairs));
}

/* What is left of a permutation after a reduction. */
static Dims surviving_permutation(Arena *arena, Dims permutation, Dims reduced)
{
    Dims sources = dims_pick(arena, permutation, dims_complement(arena, permutation.count, reduced));
    Dims ranks = dims_new(arena, sources.count);
    for (int i = 0; i < sources.count; i++)
        for (int j = 0; j < sources.count; j++)
            ranks.at[i] += sources.at[j] < sources.at[i];
    return ranks;
}

static void move_past(Builder *builder, Op *op, Dims permutation)
{
    Arena *arena = builder->scratch;
    Dims inverse = dims_inverse(arena, permutation);
    Dims after =
        op->kind == OP_REDUCE ? surviving_permutation(arena, permutation, op_dims(op, "dimensions")) : permutation;
    builder_move_before(builder, op);
    for (int i = 0; i < op->operands.count; i++) {
        Value *x = op_operand(op, i);
        if (dims_equal(permutation_of(x), permutation))
            op_set_operand(op, i, op_operand(x->op, 0));
        else if (value_rank(x) > 0)
            op_set_operand(op, i, build_transpose(builder, x, inverse));
    }
    permute_attributes(builder, op, permutation, inverse);

    builder->before = op->next;
    for (int i = 0; i < op->results.count && !dims_is_identity(after); i++) {
        Value *result = op->results.at[i];
        Dims shape = dims_pick(arena, value_shape(result), dims_inverse(arena, after));
        result->type = type_tensor(builder->cx, shape, result->type->element);
        Value *restored = build_transpose(builder, result, after);
        value_replace_uses_except(result, restored, restored->op);
    }
}

/* A product can read its operand in any order, as long as the free axes keep theirs. */
static bool absorb_into_dot(Builder *builder, Op *dot, int side)
{
    static const char *const FIELD_NAMES[2][2] = {{"lhs_batching_dimensions", "lhs_contracting_dimensions"},
                                                  {"rhs_batching_dimensions", "rhs_contracting_dimensions"}};
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    Dims permutation = permutation_of(op_operand(dot, side));
    if (!permutation.count)
        return false;
    DotDimensions axes = dot_dimensions(arena, dot);
    if (!dims_ascend(dims_pick(arena, permutation, side ? axes.rhs_free : axes.lhs_free)))
        return false;
    const Attribute *numbers = op_attribute(dot, "dot_dimension_numbers");
    for (int i = 0; i < 2; i++) {
        Dims list = attribute_field_dims(numbers, FIELD_NAMES[side][i]);
        if (list.count)
            numbers = attribute_with_field(cx, numbers, FIELD_NAMES[side][i],
                                           attribute_dims(cx, dims_pick(arena, permutation, list)));
    }
    op_set_attribute(cx, dot, "dot_dimension_numbers", numbers);
    op_set_operand(dot, side, op_operand(op_operand(dot, side)->op, 0));
    return true;
}

typedef struct {
    Builder builder;
    bool all, changed;
} Deferral;

static Status defer_at(void *user, Op *op)
{
    Deferral *deferral = user;
    if (op->kind == OP_TRANSPOSE && deferral->all && op_is_plain(op) && permutation_of(op_operand(op, 0)).count) {
        builder_move_before(&deferral->builder, op);
        value_replace_uses(op_result(op), merge_transposes(&deferral->builder, op));
        deferral->changed = true;
    } else if (op->kind == OP_DOT_GENERAL && deferral->all) {
        for (int side = 0; side < 2; side++)
            deferral->changed |= absorb_into_dot(&deferral->builder, op, side);
    } else if (axis_attributes(op) && op_is_plain(op)) {
        Dims permutation = deferral->all ? shared_permutation(op) : channels_first_permutation(op);
        if (permutation.count)
            move_past(&deferral->builder, op, permutation);
        deferral->changed |= permutation.count > 0;
    }
    return STATUS_OK;
}

Status defer_transposes(Context *cx, Op *module, const char *options)
{
    Deferral deferral = {{cx, arena_new(cx->heap)}, pass_flag(options, "all", false)};
    op_walk(module, defer_at, &deferral);
    arena_free(deferral.builder.scratch);
    if (!deferral.changed)
        return STATUS_OK;
    return deferral.all ? canonicalize_module(cx, module, options) : eliminate_dead_code(cx, module, "");
}
