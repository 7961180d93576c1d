/* The ops of all dialects, as one enumeration. */
#pragma once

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
