#include "target/random_loops.h"

#include <math.h>

#include "loop/builder.h"
#include "target/loop_interpreter.h"

enum { DEEPEST_SCOPE = 4, MOST_PHIS = 48, ENTRY_BYTES = 32 };

typedef struct {
    LoopModule *module;
    Random *random;
    VECTOR(Instruction) code;
    VECTOR(Ref) visible; /* values that later instructions may use */
    Ref memory, log;
    int log_offset, depth;
    /* A function keeps to a few types, so that its values meet each other, and looks back so far for operands. */
    LoopType types[6];
    int type_count, reach;
    bool may_call;
} Generator;

static const LoopType I64 = {LANE_I64, 1};

static int below(Generator *g, int bound)
{
    return (int)random_between(g->random, 0, bound - 1);
}

static bool one_in(Generator *g, int odds)
{
    return below(g, odds) == 0;
}

#define ONE_OF(g, ...) ((const int[]){__VA_ARGS__})[below(g, COUNT_OF(((const int[]){__VA_ARGS__})))]

static Ref add(Generator *g, Instruction instruction)
{
    PUSH(g->module->arena, g->code, instruction);
    return g->code.count - 1;
}

static LoopType type_of(const Generator *g, Ref value)
{
    return g->code.at[value].type;
}

static LoopType of_width(LoopType type, LaneKind narrow, LaneKind wide)
{
    return loop_type(lane_bytes(type.kind) == 4 ? narrow : wide, type.lanes);
}

static LoopType mask_of(LoopType type)
{
    return of_width(type, LANE_MASK32, LANE_MASK64);
}

static Ref constant(Generator *g, LoopType type, int64_t bits)
{
    return add(g, (Instruction){LOOP_CONSTANT, type, .immediate = bits});
}

int64_t random_lane_bits(Random *random, LaneKind kind)
{
    static const double numbers[] = {0, -0.0, 1, -1, 2, 0.5, 2.5, INFINITY, -INFINITY, NAN};
    static const int64_t integers[] = {0,         0,         1,          -1,        -1,       0x100000001,
                                       INT32_MIN, INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX};
    int64_t choice = random_between(random, 0, 29);
    if (lane_is_mask(kind))
        return choice & 1;
    if (lane_is_float(kind))
        return loop_float_bits(kind, choice < COUNT_OF(numbers) ? numbers[choice] : 20 * random_fraction(random) - 10);
    int64_t bits = choice < COUNT_OF(integers) ? integers[choice]
                   : choice < 20               ? random_between(random, -3, 10)
                                               : (int64_t)random_bits(random) >> random_between(random, 0, 56);
    return kind == LANE_I32 ? (int32_t)bits : bits;
}

static Ref unary(Generator *g, LoopOpcode opcode, LoopType type, Ref a, int64_t immediate)
{
    return add(g, (Instruction){opcode, type, .a = a, .immediate = immediate});
}

static Ref binary(Generator *g, LoopOpcode opcode, Ref a, Ref b)
{
    LoopType type = type_of(g, a);
    return add(
        g, (Instruction){opcode, loop_opcode_flags(opcode) & OPCODE_COMPARES ? mask_of(type) : type, .a = a, .b = b});
}

static Ref binary_bits(Generator *g, LoopOpcode opcode, Ref a, int64_t bits)
{
    return binary(g, opcode, a, constant(g, type_of(g, a), bits));
}

static Ref choice(Generator *g, Ref mask, Ref on_true, Ref on_false)
{
    return add(g, (Instruction){LOOP_SELECT, type_of(g, on_true), .a = mask, .b = on_true, .c = on_false});
}

/* The bits of a NaN are not defined, so it becomes a number before they can be seen. */
static Ref definite(Generator *g, Ref x)
{
    LoopType type = type_of(g, x);
    if (!lane_is_float(type.kind))
        return x;
    Ref is_number = binary(g, LOOP_EQUAL, x, x);
    return choice(g, is_number, x, constant(g, type, loop_float_bits(type.kind, 77)));
}

static Ref make_value(Generator *g, LoopType type);

static Ref show(Generator *g, Ref value)
{
    PUSH(g->module->arena, g->visible, value);
    return value;
}

