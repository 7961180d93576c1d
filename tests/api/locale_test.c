/* A program that has set a locale gets the same results, and keeps its locale. Turkish has a decimal comma, letters
 * beyond ASCII, and an I whose small form is not i. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "api/client.h"

#define LAYERS TESTS_FOLDER "/api/Inputs/layers.mlir"

static const char GRAPH[] = "node { name: \"\xE7\" op: \"Const\" attr { key: \"dtype\" value { type: DT_FLOAT } }\n"
                            "  attr { key: \"value\" value { tensor { dtype: DT_FLOAT float_val: 2.5 } } } }\n";

static void use_turkish(void)
{
    setenv("LOCPATH", LOCALES_FOLDER, 1);
    assert_non_null(setlocale(LC_ALL, "tr_TR"));
}

static void assert_turkish_and_leave_it(void)
{
    assert_true(strtod("2,5", NULL) == 2.5);
    setlocale(LC_ALL, "C");
}

static bool give_samples(void *arrays, tensel_tensors *tensors)
{
    if (*(tensel_arrays **)arrays)
        *tensors = tensel_arrays_list(*(tensel_arrays **)arrays);
    *(tensel_arrays **)arrays = NULL;
    return true;
}

static void write_everything(tensel_sink sink)
{
    tensel_model *model = model_from_text(GRAPH, NULL);
    assert_success(tensel_convert(model, NULL, &(tensel_convert_options){.to_stablehlo = true}, sink));
    tensel_model_free(model);

    assert_success(tensel_model_load(LAYERS, NULL, &model));
    tensel_arrays *arrays;
    assert_success(tensel_arrays_new(NULL, &arrays));
    assert_success(tensel_arrays_add_random(arrays, tensel_model_inputs(model).at[0], 1));
    assert_success(tensel_arrays_describe(arrays, sink));
    assert_success(tensel_convert(model, NULL, &(tensel_convert_options){TENSEL_FORMAT_MLIR}, sink));
    assert_success(tensel_inspect(model, NULL, NULL, TENSEL_INSPECT_JSON, sink));
    assert_success(tensel_export_c(model, NULL, &(tensel_export_options){"digit"}, &(tensel_export_sinks){sink, sink}));
    tensel_quantize_options options = {.format = TENSEL_FORMAT_MLIR,
                                       .samples = {give_samples, &(tensel_arrays *){arrays}},
                                       .threads = 1,
                                       .report = sink};
    assert_success(tensel_quantize(model, NULL, &options, sink));
    tensel_arrays_free(arrays);
    tensel_model_free(model);
}

static void add_to_hash(void *hash, const char *text, size_t size)
{
    *(uint64_t *)hash = hash_bytes(*(uint64_t *)hash, text, size);
}

static void all_that_is_read_and_written_is_the_same(void **state)
{
    (void)state;
    uint64_t plain = 0, turkish = 0;
    write_everything((tensel_sink){add_to_hash, &plain});
    use_turkish();
    write_everything((tensel_sink){add_to_hash, &turkish});
    assert_turkish_and_leave_it();
    assert_int_equal(turkish, plain);
}

static void messages_have_a_decimal_point(void **state)
{
    (void)state;
    use_turkish();
    tensel_model *model = model_from_text("func.func @main() {\n"
                                          "  %x = stablehlo.constant dense<2.5> : tensor<f32>\n"
                                          "  check.expect_eq_const %x, dense<0.25> : tensor<f32>\n"
                                          "  return\n"
                                          "}\n",
                                          NULL);
    FOR_EACH_ENGINE (engine)
        assert_error(run_once(model, engine, NULL, NULL), "0.25");
    tensel_model_free(model);
    assert_turkish_and_leave_it();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_is_read_and_written_is_the_same),
        cmocka_unit_test(messages_have_a_decimal_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
