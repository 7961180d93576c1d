#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "interrupt.h"

bool succeeded(tensel_error *error)
{
    if (!error)
        return true;
    fflush(stdout);
    fputs(tensel_error_text(error), stderr);
    tensel_error_free(error);
    return false;
}

bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static void write_to_stream(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

tensel_sink stream_sink(FILE *stream)
{
    return (tensel_sink){write_to_stream, stream};
}

tensel_environment command_environment(void)
{
    return (tensel_environment){.warnings = stream_sink(stderr), .cancellation = interruption()};
}

int wrong_usage(const char *message)
{
    fail("%s", message);
    return EXIT_USAGE;
}

bool destination_open(Destination *destination, const char *path)
{
    *destination = (Destination){.path = path && strcmp(path, "-") != 0 ? path : NULL, .stream = stdout};
    if (destination->path)
        destination->stream = open_memstream(&destination->text, &destination->size);
    return destination->stream || fail("out of memory");
}

bool destination_close(Destination *destination, bool complete)
{
    if (!destination->path)
        return complete;
    bool whole = !ferror(destination->stream);
    whole = fclose(destination->stream) == 0 && whole;
    bool written = complete && (whole || fail("out of memory")) &&
                   succeeded(tensel_write_file(NULL, destination->path, destination->text, destination->size));
    free(destination->text);
    return written;
}
