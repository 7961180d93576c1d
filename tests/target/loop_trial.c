#include "target/loop_trial.h"

#include <stdlib.h>
#include <string.h>

#include "fixture/guarded.h"

LoopTrial *loop_trial_new(Arena *arena)
{
    LoopTrial *trial = NEW(arena, LoopTrial);
    trial->memory = guarded_memory(arena, RANDOM_MEMORY_BYTES, true);
    return trial;
}

static void run(LoopTrial *trial, const LoopModule *module, int function, void (*code)(void), LoopOutcome *outcome)
{
    memcpy(trial->memory, trial->before.memory, RANDOM_MEMORY_BYTES);
    memset(outcome->log, 0, RANDOM_LOG_BYTES);
    trial->arguments[1] = (intptr_t)outcome->log;
    outcome->returned = code ? loop_invoke(code, trial->arguments) : loop_interpret(module, function, trial->arguments);
    memcpy(outcome->memory, trial->memory, RANDOM_MEMORY_BYTES);
}

void loop_trial_start(LoopTrial *trial, Random *random, const LoopModule *module, int function)
{
    for (int i = 0; i < RANDOM_MEMORY_BYTES; i += 8) {
        LaneKind kind = (LaneKind)random_between(random, LANE_I32, LANE_F64);
        for (int at = 0; at < 8; at += lane_bytes(kind))
            memcpy(trial->before.memory + i + at, &(int64_t){random_lane_bits(random, kind)}, (size_t)lane_bytes(kind));
    }
    trial->arguments[0] = (intptr_t)trial->memory;
    for (int i = 2; i < LOOP_MOST_ARGUMENTS; i++)
        trial->arguments[i] = random_lane_bits(random, LANE_I64);
    run(trial, module, function, NULL, &trial->expected);
}

void loop_trial_expect(LoopTrial *trial, const LoopModule *module, int function, void (*code)(void), const char *what)
{
    run(trial, module, function, code, &trial->actual);
    if (memcmp(&trial->expected, &trial->actual, sizeof(LoopOutcome)) == 0)
        return;
    int byte = 0;
    while (((const uint8_t *)&trial->expected)[byte] == ((const uint8_t *)&trial->actual)[byte])
        byte++;
    fail_msg("%s, function %d: first wrong at offset %d of the log", what, function, byte - RANDOM_MEMORY_BYTES);
}

int loop_trial_seeds(int count)
{
    const char *rounds = getenv("TENSEL_TEST_ROUNDS");
    return count * (rounds ? (int)strtol(rounds, NULL, 10) : 1);
}
