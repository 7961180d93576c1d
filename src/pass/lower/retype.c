/* Changing one kind of type throughout a module. */
#include "pass/lower/lowering.h"

typedef struct {
    Context *cx;
    TypeChange *change;
} Retyping;

static const Type *changed_type(const Retyping *retyping, const Type *type);

static Types changed_types(const Retyping *retyping, Types types)
{
    Types changed = {NEW_ARRAY(retyping->cx->arena, const Type *, types.count), types.count};
    for (int i = 0; i < types.count; i++)
        changed.at[i] = changed_type(retyping, types.at[i]);
    return changed;
}

static const Type *changed_type(const Retyping *retyping, const Type *type)
{
    if (type->kind == TYPE_TUPLE)
        return type_tuple(retyping->cx, changed_types(retyping, type->members));
    if (type->kind == TYPE_FUNCTION)
        return type_function(retyping->cx, changed_types(retyping, type->members),
                             changed_types(retyping, type->results));
    return retyping->change(retyping->cx, type);
}

static void retype_values(const Retyping *retyping, Values values)
{
    for (int i = 0; i < values.count; i++)
        values.at[i]->type = changed_type(retyping, values.at[i]->type);
}

static Status retype_op(void *user, Op *op)
{
    const Retyping *retyping = user;
    Context *cx = retyping->cx;
    retype_values(retyping, op->results);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            retype_values(retyping, block->arguments);

    if (op->kind == OP_FUNC) {
        const Type *signature = changed_type(retyping, op_attribute(op, "function_type")->type);
        op_set_attribute(cx, op, "function_type", attribute_type(cx, signature));
    }
    const Attribute *value = op_attribute(op, "value");
    const Type *type = value && value->kind == ATTRIBUTE_DENSE ? changed_type(retyping, value->type) : NULL;
    if (type && type != value->type)
        op_set_attribute(cx, op, "value", attribute_retyped(cx, value, type));
    return STATUS_OK;
}

void retype_module(Context *cx, Op *module, TypeChange *change)
{
    op_walk(module, retype_op, &(Retyping){cx, change});
}
