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

static inline VirtualRegister *register_info(const Selector *selector, Register value)
{
    return &selector->machine->registers.at[value];
}

static inline bool is_uniform(const Selector *selector, Register value, int64_t bits)
{
    return register_info(selector, value)->is_uniform && register_info(selector, value)->bits == bits;
}

/* selector.c: adding instructions and leaves */

/* Gives the room for an instruction of that form. */
MachineInstruction *x86_add_instruction(Selector *selector, MachineForm form);
/* Gives the last instruction a new result. */
Register x86_add_result(Selector *selector, Bank bank, int bytes);

static inline void x86_append(Selector *selector, MachineInstruction instruction)
{
    *x86_add_instruction(selector, instruction.form) = instruction;
}

static inline Register x86_define(Selector *selector, Bank bank, int bytes, MachineInstruction instruction)
{
    x86_append(selector, instruction);
    return x86_add_result(selector, bank, bytes);
}

/* An instruction whose size and result are those of the type. */
Register x86_operate(Selector *selector, MachineForm form, LoopType type, Register a, Register b, int64_t immediate);
/* The low 32 bits of a general register, as an i64. */
Register x86_zero_extend(Selector *selector, Register value);
/* The instruction that made the value, if it has this form. Appending invalidates it. */
const MachineInstruction *x86_made_by(const Selector *selector, Register value, MachineForm form);
Register x86_leaf(Selector *selector, Leaf leaf, int32_t offset);
Register x86_stack(Selector *selector, int64_t bytes);
Register x86_constant(Selector *selector, LoopType type, int64_t bits);
Register x86_pooled(Selector *selector, const void *bytes, int size);
/* The bits of a scalar, in that bank. Vectors pass through. */
Register x86_in_bank(Selector *selector, Bank bank, LoopType type, Register value);

/* select_arithmetic.c */

/* The ops with two operands of the result's type. */
Register x86_binary(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b);
Register x86_binary_bits(Selector *selector, LoopOpcode opcode, LoopType type, Register a, int64_t bits);
/* The multiply-adds, SQUARE_ROOT and ROUND. */
Register x86_float_operation(Selector *selector, const Instruction *instruction);
/* The member of a family of float forms that suits the type. */
MachineForm x86_float_form(MachineForm family, LoopType type);

/* select_masks.c. The type of a comparison is that of its operands. */

Register x86_compare(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b);
/* These two set the flags. The first takes scalar integers. */
Condition x86_compare_flags(Selector *selector, LoopOpcode opcode, LoopType type, Register a, Register b);
Condition x86_mask_flags(Selector *selector, Ref mask);
/* Of scalar integers, by the flags. */
Register x86_choose(Selector *selector, Condition condition, LoopType type, Register on_true, Register on_false);
Register x86_flags_to_integer(Selector *selector, Condition condition, LoopType type, int64_t on_true);
Condition x86_any_flags(Selector *selector, LoopType type, Register mask);
/* Of vectors or scalar floats. */
Register x86_blend(Selector *selector, LoopType type, Register mask, Register on_true, Register on_false);

/* select_lanes.c */

/* A vector that is put together from its first lane on. Start with the type alone. */
typedef struct {
    LoopType type;
    int count;
    Register halves[2];
} Lanes;

void x86_add_lane(Selector *selector, Lanes *lanes, Register scalar);
Register x86_join_lanes(Selector *selector, const Lanes *lanes);
Register x86_extract(Selector *selector, LoopType type, Register vector, int lane);
Register x86_upper_half(Selector *selector, Register vector);
Register x86_splat(Selector *selector, LoopType type, Register scalar);
Register x86_swap_lanes(Selector *selector, LoopType type, Register vector, int distance);
Register x86_reverse_lanes(Selector *selector, LoopType type, Register vector);
Register x86_interleave(Selector *selector, LoopType type, Register a, Register b, int distance, bool high);
/* The low `bytes` of each i32 lane, side by side. */
Register x86_narrow(Selector *selector, LoopType type, Register vector, int bytes);

/* select_conversions.c */

Register x86_conversion(Selector *selector, const Instruction *instruction);

/* select_memory.c */

/* The result, if the op has one. */
Register x86_memory_operation(Selector *selector, const Instruction *instruction);
MachineInstruction x86_access(MachineForm form, int size, Register a, Memory memory);
