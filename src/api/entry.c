#include "api/entry.h"

#include <string.h>

#include "dialect/ops.h"
#include "ir/builder.h"
#include "ir/spelling.h"
#include "ir/symbol.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/tensorflow.h"

/* Tuples share their parts, so a small file can describe an enormous one. */
enum { MOST_TENSORS = 1 << 20 };

typedef VECTOR(Op *) Functions;

static const Type *signature_of(const Op *function)
{
    return op_attribute(function, "function_type")->type;
}

Values entry_arguments(const Op *function)
{
    Values all = op_body(function, 0)->arguments;
    int hidden = hidden_argument_count(function);
    all.count -= bound_argument_count(function);
    return hidden ? (Values){all.at + hidden, all.count - hidden} : all;
}

Types entry_result_types(const Op *function)
{
    return signature_of(function)->results;
}

static bool is_defined_function(const Op *op)
{
    return op && op->kind == OP_FUNC && op_body(op, 0);
}

bool is_entry_candidate(const Op *op)
{
    return is_defined_function(op) && strcmp(op_string(op, "sym_visibility"), "private") != 0 &&
           !op_attribute(op, "tf_saved_model.initializer_type");
}

static bool are_tests(Functions functions)
{
    for (int i = 0; i < functions.count; i++)
        if (signature_of(functions.at[i])->members.count || entry_result_types(functions.at[i]).count)
            return false;
    return functions.count > 0;
}

static Op *build_test_runner(Context *cx, Arena *scratch, Op *module, Functions tests)
{
    Builder outside = {cx, scratch, op_body(module, 0)};
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "main")},
                                        {"function_type", attribute_type(cx, signature_of(tests.at[0]))}));
    Op *runner = build_op(&outside, OP_FUNC, NO_VALUES, NO_TYPES, attributes, 1);
    Builder inside = builder_at_end(&outside, build_block(&outside, runner, 0, NO_TYPES));
    for (int i = 0; i < tests.count; i++) {
        const Attribute *callee = attribute_symbol(cx, op_string(tests.at[i], "sym_name"));
        build_op(&inside, OP_CALL, NO_VALUES, NO_TYPES, attribute_dictionary(cx, FIELDS({"callee", callee})), 0);
    }
    build_op(&inside, OP_FUNC_RETURN, NO_VALUES, NO_TYPES, NULL, 0);
    return runner;
}

Status choose_entry(Context *cx, Arena *scratch, const char *file, Op *module, const char *name, Op **function)
{
    *function = symbol_find(module, name ? name + (name[0] == '@') : "main");
    if (!name && !*function)
        *function = symbol_find(module, "serving_default");
    if (is_defined_function(*function))
        return STATUS_OK;

    Functions exported = {0};
    Text names = {.arena = scratch};
    if (op_body(module, 0))
        FOR_EACH_OP (op, op_body(module, 0))
            if (is_entry_candidate(op)) {
                text_format(&names, "%s%s", exported.count ? ", " : "", op_string(op, "sym_name"));
                PUSH(scratch, exported, op);
            }
    if (exported.count == 0)
        return error_at(cx, NULL, "%s has no public function to run", file);
    if (name)
        return error_at(cx, NULL, "%s has no function '%s'; it has %s", file, name, names.at);
    /* A .tflite file runs its first subgraph. */
    if (op_attribute(module, "tfl.schema_version"))
        exported.count = 1;
    if (exported.count > 1 && (*function || !are_tests(exported)))
        return error_at(cx, NULL, "%s has no function 'main'; choose an entry among %s", file, names.at);
    *function = exported.count == 1 ? exported.at[0] : build_test_runner(cx, scratch, module, exported);
    return STATUS_OK;
}

static Status flatten(Context *cx, const Op *function, const Type *type, const char *name, TensorList *list)
{
    if (type->kind == TYPE_TUPLE) {
        for (int i = 0; i < type->members.count; i++)
            TRY(flatten(cx, function, type->members.at[i], name ? arena_format(cx->arena, "%s[%d]", name, i) : NULL,
                        list));
        return STATUS_OK;
    }
    tensel_tensor tensor = {name};
    if (!type_to_public(cx, type, &tensor.type))
        return op_error(cx, function, "has %s in its signature, which cannot be passed in or out", type_text(cx, type));
    if (list->count == MOST_TENSORS)
        return op_error(cx, function, "has more than %d tensors in its signature", MOST_TENSORS);
    PUSH(cx->arena, *list, tensor);
    return STATUS_OK;
}

