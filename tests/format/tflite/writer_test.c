/* The .tflite writer, against the reader and against the FlatBuffer itself. */
#include <string.h>

#include "fixture/fixture.h"
#include "format/flatbuffer/flatbuffer.h"
#include "format/mlir/text.h"
#include "format/tflite/schema.h"
#include "format/tflite/tflite.h"
#include "ir/verify.h"

static Op *parsed(Context *cx, const char *source)
{
    Op *module = module_from_text(cx, source);
    assert_int_equal(verify(cx, module), STATUS_OK);
    return module;
}

static Bytes written(Context *cx, const char *source, size_t most_flat_bytes)
{
    Pieces pieces;
    assert_int_equal(tflite_write(cx, cx->arena, parsed(cx, source), most_flat_bytes, &pieces), STATUS_OK);
    Text file = {.arena = cx->arena};
    for (int i = 0; i < pieces.count; i++)
        text_append_bytes(&file, pieces.at[i].at, pieces.at[i].size);
    return (Bytes){memcpy(arena_allocate_blob(cx->arena, file.size), file.at, file.size), file.size};
}

static const char *read_back(Context *cx, Bytes file)
{
    Op *module;
    assert_int_equal(tflite_read(cx, file, "sample.tflite", &module), STATUS_OK);
    assert_int_equal(verify(cx, module), STATUS_OK);
    Text text = {.arena = cx->arena};
    mlir_print(cx, module, &(PrintOptions){0}, &text);
    return text_string(&text);
}

static void expect_text(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in\n%s", part, text);
}

static FlatVector model_tables(Context *cx, Bytes file, int slot)
{
    FlatBuffer *buffer = NEW(cx->arena, FlatBuffer);
    *buffer = flat_buffer(file);
    return flat_vector(flat_root(buffer), slot, FLAT_OFFSET_BYTES);
}

static const char LAYERS[] =
    "!x = tensor<?x3x!quant.uniform<i8:f32, 0.5:-3>>\n"
    "!w = tensor<3x3x!quant.uniform<i4:f32:0, {1.0, 2.0, 0.25}>>\n"
    "module attributes {tfl.metadata = {author = \"A\\00B\"}} {\n"
    "func.func @main(%x: !x {tf_saved_model.index_path = [\"image\"]}) -> (!x, tensor<?xi64>) {\n"
    "  %w = \"tfl.pseudo_qconst\"() {value = dense<[[-8, 7, 1], [0, -1, 2], [3, 4, -5]]> : tensor<3x3xi4>} : () -> !w\n"
    "  %v = \"tfl.pseudo_qconst\"() {value = dense<[[-8, 7, 1], [0, -1, 2], [3, 4, -5]]> : tensor<3x3xi4>} : () -> !w\n"
    "  %none = \"tfl.no_value\"() {value} : () -> none\n"
    "  %0 = \"tfl.fully_connected\"(%x, %w, %none) {fused_activation_function = \"RELU6\"} : (!x, !w, none) -> !x\n"
    "  %1 = \"tfl.fully_connected\"(%0, %v, %none) : (!x, !w, none) -> !x\n"
    "  %2 = \"tfl.gelu\"(%1) {approximate = true} : (!x) -> !x\n"
    "  %axis = \"tfl.pseudo_const\"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>\n"
    "  %3 = \"tfl.arg_max\"(%2, %axis) : (!x, tensor<i32>) -> tensor<?xi64>\n"
    "  return %2, %3 : !x, tensor<?xi64>\n"
    "}}";

static void types_constants_and_options_are_read_back(void **state)
{
    const char *text = read_back(*state, written(*state, LAYERS, FLAT_MOST_BYTES));
    expect_text(text, "@serving_default(%arg0: tensor<?x3x!quant.uniform<i8:f32, 5.000000e-01:-3>>");
    expect_text(text, "[\"image\"]");
    expect_text(text, "[\"result1\"]");
    expect_text(text, "dense<[[-8, 7, 1], [0, -1, 2], [3, 4, -5]]> : tensor<3x3xi4>");
    expect_text(text, "i4:f32:0, {1.000000e+00,2.000000e+00,2.500000e-01}");
    expect_text(text, "fused_activation_function = \"RELU6\"");
    expect_text(text, "approximate = true");
}

static void codes_have_both_fields_and_the_lowest_version(void **state)
{
    /* Fully connected with int4 weights, GELU on int8, and arg max on int8. */
    static const int EXPECTED[][3] = {{9, 9, 10}, {127, 150, 2}, {56, 56, 2}};
    FlatVector codes = model_tables(*state, written(*state, LAYERS, FLAT_MOST_BYTES), MODEL_CODES);
    assert_int_equal(codes.count, COUNT_OF(EXPECTED));
    for (int i = 0; i < codes.count; i++) {
        assert_int_equal(flat_integer(flat_table_at(codes, i), CODE_SMALL_BUILTIN, 1, 0), EXPECTED[i][0]);
        assert_int_equal(flat_integer(flat_table_at(codes, i), CODE_BUILTIN, 4, 0), EXPECTED[i][1]);
        assert_int_equal(flat_integer(flat_table_at(codes, i), CODE_VERSION, 4, 1), EXPECTED[i][2]);
    }
}

