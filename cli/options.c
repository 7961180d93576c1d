/* The tables of commands and options. Help, completion, the man page and docs/commands.md are made from them. */
#include "options.h"

#include <string.h>

const Command COMMANDS[] = {
    {"run", "MODEL", "Compile a model and run it", RUN, run_command},
    {"bench", "MODEL", "Time loading, compiling and running a model", BENCH, bench_command},
    {"inspect", "MODEL", "Show a model's signature, ops and costs", INSPECT, inspect_command},
    {"convert", "MODEL", "Write a model in another format", CONVERT, convert_command},
    {"quantize", "MODEL", "Write a model with its numbers in fewer bits", QUANTIZE, quantize_command},
    {"compile", "MODEL", "Write a model as C source that needs no runtime", COMPILE, compile_command},
    {"opt", "FILE", "Verify an MLIR file, run passes over it and print it", OPT, opt_command},
    {NULL},
};

#define FIELD(name) offsetof(Options, name)

/* clang-format off */
const Option OPTIONS[] = {
    {"inputs", "FILE", MODEL_COMMANDS, LIST, FIELD(archives), "take inputs by name from a .npz or .safetensors file; repeatable"},
    {"input", "[NAME=]FILE", MODEL_COMMANDS, LIST, FIELD(inputs), "take one input from a .npy file; repeatable"},
    {"constant", "NAME=FILE", MODEL_COMMANDS, LIST, FIELD(constants), "fold an input into the model, from a .npy file; repeatable"},
    {"shape", "NAME=2x3", BENCH | INSPECT | CONVERT | QUANTIZE | COMPILE, LIST, FIELD(shapes), "the shape of an input that the model leaves open; repeatable"},
    {"output", "FILE", RUN, TEXT, FIELD(output), "write the outputs to a .npz, .npy or .safetensors file"},
    {"output", "FILE", OPT, TEXT, FIELD(output), "write to a file instead of standard output"},
    {"output", "FILE", CONVERT, TEXT, FIELD(output), "the .mlir, .mlirbc or .tflite file, or the folder, to write (default: standard output)"},
    {"output", "FILE", COMPILE, TEXT, FIELD(output), "the .c file to write; its header goes beside it"},
    {"output", "FILE", QUANTIZE, TEXT, FIELD(output), "the .tflite, .mlir or .mlirbc file, or the folder, to write"},
    {"o", "FILE", RUN | OPT | CONVERT | QUANTIZE | COMPILE, TEXT, FIELD(output)},
    {"entry", "NAME", MODEL_COMMANDS, TEXT, FIELD(entry), "the function or signature to use (default: main, serving_default, or the only one)"},
    {"fetch", "NODE", MODEL_COMMANDS, LIST, FIELD(fetches), "an output of a GraphDef (default: the nodes that nothing consumes); repeatable"},
    {"platform-index", "N", MODEL_COMMANDS, INDEX, FIELD(platform_index), "the CPU's place among the platforms of an export for several"},
    {"per-replica", NULL, RUN | BENCH | INSPECT, FLAG, FIELD(per_replica), "give inputs and outputs a first axis with an entry for each replica"},
    {"engine", "native|reference", RUN | BENCH, CHOICE, FIELD(compile.engine), "machine code (default), or the plain evaluator"},
    {"no-fold", NULL, RUN | BENCH | INSPECT, FLAG, FIELD(compile.no_fold), "leave computations on constants to run time"},
    {"threads", "N", RUN | BENCH | QUANTIZE, THREADS, FIELD(threads), "how many threads (default: one for each core)"},
    {"calls", "N", RUN, COUNT, FIELD(calls), "run N times, keeping the model's variables, and give the last outputs"},
    {"check-nan", NULL, RUN, FLAG, FIELD(check_nan), "stop at the first op that makes a NaN, and show its stack"},
    {"verify", NULL, RUN, FLAG, FIELD(verify), "compare machine code with the evaluator, and name the first op that differs"},
    {"seconds", "S", BENCH, NUMBER, FIELD(seconds), "how long to keep running (default: 1)"},
    {"profile", NULL, BENCH, FLAG, FIELD(profile), "show time, GFLOP/s and GB/s by kernel and by source line"},
    {"trace", "FILE", BENCH, TEXT, FIELD(trace), "write the kernels of one run as a Chrome trace"},
    {"perf-map", NULL, BENCH, FLAG, FIELD(perf_map), "name the kernels for perf, in /tmp/perf-PID.map"},
    {"graphviz", NULL, INSPECT, FLAG, FIELD(graphviz), "print the graph for Graphviz's dot"},
    {"json", NULL, BENCH | INSPECT, FLAG, FIELD(json), "print one JSON object"},
    {"to", "stablehlo|saved-model", CONVERT, WORD, FIELD(to), "write the entry as @main in func and stablehlo ops alone, or a folder for TensorFlow"},
    {"to", "saved-model", QUANTIZE, WORD, FIELD(to), "write a folder for TensorFlow"},
    {"devices", "gpu,cpu", CONVERT, TEXT, FIELD(convert.devices), "split a .tflite file between these, and say what keeps ops off the GPU"},
    {"target-version", "1.N.0", CONVERT, TEXT, FIELD(convert.target_version), "of StableHLO, for a .mlirbc file or a SavedModel (default: the oldest that fits)"},
    {"explicit-state", NULL, CONVERT, FLAG, FIELD(convert.explicit_state), "make the variables that the model writes arguments and results"},
    {"mlir-print-debuginfo", NULL, CONVERT, FLAG, FIELD(convert.print_locations), "print locations"},
    {"mode", "int8|dynamic|weight-int8|weight-int4|float16", QUANTIZE, CHOICE, FIELD(quantize.mode), "what is stored in fewer bits (default: int8, weights and activations)"},
    {"calibration", "FILE", QUANTIZE, LIST, FIELD(calibration), "samples of the inputs, counted by the first axis; repeatable"},
    {"ranges", "least-error|min-max|percentile", QUANTIZE, CHOICE, FIELD(quantize.ranges), "how to pick an activation's range (default: least-error)"},
    {"percentile", "P", QUANTIZE, NUMBER, FIELD(quantize.percentile), "pick ranges by this percentile (default: 99.99)"},
    {"activation-bits", "8|16", QUANTIZE, COUNT, FIELD(quantize.activation_bits), "the width of activations (default: 8)"},
    {"input-type", "float|int8|uint8|int16", QUANTIZE, CHOICE, FIELD(quantize.input_type), "what float inputs become (default: float)"},
    {"output-type", "float|int8|uint8|int16", QUANTIZE, CHOICE, FIELD(quantize.output_type), "what float outputs become (default: float)"},
    {"keep-float", "TEXT", QUANTIZE, LIST, FIELD(keep_float), "leave alone the layers with this in their name or location; repeatable"},
    {"report", "FILE", QUANTIZE, TEXT, FIELD(report), "write the whole report to a file, or to - for standard output"},
    {"quiet", NULL, QUANTIZE, FLAG, FIELD(quiet), "show neither progress nor the report"},
    {"name", "PREFIX", COMPILE, TEXT, FIELD(export_c.prefix), "what the functions' names start with (default: model)"},
    {"weights", "FILE", COMPILE, TEXT, FIELD(weights), "put the large constants in a file of their own"},
    {"pass-pipeline", "PIPELINE", OPT, LIST, FIELD(passes), "run passes, as in builtin.module(inline,func.func(cse))"},
    {"list-passes", NULL, OPT, FLAG, FIELD(list_passes), "list the passes; --PASS[=OPTIONS] runs one"},
    {"split-input-file", NULL, OPT, FLAG, FIELD(optimize.split_input_file), "treat the parts between lines '// -----' separately"},
    {"verify-diagnostics", NULL, OPT, FLAG, FIELD(optimize.verify_diagnostics), "compare diagnostics with 'expected-error' comments"},
    {"allow-unregistered-dialect", NULL, OPT, FLAG, FIELD(optimize.allow_unregistered_dialects), "let ops of unknown dialects through"},
    {"mlir-print-op-generic", NULL, OPT, FLAG, FIELD(optimize.print_generic), "print every op in the generic form"},
    {"mlir-print-debuginfo", NULL, OPT, FLAG, FIELD(optimize.print_locations), "print locations"},
    {"mlir-print-ir-after-all", NULL, OPT, FLAG, FIELD(optimize.print_after_each_pass), "print the IR after each pass, to standard error"},
    {"mlir-timing", NULL, OPT, FLAG, FIELD(optimize.time_passes), "print the time of each pass, to standard error"},
    {"timeout", "S", ALL_COMMANDS, NUMBER, FIELD(timeout), "fail after S seconds (default: 0, for never)"},
    {"help", NULL, ALL_COMMANDS, FLAG, FIELD(help), "show this help"},
    {"h", NULL, ALL_COMMANDS, FLAG, FIELD(help)},
    {NULL},
};
/* clang-format on */

const Command *find_command(const char *name)
{
    for (const Command *command = COMMANDS; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command;
    return NULL;
}

const char *short_spelling(const Option *option)
{
    for (const Option *other = OPTIONS; other->name; other++)
        if (!other->help && other->field == option->field)
            return other->name;
    return NULL;
}
