/* Writes a .tflite file's tensors: their types, names and constants. */
#include <float.h>
#include <string.h>

#include "format/tflite/writer.h"
#include "ir/spelling.h"

typedef struct {
    Bytes bytes;
    int index;
} KnownBuffer;

int add_buffer(Writer *writer, Bytes bytes)
{
    /* Weights that differ do so early or late, and reading them whole would take longer than all else. */
    enum { HASHED_BYTES = 2048 };
    size_t hashed = (size_t)min64((int64_t)bytes.size, HASHED_BYTES);
    uint64_t hash = hash_bytes(hash_bytes(bytes.size, bytes.at, hashed), bytes.at + bytes.size - hashed, hashed);
    KnownBuffer *known = set_find(&writer->buffers_by_content, hash, same_bytes, &bytes);
    if (!known) {
        known = arena_copy(writer->scratch, &(KnownBuffer){bytes, writer->buffers.count}, sizeof *known);
        set_add(writer->scratch, &writer->buffers_by_content, hash, known);
        PUSH(writer->scratch, writer->buffers, bytes);
    }
    return known->index;
}

/* Narrow integers are packed from the low bits up. */
static Bytes stored_bytes(const Writer *writer, const Attribute *dense)
{
    const char *data = attribute_elements(writer->scratch, dense);
    int bits = dense->type->element->bits;
    if (bits == 1 || bits >= 8)
        return (Bytes){data, (size_t)type_bytes(dense->type)};
    int64_t count = type_element_count(dense->type), per_byte = 8 / bits, size = divide_up(count, per_byte);
    unsigned char *packed = NEW_ARRAY(writer->scratch, unsigned char, size);
    for (int64_t i = 0; i < count; i++)
        packed[i / per_byte] |= (unsigned char)((data[i] & ((1 << bits) - 1)) << (i % per_byte * bits));
    return (Bytes){(const char *)packed, (size_t)size};
}

static FlatReference add_quantization(Writer *writer, const Quantization *quantization)
{
    FlatDraft draft = {0};
    flat_set_reference(&draft, QUANTIZATION_SCALES,
                       flat_add_floats(&writer->flat, quantization->scales, quantization->count));
    flat_set_reference(&draft, QUANTIZATION_ZERO_POINTS,
                       flat_add_integers(&writer->flat, quantization->zero_points, quantization->count, 8));
    flat_set_integer(&draft, QUANTIZATION_AXIS, 4, max64(quantization->axis, 0), 0);
    return flat_add_table(&writer->flat, &draft);
}

/* An open dimension is 1 in the shape and -1 in its signature. */
static FlatReference add_shape(Writer *writer, Dims shape, int64_t open)
{
    Dims sizes = dims_copy(writer->scratch, shape);
    for (int i = 0; i < sizes.count; i++)
        sizes.at[i] = sizes.at[i] == DYNAMIC ? open : sizes.at[i];
    return flat_add_integers(&writer->flat, sizes.at, sizes.count, 4);
}

static bool fits_file(const Type *type)
{
    for (int i = 0; type_is_quantized(type) && i < type_element(type)->quantization.count; i++) {
        const Quantization *quantization = &type_element(type)->quantization;
        int64_t zero_point = quantization->zero_points[i];
        if (!(quantization->scales[i] <= FLT_MAX) || zero_point < quantization->storage_min ||
            zero_point > quantization->storage_max)
            return false;
    }

    for (int i = 0; i < type->shape.count; i++)
        if (type->shape.at[i] > INT32_MAX)
            return false;
    return type->kind == TYPE_TENSOR;
}

/* The name of the source op, or of the last of those that were fused. */
static const char *tensor_name_in(const Location *loc)
{
    while (loc && loc->kind != LOCATION_NAME)
        loc = loc->kind == LOCATION_CALL_SITE                  ? loc->inner
              : loc->kind == LOCATION_FUSED && loc->part_count ? loc->parts[loc->part_count - 1]
                                                               : NULL;
    return loc && *loc->name ? loc->name : NULL;
}

