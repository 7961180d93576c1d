/* Every form of the assembler against objdump, and the operands that it must refuse. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixture/fixture.h"
#include "support/text.h"
#include "target/x86/assembler.h"

enum { SAMPLES = 24 };

static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                         "s", "ns", "p", "np", "l", "ge", "le", "g"};

/* The operands of each layout, as they are written. */
static const char *const written_order[] = {
    [LAYOUT_BARE] = "",      [LAYOUT_OPCODE_RESULT] = "r", [LAYOUT_OPCODE_A] = "a",   [LAYOUT_RM] = "rb",
    [LAYOUT_RVM] = "rab",    [LAYOUT_RVMR] = "rabc",       [LAYOUT_RMV] = "rba",      [LAYOUT_VM] = "rb",
    [LAYOUT_MR] = "ra",      [LAYOUT_STORE] = "ba",        [LAYOUT_COMPARE] = "ab",   [LAYOUT_UPDATE] = "ab",
    [LAYOUT_UPDATE_M] = "a", [LAYOUT_ADDEND_A] = "acb",    [LAYOUT_ADDEND_B] = "acb", [LAYOUT_ADDEND_C] = "acb",
};

static Register random_register(Random *random, OperandClass class)
{
    return class == CLASS_NO ? NO_REGISTER : (class >= CLASS_V ? XMM0 : RAX) + (Register)random_between(random, 0, 15);
}

static int64_t random_immediate(Random *random, ImmediateKind kind, int size)
{
    int64_t small = random_between(random, -130, 130), word = (int32_t)random_bits(random);
    switch (kind) {
    case IMMEDIATE_NONE: return 0;
    /* From 32 on, objdump gives the predicates of vcmp no names. */
    case IMMEDIATE_BYTE: return random_between(random, 32, UINT8_MAX);
    case IMMEDIATE_SIGNED_BYTE: return (int8_t)small;
    case IMMEDIATE_WHOLE: return size == 8 ? (int64_t)random_bits(random) : (int64_t)(uint32_t)word;
    default: return word & 1 ? small : word;
    }
}

static MachineInstruction random_instruction(Random *random, MachineForm id, int size)
{
    const FormInfo *form = &x86_forms[id];
    MachineInstruction instruction = {id, (uint8_t)size, .immediate = random_immediate(random, form->immediate, size)};
    instruction.a = random_register(random, form->a);
    instruction.result = overwrites_a(form) ? instruction.a : random_register(random, form->result);
    instruction.c = random_register(random, has_operand_c(form) ? CLASS_V : CLASS_NO);
    instruction.condition = form->flags & FORM_CONDITIONAL ? (uint8_t)random_between(random, 0, 15) : 0;
    if (form->b != CLASS_MEMORY && (form->access == ACCESS_NEVER || random_bits(random) & 1)) {
        instruction.b = random_register(random, form->b);
        return instruction;
    }
    instruction.displacement = random_between(random, 0, 2) ? (int32_t)random_immediate(random, IMMEDIATE_WORD, 4) : 0;
    instruction.mode = random_between(random, 0, 5) ? MODE_MEMORY : MODE_POOL;
    if (instruction.mode == MODE_MEMORY) {
        Register index = random_register(random, CLASS_R);
        instruction.b = random_register(random, CLASS_R);
        instruction.index = index != RSP && random_bits(random) & 1 ? index : NO_REGISTER;
        instruction.scale = (uint8_t)(1 << random_between(random, 0, 3));
    }
    return instruction;
}

