/* The generated sections of the manual. Each prints to standard output, and fails on an argument that it lacks. */
#pragma once

#include <stdbool.h>

/* commands.c */
bool write_commands(const char *unused);
/* Of one command, or those of `models` or of `all`, which the commands' own tables leave out. */
bool write_options(const char *whose);
bool write_man_page(const char *unused);

/* passes.c */
bool write_passes(const char *unused);

/* ops.c */
bool write_stablehlo_ops(const char *unused);
bool write_dialect_ops(const char *dialect);
bool write_tensorflow_ops(const char *unused);
bool write_tflite_ops(const char *unused);
bool write_quantized_kernels(const char *unused);
