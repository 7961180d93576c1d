/* Works out the op that a node stands for: its kind, attributes and result types. */
#include "dialect/tf/ports.h"
#include "format/tensorflow/import.h"

enum { MOST_OUTPUTS = 1 << 16 };

typedef enum {
    STATELESS = 1 << 0,
    STATEFUL = 1 << 1,
    TAKES_REFERENCE = 1 << 2,
    FORWARDS_REFERENCE = TAKES_REFERENCE | 1 << 3,
    UPDATES_REFERENCE = TAKES_REFERENCE | 1 << 4,
} Peculiarity;

/* The nodes whose op has another name in the IR. A name that ends in * stands for all that start that way. */
typedef struct {
    const char *node, *op;
    unsigned peculiarities;
} Alias;

static const Alias ALIASES[] = {
    {"Case", "tf.Case", STATEFUL},
    {"If", "tf.If", STATEFUL},
    {"While", "tf.While", STATEFUL},
    {"StatelessCase", "tf.Case", STATELESS},
    {"StatelessIf", "tf.If", STATELESS},
    {"StatelessWhile", "tf.While", STATELESS},
    {"ControlTrigger", "tf_executor.ControlTrigger"},
    {"Enter", "tf_executor.Enter"},
    {"Exit", "tf_executor.Exit"},
    {"LoopCond", "tf_executor.LoopCond"},
    {"Merge", "tf_executor.Merge"},
    {"NextIteration", "tf_executor.NextIteration.Source"},
    {"Switch", "tf_executor.Switch"},
    {"_SwitchN", "tf_executor._SwitchN"},
    {"PlaceholderWithDefault", "tf.Identity"},
    {"RefEnter", "tf_executor.Enter", FORWARDS_REFERENCE},
    {"RefExit", "tf_executor.Exit", FORWARDS_REFERENCE},
    {"RefIdentity", "tf.Identity", FORWARDS_REFERENCE},
    {"RefSwitch", "tf_executor.Switch", FORWARDS_REFERENCE},
    {"Variable", "tf.VarHandleOp"},
    {"VariableV2", "tf.VarHandleOp"},
    {"IsVariableInitialized", "tf.VarIsInitializedOp", TAKES_REFERENCE},
    {"Assign", "tf.AssignVariableOp", UPDATES_REFERENCE},
    {"AssignAdd", "tf.AssignAddVariableOp", UPDATES_REFERENCE},
    {"AssignSub", "tf.AssignSubVariableOp", UPDATES_REFERENCE},
    {"Apply*", "tf.ResourceApply", UPDATES_REFERENCE},
    {"Scatter*", "tf.ResourceScatter", UPDATES_REFERENCE},
    {"StridedSliceAssign", "tf.ResourceStridedSliceAssign", UPDATES_REFERENCE},
};

static int kind_named(const Importer *importer, const char *prefix, const char *rest, const char **name)
{
    *name = intern(importer->cx, arena_format(importer->scratch, "%s%s", prefix, rest));
    return op_kind_named(importer->cx, *name);
}

static unsigned name_op(const Importer *importer, const Node *node, OpState *state)
{
    for (const Alias *alias = ALIASES; alias < ALIASES + COUNT_OF(ALIASES); alias++) {
        size_t length = strcspn(alias->node, "*");
        if (strncmp(node->op, alias->node, length) != 0 || (node->op[length] && !alias->node[length]))
            continue;
        state->kind = kind_named(importer, alias->op, node->op + length, &state->name);
        if (state->kind)
            return alias->peculiarities;
    }
    state->kind = kind_named(importer, "tf.", node->op, &state->name);
    return 0;
}

bool node_is_variable(const Node *node)
{
    return node_is(node, "VarHandleOp") || node_is(node, "VariableV2") || node_is(node, "Variable");
}

bool node_is_statement(const Importer *importer, const Node *node)
{
    OpState state;
    name_op(importer, node, &state);
    const char *outputs = ports_out(state.kind);
    return outputs && !port_next(&outputs, &(Port){0}) && state.kind != OP_TF_NO_OP;
}

const Type *variable_handle_type(Context *cx, const Type *variable)
{
    return type_scalar(cx, tf_type(cx, TF_TYPE_RESOURCE, variable));
}

