#include "inputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"

/* "NAME=FILE" or "FILE". A file that exists may have "=" in its path. */
static bool read_input(tensel_arrays *inputs, const char *word)
{
    const char *equals = strchr(word, '=');
    if (!equals || access(word, F_OK) == 0)
        return succeeded(tensel_arrays_read(inputs, word, NULL));
    char *name = strndup(word, (size_t)(equals - word));
    bool read = name ? succeeded(tensel_arrays_read(inputs, equals + 1, name)) : fail("out of memory");
    free(name);
    return read;
}

bool set_constants(const Options *options, tensel_model *model)
{
    tensel_environment environment = command_environment();
    tensel_arrays *constants = NULL;
    bool good = succeeded(tensel_arrays_new(&environment, &constants));
    for (int i = 0; good && i < options->constants.count; i++)
        good = read_input(constants, options->constants.at[i]);
    for (int i = 0; good && i < tensel_arrays_list(constants).count; i++)
        good = succeeded(tensel_model_set_constant(model, tensel_arrays_list(constants).at[i]));
    tensel_arrays_free(constants);
    return good;
}

/* "2x3"; nothing at all for a scalar. */
static bool parse_shape(const char *text, int64_t *sizes, int *rank)
{
    for (*rank = 0; *text; ++*rank) {
        if (*rank == TENSEL_MAX_RANK || (*rank > 0 && *text++ != 'x') || !isdigit((unsigned char)*text))
            return false;
        char *end;
        sizes[*rank] = strtoll(text, &end, 10);
        text = end;
    }
    return true;
}

/* The position of the input that "NAME=..." names, or of the only one; -1 if there is none. */
static int input_named(tensel_tensors inputs, const char *word)
{
    const char *equals = strrchr(word, '=');
    if (!equals)
        return inputs.count == 1 ? 0 : -1;
    for (int i = 0; i < inputs.count; i++) {
        char position[32];
        snprintf(position, sizeof position, "arg%d=", i);
        size_t size = strlen(inputs.at[i].name);
        if ((word + size == equals && strncmp(word, inputs.at[i].name, size) == 0) || strstr(word, position) == word)
            return i;
    }
    return -1;
}

static bool make_up_inputs(tensel_arrays *inputs, tensel_tensors wanted, Words shapes, MakeUp make_up)
{
    for (int k = 0; k < shapes.count; k++)
        if (input_named(wanted, shapes.at[k]) < 0)
            return fail("--shape %s names no input of the model; 'tensel inspect' lists them", shapes.at[k]);
    for (int i = 0; i < wanted.count; i++) {
        tensel_tensor input = wanted.at[i];
        int64_t sizes[TENSEL_MAX_RANK];
        for (int k = 0; k < shapes.count; k++) {
            if (input_named(wanted, shapes.at[k]) != i)
                continue;
            input.type.shape = sizes;
            const char *equals = strrchr(shapes.at[k], '=');
            if (!parse_shape(equals ? equals + 1 : shapes.at[k], sizes, &input.type.rank))
                return fail("--shape %s should look like %s=1x224x224x3", shapes.at[k], input.name);
        }
        if (tensel_type_bytes(input.type) == SIZE_MAX)
            return fail("the shape of '%s' is open or too large; give --shape '%s=...' or --inputs", input.name,
                        input.name);
        if (!succeeded(make_up == MAKE_UP_RANDOM ? tensel_arrays_add_random(inputs, input, (uint64_t)i)
                                                 : tensel_arrays_add(inputs, input)))
            return false;
    }
    return true;
}

static bool has_files(const Options *options)
{
    return options->archives.count + options->inputs.count > 0;
}

bool has_inputs(const Options *options)
{
    return has_files(options) || options->shapes.count > 0;
}

bool gather_inputs(const Options *options, const tensel_model *model, MakeUp make_up, tensel_arrays **inputs)
{
    if (has_files(options) && options->shapes.count)
        return fail("--shape is for inputs that are made up, but these come from files");
    tensel_environment environment = command_environment();
    bool good = succeeded(tensel_arrays_new(&environment, inputs));
    for (int i = 0; good && i < options->archives.count; i++)
        good = succeeded(tensel_arrays_read(*inputs, options->archives.at[i], NULL));
    for (int i = 0; good && i < options->inputs.count; i++)
        good = read_input(*inputs, options->inputs.at[i]);
    if (good && make_up != MAKE_UP_NONE && !has_files(options))
        good = make_up_inputs(*inputs, tensel_model_inputs(model), options->shapes, make_up);
    return good && succeeded(tensel_arrays_match(*inputs, model));
}
