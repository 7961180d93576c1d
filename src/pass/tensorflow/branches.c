/* Makes IfRegion and WhileRegion of cf's branches. Three rules each remove blocks, until one is left: two blocks in a
 * row merge, two ways that meet become a branch, and a way that leads straight back becomes a loop. */
#include "pass/tensorflow/build.h"

/* A loop copies the ops before its test, so nesting doubles them. */
enum { MOST_COPIED_OPS = 1 << 20, MOST_BLOCKS = 1 << 12 };

typedef struct {
    const Editor *editor;
    Region *region;
    Map entrances; /* from a block to how many edges lead to it, an int */
    int copied;
} Reducer;

/* One way out of a block. */
typedef struct {
    Values operands; /* of the edge */
    Block *own;      /* the block that it enters, if nothing else does and that has one way on; else NULL */
    Block *target;   /* where it then leads; NULL for a return */
} Way;

/* Also drops the blocks that cannot be reached, among them those that were emptied. */
static void count_entrances(Reducer *reducer, Arena *arena)
{
    VECTOR(Block *) reached = {0};
    reducer->entrances = (Map){0};
    PUSH(arena, reached, reducer->region->first);
    for (int i = 0; i < reached.count; i++)
        for (int j = 0; j < reached.at[i]->last->successor_count; j++) {
            Block *successor = reached.at[i]->last->successors[j];
            int *count = map_get(&reducer->entrances, successor);
            if (!count) {
                map_put(arena, &reducer->entrances, successor, count = NEW(arena, int));
                PUSH(arena, reached, successor);
            }
            ++*count;
        }
    for (Block *block = reducer->region->first->next; block; block = block->next)
        if (!map_get(&reducer->entrances, block))
            FOR_EACH_OP (op, block)
                op_erase(op);
    *reducer->region = (Region){reducer->region->owner};
    for (int i = 0; i < reached.count; i++) {
        reached.at[i]->next = NULL;
        region_append(reducer->region, reached.at[i]);
    }
}

static bool has_one_entrance(const Reducer *reducer, const Block *block)
{
    return *(int *)map_get(&reducer->entrances, block) == 1;
}

static Way way_of(const Reducer *reducer, const Op *fork, int index)
{
    Block *next = fork->successors[index];
    int first = 1 + (index ? fork->successors[0]->arguments.count : 0);
    Way way = {values_range(fork->operands, first, next->arguments.count), NULL, next};
    if (has_one_entrance(reducer, next) && (next->last->kind == OP_CF_BRANCH || next->last->kind == OP_FUNC_RETURN))
        return (Way){way.operands, next, next->last->kind == OP_CF_BRANCH ? next->last->successors[0] : NULL};
    return way;
}

static void bind_arguments(const Block *block, Values values)
{
    for (int i = 0; i < values.count; i++)
        value_replace_uses(block->arguments.at[i], values.at[i]);
}

/* Moves the way's ops to the builder's place, and returns what it passes to its target. */
static Values follow(Builder *builder, Way way)
{
    if (!way.own)
        return way.operands;
    bind_arguments(way.own, way.operands);
    return build_moved(builder, way.own);
}

static void end_with_jump(Builder *builder, Op *fork, Block *target, Values operands)
{
    Op *jump = build_op(builder, target ? OP_CF_BRANCH : OP_FUNC_RETURN, operands, NO_TYPES, NULL, 0);
    jump->successors = target ? arena_copy(builder->cx->arena, &target, sizeof(Block *)) : NULL;
    jump->successor_count = target != NULL;
    op_erase(fork);
}

/* In the walk, a scalar is a tensor of rank 0. */
static Value *as_tensor(Builder *builder, Value *condition)
{
    return tf_value(builder, OP_TF_TO_BOOL, VALUES(condition), type_scalar(builder->cx, condition->type));
}

static void make_branch(const Reducer *reducer, Op *fork, const Way ways[2])
{
    Builder builder = builder_before(reducer->editor, fork);
    Values like = ways[0].target ? ways[0].target->arguments : ways[0].own->last->operands;
    Op *branch = build_op(&builder, OP_TF_IF_REGION, VALUES(as_tensor(&builder, op_operand(fork, 0))),
                          values_types(builder.scratch, like), NULL, 2);
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_at_end(&builder, build_block(&builder, branch, i, NO_TYPES));
        build_op(&arm, OP_TF_YIELD, follow(&arm, ways[i]), NO_TYPES, NULL, 0);
    }
    end_with_jump(&builder, fork, ways[0].target, branch->results);
}

static bool is_used_later(const Value *value, const Block *head)
{
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        while (user->block->region != head->region)
            user = op_parent(user);
        if (user->block != head || user == head->last)
            return true;
    }
    return false;
}

