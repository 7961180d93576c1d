/* Bounds on integers, and what follows from them: index arithmetic is mostly checks that cannot fail. */
#include <string.h>

#include "ir/element.h"
#include "pass/general/rules.h"

/* A query visits at most two to this power ops. */
enum { RANGE_DEPTH = 6 };

static bool range_fits(const Type *type, Range range)
{
    return integer_wrap(type, range.low) == range.low && integer_wrap(type, range.high) == range.high &&
           (range.low >= 0 || !type_is_unsigned(type));
}

static bool type_range(const Type *type, Range *range)
{
    int bits = type->element->bits - !type_is_unsigned(type);
    if (bits > 63)
        return false;
    range->high = (int64_t)(((uint64_t)1 << bits) - 1);
    range->low = type_is_unsigned(type) ? 0 : -range->high - 1;
    return true;
}

static bool counter_range(const Value *argument, Range *range)
{
    const Op *loop = argument->block->region->owner;
    Counter counter;
    if (loop->kind != OP_WHILE || argument->block != op_body(loop, 1) || !loop_counter(loop, argument->index, &counter))
        return false;
    int64_t trips = loop_trip_count(loop), last;
    if (trips < 1 || __builtin_mul_overflow(trips - 1, counter.step, &last) ||
        __builtin_add_overflow(last, counter.start, &last))
        return false;
    *range = (Range){min64(counter.start, last), max64(counter.start, last)};
    return true;
}

/* As if integers did not wrap round. */
static bool binary_range(int kind, Range a, Range b, Range *range)
{
    bool natural = a.low >= 0 && b.low >= 0;
    switch (kind) {
    case OP_ADD:
        return !__builtin_add_overflow(a.low, b.low, &range->low) &&
               !__builtin_add_overflow(a.high, b.high, &range->high);
    case OP_SUBTRACT:
        return !__builtin_sub_overflow(a.low, b.high, &range->low) &&
               !__builtin_sub_overflow(a.high, b.low, &range->high);
    case OP_MULTIPLY:
        return natural && !__builtin_mul_overflow(a.low, b.low, &range->low) &&
               !__builtin_mul_overflow(a.high, b.high, &range->high);
    case OP_MAXIMUM: *range = (Range){max64(a.low, b.low), max64(a.high, b.high)}; return true;
    case OP_MINIMUM: *range = (Range){min64(a.low, b.low), min64(a.high, b.high)}; return true;
    case OP_AND: *range = (Range){0, b.high}; return b.low >= 0;
    case OP_REMAINDER: *range = (Range){0, max64(b.high, 1) - 1}; return natural && b.low > 0;
    case OP_DIVIDE: *range = (Range){0, a.high / max64(b.low, 1)}; return natural && b.low > 0;
    case OP_SHIFT_RIGHT_LOGICAL: *range = (Range){0, a.high >> clamp64(b.low, 0, 63)}; return natural;
    default: return false;
    }
}

static bool find_range(const Value *value, int depth, Range *range);

static bool op_range(const Op *op, int depth, Range *range)
{
    Range a, b;
    if (op->kind == OP_IOTA) {
        *range = (Range){0, max64(value_shape(op_result(op)).at[op_integer(op, "iota_dimension", 0)] - 1, 0)};
        return true;
    }
    if (op_is_view(op) || op->kind == OP_CONVERT || op->kind == OP_DYNAMIC_SLICE)
        return find_range(op_operand(op, 0), depth, range);
    if (op->kind == OP_CLAMP) {
        if (!find_range(op_operand(op, 0), 0, &a) || !find_range(op_operand(op, 2), 0, &b))
            return false;
        *range = (Range){min64(a.low, b.low), b.high};
        return true;
    }
    return op->traits & TRAIT_ELEMENTWISE && op->operands.count == 2 && op->kind != OP_COMPARE &&
           !type_is_bool(op_result(op)->type) && find_range(op_operand(op, 0), depth, &a) &&
           find_range(op_operand(op, 1), depth, &b) && binary_range(op->kind, a, b, range);
}

static bool find_range(const Value *value, int depth, Range *range)
{
    if (!type_is_plain(value->type) || !(type_is_integer(value->type) || type_is_bool(value->type)))
        return false;
    if (known_integer(value, &range->low)) {
        range->high = range->low;
        return true;
    }
    bool found = value->op ? depth > 0 && op_range(value->op, depth - 1, range) : counter_range(value, range);
    return (found && range_fits(value->type, *range)) || type_range(value->type, range);
}

bool integer_range(const Value *value, Range *range)
{
    return find_range(value, RANGE_DEPTH, range);
}

