#include "dialect/tfl/build.h"

#include "dialect/ops.h"

Value *build_no_value(Builder *builder)
{
    Context *cx = builder->cx;
    return build_value(builder, OP_TFL_NO_VALUE, NO_VALUES, type_opaque_of(cx, "none", NO_TYPES),
                       attribute_dictionary(cx, FIELDS({"value", attribute_unit(cx)})));
}