/* NULL where it has none. With symbolic shapes, JAX wraps the user's function in one whose arguments are nameless. */
static const char *argument_name(const Value *argument)
{
    static const char WRAPPED[] = "_wrapped_jax_export_main";
    const Location *loc = argument->loc;
    FOR_EACH_USE (use, argument) {
        bool is_wrapper = use->user->kind == OP_CALL && strcmp(op_string(use->user, "callee"), WRAPPED) == 0;
        const Op *wrapped = is_wrapper ? symbol_find(use->user, WRAPPED) : NULL;
        if (is_defined_function(wrapped) && !(loc && loc->kind == LOCATION_NAME))
            loc = op_body(wrapped, 0)->arguments.at[use->index]->loc;
    }
    return loc && loc->kind == LOCATION_NAME && *loc->name ? loc->name : NULL;
}

/* What a signature calls entry `index` of the function's "arg_attrs" or "res_attrs", or NULL. */
static const char *signature_name(const Op *function, const char *list, int index)
{
    const Attribute *entries = op_attribute(function, list);
    const Attribute *own = entries ? attribute_field(entries->items[index], "tensel.name") : NULL;
    if (own && own->kind == ATTRIBUTE_STRING)
        return own->bytes.at;
    const Attribute *path = entries ? attribute_field(entries->items[index], "tf_saved_model.index_path") : NULL;
    bool is_name = path && path->kind == ATTRIBUTE_LIST && path->count == 1 && path->items[0]->kind == ATTRIBUTE_STRING;
    return is_name ? path->items[0]->bytes.at : NULL;
}

/* Those without a name go by their position, as do those that share one, since it tells none of them apart. */
static void settle_names(Context *cx, Arena *scratch, TensorList *list, const char *prefix)
{
    Map shared = {0};
    for (int i = 0; i < list->count; i++) {
        const char *name = list->at[i].name = intern(cx, list->at[i].name ? list->at[i].name : "");
        map_put(scratch, &shared, name, map_get(&shared, name) || !*name ? (void *)list : &list->at[i]);
    }
    for (int i = 0; i < list->count; i++)
        if (map_get(&shared, list->at[i].name) == list)
            list->at[i].name = arena_format(cx->arena, "%s%d", prefix, i);
}

Status entry_inputs(Context *cx, Arena *scratch, const Op *function, TensorList *inputs)
{
    Values arguments = entry_arguments(function);
    for (int i = 0; i < arguments.count; i++) {
        const char *name = signature_name(function, "arg_attrs", arguments.at[i]->index);
        TRY(flatten(cx, function, arguments.at[i]->type, name ? name : argument_name(arguments.at[i]), inputs));
    }
    settle_names(cx, scratch, inputs, "arg");
    return STATUS_OK;
}

void entry_donations(Context *cx, const Op *function, TensorList inputs, Map *donated)
{
    const Attribute *entries = op_attribute(function, "arg_attrs");
    Values arguments = entry_arguments(function);
    for (int i = 0; entries && arguments.count == inputs.count && i < inputs.count; i++) {
        const Attribute *own = entries->items[arguments.at[i]->index];
        if (attribute_field(own, "tf.aliasing_output") || attribute_field(own, "jax.buffer_donor"))
            map_put(cx->arena, donated, inputs.at[i].name, donated);
    }
}

Status entry_outputs(Context *cx, const Op *function, TensorList *outputs)
{
    Types results = entry_result_types(function);
    for (int i = 0; i < results.count; i++)
        TRY(flatten(cx, function, results.at[i], signature_name(function, "res_attrs", i), outputs));
    settle_names(cx, cx->arena, outputs, "result");
    return STATUS_OK;
}

static const Attribute *names_as_attributes(Context *cx, TensorList named, int count, const char *prefix)
{
    const Attribute **items = NEW_ARRAY(cx->arena, const Attribute *, count);
    bool any = false;
    for (int i = 0; i < count; i++) {
        bool is_own = i < named.count && strcmp(named.at[i].name, arena_format(cx->arena, "%s%d", prefix, i)) != 0;
        items[i] =
            attribute_dictionary(cx, FIELDS({"tensel.name", is_own ? attribute_string(cx, named.at[i].name) : NULL}));
        any |= is_own;
    }
    return any ? attribute_list(cx, items, count) : NULL;
}

void name_entry(Context *cx, Op *function, TensorList inputs, TensorList outputs)
{
    const Type *type = signature_of(function);
    op_set_attribute(cx, function, "sym_name", attribute_string(cx, "main"));
    op_set_attribute(cx, function, "arg_attrs", names_as_attributes(cx, inputs, type->members.count, "arg"));
    op_set_attribute(cx, function, "res_attrs", names_as_attributes(cx, outputs, type->results.count, "result"));
}
