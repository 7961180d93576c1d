/* Custom calls and Shardy ops that only annotate a value, or that stand for ops we have. Nothing has verified a call,
 * so one that does not look right is left alone, to be refused later. */
#include <string.h>

#include "ir/symbol.h"
#include "pass/lower/chlo.h"

static const char *target_of(const Op *op)
{
    return op->kind == OP_CUSTOM_CALL ? op_string(op, "call_target_name") : op->name;
}

static bool drop_annotation(Rewriter *rewriter, Op *op, OpKind unused)
{
    (void)unused;
    if (op->results.count > op->operands.count)
        return false;
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->type != op_operand(op, i)->type)
            return false;
    rewriter_replace(rewriter, op, values_range(op->operands, 0, op->results.count));
    return true;
}

/* Its contents are unspecified. */
static bool allocate_zeros(Rewriter *rewriter, Op *op, OpKind unused)
{
    (void)unused;
    if (op->results.count != 1 || !type_is_static(op_result(op)->type))
        return false;
    rewriter_replace(rewriter, op, VALUES(build_splat(&rewriter->builder, op_result(op)->type, 0)));
    return true;
}

static bool restore_unary(Rewriter *rewriter, Op *op, OpKind kind)
{
    if (op->operands.count != 1 || op->results.count != 1)
        return false;
    const Type *type = op_result(op)->type;
    if (type != op_operand(op, 0)->type || type->kind != TYPE_TENSOR || !(type_is_float(type) || type_is_complex(type)))
        return false;
    rewriter_replace(rewriter, op, VALUES(build_value(&rewriter->builder, kind, op->operands, type, NULL)));
    return true;
}

/* Whether `part` is a tensor shaped like `whole`, but for no more than `count` entries along `axis`. */
static bool is_prefix_shape(const Type *part, const Type *whole, int64_t axis, int64_t count)
{
    if (part->kind != TYPE_TENSOR || whole->kind != TYPE_TENSOR || part->shape.count != whole->shape.count ||
        axis < 0 || axis >= whole->shape.count)
        return false;
    for (int i = 0; i < whole->shape.count; i++)
        if (part->shape.at[i] != (i == axis ? count : whole->shape.at[i]))
            return false;
    return count >= 0 && (whole->shape.at[axis] == DYNAMIC || count <= whole->shape.at[axis]);
}

static bool sort_for_top_k(Rewriter *rewriter, Op *op, OpKind unused)
{
    (void)unused;
    Builder *builder = &rewriter->builder;
    const Attribute *options = op_attribute(op, "mhlo.attributes");
    if (op->operands.count != 1 || op->results.count != 2)
        return false;
    const Type *input = op_operand(op, 0)->type;
    Types results = values_types(builder->scratch, op->results);
    int64_t k = attribute_field_integer(options, "k", -1), axis = input->shape.count - 1;
    if (!is_prefix_shape(results.at[0], input, axis, k) || !is_prefix_shape(results.at[1], input, axis, k) ||
        results.at[0]->element != input->element || !type_is_integer(results.at[1]) || type_is_complex(input))
        return false;
    replace_by_top_k(rewriter, op, k, attribute_field_integer(options, "largest", true));
    return true;
}

static const Attribute *comparator_for(Builder *builder, const Op *op, Values inputs)
{
    Context *cx = builder->cx;
    const Attribute *called = op_attribute(op, "called_computations");
    if (!called || called->kind != ATTRIBUTE_LIST || called->count != 1 || called->items[0]->kind != ATTRIBUTE_SYMBOL)
        return NULL;
    Types pairs = {NEW_ARRAY(builder->scratch, const Type *, 2 * inputs.count), 2 * inputs.count};
    for (int i = 0; i < pairs.count; i++)
        pairs.at[i] = type_scalar(cx, inputs.at[i / 2]->type->element);
    const Type *wanted = type_function(cx, pairs, TYPES(type_scalar(cx, type_bool(cx))));
    const Op *function = symbol_find(op, called->items[0]->name);
    bool fits = function && function->kind == OP_FUNC && op_attribute(function, "function_type")->type == wanted;
    return fits ? called->items[0] : NULL;
}

