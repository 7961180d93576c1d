/* The builder's vocabulary: each function fits its operands together and adds one instruction. */
#include "loop/simplify.h"
#include "support/float_format.h"

static const LoopType I64 = {LANE_I64, 1};

Ref loop_bits(LoopBuilder *b, LoopType type, int64_t bits)
{
    if (lane_is_mask(type.kind))
        bits &= 1;
    else if (type.kind == LANE_I32)
        bits = (int32_t)bits;
    else if (type.kind == LANE_F32)
        bits = (uint32_t)bits;
    return loop_add(b, (Instruction){LOOP_CONSTANT, type, .immediate = bits});
}

Ref loop_number(LoopBuilder *b, LoopType type, double value)
{
    if (!lane_is_float(type.kind))
        return loop_bits(b, type, (int64_t)value);
    return loop_bits(b, type, (int64_t)float_encode(type.kind == LANE_F32 ? FLOAT_F32 : FLOAT_F64, value));
}

Ref loop_i64(LoopBuilder *b, int64_t value)
{
    return loop_bits(b, I64, value);
}

Ref loop_parameter(LoopBuilder *b, int number)
{
    return loop_add(b, (Instruction){LOOP_PARAMETER, I64, .immediate = number});
}

Ref loop_data(LoopBuilder *b, Bytes data)
{
    return loop_add(b, (Instruction){LOOP_DATA, I64, .immediate = loop_add_data(loop_module(b), data)});
}

Ref loop_function_address(LoopBuilder *b, int function)
{
    return loop_add(b, (Instruction){LOOP_FUNCTION, I64, .immediate = function});
}

Ref loop_stack(LoopBuilder *b, int64_t bytes)
{
    return loop_add(b, (Instruction){LOOP_STACK, I64, .immediate = bytes});
}

static LaneKind mask_for(LaneKind kind)
{
    return lane_bytes(kind) == 8 ? LANE_MASK64 : LANE_MASK32;
}

static Ref fit(LoopBuilder *b, Ref x, LoopType type)
{
    LoopType has = loop_type_of(b, x);
    if (has.kind != type.kind) {
        assert(lane_is_mask(has.kind) && lane_is_mask(type.kind));
        x = loop_cast(b, LOOP_CONVERT, type.kind, x);
    }
    return has.lanes == type.lanes ? x : loop_splat(b, x, type.lanes);
}

/* The type of whichever has more lanes. */
static LoopType wider(LoopType x, LoopType y)
{
    return y.lanes > x.lanes ? y : x;
}

Ref loop_unary(LoopBuilder *b, LoopOpcode opcode, Ref x, int64_t immediate)
{
    return loop_add(b, (Instruction){opcode, loop_type_of(b, x), .a = x, .immediate = immediate});
}

Ref loop_binary(LoopBuilder *b, LoopOpcode opcode, Ref x, Ref y)
{
    LoopType type = wider(loop_type_of(b, x), loop_type_of(b, y));
    x = fit(b, x, type);
    y = fit(b, y, type);
    if (loop_opcode_flags(opcode) & OPCODE_COMPARES)
        type.kind = mask_for(type.kind);
    return loop_add(b, (Instruction){opcode, type, .a = x, .b = y});
}

Ref loop_binary_bits(LoopBuilder *b, LoopOpcode opcode, Ref x, int64_t bits)
{
    return loop_binary(b, opcode, x, loop_bits(b, loop_type_of(b, x), bits));
}

static Ref ternary(LoopBuilder *b, LoopOpcode opcode, Ref x, Ref y, Ref z, LoopFusing fusing)
{
    LoopType type = wider(wider(loop_type_of(b, x), loop_type_of(b, y)), loop_type_of(b, z));
    x = fit(b, x, type);
    y = fit(b, y, type);
    z = fit(b, z, type);
    return loop_add(b, (Instruction){opcode, type, .a = x, .b = y, .c = z, .immediate = fusing});
}

Ref loop_ternary(LoopBuilder *b, LoopOpcode opcode, Ref x, Ref y, Ref z)
{
    return ternary(b, opcode, x, y, z, MUST_FUSE);
}

Ref loop_contracted(LoopBuilder *b, LoopOpcode opcode, Ref x, Ref y, Ref z)
{
    return ternary(b, opcode, x, y, z, MAY_FUSE);
}

Ref loop_select(LoopBuilder *b, Ref mask, Ref on_true, Ref on_false)
{
    int64_t known;
    LoopType type = wider(loop_type_of(b, on_true), loop_type_of(b, on_false));
    if (loop_type_of(b, mask).lanes > type.lanes)
        type = loop_type(lane_is_mask(type.kind) ? loop_type_of(b, mask).kind : type.kind, loop_type_of(b, mask).lanes);
    if (loop_is_constant(b, mask, &known))
        return fit(b, known ? on_true : on_false, type);
    mask = fit(b, mask, loop_type(mask_for(type.kind), type.lanes));
    on_true = fit(b, on_true, type);
    on_false = fit(b, on_false, type);
    return loop_add(b, (Instruction){LOOP_SELECT, type, .a = mask, .b = on_true, .c = on_false});
}

Ref loop_not(LoopBuilder *b, Ref x)
{
    return loop_binary_bits(b, LOOP_XOR, x, -1);
}

