/* Gives each instruction its registers. allocator.h describes the method. */
#include "target/x86/allocator.h"

static bool can_read_from_memory(const RegisterAllocator *allocator, const MachineInstruction *instruction,
                                 Register value)
{
    if (!is_virtual(value) || allocator->values[value].physical)
        return false;
    /* Reading beyond a constant is harmless. Reading beyond a store would stall. */
    const VirtualRegister *info = &allocator->info[value];
    return info->leaf ? info->leaf == LEAF_POOLED : access_bytes(instruction) <= info->bytes;
}

/* Makes an operand that is in no register the instruction's memory operand, if one can be. */
static void use_memory_operand(const RegisterAllocator *allocator, MachineInstruction *instruction)
{
    if (instruction->mode != MODE_REGISTER || !access_bytes(instruction))
        return;
    bool found = can_read_from_memory(allocator, instruction, instruction->b) ||
                 (can_read_from_memory(allocator, instruction, instruction->a) &&
                  x86_exchange(instruction, OPERAND_A, OPERAND_B)) ||
                 (can_read_from_memory(allocator, instruction, instruction->c) &&
                  x86_exchange(instruction, OPERAND_C, OPERAND_B));
    Register value = instruction->b;
    if (!found || value == instruction->a || value == instruction->c)
        return;
    bool is_pooled = allocator->info[value].leaf;
    instruction->mode = is_pooled ? MODE_POOL : MODE_MEMORY;
    instruction->b = is_pooled ? NO_REGISTER : RSP;
    instruction->displacement =
        is_pooled ? allocator->info[value].offset : allocator->locations.at[allocator->values[value].slot].offset;
}

static Register fetch(RegisterAllocator *allocator, Register value, RegisterSet excluded)
{
    if (!allocator->values[value].physical) {
        Register physical = x86_take_register(allocator, value, excluded);
        x86_output_copy(allocator, x86_move_of(allocator, physical, value));
        x86_occupy(allocator, physical, value);
    }
    return allocator->values[value].physical;
}

static void release_if_done(RegisterAllocator *allocator, Register value)
{
    if (is_virtual(value) && allocator->values[value].physical && x86_is_done_with(allocator, value))
        x86_vacate(allocator, allocator->values[value].physical);
}

/* How much is gained by letting the result overwrite this operand. */
static int overwriting_merit(const RegisterAllocator *allocator, const MachineInstruction *instruction, Operand operand)
{
    Register value = instruction->operands[operand];
    if (!is_virtual(value) || (operand == OPERAND_B && instruction->mode != MODE_REGISTER))
        return -1;
    Register physical = allocator->values[value].physical;
    if (!x86_is_done_with(allocator, value))
        return !physical; /* it can be fetched straight into the result */
    return physical && physical == x86_preference(allocator, instruction->result) ? 3 : 2;
}

static void choose_overwritten(const RegisterAllocator *allocator, MachineInstruction *instruction)
{
    for (Operand other = OPERAND_B; other <= OPERAND_C; other++) {
        if (overwriting_merit(allocator, instruction, other) > overwriting_merit(allocator, instruction, OPERAND_A))
            x86_exchange(instruction, OPERAND_A, other);
    }
}

/* Brings the operands from `first` on into registers, and puts those in their place. `values` gets what they were. */
static void fetch_operands(RegisterAllocator *allocator, MachineInstruction *instruction, Operand first,
                           Register *values)
{
    RegisterSet held = 0;
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
        values[i] = instruction->operands[i];
        held |= ONLY(allocator->values[values[i]].physical);
    }
    for (int i = first; i < OPERAND_COUNT; i++) {
        if (is_virtual(values[i])) {
            instruction->operands[i] = fetch(allocator, values[i], held);
            held |= ONLY(instruction->operands[i]);
        }
    }
}

static void release_operands(RegisterAllocator *allocator, const Register *values)
{
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++)
        release_if_done(allocator, values[i]);
}