Status add_tensor(Writer *writer, const Op *user, const Type *type, const Location *loc, WrittenTensor **added)
{
    int code = tflite_element_code(writer->cx, type);
    if (code < 0 || !fits_file(type)) {
        op_error(writer->cx, user, "has a %s, which a .tflite file cannot hold", type_text(writer->cx, type));
        return STATUS_ERROR;
    }
    WrittenTensor *tensor = *added = NEW(writer->scratch, WrittenTensor);
    tensor->index = writer->graph->tensors.count;
    tensor->name = tensor_name_in(loc);
    PUSH(writer->scratch, writer->graph->tensors, tensor);

    FlatDraft *draft = &tensor->draft;
    flat_set_integer(draft, TENSOR_TYPE, 1, code, 0);
    flat_set_integer(draft, TENSOR_HAS_RANK, 1, !type->unranked, 0);
    flat_set_reference(draft, TENSOR_SHAPE, add_shape(writer, type->shape, 1));
    if (dims_contain(type->shape, DYNAMIC))
        flat_set_reference(draft, TENSOR_SHAPE_SIGNATURE, add_shape(writer, type->shape, -1));
    if (type_is_quantized(type))
        flat_set_reference(draft, TENSOR_QUANTIZATION, add_quantization(writer, &type->element->quantization));
    return STATUS_OK;
}

Status define_tensor(Writer *writer, const Op *user, Value *value, WrittenTensor **tensor)
{
    TRY(add_tensor(writer, user, value->type, value->op ? value->op->loc : value->loc, tensor));
    map_put(writer->scratch, &writer->graph->by_value, value, *tensor);
    return STATUS_OK;
}

static const Attribute *constant_elements(const Value *value)
{
    return defined_by(value, OP_TFL_PSEUDO_QCONST) ? op_attribute(value->op, "value") : value_constant(value);
}

/* The state of a recurrent op is a global, seen through a bitcast if it is quantized. */
static const Op *variable_load(const Value *value)
{
    bool is_view = defined_by(value, OP_TFL_BITCAST) && type_is_quantized(value->type);
    return defined_by(is_view ? op_operand(value->op, 0) : value, OP_GLOBAL_LOAD);
}

bool is_stored_value(const Value *value)
{
    return constant_elements(value) || variable_load(value) || defined_by(value, OP_TFL_NO_VALUE) ||
           defined_by(value, OP_TFL_BLOCKWISE_DEQUANTIZE);
}

static Status define_constant(Writer *writer, Value *value, WrittenTensor **tensor)
{
    const Attribute *dense = constant_elements(value);
    if (!dense->bytes.at || dense->count || !type_is_static(value->type))
        return op_error(writer->cx, value->op, "has no numbers in a static shape to write");
    if (dense->splat)
        dense = attribute_splat(writer->cx, type_tensor(writer->cx, value_shape(value), dense->type->element),
                                dense->bytes.at);
    TRY(define_tensor(writer, value->op, value, tensor));
    if (type_element_count(value->type) > 0)
        flat_set_integer(&(*tensor)->draft, TENSOR_BUFFER, 4, add_buffer(writer, stored_bytes(writer, dense)), 0);
    return STATUS_OK;
}

static Status define_variable(Writer *writer, Value *value, const char *symbol, WrittenTensor **tensor)
{
    *tensor = map_get(&writer->graph->by_value, symbol);
    if (*tensor)
        return STATUS_OK;
    TRY(define_tensor(writer, value->op, value, tensor));
    flat_set_integer(&(*tensor)->draft, TENSOR_IS_VARIABLE, 1, true, 0);
    map_put(writer->scratch, &writer->graph->by_value, symbol, *tensor);
    return STATUS_OK;
}

/* The integers' tensor, which names those of its scales and zero points. */
static Status define_blocks(Writer *writer, Value *value, WrittenTensor **tensor)
{
    const Op *op = value->op;
    if (!constant_elements(op_operand(op, 0)) || !constant_elements(op_operand(op, 1)))
        return op_error(writer->cx, op, "needs constant integers and scales");
    Indices parts = {0};
    TRY(append_tensors(writer, op, (Values){op->operands.at + 1, 2}, &parts));
    TRY(define_constant(writer, op_operand(op, 0), tensor));
    map_put(writer->scratch, &writer->graph->by_value, op_operand(op, 0), NULL);
    map_put(writer->scratch, &writer->graph->by_value, value, *tensor);

    Dims block = attribute_integers(writer->scratch, op_attribute(op, "block_shape"));
    FlatDraft details = {0}, quantization = {0};
    flat_set_integer(&details, BLOCKWISE_SCALES, 4, parts.at[0], 0);
    flat_set_integer(&details, BLOCKWISE_ZERO_POINTS, 4, parts.at[1], 0);
    if (block.count && dims_all((Dims){block.at, block.count - 1}, 1))
        flat_set_integer(&details, BLOCKWISE_SIZE, 4, block.at[block.count - 1], 0);
    else
        flat_set_reference(&details, BLOCKWISE_SHAPE, flat_add_integers(&writer->flat, block.at, block.count, 4));
    flat_set_integer(&quantization, QUANTIZATION_DETAILS_TAG, 1, BLOCKWISE_TAG, 0);
    flat_set_reference(&quantization, QUANTIZATION_DETAILS, flat_add_table(&writer->flat, &details));
    flat_set_reference(&(*tensor)->draft, TENSOR_QUANTIZATION, flat_add_table(&writer->flat, &quantization));
    return STATUS_OK;
}

