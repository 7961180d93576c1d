/* Checks and encodes instructions by the table of forms. */
#include "target/x86/assembler.h"

#include <string.h>

/* The encoding column. Prefixes and opcode maps have the numbers that VEX gives them. */
enum { PLAIN = 0, P66 = 1, PF3 = 2, PF2 = 3, M0F = 1 << 2, M0F38 = 2 << 2, M0F3A = 3 << 2, VEX = 1 << 4, W1 = 1 << 5 };
enum { DIGIT_SHIFT = 6 };
#define DIGIT(digit) ((digit) << DIGIT_SHIFT)

/* Short names for the other columns. */
enum { NEVER = ACCESS_NEVER, ALL = ACCESS_ALL, HALF = ACCESS_HALF, QUARTER = ACCESS_QUARTER };
enum {
    COMMUTES = FORM_COMMUTES,
    COPIES = FORM_COPIES,
    EFFECT = FORM_EFFECT,
    HINT = FORM_HINT,
    SETS_FLAGS = FORM_SETS_FLAGS,
    CONDITIONAL = FORM_CONDITIONAL,
    CALLS = FORM_CALLS,
    USES_RAX_RDX = FORM_USES_RAX_RDX,
};

const FormInfo x86_forms[X86_FORM_COUNT] = {
#define FORM(id, mnemonic, layout, result, a, b, sizes, access, encoding, opcode, immediate, flags)                    \
    {mnemonic, LAYOUT_##layout, CLASS_##result,        CLASS_##a, CLASS_##b, sizes,                                    \
     access,   opcode,          IMMEDIATE_##immediate, flags,     encoding},
#include "target/x86/forms.def"
#undef FORM
};

enum { UNUSED = OPERAND_COUNT, FORMS_IN_FAMILY = 4 };

/* Which operand each field of the encoding holds. */
typedef struct {
    uint8_t reg, vex, rm, opcode;
} Fields;

static const Fields layout_fields[] = {
    [LAYOUT_BARE] = {UNUSED, UNUSED, UNUSED, UNUSED},
    [LAYOUT_OPCODE_RESULT] = {UNUSED, UNUSED, UNUSED, OPERAND_RESULT},
    [LAYOUT_OPCODE_A] = {UNUSED, UNUSED, UNUSED, OPERAND_A},
    [LAYOUT_RM] = {OPERAND_RESULT, UNUSED, OPERAND_B, UNUSED},
    [LAYOUT_RVM] = {OPERAND_RESULT, OPERAND_A, OPERAND_B, UNUSED},
    [LAYOUT_RVMR] = {OPERAND_RESULT, OPERAND_A, OPERAND_B, UNUSED},
    [LAYOUT_RMV] = {OPERAND_RESULT, OPERAND_A, OPERAND_B, UNUSED},
    [LAYOUT_VM] = {UNUSED, OPERAND_RESULT, OPERAND_B, UNUSED},
    [LAYOUT_MR] = {OPERAND_A, UNUSED, OPERAND_RESULT, UNUSED},
    [LAYOUT_STORE] = {OPERAND_A, UNUSED, OPERAND_B, UNUSED},
    [LAYOUT_COMPARE] = {OPERAND_A, UNUSED, OPERAND_B, UNUSED},
    [LAYOUT_UPDATE] = {OPERAND_A, UNUSED, OPERAND_B, UNUSED},
    [LAYOUT_UPDATE_M] = {UNUSED, UNUSED, OPERAND_A, UNUSED},
    [LAYOUT_ADDEND_A] = {OPERAND_A, OPERAND_C, OPERAND_B, UNUSED},
    [LAYOUT_ADDEND_B] = {OPERAND_A, OPERAND_C, OPERAND_B, UNUSED},
    [LAYOUT_ADDEND_C] = {OPERAND_A, OPERAND_C, OPERAND_B, UNUSED},
};

bool x86_exchange(MachineInstruction *instruction, Operand first, Operand second)
{
    const FormInfo *form = form_of(instruction);
    if (instruction->mode != MODE_REGISTER && (first == OPERAND_B || second == OPERAND_B))
        return false;
    if (form->layout >= LAYOUT_ADDEND_A) {
        Operand addend = (Operand)(OPERAND_A + form->layout - LAYOUT_ADDEND_A);
        Operand moved = addend == first ? second : addend == second ? first : addend;
        instruction->form = (uint16_t)(instruction->form + FORMS_IN_FAMILY * ((int)moved - (int)addend));
    } else if (instruction->form == X86_CMOV && first != OPERAND_C && second != OPERAND_C) {
        instruction->condition = negated(instruction->condition);
    } else if (!(form->flags & FORM_COMMUTES) || first == OPERAND_C || second == OPERAND_C) {
        return false;
    }
    Register kept = instruction->operands[first];
    instruction->operands[first] = instruction->operands[second];
    instruction->operands[second] = kept;
    return true;
}

static bool is_in(Register operand, RegisterSet set)
{
    return (uint32_t)operand < FIRST_VIRTUAL && (set & ONLY(operand));
}

static bool is_of_class(Register operand, OperandClass class)
{
    static const RegisterSet members[] = {
        [CLASS_NO] = ONLY(NO_REGISTER),  [CLASS_R] = GENERAL_REGISTERS,   [CLASS_R8] = GENERAL_REGISTERS,
        [CLASS_R16] = GENERAL_REGISTERS, [CLASS_R32] = GENERAL_REGISTERS, [CLASS_R64] = GENERAL_REGISTERS,
        [CLASS_V] = VECTOR_REGISTERS,    [CLASS_X] = VECTOR_REGISTERS,
    };
    return is_in(operand, members[class]);
}

static bool fits_8_bits(int64_t number)
{
    return number >= INT8_MIN && number <= INT8_MAX;
}

static bool is_legal_b(const MachineInstruction *instruction, const FormInfo *form)
{
    if (instruction->mode == MODE_REGISTER)
        return is_of_class(instruction->b, form->b) && !instruction->index;
    if (form->access == ACCESS_NEVER && form->b != CLASS_MEMORY)
        return false;
    if (instruction->mode != MODE_MEMORY)
        return !instruction->b && !instruction->index;
    int scale = instruction->scale;
    return is_in(instruction->b, GENERAL_REGISTERS) &&
           (!instruction->index || (is_in(instruction->index, GENERAL_REGISTERS & ~ONLY(RSP)) &&
                                    (scale == 1 || scale == 2 || scale == 4 || scale == 8)));
}

static bool is_legal_immediate(const MachineInstruction *instruction, ImmediateKind kind)
{
    int64_t immediate = instruction->immediate;
    switch (kind) {
    case IMMEDIATE_NONE: return immediate == 0;
    case IMMEDIATE_BYTE: return immediate >= 0 && immediate <= UINT8_MAX;
    case IMMEDIATE_SIGNED_BYTE: return fits_8_bits(immediate);
    case IMMEDIATE_WHOLE: return instruction->size == 8 || (immediate >= 0 && immediate <= UINT32_MAX);
    default: return fits_32_bits(immediate);
    }
}

static bool is_legal(const MachineInstruction *instruction, const FormInfo *form)
{
    int size = instruction->size;
    return (form->sizes & size) && !(size & (size - 1)) && is_of_class(instruction->result, form->result) &&
           is_of_class(instruction->a, form->a) && is_legal_b(instruction, form) &&
           is_of_class(instruction->c, has_operand_c(form) ? CLASS_V : CLASS_NO) &&
           (!overwrites_a(form) || instruction->result == instruction->a) &&
           instruction->condition < (form->flags & FORM_CONDITIONAL ? ALWAYS : 1) &&
           is_legal_immediate(instruction, form->immediate);
}

int x86_immediate_bytes(const MachineInstruction *instruction)
{
    const FormInfo *form = form_of(instruction);
    switch (form->immediate) {
    case IMMEDIATE_NONE: return form->layout == LAYOUT_RVMR;
    case IMMEDIATE_WORD: return 4;
    case IMMEDIATE_SHRINKS: return fits_8_bits(instruction->immediate) ? 1 : 4;
    case IMMEDIATE_WHOLE: return instruction->size;
    default: return 1;
    }
}

/* The number that a register has in its bank, or `absent`. */
static int number_in(const MachineInstruction *instruction, int operand, int absent)
{
    return operand == UNUSED || !instruction->operands[operand] ? absent : (instruction->operands[operand] - RAX) & 15;
}

static uint8_t *put_number(uint8_t *at, int64_t number, int bytes)
{
    /* Copying it whole is quicker than counting. */
    memcpy(at, &number, sizeof number);
    return at + bytes;
}

/* `high` holds the fourth bits of the register, index and base fields. */
static uint8_t *put_prefixes(uint8_t *at, const MachineInstruction *instruction, const FormInfo *form, int high)
{
    int prefix = form->encoding & PF2, map = (form->encoding & M0F3A) / M0F;
    int wide = instruction->size == 8 || (form->encoding & W1);
    if (form->encoding & VEX) {
        int tail = (15 - number_in(instruction, layout_fields[form->layout].vex, 0)) << 3 |
                   (instruction->size == 32) << 2 | prefix;
        if (map == 1 && !wide && !(high & 3))
            return put_number(at, 0xC5 | ((high ^ 4) << 5 | tail) << 8, 2);
        return put_number(at, 0xC4 | ((high ^ 7) << 5 | map) << 8 | (wide << 7 | tail) << 16, 3);
    }
    if (prefix == P66)
        *at++ = 0x66;
    /* Without the prefix, byte registers 4 to 7 are ah to bh. */
    if (wide || high || (form->a == CLASS_R8 && instruction->a >= RSP))
        *at++ = (uint8_t)(0x40 | wide << 3 | high);
    if (map)
        *at++ = 0x0F;
    return at;
}

static uint8_t *put_operands(uint8_t *at, const MachineInstruction *instruction, int reg, int rm)
{
    enum { HAS_INDEX_BYTE = 4, NO_INDEX = 4, NEEDS_DISPLACEMENT = 5 };
    int32_t displacement = instruction->displacement;
    if (instruction->mode == MODE_REGISTER)
        return put_number(at, 0xC0 | reg << 3 | rm, 1);
    if (instruction->mode != MODE_MEMORY)
        return put_number(put_number(at, reg << 3 | NEEDS_DISPLACEMENT, 1), displacement, 4);

    int length = !displacement && rm != NEEDS_DISPLACEMENT ? 0 : fits_8_bits(displacement) ? 1 : 2;
    bool indexed = instruction->index || rm == HAS_INDEX_BYTE;
    *at++ = (uint8_t)(length << 6 | reg << 3 | (indexed ? HAS_INDEX_BYTE : rm));
    if (indexed) {
        int shift = instruction->index ? __builtin_ctz(instruction->scale) : 0;
        *at++ = (uint8_t)(shift << 6 | (number_in(instruction, OPERAND_INDEX, NO_INDEX) & 7) << 3 | rm);
    }
    return put_number(at, displacement, length == 2 ? 4 : length);
}

int x86_encode(const MachineInstruction *instruction, uint8_t *bytes)
{
    const FormInfo *form = form_of(instruction);
    if (!is_legal(instruction, form))
        return 0;
    Fields fields = layout_fields[form->layout];
    int reg = number_in(instruction, fields.reg, form->encoding >> DIGIT_SHIFT);
    int rm = number_in(instruction, fields.rm, 0);
    int in_opcode = number_in(instruction, fields.opcode, 0);
    int high = (reg >> 3) << 2 | (number_in(instruction, OPERAND_INDEX, 0) >> 3) << 1 | (rm | in_opcode) >> 3;
    int immediate_bytes = x86_immediate_bytes(instruction);
    int shrunk = form->immediate == IMMEDIATE_SHRINKS && immediate_bytes == 1 ? 2 : 0;

    uint8_t *at = put_prefixes(bytes, instruction, form, high);
    *at++ = (uint8_t)(form->opcode + instruction->condition + (in_opcode & 7) + shrunk);
    if (fields.rm != UNUSED)
        at = put_operands(at, instruction, reg & 7, rm & 7);
    int64_t immediate =
        form->layout == LAYOUT_RVMR ? number_in(instruction, OPERAND_C, 0) << 4 : instruction->immediate;
    return (int)(put_number(at, immediate, immediate_bytes) - bytes);
}

void x86_pad(uint8_t *bytes, int count)
{
    /* By length. The zeros at their ends are displacements. */
    static const uint8_t no_operations[][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0F, 0x1F, 0x00},
        {0x0F, 0x1F, 0x40},
        {0x0F, 0x1F, 0x44},
        {0x66, 0x0F, 0x1F, 0x44},
        {0x0F, 0x1F, 0x80},
        {0x0F, 0x1F, 0x84},
    };
    for (int length; count > 0; count -= length, bytes += length) {
        length = (int)min64(count, COUNT_OF(no_operations));
        memcpy(bytes, no_operations[length - 1], (size_t)length);
    }
}
