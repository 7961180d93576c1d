/* From a SavedModel's variables to constants and ml_program globals. */
#include "pass/tensorflow/variables.h"

#include <string.h>

#include "dialect/ml_program/rules.h"
#include "ir/spelling.h"
#include "pass/tensorflow/tensorflow.h"

/* What TensorFlow calls every variable that it does not share. */
static const char ANONYMOUS[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

typedef VECTOR(Value *) Starts;

const Attribute *bound_input(const Op *function, int index)
{
    const Attribute *symbol = argument_attribute(function, index, "tf_saved_model.bound_input");
    return symbol && symbol->kind == ATTRIBUTE_SYMBOL ? symbol : NULL;
}

/* NULL for a resource that only this one value leads to. */
static const char *resource_name(const Value *handle)
{
    const Op *op = handle->op;
    if (!op) {
        const Attribute *symbol = bound_input(handle->block->region->owner, handle->index);
        return symbol ? symbol->name : NULL;
    }
    const char *name = op_string(op, "shared_name");
    if (*name)
        return strcmp(name, ANONYMOUS) == 0 ? NULL : name;
    return op->loc && op->loc->kind == LOCATION_NAME ? op->loc->name : NULL;
}

static bool is_variable_handle(const Op *op)
{
    return op->kind == OP_TF_VAR_HANDLE_OP;
}

static bool starts_handle(const Op *op)
{
    return is_variable_handle(op) || op->kind == OP_TF_HASH_TABLE_V2 || op->kind == OP_TF_MUTABLE_HASH_TABLE_V2;
}

Op *global_of(const Editor *editor, const Value *handle)
{
    const char *name = !handle->op || is_variable_handle(handle->op) ? resource_name(handle) : NULL;
    Op *global = name ? symbol_table_find(&editor->symbols, name) : NULL;
    return global && global->kind == OP_TF_SAVED_MODEL_GLOBAL_TENSOR ? global : NULL;
}

Value *build_handle(Builder *builder, const char *name, const Type *variable)
{
    Context *cx = builder->cx;
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"container", attribute_string(cx, "")}, {"shared_name", attribute_string(cx, name)}));
    return build_value(builder, OP_TF_VAR_HANDLE_OP, NO_VALUES,
                       type_scalar(cx, tf_type(cx, TF_TYPE_RESOURCE, variable)), attributes);
}

static Starts handles_in(const Editor *editor, Op *function, bool (*starts)(const Op *op))
{
    Starts handles = {0};
    if (function->kind != OP_FUNC || !op_body(function, 0))
        return handles;
    Values arguments = op_body(function, 0)->arguments;
    for (int i = 0; i < arguments.count; i++)
        if (bound_input(function, i))
            PUSH(editor->scratch, handles, arguments.at[i]);
    OpList ops = ops_matching(editor->scratch, function, starts);
    for (int i = 0; i < ops.count; i++)
        PUSH(editor->scratch, handles, op_result(ops.at[i]));
    return handles;
}

void merge_handles(const Editor *editor, Op *function)
{
    Starts handles = handles_in(editor, function, starts_handle);
    Map variables = {0}, tables = {0};
    for (int i = 0; i < handles.count; i++) {
        Value *handle = handles.at[i];
        const char *name = resource_name(handle);
        if (!name || !is_resource(handle->type))
            continue;
        Map *firsts = handle->op && !is_variable_handle(handle->op) ? &tables : &variables;
        Value *first = map_get(firsts, name = intern(editor->cx, name));
        Block *body = op_body(function, 0);
        if (!first)
            map_put(editor->scratch, firsts, name, handle);
        if (first && handle->op)
            replace_with_casts(editor, handle->op, VALUES(first));
        else if (first && first->type == handle->type)
            value_replace_uses(handle, first);
        else if (handle->op && handle->op != body->first)
            op_insert(handle->op, body, body->first);
    }
}

