/* Running passes over an MLIR file, in the manner of mlir-opt. */
#pragma once

#include "tensel/base.h"

typedef struct {
    const char *name, *summary;
} tensel_pass;

TENSEL_API int tensel_pass_count(void);
TENSEL_API tensel_pass tensel_pass_at(int index);

typedef struct {
    tensel_environment environment;
    /* Each is "name", "name=options" or a pipeline such as "builtin.module(inline,func.func(cse))". */
    const char *const *passes;
    int pass_count;
    bool allow_unregistered_dialects;
    bool split_input_file;   /* treat the parts between lines "// -----" separately */
    bool verify_diagnostics; /* succeed if the diagnostics are those that "expected-error" comments announce */
    bool print_generic;
    bool print_locations;
    bool print_after_each_pass; /* to `log` */
    bool time_passes;           /* to `log` */
    tensel_sink log;
    TENSEL_RESERVED;
} tensel_optimize_options;

/* Reads MLIR text or bytecode ("-" is standard input), verifies it, runs the passes and prints the result. Of a split
 * file, the parts that succeed are printed even if others fail. */
TENSEL_API tensel_error *tensel_optimize(const char *path, const tensel_optimize_options *options, tensel_sink output);
