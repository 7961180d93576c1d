/* Reads one operator of a .tflite file. */
#include <ctype.h>
#include <string.h>

#include "dialect/tfl/bytes.h"
#include "format/tflite/reader.h"

Value *with_declared_type(Builder *builder, Value *value, const Type *type)
{
    return value->type == type ? value : build_value(builder, OP_TFL_CAST, VALUES(value), type, NULL);
}

static Status read_operands(Reader *reader, FlatTable entry, int least, Values *operands)
{
    Dims inputs = read_integers(reader, entry, OPERATOR_INPUTS, 4);
    int count = (int)max64(inputs.count, least);
    *operands = values_new(&reader->builder, count);
    Value *none = NULL;
    for (int i = 0; i < count; i++) {
        if (i < inputs.count && inputs.at[i] != ABSENT_TENSOR)
            TRY(read_tensor(reader, inputs.at[i], &operands->at[i]));
        else
            operands->at[i] = none = none ? none : build_no_value(&reader->builder);
    }
    return STATUS_OK;
}

/* Also gives the op the name of its first result as its location. */
static Status read_result_types(Reader *reader, Dims outputs, OpState *state)
{
    state->results = (Types){NEW_ARRAY(reader->scratch, const Type *, outputs.count), outputs.count};
    for (int i = outputs.count - 1; i >= 0; i--) {
        Tensor *tensor;
        TRY(find_tensor(reader, outputs.at[i], &tensor));
        state->results.at[i] = tensor->type;
        state->loc = tensor->loc;
    }
    return STATUS_OK;
}

/* Old files give the shape as an option, or only as the result's. */
static void settle_reshape(Reader *reader, OpState *state)
{
    Context *cx = reader->cx;
    Dims shape = attribute_integers(reader->scratch, attribute_field(state->attributes, "new_shape"));
    state->attributes = NULL;
    Values operands = state->operands;
    const Type *given = operands.count == 2 ? operands.at[1]->type : NULL;
    bool has_shape = given && type_is_integer(given) && (given->unranked || given->shape.count == 1);
    if (has_shape || operands.count == 0 || state->results.count != 1)
        return;
    if (shape.count == 0)
        shape = state->results.at[0]->shape;
    else if (dims_equal(shape, DIMS(0)))
        shape = NO_DIMS;
    int32_t *sizes = NEW_ARRAY(cx->arena, int32_t, shape.count);
    for (int i = 0; i < shape.count; i++)
        sizes[i] = (int32_t)max64(shape.at[i], -1);
    const Type *type = type_tensor(cx, DIMS(shape.count), type_i32(cx));
    state->operands = values_new(&reader->builder, 2);
    state->operands.at[0] = operands.at[0];
    state->operands.at[1] = build_value(&reader->builder, OP_TFL_PSEUDO_CONST, NO_VALUES, type,
                                        attribute_dictionary(cx, FIELDS({"value", attribute_dense(cx, type, sizes)})));
}

static void set_attribute(const Reader *reader, OpState *state, const char *name, const Attribute *value)
{
    state->attributes = attribute_with_field(reader->cx, state->attributes, name, value);
}

static Status settle_lstm(Reader *reader, FlatTable entry, OpState *state)
{
    const Attribute *kernel = attribute_field(state->attributes, "kernel_type");
    if (kernel && strcmp(kernel->bytes.at, "BASIC") == 0)
        state->kind = OP_TFL_BASIC_LSTM;
    Dims intermediates = read_integers(reader, entry, OPERATOR_INTERMEDIATES, 4);
    for (int i = 0; intermediates.count == LSTM_INTERMEDIATE_COUNT && i < intermediates.count; i++) {
        Tensor *tensor;
        TRY(find_tensor(reader, intermediates.at[i], &tensor));
        set_attribute(reader, state, LSTM_INTERMEDIATES[i], attribute_type(reader->cx, tensor->type));
    }
    return STATUS_OK;
}

/* The dialect says a few things otherwise than the file does. */
static Status settle_differences(Reader *reader, FlatTable entry, FlatTable code, OpState *state)
{
    Context *cx = reader->cx;
    switch (state->kind) {
    case OP_TFL_RESHAPE: settle_reshape(reader, state); break;
    case OP_TFL_LSTM:
    case OP_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM: return settle_lstm(reader, entry, state);
    case OP_TFL_IF: state->operands.count = (int)min64(state->operands.count, 1); break;
    case OP_TFL_QUANTIZE:
        set_attribute(reader, state, "qtype", state->results.count ? attribute_type(cx, state->results.at[0]) : NULL);
        break;
    case OP_TFL_CUSTOM:
        set_attribute(reader, state, "custom_code",
                      attribute_string(cx, intern_bytes(cx, flat_string(code, CODE_CUSTOM))));
        set_attribute(reader, state, "custom_option",
                      const_bytes_new(cx, reader->scratch,
                                      read_data(entry, OPERATOR_CUSTOM_OPTIONS, OPERATOR_CUSTOM_OPTIONS_OFFSET)));
        break;
    default: break;
    }
    return STATUS_OK;
}

