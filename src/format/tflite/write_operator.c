/* Writes ops as the operators of a .tflite file. Calls are inlined, since LiteRT has none. */
#include <string.h>

#include "dialect/tfl/bytes.h"
#include "dialect/tfl/devices.h"
#include "format/tflite/writer.h"
#include "ir/builder.h"
#include "support/json.h"

/* One entry serves all operators of a kind, with the highest version that any of them needs. */
static int find_code(Writer *writer, OperatorCode code)
{
    for (int i = 0; i < writer->codes.count; i++) {
        OperatorCode *known = &writer->codes.at[i];
        if (known->builtin == code.builtin && known->custom == code.custom) {
            known->version = (int)max64(known->version, code.version);
            return i;
        }
    }
    PUSH(writer->scratch, writer->codes, code);
    return writer->codes.count - 1;
}

/* Each of `values` is the same tensor as its source. */
static Status alias_values(Writer *writer, const Op *op, Values values, Values sources)
{
    for (int i = 0; i < values.count; i++) {
        WrittenTensor *tensor;
        TRY(tensor_of_value(writer, op, sources.at[i], &tensor));
        map_put(writer->scratch, &writer->graph->by_value, values.at[i], tensor);
    }
    return STATUS_OK;
}

static Status write_call(Writer *writer, const Op *call)
{
    const Op *callee = symbol_table_find(&writer->symbols, op_string(call, "callee"));
    const Block *body = callee ? op_body(callee, 0) : NULL;
    if (!body || body->next)
        return op_error(writer->cx, call, "needs a function of one block");
    TRY(descend(writer, call));
    TRY(alias_values(writer, call, body->arguments, call->operands));
    TRY(write_block(writer, body));
    writer->depth--;
    return alias_values(writer, call, call->results, body->last->operands);
}

static Values joined(const Writer *writer, Values first, Values second)
{
    return values_join(&(Builder){writer->cx, writer->scratch}, first, second);
}

static bool is_loop(const Op *op)
{
    return op->kind == OP_TFL_WHILE || op->kind == OP_WHILE;
}

/* What the op's regions use from outside, which their subgraphs take as further inputs. */
static Values passed_captures(const Writer *writer, const Op *op)
{
    if (!is_loop(op) && op->kind != OP_TFL_IF && op->kind != OP_CASE)
        return NO_VALUES;
    Values all = op_captures(writer->scratch, op), passed = {all.at, 0};
    for (int i = 0; i < all.count; i++)
        if (!is_stored_value(all.at[i]))
            passed.at[passed.count++] = all.at[i];
    return passed;
}

static Status write_regions(Writer *writer, const Op *op, Values captures, Dims indices)
{
    for (int i = 0; i < op->region_count; i++) {
        const Block *block = op_body(op, i);
        if (!block || block->next || (is_loop(op) && block->arguments.count != op->operands.count))
            return op_error(writer->cx, op, "needs regions of one block that take what it passes");
        Values outputs = joined(writer, block->last->operands, is_loop(op) && i == 1 ? captures : NO_VALUES);
        const char *name = arena_format(writer->scratch, "%s_%d", strchr(op->name, '.') + 1, writer->subgraphs.count);
        TRY(write_subgraph(writer, block, name, joined(writer, block->arguments, captures), outputs, &indices.at[i]));
    }
    return STATUS_OK;
}

static void set_indices(Writer *writer, FlatDraft *entry, int slot, Indices indices)
{
    flat_set_reference(entry, slot, flat_add_integers(&writer->flat, indices.at, indices.count, 4));
}

static Status write_inputs(Writer *writer, const Op *op, Values captures, FlatDraft *entry)
{
    bool is_layer = op->kind == OP_TFL_CONV_2D || op->kind == OP_TFL_DEPTHWISE_CONV_2D ||
                    op->kind == OP_TFL_FULLY_CONNECTED || op->kind == OP_TFL_TRANSPOSE_CONV;
    Value *bias = is_layer ? op_operand(op, op->operands.count - 1) : NULL;
    if (bias && type_is_integer(bias->type) && bias->type->element->bits == 64)
        TRY(define_long_bias(writer, bias, op_operand(op, op->kind == OP_TFL_TRANSPOSE_CONV ? 2 : 0)->type,
                             op_operand(op, 1)->type));
    Indices inputs = {0};
    TRY(append_tensors(writer, op, joined(writer, op->operands, captures), &inputs));
    /* These kernels take any fourth input for a bias. */
    if (op->kind == OP_TFL_CONV_3D_TRANSPOSE || op->kind == OP_TFL_TRANSPOSE_CONV)
        inputs.count -= inputs.at[inputs.count - 1] == ABSENT_TENSOR;
    set_indices(writer, entry, OPERATOR_INPUTS, inputs);
    return STATUS_OK;
}

