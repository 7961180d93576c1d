/* The shape of the code for the loops that matter most, and what the linker provides. */
#include "fixture/fixture.h"
#include "loop/builder.h"
#include "target/loop_interpreter.h"
#include "target/x86/machine.h"

static const LoopType F32 = {LANE_F32, 1}, F32_VECTOR = {LANE_F32, 8}, I64 = {LANE_I64, 1};

/* What the common path of the first innermost loop holds, without its label. */
typedef struct {
    int instructions, moves, stack_reads, stack_writes;
} Census;

static Census take_census(const LoopModule *module, int number)
{
    ConstantPool pool = {.bytes = {.arena = module->arena}};
    MachineFunction *function = x86_select(module->arena, module, number, &pool);
    x86_fold(function);
    x86_allocate(function);
    const MachineInstruction *at = function->allocated;
    while (at->form != X86_LABEL || at->size == 1) {
        assert_non_null(at->next);
        at = at->next;
    }
    Census census = {0};
    for (int64_t label = at->immediate; (at->form != X86_JCC && at->form != X86_JMP) || at->immediate != label;) {
        at = at->next;
        bool on_stack = at->mode == MODE_MEMORY && at->b == RSP, writes = form_of(at)->flags & FORM_EFFECT;
        census.instructions += form_of(at)->layout != LAYOUT_PSEUDO;
        census.moves += (form_of(at)->flags & FORM_COPIES) && at->mode == MODE_REGISTER;
        census.stack_reads += on_stack && !writes;
        census.stack_writes += on_stack && writes;
    }
    return census;
}

static void expect_census(const LoopModule *module, int number, Census expected)
{
    Census census = take_census(module, number);
    assert_int_equal(census.moves, expected.moves);
    assert_int_equal(census.stack_reads, expected.stack_reads);
    assert_int_equal(census.stack_writes, expected.stack_writes);
    assert_int_equal(census.instructions, expected.instructions);
}

static LoopModule new_module(void **state)
{
    return (LoopModule){((Context *)*state)->arena, X86_VECTORS};
}

static Ref load_at(LoopBuilder *builder, LoopType type, Ref base, int64_t offset)
{
    return loop_load(builder, type, (Address){base, .offset = offset});
}

enum { ROWS = 6, COLUMNS = 2, SUMS = ROWS * COLUMNS };

static void add_product_tile(LoopBuilder *builder, Ref left, Ref right, Ref *sums)
{
    Ref zero = loop_number(builder, F32_VECTOR, 0);
    Ref k = loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 3), 1);
    Ref panel = loop_carry(builder, right), columns[COLUMNS];
    for (int i = 0; i < SUMS; i++)
        sums[i] = loop_carry(builder, zero);
    for (int64_t column = 0; column < COLUMNS; column++)
        columns[column] = load_at(builder, F32_VECTOR, panel, 32 * column);
    for (int64_t row = 0; row < ROWS; row++) {
        Ref x = loop_load_strided(builder, F32_VECTOR, (Address){left, k, 4, 4096 * row}, 0);
        for (int column = 0; column < COLUMNS; column++) {
            Ref sum = sums[row * COLUMNS + column];
            loop_yield(builder, sum, loop_ternary(builder, LOOP_MULTIPLY_ADD, x, columns[column], sum));
        }
    }
    loop_yield(builder, panel, loop_binary_bits(builder, LOOP_ADD, panel, 64));
    loop_end(builder);
    for (int i = 0; i < SUMS; i++)
        sums[i] = loop_result(builder, sums[i]);
}

/* Twenty addresses and eight vectors live through the product, and all are needed after it. */
static void a_matrix_product_has_no_moves_or_spills(void **state)
{
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "product");
    Ref addresses[20], scales[8], sums[SUMS];
    for (int64_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] = load_at(builder, I64, loop_parameter(builder, 0), 8 * i);
    Ref row = loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 1), ROWS);
    Ref column = loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 2), 16);
    for (int i = 0; i < COUNT_OF(scales); i++)
        scales[i] = load_at(builder, F32_VECTOR, addresses[i], 0);
    Ref left = loop_binary(builder, LOOP_ADD, addresses[0], loop_binary_bits(builder, LOOP_MULTIPLY, row, 4096));
    add_product_tile(builder, left, loop_binary(builder, LOOP_ADD, addresses[1], column), sums);
    for (int i = 0; i < COUNT_OF(addresses); i++) {
        Ref x = loop_ternary(builder, LOOP_MULTIPLY_ADD, sums[i % SUMS], scales[i % 8],
                             loop_number(builder, F32_VECTOR, i));
        loop_store(builder, (Address){addresses[i], column, 4},
                   loop_binary(builder, LOOP_MAXIMUM, x, scales[(i + 1) % 8]));
    }
    loop_end(builder);
    loop_end(builder);
    expect_census(&module, loop_end_function(builder), (Census){COLUMNS + ROWS + SUMS + 2 + 2});
}

