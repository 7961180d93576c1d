/* A SavedModel without an object graph, as TensorFlow 1 wrote them and as every later loader and server reads them. */
#include "dialect/tf_executor/graph.h"
#include "format/tensorflow/writer.h"
#include "ir/symbol.h"

/* That tag is not in the schema, since the reader of text would then have to know its enumeration. */
enum { SCHEMA_VERSION = 1, TAG_SAVER_VERSION = 7, CHECKPOINT_FORMAT_V2 = 2 };

static const char *name_of(const GraphWriter *graph, const Value *value)
{
    return map_get(&graph->tensors, value);
}

/* Takes a tensor off the front of `values` for each name. */
static void put_tensor_infos(const GraphWriter *graph, int tag, const Attribute *names, Values *values)
{
    Text *out = graph->out;
    for (int i = 0; i < names->count; i++, values->at++, values->count--)
        WIRE_MESSAGE (out, tag) {
            wire_put_bytes(out, MAP_KEY, names->items[i]->bytes);
            WIRE_MESSAGE (out, MAP_VALUE) {
                wire_put_string(out, TAG_TENSOR_INFO_NAME, name_of(graph, *values->at));
                wire_put_integer(out, TAG_TENSOR_INFO_DTYPE, tf_data_type_number(graph->cx, (*values->at)->type));
                put_tensor_shape(out, TAG_TENSOR_INFO_TENSOR_SHAPE, value_shape(*values->at));
            }
        }
}

static void put_signatures(const GraphWriter *graph, const Op *main, const SignatureNames *signatures, int count)
{
    Text *out = graph->out;
    Values inputs = op_body(main, 0)->arguments, outputs = nodes_of(main)->last->operands;
    for (int i = 0; i < count; i++)
        WIRE_MESSAGE (out, TAG_META_GRAPH_SIGNATURE_DEF) {
            wire_put_string(out, MAP_KEY, signatures[i].key);
            WIRE_MESSAGE (out, MAP_VALUE) {
                put_tensor_infos(graph, TAG_SIGNATURE_INPUTS, signatures[i].inputs, &inputs);
                put_tensor_infos(graph, TAG_SIGNATURE_OUTPUTS, signatures[i].outputs, &outputs);
                wire_put_string(out, TAG_SIGNATURE_METHOD_NAME, "tensorflow/serving/predict");
            }
        }
}

static void put_saver(const GraphWriter *graph, Value *restored, Value *saved)
{
    const Op *identity = op_body(saved->op, 0)->first;
    WIRE_MESSAGE (graph->out, TAG_META_GRAPH_SAVER_DEF) {
        wire_put_string(graph->out, TAG_SAVER_FILENAME_TENSOR_NAME, name_of(graph, op_operand(identity, 0)));
        wire_put_string(graph->out, TAG_SAVER_SAVE_TENSOR_NAME, name_of(graph, op_result(saved->op)));
        wire_put_string(graph->out, TAG_SAVER_RESTORE_OP_NAME, name_of(graph, restored));
        wire_put_integer(graph->out, TAG_SAVER_VERSION, CHECKPOINT_FORMAT_V2);
    }
}

static void put_variable_def(const GraphWriter *graph, const Value *handle)
{
    wire_put_string(graph->out, TAG_VARIABLE_VARIABLE_NAME, name_of(graph, handle));
    wire_put_integer(graph->out, TAG_VARIABLE_IS_RESOURCE, true);
    FOR_EACH_USE (use, handle) {
        /* An assignment's first result is its control token, which stands for the node. */
        const char *name = name_of(graph, op_result(op_parent(use->user)));
        if (use->user->kind == OP_TF_ASSIGN_VARIABLE_OP)
            wire_put_string(graph->out, TAG_VARIABLE_INITIALIZER_NAME, name);
        else if (use->user->kind == OP_TF_READ_VARIABLE_OP)
            wire_put_string(graph->out, TAG_VARIABLE_SNAPSHOT_NAME, name);
    }
}

/* From this collection tf.saved_model.load makes tf.Variables. */
static void put_variables(const GraphWriter *graph, Values arguments)
{
    Text *out = graph->out;
    WIRE_MESSAGE (out, TAG_META_GRAPH_COLLECTION_DEF) {
        wire_put_string(out, MAP_KEY, "variables");
        WIRE_MESSAGE (out, MAP_VALUE)
            WIRE_MESSAGE (out, TAG_COLLECTION_BYTES_LIST)
                for (int i = 0; i < arguments.count; i++)
                    if (tf_type_is(arguments.at[i]->type, TF_TYPE_RESOURCE))
                        WIRE_MESSAGE (out, TAG_BYTES_LIST_VALUE)
                            put_variable_def(graph, arguments.at[i]);
    }
}

Status saved_model_write(Context *cx, Arena *arena, const Op *module, const SignatureNames *signatures, int count,
                         Folder *folder)
{
    Text out = {.arena = arena};
    GraphWriter graph = {cx, &out};
    const Op *main = symbol_find(module, "main");
    Values saver = control_values(nodes_of(main)->last->operands);
    wire_put_integer(&out, TAG_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION, SCHEMA_VERSION);
    WIRE_MESSAGE (&out, TAG_SAVED_MODEL_META_GRAPHS) {
        WIRE_MESSAGE (&out, TAG_META_GRAPH_META_INFO_DEF)
            wire_put_string(&out, TAG_META_INFO_TAGS, "serve");
        WIRE_MESSAGE (&out, TAG_META_GRAPH_GRAPH_DEF)
            put_graph_def(&graph, module);
        if (saver.count) {
            put_saver(&graph, saver.at[0], saver.at[1]);
            put_variables(&graph, op_body(main, 0)->arguments);
        }
        put_signatures(&graph, main, signatures, count);
    }
    if (out.size > INT32_MAX)
        return error_at(cx, NULL, "the graph has %zu bytes, but TensorFlow reads none of 2 GiB or more", out.size);

    FolderFile description = {"saved_model.pb"}, index = {"variables/variables.index"},
               data = {"variables/variables.data-00000-of-00001"};
    PUSH(arena, description.contents, {out.at, out.size});
    PUSH(arena, *folder, description);
    if (saver.count) {
        write_checkpoint(cx, arena, module, &index.contents, &data.contents);
        PUSH(arena, *folder, index);
        PUSH(arena, *folder, data);
    }
    return STATUS_OK;
}

bool saved_model_may_hold(const char *name)
{
    static const char *const NAMES[] = {
        "saved_model.pb", "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb", "variables", "assets", "debug"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    return false;
}
