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

/* The attributes that an op's row lists, up to one without a name; and that of one name, or NULL. */
const NamedForm *inherent_attributes(int kind);
const NamedForm *inherent_attribute(int kind, const char *name);
/* NULL but for the ops that a TensorFlow graph can name. */
const char *op_ports(int kind);
