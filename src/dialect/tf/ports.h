/* The inputs and outputs of a TensorFlow op, as its row spells them: "values... axis -> output:T".
 *
 *   name...          any number of inputs
 *   name:T           an output whose element type is the node's attribute T
 *   name:T=int32     the same, with the type that an absent T stands for
 *   name=int32       an output of that type
 *   name:T*N         as many outputs as the attribute N says
 *   name:T...        an output for each type in the list T */
#pragma once

#include "dialect/rule.h"

typedef struct {
    Bytes name, type_attribute, default_type, count_attribute; /* empty where not given */
    bool many;
} Port;

/* Where the inputs or outputs of a row start, for port_next; NULL if it has no ports. */
const char *ports_in(int kind);
const char *ports_out(int kind);
/* False at the end of the inputs, or of the outputs. */
bool port_next(const char **at, Port *port);
/* That the ports from `at` on can stand for `count` values; `what` is plural. */
Status expect_ports(Inference *in, const char *what, const char *at, int count);
