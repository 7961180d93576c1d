/* A function on its way from the loop IR to bytes: select, fold, allocate, emit.
 *
 * Until it is allocated, the code is in SSA form on virtual registers and keeps the loop IR's structure:
 *
 *   PHI* LOOP or IF, a body, YIELD* END, RESULT*    LOOP, IF and END have their scope's number as immediate
 *   YIELD* EXIT                                     leaves the loop if the condition holds
 *   ARGUMENT* and a call                            an ARGUMENT or PARAMETER has its physical register as immediate
 *
 * A PHI's a is its first value. YIELD and RESULT have their phi as immediate, and each END or EXIT has a YIELD for
 * every phi. A comparison stands before all of the group that reads its flags.
 *
 * Allocated code has no structure but LABEL, whose size is its alignment; jumps have a label as immediate, and a direct
 * call a function's number. MARK and RETURN are left for the emitter. */
#pragma once

#include "target/x86/assembler.h"
#include "target/x86/x86.h"

typedef enum { BANK_GENERAL, BANK_VECTOR, BANK_COUNT } Bank;

/* No instruction defines a leaf, and it is never stored: it is made again wherever it is needed. */
typedef enum { LEAF_NONE, LEAF_INTEGER, LEAF_POOLED, LEAF_STACK, LEAF_FUNCTION } Leaf;

typedef struct {
    uint8_t bank, bytes, leaf;
    bool is_uniform; /* a constant with `bits`, sign-extended, in every lane */
    union {
        int32_t definition; /* a position in the code */
        int32_t offset;     /* of a leaf: in the pool or the frame, or a function's number */
    };
    int64_t bits;
} VirtualRegister;

typedef struct {
    int first, start, end; /* the positions of its first PHI, its LOOP or IF, and its END */
    bool is_loop, is_rare, has_loops;
    int pressure[BANK_COUNT]; /* of a loop: the most values of its own that are live at once, rare paths aside */
} MachineScope;

typedef struct {
    Arena *arena;
    VECTOR(MachineInstruction) code;
    VECTOR(VirtualRegister) registers; /* by number, so the first few stand idle */
    VECTOR(MachineScope) scopes;       /* the first is the function */
    int frame_bytes;
    bool uses_upper_halves, uses_rax_rdx, has_calls;
    /* Allocation rewrites the instructions in place, and links them and its own into this list. */
    const MachineInstruction *allocated;
    RegisterSet used_registers;
    int label_count;
} MachineFunction;

#define CALLEE_SAVED (ONLY(RBX) | ONLY(RBP) | ONLY(R12) | ONLY(R13) | ONLY(R14) | ONLY(R15))
enum { VECTOR_BYTES = 32, HALF_VECTOR_BYTES = 16 };

/* Starts an empty vector with room, which spares a long function the copying as it grows. */
#define RESERVE(arena, vector, room)                                                                                   \
    ((vector).at = arena_allocate_blob(arena, (size_t)(room) * sizeof *(vector).at), (vector).capacity = (room))

static inline bool is_virtual(Register operand)
{
    return operand >= FIRST_VIRTUAL;
}

/* Gives its offset from the stack pointer. */
static inline int32_t grow_frame(MachineFunction *function, int64_t bytes, int alignment)
{
    int64_t offset = round_up(function->frame_bytes, alignment);
    assert(fits_32_bits(offset + bytes));
    function->frame_bytes = (int)(offset + bytes);
    return (int32_t)offset;
}

static inline MachineForm load_form(Bank bank, int bytes)
{
    return bank == BANK_GENERAL ? X86_MOV : bytes == 4 ? X86_VMOVSS : bytes == 8 ? X86_VMOVSD : X86_VMOVUPS;
}

static inline MachineForm store_form(Bank bank, int bytes)
{
    return bank == BANK_GENERAL ? X86_STORE : bytes == 4 ? X86_STORE_SS : bytes == 8 ? X86_STORE_SD : X86_STORE_VECTOR;
}

/* The size of the instructions that work on such a value. */
static inline uint8_t operation_size(Bank bank, int bytes)
{
    return (uint8_t)(bank == BANK_VECTOR && bytes < HALF_VECTOR_BYTES ? HALF_VECTOR_BYTES : bytes);
}

/* The constants of a module, each once. */
typedef struct {
    Text bytes;
    Set entries;
} ConstantPool;

typedef struct {
    uint8_t bytes[VECTOR_BYTES];
    int32_t size, offset;
    /* The leaf that stands for it in the function that used it last. */
    const LoopFunction *user;
    Register leaf;
} PoolEntry;

/* The size is a power of two. */
PoolEntry *x86_pool_entry(ConstantPool *pool, const void *bytes, int size);

/* 32 bits in the code that the linker adds to. */
typedef struct {
    int32_t position;
    int32_t function; /* whose start is added; -1 for the pool's */
} Relocation;

typedef struct {
    int32_t start, function;
    int64_t mark;
} CodeMark;

/* A module's code before it has an address. */
typedef struct {
    Text code;
    VECTOR(Relocation) relocations;
    VECTOR(CodeMark) marks;
} ObjectCode;

MachineFunction *x86_select(Arena *arena, const LoopModule *module, int function, ConstantPool *pool);
void x86_fold(MachineFunction *function);
void x86_allocate(MachineFunction *function);
/* Gives the offset at which the function starts. */
int32_t x86_emit(const MachineFunction *function, int number, ObjectCode *object);
/* A function of the runtime may lie more than 32 bits away, so calls reach it through a jump. */
int32_t x86_emit_stub(void (*external)(void), int number, ConstantPool *pool, ObjectCode *object);
