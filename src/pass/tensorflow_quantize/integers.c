/* !tf_type.qint8 and its kin are integers by another name, whose constants MLIR keeps as TensorProto messages. */
#include "dialect/tf/types.h"
#include "format/mlir/scanner.h"
#include "format/tensorflow/schema.h"
#include "ir/element.h"
#include "pass/tensorflow/build.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

static const struct {
    const char *name;
    int bits;
    Signedness signedness;
} STORAGES[] = {{"!tf_type.qint8", 8},
                {"!tf_type.qint16", 16},
                {"!tf_type.qint32", 32},
                {"!tf_type.quint8", 8, UNSIGNED},
                {"!tf_type.quint16", 16, UNSIGNED}};

static int storage_row(const Type *type)
{
    for (int i = 0; type->kind == TYPE_TENSOR && type->element->kind == TYPE_OPAQUE && i < COUNT_OF(STORAGES); i++)
        if (strcmp(type->element->text, STORAGES[i].name) == 0)
            return i;
    return -1;
}

static bool is_quantized_integer(const Type *type)
{
    return storage_row(type) >= 0;
}

const Type *with_stored_integers(Context *cx, const Type *type)
{
    int row = storage_row(type);
    return row < 0 ? type : type_with_element(cx, type, type_integer(cx, STORAGES[row].bits, STORAGES[row].signedness));
}

/* TensorFlow writes the message as text after a prefix; a graph that we imported holds it as it was in the file. */
static bool read_message(Context *cx, const Attribute *value, Bytes *message)
{
    static const char prefix[] = "tftensor$";
    const char *start = value->kind == ATTRIBUTE_OPAQUE ? strstr(value->bytes.at, "\"0x") : NULL;
    const char *end = start ? strchr(start + 1, '"') : NULL;
    Bytes digits = end ? (Bytes){start + 3, (size_t)(end - start) - 3} : (Bytes){0};
    char *data = arena_allocate_blob(cx->arena, digits.size / 2 + 1);
    *message = (Bytes){data, digits.size / 2};
    if (!end || digits.size % 2 || !hex_decode(digits, data))
        return false;
    if (message->size < strlen(prefix) || memcmp(data, prefix, strlen(prefix)) != 0)
        return true;
    int reported = cx->diagnostics.count;
    Bytes text = {data + strlen(prefix), message->size - strlen(prefix)};
    Status status = proto_text_to_wire(cx, &TENSORFLOW_SCHEMA, MESSAGE_TENSOR, text, "tensor_proto", message);
    cx->diagnostics.count = reported;
    return status == STATUS_OK;
}

/* NULL unless the message holds one element, or all. */
static const Attribute *decode_integers(Context *cx, Arena *scratch, const Attribute *value, const Type *type)
{
    Bytes message;
    bool damaged = false;
    if (!type_is_static(type) || !read_message(cx, value, &message))
        return NULL;
    Wire tensor = wire_open(message, &damaged);
    Bytes content = wire_message(tensor, TAG_TENSOR_TENSOR_CONTENT).bytes;
    if (!content.size) {
        Dims listed = wire_numbers(scratch, tensor, TAG_TENSOR_INT_VAL, WIRE_VARINT);
        content.size = (size_t)(max64(listed.count, 1) * type_element_bytes(type));
        void *data = arena_allocate(cx->arena, content.size, 1);
        for (int i = 0; i < listed.count; i++)
            element_set_integer(type, data, i, listed.at[i]);
        content.at = data;
    }
    if (!damaged && (int64_t)content.size == type_bytes(type))
        return attribute_dense(cx, type, content.at);
    return !damaged && (int)content.size == type_element_bytes(type) ? attribute_splat(cx, type, content.at) : NULL;
}

static Status store_op(void *user, Op *op)
{
    const Editor *editor = user;
    if ((op->kind != OP_TF_CONST && op->kind != OP_TF_CAST) || !op_has_type(op, is_quantized_integer))
        return STATUS_OK;
    const Type *type = with_stored_integers(editor->cx, op_result(op)->type);
    if (op->kind == OP_TF_CONST) {
        const Attribute *dense = decode_integers(editor->cx, editor->scratch, op_attribute(op, "value"), type);
        op_set_attribute(editor->cx, op, "value", dense ? dense : op_attribute(op, "value"));
        return dense ? STATUS_OK : op_error(editor->cx, op, "has a value that is not a TensorProto of its shape");
    }
    if (type->kind == TYPE_TENSOR && !type->unranked && !op_operand(op, 0)->type->unranked) {
        Builder builder = builder_before(editor, op);
        value_replace_uses(op_result(op), tf_value(&builder, OP_CONVERT, op->operands, type));
        op_erase(op);
    }
    return STATUS_OK;
}

Status store_quantized_integers(Context *cx, Op *module, const char *options)
{
    if (!op_holds_type(module, is_quantized_integer))
        return STATUS_OK;
    TRY(edit_each_op(cx, module, options, store_op));
    retype_module(cx, module, with_stored_integers);
    return STATUS_OK;
}
