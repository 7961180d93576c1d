/* StableHLO's elements in the loop IR. A boolean is a mask. An integer of up to 32 bits is an i32, extended as its
 * signedness says. f16 and bf16 are f32 that have been rounded. The smaller floats are only moved, as bits in an i32.
 */
#pragma once

#include "codegen/term/term.h"
#include "loop/builder.h"

LaneKind element_kind(const Type *type);
/* How an element is loaded and stored. */
LaneKind stored_kind(const Type *type);
LoopStorage element_storage(const Type *type);
Ref element_from_stored(LoopBuilder *builder, const Type *type, Ref stored);
Ref element_to_stored(LoopBuilder *builder, const Type *type, Ref x);
Ref element_constant(LoopBuilder *builder, const Type *type, uint64_t bits);

/* Rounds or wraps a result that was computed in the type's lanes. */
Ref element_narrow(LoopBuilder *builder, const Type *type, Ref x);
Ref element_convert(LoopBuilder *builder, const Type *from, const Type *to, Ref x);
Ref element_bitcast(LoopBuilder *builder, const Type *from, const Type *to, Ref x);
Ref element_reduce_precision(LoopBuilder *builder, const Type *type, Ref x, int exponent_bits, int mantissa_bits);

/* apply.c: a TERM_APPLY, given the values of its operands. */
Ref element_apply(LoopBuilder *builder, const Term *term, const Ref *operands);
/* A binary op whose operands have its type. */
Ref element_combine(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y);
