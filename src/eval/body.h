/* Regions that take and give single elements: reducers, comparators and the like. */
#pragma once

#include "eval/scalar.h"
#include "eval/step.h"

typedef struct {
    ScalarOp op;
    int operands[3], result; /* registers */
} BodyInstruction;

typedef struct {
    Step *step;
    int region;
    int argument_count, result_count;
    Scalar *arguments; /* the caller sets these */
    Scalar *results;   /* and reads these */

    /* A region of plain element-wise ops runs on registers, of which the arguments are the first. */
    bool is_plain;
    VECTOR(BodyInstruction) instructions;
    int *result_registers;

    /* Any other runs as a block, on arrays of one element. */
    Array *arrays;
    Scalar *memory;
} Body;

Body *body_new(Step *step, int region);
Status body_run(Body *body);

const Type *body_argument_element(const Body *body, int argument);

/* A tensor that is read or written element by element. */
typedef struct {
    ScalarType type;
    const void *data;
    void *writable; /* the same, or NULL */
} Elements;

Elements elements_of(Array array);
/* Allocates `array`, which has its type. */
Elements elements_new(Step *step, Array *array);

static inline Scalar elements_get(const Elements *elements, int64_t position)
{
    return scalar_load(&elements->type, elements->data, position);
}

static inline void elements_set(const Elements *elements, int64_t position, Scalar value)
{
    scalar_store(&elements->type, elements->writable, position, value);
}