Ref loop_cast(LoopBuilder *b, LoopOpcode opcode, LaneKind kind, Ref x)
{
    LoopType type = loop_type_of(b, x);
    return type.kind == kind ? x : loop_add(b, (Instruction){opcode, loop_type(kind, type.lanes), .a = x});
}

Ref loop_splat(LoopBuilder *b, Ref x, int lanes)
{
    LoopType type = loop_type_of(b, x);
    assert(type.lanes == lanes || type.lanes == 1);
    return type.lanes == lanes ? x : loop_add(b, (Instruction){LOOP_SPLAT, loop_type(type.kind, lanes), .a = x});
}

void loop_match_lanes(LoopBuilder *b, Ref *x, Ref *y)
{
    int lanes = wider(loop_type_of(b, *x), loop_type_of(b, *y)).lanes;
    *x = loop_splat(b, *x, lanes);
    *y = loop_splat(b, *y, lanes);
}

Ref loop_extract(LoopBuilder *b, Ref x, int lane)
{
    LoopType type = loop_type_of(b, x);
    if (type.lanes == 1)
        return x;
    return loop_add(b, (Instruction){LOOP_EXTRACT, loop_type(type.kind, 1), .a = x, .immediate = lane});
}

Ref loop_any(LoopBuilder *b, Ref mask)
{
    LoopType type = loop_type_of(b, mask);
    return type.lanes == 1 ? mask : loop_add(b, (Instruction){LOOP_ANY, loop_type(type.kind, 1), .a = mask});
}

/* Takes the constant part off a scalar i64, and returns it. */
static int64_t peel_constant(const LoopBuilder *b, Ref *value)
{
    int64_t constant;
    Instruction sum = loop_instruction(b, *value);
    if (sum.opcode != LOOP_ADD || !loop_is_constant(b, sum.b, &constant))
        return 0;
    *value = sum.a;
    return constant;
}

static Instruction access(LoopBuilder *b, LoopOpcode opcode, LoopType type, Address address)
{
    int64_t constant;
    if (address.index && loop_type_of(b, address.index).lanes == 1) {
        address.offset += peel_constant(b, &address.index) * address.scale;
        if (loop_is_constant(b, address.index, &constant)) {
            address.offset += constant * address.scale;
            address.index = 0;
        } else if (address.scale != 1 && address.scale != 2 && address.scale != 4 && address.scale != 8) {
            address.index = loop_binary_bits(b, LOOP_MULTIPLY, address.index, address.scale);
            address.scale = 1;
        }
    }
    address.offset += peel_constant(b, &address.base);
    /* Half the range, so that a target may add the offsets of lanes. */
    if (address.offset > INT32_MAX / 2 || address.offset < INT32_MIN / 2) {
        address.base = loop_binary_bits(b, LOOP_ADD, address.base, address.offset);
        address.offset = 0;
    }
    return (Instruction){opcode,
                         type,
                         address.storage,
                         address.index ? (uint8_t)address.scale : 1,
                         address.active && type.lanes > 1 ? (uint8_t)address.active : type.lanes,
                         address.base,
                         address.index,
                         .immediate = address.offset};
}

static Ref add_load(LoopBuilder *b, Instruction load, bool invariant)
{
    return invariant ? loop_add_invariant(b, load) : loop_add(b, load);
}

Ref loop_load(LoopBuilder *b, LoopType type, Address address)
{
    return add_load(b, access(b, LOOP_LOAD, type, address), address.invariant);
}

Ref loop_load_strided(LoopBuilder *b, LoopType type, Address address, int64_t stride)
{
    if (type.lanes == 1 || stride == storage_bytes(address.storage, type.kind))
        return loop_load(b, type, address);
    if (stride == 0 || address.active == 1) {
        address.active = 0;
        return add_load(b, access(b, LOOP_LOAD_SPLAT, type, address), address.invariant);
    }
    Instruction load = access(b, LOOP_LOAD_STRIDED, type, address);
    load.c = loop_i64(b, stride);
    return add_load(b, load, address.invariant);
}

Ref loop_gather(LoopBuilder *b, LoopType type, Address address, Ref mask)
{
    Instruction load = access(b, LOOP_GATHER, type, address);
    load.c = mask ? fit(b, mask, loop_type(mask_for(type.kind), type.lanes)) : 0;
    return add_load(b, load, address.invariant);
}

void loop_store(LoopBuilder *b, Address address, Ref value)
{
    Instruction store = access(b, LOOP_STORE, loop_type_of(b, value), address);
    store.c = value;
    loop_add(b, store);
}

Ref loop_call(LoopBuilder *b, int function, const Ref *arguments, int count)
{
    for (int i = 0; i < count; i++)
        loop_add(b, (Instruction){LOOP_ARGUMENT, .a = arguments[i]});
    return loop_add(b, (Instruction){LOOP_CALL, I64, .immediate = function});
}

void loop_return(LoopBuilder *b, Ref value)
{
    loop_add(b, (Instruction){LOOP_RETURN, .a = value});
}

void loop_mark(LoopBuilder *b, int64_t number)
{
    loop_add(b, (Instruction){LOOP_MARK, .immediate = number});
}
