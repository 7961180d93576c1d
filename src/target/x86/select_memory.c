/* Selects loads and stores. Masked stores and the processor's gathers are slow on AMD's processors, so neither is
 * used. */
#include <string.h>

#include "target/x86/selector.h"

static const struct {
    uint16_t scalar_load, vector_load, broadcast, scalar_store;
} narrow_forms[] = {
    [STORAGE_I8] = {X86_MOVSX_8, X86_VPMOVSXBD, X86_VPBROADCASTB, X86_STORE_8},
    [STORAGE_U8] = {X86_MOVZX_8, X86_VPMOVZXBD, X86_VPBROADCASTB, X86_STORE_8},
    [STORAGE_I16] = {X86_MOVSX_16, X86_VPMOVSXWD, X86_VPBROADCASTW, X86_STORE_16},
    [STORAGE_U16] = {X86_MOVZX_16, X86_VPMOVZXWD, X86_VPBROADCASTW, X86_STORE_16},
    [STORAGE_I8_PAIR] = {.vector_load = X86_VPMOVSXBW},
};

/* By size: the forms that move a piece of a half vector. */
static const struct {
    uint16_t insert, store;
} piece_forms[] = {
    [1] = {X86_VPINSRB, X86_STORE_LANE_8},
    [2] = {X86_VPINSRW, X86_STORE_LANE_16},
    [4] = {X86_VPINSRD, X86_STORE_LANE_32},
};

/* The shape of what a memory op moves. */
typedef struct {
    LoopType type;
    LoopStorage storage;
    int active, element_bytes;
} Transfer;

MachineInstruction x86_access(MachineForm form, int size, Register a, Memory memory)
{
    return (MachineInstruction){form,   (uint8_t)size,    MODE_MEMORY,           memory.scale,
                                .a = a, .b = memory.base, .index = memory.index, .displacement = memory.displacement};
}

static Memory displaced(Selector *selector, Memory memory, int64_t bytes)
{
    if (fits_32_bits(bytes) && fits_32_bits(memory.displacement + bytes)) {
        memory.displacement += (int32_t)bytes;
        return memory;
    }
    memory.base =
        x86_operate(selector, X86_ADD, ADDRESS_TYPE, x86_constant(selector, ADDRESS_TYPE, bytes), memory.base, 0);
    return memory;
}

static Memory memory_at(Selector *selector, Register base)
{
    const VirtualRegister *info = register_info(selector, base);
    return info->leaf == LEAF_STACK ? (Memory){RSP, .displacement = info->offset} : (Memory){base};
}

static Register read_memory(Selector *selector, MachineForm form, LoopType type, Register a, Memory memory)
{
    return x86_define(selector, bank_of(type), bytes_of(type), x86_access(form, size_of(type), a, memory));
}

static Register load_whole(Selector *selector, LoopType type, LoopStorage storage, Memory memory)
{
    MachineForm form = storage == STORAGE_LANE ? load_form(bank_of(type), bytes_of(type))
                       : type.lanes == 1       ? narrow_forms[storage].scalar_load
                                               : narrow_forms[storage].vector_load;
    return read_memory(selector, form, type, 0, memory);
}

/* Fills the first `bytes` of a vector of `vector_bytes`. */
static Register load_pieces(Selector *selector, int bytes, int vector_bytes, Memory memory)
{
    int done = bytes & HALF_VECTOR_BYTES ? HALF_VECTOR_BYTES : bytes & 8 ? 8 : bytes & 4;
    Register vector = done ? x86_define(selector, BANK_VECTOR, vector_bytes,
                                        x86_access(load_form(BANK_VECTOR, done), HALF_VECTOR_BYTES, 0, memory))
                           : x86_constant(selector, loop_type(LANE_I32, 4), 0);
    for (int piece = 4; piece > 0; piece /= 2) {
        if (bytes - done < piece)
            continue;
        MachineInstruction insert = x86_access(piece_forms[piece].insert, 4, vector, displaced(selector, memory, done));
        insert.immediate = done / piece;
        vector = x86_define(selector, BANK_VECTOR, vector_bytes, insert);
        done += piece;
    }
    return vector;
}

