/* The builder's vocabulary: each function fits its operands together and adds one instruction. */
#include "loop/simplify.h"
#include "support/float_format.h"

static const LoopType I64 = {LANE_I64, 1};

Ref loop_bits(LoopBuilder *builder, LoopType type, int64_t bits)
{
    if (lane_is_mask(type.kind))
        bits &= 1;
    else if (type.kind == LANE_I32)
        bits = (int32_t)bits;
    else if (type.kind == LANE_F32)
        bits = (uint32_t)bits;
    return loop_add(builder, (Instruction){LOOP_CONSTANT, type, .immediate = bits});
}

Ref loop_number(LoopBuilder *builder, LoopType type, double value)
{
    if (!lane_is_float(type.kind))
        return loop_bits(builder, type, (int64_t)value);
    return loop_bits(builder, type, (int64_t)float_encode(type.kind == LANE_F32 ? FLOAT_F32 : FLOAT_F64, value));
}

Ref loop_i64(LoopBuilder *builder, int64_t value)
{
    return loop_bits(builder, I64, value);
}

Ref loop_parameter(LoopBuilder *builder, int number)
{
    return loop_add(builder, (Instruction){LOOP_PARAMETER, I64, .immediate = number});
}

Ref loop_data(LoopBuilder *builder, Bytes data)
{
    return loop_add(builder, (Instruction){LOOP_DATA, I64, .immediate = loop_add_data(loop_module(builder), data)});
}

Ref loop_function_address(LoopBuilder *builder, int function)
{
    return loop_add(builder, (Instruction){LOOP_FUNCTION, I64, .immediate = function});
}

Ref loop_stack(LoopBuilder *builder, int64_t bytes)
{
    return loop_add(builder, (Instruction){LOOP_STACK, I64, .immediate = bytes});
}

static LaneKind mask_for(LaneKind kind)
{
    return lane_bytes(kind) == 8 ? LANE_MASK64 : LANE_MASK32;
}

static Ref fit(LoopBuilder *builder, Ref x, LoopType type)
{
    LoopType has = loop_type_of(builder, x);
    if (has.kind != type.kind) {
        assert(lane_is_mask(has.kind) && lane_is_mask(type.kind));
        x = loop_cast(builder, LOOP_CONVERT, type.kind, x);
    }
    return has.lanes == type.lanes ? x : loop_splat(builder, x, type.lanes);
}

/* The type of whichever has more lanes. */
static LoopType wider(LoopType x, LoopType y)
{
    return y.lanes > x.lanes ? y : x;
}

Ref loop_unary(LoopBuilder *builder, LoopOpcode opcode, Ref x, int64_t immediate)
{
    return loop_add(builder, (Instruction){opcode, loop_type_of(builder, x), .a = x, .immediate = immediate});
}

Ref loop_binary(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y)
{
    LoopType type = wider(loop_type_of(builder, x), loop_type_of(builder, y));
    x = fit(builder, x, type);
    y = fit(builder, y, type);
    if (loop_opcode_flags(opcode) & OPCODE_COMPARES)
        type.kind = mask_for(type.kind);
    return loop_add(builder, (Instruction){opcode, type, .a = x, .b = y});
}

Ref loop_binary_bits(LoopBuilder *builder, LoopOpcode opcode, Ref x, int64_t bits)
{
    return loop_binary(builder, opcode, x, loop_bits(builder, loop_type_of(builder, x), bits));
}

static Ref ternary(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y, Ref z, LoopFusing fusing)
{
    LoopType type = wider(wider(loop_type_of(builder, x), loop_type_of(builder, y)), loop_type_of(builder, z));
    x = fit(builder, x, type);
    y = fit(builder, y, type);
    z = fit(builder, z, type);
    return loop_add(builder, (Instruction){opcode, type, .a = x, .b = y, .c = z, .immediate = fusing});
}

Ref loop_ternary(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y, Ref z)
{
    return ternary(builder, opcode, x, y, z, MUST_FUSE);
}

Ref loop_contracted(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y, Ref z)
{
    return ternary(builder, opcode, x, y, z, MAY_FUSE);
}

Ref loop_select(LoopBuilder *builder, Ref mask, Ref on_true, Ref on_false)
{
    int64_t known;
    LoopType type = wider(loop_type_of(builder, on_true), loop_type_of(builder, on_false));
    if (loop_type_of(builder, mask).lanes > type.lanes)
        type = loop_type(lane_is_mask(type.kind) ? loop_type_of(builder, mask).kind : type.kind,
                         loop_type_of(builder, mask).lanes);
    if (loop_is_constant(builder, mask, &known))
        return fit(builder, known ? on_true : on_false, type);
    mask = fit(builder, mask, loop_type(mask_for(type.kind), type.lanes));
    on_true = fit(builder, on_true, type);
    on_false = fit(builder, on_false, type);
    return loop_add(builder, (Instruction){LOOP_SELECT, type, .a = mask, .b = on_true, .c = on_false});
}

Ref loop_not(LoopBuilder *builder, Ref x)
{
    return loop_binary_bits(builder, LOOP_XOR, x, -1);
}

