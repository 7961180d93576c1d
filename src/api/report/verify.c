/* Comparing machine code with the evaluator.
 *
 * Fusion leaves no intermediate values to compare. So where the outputs differ, the function is cut off after one of
 * its ops and compiled again, returning what is live there, and the place of the cut is found by bisection. */
#include "api/entry.h"
#include "api/report/agreement.h"
#include "api/run/program.h"
#include "dialect/ops.h"
#include "ir/builder.h"
#include "tensel/report.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    tensel_compile_options options;
    int threads;
    tensel_error *error; /* of a call that this one makes */

    Context *cx;
    Arena *scratch;
    const Op *function; /* as the evaluator runs it */
    int precision;
    Map expected; /* from the results of its top-level ops to their data */
} Verifier;

static Status pass_on(Verifier *verifier, tensel_error *error)
{
    verifier->error = error;
    return error ? STATUS_ERROR : STATUS_OK;
}

static Status run_program(Verifier *verifier, Arena *arena, const tensel_program *program, void ***outputs)
{
    const void *const *inputs = tensor_buffers(arena, verifier->inputs, program->inputs.count);
    *outputs = NEW_ARRAY(arena, void *, program->outputs.count);
    for (int i = 0; i < program->outputs.count; i++)
        (*outputs)[i] = arena_allocate_blob(arena, tensel_type_bytes(program->outputs.at[i].type));
    tensel_instance *instance;
    TRY(pass_on(verifier, tensel_instance_new(program, verifier->threads, &instance)));
    tensel_error *error = tensel_run(instance, inputs, *outputs);
    tensel_instance_free(instance);
    return pass_on(verifier, error);
}

static Status compile_and_run(Verifier *verifier, tensel_engine engine, void ***outputs, const tensel_program **program)
{
    tensel_compile_options options = {engine, verifier->options.no_fold};
    TRY(pass_on(verifier, tensel_compile(verifier->model, verifier->inputs, &options, program)));
    if ((*program)->options.engine != engine)
        return error_at(verifier->cx, NULL, "there is no machine code to verify on this processor");
    return run_program(verifier, verifier->scratch, *program, outputs);
}

/* Sets `difference` unless all outputs agree. */
static Status compare_outputs(Verifier *verifier, const char **difference)
{
    const tensel_program *program;
    void **native, **reference;
    TRY(compile_and_run(verifier, TENSEL_ENGINE_NATIVE, &native, &program));
    TRY(compile_and_run(verifier, TENSEL_ENGINE_REFERENCE, &reference, &program));
    Types declared = entry_result_types(program->function);
    for (int i = 0; i < program->outputs.count && !*difference; i++) {
        /* The declared type knows whether it is quantized. */
        bool is_declared = declared.count == program->outputs.count && declared.at[i]->kind == TYPE_TENSOR;
        const Type *type = is_declared ? declared.at[i] : type_from_public(verifier->cx, program->outputs.at[i].type);
        const char *found = find_disagreement(verifier->scratch, type, verifier->precision, native[i], reference[i]);
        if (found)
            *difference = arena_format(verifier->scratch, "%s differs %s", program->outputs.at[i].name, found);
    }
    return STATUS_OK;
}

static Status record(void *user, const Op *op, const Array *operands, const Array *results)
{
    (void)operands;
    Verifier *verifier = user;
    for (int i = 0; op->block == op_body(verifier->function, 0) && i < op->results.count; i++)
        if (type_is_static(op->results.at[i]->type))
            map_put(verifier->scratch, &verifier->expected, op->results.at[i],
                    arena_copy(verifier->scratch, results[i].data, (size_t)type_bytes(results[i].type)));
    return STATUS_OK;
}

/* The recorded results of ops up to `last` that later ops use, latest first. */
static Values live_after(const Verifier *verifier, Arena *arena, const Op *last)
{
    Map used = {0};
    for (const Op *op = last->next; op; op = op->next) {
        Values lists[] = {op->operands, op_captures(arena, op)};
        for (int list = 0; list < COUNT_OF(lists); list++)
            for (int i = 0; i < lists[list].count; i++)
                map_put(arena, &used, lists[list].at[i], lists[list].at[i]);
    }
    VECTOR(Value *) live = {0};
    for (const Op *op = last; op; op = op->previous)
        for (int i = 0; i < op->results.count; i++)
            if (map_get(&used, op->results.at[i]) && map_get(&verifier->expected, op->results.at[i]))
                PUSH(arena, live, op->results.at[i]);
    return (Values){live.at, live.count};
}

