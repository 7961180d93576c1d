/* The processors that the loop IR is translated for. */
#pragma once

#include "loop/loop.h"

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

typedef struct {
    const char *needs; /* the processor, in words for the user */
    LoopTarget vectors;
    bool (*is_supported)(void);
    /* The code is unmapped when `arena` is freed. Fails, with errno set, only if the system refuses the memory. */
    Status (*compile)(Arena *arena, const LoopModule *module, MachineCode *code);
} Target;

/* The best that this processor can run, or NULL. */
const Target *host_target(void);
/* The one that exported C is shaped for, on whatever processor it is made. */
const Target *baseline_target(void);
