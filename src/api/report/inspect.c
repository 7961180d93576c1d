/* What a model holds, and what it costs. */
#include <stdlib.h>
#include <string.h>

#include "api/report/graphviz.h"
#include "api/report/kernel.h"
#include "api/run/program.h"
#include "dialect/ml_program/rules.h"
#include "dialect/ops.h"
#include "eval/registered.h"
#include "pass/pipeline.h"
#include "pass/shape/signature.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"
#include "pass/tflite/tflite.h"
#include "support/json.h"
#include "tensel/report.h"

typedef struct {
    const char *name; /* interned */
    int count;
    const Op *first;
} OpCount;

typedef struct {
    VECTOR(OpCount *) list;
    Map by_name;
} OpCounts;

typedef struct {
    const char *key, *label;
    int64_t value;
} Figure;

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs; /* NULL while shapes are open */
    tensel_compile_options options;
    tensel_inspect_format format;
    tensel_sink sink;
    tensel_error *error; /* of compiling */

    Context *cx;
    Arena *scratch;
    OpCounts ops, unsupported;
    Map weights;
    int64_t weight_bytes;
    tensel_tensors signature[2];
    VECTOR(Figure) figures;
} Inspection;

static void count_named(Arena *arena, OpCounts *counts, const char *name, const Op *op)
{
    OpCount *entry = map_get(&counts->by_name, name);
    if (!entry) {
        entry = arena_copy(arena, &(OpCount){name, 0, op}, sizeof *entry);
        map_put(arena, &counts->by_name, name, entry);
        PUSH(arena, counts->list, entry);
    }
    entry->count++;
}

static int commonest_first(const void *a, const void *b)
{
    const OpCount *first = *(OpCount *const *)a, *second = *(OpCount *const *)b;
    return first->count != second->count ? second->count - first->count : strcmp(first->name, second->name);
}

static Status count_op(void *user, Op *op)
{
    Inspection *inspection = user;
    if (!(op->traits & (TRAIT_TERMINATOR | TRAIT_SYMBOL)))
        count_named(inspection->scratch, &inspection->ops, intern(inspection->cx, op->name), op);
    const Attribute *constant = op->results.count ? value_constant(op_result(op)) : NULL;
    if (constant && !constant->splat && constant->bytes.size && !map_get(&inspection->weights, constant->bytes.at)) {
        map_put(inspection->scratch, &inspection->weights, constant->bytes.at, op);
        inspection->weight_bytes += (int64_t)constant->bytes.size;
    }
    return STATUS_OK;
}

/* JAX writes some ops as custom calls that become ordinary ops once shapes are known. */
static bool awaits_shapes(const Op *op)
{
    static const char PREFIX[] = "stablehlo.dynamic_";
    return op->kind == OP_CUSTOM_CALL && strncmp(op_string(op, "call_target_name"), PREFIX, sizeof PREFIX - 1) == 0;
}

static Status count_if_unsupported(void *user, Op *op)
{
    Inspection *inspection = user;
    bool is_code = !(op_parent(op)->traits & TRAIT_SYMBOL_TABLE) && !(op->traits & TRAIT_TERMINATOR);
    if (!is_code || eval_supports(op) || registered_call(inspection->cx, op) || tflite_lowers(op) ||
        tensorflow_lowers(op) || accesses_global(op) || (!inspection->inputs && awaits_shapes(op)))
        return STATUS_OK;
    const char *name = op->kind != OP_CUSTOM_CALL
                           ? op->name
                           : arena_format(inspection->scratch, "%s @%s", op->name, op_string(op, "call_target_name"));
    count_named(inspection->scratch, &inspection->unsupported, intern(inspection->cx, name), op);
    return STATUS_OK;
}

static Status prepare_without_shapes(Context *cx, Op *module, Op *function)
{
    if (uses_tflite(module) || !is_tensorflow_module(module))
        return STATUS_OK;
    TRY(keep_only_entry(cx, module, function));
    TRY(lower_quantization_marks(cx, module));
    return prepare_tensorflow(cx, module);
}

/* The steps before running stop at their first complaint. Here they go as far as they can, and what is left counts. */
static Status find_unsupported(Inspection *inspection)
{
    Context *cx = inspection->cx;
    Op *module, *function;
    TRY(model_copy(inspection->model, inspection->scratch, false, &module, &function));
    int earlier = cx->diagnostics.count;
    if (inspection->inputs)
        (void)model_specialize(inspection->model, inspection->scratch, function, inspection->inputs, &(State){0});
    else
        (void)prepare_without_shapes(cx, module, function);
    (void)prepare_for_evaluator(cx, module);
    cx->diagnostics.count = earlier;
    return op_walk(module, count_if_unsupported, inspection);
}

static void add_compiled_figures(Inspection *inspection)
{
    const tensel_program *program;
    tensel_compile_options options = {TENSEL_ENGINE_NATIVE, inspection->options.no_fold};
    inspection->error = tensel_compile(inspection->model, inspection->inputs, &options, &program);
    if (inspection->error)
        return;
    inspection->signature[0] = tensel_program_inputs(program);
    inspection->signature[1] = tensel_program_outputs(program);
    if (program->options.engine != TENSEL_ENGINE_NATIVE)
        return;
    const Generated *generated = &program->generated;
    double operations = 0;
    for (int i = 0; i < generated->kernels.count; i++)
        operations += generated->kernels.at[i].operations;
    Figure figures[] = {
        {"operations", "operations", operations < 0x1p63 ? (int64_t)operations : INT64_MAX},
        {"kernels", "kernels", generated->kernels.count},
        {"arena_bytes", "arena bytes", generated->arena_bytes},
        {"live_bytes", "live bytes", generated->live_bytes},
        {"code_bytes", "code bytes", (int64_t)program->code.bytes},
        {"evaluator_ops", "evaluator ops", generated->evaluator_ops},
    };
    for (int i = 0; i < COUNT_OF(figures); i++)
        PUSH(inspection->scratch, inspection->figures, figures[i]);
}

