/* Decides where values are at the start and end of loops and ifs, and turns those into labels and jumps. */
#include "target/x86/allocator.h"

enum {
    LOOP_ALIGNMENT = 32,
    /* However crowded a scope is, so many phis of a bank get registers: their latency matters most. */
    PHIS_SURE_OF_REGISTERS = 8,
    /* Kept free for the phis that live in memory. */
    REGISTERS_TO_PASS_THROUGH = 2,
    /* Why a value from outside should have a register through a loop. The last two count for each use. */
    WEIGHT_UNUSED = 1,
    WEIGHT_USED_FURTHER_IN = 2,
    WEIGHT_USE_FROM_MEMORY = 4,
    WEIGHT_USE = 8,
};

/* Where values will be when a scope's body begins. */
typedef struct {
    Occupants occupants;
    RegisterSet taken;
} Plan;

static void plan_register(Plan *plan, Register physical, Register value)
{
    plan->occupants.value[physical] = value;
    plan->taken |= ONLY(physical);
}

static bool is_live(const RegisterAllocator *allocator, Register value)
{
    return allocator->values[value].last_live > allocator->position;
}

static void add_weight(RegisterAllocator *allocator, Register value, int weight)
{
    if (!allocator->values[value].weight)
        PUSH(allocator->arena, allocator->candidates, value);
    allocator->values[value].weight += weight;
}

/* Lists the values from outside that could stay in registers. Inner loops see to their own. */
static void weigh_candidates(RegisterAllocator *allocator, const MachineScope *loop)
{
    for (int position = loop->start + 1; position < loop->end; position++) {
        const MachineInstruction *instruction = &allocator->function->code.at[position];
        if (instruction->form == X86_LOOP || instruction->form == X86_IF) {
            const MachineScope *inner = &allocator->function->scopes.at[instruction->immediate];
            position = inner->is_loop || inner->is_rare ? inner->end : position;
        }
        for (int i = OPERAND_A; i < OPERAND_COUNT && form_of(instruction)->layout != LAYOUT_PSEUDO; i++) {
            Register value = instruction->operands[i];
            bool folds = i == OPERAND_B && instruction->mode == MODE_REGISTER && access_bytes(instruction);
            if (is_virtual(value) && is_outside(&allocator->info[value], loop))
                add_weight(allocator, value, folds ? WEIGHT_USE_FROM_MEMORY : WEIGHT_USE);
        }
    }
    FOR_EACH_REGISTER (physical, allocator->occupied) {
        Register value = allocator->now.value[physical];
        if (allocator->values[value].next_use < loop->end)
            add_weight(allocator, value, WEIGHT_USED_FURTHER_IN);
        else if (is_live(allocator, value) && !loop->has_loops)
            add_weight(allocator, value, WEIGHT_UNUSED);
    }
}

/* Takes the heaviest candidate of the bank off the list; 0 if there is none. */
static Register take_heaviest(RegisterAllocator *allocator, Bank bank)
{
    Register best = 0;
    for (int i = 0; i < allocator->candidates.count; i++) {
        Register value = allocator->candidates.at[i];
        if (allocator->info[value].bank == bank && allocator->values[value].weight > allocator->values[best].weight)
            best = value;
    }
    allocator->values[best].weight = 0;
    return best;
}

/* Gives what room the loop's own values leave to the candidates. Those in registers stay where they are. */
static void plan_candidates(RegisterAllocator *allocator, Plan *plan, Bank bank, int room)
{
    int used = 0;
    for (int i = 0; i < allocator->candidates.count; i++)
        used += allocator->info[allocator->candidates.at[i]].bank == bank &&
                allocator->values[allocator->candidates.at[i]].weight >= WEIGHT_USE_FROM_MEMORY;
    /* Those left out need a register to pass through. */
    room -= used > room;

    Register homeless[FIRST_VIRTUAL];
    int homeless_count = 0;
    for (Register value; room > 0 && (value = take_heaviest(allocator, bank)); room--) {
        if (allocator->values[value].physical)
            plan_register(plan, allocator->values[value].physical, value);
        else
            homeless[homeless_count++] = value;
    }
    for (int i = 0; i < homeless_count; i++) {
        RegisterSet free = registers_of(bank) & ~plan->taken;
        plan_register(plan, x86_best_free(allocator, free & ~allocator->occupied ? free & ~allocator->occupied : free),
                      homeless[i]);
    }
}

/* Gives registers to the first `count` phis of the bank, if it can be those that their first values are in. */
static void plan_phis(RegisterAllocator *allocator, Plan *plan, const MachineScope *scope, Bank bank, int count)
{
    for (int round = 0; round < 2; round++) {
        for (int position = scope->first, left = count; position < scope->start && left > 0; position++) {
            const MachineInstruction *phi = &allocator->function->code.at[position];
            if (allocator->info[phi->result].bank != bank)
                continue;
            left--;
            RegisterSet free = registers_of(bank) & ~plan->taken;
            if (round == 0)
                free &= ONLY(allocator->values[phi->a].physical);
            if (allocator->values[phi->result].phi_physical || !free)
                continue;
            Register preferred = x86_preference(allocator, allocator->values[phi->result].heir);
            Register physical = free & ONLY(preferred) ? preferred : x86_best_free(allocator, free);
            plan_register(plan, physical, phi->result);
            allocator->values[phi->result].phi_physical = (uint8_t)physical;
        }
    }
}

