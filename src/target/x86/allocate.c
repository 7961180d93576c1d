/* Gives each instruction its registers. allocator.h describes the method. */
#include "target/x86/allocator.h"

static bool can_read_from_memory(const RegisterAllocator *r, const MachineInstruction *instruction, Register value)
{
    if (!is_virtual(value) || r->values[value].physical)
        return false;
    /* Reading beyond a constant is harmless. Reading beyond a store would stall. */
    const VirtualRegister *info = &r->info[value];
    return info->leaf ? info->leaf == LEAF_POOLED : access_bytes(instruction) <= info->bytes;
}

/* Makes an operand that is in no register the instruction's memory operand, if one can be. */
static void use_memory_operand(const RegisterAllocator *r, MachineInstruction *instruction)
{
    if (instruction->mode != MODE_REGISTER || !access_bytes(instruction))
        return;
    bool found =
        can_read_from_memory(r, instruction, instruction->b) ||
        (can_read_from_memory(r, instruction, instruction->a) && x86_exchange(instruction, OPERAND_A, OPERAND_B)) ||
        (can_read_from_memory(r, instruction, instruction->c) && x86_exchange(instruction, OPERAND_C, OPERAND_B));
    Register value = instruction->b;
    if (!found || value == instruction->a || value == instruction->c)
        return;
    bool is_pooled = r->info[value].leaf;
    instruction->mode = is_pooled ? MODE_POOL : MODE_MEMORY;
    instruction->b = is_pooled ? NO_REGISTER : RSP;
    instruction->displacement = is_pooled ? r->info[value].offset : r->locations.at[r->values[value].slot].offset;
}

static Register fetch(RegisterAllocator *r, Register value, RegisterSet excluded)
{
    if (!r->values[value].physical) {
        Register physical = x86_take_register(r, value, excluded);
        x86_output_copy(r, x86_move_of(r, physical, value));
        x86_occupy(r, physical, value);
    }
    return r->values[value].physical;
}

static void release_if_done(RegisterAllocator *r, Register value)
{
    if (is_virtual(value) && r->values[value].physical && x86_is_done_with(r, value))
        x86_vacate(r, r->values[value].physical);
}

/* How much is gained by letting the result overwrite this operand. */
static int overwriting_merit(const RegisterAllocator *r, const MachineInstruction *instruction, Operand operand)
{
    Register value = instruction->operands[operand];
    if (!is_virtual(value) || (operand == OPERAND_B && instruction->mode != MODE_REGISTER))
        return -1;
    Register physical = r->values[value].physical;
    if (!x86_is_done_with(r, value))
        return !physical; /* it can be fetched straight into the result */
    return physical && physical == x86_preference(r, instruction->result) ? 3 : 2;
}

static void choose_overwritten(const RegisterAllocator *r, MachineInstruction *instruction)
{
    for (Operand other = OPERAND_B; other <= OPERAND_C; other++) {
        if (overwriting_merit(r, instruction, other) > overwriting_merit(r, instruction, OPERAND_A))
            x86_exchange(instruction, OPERAND_A, other);
    }
}

/* Brings the operands from `first` on into registers, and puts those in their place. `values` gets what they were. */
static void fetch_operands(RegisterAllocator *r, MachineInstruction *instruction, Operand first, Register *values)
{
    RegisterSet held = 0;
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
        values[i] = instruction->operands[i];
        held |= ONLY(r->values[values[i]].physical);
    }
    for (int i = first; i < OPERAND_COUNT; i++) {
        if (is_virtual(values[i])) {
            instruction->operands[i] = fetch(r, values[i], held);
            held |= ONLY(instruction->operands[i]);
        }
    }
}

static void release_operands(RegisterAllocator *r, const Register *values)
{
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++)
        release_if_done(r, values[i]);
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

static void allocate_overwriting(RegisterAllocator *r, MachineInstruction *instruction)
{
    Register values[OPERAND_COUNT];
    choose_overwritten(r, instruction);
    fetch_operands(r, instruction, OPERAND_B, values);
    Move first = x86_move_of(r, 0, instruction->a);
    Register source = r->values[instruction->a].physical;
    release_operands(r, values);

    RegisterSet others = (ONLY(instruction->b) | ONLY(instruction->c) | ONLY(instruction->index)) & ~ONLY(source);
    bool in_place = source && !r->now.value[source];
    first.to = in_place ? source : x86_take_register(r, instruction->result, others);
    instruction->result = instruction->a = first.to;
    if (first.to != source && !(source && turn_into_address(instruction, source)))
        x86_output_copy(r, first);
}

static void allocate_ordinary(RegisterAllocator *r, MachineInstruction *instruction)
{
    Register result = instruction->result;
    use_memory_operand(r, instruction);
    if (overwrites_a(form_of(instruction))) {
        allocate_overwriting(r, instruction);
    } else {
        Register values[OPERAND_COUNT];
        fetch_operands(r, instruction, OPERAND_A, values);
        release_operands(r, values);
        if (result)
            instruction->result = x86_take_register(r, result, 0);
    }
    x86_link_after(r, last_output(r), instruction);
    if (result)
        x86_note_definition(r, instruction->result, result);
}

