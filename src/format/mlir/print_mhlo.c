/* Printing StableHLO as MHLO: the reverse of parse_mhlo.c. */
#include <string.h>

#include "dialect/ops.h"
#include "format/mlir/printer.h"
#include "ir/element.h"
#include "ir/spelling.h"

static const char PREFIX[] = "stablehlo";

static bool has_prefix(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0;
}

static bool prints_as_mhlo(const Printer *printer, const Op *op)
{
    return printer->is_mhlo && op->kind != OP_UNREGISTERED && has_prefix(op->name);
}

const char *printed_name(const Printer *printer, const Op *op)
{
    return prints_as_mhlo(printer, op) ? arena_format(printer->scratch, "mhlo%s", op->name + strlen(PREFIX)) : op->name;
}

bool shares_custom_form(const Printer *printer, const Op *op)
{
    const NamedForm *attributes = inherent_attributes(op->kind);
    return !prints_as_mhlo(printer, op) || !attributes || !attributes->name || op->traits & TRAIT_ELEMENTWISE ||
           op->kind == OP_CONSTANT || op->kind == OP_CONVOLUTION || op->kind == OP_REDUCE;
}

static const Attribute *as_mhlo(const Printer *printer, const Attribute *attribute)
{
    Context *cx = printer->cx;
    if (attribute->kind == ATTRIBUTE_ARRAY) {
        const Type *type = type_tensor(cx, DIMS(attribute->numbers.count), attribute->type);
        void *data = arena_allocate_blob(cx->arena, (size_t)type_bytes(type));
        for (int i = 0; i < attribute->numbers.count; i++)
            element_set_bits(type, data, i, (uint64_t)attribute->numbers.at[i]);
        return attribute_dense(cx, type, data);
    }
    if ((attribute->kind != ATTRIBUTE_ENUM && attribute->kind != ATTRIBUTE_RECORD) || !has_prefix(attribute->name))
        return attribute;
    Text ours = {.arena = printer->scratch}, theirs = {.arena = printer->scratch};
    attribute_write(&ours, attribute);
    text_format(&theirs, "#mhlo%s", ours.at + strlen("#") + strlen(PREFIX));
    return attribute_opaque(cx, &theirs);
}

Field printed_field(const Printer *printer, const Op *op, Field field)
{
    if (!prints_as_mhlo(printer, op) || !inherent_attribute(op->kind, field.name))
        return field;
    if (field.value->kind != ATTRIBUTE_LIST)
        return (Field){field.name, as_mhlo(printer, field.value)};
    const Attribute **items = NEW_ARRAY(printer->scratch, const Attribute *, field.value->count);
    for (int i = 0; i < field.value->count; i++)
        items[i] = as_mhlo(printer, field.value->items[i]);
    return (Field){field.name, attribute_list(printer->cx, items, field.value->count)};
}
