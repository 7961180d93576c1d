/* Adds instructions and leaves to the function being selected. */
#include "target/x86/selector.h"

#include <string.h>

/* Not PUSH, whose copying of an element that was just written stalls the processor. */
#define ADD_ROOM(arena, vector)                                                                                        \
    ((vector).count == (vector).capacity                                                                               \
         ? (void)((vector).at = arena_grow(arena, (vector).at, &(vector).capacity, sizeof *(vector).at))               \
         : (void)0,                                                                                                    \
     &(vector).at[(vector).count++])

MachineInstruction *x86_add_instruction(Selector *selector, MachineForm form)
{
    MachineFunction *machine = selector->machine;
    machine->uses_rax_rdx |= (x86_forms[form].flags & FORM_USES_RAX_RDX) != 0;
    machine->has_calls |= (x86_forms[form].flags & FORM_CALLS) != 0;
    return ADD_ROOM(machine->arena, machine->code);
}

static inline Register add_register(Selector *selector, VirtualRegister info)
{
    selector->machine->uses_upper_halves |= info.bytes == VECTOR_BYTES;
    *ADD_ROOM(selector->machine->arena, selector->machine->registers) = info;
    return selector->machine->registers.count - 1;
}

Register x86_add_result(Selector *selector, Bank bank, int bytes)
{
    int last = selector->machine->code.count - 1;
    return selector->machine->code.at[last].result =
               add_register(selector, (VirtualRegister){(uint8_t)bank, (uint8_t)bytes, .definition = last});
}

Register x86_operate(Selector *selector, MachineForm form, LoopType type, Register a, Register b, int64_t immediate)
{
    *x86_add_instruction(selector, form) =
        (MachineInstruction){form, size_of(type), .a = a, .b = b, .immediate = immediate};
    return x86_add_result(selector, bank_of(type), bytes_of(type));
}

Register x86_zero_extend(Selector *selector, Register value)
{
    return x86_define(selector, BANK_GENERAL, 8, (MachineInstruction){X86_MOV, 4, .b = value});
}

const MachineInstruction *x86_made_by(const Selector *selector, Register value, MachineForm form)
{
    const VirtualRegister *info = register_info(selector, value);
    if (info->leaf || selector->machine->code.at[info->definition].form != form)
        return NULL;
    return &selector->machine->code.at[info->definition];
}

Register x86_leaf(Selector *selector, Leaf leaf, int32_t offset)
{
    return add_register(selector, (VirtualRegister){BANK_GENERAL, 8, (uint8_t)leaf, .offset = offset});
}

Register x86_stack(Selector *selector, int64_t bytes)
{
    return x86_leaf(selector, LEAF_STACK, grow_frame(selector->machine, bytes, VECTOR_BYTES));
}

Register x86_pooled(Selector *selector, const void *bytes, int size)
{
    PoolEntry *entry = x86_pool_entry(selector->pool, bytes, size);
    if (entry->user != selector->function) {
        entry->user = selector->function;
        entry->leaf =
            add_register(selector, (VirtualRegister){BANK_VECTOR, (uint8_t)size, LEAF_POOLED, .offset = entry->offset});
    }
    return entry->leaf;
}

static Register integer_constant(Selector *selector, int64_t bits)
{
    VirtualRegister info = {BANK_GENERAL, 8, LEAF_INTEGER, .is_uniform = true, .bits = bits};
    if (bits < -1 || bits > 1)
        return add_register(selector, info);
    if (!selector->small_integers[bits + 1])
        selector->small_integers[bits + 1] = add_register(selector, info);
    return selector->small_integers[bits + 1];
}

Register x86_constant(Selector *selector, LoopType type, int64_t bits)
{
    if (!is_wide(type))
        bits = (int32_t)bits;
    if (bank_of(type) == BANK_GENERAL)
        return integer_constant(selector, bits);

    uint8_t bytes[VECTOR_BYTES];
    for (int i = 0; i < bytes_of(type); i += lane_bytes(type.kind))
        memcpy(bytes + i, &bits, (size_t)lane_bytes(type.kind));
    Register pooled = x86_pooled(selector, bytes, bytes_of(type));
    VirtualRegister info = *register_info(selector, pooled);
    info.is_uniform = true;
    info.bits = bits;
    /* The same bytes may have been met as lanes of the other width, which read as another number. */
    if (register_info(selector, pooled)->is_uniform && register_info(selector, pooled)->bits != bits)
        return add_register(selector, info);
    *register_info(selector, pooled) = info;
    return pooled;
}

Register x86_in_bank(Selector *selector, Bank bank, LoopType type, Register value)
{
    const VirtualRegister *info = register_info(selector, value);
    if (type.lanes > 1 || info->bank == bank)
        return value;
    if (info->is_uniform)
        return x86_constant(selector, bank == BANK_VECTOR ? as_floats(type) : as_integers(type), info->bits);
    uint8_t bytes = (uint8_t)bytes_of(type);
    if (bank == BANK_VECTOR)
        return x86_define(selector, bank, bytes,
                          (MachineInstruction){bytes == 8 ? X86_VMOVQ : X86_VMOVD, bytes, .b = value});
    return x86_operate(selector, bytes == 8 ? X86_VMOVQ_OUT : X86_VMOVD_OUT, as_integers(type), value, 0, 0);
}
