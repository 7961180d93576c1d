/* tensel_quantize's callbacks. tests/pass/quantize checks the numbers. */
#include <string.h>

#include "fixture/fixture.h"
#include "tensel/tensel.h"

static const char MODEL[] = "func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {\n"
                            "  %y = stablehlo.add %x, %x : tensor<1x2xf32>\n"
                            "  return %y : tensor<1x2xf32>\n}";

typedef struct {
    int count, failing_sample, stopping_run; /* the last two are 0 for none */
    int given, runs;
    float elements[2]; /* one buffer serves all samples */
    tensel_tensor tensor;
    bool wrote, has_scale;
} Caller;

static bool next_sample(void *user, tensel_tensors *tensors)
{
    static const int64_t WITHOUT_BATCH[] = {2};
    Caller *caller = user;
    if (caller->given == caller->count)
        return true;
    caller->elements[1] = caller->given++ == 1 ? 127.5F : 1;
    caller->tensor = (tensel_tensor){NULL, {TENSEL_F32, 1, WITHOUT_BATCH}, caller->elements};
    *tensors = (tensel_tensors){&caller->tensor, 1};
    return caller->given != caller->failing_sample;
}

static bool update(void *user, const char *stage, int64_t done, int64_t total)
{
    Caller *caller = user;
    if (strcmp(stage, "calibrating") != 0)
        return true;
    assert_int_equal(total, caller->count);
    caller->runs = (int)done;
    return !caller->stopping_run || done < caller->stopping_run;
}

static void take_model(void *user, const char *text, size_t size)
{
    Caller *caller = user;
    caller->wrote = size > 0;
    caller->has_scale = strstr(text, "i8:f32, 5.000000e-01:-128") != NULL;
}

/* `message` is NULL where it should succeed. */
static void quantize_for(Caller *caller, const char *message)
{
    tensel_model *model;
    assert_null(tensel_model_load_bytes("model", MODEL, sizeof MODEL - 1, NULL, &model));
    tensel_quantize_options options = {.format = TENSEL_FORMAT_MLIR,
                                       .samples = {next_sample, caller},
                                       .ranges = TENSEL_RANGES_MIN_MAX,
                                       .progress = {update, caller}};
    tensel_error *error = tensel_quantize(model, NULL, &options, (tensel_sink){take_model, caller});
    assert_true(message ? error && strstr(tensel_error_text(error), message) : !error);
    assert_int_equal(caller->wrote, !message);
    tensel_error_free(error);
    tensel_model_free(model);
}

static void samples_are_asked_for_once_and_copied(void **state)
{
    (void)state;
    Caller caller = {5};
    quantize_for(&caller, NULL);
    assert_true(caller.given == 5 && caller.runs == 5 && caller.has_scale);
}

static void either_callback_can_stop_the_work(void **state)
{
    (void)state;
    Caller failing = {5, .failing_sample = 2}, stopping = {5, .stopping_run = 3};
    quantize_for(&failing, "the source of calibration samples failed");
    assert_true(failing.given == 2 && failing.runs == 0);
    quantize_for(&stopping, "was stopped");
    assert_int_equal(stopping.runs, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_asked_for_once_and_copied),
        cmocka_unit_test(either_callback_can_stop_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
