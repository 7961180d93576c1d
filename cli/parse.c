/* From the words of a command line to its options. */
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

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

const Option *find_option(const Command *command, const char *word)
{
    for (const Option *option = OPTIONS; option->name; option++)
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
    case THREADS: return is_number && store_integer(number, 1, TENSEL_MAX_THREADS, field);
    case COUNT: return is_number && store_integer(number, 1, INT_MAX, field);
    case INDEX: return is_number && store_integer(number, 0, INT_MAX, field);
    case WORD: *(const char **)field = value; return store_choice(option->value, value, &(unsigned){0});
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
                return misuse(command, "expected one %s, but got '%s' and '%s'%s", command->operand, options->file,
                              words[i], command->bit == OPT ? "" : "; inputs go after --inputs or --input");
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
