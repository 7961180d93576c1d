/* Reads a .tflite file's tensors: their types, constants and variables. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "dialect/ml_program/build.h"
#include "format/tflite/reader.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "ir/type_limits.h"

static bool is_blockwise(const Tensor *tensor)
{
    return flat_integer(flat_table(tensor->table, TENSOR_QUANTIZATION), QUANTIZATION_DETAILS_TAG, 1, 0) ==
           BLOCKWISE_TAG;
}

static Status read_quantization(Reader *reader, const Tensor *tensor, Dims shape, const Type **element)
{
    const char *name = tensor->loc->name;
    FlatTable table = flat_table(tensor->table, TENSOR_QUANTIZATION);
    if (is_blockwise(tensor))
        return STATUS_OK;
    READER_REQUIRE(reader, flat_integer(table, QUANTIZATION_DETAILS_TAG, 1, 0) == 0,
                   "tensor '%s' has custom or multi-axis quantization, which is not supported", name);
    FlatVector scales = flat_vector(table, QUANTIZATION_SCALES, 4);
    /* A 64-bit bias stays a plain integer: its scale is that of the sums that it joins. */
    if (scales.count == 0 || !type_is_integer(*element) || (*element)->bits > 32)
        return STATUS_OK;

    Dims zero_points = read_integers(reader, table, QUANTIZATION_ZERO_POINTS, 8);
    if (zero_points.count <= 1)
        zero_points = dims_filled(reader->scratch, scales.count, zero_points.count ? zero_points.at[0] : 0);
    READER_REQUIRE(reader, zero_points.count == scales.count, "tensor '%s' has %d scales but %d zero points", name,
                   scales.count, zero_points.count);
    double *numbers = NEW_ARRAY(reader->scratch, double, scales.count);
    Quantization quantization = {*element,          type_f32(reader->cx),         .axis = -1, .count = scales.count,
                                 .scales = numbers, .zero_points = zero_points.at};
    storage_range(*element, &quantization.storage_min, &quantization.storage_max);
    for (int i = 0; i < scales.count; i++) {
        float scale = flat_float_at(scales, i);
        READER_REQUIRE(reader, scale >= 0 && isfinite(scale), "tensor '%s' has the scale %g", name, (double)scale);
        READER_REQUIRE(
            reader, zero_points.at[i] >= quantization.storage_min && zero_points.at[i] <= quantization.storage_max,
            "tensor '%s' has the zero point %" PRId64 ", which its type cannot hold", name, zero_points.at[i]);
        numbers[i] = scale > 0 ? scale : FLT_MIN; /* a channel of zeros may have the scale 0, which no type may */
    }
    if (scales.count > 1) {
        /* Old converters gave a bias the axis of its weights. */
        int64_t axis = shape.count == 1 ? 0 : flat_integer(table, QUANTIZATION_AXIS, 4, 0);
        READER_REQUIRE(reader, axis >= 0 && axis < shape.count && shape.at[axis] == scales.count,
                       "tensor '%s' of shape %s has %d scales along dimension %" PRId64, name,
                       dims_text(reader->scratch, shape), scales.count, axis);
        quantization.axis = (int)axis;
    }
    *element = type_quantized(reader->cx, &quantization);
    return STATUS_OK;
}

static Status read_type(Reader *reader, Tensor *tensor)
{
    const char *name = tensor->loc->name;
    int64_t code = flat_integer(tensor->table, TENSOR_TYPE, 1, 0);
    const Type *element = tflite_element_type(reader->cx, code);
    READER_REQUIRE(reader, element, "tensor '%s' has the unknown element type %" PRId64, name, code);
    Dims shape = read_integers(reader, tensor->table, TENSOR_SHAPE_SIGNATURE, 4);
    if (shape.count == 0)
        shape = read_integers(reader, tensor->table, TENSOR_SHAPE, 4);
    READER_REQUIRE(reader, shape.count <= MAX_RANK, "tensor '%s' has rank %d; the limit is %d", name, shape.count,
                   MAX_RANK);
    for (int i = 0; i < shape.count; i++) {
        READER_REQUIRE(reader, shape.at[i] >= -1, "tensor '%s' has a dimension of size %" PRId64, name, shape.at[i]);
        shape.at[i] = shape.at[i] < 0 ? DYNAMIC : shape.at[i];
    }
    TRY(read_quantization(reader, tensor, shape, &element));
    /* Old files do not tell a scalar from a tensor of unknown rank. */
    bool ranked = shape.count > 0 || element->kind == TYPE_OPAQUE || flat_integer(tensor->table, TENSOR_HAS_RANK, 1, 0);
    tensor->type = ranked ? type_tensor(reader->cx, shape, element) : type_unranked(reader->cx, element);
    return STATUS_OK;
}

