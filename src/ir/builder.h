/* Creates ops at an insertion point. */
#pragma once

#include "ir/op.h"

typedef struct {
    Context *cx;
    Arena *scratch; /* for lists that are needed only while building */
    Block *block;
    Op *before; /* NULL: at the block's end */
    const Location *loc, *position;
    /* Told of each new op, if set: the rewriter queues them. */
    void (*on_insert)(void *listener, Op *op);
    void *listener;
} Builder;

/* New ops go before `op`, and take its location. */
void builder_move_before(Builder *builder, Op *op);
/* A builder like this one that appends to `block`. */
Builder builder_at_end(const Builder *builder, Block *block);

Op *builder_insert(Builder *builder, Op *op);
Op *build_op(Builder *builder, int kind, Values operands, Types results, const Attribute *attributes, int region_count);
/* For an op with one result and no region. */
Value *build_value(Builder *builder, int kind, Values operands, const Type *result, const Attribute *attributes);
/* Gives an empty region of `op` its block. */
Block *build_block(Builder *builder, Op *op, int region, Types arguments);
/* Copies the ops of `block` to the insertion point, and returns what its terminator would have passed on. */
Values build_inlined(Builder *builder, const Block *block, Values arguments);
/* Moves them there instead. */
Values build_moved(Builder *builder, Block *block);

/* Lists in the builder's scratch. */
Values values_new(Builder *builder, int count);
Values values_copy(Builder *builder, Values values);
Values values_join(Builder *builder, Values first, Values second);
