/* Stack slots, and copying values between them and registers. */
#include "target/x86/allocator.h"

enum { SMALLEST_SLOT_BYTES = 8 };

static bool is_slot(Location location)
{
    return location >= FIRST_VIRTUAL;
}

static Location add_slot(RegisterAllocator *allocator, int bytes)
{
    PUSH(allocator->arena, allocator->locations, (LocationState){grow_frame(allocator->function, bytes, bytes)});
    return allocator->locations.count - 1;
}

static void replace_top(SlotLeases *heap, SlotLease lease)
{
    int at = 0;
    for (int child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->at[child + 1].busy_until < heap->at[child].busy_until;
        if (heap->at[child].busy_until >= lease.busy_until)
            break;
        heap->at[at] = heap->at[child];
    }
    heap->at[at] = lease;
}

Location x86_lease_slot(RegisterAllocator *allocator, int bytes, int from, int until)
{
    bytes = (int)max64(bytes, SMALLEST_SLOT_BYTES);
    SlotLeases *heap = &allocator->leases[__builtin_ctz((unsigned)bytes / SMALLEST_SLOT_BYTES)];
    if (heap->count && heap->at[0].busy_until < from) {
        Location slot = heap->at[0].slot;
        replace_top(heap, (SlotLease){until, slot});
        return slot;
    }
    SlotLease lease = {until, add_slot(allocator, bytes)};
    int at = heap->count;
    PUSH(allocator->arena, *heap, lease);
    for (; at > 0 && heap->at[(at - 1) / 2].busy_until > until; at = (at - 1) / 2)
        heap->at[at] = heap->at[(at - 1) / 2];
    heap->at[at] = lease;
    return lease.slot;
}

/* Never with an xor of general registers: this may stand between a comparison and its reader. */
static MachineInstruction make_leaf(const VirtualRegister *leaf, Register to)
{
    switch (leaf->leaf) {
    case LEAF_STACK:
        return (MachineInstruction){X86_LEA, 8, MODE_MEMORY, .result = to, .b = RSP, .displacement = leaf->offset};
    case LEAF_FUNCTION:
        return (MachineInstruction){X86_LEA, 8, MODE_FUNCTION, .result = to, .displacement = leaf->offset};
    case LEAF_INTEGER:
        if ((uint64_t)leaf->bits <= UINT32_MAX)
            return (MachineInstruction){X86_MOV_WHOLE, 4, .result = to, .immediate = leaf->bits};
        return (MachineInstruction){fits_32_bits(leaf->bits) ? X86_MOV_IMMEDIATE : X86_MOV_WHOLE, 8, .result = to,
                                    .immediate = leaf->bits};
    default:
        assert(leaf->leaf == LEAF_POOLED);
        if (leaf->is_uniform && leaf->bits == 0)
            return (MachineInstruction){X86_VXORPS, HALF_VECTOR_BYTES, .result = to, .a = to, .b = to};
        return (MachineInstruction){load_form(BANK_VECTOR, leaf->bytes), operation_size(BANK_VECTOR, leaf->bytes),
                                    MODE_POOL, .result = to, .displacement = leaf->offset};
    }
}

void x86_copy_after(RegisterAllocator *allocator, MachineInstruction *earlier, Move move)
{
    MachineInstruction *copy = NEW(allocator->arena, MachineInstruction);
    Bank bank = allocator->info[move.value].bank;
    uint8_t size = operation_size(bank, move.bytes);
    if (!move.from)
        *copy = make_leaf(&allocator->info[move.value], move.to);
    else if (is_slot(move.to))
        *copy = (MachineInstruction){store_form(bank, move.bytes),
                                     size,
                                     MODE_MEMORY,
                                     .a = move.from,
                                     .b = RSP,
                                     .displacement = allocator->locations.at[move.to].offset};
    else if (is_slot(move.from))
        *copy = (MachineInstruction){
            load_form(bank, move.bytes), size,     MODE_MEMORY,
            .result = move.to,           .b = RSP, .displacement = allocator->locations.at[move.from].offset};
    else
        *copy = (MachineInstruction){load_form(bank, size), size, .result = move.to, .b = move.from};
    x86_link_after(allocator, earlier, copy);
}

void x86_output_copy(RegisterAllocator *allocator, Move move)
{
    x86_copy_after(allocator, last_output(allocator), move);
}

