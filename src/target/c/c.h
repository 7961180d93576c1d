/* The loop IR as C source that needs only a C11 compiler and libm. */
#pragma once

#include "loop/loop.h"

typedef struct {
    const char *comment;           /* may be NULL */
    const char *const *parameters; /* their names, and then NULL; may be NULL */
} CFunctionNote;

typedef struct {
    const LoopModule *module;
    const int *roots; /* what these do not reach is left out */
    int root_count;
    const CFunctionNote *notes; /* by function; may be NULL */
    const char *const *marks;   /* a comment for each number that a MARK has; may be NULL */
    /* If set, large data is appended here, and the code finds it at the address in its variable `weights`. */
    Text *side_file;
} CRequest;

/* Whether the text of an external function is at hand. Those that the roots reach must be such. */
bool c_has_routine(const char *name);

/* Appends a translation unit in which everything is static. Functions take and give u64. */
void c_write_code(Arena *arena, const CRequest *request, Text *source);
const char *c_function_name(Arena *arena, const LoopModule *module, int function);
