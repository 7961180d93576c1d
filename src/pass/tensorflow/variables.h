/* A handle to a variable starts as an argument that is bound to a global tensor, or as a VarHandleOp that names it. */
#pragma once

#include "pass/tensorflow/build.h"

/* The symbol that an argument of a function is bound to, or NULL. */
const Attribute *bound_input(const Op *function, int index);
/* The global tensor of such a start, or NULL. */
Op *global_of(const Editor *editor, const Value *handle);
Value *build_handle(Builder *builder, const char *name, const Type *variable);
/* Leaves one start for each variable or table that the function names, at its top. */
void merge_handles(const Editor *editor, Op *function);
