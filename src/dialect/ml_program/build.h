/* Building globals and the accesses to them. */
#pragma once

#include "ir/builder.h"

/* Private and mutable, of the type of `initial`. `builder` stands in a module. */
Op *build_global(Builder *builder, const char *name, const Attribute *initial);
Value *build_global_load(Builder *builder, const char *name, const Type *type);
void build_global_store(Builder *builder, const char *name, Value *value);
