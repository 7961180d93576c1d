/* The loop IR: functions of scalars and short vectors in SSA form, with structured control flow. It knows no
 * instruction set. opcodes.def says what each instruction means. */
#pragma once

#include "support/table.h"
#include "support/text.h"

typedef enum { LANE_NONE, LANE_MASK32, LANE_MASK64, LANE_I32, LANE_I64, LANE_F32, LANE_F64 } LaneKind;

/* One lane is a scalar. A vector has a power of two of lanes and takes the target's vector width or half of it. */
typedef struct {
    uint8_t kind, lanes;
} LoopType;

/* Narrow storage goes with i32 lanes, and is extended on loading. A pair of i8 becomes a pair of i16; only whole
 * vectors are loaded from those, with LOAD. */
typedef enum { STORAGE_LANE, STORAGE_I8, STORAGE_U8, STORAGE_I16, STORAGE_U16, STORAGE_I8_PAIR } LoopStorage;
typedef enum { ROUND_NEAREST_EVEN, ROUND_DOWN, ROUND_UP, ROUND_TOWARD_ZERO } LoopRounding;
typedef enum { MUST_FUSE, MAY_FUSE } LoopFusing;
typedef enum { LIBM_SIN, LIBM_COS, LIBM_TAN, LIBM_FMOD } LoopLibm;

typedef enum {
#define OPCODE(id, name, flags) LOOP_##id,
#include "loop/opcodes.def"
#undef OPCODE
    LOOP_OPCODE_COUNT
} LoopOpcode;

enum { OPCODE_PURE = 1, OPCODE_COMMUTES = 2, OPCODE_COMPARES = 4, OPCODE_READS = 8, OPCODE_EFFECT = 16 };

const char *loop_opcode_name(LoopOpcode opcode);
unsigned loop_opcode_flags(LoopOpcode opcode);

/* An instruction's number, and so its value. 0 is none. */
typedef int32_t Ref;

typedef struct {
    uint8_t opcode;
    LoopType type;                  /* of the result; of a store, of what is stored */
    uint8_t storage, scale, active; /* of memory ops; scale is 1, 2, 4 or 8 */
    Ref a, b, c;
    int64_t immediate; /* an i32 constant is sign-extended, an f32 zero-extended; a displacement fits 32 bits */
} Instruction;

/* Takes up to six i64 and returns one, by the platform's C convention. */
typedef struct {
    const char *name;
    /* Instructions 1 to count - 1, in the order that they run; none is dead. Leaves come first, whoever uses them: a
     * target makes them where they are needed. NULL for a function of the runtime. */
    const Instruction *code;
    int count;
    void (*external)(void);
} LoopFunction;

typedef struct {
    int vector_bytes;
    int vector_registers;
} LoopTarget;

typedef struct {
    Arena *arena;
    LoopTarget target;
    VECTOR(LoopFunction) functions;
    VECTOR(Bytes) data; /* read-only; it outlives the code */
    Set known_functions;
    Map known_addresses;
} LoopModule;

/* These give a number, the same one for the same address. */
int loop_add_data(LoopModule *module, Bytes data);
int loop_add_external(LoopModule *module, const char *name, void (*function)(void));

static inline LoopType loop_type(LaneKind kind, int lanes)
{
    return (LoopType){(uint8_t)kind, (uint8_t)lanes};
}

static inline int lane_bytes(LaneKind kind)
{
    return kind == LANE_MASK64 || kind == LANE_I64 || kind == LANE_F64 ? 8 : 4;
}

static inline bool lane_is_mask(LaneKind kind)
{
    return kind == LANE_MASK32 || kind == LANE_MASK64;
}

static inline bool lane_is_integer(LaneKind kind)
{
    return kind == LANE_I32 || kind == LANE_I64;
}

static inline bool lane_is_float(LaneKind kind)
{
    return kind == LANE_F32 || kind == LANE_F64;
}

static inline int storage_bytes(LoopStorage storage, LaneKind kind)
{
    return storage == STORAGE_LANE ? lane_bytes(kind) : storage <= STORAGE_U8 ? 1 : 2;
}