static Register load(Selector *selector, Transfer transfer, Memory memory)
{
    LoopType type = transfer.type;
    int bytes = transfer.active * transfer.element_bytes;
    if (transfer.active == type.lanes)
        return load_whole(selector, type, transfer.storage, memory);
    if (transfer.storage != STORAGE_LANE)
        return x86_operate(selector, narrow_forms[transfer.storage].vector_load, type, 0,
                           load_pieces(selector, bytes, HALF_VECTOR_BYTES, memory), 0);
    if (bytes <= HALF_VECTOR_BYTES)
        return load_pieces(selector, bytes, bytes_of(type), memory);
    uint8_t mask[VECTOR_BYTES] = {0};
    memset(mask, UINT8_MAX, (size_t)bytes);
    return read_memory(selector, X86_VMASKMOVPS, type, x86_pooled(selector, mask, VECTOR_BYTES), memory);
}

static Register load_splat(Selector *selector, Transfer transfer, Memory memory)
{
    LoopType type = transfer.type;
    if (type.lanes == 1)
        return load(selector, transfer, memory);
    if (transfer.storage == STORAGE_LANE)
        return read_memory(selector, is_wide(type) ? X86_VPBROADCASTQ : X86_VBROADCASTSS, type, 0, memory);
    Register repeated =
        read_memory(selector, narrow_forms[transfer.storage].broadcast, loop_type(LANE_I32, 4), 0, memory);
    return x86_operate(selector, narrow_forms[transfer.storage].vector_load, type, 0, repeated, 0);
}

/* The load is of an integer, so that it folds into the instruction that inserts it. */
static void load_lane(Selector *selector, Transfer transfer, Lanes *lanes, Memory memory)
{
    x86_add_lane(selector, lanes,
                 load_whole(selector, as_integers(loop_type(transfer.type.kind, 1)), transfer.storage, memory));
}

/* The second load ends at the last lane, so it holds its share in its odd lanes. */
static Register load_every_other(Selector *selector, Transfer transfer, Memory memory)
{
    enum { EVEN_THEN_ODD_WORDS = 0xD8, EVEN_THEN_ODD_PAIRS = 0xA, MIDDLE_EXCHANGED = 0xD8 };
    LoopType type = transfer.type;
    Register first = load(selector, transfer, memory);
    Register second = load(selector, transfer, displaced(selector, memory, bytes_of(type) - transfer.element_bytes));
    Register picked = is_wide(type) ? x86_operate(selector, X86_VSHUFPD, type, first, second, EVEN_THEN_ODD_PAIRS)
                                    : x86_operate(selector, X86_VSHUFPS, type, first, second, EVEN_THEN_ODD_WORDS);
    return bytes_of(type) == VECTOR_BYTES ? x86_operate(selector, X86_VPERMPD, type, 0, picked, MIDDLE_EXCHANGED)
                                          : picked;
}

static Register load_strided(Selector *selector, Transfer transfer, Memory memory, int64_t stride)
{
    LoopType type = transfer.type;
    if (stride == 0 || transfer.active == 1)
        return load_splat(selector, transfer, memory);
    if (stride == transfer.element_bytes)
        return load(selector, transfer, memory);
    if (transfer.active == type.lanes && stride == -transfer.element_bytes)
        return x86_reverse_lanes(selector, type,
                                 load(selector, transfer, displaced(selector, memory, stride * (type.lanes - 1))));
    if (transfer.active == type.lanes && transfer.storage == STORAGE_LANE &&
        stride == (int64_t)2 * transfer.element_bytes)
        return load_every_other(selector, transfer, memory);
    Lanes lanes = {type};
    for (int i = 0; i < transfer.active; i++)
        load_lane(selector, transfer, &lanes, displaced(selector, memory, i * stride));
    return x86_join_lanes(selector, &lanes);
}

/* The indices go through the stack, which takes fewer instructions than extracting them. A lane that the mask leaves
 * out reads the stack too. */
