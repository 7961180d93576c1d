/* Puts a random program together from steps. */
#include "codegen/random/generator.h"

enum { DEEPEST = 2 };

typedef struct {
    Family *add;
    int weight;
    int depths; /* at which it may appear */
} Choice;

static const Choice OPS[] = {
    {add_arithmetic, 20, DEEPEST + 1},
    {add_comparison, 6, DEEPEST + 1},
    {add_conversion, 5, DEEPEST + 1},
    {add_rounding, 2, DEEPEST + 1},
    {add_complex_part, 1, DEEPEST + 1},
    {add_inexact, 6, 1},
    {add_edge_values, 2, 1},
    {add_views, 16, DEEPEST + 1},
    {add_pad, 4, DEEPEST + 1},
    {add_concatenate, 4, DEEPEST + 1},
    {add_reduce, 7, DEEPEST + 1},
    {add_argmax, 2, DEEPEST + 1},
    {add_sort, 2, DEEPEST + 1},
    {add_reduce_window, 3, DEEPEST + 1},
    {add_cumulative, 2, DEEPEST + 1},
    {add_select_and_scatter, 1, DEEPEST + 1},
    {add_convolution, 4, DEEPEST + 1},
    {add_dot, 6, DEEPEST + 1},
    {add_dynamic_slice, 3, DEEPEST + 1},
    {add_dynamic_update_slice, 3, DEEPEST + 1},
    {add_gather, 3, DEEPEST + 1},
    {add_scatter, 3, DEEPEST + 1},
    {add_while, 5, DEEPEST},
    {add_branches, 3, DEEPEST},
    {add_call, 3, DEEPEST},
};

static const Choice LAYERS[] = {
    {add_matmul, 24, DEEPEST + 1},
    {add_quantized_matmul, 12, DEEPEST + 1},
    {add_dense_convolution, 12, DEEPEST + 1},
    {add_depthwise_convolution, 8, DEEPEST + 1},
    {add_wide_convolution, 3, 1},
    {add_normalization, 7, DEEPEST + 1},
    {add_large_transpose, 5, DEEPEST + 1},
    {add_long_reduction, 3, 1},
    {add_floor_division, 3, DEEPEST + 1},
    {add_small_floats, 4, DEEPEST + 1},
    {add_cumulative, 2, 1},
    {add_while, 14, DEEPEST},
    {add_branches, 2, DEEPEST},
    {add_call, 4, DEEPEST},
};

void take_step(Generator *generator)
{
    bool of_ops = generator->kind == PROGRAM_OF_OPS;
    const Choice *choices = of_ops ? OPS : LAYERS;
    Family *chosen = NULL;
    for (int i = 0, total = 0; i < (of_ops ? COUNT_OF(OPS) : COUNT_OF(LAYERS)); i++) {
        if (generator->depth >= choices[i].depths)
            continue;
        total += choices[i].weight;
        if (between(generator, 1, total) <= choices[i].weight)
            chosen = choices[i].add;
    }
    assert(chosen);
    chosen(generator);
}

/* Mostly tensors that fit in registers or in the cache; now and then ones worth tiles and threads. */
static int64_t any_budget(Generator *generator)
{
    static const int64_t BUDGETS[] = {8, 24, 24, 60, 60, 300, 300, 300, 2000, 2000, 2000, 10000};
    return one_in(generator, 20) ? between(generator, 70000, 140000) : ONE_OF(generator, BUDGETS);
}

/* Returns all that nothing has used, so that no step is dead, and some values that are used or returned already. */
static void finish_function(Generator *generator)
{
    Context *cx = generator->cx;
    for (int i = 0; i < generator->pool.count; i++) {
        Value *value = generator->pool.at[i];
        if (!value->uses || one_in(generator, 8))
            add_result(generator, value, EXACT);
        if (one_in(generator, 20))
            add_result(generator, value, EXACT);
    }
    Values results = {generator->results.at, generator->results.count};
    build_op(generator->builder, OP_FUNC_RETURN, results, NO_TYPES, NULL, 0);
    Op *function = generator->program->function;
    const Type *type = type_function(cx, values_types(generator->arena, op_body(function, 0)->arguments),
                                     values_types(generator->arena, results));
    op_set_attribute(cx, function, "function_type", attribute_type(cx, type));
}

RandomProgram random_program(Context *cx, ProgramKind kind, uint64_t seed, int most_steps)
{
    RandomProgram program = {op_create(cx, &(OpState){.kind = OP_MODULE, .region_count = 1})};
    Builder builder = {cx, cx->arena, block_new(cx, &program.module->regions[0])};
    program.function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES,
                                attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "main")})), 1);
    builder = builder_at_end(&builder, build_block(&builder, program.function, 0, NO_TYPES));

    Generator generator = {cx, cx->arena, {seed}, &program, kind, &builder};
    generator.budget = kind == PROGRAM_OF_OPS ? any_budget(&generator) : 2500;
    generator.favourite_element = any_element(&generator);
    int64_t steps = between(&generator, 1, kind == PROGRAM_OF_LAYERS ? 2 : generator.budget > 10000 ? 6 : 14);
    program.steps = (int)min64(steps, most_steps);
    for (int i = 0; i < program.steps; i++)
        take_step(&generator);
    finish_function(&generator);
    return program;
}
