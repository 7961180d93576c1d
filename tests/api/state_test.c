/* A model's variables, through the C interface. */
#include <string.h>

#include "fixture/fixture.h"
#include "tensel/tensel.h"

/* Fails, after it has stored the sum, if that is negative. */
static const char RUNNING_SUM[] = "ml_program.global private mutable @sum(dense<100> : tensor<i32>) : tensor<i32>\n"
                                  "func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
                                  "  %old = ml_program.global_load @sum : tensor<i32>\n"
                                  "  %new = stablehlo.add %old, %x : tensor<i32>\n"
                                  "  ml_program.global_store @sum = %new : tensor<i32>\n"
                                  "  %size = stablehlo.abs %new : tensor<i32>\n"
                                  "  check.expect_eq %new, %size : tensor<i32>\n"
                                  "  return %new : tensor<i32>\n"
                                  "}\n";

enum { FAILED = -1 };

static int32_t add(tensel_instance *instance, int32_t x)
{
    int32_t sum;
    tensel_error *error = tensel_run(instance, (const void *[]){&x}, (void *[]){&sum});
    sum = error ? FAILED : sum;
    tensel_error_free(error);
    return sum;
}

static void check_engine(tensel_model *model, tensel_engine engine)
{
    const tensel_program *program;
    tensel_instance *first, *second;
    assert_null(tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program));
    assert_int_equal(tensel_program_inputs(program).count, 1);
    assert_int_equal(tensel_program_outputs(program).count, 1);
    assert_null(tensel_instance_new(program, 1, &first));
    assert_null(tensel_instance_new(program, 1, &second));

    assert_int_equal(add(first, 1), 101);
    assert_int_equal(add(first, 2), 103);
    assert_int_equal(add(second, 5), 105);
    assert_int_equal(add(first, -500), FAILED);
    assert_int_equal(add(first, 4), 107);

    tensel_tensors variables = tensel_instance_state(first);
    assert_int_equal(variables.count, 1);
    assert_string_equal(variables.at[0].name, "sum");
    assert_int_equal(*(int32_t *)variables.at[0].data, 107);
    *(int32_t *)variables.at[0].data = 7;
    assert_int_equal(add(first, 1), 8);

    tensel_instance_reset(first);
    assert_int_equal(add(first, 1), 101);
    tensel_instance_free(first);
    tensel_instance_free(second);
}

static void each_instance_keeps_its_own_variables(void **state)
{
    (void)state;
    tensel_model *model;
    assert_null(tensel_model_load_bytes("sum", RUNNING_SUM, strlen(RUNNING_SUM), NULL, &model));
    check_engine(model, TENSEL_ENGINE_NATIVE);
    check_engine(model, TENSEL_ENGINE_REFERENCE);
    tensel_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_instance_keeps_its_own_variables)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
