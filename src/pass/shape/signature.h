/* Changing what a module offers and what a function takes and gives. */
#pragma once

#include "ir/op.h"

/* Makes `function` the module's only public one, and erases what it does not need. */
Status keep_only_entry(Context *cx, Op *module, Op *function);

/* Makes the function's type that of its one block. Its lists of attributes grow or shrink at their ends. */
void update_signature(Context *cx, Arena *scratch, Op *function);

/* Sets the attributes of the last `count` arguments or results; `list` is "arg_attrs" or "res_attrs". */
void set_last_port_attributes(Context *cx, Op *function, const char *list, const Attribute *const *last, int count);
