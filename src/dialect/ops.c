#include "dialect/ops.h"

static const OpInfo OPS[OP_KIND_COUNT] = {
#define OP(id, name, traits, verify) [OP_##id] = {name, traits, verify},
#include "dialect/all.def"
#undef OP
};

Context *context_with_dialects(Heap *heap)
{
    return context_new(heap, OPS, OP_KIND_COUNT);
}
