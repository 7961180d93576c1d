#include "pass/general/editor.h"

#include <string.h>

#include "pass/shape/signature.h"

static Editor editor_new(Context *cx, Op *module, const char *options)
{
    Arena *scratch = arena_new(cx->heap);
    return (Editor){cx, scratch, module, symbol_table_new(cx, scratch, module), .options = options};
}

Status edit_module(Context *cx, Op *module, const char *options, Status (*edit)(Editor *editor))
{
    Editor editor = editor_new(cx, module, options);
    Status status = edit(&editor);
    arena_free(editor.scratch);
    return status;
}

Status edit_each_op(Context *cx, Op *module, const char *options, Status (*visit)(void *editor, Op *op))
{
    Editor editor = editor_new(cx, module, options);
    Status status = op_walk(module, visit, &editor);
    arena_free(editor.scratch);
    return status;
}

Builder builder_before(const Editor *editor, Op *op)
{
    Builder builder = {editor->cx, editor->scratch};
    builder_move_before(&builder, op);
    return builder;
}

void replace_op(Op *op, Values values)
{
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], values.at[i]);
    op_erase(op);
}

typedef struct {
    Arena *arena;
    bool (*matches)(const Op *op);
    OpList found;
} Collection;

static Status collect(void *user, Op *op)
{
    Collection *collection = user;
    if (collection->matches(op))
        PUSH(collection->arena, collection->found, op);
    return STATUS_OK;
}

OpList ops_matching(Arena *arena, Op *root, bool (*matches)(const Op *op))
{
    Collection collection = {arena, matches};
    op_walk(root, collect, &collection);
    return collection.found;
}

void add_symbol(Editor *editor, Op *symbol, const char *name)
{
    Context *cx = editor->cx;
    const char *stem = name = intern(cx, name);
    int *count = map_get(&editor->name_counts, stem);
    if (!count)
        map_put(editor->scratch, &editor->name_counts, stem, count = NEW(editor->scratch, int));
    while (symbol_table_find(&editor->symbols, name))
        name = intern(cx, arena_format(editor->scratch, "%s_%d", stem, (*count)++));
    op_set_attribute(cx, symbol, "sym_name", attribute_string(cx, name));
    map_put(editor->scratch, &editor->symbols.ops, name, symbol);
    op_insert(symbol, op_body(editor->module, 0), NULL);
}

Op *add_function(Editor *editor, const char *name, const Location *loc)
{
    Op *function = op_create(editor->cx, &(OpState){OP_FUNC, .loc = loc, .region_count = 1});
    op_set_attribute(editor->cx, function, "sym_visibility", attribute_string(editor->cx, "private"));
    add_symbol(editor, function, name);
    return function;
}

Op *function_named_by(const Editor *editor, const Attribute *symbol)
{
    Op *op = symbol && symbol->kind == ATTRIBUTE_SYMBOL ? symbol_table_find(&editor->symbols, symbol->name) : NULL;
    return op && has_plain_body(op) ? op : NULL;
}

Op *build_call(Builder *builder, const Op *function, Values arguments)
{
    const Attribute *callee = attribute_symbol(builder->cx, op_string(function, "sym_name"));
    return build_op(builder, OP_CALL, arguments, op_attribute(function, "function_type")->type->results,
                    attribute_dictionary(builder->cx, FIELDS({"callee", callee})), 0);
}

bool has_plain_body(const Op *op)
{
    const Block *body = op->kind == OP_FUNC ? op_body(op, 0) : NULL;
    return body && !body->next && body->last && body->last->kind == OP_FUNC_RETURN;
}

bool symbol_is_private(const Op *op)
{
    const Attribute *visibility = op_attribute(op, "sym_visibility");
    return op_attribute(op, "sym_name") && op->results.count == 0 && visibility &&
           visibility->kind == ATTRIBUTE_STRING && strcmp(visibility->bytes.at, "private") == 0;
}

bool is_entry_function(const Op *op)
{
    return has_plain_body(op) && !symbol_is_private(op);
}

void function_update_type(const Editor *editor, Op *function)
{
    update_signature(editor->cx, editor->scratch, function);
}

static void drop_port(const Editor *editor, Op *function, const char *name, int dropped)
{
    const Attribute *list = op_attribute(function, name);
    VECTOR(const Attribute *) kept = {0};
    for (int i = 0; list && i < list->count; i++)
        if (i != dropped)
            PUSH(editor->scratch, kept, list->items[i]);
    op_set_attribute(editor->cx, function, name, kept.count ? attribute_list(editor->cx, kept.at, kept.count) : NULL);
    function_update_type(editor, function);
}

void function_erase_argument(const Editor *editor, Op *function, int index)
{
    block_erase_argument(op_body(function, 0), index);
    drop_port(editor, function, "arg_attrs", index);
}

void function_erase_result(const Editor *editor, Op *function, int index)
{
    op_erase_operand(op_body(function, 0)->last, index);
    drop_port(editor, function, "res_attrs", index);
}

const Attribute *argument_attribute(const Op *function, int index, const char *name)
{
    const Attribute *list = op_attribute(function, "arg_attrs");
    return list && index < list->count ? attribute_field(list->items[index], name) : NULL;
}