Status find_tensor(Reader *reader, int64_t index, Tensor **found)
{
    READER_REQUIRE(reader, index >= 0 && index < reader->subgraph->tensor_count,
                   "tensor %" PRId64 " is used, but there are %d", index, reader->subgraph->tensor_count);
    Tensor *tensor = *found = &reader->subgraph->tensors[index];
    if (tensor->type)
        return STATUS_OK;
    const char *name = intern_bytes(reader->cx, flat_string(tensor->table, TENSOR_NAME));
    tensor->loc = location_name(reader->cx, name, location_file(reader->cx, intern(reader->cx, reader->file), 0, 0));
    return read_type(reader, tensor);
}

const Type *input_type(const Reader *reader, const Tensor *tensor)
{
    return tensor->type->unranked ? type_scalar(reader->cx, tensor->type->element) : tensor->type;
}

static const Type *stored_type(const Reader *reader, const Type *type)
{
    return type_is_quantized(type) ? type_with_element(reader->cx, type, type->element->quantization.storage) : type;
}

/* Narrow integers are packed from the low bits up. */
static const char *unpack(const Reader *reader, const Type *element, const char *packed, int64_t count)
{
    int bits = element->bits, per_byte = 8 / bits;
    int mask = (1 << bits) - 1, sign = type_is_unsigned(element) ? 0 : 1 << (bits - 1);
    char *data = arena_allocate_blob(reader->cx->arena, (size_t)count + 3);
    /* Each value of a byte is taken apart once. The last is written a little past the count. */
    char parts[UINT8_MAX + 1][4];
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        for (int i = 0; i < COUNT_OF(parts[0]); i++)
            parts[byte][i] = (char)(((byte >> (i * bits) & mask) ^ sign) - sign);
    for (int64_t at = 0; at < count; at += per_byte)
        memcpy(data + at, parts[(unsigned char)*packed++], sizeof parts[0]);
    return data;
}

/* The file's own bytes where they are laid out as ours. */
static const char *in_memory_layout(const Reader *reader, const Type *element, Bytes bytes, int64_t count)
{
    if (element->bits > 1 && element->bits < 8)
        return unpack(reader, element, bytes.at, count);
    if (!type_is_bool(element) && (uintptr_t)bytes.at % (size_t)min64(type_element_bytes(element), 8) == 0)
        return bytes.at;
    char *data = memcpy(arena_allocate_blob(reader->cx->arena, bytes.size), bytes.at, bytes.size);
    for (int64_t i = 0; type_is_bool(element) && i < count; i++)
        data[i] = (char)(data[i] != 0);
    return data;
}

static Status read_buffer(Reader *reader, const Tensor *tensor, Bytes *bytes)
{
    int64_t index = flat_integer(tensor->table, TENSOR_BUFFER, 4, 0);
    READER_REQUIRE(reader, flat_integer(tensor->table, TENSOR_EXTERNAL_BUFFER, 4, 0) == 0,
                   "tensor '%s' is stored in another file, which is not supported", tensor->loc->name);
    READER_REQUIRE(reader, index == 0 || (index > 0 && index < reader->buffers.count),
                   "tensor '%s' refers to buffer %" PRId64 ", but there are %d", tensor->loc->name, index,
                   reader->buffers.count);
    *bytes = index < reader->buffers.count
                 ? read_data(flat_table_at(reader->buffers, (int)index), BUFFER_DATA, BUFFER_OFFSET)
                 : (Bytes){"", 0};
    return STATUS_OK;
}

static Status read_elements(Reader *reader, const Tensor *tensor, Bytes bytes, const Attribute **dense)
{
    const char *name = tensor->loc->name;
    const Type *type = stored_type(reader, input_type(reader, tensor)), *element = type->element;
    READER_REQUIRE(reader, element->kind != TYPE_OPAQUE && type_is_static(type),
                   "tensor '%s' is a constant of type %s, which is not supported", name, type_text(reader->cx, type));
    FlatTable sparsity = flat_table(tensor->table, TENSOR_SPARSITY);
    int bits = type_is_bool(element) ? 8 : element->bits;
    int64_t held = (int64_t)bytes.size * 8 / bits, count = sparsity.position ? held : type_element_count(type);
    READER_REQUIRE(reader, held > 0 || count == 0, "tensor '%s' is read, but has no data and is not written before",
                   name);
    READER_REQUIRE(reader, held >= count, "tensor '%s' is a %s, but has only %zu bytes of data", name,
                   type_text(reader->cx, type), bytes.size);
    const char *data = in_memory_layout(reader, element, bytes, count);
    if (sparsity.position)
        TRY(densify(reader, sparsity, input_type(reader, tensor), count, &data));
    *dense = attribute_dense(reader->cx, type, data);
    return STATUS_OK;
}

