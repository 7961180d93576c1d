/* The nodes that TensorFlow runs to read the variables from a checkpoint, and to write them to one. */
#include "pass/to_tensorflow/steps.h"

static bool is_global_tensor(const Op *op)
{
    return op->kind == OP_TF_SAVED_MODEL_GLOBAL_TENSOR;
}

static Value *build_strings(Builder *builder, OpList globals, bool empty)
{
    Context *cx = builder->cx;
    const Attribute **items = NEW_ARRAY(builder->scratch, const Attribute *, globals.count);
    for (int i = 0; i < globals.count; i++)
        items[i] = attribute_string(cx, empty ? "" : op_string(globals.at[i], "sym_name"));
    const Type *type = type_tensor(cx, DIMS(globals.count), tf_type(cx, TF_TYPE_STRING, NULL));
    return tf_constant(builder,
                       attribute_unique(cx, (Attribute){ATTRIBUTE_DENSE, false, globals.count, type, .items = items}));
}

/* The checkpoint's path, the keys, and which slice of each is meant: all of it. */
static Values checkpoint_operands(Builder *builder, Value *path, OpList globals)
{
    Value *keys = build_strings(builder, globals, false);
    return values_join(builder, VALUES(path, keys), VALUES(build_strings(builder, globals, true)));
}

static void name_next(Builder *builder, const char *name)
{
    builder->loc = location_name(builder->cx, intern(builder->cx, name), NULL);
}

static void name_after(Builder *builder, const Op *global, const char *suffix)
{
    name_next(builder, arena_format(builder->scratch, "%s%s", op_string(global, "sym_name"), suffix));
}

void add_restorer(Editor *editor)
{
    Context *cx = editor->cx;
    OpList globals = ops_matching(editor->scratch, editor->module, is_global_tensor);
    if (!globals.count)
        return;
    Op *function = export_new_function(editor, "restore", "__tf_saved_model_session_initializer_restore", NULL);
    op_set_attribute(cx, function, INITIALIZER_TYPE, attribute_string(cx, "restore_op"));
    Arguments arguments = arguments_begin(editor, function);
    Value *path = append_argument(&arguments, type_tensor(cx, NO_DIMS, tf_type(cx, TF_TYPE_STRING, NULL)),
                                  index_path(cx, "save/path:0"));
    Types types = {NEW_ARRAY(editor->scratch, const Type *, globals.count), globals.count};
    for (int i = 0; i < globals.count; i++)
        types.at[i] = op_attribute(globals.at[i], "type")->type;

    Builder builder = {cx, editor->scratch, op_body(function, 0)};
    Op *restore = build_op(&builder, OP_TF_RESTORE_V2, checkpoint_operands(&builder, path, globals), types, NULL, 0);
    for (int i = 0; i < globals.count; i++) {
        name_after(&builder, globals.at[i], "/Assign");
        tf_assign_variable(&builder, global_handle(&arguments, globals.at[i]), restore->results.at[i]);
    }
    build_op(&builder, OP_FUNC_RETURN, NO_VALUES, NO_TYPES, NULL, 0);
    arguments_end(&arguments);
    form_graph(editor, function, true);

    const Attribute *symbol = attribute_symbol(cx, op_string(function, "sym_name"));
    builder = builder_before(editor, function);
    build_op(&builder, OP_TF_SAVED_MODEL_SESSION_INITIALIZER, NO_VALUES, NO_TYPES,
             attribute_dictionary(cx, FIELDS({"initializers", attribute_list(cx, &symbol, 1)})), 0);
}

void add_saver(const Editor *editor, Op *main)
{
    OpList globals = ops_matching(editor->scratch, editor->module, is_global_tensor);
    if (!globals.count)
        return;
    Arguments arguments = arguments_begin(editor, main);
    Values all = op_body(main, 0)->arguments;
    Value *path = NULL;
    for (int i = 0; i < all.count; i++)
        path = tf_type_is(all.at[i]->type, TF_TYPE_STRING) ? all.at[i] : path;

    Op *fetch = op_body(graph_of(main), 0)->last, *earlier = fetch->previous;
    Builder builder = builder_before(editor, fetch);
    builder.loc = NULL;
    Values operands = checkpoint_operands(&builder, path, globals), values = values_new(&builder, globals.count);
    for (int i = 0; i < globals.count; i++) {
        name_after(&builder, globals.at[i], "/Read");
        values.at[i] = tf_read_variable(&builder, global_handle(&arguments, globals.at[i]),
                                        op_attribute(globals.at[i], "type")->type);
    }
    name_next(&builder, "save/write");
    tf_op_named(&builder, "tf.SaveV2", values_join(&builder, operands, values), NO_TYPES, NULL);
    Value *token = NULL;
    for (Op *op = earlier->next, *last = fetch->previous, *next; op; op = next) {
        next = op == last ? NULL : op->next;
        token = wrap_in_island(&builder, op, NO_VALUES);
    }
    /* A saver fetches the path, once it has been written to. */
    name_next(&builder, "save/written");
    op_add_operand(
        editor->cx, fetch,
        wrap_in_island(&builder, tf_value(&builder, OP_TF_IDENTITY, VALUES(path), path->type)->op, VALUES(token)));
}
