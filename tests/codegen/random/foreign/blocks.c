/* Turns loops and branches into blocks that jump to each other. */
#include "codegen/random/foreign/foreign.h"
#include "pass/tensorflow/lists.h"

static void set_successors(Generator *generator, Op *op, Block *first, Block *second)
{
    op->successors = arena_copy(generator->arena, (Block *[]){first, second}, 2 * sizeof(Block *));
    op->successor_count = second ? 2 : 1;
}

/* These two take the place of `last`. */
static void jump(Generator *generator, Op *last, Block *target)
{
    Builder builder = building_before(generator, last);
    set_successors(generator, build_op(&builder, OP_CF_BRANCH, last->operands, NO_TYPES, NULL, 0), target, NULL);
    op_erase(last);
}

static void branch(Generator *generator, Op *last, Block *on_true, Block *on_false, Values passed)
{
    Builder builder = building_before(generator, last);
    Value *flag = tf_value(&builder, OP_TENSOR_EXTRACT, last->operands, type_bool(generator->cx));
    Values operands = values_join(&builder, VALUES(flag), values_join(&builder, passed, passed));
    const Attribute *sizes =
        parsed(generator, "{operandSegmentSizes = array<i32: 1, %d, %d>}", passed.count, passed.count);
    set_successors(generator, build_op(&builder, OP_CF_CONDITIONAL_BRANCH, operands, NO_TYPES, sizes, 0), on_true,
                   on_false);
    op_erase(last);
}

static void split_at(Generator *generator, Op *op)
{
    Region *region = op->block->region;
    Block *first = op_body(op, 0), *second = op_body(op, 1);
    region_move(&op->regions[0], region);
    region_move(&op->regions[1], region);
    Block *rest = block_new(generator->cx, region);
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], block_add_argument(generator->cx, rest, op->results.at[i]->type, NULL));
    while (op->next)
        op_insert(op->next, rest, NULL);
    if (op->kind == OP_TF_WHILE_REGION) {
        branch(generator, first->last, second, rest, first->arguments);
        jump(generator, second->last, first);
        jump(generator, op, first);
    } else {
        jump(generator, first->last, rest);
        jump(generator, second->last, rest);
        branch(generator, op, first, second, NO_VALUES);
    }
}

/* A list may grow only in a loop whose trips can be counted, which those of blocks cannot. */
static bool can_split(const Op *op)
{
    return op->kind == OP_TF_IF_REGION || (op->kind == OP_TF_WHILE_REGION && !op_holds(op, list_may_grow));
}

void turn_into_blocks(Generator *generator, Op *function)
{
    FOR_EACH_BLOCK (block, &function->regions[0]) {
        Op *op = block->first;
        while (op && (!can_split(op) || one_in(generator, 4)))
            op = op->next;
        if (op)
            split_at(generator, op);
    }
}
