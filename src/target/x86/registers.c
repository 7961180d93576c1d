/* Keeps track of which value is in which register, and picks the registers to fill and to empty. */
#include "target/x86/allocator.h"

void x86_link_after(RegisterAllocator *allocator, MachineInstruction *earlier, MachineInstruction *instruction)
{
    instruction->next = earlier->next;
    earlier->next = instruction;
    for (int i = 0; i < COUNT_OF(allocator->tails); i++) {
        if (allocator->tails[i] == earlier)
            allocator->tails[i] = instruction;
    }
    allocator->function->used_registers |= ONLY(instruction->result);
}

void x86_output(RegisterAllocator *allocator, MachineInstruction instruction)
{
    x86_link_after(allocator, last_output(allocator), arena_copy(allocator->arena, &instruction, sizeof instruction));
}

void x86_pass_uses(RegisterAllocator *allocator, const MachineInstruction *instruction)
{
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
        if (is_virtual(instruction->operands[i]))
            allocator->values[instruction->operands[i]].next_use =
                allocator->later_uses.at[--allocator->later_uses.count];
    }
}

/* What outlives the scope and has no home was backed up when the scope began. */
bool x86_is_done_with(const RegisterAllocator *allocator, Register value)
{
    return allocator->values[value].next_use > allocator->innermost->scope->end && !allocator->values[value].home;
}

void x86_occupy(RegisterAllocator *allocator, Register physical, Register value)
{
    assert(!allocator->now.value[physical] && !allocator->values[value].physical);
    allocator->now.value[physical] = value;
    allocator->values[value].physical = (uint8_t)physical;
    allocator->occupied |= ONLY(physical);
}

void x86_vacate(RegisterAllocator *allocator, Register physical)
{
    allocator->values[allocator->now.value[physical]].physical = 0;
    allocator->now.value[physical] = 0;
    allocator->occupied &= ~ONLY(physical);
}

void x86_note_definition(RegisterAllocator *allocator, Register physical, Register value)
{
    ValueState *state = &allocator->values[value];
    state->first_physical = (uint8_t)physical;
    state->made_after = last_output(allocator);
    if (!x86_is_done_with(allocator, value))
        x86_occupy(allocator, physical, value);
}

/* A value that is yielded to a phi in memory can wait in that phi's slot, if the phi is dead by then. */
static Location find_slot(RegisterAllocator *allocator, Register value)
{
    const VirtualRegister *info = &allocator->info[value];
    Register phi = allocator->values[value].phi;
    const ValueState *target = &allocator->values[phi];
    if (phi && !target->phi_physical && target->last_live <= info->definition &&
        allocator->info[phi].bytes == info->bytes && allocator->function->code.at[info->definition].form != X86_PHI)
        return target->slot;
    return x86_lease_slot(allocator, info->bytes, info->definition, allocator->values[value].last_live);
}

void x86_back_up(RegisterAllocator *allocator, Register value)
{
    ValueState *state = &allocator->values[value];
    if (state->is_stored || allocator->info[value].leaf)
        return;
    if (!state->slot)
        state->slot = find_slot(allocator, value);
    state->is_stored = true;

    Move store = {state->slot, state->first_physical, value, allocator->info[value].bytes};
    OpenScope *rare = &allocator->open.at[allocator->innermost->rare_depth];
    if (!rare->scope->is_rare || !is_outside(&allocator->info[value], rare->scope)) {
        x86_copy_after(allocator, state->made_after, store);
        return;
    }
    for (store.from = RAX; rare->at_start.value[store.from] != value; store.from++)
        assert(store.from + 1 < FIRST_VIRTUAL);
    rare->saved |= ONLY(store.from);
    x86_copy_after(allocator, rare->body, store);
}

Register x86_best_free(const RegisterAllocator *allocator, RegisterSet free)
{
    const RegisterSet avoided[] = {allocator->innermost->spoken_for,
                                   allocator->function->uses_rax_rdx ? ONLY(RAX) | ONLY(RDX) : 0, CALLEE_SAVED};
    for (int i = 0; i < COUNT_OF(avoided); i++) {
        if (free & ~avoided[i])
            free &= ~avoided[i];
    }
    return first_of(free);
}

Register x86_best_victim(const RegisterAllocator *allocator, RegisterSet candidates)
{
    Register best = NO_REGISTER;
    int64_t furthest = -1;
    FOR_EACH_REGISTER (physical, candidates) {
        Register value = allocator->now.value[physical];
        const ValueState *state = &allocator->values[value];
        int64_t needed = state->home ? min64(state->next_use, allocator->innermost->scope->end) : state->next_use;
        /* What needs no store costs half as much to evict. */
        int64_t distance = (needed - allocator->position) * (state->is_stored || allocator->info[value].leaf ? 2 : 1);
        if (distance > furthest) {
            furthest = distance;
            best = (Register)physical;
        }
    }
    assert(best);
    return best;
}

Register x86_preference(const RegisterAllocator *allocator, Register value)
{
    const ValueState *state = &allocator->values[value];
    return state->home ? state->home : allocator->values[state->phi].phi_physical;
}

Register x86_take_register(RegisterAllocator *allocator, Register value, RegisterSet excluded)
{
    RegisterSet allowed = registers_of(allocator->info[value].bank) & ~excluded, free = allowed & ~allocator->occupied;
    Register preferred = x86_preference(allocator, value);
    if (free)
        return free & ONLY(preferred) ? preferred : x86_best_free(allocator, free);
    Register victim = x86_best_victim(allocator, allowed);
    x86_back_up(allocator, allocator->now.value[victim]);
    x86_vacate(allocator, victim);
    return victim;
}
