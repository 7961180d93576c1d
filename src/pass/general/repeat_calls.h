/* Replacing equal stretches of ops by calls of one function. */
#pragma once

#include "pass/general/editor.h"
#include "pass/general/sequence.h"

/* Stretches of a sequence that do not overlap, with the same symbols and the same uses of each other's results. */
typedef struct {
    int length;
    VECTOR(int) starts;
} Repeat;

/* Appends the function to the module, and makes barriers of the items. */
void call_repeat(Editor *editor, const Sequence *sequence, const Repeat *repeat, const char *name);
