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

static Register select_lane_index(Selector *selector, LoopType type)
{
    static const int32_t words[] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const int64_t wide_words[] = {0, 1, 2, 3};
    if (type.lanes == 1)
        return x86_constant(selector, type, 0);
    return x86_pooled(selector, is_wide(type) ? (const void *)wide_words : words, bytes_of(type));
}

static Register select_function_address(Selector *selector, int number)
{
    const LoopFunction *function = &selector->module->functions.at[number];
    return function->code ? x86_leaf(selector, LEAF_FUNCTION, number)
                          : x86_constant(selector, ADDRESS_TYPE, (int64_t)(uintptr_t)function->external);
}

static void pass_argument(Selector *selector, Register value, Register physical)
{
    x86_append(selector, (MachineInstruction){X86_ARGUMENT, .a = value, .immediate = physical});
}

/* The routine may lie more than 32 bits away, so its address is in the pool. */
static Register call_routine(Selector *selector, Routine routine, LoopType result)
{
    int32_t offset = x86_pool_entry(selector->pool, (const void *)&routine, sizeof routine)->offset;
    return x86_define(selector, bank_of(result), bytes_of(result),
                      (MachineInstruction){X86_CALL_INDIRECT, 4, MODE_POOL, .displacement = offset});
}

/* The first of the instructions with this opcode that stand right before `end`. */
static Ref start_of_run(const Selector *selector, Ref end, LoopOpcode opcode)
{
    while (end > 1 && selector->function->code[end - 1].opcode == opcode)
        end--;
    return end;
}

static Register select_call(Selector *selector, Ref call)
{
    const Instruction *code = selector->function->code;
    Ref first = start_of_run(selector, call, LOOP_ARGUMENT);
    assert(call - first <= COUNT_OF(argument_registers));
    for (Ref argument = first; argument < call; argument++)
        pass_argument(selector, selector->registers[code[argument].a], argument_registers[argument - first]);
    return x86_define(selector, BANK_GENERAL, 8, (MachineInstruction){X86_CALL, 4, .immediate = code[call].immediate});
}

static Register select_libm(Selector *selector, const Instruction *instruction)
{
    LoopType type = instruction->type;
    Lanes results = {type};
    for (int i = 0; i < type.lanes; i++) {
        Register first = x86_extract(selector, type, selector->registers[instruction->a], i);
        if (instruction->b)
            pass_argument(selector, x86_extract(selector, type, selector->registers[instruction->b], i), XMM0 + 1);
        pass_argument(selector, first, XMM0);
        Routine routine = libm_routines[instruction->immediate][is_wide(type)];
        x86_add_lane(selector, &results, call_routine(selector, routine, loop_type(type.kind, 1)));
    }
    return x86_join_lanes(selector, &results);
}

/* In the bank that goes with its type, which a scalar mask need not be. */
static Register settled(Selector *selector, Ref value)
{
    LoopType type = selector->function->code[value].type;
    return x86_in_bank(selector, bank_of(type), type, selector->registers[value]);
}

static Register select_choice(Selector *selector, const Instruction *instruction)
{
    Register on_true = settled(selector, instruction->b);
    Register on_false = settled(selector, instruction->c);
    if (bank_of(instruction->type) == BANK_VECTOR)
        return x86_blend(selector, instruction->type, selector->registers[instruction->a], on_true, on_false);
    return x86_choose(selector, x86_mask_flags(selector, instruction->a), instruction->type, on_true, on_false);
}

static void begin_scope(Selector *selector, Ref start)
{
    const Instruction *code = selector->function->code;
    MachineFunction *machine = selector->machine;
    SelectedScope open = {machine->scopes.count, start_of_run(selector, start, LOOP_PHI), start, selector->loop};
    bool is_loop = code[start].opcode == LOOP_LOOP;
    Condition condition = is_loop ? ALWAYS : x86_mask_flags(selector, code[start].a);

    MachineScope scope = {
        .first = machine->code.count, .is_loop = is_loop, .is_rare = !is_loop && code[start].immediate};
    for (Ref phi = open.first_phi; phi < start; phi++) {
        LoopType type = code[phi].type;
        selector->registers[phi] = x86_define(selector, bank_of(type), bytes_of(type),
                                              (MachineInstruction){X86_PHI, .a = selector->registers[phi]});
        selector->yielded[phi] = selector->registers[phi];
    }
    scope.start = machine->code.count;
    x86_append(selector,
               (MachineInstruction){is_loop ? X86_LOOP : X86_IF, .condition = condition, .immediate = open.number});
    PUSH(machine->arena, machine->scopes, scope);
    PUSH(machine->arena, selector->open, open);
    if (is_loop)
        selector->loop = start;
}

/* An EXIT or END, after its yields. Until the scope's own YIELDs are met, each phi yields itself. */
static void leave_scope(Selector *selector, MachineForm form, Condition condition)
{
    const SelectedScope *open = &selector->open.at[selector->open.count - 1];
    for (Ref phi = open->first_phi; phi < open->start; phi++)
        x86_append(selector,
                   (MachineInstruction){X86_YIELD, .a = selector->yielded[phi], .immediate = selector->registers[phi]});
    x86_append(selector, (MachineInstruction){form, .condition = condition, .immediate = open->number});
}

