/* Fourier transforms straight from their definition, in double: the plain twin of the runtime's fast ones. */
#include <math.h>

#include "eval/array.h"
#include "eval/rules.h"
#include "eval/scalar.h"

/* Beyond this, quadratic time is too long to wait. */
enum { LONGEST_PLAIN_TRANSFORM = 4096 };

/* exp(2 pi i k / length), exact at the quarter turns. */
static double complex root_of_unity(int64_t k, int64_t length)
{
    static const double QUARTER_TURNS[] = {1, 0, -1, 0, 1};
    if (4 * k % length == 0)
        return __builtin_complex(QUARTER_TURNS[4 * k / length], -QUARTER_TURNS[4 * k / length + 1]);
    double angle = 2 * M_PI * (double)k / (double)length;
    return __builtin_complex(cos(angle), sin(angle));
}

/* Gives the first `kept` terms of the transform of this length along one axis. An input that is shorter than the length
 * is the first half of a Hermitian sequence. */
static Array transform_axis(Step *step, Array input, int axis, int64_t length, int64_t kept, bool inverse)
{
    Arena *scratch = step_scratch(step);
    double complex *roots = NEW_ARRAY(scratch, double complex, length),
                   *line = NEW_ARRAY(scratch, double complex, length);
    for (int64_t k = 0; k < length; k++)
        roots[k] = inverse ? root_of_unity(k, length) : conj(root_of_unity(k, length));

    Dims shape = dims_copy(scratch, array_shape(input));
    int64_t given = shape.at[axis];
    shape.at[axis] = kept;
    Array output = array_shaped(step, shape, input.type->element);
    double complex *terms = array_allocate(step, &output);
    ScalarType type = scalar_type(input.type);
    int64_t stride = array_view(step, output).strides.at[axis];

    for (int64_t number = 0, count = array_count(output) / kept; number < count; number++) {
        int64_t outer = number / stride, inner = number % stride;
        for (int64_t j = 0; j < length; j++)
            line[j] = j < given ? scalar_complex(scalar_load(&type, input.data, (outer * given + j) * stride + inner))
                                : conj(line[length - j]);
        for (int64_t k = 0; k < kept; k++) {
            double complex sum = 0;
            for (int64_t j = 0, turn = 0; j < length; j++, turn += k - (turn + k >= length ? length : 0))
                sum += line[j] * roots[turn];
            terms[(outer * kept + k) * stride + inner] = inverse ? sum / (double)length : sum;
        }
    }
    return output;
}

Status eval_fft(Step *step)
{
    Array *result = &step->results[0];
    if (array_count(step->operands[0]) == 0 || array_count(*result) == 0) {
        *result = array_zeros(step, result->type);
        return STATUS_OK;
    }
    Dims given = array_shape(step->operands[0]), wanted = array_shape(*result);
    int first = given.count - op_dims(step->op, "fft_length").count;
    for (int axis = first; axis < given.count; axis++)
        if (max64(given.at[axis], wanted.at[axis]) > LONGEST_PLAIN_TRANSFORM)
            return eval_routine(step);

    /* The last axis comes last: only then is the input of an IRFFT Hermitian along it. */
    bool inverse = op_string(step->op, "fft_type")[0] == 'I';
    Array array = array_convert(step, step->operands[0], type_complex(step->cx, type_float(step->cx, FLOAT_F64)));
    for (int axis = first; axis < given.count; axis++)
        array = transform_axis(step, array, axis, max64(given.at[axis], wanted.at[axis]), wanted.at[axis], inverse);
    *result = array_convert(step, array, result->type->element);
    return STATUS_OK;
}
