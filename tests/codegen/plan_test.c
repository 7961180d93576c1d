/* What the plan of a program must look like, and programs too long to write out. */
#include <string.h>

#include "api/run/program.h"
#include "fixture/fixture.h"
#include "support/text.h"

typedef struct {
    Context *cx;
    Text text;
    tensel_model *model;
} Subject;

static int set_up(void **state)
{
    Context *cx = context_with_dialects(heap_new(NULL));
    *state = arena_copy(cx->arena, &(Subject){cx, {.arena = cx->arena}}, sizeof(Subject));
    return 0;
}

static int tear_down(void **state)
{
    Subject *subject = *state;
    tensel_model_free(subject->model);
    heap_free(subject->cx->heap);
    return 0;
}

static void assert_success(tensel_error *error)
{
    assert_string_equal(error ? tensel_error_text(error) : "", "");
}

static const tensel_program *compile(Subject *subject)
{
    const char *text = text_string(&subject->text);
    const tensel_program *program = NULL;
    assert_success(tensel_model_load_bytes("plan.mlir", text, strlen(text), NULL, &subject->model));
    assert_success(tensel_compile(subject->model, NULL, NULL, &program));
    return program;
}

static void run(const tensel_program *program, const void *input, void *output)
{
    tensel_instance *instance = NULL;
    assert_success(tensel_instance_new(program, 1, &instance));
    assert_success(tensel_run(instance, &input, &output));
    tensel_instance_free(instance);
}

static void a_scan_writes_its_result_in_place(void **state)
{
    Subject *subject = *state;
    text_append(&subject->text,
                "!row = tensor<1x256xf32>\n !rows = tensor<500x256xf32>\n !index = tensor<i32>\n"
                "func.func @main(%x: !rows) -> !rows {\n"
                "  %zero = stablehlo.constant dense<0> : !index\n"
                "  %one = stablehlo.constant dense<1> : !index\n"
                "  %end = stablehlo.constant dense<500> : !index\n"
                "  %start = stablehlo.constant dense<0.0> : !row\n"
                "  %blank = stablehlo.constant dense<0.0> : !rows\n"
                "  %last:3 = stablehlo.while(%i = %zero, %sum = %start, %sums = %blank) : !index, !row, !rows cond {\n"
                "    %more = stablehlo.compare LT, %i, %end : (!index, !index) -> tensor<i1>\n"
                "    stablehlo.return %more : tensor<i1>\n"
                "  } do {\n"
                "    %row = stablehlo.dynamic_slice %x, %i, %zero, sizes = [1, 256] : (!rows, !index, !index) -> !row\n"
                "    %new = stablehlo.add %sum, %row : !row\n"
                "    %all = stablehlo.dynamic_update_slice %sums, %new, %i, %zero\n"
                "      : (!rows, !row, !index, !index) -> !rows\n"
                "    %next = stablehlo.add %i, %one : !index\n"
                "    stablehlo.return %next, %new, %all : !index, !row, !rows\n"
                "  }\n"
                "  return %last#2 : !rows\n}\n");
    assert_in_range(tensel_program_arena_bytes(compile(subject)), 0, 2 * 256 * sizeof(float));
}

static void a_splat_is_summed_without_being_made(void **state)
{
    Subject *subject = *state;
    text_append(&subject->text,
                "!big = tensor<200000x10x10xf32>\n !sums = tensor<10xf32>\n"
                "func.func @main(%start: tensor<f32>) -> !sums {\n"
                "  %splat = stablehlo.constant dense<0.25> : !big\n"
                "  %taken = stablehlo.is_finite %start : (tensor<f32>) -> tensor<i1>\n"
                "  %sums = \"stablehlo.if\"(%taken) ({\n"
                "    %summed = stablehlo.reduce(%splat init: %start) applies stablehlo.add across dimensions = [0, 2]\n"
                "      : (!big, tensor<f32>) -> !sums\n"
                "    stablehlo.return %summed : !sums\n"
                "  }, {\n"
                "    %none = stablehlo.constant dense<0.0> : !sums\n"
                "    stablehlo.return %none : !sums\n"
                "  }) : (tensor<i1>) -> !sums\n"
                "  return %sums : !sums\n}\n");
    const tensel_program *program = compile(subject);
    const LoopModule *module = &program->generated.module;
    size_t bytes = tensel_program_arena_bytes(program) + (size_t)program->generated.preparation_arena_bytes;
    for (int i = 0; i < module->data.count; i++)
        bytes += module->data.at[i].size;
    assert_in_range(bytes, 0, 4096);

    float sums[10];
    run(program, &(float){0}, sums);
    assert_true(sums[9] == 500000);
}

