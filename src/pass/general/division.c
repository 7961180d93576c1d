/* NumPy's // and % round down, and JAX spells them as a division towards zero and a correction. By a power of two they
 * are a shift and a mask. */
#include <string.h>

#include "pass/general/rules.h"

/* x, if the value is `kind`(x, constant). */
static Value *applied_with(const Value *value, OpKind kind, int64_t constant)
{
    const Op *op = defined_by(value, (int)kind);
    int64_t found;
    return op && known_integer(op_operand(op, 1), &found) && found == constant ? op_operand(op, 0) : NULL;
}

static Value *compared_with(const Value *value, const char *direction, int64_t constant)
{
    Value *x = applied_with(value, OP_COMPARE, constant);
    return x && strcmp(op_string(value->op, "comparison_direction"), direction) == 0 ? x : NULL;
}

static Value *drop_boolean_comparison(Builder *builder, Op *op)
{
    (void)builder;
    return type_is_bool(op_operand(op, 0)->type) ? compared_with(op_result(op), "NE", 0) : NULL;
}

/* Whether the value says that x, or its remainder, is negative, given that the remainder is not zero. */
static bool says_negative(const Value *value, const Value *x, int64_t divisor)
{
    const Value *remainder = compared_with(value, "LT", 0), *sign = compared_with(value, "NE", 1);
    if (remainder)
        return applied_with(remainder, OP_REMAINDER, divisor) == x;
    return sign && defined_by(sign, OP_SIGN) && op_operand(sign->op, 0) == x;
}

static bool asks_for_correction(const Value *condition, const Value *x, int64_t divisor)
{
    const Op *both = defined_by(condition, OP_AND);
    for (int i = 0; both && i < 2; i++) {
        const Value *remainder = compared_with(op_operand(both, i), "NE", 0);
        if (remainder && applied_with(remainder, OP_REMAINDER, divisor) == x &&
            says_negative(op_operand(both, 1 - i), x, divisor))
            return true;
    }
    return false;
}

static Value *round_down_by_bits(Builder *builder, Op *op)
{
    const Value *corrected = op_operand(op, 1), *truncated = op_operand(op, 2);
    const Op *division = defined_by(truncated, OP_DIVIDE) ? truncated->op : defined_by(truncated, OP_REMAINDER);
    int64_t divisor;
    if (!division || !type_is_integer(truncated->type) || type_is_unsigned(truncated->type) ||
        !known_integer(op_operand(division, 1), &divisor) || divisor < 2 || (divisor & (divisor - 1)) != 0)
        return NULL;
    Value *x = op_operand(division, 0);
    if (!asks_for_correction(op_operand(op, 0), x, divisor))
        return NULL;
    if (division->kind == OP_REMAINDER)
        return applied_with(corrected, OP_ADD, divisor) == truncated
                   ? build_binary(builder, OP_AND, x, build_splat_integer(builder, x->type, divisor - 1))
                   : NULL;
    return applied_with(corrected, OP_SUBTRACT, 1) == truncated
               ? build_binary(builder, OP_SHIFT_RIGHT_ARITHMETIC, x,
                              build_splat_integer(builder, x->type, __builtin_ctzll((uint64_t)divisor)))
               : NULL;
}

const Rule DIVISION_RULES[] = {{OP_COMPARE, drop_boolean_comparison}, {OP_SELECT, round_down_by_bits}, {0}};
