/* What a module's IR shares: its memory, the table of ops, interned names, types and attributes, and diagnostics. */
#pragma once

#include "support/table.h"
#include "support/text.h"

typedef struct Attribute Attribute;
typedef struct CustomCalls CustomCalls;
typedef struct FileSystems FileSystems;
typedef struct Location Location;
typedef struct OpInfo OpInfo;
typedef struct Type Type;

/* Output is what a model prints itself, and is written as it is. */
typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_REMARK, SEVERITY_OUTPUT } Severity;

const char *severity_name(Severity severity);

typedef struct {
    Severity severity;
    const Location *loc;
    const char *message;
} Diagnostic;

typedef struct {
    Heap *heap;
    Arena *arena; /* all IR; lives as long as the heap */
    const OpInfo *ops;
    Map ops_by_name;
    Set names, types, attributes;
    VECTOR(Diagnostic) diagnostics;
    Arena *messages; /* their text; NULL while there is none */
    /* What the program around the library supplies. Each may be NULL. */
    const FileSystems *file_systems;
    const CustomCalls *custom_calls;
    const int32_t *cancelled; /* another thread or a signal handler may set it at any time */
} Context;

/* Row 0 of `ops` stands for every op that is not in the table. The context is freed with its heap. */
Context *context_new(Heap *heap, const OpInfo *ops, int op_count);

/* Equal names are the same pointer, and are terminated. */
const char *intern(Context *cx, const char *name);
const char *intern_bytes(Context *cx, Bytes name);

/* Records an error and returns STATUS_ERROR. Say what was found and what was expected. `loc` may be NULL. */
Status error_at(Context *cx, const Location *loc, const char *format, ...) PRINTF_LIKE(3);
void diagnose(Context *cx, Severity severity, const Location *loc, const char *format, ...) PRINTF_LIKE(4);
/* Frees their text too, of which a model that prints makes more on every run. */
void clear_diagnostics(Context *cx);

/* For work that may go on for ever. Once it is cancelled, this is an error at `loc`. */
Status check_cancelled(Context *cx, const Location *loc);

/* "file:line:column: error: message", then a line for each frame of the location's call stack. */
void diagnostic_write(Text *text, const Diagnostic *diagnostic);