/* Ends with the value %v`number + 1`. */
static void write_convolution(Text *weights, Text *text, int number, int size, int from, int to, int taps, int stride)
{
    text_format(weights, ", %%w%d: tensor<%dx%dx%dx%dxf32>", number, taps, taps, from, to);
    text_format(text,
                "  %%v%d = stablehlo.convolution(%%v%d, %%w%d) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],\n"
                "    window = {stride = [%d, %d], pad = [[%d, %d], [%d, %d]]}\n"
                "    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}\n",
                number + 1, number, number, stride, stride, taps / 2, taps / 2, taps / 2, taps / 2);
    text_format(text, "    : (tensor<1x%dx%dx%dxf32>, tensor<%dx%dx%dx%dxf32>) -> tensor<1x%dx%dx%dxf32>\n", size, size,
                from, taps, taps, from, to, size / stride, size / stride, to);
}

/* Three stages, each of which halves the image and then has three bottleneck blocks. */
static const Generated *compile_residual_network(Subject *subject)
{
    Text *head = &subject->text, *text = &(Text){.arena = head->arena};
    text_append(head, "func.func @main(%v0: tensor<1x64x64x32xf32>");
    int number = 0;
    for (int size = 32, features = 64; size >= 8; size /= 2, features *= 2) {
        write_convolution(head, text, number++, 2 * size, features / 2, features, 1, 2);
        for (int block = 0; block < 3; block++, number += 4) {
            write_convolution(head, text, number, size, features, features / 4, 1, 1);
            write_convolution(head, text, number + 1, size, features / 4, features / 4, 3, 1);
            write_convolution(head, text, number + 2, size, features / 4, features, 1, 1);
            text_format(text, "  %%v%d = stablehlo.add %%v%d, %%v%d : tensor<1x%dx%dx%dxf32>\n", number + 4, number + 3,
                        number, size, size, features);
        }
    }
    text_format(head, ") -> tensor<1x8x8x256xf32> {\n%s  return %%v%d : tensor<1x8x8x256xf32>\n}\n", text_string(text),
                number);
    return &compile(subject)->generated;
}

static void the_arena_is_little_more_than_what_is_live(void **state)
{
    const Generated *generated = compile_residual_network(*state);
    int64_t widest = (int64_t)sizeof(float) * 32 * 32 * 64;
    assert_in_range(generated->live_bytes, widest, 2 * widest);
    assert_in_range(generated->arena_bytes, generated->live_bytes, generated->live_bytes * 115 / 100);
}

static void equal_kernels_share_one_function(void **state)
{
    const Generated *generated = compile_residual_network(*state);
    int *calls = NEW_ARRAY(((Subject *)*state)->cx->arena, int, generated->module.functions.count);
    int convolutions = 0, functions = 0;
    for (int i = 0; i < generated->kernels.count; i++) {
        const KernelInfo *kernel = &generated->kernels.at[i];
        if (strcmp(kernel->name, "matmul") == 0) {
            assert_true(kernel->function >= 0);
            convolutions++;
            functions += calls[kernel->function]++ == 0;
        }
    }
    assert_int_equal(convolutions, 3 * 10);
    assert_int_equal(functions, 3 * 4);
}

/* More than are fitted one by one. Each lives for a few steps. */
static void over_a_thousand_buffers_keep_apart(void **state)
{
    enum { STEPS = 1200, WIDTH = 16 };
    Subject *subject = *state;
    Text *text = &subject->text;
    uint32_t rows[STEPS + 1][WIDTH], result[WIDTH];
    text_append(text, "!row = tensor<16xi32>\n func.func @main(%v0: !row) -> !row {\n");
    for (int i = 0; i < WIDTH; i++)
        rows[0][i] = (uint32_t)(i * i + 1);
    for (int n = 1; n <= STEPS; n++) {
        int older = (int)max64(n - 4 - n % 2 * 30, 0);
        text_format(text, "  %%s%d = stablehlo.add %%v%d, %%v%d : !row\n", n, n - 1, older);
        text_format(text, "  %%v%d = stablehlo.reverse %%s%d, dims = [0] : !row\n", n, n);
        for (int i = 0; i < WIDTH; i++)
            rows[n][WIDTH - 1 - i] = rows[n - 1][i] + rows[older][i];
    }
    text_format(text, "  return %%v%d : !row\n}\n", STEPS);
    const tensel_program *program = compile(subject);
    assert_true(program->generated.buffers.count > 1024);
    run(program, rows[0], result);
    assert_memory_equal(result, rows[STEPS], sizeof result);
}

/* Each reshape divides the index that the one before has made. */
static void a_long_chain_of_shuffles_compiles(void **state)
{
    enum { COUNT = 210, SHUFFLES = 40 };
    static const int SHAPES[][3] = {{6, 5, 7}, {7, 10, 3}, {3, 14, 5}};
    Subject *subject = *state;
    Text *text = &subject->text;
    int32_t places[COUNT], origins[COUNT], unmoved[COUNT];
    for (int i = 0; i < COUNT; i++)
        places[i] = unmoved[i] = i;

    text_append(text, "!flat = tensor<210xi32>\n func.func @main(%v0: !flat) -> !flat {\n");
    for (int n = 0; n < SHUFFLES; n++) {
        int a = SHAPES[n % 3][0], b = SHAPES[n % 3][1], c = SHAPES[n % 3][2];
        const char *from = arena_format(text->arena, "tensor<%dx%dx%dxi32>", a, b, c);
        const char *to = arena_format(text->arena, "tensor<%dx%dx%dxi32>", b, a, c);
        text_format(text, "  %%r%d = stablehlo.reshape %%v%d : (!flat) -> %s\n", n, n, from);
        text_format(text, "  %%t%d = stablehlo.transpose %%r%d, dims = [1, 0, 2] : (%s) -> %s\n", n, n, from, to);
        text_format(text, "  %%v%d = stablehlo.reshape %%t%d : (%s) -> !flat\n", n + 1, n, to);
        for (int i = 0; i < COUNT; i++)
            places[i] = (places[i] / c % b * a + places[i] / c / b) * c + places[i] % c;
    }
    text_format(text, "  return %%v%d : !flat\n}\n", SHUFFLES);
    run(compile(subject), unmoved, origins);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(origins[places[i]], i);
}

