/* What the code generator can do with each op. */
#include "codegen/plan/fusion.h"
#include "dialect/stablehlo/routine.h"
#include "ir/symbol.h"

/* Whether generated code can compute with the element type. It can move any. */
static bool type_is_native(const Type *type)
{
    const Type *element = type_element(type);
    return element->kind == TYPE_FLOAT ? element->bits % 16 == 0 : type_is_bool(element) || type_is_integer(element);
}

static bool all_types(const Op *op, bool (*holds)(const Type *))
{
    for (int i = 0; i < op->operands.count; i++)
        if (!holds(op_operand(op, i)->type))
            return false;
    for (int i = 0; i < op->results.count; i++)
        if (!holds(op->results.at[i]->type))
            return false;
    return true;
}

static bool is_movable(const Type *type)
{
    return !type_is_complex(type);
}

bool reinterprets_memory(const Op *op)
{
    return op->kind == OP_BITCAST_CONVERT && value_rank(op_result(op)) != value_rank(op_operand(op, 0));
}

/* Reducers and comparators become terms, which have no control flow and no memory, and are walked by recursion. */
static bool has_plain_bodies(const Op *op)
{
    enum { MOST_OPS = 2000 };
    for (int i = 0, count = 0; i < op->region_count; i++)
        FOR_EACH_OP (inner, op_body(op, i))
            if (inner->kind != OP_RETURN &&
                (++count > MOST_OPS || op_role(inner) > ROLE_ELEMENT || reinterprets_memory(inner)))
                return false;
    return true;
}

static Role moving(const Op *op, Role role)
{
    return all_types(op, is_movable) && has_plain_bodies(op) ? role : ROLE_HOST;
}

static Role computing(const Op *op, Role role)
{
    return all_types(op, type_is_native) && has_plain_bodies(op) ? role : ROLE_HOST;
}

static Role bitcast_role(const Op *op)
{
    int from = op_operand(op, 0)->type->element->bits, to = op_result(op)->type->element->bits;
    return from == to || (from % 8 == 0 && to % 8 == 0) ? moving(op, ROLE_ELEMENT) : ROLE_HOST;
}

const Op *compiled_callee(const Op *op)
{
    const Op *callee = op->kind == OP_CALL ? symbol_find(op, op_string(op, "callee")) : NULL;
    bool has_one_block = callee && op_body(callee, 0) && op_body(callee, 0)->last->kind == OP_FUNC_RETURN;
    return has_one_block && op_attribute(callee, "no_inline") ? callee : NULL;
}

Role op_role(const Op *op)
{
    switch (op->kind) {
    case OP_CONSTANT: return ROLE_CONSTANT;
    case OP_IOTA: return computing(op, ROLE_VIEW);
    case OP_BROADCAST_IN_DIM:
    case OP_DYNAMIC_SLICE:
    case OP_RESHAPE:
    case OP_REVERSE:
    case OP_SLICE:
    case OP_TRANSPOSE: return moving(op, ROLE_VIEW);
    case OP_REAL:
    case OP_IMAG: return ROLE_VIEW;
    case OP_GATHER:
    case OP_PAD:
    case OP_SELECT: return moving(op, ROLE_ELEMENT);
    case OP_CONCATENATE: return moving(op, op->operands.count > MOST_FUSED_PARTS ? ROLE_ROOT : ROLE_ELEMENT);
    case OP_BITCAST_CONVERT: return bitcast_role(op);
    case OP_CONVOLUTION:
    case OP_DOT_GENERAL:
    case OP_REDUCE:
    case OP_REDUCE_WINDOW: return computing(op, ROLE_FOLD);
    case OP_COMPLEX: return ROLE_ROOT;
    case OP_DYNAMIC_UPDATE_SLICE:
    case OP_SCATTER: return moving(op, ROLE_ROOT);
    case OP_SELECT_AND_SCATTER: return computing(op, ROLE_ROOT);
    case OP_SORT: return type_element_count(op_result(op)->type) > INT32_MAX ? ROLE_HOST : moving(op, ROLE_ROOT);
    case OP_CALL: return compiled_callee(op) ? ROLE_OPAQUE : ROLE_HOST;
    case OP_CASE:
    case OP_FUNC_RETURN:
    case OP_IF:
    case OP_RETURN:
    case OP_WHILE: return ROLE_OPAQUE;
    default:
        if (op->traits & TRAIT_ELEMENTWISE)
            return computing(op, ROLE_ELEMENT);
        return op_has_routine(op) ? ROLE_OPAQUE : ROLE_HOST;
    }
}
