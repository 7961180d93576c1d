/* Making an input of a model a constant. */
#include <string.h>

#include "api/entry.h"
#include "api/model.h"
#include "dialect/stablehlo/build.h"
#include "ir/symbol.h"
#include "pass/shape/signature.h"

typedef struct {
    tensel_model *model;
    tensel_tensor value;
} ConstantRequest;

static void erase_argument(Context *cx, Arena *scratch, Op *function, int index)
{
    const Attribute *attributes = op_attribute(function, "arg_attrs");
    if (attributes) {
        const Attribute **kept = NEW_ARRAY(scratch, const Attribute *, attributes->count);
        for (int i = 0; i + 1 < attributes->count; i++)
            kept[i] = attributes->items[i + (i >= index)];
        op_set_attribute(cx, function, "arg_attrs", attribute_list(cx, kept, attributes->count - 1));
    }
    block_erase_argument(op_body(function, 0), index);
    update_signature(cx, scratch, function);
}

static Status set_constant(Context *cx, Arena *scratch, void *argument)
{
    const ConstantRequest *request = argument;
    tensel_model *model = request->model;
    tensel_tensor value = request->value;
    TRY(model_check_whole(model));
    int input = 0;
    while (input < model->inputs.count && (!value.name || strcmp(model->inputs.at[input].name, value.name) != 0))
        input++;
    if (input == model->inputs.count) {
        error_at(cx, NULL, "the constant '%s' names no input of the model", value.name ? value.name : "");
        return note_wanted_inputs(cx, tensel_model_inputs(model));
    }
    tensel_type wanted = model->inputs.at[input].type;
    TRY(check_given_type(cx, value.name, value.type));
    if (value.type.element != wanted.element || !shape_fits(value.type, wanted))
        return error_at(cx, NULL, "the constant '%s' is a %s; expected %s", value.name,
                        public_type_text(cx, value.type), public_type_text(cx, wanted));
    if (!value.data && tensel_type_bytes(value.type))
        return error_at(cx, NULL, "the constant '%s' has no data", value.name);

    Op *function = symbol_find(model->module, model->entry);
    Values arguments = entry_arguments(function);
    for (int i = 0; i < arguments.count; i++)
        if (arguments.at[i]->type->kind != TYPE_TENSOR)
            return op_error(cx, function, "takes tuples or tokens, so its inputs cannot be made constants");
    Value *replaced = arguments.at[input];
    const Type *type = type_with_element(cx, type_from_public(cx, value.type), replaced->type->element);
    Builder builder = {cx, scratch};
    builder_move_before(&builder, op_body(function, 0)->first);
    value_replace_uses(
        replaced, build_constant(&builder, attribute_dense(
                                               cx, type, arena_copy(cx->arena, value.data, (size_t)type_bytes(type)))));
    erase_argument(cx, scratch, function, replaced->index);

    TensorList others = {0};
    for (int i = 0; i < model->inputs.count; i++)
        if (i != input)
            PUSH(cx->arena, others, model->inputs.at[i]);
    model->inputs = others;
    model->programs.count = 0;
    return STATUS_OK;
}

tensel_error *tensel_model_set_constant(tensel_model *model, tensel_tensor value)
{
    return owner_call(&model->owner, set_constant, &(ConstantRequest){model, value});
}
