/* The functions that implement Keras' LSTM layer and Lingvo's LSTM cells. */
#include <string.h>

#include "pass/tensorflow/composites.h"

static Value *absent(Builder *builder)
{
    return tf_value(builder, OP_TFL_NO_VALUE, NO_VALUES, type_opaque(builder->cx, (Bytes){"none", strlen("none")}));
}

static Value *transposed(Builder *builder, Value *matrix)
{
    return tf_value(builder, OP_TF_TRANSPOSE, VALUES(matrix, tf_integers(builder, DIMS(1, 0))),
                    type_unranked(builder->cx, type_element(matrix->type)));
}

static Values flattened(Builder *builder, const Values *parts, int count)
{
    Values all = NO_VALUES;
    for (int i = 0; i < count; i++)
        all = values_join(builder, all, parts[i]);
    return all;
}

/* Keras' LSTM takes these, and gives its last output, all outputs, its two states and the device that it ran on. */
enum { LSTM_INPUT, LSTM_OUTPUT, LSTM_MEMORY, LSTM_WEIGHTS, LSTM_FEEDBACK, LSTM_BIAS, LSTM_ARGUMENTS };
enum { LSTM_RESULTS = 5, LSTM_FINAL_MEMORY = 3 };

/* The fused op takes no mask, and keeps its final memory to itself, so no caller may want that. */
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
        all = transposed(builder, all);
    return build_op(builder, OP_TF_SPLIT, VALUES(tf_integer(builder, 0), all), TYPES(type, type, type, type), NULL, 0)
        ->results;
}

static Value *run_lstm(Fusion *fusion, Value *input, bool time_major)
{
    Builder *builder = &fusion->builder;
    Context *cx = builder->cx;
    Value *const *arguments = fusion->arguments.at;
    Value *none = absent(builder);
    Values parts[] = {VALUES(input),
                      split_gates(builder, arguments[LSTM_WEIGHTS], true),
                      split_gates(builder, arguments[LSTM_FEEDBACK], true),
                      VALUES(none, none, none), /* peepholes */
                      split_gates(builder, arguments[LSTM_BIAS], false),
                      VALUES(none, none), /* projection */
                      VALUES(arguments[LSTM_OUTPUT], arguments[LSTM_MEMORY]),
                      VALUES(none, none, none, none)}; /* normalization */
    return build_value(builder, OP_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM, flattened(builder, parts, COUNT_OF(parts)),
                       fusion->results.at[1],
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

/* Lingvo's cell takes these. The weights are [inputs + outputs, gates * units], the projection [units, outputs]. */
enum { CELL_INPUT, CELL_WEIGHTS, CELL_BIAS, CELL_PROJECTION, CELL_SCALES };

typedef struct {
    bool is_normalized, is_coupled; /* a coupled cell has no input gate */
    int64_t inputs, outputs, units;
} Cell;

static bool describe_cell(Arena *arena, const Op *function, Cell *cell)
{
    const Attribute *implements = op_attribute(function, "tf._implements");
    const Type *type = op_attribute(function, "function_type")->type;
    if (!implements || implements->kind != ATTRIBUTE_STRING)
        return false;
    const char *words = arena_format(arena, ",%s,", implements->bytes.at);
    *cell = (Cell){strstr(words, ",LayerNormalizedLstmCellSimple,") == words,
                   strstr(words, ",CoupleInputForgetGates,") != NULL};
    if ((!cell->is_normalized && strstr(words, ",LSTMCellSimple,") != words) || type->results.count != 1 ||
        type->members.count < CELL_SCALES + cell->is_normalized)
        return false;
    const Type *weights = type->members.at[CELL_WEIGHTS], *projection = type->members.at[CELL_PROJECTION];
    if (!type_is_static(weights) || !type_is_static(projection) || weights->shape.count != 2 ||
        projection->shape.count != 2)
        return false;
    cell->units = weights->shape.at[1] / (4 - cell->is_coupled);
    cell->outputs = projection->shape.at[1];
    cell->inputs = weights->shape.at[0] - cell->outputs;
    return cell->inputs >= 0 && max64(weights->shape.at[0], weights->shape.at[1]) <= INT32_MAX &&
           type_is_float(weights);
}

/* Lingvo's order is cell, input, forget, output; the fused op's is input, forget, cell, output. A matrix gives `width`
 * columns from `first` on. */
static Values cell_gates(Builder *builder, Cell cell, Value *all, int64_t first, int64_t width)
{
    static const int places[2][4] = {{1, 2, 0, 3}, {-1, 1, 0, 2}};
    Values gates = values_new(builder, 4);
    for (int i = 0; i < 4; i++) {
        int place = places[cell.is_coupled][i], rank = width < 0 ? 1 : 2;
        Dims start = {(int64_t[]){place * cell.units, first}, rank}, shape = {(int64_t[]){cell.units, width}, rank};
        gates.at[i] = place < 0 ? absent(builder)
                                : tf_value(builder, OP_TF_SLICE,
                                           VALUES(all, tf_integers(builder, start), tf_integers(builder, shape)),
                                           type_tensor(builder->cx, shape, type_element(all->type)));
    }
    return gates;
}

/* The states start at zero, for a batch of one. */
static void fuse_cell(Fusion *fusion, Cell cell)
{
    enum { VECTOR_WIDTH = -1 };
    Builder *builder = &fusion->builder;
    Context *cx = builder->cx;
    Value *const *arguments = fusion->arguments.at;
    const Type *element = arguments[CELL_WEIGHTS]->type->element;
    Value *none = absent(builder), *weights = transposed(builder, arguments[CELL_WEIGHTS]), *zeros[3];
    Dims shapes[] = {DIMS(cell.outputs), DIMS(1, cell.outputs), DIMS(1, cell.units)};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        zeros[i] = tf_constant(builder, attribute_splat(cx, type_tensor(cx, shapes[i], element), &(int64_t){0}));
    Values parts[] = {VALUES(arguments[CELL_INPUT]),
                      cell_gates(builder, cell, weights, 0, cell.inputs),
                      cell_gates(builder, cell, weights, cell.inputs, cell.outputs),
                      VALUES(none, none, none), /* peepholes */
                      cell_gates(builder, cell, arguments[CELL_BIAS], 0, VECTOR_WIDTH),
                      VALUES(transposed(builder, arguments[CELL_PROJECTION]), zeros[0], zeros[1], zeros[2]),
                      cell.is_normalized ? cell_gates(builder, cell, arguments[CELL_SCALES], 0, VECTOR_WIDTH)
                                         : VALUES(none, none, none, none)};
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"fused_activation_function", attribute_string(cx, "TANH")},
                                        {"cell_clip", attribute_float(cx, type_f32(cx), 10)}));
    Value *output = build_value(builder, OP_TFL_LSTM, flattened(builder, parts, COUNT_OF(parts)), fusion->results.at[0],
                                attributes);
    build_op(builder, OP_FUNC_RETURN, VALUES(output), NO_TYPES, NULL, 0);
}

bool fuse_lstm_function(const Editor *editor, Op *function)
{
    Cell cell;
    bool is_cell = describe_cell(editor->scratch, function, &cell);
    if (!is_cell && !is_fusable_lstm(editor, function))
        return false;
    Fusion fusion = begin_fusion(editor, function);
    if (is_cell)
        fuse_cell(&fusion, cell);
    else
        fuse_lstm(&fusion);
    return true;
}
