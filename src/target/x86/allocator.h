/* What the files of register allocation share.
 *
 * One forward pass gives each value a register when it is needed, and evicts the value whose next use is furthest.
 * Eviction costs nothing where it happens: the value's one store is inserted after its definition, which is in no loop
 * that the eviction is not in. A rare body instead saves what it evicts at its own start.
 *
 * Each scope fixes, on entry, where values will be when it ends, and parallel moves put them there. */
#pragma once

#include <limits.h>

#include "target/x86/machine.h"

enum { NEVER_USED = INT_MAX };

/* A physical register, or from FIRST_VIRTUAL on a stack slot. 0 is none. */
typedef int32_t Location;

typedef struct {
    MachineInstruction *made_after; /* what its store would follow */
    int next_use;
    int last_live; /* its last use, or the END of a loop around that which it outlives */
    Register phi;  /* that it is yielded to */
    Register heir; /* of a phi: its result */
    Location slot; /* may be reserved before the value is stored */
    int weight;    /* while a loop is planned */
    uint8_t physical, first_physical;
    uint8_t home;         /* where the innermost scope wants it at its end */
    uint8_t phi_physical; /* of a phi: where its values are handed over, unless that is its slot */
    bool is_stored;
} ValueState;

/* The value in each physical register. */
typedef struct {
    Register value[FIRST_VIRTUAL];
} Occupants;

typedef struct {
    const MachineScope *scope;
    Occupants at_start, at_end; /* the latter without the phis */
    RegisterSet spoken_for;     /* at the end; other values had better go elsewhere */
    RegisterSet saved;          /* of `at_start`, by a rare body */
    MachineInstruction *body;   /* what the body follows */
    int body_label, end_label;
    int rare_depth; /* of the innermost rare scope that is this one or around it, or 0 */
    bool is_out_of_line;
} OpenScope;

typedef struct {
    int32_t offset;       /* of a slot */
    int readers, written; /* during a parallel move; the latter counts moves from 1 */
} LocationState;

typedef struct {
    int busy_until;
    Location slot;
} SlotLease;

/* A heap, with the lease that ends first on top. */
typedef VECTOR(SlotLease) SlotLeases;

typedef struct {
    Location to, from; /* from nowhere, a leaf is made */
    Register value;
    int bytes;
} Move;

enum { SLOT_SIZE_COUNT = 3 };

typedef struct {
    MachineFunction *function;
    Arena *arena;
    const VirtualRegister *info;
    ValueState *values;
    VECTOR(int) later_uses; /* a stack: for each operand in turn, the next use of its value */
    int position;

    Occupants now;
    RegisterSet occupied;
    VECTOR(OpenScope) open;
    OpenScope *innermost;
    VECTOR(Register) candidates;

    VECTOR(LocationState) locations;
    SlotLeases leases[SLOT_SIZE_COUNT];
    Location spare_slots[2];
    VECTOR(Move) moves;
    VECTOR(int) ready_moves;

    /* The output is two lists: the common path, and what is out of line. */
    MachineInstruction *tails[2];
    bool is_out_of_line;
    int64_t mark;
} RegisterAllocator;

static inline RegisterSet registers_of(Bank bank)
{
    return bank == BANK_GENERAL ? GENERAL_REGISTERS & ~ONLY(RSP) : VECTOR_REGISTERS;
}

static inline Register first_of(RegisterSet set)
{
    return __builtin_ctzll(set);
}

#define FOR_EACH_REGISTER(physical, set)                                                                               \
    for (RegisterSet rest = (set), physical; rest && ((physical) = (RegisterSet)first_of(rest)); rest &= rest - 1)

/* Whether it is defined before the scope and its phis. */
static inline bool is_outside(const VirtualRegister *value, const MachineScope *scope)
{
    return value->leaf || value->definition < scope->first;
}

/* liveness.c: fills in the uses of the values and the pressure of the loops. */
void x86_find_liveness(RegisterAllocator *allocator);

/* registers.c: which value is where */

void x86_link_after(RegisterAllocator *allocator, MachineInstruction *earlier, MachineInstruction *instruction);

static inline MachineInstruction *last_output(const RegisterAllocator *allocator)
{
    return allocator->tails[allocator->is_out_of_line];
}

void x86_output(RegisterAllocator *allocator, MachineInstruction instruction);
/* Takes note that the instruction at the current position uses its operands. */
void x86_pass_uses(RegisterAllocator *allocator, const MachineInstruction *instruction);
/* Whether the value has no more need of a register in the innermost scope. */
bool x86_is_done_with(const RegisterAllocator *allocator, Register value);
void x86_occupy(RegisterAllocator *allocator, Register physical, Register value);
void x86_vacate(RegisterAllocator *allocator, Register physical);
/* Notes that the last instruction of the output made the value. */
void x86_note_definition(RegisterAllocator *allocator, Register physical, Register value);
/* Sees to it that the value can be had without a register. */
void x86_back_up(RegisterAllocator *allocator, Register value);
Register x86_best_free(const RegisterAllocator *allocator, RegisterSet free);
Register x86_best_victim(const RegisterAllocator *allocator, RegisterSet candidates);
/* The register that the value had best be in, or 0. */
Register x86_preference(const RegisterAllocator *allocator, Register value);
/* An empty register for the value, by eviction if need be. */
Register x86_take_register(RegisterAllocator *allocator, Register value, RegisterSet excluded);

/* moves.c: stack slots and copies */

/* A slot that nothing else uses between the two positions. */
Location x86_lease_slot(RegisterAllocator *allocator, int bytes, int from, int until);
void x86_copy_after(RegisterAllocator *allocator, MachineInstruction *earlier, Move move);
void x86_output_copy(RegisterAllocator *allocator, Move move);
/* From wherever the value is now. */
Move x86_move_of(const RegisterAllocator *allocator, Location to, Register value);
void x86_plan_move(RegisterAllocator *allocator, Move move);
/* Does the planned moves as if at once. Registers that are neither written nor `kept` may be overwritten; the flags are
 * not. */
void x86_perform_moves(RegisterAllocator *allocator, RegisterSet kept);

/* allocate_scopes.c. Each is called when the position is at that instruction. */

void x86_enter_scope(RegisterAllocator *allocator, const MachineInstruction *start);
void x86_exit_loop(RegisterAllocator *allocator, const MachineInstruction *exit);
void x86_end_scope(RegisterAllocator *allocator, const MachineInstruction *end);
void x86_take_result(RegisterAllocator *allocator, const MachineInstruction *result);
