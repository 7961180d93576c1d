#include "options.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FLAG, TEXT, LIST, THREADS, COUNT, INDEX, NUMBER, CHOICE, DIALECT } Kind;

typedef struct {
    const char *name, *value; /* as the help shows them */
    unsigned commands;
    Kind kind;
    size_t field;
    const char *help; /* NULL for another spelling */
} Option;

#define FIELD(name) offsetof(Options, name)
enum { MODEL = RUN | BENCH | INSPECT | CONVERT | QUANTIZE | COMPILE, ALL = MODEL | OPT };

/* clang-format off */
static const Option OPTIONS[] = {
    {"inputs", "FILE", MODEL, LIST, FIELD(archives), "take inputs by name from a .npz or .safetensors file; repeatable"},
    {"input", "[NAME=]FILE", MODEL, LIST, FIELD(inputs), "take one input from a .npy file; repeatable"},
    {"constant", "NAME=FILE", MODEL, LIST, FIELD(constants), "fold an input into the model, from a .npy file; repeatable"},
    {"shape", "NAME=2x3", BENCH | INSPECT | CONVERT | QUANTIZE | COMPILE, LIST, FIELD(shapes), "the shape of an input that is made up; repeatable"},
    {"output", "FILE", RUN, TEXT, FIELD(output), "write the outputs to a .npz, .npy or .safetensors file"},
    {"output", "FILE", OPT | CONVERT, TEXT, FIELD(output), "write to a file instead of standard output"},
    {"output", "FILE", COMPILE, TEXT, FIELD(output), "the .c file to write; its header goes beside it"},
    {"output", "FILE", QUANTIZE, TEXT, FIELD(output), "the .tflite or .mlir file to write"},
    {"o", "FILE", RUN | OPT | CONVERT | QUANTIZE | COMPILE, TEXT, FIELD(output)},
    {"entry", "NAME", MODEL, TEXT, FIELD(entry), "the function or signature to run (default: main, serving_default, or the only one)"},
    {"fetch", "NODE", MODEL, LIST, FIELD(fetches), "an output of a GraphDef (default: the nodes that nothing consumes); repeatable"},
    {"platform-index", "N", MODEL, INDEX, FIELD(platform_index), "the CPU's place among the platforms of an export for several"},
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
    {"to", "stablehlo", CONVERT, DIALECT, FIELD(convert.format), "write the entry as @main, in func and stablehlo ops alone"},
    {"devices", "gpu,cpu", CONVERT, TEXT, FIELD(convert.devices), "split a .tflite file between these, and say what keeps ops off the GPU"},
    {"target-version", "1.N.0", CONVERT, TEXT, FIELD(convert.target_version), "of StableHLO, for a .mlirbc file (default: the oldest that fits)"},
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
    {"timeout", "S", ALL, NUMBER, FIELD(timeout), "fail after S seconds (default: 0, for never)"},
    {"help", NULL, ALL, FLAG, FIELD(help), "show this help"},
    {"h", NULL, ALL, FLAG, FIELD(help)},
};
/* clang-format on */

static const Option *const OPTIONS_END = OPTIONS + sizeof OPTIONS / sizeof *OPTIONS;

void print_command_help(const Command *command)
{
    enum { COLUMN = 32 };
    printf("Usage: tensel %s %s [OPTION]...\n\n%s.\n\n", command->name, command->operand, command->summary);
    for (const Option *option = OPTIONS; option < OPTIONS_END; option++) {
        if (!(option->commands & command->bit) || !option->help)
            continue;
        int width = printf("  --%s %s", option->name, option->value ? option->value : "");
        printf("%s%*s%s\n", width < COLUMN ? "" : "\n", width < COLUMN ? COLUMN - width : COLUMN, "", option->help);
    }
}

__attribute__((format(printf, 2, 3))) static bool misuse(const Command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry 'tensel %s --help'.\n", command->name);
    va_end(arguments);
    return false;
}

/* `word` may go on with "=value". */
static bool names(const char *word, const char *name)
{
    return strlen(name) == strcspn(word, "=") && strncmp(word, name, strlen(name)) == 0;
}