/* The exact answer meets any recall target. The operands are the inputs, then their initial values. */
static bool sort_for_approximate_top_k(Rewriter *rewriter, Op *op, OpKind unused)
{
    (void)unused;
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    int64_t axis = attribute_field_integer(op_attribute(op, "mhlo.backend_config"), "reduction_dim", -1);
    if (!op->results.count || op->operands.count != 2 * op->results.count || axis < 0 ||
        axis >= value_rank(op_result(op)))
        return false;
    Values inputs = values_range(op->operands, 0, op->results.count);
    int64_t count = value_shape(op_result(op)).at[axis];
    for (int i = 0; i < inputs.count; i++)
        if (!is_prefix_shape(op->results.at[i]->type, inputs.at[i]->type, axis, count) ||
            !dims_equal(value_shape(inputs.at[i]), value_shape(inputs.at[0])) ||
            op->results.at[i]->type->element != inputs.at[i]->type->element)
            return false;
    const Attribute *callee = comparator_for(builder, op, inputs);
    if (!callee)
        return false;

    Op *sort = build_sort(builder, inputs, (int)axis);
    Builder body = builder_at_end(builder, op_body(sort, 0));
    Value *comes_first = build_value(&body, OP_CALL, body.block->arguments, type_scalar(cx, type_bool(cx)),
                                     attribute_dictionary(cx, FIELDS({"callee", callee})));
    build_return(&body, VALUES(comes_first));
    Values results = values_new(builder, inputs.count);
    for (int i = 0; i < results.count; i++)
        results.at[i] = build_prefix(builder, sort->results.at[i], (int)axis, count);
    rewriter_replace(rewriter, op, results);
    return true;
}

typedef struct {
    const char *name;
    bool (*lower)(Rewriter *rewriter, Op *op, OpKind kind);
    OpKind kind;
} KnownTarget;

static const KnownTarget known_targets[] = {
    {"AllocateBuffer", allocate_zeros},
    {"ApproxTopK", sort_for_approximate_top_k},
    {"LayoutConstraint", drop_annotation},
    {"MoveToDevice", drop_annotation},
    {"MoveToHost", drop_annotation},
    {"Sharding", drop_annotation},
    {"annotate_device_placement", drop_annotation},
    {"mhlo.acos", restore_unary, OP_CHLO_ACOS},
    {"mhlo.acosh", restore_unary, OP_CHLO_ACOSH},
    {"mhlo.asin", restore_unary, OP_CHLO_ASIN},
    {"mhlo.asinh", restore_unary, OP_CHLO_ASINH},
    {"mhlo.atanh", restore_unary, OP_CHLO_ATANH},
    {"mhlo.cosh", restore_unary, OP_CHLO_COSH},
    {"mhlo.erf", restore_unary, OP_CHLO_ERF},
    {"mhlo.sinh", restore_unary, OP_CHLO_SINH},
    {"mhlo.tan", restore_unary, OP_TAN},
    {"mhlo.topk", sort_for_top_k},
    {"sdy.reshard", drop_annotation},
    {"sdy.sharding_constraint", drop_annotation},
    {"xla.sdy.FuncResultSharding", drop_annotation},
    {"xla.sdy.PropagationBarrier", drop_annotation},
    {"xla.sdy.ShardingGroup", drop_annotation},
};

static const KnownTarget *known_target(const Op *op)
{
    if (op->kind != OP_CUSTOM_CALL && op->kind != OP_SDY_RESHARD && op->kind != OP_SDY_SHARDING_CONSTRAINT)
        return NULL;
    for (int i = 0; i < COUNT_OF(known_targets); i++)
        if (strcmp(known_targets[i].name, target_of(op)) == 0)
            return &known_targets[i];
    return NULL;
}

static bool is_known(const Op *op)
{
    return known_target(op) != NULL;
}

static bool lower_known(Rewriter *rewriter, Op *op)
{
    const KnownTarget *target = known_target(op);
    return target && target->lower(rewriter, op, target->kind);
}

Status legalize_custom_calls(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {ANY_OP, .rewrite = lower_known};
    (void)options;
    return op_holds(module, is_known) ? apply_patterns(cx, module, &pattern, 1, NULL) : STATUS_OK;
}