/* An addition that must keep its operand is better done as an address. */
static bool turn_into_address(MachineInstruction *sum, Register base)
{
    if ((sum->form != X86_ADD && sum->form != X86_ADD_IMMEDIATE) || sum->mode != MODE_REGISTER)
        return false;
    *sum = (MachineInstruction){X86_LEA,
                                sum->size,
                                MODE_MEMORY,
                                .scale = 1,
                                .result = sum->result,
                                .b = base,
                                .index = sum->b,
                                .displacement = (int32_t)sum->immediate};
    return true;
}

static void allocate_overwriting(RegisterAllocator *allocator, MachineInstruction *instruction)
{
    Register values[OPERAND_COUNT];
    choose_overwritten(allocator, instruction);
    fetch_operands(allocator, instruction, OPERAND_B, values);
    Move first = x86_move_of(allocator, 0, instruction->a);
    Register source = allocator->values[instruction->a].physical;
    release_operands(allocator, values);

    RegisterSet others = (ONLY(instruction->b) | ONLY(instruction->c) | ONLY(instruction->index)) & ~ONLY(source);
    bool in_place = source && !allocator->now.value[source];
    first.to = in_place ? source : x86_take_register(allocator, instruction->result, others);
    instruction->result = instruction->a = first.to;
    if (first.to != source && !(source && turn_into_address(instruction, source)))
        x86_output_copy(allocator, first);
}

static void allocate_ordinary(RegisterAllocator *allocator, MachineInstruction *instruction)
{
    Register result = instruction->result;
    use_memory_operand(allocator, instruction);
    if (overwrites_a(form_of(instruction))) {
        allocate_overwriting(allocator, instruction);
    } else {
        Register values[OPERAND_COUNT];
        fetch_operands(allocator, instruction, OPERAND_A, values);
        release_operands(allocator, values);
        if (result)
            instruction->result = x86_take_register(allocator, result, 0);
    }
    x86_link_after(allocator, last_output(allocator), instruction);
    if (result)
        x86_note_definition(allocator, instruction->result, result);
}

/* Empties the register, keeping its value in one that is not excluded if one is free. */
static void clear_out(RegisterAllocator *allocator, Register physical, RegisterSet excluded)
{
    Register value = allocator->now.value[physical];
    RegisterSet free = registers_of(allocator->info[value].bank) & ~allocator->occupied & ~excluded;
    Register refuge = free && !allocator->info[value].leaf ? x86_best_free(allocator, free) : NO_REGISTER;
    if (refuge)
        x86_output_copy(allocator, x86_move_of(allocator, refuge, value));
    else
        x86_back_up(allocator, value);
    x86_vacate(allocator, physical);
    if (refuge)
        x86_occupy(allocator, refuge, value);
}

/* a goes in rax. A quotient comes out there, and the upper half of a product in rdx. */
static void allocate_with_rax_rdx(RegisterAllocator *allocator, const MachineInstruction *instruction)
{
    const RegisterSet both = ONLY(RAX) | ONLY(RDX);
    Register a = instruction->a, b = instruction->b;
    FOR_EACH_REGISTER (physical, allocator->occupied & both) {
        if (allocator->now.value[physical] != a || a == b || !x86_is_done_with(allocator, a))
            clear_out(allocator, (Register)physical, both);
    }
    Register operand = fetch(allocator, b, both | ONLY(allocator->values[a].physical));
    if (allocator->values[a].physical != RAX)
        x86_output_copy(allocator, x86_move_of(allocator, RAX, a));
    if (instruction->form == X86_IDIV)
        x86_output(allocator, (MachineInstruction){instruction->size == 8 ? X86_CQO : X86_CDQ, instruction->size});
    else if (instruction->form == X86_DIV)
        x86_output(allocator, (MachineInstruction){X86_MOV_WHOLE, 4, .result = RDX});
    x86_output(allocator, (MachineInstruction){instruction->form, instruction->size, .b = operand});
    release_operands(allocator, instruction->operands);
    x86_note_definition(allocator, instruction->form == X86_MUL ? RDX : RAX, instruction->result);
}