static const Option *find_option(const Command *command, const char *word)
{
    for (const Option *option = OPTIONS; option < OPTIONS_END; option++)
        if (option->commands & command->bit && names(word, option->name))
            return option;
    return NULL;
}

static bool names_pass(const char *word)
{
    for (int i = 0; i < tensel_pass_count(); i++)
        if (names(word, tensel_pass_at(i).name))
            return true;
    return false;
}

static bool append(Words *words, const char *word)
{
    const char **grown = realloc(words->at, (size_t)(words->count + 1) * sizeof *grown);
    if (!grown)
        return false;
    words->at = grown;
    words->at[words->count++] = word;
    return true;
}

static bool store_integer(double number, int least, int most, int *field)
{
    *field = number >= least && number <= most ? (int)number : least;
    return *field == number;
}

/* `words` are "a|b|c", in the order of an enumeration. */
static bool store_choice(const char *words, const char *value, unsigned *field)
{
    for (*field = 0; *words; ++*field) {
        size_t size = strcspn(words, "|");
        if (size == strlen(value) && strncmp(words, value, size) == 0)
            return true;
        words += size + (words[size] == '|');
    }
    return false;
}

static bool store(const Option *option, const char *value, void *field)
{
    char *end;
    double number = strtod(value, &end);
    bool is_number = end != value && !*end && isfinite(number);
    switch (option->kind) {
    case FLAG: *(bool *)field = strcmp(value, "true") == 0; return *(bool *)field || strcmp(value, "false") == 0;
    case TEXT: *(const char **)field = value; return *value != '\0';
    case LIST: return append(field, value);
    case NUMBER: *(double *)field = number; return is_number && number >= 0;
    case THREADS: return is_number && store_integer(number, 1, TENSEL_MOST_THREADS, field);
    case COUNT: return is_number && store_integer(number, 1, INT_MAX, field);
    case INDEX: return is_number && store_integer(number, 0, INT_MAX, field);
    case DIALECT: *(tensel_convert_format *)field = TENSEL_CONVERT_STABLEHLO; return strcmp(value, "stablehlo") == 0;
    case CHOICE: return store_choice(option->value, value, field);
    }
    return false;
}

/* Moves `*index` on if the next word is the option's value. */
static bool parse_option(const Command *command, char **words, int count, int *index, Options *options)
{
    const char *word = words[*index], *name = word + (word[1] == '-' ? 2 : 1);
    const Option *option = find_option(command, name);
    if (!option && command->bit == OPT && names_pass(name))
        return append(&options->passes, name) || misuse(command, "out of memory");
    if (!option)
        return misuse(command, "'%s' is not an option%s of 'tensel %s'", word, command->bit == OPT ? " or pass" : "",
                      command->name);

    const char *equals = strchr(name, '=');
    if (!equals && option->kind != FLAG && *index + 1 == count)
        return misuse(command, "'%s' needs a value: %s", word, option->value);
    const char *value = equals ? equals + 1 : option->kind == FLAG ? "true" : words[++*index];
    if (!store(option, value, (char *)options + option->field))
        return misuse(command, "'%s' is not a valid value for --%s %s", value, option->name,
                      option->value ? option->value : "");
    return true;
}

bool parse_options(const Command *command, char **words, int count, Options *options)
{
    *options = (Options){.calls = 1, .platform_index = -1, .seconds = 1};
    bool options_ended = false;
    for (int i = 0; i < count; i++) {
        if (options_ended || words[i][0] != '-' || !words[i][1]) {
            if (options->file)
                return misuse(command, "expected one %s, but got '%s' and '%s'", command->operand, options->file,
                              words[i]);
            options->file = words[i];
        } else if (strcmp(words[i], "--") == 0) {
            options_ended = true;
        } else if (!parse_option(command, words, count, &i, options)) {
            return false;
        }
    }
    if (!options->file && command->bit == OPT)
        options->file = "-";
    return options->file || options->help || misuse(command, "expected a %s", command->operand);
}

void free_options(Options *options)
{
    free(options->fetches.at);
    free(options->archives.at);
    free(options->inputs.at);
    free(options->constants.at);
    free(options->shapes.at);
    free(options->passes.at);
    free(options->calibration.at);
    free(options->keep_float.at);
}
