/* Passes values through variables, globals and lists instead of handing them on. */
#include "codegen/random/foreign/foreign.h"
#include "dialect/ml_program/build.h"

typedef enum { IN_VARIABLE, IN_LIST, IN_TFLITE_VARIABLE, IN_GLOBAL } Place;

typedef struct {
    Generator *generator;
    Place place;
    const Type *type;
    const char *name;
} Keeper;

static const char *new_name(Generator *generator)
{
    return arena_format(generator->arena, "kept%d", generator->function_count++);
}

static const Attribute *zeros_of_type(Generator *generator, const Type *type)
{
    return attribute_splat(generator->cx, type, (int64_t[2]){0});
}

static Builder at_top(Generator *generator)
{
    return building_before(generator, generator->program->function);
}

static void declare_variable(Generator *generator, const char *name, const Type *type)
{
    Context *cx = generator->cx;
    Builder top = at_top(generator);
    build_op(
        &top, OP_TF_SAVED_MODEL_GLOBAL_TENSOR, NO_VALUES, NO_TYPES,
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, name)}, {"is_mutable", attribute_unit(cx)},
                                        {"type", attribute_type(cx, type)}, {"value", zeros_of_type(generator, type)})),
        0);
}

Value *new_variable(Generator *generator, Builder *builder, Value *value)
{
    Context *cx = generator->cx;
    const char *name = new_name(generator);
    /* One without a first value must be assigned before any loop or branch that uses it. */
    if (builder->block != op_body(generator->program->function, 0) || one_in(generator, 2))
        declare_variable(generator, name, value->type);
    Value *handle = build_value(builder, OP_TF_VAR_HANDLE_OP, NO_VALUES,
                                type_scalar(cx, tf_type(cx, TF_TYPE_RESOURCE, value->type)),
                                parsed(generator, "{shared_name = \"%s\"}", name));
    tf_assign_variable(builder, handle, value);
    return handle;
}

/* These take and give what is handed on in the value's place: a handle, a list or, for a global, anything. */

static Value *store(const Keeper *keeper, Builder *builder, Value *carried, Value *value)
{
    if (keeper->place == IN_LIST)
        return tf_value(builder, OP_TF_TENSOR_LIST_SET_ITEM, VALUES(carried, tf_integer(builder, 1), value),
                        carried->type);
    if (keeper->place == IN_GLOBAL)
        build_global_store(builder, keeper->name, value);
    else
        build_op(builder, keeper->place == IN_VARIABLE ? OP_TF_ASSIGN_VARIABLE_OP : OP_TFL_ASSIGN_VARIABLE,
                 VALUES(carried, value), NO_TYPES, NULL, 0);
    return carried;
}

static Value *load(const Keeper *keeper, Builder *builder, Value *carried)
{
    if (keeper->place == IN_LIST)
        return tf_value(builder, OP_TF_TENSOR_LIST_GET_ITEM,
                        VALUES(carried, tf_integer(builder, 1), tf_integer(builder, -1)), keeper->type);
    if (keeper->place == IN_GLOBAL)
        return build_global_load(builder, keeper->name, keeper->type);
    return tf_value(builder, keeper->place == IN_VARIABLE ? OP_TF_READ_VARIABLE_OP : OP_TFL_READ_VARIABLE,
                    VALUES(carried), keeper->type);
}

static Value *start_keeping(const Keeper *keeper, Builder *builder, Value *value)
{
    Generator *generator = keeper->generator;
    Context *cx = generator->cx;
    Value *carried = value;
    Builder top = at_top(generator);
    if (keeper->place == IN_VARIABLE)
        return new_variable(generator, builder, value);
    if (keeper->place == IN_LIST)
        carried = tf_value(builder, OP_TF_TENSOR_LIST_RESERVE, VALUES(tf_integer(builder, -1), tf_integer(builder, 2)),
                           type_scalar(cx, tf_type(cx, TF_TYPE_VARIANT, NULL)));
    else if (keeper->place == IN_GLOBAL)
        build_global(&top, keeper->name, zeros_of_type(generator, value->type));
    else
        carried =
            build_value(builder, OP_TFL_VAR_HANDLE, NO_VALUES, type_scalar(cx, tf_type(cx, TF_TYPE_RESOURCE, NULL)),
                        parsed(generator, "{shared_name = \"%s\"}", keeper->name));
    return store(keeper, builder, carried, value);
}

/* `value` becomes what is carried, and its users get what is loaded from that. */
static void load_from(const Keeper *keeper, Builder builder, Value *value, const Type *carried)
{
    value->type = carried;
    Value *loaded = load(keeper, &builder, value);
    value_replace_uses_except(value, loaded, loaded->op);
}

static void store_before_end(const Keeper *keeper, Block *block, int index, Value *carried)
{
    Builder builder = building_before(keeper->generator, block->last);
    op_set_operand(block->last, index, store(keeper, &builder, carried, op_operand(block->last, index)));
}

static void keep_value(const Keeper *keeper, Op *op, int index)
{
    Generator *generator = keeper->generator;
    Builder builder = building_before(generator, op);
    bool loops = op_body(op, 0)->arguments.count > 0;
    Value *carried =
        start_keeping(keeper, &builder, loops ? op_operand(op, index) : build_splat(&builder, keeper->type, 0));
    for (int i = 0; i < op->region_count; i++) {
        Block *block = op_body(op, i);
        if (loops)
            load_from(keeper, building_before(generator, block->first), block->arguments.at[index], carried->type);
        if (!loops || i == 1)
            store_before_end(keeper, block, index, loops ? block->arguments.at[index] : carried);
    }
    if (loops)
        op_set_operand(op, index, carried);
    load_from(keeper, building_after(generator, op), op->results.at[index], carried->type);
}

void keep_values_elsewhere(Generator *generator, Op *op)
{
    for (int i = 0; i < op->results.count; i++) {
        Place place = op_in_dialect(op, "stablehlo") ? IN_GLOBAL
                      : op_in_dialect(op, "tfl")     ? IN_TFLITE_VARIABLE
                      : one_in(generator, 2)         ? IN_VARIABLE
                                                     : IN_LIST;
        if (one_in(generator, 3))
            keep_value(&(Keeper){generator, place, op->results.at[i]->type, new_name(generator)}, op, i);
    }
}