static Values values_used_later(Arena *arena, const Block *head)
{
    VECTOR(Value *) values = {0};
    for (const Op *op = NULL; op != head->last; op = op ? op->next : head->first) {
        Values defined = op ? op->results : head->arguments;
        for (int i = 0; i < defined.count; i++)
            if (is_used_later(defined.at[i], head))
                PUSH(arena, values, defined.at[i]);
    }
    return (Values){values.at, values.count};
}

static Status count_op(void *count, Op *op)
{
    (void)op;
    ++*(int *)count;
    return STATUS_OK;
}

/* The head stays before the loop, and a copy of it ends each trip. The loop carries what the head hands on. */
static void make_loop(Reducer *reducer, Op *fork, int back)
{
    Block *head = fork->block;
    Builder builder = builder_before(reducer->editor, fork);
    Values carried = values_used_later(builder.scratch, head);
    Types types = values_types(builder.scratch, carried);
    Op *loop = build_op(&builder, OP_TF_WHILE_REGION, NO_VALUES, types, NULL, 2);
    Builder test = builder_at_end(&builder, build_block(&builder, loop, 0, types));
    Builder body = builder_at_end(&builder, build_block(&builder, loop, 1, types));
    Value *condition = op_operand(fork, 0);
    Op *yield = build_op(&body, OP_TF_YIELD, follow(&body, way_of(reducer, fork, back)), NO_TYPES, NULL, 0);
    for (int i = 0; i < carried.count; i++) {
        condition = condition == carried.at[i] ? test.block->arguments.at[i] : condition;
        FOR_EACH_USE (use, carried.at[i]) {
            const Op *user = use->user;
            while (user->block->region != head->region)
                user = op_parent(user);
            if (user == loop || user == fork || user->block != head)
                op_set_operand(use->user, use->index, user == loop ? body.block->arguments.at[i] : loop->results.at[i]);
        }
    }
    Map copies = {0};
    for (int i = 0; i < head->arguments.count; i++)
        map_put(builder.scratch, &copies, head->arguments.at[i], op_operand(yield, i));
    for (const Op *op = head->first; op != loop; op = op->next)
        op_insert(op_clone(builder.cx, op, builder.scratch, &copies), body.block, yield);
    op_walk(loop, count_op, &reducer->copied);
    op_set_operands(builder.cx, loop, carried);
    for (int i = 0; i < carried.count; i++)
        carried.at[i] = map_get(&copies, carried.at[i]);
    op_set_operands(builder.cx, yield, carried);
    condition = as_tensor(&test, condition);
    if (back)
        condition = tf_value(&test, OP_TF_LOGICAL_NOT, VALUES(condition), condition->type);
    build_op(&test, OP_TF_YIELD, VALUES(condition), NO_TYPES, NULL, 0);
    end_with_jump(&builder, fork, fork->successors[!back], way_of(reducer, fork, !back).operands);
}

static bool reduce_block(Reducer *reducer, Block *block)
{
    Op *end = block->last;
    if (end->kind == OP_CF_BRANCH && has_one_entrance(reducer, end->successors[0])) {
        bind_arguments(end->successors[0], end->operands);
        FOR_EACH_OP (op, end->successors[0])
            op_insert(op, block, NULL);
        op_erase(end);
        return true;
    }
    if (end->kind != OP_CF_CONDITIONAL_BRANCH)
        return false;
    Way ways[] = {way_of(reducer, end, 0), way_of(reducer, end, 1)};
    if (ways[0].target == ways[1].target)
        make_branch(reducer, end, ways);
    else if (ways[0].target == block || ways[1].target == block)
        make_loop(reducer, end, ways[1].target == block);
    return block->last != end;
}

static Status structure_function(void *editor, Op *function)
{
    Context *cx = ((Editor *)editor)->cx;
    if (function->kind != OP_FUNC || !op_body(function, 0) || !op_body(function, 0)->next)
        return STATUS_OK;
    Reducer reducer = {editor, &function->regions[0]};
    int steps = 0;
    for (Block *reduced = reducer.region->first; reduced;) {
        if (++steps > MOST_BLOCKS || reducer.copied > MOST_COPIED_OPS)
            return op_error(cx, function, "has too many blocks, or loops that nest too deeply");
        Arena *arena = arena_new(cx->heap);
        count_entrances(&reducer, arena);
        for (reduced = reducer.region->first; reduced && !reduce_block(&reducer, reduced);)
            reduced = reduced->next;
        arena_free(arena);
    }
    if (has_plain_body(function))
        return STATUS_OK;
    return op_error(cx, op_body(function, 0)->last,
                    "leads to blocks that do not nest as branches and loops with one exit, which is not supported");
}

Status structure_branches(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, structure_function);
}
