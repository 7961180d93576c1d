/* From tf_executor graphs to a GraphDef: @main is its graph, and the other functions are its library. */
#include <ctype.h>

#include "dialect/tf/ports.h"
#include "dialect/tf_executor/graph.h"
#include "format/tensorflow/writer.h"
#include "ir/symbol.h"

/* TensorFlow 2.15, the first with version 9 of XlaCallModule. */
enum { PRODUCER = 1645, OLDEST_CONSUMER = 12 };

/* The attributes that follow from operands; those of results are in the ops' ports. */
static const struct {
    const char *op, *attribute;
    int operand;
    bool and_the_rest;
} OPERAND_TYPES[] = {
    {"tf.AssignVariableOp", "dtype", 1},
    {"tf.PartitionedCall", "Tin", 0, true},
    {"tf.SaveV2", "dtypes", 3, true},
    {"tf.Slice", "Index", 1},
    {"tf.StatefulPartitionedCall", "Tin", 0, true},
    {"tf.XlaCallModule", "Tin", 0, true},
};

const char *node_name_for(Arena *arena, const char *text)
{
    char *name = (char *)arena_format(arena, "%s%s", isalnum((unsigned char)*text) ? "" : "n", text);
    for (char *at = name; *at; at++)
        if (*at < 0 || !(isalnum((unsigned char)*at) || strchr("._/", *at)))
            *at = '_';
    return name;
}