static void allocate_call(RegisterAllocator *allocator, const MachineInstruction *call)
{
    const MachineInstruction *first = call;
    for (; first > allocator->function->code.at && first[-1].form == X86_ARGUMENT; first--)
        x86_plan_move(allocator, x86_move_of(allocator, (Location)first[-1].immediate, first[-1].a));
    x86_perform_moves(allocator, allocator->occupied & CALLEE_SAVED);
    for (; first < call; first++)
        release_if_done(allocator, first->a);
    FOR_EACH_REGISTER (physical, allocator->occupied & ~CALLEE_SAVED) {
        x86_back_up(allocator, allocator->now.value[physical]);
        x86_vacate(allocator, (Register)physical);
    }

    if (allocator->function->uses_upper_halves)
        x86_output(allocator, (MachineInstruction){X86_VZEROUPPER, HALF_VECTOR_BYTES});
    MachineInstruction allocated = *call;
    allocated.result = NO_REGISTER;
    x86_output(allocator, allocated);
    x86_note_definition(allocator, allocator->info[call->result].bank == BANK_GENERAL ? RAX : XMM0, call->result);
}

static void allocate_pseudo(RegisterAllocator *allocator, const MachineInstruction *instruction)
{
    switch (instruction->form) {
    case X86_PARAMETER: x86_note_definition(allocator, (Register)instruction->immediate, instruction->result); break;
    case X86_LOOP:
    case X86_IF: x86_enter_scope(allocator, instruction); break;
    case X86_EXIT: x86_exit_loop(allocator, instruction); break;
    case X86_END: x86_end_scope(allocator, instruction); break;
    case X86_RESULT: x86_take_result(allocator, instruction); break;
    case X86_MARK:
        allocator->mark = instruction->immediate;
        x86_output(allocator, *instruction);
        break;
    case X86_RETURN:
        if (allocator->values[instruction->a].physical != RAX)
            x86_output_copy(allocator, x86_move_of(allocator, RAX, instruction->a));
        x86_output(allocator, (MachineInstruction){X86_RETURN});
        break;
    default: break; /* the instruction that ends its group reads it */
    }
}

void x86_allocate(MachineFunction *function)
{
    Arena *arena = function->arena;
    RegisterAllocator allocator = {function, arena, function->registers.at, .mark = -1};
    allocator.values = arena_allocate_blob(arena, (size_t)function->registers.count * sizeof *allocator.values);
    RESERVE(arena, allocator.later_uses, 2 * function->code.count + 1);
    MachineInstruction *heads = NEW_ARRAY(arena, MachineInstruction, COUNT_OF(allocator.tails));
    allocator.tails[0] = &heads[0];
    allocator.tails[1] = &heads[1];
    while (allocator.locations.count < FIRST_VIRTUAL)
        PUSH(arena, allocator.locations, (LocationState){0});
    PUSH(arena, allocator.open, (OpenScope){&function->scopes.at[0]});
    allocator.innermost = allocator.open.at;
    x86_find_liveness(&allocator);

    for (; allocator.position < function->code.count; allocator.position++) {
        MachineInstruction *instruction = &function->code.at[allocator.position];
        const FormInfo *form = form_of(instruction);
        x86_pass_uses(&allocator, instruction);
        if (form->layout == LAYOUT_PSEUDO)
            allocate_pseudo(&allocator, instruction);
        else if (form->flags & FORM_CALLS)
            allocate_call(&allocator, instruction);
        else if (form->flags & FORM_USES_RAX_RDX)
            allocate_with_rax_rdx(&allocator, instruction);
        else
            allocate_ordinary(&allocator, instruction);
    }
    allocator.tails[0]->next = heads[1].next;
    function->allocated = heads[0].next;
}