static void a_long_reducer_does_not_exhaust_the_stack(void **state)
{
    enum { LENGTH = 50000 };
    Subject *subject = *state;
    Text *text = &subject->text;
    text_append(text, "!one = tensor<i32>\n func.func @main(%x: tensor<1xi32>) -> !one {\n"
                      "  %start = stablehlo.constant dense<7> : !one\n"
                      "  %y = \"stablehlo.reduce\"(%x, %start) ({\n"
                      "  ^bb0(%a: !one, %b: !one):\n"
                      "    %v0 = stablehlo.add %a, %b : !one\n");
    for (int i = 0; i < LENGTH; i++)
        text_format(text, "    %%v%d = stablehlo.add %%v%d, %%v0 : !one\n", i + 1, i);
    text_format(text, "    stablehlo.return %%v%d : !one\n", LENGTH);
    text_append(text, "  }) {dimensions = array<i64: 0>} : (tensor<1xi32>, !one) -> !one\n  return %y : !one\n}\n");
    int32_t result = 0;
    run(compile(subject), &(int32_t){3}, &result);
    assert_int_equal(result, 10 * (LENGTH + 1));
}

/* The bytes that a run reads of a 256 x 256 matrix of quantized weights from -`most` to `most`. Inputs of bytes are
 * widened to 16 bits. */
static int64_t weight_bytes(Subject *subject, int rows, const char *element, int most)
{
    enum { SIZE = 256 };
    Text *text = &subject->text;
    *text = (Text){.arena = subject->cx->arena};
    text_format(text,
                "!x = tensor<%dx256x%s>\n !w = tensor<256x256x%s>\n !y = tensor<%dx256x%s>\n"
                "func.func @main(%%x: !x) -> !y {\n  %%stored = stablehlo.constant dense<\"0x",
                rows, element, element, rows, *element == 'f' ? "f32" : "i32");
    for (int i = 0; i < SIZE * SIZE; i++)
        text_format(text, "%02X", (uint8_t)(i % (2 * most + 1) - most));
    text_append(text, "\"> : tensor<256x256xi8>\n  %steps = stablehlo.convert %stored : (tensor<256x256xi8>) -> !w\n"
                      "  %scale = stablehlo.constant dense<");
    text_append(text, *element == 'f' ? "0.3" : "1");
    text_append(text, "> : !w\n  %w = stablehlo.multiply %steps, %scale : !w\n"
                      "  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (!x, !w) -> !y\n"
                      "  return %y : !y\n}\n");
    tensel_model_free(subject->model);
    const Generated *generated = &compile(subject)->generated;
    const KernelInfo *product = generated->kernels.at;
    while (strcmp(product->name, "matmul") != 0)
        assert_true(++product < generated->kernels.at + generated->kernels.count);
    return (int64_t)product->bytes - rows * SIZE * (*element == 'f' ? 8 : 6);
}

/* The last panel may have columns to spare. */
#define assert_about(found, expected) assert_in_range(found, expected, (expected) + (expected) / 4)

static void quantized_weights_stay_narrow(void **state)
{
    enum { COUNT = 256 * 256 };
    assert_about(weight_bytes(*state, 1, "f32", 7), COUNT / 2);
    assert_about(weight_bytes(*state, 1, "i8", 7), COUNT / 2);
    assert_about(weight_bytes(*state, 24, "f32", 7), COUNT / 2);
    assert_about(weight_bytes(*state, 1, "i8", 127), COUNT);
    assert_about(weight_bytes(*state, 1, "f32", 127), COUNT);
    assert_about(weight_bytes(*state, 4, "f32", 127), COUNT);
    assert_about(weight_bytes(*state, 24, "f32", 127), COUNT);
}

int main(void)
{
#define PLAN_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        PLAN_TEST(a_scan_writes_its_result_in_place),          PLAN_TEST(a_splat_is_summed_without_being_made),
        PLAN_TEST(the_arena_is_little_more_than_what_is_live), PLAN_TEST(equal_kernels_share_one_function),
        PLAN_TEST(over_a_thousand_buffers_keep_apart),         PLAN_TEST(a_long_chain_of_shuffles_compiles),
        PLAN_TEST(a_long_reducer_does_not_exhaust_the_stack),  PLAN_TEST(quantized_weights_stay_narrow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
