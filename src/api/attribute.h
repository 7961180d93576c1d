/* Between the public description of an attribute and the IR's. */
#pragma once

#include "api/tensor.h"
#include "ir/attribute.h"
#include "tensel/attribute.h"

/* The dictionary of an op of this kind, in the forms that its row asks for. */
Status attributes_from_public(Context *cx, Arena *scratch, int kind, const tensel_attribute *given, int count,
                              const Attribute **dictionary);
/* With a copy of the data. `name` is for messages. */
Status dense_from_public(Context *cx, const char *name, tensel_type type, const void *data, const Attribute **dense);

/* Lives in `arena` and in the attribute. */
tensel_attribute attribute_to_public(Context *cx, Arena *arena, const char *name, const Attribute *attribute);
