/* Resource variables, their initialization, and the state of recurrent ops, as ml_program's globals. */
#include "dialect/ml_program/build.h"
#include "pass/array/rows.h"
#include "pass/general/match.h"
#include "pass/tflite/lowerings.h"

/* Its type is that of the first value read or written. */
typedef struct {
    Op *global;
    Value *initial; /* what it was last given while initializing */
} Variable;

static Op *new_global(const Call *call, const char *wanted, const Attribute *initial)
{
    Model *model = call->user;
    if (!model->symbols.count)
        FOR_EACH_OP (op, op_body(model->module, 0))
            map_put(call->scratch, &model->symbols, intern(call->cx, op_string(op, "sym_name")), op);
    const char *name = intern(call->cx, wanted);
    for (size_t suffix = model->symbols.count; !*name || map_get(&model->symbols, name); suffix++)
        name = intern(call->cx, arena_format(call->scratch, "%s_%zu", wanted, suffix));
    Builder outside = {call->cx, call->scratch, op_body(model->module, 0), .loc = call->builder->loc};
    Op *global = build_global(&outside, name, initial);
    map_put(call->scratch, &model->symbols, name, global);
    return global;
}

static const Attribute *all_zeros(const Call *call, const Type *type)
{
    return attribute_splat(call->cx, type, (int64_t[2]){0});
}

static const Type *global_type(const Op *global)
{
    return op_attribute(global, "type")->type;
}

static Value *load(const Call *call, const Op *global)
{
    return build_global_load(call->builder, op_string(global, "sym_name"), global_type(global));
}

/* `type` is for a variable that has none yet. */
static Variable *find_variable(const Call *call, const Type *type)
{
    Model *model = call->user;
    const Op *handle = defined_by(call->operands.at[0], OP_TFL_VAR_HANDLE);
    EXPECT(call, handle, "needs a variable that comes from tfl.var_handle");
    const char *name = op_string(handle, "shared_name");
    const char *key = intern(call->cx, arena_format(call->scratch, "%s\n%s", op_string(handle, "container"), name));
    Variable *variable = map_get(&model->variables, key);
    if (variable)
        return variable;
    EXPECT(call, type_is_static(type), "reads '%s' before anything gives it a shape", name);
    variable = NEW(call->scratch, Variable);
    variable->global = new_global(call, name, all_zeros(call, type));
    map_put(call->scratch, &model->variables, key, variable);
    return variable;
}

/* The source's own result stands for the variable or table. */
static Value *lower_handle(Call *call)
{
    return op_result(call->op);
}

static Value *lower_read(Call *call)
{
    Model *model = call->user;
    Variable *variable =
        find_variable(call, type_with_element(call->cx, op_result(call->op)->type, result_element(call, 0)));
    return model->initializing && variable->initial ? variable->initial : load(call, variable->global);
}

/* A constant becomes the global's initial value. Anything else is computed by each call, and kept by the first. */
static void initialize(const Call *call, Variable *variable, Value *value)
{
    Model *model = call->user;
    EXPECT(call, call->builder->block == model->initializing,
           "initializes a variable in a loop or branch, which is not supported");
    variable->initial = value;
    const Attribute *splat = known_splat(value);
    const Attribute *known = splat ? attribute_splat(call->cx, value->type, splat->bytes.at) : known_elements(value);
    if (known) {
        op_set_attribute(call->cx, variable->global, "value", known);
        return;
    }
    const Type *boolean = tensor_of(call, NO_DIMS, type_bool(call->cx));
    if (!model->flag)
        model->flag = op_string(new_global(call, "initialized", all_zeros(call, boolean)), "sym_name");
    Value *done = build_global_load(call->builder, model->flag, boolean);
    build_global_store(call->builder, op_string(variable->global, "sym_name"),
                       build_select(call->builder, done, load(call, variable->global), value));
}

static Value *lower_assign(Call *call)
{
    Model *model = call->user;
    Value *value = operand(call, 1);
    Variable *variable = find_variable(call, value->type);
    const Type *type = global_type(variable->global);
    EXPECT(call, value->type == type, "gives a %s to a variable that holds a %s", type_text(call->cx, value->type),
           type_text(call->cx, type));
    if (model->initializing)
        initialize(call, variable, value);
    else
        build_global_store(call->builder, op_string(variable->global, "sym_name"), value);
    return NULL;
}

static Value *lower_call_once(Call *call)
{
    Model *model = call->user;
    const char *name = intern(call->cx, op_string(call->op, "session_init_function"));
    EXPECT(call, !model->initializing, "is used while initializing");
    if (map_get(&model->initialized, name))
        return NULL;
    map_put(call->scratch, &model->initialized, name, model);
    model->initializing = call->builder->block;
    model->flag = NULL;
    lower_function_named(call, name, NO_VALUES);
    if (model->flag)
        build_global_store(call->builder, model->flag, build_scalar(call->builder, type_bool(call->cx), 1));
    model->initializing = NULL;
    return NULL;
}

void keep_state(const Call *call, int index, Value *value)
{
    const Value *state = op_operand(call->op, index);
    const Op *bitcast = defined_by(state, OP_TFL_BITCAST);
    const Op *source = defined_by(bitcast ? op_operand(bitcast, 0) : state, OP_GLOBAL_LOAD);
    if (source)
        build_global_store(call->builder, op_string(source, "global"),
                           build_reshape(call->builder, value, value_shape(operand(call, index))));
}

const Lowering VARIABLE_LOWERINGS[] = {
#include "dialect/array/variables.def"
    {NULL},
};
