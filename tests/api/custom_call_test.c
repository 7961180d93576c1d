/* Registered custom calls, on both engines. */
#include <complex.h>
#include <string.h>

#include "api/client.h"
#include "api/model.h"
#include "ir/symbol.h"

static size_t element_count(tensel_tensor tensor)
{
    return tensel_type_bytes(tensor.type) / tensel_type_bytes((tensel_type){tensor.type.element});
}

static const char *scale(void *calls, const tensel_call *call)
{
    const float *x = call->operands.at[0].data;
    float *y = call->results.at[0].data;
    for (size_t i = 0; i < element_count(call->results.at[0]); i++)
        y[i] = x[i] * (float)tensel_call_attribute(call, "by")->real;
    ++*(int *)calls;
    return x[0] < 0 ? "it is negative" : NULL;
}

static const char THRICE[] =
    "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %three = stablehlo.constant dense<3> : tensor<i32>\n"
    "  %0:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<2xf32> cond {\n"
    "    %c = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %c : tensor<i1>\n"
    "  } do {\n"
    "    %z = stablehlo.custom_call @scale(%y) {mhlo.backend_config = {by = 2.0 : f32},\n"
    "      operand_layouts = [dense<0> : tensor<1xindex>], result_layouts = [dense<0> : tensor<1xindex>]}\n"
    "      : (tensor<2xf32>) -> tensor<2xf32>\n"
    "    %sum = stablehlo.add %z, %x : tensor<2xf32>\n"
    "    %n = stablehlo.add %i, %one : tensor<i32>\n"
    "    stablehlo.return %n, %sum : tensor<i32>, tensor<2xf32>\n"
    "  }\n"
    "  return %0#1 : tensor<2xf32>\n"
    "}\n";

static void a_call_runs_in_a_loop_and_may_fail(void **state)
{
    (void)state;
    FOR_EACH_ENGINE (engine) {
        tensel_model *model = model_from_text(THRICE, NULL);
        const tensel_program *program;
        int calls = 0;
        float y[2];
        assert_error(tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program), "not a known target");
        assert_success(tensel_model_register_call(model, "scale", scale, &calls));
        assert_error(tensel_model_register_call(model, "scale", scale, NULL), "registered already");
        assert_success(run_once(model, engine, (const void *[]){(float[]){1, 2}}, (void *[]){y}));
        assert_memory_equal(y, ((float[]){15, 30}), sizeof y);
        assert_int_equal(calls, 3);
        assert_error(run_once(model, engine, (const void *[]){(float[]){-1, 2}}, (void *[]){y}),
                     "model.mlir:9:10: error: 'stablehlo.custom_call' failed in \"scale\": it is negative");
        tensel_model_free(model);
    }
}

static void machine_code_calls_without_allocating_or_the_evaluator(void **state)
{
    (void)state;
    Ledger ledger = {0};
    tensel_model *model = model_from_text(THRICE, &(tensel_environment){counting_allocator(&ledger)});
    assert_success(tensel_model_register_call(model, "scale", scale, &(int){0}));
    tensel_instance *instance = instance_of_model(model, TENSEL_ENGINE_NATIVE);
    int before = ledger.allocations;
    assert_success(tensel_run(instance, (const void *[]){(float[]){1, 2}}, (void *[]){(float[2]){0}}));
    assert_int_equal(ledger.allocations, before);

    const tensel_program *program;
    assert_success(tensel_compile(model, NULL, NULL, &program));
    assert_int_equal(tensel_program_evaluator_ops(program), 0);
    tensel_tensor input = {.type = tensel_model_inputs(model).at[0].type, (float[]){1, 2}};
    assert_success(tensel_verify(model, &input, NULL, 1));
    tensel_instance_free(instance);
    tensel_model_free(model);
}

static const char *mix(void *user, const tensel_call *call)
{
    (void)user;
    assert_int_equal(call->operands.count, 3);
    assert_int_equal(call->attribute_count, 6);
    assert_null(tensel_call_attribute(call, "absent"));
    assert_int_equal(tensel_call_attribute(call, "count")->integer, -3);
    assert_int_equal(tensel_call_attribute(call, "flag")->kind, TENSEL_ATTRIBUTE_BOOL);
    assert_string_equal(tensel_call_attribute(call, "text")->string, "hi");
    assert_int_equal(tensel_call_attribute(call, "axes")->integers[1], 5);
    assert_memory_equal(tensel_call_attribute(call, "taps")->tensor->data, ((float[]){0.5F, 2}), 2 * sizeof(float));
    assert_string_equal(tensel_call_attribute(call, "more")->members[0].string, "f32");
    assert_int_equal(call->operands.at[1].type.element, TENSEL_COMPLEX_F32);
    assert_int_equal(tensel_type_bytes(call->operands.at[2].type), 0);
    *(float complex *)call->results.at[0].data = conjf(*(float complex *)call->operands.at[1].data);
    ((int16_t *)call->results.at[1].data)[1] += 100;
    return NULL;
}

