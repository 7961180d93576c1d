/* MHLO is StableHLO's predecessor, with the same ops and syntax. It differs in its prefix, and in writing lists of
 * numbers as dense tensors. */
#include <string.h>

#include "dialect/ops.h"
#include "format/mlir/parser.h"

const char *stablehlo_name(Parser *parser, const char *name)
{
    size_t length = strlen("mhlo");
    if (strncmp(name, "mhlo", length) != 0 || (name[length] && name[length] != '.'))
        return name;
    return intern(parser->cx, arena_format(parser->scratch, "stablehlo%s", name + length));
}

void adopt_mhlo_attributes(Parser *parser, Draft *draft)
{
    for (int i = 0; i < draft->attributes.count; i++) {
        Field *field = &draft->attributes.at[i];
        const NamedForm *wanted = inherent_attribute(draft->kind, field->name);
        const Type *type = field->value->type;
        if (!wanted || wanted->form->kind != ATTRIBUTE_ARRAY || field->value->kind != ATTRIBUTE_DENSE ||
            type->element->kind != TYPE_INTEGER || type_element_count(type) > MAX_RANK)
            continue;
        Dims numbers = attribute_integers(parser->scratch, field->value);
        field->value =
            attribute_unique(parser->cx, (Attribute){ATTRIBUTE_ARRAY, .type = type->element, .numbers = numbers});
    }
}
