#include "target/loop_interpreter.h"

#include <math.h>
#include <string.h>

#include "support/float_format.h"

/* Integers are sign-extended, masks are 0 or 1, and floats are their bits. */
typedef struct {
    int64_t lane[8];
} Lanes;

typedef struct {
    const LoopModule *module;
    const Instruction *code;
    const int64_t *parameters;
    Arena *arena;
    Lanes *values, *yielded;
    int64_t arguments[LOOP_MOST_ARGUMENTS];
    int argument_count;
    bool has_returned;
    int64_t returned;
} Frame;

static int64_t wrapped(LaneKind kind, uint64_t bits)
{
    return kind == LANE_I32 ? (int32_t)bits : kind == LANE_F32 ? (int64_t)(uint32_t)bits : (int64_t)bits;
}

static uint64_t as_unsigned(LaneKind kind, int64_t bits)
{
    return lane_bytes(kind) == 4 ? (uint32_t)bits : (uint64_t)bits;
}

static double as_number(LaneKind kind, int64_t bits)
{
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return kind == LANE_F32 ? narrow : wide;
}

int64_t loop_float_bits(LaneKind kind, double number)
{
    float narrow = (float)number;
    int64_t bits = 0;
    memcpy(&bits, kind == LANE_F32 ? (const void *)&narrow : &number, (size_t)lane_bytes(kind));
    return bits;
}

static double call_libm(LoopLibm function, LaneKind kind, double x, double y)
{
    bool narrow = kind == LANE_F32;
    switch (function) {
    case LIBM_SIN: return narrow ? sinf((float)x) : sin(x);
    case LIBM_COS: return narrow ? cosf((float)x) : cos(x);
    case LIBM_TAN: return narrow ? tanf((float)x) : tan(x);
    default: return fmod(x, y);
    }
}

static double fused(LaneKind kind, double x, double y, double z)
{
    return kind == LANE_F32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
}

/* Doing an f32 operation in double and rounding again gives the same, but for the fused ones. */
static int64_t on_floats(const Instruction *instruction, LaneKind kind, int64_t a, int64_t b, int64_t c)
{
    static double (*const roundings[])(double) = {nearbyint, floor, ceil, trunc};
    double x = as_number(kind, a), y = as_number(kind, b), z = as_number(kind, c);
    switch (instruction->opcode) {
    case LOOP_ADD: return loop_float_bits(kind, x + y);
    case LOOP_SUBTRACT: return loop_float_bits(kind, x - y);
    case LOOP_MULTIPLY: return loop_float_bits(kind, x * y);
    case LOOP_DIVIDE: return loop_float_bits(kind, x / y);
    case LOOP_MINIMUM: return x < y ? a : b;
    case LOOP_MAXIMUM: return x > y ? a : b;
    case LOOP_MULTIPLY_ADD: return loop_float_bits(kind, fused(kind, x, y, z));
    case LOOP_MULTIPLY_SUBTRACT: return loop_float_bits(kind, fused(kind, x, y, -z));
    case LOOP_NEGATED_MULTIPLY_ADD: return loop_float_bits(kind, fused(kind, -x, y, z));
    case LOOP_SQUARE_ROOT: return loop_float_bits(kind, sqrt(x));
    case LOOP_ROUND: return loop_float_bits(kind, roundings[instruction->immediate](x));
    case LOOP_LIBM: return loop_float_bits(kind, call_libm((LoopLibm)instruction->immediate, kind, x, y));
    case LOOP_EQUAL: return x == y;
    case LOOP_NOT_EQUAL: return x != y;
    case LOOP_LESS: return x < y;
    default: assert(instruction->opcode == LOOP_LESS_EQUAL); return x <= y;
    }
}