/* Thirteen addresses, the counter and its limit. */
static void fifteen_general_registers_are_used(void **state)
{
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "sum");
    Ref addresses[13];
    for (int64_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] = load_at(builder, I64, loop_parameter(builder, 0), 8 * i);
    Ref index = loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 1), 8);
    Ref sum = loop_load(builder, F32_VECTOR, (Address){addresses[1], index, 4});
    for (int i = 2; i < COUNT_OF(addresses); i++)
        sum = loop_binary(builder, LOOP_ADD, sum, loop_load(builder, F32_VECTOR, (Address){addresses[i], index, 4}));
    loop_store(builder, (Address){addresses[0], index, 4}, sum);
    loop_end(builder);
    expect_census(&module, loop_end_function(builder), (Census){COUNT_OF(addresses) + 3});
}

static void a_rare_call_costs_the_common_path_one_branch(void **state)
{
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "sine");
    Ref index = loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 1), 8);
    Address address = {loop_parameter(builder, 0), index, 4};
    Ref x = loop_load(builder, F32_VECTOR, address);
    Ref fast = loop_binary(builder, LOOP_MULTIPLY, x, x);
    loop_begin_if(builder, loop_any(builder, loop_binary(builder, LOOP_LESS, loop_number(builder, F32_VECTOR, 1e6), x)),
                  true);
    Ref y = loop_carry(builder, fast);
    loop_yield(builder, y, loop_unary(builder, LOOP_LIBM, x, LIBM_SIN));
    loop_end(builder);
    loop_store(builder, address, loop_binary(builder, LOOP_ADD, loop_result(builder, y), x));
    loop_end(builder);
    /* Load, multiply, compare, test, branch, add, store; and the counting. */
    expect_census(&module, loop_end_function(builder), (Census){7 + 3});
}

static void phis_beyond_the_registers_are_updated_in_their_slots(void **state)
{
    enum { PHI_COUNT = 200, IN_MEMORY = PHI_COUNT - 14 };
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "decay");
    Ref phis[PHI_COUNT], one = loop_number(builder, F32, 1);
    loop_begin_for(builder, loop_i64(builder, 0), loop_parameter(builder, 1), 1);
    for (int i = 0; i < PHI_COUNT; i++) {
        phis[i] = loop_carry(builder, one);
        loop_yield(builder, phis[i], loop_binary(builder, LOOP_MULTIPLY, phis[i], loop_number(builder, F32, 2 + i)));
    }
    loop_end(builder);
    for (int64_t i = 0; i < PHI_COUNT; i++)
        loop_store(builder, (Address){loop_parameter(builder, 0), .offset = 4 * i}, loop_result(builder, phis[i]));
    expect_census(&module, loop_end_function(builder),
                  (Census){PHI_COUNT + 2 * IN_MEMORY + 3, 0, IN_MEMORY, IN_MEMORY});
}

static int64_t run(const LoopModule *module, int function, int64_t argument)
{
    MachineCode code;
    if (!x86_is_supported())
        skip();
    assert_int_equal(x86_compile(module->arena, module, &code), STATUS_OK);
    return loop_invoke(code.functions[function], (int64_t[LOOP_MOST_ARGUMENTS]){argument});
}

static int64_t apply(int64_t (*function)(int64_t), int64_t argument)
{
    return function(argument);
}

static int64_t negate(int64_t x)
{
    return -x;
}

