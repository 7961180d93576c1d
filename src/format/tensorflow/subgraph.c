/* Orders the nodes that a function needs, and builds its tf_executor.graph from them. */
#include "dialect/tf_executor/graph.h"
#include "format/tensorflow/import.h"

typedef VECTOR(Value *) ValueList;
typedef VECTOR(const Attribute *) AttributeList;

typedef struct {
    Endpoint endpoint;
    const Type *type; /* that its user declares, or NULL */
    Value *argument;  /* that is fed in its place, or NULL */
} Output;

typedef VECTOR(Output) Outputs;

typedef enum { UNSEEN, OPEN, ORDERED } Progress;

/* What the function has of one node. */
typedef struct {
    Progress progress;
    Outputs fed, used;
    NodeOp op;
    Values results;
    Value *control;
    bool gives_reference;
} Instance;

struct Subgraph {
    Importer *importer;
    const Graph *graph;
    Binder *bind;
    void *user;
    Instance *instances; /* one for each node */
    Block *entry;
    Map arguments; /* by name */
    AttributeList argument_attributes, result_attributes;
    Outputs roots; /* results and targets */
    Nodes order;
    Builder builder;
};

Subgraph *subgraph_new(Importer *importer, const Graph *graph, Binder *bind, void *user)
{
    Subgraph *subgraph = NEW(importer->scratch, Subgraph);
    *subgraph = (Subgraph){importer,
                           graph,
                           bind,
                           user,
                           NEW_ARRAY(importer->scratch, Instance, graph->nodes.count),
                           block_new(importer->cx, NULL)};
    return subgraph;
}

static Instance *instance_of(const Subgraph *subgraph, const Node *node)
{
    return &subgraph->instances[node - subgraph->graph->nodes.at];
}

static void add_attributes(const Subgraph *subgraph, AttributeList *list, const Attribute *attributes)
{
    PUSH(subgraph->importer->scratch, *list,
         attributes ? attributes : attribute_dictionary(subgraph->importer->cx, NULL, 0));
}

Value *subgraph_add_argument(Subgraph *subgraph, const char *name, const Type *type, const Attribute *attributes)
{
    Importer *importer = subgraph->importer;
    name = intern(importer->cx, name);
    Value *argument =
        block_add_argument(importer->cx, subgraph->entry, type, location_name(importer->cx, name, importer->file));
    if (subgraph->graph->function)
        map_put(importer->scratch, &subgraph->arguments, name, argument);
    add_attributes(subgraph, &subgraph->argument_attributes, attributes);
    return argument;
}

Status subgraph_feed(Subgraph *subgraph, Endpoint endpoint, Value *argument)
{
    const Node *node;
    TRY(find_graph_node(subgraph->importer, subgraph->graph, endpoint.node, &node));
    PUSH(subgraph->importer->scratch, instance_of(subgraph, node)->fed, {endpoint, .argument = argument});
    return STATUS_OK;
}

void subgraph_add_result(Subgraph *subgraph, Endpoint endpoint, const Type *declared, const Attribute *attributes)
{
    endpoint.is_control = false;
    PUSH(subgraph->importer->scratch, subgraph->roots, {endpoint, declared});
    add_attributes(subgraph, &subgraph->result_attributes, attributes);
}

void subgraph_add_target(Subgraph *subgraph, const char *node)
{
    PUSH(subgraph->importer->scratch, subgraph->roots, {{node, .is_control = true}});
}

bool subgraph_has(const Subgraph *subgraph, const Node *node)
{
    return instance_of(subgraph, node)->progress != UNSEEN || instance_of(subgraph, node)->fed.count;
}

static int find_output(Outputs outputs, Endpoint endpoint)
{
    for (int i = 0; i < outputs.count; i++)
        if (outputs.at[i].endpoint.index == endpoint.index &&
            bytes_equal(outputs.at[i].endpoint.output, endpoint.output))
            return i;
    return -1;
}

