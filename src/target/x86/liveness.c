/* One backward pass that finds when values are used, and how many registers each loop needs for its own. */
#include "target/x86/allocator.h"

/* A loop around the position, or the function. */
typedef struct {
    MachineScope *scope;
    int live[BANK_COUNT]; /* of the values that it defines, inner loops aside */
    int open_rare_bodies;
} Level;

typedef VECTOR(Level) Levels;

enum { MORE_THAN_ALL_REGISTERS = FIRST_VIRTUAL };

static void note_pressure(Level *level, int more_general, int more_vector)
{
    int *pressure = level->scope->pressure;
    if (level->open_rare_bodies)
        return;
    pressure[BANK_GENERAL] = (int)max64(pressure[BANK_GENERAL], level->live[BANK_GENERAL] + more_general);
    pressure[BANK_VECTOR] = (int)max64(pressure[BANK_VECTOR], level->live[BANK_VECTOR] + more_vector);
}

static void note_use(RegisterAllocator *allocator, const Levels *levels, Register value, int position)
{
    ValueState *state = &allocator->values[value];
    PUSH(allocator->arena, allocator->later_uses, state->next_use);
    if (state->next_use == NEVER_USED) {
        int depth = levels->count - 1;
        state->last_live = position;
        for (; depth > 0 && is_outside(&allocator->info[value], levels->at[depth].scope); depth--)
            state->last_live = levels->at[depth].scope->end;
        levels->at[depth].live[allocator->info[value].bank]++;
    }
    state->next_use = position;
}

/* Gives the position to go on from. */
static int note_structure(RegisterAllocator *allocator, Levels *levels, const MachineInstruction *instruction,
                          int position)
{
    Level *level = &levels->at[levels->count - 1];
    MachineScope *scopes = allocator->function->scopes.at;
    Register phi = (Register)instruction->immediate;
    switch (instruction->form) {
    case X86_END:
        if (scopes[instruction->immediate].is_loop)
            PUSH(allocator->arena, *levels, (Level){&scopes[instruction->immediate]});
        else
            level->open_rare_bodies += scopes[instruction->immediate].is_rare;
        break;
    case X86_IF: level->open_rare_bodies -= scopes[instruction->immediate].is_rare; break;
    case X86_LOOP: {
        const MachineScope *loop = level->scope;
        level = &levels->at[--levels->count - 1];
        note_pressure(level, loop->pressure[BANK_GENERAL], loop->pressure[BANK_VECTOR]);
        level->scope->has_loops |= !level->open_rare_bodies;
        /* The phis were counted in the loop, and their first values are used outside it. */
        for (position = loop->start - 1; position >= loop->first; position--)
            note_use(allocator, levels, allocator->function->code.at[position].a, position);
        return loop->first;
    }
    case X86_YIELD:
        if (!allocator->info[instruction->a].leaf &&
            allocator->info[instruction->a].definition > allocator->info[phi].definition)
            allocator->values[instruction->a].phi = phi;
        break;
    case X86_RESULT: allocator->values[phi].heir = instruction->result; break;
    default: break;
    }
    return position;
}

void x86_find_liveness(RegisterAllocator *allocator)
{
    MachineFunction *function = allocator->function;
    for (int i = 0; i < function->registers.count; i++)
        allocator->values[i] = (ValueState){.next_use = NEVER_USED};
    Levels levels = {0};
    PUSH(allocator->arena, levels, (Level){&function->scopes.at[0]});

    for (int position = function->code.count - 1; position >= 0; position--) {
        const MachineInstruction *instruction = &function->code.at[position];
        const FormInfo *form = form_of(instruction);
        Level *level = &levels.at[levels.count - 1];
        if (form->flags & FORM_CALLS)
            note_pressure(level, MORE_THAN_ALL_REGISTERS, MORE_THAN_ALL_REGISTERS);
        else
            note_pressure(level, form->flags & FORM_USES_RAX_RDX ? 2 : 0, 0);
        if (allocator->values[instruction->result].next_use != NEVER_USED)
            level->live[allocator->info[instruction->result].bank]--;
        for (int i = OPERAND_COUNT - 1; i >= OPERAND_A; i--) {
            if (is_virtual(instruction->operands[i]))
                note_use(allocator, &levels, instruction->operands[i], position);
        }
        if (form->layout == LAYOUT_PSEUDO)
            position = note_structure(allocator, &levels, instruction, position);
    }
}
