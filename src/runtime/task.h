/* The one calling convention of kernels and runtime routines. */
#pragma once

#include <stdint.h>

/* Starts the declaration of each routine. Exported C makes them static, so that several models can be linked. */
#ifndef ROUTINE
#define ROUTINE extern
#endif

/* A captured operand. */
typedef union {
    void *pointer;
    int64_t integer;
} Word;

/* Does items `begin` to `end` - 1 of a job, at least one. `scratch` is the thread's own, aligned to 64 bytes. */
typedef void Task(const Word *captures, int64_t begin, int64_t end, void *scratch);
