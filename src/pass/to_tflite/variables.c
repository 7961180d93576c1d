/* The state that label_state has marked among a function's arguments and results, as LiteRT's resource variables. */
#include "pass/to_tflite/legalize.h"

static Value *build_tfl_handle(Builder *builder, const Attribute *name)
{
    static const char RESOURCE[] = "!tf_type.resource";
    Context *cx = builder->cx;
    const Type *type = type_scalar(cx, type_opaque(cx, (Bytes){RESOURCE, sizeof RESOURCE - 1}));
    return build_value(
        builder, OP_TFL_VAR_HANDLE, NO_VALUES, type,
        attribute_dictionary(builder->cx, FIELDS({"container", attribute_string(cx, "")}, {"shared_name", name})));
}

static Op *add_initializer(Editor *editor, Op *function)
{
    Op *initializer = add_function(editor, "initialize", function->loc);
    Builder builder = builder_before(editor, op_body(function, 0)->first);
    build_op(&builder, OP_TFL_CALL_ONCE, NO_VALUES, NO_TYPES,
             attribute_dictionary(builder.cx, FIELDS({"session_init_function", op_attribute(initializer, "sym_name")})),
             0);
    builder = builder_at_end(&builder, build_block(&builder, initializer, 0, NO_TYPES));
    build_op(&builder, OP_FUNC_RETURN, NO_VALUES, NO_TYPES, NULL, 0);
    function_update_type(editor, initializer);
    return initializer;
}

Op *make_variables(Editor *editor, Op *function)
{
    Block *body = op_body(function, 0);
    Op *initializer = NULL;
    while (body->arguments.count && body->last->operands.count) {
        int argument = body->arguments.count - 1, result = body->last->operands.count - 1;
        const Attribute *name = argument_attribute(function, argument, "tensel.state");
        const Attribute *initial = argument_attribute(function, argument, "tensel.initial_value");
        Value *before = body->arguments.at[argument];
        if (!name || name->kind != ATTRIBUTE_STRING || !initial || initial->kind != ATTRIBUTE_DENSE ||
            !type_is_static(before->type) || type_bytes(initial->type) != type_bytes(before->type))
            break;
        initializer = initializer ? initializer : add_initializer(editor, function);
        Builder builder = builder_before(editor, op_body(initializer, 0)->last);
        Value *value = build_value(&builder, OP_CONSTANT, NO_VALUES, before->type,
                                   attribute_dictionary(builder.cx, FIELDS({"value", initial})));
        build_op(&builder, OP_TFL_ASSIGN_VARIABLE, VALUES(build_tfl_handle(&builder, name), value), NO_TYPES, NULL, 0);

        builder_move_before(&builder, body->first->next);
        Value *handle = build_tfl_handle(&builder, name);
        value_replace_uses(before, build_value(&builder, OP_TFL_READ_VARIABLE, VALUES(handle), before->type, NULL));
        builder_move_before(&builder, body->last);
        build_op(&builder, OP_TFL_ASSIGN_VARIABLE, VALUES(handle, op_operand(body->last, result)), NO_TYPES, NULL, 0);
        function_erase_result(editor, function, result);
        function_erase_argument(editor, function, argument);
    }
    return initializer;
}