/* Where an input comes from: the argument if there is one, else the node. */
static Status find_source(Subgraph *subgraph, Endpoint endpoint, const Node **node, Value **argument)
{
    *node = NULL;
    *argument = endpoint.output.size ? NULL : map_get(&subgraph->arguments, endpoint.node);
    if (*argument)
        return STATUS_OK;
    TRY(find_graph_node(subgraph->importer, subgraph->graph, endpoint.node, node));
    Instance *instance = instance_of(subgraph, *node);
    if (subgraph->bind && instance->progress == UNSEEN && !instance->fed.count) {
        TRY(subgraph->bind(subgraph->user, subgraph, *node, argument));
        if (*argument)
            PUSH(subgraph->importer->scratch, instance->fed, {.argument = *argument});
        instance->gives_reference = *argument && node_is_variable(*node) && !node_is(*node, "VarHandleOp");
    }
    int fed = endpoint.is_control ? instance->fed.count - 1 : find_output(instance->fed, endpoint);
    *argument = fed < 0 ? NULL : instance->fed.at[fed].argument;
    return STATUS_OK;
}

typedef struct {
    const Node *node;
    Wire inputs; /* what is left of its definition */
} Visit;

typedef struct {
    VECTOR(Visit) open;
    Nodes back_edges; /* NextIteration nodes, whose inputs are visited afterwards */
} Search;

static Status reach(Subgraph *subgraph, Search *search, Output output)
{
    Arena *scratch = subgraph->importer->scratch;
    const Node *node;
    Value *argument;
    TRY(find_source(subgraph, output.endpoint, &node, &argument));
    if (argument)
        return STATUS_OK;
    Instance *instance = instance_of(subgraph, node);
    int known = find_output(instance->used, output.endpoint);
    if (!output.endpoint.is_control && known < 0)
        PUSH(scratch, instance->used, output);
    else if (output.type)
        instance->used.at[known].type = output.type;
    if (instance->progress == OPEN)
        return import_error(subgraph->importer, "'%s' depends on itself, but not through a NextIteration", node->name);
    if (instance->progress == ORDERED)
        return STATUS_OK;
    instance->progress = OPEN;
    bool is_back_edge = node_is(node, "NextIteration");
    if (is_back_edge)
        PUSH(scratch, search->back_edges, node);
    PUSH(scratch, search->open, {node, is_back_edge ? (Wire){0} : node->definition});
    return STATUS_OK;
}

/* Depth first, without recursion: graphs may be as deep as they are large. */
static Status order_from(Subgraph *subgraph, Search *search, Output root)
{
    Importer *importer = subgraph->importer;
    TRY(reach(subgraph, search, root));
    while (search->open.count) {
        Visit *visit = &search->open.at[search->open.count - 1];
        importer->node = visit->node;
        Wire input;
        if (wire_next_tagged(&visit->inputs, TAG_NODE_INPUT, &input)) {
            TRY(reach(subgraph, search, (Output){parse_endpoint(importer, input.bytes)}));
            continue;
        }
        instance_of(subgraph, visit->node)->progress = ORDERED;
        PUSH(importer->scratch, subgraph->order, visit->node);
        search->open.count--;
    }
    importer->node = NULL;
    return STATUS_OK;
}

static Status order_nodes(Subgraph *subgraph, Search *search)
{
    for (int i = 0; i < subgraph->roots.count; i++)
        TRY(order_from(subgraph, search, subgraph->roots.at[i]));
    for (int i = 0; i < search->back_edges.count; i++)
        FOR_EACH_FIELD (input, search->back_edges.at[i]->definition, TAG_NODE_INPUT)
            TRY(order_from(subgraph, search, (Output){parse_endpoint(subgraph->importer, input.bytes)}));
    return STATUS_OK;
}