static Ref pick(Generator *g, LoopType type)
{
    if (one_in(g, 8))
        return constant(g, type, random_lane_bits(g->random, type.kind));
    for (int i = g->visible.count - 1 - below(g, one_in(g, 2) ? 2 : g->reach); i >= 0; i--) {
        LoopType found = type_of(g, g->visible.at[i]);
        if (found.kind == type.kind && found.lanes == type.lanes)
            return g->visible.at[i];
    }
    return one_in(g, 2) ? constant(g, type, random_lane_bits(g->random, type.kind)) : show(g, make_value(g, type));
}

static bool exists(LoopType type)
{
    int bytes = type.lanes * lane_bytes(type.kind);
    return type.lanes == 1 || bytes == 16 || bytes == 32;
}

/* One of the kinds from `first` on that exists with so many lanes. */
static LoopType kind_from(Generator *g, LaneKind first, LaneKind last, int lanes)
{
    for (;;) {
        LoopType type = loop_type((LaneKind)random_between(g->random, first, last), lanes);
        if (exists(type))
            return type;
    }
}

static LoopType vector_of(Generator *g, LaneKind kind)
{
    return loop_type(kind, ONE_OF(g, 16, 32) / lane_bytes(kind));
}

/* A load or store that stays within the memory. */
static Instruction access(Generator *g, LoopOpcode opcode, LoopType type, int64_t *stride)
{
    Instruction instruction = {opcode, type, .scale = 1, .active = type.lanes, .a = g->memory};
    if (type.kind == LANE_I32 && one_in(g, 2))
        instruction.storage = (uint8_t)random_between(g->random, STORAGE_I8, STORAGE_U16);
    if (opcode != LOOP_LOAD_SPLAT && one_in(g, 3))
        instruction.active = (uint8_t)random_between(g->random, 1, type.lanes);
    int element = storage_bytes(instruction.storage, type.kind);
    *stride = opcode == LOOP_LOAD_STRIDED                   ? element * ONE_OF(g, -1, -1, 2, 2, 3, -5, 1)
              : opcode == LOOP_LOAD || opcode == LOOP_STORE ? element
                                                            : 0;
    int64_t span = *stride * (instruction.active - 1), low = min64(span, 0), high = max64(span, 0) + element;
    if (opcode == LOOP_GATHER || one_in(g, 3)) {
        LoopType index_type = opcode == LOOP_GATHER ? kind_from(g, LANE_I32, LANE_I64, type.lanes) : I64;
        instruction.b = binary_bits(g, LOOP_SUBTRACT, binary_bits(g, LOOP_AND, pick(g, index_type), 7), 4);
        instruction.scale = (uint8_t)ONE_OF(g, 1, 2, 4, 8);
        low -= (int64_t)4 * instruction.scale;
        high += (int64_t)3 * instruction.scale;
    }
    int64_t last = RANDOM_MEMORY_BYTES - high;
    instruction.immediate = one_in(g, 6)   ? -low
                            : one_in(g, 4) ? last
                                           : -low + 8 * random_between(g->random, 0, (last + low) / 8);
    return instruction;
}

static Ref make_load(Generator *g, LoopType type)
{
    LoopOpcode opcode =
        type.lanes == 1 ? LOOP_LOAD : ONE_OF(g, LOOP_LOAD, LOOP_LOAD, LOOP_LOAD_SPLAT, LOOP_LOAD_STRIDED, LOOP_GATHER);
    int64_t stride;
    Instruction load = access(g, opcode, type, &stride);
    if (opcode == LOOP_LOAD && load.storage == STORAGE_U16 && load.active == type.lanes && type.lanes > 1 &&
        one_in(g, 2))
        load.storage = STORAGE_I8_PAIR;
    if (opcode == LOOP_LOAD_STRIDED)
        load.c = constant(g, I64, stride);
    if (opcode == LOOP_GATHER && one_in(g, 2)) {
        LoopType index_type = type_of(g, load.b);
        Ref mask = load.c = pick(g, mask_of(type));
        if (lane_bytes(index_type.kind) != lane_bytes(type.kind))
            mask = unary(g, LOOP_CONVERT, mask_of(index_type), mask, 0);
        load.b = choice(g, mask, load.b, constant(g, index_type, RANDOM_MEMORY_BYTES / load.scale));
    }
    Ref value = add(g, load);
    if (opcode == LOOP_GATHER && load.c)
        value = choice(g, load.c, value, constant(g, type, 0));
    if (load.active < type.lanes) {
        Ref lane = add(g, (Instruction){LOOP_LANE_INDEX, of_width(type, LANE_I32, LANE_I64)});
        Ref is_active = binary_bits(g, LOOP_LESS, lane, load.active);
        value = choice(g, is_active, value, constant(g, type, 0));
    }
    return value;
}

