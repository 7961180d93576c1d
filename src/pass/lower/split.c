#include "pass/lower/split.h"

static bool applies_to_any(const Splitting *splitting, Types types)
{
    for (int i = 0; i < types.count; i++)
        if (splitting->applies(types.at[i]))
            return true;
    return false;
}

static Types parts_of(Builder *builder, const Splitting *splitting, const Type **type)
{
    return splitting->applies(*type) ? splitting->part_types(builder, *type) : (Types){type, 1};
}

static Types split_types(Builder *builder, const Splitting *splitting, Types types)
{
    VECTOR(const Type *) all = {0};
    for (int i = 0; i < types.count; i++) {
        Types parts = parts_of(builder, splitting, &types.at[i]);
        for (int j = 0; j < parts.count; j++)
            PUSH(builder->scratch, all, parts.at[j]);
    }
    return (Types){all.at, all.count};
}

static Values split_values(Builder *builder, const Splitting *splitting, Values values)
{
    VECTOR(Value *) all = {0};
    for (int i = 0; i < values.count; i++) {
        Value *value = values.at[i];
        Values parts =
            splitting->applies(value->type) ? splitting->take_apart(builder, value) : values_range(values, i, 1);
        for (int j = 0; j < parts.count; j++)
            PUSH(builder->scratch, all, parts.at[j]);
    }
    return (Values){all.at, all.count};
}

/* Makes the users of `wholes` use `parts`, put together again. */
static void replace_by_parts(Rewriter *rewriter, Builder *builder, const Splitting *splitting, Values wholes,
                             Values parts)
{
    for (int i = 0, next = 0; i < wholes.count; i++) {
        Value *whole = wholes.at[i];
        Values own = values_range(parts, next, parts_of(builder, splitting, &whole->type).count);
        next += own.count;
        rewriter_replace_uses(rewriter, whole,
                              splitting->applies(whole->type) ? splitting->put_together(builder, whole->type, own)
                                                              : own.at[0]);
    }
}

/* A comparator takes the two sides of each operand in turn. This lists all left sides, then all right sides. */
static Values by_side(Builder *builder, Values arguments)
{
    Values sorted = values_new(builder, arguments.count);
    for (int i = 0; i < arguments.count; i++)
        sorted.at[i % 2 * (arguments.count / 2) + i / 2] = arguments.at[i];
    return sorted;
}

static void split_block(Rewriter *rewriter, Block *block, const Splitting *splitting)
{
    Builder builder = builder_at_end(&rewriter->builder, block);
    bool compares = block->region->owner->kind == OP_SORT;
    Values wholes = compares ? by_side(&builder, block->arguments) : values_copy(&builder, block->arguments);
    Types types = split_types(&builder, splitting, values_types(builder.scratch, wholes));

    block->arguments.count = 0;
    for (int i = 0; i < types.count; i++)
        block_add_argument(builder.cx, block, types.at[compares ? i / 2 : i], builder.loc);
    builder.before = block->first;
    replace_by_parts(rewriter, &builder, splitting, wholes,
                     compares ? by_side(&builder, block->arguments) : block->arguments);

    Op *terminator = block->last;
    Values returned = terminator->operands;
    builder_move_before(&builder, terminator);
    build_successor(&builder, terminator, split_values(&builder, splitting, returned), NO_TYPES);
    rewriter_erase(rewriter, terminator);
}

/* The parts of a value start without attributes, so that no name is given twice. */
static void split_attribute_list(Builder *builder, Op *function, const char *name, const Splitting *splitting,
                                 Types types)
{
    const Attribute *list = op_attribute(function, name);
    if (!list || list->kind != ATTRIBUTE_LIST || list->count != types.count)
        return;
    VECTOR(const Attribute *) items = {0};
    for (int i = 0; i < types.count; i++)
        for (int left = parts_of(builder, splitting, &types.at[i]).count; left > 0; left--)
            PUSH(builder->scratch, items,
                 splitting->applies(types.at[i]) ? attribute_dictionary(builder->cx, NULL, 0) : list->items[i]);
    op_set_attribute(builder->cx, function, name, attribute_list(builder->cx, items.at, items.count));
}

static bool split_function(Rewriter *rewriter, Op *function, const Splitting *splitting)
{
    Builder *builder = &rewriter->builder;
    const Type *type = op_attribute(function, "function_type")->type;
    if (!applies_to_any(splitting, type->members) && !applies_to_any(splitting, type->results))
        return false;
    split_attribute_list(builder, function, "arg_attrs", splitting, type->members);
    split_attribute_list(builder, function, "res_attrs", splitting, type->results);
    type = type_function(builder->cx, split_types(builder, splitting, type->members),
                         split_types(builder, splitting, type->results));
    op_set_attribute(builder->cx, function, "function_type", attribute_type(builder->cx, type));
    if (op_body(function, 0))
        split_block(rewriter, op_body(function, 0), splitting);
    rewriter_changed(rewriter, function);
    return true;
}

bool split_signature(Rewriter *rewriter, Op *op, const Splitting *splitting)
{
    if (op->kind == OP_FUNC)
        return split_function(rewriter, op, splitting);
    Builder *builder = &rewriter->builder;
    Types results = values_types(builder->scratch, op->results);
    if (!applies_to_any(splitting, values_types(builder->scratch, op->operands)) && !applies_to_any(splitting, results))
        return false;

    Values operands = split_values(builder, splitting, op->operands);
    Op *successor = build_successor(builder, op, operands, split_types(builder, splitting, results));
    for (int i = 0; i < successor->region_count; i++)
        if (op_body(successor, i))
            split_block(rewriter, op_body(successor, i), splitting);
    replace_by_parts(rewriter, builder, splitting, op->results, successor->results);
    rewriter_erase(rewriter, op);
    return true;
}
