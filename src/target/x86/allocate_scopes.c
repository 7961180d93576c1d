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

static bool is_live(const RegisterAllocator *r, Register value)
{
    return r->values[value].last_live > r->position;
}

static void add_weight(RegisterAllocator *r, Register value, int weight)
{
    if (!r->values[value].weight)
        PUSH(r->arena, r->candidates, value);
    r->values[value].weight += weight;
}

/* Lists the values from outside that could stay in registers. Inner loops see to their own. */
static void weigh_candidates(RegisterAllocator *r, const MachineScope *loop)
{
    for (int position = loop->start + 1; position < loop->end; position++) {
        const MachineInstruction *instruction = &r->function->code.at[position];
        if (instruction->form == X86_LOOP || instruction->form == X86_IF) {
            const MachineScope *inner = &r->function->scopes.at[instruction->immediate];
            position = inner->is_loop || inner->is_rare ? inner->end : position;
        }
        for (int i = OPERAND_A; i < OPERAND_COUNT && form_of(instruction)->layout != LAYOUT_PSEUDO; i++) {
            Register value = instruction->operands[i];
            bool folds = i == OPERAND_B && instruction->mode == MODE_REGISTER && access_bytes(instruction);
            if (is_virtual(value) && is_outside(&r->info[value], loop))
                add_weight(r, value, folds ? WEIGHT_USE_FROM_MEMORY : WEIGHT_USE);
        }
    }
    FOR_EACH_REGISTER (physical, r->occupied) {
        Register value = r->now.value[physical];
        if (r->values[value].next_use < loop->end)
            add_weight(r, value, WEIGHT_USED_FURTHER_IN);
        else if (is_live(r, value) && !loop->has_loops)
            add_weight(r, value, WEIGHT_UNUSED);
    }
}

/* Takes the heaviest candidate of the bank off the list; 0 if there is none. */
static Register take_heaviest(RegisterAllocator *r, Bank bank)
{
    Register best = 0;
    for (int i = 0; i < r->candidates.count; i++) {
        Register value = r->candidates.at[i];
        if (r->info[value].bank == bank && r->values[value].weight > r->values[best].weight)
            best = value;
    }
    r->values[best].weight = 0;
    return best;
}

/* Gives what room the loop's own values leave to the candidates. Those in registers stay where they are. */
static void plan_candidates(RegisterAllocator *r, Plan *plan, Bank bank, int room)
{
    int used = 0;
    for (int i = 0; i < r->candidates.count; i++)
        used += r->info[r->candidates.at[i]].bank == bank &&
                r->values[r->candidates.at[i]].weight >= WEIGHT_USE_FROM_MEMORY;
    /* Those left out need a register to pass through. */
    room -= used > room;

    Register homeless[FIRST_VIRTUAL];
    int homeless_count = 0;
    for (Register value; room > 0 && (value = take_heaviest(r, bank)); room--) {
        if (r->values[value].physical)
            plan_register(plan, r->values[value].physical, value);
        else
            homeless[homeless_count++] = value;
    }
    for (int i = 0; i < homeless_count; i++) {
        RegisterSet free = registers_of(bank) & ~plan->taken;
        plan_register(plan, x86_best_free(r, free & ~r->occupied ? free & ~r->occupied : free), homeless[i]);
    }
}

/* Gives registers to the first `count` phis of the bank, if it can be those that their first values are in. */
static void plan_phis(RegisterAllocator *r, Plan *plan, const MachineScope *scope, Bank bank, int count)
{
    for (int round = 0; round < 2; round++) {
        for (int position = scope->first, left = count; position < scope->start && left > 0; position++) {
            const MachineInstruction *phi = &r->function->code.at[position];
            if (r->info[phi->result].bank != bank)
                continue;
            left--;
            RegisterSet free = registers_of(bank) & ~plan->taken;
            if (round == 0)
                free &= ONLY(r->values[phi->a].physical);
            if (r->values[phi->result].phi_physical || !free)
                continue;
            Register preferred = x86_preference(r, r->values[phi->result].heir);
            Register physical = free & ONLY(preferred) ? preferred : x86_best_free(r, free);
            plan_register(plan, physical, phi->result);
            r->values[phi->result].phi_physical = (uint8_t)physical;
        }
    }
}

static int count_phis(const RegisterAllocator *r, const MachineScope *scope, Bank bank)
{
    int count = 0;
    for (int position = scope->first; position < scope->start; position++)
        count += r->info[r->function->code.at[position].result].bank == bank;
    return count;
}

