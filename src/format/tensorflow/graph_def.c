/* A GraphDef on its own: which of its nodes are inputs and outputs. */
#include "format/tensorflow/import.h"
#include "format/tensorflow/tensorflow.h"

/* A node starts with its name and its op, and a library with a function's signature. This looks no further, so that a
 * truncated file is recognised too. */
static bool is_binary(Bytes contents)
{
    uint64_t key, size, inner_key, inner_size, next_key;
    Bytes skipped;
    if (!wire_take_varint(&contents, &key) || !wire_take_varint(&contents, &size))
        return false;
    if (key == (TAG_GRAPH_LIBRARY << 3 | WIRE_BYTES))
        return true;
    return key == (TAG_GRAPH_NODE << 3 | WIRE_BYTES) && wire_take_varint(&contents, &inner_key) &&
           inner_key == (TAG_NODE_NAME << 3 | WIRE_BYTES) && wire_take_varint(&contents, &inner_size) &&
           wire_take_bytes(&contents, inner_size, &skipped) && wire_take_varint(&contents, &next_key) &&
           next_key == (TAG_NODE_OP << 3 | WIRE_BYTES);
}

bool graph_def_recognize(Bytes contents)
{
    return is_binary(contents) || proto_text_recognize(&TENSORFLOW_SCHEMA, MESSAGE_GRAPH, contents);
}

static Map consumed_names(const Importer *importer)
{
    Map consumed = {0};
    for (int i = 0; i < importer->main.nodes.count; i++)
        FOR_EACH_FIELD (input, importer->main.nodes.at[i].definition, TAG_NODE_INPUT)
            map_put(importer->scratch, &consumed, parse_endpoint(importer, input.bytes).node, (void *)importer);
    return consumed;
}

typedef struct {
    Importer *importer;
    Subgraph *subgraph;
    Map needed; /* nodes */
    int result_count;
} Selection;

/* A node without outputs is run for its effect. `name` is NULL for all of a node's outputs. */
static Status fetch(Selection *selection, Endpoint endpoint, const char *name)
{
    Importer *importer = selection->importer;
    const Node *node;
    Nodes ancestors;
    NodeOp op;
    TRY(find_graph_node(importer, &importer->main, endpoint.node, &node));
    TRY(collect_ancestors(importer, node, &selection->needed, &ancestors));
    importer->node = node;
    TRY(describe_node(importer, node, &op));
    importer->node = NULL;
    int count = !op.state.kind || op.returns_operand ? 1 : op.state.results.count;
    if (!count || endpoint.is_control) {
        subgraph_add_target(selection->subgraph, node->name);
        return STATUS_OK;
    }
    for (int i = 0; i < (name ? 1 : count); i++, selection->result_count++) {
        const char *label = name ? name : i ? arena_format(importer->scratch, "%s:%d", node->name, i) : node->name;
        subgraph_add_result(selection->subgraph, name ? endpoint : (Endpoint){node->name, .index = i}, NULL,
                            index_path(importer->cx, label));
    }
    return STATUS_OK;
}

static Status add_placeholders(Selection *selection)
{
    Importer *importer = selection->importer;
    for (int i = 0; i < importer->main.nodes.count; i++) {
        const Node *node = &importer->main.nodes.at[i];
        const Type *type;
        if (!node_is(node, "Placeholder") || !map_get(&selection->needed, node))
            continue;
        importer->node = node;
        TRY(import_declared_type(importer, node, &type));
        importer->node = NULL;
        Value *argument =
            subgraph_add_argument(selection->subgraph, node->name, type, index_path(importer->cx, node->name));
        TRY(subgraph_feed(selection->subgraph, (Endpoint){node->name}, argument));
    }
    return STATUS_OK;
}

static Status import_graph(Importer *importer, Bytes contents, const char *const *fetches, int fetch_count)
{
    if (!is_binary(contents))
        TRY(proto_text_to_wire(importer->cx, &TENSORFLOW_SCHEMA, MESSAGE_GRAPH, contents, importer->file->name,
                               &contents));
    TRY(importer_open(importer, wire_open(contents, &importer->damaged)));
    Selection selection = {importer, subgraph_new(importer, &importer->main, NULL, NULL)};
    Map consumed = consumed_names(importer);
    for (int i = 0; i < fetch_count; i++)
        TRY(fetch(&selection, parse_endpoint(importer, string_bytes(fetches[i])), fetches[i]));
    for (int i = 0; !fetch_count && i < importer->main.nodes.count; i++) {
        const Node *node = &importer->main.nodes.at[i];
        if (!map_get(&consumed, node->name) && !node_is(node, "Placeholder"))
            TRY(fetch(&selection, (Endpoint){node->name}, NULL));
    }
    if (!fetch_count && !selection.result_count)
        return import_error(importer, "the graph has no output that nothing consumes; name the nodes to fetch");
    TRY(add_placeholders(&selection));
    Op *function;
    TRY(subgraph_build(selection.subgraph, "main", NULL, &function));
    return importer_finish(importer);
}

Status graph_def_read(Context *cx, Bytes contents, const char *file, const char *const *fetches, int fetch_count,
                      Op **module)
{
    Importer importer = {cx, arena_new(cx->heap), location_file(cx, intern(cx, file), 0, 0),
                         .expanded_bytes = &(int64_t){0}};
    Status status = import_graph(&importer, contents, fetches, fetch_count);
    *module = importer.module;
    arena_free(importer.scratch);
    return status;
}
