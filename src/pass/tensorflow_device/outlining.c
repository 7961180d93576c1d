/* Moves the bodies of clusters and launches into functions. */
#include <string.h>

#include "pass/general/outline.h"
#include "pass/tensorflow_device/device.h"

static Status hash_op(void *user, Op *op)
{
    uint64_t *hash = user;
    const Attribute *name = op_attribute(op, "sym_name");
    *hash = hash_bytes(hash_combine(*hash, (uint64_t)op->operands.count), op->name, strlen(op->name));
    if (name && name->kind == ATTRIBUTE_STRING)
        *hash = hash_bytes(*hash, name->bytes.at, name->bytes.size);
    return STATUS_OK;
}

/* A digest of the module's ops keeps the functions of different modules apart in one library. */
static const char *default_name(const Editor *editor)
{
    if (!pass_flag(editor->options, "globally-unique-func-names", true))
        return "_func";
    uint64_t hash = 0;
    op_walk(editor->module, hash_op, &hash);
    return arena_format(editor->scratch, "_%016" PRIx64 "_func", hash);
}

static Status outline_all(Editor *editor, bool (*matches)(const Op *op), OpKind caller, const char *name)
{
    OpList ops = ops_matching(editor->scratch, editor->module, matches);
    for (int i = 0; i < ops.count; i++) {
        Op *op = ops.at[i];
        const Attribute *asked = op_attribute(op, "_cluster_outlined_function_name");
        bool is_named = asked && asked->kind == ATTRIBUTE_STRING && asked->bytes.size;
        Values captures = op_captures(editor->scratch, op);
        Op *function = outline_region(editor, &op->regions[0], is_named ? asked->bytes.at : name, captures, NO_VALUES);
        Builder builder = builder_before(editor, op);
        Op *call = build_op(&builder, caller, captures, values_types(editor->scratch, op->results), op->attributes, 0);
        op_set_attribute(editor->cx, call, "func", attribute_symbol(editor->cx, op_string(function, "sym_name")));
        replace_with_casts(editor, op, call->results);
    }
    return STATUS_OK;
}

static bool is_cluster(const Op *op)
{
    return op->kind == OP_TF_DEVICE_CLUSTER;
}

static bool is_launch(const Op *op)
{
    return op->kind == OP_TF_DEVICE_LAUNCH;
}

static Status outline_each_cluster(Editor *editor)
{
    return outline_all(editor, is_cluster, OP_TF_DEVICE_CLUSTER_FUNC, "_func");
}

static Status outline_each_launch(Editor *editor)
{
    return outline_all(editor, is_launch, OP_TF_DEVICE_LAUNCH_FUNC, default_name(editor));
}

Status outline_clusters(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, outline_each_cluster);
}

Status outline_launches(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, outline_each_launch);
}
