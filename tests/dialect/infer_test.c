/* The result types that inference and the builders give. */
#include <string.h>

#include "dialect/infer.h"
#include "dialect/stablehlo/build.h"
#include "fixture/fixture.h"
#include "ir/spelling.h"

/* The body of a function with these arguments and ops. */
static Block *parse_body(Context *cx, const char *arguments, const char *ops)
{
    const char *source = arena_format(cx->arena, "func.func @f(%s) {\n%s\nreturn\n}", arguments, ops);
    Op *module = module_from_text(cx, source);
    return op_body(op_body(module, 0)->first, 0);
}

static const char *inferred(Context *cx, const Op *op)
{
    Types types;
    assert_int_equal(infer_result_types(cx, cx->arena, op, &types), STATUS_OK);
    return type_text(cx, types.at[0]);
}

#define UP_TO_8 "tensor<?xf32, #stablehlo.bounds<8>>"

static const struct {
    const char *arguments, *ops, *expected;
} CASES[] = {
    {"%x: tensor<2x?xf32>, %y: tensor<?x3xf32>",
     "%0 = stablehlo.add %x, %y : (tensor<2x?xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>", "tensor<2x3xf32>"},
    {"%x: tensor<?x3xf32>", "%0 = stablehlo.convert %x : (tensor<?x3xf32>) -> tensor<5x?xi8>", "tensor<5x3xi8>"},
    {"%x: " UP_TO_8 ", %y: tensor<3xf32>",
     "%0 = stablehlo.concatenate %x, %y, dim = 0 : (" UP_TO_8 ", tensor<3xf32>) -> tensor<?xf32>",
     "tensor<?xf32, #stablehlo.bounds<11>>"},
    {"%x: " UP_TO_8 ", %y: tensor<f32>",
     "%0 = stablehlo.pad %x, %y, low = [1], high = [-2], interior = [1] : (" UP_TO_8 ", tensor<f32>) -> tensor<?xf32>",
     "tensor<?xf32, #stablehlo.bounds<14>>"},
    {"%x: tensor<8xf32>, %n: tensor<i32>",
     "%0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<8xf32>, tensor<i32>) -> tensor<?xf32>", UP_TO_8},
    {"%x: tensor<?xf32>",
     "%s = stablehlo.constant dense<[2, 6]> : tensor<2xi32>\n"
     "%0 = stablehlo.dynamic_reshape %x, %s : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x?xf32>",
     "tensor<2x6xf32>"},
    {"%x: tensor<?xf32>, %s: tensor<2xi32>",
     "%0 = stablehlo.dynamic_reshape %x, %s : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x4xf32>", "tensor<?x4xf32>"},
    {"%x: tensor<9xf32>",
     "%a = stablehlo.constant dense<2> : tensor<1xi32>\n%b = stablehlo.constant dense<7> : tensor<1xi32>\n"
     "%0 = stablehlo.real_dynamic_slice %x, %a, %b, %a\n"
     ": (tensor<9xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>",
     "tensor<3xf32>"},
    {"%x: tensor<?x2x3xf32>, %y: tensor<5x3x4xf32>",
     "%0 = stablehlo.dot_general %x, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1]\n"
     ": (tensor<?x2x3xf32>, tensor<5x3x4xf32>) -> tensor<?x?x?xf64>",
     "tensor<5x2x4xf64>"},
    {"%x: tensor<2x9x3xf32>, %k: tensor<3x3x4xf32>",
     "%0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0],\n"
     "window = {stride = [2], pad = [[1, 2]], rhs_dilate = [2]} {batch_group_count = 1, feature_group_count = 1}\n"
     ": (tensor<2x9x3xf32>, tensor<3x3x4xf32>) -> tensor<?x?x?xf32>",
     "tensor<2x4x4xf32>"},
    {"%x: tensor<9x7xf32>, %i: tensor<4x5x1xi32>",
     "%0 = \"stablehlo.gather\"(%x, %i) {slice_sizes = array<i64: 1, 6>, dimension_numbers = #stablehlo.gather<\n"
     "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>}\n"
     ": (tensor<9x7xf32>, tensor<4x5x1xi32>) -> tensor<?x?x?xf32>",
     "tensor<4x6x5xf32>"},
    {"%p: tensor<i1>, %x: tensor<2x3xf32>, %y: tensor<2x?xf32>",
     "%0 = \"stablehlo.if\"(%p) ({ stablehlo.return %x : tensor<2x3xf32> }, { stablehlo.return %y : tensor<2x?xf32> "
     "})\n"
     ": (tensor<i1>) -> tensor<?x?xf32>",
     "tensor<2x?xf32>"},
    {"%x: tensor<4x1xf32>, %y: tensor<?xf32>",
     "%0 = chlo.broadcast_add %x, %y : (tensor<4x1xf32>, tensor<?xf32>) -> tensor<*xf32>", "tensor<4x?xf32>"},
};

static void inference_gives_the_most_precise_type(void **state)
{
    for (int i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(inferred(*state, parse_body(*state, CASES[i].arguments, CASES[i].ops)->last->previous),
                            CASES[i].expected);
}

static void the_builders_agree_with_inference(void **state)
{
    Context *cx = *state;
    Block *body = parse_body(cx, "%x: tensor<4x6xf32>, %q: tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>", "");
    Builder builder = {cx, cx->arena, body, body->last}, *b = &builder;
    Value *x = body->arguments.at[0], *zero = build_splat(b, type_tensor(cx, NO_DIMS, x->type->element), 0);
    build_broadcast(b, build_transpose(b, body->arguments.at[1], DIMS(1, 0)), DIMS(5, 3, 2), DIMS(1, 2));
    build_select(b, build_compare(b, "LT", x, build_iota(b, x->type, 1)), x, build_clamp(b, zero, x, zero));
    build_unary(b, OP_ABS, build_binary(b, OP_COMPLEX, x, build_reverse(b, x, DIMS(0))));
    build_bitcast(b, build_bitcast(b, x, type_integer(cx, 8, UNSIGNED)), x->type->element);
    build_convert(b, build_unary(b, OP_IS_FINITE, build_reshape(b, x, DIMS(24))), x->type->element);
    Value *padded = build_pad(b, x, zero, DIMS(-1, 0), DIMS(2, 0), DIMS(1, 0));
    Value *sliced = build_slice(b, build_concatenate(b, VALUES(x, padded), 0), DIMS(1, 0), DIMS(12, 6), DIMS(2, 4));
    assert_string_equal(type_text(cx, build_reduce(b, OP_ADD, sliced, zero, DIMS(1))->type), "tensor<6xf32>");
    for (const Op *op = body->first; op != body->last; op = op->next)
        assert_string_equal(inferred(cx, op), type_text(cx, op_result(op)->type));
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(inference_gives_the_most_precise_type),
                                       CONTEXT_TEST(the_builders_agree_with_inference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
