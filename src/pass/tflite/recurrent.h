/* Runs a recurrent cell over a sequence, or for one step. */
#pragma once

#include "pass/tflite/lowerings.h"

enum { MOST_GATES = 4, MOST_STATES = 2 };

typedef struct Cell Cell;

/* Its numbers are those of the op's operands. */
struct Cell {
    /* `driven` holds what the input adds to each gate. Replaces the states, of which the first is the output. */
    void (*step)(Call *call, const Cell *cell, const Term *driven, Stored *states);
    int gates;
    int weights; /* the first gate's for the input; the cell's other operands follow */
    int states, state_count;
    int extra_weights; /* the first gate's for the auxiliary input; 0 if there are none */
};

/* Both give the op's first result, and keep the last states for the next call. */
Value *run_forward(Call *call, const Cell *cell);
Value *run_both_ways(Call *call, const Cell cells[2], int extra_input);

/* Operand `index` as real numbers, along the last axis of `like`. */
Term unit_operand(const Call *call, int index, Term like);
/* What `output` adds to a gate through the matrix, or the diagonal, in operand `index`. */
Term fed_back(Call *call, Stored output, int index, Term like);

/* Operand `index` with a row for each entry of the batch. */
Stored state_operand(const Call *call, int index, int64_t batch);
