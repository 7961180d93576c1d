/* The bodies of reductions, sorts and scatters, which compute on scalars. */
#include "pass/lower/lowering.h"

bool is_in_scalar_body(const Op *op)
{
    for (const Op *outer = op_parent(op); outer && outer->kind != OP_FUNC; outer = op_parent(outer))
        if (!op_is_control_flow(outer))
            return true;
    return false;
}

bool is_elementwise_on_scalars(const Block *body)
{
    for (const Op *op = body->first; op != body->last; op = op->next) {
        if (!(op_maps_elements(op) || op->traits & TRAIT_CONSTANT) || value_rank(op_result(op)) != 0)
            return false;
    }
    return true;
}

Values build_mapped(Builder *builder, const Block *body, Values arguments)
{
    Dims shape = value_shape(arguments.at[0]);
    Map widened = {0};
    for (int i = 0; i < arguments.count; i++)
        map_put(builder->scratch, &widened, body->arguments.at[i], arguments.at[i]);
    for (const Op *op = body->first;; op = op->next) {
        Values operands = values_new(builder, op->operands.count);
        for (int i = 0; i < operands.count; i++) {
            Value *known = map_get(&widened, op_operand(op, i));
            operands.at[i] = build_broadcast(builder, known ? known : op_operand(op, i), shape,
                                             dims_range(builder->scratch, 0, known ? value_rank(known) : 0));
        }
        if (op == body->last)
            return operands;
        const Type *type = type_tensor(builder->cx, operands.count ? shape : NO_DIMS, op_result(op)->type->element);
        map_put(builder->scratch, &widened, op_result(op),
                build_value(builder, op->kind, operands, type, op->attributes));
    }
}

Values build_sort_by_first(Builder *builder, Values operands, int axis, const char *direction)
{
    Op *sort = build_sort(builder, operands, axis);
    Builder comparator = builder_at_end(builder, op_body(sort, 0));
    Values pair = comparator.block->arguments;
    Value *comes_first = build_compare(&comparator, direction, pair.at[0], pair.at[1]);
    /* A sort needs an order in which NaN has a place. */
    if (type_is_float(operands.at[0]->type))
        op_set_attribute(builder->cx, comes_first->op, "compare_type",
                         attribute_enum(builder->cx, "stablehlo.comparison_type", "TOTALORDER"));
    build_return(&comparator, VALUES(comes_first));
    return sort->results;
}
