/* Programs with run-time sizes give the same on padded buffers, with both engines, as the evaluator gives on tensors of
 * the actual size. Every size is tried, and the padding holds NaN. */
#include <math.h>
#include <string.h>

#include "api/run/instance.h"
#include "fixture/fixture.h"
#include "fixture/guarded.h"
#include "ir/symbol.h"
#include "tensel/tensel.h"

enum { ROWS = 4, COLUMNS = 5, MOST_ELEMENTS = 1024 };

/* A case sees %x, which is %n by %m; %rows, its first column; and %picks, %n numbers from -8 to 8. It defines %r. */
static const char FRAME[] =
    "!m = tensor<?x?xf32>\n!v = tensor<?xf32>\n!f = tensor<f32>\n!i = tensor<i32>\n!p = tensor<?xi32>\n"
    "!one = tensor<1xi32>\n!two = tensor<2xi32>\n!b = tensor<i1>\n"
    "func.func @main(%%data: tensor<4x5xf32>, %%n: !i, %%m: !i) -> %s {\n"
    "%%zero = stablehlo.constant dense<0> : !i\n"
    "%%unit = stablehlo.constant dense<1> : !i\n"
    "%%seven = stablehlo.constant dense<7.0> : !f\n"
    "%%short = stablehlo.set_dimension_size %%data, %%n, dim = 0 : (tensor<4x5xf32>, !i) -> tensor<?x5xf32>\n"
    "%%x = stablehlo.set_dimension_size %%short, %%m, dim = 1 : (tensor<?x5xf32>, !i) -> !m\n"
    "%%column = stablehlo.slice %%data [0:4, 0:1] : (tensor<4x5xf32>) -> tensor<4x1xf32>\n"
    "%%flat = stablehlo.reshape %%column : (tensor<4x1xf32>) -> tensor<4xf32>\n"
    "%%rows = stablehlo.set_dimension_size %%flat, %%n, dim = 0 : (tensor<4xf32>, !i) -> !v\n"
    "%%picks = stablehlo.convert %%rows : (!v) -> !p\n"
    "%%t = stablehlo.transpose %%x, dims = [1, 0] : (!m) -> !m\n"
    "%%n0 = stablehlo.get_dimension_size %%x, dim = 0 : (!m) -> !i\n"
    "%%m0 = stablehlo.get_dimension_size %%x, dim = 1 : (!m) -> !i\n"
    "%%n1 = stablehlo.reshape %%n0 : (!i) -> !one\n"
    "%%m1 = stablehlo.reshape %%m0 : (!i) -> !one\n"
    "%%nm = stablehlo.concatenate %%n1, %%m1, dim = 0 : (!one, !one) -> !two\n"
    "%%mn = stablehlo.concatenate %%m1, %%n1, dim = 0 : (!one, !one) -> !two\n"
    "%s\nreturn %%r : %s\n}";

#define ADDS "({^bb0(%a: !f, %b: !f): %c = stablehlo.add %a, %b : !f\nstablehlo.return %c : !f})"
#define GROWING "tensor<?xf32, #stablehlo.bounds<9>>"

