/* Removes dead instructions, and makes a load that has one user that user's memory operand. */
#include "target/x86/machine.h"

static void remove_dead_code(MachineFunction *function, int *uses)
{
    bool flags_are_read = false;
    for (int position = function->code.count - 1; position >= 0; position--) {
        MachineInstruction *instruction = &function->code.at[position];
        unsigned flags = form_of(instruction)->flags;
        bool is_needed =
            flags & FORM_SETS_FLAGS ? flags_are_read : (flags & (FORM_EFFECT | FORM_HINT)) || uses[instruction->result];
        if (!is_needed) {
            *instruction = (MachineInstruction){X86_NOTHING};
            continue;
        }
        if (flags & (FORM_SETS_FLAGS | FORM_CONDITIONAL))
            flags_are_read = (flags & FORM_CONDITIONAL) && instruction->condition != ALWAYS;
        for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
            if (is_virtual(instruction->operands[i]))
                uses[instruction->operands[i]]++;
        }
    }
}

/* The load that gives this operand alone, if it reads enough and nothing since `barrier` forbids moving it. */
static MachineInstruction *foldable_load(const MachineFunction *function, const int *uses, int barrier,
                                         const MachineInstruction *user, Operand operand)
{
    Register value = user->operands[operand];
    const VirtualRegister *info = &function->registers.at[value];
    if (!is_virtual(value) || uses[value] != 1 || info->leaf || info->definition < barrier)
        return NULL;
    MachineInstruction *load = &function->code.at[info->definition];
    bool is_load = (form_of(load)->flags & FORM_COPIES) && load->mode == MODE_MEMORY;
    return is_load && access_bytes(load) >= access_bytes(user) ? load : NULL;
}

static void fold_load(const MachineFunction *function, const int *uses, int barrier, MachineInstruction *user)
{
    static const Operand preference[] = {OPERAND_B, OPERAND_A, OPERAND_C};
    for (int i = 0; i < COUNT_OF(preference); i++) {
        MachineInstruction *load = foldable_load(function, uses, barrier, user, preference[i]);
        if (!load || (preference[i] != OPERAND_B && !x86_exchange(user, preference[i], OPERAND_B)))
            continue;
        user->mode = MODE_MEMORY;
        user->b = load->b;
        user->index = load->index;
        user->scale = load->scale;
        user->displacement = load->displacement;
        *load = (MachineInstruction){X86_NOTHING};
        return;
    }
}

void x86_fold(MachineFunction *function)
{
    int *uses = NEW_ARRAY(function->arena, int, function->registers.count);
    remove_dead_code(function, uses);
    for (int position = 0, barrier = 0; position < function->code.count; position++) {
        MachineInstruction *instruction = &function->code.at[position];
        if (form_of(instruction)->flags & FORM_EFFECT)
            barrier = position;
        else if (instruction->mode == MODE_REGISTER && access_bytes(instruction))
            fold_load(function, uses, barrier, instruction);
    }
}