static Status require_function(Importer *importer, const char *name, Graph **function)
{
    TRY(find_library_function(importer, name, function));
    if (!*function)
        return import_error(importer, "the library has no function '%s'", name);
    if (!(*function)->is_called)
        PUSH(importer->scratch, importer->callees, *function);
    (*function)->is_called = true;
    return STATUS_OK;
}

/* Has the functions that `*value` names imported, and leaves bare symbols for them. */
static Status require_callees(Importer *importer, const Attribute **value)
{
    Graph *function;
    if ((*value)->kind == ATTRIBUTE_RECORD && attribute_field(*value, "name"))
        *value = attribute_field(*value, "name");
    if ((*value)->kind == ATTRIBUTE_SYMBOL)
        return require_function(importer, (*value)->name, &function);
    if ((*value)->kind != ATTRIBUTE_LIST)
        return STATUS_OK;
    int count = (*value)->count;
    const Attribute **items = arena_copy(importer->scratch, (*value)->items, (size_t)count * sizeof(Attribute *));
    for (int i = 0; i < count; i++)
        TRY(require_callees(importer, &items[i]));
    *value = attribute_list(importer->cx, items, count);
    return STATUS_OK;
}

static bool places_in_cluster(const char *name)
{
    static const char *const MARKS[] = {"_tpu_replicate", "_replication_info", "_tpu_compilation_status",
                                        "_embedding_pipelining"};
    for (int i = 0; i < COUNT_OF(MARKS); i++)
        if (strcmp(name, MARKS[i]) == 0)
            return true;
    return false;
}

/* A known op keeps those of its row. Most names that start with _ are notes of TensorFlow's own tools. */
static Status read_attributes(Importer *importer, const Node *node, OpState *state)
{
    Context *cx = importer->cx;
    FOR_EACH_FIELD (entry, node->definition, TAG_NODE_ATTR) {
        const char *name = import_name(importer, entry, MAP_KEY);
        const Attribute *value = NULL;
        if (places_in_cluster(name) ||
            (state->kind ? inherent_attribute(state->kind, name) != NULL : *name && *name != '_'))
            TRY(import_attribute(importer, wire_message(entry, MAP_VALUE), &value));
        if (!value)
            continue;
        TRY(require_callees(importer, &value));
        state->attributes = attribute_with_field(cx, state->attributes, name, value);
    }
    const char *device = import_name(importer, node->definition, TAG_NODE_DEVICE);
    if (*device)
        state->attributes = attribute_with_field(cx, state->attributes, "device", attribute_string(cx, device));
    return STATUS_OK;
}

typedef VECTOR(const Type *) Results;

static Status add_result(const Importer *importer, const Node *node, int64_t data_type, Results *results)
{
    Context *cx = importer->cx;
    const Type *element, *item;
    TRY(import_element_type(importer, data_type, &element));
    Wire item_type = tf_type_is(element, TF_TYPE_VARIANT) ? node_attribute(node, "element_dtype") : (Wire){0};
    if (item_type.tag) {
        TRY(import_element_type(importer, wire_integer(item_type, TAG_ATTR_TYPE), &item));
        element = tf_type(cx, TF_TYPE_VARIANT, type_unranked(cx, item));
    }
    PUSH(importer->scratch, *results, type_unranked(cx, element));
    return STATUS_OK;
}

static Status port_data_types(const Importer *importer, const Node *node, Port port, Dims *types)
{
    Bytes name = node_is(node, "PlaceholderWithDefault") ? string_bytes("dtype") : port.type_attribute;
    Wire type = wire_lookup(node->definition, TAG_NODE_ATTR, name);
    if (port.many && !port.count_attribute.size) {
        *types = wire_numbers(importer->scratch, wire_message(type, TAG_ATTR_LIST), TAG_ATTR_LIST_TYPE, WIRE_VARINT);
        return STATUS_OK;
    }
    int64_t number = name.size && type.tag ? wire_integer(type, TAG_ATTR_TYPE) : tf_data_type_named(port.default_type);
    if (!number)
        return import_error(importer, "'%s' has no type as its attribute '%.*s'", node->op, (int)name.size, name.at);
    int64_t count =
        port.many ? wire_integer(wire_lookup(node->definition, TAG_NODE_ATTR, port.count_attribute), TAG_ATTR_I) : 1;
    if (count < 0 || count > MOST_OUTPUTS)
        return import_error(importer, "'%s' has %" PRId64 " outputs; expected at most %d", node->op, count,
                            MOST_OUTPUTS);
    *types = dims_filled(importer->scratch, (int)count, number);
    return STATUS_OK;
}