static void buffers_are_shared_packed_and_aligned(void **state)
{
    /* That of tensors without data, the weights, the axis and the metadata. */
    static const size_t SIZES[] = {0, 5, 4, 3};
    Bytes file = written(*state, LAYERS, FLAT_MOST_BYTES);
    FlatVector buffers = model_tables(*state, file, MODEL_BUFFERS);
    assert_int_equal(buffers.count, COUNT_OF(SIZES));
    for (int i = 0; i < buffers.count; i++) {
        Bytes data = flat_blob(flat_table_at(buffers, i), BUFFER_DATA);
        assert_int_equal(data.size, SIZES[i]);
        assert_true(data.size == 0 || (data.at - file.at) % FLAT_ALIGNMENT == 0);
    }
    FlatTable entry = flat_table_at(model_tables(*state, file, MODEL_METADATA), 0);
    assert_true(bytes_equal(flat_string(entry, METADATA_NAME), (Bytes){"author", 6}));
    FlatTable value = flat_table_at(buffers, (int)flat_integer(entry, METADATA_BUFFER, 4, 0));
    assert_true(bytes_equal(flat_blob(value, BUFFER_DATA), (Bytes){"A\0B", 3}));
}

static void constants_follow_a_flatbuffer_that_would_be_too_large(void **state)
{
    Bytes file = written(*state, LAYERS, 100);
    FlatTable weights = flat_table_at(model_tables(*state, file, MODEL_BUFFERS), 1);
    int64_t offset = flat_integer(weights, BUFFER_OFFSET, 8, 0);
    assert_true(offset > 1 && offset % FLAT_ALIGNMENT == 0);
    assert_int_equal(flat_blob(weights, BUFFER_DATA).size, 0);
    assert_string_equal(read_back(*state, file), read_back(*state, written(*state, LAYERS, FLAT_MOST_BYTES)));
}

static void regions_take_what_they_capture_and_calls_are_inlined(void **state)
{
    static const char LOOP[] = "!f = tensor<f32>\n"
                               "func.func private @step(%a: !f, %b: !f) -> !f {\n"
                               "  %0 = \"tfl.mul\"(%a, %b) : (!f, !f) -> !f\n"
                               "  return %0 : !f\n"
                               "}\n"
                               "func.func @grow(%x: !f, %factor: !f) -> !f {\n"
                               "  %limit = \"tfl.pseudo_const\"() {value = dense<9.0> : !f} : () -> !f\n"
                               "  %0 = \"tfl.while\"(%x) ({ ^bb0(%a: !f):\n"
                               "    %1 = \"tfl.less\"(%a, %limit) : (!f, !f) -> tensor<i1>\n"
                               "    \"tfl.yield\"(%1) : (tensor<i1>) -> ()\n"
                               "  }, { ^bb0(%a: !f):\n"
                               "    %1 = func.call @step(%a, %factor) : (!f, !f) -> !f\n"
                               "    \"tfl.yield\"(%1) : (!f) -> ()\n"
                               "  }) : (!f) -> !f\n"
                               "  return %0 : !f\n"
                               "}";
    Bytes file = written(*state, LOOP, FLAT_MOST_BYTES);
    assert_int_equal(model_tables(*state, file, MODEL_SUBGRAPHS).count, 3);
    const char *text = read_back(*state, file);
    expect_text(text, "%0:2 = \"tfl.while\"(%arg0, %arg1)");
    expect_text(text, "tfl.mul %arg0, %arg1");
    expect_text(text, "return %0, %arg1");
    expect_text(text, "dense<9.000000e+00>");
}

static void what_a_file_cannot_hold_is_refused(void **state)
{
    static const char *const CASES[][2] = {
        {"func.func @main(%x: tensor<2xi3>) { return }", "which a .tflite file cannot hold"},
        {"func.func @main(%x: tensor<3000000000xf32>) { return }", "which a .tflite file cannot hold"},
        {"func.func @main(%x: tensor<f32>) { %0 = stablehlo.tan %x : tensor<f32>\nreturn }", "is not an operator"},
        {"func.func @main() { func.call @main() : () -> ()\nreturn }", "calls or regions deep"},
        {"func.func private @main() { return }", "no public function"},
    };
    Context *cx = *state;
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        Pieces pieces;
        assert_int_equal(tflite_write(cx, cx->arena, parsed(cx, CASES[i][0]), FLAT_MOST_BYTES, &pieces), STATUS_ERROR);
        expect_text(cx->diagnostics.at[cx->diagnostics.count - 1].message, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(types_constants_and_options_are_read_back),
        CONTEXT_TEST(codes_have_both_fields_and_the_lowest_version),
        CONTEXT_TEST(buffers_are_shared_packed_and_aligned),
        CONTEXT_TEST(constants_follow_a_flatbuffer_that_would_be_too_large),
        CONTEXT_TEST(regions_take_what_they_capture_and_calls_are_inlined),
        CONTEXT_TEST(what_a_file_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
