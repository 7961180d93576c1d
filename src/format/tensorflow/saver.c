#include "format/tensorflow/saver.h"

enum { MOST_CALL_DEPTH = 16, MOST_FORWARDINGS = 64 };

/* A graph as one call sees it. */
typedef struct Scope {
    const Graph *graph;
    const struct Scope *caller;
    Map arguments; /* from a name to the Endpoint that the caller passes */
} Scope;

/* `node` is NULL where the trail is lost. */
typedef struct {
    const Scope *scope;
    const Node *node;
    int64_t index;
} Origin;

typedef struct {
    Importer *importer;
    Map *restored;
    Map constants; /* by node */
    Map entered;   /* functions */
} Tracer;

/* Follows an input back through identities and out of calls. */
static Origin origin_of(const Tracer *tracer, const Scope *scope, const Node *user, int position)
{
    Endpoint endpoint = parse_endpoint(tracer->importer, node_input(user, position).bytes);
    for (int step = 0; step < MOST_FORWARDINGS; step++) {
        const Endpoint *passed = endpoint.output.size ? NULL : map_get(&scope->arguments, endpoint.node);
        if (passed) {
            endpoint = *passed;
            scope = scope->caller;
            continue;
        }
        const Node *node = map_get(&scope->graph->by_name, endpoint.node);
        if (!node || !node_is(node, "Identity"))
            return (Origin){scope, node, endpoint.index};
        endpoint = parse_endpoint(tracer->importer, node_input(node, 0).bytes);
    }
    return (Origin){0};
}

/* The string that goes with an output of RestoreV2 in one of its constant inputs, or NULL. */
static Status string_for(Tracer *tracer, Origin restore, int position, const char **string)
{
    const Node *node = origin_of(tracer, restore.scope, restore.node, position).node;
    *string = NULL;
    if (!node || !node_is(node, "Const"))
        return STATUS_OK;
    const Attribute *strings = map_get(&tracer->constants, node);
    if (!strings) {
        TRY(import_tensor(tracer->importer, wire_message(node_attribute(node, "value"), TAG_ATTR_TENSOR), &strings));
        map_put(tracer->importer->scratch, &tracer->constants, node, (void *)strings);
    }
    int64_t index = strings->splat ? 0 : restore.index;
    if (index >= 0 && index < strings->count)
        *string = strings->items[index]->bytes.at;
    return STATUS_OK;
}

static Status trace_update(Tracer *tracer, const Scope *scope, const Node *update, int tensor_count)
{
    const Node *target = origin_of(tracer, scope, update, 0).node;
    if (!target)
        return STATUS_OK;
    Restored *restored = NEW(tracer->importer->scratch, Restored);
    map_put(tracer->importer->scratch, tracer->restored, target, restored);
    for (int i = 0; i < tensor_count; i++) {
        Origin origin = origin_of(tracer, scope, update, 1 + i);
        if (!origin.node || !node_is(origin.node, "RestoreV2"))
            continue;
        TRY(string_for(tracer, origin, 2, &restored->tensors[i].part));
        if (restored->tensors[i].part)
            TRY(string_for(tracer, origin, 1, &restored->tensors[i].key));
    }
    return STATUS_OK;
}

static Status trace_node(Tracer *tracer, const Scope *scope, const Node *node, int depth)
{
    Importer *importer = tracer->importer;
    if (node_is(node, "Assign") || node_is(node, "AssignVariableOp") || node_is(node, "LookupTableImportV2"))
        return trace_update(tracer, scope, node, node_is(node, "LookupTableImportV2") ? 2 : 1);
    const char *callee = node_callee(importer, node);
    Graph *function = NULL;
    if (callee)
        TRY(find_library_function(importer, callee, &function));
    if (!function || depth == MOST_CALL_DEPTH || map_get(&tracer->entered, function))
        return STATUS_OK;
    map_put(importer->scratch, &tracer->entered, function, function);

    Scope inner = {function, scope};
    Wire inputs = node->definition, input;
    FOR_EACH_FIELD (port, wire_message(function->definition, TAG_FUNCTION_SIGNATURE), TAG_OP_DEF_INPUT_ARG) {
        wire_next_tagged(&inputs, TAG_NODE_INPUT, &input);
        Endpoint *passed = NEW(importer->scratch, Endpoint);
        *passed = parse_endpoint(importer, input.bytes);
        map_put(importer->scratch, &inner.arguments, import_name(importer, port, TAG_ARG_DEF_NAME), passed);
    }
    for (int i = 0; i < function->nodes.count; i++)
        TRY(trace_node(tracer, &inner, &function->nodes.at[i], depth + 1));
    return STATUS_OK;
}

Status trace_saver(Importer *importer, const char *restore_node, Map *restored)
{
    Tracer tracer = {importer, restored};
    const Node *root;
    Nodes nodes;
    TRY(find_graph_node(importer, &importer->main, restore_node, &root));
    TRY(collect_ancestors(importer, root, &(Map){0}, &nodes));
    for (int i = 0; i < nodes.count; i++)
        TRY(trace_node(&tracer, &(Scope){&importer->main}, nodes.at[i], 0));
    return STATUS_OK;
}