static void plan_loop(RegisterAllocator *r, Plan *plan, const MachineScope *loop)
{
    weigh_candidates(r, loop);
    for (Bank bank = 0; bank < BANK_COUNT; bank++) {
        int phis = count_phis(r, loop, bank);
        int room = __builtin_popcountll(registers_of(bank)) - (int)max64(loop->pressure[bank], phis);
        plan_candidates(r, plan, bank, room);
        int placed = room >= 0 ? phis : (int)max64(phis + room - REGISTERS_TO_PASS_THROUGH, PHIS_SURE_OF_REGISTERS);
        plan_phis(r, plan, loop, bank, placed);
    }
    for (int i = 0; i < r->candidates.count; i++)
        r->values[r->candidates.at[i]].weight = 0;
    r->candidates.count = 0;
}

/* Everything stays where it is, unless the phis need its register. */
static void plan_if(RegisterAllocator *r, Plan *plan, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, r->occupied) {
        if (is_live(r, r->now.value[physical]))
            plan_register(plan, (Register)physical, r->now.value[physical]);
    }
    for (Bank bank = 0; bank < BANK_COUNT; bank++) {
        int phis = count_phis(r, scope, bank);
        while (__builtin_popcountll(registers_of(bank) & ~plan->taken) < min64(phis, PHIS_SURE_OF_REGISTERS)) {
            Register victim = x86_best_victim(r, registers_of(bank) & plan->taken);
            plan->occupants.value[victim] = 0;
            plan->taken &= ~ONLY(victim);
        }
        plan_phis(r, plan, scope, bank, phis);
    }
}

static void plan_phi_move(RegisterAllocator *r, Register phi, Register value)
{
    const ValueState *state = &r->values[phi];
    Move move = x86_move_of(r, state->phi_physical ? state->phi_physical : state->slot, value);
    move.bytes = r->info[phi].bytes;
    x86_plan_move(r, move);
}

/* Moves the values from outside and the first values of the phis to where the plan has them. */
static void carry_out(RegisterAllocator *r, const Plan *plan, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, r->occupied) {
        Register value = r->now.value[physical];
        if (is_live(r, value) && plan->occupants.value[physical] != value)
            x86_back_up(r, value);
    }
    FOR_EACH_REGISTER (physical, plan->taken) {
        if (is_outside(&r->info[plan->occupants.value[physical]], scope))
            x86_plan_move(r, x86_move_of(r, (Location)physical, plan->occupants.value[physical]));
    }
    for (int position = scope->first; position < scope->start; position++) {
        const MachineInstruction *phi = &r->function->code.at[position];
        ValueState *state = &r->values[phi->result];
        if (!state->phi_physical) {
            int until = (int)max64(scope->end, r->values[state->heir].last_live);
            state->slot = x86_lease_slot(r, r->info[phi->result].bytes, position, until);
            state->is_stored = true;
        }
        plan_phi_move(r, phi->result, phi->a);
    }
    x86_perform_moves(r, 0);
}

static void mark_homes(RegisterAllocator *r, const OpenScope *open, bool wanted)
{
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        if (open->at_end.value[physical])
            r->values[open->at_end.value[physical]].home = wanted ? (uint8_t)physical : 0;
    }
}

/* Takes the registers to hold these values, without moving any. */
static void assume(RegisterAllocator *r, const Occupants *occupants, const MachineScope *scope)
{
    FOR_EACH_REGISTER (physical, r->occupied)
        x86_vacate(r, (Register)physical);
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        Register value = occupants->value[physical];
        if (value && !is_outside(&r->info[value], scope))
            x86_note_definition(r, physical, value);
        else if (value && !x86_is_done_with(r, value))
            x86_occupy(r, physical, value);
    }
}

static void output_jump(RegisterAllocator *r, Condition condition, int label)
{
    x86_output(r, condition == ALWAYS ? (MachineInstruction){X86_JMP, 4, .immediate = label}
                                      : (MachineInstruction){X86_JCC, 4, .condition = condition, .immediate = label});
}

static void output_label(RegisterAllocator *r, int label, int alignment)
{
    x86_output(r, (MachineInstruction){X86_LABEL, (uint8_t)alignment, .immediate = label});
}

static void switch_lists(RegisterAllocator *r)
{
    r->is_out_of_line = !r->is_out_of_line;
    x86_output(r, (MachineInstruction){X86_MARK, .immediate = r->mark});
}

/* What follows runs only if the condition holds; otherwise control goes to `skip_label`, which the caller places. Says
 * whether what follows has been moved out of line, so that it must end with a jump and switch_lists. */