/* Empties the register, keeping its value in one that is not excluded if one is free. */
static void clear_out(RegisterAllocator *r, Register physical, RegisterSet excluded)
{
    Register value = r->now.value[physical];
    RegisterSet free = registers_of(r->info[value].bank) & ~r->occupied & ~excluded;
    Register refuge = free && !r->info[value].leaf ? x86_best_free(r, free) : NO_REGISTER;
    if (refuge)
        x86_output_copy(r, x86_move_of(r, refuge, value));
    else
        x86_back_up(r, value);
    x86_vacate(r, physical);
    if (refuge)
        x86_occupy(r, refuge, value);
}

/* a goes in rax. A quotient comes out there, and the upper half of a product in rdx. */
static void allocate_with_rax_rdx(RegisterAllocator *r, const MachineInstruction *instruction)
{
    const RegisterSet both = ONLY(RAX) | ONLY(RDX);
    Register a = instruction->a, b = instruction->b;
    FOR_EACH_REGISTER (physical, r->occupied & both) {
        if (r->now.value[physical] != a || a == b || !x86_is_done_with(r, a))
            clear_out(r, (Register)physical, both);
    }
    Register operand = fetch(r, b, both | ONLY(r->values[a].physical));
    if (r->values[a].physical != RAX)
        x86_output_copy(r, x86_move_of(r, RAX, a));
    if (instruction->form == X86_IDIV)
        x86_output(r, (MachineInstruction){instruction->size == 8 ? X86_CQO : X86_CDQ, instruction->size});
    else if (instruction->form == X86_DIV)
        x86_output(r, (MachineInstruction){X86_MOV_WHOLE, 4, .result = RDX});
    x86_output(r, (MachineInstruction){instruction->form, instruction->size, .b = operand});
    release_operands(r, instruction->operands);
    x86_note_definition(r, instruction->form == X86_MUL ? RDX : RAX, instruction->result);
}

static void allocate_call(RegisterAllocator *r, const MachineInstruction *call)
{
    const MachineInstruction *first = call;
    for (; first > r->function->code.at && first[-1].form == X86_ARGUMENT; first--)
        x86_plan_move(r, x86_move_of(r, (Location)first[-1].immediate, first[-1].a));
    x86_perform_moves(r, r->occupied & CALLEE_SAVED);
    for (; first < call; first++)
        release_if_done(r, first->a);
    FOR_EACH_REGISTER (physical, r->occupied & ~CALLEE_SAVED) {
        x86_back_up(r, r->now.value[physical]);
        x86_vacate(r, (Register)physical);
    }

    if (r->function->uses_upper_halves)
        x86_output(r, (MachineInstruction){X86_VZEROUPPER, HALF_VECTOR_BYTES});
    MachineInstruction allocated = *call;
    allocated.result = NO_REGISTER;
    x86_output(r, allocated);
    x86_note_definition(r, r->info[call->result].bank == BANK_GENERAL ? RAX : XMM0, call->result);
}

static void allocate_pseudo(RegisterAllocator *r, const MachineInstruction *instruction)
{
    switch (instruction->form) {
    case X86_PARAMETER: x86_note_definition(r, (Register)instruction->immediate, instruction->result); break;
    case X86_LOOP:
    case X86_IF: x86_enter_scope(r, instruction); break;
    case X86_EXIT: x86_exit_loop(r, instruction); break;
    case X86_END: x86_end_scope(r, instruction); break;
    case X86_RESULT: x86_take_result(r, instruction); break;
    case X86_MARK:
        r->mark = instruction->immediate;
        x86_output(r, *instruction);
        break;
    case X86_RETURN:
        if (r->values[instruction->a].physical != RAX)
            x86_output_copy(r, x86_move_of(r, RAX, instruction->a));
        x86_output(r, (MachineInstruction){X86_RETURN});
        break;
    default: break; /* the instruction that ends its group reads it */
    }
}

void x86_allocate(MachineFunction *function)
{
    Arena *arena = function->arena;
    RegisterAllocator r = {function, arena, function->registers.at, .mark = -1};
    r.values = arena_allocate_blob(arena, (size_t)function->registers.count * sizeof *r.values);
    RESERVE(arena, r.later_uses, 2 * function->code.count + 1);
    MachineInstruction *heads = NEW_ARRAY(arena, MachineInstruction, COUNT_OF(r.tails));
    r.tails[0] = &heads[0];
    r.tails[1] = &heads[1];
    while (r.locations.count < FIRST_VIRTUAL)
        PUSH(arena, r.locations, (LocationState){0});
    PUSH(arena, r.open, (OpenScope){&function->scopes.at[0]});
    r.innermost = r.open.at;
    x86_find_liveness(&r);

    for (; r.position < function->code.count; r.position++) {
        MachineInstruction *instruction = &function->code.at[r.position];
        const FormInfo *form = form_of(instruction);
        x86_pass_uses(&r, instruction);
        if (form->layout == LAYOUT_PSEUDO)
            allocate_pseudo(&r, instruction);
        else if (form->flags & FORM_CALLS)
            allocate_call(&r, instruction);
        else if (form->flags & FORM_USES_RAX_RDX)
            allocate_with_rax_rdx(&r, instruction);
        else
            allocate_ordinary(&r, instruction);
    }
    r.tails[0]->next = heads[1].next;
    function->allocated = heads[0].next;
}
