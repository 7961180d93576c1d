#include "pass/lower/lowering.h"

Status lower_with_patterns(Context *cx, Op *module, const Pattern *patterns, int count)
{
    bool kinds[OP_KIND_COUNT] = {0};
    for (int i = 0; i < count; i++)
        kinds[patterns[i].kind] = true;
    return op_holds_any_of(module, kinds) ? apply_patterns(cx, module, patterns, count, NULL) : STATUS_OK;
}

Value *build_like(Builder *builder, const Op *op, Values operands, const Type *element)
{
    const Type *type = type_with_element(builder->cx, op_result(op)->type, element);
    return build_value(builder, op->kind, operands, type, op->attributes);
}

Op *build_successor(Builder *builder, Op *op, Values operands, Types results)
{
    OpState state = {op->kind, op->name, builder->loc, operands, results, op->attributes, op->region_count};
    Op *successor = op_create(builder->cx, &state);
    successor->position = builder->position;
    builder_insert(builder, successor);
    for (int i = 0; i < op->region_count; i++)
        region_move(&op->regions[i], &successor->regions[i]);
    return successor;
}
