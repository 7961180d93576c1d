/* x86-64 instructions as data, and their encoding. forms.def lists the ones that we use. */
#pragma once

#include "support/base.h"

/* One of the processor's, or before allocation a virtual one. */
typedef int32_t Register;

/* clang-format off */
enum {
    NO_REGISTER,
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0,
    FIRST_VIRTUAL = XMM0 + 16
};
/* clang-format on */

typedef uint64_t RegisterSet;
#define ONLY(physical) ((RegisterSet)1 << (physical))
#define GENERAL_REGISTERS ((RegisterSet)0xFFFF << RAX)
#define VECTOR_REGISTERS ((RegisterSet)0xFFFF << XMM0)

/* In the processor's numbering, where the lowest bit negates. */
typedef enum {
    IF_BELOW = 2,
    IF_ABOVE_OR_EQUAL,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_BELOW_OR_EQUAL,
    IF_ABOVE,
    IF_LESS = 12,
    IF_GREATER_OR_EQUAL,
    IF_LESS_OR_EQUAL,
    IF_GREATER,
    ALWAYS
} Condition;

static inline Condition negated(Condition condition)
{
    return (Condition)(condition ^ 1);
}

typedef enum {
#define FORM(id, ...) X86_##id,
#include "target/x86/forms.def"
#undef FORM
    X86_FORM_COUNT
} MachineForm;

typedef enum { OPERAND_RESULT, OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_INDEX, OPERAND_COUNT } Operand;

/* What operand b is. The last two are relative to the instruction pointer, and the linker completes them. */
typedef enum {
    MODE_REGISTER,
    MODE_MEMORY,   /* at b + index * scale + displacement */
    MODE_POOL,     /* the displacement is an offset in the constant pool */
    MODE_FUNCTION, /* the displacement is a function's number */
} Mode;

typedef struct MachineInstruction {
    uint16_t form;
    uint8_t size; /* 4 or 8 bytes of general registers, 16 or 32 of vector ones */
    uint8_t mode, scale, condition;
    union {
        struct {
            Register result, a, b, c, index;
        };
        Register operands[OPERAND_COUNT];
    };
    int32_t displacement;
    int64_t immediate;
    struct MachineInstruction *next; /* allocated code is a list */
} MachineInstruction;

/* Where the operands go. The letters are the manual's: ModRM's Register and Memory fields, and VEX's register. */
typedef enum {
    LAYOUT_PSEUDO,
    LAYOUT_BARE,
    LAYOUT_OPCODE_RESULT, /* added to the opcode */
    LAYOUT_OPCODE_A,
    LAYOUT_RM,      /* result, b */
    LAYOUT_RVM,     /* result, a, b */
    LAYOUT_RVMR,    /* result, a, b, c */
    LAYOUT_RMV,     /* result, b, a */
    LAYOUT_VM,      /* result, b */
    LAYOUT_MR,      /* result, a */
    LAYOUT_STORE,   /* M and R: b, a */
    LAYOUT_COMPARE, /* R and M: a, b */
    /* From here on the result overwrites a. */
    LAYOUT_UPDATE,   /* R and M: a, b */
    LAYOUT_UPDATE_M, /* M: a */
    LAYOUT_ADDEND_A, /* R, V and M: a, c, b; the other two are multiplied */
    LAYOUT_ADDEND_B,
    LAYOUT_ADDEND_C,
} Layout;

/* R and V are general and vector registers of the instruction's size; X is 16 bytes whatever the size. */
typedef enum {
    CLASS_NO,
    CLASS_MEMORY,
    CLASS_R,
    CLASS_R8,
    CLASS_R16,
    CLASS_R32,
    CLASS_R64,
    CLASS_V,
    CLASS_X
} OperandClass;

/* How much memory b takes, if not a number of bytes: none, or a share of the size. */
enum { ACCESS_NEVER = 0, ACCESS_ALL = 64, ACCESS_HALF, ACCESS_QUARTER };

typedef enum {
    IMMEDIATE_NONE,
    IMMEDIATE_BYTE,
    IMMEDIATE_SIGNED_BYTE,
    IMMEDIATE_WORD,    /* 32 bits, signed */
    IMMEDIATE_SHRINKS, /* the same, but a signed byte where that will do */
    IMMEDIATE_WHOLE,   /* of the instruction's size */
} ImmediateKind;

enum {
    FORM_COMMUTES = 1,
    FORM_COPIES = 2,       /* the result is b */
    FORM_EFFECT = 4,       /* stays, and no load moves past it */
    FORM_HINT = 8,         /* stays */
    FORM_SETS_FLAGS = 16,  /* and does nothing else */
    FORM_CONDITIONAL = 32, /* reads the flags */
    FORM_CALLS = 64,
    FORM_USES_RAX_RDX = 128,
};

typedef struct {
    const char *mnemonic;
    uint8_t layout, result, a, b, sizes, access, opcode, immediate, flags;
    uint16_t encoding;
} FormInfo;

extern const FormInfo x86_forms[X86_FORM_COUNT];

static inline const FormInfo *form_of(const MachineInstruction *instruction)
{
    return &x86_forms[instruction->form];
}

static inline bool overwrites_a(const FormInfo *form)
{
    return form->layout >= LAYOUT_UPDATE;
}

static inline bool has_operand_c(const FormInfo *form)
{
    return form->layout == LAYOUT_RVMR || form->layout >= LAYOUT_ADDEND_A;
}

/* The bytes that b takes in memory; 0 if it is never read from there. */
static inline int access_bytes(const MachineInstruction *instruction)
{
    int access = form_of(instruction)->access;
    return access < ACCESS_ALL ? access : instruction->size >> (access - ACCESS_ALL);
}

static inline bool fits_32_bits(int64_t number)
{
    return number == (int32_t)number;
}

/* Exchanges two of the registers a, b and c, if some form then does the same. */
bool x86_exchange(MachineInstruction *instruction, Operand first, Operand second);

/* The room that encoding needs: it may scribble beyond the instruction. */
enum { X86_ENCODING_ROOM = 24 };

/* Gives the length, or 0 for operands that the form does not take. */
int x86_encode(const MachineInstruction *instruction, uint8_t *bytes);
/* How many of those bytes are the immediate. */
int x86_immediate_bytes(const MachineInstruction *instruction);
/* Fills the bytes with few instructions that do nothing. */
void x86_pad(uint8_t *bytes, int count);
