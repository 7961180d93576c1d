/* Random functions as C, in each of its forms, against the interpreter. */
#include <dlfcn.h>

#include "fixture/compiler.h"
#include "loop/builder.h"
#include "target/c/c.h"
#include "target/loop_trial.h"
#include "target/x86/x86.h"

enum { FUNCTION_COUNT = 24, OPERATION_COUNT = 20 };

typedef void (*Code)(void);

static const char *source_with_table(Arena *arena, const LoopModule *module, const int *functions)
{
    Text source = {.arena = arena};
    c_write_code(arena, &(CRequest){module, functions, FUNCTION_COUNT}, &source);
    text_append(&source, "void (*const table[])(void) = {");
    for (int i = 0; i < FUNCTION_COUNT; i++)
        text_format(&source, "(void (*)(void))%s, ", c_function_name(arena, module, functions[i]));
    text_append(&source, "};\n");
    return text_string(&source);
}

static void try_seed(Arena *arena, LoopTrial *trial, int seed)
{
    Random random = {(uint64_t)seed};
    LoopModule raw = {arena, X86_VECTORS}, module = raw;
    /* A random function may call an earlier one, so the first is empty. */
    loop_end_function(loop_begin_function(&raw, "empty"));
    int functions[FUNCTION_COUNT] = {loop_end_function(loop_begin_function(&module, "empty"))};
    for (int i = 1; i < FUNCTION_COUNT; i++)
        functions[i] = rebuild_random_loop_function(
            &module, &raw, add_random_loop_function(&raw, &random, OPERATION_COUNT), functions);
    const char *form = C_FORMS[seed % C_FORM_COUNT];
    void *library = build_and_load(arena, source_with_table(arena, &module, functions), form);
    const Code *table = dlsym(library, "table");
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        loop_trial_start(trial, &random, &raw, i);
        loop_trial_expect(trial, &module, functions[i], table[i], arena_format(arena, "seed %d, with %s", seed, form));
    }
    dlclose(library);
}

static void functions_in_each_form(void **state)
{
    Context *cx = *state;
    LoopTrial *trial = loop_trial_new(cx->arena);
    for (int seed = 1; seed <= loop_trial_seeds(C_FORM_COUNT); seed++) {
        Arena *arena = arena_new(cx->heap);
        try_seed(arena, trial, seed);
        arena_free(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(functions_in_each_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
