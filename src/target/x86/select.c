/* Walks a function of the loop IR and selects its instructions; leaves, scopes and calls are done here. */
#include <math.h>

#include "target/x86/selector.h"

static const Register argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};

typedef void (*Routine)(void);

static const Routine libm_routines[][2] = {
    [LIBM_SIN] = {(Routine)sinf, (Routine)sin},
    [LIBM_COS] = {(Routine)cosf, (Routine)cos},
    [LIBM_TAN] = {(Routine)tanf, (Routine)tan},
    [LIBM_FMOD] = {(Routine)fmodf, (Routine)fmod},
};

static Register select_lane_index(Selector *s, LoopType type)
{
    static const int32_t words[] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const int64_t wide_words[] = {0, 1, 2, 3};
    if (type.lanes == 1)
        return x86_constant(s, type, 0);
    return x86_pooled(s, is_wide(type) ? (const void *)wide_words : words, bytes_of(type));
}

static Register select_function_address(Selector *s, int number)
{
    const LoopFunction *function = &s->module->functions.at[number];
    return function->code ? x86_leaf(s, LEAF_FUNCTION, number)
                          : x86_constant(s, ADDRESS_TYPE, (int64_t)(uintptr_t)function->external);
}

static void pass_argument(Selector *s, Register value, Register physical)
{
    x86_append(s, (MachineInstruction){X86_ARGUMENT, .a = value, .immediate = physical});
}

/* The routine may lie more than 32 bits away, so its address is in the pool. */
static Register call_routine(Selector *s, Routine routine, LoopType result)
{
    int32_t offset = x86_pool_entry(s->pool, (const void *)&routine, sizeof routine)->offset;
    return x86_define(s, bank_of(result), bytes_of(result),
                      (MachineInstruction){X86_CALL_INDIRECT, 4, MODE_POOL, .displacement = offset});
}

/* The first of the instructions with this opcode that stand right before `end`. */
static Ref start_of_run(const Selector *s, Ref end, LoopOpcode opcode)
{
    while (end > 1 && s->function->code[end - 1].opcode == opcode)
        end--;
    return end;
}

static Register select_call(Selector *s, Ref call)
{
    const Instruction *code = s->function->code;
    Ref first = start_of_run(s, call, LOOP_ARGUMENT);
    assert(call - first <= COUNT_OF(argument_registers));
    for (Ref argument = first; argument < call; argument++)
        pass_argument(s, s->registers[code[argument].a], argument_registers[argument - first]);
    return x86_define(s, BANK_GENERAL, 8, (MachineInstruction){X86_CALL, 4, .immediate = code[call].immediate});
}

static Register select_libm(Selector *s, const Instruction *instruction)
{
    LoopType type = instruction->type;
    Lanes results = {type};
    for (int i = 0; i < type.lanes; i++) {
        Register first = x86_extract(s, type, s->registers[instruction->a], i);
        if (instruction->b)
            pass_argument(s, x86_extract(s, type, s->registers[instruction->b], i), XMM0 + 1);
        pass_argument(s, first, XMM0);
        Routine routine = libm_routines[instruction->immediate][is_wide(type)];
        x86_add_lane(s, &results, call_routine(s, routine, loop_type(type.kind, 1)));
    }
    return x86_join_lanes(s, &results);
}

/* In the bank that goes with its type, which a scalar mask need not be. */
static Register settled(Selector *s, Ref value)
{
    LoopType type = s->function->code[value].type;
    return x86_in_bank(s, bank_of(type), type, s->registers[value]);
}

static Register select_choice(Selector *s, const Instruction *instruction)
{
    Register on_true = settled(s, instruction->b);
    Register on_false = settled(s, instruction->c);
    if (bank_of(instruction->type) == BANK_VECTOR)
        return x86_blend(s, instruction->type, s->registers[instruction->a], on_true, on_false);
    return x86_choose(s, x86_mask_flags(s, instruction->a), instruction->type, on_true, on_false);
}

static void begin_scope(Selector *s, Ref start)
{
    const Instruction *code = s->function->code;
    MachineFunction *machine = s->machine;
    SelectedScope open = {machine->scopes.count, start_of_run(s, start, LOOP_PHI), start, s->loop};
    bool is_loop = code[start].opcode == LOOP_LOOP;
    Condition condition = is_loop ? ALWAYS : x86_mask_flags(s, code[start].a);

    MachineScope scope = {
        .first = machine->code.count, .is_loop = is_loop, .is_rare = !is_loop && code[start].immediate};
    for (Ref phi = open.first_phi; phi < start; phi++) {
        LoopType type = code[phi].type;
        s->registers[phi] =
            x86_define(s, bank_of(type), bytes_of(type), (MachineInstruction){X86_PHI, .a = s->registers[phi]});
        s->yielded[phi] = s->registers[phi];
    }
    scope.start = machine->code.count;
    x86_append(s, (MachineInstruction){is_loop ? X86_LOOP : X86_IF, .condition = condition, .immediate = open.number});
    PUSH(machine->arena, machine->scopes, scope);
    PUSH(machine->arena, s->open, open);
    if (is_loop)
        s->loop = start;
}

/* An EXIT or END, after its yields. Until the scope's own YIELDs are met, each phi yields itself. */
static void leave_scope(Selector *s, MachineForm form, Condition condition)
{
    const SelectedScope *open = &s->open.at[s->open.count - 1];
    for (Ref phi = open->first_phi; phi < open->start; phi++)
        x86_append(s, (MachineInstruction){X86_YIELD, .a = s->yielded[phi], .immediate = s->registers[phi]});
    x86_append(s, (MachineInstruction){form, .condition = condition, .immediate = open->number});
}

