/* Writes an allocated function's bytes: its frame, its instructions and the jumps between them. */
#include <string.h>

#include "target/x86/machine.h"

enum {
    FUNCTION_ALIGNMENT = 32,
    /* A frame is touched at steps of under a page, so that it cannot leap the stack's guard. */
    PROBE_STEP = 4096 - 2 * VECTOR_BYTES,
    SHORT_JUMP_BYTES = 2,
};

typedef struct {
    int32_t end, label;
} LongJump;

typedef struct {
    const MachineFunction *function;
    ObjectCode *object;
    int number;
    int32_t *labels; /* -1 until placed */
    VECTOR(LongJump) jumps;
    /* Where the frame keeps the stack pointer that it was aligned from, since no register is spent on that; or -1. */
    int32_t link;
} Emitter;

static int32_t here(const Emitter *emitter)
{
    return (int32_t)emitter->object->code.size;
}

static void patch(Emitter *emitter, int32_t position, int32_t number)
{
    memcpy(emitter->object->code.at + position, &number, sizeof number);
}

static void put(Emitter *emitter, const MachineInstruction *instruction)
{
    Text *code = &emitter->object->code;
    int length = x86_encode(instruction, (uint8_t *)text_extend(code, X86_ENCODING_ROOM));
    assert(length > 0 && "selection and allocation make only legal instructions");
    code->size -= (size_t)(X86_ENCODING_ROOM - length);
}

/* Leaves the 32 bits at `position` for the linker to add the target's start to. */
static void relocate(Emitter *emitter, int32_t position, int32_t function, int32_t offset)
{
    patch(emitter, position, offset - here(emitter));
    PUSH(emitter->object->code.arena, emitter->object->relocations, (Relocation){position, function});
}

static void align(Emitter *emitter, int alignment)
{
    int padding = -here(emitter) & (alignment - 1);
    x86_pad((uint8_t *)text_extend(&emitter->object->code, (size_t)padding), padding);
}

static void mark(Emitter *emitter, int64_t number)
{
    ObjectCode *object = emitter->object;
    if (object->marks.count && object->marks.at[object->marks.count - 1].start == here(emitter))
        object->marks.count--;
    const CodeMark *last = object->marks.count ? &object->marks.at[object->marks.count - 1] : NULL;
    if (!last || last->function != emitter->number || last->mark != number)
        PUSH(object->code.arena, object->marks, (CodeMark){here(emitter), emitter->number, number});
}

/* `target` is -1 if it is not placed yet. Only backward jumps are made short. */
static void jump(Emitter *emitter, MachineInstruction instruction, int32_t target)
{
    int32_t label = (int32_t)instruction.immediate;
    instruction.immediate = target - (here(emitter) + SHORT_JUMP_BYTES);
    if (target >= 0 && instruction.immediate >= INT8_MIN) {
        instruction.form = instruction.form == X86_JMP ? X86_JMP_SHORT : X86_JCC_SHORT;
        put(emitter, &instruction);
        return;
    }
    put(emitter, &instruction);
    PUSH(emitter->function->arena, emitter->jumps, (LongJump){here(emitter), label});
}

static void put_on_stack_pointer(Emitter *emitter, MachineForm form, int64_t immediate)
{
    put(emitter, &(MachineInstruction){form, 8, .result = RSP, .a = RSP, .immediate = immediate});
}

