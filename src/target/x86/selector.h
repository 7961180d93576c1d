/* What the files of instruction selection share. They may leave dead instructions behind; x86_fold removes them.
 *
 * A mask is an integer of its width, 0 or -1. A scalar mask stays in the bank that made it, until a user needs the
 * other. Whatever lies beyond a value's type in its register is arbitrary. */
#pragma once

#include "target/x86/machine.h"

typedef struct {
    int number;
    Ref first_phi, start, enclosing_loop;
} SelectedScope;

typedef struct {
    MachineFunction *machine;
    const LoopModule *module;
    const LoopFunction *function;
    ConstantPool *pool;
    Register *registers; /* by Ref */
    Register *yielded;   /* by the Ref of a phi */
    VECTOR(SelectedScope) open;
    Ref loop;                   /* the innermost open LOOP */
    Register small_integers[3]; /* -1, 0 and 1 */
    Register scratch;           /* the address of a vector's worth of stack */
} Selector;

typedef struct {
    Register base, index;
    uint8_t scale;
    int32_t displacement;
} Memory;

#define ADDRESS_TYPE ((LoopType){LANE_I64, 1})

static inline Bank bank_of(LoopType type)
{
    return type.lanes > 1 || lane_is_float(type.kind) ? BANK_VECTOR : BANK_GENERAL;
}

static inline int bytes_of(LoopType type)
{
    return type.lanes * lane_bytes(type.kind);
}

static inline uint8_t size_of(LoopType type)
{
    return operation_size(bank_of(type), bytes_of(type));
}

static inline bool is_wide(LoopType type)
{
    return lane_bytes(type.kind) == 8;
}

static inline LoopType as_integers(LoopType type)
{
    return loop_type(is_wide(type) ? LANE_I64 : LANE_I32, type.lanes);
}

static inline LoopType as_floats(LoopType type)
{
    return loop_type(is_wide(type) ? LANE_F64 : LANE_F32, type.lanes);
}

static inline VirtualRegister *register_info(const Selector *s, Register value)
{
    return &s->machine->registers.at[value];
}

static inline bool is_uniform(const Selector *s, Register value, int64_t bits)
{
    return register_info(s, value)->is_uniform && register_info(s, value)->bits == bits;
}

/* selector.c: adding instructions and leaves */

/* Gives the room for an instruction of that form. */
MachineInstruction *x86_add_instruction(Selector *s, MachineForm form);
/* Gives the last instruction a new result. */
Register x86_add_result(Selector *s, Bank bank, int bytes);

static inline void x86_append(Selector *s, MachineInstruction instruction)
{
    *x86_add_instruction(s, instruction.form) = instruction;
}

static inline Register x86_define(Selector *s, Bank bank, int bytes, MachineInstruction instruction)
{
    x86_append(s, instruction);
    return x86_add_result(s, bank, bytes);
}

/* An instruction whose size and result are those of the type. */
Register x86_operate(Selector *s, MachineForm form, LoopType type, Register a, Register b, int64_t immediate);
/* The low 32 bits of a general register, as an i64. */
Register x86_zero_extend(Selector *s, Register value);
/* The instruction that made the value, if it has this form. Appending invalidates it. */
const MachineInstruction *x86_made_by(const Selector *s, Register value, MachineForm form);
Register x86_leaf(Selector *s, Leaf leaf, int32_t offset);
Register x86_stack(Selector *s, int64_t bytes);
Register x86_constant(Selector *s, LoopType type, int64_t bits);
Register x86_pooled(Selector *s, const void *bytes, int size);
/* The bits of a scalar, in that bank. Vectors pass through. */
Register x86_in_bank(Selector *s, Bank bank, LoopType type, Register value);

/* select_arithmetic.c */

/* The ops with two operands of the result's type. */
Register x86_binary(Selector *s, LoopOpcode opcode, LoopType type, Register a, Register b);
Register x86_binary_bits(Selector *s, LoopOpcode opcode, LoopType type, Register a, int64_t bits);
/* The multiply-adds, SQUARE_ROOT and ROUND. */
Register x86_float_operation(Selector *s, const Instruction *instruction);
/* The member of a family of float forms that suits the type. */
MachineForm x86_float_form(MachineForm family, LoopType type);

/* select_masks.c. The type of a comparison is that of its operands. */

Register x86_compare(Selector *s, LoopOpcode opcode, LoopType type, Register a, Register b);
/* These two set the flags. The first takes scalar integers. */
Condition x86_compare_flags(Selector *s, LoopOpcode opcode, LoopType type, Register a, Register b);
Condition x86_mask_flags(Selector *s, Ref mask);
/* Of scalar integers, by the flags. */
Register x86_choose(Selector *s, Condition condition, LoopType type, Register on_true, Register on_false);
Register x86_flags_to_integer(Selector *s, Condition condition, LoopType type, int64_t on_true);
Condition x86_any_flags(Selector *s, LoopType type, Register mask);
/* Of vectors or scalar floats. */
Register x86_blend(Selector *s, LoopType type, Register mask, Register on_true, Register on_false);

/* select_lanes.c */

/* A vector that is put together from its first lane on. Start with the type alone. */
typedef struct {
    LoopType type;
    int count;
    Register halves[2];
} Lanes;

void x86_add_lane(Selector *s, Lanes *lanes, Register scalar);
Register x86_join_lanes(Selector *s, const Lanes *lanes);
Register x86_extract(Selector *s, LoopType type, Register vector, int lane);
Register x86_upper_half(Selector *s, Register vector);
Register x86_splat(Selector *s, LoopType type, Register scalar);
Register x86_swap_lanes(Selector *s, LoopType type, Register vector, int distance);
Register x86_reverse_lanes(Selector *s, LoopType type, Register vector);
Register x86_interleave(Selector *s, LoopType type, Register a, Register b, int distance, bool high);
/* The low `bytes` of each i32 lane, side by side. */
Register x86_narrow(Selector *s, LoopType type, Register vector, int bytes);

/* select_conversions.c */

Register x86_conversion(Selector *s, const Instruction *instruction);

/* select_memory.c */

/* The result, if the op has one. */
Register x86_memory_operation(Selector *s, const Instruction *instruction);
MachineInstruction x86_access(MachineForm form, int size, Register a, Memory memory);
