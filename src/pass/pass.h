/* Passes: the registry, and the driver that runs a list of them. */
#pragma once

#include "ir/op.h"

/* `options` is the text after "=" in "--name=options"; "" for none. */
typedef Status PassFunction(Context *cx, Op *module, const char *options);

#define PASS(function, name, summary) PassFunction function;
#include "pass/all.def"
#undef PASS
