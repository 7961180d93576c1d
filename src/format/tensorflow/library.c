/* Imports the functions of a GraphDef's library, as they are called for. */
#include "format/tensorflow/import.h"

const Attribute *index_path(Context *cx, const char *name)
{
    const Attribute *step = attribute_string(cx, name);
    return attribute_dictionary(cx, FIELDS({"tf_saved_model.index_path", attribute_list(cx, &step, 1)}));
}

static Status port_type(const Importer *importer, const Graph *function, Wire port, const Type **type)
{
    int64_t number = wire_integer(port, TAG_ARG_DEF_TYPE);
    if (!number)
        return import_error(importer, "the function '%s' leaves the type of '%s' to its caller, which is not supported",
                            function->function, import_name(importer, port, TAG_ARG_DEF_NAME));
    TRY(import_element_type(importer, number, type));
    *type = type_unranked(importer->cx, *type);
    return STATUS_OK;
}

static Status add_ports(Importer *importer, const Graph *function, Subgraph *subgraph)
{
    Wire signature = wire_message(function->definition, TAG_FUNCTION_SIGNATURE);
    const Type *type;
    FOR_EACH_FIELD (port, signature, TAG_OP_DEF_INPUT_ARG) {
        TRY(port_type(importer, function, port, &type));
        subgraph_add_argument(subgraph, import_name(importer, port, TAG_ARG_DEF_NAME), type, NULL);
    }
    Map returned = {0};
    FOR_EACH_FIELD (entry, function->definition, TAG_FUNCTION_RET)
        map_put(importer->scratch, &returned, import_name(importer, entry, MAP_KEY),
                (void *)import_name(importer, entry, MAP_VALUE));
    FOR_EACH_FIELD (port, signature, TAG_OP_DEF_OUTPUT_ARG) {
        const char *name = import_name(importer, port, TAG_ARG_DEF_NAME), *source = map_get(&returned, name);
        if (!source)
            return import_error(importer, "the function '%s' does not say what its result '%s' is", function->function,
                                name);
        TRY(port_type(importer, function, port, &type));
        subgraph_add_result(subgraph, parse_endpoint(importer, string_bytes(source)), type, NULL);
    }
    return STATUS_OK;
}

/* A function that lists none is older than such lists, and runs all its nodes with effects. */
static void add_targets(const Importer *importer, const Graph *function, Subgraph *subgraph)
{
    FOR_EACH_FIELD (entry, function->definition, TAG_FUNCTION_CONTROL_RET)
        subgraph_add_target(subgraph, import_name(importer, entry, MAP_VALUE));
    if (wire_message(function->definition, TAG_FUNCTION_CONTROL_RET).tag)
        return;
    for (int i = 0; i < function->nodes.count; i++)
        if (node_is_statement(importer, &function->nodes.at[i]))
            subgraph_add_target(subgraph, function->nodes.at[i].name);
}

static Status import_function(Importer *importer, const Graph *function)
{
    static const char *const KEPT[] = {"_implements", "api_implements", "api_preferred_device", "go_backwards",
                                       "time_major"};
    Context *cx = importer->cx;
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"sym_visibility", attribute_string(cx, "private")}));
    for (int i = 0; i < COUNT_OF(KEPT); i++) {
        const Attribute *value;
        TRY(import_attribute(importer, wire_lookup(function->definition, TAG_FUNCTION_ATTR, string_bytes(KEPT[i])),
                             &value));
        attributes = attribute_with_field(cx, attributes, arena_format(importer->scratch, "tf.%s", KEPT[i]), value);
    }
    if (wire_integer(wire_message(function->definition, TAG_FUNCTION_SIGNATURE), TAG_OP_DEF_IS_STATEFUL))
        attributes = attribute_with_field(cx, attributes, "tf.signature.is_stateful", attribute_unit(cx));
    Subgraph *subgraph = subgraph_new(importer, function, NULL, NULL);
    TRY(add_ports(importer, function, subgraph));
    add_targets(importer, function, subgraph);
    Op *built;
    return subgraph_build(subgraph, function->function, attributes, &built);
}

Status importer_finish(Importer *importer)
{
    for (int i = 0; i < importer->callees.count; i++)
        TRY(import_function(importer, importer->callees.at[i]));
    return importer->damaged ? import_error(importer, "damaged") : STATUS_OK;
}