Move x86_move_of(const RegisterAllocator *allocator, Location to, Register value)
{
    const ValueState *state = &allocator->values[value];
    assert(state->physical || state->is_stored || allocator->info[value].leaf);
    bool from_slot = !state->physical || (state->is_stored && state->slot == to);
    return (Move){to, from_slot ? state->slot : state->physical, value, allocator->info[value].bytes};
}

void x86_plan_move(RegisterAllocator *allocator, Move move)
{
    PUSH(allocator->arena, allocator->moves, move);
}

static Location spare_slot(RegisterAllocator *allocator, int which)
{
    if (!allocator->spare_slots[which])
        allocator->spare_slots[which] = add_slot(allocator, VECTOR_BYTES);
    return allocator->spare_slots[which];
}

/* A register of the value's bank that is not `filled` and that no move has yet to read, or 0. */
static Register idle_register(const RegisterAllocator *allocator, Register value, RegisterSet filled)
{
    RegisterSet idle = 0;
    FOR_EACH_REGISTER (physical, registers_of(allocator->info[value].bank) & ~filled)
        idle |= allocator->locations.at[physical].readers ? 0 : ONLY(physical);
    return idle ? x86_best_free(allocator, idle) : NO_REGISTER;
}

static void perform_move(RegisterAllocator *allocator, Move move, RegisterSet filled)
{
    if (!is_slot(move.to) || (move.from && !is_slot(move.from))) {
        x86_output_copy(allocator, move);
        return;
    }
    Bank bank = allocator->info[move.value].bank;
    int whole = bank == BANK_GENERAL ? 8 : allocator->function->uses_upper_halves ? VECTOR_BYTES : HALF_VECTOR_BYTES;
    Register idle = idle_register(allocator, move.value, filled);
    Register carrier = idle ? idle : first_of(registers_of(bank));
    if (!idle)
        x86_output_copy(allocator, (Move){spare_slot(allocator, 0), carrier, move.value, whole});
    x86_output_copy(allocator, (Move){carrier, move.from, move.value, move.bytes});
    x86_output_copy(allocator, (Move){move.to, carrier, move.value, move.bytes});
    if (!idle)
        x86_output_copy(allocator, (Move){carrier, spare_slot(allocator, 0), move.value, whole});
}

/* Notes that a move no longer needs the location, which may let the move that writes it go. */
static void stop_reading(RegisterAllocator *allocator, Location location)
{
    LocationState *state = &allocator->locations.at[location];
    if (--state->readers == 0 && state->written)
        PUSH(allocator->arena, allocator->ready_moves, state->written - 1);
}

static RegisterSet perform_ready_moves(RegisterAllocator *allocator, RegisterSet filled)
{
    for (int i = 0; i < allocator->ready_moves.count; i++) {
        Move move = allocator->moves.at[allocator->ready_moves.at[i]];
        perform_move(allocator, move, filled);
        filled |= is_slot(move.to) ? 0 : ONLY(move.to);
        allocator->locations.at[move.to].written = 0;
        stop_reading(allocator, move.from);
    }
    allocator->ready_moves.count = 0;
    return filled;
}

void x86_perform_moves(RegisterAllocator *allocator, RegisterSet kept)
{
    RegisterSet filled = kept;
    for (int i = 0; i < allocator->moves.count; i++) {
        Move move = allocator->moves.at[i];
        if (move.to == move.from) {
            filled |= is_slot(move.to) ? 0 : ONLY(move.to);
            continue;
        }
        allocator->locations.at[move.from].readers++;
        allocator->locations.at[move.to].written = i + 1;
    }
    /* Moves from registers go first, which frees those to carry the others. */
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < allocator->moves.count; i++) {
            Move move = allocator->moves.at[i];
            const LocationState *target = &allocator->locations.at[move.to];
            if (target->written && !target->readers && (round || (move.from && !is_slot(move.from))))
                PUSH(allocator->arena, allocator->ready_moves, i);
        }
        filled = perform_ready_moves(allocator, filled);
    }
    /* What is left are cycles. Each is opened by setting one value aside. */
    for (int i = 0; i < allocator->moves.count; i++) {
        Move move = allocator->moves.at[i];
        if (!allocator->locations.at[move.to].written)
            continue;
        Location aside = idle_register(allocator, move.value, filled);
        aside = aside ? aside : spare_slot(allocator, 1);
        perform_move(allocator, (Move){aside, move.from, move.value, move.bytes}, filled);
        allocator->moves.at[i].from = aside;
        allocator->locations.at[aside].readers++;
        stop_reading(allocator, move.from);
        filled = perform_ready_moves(allocator, filled);
    }
    allocator->moves.count = 0;
}