static void functions_and_data_have_addresses(void **state)
{
    static const int64_t table[] = {11, 22, 33};
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "look_up");
    Ref data = loop_data(builder, (Bytes){(const char *)table, sizeof table});
    loop_return(builder, loop_load(builder, I64, (Address){data, loop_parameter(builder, 0), 8}));
    const int applied[] = {loop_end_function(builder), loop_add_external(&module, "negate", (void (*)(void))negate)};
    int caller = loop_add_external(&module, "apply", (void (*)(void))apply);

    builder = loop_begin_function(&module, "entry");
    Ref x = loop_parameter(builder, 0);
    for (int i = 0; i < COUNT_OF(applied); i++)
        x = loop_call(builder, caller, (Ref[]){loop_function_address(builder, applied[i]), x}, 2);
    loop_return(builder, x);
    assert_int_equal(run(&module, loop_end_function(builder), 2), -33);
}

/* One lane is on the stack and the other among the program's data, terabytes apart. */
static void a_stride_may_exceed_32_bits(void **state)
{
    static const int64_t far = 42;
    const int64_t near = 1;
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "stride");
    int64_t stride = (intptr_t)&far - (intptr_t)&near;
    Ref both = loop_load_strided(builder, loop_type(LANE_I64, 2), (Address){loop_parameter(builder, 0)}, stride);
    loop_return(builder,
                loop_binary(builder, LOOP_SUBTRACT, loop_extract(builder, both, 1), loop_extract(builder, both, 0)));
    assert_int_equal(run(&module, loop_end_function(builder), (intptr_t)&near), far - near);
}

static int64_t misalignment(int64_t address)
{
    return address % 32;
}

static void a_large_frame_is_whole_and_aligned(void **state)
{
    enum { WORDS = 50000 };
    LoopModule module = new_module(state);
    int check = loop_add_external(&module, "misalignment", (void (*)(void))misalignment);
    LoopBuilder *builder = loop_begin_function(&module, "frame");
    Ref small = loop_stack(builder, 8), large = loop_stack(builder, (int64_t)8 * WORDS);
    loop_store(builder, (Address){small}, loop_parameter(builder, 0));
    Ref index = loop_begin_for(builder, loop_i64(builder, 0), loop_i64(builder, WORDS), 1);
    loop_store(builder, (Address){large, index, 8}, index);
    loop_end(builder);
    Ref sum = loop_call(builder, check, &large, 1);
    sum = loop_binary(builder, LOOP_ADD, sum, load_at(builder, I64, small, 0));
    loop_return(builder, loop_binary(builder, LOOP_ADD, sum, load_at(builder, I64, large, (int64_t)8 * (WORDS - 1))));
    assert_int_equal(run(&module, loop_end_function(builder), 7), 7 + WORDS - 1);
}

static void ranges_follow_marks_out_of_line(void **state)
{
    LoopModule module = new_module(state);
    LoopBuilder *builder = loop_begin_function(&module, "marked");
    Address address = {loop_parameter(builder, 0)};
    loop_mark(builder, 5);
    loop_begin_if(builder, loop_binary_bits(builder, LOOP_EQUAL, loop_parameter(builder, 1), 0), true);
    loop_store(builder, address, loop_i64(builder, 1));
    loop_mark(builder, 6);
    loop_store(builder, address, loop_i64(builder, 2));
    loop_end(builder);
    loop_store(builder, address, loop_i64(builder, 3));
    loop_mark(builder, 7);
    int function = loop_end_function(builder);

    MachineCode code;
    assert_int_equal(x86_compile(module.arena, &module, &code), STATUS_OK);
    const int64_t expected[] = {5, 6, 7, 5, 6};
    const uint8_t *start = (const uint8_t *)code.functions[function];
    assert_int_equal(code.range_count, COUNT_OF(expected));
    for (int i = 0; i < code.range_count; start += code.ranges[i++].size) {
        assert_ptr_equal(code.ranges[i].start, start);
        assert_int_equal(code.ranges[i].function, function);
        assert_int_equal(code.ranges[i].mark, expected[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(a_matrix_product_has_no_moves_or_spills),
        CONTEXT_TEST(fifteen_general_registers_are_used),
        CONTEXT_TEST(a_rare_call_costs_the_common_path_one_branch),
        CONTEXT_TEST(phis_beyond_the_registers_are_updated_in_their_slots),
        CONTEXT_TEST(functions_and_data_have_addresses),
        CONTEXT_TEST(a_stride_may_exceed_32_bits),
        CONTEXT_TEST(a_large_frame_is_whole_and_aligned),
        CONTEXT_TEST(ranges_follow_marks_out_of_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
