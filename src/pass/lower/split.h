/* Carrying a value through ops, regions and signatures as several: a tuple's members, a complex tensor's parts. */
#pragma once

#include "pass/lower/lowering.h"

typedef struct {
    bool (*applies)(const Type *type);
    Types (*part_types)(Builder *builder, const Type *whole);
    Values (*take_apart)(Builder *builder, Value *whole);
    Value *(*put_together)(Builder *builder, const Type *whole, Values parts);
} Splitting;

/* Puts the parts in the place of each such operand, result and block argument of `op`, and of what its regions return.
 * A function keeps its identity. Says whether there was any. */
bool split_signature(Rewriter *rewriter, Op *op, const Splitting *splitting);
