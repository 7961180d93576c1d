/* Replaces the body of a function that says which fused op it implements by that op of TensorFlow Lite. */
#include <string.h>

#include "dialect/tfl/bytes.h"
#include "format/flatbuffer/flexbuffer.h"
#include "pass/tensorflow/kit.h"

typedef struct {
    Builder builder; /* appends to the new body */
    const Op *function;
    Values arguments;
    Types results;
    const char *name;
    const Attribute *options; /* a dictionary, or NULL */
} Fusion;

typedef struct {
    const char *name;
    const char *new_name; /* what the function then says that it implements */
    int arguments, results;
    Status (*fuse)(Fusion *fusion);
} FusedOp;

static Status end_with(Fusion *fusion, OpKind kind, Values operands, const Attribute *attributes)
{
    Op *op = build_op(&fusion->builder, kind, operands, fusion->results, attributes, 0);
    build_op(&fusion->builder, OP_FUNC_RETURN, op->results, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

static Status end_with_custom(Fusion *fusion, Bytes options)
{
    Context *cx = fusion->builder.cx;
    return end_with(
        fusion, OP_TFL_CUSTOM, fusion->arguments,
        attribute_dictionary(cx, FIELDS({"custom_code", attribute_string(cx, fusion->name)},
                                        {"custom_option", const_bytes_new(cx, fusion->builder.scratch, options)})));
}

static Status fuse_custom(Fusion *fusion)
{
    Context *cx = fusion->builder.cx;
    Bytes bytes;
    const Attribute *options = attribute_with_field(cx, fusion->options, "tfl_fusable_op", NULL);
    if (!flexbuffer_write_map(fusion->builder.scratch, options, &bytes))
        return op_error(cx, fusion->function, "has an option that is not a number, a boolean or a string");
    return end_with_custom(fusion, bytes);
}

static Status fuse_embedding(Fusion *fusion)
{
    return end_with(fusion, OP_TFL_EMBEDDING_LOOKUP, VALUES(fusion->arguments.at[1], fusion->arguments.at[0]), NULL);
}

/* The arguments past the fifth only tune the search that the fused op replaces. */
static Status fuse_suppression(Fusion *fusion)
{
    return end_with(fusion, OP_TFL_NON_MAX_SUPPRESSION_V4, values_range(fusion->arguments, 0, 5), NULL);
}

static Status fuse_warp(Fusion *fusion)
{
    const Type *types[] = {fusion->arguments.at[0]->type, fusion->arguments.at[1]->type, fusion->results.at[0]};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (!type_is_float(types[i]) || types[i]->shape.count != 4)
            return op_error(fusion->builder.cx, fusion->function, "must take and give floats of rank 4");
    return end_with_custom(fusion, (Bytes){"", 0});
}

/* The options are TensorFlow Lite's pooling parameters as they lie in memory, with widths before heights. */
static Status fuse_unpooling(Fusion *fusion)
{
    Context *cx = fusion->builder.cx;
    const Attribute *padding = attribute_field(fusion->options, "padding");
    const char *word = padding && padding->kind == ATTRIBUTE_STRING ? padding->bytes.at : "";
    int32_t fields[10] = {strcmp(word, "SAME") == 0 ? 1 : strcmp(word, "VALID") == 0 ? 2 : 0};
    if (!fields[0])
        return op_error(cx, fusion->function, "needs the option padding, \"SAME\" or \"VALID\"");
    for (int i = 0; i < 4; i++) {
        const char *name = i < 2 ? "strides" : "pool_size";
        const Attribute *pair = attribute_field(fusion->options, name);
        const Attribute *size =
            pair && pair->kind == ATTRIBUTE_LIST && pair->count == 2 ? pair->items[1 - i % 2] : NULL;
        if (!size || size->kind != ATTRIBUTE_INTEGER || size->integer < 1 || size->integer > INT32_MAX)
            return op_error(cx, fusion->function, "needs the option %s, two positive integers", name);
        fields[1 + i] = (int32_t)size->integer;
    }
    return end_with_custom(fusion, (Bytes){(const char *)fields, sizeof fields});
}

static const FusedOp FUSED_OPS[] = {
    {"TFLite_Detection_PostProcess", "TFLite_Detection_PostProcess", 3, 4, fuse_custom},
    {"addons:DenseImageWarp", "DenseImageWarp", 2, 1, fuse_warp},
    {"addons:MaxUnpooling2D", "MaxUnpooling2D", 2, 1, fuse_unpooling},
    {"embedding_matmul", "embedding_lookup", 2, 1, fuse_embedding},
    {"non_max_suppression_padded_v2", "non_max_suppression_padded_v2", 9, 2, fuse_suppression},
};

static void clear_body(Fusion *fusion, Op *function)
{
    FOR_EACH_BLOCK (block, &function->regions[0])
        FOR_EACH_OP (op, block)
            op_erase(op);
    function->regions[0] = (Region){function};
    Types arguments = op_attribute(function, "function_type")->type->members;
    fusion->builder = builder_at_end(&fusion->builder, build_block(&fusion->builder, function, 0, arguments));
    fusion->arguments = fusion->builder.block->arguments;
}

/* Keras' LSTM takes these, and gives its last output, all outputs, its two states and the device that it ran on. */
enum { LSTM_INPUT, LSTM_OUTPUT, LSTM_MEMORY, LSTM_WEIGHTS, LSTM_FEEDBACK, LSTM_BIAS, LSTM_ARGUMENTS };
enum { LSTM_RESULTS = 5, LSTM_FINAL_MEMORY = 3 };

/* The fused op keeps its final memory to itself, so no caller may want that. */
static bool is_fusable_lstm(const Editor *editor, const Op *function)
{
    const Attribute *api = op_attribute(function, "tf.api_implements");
    const Type *type = op_attribute(function, "function_type")->type;
    if (!api || api->kind != ATTRIBUTE_STRING || strncmp(api->bytes.at, "lstm_", strlen("lstm_")) != 0 ||
        !symbol_is_private(function) || type->members.count != LSTM_ARGUMENTS || type->results.count != LSTM_RESULTS ||
        !type_is_static(type->members.at[LSTM_FEEDBACK]) || !type_is_static(type->results.at[LSTM_RESULTS - 1]))
        return false;
    OpList calls = ops_matching(editor->scratch, editor->module, is_function_call);
    for (int i = 0; i < calls.count; i++) {
        Flow flow;
        if (flow_of(editor, calls.at[i], &flow) && flow.blocks[0] == op_body(function, 0) &&
            calls.at[i]->results.at[LSTM_FINAL_MEMORY]->uses)
            return false;
    }
    return true;
}

/* One part for each gate, with the units first. */
static Values split_gates(Builder *builder, Value *all, bool is_matrix)
{
    const Type *type = type_unranked(builder->cx, type_element(all->type));
    if (is_matrix)
        all = tf_value(builder, OP_TF_TRANSPOSE, VALUES(all, tf_integers(builder, DIMS(1, 0))), type);
    return build_op(builder, OP_TF_SPLIT, VALUES(tf_integer(builder, 0), all), TYPES(type, type, type, type), NULL, 0)
        ->results;
}

static Value *run_lstm(Fusion *fusion, Value *input, bool time_major)
{
    Builder *builder = &fusion->builder;
    Context *cx = builder->cx;
    Value *const *arguments = fusion->arguments.at;
    Value *none = tf_value(builder, OP_TFL_NO_VALUE, NO_VALUES, type_opaque(cx, (Bytes){"none", strlen("none")}));
    Values parts[] = {VALUES(input),
                      split_gates(builder, arguments[LSTM_WEIGHTS], true),
                      split_gates(builder, arguments[LSTM_FEEDBACK], true),
                      VALUES(none, none, none), /* peepholes */
                      split_gates(builder, arguments[LSTM_BIAS], false),
                      VALUES(none, none), /* projection */
                      VALUES(arguments[LSTM_OUTPUT], arguments[LSTM_MEMORY]),
                      VALUES(none, none, none, none)}; /* normalization */
    Values operands = NO_VALUES;
    for (int i = 0; i < COUNT_OF(parts); i++)
        operands = values_join(builder, operands, parts[i]);
    return build_value(builder, OP_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM, operands, fusion->results.at[1],
                       attribute_dictionary(cx, FIELDS({"fused_activation_function", attribute_string(cx, "TANH")},
                                                       {"time_major", attribute_bool(cx, time_major)})));
}

static void fuse_lstm(Fusion *fusion)
{
    Builder *builder = &fusion->builder;
    const Type *const *types = fusion->results.at;
    bool time_major = op_integer(fusion->function, "tf.time_major", true);
    Value *input = fusion->arguments.at[LSTM_INPUT], *time = tf_integers(builder, DIMS(time_major ? 0 : 1));
    if (op_integer(fusion->function, "tf.go_backwards", false))
        input = tf_value(builder, OP_TF_REVERSE_V2, VALUES(input, time), input->type);
    Value *outputs = run_lstm(fusion, input, time_major);
    Value *reversed = tf_value(builder, OP_TF_REVERSE_V2, VALUES(outputs, time), outputs->type);
    Value *last = tf_value(builder, OP_TF_GATHER_V2,
                           VALUES(reversed, tf_integer(builder, 0), tf_integer(builder, !time_major)), types[0]);
    Value *memory = tf_cast(builder, fusion->arguments.at[LSTM_MEMORY], types[LSTM_FINAL_MEMORY]);
    Value *device = tf_constant(builder, attribute_splat(builder->cx, types[LSTM_RESULTS - 1], (int64_t[2]){0}));
    build_op(builder, OP_FUNC_RETURN, VALUES(last, outputs, tf_cast(builder, last, types[2]), memory, device), NO_TYPES,
             NULL, 0);
}

static Status fuse_function(void *user, Op *function)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    if (function->kind != OP_FUNC)
        return STATUS_OK;
    const Type *type = op_attribute(function, "function_type")->type;
    Fusion fusion = {builder_before(editor, function), function, .results = type->results};
    if (is_fusable_lstm(editor, function)) {
        clear_body(&fusion, function);
        fuse_lstm(&fusion);
        return STATUS_OK;
    }
    const Attribute *implements = op_attribute(function, "tf._implements");
    const Attribute *symbol =
        implements && implements->kind == ATTRIBUTE_RECORD ? attribute_field(implements, "name") : NULL;
    if (!symbol && !(implements && implements->kind == ATTRIBUTE_STRING))
        return STATUS_OK;
    fusion.name = symbol ? symbol->name : implements->bytes.at;
    fusion.options = symbol ? attribute_field(implements, "attributes") : NULL;
    const FusedOp *fused = NULL;
    for (int i = 0; i < COUNT_OF(FUSED_OPS); i++)
        fused = strcmp(FUSED_OPS[i].name, fusion.name) == 0 ? &FUSED_OPS[i] : fused;
    if (!fused && !attribute_field_integer(fusion.options, "tfl_fusable_op", false))
        return STATUS_OK;
    if (fused && (type->members.count != fused->arguments || type->results.count != fused->results))
        return op_error(cx, function, "implements %s, so it must take %d arguments and give %d results", fused->name,
                        fused->arguments, fused->results);

    clear_body(&fusion, function);
    if (!fused)
        return fuse_custom(&fusion);
    fusion.name = fused->new_name;
    op_set_attribute(cx, function, "tf._implements", attribute_string(cx, fused->new_name));
    return fused->fuse(&fusion);
}

Status fuse_composite_functions(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, fuse_function);
}
