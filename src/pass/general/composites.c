#include "pass/general/composites.h"

#include <string.h>

OpKind composite_tfl_kind(const Op *composite)
{
    static const struct {
        const char *name;
        OpKind kind;
    } COMPOSITES[] = {
        {COMPOSITE_AVERAGE_POOL, OP_TFL_AVERAGE_POOL_2D},
        {COMPOSITE_ELU, OP_TFL_ELU},
        {COMPOSITE_GELU, OP_TFL_GELU},
        {COMPOSITE_HARD_SWISH, OP_TFL_HARD_SWISH},
        {COMPOSITE_LEAKY_RELU, OP_TFL_LEAKY_RELU},
        {COMPOSITE_LOG_SOFTMAX, OP_TFL_LOG_SOFTMAX},
        {COMPOSITE_MEAN, OP_TFL_MEAN},
        {COMPOSITE_PRELU, OP_TFL_PRELU},
        {COMPOSITE_RESIZE, OP_TFL_RESIZE_BILINEAR},
        {COMPOSITE_SOFTMAX, OP_TFL_SOFTMAX},
    };
    for (int i = 0; i < COUNT_OF(COMPOSITES); i++)
        if (strcmp(op_string(composite, "name"), COMPOSITES[i].name) == 0)
            return COMPOSITES[i].kind;
    return OP_UNREGISTERED;
}

Value *build_composite(Builder *builder, const char *name, const char *decomposition, Values operands,
                       const Type *result, const Attribute *attributes)
{
    Context *cx = builder->cx;
    return build_value(builder, OP_COMPOSITE, operands, result,
                       attribute_dictionary(cx, FIELDS({"name", attribute_string(cx, name)},
                                                       {"decomposition", attribute_symbol(cx, decomposition)},
                                                       {"composite_attributes", attributes})));
}
