/* What threads may share. These are meant for ThreadSanitizer, but check their results too. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/client.h"

enum { THREADS = 3, ROUNDS = 4, SIDE = 256, COUNT = SIDE * SIDE };

/* Large enough for the workers: a product, a routine of the runtime, and a check that the evaluator makes. */
static const char SORTED_PRODUCT[] =
    "func.func @main(%x: tensor<256x256xf32>) -> tensor<256x256xf32> {\n"
    "  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]\n"
    "    : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>\n"
    "  %1 = \"stablehlo.sort\"(%0) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
    "    %c = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
    "    stablehlo.return %c : tensor<i1> }) {dimension = 1} : (tensor<256x256xf32>) -> tensor<256x256xf32>\n"
    "  check.expect_eq %0, %1 : tensor<256x256xf32>\n"
    "  return %1 : tensor<256x256xf32>\n"
    "}\n";

/* Other threads than the test's cannot use cmocka. */
static void require(bool condition)
{
    if (!condition)
        abort();
}

static void in_threads(void *(*work)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, argument), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *multiply(void *model)
{
    const tensel_program *program;
    tensel_instance *own, *bare;
    tensel_workspace *workspace;
    require(!tensel_compile(model, NULL, NULL, &program) && !tensel_instance_new(program, THREADS, &own) &&
            !tensel_instance_new_bare(program, &bare) && !tensel_workspace_new(NULL, THREADS, &workspace));
    float *x = malloc(COUNT * sizeof *x), *y = malloc(COUNT * sizeof *y);
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            x[i] = (float)round;
        require(!tensel_run_in(workspace, round % 2 ? own : bare, (const void *[]){x}, (void *[]){y}));
        for (int i = 0; i < COUNT; i++)
            require(y[i] == (float)(SIDE * round * round));
    }
    free(x);
    free(y);
    tensel_instance_free(own);
    tensel_instance_free(bare);
    tensel_workspace_free(workspace);
    return NULL;
}

static void instances_and_workspaces_share_a_program(void **state)
{
    (void)state;
    tensel_model *model = model_from_text(SORTED_PRODUCT, NULL);
    in_threads(multiply, model);
    tensel_model_free(model);
}

static void *cancel_soon(void *cancellation)
{
    usleep(20000);
    tensel_cancel(cancellation);
    return NULL;
}

static void sum_and_cancel(tensel_model *model, tensel_engine engine)
{
    const tensel_program *program;
    tensel_instance *instance = NULL;
    require(!tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program) &&
            !tensel_instance_new(program, THREADS, &instance));
    tensel_cancellation cancellation = {0};
    tensel_instance_set_cancellation(instance, &cancellation);
    for (int round = 0; round < ROUNDS; round++) {
        float sum = 0;
        require(!tensel_run(instance, (const void *[]){&(float){2}}, (void *[]){&sum}) && sum == 162);
        pthread_t thread;
        require(pthread_create(&thread, NULL, cancel_soon, &cancellation) == 0);
        tensel_error *error = tensel_run(instance, (const void *[]){&(float){0}}, (void *[]){&sum});
        require(error && tensel_error_cause(error) == TENSEL_ERROR_CANCELLED);
        tensel_error_free(error);
        pthread_join(thread, NULL);
        tensel_cancellation_reset(&cancellation);
    }
    tensel_instance_free(instance);
}

static void *sum_on_both_engines(void *model)
{
    FOR_EACH_ENGINE (engine)
        sum_and_cancel(model, engine);
    return NULL;
}

static void teams_of_devices_run_and_are_cancelled(void **state)
{
    (void)state;
    tensel_model *model;
    assert_success(tensel_model_load(TESTS_FOLDER "/api/Inputs/devices.mlir", NULL, &model));
    in_threads(sum_on_both_engines, model);
    tensel_model_free(model);
}

static void *write_and_load(void *environment)
{
    for (int round = 0; round < ROUNDS; round++) {
        tensel_model *model = NULL;
        require(
            !tensel_write_file(environment, "memory://model", SORTED_PRODUCT, strlen(SORTED_PRODUCT)) &&
            !tensel_model_load("memory://model", &(tensel_load_options){*(tensel_environment *)environment}, &model));
        require(tensel_model_inputs(model).count == 1);
        tensel_model_free(model);
    }
    return NULL;
}

static void threads_share_file_systems(void **state)
{
    (void)state;
    tensel_environment environment = {0};
    assert_success(tensel_file_systems_new(NULL, &environment.file_systems));
    in_threads(write_and_load, &environment);
    tensel_file_systems_free(environment.file_systems);
}

int main(void)
{
    alarm(120); /* what fails here would otherwise hang */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instances_and_workspaces_share_a_program),
        cmocka_unit_test(teams_of_devices_run_and_are_cancelled),
        cmocka_unit_test(threads_share_file_systems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
