/* Finding and making exported functions, and keeping their arguments and the names of their tensors. */
#include "pass/to_tensorflow/steps.h"

Op *find_main_function(const Editor *editor)
{
    Op *main = function_named_by(editor, attribute_symbol(editor->cx, "main"));
    return main ? main : function_named_by(editor, attribute_symbol(editor->cx, "serving_default"));
}

Op *export_new_function(Editor *editor, const char *name, const char *exported_as, const Location *loc)
{
    Context *cx = editor->cx;
    Op *function = add_function(editor, name, loc);
    const Attribute *only = attribute_string(cx, exported_as);
    op_set_attribute(cx, function, "sym_visibility", NULL);
    op_set_attribute(cx, function, EXPORTED_NAMES, attribute_list(cx, &only, 1));
    block_new(cx, &function->regions[0]);
    return function;
}

Arguments arguments_begin(const Editor *editor, Op *function)
{
    Arguments arguments = {editor, function};
    const Attribute *old = op_attribute(function, "arg_attrs");
    Values values = op_body(function, 0)->arguments;
    for (int i = 0; i < values.count; i++) {
        PUSH(editor->scratch, arguments.attributes, old ? old->items[i] : attribute_dictionary(editor->cx, NULL, 0));
        if (bound_input(function, i))
            map_put(editor->scratch, &arguments.bound, bound_input(function, i), values.at[i]);
    }
    return arguments;
}

Value *append_argument(Arguments *arguments, const Type *type, const Attribute *attributes)
{
    Context *cx = arguments->editor->cx;
    PUSH(arguments->editor->scratch, arguments->attributes,
         attributes ? attributes : attribute_dictionary(cx, NULL, 0));
    return block_add_argument(cx, op_body(arguments->function, 0), type, arguments->function->loc);
}

Value *bound_argument(Arguments *arguments, const Attribute *symbol, const Type *type)
{
    const Editor *editor = arguments->editor;
    Value *argument = map_get(&arguments->bound, symbol);
    if (argument && argument->type == type)
        return argument;
    argument = append_argument(arguments, type,
                               attribute_dictionary(editor->cx, FIELDS({"tf_saved_model.bound_input", symbol})));
    map_put(editor->scratch, &arguments->bound, symbol, argument);
    return argument;
}

Value *global_handle(Arguments *arguments, const Op *global)
{
    Context *cx = arguments->editor->cx;
    return bound_argument(arguments, attribute_symbol(cx, op_string(global, "sym_name")),
                          variable_handle_type(cx, op_attribute(global, "type")->type));
}

void arguments_end(const Arguments *arguments)
{
    Context *cx = arguments->editor->cx;
    int count = arguments->attributes.count;
    op_set_attribute(cx, arguments->function, "arg_attrs",
                     count ? attribute_list(cx, arguments->attributes.at, count) : NULL);
    function_update_type(arguments->editor, arguments->function);
}

static const char *const LISTS[] = {[INPUTS] = "inputs", [OUTPUTS] = "outputs"};

NameList split_at_commas(const Editor *editor, const char *text)
{
    NameList names = {0};
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, ",");
        if (length)
            PUSH(editor->scratch, names, intern_bytes(editor->cx, (Bytes){at, length}));
        at += length + (at[length] == ',');
    }
    return names;
}

NameList entry_names(const Editor *editor, const Op *function, Side side)
{
    const Attribute *entry = op_attribute(function, ENTRY_FUNCTION);
    const Attribute *list = entry && entry->kind == ATTRIBUTE_DICTIONARY ? attribute_field(entry, LISTS[side]) : NULL;
    return split_at_commas(editor, list && list->kind == ATTRIBUTE_STRING ? list->bytes.at : "");
}

void set_entry_names(const Editor *editor, Op *function, Side side, NameList names)
{
    Context *cx = editor->cx;
    const Attribute *entry = op_attribute(function, ENTRY_FUNCTION);
    if (!entry || entry->kind != ATTRIBUTE_DICTIONARY)
        entry = attribute_dictionary(cx, NULL, 0);
    Text list = {.arena = editor->scratch};
    for (int i = 0; i < names.count; i++)
        text_format(&list, "%s%s", i ? "," : "", names.at[i]);
    op_set_attribute(cx, function, ENTRY_FUNCTION,
                     attribute_with_field(cx, entry, LISTS[side], attribute_string(cx, text_string(&list))));
}