static uint64_t on_integers(LoopOpcode opcode, LaneKind kind, int64_t a, int64_t b)
{
    uint64_t x = as_unsigned(kind, a), y = as_unsigned(kind, b);
    switch (opcode) {
    case LOOP_ADD: return x + y;
    case LOOP_SUBTRACT: return x - y;
    case LOOP_MULTIPLY: return x * y;
    case LOOP_DIVIDE: return b == 0 ? UINT64_MAX : b == -1 ? -x : (uint64_t)(a / b);
    case LOOP_DIVIDE_UNSIGNED: return y == 0 ? UINT64_MAX : x / y;
    case LOOP_MULTIPLY_HIGH_UNSIGNED: return (uint64_t)(((__uint128_t)x * y) >> (8 * lane_bytes(kind)));
    case LOOP_MULTIPLY_PAIRS: return (uint64_t)((int64_t)(int16_t)a * (int16_t)b + (a >> 16) * (b >> 16));
    case LOOP_ADD_PAIRS: return ((x + y) & UINT16_MAX) | ((x >> 16) + (y >> 16)) << 16;
    case LOOP_MINIMUM: return a < b ? x : y;
    case LOOP_MAXIMUM: return a > b ? x : y;
    case LOOP_MINIMUM_UNSIGNED: return x < y ? x : y;
    case LOOP_MAXIMUM_UNSIGNED: return x > y ? x : y;
    case LOOP_SHIFT_LEFT: return x << y;
    case LOOP_SHIFT_RIGHT: return (uint64_t)(a >> y);
    case LOOP_SHIFT_RIGHT_UNSIGNED: return x >> y;
    case LOOP_EQUAL: return a == b;
    case LOOP_NOT_EQUAL: return a != b;
    case LOOP_LESS: return a < b;
    case LOOP_LESS_EQUAL: return a <= b;
    case LOOP_LESS_UNSIGNED: return x < y;
    default: assert(opcode == LOOP_LESS_EQUAL_UNSIGNED); return x <= y;
    }
}

static int64_t converted(LaneKind to, LaneKind from, int64_t a)
{
    if (lane_is_float(from))
        return lane_is_float(to) ? loop_float_bits(to, as_number(from, a)) : (int64_t)as_number(from, a);
    return to == LANE_F32 ? loop_float_bits(to, (float)a) : to == LANE_F64 ? loop_float_bits(to, (double)a) : a;
}

static void *address_of_lane(const Frame *f, const Instruction *instruction, int lane)
{
    int64_t step = instruction->opcode == LOOP_LOAD || instruction->opcode == LOOP_STORE
                       ? storage_bytes(instruction->storage, instruction->type.kind)
                   : instruction->opcode == LOOP_LOAD_STRIDED ? f->values[instruction->c].lane[0]
                                                              : 0;
    int64_t index = f->values[instruction->b].lane[instruction->opcode == LOOP_GATHER ? lane : 0];
    return (void *)(intptr_t)(f->values[instruction->a].lane[0] + index * instruction->scale + instruction->immediate +
                              lane * step);
}

static int64_t loaded(const Frame *f, const Instruction *instruction, int lane)
{
    int64_t bits = 0;
    bool is_masked_out = instruction->opcode == LOOP_GATHER && instruction->c && !f->values[instruction->c].lane[lane];
    if (lane < instruction->active && !is_masked_out)
        memcpy(&bits, address_of_lane(f, instruction, lane),
               (size_t)storage_bytes(instruction->storage, instruction->type.kind));
    if (instruction->storage == STORAGE_I8_PAIR)
        return (uint16_t)(int8_t)bits | (uint32_t)(int8_t)(bits >> 8) << 16;
    return instruction->storage == STORAGE_I8    ? (int8_t)bits
           : instruction->storage == STORAGE_I16 ? (int16_t)bits
                                                 : bits;
}

static int64_t compute_lane(const Frame *f, const Instruction *instruction, int i)
{
    const int64_t *a = f->values[instruction->a].lane, *b = f->values[instruction->b].lane;
    const int64_t *c = f->values[instruction->c].lane;
    int64_t immediate = instruction->immediate;
    LoopType from = f->code[instruction->a].type;
    switch (instruction->opcode) {
    case LOOP_CONSTANT: return immediate;
    case LOOP_LANE_INDEX: return i;
    case LOOP_PARAMETER: return f->parameters[immediate];
    case LOOP_DATA: return (intptr_t)f->module->data.at[immediate].at;
    case LOOP_STACK: return (intptr_t)arena_allocate_blob(f->arena, (size_t)immediate);
    case LOOP_AND: return a[i] & b[i];
    case LOOP_OR: return a[i] | b[i];
    case LOOP_XOR: return a[i] ^ b[i];
    case LOOP_AND_NOT: return a[i] & ~b[i];
    case LOOP_SELECT: return a[i] ? b[i] : c[i];
    case LOOP_ANY: return memcmp(a, &(Lanes){0}, from.lanes * sizeof *a) != 0;
    case LOOP_CONVERT: return converted(instruction->type.kind, from.kind, a[i]);
    case LOOP_EXTEND_UNSIGNED: return (uint32_t)a[i];
    case LOOP_TO_HALF: return (int64_t)float_encode(FLOAT_F16, as_number(LANE_F32, a[i]));
    case LOOP_FROM_HALF: return loop_float_bits(LANE_F32, float_decode(FLOAT_F16, (uint16_t)a[i]));
    case LOOP_SPLAT: return a[0];
    case LOOP_EXTRACT: return a[immediate];
    case LOOP_SWAP_LANES: return a[i ^ immediate];
    case LOOP_INTERLEAVE_LOW: return i & immediate ? b[i - immediate] : a[i];
    case LOOP_INTERLEAVE_HIGH: return i & immediate ? b[i] : a[i + immediate];
    case LOOP_BITCAST:
    case LOOP_PHI:
    case LOOP_RESULT: return a[i];
    default: break;
    }
    if (loop_opcode_flags(instruction->opcode) & OPCODE_READS)
        return loaded(f, instruction, i);
    return lane_is_float(from.kind) ? on_floats(instruction, from.kind, a[i], b[i], c[i])
                                    : (int64_t)on_integers(instruction->opcode, from.kind, a[i], b[i]);
}

