/* Copies the prelude and the runtime's routines into exported C. */
#include "target/c/embedded.h"

#include <string.h>

#include "target/c/writer.h"

static const char *text_of(const char *path)
{
    const EmbeddedFile *file = EMBEDDED_FILES;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->text;
}

void c_include(CWriter *writer, Text *text, const char *path)
{
    static const char INCLUDE[] = "#include \"", ONCE[] = "#pragma once";
    const char *line = text_of(path);
    if (strstr(line, ONCE) && !c_needs_definition(writer, path))
        return;
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *name = line + sizeof INCLUDE - 1;
        if (strncmp(line, INCLUDE, sizeof INCLUDE - 1) == 0)
            c_include(writer, text, arena_format(writer->arena, "%.*s", (int)strcspn(name, "\""), name));
        else if (strncmp(line, ONCE, sizeof ONCE - 1) != 0)
            text_append_bytes(text, line, (size_t)(end + 1 - line));
    }
}

/* A routine's name starts with its file's. */
static const char *file_of_routine(const char *name)
{
    static const char FOLDER[] = "runtime/";
    size_t length = strcspn(name, "_");
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        const char *stem = file->path + sizeof FOLDER - 1;
        if (strncmp(file->path, FOLDER, sizeof FOLDER - 1) == 0 && strncmp(stem, name, length) == 0 &&
            strcmp(stem + length, ".c") == 0)
            return file->path;
    }
    return NULL;
}

bool c_has_routine(const char *name)
{
    return file_of_routine(name) != NULL;
}

void c_include_routine(CWriter *writer, const char *name)
{
    const char *path = file_of_routine(name);
    if (c_needs_definition(writer, path))
        c_include(writer, &writer->routines, path);
}