static Value *decide_compare(Builder *builder, Op *op)
{
    Range a, b;
    if (!integer_range(op_operand(op, 0), &a) || !integer_range(op_operand(op, 1), &b))
        return NULL;
    const char *direction = op_string(op, "comparison_direction");
    bool differs = strcmp(direction, "NE") == 0, distinct = op_operand(op, 0) != op_operand(op, 1);
    const struct {
        bool possible, answer;
    } orders[] = {
        {distinct && a.low < b.high, direction[0] == 'L' || differs},
        {a.low <= b.high && b.low <= a.high, strchr(direction, 'E') && !differs},
        {distinct && a.high > b.low, direction[0] == 'G' || differs},
    };
    bool can_be[2] = {false, false};
    for (int i = 0; i < COUNT_OF(orders); i++)
        can_be[orders[i].answer] |= orders[i].possible;
    return can_be[0] && can_be[1] ? NULL : build_splat_integer(builder, op_result(op)->type, can_be[1]);
}

static bool never_above(const Value *low, const Value *high)
{
    Range a, b;
    return integer_range(low, &a) && integer_range(high, &b) && a.high <= b.low;
}

static Value *drop_idle_bound(Builder *builder, Op *op)
{
    (void)builder;
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    if (op->kind == OP_CLAMP)
        return never_above(x, y) && never_above(y, op_operand(op, 2)) ? y : NULL;
    return (op->kind == OP_MAXIMUM ? never_above(y, x) : never_above(x, y)) ? x : NULL;
}

static Value *zero_for_full_shift(Builder *builder, Op *op)
{
    Range range;
    bool zero = integer_range(op_result(op), &range) && range.low == 0 && range.high == 0;
    return zero ? build_splat_integer(builder, op_result(op)->type, 0) : NULL;
}

static Value *divide_by_shifting(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    int64_t divisor;
    Range range;
    if (!known_integer(op_operand(op, 1), &divisor) || divisor <= 0 || (divisor & (divisor - 1)) ||
        !(type_is_unsigned(x->type) || (integer_range(x, &range) && range.low >= 0)))
        return NULL;
    if (op->kind == OP_REMAINDER)
        return build_binary(builder, OP_AND, x, build_splat_integer(builder, x->type, divisor - 1));
    Value *shift = build_splat_integer(builder, x->type, __builtin_ctzll((uint64_t)divisor));
    return build_binary(builder, OP_SHIFT_RIGHT_LOGICAL, x, shift);
}

/* Sums and products of iotas and splats, which are as easily made in a narrower type. */
static bool is_index_polynomial(const Value *value, const Type *narrow, int depth)
{
    const Op *op = value->op;
    Range range;
    if (known_integer(value, &range.low))
        return true;
    if (!op || depth == 0 || !op_is_plain(op))
        return false;
    if (op->kind == OP_IOTA)
        return op_range(op, 0, &range) && range_fits(narrow, range) && range_fits(value->type, range);
    return (op->kind == OP_ADD || op->kind == OP_MULTIPLY) && value_has_one_use(value) &&
           is_index_polynomial(op_operand(op, 0), narrow, depth - 1) &&
           is_index_polynomial(op_operand(op, 1), narrow, depth - 1);
}

static Value *build_narrowed(Builder *builder, const Value *value, const Type *narrow)
{
    int64_t integer;
    if (known_integer(value, &integer))
        return build_splat_integer(builder, narrow, integer);
    if (value->op->kind == OP_IOTA)
        return build_iota(builder, narrow, op_integer(value->op, "iota_dimension", 0));
    Value *x = build_narrowed(builder, op_operand(value->op, 0), narrow);
    return build_binary(builder, value->op->kind, x, build_narrowed(builder, op_operand(value->op, 1), narrow));
}

/* Random number generators count in 64 bits and use the low half. */
static Value *narrow_index_arithmetic(Builder *builder, Op *op)
{
    const Value *wide = op_operand(op, 0);
    const Type *narrow = op_result(op)->type;
    if (!type_is_integer(wide->type) || !type_is_integer(narrow) || narrow->element->bits > wide->type->element->bits ||
        known_splat(wide) || !is_index_polynomial(wide, narrow, 2 * RANGE_DEPTH))
        return NULL;
    return build_narrowed(builder, wide, narrow);
}

const Rule RANGE_RULES[] = {
    {OP_COMPARE, decide_compare},
    {OP_CLAMP, drop_idle_bound},
    {OP_MAXIMUM, drop_idle_bound},
    {OP_MINIMUM, drop_idle_bound},
    {OP_SHIFT_RIGHT_LOGICAL, zero_for_full_shift},
    {OP_DIVIDE, divide_by_shifting},
    {OP_REMAINDER, divide_by_shifting},
    {OP_CONVERT, narrow_index_arithmetic},
    {0},
};