static Ref end_of_scope(const Frame *f, Ref inside)
{
    for (int depth = 1; depth > 0;) {
        LoopOpcode opcode = f->code[++inside].opcode;
        depth += (opcode == LOOP_LOOP || opcode == LOOP_IF) - (opcode == LOOP_END);
    }
    return inside;
}

static Ref run_body(Frame *f, Ref ref);

static void run_scope(Frame *f, Ref start)
{
    bool is_loop = f->code[start].opcode == LOOP_LOOP;
    for (bool again = is_loop || f->values[f->code[start].a].lane[0]; again;) {
        Ref last = run_body(f, start + 1);
        if (f->code[last].opcode != LOOP_END)
            return;
        again = is_loop && (!f->code[last].a || f->values[f->code[last].a].lane[0]);
        while (f->code[--last].opcode == LOOP_YIELD)
            f->values[f->code[last].a] = f->yielded[last];
    }
}

/* Gives the END, EXIT_UNLESS or RETURN at which it stopped. */
static Ref run_body(Frame *f, Ref ref)
{
    for (;; ref++) {
        const Instruction *instruction = &f->code[ref];
        int64_t a = f->values[instruction->a].lane[0];
        switch (instruction->opcode) {
        case LOOP_LOOP:
        case LOOP_IF:
            run_scope(f, ref);
            if (f->has_returned)
                return ref;
            ref = end_of_scope(f, ref);
            break;
        case LOOP_EXIT_UNLESS:
            if (!a)
                return ref;
            break;
        case LOOP_END: return ref;
        case LOOP_RETURN:
            f->has_returned = true;
            f->returned = a;
            return ref;
        case LOOP_YIELD: f->yielded[ref] = f->values[instruction->b]; break;
        case LOOP_ARGUMENT: f->arguments[f->argument_count++] = a; break;
        case LOOP_CALL:
            f->argument_count = 0;
            f->values[ref].lane[0] = loop_interpret(f->module, (int)instruction->immediate, f->arguments);
            break;
        case LOOP_STORE:
            for (int i = 0; i < instruction->active; i++)
                memcpy(address_of_lane(f, instruction, i), &f->values[instruction->c].lane[i],
                       (size_t)storage_bytes(instruction->storage, instruction->type.kind));
            break;
        case LOOP_MARK: break;
        default:
            for (int i = 0; i < instruction->type.lanes; i++)
                f->values[ref].lane[i] = wrapped(instruction->type.kind, (uint64_t)compute_lane(f, instruction, i));
        }
    }
}

int64_t loop_interpret(const LoopModule *module, int function, const int64_t arguments[LOOP_MOST_ARGUMENTS])
{
    const LoopFunction *source = &module->functions.at[function];
    if (!source->code)
        return loop_invoke(source->external, arguments);
    Arena *arena = arena_new(arena_heap(module->arena));
    Frame frame = {module,
                   source->code,
                   arguments,
                   arena,
                   NEW_ARRAY(arena, Lanes, source->count),
                   NEW_ARRAY(arena, Lanes, source->count)};
    run_body(&frame, 1);
    arena_free(arena);
    return frame.returned;
}

int64_t loop_invoke(void (*function)(void), const int64_t arguments[LOOP_MOST_ARGUMENTS])
{
    typedef int64_t (*Signature)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t);
    return ((Signature)function)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
