/* A GraphDef has one main graph, so a model's signatures become calls in one function. */
#include <ctype.h>
#include <stdlib.h>

#include "pass/shape/signature.h"
#include "pass/to_tensorflow/steps.h"

enum { MOST_NODE_OUTPUTS = 1 << 16 };

typedef struct {
    Op *function;
    NameList names[2]; /* interned, of the tensors that it is fed and that it gives */
} Callee;

typedef VECTOR(Callee) Callees;

static bool is_signature(const Op *op)
{
    const Attribute *names = op_attribute(op, EXPORTED_NAMES);
    return op->kind == OP_FUNC && op_body(op, 0) && op_attribute(op, ENTRY_FUNCTION) &&
           !op_attribute(op, INITIALIZER_TYPE) && names && names->kind == ATTRIBUTE_LIST && names->count &&
           names->items[0]->kind == ATTRIBUTE_STRING;
}

/* Bound arguments are not fed, but may have names all the same. */
static Status read_callee(const Editor *editor, Op *function, Callee *callee)
{
    const Type *type = op_attribute(function, "function_type")->type;
    *callee = (Callee){function};
    for (Side side = INPUTS; side <= OUTPUTS; side++)
        callee->names[side] = entry_names(editor, function, side);
    NameList *inputs = &callee->names[INPUTS];
    bool names_all = inputs->count == type->members.count;
    int fed = 0;
    for (int i = 0; i < type->members.count; i++) {
        if (names_all)
            inputs->at[fed] = inputs->at[i];
        fed += !bound_input(function, i);
    }
    inputs->count = names_all ? fed : inputs->count;
    if (inputs->count != fed || callee->names[OUTPUTS].count != type->results.count)
        return op_error(editor->cx, function,
                        "has %d inputs and %d outputs, but its " ENTRY_FUNCTION " names %d and %d", fed,
                        type->results.count, inputs->count, callee->names[OUTPUTS].count);
    return STATUS_OK;
}

/* If two signatures have a name in common, all names of that side get their signature's in front. */
static void separate_names(const Editor *editor, Callees callees, Side side)
{
    Map owners = {0};
    bool clash = false;
    FOR_EACH_IN (callee, callees)
        for (int i = 0; i < callee->names[side].count; i++) {
            const Callee *owner = map_get(&owners, callee->names[side].at[i]);
            clash |= owner && owner != callee;
            map_put(editor->scratch, &owners, callee->names[side].at[i], callee);
        }
    if (!clash)
        return;
    FOR_EACH_IN (callee, callees) {
        const char *prefix = op_attribute(callee->function, EXPORTED_NAMES)->items[0]->bytes.at;
        FOR_EACH_IN (name, callee->names[side])
            *name = intern(editor->cx, arena_format(editor->scratch, "%s_%s", prefix, *name));
    }
}

typedef struct {
    Context *cx;
    const Attribute *from, *to;
} Renaming;

static Status rename_references(void *user, Op *op)
{
    const Renaming *renaming = user;
    const Attribute *all = op->attributes;
    for (int i = 0; all && i < all->count; i++)
        if (all->fields[i].value == renaming->from)
            op_set_attribute(renaming->cx, op, all->fields[i].name, renaming->to);
    return STATUS_OK;
}

static void free_the_name_main(Editor *editor)
{
    Op *old = symbol_table_find(&editor->symbols, "main");
    if (!old)
        return;
    Op *next = old->next;
    add_symbol(editor, old, "main");
    op_insert(old, op_body(editor->module, 0), next);
    map_put(editor->scratch, &editor->symbols.ops, intern(editor->cx, "main"), NULL);
    Renaming renaming = {editor->cx, attribute_symbol(editor->cx, "main"),
                         attribute_symbol(editor->cx, op_string(old, "sym_name"))};
    op_walk(editor->module, rename_references, &renaming);
}

static void withdraw(Context *cx, Op *function)
{
    op_set_attribute(cx, function, "sym_visibility", attribute_string(cx, "private"));
    op_set_attribute(cx, function, EXPORTED_NAMES, NULL);
    op_set_attribute(cx, function, "arg_attrs", NULL);
    op_set_attribute(cx, function, "res_attrs", NULL);
}

/* `*fed` is the position of the next argument of @main that is not bound. */
static Values call_signature(Builder *builder, Arguments *arguments, const Op *function, int *fed)
{
    Context *cx = builder->cx;
    const Type *type = op_attribute(function, "function_type")->type;
    Values operands = values_new(builder, type->members.count);
    bool has_state = false;
    for (int i = 0; i < operands.count; i++) {
        const Attribute *symbol = bound_input(function, i);
        operands.at[i] =
            symbol ? bound_argument(arguments, symbol, type->members.at[i]) : builder->block->arguments.at[(*fed)++];
        has_state |= is_resource(type->members.at[i]);
    }
    const Attribute *empty = attribute_string(cx, "");
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"f", attribute_symbol(cx, op_string(function, "sym_name"))}, {"config", empty},
                                        {"config_proto", empty}, {"executor_type", empty}));
    builder->loc = function->loc;
    return build_op(builder, has_state ? OP_TF_STATEFUL_PARTITIONED_CALL : OP_TF_PARTITIONED_CALL, operands,
                    type->results, attributes, 0)
        ->results;
}

/* The node that some of the outputs' names, "node:index", refer to. */
typedef struct {
    const char *name;
    VECTOR(Value *) tensors; /* NULL where no output has the index */
    Op *op;
} OutputNode;

