/* Turning a region into a function. */
#pragma once

#include "pass/general/editor.h"

/* `first`, then the other values that the op's regions capture. Constants are left out: outlining copies them. */
Values outlining_arguments(const Editor *editor, const Op *op, Values first);

/* Moves the region's one block into a new private function, which takes the block's arguments and then `captures`,
 * and returns what the terminator passed on and then `also_returned`, which are some of the captures. */
Op *outline_region(Editor *editor, Region *region, const char *name, Values captures, Values also_returned);

/* The call in a block that does nothing else and passes on all its results, or NULL. */
Op *sole_call(const Block *block);
