/* Finds the nodes and functions of a GraphDef by name. */
#include "format/tensorflow/import.h"

Status import_error(const Importer *importer, const char *format, ...)
{
    if (importer->damaged)
        return error_at(importer->cx, importer->file,
                        "the file is truncated or damaged: it is no valid protocol buffer");
    Text message = {.arena = importer->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    const Location *loc = importer->node ? node_location(importer, importer->node) : importer->file;
    return error_at(importer->cx, loc, "%s", text_string(&message));
}

const Location *node_location(const Importer *importer, const Node *node)
{
    const char *name = node->name, *function = node->graph->function;
    if (function)
        name = intern(importer->cx, arena_format(importer->scratch, "%s@%s", name, function));
    return location_name(importer->cx, name, importer->file);
}

const char *import_name(const Importer *importer, Wire message, int tag)
{
    Bytes name = wire_message(message, tag).bytes;
    return intern_bytes(importer->cx, (Bytes){name.at, strnlen(name.at, name.size)});
}

static Status index_nodes(Importer *importer, Graph *graph, int tag)
{
    graph->is_indexed = true;
    FOR_EACH_FIELD (node, graph->definition, tag)
        PUSH(importer->scratch, graph->nodes,
             {import_name(importer, node, TAG_NODE_NAME), import_name(importer, node, TAG_NODE_OP), node, graph});
    for (int i = 0; i < graph->nodes.count; i++) {
        Node *node = &graph->nodes.at[i];
        if (!*node->name || !*node->op)
            return import_error(importer, "the node '%s' has no %s", node->name, *node->name ? "op" : "name");
        if (map_get(&graph->by_name, node->name))
            return import_error(importer, "two nodes are named '%s'", node->name);
        map_put(importer->scratch, &graph->by_name, node->name, node);
    }
    return STATUS_OK;
}

static const Attribute *versions_of(Context *cx, Wire graph_def)
{
    Wire versions = wire_message(graph_def, TAG_GRAPH_VERSIONS);
    return attribute_dictionary(
        cx, FIELDS({"bad_consumers", attribute_list(cx, NULL, 0)},
                   {"min_consumer", attribute_i32(cx, wire_integer(versions, TAG_VERSIONS_MIN_CONSUMER))},
                   {"producer", attribute_i32(cx, wire_integer(versions, TAG_VERSIONS_PRODUCER))}));
}

Status importer_open(Importer *importer, Wire graph_def)
{
    Context *cx = importer->cx;
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"tf.versions", versions_of(cx, graph_def)}));
    importer->module =
        op_create(cx, &(OpState){OP_MODULE, .loc = importer->file, .attributes = attributes, .region_count = 1});
    block_new(cx, &importer->module->regions[0]);
    FOR_EACH_FIELD (library, graph_def, TAG_GRAPH_LIBRARY)
        FOR_EACH_FIELD (definition, library, TAG_LIBRARY_FUNCTION) {
            Graph *function = NEW(importer->scratch, Graph);
            *function = (Graph){
                import_name(importer, wire_message(definition, TAG_FUNCTION_SIGNATURE), TAG_OP_DEF_NAME), definition};
            map_put(importer->scratch, &importer->library, function->function, function);
        }
    importer->main.definition = graph_def;
    return index_nodes(importer, &importer->main, TAG_GRAPH_NODE);
}

/* What stands before the next colon, which is taken too. */
static Bytes take_part(Bytes *rest)
{
    const char *colon = memchr(rest->at, ':', rest->size);
    Bytes part, separator;
    wire_take_bytes(rest, colon ? (size_t)(colon - rest->at) : rest->size, &part);
    wire_take_bytes(rest, 1, &separator);
    return part;
}

static int64_t index_from(Bytes digits)
{
    int64_t index = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.at[i] < '0' || digits.at[i] > '9' || index > INT32_MAX)
            return -1;
        index = 10 * index + (digits.at[i] - '0');
    }
    return index;
}

Endpoint parse_endpoint(const Importer *importer, Bytes text)
{
    Endpoint endpoint = {.is_control = text.size && text.at[0] == '^'};
    text = (Bytes){text.at + endpoint.is_control, text.size - endpoint.is_control};
    endpoint.node = intern_bytes(importer->cx, take_part(&text));
    if (index_from(text) < 0)
        endpoint.output = take_part(&text);
    endpoint.index = index_from(text);
    return endpoint;
}

Status find_graph_node(const Importer *importer, const Graph *graph, const char *name, const Node **node)
{
    *node = map_get(&graph->by_name, name);
    return *node ? STATUS_OK : import_error(importer, "there is no node '%s'", name);
}

Status find_library_function(Importer *importer, const char *name, Graph **function)
{
    *function = map_get(&importer->library, name);
    return !*function || (*function)->is_indexed ? STATUS_OK : index_nodes(importer, *function, TAG_FUNCTION_NODE_DEF);
}

Wire node_attribute(const Node *node, const char *name)
{
    return wire_lookup(node->definition, TAG_NODE_ATTR, string_bytes(name));
}

const char *node_callee(const Importer *importer, const Node *node)
{
    if (node_is(node, "PartitionedCall") || node_is(node, "StatefulPartitionedCall"))
        return import_name(importer, wire_message(node_attribute(node, "f"), TAG_ATTR_FUNC), TAG_CALLEE_NAME);
    return map_get(&importer->library, node->op) ? node->op : NULL;
}

Wire node_input(const Node *node, int position)
{
    FOR_EACH_FIELD (input, node->definition, TAG_NODE_INPUT)
        if (position-- == 0)
            return input;
    return wire_open(string_bytes(""), node->definition.damaged);
}

bool node_is(const Node *node, const char *op)
{
    return strcmp(node->op, op) == 0;
}

Status collect_ancestors(const Importer *importer, const Node *node, Map *seen, Nodes *nodes)
{
    *nodes = (Nodes){0};
    map_put(importer->scratch, seen, node, (void *)node);
    PUSH(importer->scratch, *nodes, node);
    for (int i = 0; i < nodes->count; i++)
        FOR_EACH_FIELD (input, nodes->at[i]->definition, TAG_NODE_INPUT) {
            const char *name = parse_endpoint(importer, input.bytes).node;
            node = map_get(&importer->main.by_name, name);
            if (!node)
                return import_error(importer, "there is no node '%s', which '%s' takes", name, nodes->at[i]->name);
            if (!map_get(seen, node))
                PUSH(importer->scratch, *nodes, node);
            map_put(importer->scratch, seen, node, (void *)node);
        }
    return STATUS_OK;
}
