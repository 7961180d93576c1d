/* A picture of a module's data flow, in Graphviz's language. */
#pragma once

#include "ir/op.h"

void graphviz_write(Context *cx, Text *text, const Op *module);
