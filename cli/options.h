/* The command line: its commands and their options. */
#pragma once

#include <stdio.h>

#include "tensel/tensel.h"

enum { EXIT_USAGE = 2 };

/* Bits, so that an option can belong to several. */
enum { RUN = 1, BENCH = 2, OPT = 4, INSPECT = 8, CONVERT = 16, QUANTIZE = 32, COMPILE = 64 };
enum { MODEL_COMMANDS = RUN | BENCH | INSPECT | CONVERT | QUANTIZE | COMPILE, ALL_COMMANDS = MODEL_COMMANDS | OPT };

typedef struct {
    const char **at;
    int count;
} Words;

typedef struct {
    const char *file, *entry, *output, *to, *weights, *trace, *report;
    Words fetches, archives, inputs, constants, shapes, passes, calibration, keep_float;
    tensel_compile_options compile;
    tensel_convert_options convert;
    tensel_quantize_options quantize;
    tensel_export_options export_c;
    tensel_optimize_options optimize;
    int threads, calls, platform_index; /* the last is -1 unless given */
    double seconds, timeout;
    bool per_replica, check_nan, verify, profile, perf_map, json, graphviz, list_passes, quiet, help;
} Options;

typedef struct {
    const char *name, *operand, *summary;
    unsigned bit;
    /* Returns the exit status. */
    int (*perform)(const Options *options);
} Command;

/* Of the words that an option allows, a CHOICE stores the position and a WORD the text. */
typedef enum { FLAG, TEXT, LIST, THREADS, COUNT, INDEX, NUMBER, CHOICE, WORD } OptionKind;

typedef struct {
    const char *name, *value; /* as the help shows them */
    unsigned commands;
    OptionKind kind;
    size_t field;
    const char *help; /* NULL for another spelling */
} Option;

/* Each ends with an empty row. */
extern const Command COMMANDS[];
extern const Option OPTIONS[];

/* NULL where there is none. An option's `word` has no dashes, and may go on with "=value". */
const Command *find_command(const char *name);
const Option *find_option(const Command *command, const char *word);
const char *short_spelling(const Option *option);

int run_command(const Options *options);
int bench_command(const Options *options);
int inspect_command(const Options *options);
int convert_command(const Options *options);
int quantize_command(const Options *options);
int compile_command(const Options *options);
int opt_command(const Options *options);

/* `words` follow the command's name. Reports wrong usage and returns false. Free the options either way. */
bool parse_options(const Command *command, char **words, int count, Options *options);
void free_options(Options *options);

/* Prints the words that could complete the last of `words`, each with a tab and its meaning if it has one. Returns the
 * exit status, which is a failure where the shell should complete a file's name. */
int complete(char **words, int count);
