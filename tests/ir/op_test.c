/* Use lists, cloning and the rewriter. */
#include "dialect/stablehlo/build.h"
#include "fixture/fixture.h"
#include "ir/rewriter.h"
#include "ir/verify.h"

/* The body of a function from one scalar to another. */
static Builder begin_function(Context *cx, Value **argument)
{
    Types scalar = TYPES(type_tensor(cx, NO_DIMS, type_float(cx, FLOAT_F32)));
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "f")},
                                        {"function_type", attribute_type(cx, type_function(cx, scalar, scalar))}));
    Builder builder = {cx, cx->arena};
    Op *function = op_create(cx, &(OpState){OP_FUNC, .attributes = attributes, .region_count = 1});
    builder.block = build_block(&builder, function, 0, scalar);
    *argument = builder.block->arguments.at[0];
    return builder;
}

static Op *end_function(Builder *builder, Value *result)
{
    build_op(builder, OP_FUNC_RETURN, VALUES(result), NO_TYPES, NULL, 0);
    return builder->block->region->owner;
}

static int count_uses(const Value *value)
{
    int count = 0;
    FOR_EACH_USE (use, value) {
        assert_ptr_equal(op_operand(use->user, use->index), value);
        count++;
    }
    return count;
}

static void use_lists_follow_every_change(void **state)
{
    Value *x;
    Builder builder = begin_function(*state, &x);
    Value *negated = build_unary(&builder, OP_NEGATE, x), *sum = build_binary(&builder, OP_ADD, negated, negated);
    assert_int_equal(count_uses(negated), 2);
    op_set_operand(sum->op, 0, x);
    assert_true(value_has_one_use(negated));
    value_replace_uses(negated, x);
    assert_true(op_is_unused(negated->op));
    assert_int_equal(count_uses(x), 3);
    op_erase(negated->op);
    assert_ptr_equal(builder.block->first, sum->op);
    op_set_operands(*state, sum->op, VALUES(x));
    assert_int_equal(count_uses(x), 1);
}

static void a_clone_has_its_own_values_and_shares_captures(void **state)
{
    Context *cx = *state;
    Value *x;
    Builder builder = begin_function(cx, &x);
    Op *branch = build_op(&builder, OP_CASE, NO_VALUES, TYPES(x->type), NULL, 1);
    Builder inner = builder_at_end(&builder, build_block(&builder, branch, 0, NO_TYPES));
    build_return(&inner, VALUES(build_binary(&inner, OP_ADD, x, x)));

    Op *copy = op_clone(cx, branch, cx->arena, &(Map){0});
    Block *body = op_body(copy, 0);
    assert_ptr_not_equal(body->first, inner.block->first);
    assert_ptr_equal(op_operand(body->last, 0), op_result(body->first));
    Values captures = op_captures(cx->arena, copy);
    assert_int_equal(captures.count, 1);
    assert_ptr_equal(captures.at[0], x);
    assert_int_equal(count_uses(x), 4);
    op_erase(copy);
    assert_int_equal(count_uses(x), 2);
}

static void a_cloned_graph_may_use_before_it_defines(void **state)
{
    Context *cx = *state;
    Value *x;
    Builder builder = begin_function(cx, &x);
    Op *graph = op_create(cx, &(OpState){.name = "test.graph", .region_count = 1});
    Builder inner = builder_at_end(&builder, build_block(&builder, graph, 0, NO_TYPES));
    Value *first = build_unary(&inner, OP_NEGATE, x);
    op_set_operand(first->op, 0, build_unary(&inner, OP_NEGATE, first));

    Block *body = op_body(op_clone(cx, graph, cx->arena, &(Map){0}), 0);
    assert_ptr_equal(op_operand(body->first, 0), op_result(body->last));
    assert_ptr_equal(op_operand(body->last, 0), op_result(body->first));
}

static Value *cancel_negations(Rewriter *rewriter, Op *op)
{
    (void)rewriter;
    const Op *inner = defined_by(op_operand(op, 0), OP_NEGATE);
    return inner ? op_operand(inner, 0) : NULL;
}

static Value *expand_subtraction(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    return build_binary(builder, OP_ADD, op_operand(op, 0), build_unary(builder, OP_NEGATE, op_operand(op, 1)));
}

static void the_rewriter_revisits_new_ops_and_erases_dead_ones(void **state)
{
    Value *x;
    Builder builder = begin_function(*state, &x);
    Value *negated = x;
    for (int i = 0; i < 1001; i++)
        negated = build_unary(&builder, OP_NEGATE, negated);
    Op *function = end_function(&builder, build_binary(&builder, OP_SUBTRACT, x, negated));

    const Pattern patterns[] = {{OP_NEGATE, cancel_negations}, {OP_SUBTRACT, expand_subtraction}};
    assert_int_equal(apply_patterns(*state, function, patterns, COUNT_OF(patterns), NULL), STATUS_OK);
    assert_int_equal(verify(*state, function), STATUS_OK);
    assert_int_equal(builder.block->first->kind, OP_ADD);
    assert_ptr_equal(builder.block->first->next, builder.block->last);
    assert_int_equal(count_uses(x), 2);
}

static bool refuse(Rewriter *rewriter, Op *op)
{
    rewriter->status = op_error(rewriter->builder.cx, op, "is refused");
    return false;
}

static void a_failing_pattern_ends_the_run(void **state)
{
    Context *cx = *state;
    Value *x;
    Builder builder = begin_function(cx, &x);
    Op *function = end_function(&builder, build_unary(&builder, OP_ABS, x));
    assert_int_equal(apply_patterns(cx, function, &(Pattern){ANY_OP, .rewrite = refuse}, 1, NULL), STATUS_ERROR);
    assert_int_equal(cx->diagnostics.count, 1);
    assert_string_equal(cx->diagnostics.at[0].message, "'stablehlo.abs' is refused");
}

static void the_verifier_finds_a_use_of_an_erased_op(void **state)
{
    Value *x;
    Builder builder = begin_function(*state, &x);
    Value *negated = build_unary(&builder, OP_NEGATE, x);
    Op *function = end_function(&builder, negated);
    op_erase(negated->op);
    assert_int_equal(verify(*state, function), STATUS_ERROR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(use_lists_follow_every_change),
                                       CONTEXT_TEST(a_clone_has_its_own_values_and_shares_captures),
                                       CONTEXT_TEST(a_cloned_graph_may_use_before_it_defines),
                                       CONTEXT_TEST(the_rewriter_revisits_new_ops_and_erases_dead_ones),
                                       CONTEXT_TEST(a_failing_pattern_ends_the_run),
                                       CONTEXT_TEST(the_verifier_finds_a_use_of_an_erased_op)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