static Status write_outputs(Writer *writer, const Op *op, Values captures, FlatDraft *entry)
{
    Indices outputs = {0};
    WrittenTensor *tensor;
    for (int i = 0; i < op->results.count; i++) {
        TRY(define_tensor(writer, op, op->results.at[i], &tensor));
        PUSH(writer->scratch, outputs, tensor->index);
    }
    /* A loop gives back all that it takes. */
    for (int i = 0; is_loop(op) && i < captures.count; i++) {
        TRY(add_tensor(writer, op, captures.at[i]->type, NULL, &tensor));
        PUSH(writer->scratch, outputs, tensor->index);
    }
    set_indices(writer, entry, OPERATOR_OUTPUTS, outputs);
    return STATUS_OK;
}

static Status write_intermediates(Writer *writer, const Op *op, FlatDraft *entry)
{
    Indices indices = {0};
    for (int i = 0; i < LSTM_INTERMEDIATE_COUNT && op_attribute(op, LSTM_INTERMEDIATES[i]); i++) {
        WrittenTensor *tensor;
        TRY(add_tensor(writer, op, op_attribute(op, LSTM_INTERMEDIATES[i])->type, NULL, &tensor));
        PUSH(writer->scratch, indices, tensor->index);
    }
    if (indices.count)
        set_indices(writer, entry, OPERATOR_INTERMEDIATES, indices);
    return STATUS_OK;
}

static Status write_custom_options(Writer *writer, const Op *op, FlatDraft *entry)
{
    Bytes options;
    if (!const_bytes_read(writer->scratch, op_attribute(op, "custom_option"), &options))
        return op_error(writer->cx, op, "has a custom_option that is not #tfl<const_bytes>");
    flat_set_reference(entry, OPERATOR_CUSTOM_OPTIONS, options.size ? flat_add_blob(&writer->flat, options) : 0);
    return STATUS_OK;
}

static void note_device(Writer *writer, const Op *op)
{
    const Attribute *device = op_attribute(op, ASSIGNED_DEVICE);
    Text *devices = &writer->graph->devices;
    text_append(devices, devices->size ? "," : "");
    json_write_string(devices, device && device->kind == ATTRIBUTE_STRING ? device->bytes.at : "CPU");
    writer->is_partitioned |= device != NULL;
}

static Status write_operator(Writer *writer, const Op *op)
{
    OperatorCode code = {tflite_builtin_code(op->kind == OP_TFL_BASIC_LSTM ? OP_TFL_LSTM : op->kind),
                         lowest_version(op)};
    if (code.builtin < 0)
        return op_error(writer->cx, op, "is not an operator of .tflite files");
    FlatDraft entry = {0};
    if (op->kind == OP_TFL_CUSTOM) {
        code.custom = intern(writer->cx, op_string(op, "custom_code"));
        TRY(write_custom_options(writer, op, &entry));
    }
    flat_set_integer(&entry, OPERATOR_CODE, 4, find_code(writer, code), 0);

    Values captures = passed_captures(writer, op);
    Dims regions = dims_new(writer->scratch, op->region_count);
    TRY(write_regions(writer, op, captures, regions));
    TRY(write_options(writer, op, tflite_builtin(code.builtin)->options, regions, &entry));

    TRY(write_inputs(writer, op, captures, &entry));
    TRY(write_outputs(writer, op, captures, &entry));
    TRY(write_intermediates(writer, op, &entry));
    note_device(writer, op);
    PUSH(writer->scratch, writer->graph->operators, flat_add_table(&writer->flat, &entry));
    return STATUS_OK;
}

/* Such a cast only says more or less of a shape. */
static bool is_declaration(const Op *op)
{
    const Type *from = op->kind == OP_TFL_CAST ? op_operand(op, 0)->type : NULL;
    return from && from != op_result(op)->type && from->element == op_result(op)->type->element;
}

Status write_block(Writer *writer, const Block *block)
{
    enum { MOST_OPS = 1 << 22 };
    for (const Op *op = block->first; op != block->last; op = op->next) {
        if (++writer->op_count > MOST_OPS)
            return op_error(writer->cx, op, "makes the model longer than %d ops", MOST_OPS);
        if (op->kind == OP_CALL)
            TRY(write_call(writer, op));
        else if (is_declaration(op))
            TRY(alias_values(writer, op, op->results, op->operands));
        else if (op->results.count != 1 || !is_stored_value(op_result(op)))
            TRY(write_operator(writer, op));
    }
    return STATUS_OK;
}