static void end_scope(Selector *s, Ref condition)
{
    leave_scope(s, X86_END, condition ? x86_mask_flags(s, condition) : ALWAYS);
    const SelectedScope *open = &s->open.at[--s->open.count];
    s->machine->scopes.at[open->number].end = s->machine->code.count - 1;
    s->loop = open->enclosing_loop;
}

static void select_effect(Selector *s, Ref ref)
{
    const Instruction *instruction = &s->function->code[ref];
    switch (instruction->opcode) {
    case LOOP_LOOP:
    case LOOP_IF: begin_scope(s, ref); break;
    case LOOP_EXIT_UNLESS: leave_scope(s, X86_EXIT, negated(x86_mask_flags(s, instruction->a))); break;
    case LOOP_YIELD: s->yielded[instruction->a] = settled(s, instruction->b); break;
    case LOOP_END: end_scope(s, instruction->a); break;
    case LOOP_ARGUMENT: break;
    case LOOP_RETURN: x86_append(s, (MachineInstruction){X86_RETURN, .a = s->registers[instruction->a]}); break;
    case LOOP_MARK: x86_append(s, (MachineInstruction){X86_MARK, .immediate = instruction->immediate}); break;
    default: assert(!"every opcode is selected");
    }
}

static Register select_instruction(Selector *s, Ref ref)
{
    const Instruction *code = s->function->code, *instruction = &code[ref];
    LoopOpcode opcode = instruction->opcode;
    LoopType type = instruction->type;
    int64_t immediate = instruction->immediate;
    Register a = s->registers[instruction->a], b = s->registers[instruction->b];
    switch (opcode) {
    case LOOP_CONSTANT: return x86_constant(s, type, lane_is_mask(type.kind) ? -immediate : immediate);
    case LOOP_LANE_INDEX: return select_lane_index(s, type);
    case LOOP_PARAMETER:
        return x86_define(s, BANK_GENERAL, 8,
                          (MachineInstruction){X86_PARAMETER, .immediate = argument_registers[immediate]});
    case LOOP_DATA: return x86_constant(s, type, (int64_t)(uintptr_t)s->module->data.at[immediate].at);
    case LOOP_FUNCTION: return select_function_address(s, (int)immediate);
    case LOOP_STACK: return x86_stack(s, immediate);
    case LOOP_MULTIPLY_ADD:
    case LOOP_MULTIPLY_SUBTRACT:
    case LOOP_NEGATED_MULTIPLY_ADD:
    case LOOP_SQUARE_ROOT:
    case LOOP_ROUND: return x86_float_operation(s, instruction);
    case LOOP_LIBM: return select_libm(s, instruction);
    case LOOP_SELECT: return select_choice(s, instruction);
    case LOOP_ANY: return x86_flags_to_integer(s, x86_any_flags(s, code[instruction->a].type, a), type, -1);
    case LOOP_CONVERT:
    case LOOP_EXTEND_UNSIGNED:
    case LOOP_BITCAST:
    case LOOP_TO_HALF:
    case LOOP_FROM_HALF: return x86_conversion(s, instruction);
    case LOOP_SPLAT: return x86_splat(s, type, a);
    case LOOP_EXTRACT: return x86_extract(s, code[instruction->a].type, a, (int)immediate);
    case LOOP_SWAP_LANES: return x86_swap_lanes(s, type, a, (int)immediate);
    case LOOP_INTERLEAVE_LOW:
    case LOOP_INTERLEAVE_HIGH: return x86_interleave(s, type, a, b, (int)immediate, opcode == LOOP_INTERLEAVE_HIGH);
    case LOOP_STORE: return x86_memory_operation(s, instruction);
    case LOOP_PHI: return settled(s, instruction->a); /* until begin_scope defines it */
    case LOOP_RESULT:
        return x86_define(s, bank_of(type), bytes_of(type), (MachineInstruction){X86_RESULT, .immediate = a});
    case LOOP_CALL: return select_call(s, ref);
    default: break;
    }
    unsigned flags = loop_opcode_flags(opcode);
    if (flags & OPCODE_READS)
        return x86_memory_operation(s, instruction);
    if (flags & OPCODE_COMPARES)
        return x86_compare(s, opcode, code[instruction->a].type, a, b);
    if (flags & OPCODE_PURE)
        return x86_binary(s, opcode, type, a, b);
    select_effect(s, ref);
    return NO_REGISTER;
}

MachineFunction *x86_select(Arena *arena, const LoopModule *module, int function, ConstantPool *pool)
{
    const LoopFunction *source = &module->functions.at[function];
    MachineFunction *machine = NEW(arena, MachineFunction);
    machine->arena = arena;
    int expected = source->count + source->count / 2 + FIRST_VIRTUAL;
    RESERVE(arena, machine->code, expected);
    RESERVE(arena, machine->registers, expected);
    while (machine->registers.count < FIRST_VIRTUAL)
        PUSH(arena, machine->registers, (VirtualRegister){0});
    PUSH(arena, machine->scopes, (MachineScope){0});

    Selector s = {machine,
                  module,
                  source,
                  pool,
                  NEW_ARRAY(arena, Register, source->count),
                  NEW_ARRAY(arena, Register, source->count)};
    for (Ref ref = 1; ref < source->count; ref++)
        s.registers[ref] = select_instruction(&s, ref);
    machine->scopes.at[0].end = machine->code.count;
    return machine;
}