static Status read_results(const Importer *importer, const Node *node, NodeOp *op, Results *results)
{
    const char *ports = ports_out(op->state.kind);
    if (!ports)
        return import_error(importer, "'%s' is no op of a TensorFlow graph", node->op);
    for (Port port; port_next(&ports, &port);) {
        Dims types = NO_DIMS;
        TRY(port_data_types(importer, node, port, &types));
        PUSH(importer->scratch, op->groups, {port.name, results->count});
        for (int i = 0; i < types.count; i++)
            TRY(add_result(importer, node, types.at[i], results));
    }
    return STATUS_OK;
}

/* A node whose op is the name of a function. */
static Status describe_direct_call(Importer *importer, const Node *node, NodeOp *op, Results *results)
{
    Graph *function;
    TRY(require_function(importer, node->op, &function));
    op->state.kind = OP_TF_STATEFUL_PARTITIONED_CALL;
    op->state.attributes = attribute_dictionary(importer->cx, FIELDS({"f", attribute_symbol(importer->cx, node->op)}));
    FOR_EACH_FIELD (output, wire_message(function->definition, TAG_FUNCTION_SIGNATURE), TAG_OP_DEF_OUTPUT_ARG) {
        PUSH(importer->scratch, op->groups, {wire_message(output, TAG_ARG_DEF_NAME).bytes, results->count});
        TRY(add_result(importer, node, wire_integer(output, TAG_ARG_DEF_TYPE), results));
    }
    return STATUS_OK;
}

/* The types that a node states in full. */
static Status refine_result(const Importer *importer, const Node *node, NodeOp *op, const Type **result)
{
    Context *cx = importer->cx;
    OpState *state = &op->state;
    if (state->kind == OP_TF_CONST) {
        const Attribute *value = attribute_field(state->attributes, "value");
        if (!value || (value->kind != ATTRIBUTE_DENSE && value->kind != ATTRIBUTE_OPAQUE))
            return import_error(importer, "'Const' has no tensor as its attribute 'value'");
        *result = value->type;
    } else if (state->kind == OP_TF_PLACEHOLDER || state->kind == OP_TF_VAR_HANDLE_OP) {
        TRY(import_declared_type(importer, node, result));
    }
    if (state->kind != OP_TF_VAR_HANDLE_OP)
        return STATUS_OK;
    *result = variable_handle_type(cx, *result);
    op->gives_reference = !node_is(node, "VarHandleOp");
    const Attribute *shared = attribute_field(state->attributes, "shared_name");
    if (!shared || !shared->bytes.size)
        state->attributes =
            attribute_with_field(cx, state->attributes, "shared_name", attribute_string(cx, node->name));
    return STATUS_OK;
}

Status describe_node(Importer *importer, const Node *node, NodeOp *op)
{
    Context *cx = importer->cx;
    *op = (NodeOp){.state.loc = node_location(importer, node)};
    OpState *state = &op->state;
    unsigned peculiarities = name_op(importer, node, state);
    op->gives_reference = (peculiarities & FORWARDS_REFERENCE) == FORWARDS_REFERENCE;
    op->returns_operand = (peculiarities & UPDATES_REFERENCE) == UPDATES_REFERENCE;
    op->takes_reference = peculiarities & TAKES_REFERENCE;

    Results results = {0};
    if (!state->kind && node_callee(importer, node)) {
        TRY(describe_direct_call(importer, node, op, &results));
    } else {
        TRY(read_attributes(importer, node, state));
        if (state->kind)
            TRY(read_results(importer, node, op, &results));
    }
    if (peculiarities & (STATEFUL | STATELESS))
        state->attributes =
            attribute_with_field(cx, state->attributes, "is_stateless", attribute_bool(cx, peculiarities & STATELESS));
    state->results = (Types){results.at, results.count};
    return results.count ? refine_result(importer, node, op, &results.at[0]) : STATUS_OK;
}
