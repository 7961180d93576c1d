/* Builds a function of the loop IR. Each instruction is simplified, shared with an equal one, and hoisted out of the
 * loops that it does not depend on, as it is added; what is dead goes at the end.
 *
 * Operands are adapted: a scalar beside a vector is splat, and a mask takes the width that is needed. */
#pragma once

#include "loop/loop.h"

typedef struct LoopBuilder LoopBuilder;

LoopBuilder *loop_begin_function(LoopModule *module, const char *name);
/* Frees the builder and gives the function's number, which is an older function's if the two are equal. */
int loop_end_function(LoopBuilder *builder);

LoopModule *loop_module(const LoopBuilder *builder);
LoopType loop_type_of(const LoopBuilder *builder, Ref value);
Instruction loop_instruction(const LoopBuilder *builder, Ref value);
/* Whether the scope that defines it is still open. */
bool loop_in_reach(const LoopBuilder *builder, Ref value);
/* Of two values in reach, the one of greater depth changes in a loop further in. */
int loop_depth(const LoopBuilder *builder, Ref value);
/* Whether the value is a constant, and if so its immediate. */
bool loop_is_constant(const LoopBuilder *builder, Ref value, int64_t *immediate);

/* Any instruction but those of scopes, with operands that fit already. */
Ref loop_add(LoopBuilder *builder, Instruction instruction);

Ref loop_bits(LoopBuilder *builder, LoopType type, int64_t bits);
/* The number in a float or integer type. */
Ref loop_number(LoopBuilder *builder, LoopType type, double value);
Ref loop_i64(LoopBuilder *builder, int64_t value);
Ref loop_parameter(LoopBuilder *builder, int number);
Ref loop_data(LoopBuilder *builder, Bytes data);
Ref loop_function_address(LoopBuilder *builder, int function);
Ref loop_stack(LoopBuilder *builder, int64_t bytes);

/* For ops whose result has the operands' type, or is their comparison. */
Ref loop_unary(LoopBuilder *builder, LoopOpcode opcode, Ref x, int64_t immediate);
Ref loop_binary(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y);
/* The second operand is a constant with these bits. */
Ref loop_binary_bits(LoopBuilder *builder, LoopOpcode opcode, Ref x, int64_t bits);
Ref loop_ternary(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y, Ref z);
/* The same, where a target without such an instruction may round twice. */
Ref loop_contracted(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y, Ref z);
Ref loop_select(LoopBuilder *builder, Ref mask, Ref on_true, Ref on_false);
/* Of a mask or an integer. */
Ref loop_not(LoopBuilder *builder, Ref x);
/* For the conversion ops; `x` itself if it is of that kind already. */
Ref loop_cast(LoopBuilder *builder, LoopOpcode opcode, LaneKind kind, Ref x);
/* `x` itself if it has that many lanes. */
Ref loop_splat(LoopBuilder *builder, Ref x, int lanes);
/* Splats whichever is a scalar beside a vector. */
void loop_match_lanes(LoopBuilder *builder, Ref *x, Ref *y);
Ref loop_extract(LoopBuilder *builder, Ref x, int lane);
Ref loop_any(LoopBuilder *builder, Ref mask);

/* base + index * scale + offset, in bytes. */
typedef struct {
    Ref base, index;
    int64_t scale, offset;
    LoopStorage storage;
    int active; /* 0: every lane */
    /* Nothing writes there between the fences around it, so a load may be shared and hoisted. */
    bool invariant;
} Address;

/* Invariant loads move no further out than the latest fence, and are not shared across one. */
void loop_fence(LoopBuilder *builder);
Ref loop_load(LoopBuilder *builder, LoopType type, Address address);
/* Lanes are `stride` bytes apart; 0 is a splat. */
Ref loop_load_strided(LoopBuilder *builder, LoopType type, Address address, int64_t stride);
/* The index is a vector, and the scale 1, 2, 4 or 8. `mask` may be 0. */
Ref loop_gather(LoopBuilder *builder, LoopType type, Address address, Ref mask);
void loop_store(LoopBuilder *builder, Address address, Ref value);

/* Scopes nest. loop_carry and loop_yield speak of the innermost open one; loop_result, of the one just closed. */
void loop_begin_loop(LoopBuilder *builder);
/* Counts an i64 from `begin` while below `end`. The caller vouches that it runs at least once. */
Ref loop_begin_for(LoopBuilder *builder, Ref begin, Ref end, int64_t step);
void loop_begin_if(LoopBuilder *builder, Ref condition, bool rare);
/* A phi. `initial` is defined outside the scope. */
Ref loop_carry(LoopBuilder *builder, Ref initial);
void loop_yield(LoopBuilder *builder, Ref phi, Ref next);
void loop_exit_unless(LoopBuilder *builder, Ref condition);
void loop_end(LoopBuilder *builder);
Ref loop_result(LoopBuilder *builder, Ref phi);

Ref loop_call(LoopBuilder *builder, int function, const Ref *arguments, int count);
/* A function that ends without this returns 0. */
void loop_return(LoopBuilder *builder, Ref value);
void loop_mark(LoopBuilder *builder, int64_t number);