static void end_scope(Selector *selector, Ref condition)
{
    leave_scope(selector, X86_END, condition ? x86_mask_flags(selector, condition) : ALWAYS);
    const SelectedScope *open = &selector->open.at[--selector->open.count];
    selector->machine->scopes.at[open->number].end = selector->machine->code.count - 1;
    selector->loop = open->enclosing_loop;
}

static void select_effect(Selector *selector, Ref ref)
{
    const Instruction *instruction = &selector->function->code[ref];
    switch (instruction->opcode) {
    case LOOP_LOOP:
    case LOOP_IF: begin_scope(selector, ref); break;
    case LOOP_EXIT_UNLESS: leave_scope(selector, X86_EXIT, negated(x86_mask_flags(selector, instruction->a))); break;
    case LOOP_YIELD: selector->yielded[instruction->a] = settled(selector, instruction->b); break;
    case LOOP_END: end_scope(selector, instruction->a); break;
    case LOOP_ARGUMENT: break;
    case LOOP_RETURN:
        x86_append(selector, (MachineInstruction){X86_RETURN, .a = selector->registers[instruction->a]});
        break;
    case LOOP_MARK: x86_append(selector, (MachineInstruction){X86_MARK, .immediate = instruction->immediate}); break;
    default: assert(!"every opcode is selected");
    }
}

static Register select_instruction(Selector *selector, Ref ref)
{
    const Instruction *code = selector->function->code, *instruction = &code[ref];
    LoopOpcode opcode = instruction->opcode;
    LoopType type = instruction->type;
    int64_t immediate = instruction->immediate;
    Register a = selector->registers[instruction->a], b = selector->registers[instruction->b];
    switch (opcode) {
    case LOOP_CONSTANT: return x86_constant(selector, type, lane_is_mask(type.kind) ? -immediate : immediate);
    case LOOP_LANE_INDEX: return select_lane_index(selector, type);
    case LOOP_PARAMETER:
        return x86_define(selector, BANK_GENERAL, 8,
                          (MachineInstruction){X86_PARAMETER, .immediate = argument_registers[immediate]});
    case LOOP_DATA: return x86_constant(selector, type, (int64_t)(uintptr_t)selector->module->data.at[immediate].at);
    case LOOP_FUNCTION: return select_function_address(selector, (int)immediate);
    case LOOP_STACK: return x86_stack(selector, immediate);
    case LOOP_MULTIPLY_ADD:
    case LOOP_MULTIPLY_SUBTRACT:
    case LOOP_NEGATED_MULTIPLY_ADD:
    case LOOP_SQUARE_ROOT:
    case LOOP_ROUND: return x86_float_operation(selector, instruction);
    case LOOP_LIBM: return select_libm(selector, instruction);
    case LOOP_SELECT: return select_choice(selector, instruction);
    case LOOP_ANY:
        return x86_flags_to_integer(selector, x86_any_flags(selector, code[instruction->a].type, a), type, -1);
    case LOOP_CONVERT:
    case LOOP_EXTEND_UNSIGNED:
    case LOOP_BITCAST:
    case LOOP_TO_HALF:
    case LOOP_FROM_HALF: return x86_conversion(selector, instruction);
    case LOOP_SPLAT: return x86_splat(selector, type, a);
    case LOOP_EXTRACT: return x86_extract(selector, code[instruction->a].type, a, (int)immediate);
    case LOOP_SWAP_LANES: return x86_swap_lanes(selector, type, a, (int)immediate);
    case LOOP_INTERLEAVE_LOW:
    case LOOP_INTERLEAVE_HIGH:
        return x86_interleave(selector, type, a, b, (int)immediate, opcode == LOOP_INTERLEAVE_HIGH);
    case LOOP_STORE: return x86_memory_operation(selector, instruction);
    case LOOP_PHI: return settled(selector, instruction->a); /* until begin_scope defines it */
    case LOOP_RESULT:
        return x86_define(selector, bank_of(type), bytes_of(type), (MachineInstruction){X86_RESULT, .immediate = a});
    case LOOP_CALL: return select_call(selector, ref);
    default: break;
    }
    unsigned flags = loop_opcode_flags(opcode);
    if (flags & OPCODE_READS)
        return x86_memory_operation(selector, instruction);
    if (flags & OPCODE_COMPARES)
        return x86_compare(selector, opcode, code[instruction->a].type, a, b);
    if (flags & OPCODE_PURE)
        return x86_binary(selector, opcode, type, a, b);
    select_effect(selector, ref);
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

    Selector selector = {machine,
                         module,
                         source,
                         pool,
                         NEW_ARRAY(arena, Register, source->count),
                         NEW_ARRAY(arena, Register, source->count)};
    for (Ref ref = 1; ref < source->count; ref++)
        selector.registers[ref] = select_instruction(&selector, ref);
    machine->scopes.at[0].end = machine->code.count;
    return machine;
}
