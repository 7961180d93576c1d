/* What the builder does as instructions are added: folding, sharing, hoisting, and dropping what is dead. */
#include "loop/builder.h"

#include "fixture/fixture.h"
#include "target/loop_interpreter.h"
#include "target/x86/x86.h"

static const LoopType I64 = {LANE_I64, 1}, F32 = {LANE_F32, 1};

/* With their negations and their neighbours. */
static const int64_t EDGES[] = {
    0,          3,          6,          31,          64,          641,           0x8000,        1000003,
    0x40000000, 0x55555555, 0x80000000, 0x100000000, 10000000019, INT64_MAX / 3, INT64_MAX / 2, INT64_MIN};
enum { EDGE_COUNT = 6 * COUNT_OF(EDGES) };

static int64_t edge(int number)
{
    uint64_t near = (uint64_t)EDGES[number / 6] + (uint64_t)(number % 3 - 1);
    return (int64_t)(number % 6 < 3 ? near : -near);
}

static LoopBuilder *begin(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    return loop_begin_function(arena_copy(arena, &(LoopModule){arena, X86_VECTORS}, sizeof(LoopModule)), "test");
}

static LoopFunction finish(LoopBuilder *builder)
{
    const LoopModule *module = loop_module(builder);
    int number = loop_end_function(builder);
    return module->functions.at[number];
}

static int count_of(LoopFunction function, LoopOpcode opcode)
{
    int count = 0;
    for (Ref ref = 1; ref < function.count; ref++)
        count += function.code[ref].opcode == opcode;
    return count;
}

/* How many scopes are open around the first such instruction. */
static int nesting_of(LoopFunction function, LoopOpcode opcode)
{
    int depth = 0;
    for (Ref ref = 1; ref < function.count; ref++) {
        LoopOpcode here = function.code[ref].opcode;
        if (here == opcode)
            return depth;
        depth += (here == LOOP_LOOP || here == LOOP_IF) - (here == LOOP_END);
    }
    return -1;
}

/* A function of two parameters, of which either may be replaced by a constant. */
static int binary_function(LoopModule *module, LoopOpcode opcode, LaneKind kind, const int64_t *x, const int64_t *y)
{
    LoopBuilder *builder = loop_begin_function(module, "binary");
    Ref first = loop_cast(builder, LOOP_CONVERT, kind, x ? loop_i64(builder, *x) : loop_parameter(builder, 0));
    Ref second = loop_cast(builder, LOOP_CONVERT, kind, y ? loop_i64(builder, *y) : loop_parameter(builder, 1));
    Ref result = loop_binary(builder, opcode, first, second);
    if (loop_opcode_flags(opcode) & OPCODE_COMPARES)
        result = loop_select(builder, result, loop_i64(builder, 1), loop_i64(builder, 0));
    loop_return(builder, loop_cast(builder, LOOP_CONVERT, LANE_I64, result));
    return loop_end_function(builder);
}

/* The interpreter gives the meaning of the instruction that nothing was known about. */
static void compare_with_unfolded(LoopModule *module, LoopOpcode opcode, LaneKind kind)
{
    bool shifts = opcode >= LOOP_SHIFT_LEFT && opcode <= LOOP_SHIFT_RIGHT_UNSIGNED;
    int plain = binary_function(module, opcode, kind, NULL, NULL);
    for (int i = 0; i < EDGE_COUNT; i++) {
        int64_t y = shifts ? edge(i) & (8 * lane_bytes(kind) - 1) : edge(i);
        int by_constant = binary_function(module, opcode, kind, NULL, &y);
        for (int j = 0; j < EDGE_COUNT; j++) {
            const int64_t arguments[LOOP_MOST_ARGUMENTS] = {edge(j), y};
            int64_t wanted = loop_interpret(module, plain, arguments);
            assert_int_equal(loop_interpret(module, by_constant, arguments), wanted);
            if ((i + j) % 5 == 0)
                assert_int_equal(
                    loop_interpret(module, binary_function(module, opcode, kind, arguments, &y), arguments), wanted);
        }
    }
}