/* TensorFlow's Python side takes names that differ only in case for the same. */
static const char *unique_name(GraphWriter *writer, const char *wanted)
{
    Arena *arena = writer->out->arena;
    const char *stem = node_name_for(arena, wanted), *name = stem;
    for (int *count = NULL;; name = arena_format(arena, "%s_%d", stem, ++*count)) {
        char *key = arena_copy(arena, name, strlen(name) + 1);
        for (char *at = key; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        int *found = map_get(&writer->taken, intern(writer->cx, key));
        if (!found) {
            map_put(arena, &writer->taken, intern(writer->cx, key), NEW(arena, int));
            return name;
        }
        count = count ? count : found;
    }
}

void put_tensor_shape(Text *out, int tag, Dims shape)
{
    WIRE_MESSAGE (out, tag)
        for (int i = 0; i < shape.count; i++)
            WIRE_MESSAGE (out, TAG_SHAPE_DIM)
                wire_put_integer(out, TAG_DIMENSION_SIZE, shape.at[i] == DYNAMIC ? -1 : shape.at[i]);
}

static void put_tensor(const GraphWriter *writer, const Attribute *dense)
{
    Text *out = writer->out;
    wire_put_integer(out, TAG_TENSOR_DTYPE, tf_data_type_number(writer->cx, dense->type));
    put_tensor_shape(out, TAG_TENSOR_TENSOR_SHAPE, dense->type->shape);
    for (int i = 0; i < dense->count; i++)
        wire_put_bytes(out, TAG_TENSOR_STRING_VAL, dense->items[i]->bytes);
    if (!dense->count)
        wire_put_bytes(out, TAG_TENSOR_TENSOR_CONTENT,
                       (Bytes){attribute_elements(out->arena, dense), (size_t)type_bytes(dense->type)});
}

/* The fields of an AttrValue. Its list has the same tags for all that is put in one. */
static void put_value(const GraphWriter *writer, const Attribute *value)
{
    Text *out = writer->out;
    switch (value->kind) {
    case ATTRIBUTE_STRING: wire_put_bytes(out, TAG_ATTR_S, value->bytes); break;
    case ATTRIBUTE_INTEGER:
        wire_put_integer(out, type_is_bool(value->type) ? TAG_ATTR_B : TAG_ATTR_I, value->integer);
        break;
    case ATTRIBUTE_TYPE: wire_put_integer(out, TAG_ATTR_TYPE, tf_data_type_number(writer->cx, value->type)); break;
    case ATTRIBUTE_RECORD: put_tensor_shape(out, TAG_ATTR_SHAPE, attribute_field_dims(value, "sizes")); break;
    case ATTRIBUTE_SYMBOL:
        WIRE_MESSAGE (out, TAG_ATTR_FUNC)
            wire_put_string(out, TAG_CALLEE_NAME, value->name);
        break;
    case ATTRIBUTE_DENSE:
        WIRE_MESSAGE (out, TAG_ATTR_TENSOR)
            put_tensor(writer, value);
        break;
    default:
        assert(value->kind == ATTRIBUTE_LIST);
        WIRE_MESSAGE (out, TAG_ATTR_LIST)
            for (int i = 0; i < value->count; i++)
                put_value(writer, value->items[i]);
    }
}

static void put_attribute(const GraphWriter *writer, const char *name, const Attribute *value)
{
    WIRE_MESSAGE (writer->out, TAG_NODE_ATTR) {
        wire_put_string(writer->out, MAP_KEY, name);
        WIRE_MESSAGE (writer->out, MAP_VALUE)
            put_value(writer, value);
    }
}

static void put_types(const GraphWriter *writer, const char *name, Values values, int first, bool as_list)
{
    int count = as_list ? values.count - first : 1;
    const Attribute **types = NEW_ARRAY(writer->out->arena, const Attribute *, count);
    for (int i = 0; i < count; i++)
        types[i] = attribute_type(writer->cx, values.at[first + i]->type);
    put_attribute(writer, name, as_list ? attribute_list(writer->cx, types, count) : types[0]);
}

static void name_value(GraphWriter *writer, const Value *value, const char *name)
{
    map_put(writer->out->arena, &writer->tensors, value, (void *)name);
}

/* The fields of a NodeDef. */
static void put_node(GraphWriter *writer, const Op *island)
{
    Text *out = writer->out;
    const Op *op = op_body(island, 0)->first;
    const char *kind = op->name + strlen("tf.");
    const char *name =
        unique_name(writer, !writer->in_function && op->loc && op->loc->kind == LOCATION_NAME ? op->loc->name : kind);
    wire_put_string(out, TAG_NODE_NAME, name);
    wire_put_string(out, TAG_NODE_OP, kind);
    for (int i = 0; i < op->operands.count; i++)
        wire_put_string(out, TAG_NODE_INPUT, map_get(&writer->tensors, op_operand(op, i)));
    for (int i = 0; i < island->operands.count; i++)
        wire_put_string(
            out, TAG_NODE_INPUT,
            arena_format(out->arena, "^%s", (const char *)map_get(&writer->tensors, op_operand(island, i))));
    for (int i = 0; op->attributes && i < op->attributes->count; i++)
        put_attribute(writer, op->attributes->fields[i].name, op->attributes->fields[i].value);
    for (int i = 0; i < COUNT_OF(OPERAND_TYPES); i++)
        if (strcmp(OPERAND_TYPES[i].op, op->name) == 0)
            put_types(writer, OPERAND_TYPES[i].attribute, op->operands, OPERAND_TYPES[i].operand,
                      OPERAND_TYPES[i].and_the_rest);

    /* Each of these ops has one group of outputs at most. */
    const char *ports = ports_out(op->kind), *group = "";
    Port port;
    if (ports && port_next(&ports, &port)) {
        put_types(writer, intern_bytes(writer->cx, port.type_attribute), op->results, 0, port.many);
        group = writer->in_function ? arena_format(out->arena, "%s:", intern_bytes(writer->cx, port.name)) : "";
    }
    for (int i = 0; i < op->results.count; i++)
        name_value(writer, island->results.at[i], arena_format(out->arena, "%s:%s%d", name, group, i));
    name_value(writer, island->results.at[op->results.count], name);
}

const Block *nodes_of(const Op *function)
{
    return op_body(op_body(function, 0)->first, 0);
}

static void put_nodes(GraphWriter *writer, int tag, const Op *function)
{
    for (const Op *island = nodes_of(function)->first; island->next; island = island->next)
        WIRE_MESSAGE (writer->out, tag)
            put_node(writer, island);
}

/* An argument of @main is a variable's handle if it is bound, and otherwise a placeholder. */
static void put_source_node(GraphWriter *writer, const Value *argument, const Attribute *attributes)
{
    Context *cx = writer->cx;
    const Attribute *bound = attribute_field(attributes, "tf_saved_model.bound_input");
    const char *tensor =
        bound ? bound->name : attribute_field(attributes, "tf_saved_model.index_path")->items[0]->bytes.at;
    const char *name = unique_name(writer, intern_bytes(cx, (Bytes){tensor, strcspn(tensor, ":")}));
    const Type *type = bound ? tf_subtype(argument->type) : argument->type;
    wire_put_string(writer->out, TAG_NODE_NAME, name);
    wire_put_string(writer->out, TAG_NODE_OP, bound ? "VarHandleOp" : "Placeholder");
    put_attribute(writer, "dtype", attribute_type(cx, type));
    put_attribute(writer, "shape", tf_shape_of(cx, type));
    if (bound)
        put_attribute(writer, "shared_name", attribute_string(cx, name));
    name_value(writer, argument, arena_format(writer->out->arena, "%s:0", name));
}

static const char *put_port(GraphWriter *writer, int tag, const char *stem, const Value *value)
{
    const char *name = unique_name(writer, stem);
    WIRE_MESSAGE (writer->out, tag) {
        wire_put_string(writer->out, TAG_ARG_DEF_NAME, name);
        wire_put_integer(writer->out, TAG_ARG_DEF_TYPE, tf_data_type_number(writer->cx, value->type));
    }
    return name;
}

/* The fields of a FunctionDef. */
static void put_function(GraphWriter *writer, const Op *function)
{
    Text *out = writer->out;
    Values arguments = op_body(function, 0)->arguments, fetched = nodes_of(function)->last->operands;
    int result_count = data_values(fetched).count;
    const char **ports = NEW_ARRAY(out->arena, const char *, fetched.count);
    WIRE_MESSAGE (out, TAG_FUNCTION_SIGNATURE) {
        wire_put_string(out, TAG_OP_DEF_NAME, op_string(function, "sym_name"));
        for (int i = 0; i < arguments.count; i++)
            name_value(writer, arguments.at[i], put_port(writer, TAG_OP_DEF_INPUT_ARG, "argument", arguments.at[i]));
        for (int i = 0; i < result_count; i++)
            ports[i] = put_port(writer, TAG_OP_DEF_OUTPUT_ARG, "result", fetched.at[i]);
        for (int i = result_count; i < fetched.count; i++)
            wire_put_string(out, TAG_OP_DEF_CONTROL_OUTPUT, ports[i] = unique_name(writer, "effect"));
        wire_put_integer(out, TAG_OP_DEF_IS_STATEFUL, fetched.count > result_count);
    }
    put_nodes(writer, TAG_FUNCTION_NODE_DEF, function);
    for (int i = 0; i < fetched.count; i++) {
        int tag = i < result_count ? TAG_FUNCTION_RET : TAG_FUNCTION_CONTROL_RET;
        WIRE_MESSAGE (out, tag) {
            wire_put_string(out, MAP_KEY, ports[i]);
            wire_put_string(out, MAP_VALUE, map_get(&writer->tensors, fetched.at[i]));
        }
    }
}

void put_graph_def(GraphWriter *main, const Op *module)
{
    Text *out = main->out;
    const Op *entry = symbol_find(module, "main");
    Values arguments = op_body(entry, 0)->arguments;
    for (int i = 0; i < arguments.count; i++)
        WIRE_MESSAGE (out, TAG_GRAPH_NODE)
            put_source_node(main, arguments.at[i], op_attribute(entry, "arg_attrs")->items[i]);
    put_nodes(main, TAG_GRAPH_NODE, entry);
    WIRE_MESSAGE (out, TAG_GRAPH_LIBRARY)
        FOR_EACH_OP (op, op_body(module, 0))
            if (op->kind == OP_FUNC && op != entry)
                WIRE_MESSAGE (out, TAG_LIBRARY_FUNCTION)
                    put_function(&(GraphWriter){main->cx, out, .in_function = true}, op);
    WIRE_MESSAGE (out, TAG_GRAPH_VERSIONS) {
        wire_put_integer(out, TAG_VERSIONS_PRODUCER, PRODUCER);
        wire_put_integer(out, TAG_VERSIONS_MIN_CONSUMER, OLDEST_CONSUMER);
    }
}
