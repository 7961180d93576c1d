/* A TensorFlow Lite model's state lasts from call to call, and can be reset. */
#include <string.h>

#include "fixture/fixture.h"
#include "tensel/tensel.h"

/* Gives a total that starts at 100 and gains each input, and the state of a cell, which is x + state / 2. */
static const char MODEL[] =
    "!row = tensor<1x1xf32>\n"
    "!handle = tensor<!tf_type.resource>\n"
    "ml_program.global private mutable @state(dense<0.0> : !row) : !row\n"
    "func.func @main(%x: !row) -> (!row, !row) {\n"
    "  \"tfl.call_once\"() {session_init_function = \"start\"} : () -> ()\n"
    "  %total = \"tfl.var_handle\"() {shared_name = \"total\"} : () -> !handle\n"
    "  %old = \"tfl.read_variable\"(%total) : (!handle) -> !row\n"
    "  %new = tfl.add %old, %x : !row\n"
    "  \"tfl.assign_variable\"(%total, %new) : (!handle, !row) -> ()\n"
    "  %one = \"tfl.pseudo_const\"() {value = dense<1.0> : !row} : () -> !row\n"
    "  %half = \"tfl.pseudo_const\"() {value = dense<0.5> : !row} : () -> !row\n"
    "  %zero = \"tfl.pseudo_const\"() {value = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>\n"
    "  %state = ml_program.global_load @state : !row\n"
    "  %y = \"tfl.rnn\"(%x, %one, %half, %zero, %state) : (!row, !row, !row, tensor<1xf32>, !row) -> !row\n"
    "  return %new, %y : !row, !row\n"
    "}\n"
    "func.func private @start() {\n"
    "  %total = \"tfl.var_handle\"() {shared_name = \"total\"} : () -> !handle\n"
    "  %first = \"tfl.pseudo_const\"() {value = dense<100.0> : !row} : () -> !row\n"
    "  \"tfl.assign_variable\"(%total, %first) : (!handle, !row) -> ()\n"
    "  return\n"
    "}\n";

static void expect_step(tensel_instance *instance, float x, float total, float state)
{
    float found[2];
    assert_null(tensel_run(instance, (const void *[]){&x}, (void *[]){&found[0], &found[1]}));
    assert_true(found[0] == total && found[1] == state);
}

static void state_lasts_until_it_is_reset(void **state)
{
    (void)state;
    static const tensel_engine engines[] = {TENSEL_ENGINE_NATIVE, TENSEL_ENGINE_REFERENCE};
    tensel_model *model;
    assert_null(tensel_model_load_bytes("model", MODEL, strlen(MODEL), NULL, &model));
    for (int i = 0; i < COUNT_OF(engines); i++) {
        const tensel_program *program;
        tensel_instance *instance;
        assert_null(tensel_compile(model, NULL, &(tensel_compile_options){engines[i]}, &program));
        assert_null(tensel_instance_new(program, 1, &instance));
        expect_step(instance, 8, 108, 8);
        expect_step(instance, 2, 110, 6);
        expect_step(instance, 1, 111, 4);
        tensel_instance_reset(instance);
        expect_step(instance, 1, 101, 1);
        tensel_instance_free(instance);
    }
    tensel_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(state_lasts_until_it_is_reset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
