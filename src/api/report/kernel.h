/* Naming the kernels of a program. */
#pragma once

#include "api/run/program.h"

/* The kernel that a piece of code belongs to; -1 for the code between kernels. Equal kernels share their code: this
 * is the first of them, and `sharing` is told how many there are. */
int kernel_of_range(const tensel_program *program, const CodeRange *range, int *sharing);

/* "file:line" of the innermost frame of the op, which may be NULL. In a file without lines, the name of its node or
 * tensor. "" if neither is known. Interned. */
const char *source_line_of(Context *cx, Arena *scratch, const Op *op);
/* Such as "matmul stablehlo.dot_general". */
const char *kernel_title(Arena *arena, const KernelInfo *kernel);