/* The region calls the subgraph. That of a branch passes on the operands after the first; any other, its arguments. */
static Status fill_region(Reader *reader, Op *op, int region, const Subgraph *callee, Values operands)
{
    Context *cx = reader->cx;
    Types inputs = callee->type->members;
    bool is_branch = op->kind == OP_TFL_IF || op->kind == OP_CASE;
    READER_REQUIRE(reader, !is_branch || inputs.count == operands.count - 1,
                   "'%s' passes %d values to '%s', which takes %d", op->name, operands.count - 1, callee->name,
                   inputs.count);
    Block *block = build_block(&reader->builder, op, region, is_branch ? NO_TYPES : inputs);
    Builder inside = builder_at_end(&reader->builder, block);
    Values arguments = values_new(&reader->builder, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        arguments.at[i] =
            is_branch ? with_declared_type(&inside, operands.at[i + 1], inputs.at[i]) : block->arguments.at[i];
    Op *call = build_op(&inside, OP_CALL, arguments, callee->type->results,
                        attribute_dictionary(cx, FIELDS({"callee", attribute_symbol(cx, callee->name)})), 0);
    bool yields = op->kind == OP_TFL_IF || op->kind == OP_TFL_WHILE;
    build_op(&inside, yields ? OP_TFL_YIELD : OP_RETURN, call->results, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

/* A call or composite has exactly the types of its function. */
static void match_callee(Reader *reader, OpState *state)
{
    const Attribute *symbol = attribute_field(state->attributes, state->kind == OP_CALL ? "callee" : "decomposition");
    const Subgraph *callee = reader->subgraphs;
    while (callee->name != symbol->name)
        callee++;
    for (int i = 0; i < state->operands.count && i < callee->type->members.count; i++)
        state->operands.at[i] =
            with_declared_type(&reader->builder, state->operands.at[i], callee->type->members.at[i]);
    if (state->results.count == callee->type->results.count)
        state->results = callee->type->results;
}

/* An op that tensel lacks is kept under this name, so that all such can be listed when the model is compiled. */
static const char *unsupported_name(const Reader *reader, const Builtin *builtin, int64_t number)
{
    char *name = (char *)(builtin ? arena_format(reader->scratch, "tfl.%s", builtin->name)
                                  : arena_format(reader->scratch, "tfl.builtin_%" PRId64, number));
    for (char *at = name; *at; at++)
        *at = (char)tolower(*at);
    return intern(reader->cx, name);
}

Status read_operator(Reader *reader, FlatTable entry)
{
    int64_t index = flat_integer(entry, OPERATOR_CODE, 4, 0);
    READER_REQUIRE(reader, index >= 0 && index < reader->codes.count && !reader->buffer.fault,
                   "an operator refers to operator code %" PRId64 ", but there are %d", index, reader->codes.count);
    FlatTable code = flat_table_at(reader->codes, (int)index);
    /* Old files have only the small field, and new ones leave it at its limit where the number is too large for it. */
    int64_t number = max64(flat_integer(code, CODE_SMALL_BUILTIN, 1, 0), flat_integer(code, CODE_BUILTIN, 4, 0));
    const Builtin *builtin = tflite_builtin(number);

    OpState state = {builtin ? builtin->kind : OP_UNREGISTERED};
    Settings settings = {0};
    if (state.kind == OP_UNREGISTERED)
        state.name = unsupported_name(reader, builtin, number);
    else
        TRY(read_options(reader, entry, builtin->options, &settings));
    state.attributes = settings.attributes;
    state.region_count = settings.regions.count;

    Dims outputs = read_integers(reader, entry, OPERATOR_OUTPUTS, 4);
    TRY(read_result_types(reader, outputs, &state));
    reader->builder.loc = state.loc;
    TRY(read_operands(reader, entry, builtin ? builtin->operand_count : 0, &state.operands));
    Values operands = state.operands;
    TRY(settle_differences(reader, entry, code, &state));
    if (state.kind == OP_CALL || state.kind == OP_COMPOSITE)
        match_callee(reader, &state);

    Op *op = builder_insert(&reader->builder, op_create(reader->cx, &state));
    for (int i = 0; i < settings.regions.count; i++)
        TRY(fill_region(reader, op, i, settings.regions.at[i], operands));
    for (int i = 0; i < outputs.count; i++)
        reader->subgraph->tensors[outputs.at[i]].value = op->results.at[i];
    return STATUS_OK;
}
