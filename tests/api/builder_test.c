/* Models that are made op by op. */
#include <string.h>

#include "api/client.h"

#define LIST(Type, ...) (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)
#define OF(...) LIST(tensel_value *, __VA_ARGS__)
#define WITH(...) LIST(tensel_attribute, __VA_ARGS__)
#define INTEGERS(name, ...)                                                                                            \
    {                                                                                                                  \
        name, TENSEL_ATTRIBUTE_INTEGERS, .integers = LIST(int64_t, __VA_ARGS__)                                        \
    }
#define WORD(name, word)                                                                                               \
    {                                                                                                                  \
        name, TENSEL_ATTRIBUTE_STRING, .string = (word)                                                                \
    }
#define ADD_OP(b, ...) tensel_builder_op(b, &(tensel_op_description){__VA_ARGS__})
#define ADD_VALUE(b, ...) tensel_op_result(ADD_OP(b, __VA_ARGS__), 0)

static const tensel_type INTEGER = {TENSEL_I32}, FLOAT = {TENSEL_F32};
static const tensel_type MATRIX = {TENSEL_F32, 2, (const int64_t[]){2, 3}};

static tensel_builder *new_builder(void)
{
    tensel_builder *builder;
    assert_success(tensel_builder_new(NULL, &builder));
    return builder;
}

static tensel_value *integer(tensel_builder *b, int32_t value)
{
    return tensel_builder_constant(b, INTEGER, &value);
}

static tensel_value *less(tensel_builder *b, tensel_value *x, tensel_value *y)
{
    return ADD_VALUE(b, "stablehlo.compare", OF(x, y), WITH(WORD("comparison_direction", "LT")));
}

static tensel_region *combiner(tensel_builder *b, const char *name)
{
    tensel_builder_begin_region(b, LIST(tensel_type, FLOAT, FLOAT));
    tensel_value *both =
        tensel_builder_apply(b, name, OF(tensel_builder_argument(b, 0), tensel_builder_argument(b, 1)));
    return tensel_builder_finish_region(b, &both, 1);
}

static tensel_model *finish(tensel_builder *b, tensel_value *output)
{
    tensel_model *model;
    assert_success(tensel_builder_finish(b, &output, NULL, 1, &model));
    return model;
}

static void assert_integer_result(tensel_model *model, int32_t input, int32_t expected)
{
    FOR_EACH_ENGINE (engine) {
        int32_t result = 0;
        assert_success(run_once(model, engine, (const void *[]){&input}, (void *[]){&result}));
        assert_int_equal(result, expected);
    }
    tensel_model_free(model);
}

static void result_types_follow_from_operands_attributes_and_regions(void **state)
{
    (void)state;
    tensel_builder *b = new_builder();
    tensel_value *x = tensel_builder_input(b, "x", MATRIX);
    tensel_value *turned = ADD_VALUE(b, "stablehlo.transpose", OF(x), WITH(INTEGERS("permutation", 1, 0)));
    tensel_attribute axes[] = {INTEGERS("lhs_contracting_dimensions", 1), INTEGERS("rhs_contracting_dimensions", 0)};
    tensel_value *gram = ADD_VALUE(b, "stablehlo.dot_general", OF(x, turned),
                                   WITH({"dot_dimension_numbers", TENSEL_ATTRIBUTE_FIELDS, {.members = axes}, 2}));
    tensel_value *zero = tensel_builder_constant(b, FLOAT, &(float){0});
    tensel_value *sums = ADD_VALUE(b, "stablehlo.reduce", OF(gram, zero), WITH(INTEGERS("dimensions", 1)),
                                   .regions = LIST(tensel_region *, combiner(b, "stablehlo.add")));
    tensel_value *whole =
        ADD_VALUE(b, "stablehlo.convert", OF(sums), .result_types = LIST(tensel_type, {TENSEL_I32, TENSEL_DYNAMIC}));
    tensel_value *rows = ADD_VALUE(b, "stablehlo.reshape", OF(whole),
                                   .result_types = LIST(tensel_type, {TENSEL_I32, 2, (int64_t[]){2, 1}}));
    tensel_value *least = tensel_builder_apply(b, "stablehlo.select", OF(less(b, x, x), x, x));
    tensel_type type;
    assert_true(tensel_builder_type_of(b, least, &type));
    assert_true(type.element == TENSEL_F32 && type.rank == 2 && type.shape[1] == 3);

    tensel_model *model;
    assert_success(tensel_builder_finish(b, &rows, (const char *[]){"sums"}, 1, &model));
    assert_string_equal(tensel_model_inputs(model).at[0].name, "x");
    assert_string_equal(tensel_model_outputs(model).at[0].name, "sums");
    FOR_EACH_ENGINE (engine) {
        int32_t y[2];
        assert_success(run_once(model, engine, (const void *[]){(float[]){1, 2, 3, 4, 5, 6}}, (void *[]){y}));
        assert_memory_equal(y, ((int32_t[]){46, 109}), sizeof y);
    }
    tensel_model_free(model);
}