static const char *const SIGNATURE_PARTS[] = {"inputs", "outputs"};

static void write_text(const Inspection *inspection, Text *text)
{
    text_format(text, "entry: %s\n", inspection->model->entry);
    for (int part = 0; part < COUNT_OF(SIGNATURE_PARTS); part++) {
        text_format(text, "%s:\n", SIGNATURE_PARTS[part]);
        for (int i = 0; i < inspection->signature[part].count; i++) {
            const tensel_tensor *tensor = &inspection->signature[part].at[i];
            text_format(text, "  %s: %s\n", tensor->name, public_type_text(inspection->cx, tensor->type));
        }
    }
    text_append(text, "ops:\n");
    for (int i = 0; i < inspection->ops.list.count; i++)
        text_format(text, "%7d  %s\n", inspection->ops.list.at[i]->count, inspection->ops.list.at[i]->name);
    text_append(text, inspection->unsupported.list.count ? "unsupported:\n" : "");
    for (int i = 0; i < inspection->unsupported.list.count; i++) {
        const OpCount *entry = inspection->unsupported.list.at[i];
        text_format(text, "%7d  %s, first at %s\n", entry->count, entry->name,
                    source_line_of(inspection->cx, text->arena, entry->first));
    }
    for (int i = 0; i < inspection->figures.count; i++)
        text_format(text, "%s: %" PRId64 "\n", inspection->figures.at[i].label, inspection->figures.at[i].value);
    if (!inspection->inputs)
        text_append(text, "Arithmetic, memory and code depend on the shapes that are open.\n");
}

static void write_json_field(Text *text, const char *before, const char *key, const char *value)
{
    text_format(text, "%s\"%s\": ", before, key);
    json_write_string(text, value);
}

static void write_json(const Inspection *inspection, Text *text)
{
    write_json_field(text, "{", "entry", inspection->model->entry);
    for (int part = 0; part < COUNT_OF(SIGNATURE_PARTS); part++) {
        text_format(text, ", \"%s\": [", SIGNATURE_PARTS[part]);
        for (int i = 0; i < inspection->signature[part].count; i++) {
            const tensel_tensor *tensor = &inspection->signature[part].at[i];
            write_json_field(text, i ? ", {" : "{", "name", tensor->name);
            write_json_field(text, ", ", "type", public_type_text(inspection->cx, tensor->type));
            text_append(text, "}");
        }
        text_append(text, "]");
    }
    text_append(text, ", \"ops\": {");
    for (int i = 0; i < inspection->ops.list.count; i++) {
        text_append(text, i ? ", " : "");
        json_write_string(text, inspection->ops.list.at[i]->name);
        text_format(text, ": %d", inspection->ops.list.at[i]->count);
    }
    text_append(text, "}, \"unsupported\": [");
    for (int i = 0; i < inspection->unsupported.list.count; i++) {
        const OpCount *entry = inspection->unsupported.list.at[i];
        write_json_field(text, i ? ", {" : "{", "op", entry->name);
        write_json_field(text, ", ", "source", source_line_of(inspection->cx, text->arena, entry->first));
        text_format(text, ", \"count\": %d}", entry->count);
    }
    text_append(text, "]");
    for (int i = 0; i < inspection->figures.count; i++)
        text_format(text, ", \"%s\": %" PRId64, inspection->figures.at[i].key, inspection->figures.at[i].value);
    text_append(text, "}\n");
}

static Status gather_facts(Inspection *inspection)
{
    tensel_model *model = inspection->model;
    if (!inspection->inputs && !first_without_size(model->inputs))
        inspection->inputs = model->inputs.count ? model->inputs.at : NEW(inspection->scratch, tensel_tensor);
    if (inspection->inputs)
        TRY(model_check_inputs(model, inspection->inputs));
    inspection->signature[0] = tensel_model_inputs(model);
    inspection->signature[1] = tensel_model_outputs(model);

    op_walk(model->module, count_op, inspection);
    if (inspection->ops.list.count)
        qsort(inspection->ops.list.at, (size_t)inspection->ops.list.count, sizeof(OpCount *), commonest_first);
    PUSH(inspection->scratch, inspection->figures, {"weight_bytes", "weight bytes", inspection->weight_bytes});
    TRY(find_unsupported(inspection));
    if (inspection->inputs && inspection->unsupported.list.count == 0)
        add_compiled_figures(inspection);
    return STATUS_OK;
}

static Status inspect(Context *cx, Arena *scratch, void *argument)
{
    Inspection *inspection = argument;
    inspection->cx = cx;
    inspection->scratch = scratch;
    TRY(model_check_whole(inspection->model));
    Text text = {.arena = scratch};
    if (inspection->format == TENSEL_INSPECT_GRAPHVIZ) {
        graphviz_write(cx, &text, inspection->model->module);
    } else {
        TRY(gather_facts(inspection));
        (inspection->format == TENSEL_INSPECT_JSON ? write_json : write_text)(inspection, &text);
    }
    sink_write(inspection->sink, &text);
    return STATUS_OK;
}

tensel_error *tensel_inspect(tensel_model *model, const tensel_tensor *inputs, const tensel_compile_options *options,
                             tensel_inspect_format format, tensel_sink output)
{
    Inspection inspection = {model, inputs, options ? *options : (tensel_compile_options){0}, format, output};
    tensel_error *error = owner_call(&model->owner, inspect, &inspection);
    return error_prefer(inspection.error, error);
}
