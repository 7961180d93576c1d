/* tensel complete: what may follow on a command line, for the scripts in cli/completion. */
#include <stdlib.h>
#include <string.h>

#include "options.h"

/* `lead` is "" or "--"; `typed` is what the user has of both. */
static void offer(const char *typed, const char *lead, const char *name, const char *summary)
{
    char word[128];
    snprintf(word, sizeof word, "%s%s", lead, name);
    if (strncmp(word, typed, strlen(typed)) == 0)
        printf("%s\t%s\n", word, summary);
}

static void offer_options(const Command *command, const char *typed)
{
    for (const Option *option = OPTIONS; option->name; option++)
        if (option->commands & command->bit && option->help)
            offer(typed, "--", option->name, option->help);
    for (int i = 0; command->bit == OPT && i < tensel_pass_count(); i++)
        offer(typed, "--", tensel_pass_at(i).name, tensel_pass_at(i).summary);
}

/* The value starts at `typed + start`, after any "--option=". */
static int offer_values(const Option *option, const char *typed, size_t start)
{
    if (option->kind == FLAG)
        return EXIT_SUCCESS;
    if (strstr(option->value, "FILE"))
        return EXIT_FAILURE;
    const char *wanted = typed + start,
               *choice = option->kind == WORD || strchr(option->value, '|') ? option->value : "";
    while (*choice) {
        size_t size = strcspn(choice, "|");
        if (strlen(wanted) <= size && strncmp(choice, wanted, strlen(wanted)) == 0)
            printf("%.*s%.*s\n", (int)start, typed, (int)size, choice);
        choice += size + (choice[size] == '|');
    }
    return EXIT_SUCCESS;
}

static const Option *option_in(const Command *command, const char *word)
{
    return word[0] == '-' ? find_option(command, word + strspn(word, "-")) : NULL;
}

int complete(char **words, int count)
{
    const char *typed = count ? words[count - 1] : "";
    if (count <= 1) {
        for (const Command *command = COMMANDS; command->name; command++)
            offer(typed, "", command->name, command->summary);
        offer(typed, "--", "help", "List the commands");
        offer(typed, "--", "version", "Print the version");
        return EXIT_SUCCESS;
    }
    const Command *command = find_command(words[0]);
    if (!command)
        return EXIT_SUCCESS;
    const Option *before = option_in(command, words[count - 2]), *option = option_in(command, typed);
    if (before && before->kind != FLAG && !strchr(words[count - 2], '='))
        return offer_values(before, typed, 0);
    if (option && strchr(typed, '='))
        return offer_values(option, typed, strcspn(typed, "=") + 1);
    if (typed[0] != '-')
        return EXIT_FAILURE;
    offer_options(command, typed);
    return EXIT_SUCCESS;
}
