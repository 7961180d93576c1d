#include "dialect/ml_program/build.h"

#include "dialect/ops.h"

Op *build_global(Builder *builder, const char *name, const Attribute *initial)
{
    Context *cx = builder->cx;
    const Attribute *attributes = attribute_dictionary(
        cx,
        FIELDS({"sym_name", attribute_string(cx, name)}, {"sym_visibility", attribute_string(cx, "private")},
               {"is_mutable", attribute_unit(cx)}, {"type", attribute_type(cx, initial->type)}, {"value", initial}));
    return build_op(builder, OP_GLOBAL, NO_VALUES, NO_TYPES, attributes, 0);
}

static const Attribute *naming(Context *cx, const char *name)
{
    return attribute_dictionary(cx, FIELDS({"global", attribute_symbol(cx, name)}));
}

Value *build_global_load(Builder *builder, const char *name, const Type *type)
{
    return build_value(builder, OP_GLOBAL_LOAD, NO_VALUES, type, naming(builder->cx, name));
}

void build_global_store(Builder *builder, const char *name, Value *value)
{
    build_op(builder, OP_GLOBAL_STORE, VALUES(value), NO_TYPES, naming(builder->cx, name), 0);
}