static void open_sizes_are_settled_when_compiling(void **state)
{
    (void)state;
    tensel_builder *b = new_builder();
    tensel_value *x = tensel_builder_input(b, NULL, (tensel_type){TENSEL_F32, 2, (int64_t[]){TENSEL_DYNAMIC, 3}});
    tensel_model *model = finish(b, ADD_VALUE(b, "stablehlo.concatenate", OF(x, x), WITH({"dimension", .integer = 0})));
    const tensel_program *program;
    assert_success(tensel_compile(model, &(tensel_tensor){.type = MATRIX}, NULL, &program));
    assert_int_equal(tensel_program_outputs(program).at[0].type.shape[0], 4);
    tensel_model_free(model);
}

/* Begins a loop that counts from 0 to `limit`, with `sum` as the second part of its state. */
static void begin_counting(tensel_builder *b, tensel_value *limit, tensel_value *sum)
{
    tensel_builder_begin_while(b, OF(integer(b, 0), sum));
    tensel_builder_begin_body(b, less(b, tensel_builder_argument(b, 0), limit));
}

static tensel_value *finish_counting(tensel_builder *b, tensel_value *sum)
{
    tensel_value *next = tensel_builder_apply(b, "stablehlo.add", OF(tensel_builder_argument(b, 0), integer(b, 1)));
    return tensel_op_result(tensel_builder_finish_while(b, OF(next, sum)), 1);
}

/* The sum of j for all j < i < its input. */
static tensel_value *nested_loops(tensel_builder *b)
{
    tensel_value *limit = tensel_builder_input(b, "limit", INTEGER);
    begin_counting(b, limit, integer(b, 0));
    begin_counting(b, tensel_builder_argument(b, 0), tensel_builder_argument(b, 1));
    tensel_value *sum =
        tensel_builder_apply(b, "stablehlo.add", OF(tensel_builder_argument(b, 0), tensel_builder_argument(b, 1)));
    return finish_counting(b, finish_counting(b, sum));
}

static void loops_nest(void **state)
{
    (void)state;
    tensel_builder *b = new_builder();
    assert_integer_result(finish(b, nested_loops(b)), 5, 10);
}

static void branches_and_functions(void **state)
{
    (void)state;
    tensel_builder *b = new_builder();
    tensel_value *x = tensel_builder_input(b, "x", INTEGER);
    tensel_builder_begin_region(b, &INTEGER, 1);
    tensel_value *own = tensel_builder_argument(b, 0);
    tensel_builder_define_function(
        b, "square", tensel_builder_finish_region(b, OF(tensel_builder_apply(b, "stablehlo.multiply", OF(own, own)))));
    tensel_builder_begin_region(b, NULL, 0);
    tensel_region *small =
        tensel_builder_finish_region(b, OF(ADD_VALUE(b, "func.call", OF(x), WITH(WORD("callee", "square")))));
    tensel_builder_begin_region(b, NULL, 0);
    tensel_region *large = tensel_builder_finish_region(b, &x, 1);
    tensel_builder_define_function(b, "captures", large);
    assert_error(tensel_builder_take_error(b), "uses a value from outside");
    tensel_value *y =
        ADD_VALUE(b, "stablehlo.if", OF(less(b, x, integer(b, 10))), .regions = LIST(tensel_region *, small, large));
    assert_integer_result(finish(b, y), 7, 49);
}