static void put_prologue(Emitter *emitter)
{
    for (Register physical = RAX; physical <= R15; physical++) {
        if (emitter->function->used_registers & CALLEE_SAVED & ONLY(physical))
            put(emitter, &(MachineInstruction){X86_PUSH, 4, .a = physical});
    }
    if (emitter->link < 0)
        return;
    int64_t bytes = emitter->link + 8;
    put(emitter, &(MachineInstruction){X86_MOV, 8, .result = RAX, .b = RSP});
    if (bytes >= PROBE_STEP) {
        put(emitter, &(MachineInstruction){X86_MOV_WHOLE, 4, .result = R11, .immediate = bytes / PROBE_STEP});
        int32_t again = here(emitter);
        put_on_stack_pointer(emitter, X86_SUB_IMMEDIATE, PROBE_STEP);
        put(emitter, &(MachineInstruction){X86_STORE, 4, MODE_MEMORY, .a = RAX, .b = RSP});
        put(emitter, &(MachineInstruction){X86_SUB_IMMEDIATE, 4, .result = R11, .a = R11, .immediate = 1});
        jump(emitter, (MachineInstruction){X86_JCC, 4, .condition = IF_NOT_EQUAL}, again);
    }
    put_on_stack_pointer(emitter, X86_SUB_IMMEDIATE, bytes % PROBE_STEP);
    put_on_stack_pointer(emitter, X86_AND_IMMEDIATE, -VECTOR_BYTES);
    put(emitter, &(MachineInstruction){X86_STORE, 8, MODE_MEMORY, .a = RAX, .b = RSP, .displacement = emitter->link});
}

static void put_epilogue(Emitter *emitter)
{
    if (emitter->link >= 0)
        put(emitter,
            &(MachineInstruction){X86_MOV, 8, MODE_MEMORY, .result = RSP, .b = RSP, .displacement = emitter->link});
    for (Register physical = R15; physical >= RAX; physical--) {
        if (emitter->function->used_registers & CALLEE_SAVED & ONLY(physical))
            put(emitter, &(MachineInstruction){X86_POP, 4, .result = physical});
    }
    if (emitter->function->uses_upper_halves)
        put(emitter, &(MachineInstruction){X86_VZEROUPPER, HALF_VECTOR_BYTES});
    put(emitter, &(MachineInstruction){X86_RET, 4});
}

static void put_instruction(Emitter *emitter, const MachineInstruction *instruction)
{
    switch (instruction->form) {
    case X86_MARK: mark(emitter, instruction->immediate); break;
    case X86_RETURN: put_epilogue(emitter); break;
    case X86_JMP:
    case X86_JCC: jump(emitter, *instruction, emitter->labels[instruction->immediate]); break;
    case X86_LABEL:
        align(emitter, instruction->size);
        emitter->labels[instruction->immediate] = here(emitter);
        break;
    case X86_CALL:
        put(emitter, instruction);
        relocate(emitter, here(emitter) - 4, (int32_t)instruction->immediate, 0);
        break;
    default:
        put(emitter, instruction);
        if (instruction->mode == MODE_POOL)
            relocate(emitter, here(emitter) - x86_immediate_bytes(instruction) - 4, -1, instruction->displacement);
        else if (instruction->mode == MODE_FUNCTION)
            relocate(emitter, here(emitter) - 4, instruction->displacement, 0);
    }
}

int32_t x86_emit(const MachineFunction *function, int number, ObjectCode *object)
{
    Emitter emitter = {function, object, number, NEW_ARRAY(function->arena, int32_t, function->label_count)};
    emitter.link = function->frame_bytes || function->has_calls ? (int32_t)round_up(function->frame_bytes, 8) : -1;
    for (int i = 0; i < function->label_count; i++)
        emitter.labels[i] = -1;

    align(&emitter, FUNCTION_ALIGNMENT);
    int32_t start = here(&emitter);
    mark(&emitter, -1);
    put_prologue(&emitter);
    for (const MachineInstruction *instruction = function->allocated; instruction; instruction = instruction->next)
        put_instruction(&emitter, instruction);
    for (int i = 0; i < emitter.jumps.count; i++)
        patch(&emitter, emitter.jumps.at[i].end - 4,
              emitter.labels[emitter.jumps.at[i].label] - emitter.jumps.at[i].end);
    return start;
}

int32_t x86_emit_stub(void (*external)(void), int number, ConstantPool *pool, ObjectCode *object)
{
    Emitter emitter = {.object = object, .number = number};
    int32_t start = here(&emitter), offset = x86_pool_entry(pool, (const void *)&external, sizeof external)->offset;
    mark(&emitter, -1);
    put_instruction(&emitter, &(MachineInstruction){X86_JMP_INDIRECT, 4, MODE_POOL, .displacement = offset});
    return start;
}