static void write_register(Text *text, Register physical, OperandClass class, int size)
{
    static const char *const words[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    static const char *const bytes[] = {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"};
    int number = physical - RAX, width = class == CLASS_R ? size : 1 << (class - CLASS_R8);
    if (class >= CLASS_V)
        text_format(text, "%cmm%d", class == CLASS_V && size == 32 ? 'y' : 'x', physical - XMM0);
    else if (number >= 8)
        text_format(text, "r%d%s", number, width == 8 ? "" : width == 4 ? "d" : width == 2 ? "w" : "b");
    else
        text_format(text, "%s%s", width == 8 ? "r" : width == 4 ? "e" : "", (width == 1 ? bytes : words)[number]);
}

static void write_memory(Text *text, const MachineInstruction *instruction)
{
    static const char *const widths[] = {"BYTE", "WORD", "DWORD", "QWORD", "XMMWORD", "YMMWORD"};
    int64_t displacement = instruction->displacement;
    if (access_bytes(instruction))
        text_format(text, "%s PTR ", widths[__builtin_ctz((unsigned)access_bytes(instruction))]);
    if (instruction->mode == MODE_POOL) {
        text_format(text, "[rip+0x%" PRIx64 "]", (uint64_t)displacement);
        return;
    }
    text_append(text, "[");
    write_register(text, instruction->b, CLASS_R64, 8);
    if (instruction->index) {
        text_append(text, "+");
        write_register(text, instruction->index, CLASS_R64, 8);
        text_format(text, "*%d", instruction->scale);
    }
    if (displacement || instruction->b == RBP || instruction->b == R13)
        text_format(text, "%c0x%llx", displacement < 0 ? '-' : '+', llabs(displacement));
    text_append(text, "]");
}

/* As objdump writes it in Intel's syntax. `end` is the address after it. */
static const char *written(Arena *arena, const MachineInstruction *instruction, size_t end)
{
    const FormInfo *form = form_of(instruction);
    Text text = {.arena = arena};
    text_append(&text, form->immediate == IMMEDIATE_WHOLE && instruction->size == 8 ? "movabs" : form->mnemonic);
    text_append(&text, form->flags & FORM_CONDITIONAL ? conditions[instruction->condition] : "");
    const char *separator = " ";
    for (const char *letter = written_order[form->layout]; *letter; letter++) {
        Operand operand = *letter == 'r' ? OPERAND_RESULT : (Operand)(OPERAND_A + *letter - 'a');
        const uint8_t classes[] = {form->result, form->a, form->b, form->a};
        if (classes[operand] == CLASS_NO)
            continue;
        text_append(&text, separator);
        separator = ",";
        if (operand == OPERAND_B && instruction->mode != MODE_REGISTER)
            write_memory(&text, instruction);
        else
            write_register(&text, instruction->operands[operand], classes[operand], instruction->size);
    }
    uint64_t immediate = (uint64_t)instruction->immediate;
    if (form->immediate != IMMEDIATE_NONE)
        text_format(&text, "%s0x%" PRIx64, separator,
                    form->layout == LAYOUT_BARE ? end + immediate
                    : instruction->size == 4    ? (uint32_t)immediate
                                                : immediate);
    return text_string(&text);
}

typedef VECTOR(const char *) Lines;

/* One line an instruction, without its address, its comment or repeated spaces. */
static Lines disassemble(Arena *arena, const Text *code)
{
    char path[] = "/tmp/tensel-assembler-XXXXXX", line[256];
    int file = mkstemp(path);
    assert_int_equal(write(file, code->at, code->size), code->size);
    close(file);
    const char *command =
        arena_format(arena, "objdump -D -z -b binary -m i386:x86-64 -M intel --no-show-raw-insn %s", path);
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): objdump is the oracle */
    Lines lines = {0};
    while (fgets(line, sizeof line, output)) {
        const char *at = strstr(line, ":\t");
        if (!at)
            continue;
        Text text = {.arena = arena};
        for (at += 2; !strchr("#\n", *at); at++) {
            if (*at != ' ' || !strchr(" #\n", at[1]))
                text_append_bytes(&text, at, 1);
        }
        PUSH(arena, lines, text_string(&text));
    }
    unlink(path);
    assert_int_equal(pclose(output), 0);
    return lines;
}

static void every_form_reads_back(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    Random random = {1};
    Text code = {.arena = arena};
    Lines expected = {0};
    for (MachineForm form = 0; form < X86_FORM_COUNT; form++) {
        for (int size = 4; size <= 32; size *= 2) {
            for (int i = 0; i < SAMPLES && (x86_forms[form].sizes & size); i++) {
                MachineInstruction instruction = random_instruction(&random, form, size);
                uint8_t bytes[X86_ENCODING_ROOM];
                text_append_bytes(&code, bytes, (size_t)x86_encode(&instruction, bytes));
                PUSH(arena, expected, written(arena, &instruction, code.size));
            }
        }
    }
    Lines actual = disassemble(arena, &code);
    for (int i = 0; i < min64(expected.count, actual.count); i++)
        assert_string_equal(actual.at[i], expected.at[i]);
    assert_int_equal(actual.count, expected.count);
}

static void padding_does_nothing(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    Text code = {.arena = arena};
    for (int count = 1; count < 32; count++)
        x86_pad((uint8_t *)text_extend(&code, (size_t)count), count);
    Lines lines = disassemble(arena, &code);
    assert_int_equal(lines.count, 8 * 1 + 8 * 2 + 8 * 3 + 7 * 4);
    for (int i = 0; i < lines.count; i++)
        assert_true(strncmp(lines.at[i], "nop", 3) == 0 || strcmp(lines.at[i], "xchg ax,ax") == 0);
}

static void illegal_operands_are_refused(void **state)
{
    (void)state;
    static const MachineInstruction illegal[] = {
        {X86_ADD, 8, .result = RAX, .a = RCX, .b = RDX},
        {X86_ADD, 8, .result = RAX, .a = RAX, .b = XMM0},
        {X86_ADD, 8, .result = RAX, .a = RAX},
        {X86_ADD, 8, .result = RAX, .a = RAX, .b = FIRST_VIRTUAL},
        {X86_ADD, 8, .result = RAX, .a = RAX, .b = RCX, .c = RDX},
        {X86_ADD, 8, .result = RAX, .a = RAX, .b = RCX, .immediate = 1},
        {X86_ADD, 8, .condition = IF_EQUAL, .result = RAX, .a = RAX, .b = RCX},
        {X86_ADD, 16, .result = RAX, .a = RAX, .b = RCX},
        {X86_ADD_IMMEDIATE, 8, .result = RAX, .a = RAX, .immediate = (int64_t)1 << 31},
        {X86_MOV, 8, MODE_MEMORY, 1, .result = RAX, .b = RCX, .index = RSP},
        {X86_MOV, 8, MODE_MEMORY, 3, .result = RAX, .b = RCX, .index = RDX},
        {X86_MOV, 8, MODE_MEMORY, .result = RAX, .b = XMM0},
        {X86_MOV, 8, MODE_POOL, .result = RAX, .b = RCX},
        {X86_MOV_WHOLE, 4, .result = RAX, .immediate = (int64_t)1 << 32},
        {X86_LEA, 8, .result = RAX, .b = RCX},
        {X86_VPSLLD, 32, MODE_MEMORY, .result = XMM0, .b = RAX, .immediate = 1},
        {X86_VPSLLD, 32, .result = XMM0, .b = XMM0, .immediate = 256},
        {X86_VPERMPD, 16, .result = XMM0, .b = XMM0},
        {X86_VBLENDVPS, 32, .result = XMM0, .a = XMM0, .b = XMM0},
        {X86_JMP_SHORT, 4, .immediate = 128},
        {X86_JCC, 4, .condition = ALWAYS},
        {X86_PHI, 4},
    };
    uint8_t bytes[X86_ENCODING_ROOM];
    for (int i = 0; i < COUNT_OF(illegal); i++) {
        if (x86_encode(&illegal[i], bytes) != 0)
            fail_msg("instruction %d was encoded", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(every_form_reads_back), CONTEXT_TEST(padding_does_nothing),
                                       cmocka_unit_test(illegal_operands_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