static const struct {
    const char *type, *text;
} CASES[] = {
    {"!m", "%r = stablehlo.multiply %x, %x : !m"},
    {"!m", "%r = stablehlo.add %x, %t : !m"},
    {"!m", "%r = stablehlo.clamp %seven, %x, %x : (!f, !m, !m) -> !m"},
    {"!m", "%0 = stablehlo.bitcast_convert %x : (!m) -> tensor<?x?x2xi16>\n"
           "%r = stablehlo.bitcast_convert %0 : (tensor<?x?x2xi16>) -> !m"},
    {"!m", "%r = stablehlo.optimization_barrier %x : !m"},
    {"!m", "%r = stablehlo.dynamic_iota %mn, dim = 1 : (!two) -> !m"},
    {"!m", "%r = stablehlo.dynamic_broadcast_in_dim %rows, %nm, dims = [1] : (!v, !two) -> !m"},
    {"!m", "%r = stablehlo.dynamic_reshape %x, %mn : (!m, !two) -> !m"},
    {"!v", "%0 = stablehlo.multiply %n1, %m1 : !one\n%r = stablehlo.dynamic_reshape %x, %0 : (!m, !one) -> !v"},
    {"tensor<6xf32>", "%r = stablehlo.reshape %x : (!m) -> tensor<6xf32>"},
    {"!m", "%r = stablehlo.reverse %x, dims = [0, 1] : !m"},
    {"!m", "%r = stablehlo.pad %x, %seven, low = [1, -1], high = [2, -1], interior = [0, 2] : (!m, !f) -> !m"},
    {"!m", "%r = stablehlo.concatenate %x, %x, %short, dim = 1 : (!m, !m, tensor<?x5xf32>) -> !m"},
    {"!m", "%r = stablehlo.concatenate %data, %x, dim = 0 : (tensor<4x5xf32>, !m) -> !m"},
    {"tensor<1x2xf32>", "%r = stablehlo.slice %x [1:2, 0:3:2] : (!m) -> tensor<1x2xf32>"},
    {"tensor<1x2xf32>", "%r = stablehlo.dynamic_slice %x, %m, %unit, sizes = [1, 2] : (!m, !i, !i) -> tensor<1x2xf32>"},
    {"!m", "%0 = stablehlo.constant dense<[1, 0]> : !two\n%1 = stablehlo.constant dense<[1, 2]> : !two\n"
           "%r = stablehlo.real_dynamic_slice %x, %0, %nm, %1 : (!m, !two, !two, !two) -> !m"},
    {"!m", "%r = stablehlo.dynamic_update_slice %short, %t, %unit, %unit : (tensor<?x5xf32>, !m, !i, !i) -> !m"},
    {"tensor<?x2xf32>",
     "%r = \"stablehlo.gather\"(%t, %picks) {dimension_numbers = #stablehlo.gather<offset_dims = [1], "
     "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>} "
     ": (!m, !p) -> tensor<?x2xf32>"},
    {"!m",
     "%0 = stablehlo.reshape %unit : (!i) -> !one\n"
     "%1 = stablehlo.concatenate %0, %m1, dim = 0 : (!one, !one) -> !two\n"
     "%r = \"stablehlo.dynamic_gather\"(%x, %picks, %1) {dimension_numbers = #stablehlo.gather<offset_dims = [1], "
     "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (!m, !p, !two) -> !m"},
    {"!m", "%r = \"stablehlo.scatter\"(%x, %picks, %x) " ADDS
           " {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], "
           "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!m, !p, !m) -> !m"},
    {"!v", "%r = stablehlo.reduce(%x init: %seven) applies stablehlo.add across dimensions = [0] : (!m, !f) -> !v"},
    {"!f",
     "%r = stablehlo.reduce(%x init: %seven) applies stablehlo.minimum across dimensions = [0, 1] : (!m, !f) -> !f"},
    {"!m", "%r = \"stablehlo.reduce_window\"(%x, %seven) " ADDS
           " {window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 1, 2>, base_dilations = array<i64: 2, "
           "1>, window_dilations = array<i64: 1, 2>, padding = dense<[[0, 1], [1, 1]]> : tensor<2x2xi64>} "
           ": (!m, !f) -> !m"},
    {"!m", "%r = stablehlo.dot_general %t, %x, contracting_dims = [1] x [0] : (!m, !m) -> !m"},
    {"!v",
     "%r = stablehlo.dot_general %t, %x, batching_dims = [1] x [0], contracting_dims = [0] x [1] : (!m, !m) -> !v"},
    {"tensor<?x?x2xf32>",
     "%0 = stablehlo.reshape %unit : (!i) -> !one\n"
     "%1 = stablehlo.concatenate %nm, %0, dim = 0 : (!two, !one) -> tensor<3xi32>\n"
     "%2 = stablehlo.dynamic_reshape %x, %1 : (!m, tensor<3xi32>) -> tensor<?x?x1xf32>\n"
     "%3 = stablehlo.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]], [[5.0, 6.0]]]> : tensor<3x1x2xf32>\n"
     "%r = stablehlo.convolution(%2, %3) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = "
     "[[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<?x?x1xf32>, tensor<3x1x2xf32>) "
     "-> tensor<?x?x2xf32>"},
    {"!m", "%r = \"stablehlo.sort\"(%x) ({^bb0(%a: !f, %b: !f): %c = stablehlo.compare GT, %a, %b : (!f, !f) -> !b\n"
           "stablehlo.return %c : !b}) {dimension = 1 : i64} : (!m) -> !m"},
    {"!m", "%0 = stablehlo.compare LT, %n, %m : (!i, !i) -> !b\n"
           "%r = \"stablehlo.if\"(%0) ({stablehlo.return %t : !m}, {stablehlo.return %data : tensor<4x5xf32>}) "
           ": (!b) -> !m"},
    {GROWING, "%0 = stablehlo.set_dimension_size %flat, %zero, dim = 0 : (tensor<4xf32>, !i) -> " GROWING "\n"
              "%k, %r = stablehlo.while(%i = %zero, %all = %0) : !i, " GROWING " cond {\n"
              "%1 = stablehlo.compare LT, %i, %m : (!i, !i) -> !b\n"
              "%2 = stablehlo.compare LE, %i, %unit : (!i, !i) -> !b\n"
              "%3 = stablehlo.and %1, %2 : !b\nstablehlo.return %3 : !b} do {\n"
              "%1 = stablehlo.concatenate %rows, %all, dim = 0 : (!v, " GROWING ") -> !v\n"
              "%2 = stablehlo.add %i, %unit : !i\nstablehlo.return %2, %1 : !i, !v}"},
};

