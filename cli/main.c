/* The tensel command. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "interrupt.h"
#include "options.h"

static const Command COMMANDS[] = {
    {"run", "MODEL", "Compile a model and run it", RUN, run_command},
    {"bench", "MODEL", "Time loading, compiling and running a model", BENCH, bench_command},
    {"inspect", "MODEL", "Show a model's signature, ops and costs", INSPECT, inspect_command},
    {"convert", "MODEL", "Write a model as MLIR, in its own dialect or as plain StableHLO", CONVERT, convert_command},
    {"quantize", "MODEL", "Write a model with its numbers in fewer bits", QUANTIZE, quantize_command},
    {"compile", "MODEL", "Write a model as C source that needs no runtime", COMPILE, compile_command},
    {"opt", "FILE", "Verify an MLIR file, run passes over it and print it", OPT, opt_command},
};

enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void print_help(FILE *stream)
{
    fputs("Usage: tensel COMMAND FILE [OPTION]...\n\nCompiles StableHLO to machine code and runs it.\n\n", stream);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n'tensel COMMAND --help' lists a command's options; 'tensel --version' prints the version.\n", stream);
}

static int perform(const Command *command, char **words, int count)
{
    Options options;
    int status = parse_options(command, words, count, &options) ? EXIT_SUCCESS : EXIT_USAGE;
    if (status == EXIT_SUCCESS && options.help) {
        print_command_help(command);
    } else if (status == EXIT_SUCCESS) {
        watch_for_interruption(options.timeout);
        status = command->perform(&options);
        end_interruptible(status != EXIT_SUCCESS);
    }
    free_options(&options);
    return status;
}

static int dispatch(char **words, int count)
{
    if (count == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(words[0], COMMANDS[i].name) == 0)
            return perform(&COMMANDS[i], words + 1, count - 1);

    const char *name = words[0] + strspn(words[0], "-");
    if (strcmp(name, "version") == 0) {
        printf("tensel %s\n", tensel_version());
    } else if (strcmp(name, "help") == 0 || strcmp(name, "h") == 0) {
        print_help(stdout);
    } else {
        fprintf(stderr, "error: '%s' is not a command\nTry 'tensel --help'.\n", words[0]);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

int main(int count, char **words)
{
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
    int status = dispatch(words + 1, count - 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "error: cannot write to standard output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