Ref loop_cast(LoopBuilder *builder, LoopOpcode opcode, LaneKind kind, Ref x)
{
    LoopType type = loop_type_of(builder, x);
    return type.kind == kind ? x : loop_add(builder, (Instruction){opcode, loop_type(kind, type.lanes), .a = x});
}

Ref loop_splat(LoopBuilder *builder, Ref x, int lanes)
{
    LoopType type = loop_type_of(builder, x);
    assert(type.lanes == lanes || type.lanes == 1);
    return type.lanes == lanes ? x : loop_add(builder, (Instruction){LOOP_SPLAT, loop_type(type.kind, lanes), .a = x});
}

void loop_match_lanes(LoopBuilder *builder, Ref *x, Ref *y)
{
    int lanes = wider(loop_type_of(builder, *x), loop_type_of(builder, *y)).lanes;
    *x = loop_splat(builder, *x, lanes);
    *y = loop_splat(builder, *y, lanes);
}

Ref loop_extract(LoopBuilder *builder, Ref x, int lane)
{
    LoopType type = loop_type_of(builder, x);
    if (type.lanes == 1)
        return x;
    return loop_add(builder, (Instruction){LOOP_EXTRACT, loop_type(type.kind, 1), .a = x, .immediate = lane});
}

Ref loop_any(LoopBuilder *builder, Ref mask)
{
    LoopType type = loop_type_of(builder, mask);
    return type.lanes == 1 ? mask : loop_add(builder, (Instruction){LOOP_ANY, loop_type(type.kind, 1), .a = mask});
}

/* Takes the constant part off a scalar i64, and returns it. */
static int64_t peel_constant(const LoopBuilder *builder, Ref *value)
{
    int64_t constant;
    Instruction sum = loop_instruction(builder, *value);
    if (sum.opcode != LOOP_ADD || !loop_is_constant(builder, sum.b, &constant))
        return 0;
    *value = sum.a;
    return constant;
}

static Instruction access(LoopBuilder *builder, LoopOpcode opcode, LoopType type, Address address)
{
    int64_t constant;
    if (address.index && loop_type_of(builder, address.index).lanes == 1) {
        address.offset += peel_constant(builder, &address.index) * address.scale;
        if (loop_is_constant(builder, address.index, &constant)) {
            address.offset += constant * address.scale;
            address.index = 0;
        } else if (address.scale != 1 && address.scale != 2 && address.scale != 4 && address.scale != 8) {
            address.index = loop_binary_bits(builder, LOOP_MULTIPLY, address.index, address.scale);
            address.scale = 1;
        }
    }
    address.offset += peel_constant(builder, &address.base);
    /* Half the range, so that a target may add the offsets of lanes. */
    if (address.offset > INT32_MAX / 2 || address.offset < INT32_MIN / 2) {
        address.base = loop_binary_bits(builder, LOOP_ADD, address.base, address.offset);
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

static Ref add_load(LoopBuilder *builder, Instruction load, bool invariant)
{
    return invariant ? loop_add_invariant(builder, load) : loop_add(builder, load);
}

Ref loop_load(LoopBuilder *builder, LoopType type, Address address)
{
    return add_load(builder, access(builder, LOOP_LOAD, type, address), address.invariant);
}

Ref loop_load_strided(LoopBuilder *builder, LoopType type, Address address, int64_t stride)
{
    if (type.lanes == 1 || stride == storage_bytes(address.storage, type.kind))
        return loop_load(builder, type, address);
    if (stride == 0 || address.active == 1) {
        address.active = 0;
        return add_load(builder, access(builder, LOOP_LOAD_SPLAT, type, address), address.invariant);
    }
    Instruction load = access(builder, LOOP_LOAD_STRIDED, type, address);
    load.c = loop_i64(builder, stride);
    return add_load(builder, load, address.invariant);
}

Ref loop_gather(LoopBuilder *builder, LoopType type, Address address, Ref mask)
{
    Instruction load = access(builder, LOOP_GATHER, type, address);
    load.c = mask ? fit(builder, mask, loop_type(mask_for(type.kind), type.lanes)) : 0;
    return add_load(builder, load, address.invariant);
}

void loop_store(LoopBuilder *builder, Address address, Ref value)
{
    Instruction store = access(builder, LOOP_STORE, loop_type_of(builder, value), address);
    store.c = value;
    loop_add(builder, store);
}

Ref loop_call(LoopBuilder *builder, int function, const Ref *arguments, int count)
{
    for (int i = 0; i < count; i++)
        loop_add(builder, (Instruction){LOOP_ARGUMENT, .a = arguments[i]});
    return loop_add(builder, (Instruction){LOOP_CALL, I64, .immediate = function});
}

void loop_return(LoopBuilder *builder, Ref value)
{
    loop_add(builder, (Instruction){LOOP_RETURN, .a = value});
}

void loop_mark(LoopBuilder *builder, int64_t number)
{
    loop_add(builder, (Instruction){LOOP_MARK, .immediate = number});
}
