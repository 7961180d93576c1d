/* Expands the dialects' tables, for the verifier and for inference. */
#include "dialect/ops.h"

#include <string.h>

#include "dialect/infer.h"
#include "dialect/schema.h"

static const Schema SCHEMAS[OP_KIND_COUNT] = {
#define OP(id, name, traits, ...) [OP_##id] = {__VA_ARGS__},
#include "dialect/all.def"
#undef OP
};

const Schema *op_schema(int kind)
{
    return &SCHEMAS[kind];
}

static Status verify_signature(Context *cx, Arena *scratch, const Op *op)
{
    return check_signature(&SCHEMAS[op->kind], &(Inference){cx, scratch, op});
}

static Status verify_rule(Context *cx, Arena *scratch, const Op *op)
{
    return apply_rule(&SCHEMAS[op->kind], &(Inference){cx, scratch, op});
}

static const OpInfo OPS[OP_KIND_COUNT] = {
#define OP(id, name, traits, ...) [OP_##id] = {name, traits, verify_signature, verify_rule},
#include "dialect/all.def"
#undef OP
};

Context *context_with_dialects(Heap *heap)
{
    return context_new(heap, OPS, OP_KIND_COUNT);
}

bool dialect_is_complete(const char *qualified_name)
{
    static const char *const COMPLETE[] = {"builtin", "chlo", "stablehlo", "tf_executor"};
    size_t length = strcspn(qualified_name, ".");
    for (int i = 0; i < COUNT_OF(COMPLETE); i++)
        if (strlen(COMPLETE[i]) == length && strncmp(COMPLETE[i], qualified_name, length) == 0)
            return true;
    return false;
}

const NamedForm *inherent_attributes(int kind)
{
    static const NamedForm NONE = {NULL};
    return SCHEMAS[kind].attributes ? SCHEMAS[kind].attributes : &NONE;
}

const NamedForm *inherent_attribute(int kind, const char *name)
{
    for (const NamedForm *attribute = inherent_attributes(kind); attribute->name; attribute++)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}

const char *op_ports(int kind)
{
    return SCHEMAS[kind].ports;
}

Status infer_result_types(Context *cx, Arena *arena, const Op *op, Types *results)
{
    *results = values_types(arena, op->results);
    if (op->kind == OP_UNREGISTERED)
        return STATUS_OK;
    Inference in = {cx, arena, op};
    TRY(check_signature(&SCHEMAS[op->kind], &in));
    TRY(apply_rule(&SCHEMAS[op->kind], &in));
    for (int i = 0; i < results->count; i++)
        results->at[i] = types_meet(cx, arena, results->at[i], in.results.at[i]);
    return STATUS_OK;
}
