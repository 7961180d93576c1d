/* TensorFlow's converter writes an entry of a list as concatenation(list[:i], entry, list[i + 1:]). The slices' sizes
 * vary from trip to trip and the copies are wasted, so that becomes an update in place. */

#include "pass/tflite/lowerings.h"

static bool joins_first_axis(const Op *op, int parts)
{
    return op && op->kind == OP_TFL_CONCATENATION && op->operands.count == parts && op_integer(op, "axis", 0) == 0;
}

/* The op that makes the first element of the vector [i, rest, rest, ...] from the scalar i, or NULL. */
static Op *leading_entry(const Value *vector, int64_t rest)
{
    if (joins_first_axis(vector->op, 2) && known_to_be(op_operand(vector->op, 1), rest))
        vector = op_operand(vector->op, 0);
    Op *op = vector->op;
    bool lifts = op && (op->kind == OP_TFL_RESHAPE || op->kind == OP_TFL_EXPAND_DIMS);
    return lifts && value_rank(op_operand(op, 0)) == 0 ? op : NULL;
}

static bool is_successor(const Value *next, const Value *index)
{
    const Op *sum = defined_by(next, OP_TFL_ADD);
    return sum && op_operand(sum, 0) == index && known_to_be(op_operand(sum, 1), 1);
}

static Value *update_in_place(Rewriter *rewriter, Op *op)
{
    enum { LIST, BEGIN, SIZE };
    if (!joins_first_axis(op, 3) || is_activated(op))
        return NULL;
    const Op *before = defined_by(op_operand(op, 0), OP_TFL_SLICE),
             *after = defined_by(op_operand(op, 2), OP_TFL_SLICE);
    Value *entry = op_operand(op, 1);
    if (!before || !after || op_operand(before, LIST) != op_operand(after, LIST) ||
        !known_to_be(op_operand(before, BEGIN), 0) || !known_to_be(op_operand(after, SIZE), -1))
        return NULL;
    Value *list = op_operand(before, LIST), *resume = op_operand(after, BEGIN);
    const Op *index = leading_entry(op_operand(before, SIZE), -1), *next = leading_entry(resume, 0);
    if (!index || !next || !is_successor(op_operand(next, 0), op_operand(index, 0)) ||
        is_activated(op_operand(next, 0)->op) || value_rank(entry) == 0 || value_shape(entry).at[0] != 1 ||
        entry->type->element != list->type->element || op_result(op)->type->element != list->type->element)
        return NULL;

    Builder *builder = &rewriter->builder;
    Value *start = op_result(index);
    if (resume->op != next)
        start = build_value(builder, OP_TFL_CONCATENATION, VALUES(start, op_operand(resume->op, 1)), resume->type,
                            resume->op->attributes);
    return build_value(builder, OP_TFL_DYNAMIC_UPDATE_SLICE, VALUES(list, entry, start), op_result(op)->type, NULL);
}

Status update_lists_in_place(Context *cx, Op *module)
{
    static const Pattern pattern = {OP_TFL_CONCATENATION, update_in_place};
    return lower_with_patterns(cx, module, &pattern, 1);
}