static Ref make_conversion(Generator *g, LoopType type)
{
    bool is_integer = lane_is_integer(type.kind);
    if (one_in(g, 4)) {
        LoopType twin = is_integer ? of_width(type, LANE_F32, LANE_F64) : of_width(type, LANE_I32, LANE_I64);
        Ref x = definite(g, pick(g, twin));
        LoopOpcode half = is_integer ? LOOP_TO_HALF : LOOP_FROM_HALF;
        return unary(g, lane_bytes(type.kind) == 4 && one_in(g, 2) ? half : LOOP_BITCAST, type, x, 0);
    }
    LoopType from = kind_from(g, is_integer ? LANE_MASK32 : LANE_I32, LANE_F64, type.lanes);
    Ref x = pick(g, from);
    if (from.kind == type.kind)
        return x;
    if (is_integer && lane_is_float(from.kind)) {
        double limit = type.kind == LANE_I32 ? 2e9 : 9e18;
        x = binary_bits(g, LOOP_MAXIMUM, x, loop_float_bits(from.kind, -limit));
        x = binary_bits(g, LOOP_MINIMUM, x, loop_float_bits(from.kind, limit));
    }
    bool extends = from.kind == LANE_I32 && type.kind == LANE_I64 && one_in(g, 2);
    return unary(g, extends ? LOOP_EXTEND_UNSIGNED : LOOP_CONVERT, type, x, 0);
}

static Ref make_shuffle(Generator *g, LoopType type)
{
    if (type.lanes == 1) {
        LoopType vector = vector_of(g, type.kind);
        Ref x = pick(g, vector);
        return unary(g, LOOP_EXTRACT, type, x, below(g, vector.lanes));
    }
    int distance = 1 << below(g, __builtin_ctz(type.lanes));
    switch (below(g, lane_is_mask(type.kind) ? 2 : 3)) {
    case 0: return unary(g, LOOP_SPLAT, type, pick(g, loop_type(type.kind, 1)), 0);
    case 1: return unary(g, LOOP_SWAP_LANES, type, pick(g, type), distance);
    default: {
        Ref a = pick(g, type);
        Ref b = pick(g, type);
        LoopOpcode opcode = ONE_OF(g, LOOP_INTERLEAVE_LOW, LOOP_INTERLEAVE_HIGH);
        return add(g, (Instruction){opcode, type, .a = a, .b = b, .immediate = distance});
    }
    }
}

static Ref make_mask(Generator *g, LoopType type)
{
    LoopType other = of_width(type, LANE_MASK64, LANE_MASK32);
    if (one_in(g, 6) && exists(other))
        return unary(g, LOOP_CONVERT, type, pick(g, other), 0);
    if (one_in(g, 6) && type.lanes == 1)
        return unary(g, LOOP_ANY, type, pick(g, vector_of(g, type.kind)), 0);
    bool of_floats = one_in(g, 2);
    LoopType compared = of_floats ? of_width(type, LANE_F32, LANE_F64) : of_width(type, LANE_I32, LANE_I64);
    Ref a = pick(g, compared);
    Ref b = pick(g, compared);
    return binary(
        g, (LoopOpcode)random_between(g->random, LOOP_EQUAL, of_floats ? LOOP_LESS_EQUAL : LOOP_LESS_EQUAL_UNSIGNED), a,
        b);
}

