/* A stable merge sort, which ends whatever the comparator says. */
#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"

typedef struct {
    Body *comparator;
    Elements *inputs;
    int input_count;
    int64_t *spare;
} Sorter;

static Status goes_before(const Sorter *sorter, int64_t first, int64_t second, bool *before)
{
    Scalar *pair = sorter->comparator->arguments;
    for (int k = 0; k < sorter->input_count; k++, pair += 2) {
        pair[0] = elements_get(&sorter->inputs[k], first);
        pair[1] = elements_get(&sorter->inputs[k], second);
    }
    TRY(body_run(sorter->comparator));
    *before = sorter->comparator->results[0].integer;
    return STATUS_OK;
}

static Status sort_positions(const Sorter *sorter, int64_t *positions, int64_t count)
{
    if (count < 2)
        return STATUS_OK;
    int64_t half = count / 2;
    TRY(sort_positions(sorter, positions, half));
    TRY(sort_positions(sorter, positions + half, count - half));
    memcpy(sorter->spare, positions, (size_t)half * sizeof *positions);
    for (int64_t left = 0, right = half, merged = 0; left < half; merged++) {
        bool overtakes = false;
        if (right < count)
            TRY(goes_before(sorter, positions[right], sorter->spare[left], &overtakes));
        positions[merged] = overtakes ? positions[right++] : sorter->spare[left++];
    }
    return STATUS_OK;
}

Status eval_sort(Step *step)
{
    if (array_count(step->operands[0]) == 0)
        return eval_identity(step);
    Arena *scratch = step_scratch(step);
    Dims lines = dims_copy(scratch, array_shape(step->operands[0]));
    int64_t axis = op_integer(step->op, "dimension", -1);
    axis += axis < 0 ? lines.count : 0;
    View view = array_view(step, step->operands[0]);
    int64_t length = lines.at[axis], stride = view.strides.at[axis];
    lines.at[axis] = 1;

    int count = step->op->operands.count;
    Sorter sorter = {body_new(step, 0), NEW_ARRAY(scratch, Elements, count), count,
                     NEW_ARRAY(scratch, int64_t, length)};
    char **outputs = NEW_ARRAY(scratch, char *, count);
    for (int k = 0; k < count; k++) {
        sorter.inputs[k] = elements_of(step->operands[k]);
        outputs[k] = array_allocate(step, &step->results[k]);
    }

    const int64_t *starts = view_positions(step, view, lines);
    int64_t *order = NEW_ARRAY(scratch, int64_t, length);
    for (int64_t line = 0, line_count = dims_product(lines); line < line_count; line++) {
        for (int64_t i = 0; i < length; i++)
            order[i] = starts[line] + i * stride;
        TRY(sort_positions(&sorter, order, length));
        for (int k = 0; k < count; k++) {
            int bytes = sorter.inputs[k].type.bytes;
            for (int64_t i = 0; i < length; i++)
                scalar_move(outputs[k] + (starts[line] + i * stride) * bytes,
                            (const char *)sorter.inputs[k].data + order[i] * bytes, bytes);
        }
    }
    return STATUS_OK;
}
