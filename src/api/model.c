/* Loading models. */
#include "api/model.h"

#include "api/entry.h"
#include "api/load.h"
#include "format/jax/exported.h"
#include "ir/symbol.h"
#include "pass/pipeline.h"
#include "pass/shard/shard.h"

typedef struct {
    const char *path; /* NULL where the contents are given */
    const char *name;
    ModelSource source;
    const int *platform_index;
    bool per_replica;
    tensel_model *model;
} LoadRequest;

Status model_set_entry(tensel_model *model, Arena *scratch, const Op *function)
{
    Context *cx = model->owner.cx;
    model->entry = op_string(function, "sym_name");
    TRY(entry_inputs(cx, scratch, function, &model->inputs));
    entry_donations(cx, function, model->inputs, &model->donated);
    return entry_outputs(cx, function, &model->outputs);
}

static Status load(Context *cx, Arena *scratch, void *argument)
{
    LoadRequest *request = argument;
    tensel_model *model = request->model;
    if (request->path)
        TRY(open_model(cx, cx->arena, request->path, &request->source));
    ParseOptions options = {.file = request->name, .allow_unregistered_dialects = true};
    TRY(load_module(cx, &request->source, &options, &model->module));
    model->folder = request->source.folder ? intern(cx, request->source.folder) : NULL;
    model->is_entry_named = request->source.entry != NULL;
    model->is_from_tensorflow = is_tensorflow_source(&request->source);

    Op *function;
    TRY(choose_entry(cx, scratch, request->name, model->module, request->source.entry, &function));
    int cpu_index = jax_exported_read(request->source.contents).cpu_index;
    const int *platform_index = request->platform_index || cpu_index < 0 ? request->platform_index : &cpu_index;
    if (platform_index && (!hidden_argument_count(function) || *platform_index < 0))
        return op_error(cx, function, "has no platform %d to choose", *platform_index);
    if (platform_index)
        model->platform_index = arena_copy(cx->arena, platform_index, sizeof(int));
    if (request->per_replica)
        TRY(spread_over_replicas(cx, scratch, function));
    else if (op_integer(model->module, "mhlo.num_replicas", 1) > 1)
        diagnose(
            cx, SEVERITY_WARNING, op_source(cx, function),
            "all replicas get the same inputs, and the outputs are the first one's; --per-replica gives each its own");
    return model_set_entry(model, scratch, function);
}

static tensel_error *new_model(LoadRequest request, const tensel_load_options *options, tensel_model **model)
{
    if (options) {
        request.source.entry = options->entry;
        request.source.fetches = options->fetches;
        request.source.fetch_count = options->fetch_count;
        request.platform_index = options->platform_index;
        request.per_replica = options->per_replica;
    }
    request.model = owner_new(options ? &options->environment : NULL, sizeof **model);
    tensel_error *error = request.model ? owner_call(&request.model->owner, load, &request) : error_out_of_memory();
    if (error)
        tensel_model_free(request.model);
    *model = error ? NULL : request.model;
    return error;
}

tensel_error *tensel_model_load(const char *path, const tensel_load_options *options, tensel_model **model)
{
    return new_model((LoadRequest){.path = path, .name = path_for_messages(path)}, options, model);
}

tensel_error *tensel_model_load_bytes(const char *name, const void *bytes, size_t size,
                                      const tensel_load_options *options, tensel_model **model)
{
    return new_model((LoadRequest){.name = name, .source.contents = {bytes, size}}, options, model);
}

void tensel_model_free(tensel_model *model)
{
    owner_free((Owner *)model);
}

tensel_tensors tensel_model_inputs(const tensel_model *model)
{
    return tensor_list_view(model->inputs);
}

tensel_tensors tensel_model_outputs(const tensel_model *model)
{
    return tensor_list_view(model->outputs);
}

bool tensel_model_input_is_donated(const tensel_model *model, int input)
{
    return input >= 0 && input < model->inputs.count && map_get(&model->donated, model->inputs.at[input].name);
}

Status model_check_whole(const tensel_model *model)
{
    return model->module ? STATUS_OK
                         : error_at(model->owner.cx, NULL, "a compilation has consumed the model; load it again");
}

Status model_copy(tensel_model *model, Arena *scratch, bool consume, Op **module, Op **function)
{
    Context *cx = model->owner.cx;
    TRY(model_check_whole(model));
    *module = consume ? model->module : op_clone(cx, model->module, scratch, &(Map){0});
    *function = symbol_find(*module, model->entry);
    if (consume)
        model->module = NULL;
    return STATUS_OK;
}
