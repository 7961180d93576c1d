#include "pass/tensorflow_quantize/marks.h"

#include <math.h>

#include "ir/type_limits.h"
#include "pass/quantize/fuse.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

static bool has_old_name(const Op *mark)
{
    return mark && op_in_dialect(mark, "quantfork");
}

Value *build_qcast(Builder *builder, const Op *like, Value *x, const Type *element)
{
    return tf_value(builder, has_old_name(like) ? OP_QUANTFORK_QCAST : OP_QUANTIZATION_QCAST, VALUES(x),
                    type_with_element(builder->cx, x->type, element));
}

Value *build_dcast(Builder *builder, const Op *like, Value *x)
{
    return tf_value(builder, has_old_name(like) ? OP_QUANTFORK_DCAST : OP_QUANTIZATION_DCAST, VALUES(x),
                    type_with_element(builder->cx, x->type, x->type->element->quantization.expressed));
}

Value *dcast_source(const Value *real)
{
    return IS_MARK(real->op, DCAST) ? op_operand(real->op, 0) : NULL;
}

static double end_of_range(const Op *op, const char *name, int channel)
{
    const Attribute *ends = op_attribute(op, name);
    return attribute_float_value(ends->kind == ATTRIBUTE_LIST ? ends->items[channel] : ends);
}

static Status simulated_type(Builder *builder, const Op *op, const Type **element)
{
    Context *cx = builder->cx;
    const Type *type = op_result(op)->type;
    int64_t bits = op_integer(op, "num_bits", 0), axis = -1;
    int count = 1;
    if (bits < 2 || bits > 32)
        return op_error(cx, op, "has num_bits = %" PRId64 "; expected 2 to 32", bits);
    if (IS_MARK(op, FAKE_QUANT_PER_AXIS)) {
        axis = op_integer(op, "axis", -1);
        count = op_attribute(op, "min")->count;
        int64_t size = type->unranked ? DYNAMIC : axis >= 0 && axis < type->shape.count ? type->shape.at[axis] : 0;
        if (axis < 0 || axis >= MAX_RANK || !count || op_attribute(op, "max")->count != count ||
            (size != DYNAMIC && size != count))
            return op_error(cx, op, "needs a 'min' and a 'max' for each entry along axis %" PRId64, axis);
    }
    IntegerFormat format = {(int)bits, !op_integer(op, "is_signed", 0), op_integer(op, "narrow_range", 0) != 0};
    RealRange *ranges = NEW_ARRAY(builder->scratch, RealRange, count);
    for (int i = 0; i < count; i++) {
        RealRange range = {end_of_range(op, "min", i), end_of_range(op, "max", i)};
        if (!isfinite(range.low) || !isfinite(range.high) || range.low > range.high)
            return op_error(cx, op, "has the range %g to %g; expected finite ends, in order", range.low, range.high);
        /* An empty range gets steps of 1. */
        ranges[i] =
            range.low == range.high ? (RealRange){0, ldexp(1, format.bits) - 1 - format.narrow} : slid_to_zero(range);
    }
    /* The levels are those of `bits`, inside the next width that tensors have. */
    Quantization quantization = type_for_ranges(cx, format, type->element, (int)axis, ranges, count)->quantization;
    int width = 4;
    while (width < bits)
        width *= 2;
    quantization.storage = type_integer(cx, width, quantization.storage->signedness);
    const char *fault = quantization_fault(&quantization);
    if (fault)
        return op_error(cx, op, "stands for a quantized type that %s", fault);
    *element = type_quantized(cx, &quantization);
    return STATUS_OK;
}

static Value *cast_there_and_back(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *element = NULL;
    if (!IS_MARK(op, FAKE_QUANT) && !IS_MARK(op, FAKE_QUANT_PER_AXIS))
        return NULL;
    rewriter->status = simulated_type(builder, op, &element);
    return element ? build_dcast(builder, op, build_qcast(builder, op, op_operand(op, 0), element)) : NULL;
}

Status convert_simulated_quantization(Context *cx, Op *module, const char *options)
{
    (void)options;
    return apply_patterns(cx, module, &(Pattern){ANY_OP, cast_there_and_back}, 1, NULL);
}

static Value *lower_mark(Rewriter *rewriter, Op *op)
{
    if (IS_MARK(op, STATS))
        return op_operand(op, 0);
    if (!IS_MARK(op, QCAST) && !IS_MARK(op, DCAST))
        return cast_there_and_back(rewriter, op);
    return tf_value(&rewriter->builder, IS_MARK(op, QCAST) ? OP_UNIFORM_QUANTIZE : OP_UNIFORM_DEQUANTIZE, op->operands,
                    op_result(op)->type);
}

bool is_quantization_mark(const Op *op)
{
    return IS_MARK(op, QCAST) || IS_MARK(op, DCAST) || IS_MARK(op, STATS) || IS_MARK(op, FAKE_QUANT) ||
           IS_MARK(op, FAKE_QUANT_PER_AXIS);
}

Status lower_marks(Context *cx, Op *root)
{
    return op_holds(root, is_quantization_mark) ? apply_patterns(cx, root, &(Pattern){ANY_OP, lower_mark}, 1, NULL)
                                                : STATUS_OK;
}

Status fuse_quantized_ops(Context *cx, Op *module, const char *options)
{
    (void)options;
    TRY(lower_marks(cx, module));
    return fuse_quantization(cx, module);
}

Status print_as_stablehlo(Context *cx, Op *module, const char *options)
{
    (void)cx, (void)options;
    module->is_mhlo = false;
    return STATUS_OK;
}
