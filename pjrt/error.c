/* Errors, and the events that carry them. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

struct Error {
    ErrorCode code;
    char *message;
};

static const Error NO_MEMORY = {CODE_RESOURCE_EXHAUSTED, "out of memory"};
const Event SUCCESS = {NULL};

Error *error_no_memory(void)
{
    return (Error *)&NO_MEMORY;
}

Error *error_new(ErrorCode code, const char *format, ...)
{
    Error *error = malloc(sizeof *error);
    va_list values;
    va_start(values, format);
    bool made = error && vasprintf(&error->message, format, values) >= 0;
    va_end(values);
    if (!made) {
        free(error);
        return error_no_memory();
    }
    error->code = code;
    return error;
}

Error *error_from_tensel(tensel_error *error)
{
    if (!error)
        return NULL;
    const char *lines = tensel_error_text(error);
    Error *converted = tensel_error_cause(error) == TENSEL_ERROR_OUT_OF_MEMORY
                           ? error_no_memory()
                           : error_new(CODE_INVALID_ARGUMENT, "%.*s", (int)strlen(lines) - 1, lines);
    tensel_error_free(error);
    return converted;
}

Error *error_destroy(void *arguments)
{
    Error *error = ((Query *)arguments)->subject;
    if (error && error != &NO_MEMORY) {
        free(error->message);
        free(error);
    }
    return NULL;
}

Error *error_message(void *arguments)
{
    Query *query = arguments;
    const Error *error = query->subject;
    query->span = (Span){error->message, strlen(error->message)};
    return NULL;
}

Error *error_code(void *arguments)
{
    Query *query = arguments;
    query->number = ((const Error *)query->subject)->code;
    return NULL;
}

Error *event_error(void *arguments)
{
    const Event *event = ((Query *)arguments)->subject;
    return event->failure ? error_new(CODE_INVALID_ARGUMENT, "%s", event->failure) : NULL;
}

Error *event_on_ready(void *arguments)
{
    const OnReady *request = arguments;
    request->callback(event_error(&(Query){.subject = (void *)request->event}), request->user);
    return NULL;
}
