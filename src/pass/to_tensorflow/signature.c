/* From a StableHLO function to an exported one, which reads its variables, computes, and assigns them. */
#include "ir/spelling.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/to_tensorflow/steps.h"

/* In the checkpoint signatures share a constant, and it does not count towards the 2 GiB that a graph may have. */
enum { LEAST_WEIGHT_BYTES = 4096 };

static Op *add_global_tensor(Editor *editor, const char *name, const Type *type, const Attribute *value)
{
    Context *cx = editor->cx;
    /* A quantized variable has become its storage. */
    if (value->type != type)
        value = (value->splat ? attribute_splat : attribute_dense)(cx, type, value->bytes.at);
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"type", attribute_type(cx, type)}, {"value", value}, {"is_mutable", attribute_unit(cx)}));
    Op *global = op_create(cx, &(OpState){OP_TF_SAVED_MODEL_GLOBAL_TENSOR, .attributes = attributes});
    add_symbol(editor, global, name);
    return global;
}

static Status find_variable(Globals *globals, const Op *function, Variable variable, const Type *type, Op **global)
{
    Editor *editor = globals->editor;
    const char *name = intern(editor->cx, variable.name);
    if (!(*global = map_get(&globals->variables, name))) {
        const char *own = strncmp(name, LOWERED_GLOBAL_PREFIX, strlen(LOWERED_GLOBAL_PREFIX)) == 0
                              ? name + strlen(LOWERED_GLOBAL_PREFIX)
                              : name;
        *global = add_global_tensor(editor, node_name_for(editor->scratch, own), type, variable.initial);
        map_put(editor->scratch, &globals->variables, name, *global);
    }
    const Type *stored = op_attribute(*global, "type")->type;
    if (stored != type)
        return op_error(editor->cx, function, "takes the variable '%s' for a %s, but another signature for a %s", name,
                        type_text(editor->cx, type), type_text(editor->cx, stored));
    return STATUS_OK;
}

/* TensorFlow has no variables of its narrow types. */
static bool is_weight(const Op *op)
{
    const Attribute *value = op->kind == OP_CONSTANT ? known_elements(op_result(op)) : NULL;
    return value && value->bytes.size >= LEAST_WEIGHT_BYTES &&
           value->type->element->bits >= (type_is_float(value->type) ? 16 : 8);
}

static bool holds_value(const void *global, const void *dense)
{
    const Attribute *held = op_attribute(global, "value"), *value = dense;
    return held->type == value->type && bytes_equal(held->bytes, value->bytes);
}

static void read_weights(Globals *globals, Arguments *arguments)
{
    Editor *editor = globals->editor;
    OpList constants = ops_matching(editor->scratch, arguments->function, is_weight);
    for (int i = 0; i < constants.count; i++) {
        const Attribute *value = op_attribute(constants.at[i], "value");
        if (!tf_data_type_number(editor->cx, value->type))
            continue;
        uint64_t hash = hash_bytes(0, value->bytes.at, value->bytes.size);
        Op *global = set_find(&globals->weights, hash, holds_value, value);
        if (!global) {
            global = add_global_tensor(editor, arena_format(editor->scratch, "weights/%zu", globals->weights.count),
                                       value->type, value);
            set_add(editor->scratch, &globals->weights, hash, global);
        }
        Builder top = builder_before(editor, op_body(arguments->function, 0)->first);
        value_replace_uses(op_result(constants.at[i]),
                           tf_read_variable(&top, global_handle(arguments, global), value->type));
        op_erase(constants.at[i]);
    }
}

/* An output whose size depends on the data is cut from its buffer by TensorFlow, which has tensors of any size. */
static void cut_outputs(Builder *builder, SizedAxes axes, Values outputs, Values sizes)
{
    Context *cx = builder->cx;
    Builder first = *builder;
    for (int next = 0; next < axes.count;) {
        int result = axes.at[next].result;
        Value *buffer = outputs.at[result];
        Dims shape = dims_copy(builder->scratch, value_shape(buffer));
        Values extents = values_new(builder, shape.count);
        for (int i = 0; i < shape.count; i++)
            extents.at[i] = build_splat_integer(&first, tf_index_type(cx, DIMS(1)), shape.at[i]);
        for (; next < axes.count && axes.at[next].result == result; next++) {
            extents.at[axes.at[next].axis] = build_reshape(&first, sizes.at[next], DIMS(1));
            shape.at[axes.at[next].axis] = DYNAMIC;
        }
        Value *size = build_concatenate(&first, extents, 0),
              *start = tf_integers(builder, dims_new(builder->scratch, shape.count));
        /* The StableHLO of the next output stays ahead of every tf op, so that there is one run. */
        first.before = first.before == builder->before ? start->op : first.before;
        outputs.at[result] =
            tf_value(builder, OP_TF_SLICE, VALUES(buffer, start, size), type_tensor(cx, shape, buffer->type->element));
    }
}

static void name_tensors(const Editor *editor, Op *function, SignatureNames names)
{
    const char *key = node_name_for(editor->scratch, names.key);
    NameList inputs = {0}, outputs = {0};
    for (int i = 0; i < names.inputs->count; i++)
        PUSH(editor->scratch, inputs,
             arena_format(editor->scratch, "%s_%s:0", key,
                          node_name_for(editor->scratch, names.inputs->items[i]->bytes.at)));
    for (int i = 0; i < names.outputs->count; i++)
        PUSH(editor->scratch, outputs,
             arena_format(editor->scratch, "%s/outputs:%d", op_string(function, "sym_name"), i));
    set_entry_names(editor, function, INPUTS, inputs);
    set_entry_names(editor, function, OUTPUTS, outputs);
}

Status add_signature(Globals *globals, const Signature *signature)
{
    Editor *editor = globals->editor;
    const Op *source = signature->function;
    const char *key = node_name_for(editor->scratch, signature->names.key);
    Op *function = export_new_function(editor, arena_format(editor->scratch, "signature_%s", key), key, source->loc);
    Arguments arguments = arguments_begin(editor, function);
    Builder builder = {editor->cx, editor->scratch, op_body(function, 0), .loc = source->loc,
                       .position = source->position};
    int input_count = signature->names.inputs->count, output_count = signature->names.outputs->count;
    State state = signature->state;

    Values given = values_join(&builder, op_body(source, 0)->arguments, NO_VALUES),
           handles = values_new(&builder, state.count);
    for (int i = 0; i < input_count; i++)
        given.at[i] = append_argument(&arguments, given.at[i]->type,
                                      index_path(editor->cx, signature->names.inputs->items[i]->bytes.at));
    for (int i = 0; i < state.count; i++) {
        Op *global;
        const Type *type = given.at[input_count + i]->type;
        TRY(find_variable(globals, source, state.at[i], type, &global));
        handles.at[i] = global_handle(&arguments, global);
        given.at[input_count + i] = tf_read_variable(&builder, handles.at[i], type);
    }
    Values results = build_inlined(&builder, op_body(source, 0), given),
           outputs = values_range(results, 0, output_count);
    cut_outputs(&builder, signature->sized_axes, outputs,
                values_range(results, output_count + state.count, signature->sized_axes.count));
    for (int i = 0; i < state.count; i++)
        if (results.at[output_count + i] != given.at[input_count + i])
            tf_assign_variable(&builder, handles.at[i], results.at[output_count + i]);
    build_op(&builder, OP_FUNC_RETURN, outputs, NO_TYPES, NULL, 0);
    read_weights(globals, &arguments);
    arguments_end(&arguments);
    name_tensors(editor, function, signature->names);
    return STATUS_OK;
}
