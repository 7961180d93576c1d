#include "paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "output.h"

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Empty where there is none. */
static const char *extension_of(const char *path)
{
    const char *dot = path ? strrchr(last_part(path), '.') : NULL;
    return dot ? dot : "";
}

bool has_extension(const char *path, const char *extension)
{
    return strcmp(extension_of(path), extension) == 0;
}

char *header_beside(const char *source)
{
    char *header = strdup(source);
    if (header)
        header[strlen(header) - 1] = 'h';
    return header;
}

bool choose_format(const Options *options, tensel_format *format)
{
    const char *path = options->output;
    for (*format = 0; options->to && tensel_format_name(*format); ++*format)
        if (strcmp(options->to, tensel_format_name(*format)) == 0)
            return (path && strcmp(path, "-") != 0) ||
                   fail("give the folder to write, as in --to %s -o model", options->to);

    char choices[256] = "";
    for (*format = 0; tensel_format_name(*format); ++*format) {
        const char *extension = tensel_format_extension(*format);
        if (extension && has_extension(path, extension))
            return true;
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s, ", extension ? "" : "--to ",
                 extension ? extension : tensel_format_name(*format));
    }
    *format = TENSEL_FORMAT_MLIR;
    /* MLIR text under the name of another format would only fail later, in another tool. */
    return has_extension(path, "") ||
           fail("cannot write a %s file; the choices are %sand 'tensel compile' for C", extension_of(path), choices);
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool find_folder(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(last_part(path) - path), path);
    return stat(folder, status) == 0;
}

/* Whether or not it is there yet. Streams and devices can take any number of outputs. */
static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (!a || !b || strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return S_ISREG(first.st_mode) && same_inode(&first, &second);
    return strcmp(last_part(a), last_part(b)) == 0 && find_folder(a, &first) && find_folder(b, &second) &&
           same_inode(&first, &second);
}

bool check_paths(const Command *command, const Options *options)
{
    char *header =
        command->bit == COMPILE && has_extension(options->output, ".c") ? header_beside(options->output) : NULL;
    const char *written[] = {options->output, header, options->weights, options->trace, options->report};
    bool output_is_model = command->bit & (CONVERT | QUANTIZE | OPT), good = true;
    for (size_t i = output_is_model ? 1 : 0; good && i < sizeof written / sizeof *written; i++) {
        if (same_file(written[i], options->file))
            good = fail("writing %s would replace the model; choose another file", written[i]);
        for (size_t earlier = 0; good && earlier < i; earlier++)
            if (same_file(written[i], written[earlier]))
                good = fail("%s would be written twice; choose another file", written[i]);
    }
    free(header);
    return good;
}
