/* The ops of all dialects, as one enumeration. */
#pragma once

#include "dialect/form.h"
#include "ir/op.h"

typedef enum {
    OP_UNREGISTERED,
#define OP(id, ...) OP_##id,
#include "dialect/all.def"
#undef OP
    OP_KIND_COUNT
} OpKind;

/* A context that knows them. */
Context *context_with_dialects(Heap *heap);
/* Whether all of the dialect is known, so that any other name in it is a mistake and does not pass through. */
bool dialect_is_complete(const char *qualified_name);

/* The attributes that an op's row lists, up to one without a name; and that of one name, or NULL. */
const NamedForm *inherent_attributes(int kind);
const NamedForm *inherent_attribute(int kind, const char *name);
/* NULL but for the ops that a TensorFlow graph can name. */
const char *op_ports(int kind);
