/* A function lists the objects that it captured, which are the last inputs of a call of it. The checkpoint lists the
 * same objects in the same order, each with its keys. */
#include "format/tensorflow/object_graph.h"

/* -1 if the call does not capture the variable. */
static int64_t captured_object(Importer *importer, Wire objects, const Node *call, const Node *variable)
{
    const char *callee = node_callee(importer, call);
    if (!callee)
        return -1;
    int count = 0, position = -1;
    FOR_EACH_FIELD (input, call->definition, TAG_NODE_INPUT) {
        Endpoint endpoint = parse_endpoint(importer, input.bytes);
        position = !endpoint.is_control && endpoint.node == variable->name ? count : position;
        count += !endpoint.is_control;
    }
    if (position < 0)
        return -1;
    Wire function = wire_lookup(objects, TAG_OBJECT_GRAPH_CONCRETE_FUNCTIONS, string_bytes(callee));
    Dims captured = wire_numbers(importer->scratch, function, TAG_CONCRETE_FUNCTION_BOUND_INPUTS, WIRE_VARINT);
    return count - position <= captured.count ? captured.at[captured.count - (count - position)] : -1;
}

Status find_object_key(Checkpoint *checkpoint, Wire meta_graph, const Node *variable, const char **key)
{
    Importer *importer = checkpoint->importer;
    Wire objects = wire_message(meta_graph, TAG_META_GRAPH_OBJECT_GRAPH_DEF);
    int64_t number = -1;
    *key = NULL;
    for (int i = 0; objects.tag && number < 0 && i < importer->main.nodes.count; i++)
        number = captured_object(importer, objects, &importer->main.nodes.at[i], variable);
    if (number < 0)
        return STATUS_OK;
    Bytes stored;
    TRY(checkpoint_read_string(checkpoint, "_CHECKPOINTABLE_OBJECT_GRAPH", &stored));
    FOR_EACH_FIELD (object, wire_open(stored, &importer->damaged), TAG_STORED_GRAPH_NODES)
        if (number-- == 0)
            FOR_EACH_FIELD (tensor, object, TAG_STORED_OBJECT_ATTRIBUTES)
                if (bytes_are(wire_message(tensor, TAG_STORED_TENSOR_NAME).bytes, "VARIABLE_VALUE"))
                    *key = import_name(importer, tensor, TAG_STORED_TENSOR_CHECKPOINT_KEY);
    return STATUS_OK;
}