Status define_long_bias(Writer *writer, Value *bias, const Type *input, const Type *weights)
{
    if (!constant_elements(bias) || !type_is_quantized(input) || !type_is_quantized(weights))
        return STATUS_OK;
    WrittenTensor *tensor;
    TRY(define_constant(writer, bias, &tensor));
    int count = weights->element->quantization.count;
    double *scales = NEW_ARRAY(writer->scratch, double, count);
    for (int i = 0; i < count; i++)
        scales[i] = input->element->quantization.scales[0] * weights->element->quantization.scales[i];
    Quantization sums = {.count = count, .scales = scales, .zero_points = dims_new(writer->scratch, count).at};
    flat_set_reference(&tensor->draft, TENSOR_QUANTIZATION, add_quantization(writer, &sums));
    return STATUS_OK;
}

Status tensor_of_value(Writer *writer, const Op *user, Value *value, WrittenTensor **tensor)
{
    *tensor = map_get(&writer->graph->by_value, value);
    if (*tensor || defined_by(value, OP_TFL_NO_VALUE))
        return STATUS_OK;
    if (variable_load(value))
        return define_variable(writer, value, op_string(variable_load(value), "global"), tensor);
    if (defined_by(value, OP_TFL_BLOCKWISE_DEQUANTIZE))
        return define_blocks(writer, value, tensor);
    if (constant_elements(value))
        return define_constant(writer, value, tensor);
    return op_error(writer->cx, user, "uses a value from outside its region, which a .tflite file cannot say");
}

Status append_tensors(Writer *writer, const Op *user, Values values, Indices *indices)
{
    for (int i = 0; i < values.count; i++) {
        WrittenTensor *tensor;
        TRY(tensor_of_value(writer, user, values.at[i], &tensor));
        PUSH(writer->scratch, *indices, tensor ? tensor->index : ABSENT_TENSOR);
    }
    return STATUS_OK;
}

/* Tools find tensors by name, so those of one source op get numbers. Constants go without, unless theirs is free. */
static const char *distinct_name(const Writer *writer, const WrittenTensor *tensor, Map *taken)
{
    if (!tensor->name || tensor->name_is_fixed)
        return tensor->name;
    const char *name = tensor->name;
    if (map_get(taken, name) && tensor->draft.widths[TENSOR_BUFFER])
        return NULL;
    while (map_get(taken, name))
        name = intern(writer->cx, arena_format(writer->scratch, "%s:%d", name, tensor->index));
    map_put(writer->scratch, taken, name, taken);
    return name;
}

FlatReference add_tensor_tables(Writer *writer)
{
    const Graph *graph = writer->graph;
    Map taken = {0};
    for (int i = 0; i < graph->tensors.count; i++)
        if (graph->tensors.at[i]->name_is_fixed)
            map_put(writer->scratch, &taken, graph->tensors.at[i]->name, &taken);
    FlatReference *tables = NEW_ARRAY(writer->scratch, FlatReference, graph->tensors.count);
    /* Backwards, so that the last of an op's pieces, which has its result, has its name too. */
    for (int i = graph->tensors.count - 1; i >= 0; i--) {
        WrittenTensor *tensor = graph->tensors.at[i];
        const char *name = distinct_name(writer, tensor, &taken);
        if (name)
            flat_set_reference(&tensor->draft, TENSOR_NAME,
                               flat_add_string(&writer->flat, (Bytes){name, strlen(name)}));
        tables[i] = flat_add_table(&writer->flat, &tensor->draft);
    }
    return flat_add_references(&writer->flat, tables, graph->tensors.count);
}
