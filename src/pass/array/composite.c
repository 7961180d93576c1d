/* Keeps a lowering together as a composite, so that a .tflite file can have the one op again. */
#include "pass/array/family.h"
#include "pass/array/walk.h"

Composite composite_begin(Call *call, Value *x)
{
    Composite composite = {*call->builder, x};
    *call->builder = builder_at_end(call->builder, block_new(call->cx, NULL));
    composite.argument = block_add_argument(call->cx, call->builder->block, x->type, call->builder->loc);
    return composite;
}

Value *composite_end(Call *call, const Composite *composite, const char *name, const Attribute *attributes,
                     Value *result)
{
    Context *cx = call->cx;
    Walk *walk = call->walk;
    Block *body = call->builder->block;
    build_op(call->builder, OP_FUNC_RETURN, VALUES(settled(call, result)), NO_TYPES, NULL, 0);
    *call->builder = composite->outer;

    const char *symbol = fresh_symbol(call, name);
    const Type *type = type_function(cx, TYPES(composite->operand->type), TYPES(result->type));
    Builder outside = {cx, call->scratch, op_body(walk->module, 0), .loc = call->builder->loc};
    Op *function = build_op(&outside, OP_FUNC, NO_VALUES, NO_TYPES,
                            attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, symbol)},
                                                            {"sym_visibility", attribute_string(cx, "private")},
                                                            {"function_type", attribute_type(cx, type)})),
                            1);
    region_append(&function->regions[0], body);
    return build_composite(call->builder, name, symbol, VALUES(composite->operand), result->type, attributes);
}
