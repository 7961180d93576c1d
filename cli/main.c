/* The tensel command. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "interrupt.h"
#include "options.h"
#include "paths.h"

static void print_help(FILE *stream)
{
    fputs("Usage: tensel COMMAND MODEL [OPTION]...\n\n"
          "A model is MLIR text or bytecode, a SavedModel folder, a GraphDef or a .tflite file.\n\n",
          stream);
    for (const Command *command = COMMANDS; command->name; command++)
        fprintf(stream, "  %-10s%s\n", command->name, command->summary);
    fputs("\n'tensel COMMAND --help' lists a command's options; 'tensel --version' prints the version.\n", stream);
}

static void print_command_help(const Command *command)
{
    enum { COLUMN = 32 };
    printf("Usage: tensel %s %s [OPTION]...\n\n%s.\n\n", command->name, command->operand, command->summary);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (!(option->commands & command->bit) || !option->help)
            continue;
        int width = printf("  --%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
        width += short_spelling(option) ? printf(", -%s", short_spelling(option)) : 0;
        printf("%s%*s%s\n", width < COLUMN ? "" : "\n", width < COLUMN ? COLUMN - width : COLUMN, "", option->help);
    }
}

static int perform(const Command *command, char **words, int count)
{
    Options options;
    int status =
        parse_options(command, words, count, &options) && check_paths(command, &options) ? EXIT_SUCCESS : EXIT_USAGE;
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
    if (find_command(words[0]))
        return perform(find_command(words[0]), words + 1, count - 1);
    if (strcmp(words[0], "complete") == 0)
        return complete(words + 1, count - 1);

    const char *name = words[0] + strspn(words[0], "-");
    if (strcmp(name, "version") == 0) {
        printf("tensel %s\n", tensel_version());
    } else if (strcmp(name, "help") == 0 || strcmp(name, "h") == 0) {
        if (count > 1 && find_command(words[1]))
            print_command_help(find_command(words[1]));
        else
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