static Ref make_float(Generator *g, LoopType type)
{
    Ref a = pick(g, type);
    if (one_in(g, 8))
        return one_in(g, 3) ? unary(g, LOOP_SQUARE_ROOT, type, a, 0) : unary(g, LOOP_ROUND, type, a, below(g, 4));
    Ref b = one_in(g, 4) ? make_load(g, type) : pick(g, type);
    if (g->may_call && one_in(g, 12)) {
        LoopLibm function = (LoopLibm)random_between(g->random, LIBM_SIN, LIBM_FMOD);
        a = definite(g, a);
        b = function == LIBM_FMOD ? definite(g, b) : 0;
        return add(g, (Instruction){LOOP_LIBM, type, .a = a, .b = b, .immediate = function});
    }
    if (one_in(g, 2)) {
        LoopOpcode opcode = ONE_OF(g, LOOP_ADD, LOOP_SUBTRACT, LOOP_MULTIPLY, LOOP_DIVIDE, LOOP_MINIMUM, LOOP_MAXIMUM);
        return one_in(g, 2) ? binary(g, opcode, a, b) : binary(g, opcode, b, a);
    }
    Ref operands[] = {a, b, pick(g, type)};
    int turn = below(g, 3);
    return add(g, (Instruction){ONE_OF(g, LOOP_MULTIPLY_ADD, LOOP_MULTIPLY_SUBTRACT, LOOP_NEGATED_MULTIPLY_ADD), type,
                                .a = operands[turn], .b = operands[(turn + 1) % 3], .c = operands[(turn + 2) % 3]});
}

static Ref make_integer(Generator *g, LoopType type)
{
    int bits = 8 * lane_bytes(type.kind);
    Ref a = pick(g, type);
    Ref b = one_in(g, 4) ? make_load(g, type) : pick(g, type);
    switch (below(g, 12)) {
    case 0: return binary(g, LOOP_ADD, a, binary_bits(g, LOOP_SHIFT_LEFT, b, below(g, 5)));
    case 1: {
        int count = 1 + below(g, bits - 1);
        Ref left = binary_bits(g, LOOP_SHIFT_LEFT, a, count);
        return binary(g, LOOP_OR, left, binary_bits(g, LOOP_SHIFT_RIGHT_UNSIGNED, a, bits - count));
    }
    case 2:
    case 3:
        b = one_in(g, 2) ? constant(g, type, below(g, bits)) : binary_bits(g, LOOP_AND, b, bits - 1);
        return binary(g, ONE_OF(g, LOOP_SHIFT_LEFT, LOOP_SHIFT_RIGHT, LOOP_SHIFT_RIGHT_UNSIGNED), a, b);
    default: {
        LoopOpcode last = bits == 32 && type.lanes > 1 ? LOOP_ADD_PAIRS : LOOP_MAXIMUM_UNSIGNED;
        LoopOpcode opcode = (LoopOpcode)random_between(g->random, LOOP_ADD, last);
        return one_in(g, 2) ? binary(g, opcode, a, b) : binary(g, opcode, b, a);
    }
    }
}

static Ref make_value(Generator *g, LoopType type)
{
    int kind = below(g, 12);
    if (kind == 0)
        return make_shuffle(g, type);
    if (kind <= 2) {
        Ref mask = kind == 1 ? pick(g, mask_of(type)) : 0;
        Ref a = pick(g, type);
        Ref b = pick(g, type);
        if (mask)
            return choice(g, mask, a, b);
        a = definite(g, a);
        b = definite(g, b);
        return binary(g, ONE_OF(g, LOOP_AND, LOOP_OR, LOOP_XOR, LOOP_AND_NOT), a, b);
    }
    if (lane_is_mask(type.kind))
        return kind == 3 ? binary_bits(g, LOOP_XOR, pick(g, type), 1) : make_mask(g, type);
    if (kind <= 5)
        return kind == 3 ? make_conversion(g, type) : make_load(g, type);
    return lane_is_float(type.kind) ? make_float(g, type) : make_integer(g, type);
}

static LoopType usual_type(Generator *g)
{
    return g->types[below(g, g->type_count)];
}

static void write_to_log(Generator *g, Ref value)
{
    LoopType type = type_of(g, value);
    if (lane_is_mask(type.kind))
        value = unary(g, LOOP_CONVERT, type = of_width(type, LANE_I32, LANE_I64), value, 0);
    value = definite(g, value);
    add(g, (Instruction){LOOP_STORE, type, .scale = 1, .active = type.lanes, .a = g->log, .c = value,
                         .immediate = g->log_offset});
    g->log_offset = (g->log_offset + ENTRY_BYTES) % RANDOM_LOG_BYTES;
}