/* Among the op's results, or -1. An op that is not known has a result for each output that is used. */
static int result_position(const Instance *instance, Endpoint endpoint, int count)
{
    if (!instance->op.state.kind)
        return find_output(instance->used, endpoint);
    int64_t first = endpoint.output.size ? -1 : 0, end = count;
    for (int i = 0; first < 0 && i < instance->op.groups.count; i++)
        if (bytes_equal(instance->op.groups.at[i].name, endpoint.output) || instance->op.groups.count == 1) {
            first = instance->op.groups.at[i].first;
            end = i + 1 < instance->op.groups.count ? instance->op.groups.at[i + 1].first : count;
        }
    if (instance->op.returns_operand)
        first = 0;
    return first >= 0 && endpoint.index >= 0 && first + endpoint.index < end ? (int)(first + endpoint.index) : -1;
}

static Values as_values(ValueList list)
{
    return (Values){list.at, list.count};
}

static Types with_types(Arena *arena, Types types, Types more)
{
    Types all = {NEW_ARRAY(arena, const Type *, types.count + more.count), types.count + more.count};
    for (int i = 0; i < all.count; i++)
        all.at[i] = i < types.count ? types.at[i] : more.at[i - types.count];
    return all;
}

static Op *build_island(Subgraph *subgraph, Values controls, OpState state)
{
    Context *cx = subgraph->importer->cx;
    Types results = with_types(subgraph->importer->scratch, state.results, TYPES(tf_type(cx, TF_TYPE_CONTROL, NULL)));
    Op *island = build_op(&subgraph->builder, OP_TF_EXECUTOR_ISLAND, controls, results, NULL, 1);
    Builder inside = builder_at_end(&subgraph->builder, build_block(&subgraph->builder, island, 0, NO_TYPES));
    state.loc = inside.loc;
    Op *op = builder_insert(&inside, op_create(cx, &state));
    build_op(&inside, OP_TF_EXECUTOR_YIELD, op->results, NO_TYPES, NULL, 0);
    return island;
}

/* A reference is read by whoever takes it as a value, once that node's control inputs have run. */
static Status input_value(Subgraph *subgraph, Endpoint endpoint, bool by_reference, Values controls, Value **value)
{
    const Node *node;
    TRY(find_source(subgraph, endpoint, &node, value));
    const Instance *instance = node ? instance_of(subgraph, node) : NULL;
    if (!*value && instance) {
        int position = result_position(instance, endpoint, instance->results.count);
        if (position < 0)
            return import_error(subgraph->importer, "'%s' has no output %.*s%s%" PRId64, node->name,
                                (int)endpoint.output.size, endpoint.output.size ? endpoint.output.at : "",
                                endpoint.output.size ? ":" : "", endpoint.index);
        *value = instance->results.at[position];
    }
    const Type *variable = instance && instance->gives_reference ? tf_subtype((*value)->type) : NULL;
    if (by_reference && !variable)
        return import_error(subgraph->importer, "'%s' is no variable", endpoint.node);
    if (variable && !by_reference)
        *value = op_result(
            build_island(subgraph, controls,
                         (OpState){OP_TF_READ_VARIABLE_OP, .operands = VALUES(*value), .results = TYPES(variable)}));
    return STATUS_OK;
}

static Status add_control(Subgraph *subgraph, Endpoint endpoint, ValueList *controls)
{
    const Node *node;
    Value *argument;
    TRY(find_source(subgraph, endpoint, &node, &argument));
    if (!argument)
        PUSH(subgraph->importer->scratch, *controls, instance_of(subgraph, node)->control);
    return STATUS_OK;
}

/* Appends to both lists. */
static Status read_inputs(Subgraph *subgraph, const Node *node, ValueList *data, ValueList *controls)
{
    Importer *importer = subgraph->importer;
    FOR_EACH_FIELD (input, node->definition, TAG_NODE_INPUT)
        if (input.bytes.size && input.bytes.at[0] == '^')
            TRY(add_control(subgraph, parse_endpoint(importer, input.bytes), controls));
    FOR_EACH_FIELD (input, node->definition, TAG_NODE_INPUT) {
        Endpoint endpoint = parse_endpoint(importer, input.bytes);
        Value *value;
        if (endpoint.is_control)
            continue;
        bool by_reference = !data->count && instance_of(subgraph, node)->op.takes_reference;
        TRY(input_value(subgraph, endpoint, by_reference, as_values(*controls), &value));
        PUSH(importer->scratch, *data, value);
    }
    return STATUS_OK;
}

