/* Fourier transforms: LiteRT's own where it fits, else products with the transform's matrices. */
#include <math.h>

#include "pass/lower/complex_math.h"
#include "pass/to_tflite/legalize.h"

/* The matrices of a transform grow with the square of its length. */
enum { MOST_TRANSFORM_LENGTH = 2048 };

/* The real or imaginary part of the matrix from `from` entries to `to` of a transform of this length. From half of a
 * spectrum, the entries that also stand for their mirror images count twice. */
static Value *transform_matrix(Builder *builder, int64_t length, Dims shape, bool inverts, bool is_imaginary)
{
    const Type *type = type_tensor(builder->cx, shape, type_f32(builder->cx));
    float *entries = arena_allocate_blob(builder->cx->arena, (size_t)type_bytes(type));
    for (int64_t i = 0; i < shape.at[0]; i++)
        for (int64_t j = 0; j < shape.at[1]; j++) {
            double angle = (inverts ? 2 : -2) * M_PI * (double)(i * j % length) / (double)length;
            double weight = !inverts ? 1 : (shape.at[0] < length && i > 0 && 2 * i < length ? 2 : 1) / (double)length;
            entries[i * shape.at[1] + j] = (float)(weight * (is_imaginary ? sin(angle) : cos(angle)));
        }
    return build_constant(builder, attribute_dense(builder->cx, type, entries));
}

static Term times_matrix(Term x, int axis, Value *matrix)
{
    Builder *builder = x.builder;
    int last = value_rank(x.value) - 1;
    Value *product = build_dot_general(builder, x.value, matrix, (Dims[]){NO_DIMS, NO_DIMS},
                                       (Dims[]){DIMS(axis), DIMS(0)}, term_element(x), NULL);
    return term(builder,
                build_transpose(builder, product,
                                dims_inserted(builder->scratch, dims_range(builder->scratch, 0, last), axis, last)));
}

/* A real tensor has no imaginary value. */
static ComplexTerm transform_axis(ComplexTerm z, int axis, int64_t length, int64_t size, bool inverts)
{
    Builder *builder = z.real.builder;
    Dims shape = DIMS(value_shape(z.real.value).at[axis], size);
    Value *cosines = transform_matrix(builder, length, shape, inverts, false);
    Value *sines = transform_matrix(builder, length, shape, inverts, true);
    ComplexTerm result = {times_matrix(z.real, axis, cosines), times_matrix(z.real, axis, sines)};
    if (!z.imaginary.value)
        return result;
    return (ComplexTerm){subtract(result.real, times_matrix(z.imaginary, axis, sines)),
                         add(result.imaginary, times_matrix(z.imaginary, axis, cosines))};
}

static bool is_power_of_two(int64_t number)
{
    return number > 1 && !(number & (number - 1));
}

static Value *translate_real_fft(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims lengths = op_dims(op, "fft_length"), shape = value_shape(op_result(op));
    int64_t height = lengths.count == 2 ? lengths.at[0] : 1, width = lengths.at[lengths.count - 1];
    if (!is_f32(x) || lengths.count > 2 || !is_power_of_two(width) || (height > 1 && !is_power_of_two(height)))
        return NULL;
    int64_t batch = type_element_count(x->type) / height / width;
    Value *spectrum = build_value(
        builder, OP_TFL_RFFT2D,
        VALUES(build_reshape(builder, x, DIMS(batch, height, width)), build_indices(builder, DIMS(height, width))),
        type_tensor(builder->cx, DIMS(batch, height, width / 2 + 1), op_result(op)->type->element), NULL);
    return build_reshape(builder, spectrum, shape);
}

static Value *expand_fft(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    Dims lengths = op_dims(op, "fft_length");
    for (int i = 0; i < lengths.count; i++)
        if (lengths.at[i] > MOST_TRANSFORM_LENGTH)
            return NULL;
    ComplexTerm z = type_is_complex(x->type) ? complex_parts(builder, x) : (ComplexTerm){term(builder, x)};
    if (!is_f32(z.real.value))
        return NULL;
    bool inverts = op_string(op, "fft_type")[0] == 'I';
    /* The axis that is halved is the first on the way there, and the last on the way back. */
    for (int step = 0; step < lengths.count; step++) {
        int i = inverts ? step : lengths.count - 1 - step, axis = type->shape.count - lengths.count + i;
        z = transform_axis(z, axis, lengths.at[i], type->shape.at[axis], inverts);
    }
    return type_is_complex(type) ? complex_join(z) : z.real.value;
}

const Translation FOURIER_TRANSLATIONS[] = {
    {OP_FFT, ON_ANY, translate_real_fft},
    {OP_FFT, ON_ANY, expand_fft},
    {0},
};