static void make_store(Generator *g)
{
    LoopType type = usual_type(g);
    if (lane_is_mask(type.kind))
        type = of_width(type, LANE_I32, LANE_I64);
    int64_t stride;
    Instruction store = access(g, LOOP_STORE, type, &stride);
    store.c = definite(g, pick(g, type));
    add(g, store);
}

static void make_call(Generator *g)
{
    Ref arguments[] = {g->memory, g->log, 0, 0, 0, 0};
    for (int i = 2; i < COUNT_OF(arguments); i++)
        arguments[i] = pick(g, I64);
    for (int i = 0; i < COUNT_OF(arguments); i++)
        add(g, (Instruction){LOOP_ARGUMENT, .a = arguments[i]});
    show(g, add(g, (Instruction){LOOP_CALL, I64, .immediate = below(g, g->module->functions.count)}));
}

static Ref make_condition(Generator *g)
{
    LoopType type = loop_type(ONE_OF(g, LANE_MASK32, LANE_MASK64), 1);
    return one_in(g, 3) ? pick(g, type) : make_value(g, type);
}

static void make_body(Generator *g, int size, bool in_loop);

typedef enum { SCOPE_IF, SCOPE_FOR, SCOPE_WHILE } ScopeKind;

/* Phi 0 counts the rounds. A LOOP that ends on a condition has its limit as immediate, for the rebuilding. */
static void make_scope(Generator *g, int size)
{
    ScopeKind kind = (ScopeKind)ONE_OF(g, SCOPE_IF, SCOPE_IF, SCOPE_FOR, SCOPE_WHILE);
    Ref limit = constant(g, I64, 1 + below(g, 3));
    Ref values[MOST_PHIS] = {constant(g, I64, 0)};
    int count = 1 + below(g, one_in(g, 4) ? MOST_PHIS : 5);
    for (int i = 1; i < count; i++)
        values[i] = pick(g, usual_type(g));
    Ref condition = kind == SCOPE_IF ? make_condition(g) : 0;

    int outside = g->visible.count;
    Ref first = g->code.count;
    for (int i = 0; i < count; i++)
        show(g, unary(g, LOOP_PHI, type_of(g, values[i]), values[i], 0));
    add(g, condition ? (Instruction){LOOP_IF, .a = condition, .immediate = below(g, 2)}
                     : (Instruction){LOOP_LOOP, .immediate = kind == SCOPE_FOR ? limit : 0});
    if (kind == SCOPE_WHILE)
        add(g, (Instruction){LOOP_EXIT_UNLESS, .a = binary(g, LOOP_LESS, first, limit)});
    g->depth++;
    make_body(g, size, kind != SCOPE_IF);
    g->depth--;

    for (int i = 1; i < count; i++)
        values[i] = one_in(g, 2) ? make_value(g, type_of(g, first + i)) : pick(g, type_of(g, first + i));
    values[0] = binary_bits(g, LOOP_ADD, first, 1);
    Ref again = kind == SCOPE_FOR ? binary(g, LOOP_LESS, values[0], limit) : 0;
    for (int i = 0; i < count; i++) {
        if (i == 0 || !one_in(g, 10))
            add(g, (Instruction){LOOP_YIELD, .a = first + i, .b = values[i]});
    }
    add(g, (Instruction){LOOP_END, .a = again});
    g->visible.count = outside;
    for (int i = 1; i < count; i++) {
        if (!one_in(g, 6))
            show(g, unary(g, LOOP_RESULT, type_of(g, first + i), first + i, 0));
    }
}

static void make_early_return(Generator *g)
{
    Ref is_rare = binary_bits(g, LOOP_EQUAL, binary_bits(g, LOOP_AND, pick(g, I64), 15), 6);
    Ref value = pick(g, I64);
    add(g, (Instruction){LOOP_IF, .a = is_rare, .immediate = below(g, 2)});
    add(g, (Instruction){LOOP_RETURN, .a = value});
    add(g, (Instruction){LOOP_END});
}

