/* Copying ops and regions. */
#include "ir/op.h"

static void *mapped(const Map *mapping, void *original)
{
    void *replacement = map_get(mapping, original);
    return replacement ? replacement : original;
}

static void remap_operands(Op *op, const Map *mapping)
{
    for (int i = 0; i < op->operands.count; i++)
        op_set_operand(op, i, mapped(mapping, op_operand(op, i)));
}

static Status remap_late(void *mapping, Op *op)
{
    remap_operands(op, mapping);
    return STATUS_OK;
}

/* Appends copies of the blocks of `from` to `to`. */
static void region_clone(Context *cx, const Region *from, Region *to, Arena *scratch, Map *mapping)
{
    FOR_EACH_BLOCK (block, from) {
        Block *copy = block_new(cx, to);
        map_put(scratch, mapping, block, copy);
        for (int i = 0; i < block->arguments.count; i++) {
            const Value *argument = block->arguments.at[i];
            map_put(scratch, mapping, argument, block_add_argument(cx, copy, argument->type, argument->loc));
        }
    }
    FOR_EACH_BLOCK (block, from)
        FOR_EACH_OP (op, block)
            op_insert(op_clone(cx, op, scratch, mapping), map_get(mapping, block), NULL);

    /* Among several blocks, and in the graph of an op that we do not know, a use may come before its definition. */
    if (from->first == from->last && from->owner->kind != 0)
        return;
    FOR_EACH_BLOCK (block, from)
        FOR_EACH_OP (op, (Block *)map_get(mapping, block)) {
            remap_operands(op, mapping);
            op_walk(op, remap_late, mapping);
        }
}

Op *op_clone(Context *cx, const Op *op, Arena *scratch, Map *mapping)
{
    Op *copy = op_create(cx, &(OpState){op->kind, op->name, op->loc, op->operands, values_types(scratch, op->results),
                                        op->attributes, op->region_count});
    copy->position = op->position;
    copy->properties = op->properties;
    remap_operands(copy, mapping);
    copy->successor_count = op->successor_count;
    copy->successors = NEW_ARRAY(cx->arena, Block *, op->successor_count);
    for (int i = 0; i < op->successor_count; i++)
        copy->successors[i] = mapped(mapping, op->successors[i]);
    for (int i = 0; i < op->results.count; i++)
        map_put(scratch, mapping, op->results.at[i], copy->results.at[i]);
    for (int i = 0; i < op->region_count; i++)
        region_clone(cx, &op->regions[i], &copy->regions[i], scratch, mapping);
    return copy;
}
