/* A result of run-time size becomes a slice of its buffer. */
#include "pass/shape/signature.h"
#include "pass/to_tflite/legalize.h"

void slice_bounded_results(Editor *editor, Op *function)
{
    Op *ending = op_body(function, 0)->last;
    Builder builder = builder_before(editor, ending);
    for (int i = 0; i < ending->operands.count; i++) {
        Value *buffer = op_operand(ending, i);
        if (!defined_by(buffer, OP_SET_DIMENSION_SIZE))
            continue;
        Values sizes = values_new(&builder, value_rank(buffer));
        for (; defined_by(buffer, OP_SET_DIMENSION_SIZE); buffer = op_operand(buffer->op, 0)) {
            Value **size = &sizes.at[op_integer(buffer->op, "dimension", 0)];
            *size = *size ? *size : build_reshape(&builder, op_operand(buffer->op, 1), DIMS(1));
        }
        Dims shape = dims_copy(editor->scratch, value_shape(buffer));
        for (int axis = 0; axis < shape.count; axis++)
            if (sizes.at[axis])
                shape.at[axis] = DYNAMIC;
            else
                sizes.at[axis] = build_indices(&builder, DIMS(shape.at[axis]));
        Value *start = build_indices(&builder, dims_new(editor->scratch, shape.count));
        op_set_operand(ending, i,
                       build_tfl(&builder, OP_TFL_SLICE, VALUES(buffer, start, build_concatenate(&builder, sizes, 0)),
                                 shape, NULL));
    }
    update_signature(editor->cx, editor->scratch, function);
}