static int count_phis(const RegisterAllocator *allocator, const MachineScope *scope, Bank bank)
{
    int count = 0;
    for (int position = scope->first; position < scope->start; position++)
        count += allocator->info[allocator->function->code.at[position].result].bank == bank;
    return count;
}

static void plan_loop(RegisterAllocator *allocator, Plan *plan, const MachineScope *loop)
{
    weigh_candidates(allocator, loop);
    for (Bank bank = 0; bank < BANK_COUNT; bank++) {
        int phis = count_phis(allocator, loop, bank);
        int room = __builtin_popcountll(registers_of(bank)) - (int)max64(loop->pressure[bank], phis);
        plan_candidates(allocator, plan, bank, room);
        int placed = room >= 0 ? phis : (int)max64(phis + room - REGISTERS_TO_PASS_THROUGH, PHIS_SURE_OF_REGISTERS);
        plan_phis(allocator, plan, loop, bank, placed);
    }
    for (int i = 0; i < allocator->candidates.count; i++)
        allocator->values[allocator->candidates.at[i]].weight = 0;
    allocator->candidates.count = 0;
}

/* Everything stays where it is, unless the phis need its register. */
static void plan_if(RegisterAllocator *allocator, Plan *plan, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, allocator->occupied) {
        if (is_live(allocator, allocator->now.value[physical]))
            plan_register(plan, (Register)physical, allocator->now.value[physical]);
    }
    for (Bank bank = 0; bank < BANK_COUNT; bank++) {
        int phis = count_phis(allocator, scope, bank);
        while (__builtin_popcountll(registers_of(bank) & ~plan->taken) < min64(phis, PHIS_SURE_OF_REGISTERS)) {
            Register victim = x86_best_victim(allocator, registers_of(bank) & plan->taken);
            plan->occupants.value[victim] = 0;
            plan->taken &= ~ONLY(victim);
        }
        plan_phis(allocator, plan, scope, bank, phis);
    }
}

static void plan_phi_move(RegisterAllocator *allocator, Register phi, Register value)
{
    const ValueState *state = &allocator->values[phi];
    Move move = x86_move_of(allocator, state->phi_physical ? state->phi_physical : state->slot, value);
    move.bytes = allocator->info[phi].bytes;
    x86_plan_move(allocator, move);
}

/* Moves the values from outside and the first values of the phis to where the plan has them. */
static void carry_out(RegisterAllocator *allocator, const Plan *plan, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, allocator->occupied) {
        Register value = allocator->now.value[physical];
        if (is_live(allocator, value) && plan->occupants.value[physical] != value)
            x86_back_up(allocator, value);
    }
    FOR_EACH_REGISTER (physical, plan->taken) {
        if (is_outside(&allocator->info[plan->occupants.value[physical]], scope))
            x86_plan_move(allocator, x86_move_of(allocator, (Location)physical, plan->occupants.value[physical]));
    }
    for (int position = scope->first; position < scope->start; position++) {
        const MachineInstruction *phi = &allocator->function->code.at[position];
        ValueState *state = &allocator->values[phi->result];
        if (!state->phi_physical) {
            int until = (int)max64(scope->end, allocator->values[state->heir].last_live);
            state->slot = x86_lease_slot(allocator, allocator->info[phi->result].bytes, position, until);
            state->is_stored = true;
        }
        plan_phi_move(allocator, phi->result, phi->a);
    }
    x86_perform_moves(allocator, 0);
}

static void mark_homes(RegisterAllocator *allocator, const OpenScope *open, bool wanted)
{
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        if (open->at_end.value[physical])
            allocator->values[open->at_end.value[physical]].home = wanted ? (uint8_t)physical : 0;
    }
}

/* Takes the registers to hold these values, without moving any. */
static void assume(RegisterAllocator *allocator, const Occupants *occupants, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, allocator->occupied)
        x86_vacate(allocator, (Register)physical);
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        Register value = occupants->value[physical];
        if (value && !is_outside(&allocator->info[value], scope))
            x86_note_definition(allocator, physical, value);
        else if (value && !x86_is_done_with(allocator, value))
            x86_occupy(allocator, physical, value);
    }
}

static void output_jump(RegisterAllocator *allocator, Condition condition, int label)
{
    x86_output(allocator, condition == ALWAYS
                              ? (MachineInstruction){X86_JMP, 4, .immediate = label}
                              : (MachineInstruction){X86_JCC, 4, .condition = condition, .immediate = label});
}

static void output_label(RegisterAllocator *allocator, int label, int alignment)
{
    x86_output(allocator, (MachineInstruction){X86_LABEL, (uint8_t)alignment, .immediate = label});
}

static void switch_lists(RegisterAllocator *allocator)
{
    allocator->is_out_of_line = !allocator->is_out_of_line;
    x86_output(allocator, (MachineInstruction){X86_MARK, .immediate = allocator->mark});
}

