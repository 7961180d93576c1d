/* Removes what another StableHLO compiler would not know: checks, and the attributes of other dialects. */
#include <string.h>

#include "pass/lower/lowering.h"

typedef struct {
    Context *cx;
    bool has_warned;
} Stripper;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Our own calls are assertions and prints. */
static bool is_check(const Op *op)
{
    const char *name = op->kind == OP_CUSTOM_CALL ? op_string(op, "call_target_name") : op->name;
    return (starts_with(name, "check.") || starts_with(name, "tensel.") || strcmp(name, "shape_assertion") == 0) &&
           !op->results.count;
}

/* A custom call's options may have any name. */
static bool is_foreign(const Op *op, const char *attribute)
{
    if (op->kind == OP_CUSTOM_CALL)
        return starts_with(attribute, "sdy.");
    return !inherent_attribute(op->kind, attribute) || strcmp(attribute, "arg_attrs") == 0 ||
           strcmp(attribute, "res_attrs") == 0;
}

static void strip_attributes(Context *cx, Op *op)
{
    const Attribute *all = op->attributes;
    for (int i = 0; all && i < all->count; i++)
        if (is_foreign(op, all->fields[i].name))
            op_set_attribute(cx, op, all->fields[i].name, NULL);
}

static Status drop_check(void *user, Op *op)
{
    Stripper *stripper = user;
    Context *cx = stripper->cx;
    if (is_check(op) && !stripper->has_warned) {
        diagnose(cx, SEVERITY_WARNING, op_source(cx, op),
                 "checks and prints at run time, such as this one, are left out");
        stripper->has_warned = true;
    }
    if (is_check(op))
        op_erase(op);
    return STATUS_OK;
}

Status drop_checks(Context *cx, Op *module, const char *options)
{
    (void)options;
    return op_walk(module, drop_check, &(Stripper){cx});
}

static Status strip_op(void *user, Op *op)
{
    Context *cx = user;
    if (op->kind == OP_SDY_MESH) {
        op_erase(op);
        return STATUS_OK;
    }
    if (op->kind == OP_ARITH_CONSTANT) {
        Builder builder = {cx, cx->arena};
        builder_move_before(&builder, op);
        value_replace_uses(op_result(op), build_constant(&builder, op_attribute(op, "value")));
        op_erase(op);
        return STATUS_OK;
    }
    if (op->kind == OP_UNREGISTERED || !(op_in_dialect(op, "stablehlo") || op_in_dialect(op, "func")))
        return op_error(cx, op, "cannot be written as StableHLO");
    strip_attributes(cx, op);
    return STATUS_OK;
}

Status strip_for_export(Context *cx, Op *module, const char *options)
{
    TRY(drop_checks(cx, module, options));
    strip_attributes(cx, module);
    return op_walk(module, strip_op, cx);
}
