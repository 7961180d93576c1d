/* The outliner: turns a region or a run of ops, and the values that it captures, into a private function. */
#pragma once

#include "pass/general/editor.h"

/* The attribute of a constant or of a broadcast splat, or NULL. The outliner copies these rather than passing them. */
const Attribute *literal_of(const Value *value);
void erase_if_unused_literal(Value *value);

/* `first`, then the other values that the op's regions capture, literals apart. */
Values outlining_arguments(const Editor *editor, const Op *op, Values first);

/* Moves the region's one block into a new function, which takes the block's arguments and then `captures`,
 * and returns what the terminator passed on and then `also_returned`, which are some of the captures. */
Op *outline_region(Editor *editor, Region *region, const char *name, Values captures, Values also_returned);

/* Moves ops of one block, given in its order, into a new function, and returns the call that stands where the last one
 * stood. No op between them may use their results. The function takes `arguments` and then whatever else the ops
 * capture; it returns `results` and then whatever else of theirs is used outside. */
Op *outline_ops(Editor *editor, OpList ops, const char *name, Values arguments, Values results);

/* The call in a block that does nothing else and passes on all its results, or NULL. */
Op *sole_call(const Block *block);
