/* The loop IR as x86-64 machine code, with AVX2, FMA, F16C and BMI2. */
#pragma once

#include "target/target.h"

#define X86_VECTORS                                                                                                    \
    {                                                                                                                  \
        .vector_bytes = 32, .vector_registers = 16                                                                     \
    }

bool x86_is_supported(void);
Status x86_compile(Arena *arena, const LoopModule *module, MachineCode *code);
