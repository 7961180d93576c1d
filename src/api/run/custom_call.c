#include "api/run/custom_call.h"

#include <string.h>

#include "api/attribute.h"
#include "api/model.h"
#include "dialect/ops.h"
#include "eval/registered.h"
#include "ir/spelling.h"
#include "tensel/custom_call.h"

typedef struct {
    CustomCalls entry;
    tensel_call_function *function;
    void *user;
} Registration;

struct CallSite {
    const Registration *registration;
    tensel_call call;
    tensel_tensor *tensors; /* the operands, and then the results */
    int *aliased;           /* for each result its operand's number plus 1, or 0 */
};

static bool is_row_major(Arena *arena, const Attribute *layout)
{
    Dims minor_to_major = attribute_integers(arena, layout);
    for (int i = 0; i < minor_to_major.count; i++)
        if (minor_to_major.at[i] != minor_to_major.count - 1 - i)
            return false;
    return true;
}

static Status check_buffers(Context *cx, const Op *op, Values values, const Attribute *layouts)
{
    for (int i = 0; i < values.count; i++)
        if (!type_to_public(cx, values.at[i]->type, &(tensel_type){0}))
            return op_error(cx, op, "has a %s, which a registered function cannot take or give",
                            type_text(cx, values.at[i]->type));
    for (int i = 0; layouts && i < layouts->count; i++)
        if (!is_row_major(cx->arena, layouts->items[i]))
            return op_error(cx, op, "asks for a layout that is not row-major, as a registered function's all are");
    return STATUS_OK;
}

static Status check_call(void *cx, Op *op)
{
    if (!registered_call(cx, op))
        return STATUS_OK;
    TRY(check_buffers(cx, op, op->operands, op_attribute(op, "operand_layouts")));
    return check_buffers(cx, op, op->results, op_attribute(op, "result_layouts"));
}

Status check_registered_calls(Context *cx, Op *module)
{
    return cx->custom_calls ? op_walk(module, check_call, cx) : STATUS_OK;
}

static void describe_configuration(Context *cx, Arena *arena, const Op *op, tensel_call *call)
{
    const Attribute *config = op_attribute(op, "mhlo.backend_config");
    config = config ? config : op_attribute(op, "backend_config");
    if (!config)
        return;
    tensel_attribute whole = attribute_to_public(cx, arena, "backend_config", config);
    bool has_fields = whole.kind == TENSEL_ATTRIBUTE_FIELDS;
    call->attributes = has_fields ? whole.members : arena_copy(arena, &whole, sizeof whole);
    call->attribute_count = has_fields ? (int)whole.count : 1;
}

CallSite *call_site_new(Context *cx, Arena *arena, const Op *op)
{
    const Registration *registration = (const Registration *)registered_call(cx, op);
    if (!registration)
        return NULL;
    int operands = op->operands.count, results = op->results.count;
    tensel_tensor *tensors = NEW_ARRAY(arena, tensel_tensor, operands + results);
    for (int i = 0; i < operands + results; i++)
        type_to_public(cx, (i < operands ? op_operand(op, i) : op->results.at[i - operands])->type, &tensors[i].type);
    CallSite site = {
        registration, {{tensors, operands}, {tensors + operands, results}}, tensors, NEW_ARRAY(arena, int, results)};
    describe_configuration(cx, arena, op, &site.call);

    const Attribute *aliases = op_attribute(op, "output_operand_aliases");
    for (int i = 0; aliases && i < aliases->count; i++) {
        Dims result = attribute_field_dims(aliases->items[i], "output_tuple_indices");
        site.aliased[result.count ? result.at[0] : 0] =
            (int)attribute_field_integer(aliases->items[i], "operand_index", 0) + 1;
    }
    return arena_copy(arena, &site, sizeof site);
}

const char *call_site_run(CallSite *site, const Word *buffers)
{
    tensel_tensors results = site->call.results;
    for (int i = 0; i < site->call.operands.count + results.count; i++)
        site->tensors[i].data = buffers[i].pointer;
    for (int i = 0; i < results.count; i++) {
        const tensel_tensor *operand = site->aliased[i] ? &site->tensors[site->aliased[i] - 1] : NULL;
        size_t size = operand ? tensel_type_bytes(operand->type) : 0;
        if (size && size == tensel_type_bytes(results.at[i].type))
            memmove(results.at[i].data, operand->data, size);
    }
    return site->registration->function(site->registration->user, &site->call);
}

Status report_failed_call(Context *cx, const Op *op, const char *message)
{
    return op_error(cx, op, "failed in \"%s\": %s", op_string(op, "call_target_name"), message);
}

const tensel_attribute *tensel_call_attribute(const tensel_call *call, const char *name)
{
    for (int i = 0; i < call->attribute_count; i++)
        if (strcmp(call->attributes[i].name, name) == 0)
            return &call->attributes[i];
    return NULL;
}

/* Registering */

static Status run_for_evaluator(Context *cx, Arena *scratch, const Op *op, const Word *buffers)
{
    const char *message = call_site_run(call_site_new(cx, scratch, op), buffers);
    return message ? report_failed_call(cx, op, message) : STATUS_OK;
}

/* A constant in a mapped file may lie at any address, which the engines allow for but a C function does not. */
static Status align_constants(void *argument, Op *op)
{
    Context *cx = argument;
    const Attribute *attributes = op->attributes;
    for (int i = 0; attributes && i < attributes->count; i++) {
        const Attribute *dense = attributes->fields[i].value;
        if (dense->kind == ATTRIBUTE_DENSE && dense->bytes.size > SMALL_DENSE_BYTES &&
            (uintptr_t)dense->bytes.at % (size_t)type_element_bytes(dense->type) != 0)
            op_set_attribute(
                cx, op, attributes->fields[i].name,
                attribute_dense(cx, dense->type, arena_copy(cx->arena, dense->bytes.at, dense->bytes.size)));
    }
    return STATUS_OK;
}

typedef struct {
    tensel_model *model;
    Registration registration;
} RegisterRequest;

static Status register_call(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    RegisterRequest *request = argument;
    CustomCalls *entry = &request->registration.entry;
    if (!entry->target || !request->registration.function)
        return error_at(cx, NULL, "a custom call needs a target and a function");
    entry->target = intern(cx, entry->target);
    for (const CustomCalls *known = cx->custom_calls; known; known = known->next)
        if (known->target == entry->target)
            return error_at(cx, NULL, "the custom call \"%s\" is registered already", entry->target);
    TRY(model_check_whole(request->model));
    if (!cx->custom_calls)
        TRY(op_walk(request->model->module, align_constants, cx));
    entry->next = cx->custom_calls;
    cx->custom_calls = arena_copy(cx->arena, &request->registration, sizeof request->registration);
    return STATUS_OK;
}

tensel_error *tensel_model_register_call(tensel_model *model, const char *target, tensel_call_function *function,
                                         void *user)
{
    return owner_call(&model->owner, register_call,
                      &(RegisterRequest){model, {{target, run_for_evaluator}, function, user}});
}
