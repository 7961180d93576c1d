/* The ops of a module as one text, in which equal symbols stand for ops that differ only in their operands. */
#pragma once

#include "ir/op.h"

typedef struct {
    Op *op; /* NULL for a barrier, which no repeat may cross */
    int symbol;
    int position;
    VECTOR(Use *) inputs; /* its operands, then what its regions use from outside */
} Item;

typedef struct {
    VECTOR(Item *) items;
    int alphabet;
    Map owners; /* from an op, or one in its regions, to the item */
} Sequence;

/* Literals are left out, so that it does not matter where they stand. Control flow, ops with effects, ops that are not
 * plain and the ends of blocks are barriers; the blocks of control flow follow their barrier. */
Sequence sequence_of(Arena *arena, Op *module);

static inline Value *used_value(const Use *use)
{
    return op_operand(use->user, use->index);
}

/* The offset of the item that is or holds `op` among the `length` from `start` on; -1 if it is none of them. */
int sequence_offset(const Sequence *sequence, int start, int length, const Op *op);