static bool agrees(Array expected, tensel_type type, const float *found)
{
    if (!dims_equal(expected.type->shape, (Dims){(int64_t *)type.shape, type.rank}))
        return false;
    for (int64_t i = 0; i < type_element_count(expected.type); i++) {
        float wanted = ((const float *)expected.data)[i];
        if (found[i] != wanted && !(isnan(found[i]) && isnan(wanted)))
            return false;
    }
    return true;
}

/* Returns whether the sizes fit the program. Small integers keep every sum exact. */
static bool check_sizes(Context *cx, const Op *function, tensel_instance *instance, const char *text, int32_t n,
                        int32_t m)
{
    Random random = {(uint64_t)(n * 10 + m)};
    float data[ROWS * COLUMNS], result[MOST_ELEMENTS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        data[i] = i / COLUMNS < n && i % COLUMNS < max64(m, 1) ? (float)random_between(&random, -8, 8) : NAN;
    Values parameters = op_body(function, 0)->arguments;
    Array arguments[] = {{parameters.at[0]->type, data}, {parameters.at[1]->type, &n}, {parameters.at[2]->type, &m}};
    Array expected;
    bool fits = eval_function(cx, cx->arena, function, arguments, NULL, &expected) == STATUS_OK;

    tensel_error *error = tensel_run(instance, (const void *[]){data, &n, &m}, (void *[]){result});
    tensel_type type = tensel_instance_outputs(instance).at[0].type;
    /* Gathering nothing from nothing is allowed, though the specification has no such slice. */
    bool is_right = fits ? !error && agrees(expected, type, result) : error || (n == 0 && strstr(text, "gather"));
    if (!is_right)
        fail_msg("%s\nfor %d by %d: %s", text, n, m, error ? tensel_error_text(error) : fits ? "differs" : "passes");
    tensel_error_free(error);
    return fits;
}

/* Any result will do where the sizes are nonsense, as long as it is within its buffer. */
static void check_hostile_sizes(Arena *arena, tensel_instance *instance)
{
    static const int32_t SIZES[] = {INT32_MIN, -1, 2, COLUMNS + 1, 1 << 16, 1 << 30, INT32_MAX};
    size_t bytes = tensel_type_bytes(tensel_program_outputs(instance->program).at[0].type);
    for (int at_end = 0; at_end < 2; at_end++) {
        void *data = guarded_memory(arena, sizeof(float) * ROWS * COLUMNS, at_end);
        void *result = guarded_memory(arena, bytes, at_end);
        instance->arena = guarded_memory(arena, tensel_program_arena_bytes(instance->program), at_end);
        for (int i = 0; i < COUNT_OF(SIZES) * COUNT_OF(SIZES); i++) {
            const int32_t *n = &SIZES[i / COUNT_OF(SIZES)], *m = &SIZES[i % COUNT_OF(SIZES)];
            tensel_error *error = tensel_run(instance, (const void *[]){data, n, m}, &result);
            assert_true(error || tensel_type_bytes(tensel_instance_outputs(instance).at[0].type) <= bytes);
            tensel_error_free(error);
        }
    }
}

static void expect_success(tensel_error *error, const char *text)
{
    if (error)
        fail_msg("%s\n%s", text, tensel_error_text(error));
}

static void check_case(Context *cx, const char *type, const char *text, tensel_engine engine)
{
    const char *source = arena_format(cx->arena, FRAME, type, text, type);
    tensel_model *model;
    const tensel_program *program;
    tensel_instance *instance;
    expect_success(tensel_model_load_bytes("case", source, strlen(source), NULL, &model), text);
    expect_success(tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program), text);
    expect_success(tensel_instance_new(program, 1, &instance), text);
    assert_true(tensel_type_bytes(tensel_program_outputs(program).at[0].type) <= sizeof(float) * MOST_ELEMENTS);

    Op *module = module_from_text(cx, source);
    int fitting = 0;
    for (int32_t n = 0; n <= ROWS; n++)
        for (int32_t m = 0; m <= COLUMNS; m++)
            fitting += check_sizes(cx, symbol_find(module, "main"), instance, text, n, m);
    assert_true(fitting > 1);
    if (engine == TENSEL_ENGINE_NATIVE)
        check_hostile_sizes(cx->arena, instance);
    tensel_instance_free(instance);
    tensel_model_free(model);
}

static void padding_never_shows(void **state)
{
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        check_case(*state, CASES[i].type, CASES[i].text, TENSEL_ENGINE_REFERENCE);
        check_case(*state, CASES[i].type, CASES[i].text, TENSEL_ENGINE_NATIVE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(padding_never_shows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
