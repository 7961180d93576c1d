/* Fitting a copy of a model to the inputs that it is given. */
#include "api/entry.h"
#include "api/model.h"
#include "api/run/custom_call.h"
#include "pass/pass.h"
#include "pass/pipeline.h"

Status model_check_inputs(const tensel_model *model, const tensel_tensor *given)
{
    Context *cx = model->owner.cx;
    tensel_tensors wanted = tensel_model_inputs(model);
    for (int i = 0; i < wanted.count; i++) {
        tensel_type type = given[i].type;
        if (check_given_type(cx, wanted.at[i].name, type) != STATUS_OK)
            return note_wanted_inputs(cx, wanted);
        if (type.element != wanted.at[i].type.element || !shape_fits(type, wanted.at[i].type)) {
            error_at(cx, NULL, "the input '%s' is a %s; expected %s", wanted.at[i].name, public_type_text(cx, type),
                     public_type_text(cx, wanted.at[i].type));
            return note_wanted_inputs(cx, wanted);
        }
    }
    return STATUS_OK;
}

/* Takes a tensor from `*inputs` for each leaf of `type`. */
static const Type *with_given_shapes(Context *cx, Arena *scratch, const Type *type, const tensel_tensor **inputs)
{
    if (type->kind == TYPE_TUPLE) {
        Types members = {NEW_ARRAY(scratch, const Type *, type->members.count), type->members.count};
        for (int i = 0; i < members.count; i++)
            members.at[i] = with_given_shapes(cx, scratch, type->members.at[i], inputs);
        return type_tuple(cx, members);
    }
    const Type *given = type_from_public(cx, (*inputs)++->type);
    return type->kind == TYPE_TOKEN ? type : type_with_element(cx, given, type->element);
}

static Status specialize_for(const tensel_model *model, Arena *scratch, Op *function, const tensel_tensor *inputs,
                             Specialization *how)
{
    Context *cx = model->owner.cx;
    how->arguments = values_types(scratch, entry_arguments(function));
    for (int i = 0; i < how->arguments.count; i++)
        how->arguments.at[i] = with_given_shapes(cx, scratch, how->arguments.at[i], &inputs);
    how->platform_index = model->platform_index;
    return specialize(cx, op_parent(function), function, how);
}

Status model_specialize(const tensel_model *model, Arena *scratch, Op *function, const tensel_tensor *inputs,
                        State *state)
{
    Specialization how = {0};
    TRY(specialize_for(model, scratch, function, inputs, &how));
    *state = how.state;
    return STATUS_OK;
}

Status model_for_observing(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, bool padded,
                           const Op **function)
{
    Context *cx = model->owner.cx;
    Op *module, *entry;
    TRY(model_check_inputs(model, inputs));
    TRY(model_copy(model, scratch, false, &module, &entry));
    Specialization how = {.keeps_open_sizes = !padded};
    TRY(specialize_for(model, scratch, entry, inputs, &how));
    freeze_state(cx, entry, how.state);
    TRY(check_registered_calls(cx, module));
    TRY(inline_calls(cx, module, ""));
    *function = entry;
    return prepare_for_evaluator(cx, module);
}