static Register gather(Selector *selector, Transfer transfer, Memory memory, const Instruction *instruction)
{
    LoopType index_type = selector->function->code[instruction->b].type;
    assert(index_type.lanes > 1);
    if (!selector->scratch)
        selector->scratch = x86_stack(selector, VECTOR_BYTES);
    Memory indices = memory_at(selector, selector->scratch);
    x86_append(selector,
               x86_access(X86_STORE_VECTOR, size_of(index_type), selector->registers[instruction->b], indices));
    Register signs = 0;
    if (instruction->c)
        signs = x86_define(
            selector, BANK_GENERAL, 4,
            (MachineInstruction){X86_VMOVMSKPS, size_of(transfer.type), .b = selector->registers[instruction->c]});

    Lanes lanes = {transfer.type};
    for (int i = 0; i < transfer.active; i++) {
        Memory lane = memory;
        lane.index = read_memory(selector, is_wide(index_type) ? X86_MOV : X86_MOVSXD, ADDRESS_TYPE, 0,
                                 displaced(selector, indices, (int64_t)i * lane_bytes(index_type.kind)));
        if (signs) {
            Register address = read_memory(selector, X86_LEA, ADDRESS_TYPE, 0, lane);
            int bit = is_wide(transfer.type) ? 2 * i : i;
            x86_append(selector, (MachineInstruction){X86_TEST_IMMEDIATE, 4, .b = signs, .immediate = 1 << bit});
            lane = (Memory){x86_choose(selector, IF_EQUAL, ADDRESS_TYPE, selector->scratch, address)};
        }
        load_lane(selector, transfer, &lanes, lane);
    }
    return x86_join_lanes(selector, &lanes);
}

/* The first `bytes` of a vector. */
static void store_pieces(Selector *selector, Register vector, int bytes, Memory memory)
{
    int done = 1 << (31 - __builtin_clz((unsigned)bytes));
    if (done >= 4)
        x86_append(selector,
                   x86_access(store_form(BANK_VECTOR, done), operation_size(BANK_VECTOR, done), vector, memory));
    else
        done = 0;
    if (done == HALF_VECTOR_BYTES && bytes > done) {
        Register upper = x86_upper_half(selector, vector);
        store_pieces(selector, upper, bytes - done, displaced(selector, memory, done));
        return;
    }
    for (int piece = 4; piece > 0; piece /= 2) {
        if (bytes - done < piece)
            continue;
        MachineInstruction extract =
            x86_access(piece_forms[piece].store, HALF_VECTOR_BYTES, vector, displaced(selector, memory, done));
        extract.immediate = done / piece;
        x86_append(selector, extract);
        done += piece;
    }
}

static void store(Selector *selector, Transfer transfer, Memory memory, Register value)
{
    LoopType type = transfer.type;
    const VirtualRegister *info = register_info(selector, value);
    if (type.lanes == 1 && transfer.storage == STORAGE_LANE && info->is_uniform && fits_32_bits(info->bits)) {
        MachineInstruction instruction = x86_access(X86_STORE_IMMEDIATE, bytes_of(type), 0, memory);
        instruction.immediate = info->bits;
        x86_append(selector, instruction);
    } else if (info->bank == BANK_GENERAL) {
        MachineForm form = transfer.storage == STORAGE_LANE ? X86_STORE : narrow_forms[transfer.storage].scalar_store;
        x86_append(selector, x86_access(form, size_of(type), value, memory));
    } else {
        if (transfer.storage != STORAGE_LANE)
            value = x86_narrow(selector, type, value, transfer.element_bytes);
        store_pieces(selector, value, transfer.active * transfer.element_bytes, memory);
    }
}

Register x86_memory_operation(Selector *selector, const Instruction *instruction)
{
    Transfer transfer = {instruction->type, instruction->storage,
                         instruction->active ? instruction->active : instruction->type.lanes,
                         storage_bytes(instruction->storage, instruction->type.kind)};
    Memory memory =
        displaced(selector, memory_at(selector, selector->registers[instruction->a]), instruction->immediate);
    memory.index = selector->registers[instruction->b];
    memory.scale = instruction->scale;
    switch (instruction->opcode) {
    case LOOP_LOAD: return load(selector, transfer, memory);
    case LOOP_LOAD_SPLAT: return load_splat(selector, transfer, memory);
    case LOOP_LOAD_STRIDED:
        return load_strided(selector, transfer, memory, selector->function->code[instruction->c].immediate);
    case LOOP_GATHER: return gather(selector, transfer, memory, instruction);
    default: store(selector, transfer, memory, selector->registers[instruction->c]); return 0;
    }
}