static void ops_of_other_dialects(void **state)
{
    (void)state;
    tensel_builder *b = new_builder();
    tensel_value *x = tensel_builder_input(b, "x", INTEGER);
    assert_integer_result(finish(b, tensel_builder_apply(b, "chlo.broadcast_subtract", OF(x, integer(b, 3)))), 7, 4);
    for (int lite = 0; lite < 2; lite++) {
        b = new_builder();
        x = tensel_builder_input(b, "x", INTEGER);
        tensel_value *y = ADD_VALUE(b, lite ? "tfl.square" : "tf.Square", OF(x), .result_types = &INTEGER, 1);
        assert_integer_result(finish(b, y), 7, 49);
    }
}

static void write_graph(tensel_builder *b, tensel_value *output, Captured *captured)
{
    tensel_model *model = finish(b, output);
    assert_success(tensel_convert(model, NULL, NULL, capture_into(captured)));
    tensel_model_free(model);
}

static tensel_op *call_of(tensel_builder *b, const char *target, tensel_op *after)
{
    return ADD_OP(b, "stablehlo.custom_call", .attributes = WITH(WORD("call_target_name", target)),
                  .result_types = &INTEGER, 1, .after = &after, after != NULL);
}

static void abort_leaves_the_graph_as_it_was(void **state)
{
    (void)state;
    Captured graphs[3];
    for (int steps = 0; steps < COUNT_OF(graphs); steps++) {
        tensel_builder *b = new_builder();
        tensel_value *x = tensel_builder_input(b, "x", INTEGER), *inner = NULL;
        tensel_op *call = call_of(b, "outer", NULL);
        if (steps > 0) {
            tensel_builder_begin_while(b, OF(x, x));
            inner = less(b, x, tensel_builder_argument(b, 0));
            call_of(b, "inner", call);
            combiner(b, "stablehlo.add");
        }
        if (steps > 1) {
            tensel_builder_begin_body(b, inner);
            begin_counting(b, x, x);
            finish_counting(b, x);
            assert_null(tensel_builder_finish_while(b, OF(x)));
            assert_error(tensel_builder_take_error(b), "'stablehlo.while'");
        }
        if (steps > 0) {
            tensel_builder_abort(b);
            assert_null(tensel_builder_apply(b, "stablehlo.not", &inner, 1));
            assert_error(tensel_builder_take_error(b), "operand 0 belongs to a closed loop");
        }
        write_graph(b, tensel_builder_apply(b, "stablehlo.negate", &x, 1), &graphs[steps]);
        assert_string_equal(graphs[steps].text, graphs[0].text);
    }
    assert_non_null(strstr(graphs[0].text, "stablehlo.negate"));
}

typedef struct {
    char *log;
    char letter;
} Logger;

static const char *log_letter(void *user, const tensel_call *call)
{
    const Logger *logger = user;
    logger->log[strlen(logger->log)] = logger->letter;
    *(int32_t *)call->results.at[0].data = (unsigned char)logger->letter;
    return NULL;
}

static void control_dependencies_run_first(void **state)
{
    (void)state;
    for (int depends = 0; depends < 2; depends++) {
        tensel_builder *b = new_builder();
        tensel_value *unused = tensel_op_result(call_of(b, "a", NULL), 0);
        tensel_op *user = ADD_OP(b, "stablehlo.negate", OF(unused));
        tensel_model *model = finish(b, tensel_op_result(call_of(b, "b", depends ? user : NULL), 0));
        char log[8] = "";
        assert_success(tensel_model_register_call(model, "a", log_letter, &(Logger){log, 'a'}));
        assert_success(tensel_model_register_call(model, "b", log_letter, &(Logger){log, 'b'}));
        assert_success(run_once(model, TENSEL_ENGINE_NATIVE, NULL, (void *[]){&(int32_t){0}}));
        assert_string_equal(log, depends ? "ab" : "b");
        tensel_model_free(model);
    }
}

