/* Copies a page of the manual from standard input to standard output, with its generated sections written anew.
 *
 * They stand between a line "<!-- generated NAME [ARGUMENT] -->" and a line "<!-- end -->". In a man page those lines
 * are comments of roff. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

static const struct {
    const char *name;
    bool (*write)(const char *argument);
} SECTIONS[] = {
    {"commands", write_commands},
    {"options", write_options},
    {"man-page", write_man_page},
    {"passes", write_passes},
    {"stablehlo-ops", write_stablehlo_ops},
    {"dialect-ops", write_dialect_ops},
    {"tensorflow-ops", write_tensorflow_ops},
    {"tflite-ops", write_tflite_ops},
    {"quantized-kernels", write_quantized_kernels},
};

static const char START[] = "<!-- generated ", END[] = "<!-- end -->";

static bool write_section(const char *request)
{
    char name[64] = "", argument[64] = "";
    sscanf(request, "%63s %63[a-z_]", name, argument);
    for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++)
        if (strcmp(name, SECTIONS[i].name) == 0)
            return SECTIONS[i].write(argument);
    return false;
}

static const char *find_marker(const char *line, const char *marker)
{
    static const char ROFF_COMMENT[] = ".\\\" ";
    line += strncmp(line, ROFF_COMMENT, strlen(ROFF_COMMENT)) == 0 ? strlen(ROFF_COMMENT) : 0;
    return strncmp(line, marker, strlen(marker)) == 0 ? line + strlen(marker) : NULL;
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    int number = 0, open_section = 0;
    bool known = true;
    while (known && getline(&line, &capacity, stdin) >= 0) {
        number++;
        open_section = find_marker(line, END) ? 0 : open_section;
        if (open_section)
            continue;
        fputs(line, stdout);
        if (find_marker(line, START)) {
            open_section = number;
            known = write_section(find_marker(line, START));
        }
    }
    free(line);
    if (open_section)
        fprintf(stderr, "<stdin>:%d: error: this section %s\n", open_section, known ? "has no end" : "is not known");
    return open_section || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
