/* Which symbols a module needs. */
#pragma once

#include "ir/op.h"

/* Erases the private symbols that nothing public reaches. `on_reached`, which may be NULL, sees each of the others
 * and may change it before its references are followed. */
Status prune_symbols(Context *cx, Op *module, Status (*on_reached)(void *user, Op *symbol), void *user);
