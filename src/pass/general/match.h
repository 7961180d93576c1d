/* Questions that passes ask about values and ops. */
#pragma once

#include "dialect/ops.h"

/* A static tensor without quantization or encoding: its elements mean what they say. */
bool type_is_plain(const Type *type);
/* Whether all its operands and results are. */
bool op_is_plain(const Op *op);

bool op_is_stablehlo(const Op *op);
/* Whether an op inside `root`, at any depth, matches. */
bool op_holds(const Op *root, bool (*matches)(const Op *op));
bool op_holds_kind(const Op *root, OpKind kind);
bool op_holds_any_of(const Op *root, const bool kinds[OP_KIND_COUNT]);
/* Whether any result or block argument inside it has such a type. */
bool op_holds_type(const Op *root, bool (*matches)(const Type *type));
/* Whether any operand or result has. */
bool op_has_type(const Op *op, bool (*matches)(const Type *type));
bool values_have_type(Values values, bool (*matches)(const Type *type));
bool values_are_static(Values values);
bool is_ranked(const Value *value);
/* The outermost op round it. */
const Op *op_root(const Op *op);
/* The op that alone uses `value`, if it is in the same block; else NULL. */
Op *sole_user(const Value *value);
/* What `value` is a reshape of, or else itself. */
Value *under_reshape(Value *value);

/* Unlike op_is_pure, this believes a custom call that declares no side effect, unless it is a check. */
bool op_has_effects(const Op *op);
/* Counts a bitcast between types of one width too. */
bool op_maps_elements(const Op *op);
/* Broadcasts, iotas, slices and the like: ops that cost nothing once fused into their users. */
bool op_is_view(const Op *op);
/* While, if and case. Other regions are scalar bodies, or belong to ops that we do not know. */
bool op_is_control_flow(const Op *op);
/* The op of a body that only applies one commutative op to its two arguments, or OP_UNREGISTERED. */
OpKind combiner_kind(const Block *body);

/* The attribute of a plain constant whose elements are at hand, or NULL. */
const Attribute *known_elements(const Value *value);
/* The same for a splat, which may be broadcast. */
const Attribute *known_splat(const Value *value);
/* Of a splat of integers or booleans, if it fits. */
bool known_integer(const Value *value, int64_t *integer);
bool known_float(const Value *value, double *number);
/* Whether it is a splat of this number, as an integer or a float. */
bool known_to_be(const Value *value, int number);
/* Whether the scalar leaves the other operand of `combiner` as it is. */
bool is_identity_of(OpKind combiner, const Value *scalar);
/* The elements of a short integer constant, such as a shape. */
bool known_integers(Arena *arena, const Value *value, Dims *integers);

/* The branch that an if or case is known to take, or NULL. */
Block *known_branch(const Op *op);

/* A carry that starts at a constant and gains a constant on each trip. */
typedef struct {
    int64_t start, step;
} Counter;

bool loop_counter(const Op *loop, int carry, Counter *counter);
/* -1 where it is not known. */
int64_t loop_trip_count(const Op *loop);
/* The most that it can be, where the loop may also end for other reasons; -1 likewise. */
int64_t loop_trip_limit(const Op *loop);