static void build_output_node(Builder *builder, OutputNode *node)
{
    Context *cx = builder->cx;
    Values tensors = {node->tensors.at, node->tensors.count};
    const Type *filler = type_tensor(cx, NO_DIMS, type_float(cx, FLOAT_F32));
    builder->loc = NULL;
    for (int i = 0; i < tensors.count; i++)
        if (!tensors.at[i])
            tensors.at[i] = tf_constant(builder, attribute_splat(cx, filler, &(float){1}));
    builder->loc = location_name(cx, node->name, NULL);
    node->op = build_op(builder, tensors.count > 1 ? OP_TF_IDENTITY_N : OP_TF_IDENTITY, tensors,
                        values_types(builder->scratch, tensors), NULL, 0);
}

/* A session fetches tensors by name, so each output passes through a node of its name. */
static Status name_outputs(Builder *builder, NameList names, Values outputs)
{
    Arena *scratch = builder->scratch;
    Map by_name = {0};
    OutputNode **nodes = NEW_ARRAY(scratch, OutputNode *, names.count);
    Dims indices = dims_new(scratch, names.count);
    for (int i = 0; i < names.count; i++) {
        const char *colon = strrchr(names.at[i], ':');
        const char *name =
            colon ? intern_bytes(builder->cx, (Bytes){names.at[i], (size_t)(colon - names.at[i])}) : names.at[i];
        char *end = NULL;
        indices.at[i] = colon ? strtoll(colon + 1, &end, 10) : 0;
        if (colon && (!isdigit((unsigned char)colon[1]) || *end || indices.at[i] >= MOST_NODE_OUTPUTS))
            return error_at(builder->cx, op_source(builder->cx, outputs.at[i]->op),
                            "'%s' names no tensor; expected 'node:index'", names.at[i]);
        if (!(nodes[i] = map_get(&by_name, name)))
            map_put(scratch, &by_name, name, nodes[i] = NEW(scratch, OutputNode));
        nodes[i]->name = name;
        while (nodes[i]->tensors.count <= indices.at[i])
            PUSH(scratch, nodes[i]->tensors, NULL);
        Value **tensor = &nodes[i]->tensors.at[indices.at[i]];
        if (*tensor && ((*tensor)->op != outputs.at[i]->op || (*tensor)->type != outputs.at[i]->type))
            return error_at(builder->cx, op_source(builder->cx, outputs.at[i]->op),
                            "two different outputs are both called '%s'", names.at[i]);
        *tensor = outputs.at[i];
    }
    for (int i = 0; i < names.count; i++) {
        if (!nodes[i]->op)
            build_output_node(builder, nodes[i]);
        outputs.at[i] = nodes[i]->op->results.at[indices.at[i]];
    }
    return STATUS_OK;
}

static void append_inputs(Arguments *arguments, const Callee *callee)
{
    Values own = op_body(callee->function, 0)->arguments;
    for (int i = 0, named = 0; i < own.count; i++)
        if (!bound_input(callee->function, i))
            append_argument(arguments, own.at[i]->type,
                            index_path(arguments->editor->cx, callee->names[INPUTS].at[named++]));
}

static NameList all_names(const Editor *editor, Callees callees, Side side)
{
    NameList all = {0};
    for (int i = 0; i < callees.count; i++)
        for (int j = 0; j < callees.at[i].names[side].count; j++)
            PUSH(editor->scratch, all, callees.at[i].names[side].at[j]);
    return all;
}

static Status build_main(Editor *editor, Callees callees)
{
    Context *cx = editor->cx;
    Op *main = export_new_function(editor, "main", "main", editor->module->loc);
    Arguments arguments = arguments_begin(editor, main);
    for (int i = 0; i < callees.count; i++)
        append_inputs(&arguments, &callees.at[i]);
    Builder builder = {cx, editor->scratch, op_body(main, 0)};
    Values outputs = NO_VALUES;
    for (int i = 0, fed = 0; i < callees.count; i++) {
        outputs = values_join(&builder, outputs, call_signature(&builder, &arguments, callees.at[i].function, &fed));
        withdraw(cx, callees.at[i].function);
    }
    NameList names = all_names(editor, callees, OUTPUTS);
    TRY(name_outputs(&builder, names, outputs));
    builder.loc = main->loc;
    build_op(&builder, OP_FUNC_RETURN, outputs, NO_TYPES, NULL, 0);
    arguments_end(&arguments);
    set_entry_names(editor, main, INPUTS, all_names(editor, callees, INPUTS));
    set_entry_names(editor, main, OUTPUTS, names);

    const Attribute **paths = NEW_ARRAY(editor->scratch, const Attribute *, names.count);
    for (int i = 0; i < names.count; i++)
        paths[i] = index_path(cx, names.at[i]);
    set_last_port_attributes(cx, main, "res_attrs", paths, names.count);
    return STATUS_OK;
}

static Status insert_main(Editor *editor)
{
    Callees callees = {0};
    FOR_EACH_OP (op, op_body(editor->module, 0))
        if (is_signature(op)) {
            PUSH(editor->scratch, callees, {0});
            TRY(read_callee(editor, op, &callees.at[callees.count - 1]));
        }
    for (Side side = INPUTS; side <= OUTPUTS; side++)
        separate_names(editor, callees, side);
    free_the_name_main(editor);
    return build_main(editor, callees);
}

Status insert_main_function(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, insert_main);
}
