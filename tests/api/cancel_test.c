/* Stopping work that would not end. */
#include <pthread.h>
#include <unistd.h>

#include "api/client.h"

/* Counts in twos until it meets its input. */
static const char COUNTER[] = "func.func @main(%goal: tensor<i32>) -> tensor<i32> {\n"
                              "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
                              "  %two = stablehlo.constant dense<2> : tensor<i32>\n"
                              "  %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {\n"
                              "    %c = stablehlo.compare NE, %i, %goal : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
                              "    stablehlo.return %c : tensor<i1>\n"
                              "  } do {\n"
                              "    %n = stablehlo.add %i, %two : tensor<i32>\n"
                              "    stablehlo.return %n : tensor<i32>\n"
                              "  }\n"
                              "  return %0 : tensor<i32>\n"
                              "}\n";

/* Hours of work for the evaluator, in one op. */
static const char PRODUCT[] =
    "func.func @main() -> tensor<f32> {\n"
    "  %x = stablehlo.constant dense<1.0> : tensor<1x1x2000000xf32>\n"
    "  %k = stablehlo.constant dense<1.0> : tensor<1x1x1000000xf32>\n"
    "  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],\n"
    "    window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}\n"
    "    : (tensor<1x1x2000000xf32>, tensor<1x1x1000000xf32>) -> tensor<1x1x1000001xf32>\n"
    "  %1 = stablehlo.slice %0 [0:1, 0:1, 0:1] : (tensor<1x1x1000001xf32>) -> tensor<1x1x1xf32>\n"
    "  %2 = stablehlo.reshape %1 : (tensor<1x1x1xf32>) -> tensor<f32>\n"
    "  return %2 : tensor<f32>\n"
    "}\n";

/* Minutes of work for machine code, in one kernel. */
static const char SUMS[] =
    "func.func @main(%step: tensor<i32>) -> tensor<i32> {\n"
    "  %rows = stablehlo.iota dim = 0 : tensor<1000000x10000000xi32>\n"
    "  %columns = stablehlo.iota dim = 1 : tensor<1000000x10000000xi32>\n"
    "  %mixed = stablehlo.xor %rows, %columns : tensor<1000000x10000000xi32>\n"
    "  %sums = stablehlo.reduce(%mixed init: %step) applies stablehlo.add across dimensions = [1]\n"
    "    : (tensor<1000000x10000000xi32>, tensor<i32>) -> tensor<1000000xi32>\n"
    "  %reversed = stablehlo.reverse %sums, dims = [0] : tensor<1000000xi32>\n"
    "  %dot = stablehlo.dot_general %sums, %reversed, contracting_dims = [0] x [0]\n"
    "    : (tensor<1000000xi32>, tensor<1000000xi32>) -> tensor<i32>\n"
    "  return %dot : tensor<i32>\n"
    "}\n";

static void *cancel_soon(void *cancellation)
{
    usleep(100000);
    tensel_cancel(cancellation);
    return NULL;
}

static void assert_cancelled(tensel_error *error)
{
    assert_non_null(error);
    assert_int_equal(tensel_error_cause(error), TENSEL_ERROR_CANCELLED);
    assert_error(error, "error: cancelled");
}

static void run_until_cancelled(tensel_instance *instance, tensel_cancellation *cancellation)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, cancellation), 0);
    assert_cancelled(tensel_run(instance, (const void *[]){&(int32_t){7}}, (void *[]){&(int32_t){0}}));
    pthread_join(thread, NULL);
}

static tensel_error *count_to_eight(tensel_instance *instance)
{
    int32_t reached = 0;
    tensel_error *error = tensel_run(instance, (const void *[]){&(int32_t){8}}, (void *[]){&reached});
    assert_true(error || reached == 8);
    return error;
}

static void an_endless_loop_stops_and_the_instance_goes_on(void **state)
{
    (void)state;
    FOR_EACH_ENGINE (engine) {
        tensel_cancellation cancellation = {0};
        tensel_model *model = model_from_text(COUNTER, &(tensel_environment){.cancellation = &cancellation});
        tensel_instance *instance = instance_of_model(model, engine);
        run_until_cancelled(instance, &cancellation);
        assert_cancelled(count_to_eight(instance));
        tensel_cancellation_reset(&cancellation);
        assert_success(count_to_eight(instance));
        tensel_instance_free(instance);
        tensel_model_free(model);
    }
}

static void an_instance_may_have_its_own_cancellation(void **state)
{
    (void)state;
    FOR_EACH_ENGINE (engine) {
        tensel_cancellation cancellation = {0};
        tensel_model *model = model_from_text(COUNTER, NULL);
        tensel_instance *stopped = instance_of_model(model, engine), *other = instance_of_model(model, engine);
        tensel_instance_set_cancellation(stopped, &cancellation);
        run_until_cancelled(stopped, &cancellation);
        assert_success(count_to_eight(other));
        tensel_instance_free(stopped);
        tensel_instance_free(other);
        tensel_model_free(model);
    }
}

static void stop_inside(const char *text, tensel_engine engine)
{
    tensel_cancellation cancellation = {0};
    tensel_model *model = model_from_text(text, &(tensel_environment){.cancellation = &cancellation});
    tensel_instance *instance = instance_of_model(model, engine);
    run_until_cancelled(instance, &cancellation);
    tensel_instance_free(instance);
    tensel_model_free(model);
}

static void both_engines_stop_inside_an_op(void **state)
{
    (void)state;
    stop_inside(PRODUCT, TENSEL_ENGINE_REFERENCE);
    stop_inside(SUMS, TENSEL_ENGINE_NATIVE);
}

static void a_cancelled_compilation_can_be_tried_again(void **state)
{
    (void)state;
    tensel_cancellation cancellation = {0};
    tensel_model *model = model_from_text(COUNTER, &(tensel_environment){.cancellation = &cancellation});
    const tensel_program *program;
    tensel_cancel(&cancellation);
    assert_cancelled(tensel_compile(model, NULL, NULL, &program));
    tensel_cancellation_reset(&cancellation);
    tensel_instance *instance = instance_of_model(model, TENSEL_ENGINE_NATIVE);
    assert_success(count_to_eight(instance));
    tensel_instance_free(instance);
    tensel_model_free(model);
}

int main(void)
{
    alarm(120); /* what fails here would otherwise hang */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_loop_stops_and_the_instance_goes_on),
        cmocka_unit_test(an_instance_may_have_its_own_cancellation),
        cmocka_unit_test(both_engines_stop_inside_an_op),
        cmocka_unit_test(a_cancelled_compilation_can_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