/* Nothing says what an unknown op gives, and it cannot be run; these types only let it be shown and refused by name. */
static Status guess_results(Subgraph *subgraph, const Node *node, Instance *instance)
{
    static const char *const TYPE_NAMES[] = {"T", "dtype", "out_type"};
    Importer *importer = subgraph->importer;
    const Type *element = tf_type(importer->cx, TF_TYPE_VARIANT, NULL);
    for (int i = 0; i < COUNT_OF(TYPE_NAMES); i++) {
        int64_t number = wire_integer(node_attribute(node, TYPE_NAMES[i]), TAG_ATTR_TYPE);
        if (number)
            TRY(import_element_type(importer, number, &element));
    }
    Types results = {NEW_ARRAY(importer->scratch, const Type *, instance->used.count), instance->used.count};
    for (int i = 0; i < results.count; i++)
        results.at[i] = instance->used.at[i].type ? instance->used.at[i].type : type_unranked(importer->cx, element);
    instance->op.state.results = results;
    return STATUS_OK;
}

static void take_declared_shapes(Instance *instance)
{
    Types results = instance->op.state.results;
    for (int i = 0; i < instance->used.count; i++) {
        const Type *declared = instance->used.at[i].type;
        int position = declared ? result_position(instance, instance->used.at[i].endpoint, results.count) : -1;
        if (position >= 0 && results.at[position]->unranked && results.at[position]->element == declared->element)
            results.at[position] = declared;
    }
}

static Op *build_executor_op(Subgraph *subgraph, OpState state, ValueList data, Values controls)
{
    Context *cx = subgraph->importer->cx;
    Arena *scratch = subgraph->importer->scratch;
    for (int i = 0; i < controls.count; i++)
        PUSH(scratch, data, controls.at[i]);
    if (state.kind == OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE)
        state.results = with_types(scratch, state.results, TYPES(tf_type(cx, TF_TYPE_TOKEN, NULL)));
    if (state.kind != OP_TF_EXECUTOR_NEXT_ITERATION_SINK)
        state.results = with_types(scratch, state.results, TYPES(tf_type(cx, TF_TYPE_CONTROL, NULL)));
    return build_op(&subgraph->builder, state.kind, as_values(data), state.results, state.attributes, 0);
}

static Status build_node(Subgraph *subgraph, const Node *node)
{
    Instance *instance = instance_of(subgraph, node);
    NodeOp *op = &instance->op;
    ValueList data = {0}, controls = {0};
    TRY(describe_node(subgraph->importer, node, op));
    subgraph->builder.loc = op->state.loc;
    if (op->state.kind != OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE)
        TRY(read_inputs(subgraph, node, &data, &controls));
    if (op->takes_reference && !data.count)
        return import_error(subgraph->importer, "'%s' has no input; expected a variable", node->op);
    if (!op->state.kind)
        TRY(guess_results(subgraph, node, instance));
    take_declared_shapes(instance);
    for (int i = 0; op->takes_reference && op->gives_reference && i < op->state.results.count; i++)
        op->state.results.at[i] = data.at[0]->type;

    op->state.operands = as_values(data);
    Op *built = strncmp(op->state.name, "tf.", strlen("tf.")) == 0
                    ? build_island(subgraph, as_values(controls), op->state)
                    : build_executor_op(subgraph, op->state, data, as_values(controls));
    instance->control = built->results.at[built->results.count - 1];
    instance->results = (Values){built->results.at, op->state.results.count};
    instance->gives_reference = op->gives_reference || op->returns_operand;
    if (op->returns_operand && instance->used.count) {
        OpState forward = {OP_TF_IDENTITY, .operands = VALUES(data.at[0]), .results = TYPES(data.at[0]->type)};
        instance->results = data_values(build_island(subgraph, VALUES(instance->control), forward)->results);
    }
    return STATUS_OK;
}

