#include "pass/tensorflow/composites.h"

#include <string.h>

#include "dialect/tfl/bytes.h"
#include "format/flatbuffer/flexbuffer.h"

typedef struct {
    const char *name;
    const char *new_name; /* what the function then says that it implements */
    int arguments, results;
    Status (*fuse)(Fusion *fusion);
    enum { NEVER, IF_UNKNOWN, ALWAYS } stands_in; /* when the body is no use for running: IF_UNKNOWN ops are in it */
} FusedOp;

Fusion begin_fusion(const Editor *editor, Op *function)
{
    FOR_EACH_BLOCK (block, &function->regions[0])
        FOR_EACH_OP (op, block)
            op_erase(op);
    function->regions[0] = (Region){function};
    const Type *type = op_attribute(function, "function_type")->type;
    Builder builder = builder_before(editor, function);
    builder = builder_at_end(&builder, build_block(&builder, function, 0, type->members));
    return (Fusion){builder, function, builder.block->arguments, type->results};
}

static Status end_with(Fusion *fusion, OpKind kind, Values operands, const Attribute *attributes)
{
    Op *op = build_op(&fusion->builder, kind, operands, fusion->results, attributes, 0);
    build_op(&fusion->builder, OP_FUNC_RETURN, op->results, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

static Status end_with_custom(Fusion *fusion, Bytes options)
{
    Context *cx = fusion->builder.cx;
    return end_with(
        fusion, OP_TFL_CUSTOM, fusion->arguments,
        attribute_dictionary(cx, FIELDS({"custom_code", attribute_string(cx, fusion->name)},
                                        {"custom_option", const_bytes_new(cx, fusion->builder.scratch, options)})));
}

static Status fuse_custom(Fusion *fusion)
{
    Context *cx = fusion->builder.cx;
    Bytes bytes;
    const Attribute *options = attribute_with_field(cx, fusion->options, "tfl_fusable_op", NULL);
    if (!flexbuffer_write_map(fusion->builder.scratch, options, &bytes))
        return op_error(cx, fusion->function, "has an option that is not a number, a boolean or a string");
    return end_with_custom(fusion, bytes);
}

static Status fuse_embedding(Fusion *fusion)
{
    return end_with(fusion, OP_TFL_EMBEDDING_LOOKUP, VALUES(fusion->arguments.at[1], fusion->arguments.at[0]), NULL);
}

/* The arguments past the fifth only tune the search that the fused op replaces. */
static Status fuse_suppression(Fusion *fusion)
{
    return end_with(fusion, OP_TFL_NON_MAX_SUPPRESSION_V4, values_range(fusion->arguments, 0, 5), NULL);
}

static Status fuse_warp(Fusion *fusion)
{
    const Type *types[] = {fusion->arguments.at[0]->type, fusion->arguments.at[1]->type, fusion->results.at[0]};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (!type_is_float(types[i]) || types[i]->shape.count != 4)
            return op_error(fusion->builder.cx, fusion->function, "must take and give floats of rank 4");
    return end_with_custom(fusion, (Bytes){"", 0});
}

/* The options are TensorFlow Lite's pooling parameters as they lie in memory, with widths before heights. */
static Status fuse_unpooling(Fusion *fusion)
{
    Context *cx = fusion->builder.cx;
    const char *word = attribute_field_string(fusion->options, "padding");
    int32_t fields[10] = {strcmp(word, "SAME") == 0 ? 1 : strcmp(word, "VALID") == 0 ? 2 : 0};
    if (!fields[0])
        return op_error(cx, fusion->function, "needs the option padding, \"SAME\" or \"VALID\"");
    for (int i = 0; i < 4; i++) {
        const char *name = i < 2 ? "strides" : "pool_size";
        const Attribute *pair = attribute_field(fusion->options, name);
        const Attribute *size =
            pair && pair->kind == ATTRIBUTE_LIST && pair->count == 2 ? pair->items[1 - i % 2] : NULL;
        if (!size || size->kind != ATTRIBUTE_INTEGER || size->integer < 1 || size->integer > INT32_MAX)
            return op_error(cx, fusion->function, "needs the option %s, two positive integers", name);
        fields[1 + i] = (int32_t)size->integer;
    }
    return end_with_custom(fusion, (Bytes){(const char *)fields, sizeof fields});
}

static const FusedOp FUSED_OPS[] = {
    {"TFLite_Detection_PostProcess", "TFLite_Detection_PostProcess", 3, 4, fuse_custom, ALWAYS},
    {"addons:DenseImageWarp", "DenseImageWarp", 2, 1, fuse_warp},
    {"addons:MaxUnpooling2D", "MaxUnpooling2D", 2, 1, fuse_unpooling, IF_UNKNOWN},
    {"embedding_matmul", "embedding_lookup", 2, 1, fuse_embedding, IF_UNKNOWN},
    {"non_max_suppression_padded_v2", "non_max_suppression_padded_v2", 9, 2, fuse_suppression, IF_UNKNOWN},
};

static bool is_stand_in(const Op *function, const FusedOp *fused)
{
    return fused->stands_in == ALWAYS ||
           (fused->stands_in == IF_UNKNOWN && (!op_body(function, 0) || op_holds_kind(function, OP_UNREGISTERED)));
}

static Status fuse_function(void *user, Op *function)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    if (function->kind != OP_FUNC)
        return STATUS_OK;
    const Type *type = op_attribute(function, "function_type")->type;
    bool only_stand_ins = pass_flag(editor->options, "only-stand-ins", false);
    if (!only_stand_ins && fuse_lstm_function(editor, function))
        return STATUS_OK;
    const Attribute *implements = op_attribute(function, "tf._implements");
    const Attribute *symbol =
        implements && implements->kind == ATTRIBUTE_RECORD ? attribute_field(implements, "name") : NULL;
    if (!symbol && !(implements && implements->kind == ATTRIBUTE_STRING))
        return STATUS_OK;
    const char *name = symbol ? symbol->name : implements->bytes.at;
    const Attribute *options = symbol ? attribute_field(implements, "attributes") : NULL;
    const FusedOp *fused = NULL;
    for (int i = 0; i < COUNT_OF(FUSED_OPS); i++)
        fused = strcmp(FUSED_OPS[i].name, name) == 0 ? &FUSED_OPS[i] : fused;
    if (only_stand_ins && !(fused && is_stand_in(function, fused)))
        return STATUS_OK;
    if (!fused && !attribute_field_integer(options, "tfl_fusable_op", false))
        return STATUS_OK;
    if (fused && (type->members.count != fused->arguments || type->results.count != fused->results))
        return op_error(cx, function, "implements %s, so it must take %d arguments and give %d results", fused->name,
                        fused->arguments, fused->results);

    Fusion fusion = begin_fusion(editor, function);
    fusion.name = fused ? fused->new_name : name;
    fusion.options = options;
    if (!fused)
        return fuse_custom(&fusion);
    op_set_attribute(cx, function, "tf._implements", attribute_string(cx, fused->new_name));
    return fused->fuse(&fusion);
}

Status fuse_composite_functions(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, fuse_function);
}
