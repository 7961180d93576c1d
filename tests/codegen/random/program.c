/* Puts a random program together from steps. */
#include "codegen/random/foreign/foreign.h"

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

static const Choice LOWERED_OPS[] = {
    {add_special_function, 16, 1},
    {add_function_of_two, 7, 1},
    {add_broadcasting, 20, DEEPEST + 1},
    {add_broadcasting_choice, 3, DEEPEST + 1},
    {add_exact_chlo, 8, DEEPEST + 1},
    {add_top_k, 2, 1},
    {add_scan, 2, DEEPEST + 1},
    {add_ragged_dot, 2, DEEPEST + 1},
    {add_dynamic_twin, 12, DEEPEST + 1},
    {add_dynamic_iota, 2, DEEPEST + 1},
    {add_bounded, 3, 1},
    {add_leading_broadcast, 2, DEEPEST + 1},
    {add_spelled_product, 5, DEEPEST + 1},
    {add_index_select, 2, DEEPEST + 1},
    {add_tuple, 2, DEEPEST + 1},
    {add_barrier, 2, DEEPEST + 1},
    {add_annotation, 1, DEEPEST + 1},
    {add_check, 1, DEEPEST + 1},
    {add_collective, 8, DEEPEST + 1},
    {add_asynchronous, 2, DEEPEST + 1},
    {add_process_id, 1, DEEPEST + 1},
    {add_batch_norm, 4, 1},
    {add_fft, 3, 1},
    {add_triangular, 3, 1},
    {add_factorization, 2, 1},
    {add_random_bits, 2, DEEPEST + 1},
    {add_random_numbers, 2, 1},
    {add_quantized_sum, 3, DEEPEST + 1},
    {add_lawless_sort, 2, 1},
    {add_map, 2, DEEPEST + 1},
    {add_indexing_of_nothing, 3, 1},
    /* These have many ops to choose from, and each must meet an empty tensor. */
    {add_inexact, 12, 1},
    {add_edge_values, 12, 1},
};

static const Choice EXTREMES[] = {
    {add_extreme_pad, 6, DEEPEST + 1},   {add_part_of_vast, 8, 1},
    {add_extreme_slice, 3, DEEPEST + 1}, {add_extreme_emptiness, 1, DEEPEST + 1},
    {add_reduce_window, 6, DEEPEST + 1}, {add_select_and_scatter, 2, DEEPEST + 1},
    {add_convolution, 6, DEEPEST + 1},   {add_views, 3, DEEPEST + 1},
    {add_arithmetic, 2, DEEPEST + 1},    {add_reduce, 2, DEEPEST + 1},
    {add_dot, 2, DEEPEST + 1},
};

static const Choice TENSORFLOW[] = {
    {add_array_op, 12, 1},   {add_recipe_of_kind, 4, 1}, {add_list_ops, 2, DEEPEST + 1},
    {add_while, 2, DEEPEST}, {add_branches, 2, DEEPEST}, {add_call, 1, DEEPEST},
};

static const Choice TFLITE[] = {
    {add_array_op, 8, 1},
    {add_recipe_of_kind, 6, 1},
    {add_while, 1, DEEPEST},
    {add_branches, 1, DEEPEST},
};

static const Choice TPUS[] = {{add_recipe_of_kind, 2, 1}, {add_replicas, 2, 1}, {add_call, 2, DEEPEST}};

static const Choice RECIPES_ALONE[] = {{add_recipe_of_kind, 1, 1}};

static const Choice ARRAY_OPS[] = {{add_array_op, 1, 1}};

/* So many steps in six are of the kind's own families, and the others of the first kind's. */
static const struct {
    const Choice *at;
    int count, sixths;
} KINDS[] = {
    [PROGRAM_OF_OPS] = {OPS, COUNT_OF(OPS), 6},
    [PROGRAM_OF_LAYERS] = {LAYERS, COUNT_OF(LAYERS), 6},
    [PROGRAM_OF_ALL_OPS] = {LOWERED_OPS, COUNT_OF(LOWERED_OPS), 2},
    [PROGRAM_OF_EXTREMES] = {EXTREMES, COUNT_OF(EXTREMES), 6},
    [PROGRAM_OF_TENSORFLOW] = {TENSORFLOW, COUNT_OF(TENSORFLOW), 4},
    [PROGRAM_OF_TFLITE] = {TFLITE, COUNT_OF(TFLITE), 4},
    [PROGRAM_OF_TPUS] = {TPUS, COUNT_OF(TPUS), 3},
    [PROGRAM_OF_QUANTIZERS] = {RECIPES_ALONE, COUNT_OF(RECIPES_ALONE), 4},
    [PROGRAM_OF_SHARDS] = {RECIPES_ALONE, COUNT_OF(RECIPES_ALONE), 2},
    [PROGRAM_OF_OPEN_SIZES] = {ARRAY_OPS, COUNT_OF(ARRAY_OPS), 6},
};

/* NULL where none may appear at this depth. */
static Family *any_family(Generator *generator, ProgramKind kind)
{
    const Choice *choices = KINDS[kind].at;
    Family *chosen = NULL;
    for (int i = 0, total = 0; i < KINDS[kind].count; i++) {
        if (generator->depth >= choices[i].depths)
            continue;
        total += choices[i].weight;
        if (between(generator, 1, total) <= choices[i].weight)
            chosen = choices[i].add;
    }
    return chosen;
}

void take_step(Generator *generator)
{
    bool is_own = between(generator, 1, 6) <= KINDS[generator->kind].sixths;
    Family *family = is_own ? any_family(generator, generator->kind) : NULL;
    (family ? family : any_family(generator, PROGRAM_OF_OPS))(generator);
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

RandomProgram random_program(Context *cx, ProgramKind kind, uint64_t seed, ProgramLimits limits)
{
    RandomProgram program = {op_create(cx, &(OpState){.kind = OP_MODULE, .region_count = 1})};
    Builder builder = {cx, cx->arena, block_new(cx, &program.module->regions[0])};
    program.function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES,
                                attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "main")})), 1);
    builder = builder_at_end(&builder, build_block(&builder, program.function, 0, NO_TYPES));

    Generator generator = {cx, cx->arena, {seed}, &program, kind, &builder};
    generator.budget = kind == PROGRAM_OF_LAYERS ? 2500 : min64(any_budget(&generator), limits.elements);
    generator.empty_chances = kind == PROGRAM_OF_ALL_OPS && one_in(&generator, 3) ? 3 : 120;
    generator.shortens_windows = limits.shortens_windows;
    generator.favourite_element = any_element(&generator);
    generator.is_tflite = kind == PROGRAM_OF_TFLITE || (kind == PROGRAM_OF_OPEN_SIZES && one_in(&generator, 4));
    bool is_foreign = kind >= PROGRAM_OF_TENSORFLOW;
    int64_t steps = between(&generator, 1,
                            kind == PROGRAM_OF_OPEN_SIZES            ? 1
                            : kind == PROGRAM_OF_LAYERS              ? 2
                            : kind == PROGRAM_OF_EXTREMES            ? 3
                            : generator.budget > 10000 || is_foreign ? 6
                                                                     : 14);
    program.steps = (int)min64(steps, limits.steps);
    for (int i = 0; i < program.steps; i++)
        take_step(&generator);
    finish_function(&generator);
    if (is_foreign) {
        program.twin = plain_twin(&generator);
        dress_program(&generator);
    }
    return program;
}
