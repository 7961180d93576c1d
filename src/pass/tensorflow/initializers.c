/* A session runs its initializers once, before any signature. Here each public function does their work itself. Their
 * calls must have been inlined. */
#include "pass/general/match.h"
#include "pass/tensorflow/changing_tables.h"
#include "pass/tensorflow/variables.h"

static bool fills_table(const Op *op)
{
    return op->kind == OP_TF_LOOKUP_TABLE_IMPORT_V2 || op->kind == OP_TF_INITIALIZE_TABLE_V2;
}

static bool fills_fixed_table(const Op *op)
{
    return fills_table(op) && !table_changes(op_root(op), forwarded_source(op_operand(op, 0)));
}

static bool assigns(const Op *op)
{
    return op->kind == OP_TF_ASSIGN_VARIABLE_OP;
}

static bool sets_state(const Op *op)
{
    return assigns(op) || changes_table(op) || (fills_table(op) && !fills_fixed_table(op));
}

static const Attribute *zeros(Context *cx, const Type *type)
{
    static const int64_t zero[2];
    return type_is_static(type) && type->element->kind != TYPE_OPAQUE ? attribute_splat(cx, type, zero) : NULL;
}

/* A constant that is all that the initializer assigns to a variable becomes its initial value. */
static void take_initial_values(const Editor *editor, Op *initializer)
{
    OpList writes = ops_matching(editor->scratch, initializer, assigns);
    for (int i = 0; i < writes.count; i++) {
        Op *write = writes.at[i], *global = global_of(editor, forwarded_source(op_operand(write, 0)));
        if (!global)
            continue;
        const Attribute *constant = value_constant(forwarded_source(op_operand(write, 1)));
        if (constant && op_parent(write) == initializer && value_has_one_use(op_operand(write, 0))) {
            op_set_attribute(editor->cx, global, "value", constant);
            op_erase(write);
        } else if (!op_attribute(global, "value")) {
            op_set_attribute(editor->cx, global, "value", zeros(editor->cx, op_attribute(global, "type")->type));
        }
    }
}

/* Copies either what fills tables that never change, or all else. */
static Status copy_part(const Editor *editor, Builder *builder, const Op *initializer, bool tables)
{
    const Block *body = op_body(initializer, 0);
    Map mapping = {0};
    for (int i = 0; i < body->arguments.count; i++) {
        Value *argument = body->arguments.at[i];
        const Op *global = global_of(editor, argument);
        if (!global && argument->uses)
            return op_error(editor->cx, argument->uses->user,
                            "reads a file to initialize the model, which is not supported");
        if (!global)
            continue;
        const Type *type = op_attribute(global, "type")->type;
        Value *handle = build_handle(builder, op_string(global, "sym_name"), type);
        map_put(editor->scratch, &mapping, argument,
                is_resource(argument->type) ? tf_cast(builder, handle, argument->type)
                                            : tf_read_variable(builder, handle, argument->type));
    }
    for (const Op *op = body->first; op != body->last; op = op->next)
        if (!op_is_unused(op) || (fills_fixed_table(op) || op_holds(op, fills_fixed_table)) == tables)
            builder_insert(builder, op_clone(editor->cx, op, editor->scratch, &mapping));
    return STATUS_OK;
}

/* Filling a table that never changes folds away. All else runs only while a flag is still unset. */
static Status merge_into(Editor *editor, Op *function, const Op *initializer, const Op *flag)
{
    Context *cx = editor->cx;
    Builder builder = builder_before(editor, op_body(function, 0)->first);
    TRY(copy_part(editor, &builder, initializer, true));
    if (!flag)
        return STATUS_OK;
    const Type *type = op_attribute(flag, "type")->type;
    Value *handle = build_handle(&builder, op_string(flag, "sym_name"), type);
    Op *branch =
        build_op(&builder, OP_TF_IF_REGION, VALUES(tf_read_variable(&builder, handle, type)), NO_TYPES, NULL, 2);
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_at_end(&builder, build_block(&builder, branch, i, NO_TYPES));
        if (i == 1)
            TRY(copy_part(editor, &arm, initializer, false));
        build_op(&arm, OP_TF_YIELD, NO_VALUES, NO_TYPES, NULL, 0);
    }
    tf_assign_variable(&builder, handle, tf_constant(&builder, attribute_splat(cx, type, &(bool){true})));
    return STATUS_OK;
}

static Op *add_flag(Editor *editor)
{
    Context *cx = editor->cx;
    const Type *type = type_scalar(cx, type_bool(cx));
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"type", attribute_type(cx, type)}, {"value", zeros(cx, type)}, {"is_mutable", attribute_unit(cx)}));
    Op *flag = op_create(cx, &(OpState){OP_TF_SAVED_MODEL_GLOBAL_TENSOR, .attributes = attributes});
    add_symbol(editor, flag, "initialized");
    return flag;
}

static Status merge_session(Editor *editor, Op *session)
{
    const Attribute *list = op_attribute(session, "initializers");
    for (int i = 0; i < list->count; i++) {
        Op *initializer = function_named_by(editor, list->items[i]);
        if (!initializer)
            return op_error(editor->cx, session, "names @%s, which is not a function of one block",
                            list->items[i]->name);
        op_set_attribute(editor->cx, initializer, "sym_visibility", attribute_string(editor->cx, "private"));
        merge_handles(editor, initializer);
        take_initial_values(editor, initializer);
    }
    for (int i = list->count - 1; i >= 0; i--) {
        const Op *initializer = function_named_by(editor, list->items[i]);
        const Op *flag = op_holds(initializer, sets_state) ? add_flag(editor) : NULL;
        FOR_EACH_OP (function, op_body(editor->module, 0))
            if (is_entry_function(function))
                TRY(merge_into(editor, function, initializer, flag));
    }
    op_erase(session);
    return STATUS_OK;
}

static Status merge_sessions(Editor *editor)
{
    FOR_EACH_OP (op, op_body(editor->module, 0))
        if (op->kind == OP_TF_SAVED_MODEL_SESSION_INITIALIZER)
            TRY(merge_session(editor, op));
    return STATUS_OK;
}

Status merge_initializers(Context *cx, Op *module, const char *options)
{
    TRY(edit_module(cx, module, options, merge_sessions));
    return eliminate_dead_symbols(cx, module, "");
}
