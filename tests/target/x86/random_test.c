/* Compiled random functions against the interpreter, as they are and as the builder simplifies them. */
#include "target/loop_trial.h"
#include "target/x86/x86.h"

enum { FUNCTION_COUNT = 4 };

/* Checks the stack's alignment, and overwrites every register that a callee may. */
static int64_t runtime_function(int64_t memory, int64_t log, int64_t a, int64_t b, int64_t c, int64_t d)
{
    assert_int_equal((uintptr_t)__builtin_frame_address(0) % 16, 0);
    assert_true(memory && log);
    __asm__ volatile("vzeroall; mov $-1, %%rcx; mov %%rcx, %%rdx; mov %%rcx, %%rsi; mov %%rcx, %%rdi;"
                     "mov %%rcx, %%r8; mov %%rcx, %%r9; mov %%rcx, %%r10; mov %%rcx, %%r11" ::
                         : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    return a ^ b >> 1 ^ c >> 2 ^ d >> 3;
}

static void try_seed(Arena *arena, LoopTrial *trial, int seed, int size)
{
    Random random = {(uint64_t)seed};
    LoopModule raw = {arena, X86_VECTORS}, simplified = raw;
    int numbers[FUNCTION_COUNT] = {loop_add_external(&simplified, "runtime", (void (*)(void))runtime_function)};
    loop_add_external(&raw, "runtime", (void (*)(void))runtime_function);
    for (int i = 1; i < FUNCTION_COUNT; i++) {
        add_random_loop_function(&raw, &random, 1 + size * i / (FUNCTION_COUNT - 1));
        numbers[i] = rebuild_random_loop_function(&simplified, &raw, i, numbers);
    }
    MachineCode raw_code, simplified_code;
    assert_int_equal(x86_compile(arena, &raw, &raw_code), STATUS_OK);
    assert_int_equal(x86_compile(arena, &simplified, &simplified_code), STATUS_OK);
    for (int i = 1; i < FUNCTION_COUNT; i++) {
        loop_trial_start(trial, &random, &raw, i);
        loop_trial_expect(trial, &raw, i, raw_code.functions[i], arena_format(arena, "seed %d, compiled", seed));
        loop_trial_expect(trial, &simplified, numbers[i], NULL, arena_format(arena, "seed %d, simplified", seed));
        loop_trial_expect(trial, &simplified, numbers[i], simplified_code.functions[numbers[i]],
                          arena_format(arena, "seed %d, simplified and compiled", seed));
    }
}

static void try_seeds(Context *cx, int count, int size)
{
    if (!x86_is_supported())
        skip();
    LoopTrial *trial = loop_trial_new(cx->arena);
    for (int seed = 1; seed <= loop_trial_seeds(count); seed++) {
        Arena *arena = arena_new(cx->heap);
        try_seed(arena, trial, seed, size);
        arena_free(arena);
    }
}

static void short_functions(void **state)
{
    try_seeds(*state, 600, 8);
}

static void functions_with_nested_scopes(void **state)
{
    try_seeds(*state, 200, 60);
}

static void long_functions(void **state)
{
    try_seeds(*state, 20, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(short_functions), CONTEXT_TEST(functions_with_nested_scopes),
                                       CONTEXT_TEST(long_functions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