static Status bind_variable(void *user, Op *op)
{
    Editor *editor = user;
    Context *cx = editor->cx;
    if (!is_variable_handle(op) || global_of(editor, op_result(op)))
        return STATUS_OK;
    const Type *type = tf_subtype(op_result(op)->type);
    if (!type)
        return op_error(cx, op, "does not give its variable's type");
    const char *name = resource_name(op_result(op));
    if (name && symbol_table_find(&editor->symbols, name))
        return op_error(cx, op, "calls its variable '%s', like a function", name);
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"type", attribute_type(cx, type)}, {"is_mutable", attribute_unit(cx)}));
    Op *global = op_create(cx, &(OpState){OP_TF_SAVED_MODEL_GLOBAL_TENSOR, .loc = op->loc, .attributes = attributes});
    add_symbol(editor, global, name ? name : "variable");
    op_set_attribute(cx, op, "shared_name", op_attribute(global, "sym_name"));
    return STATUS_OK;
}

Status bind_variables(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, bind_variable);
}

/* The ops that take a handle, seen through those that only forward it. */
typedef struct {
    OpList reads, writes, others;
} Accesses;

static void add_accesses(Arena *arena, Value *handle, Accesses *accesses)
{
    Starts found = {0};
    PUSH(arena, found, handle);
    for (int i = 0; i < found.count; i++)
        FOR_EACH_USE (use, found.at[i]) {
            Op *user = use->user;
            if (only_forwards(user))
                PUSH(arena, found, user->results.at[use->index]);
            else if (user->kind == OP_TF_READ_VARIABLE_OP)
                PUSH(arena, accesses->reads, user);
            else if (user->kind == OP_TF_ASSIGN_VARIABLE_OP && use->index == 0)
                PUSH(arena, accesses->writes, user);
            else
                PUSH(arena, accesses->others, user);
        }
}

typedef struct {
    Starts starts;
    Accesses accesses; /* through the starts that are resources; the others are the tensor itself */
} Variable;

/* By global tensor. */
static Map find_variables(const Editor *editor)
{
    Map variables = {0};
    FOR_EACH_OP (op, op_body(editor->module, 0))
        if (op->kind == OP_TF_SAVED_MODEL_GLOBAL_TENSOR)
            map_put(editor->scratch, &variables, op, NEW(editor->scratch, Variable));
    FOR_EACH_OP (function, op_body(editor->module, 0)) {
        Starts handles = handles_in(editor, function, is_variable_handle);
        for (int i = 0; i < handles.count; i++) {
            const Op *global = global_of(editor, handles.at[i]);
            Variable *variable = global ? map_get(&variables, global) : NULL;
            if (variable)
                PUSH(editor->scratch, variable->starts, handles.at[i]);
            if (variable && is_resource(handles.at[i]->type))
                add_accesses(editor->scratch, handles.at[i], &variable->accesses);
        }
    }
    return variables;
}

/* `source` is the constant or the load that takes the place of each read. It is detached, and is copied. */
static void replace_reads(const Editor *editor, const Variable *variable, const Op *source)
{
    for (int i = 0; i < variable->accesses.reads.count; i++) {
        Op *read = variable->accesses.reads.at[i], *copy = op_clone(editor->cx, source, editor->scratch, &(Map){0});
        copy->loc = read->loc;
        op_insert(copy, read->block, read);
        replace_with_casts(editor, read, copy->results);
    }
    for (int i = 0; i < variable->starts.count; i++) {
        Value *start = variable->starts.at[i];
        if (start->op)
            continue;
        Builder builder = builder_before(editor, start->block->first);
        if (!is_resource(start->type)) {
            Op *copy = builder_insert(&builder, op_clone(editor->cx, source, editor->scratch, &(Map){0}));
            value_replace_uses(start, tf_cast(&builder, op_result(copy), start->type));
        } else if (start->uses || source->kind != OP_TF_CONST) {
            /* TensorFlow leaves such a handle too. */
            Value *dummy = build_handle(&builder, "dummy", tf_subtype(start->type));
            value_replace_uses(start, tf_cast(&builder, dummy, start->type));
        }
    }
}

/* All at once, since a model may have thousands. */
static void erase_loose_arguments(const Editor *editor, Op *function)
{
    if (!has_plain_body(function) || !op_attribute(function, "arg_attrs"))
        return;
    Block *body = op_body(function, 0);
    const Attribute *before = op_attribute(function, "arg_attrs");
    const Attribute **kept = NEW_ARRAY(editor->scratch, const Attribute *, before->count);
    int first = before->count;
    for (int i = before->count - 1; i >= 0; i--) {
        const Attribute *symbol = bound_input(function, i);
        const Op *bound = symbol ? symbol_table_find(&editor->symbols, symbol->name) : NULL;
        if (bound && !body->arguments.at[i]->uses && (!bound->block || bound->kind == OP_TF_SAVED_MODEL_ASSET))
            block_erase_argument(body, i);
        else
            kept[--first] = before->items[i];
    }
    op_set_attribute(editor->cx, function, "arg_attrs",
                     attribute_list(editor->cx, kept + first, before->count - first));
    function_update_type(editor, function);
}