static void integer_folding_keeps_the_meaning(void **state)
{
    static const LoopOpcode OPCODES[] = {LOOP_ADD,
                                         LOOP_SUBTRACT,
                                         LOOP_MULTIPLY,
                                         LOOP_DIVIDE,
                                         LOOP_DIVIDE_UNSIGNED,
                                         LOOP_MINIMUM,
                                         LOOP_MAXIMUM,
                                         LOOP_MINIMUM_UNSIGNED,
                                         LOOP_MAXIMUM_UNSIGNED,
                                         LOOP_AND,
                                         LOOP_OR,
                                         LOOP_XOR,
                                         LOOP_AND_NOT,
                                         LOOP_SHIFT_LEFT,
                                         LOOP_SHIFT_RIGHT,
                                         LOOP_SHIFT_RIGHT_UNSIGNED,
                                         LOOP_EQUAL,
                                         LOOP_NOT_EQUAL,
                                         LOOP_LESS,
                                         LOOP_LESS_EQUAL,
                                         LOOP_LESS_UNSIGNED,
                                         LOOP_LESS_EQUAL_UNSIGNED};
    LoopModule module = {((Context *)*state)->arena, X86_VECTORS};
    for (int i = 0; i < COUNT_OF(OPCODES); i++) {
        compare_with_unfolded(&module, OPCODES[i], LANE_I32);
        compare_with_unfolded(&module, OPCODES[i], LANE_I64);
    }
}

static void division_by_a_constant_needs_no_divide(void **state)
{
    LoopModule module = {((Context *)*state)->arena, X86_VECTORS};
    for (int i = 0; i < 2 * EDGE_COUNT; i++) {
        LoopOpcode opcode = i % 2 ? LOOP_DIVIDE : LOOP_DIVIDE_UNSIGNED;
        int64_t divisor = edge(i / 2);
        int number = binary_function(&module, opcode, LANE_I64, NULL, &divisor);
        assert_int_equal(count_of(module.functions.at[number], opcode), divisor == 0);
    }
}

static void float_rules_respect_negative_zero_and_nan(void **state)
{
    LoopBuilder *builder = begin(state);
    Ref x = loop_cast(builder, LOOP_CONVERT, LANE_F32, loop_parameter(builder, 0));
    Ref zero = loop_number(builder, F32, 0), negative_zero = loop_number(builder, F32, -0.0);
    assert_int_equal(loop_binary(builder, LOOP_ADD, negative_zero, x), x);
    assert_int_equal(loop_binary(builder, LOOP_SUBTRACT, x, zero), x);
    assert_int_equal(loop_binary(builder, LOOP_MULTIPLY, loop_number(builder, F32, 1), x), x);
    assert_int_equal(loop_instruction(builder, loop_binary(builder, LOOP_ADD, x, zero)).opcode, LOOP_ADD);
    assert_int_equal(loop_instruction(builder, loop_binary(builder, LOOP_SUBTRACT, x, negative_zero)).opcode,
                     LOOP_SUBTRACT);
    assert_int_equal(loop_instruction(builder, loop_binary(builder, LOOP_MULTIPLY, x, zero)).opcode, LOOP_MULTIPLY);
    assert_int_equal(loop_instruction(builder, loop_binary(builder, LOOP_EQUAL, x, x)).opcode, LOOP_EQUAL);

    Ref large = loop_number(builder, F32, 0x1p24);
    assert_int_equal(loop_binary(builder, LOOP_ADD, large, loop_number(builder, F32, 1)), large);
    finish(builder);
}

static void equal_instructions_are_shared_while_in_reach(void **state)
{
    LoopBuilder *builder = begin(state);
    Ref x = loop_parameter(builder, 0), y = loop_parameter(builder, 1),
        product = loop_binary(builder, LOOP_MULTIPLY, x, y);
    assert_int_equal(loop_binary_bits(builder, LOOP_ADD, loop_binary_bits(builder, LOOP_SUBTRACT, x, 3), 3), x);
    loop_begin_if(builder, loop_binary(builder, LOOP_LESS, x, y), false);
    assert_int_equal(loop_binary(builder, LOOP_MULTIPLY, x, y), product);
    Ref inside = loop_binary(builder, LOOP_XOR, x, y);
    loop_end(builder);
    assert_int_not_equal(loop_binary(builder, LOOP_XOR, x, y), inside);
    finish(builder);
}

