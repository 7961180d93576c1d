#include "codegen/codegen.h"

#include "codegen/emit/emit.h"

/* Of the model's, however few instructions do them. */
static int term_operations(const Term *term)
{
    switch (term->operation) {
    case APPLY_ADD_PAIRS: return 2;
    case APPLY_MULTIPLY_ADD_PAIRS: return 4;
    case APPLY_WIDEN_PAIR: return 0;
    default: return term->kind != TERM_APPLY ? 0 : term->count == 3 && term->operation >= APPLY_MULTIPLY_ADD ? 2 : 1;
    }
}

static double kernel_operations(const Kernel *kernel)
{
    double points = (double)axes_points(kernel->parallel, ALL_AXES),
           depth = (double)axes_points(kernel->folded, ALL_AXES);
    double operations = 0;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *term = kernel->terms.at[i];
        /* Everything after the fold depends on its accumulators, and so on every axis. */
        bool in_fold = term->axes & axes_set(kernel->folded) && term->axes != ALL_AXES;
        for (int j = 0; j < kernel->accumulators.count; j++)
            in_fold |= term == kernel->accumulators.at[j].next;
        operations += term_operations(term) * points * (in_fold ? depth : 1);
    }
    return operations;
}

static KernelInfo describe(Arena *arena, const Step *step)
{
    static const char *const KINDS[] = {[STEP_SCALARS] = "scalars",

                                        [STEP_MATMUL] = "matmul",   [STEP_CALL] = "call",    [STEP_HOST] = "evaluator",
                                        [STEP_WHILE] = "while",     [STEP_BRANCH] = "branch"};
    KernelInfo info = {step->routine.name ? step->routine.name : KINDS[step->kind], step->op, -1,
                       step->routine.operations};
    const Kernel *heaviest = NULL;
    for (int i = 0; i < step->kernels.count; i++) {
        info.operations += kernel_operations(step->kernels.at[i]);
        heaviest = heaviest && heaviest->cycles >= step->kernels.at[i]->cycles ? heaviest : step->kernels.at[i];
    }
    if (heaviest)
        info.op = heaviest->op;
    if (heaviest && !info.name)
        info.name = step->kernels.count > 1 ? "rows" : heaviest->name;

    const Tensors lists[] = {step_tensors(arena, step), step->operands, step->results};
    for (int list = 0; list < COUNT_OF(lists) && !step->arms; list++)
        for (int i = 0; i < lists[list].count; i++)
            info.bytes += (double)tensor_bytes(lists[list].at[i]);
    return info;
}

Status generate_code(Context *cx, Arena *arena, Op *function, LoopTarget target, const CodegenOptions *options,
                     Generated *generated)
{
    *generated = (Generated){.module = {.arena = arena, .target = target}};
    Arena *scratch = arena_new(cx->heap);
    Planner planner = {.cx = cx,
                       .arena = scratch,
                       .constant_arena = arena,
                       .target = target,
                       .fold = options->fold,
                       .isolates_buffers = options->isolates_buffers,
                       .terms = {cx, scratch}};
    Status status = plan_function(&planner, function);
    if (status == STATUS_OK)
        status = check_total_bytes(&planner, function);
    if (status == STATUS_OK) {
        Steps timeline = plan_sharing(&planner);
        plan_buffers(&planner, timeline, arena, generated);
        for (int i = 0; i < timeline.count; i++)
            PUSH(arena, generated->kernels, describe(scratch, timeline.at[i]));
        Steps preparation = planner.preparation.steps;
        generated->preparation =
            preparation.count ? emit_entry(&planner, preparation, (CodegenOptions){.profile = true}, generated) : -1;
        for (int i = 0; i < planner.procedures.count; i++) {
            Procedure *procedure = planner.procedures.at[i];
            generated->entry = procedure->function = emit_entry(&planner, procedure->steps, *options, generated);
        }
    }
    arena_free(scratch);
    return status;
}
