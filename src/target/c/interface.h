/* A whole program as C: its header, and the functions that the header declares. */
#pragma once

#include "support/dims.h"
#include "target/c/c.h"

typedef struct {
    const char *description; /* its name and type */
    Dims shape;
    int64_t element_bytes;
    Bytes initial; /* of a variable; repeated until that is full */
} CTensor;

typedef VECTOR(CTensor) CTensors;

typedef struct {
    int output, axis;
} CSizedAxis;

/* The code's one root takes the addresses of the inputs and the state; those of the outputs, the new state and an s32
 * for each sized axis; an arena; and a scratch. It returns 0, or one more than the number of an error. */
typedef struct {
    const char *prefix; /* an identifier */
    const char *title;
    CTensors inputs, outputs, state;
    VECTOR(CSizedAxis) sized_axes;
    VECTOR(const char *) errors;
    int64_t arena_bytes, scratch_bytes;
} CInterface;

void c_write_program(Arena *arena, const CRequest *code, const CInterface *interface, Text *source, Text *header);