/* What follows runs only if the condition holds; otherwise control goes to `skip_label`, which the caller places. Says
 * whether what follows has been moved out of line, so that it must end with a jump and switch_lists. */
static bool branch_aside(RegisterAllocator *allocator, Condition condition, bool is_rare, int skip_label)
{
    if (!is_rare || allocator->is_out_of_line) {
        output_jump(allocator, negated(condition), skip_label);
        return false;
    }
    int label = allocator->function->label_count++;
    output_jump(allocator, condition, label);
    switch_lists(allocator);
    output_label(allocator, label, 1);
    return true;
}

void x86_enter_scope(RegisterAllocator *allocator, const MachineInstruction *start)
{
    const MachineScope *scope = &allocator->function->scopes.at[start->immediate];
    Plan plan = {0};
    if (scope->is_loop)
        plan_loop(allocator, &plan, scope);
    else
        plan_if(allocator, &plan, scope);
    carry_out(allocator, &plan, scope);

    OpenScope open = {scope, plan.occupants, .spoken_for = plan.taken, .end_label = allocator->function->label_count++,
                      .rare_depth = scope->is_rare ? allocator->open.count : allocator->innermost->rare_depth};
    FOR_EACH_REGISTER (physical, plan.taken) {
        Register value = plan.occupants.value[physical];
        if (is_outside(&allocator->info[value], scope) && allocator->values[value].last_live >= scope->end)
            open.at_end.value[physical] = value;
    }
    if (scope->is_loop) {
        open.body_label = allocator->function->label_count++;
        output_label(allocator, open.body_label, scope->has_loops || allocator->is_out_of_line ? 1 : LOOP_ALIGNMENT);
    } else {
        open.is_out_of_line = branch_aside(allocator, start->condition, scope->is_rare, open.end_label);
    }
    open.body = last_output(allocator);

    mark_homes(allocator, allocator->innermost, false);
    PUSH(allocator->arena, allocator->open, open);
    allocator->innermost = &allocator->open.at[allocator->open.count - 1];
    mark_homes(allocator, allocator->innermost, true);
    assume(allocator, &plan.occupants, scope);
}

/* Plans the moves that put everything where the scope's end has it. Says whether anything has to move. */
static bool plan_leaving(RegisterAllocator *allocator, const MachineInstruction *last)
{
    const OpenScope *open = allocator->innermost;
    for (const MachineInstruction *yield = last - (open->scope->start - open->scope->first); yield < last; yield++)
        plan_phi_move(allocator, (Register)yield->immediate, yield->a);
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        Register value = open->at_end.value[physical];
        if (value)
            x86_plan_move(allocator, x86_move_of(allocator, physical, value));
    }
    for (int i = 0; i < allocator->moves.count; i++) {
        if (allocator->moves.at[i].to != allocator->moves.at[i].from)
            return true;
    }
    allocator->moves.count = 0;
    return false;
}

void x86_exit_loop(RegisterAllocator *allocator, const MachineInstruction *exit)
{
    int end_label = allocator->innermost->end_label;
    if (plan_leaving(allocator, exit)) {
        int stay_label = allocator->function->label_count++;
        bool is_out_of_line = branch_aside(allocator, exit->condition, true, stay_label);
        x86_perform_moves(allocator, 0);
        output_jump(allocator, ALWAYS, end_label);
        if (is_out_of_line)
            switch_lists(allocator);
        output_label(allocator, stay_label, 1);
    } else {
        output_jump(allocator, exit->condition, end_label);
    }
    FOR_EACH_REGISTER (physical, allocator->occupied) {
        if (x86_is_done_with(allocator, allocator->now.value[physical]))
            x86_vacate(allocator, (Register)physical);
    }
}

void x86_end_scope(RegisterAllocator *allocator, const MachineInstruction *end)
{
    const OpenScope *open = allocator->innermost;
    if (last_output(allocator)->form != X86_RETURN) {
        if (plan_leaving(allocator, end))
            x86_perform_moves(allocator, 0);
        if (open->scope->is_loop)
            output_jump(allocator, end->condition, open->body_label);
        else if (open->is_out_of_line)
            output_jump(allocator, ALWAYS, open->end_label);
    }
    if (open->is_out_of_line)
        switch_lists(allocator);
    output_label(allocator, open->end_label, 1);

    FOR_EACH_REGISTER (physical, open->saved)
        allocator->values[open->at_start.value[physical]].is_stored = false;
    mark_homes(allocator, open, false);
    allocator->innermost = &allocator->open.at[--allocator->open.count - 1];
    mark_homes(allocator, allocator->innermost, true);
    assume(allocator, &open->at_end, open->scope);
}

void x86_take_result(RegisterAllocator *allocator, const MachineInstruction *result)
{
    const ValueState *phi = &allocator->values[result->immediate];
    if (phi->phi_physical) {
        x86_note_definition(allocator, phi->phi_physical, result->result);
    } else {
        allocator->values[result->result].slot = phi->slot;
        allocator->values[result->result].is_stored = true;
    }
}
