/* From a module's variables to constants, and to arguments and results of its entry function. */
#pragma once

#include "ir/op.h"

typedef struct {
    const char *name;
    const Type *type; /* a static tensor */
    const Attribute *initial;
} Variable;

/* The function's last arguments, and its last results, are these. */
typedef VECTOR(Variable) State;

/* Removes the globals of a module whose only public function is `function`. One that nothing writes becomes a constant
 * that shares its bytes; the others are appended to `state`, which grows in the context. */
Status lower_globals(Context *cx, Op *module, Op *function, State *state);

/* For once shapes are known: fails if a variable would end a call with another shape than it began with. */
Status check_state_shapes(Context *cx, const Op *function, State state);

/* Takes the state out of the signature again, so that every call starts from the initial values. */
void freeze_state(Context *cx, Op *function, State state);

/* Says in the attributes of those arguments and results which variable each is, and what it starts as. */
void label_state(Context *cx, Op *function, State state);
