/* A SavedModel's initializers are nodes of its main graph, which the loader runs by name. */
#include "dialect/tf_executor/graph.h"
#include "pass/to_tensorflow/steps.h"

/* In the order in which the loader runs them. */
static const char *const TYPES_IN_ORDER[] = {"restore_op", "init_op"};

/* -1 if it has no known type. */
static int initializer_rank(const Op *function)
{
    const Attribute *type = op_attribute(function, INITIALIZER_TYPE);
    for (int i = 0; type && type->kind == ATTRIBUTE_STRING && i < COUNT_OF(TYPES_IN_ORDER); i++)
        if (strcmp(type->bytes.at, TYPES_IN_ORDER[i]) == 0)
            return i;
    return -1;
}

static Status check_initializer(const Editor *editor, const Op *session, const Attribute *symbol, const Op *main)
{
    const Op *function = function_named_by(editor, symbol);
    if (!function || function == main)
        return op_error(editor->cx, session, "names @%s, which cannot be an initializer", symbol->name);
    if (initializer_rank(function) < 0)
        return op_error(editor->cx, function,
                        "is an initializer, so it needs a " INITIALIZER_TYPE " of \"restore_op\" or \"init_op\"");
    const Op *fetch = graph_of(function) ? op_body(graph_of(function), 0)->last : NULL;
    if (fetch && data_values(fetch->operands).count)
        return op_error(editor->cx, fetch, "gives a tensor, but an initializer may fetch only control tokens");
    return STATUS_OK;
}

/* Those that it uses become arguments of @main. */
static void pass_arguments(Arguments *arguments, const Op *initializer, NameList *names)
{
    const Editor *editor = arguments->editor;
    const Attribute *attributes = op_attribute(initializer, "arg_attrs");
    Values own = op_body(initializer, 0)->arguments;
    for (int i = 0; i < own.count; i++) {
        const Attribute *symbol = bound_input(initializer, i);
        const Value *shared = symbol ? map_get(&arguments->bound, symbol) : NULL;
        if (!own.at[i]->uses)
            continue;
        Value *passed = symbol ? bound_argument(arguments, symbol, own.at[i]->type)
                               : append_argument(arguments, own.at[i]->type, attributes ? attributes->items[i] : NULL);
        value_replace_uses(own.at[i], passed);
        if (passed != shared)
            PUSH(editor->scratch, *names,
                 arena_format(editor->scratch, "%s_%d:0", op_string(initializer, INITIALIZER_TYPE), i));
    }
}

static void move_nodes(const Editor *editor, Op *initializer, Op *fetch)
{
    Context *cx = editor->cx;
    Block *nodes = op_body(graph_of(initializer), 0);
    while (nodes->first != nodes->last)
        op_insert(nodes->first, fetch->block, fetch);
    Builder builder = builder_before(editor, fetch);
    const char *name = arena_format(editor->scratch, "%s_%s", op_string(initializer, INITIALIZER_TYPE),
                                    op_string(initializer, "sym_name"));
    builder.loc = location_name(cx, intern(cx, name), NULL);
    Op *done = build_op(&builder, OP_TF_NO_OP, NO_VALUES, NO_TYPES, NULL, 0);
    op_add_operand(cx, fetch, wrap_in_island(&builder, done, nodes->last->operands));
    op_erase(initializer);
}

static Status merge_session(Editor *editor, Op *session, Op *main)
{
    const Attribute *list = op_attribute(session, "initializers");
    for (int i = 0; i < list->count; i++)
        TRY(check_initializer(editor, session, list->items[i], main));
    Arguments arguments = arguments_begin(editor, main);
    NameList names = entry_names(editor, main, INPUTS);
    VECTOR(const Attribute *) kept = {0};
    for (int rank = 0; rank < COUNT_OF(TYPES_IN_ORDER); rank++)
        for (int i = 0; i < list->count; i++) {
            Op *initializer = symbol_table_find(&editor->symbols, list->items[i]->name);
            if (!initializer || initializer_rank(initializer) != rank)
                continue;
            if (!graph_of(initializer)) {
                PUSH(editor->scratch, kept, list->items[i]);
                continue;
            }
            pass_arguments(&arguments, initializer, &names);
            move_nodes(editor, initializer, op_body(graph_of(main), 0)->last);
            map_put(editor->scratch, &editor->symbols.ops, intern(editor->cx, list->items[i]->name), NULL);
        }
    arguments_end(&arguments);
    if (op_attribute(main, ENTRY_FUNCTION))
        set_entry_names(editor, main, INPUTS, names);
    op_set_attribute(editor->cx, session, "initializers", attribute_list(editor->cx, kept.at, kept.count));
    return STATUS_OK;
}

static Status merge_into_main(Editor *editor)
{
    Op *main = find_main_function(editor);
    if (!main)
        return op_error(editor->cx, editor->module, "has no function @main; run quant-insert-main-function first");
    for (Op *op = op_body(editor->module, 0)->first; op && graph_of(main); op = op->next)
        if (op->kind == OP_TF_SAVED_MODEL_SESSION_INITIALIZER)
            TRY(merge_session(editor, op, main));
    return STATUS_OK;
}

Status merge_initializers_into_main(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, merge_into_main);
}
