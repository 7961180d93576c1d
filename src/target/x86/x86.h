/* The loop IR as x86-64 machine code, with AVX2, FMA, F16C and BMI2. */
#pragma once

#include "loop/loop.h"

#define X86_TARGET ((LoopTarget){.vector_bytes = 32, .vector_registers = 16})

/* Whether this processor can run the code. */
bool x86_is_supported(void);

typedef struct {
    const uint8_t *start;
    size_t size;
    int function;
    int64_t mark; /* the MARK in force, or -1 */
} CodeRange;

typedef struct {
    void (**functions)(void); /* by number */
    const CodeRange *ranges;  /* by address */
    int range_count;
    size_t bytes;
} MachineCode;

/* The code is unmapped when `arena` is freed. Fails, with errno set, only if the system refuses the memory. */
Status x86_compile(Arena *arena, const LoopModule *module, MachineCode *code);
