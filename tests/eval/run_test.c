/* What callers of the evaluator rely on besides its answers: bounded memory, observation and captures. */
#include <stdlib.h>
#include <string.h>

#include "eval/eval.h"
#include "fixture/fixture.h"

static const char LOOP[] =
    "func.func @main(%limit: tensor<i32>) -> tensor<20000xi32> {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %start = stablehlo.constant dense<7> : tensor<20000xi32>\n"
    "  %last:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i32>, tensor<20000xi32> cond {\n"
    "    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %more : tensor<i1>\n"
    "  } do {\n"
    "    %next = stablehlo.add %i, %one : tensor<i32>\n"
    "    %part = stablehlo.broadcast_in_dim %next, dims = [] : (tensor<i32>) -> tensor<2xi32>\n"
    "    %y = stablehlo.dynamic_update_slice %x, %part, %i\n"
    "      : (tensor<20000xi32>, tensor<2xi32>, tensor<i32>) -> tensor<20000xi32>\n"
    "    stablehlo.return %next, %y : tensor<i32>, tensor<20000xi32>\n"
    "  }\n"
    "  return %last#1 : tensor<20000xi32>\n"
    "}\n";

static Op *parse_loop(Context *cx)
{
    Op *module = module_from_text(cx, LOOP);
    return op_body(module, 0)->first;
}

static Status run_loop(Context *cx, int32_t limit, const EvalOptions *options, Array *result)
{
    const Op *function = parse_loop(cx);
    Array argument = {op_body(function, 0)->arguments.at[0]->type, &limit};
    return eval_function(cx, cx->arena, function, &argument, options, result);
}

typedef struct {
    size_t held, peak, large_allocations;
} Usage;

static void *counted_allocate(void *user, size_t size)
{
    Usage *usage = user;
    usage->held += size;
    usage->peak = usage->held > usage->peak ? usage->held : usage->peak;
    usage->large_allocations += size >= 20000 * sizeof(int32_t);
    return aligned_alloc(64, (size_t)round_up((int64_t)size, 64));
}

static void counted_release(void *user, void *memory, size_t size)
{
    ((Usage *)user)->held -= size;
    free(memory);
}

static Usage usage_of_loop(int32_t limit)
{
    Usage usage = {0};
    Context *cx = context_with_dialects(heap_new(&(Allocator){counted_allocate, counted_release, &usage}));
    Array result;
    assert_int_equal(run_loop(cx, limit, NULL, &result), STATUS_OK);
    assert_int_equal(((const int32_t *)result.data)[limit], limit);
    heap_free(cx->heap);
    return usage;
}

static void a_long_loop_neither_grows_nor_copies_its_state(void **state)
{
    (void)state;
    Usage short_loop = usage_of_loop(10), long_loop = usage_of_loop(10000);
    assert_int_equal(long_loop.peak, short_loop.peak);
    assert_int_equal(long_loop.large_allocations, short_loop.large_allocations);
}

static Status stop_at_third_update(void *user, const Op *op, const Array *operands, const Array *results)
{
    int *updates = user;
    if (op->kind != OP_DYNAMIC_UPDATE_SLICE)
        return STATUS_OK;
    ++*updates;
    assert_int_equal(((const int32_t *)operands[0].data)[*updates], 7);
    assert_int_equal(((const int32_t *)results[0].data)[*updates], *updates);
    return *updates == 3 ? STATUS_ERROR : STATUS_OK;
}

static void an_observer_sees_intact_operands_and_can_stop_the_run(void **state)
{
    int updates = 0;
    Array result;
    assert_int_equal(run_loop(*state, 10, &(EvalOptions){stop_at_third_update, &updates}, &result), STATUS_ERROR);
    assert_int_equal(updates, 3);
}

static void one_op_takes_its_captures_after_its_operands(void **state)
{
    Context *cx = *state;
    const Op *loop = op_body(parse_loop(cx), 0)->last->previous;
    const Type *scalar = op_operand(loop, 0)->type, *vector = op_operand(loop, 1)->type;
    int32_t *elements = NEW_ARRAY(cx->arena, int32_t, 20000);
    Array inputs[] = {{scalar, &(int32_t){0}}, {vector, elements}, {scalar, &(int32_t){10}}, {scalar, &(int32_t){4}}};
    Array results[2];
    assert_int_equal(eval_op(cx, cx->arena, loop, inputs, results), STATUS_OK);
    assert_int_equal(*(const int32_t *)results[0].data, 12);
    assert_int_equal(((const int32_t *)results[1].data)[9], 12);
    assert_int_equal(elements[9], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_loop_neither_grows_nor_copies_its_state),
        CONTEXT_TEST(an_observer_sees_intact_operands_and_can_stop_the_run),
        CONTEXT_TEST(one_op_takes_its_captures_after_its_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
