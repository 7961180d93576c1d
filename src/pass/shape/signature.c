#include "pass/shape/signature.h"

#include <string.h>

#include "dialect/ops.h"
#include "pass/pass.h"

Status keep_only_entry(Context *cx, Op *module, Op *function)
{
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC)
            op_set_attribute(cx, op, "sym_visibility", attribute_string(cx, op == function ? "public" : "private"));
    return eliminate_dead_symbols(cx, module, "");
}

void set_last_port_attributes(Context *cx, Op *function, const char *list, const Attribute *const *last, int count)
{
    const Type *type = op_attribute(function, "function_type")->type;
    const Attribute *old = op_attribute(function, list);
    int ports = strcmp(list, "arg_attrs") == 0 ? type->members.count : type->results.count;
    if (!count && (!old || old->count == ports))
        return;
    const Attribute **items = NEW_ARRAY(cx->arena, const Attribute *, ports);
    for (int i = 0; i < ports; i++)
        items[i] = i >= ports - count      ? last[i - (ports - count)]
                   : old && i < old->count ? old->items[i]
                                           : attribute_dictionary(cx, NULL, 0);
    op_set_attribute(cx, function, list, attribute_list(cx, items, ports));
}

void update_signature(Context *cx, Arena *scratch, Op *function)
{
    const Block *body = op_body(function, 0);
    const Type *type =
        type_function(cx, values_types(scratch, body->arguments), values_types(scratch, body->last->operands));
    op_set_attribute(cx, function, "function_type", attribute_type(cx, type));
    set_last_port_attributes(cx, function, "arg_attrs", NULL, 0);
    set_last_port_attributes(cx, function, "res_attrs", NULL, 0);
}
