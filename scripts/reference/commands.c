/* The commands and their options, in Markdown and in roff. */
#include <ctype.h>
#include <string.h>

#include "options.h"
#include "reference.h"

typedef struct {
    const char *name, *title;
    unsigned commands;
} Group;

/* Options that this many commands share are listed once. */
static const Group GROUPS[] = {{"models", "Every command but opt", MODEL_COMMANDS},
                               {"all", "Every command", ALL_COMMANDS}};
enum { GROUP_COUNT = sizeof GROUPS / sizeof *GROUPS };

/* `commands` is a group's, or one command's bit. */
static bool is_listed_under(const Option *option, unsigned commands)
{
    bool in_group = false;
    for (int i = 0; i < GROUP_COUNT; i++)
        in_group |= option->commands == GROUPS[i].commands;
    return option->help && (in_group ? option->commands == commands : (option->commands & commands) == commands);
}

bool write_commands(const char *unused)
{
    (void)unused;
    puts("\n| Command | What it does |\n| --- | --- |");
    for (const Command *command = COMMANDS; command->name; command++)
        printf("| [`tensel %s %s`](#%s) | %s |\n", command->name, command->operand, command->name, command->summary);
    return puts("") >= 0;
}

static void write_option_row(const Option *option)
{
    bool has_choices = option->value && strchr(option->value, '|');
    printf("| `--%s%s", option->name, !option->value ? "" : has_choices ? "` `" : " ");
    for (const char *at = option->value ? option->value : ""; *at; at++)
        if (*at == '|')
            fputs(strchr(at + 1, '|') ? "`, `" : "` or `", stdout);
        else
            putchar(*at);
    if (short_spelling(option))
        printf("`, `-%s", short_spelling(option));
    printf("` | %c%s |\n", toupper((unsigned char)*option->help), option->help + 1);
}

bool write_options(const char *whose)
{
    unsigned commands = find_command(whose) ? find_command(whose)->bit : 0;
    for (int i = 0; i < GROUP_COUNT; i++)
        commands = strcmp(whose, GROUPS[i].name) == 0 ? GROUPS[i].commands : commands;
    puts("\n| Option | Meaning |\n| --- | --- |");
    for (const Option *option = OPTIONS; option->name; option++)
        if (is_listed_under(option, commands))
            write_option_row(option);
    puts("");
    return commands != 0;
}

/* Without the escapes, man may show typographic dashes and quotes, which a shell does not take. */
static void write_roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++)
        if (*text == '-' || *text == '\'')
            fputs(*text == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*text);
    fputs(after, stdout);
}

static void write_roff_options(unsigned commands)
{
    for (const Option *option = OPTIONS; option->name; option++) {
        if (!is_listed_under(option, commands))
            continue;
        puts(".TP");
        if (short_spelling(option))
            write_roff("\\fB\\-", short_spelling(option), "\\fR, ");
        write_roff("\\fB\\-\\-", option->name, "\\fR");
        if (option->value)
            write_roff(" \\fI", option->value, "\\fR");
        write_roff("\n", option->help, "\n");
    }
}

bool write_man_page(const char *unused)
{
    (void)unused;
    for (const Command *command = COMMANDS; command->name; command++) {
        printf(".SS tensel %s %s\n", command->name, command->operand);
        write_roff("", command->summary, ".\n");
        write_roff_options(command->bit);
    }
    for (int i = 0; i < GROUP_COUNT; i++) {
        printf(".SS %s\n", GROUPS[i].title);
        write_roff_options(GROUPS[i].commands);
    }
    return true;
}