static const char *lowered_name(const Editor *editor, const Op *global)
{
    return arena_format(editor->scratch, LOWERED_GLOBAL_PREFIX "%s", op_string(global, "sym_name"));
}

static Status freeze(Editor *editor)
{
    Context *cx = editor->cx;
    Map variables = find_variables(editor);
    FOR_EACH_OP (global, op_body(editor->module, 0)) {
        const Variable *variable = map_get(&variables, global);
        const Attribute *value = variable ? op_attribute(global, "value") : NULL;
        if (!value || !value->type || variable->accesses.writes.count || variable->accesses.others.count ||
            variable_is_shared(editor->module, lowered_name(editor, global)))
            continue;
        replace_reads(editor, variable,
                      op_create(cx, &(OpState){OP_TF_CONST, .results = TYPES(value->type),
                                               .attributes = attribute_dictionary(cx, FIELDS({"value", value}))}));
        op_erase(global);
    }
    FOR_EACH_OP (function, op_body(editor->module, 0))
        erase_loose_arguments(editor, function);
    return STATUS_OK;
}

Status freeze_global_tensors(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, freeze);
}

static Status lower_global(Editor *editor, Op *tensor, const Variable *variable)
{
    Context *cx = editor->cx;
    const char *name = op_string(tensor, "sym_name");
    const Accesses *accesses = &variable->accesses;
    const Attribute *value = op_attribute(tensor, "value");
    if (accesses->others.count)
        return op_error(cx, accesses->others.at[0], "takes the variable '%s', which may only be read or assigned",
                        name);
    if (!value && accesses->reads.count)
        return op_error(cx, accesses->reads.at[0], "reads the variable '%s', which has no value", name);
    if (value && (value->kind != ATTRIBUTE_DENSE || value->type->element->kind == TYPE_OPAQUE))
        return op_error(cx, tensor, "does not hold numbers, but is assigned");

    const Type *type = value ? value->type : op_attribute(tensor, "type")->type;
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"type", attribute_type(cx, type)}, {"value", value},
                                                                  {"is_mutable", op_attribute(tensor, "is_mutable")},
                                                                  {"sym_visibility", attribute_string(cx, "private")}));
    Op *global = op_create(cx, &(OpState){OP_GLOBAL, .loc = tensor->loc, .attributes = attributes});
    add_symbol(editor, global, lowered_name(editor, tensor));
    op_insert(global, tensor->block, tensor);
    op_erase(tensor);
    const Attribute *naming =
        attribute_dictionary(cx, FIELDS({"global", attribute_symbol(cx, op_string(global, "sym_name"))}));
    for (int i = 0; i < accesses->writes.count; i++) {
        Op *write = accesses->writes.at[i];
        Builder builder = builder_before(editor, write);
        const Type *given = op_operand(write, 1)->type;
        if (value && !tf_types_compatible(cx, given, type))
            return op_error(cx, write, "gives '%s', a %s, a value of type %s; a variable must keep its type", name,
                            type_text(cx, type), type_text(cx, given));
        if (value)
            build_op(&builder, OP_GLOBAL_STORE, VALUES(tf_cast(&builder, op_operand(write, 1), type)), NO_TYPES, naming,
                     0);
        op_erase(write);
    }
    replace_reads(editor, variable,
                  op_create(cx, &(OpState){OP_GLOBAL_LOAD, .results = TYPES(type), .attributes = naming}));
    if (!value)
        op_erase(global);
    return STATUS_OK;
}

static Status lower_globals_to_ml_program(Editor *editor)
{
    Map variables = find_variables(editor);
    FOR_EACH_OP (op, op_body(editor->module, 0))
        if (op->kind == OP_TF_SAVED_MODEL_GLOBAL_TENSOR)
            TRY(lower_global(editor, op, map_get(&variables, op)));
    FOR_EACH_OP (function, op_body(editor->module, 0))
        erase_loose_arguments(editor, function);
    return STATUS_OK;
}

Status lower_global_tensors(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, lower_globals_to_ml_program);
}