static void only_invariant_loads_are_shared_and_not_across_a_fence(void **state)
{
    LoopBuilder *builder = begin(state);
    Address changing = {loop_parameter(builder, 0)}, invariant = {loop_parameter(builder, 0), .invariant = true};
    Ref first = loop_load(builder, I64, changing), fixed = loop_load(builder, I64, invariant);
    assert_int_not_equal(loop_load(builder, I64, changing), first);
    assert_int_equal(loop_load(builder, I64, invariant), fixed);
    loop_fence(builder);
    assert_int_not_equal(loop_load(builder, I64, invariant), fixed);
    finish(builder);
}

static void instructions_leave_the_loops_that_they_do_not_depend_on(void **state)
{
    LoopBuilder *builder = begin(state);
    Ref x = loop_parameter(builder, 0), i = loop_begin_for(builder, loop_i64(builder, 0), x, 1);
    Ref j = loop_begin_for(builder, loop_i64(builder, 0), x, 1);
    Ref fixed = loop_binary(builder, LOOP_MULTIPLY, x, loop_load(builder, I64, (Address){x, .invariant = true}));
    loop_store(builder, (Address){x}, loop_binary(builder, LOOP_OR, loop_binary(builder, LOOP_XOR, fixed, i), j));
    loop_end(builder);
    loop_end(builder);
    LoopFunction function = finish(builder);
    assert_int_equal(nesting_of(function, LOOP_LOAD), 0);
    assert_int_equal(nesting_of(function, LOOP_MULTIPLY), 0);
    assert_int_equal(nesting_of(function, LOOP_XOR), 1);
    assert_int_equal(nesting_of(function, LOOP_OR), 2);
    assert_int_equal(nesting_of(function, LOOP_STORE), 2);
}

/* The address may be valid only where the condition holds. */
static void a_load_stays_behind_its_condition(void **state)
{
    for (int exits = 0; exits < 2; exits++) {
        LoopBuilder *builder = begin(state);
        Ref x = loop_parameter(builder, 0), is_valid = loop_binary_bits(builder, LOOP_NOT_EQUAL, x, 0);
        if (exits) {
            loop_begin_loop(builder);
            loop_exit_unless(builder, is_valid);
        } else {
            loop_begin_if(builder, is_valid, false);
        }
        loop_store(builder, (Address){x, .offset = 8}, loop_load(builder, I64, (Address){x, .invariant = true}));
        loop_end(builder);
        assert_int_equal(nesting_of(finish(builder), LOOP_LOAD), 1);
    }
}

static void a_carried_value_that_only_feeds_itself_is_dropped(void **state)
{
    LoopBuilder *builder = begin(state);
    Ref x = loop_parameter(builder, 0), i = loop_begin_for(builder, loop_i64(builder, 0), x, 1);
    Ref kept = loop_carry(builder, x), dropped = loop_carry(builder, x);
    loop_yield(builder, kept, loop_binary(builder, LOOP_XOR, kept, i));
    loop_yield(builder, dropped, loop_binary(builder, LOOP_MULTIPLY, dropped, i));
    loop_end(builder);
    loop_return(builder, loop_result(builder, kept));
    LoopFunction function = finish(builder);
    assert_int_equal(count_of(function, LOOP_PHI), 2);
    assert_int_equal(count_of(function, LOOP_XOR), 1);
    assert_int_equal(count_of(function, LOOP_MULTIPLY), 0);
}

static void equal_functions_get_one_number(void **state)
{
    LoopModule module = {((Context *)*state)->arena, X86_VECTORS};
    int first = binary_function(&module, LOOP_ADD, LANE_I64, NULL, &(int64_t){5});
    assert_int_not_equal(binary_function(&module, LOOP_ADD, LANE_I64, NULL, &(int64_t){6}), first);
    assert_int_equal(binary_function(&module, LOOP_ADD, LANE_I64, NULL, &(int64_t){5}), first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(integer_folding_keeps_the_meaning),
        CONTEXT_TEST(division_by_a_constant_needs_no_divide),
        CONTEXT_TEST(float_rules_respect_negative_zero_and_nan),
        CONTEXT_TEST(equal_instructions_are_shared_while_in_reach),
        CONTEXT_TEST(only_invariant_loads_are_shared_and_not_across_a_fence),
        CONTEXT_TEST(instructions_leave_the_loops_that_they_do_not_depend_on),
        CONTEXT_TEST(a_load_stays_behind_its_condition),
        CONTEXT_TEST(a_carried_value_that_only_feeds_itself_is_dropped),
        CONTEXT_TEST(equal_functions_get_one_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