static bool branch_aside(RegisterAllocator *r, Condition condition, bool is_rare, int skip_label)
{
    if (!is_rare || r->is_out_of_line) {
        output_jump(r, negated(condition), skip_label);
        return false;
    }
    int label = r->function->label_count++;
    output_jump(r, condition, label);
    switch_lists(r);
    output_label(r, label, 1);
    return true;
}

void x86_enter_scope(RegisterAllocator *r, const MachineInstruction *start)
{
    const MachineScope *scope = &r->function->scopes.at[start->immediate];
    Plan plan = {0};
    if (scope->is_loop)
        plan_loop(r, &plan, scope);
    else
        plan_if(r, &plan, scope);
    carry_out(r, &plan, scope);

    OpenScope open = {scope, plan.occupants, .spoken_for = plan.taken, .end_label = r->function->label_count++,
                      .rare_depth = scope->is_rare ? r->open.count : r->innermost->rare_depth};
    FOR_EACH_REGISTER (physical, plan.taken) {
        Register value = plan.occupants.value[physical];
        if (is_outside(&r->info[value], scope) && r->values[value].last_live >= scope->end)
            open.at_end.value[physical] = value;
    }
    if (scope->is_loop) {
        open.body_label = r->function->label_count++;
        output_label(r, open.body_label, scope->has_loops || r->is_out_of_line ? 1 : LOOP_ALIGNMENT);
    } else {
        open.is_out_of_line = branch_aside(r, start->condition, scope->is_rare, open.end_label);
    }
    open.body = last_output(r);

    mark_homes(r, r->innermost, false);
    PUSH(r->arena, r->open, open);
    r->innermost = &r->open.at[r->open.count - 1];
    mark_homes(r, r->innermost, true);
    assume(r, &plan.occupants, scope);
}

/* Plans the moves that put everything where the scope's end has it. Says whether anything has to move. */
static bool plan_leaving(RegisterAllocator *r, const MachineInstruction *last)
{
    const OpenScope *open = r->innermost;
    for (const MachineInstruction *yield = last - (open->scope->start - open->scope->first); yield < last; yield++)
        plan_phi_move(r, (Register)yield->immediate, yield->a);
    for (Register physical = RAX; physical < FIRST_VIRTUAL; physical++) {
        Register value = open->at_end.value[physical];
        if (value)
            x86_plan_move(r, x86_move_of(r, physical, value));
    }
    for (int i = 0; i < r->moves.count; i++) {
        if (r->moves.at[i].to != r->moves.at[i].from)
            return true;
    }
    r->moves.count = 0;
    return false;
}

void x86_exit_loop(RegisterAllocator *r, const MachineInstruction *exit)
{
    int end_label = r->innermost->end_label;
    if (plan_leaving(r, exit)) {
        int stay_label = r->function->label_count++;
        bool is_out_of_line = branch_aside(r, exit->condition, true, stay_label);
        x86_perform_moves(r, 0);
        output_jump(r, ALWAYS, end_label);
        if (is_out_of_line)
            switch_lists(r);
        output_label(r, stay_label, 1);
    } else {
        output_jump(r, exit->condition, end_label);
    }
    FOR_EACH_REGISTER (physical, r->occupied) {
        if (x86_is_done_with(r, r->now.value[physical]))
            x86_vacate(r, (Register)physical);
    }
}

void x86_end_scope(RegisterAllocator *r, const MachineInstruction *end)
{
    const OpenScope *open = r->innermost;
    if (last_output(r)->form != X86_RETURN) {
        if (plan_leaving(r, end))
            x86_perform_moves(r, 0);
        if (open->scope->is_loop)
            output_jump(r, end->condition, open->body_label);
        else if (open->is_out_of_line)
            output_jump(r, ALWAYS, open->end_label);
    }
    if (open->is_out_of_line)
        switch_lists(r);
    output_label(r, open->end_label, 1);

    FOR_EACH_REGISTER (physical, open->saved)
        r->values[open->at_start.value[physical]].is_stored = false;
    mark_homes(r, open, false);
    r->innermost = &r->open.at[--r->open.count - 1];
    mark_homes(r, r->innermost, true);
    assume(r, &open->at_end, open->scope);
}

void x86_take_result(RegisterAllocator *r, const MachineInstruction *result)
{
    const ValueState *phi = &r->values[result->immediate];
    if (phi->phi_physical) {
        x86_note_definition(r, phi->phi_physical, result->result);
    } else {
        r->values[result->result].slot = phi->slot;
        r->values[result->result].is_stored = true;
    }
}