static Status define_variable(Reader *reader, Tensor *tensor, Bytes bytes)
{
    Context *cx = reader->cx;
    const Type *type = stored_type(reader, tensor->type);
    READER_REQUIRE(reader, type_is_static(type) && type->element->kind != TYPE_OPAQUE,
                   "variable '%s' is a %s; expected numbers in a static shape", tensor->loc->name, type_text(cx, type));
    int64_t zero[2] = {0};
    if (type_is_quantized(tensor->type))
        element_set_integer(type, zero, 0, tensor->type->element->quantization.zero_points[0]);
    const Attribute *initial = attribute_splat(cx, type, zero);
    if (bytes.size)
        TRY(read_elements(reader, tensor, bytes, &initial));
    tensor->global = take_symbol(reader, *tensor->loc->name ? tensor->loc->name : "variable");
    build_global(&reader->globals, tensor->global, initial);
    return STATUS_OK;
}

static Status read_block_numbers(Reader *reader, const Tensor *owner, int64_t index, Value **value)
{
    Tensor *tensor;
    TRY(find_tensor(reader, index, &tensor));
    READER_REQUIRE(reader, !is_blockwise(tensor), "tensor '%s' has scales or zero points that are in blocks themselves",
                   owner->loc->name);
    return read_tensor(reader, index, value);
}

/* Replaces the tensor's integers by the floats that they stand for. */
static Status read_blocks(Reader *reader, Tensor *tensor, Builder *builder)
{
    Context *cx = reader->cx;
    FlatTable details = flat_table(flat_table(tensor->table, TENSOR_QUANTIZATION), QUANTIZATION_DETAILS);
    const Type *type = tensor->value->type;
    Dims block = read_integers(reader, details, BLOCKWISE_SHAPE, 4);
    if (block.count == 0 && type->shape.count > 0) {
        block = dims_filled(reader->scratch, type->shape.count, 1);
        block.at[block.count - 1] = flat_integer(details, BLOCKWISE_SIZE, 4, 0);
    }
    Value *scales, *zero_points = NULL;
    TRY(read_block_numbers(reader, tensor, flat_integer(details, BLOCKWISE_SCALES, 4, 0), &scales));
    int64_t index = flat_integer(details, BLOCKWISE_ZERO_POINTS, 4, 0);
    if (index >= 0)
        TRY(read_block_numbers(reader, tensor, index, &zero_points));
    /* Early writers left the field out, which names the first tensor. */
    if (index < 0 ||
        (index == 0 && !(defined_by(zero_points, OP_TFL_PSEUDO_CONST) && type_is_integer(zero_points->type))))
        zero_points = build_no_value(builder);
    tensor->value = build_value(builder, OP_TFL_BLOCKWISE_DEQUANTIZE, VALUES(tensor->value, scales, zero_points),
                                type_with_element(cx, type, type_f32(cx)),
                                attribute_dictionary(cx, FIELDS({"block_shape", attribute_dims(cx, block)})));
    return STATUS_OK;
}

Status read_tensor(Reader *reader, int64_t index, Value **value)
{
    Context *cx = reader->cx;
    Tensor *tensor;
    TRY(find_tensor(reader, index, &tensor));
    *value = tensor->value;
    if (*value)
        return STATUS_OK;
    Bytes bytes;
    TRY(read_buffer(reader, tensor, &bytes));
    Builder builder = reader->builder;
    builder.loc = tensor->loc;

    if (flat_integer(tensor->table, TENSOR_IS_VARIABLE, 1, 0)) {
        if (!tensor->global)
            TRY(define_variable(reader, tensor, bytes));
        *value = build_global_load(&builder, tensor->global, stored_type(reader, tensor->type));
        if (type_is_quantized(tensor->type))
            *value = build_value(&builder, OP_TFL_BITCAST, VALUES(*value), tensor->type, NULL);
        return STATUS_OK;
    }

    const Attribute *dense;
    TRY(read_elements(reader, tensor, bytes, &dense));
    const Type *type = input_type(reader, tensor);
    bool quantized = type_is_quantized(type);
    tensor->value = build_value(
        &builder, quantized ? OP_TFL_PSEUDO_QCONST : OP_TFL_PSEUDO_CONST, NO_VALUES, type,
        attribute_dictionary(cx, FIELDS({"value", dense}, {"qtype", quantized ? attribute_type(cx, type) : NULL})));
    if (is_blockwise(tensor))
        TRY(read_blocks(reader, tensor, &builder));
    *value = tensor->value;
    return STATUS_OK;
}