static void make_body(Generator *g, int size, bool in_loop)
{
    int first = g->visible.count;
    while (size-- > 0) {
        int kind = below(g, 100);
        if (kind < 8 && g->depth < DEEPEST_SCOPE) {
            int inner = below(g, size / 2 + 3);
            make_scope(g, inner);
            size -= inner;
        } else if (kind < 16) {
            make_store(g);
        } else if (kind < 18 && g->may_call && g->depth < 3) {
            make_call(g);
        } else if (kind == 18 && in_loop) {
            add(g, (Instruction){LOOP_EXIT_UNLESS, .a = make_condition(g)});
        } else if (kind == 19) {
            make_early_return(g);
        } else if (kind == 20) {
            add(g, (Instruction){LOOP_MARK, .immediate = below(g, 100)});
        } else {
            Ref value = show(g, make_value(g, usual_type(g)));
            if (one_in(g, 3))
                write_to_log(g, value);
        }
    }
    /* Logging values late keeps them live, and so makes the pressure. */
    for (int i = first, odds = ONE_OF(g, 1, 2, 10), end = g->visible.count; i < end; i++) {
        if (one_in(g, odds))
            write_to_log(g, g->visible.at[i]);
    }
}

int add_random_loop_function(LoopModule *module, Random *random, int size)
{
    Generator g = {module, random};
    g.type_count = 1 + below(&g, COUNT_OF(g.types));
    for (int i = 0; i < g.type_count; i++) {
        LaneKind kind = (LaneKind)random_between(random, one_in(&g, 2) ? LANE_MASK32 : LANE_I32, LANE_F64);
        g.types[i] = one_in(&g, 2) ? vector_of(&g, kind) : loop_type(kind, 1);
    }
    g.reach = ONE_OF(&g, 4, 20, 100);
    g.may_call = one_in(&g, 2);

    add(&g, (Instruction){0});
    g.memory = unary(&g, LOOP_PARAMETER, I64, 0, 0);
    g.log = unary(&g, LOOP_PARAMETER, I64, 0, 1);
    for (int i = 2; i < 6; i++)
        show(&g, unary(&g, LOOP_PARAMETER, I64, 0, i));
    make_body(&g, size, false);
    add(&g, (Instruction){LOOP_RETURN, .a = pick(&g, I64)});
    PUSH(module->arena, module->functions, (LoopFunction){"random", g.code.at, g.code.count});
    return module->functions.count - 1;
}

static void rebuild_scope_start(LoopBuilder *builder, const Instruction *code, Ref start, Ref *rebuilt)
{
    Ref phi = start;
    while (code[phi - 1].opcode == LOOP_PHI)
        phi--;
    if (code[start].opcode == LOOP_IF)
        loop_begin_if(builder, rebuilt[code[start].a], code[start].immediate);
    else if (code[start].immediate)
        rebuilt[phi++] = loop_begin_for(builder, loop_i64(builder, 0), rebuilt[code[start].immediate], 1);
    else
        loop_begin_loop(builder);
    for (; phi < start; phi++)
        rebuilt[phi] = loop_carry(builder, rebuilt[code[phi].a]);
}

int rebuild_random_loop_function(LoopModule *to, const LoopModule *from, int function, const int *numbers)
{
    const LoopFunction *source = &from->functions.at[function];
    const Instruction *code = source->code;
    Ref *rebuilt = NEW_ARRAY(to->arena, Ref, source->count);
    LoopBuilder *builder = loop_begin_function(to, source->name);
    for (Ref ref = 1; ref < source->count; ref++) {
        Instruction instruction = code[ref];
        instruction.a = rebuilt[instruction.a];
        instruction.b = rebuilt[instruction.b];
        instruction.c = rebuilt[instruction.c];
        switch (instruction.opcode) {
        case LOOP_PHI: break;
        case LOOP_ARGUMENT: rebuilt[ref] = instruction.a; break;
        case LOOP_CALL: rebuilt[ref] = loop_call(builder, numbers[instruction.immediate], &rebuilt[ref - 6], 6); break;
        case LOOP_LOOP:
        case LOOP_IF: rebuild_scope_start(builder, code, ref, rebuilt); break;
        case LOOP_EXIT_UNLESS: loop_exit_unless(builder, instruction.a); break;
        case LOOP_YIELD: loop_yield(builder, instruction.a, instruction.b); break;
        case LOOP_END: loop_end(builder); break;
        case LOOP_RESULT: rebuilt[ref] = loop_result(builder, instruction.a); break;
        default: rebuilt[ref] = loop_add(builder, instruction);
        }
    }
    return loop_end_function(builder);
}
