/* A builder from its start to the model that it becomes. */
#include "api/builder/builder.h"

#include "api/entry.h"
#include "dialect/ops.h"
#include "ir/verify.h"
#include "pass/shape/signature.h"

void *builder_step(Work *work, BuildStep step)
{
    tensel_builder *builder = step.builder;
    if (!builder->error)
        builder->error = owner_call(&builder->model.owner, work, &step);
    return builder->error ? NULL : step.made;
}

tensel_error *tensel_builder_take_error(tensel_builder *builder)
{
    tensel_error *error = builder->error;
    /* A step that ran out of memory may be half done. */
    if (error != error_out_of_memory())
        builder->error = NULL;
    return error;
}

Status types_from_public(Context *cx, Arena *scratch, const tensel_type *given, int count, Types *types)
{
    if (count < 0)
        return error_at(cx, NULL, "there cannot be %d types", count);
    *types = (Types){NEW_ARRAY(scratch, const Type *, count), count};
    for (int i = 0; i < count; i++) {
        tensel_type type = given[i];
        bool is_valid = tensel_type_bytes((tensel_type){type.element}) != SIZE_MAX && type.rank >= TENSEL_DYNAMIC &&
                        type.rank <= MAX_RANK;
        for (int axis = 0; is_valid && axis < type.rank; axis++)
            is_valid = type.shape && type.shape[axis] >= TENSEL_DYNAMIC;
        if (!is_valid)
            return error_at(cx, NULL, "type %d needs a known element type, a rank of at most %d and no negative size",
                            i, MAX_RANK);
        types->at[i] = type_from_public(cx, type);
    }
    return STATUS_OK;
}

Op *builder_add_function(tensel_builder *builder, Arena *scratch, const char *name, Block *body)
{
    Context *cx = builder->model.owner.cx;
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, name)},
                                        {"sym_visibility", builder->function ? attribute_string(cx, "private") : NULL},
                                        {"function_type", attribute_type(cx, type_function(cx, NO_TYPES, NO_TYPES))}));
    Op *function = build_op(&(Builder){cx, scratch, op_body(builder->model.module, 0)}, OP_FUNC, NO_VALUES, NO_TYPES,
                            attributes, 1);
    region_append(&function->regions[0], body);
    return function;
}

static Status start(Context *cx, Arena *scratch, void *argument)
{
    tensel_builder *builder = argument;
    builder->model.module = op_create(cx, &(OpState){OP_MODULE, .region_count = 1});
    block_new(cx, &builder->model.module->regions[0]);
    builder->function = builder_add_function(builder, scratch, "main", block_new(cx, NULL));
    PUSH(cx->arena, builder->scopes, (Scope){SCOPE_MODEL, op_body(builder->function, 0)});
    return STATUS_OK;
}

tensel_error *tensel_builder_new(const tensel_environment *environment, tensel_builder **builder)
{
    return owner_start(environment, sizeof **builder, start, (void **)builder);
}

void tensel_builder_free(tensel_builder *builder)
{
    if (builder)
        tensel_error_free(builder->error);
    owner_free((Owner *)builder);
}

static Status add_input(Context *cx, Arena *scratch, void *argument)
{
    BuildStep *step = argument;
    Types types;
    TRY(require_outermost(step->builder, "an input"));
    TRY(types_from_public(cx, scratch, step->types, 1, &types));
    PUSH(cx->arena, step->builder->inputs, (tensel_tensor){intern(cx, step->name ? step->name : "")});
    step->made = block_add_argument(cx, op_body(step->builder->function, 0), types.at[0], NULL);
    return STATUS_OK;
}

tensel_value *tensel_builder_input(tensel_builder *builder, const char *name, tensel_type type)
{
    return builder_step(add_input, (BuildStep){builder, name, .types = &type});
}

static Status finish(Context *cx, Arena *scratch, void *argument)
{
    const BuildStep *step = argument;
    tensel_builder *builder = step->builder;
    const char *const *names = step->given;
    Values outputs;
    TRY(require_outermost(builder, "the model's end"));
    TRY(check_visible(builder, "output", step->values, step->count, &outputs));
    erase_waiting_regions(builder, 0);
    apply_control_dependencies(builder, scratch);

    Builder end = scope_builder(builder, scratch);
    build_op(&end, OP_FUNC_RETURN, outputs, NO_TYPES, NULL, 0);
    update_signature(cx, scratch, builder->function);
    TensorList named = {0};
    for (int i = 0; names && i < outputs.count; i++)
        PUSH(scratch, named, (tensel_tensor){names[i] ? names[i] : ""});
    name_entry(cx, builder->function, builder->inputs, named);
    TRY(verify(cx, builder->model.module));
    return model_set_entry(&builder->model, scratch, builder->function);
}

tensel_error *tensel_builder_finish(tensel_builder *builder, tensel_value *const *outputs, const char *const *names,
                                    int count, tensel_model **model)
{
    builder_step(finish, (BuildStep){builder, .values = outputs, .count = count, .given = names});
    tensel_error *error = builder->error;
    *model = error ? NULL : &builder->model;
    if (error)
        tensel_model_free(&builder->model);
    return error;
}