static void a_failed_step_says_why_and_changes_nothing(void **state)
{
    (void)state;
    tensel_builder *b = new_builder(), *other = new_builder();
    tensel_value *x = tensel_builder_input(b, "x", INTEGER), *foreign = integer(other, 1);
    tensel_region *region = combiner(b, "stablehlo.add");
    const struct {
        tensel_op_description op;
        const char *message;
    } cases[] = {
        {{"stablehlo.ad", OF(x, x), .file = "net.c", 12}, "net.c:12:1: error: 'stablehlo.ad': there is no such op"},
        {{"stablehlo.add", OF(x), .file = "net.c", 13}, "net.c:13:1: error: 'stablehlo.add' has 1 operands"},
        {{"stablehlo.add", OF(x, NULL)}, "operand 1 is NULL"},
        {{"stablehlo.add", OF(x, foreign)}, "another builder"},
        {{"stablehlo.add", OF(x, x), .result_types = &FLOAT, 1}, "'stablehlo.add'"},
        {{"stablehlo.add", OF(x, x), .result_types = &(tensel_type){TENSEL_I32, -2}, 1}, "a rank of at most"},
        {{"stablehlo.return", OF(x)}, "the ends of regions"},
        {{"stablehlo.reshape", OF(x)}, "needs the type of result 0"},
        {{"stablehlo.compare", OF(x, x), WITH(WORD("comparison_direction", "<"))}, "expected one of EQ NE"},
        {{"stablehlo.transpose", OF(x), WITH(WORD("permutation", "a"), WORD("permutation", "b"))}, "given twice"},
        {{"stablehlo.transpose", OF(x), WITH({"permutation", TENSEL_ATTRIBUTE_MLIR, .string = "array<"})}, "error"},
        {{"stablehlo.dot_general", OF(x, x),
          WITH({"dot_dimension_numbers", TENSEL_ATTRIBUTE_FIELDS, .members = WITH(INTEGERS("axes", 1))})},
         "has no field 'axes'"},
        {{"stablehlo.reduce", OF(x, x), WITH(INTEGERS("dimensions", 0)), .regions = &region, 1}, "'stablehlo.reduce'"},
        {{"stablehlo.if", OF(x), .regions = LIST(tensel_region *, region, region)}, "are the same"},
        {{"func.call", OF(x), WITH(WORD("callee", "main"))}, "names no function"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_null(tensel_builder_op(b, &cases[i].op));
        assert_null(integer(b, 1));
        assert_error(tensel_builder_take_error(b), cases[i].message);
    }
    tensel_builder_abort(b);
    assert_error(tensel_builder_take_error(b), "none can be aborted");
    assert_integer_result(finish(b, x), 3, 3);

    tensel_model *model;
    tensel_builder_begin_while(other, &foreign, 1);
    tensel_builder_begin_body(other, foreign);
    assert_error(tensel_builder_take_error(other), "expected tensor<i1>");
    assert_error(tensel_builder_finish(other, &foreign, NULL, 1, &model), "but a loop's condition is");
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (Ledger ledger = {.failing = 1};; ledger = (Ledger){.failing = ledger.failing + 1}) {
        tensel_builder *b;
        tensel_model *model = NULL;
        tensel_error *error = tensel_builder_new(&(tensel_environment){counting_allocator(&ledger)}, &b);
        error = error ? error : tensel_builder_finish(b, (tensel_value *[]){nested_loops(b)}, NULL, 1, &model);
        tensel_model_free(model);
        bool has_failed = ledger.allocations >= ledger.failing;
        if (has_failed)
            assert_error(error, "out of memory");
        else
            assert_success(error);
        assert_int_equal(ledger.outstanding, 0);
        if (!has_failed)
            return;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(result_types_follow_from_operands_attributes_and_regions),
        cmocka_unit_test(open_sizes_are_settled_when_compiling),
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(branches_and_functions),
        cmocka_unit_test(ops_of_other_dialects),
        cmocka_unit_test(abort_leaves_the_graph_as_it_was),
        cmocka_unit_test(control_dependencies_run_first),
        cmocka_unit_test(a_failed_step_says_why_and_changes_nothing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
