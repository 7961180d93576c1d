/* Selects what moves values between lanes. */
#include "target/x86/selector.h"

/* The immediate of a shuffle of four. */
#define PICK(first, second, third, fourth) ((first) | (second) << 2 | (third) << 4 | (fourth) << 6)

static LoopType half_vector(LoopType type)
{
    return loop_type(type.kind, HALF_VECTOR_BYTES / lane_bytes(type.kind));
}

void x86_add_lane(Selector *selector, Lanes *lanes, Register scalar)
{
    LoopType half = half_vector(lanes->type);
    Register *vector = &lanes->halves[lanes->count / half.lanes];
    int lane = lanes->count++ % half.lanes;
    uint8_t bytes = (uint8_t)lane_bytes(half.kind);
    if (lane == 0)
        *vector = x86_in_bank(selector, BANK_VECTOR, loop_type(half.kind, 1), scalar);
    else if (register_info(selector, scalar)->bank == BANK_GENERAL)
        *vector = x86_define(selector, BANK_VECTOR, HALF_VECTOR_BYTES,
                             (MachineInstruction){is_wide(half) ? X86_VPINSRQ : X86_VPINSRD, bytes, .a = *vector,
                                                  .b = scalar, .immediate = lane});
    else if (is_wide(half))
        *vector = x86_operate(selector, X86_VUNPCKLPD, half, *vector, scalar, 0);
    else
        *vector = x86_operate(selector, X86_VINSERTPS, half, *vector, scalar, lane << 4);
}

Register x86_join_lanes(Selector *selector, const Lanes *lanes)
{
    Register low = lanes->halves[0], high = lanes->halves[1];
    if (lanes->count == 1)
        return x86_splat(selector, lanes->type, low);
    if (bytes_of(lanes->type) == HALF_VECTOR_BYTES)
        return low;
    return x86_operate(selector, X86_VINSERTF128, lanes->type, low, high ? high : low, 1);
}

Register x86_upper_half(Selector *selector, Register vector)
{
    return x86_define(selector, BANK_VECTOR, HALF_VECTOR_BYTES,
                      (MachineInstruction){X86_VEXTRACTF128, VECTOR_BYTES, .a = vector, .immediate = 1});
}

Register x86_extract(Selector *selector, LoopType type, Register vector, int lane)
{
    LoopType scalar = loop_type(type.kind, 1);
    int offset = lane * lane_bytes(type.kind);
    if (type.lanes == 1)
        return vector;
    if (register_info(selector, vector)->is_uniform)
        return x86_constant(selector, scalar, register_info(selector, vector)->bits);
    if (offset >= HALF_VECTOR_BYTES) {
        vector = x86_upper_half(selector, vector);
        offset -= HALF_VECTOR_BYTES;
    }
    if (offset == 0)
        return x86_in_bank(selector, bank_of(scalar), scalar, vector);
    if (lane_is_float(type.kind))
        return x86_operate(selector, X86_VPSHUFD, scalar, 0, vector, PICK(offset / 4, 3, 0, 0));
    return x86_operate(selector, is_wide(type) ? X86_VPEXTRQ : X86_VPEXTRD, scalar, vector, 0,
                       offset / bytes_of(scalar));
}

Register x86_splat(Selector *selector, LoopType type, Register scalar)
{
    if (type.lanes == 1)
        return scalar;
    scalar = x86_in_bank(selector, BANK_VECTOR, loop_type(type.kind, 1), scalar);
    return x86_operate(selector, is_wide(type) ? X86_VPBROADCASTQ : X86_VBROADCASTSS, type, 0, scalar, 0);
}

Register x86_swap_lanes(Selector *selector, LoopType type, Register vector, int distance)
{
    int bytes = distance * lane_bytes(type.kind);
    if (bytes == HALF_VECTOR_BYTES)
        return x86_operate(selector, X86_VPERM2F128, type, vector, vector, 1);
    return x86_operate(selector, X86_VPSHUFD, type, 0, vector, bytes == 4 ? PICK(1, 0, 3, 2) : PICK(2, 3, 0, 1));
}

Register x86_reverse_lanes(Selector *selector, LoopType type, Register vector)
{
    bool is_whole = bytes_of(type) == VECTOR_BYTES;
    if (type.lanes == 1)
        return vector;
    if (is_wide(type))
        return is_whole ? x86_operate(selector, X86_VPERMPD, type, 0, vector, PICK(3, 2, 1, 0))
                        : x86_swap_lanes(selector, type, vector, 1);
    vector = x86_operate(selector, X86_VPSHUFD, type, 0, vector, PICK(3, 2, 1, 0));
    return is_whole ? x86_swap_lanes(selector, type, vector, type.lanes / 2) : vector;
}

Register x86_interleave(Selector *selector, LoopType type, Register a, Register b, int distance, bool high)
{
    int bytes = distance * lane_bytes(type.kind);
    if (bytes == HALF_VECTOR_BYTES)
        return x86_operate(selector, high ? X86_VPERM2F128 : X86_VINSERTF128, type, a, b, high ? 0x31 : 1);
    if (bytes == 8)
        return x86_operate(selector, high ? X86_VUNPCKHPD : X86_VUNPCKLPD, type, a, b, 0);
    if (high)
        a = x86_operate(selector, X86_VMOVSHDUP, type, 0, a, 0);
    else
        b = x86_operate(selector, X86_VMOVSLDUP, type, 0, b, 0);
    return x86_operate(selector, X86_VBLENDPS, type, a, b, 0xAA);
}

Register x86_narrow(Selector *selector, LoopType type, Register vector, int bytes)
{
    uint8_t sources[VECTOR_BYTES];
    for (int i = 0; i < VECTOR_BYTES; i++)
        sources[i] = (uint8_t)((i / bytes * 4 + i % bytes) % HALF_VECTOR_BYTES);
    Register packed =
        x86_operate(selector, X86_VPSHUFB, type, vector, x86_pooled(selector, sources, bytes_of(type)), 0);
    if (bytes_of(type) == HALF_VECTOR_BYTES)
        return packed;
    MachineForm join = bytes == 1 ? X86_VUNPCKLPS : X86_VUNPCKLPD;
    return x86_operate(selector, join, half_vector(type), packed, x86_upper_half(selector, packed), 0);
}
