/* Compiled random functions against the interpreter, as they are and as the builder simplifies them. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "target/loop_interpreter.h"
#include "target/random_loops.h"
#include "target/x86/x86.h"

enum { PAGE_BYTES = 4096, FUNCTION_COUNT = 4 };

typedef struct {
    uint8_t memory[RANDOM_MEMORY_BYTES], log[RANDOM_LOG_BYTES];
    int64_t returned;
} Outcome;

typedef struct {
    Arena *arena;
    uint8_t *memory; /* between two pages that cannot be touched */
    Outcome before, expected, actual;
    int64_t arguments[LOOP_MOST_ARGUMENTS];
} Trial;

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

static void prepare(Trial *trial, Random *random)
{
    for (int i = 0; i < RANDOM_MEMORY_BYTES; i += 8) {
        LaneKind kind = (LaneKind)random_between(random, LANE_I32, LANE_F64);
        for (int at = 0; at < 8; at += lane_bytes(kind))
            memcpy(trial->before.memory + i + at, &(int64_t){random_lane_bits(random, kind)}, (size_t)lane_bytes(kind));
    }
    trial->arguments[0] = (intptr_t)trial->memory;
    for (int i = 2; i < LOOP_MOST_ARGUMENTS; i++)
        trial->arguments[i] = random_lane_bits(random, LANE_I64);
}

/* Interprets the function if there is no code. */
static void run(Trial *trial, const LoopModule *module, const MachineCode *code, int function, Outcome *outcome)
{
    memcpy(trial->memory, trial->before.memory, RANDOM_MEMORY_BYTES);
    memset(outcome->log, 0, RANDOM_LOG_BYTES);
    trial->arguments[1] = (intptr_t)outcome->log;
    outcome->returned = code ? loop_invoke(code->functions[function], trial->arguments)
                             : loop_interpret(module, function, trial->arguments);
    memcpy(outcome->memory, trial->memory, RANDOM_MEMORY_BYTES);
}

static void expect_same(Trial *trial, const LoopModule *module, const MachineCode *code, int function, int seed,
                        const char *what)
{
    run(trial, module, code, function, &trial->actual);
    if (memcmp(&trial->expected, &trial->actual, sizeof(Outcome)) == 0)
        return;
    int byte = 0;
    while (((const uint8_t *)&trial->expected)[byte] == ((const uint8_t *)&trial->actual)[byte])
        byte++;
    fail_msg("seed %d, function %d, %s: first wrong at offset %d of the log", seed, function, what,
             byte - RANDOM_MEMORY_BYTES);
}

static void try_seed(Trial *trial, int seed, int size)
{
    Random random = {(uint64_t)seed};
    LoopModule raw = {trial->arena, X86_TARGET}, simplified = raw;
    int numbers[FUNCTION_COUNT] = {loop_add_external(&simplified, "runtime", (void (*)(void))runtime_function)};
    loop_add_external(&raw, "runtime", (void (*)(void))runtime_function);
    for (int i = 1; i < FUNCTION_COUNT; i++) {
        add_random_loop_function(&raw, &random, 1 + size * i / (FUNCTION_COUNT - 1));
        numbers[i] = rebuild_random_loop_function(&simplified, &raw, i, numbers);
    }
    MachineCode raw_code, simplified_code;
    assert_int_equal(x86_compile(trial->arena, &raw, &raw_code), STATUS_OK);
    assert_int_equal(x86_compile(trial->arena, &simplified, &simplified_code), STATUS_OK);
    prepare(trial, &random);
    for (int i = 1; i < FUNCTION_COUNT; i++) {
        run(trial, &raw, NULL, i, &trial->expected);
        expect_same(trial, &raw, &raw_code, i, seed, "compiled");
        expect_same(trial, &simplified, NULL, numbers[i], seed, "simplified");
        expect_same(trial, &simplified, &simplified_code, numbers[i], seed, "simplified and compiled");
    }
}

/* TENSEL_TEST_ROUNDS multiplies the number of seeds, for a longer search. */
static void try_seeds(Context *cx, int count, int size)
{
    if (!x86_is_supported())
        skip();
    const char *rounds = getenv("TENSEL_TEST_ROUNDS");
    count *= rounds ? (int)strtol(rounds, NULL, 10) : 1;
    size_t mapped = RANDOM_MEMORY_BYTES + 2 * PAGE_BYTES;
    uint8_t *pages = mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + PAGE_BYTES, RANDOM_MEMORY_BYTES, PROT_READ | PROT_WRITE), 0);
    Trial *trial = NEW(cx->arena, Trial);
    trial->memory = pages + PAGE_BYTES;
    for (int seed = 1; seed <= count; seed++) {
        trial->arena = arena_new(cx->heap);
        try_seed(trial, seed, size);
        arena_free(trial->arena);
    }
    munmap(pages, mapped);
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
