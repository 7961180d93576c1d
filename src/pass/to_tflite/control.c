/* Loops and branches, whose regions become functions, as subgraphs are in a file. */
#include "pass/general/outline.h"
#include "pass/to_tflite/legalize.h"

/* A binary search among the branches from `first` to before `end`, of which there are at least two. */
static Values build_choice(Builder *builder, Op *op, Value *index, int first, int end)
{
    int middle = (first + end) / 2;
    Value *is_early = less(term(builder, index), number(middle)).value;
    Op *choice = build_op(builder, OP_IF, VALUES(is_early), values_types(builder->scratch, op->results), NULL, 2);
    for (int side = 0; side < 2; side++) {
        int from = side ? middle : first, to = side ? end : middle;
        if (to - from == 1) {
            region_move(&op->regions[from], &choice->regions[side]);
            continue;
        }
        Builder inside = builder_at_end(builder, build_block(builder, choice, side, NO_TYPES));
        build_return(&inside, build_choice(&inside, op, index, from, to));
    }
    return choice->results;
}

bool expand_case(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Term index = operand_of(builder, op, 0);
    if (op->region_count == 1) {
        rewriter_replace(rewriter, op, build_moved(builder, op_body(op, 0)));
        return true;
    }
    /* JAX's conditional is a case on a boolean, which is not negative. */
    const Op *conversion = defined_by(index.value, OP_CONVERT);
    Range range;
    if (!(conversion && type_is_bool(op_operand(conversion, 0)->type)) &&
        !(integer_range(index.value, &range) && range.low >= 0))
        index = choose(is_negative(index), number(op->region_count), index);
    rewriter_replace(rewriter, op, build_choice(builder, op, index.value, 0, op->region_count));
    return true;
}

/* LiteRT lends each result of a subgraph its own place outside, and moves a loop's results into its arguments one by
 * one. So a value that is returned twice, or that is only handed on to another place, must be copied. A
 * reshaped constant would not do: LiteRT frees its memory twice. */
static void copy_shared_results(Builder *builder, Op *ending)
{
    Map returned = {0};
    for (int i = 0; i < ending->operands.count; i++) {
        Value *x = op_operand(ending, i);
        bool is_own = x->op ? x->op->block == ending->block && !map_get(&returned, x)
                            : x->block == ending->block && x->index == i;
        map_put(builder->scratch, &returned, x, x);
        if (!is_own && value_constant(x))
            op_set_operand(
                ending, i,
                op_result(builder_insert(builder, op_clone(builder->cx, x->op, builder->scratch, &(Map){0}))));
        else if (!is_own)
            op_set_operand(ending, i,
                           build_tfl(builder, OP_TFL_RESHAPE, VALUES(x, build_indices(builder, value_shape(x))),
                                     value_shape(x), NULL));
    }
}

static bool translate_flow(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Op *twin = build_op(builder, op->kind == OP_WHILE ? OP_TFL_WHILE : OP_TFL_IF, op->operands,
                        values_types(builder->scratch, op->results), NULL, 2);
    for (int i = 0; i < 2; i++) {
        region_move(&op->regions[i], &twin->regions[i]);
        Op *ending = op_body(twin, i)->last;
        Builder inside = *builder;
        builder_move_before(&inside, ending);
        copy_shared_results(&inside, ending);
        build_op(&inside, OP_TFL_YIELD, ending->operands, NO_TYPES, NULL, 0);
        op_erase(ending);
    }
    rewriter_replace(rewriter, op, twin->results);
    return true;
}

static bool is_literal(const Op *op)
{
    if (op && op->kind == OP_TFL_DEQUANTIZE)
        op = op_operand(op, 0)->op;
    return op && (op->traits & TRAIT_CONSTANT || op->kind == OP_TFL_NO_VALUE);
}

/* A subgraph must hold its own weights for LiteRT to know that they are constant. */
static Status copy_literals_in(void *cx, Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        Op *source = op_operand(op, i)->op;
        if (!is_literal(source) || source->block == op->block)
            continue;
        Op *copy = op_clone(cx, source, ((Context *)cx)->arena, &(Map){0});
        op_insert(copy, op->block, op);
        op_set_operand(op, i, op_result(copy));
        copy_literals_in(cx, copy);
    }
    return STATUS_OK;
}

Status translate_control_flow(Context *cx, Op *function)
{

    static const Pattern patterns[] = {{OP_WHILE, .rewrite = translate_flow}, {OP_IF, .rewrite = translate_flow}};
    TRY(apply_patterns(cx, function, patterns, COUNT_OF(patterns), NULL));
    return op_walk(function, copy_literals_in, cx);
}

static bool is_branch(const Op *op)
{
    return op->kind == OP_TFL_IF;
}

static bool is_loop(const Op *op)
{
    return op->kind == OP_TFL_WHILE;
}

/* Outlining has made the loop carry its captures. The regions take them from there, as those of a file's loop do. */
static Status pass_captures_in(Editor *editor)
{
    OpList loops = ops_matching(editor->scratch, editor->module, is_loop);
    for (int i = 0; i < 2 * loops.count; i++) {
        const Op *loop = loops.at[i / 2];
        Block *block = op_body(loop, i % 2);
        for (int j = block->arguments.count; j < loop->operands.count; j++)
            op_set_operand(block->first, j, block_add_argument(editor->cx, block, op_operand(loop, j)->type, NULL));
    }
    return STATUS_OK;
}

static Status outline_branches(Editor *editor)
{
    OpList branches = ops_matching(editor->scratch, editor->module, is_branch);
    for (int i = 0; i < branches.count; i++) {
        Op *op = branches.at[i];
        if (sole_call(op_body(op, 0)) && sole_call(op_body(op, 1)))
            continue;
        Values captures = outlining_arguments(editor, op, NO_VALUES);
        Builder builder = builder_before(editor, op);
        for (int side = 0; side < 2; side++) {
            Op *function =
                outline_region(editor, &op->regions[side], side ? "tfl.if_else" : "tfl.if_then", captures, NO_VALUES);
            Builder inside = builder_at_end(&builder, build_block(&builder, op, side, NO_TYPES));
            build_op(&inside, OP_TFL_YIELD, build_call(&inside, function, captures)->results, NO_TYPES, NULL, 0);
        }
    }
    return STATUS_OK;
}

Status outline_control_flow(Context *cx, Op *module)
{
    TRY(edit_module(cx, module, "", outline_branches));
    TRY(outline_tflite_loops(cx, module, ""));
    return edit_module(cx, module, "", pass_captures_in);
}