static Status build_back_edge(Subgraph *subgraph, const Node *node)
{
    const Instance *source = instance_of(subgraph, node);
    ValueList data = {0}, controls = {0};
    subgraph->builder.loc = source->op.state.loc;
    PUSH(subgraph->importer->scratch, data, source->control->op->results.at[1]);
    TRY(read_inputs(subgraph, node, &data, &controls));
    build_executor_op(subgraph, (OpState){OP_TF_EXECUTOR_NEXT_ITERATION_SINK}, data, as_values(controls));
    return STATUS_OK;
}

static Status build_nodes(Subgraph *subgraph, Values *results)
{
    Importer *importer = subgraph->importer;
    Search search = {0};
    TRY(order_nodes(subgraph, &search));
    for (int i = 0; i < subgraph->order.count; i++)
        TRY(build_node(subgraph, importer->node = subgraph->order.at[i]));
    for (int i = 0; i < search.back_edges.count; i++)
        TRY(build_back_edge(subgraph, importer->node = search.back_edges.at[i]));
    importer->node = NULL;
    subgraph->builder.loc = importer->file;

    ValueList fetched = {0};
    for (int i = 0; i < subgraph->roots.count; i++) {
        Value *value;
        if (subgraph->roots.at[i].endpoint.is_control)
            continue;
        TRY(input_value(subgraph, subgraph->roots.at[i].endpoint, false, NO_VALUES, &value));
        PUSH(importer->scratch, fetched, value);
    }
    for (int i = 0; i < subgraph->roots.count; i++)
        if (subgraph->roots.at[i].endpoint.is_control)
            TRY(add_control(subgraph, subgraph->roots.at[i].endpoint, &fetched));
    *results = data_values(
        build_op(&subgraph->builder, OP_TF_EXECUTOR_FETCH, as_values(fetched), NO_TYPES, NULL, 0)->operands);
    return STATUS_OK;
}

static const Attribute *list_unless_blank(Context *cx, AttributeList list)
{
    for (int i = 0; i < list.count; i++)
        if (list.at[i]->count)
            return attribute_list(cx, list.at, list.count);
    return NULL;
}

Status subgraph_build(Subgraph *subgraph, const char *name, const Attribute *attributes, Op **function)
{
    Importer *importer = subgraph->importer;
    Context *cx = importer->cx;
    subgraph->builder = (Builder){cx, importer->scratch, block_new(cx, NULL)};
    Values fetched;
    TRY(build_nodes(subgraph, &fetched));

    Builder builder = {cx, importer->scratch, subgraph->entry, .loc = importer->file};
    Types results = values_types(importer->scratch, fetched);
    Op *graph = build_op(&builder, OP_TF_EXECUTOR_GRAPH, NO_VALUES, results, NULL, 1);
    region_append(&graph->regions[0], subgraph->builder.block);
    build_op(&builder, OP_FUNC_RETURN, graph->results, NO_TYPES, NULL, 0);

    const Type *type = type_function(cx, values_types(importer->scratch, subgraph->entry->arguments), results);
    builder.block = op_body(importer->module, 0);
    *function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES, attributes, 1);
    region_append(&(*function)->regions[0], subgraph->entry);
    op_set_attribute(cx, *function, "sym_name", attribute_string(cx, name));
    op_set_attribute(cx, *function, "function_type", attribute_type(cx, type));
    op_set_attribute(cx, *function, "arg_attrs", list_unless_blank(cx, subgraph->argument_attributes));
    op_set_attribute(cx, *function, "res_attrs", list_unless_blank(cx, subgraph->result_attributes));
    return STATUS_OK;
}