/* A copy of the function, in a copy of its module, that ends after op number `cut` and returns `live`. */
static Op *cut_off(const Verifier *verifier, Arena *arena, int cut, Values live)
{
    Context *cx = verifier->cx;
    Map copies = {0};
    op_clone(cx, op_parent(verifier->function), arena, &copies);
    Block *body = map_get(&copies, op_body(verifier->function, 0));
    Op *function = body->region->owner, *last = body->first;
    while (cut-- > 0)
        last = last->next;
    while (body->last != last)
        op_erase(body->last);

    Values returned = {NEW_ARRAY(arena, Value *, live.count), live.count};
    for (int i = 0; i < live.count; i++)
        returned.at[i] = map_get(&copies, live.at[i]);
    build_op(&(Builder){cx, arena, body}, OP_FUNC_RETURN, returned, NO_TYPES, NULL, 0);
    const Type *type = type_function(cx, values_types(arena, body->arguments), values_types(arena, returned));
    op_set_attribute(cx, function, "function_type", attribute_type(cx, type));
    op_set_attribute(cx, function, "res_attrs", NULL);
    return function;
}

typedef struct {
    const Op *op;
    const char *difference; /* NULL where all agrees */
} Finding;

static const Op *op_numbered(const Op *function, int number)
{
    const Op *op = op_body(function, 0)->first;
    while (number-- > 0)
        op = op->next;
    return op;
}

static Status probe(Verifier *verifier, Arena *arena, int cut, Finding *finding)
{
    Values live = live_after(verifier, arena, op_numbered(verifier->function, cut));
    tensel_program program = {verifier->model, {TENSEL_ENGINE_NATIVE, verifier->options.no_fold}};
    program.function = cut_off(verifier, arena, cut, live);
    TRY(entry_inputs(verifier->cx, arena, program.function, &program.inputs));
    TRY(entry_outputs(verifier->cx, program.function, &program.outputs));
    TRY(native_compile(verifier->cx, arena, &program));
    void **outputs;
    TRY(run_program(verifier, arena, &program, &outputs));
    for (int i = 0; i < live.count && !finding->difference; i++)
        *finding = (Finding){live.at[i]->op, find_disagreement(verifier->scratch, live.at[i]->type, verifier->precision,
                                                               outputs[i], map_get(&verifier->expected, live.at[i]))};
    return STATUS_OK;
}

static Status bisect(Verifier *verifier, Finding *earliest)
{
    int agrees = -1, differs = -1;
    FOR_EACH_OP (op, op_body(verifier->function, 0))
        differs++;
    while (differs - agrees > 1) {
        int cut = (agrees + differs) / 2;
        Finding finding = {0};
        Arena *arena = arena_new(verifier->cx->heap);
        Status status = probe(verifier, arena, cut, &finding);
        arena_free(arena);
        TRY(status);
        *(finding.difference ? &differs : &agrees) = cut;
        *earliest = finding.difference ? finding : *earliest;
    }
    return STATUS_OK;
}

static Status verify_engines(Context *cx, Arena *scratch, void *argument)
{
    Verifier *verifier = argument;
    verifier->cx = cx;
    verifier->scratch = scratch;
    TRY(model_for_observing(verifier->model, scratch, verifier->inputs, true, &verifier->function));
    verifier->precision = working_precision(op_parent(verifier->function));
    const char *difference = NULL;
    TRY(compare_outputs(verifier, &difference));
    if (!difference)
        return STATUS_OK;

    const Array *results;
    const void *const *buffers = tensor_buffers(scratch, verifier->inputs, verifier->model->inputs.count);
    TRY(reference_evaluate(cx, scratch, verifier->function, buffers, &(EvalOptions){record, verifier}, &results));
    Finding finding = {0};
    TRY(bisect(verifier, &finding));
    if (!finding.difference)
        return op_error(cx, verifier->function, "gives other results as machine code: %s", difference);
    op_error(cx, finding.op, "is the first op that differs, %s", finding.difference);
    diagnose(cx, SEVERITY_NOTE, NULL, "in the end %s", difference);
    return STATUS_ERROR;
}

tensel_error *tensel_verify(tensel_model *model, const tensel_tensor *inputs, const tensel_compile_options *options,
                            int threads)
{
    Verifier verifier = {model, inputs, options ? *options : (tensel_compile_options){0}, threads};
    tensel_error *error = owner_call(&model->owner, verify_engines, &verifier);
    return error_prefer(verifier.error, error);
}