static void attributes_aliases_tokens_and_complex_numbers_arrive(void **state)
{
    (void)state;
    static const char TEXT[] =
        "func.func @main(%z: tensor<complex<f32>>) -> (tensor<complex<f32>>, tensor<2xi16>) {\n"
        "  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi16>\n"
        "  %w = stablehlo.add %z, %z : tensor<complex<f32>>\n"
        "  %token = stablehlo.after_all : !stablehlo.token\n"
        "  %0:3 = stablehlo.custom_call @mix(%x, %w, %token) {api_version = 4 : i32, backend_config = {\n"
        "    count = -3 : i32, flag = true, text = \"hi\", axes = array<i64: 4, 5>, taps = array<f32: 0.5, 2.0>,\n"
        "    more = {type = f32}}, output_operand_aliases = [#stablehlo.output_operand_alias<\n"
        "    output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = []>]}\n"
        "    : (tensor<2xi16>, tensor<complex<f32>>, !stablehlo.token)\n"
        "    -> (tensor<complex<f32>>, tensor<2xi16>, !stablehlo.token)\n"
        "  %1 = stablehlo.add %0#0, %z : tensor<complex<f32>>\n"
        "  return %1, %0#1 : tensor<complex<f32>>, tensor<2xi16>\n"
        "}\n";
    FOR_EACH_ENGINE (engine) {
        tensel_model *model = model_from_text(TEXT, NULL);
        assert_success(tensel_model_register_call(model, "mix", mix, NULL));
        float z[2];
        int16_t y[2];
        assert_success(run_once(model, engine, (const void *[]){(float[]){1, 2}}, (void *[]){z, y}));
        assert_memory_equal(z, ((float[]){3, -2}), sizeof z);
        assert_memory_equal(y, ((int16_t[]){1, 102}), sizeof y);
        tensel_model_free(model);
    }
}

static const char *keep_last(void *last, const tensel_call *call)
{
    const int32_t *x = call->operands.at[0].data;
    assert_int_equal((uintptr_t)x % sizeof *x, 0);
    *(int32_t *)last = x[element_count(call->operands.at[0]) - 1];
    return NULL;
}

/* As those of a mapped file may be. */
static void a_misaligned_constant_arrives_aligned(void **state)
{
    (void)state;
    static const char TEXT[] = "func.func @main() {\n  %0 = stablehlo.constant dense<0> : tensor<256xi32>\n"
                               "  stablehlo.custom_call @keep(%0) : (tensor<256xi32>) -> ()\n  return\n}";
    _Alignas(int32_t) static const char BYTES[1 + 1024] = {[1021] = 9};
    FOR_EACH_ENGINE (engine) {
        tensel_model *model = model_from_text(TEXT, NULL);
        Context *cx = model->owner.cx;
        Op *constant = op_body(symbol_find(model->module, "main"), 0)->first;
        op_set_attribute(cx, constant, "value", attribute_dense(cx, op_result(constant)->type, BYTES + 1));
        int32_t last = 0;
        assert_success(tensel_model_register_call(model, "keep", keep_last, &last));
        assert_success(run_once(model, engine, NULL, NULL));
        assert_int_equal(last, 9);
        tensel_model_free(model);
    }
}

static void what_a_function_cannot_be_given_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"func.func @main(%x: tensor<2x2xf32>) {\n"
         "  stablehlo.custom_call @f(%x) {operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = []}\n"
         "    : (tensor<2x2xf32>) -> ()\n  return\n}",
         "not row-major"},
        {"func.func @main() {\n  %0 = stablehlo.custom_call @f() {has_side_effect = true} : () -> tuple<tensor<f32>>\n"
         "  return\n}",
         "cannot take or give"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        tensel_model *model = model_from_text(CASES[i][0], NULL);
        const tensel_program *program;
        assert_success(tensel_model_register_call(model, "f", scale, NULL));
        FOR_EACH_ENGINE (engine)
            assert_error(tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program), CASES[i][1]);
        tensel_model_free(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_runs_in_a_loop_and_may_fail),
        cmocka_unit_test(machine_code_calls_without_allocating_or_the_evaluator),
        cmocka_unit_test(attributes_aliases_tokens_and_complex_numbers_arrive),
        cmocka_unit_test(a_misaligned_constant_arrives_aligned),
        cmocka_unit_test(what_a_function_cannot_be_given_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
