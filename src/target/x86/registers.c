/* Keeps track of which value is in which register, and picks the registers to fill and to empty. */
#include "target/x86/allocator.h"

void x86_link_after(RegisterAllocator *r, MachineInstruction *earlier, MachineInstruction *instruction)
{
    instruction->next = earlier->next;
    earlier->next = instruction;
    for (int i = 0; i < COUNT_OF(r->tails); i++) {
        if (r->tails[i] == earlier)
            r->tails[i] = instruction;
    }
    r->function->used_registers |= ONLY(instruction->result);
}

void x86_output(RegisterAllocator *r, MachineInstruction instruction)
{
    x86_link_after(r, last_output(r), arena_copy(r->arena, &instruction, sizeof instruction));
}

void x86_pass_uses(RegisterAllocator *r, const MachineInstruction *instruction)
{
    for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
        if (is_virtual(instruction->operands[i]))
            r->values[instruction->operands[i]].next_use = r->later_uses.at[--r->later_uses.count];
    }
}

/* What outlives the scope and has no home was backed up when the scope began. */
bool x86_is_done_with(const RegisterAllocator *r, Register value)
{
    return r->values[value].next_use > r->innermost->scope->end && !r->values[value].home;
}

void x86_occupy(RegisterAllocator *r, Register physical, Register value)
{
    assert(!r->now.value[physical] && !r->values[value].physical);
    r->now.value[physical] = value;
    r->values[value].physical = (uint8_t)physical;
    r->occupied |= ONLY(physical);
}

void x86_vacate(RegisterAllocator *r, Register physical)
{
    r->values[r->now.value[physical]].physical = 0;
    r->now.value[physical] = 0;
    r->occupied &= ~ONLY(physical);
}

void x86_note_definition(RegisterAllocator *r, Register physical, Register value)
{
    ValueState *state = &r->values[value];
    state->first_physical = (uint8_t)physical;
    state->made_after = last_output(r);
    if (!x86_is_done_with(r, value))
        x86_occupy(r, physical, value);
}

/* A value that is yielded to a phi in memory can wait in that phi's slot, if the phi is dead by then. */
static Location find_slot(RegisterAllocator *r, Register value)
{
    const VirtualRegister *info = &r->info[value];
    Register phi = r->values[value].phi;
    const ValueState *target = &r->values[phi];
    if (phi && !target->phi_physical && target->last_live <= info->definition && r->info[phi].bytes == info->bytes &&
        r->function->code.at[info->definition].form != X86_PHI)
        return target->slot;
    return x86_lease_slot(r, info->bytes, info->definition, r->values[value].last_live);
}

void x86_back_up(RegisterAllocator *r, Register value)
{
    ValueState *state = &r->values[value];
    if (state->is_stored || r->info[value].leaf)
        return;
    if (!state->slot)
        state->slot = find_slot(r, value);
    state->is_stored = true;

    Move store = {state->slot, state->first_physical, value, r->info[value].bytes};
    OpenScope *rare = &r->open.at[r->innermost->rare_depth];
    if (!rare->scope->is_rare || !is_outside(&r->info[value], rare->scope)) {
        x86_copy_after(r, state->made_after, store);
        return;
    }
    for (store.from = RAX; rare->at_start.value[store.from] != value; store.from++)
        assert(store.from + 1 < FIRST_VIRTUAL);
    rare->saved |= ONLY(store.from);
    x86_copy_after(r, rare->body, store);
}

Register x86_best_free(const RegisterAllocator *r, RegisterSet free)
{
    const RegisterSet avoided[] = {r->innermost->spoken_for, r->function->uses_rax_rdx ? ONLY(RAX) | ONLY(RDX) : 0,
                                   CALLEE_SAVED};
    for (int i = 0; i < COUNT_OF(avoided); i++) {
        if (free & ~avoided[i])
            free &= ~avoided[i];
    }
    return first_of(free);
}

Register x86_best_victim(const RegisterAllocator *r, RegisterSet candidates)
{
    Register best = NO_REGISTER;
    int64_t furthest = -1;
    FOR_EACH_REGISTER (physical, candidates) {
        Register value = r->now.value[physical];
        const ValueState *state = &r->values[value];
        int64_t needed = state->home ? min64(state->next_use, r->innermost->scope->end) : state->next_use;
        /* What needs no store costs half as much to evict. */
        int64_t distance = (needed - r->position) * (state->is_stored || r->info[value].leaf ? 2 : 1);
        if (distance > furthest) {
            furthest = distance;
            best = (Register)physical;
        }
    }
    assert(best);
    return best;
}

Register x86_preference(const RegisterAllocator *r, Register value)
{
    const ValueState *state = &r->values[value];
    return state->home ? state->home : r->values[state->phi].phi_physical;
}

Register x86_take_register(RegisterAllocator *r, Register value, RegisterSet excluded)
{
    RegisterSet allowed = registers_of(r->info[value].bank) & ~excluded, free = allowed & ~r->occupied;
    Register preferred = x86_preference(r, value);
    if (free)
        return free & ONLY(preferred) ? preferred : x86_best_free(r, free);
    Register victim = x86_best_victim(r, allowed);
    x86_back_up(r, r->now.value[victim]);
    x86_vacate(r, victim);
    return victim;
}
