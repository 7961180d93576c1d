/* Fourier transforms. The variant is the number of axes, negative for an inverse. */
#include <stdlib.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

static int axis_count(const Call *call)
{
    return abs(call->lowering->variant);
}

static Value *transform(const Call *call, const char *kind, Value *x, Dims lengths, Dims shape, const Type *element)
{
    Context *cx = call->cx;
    return build_value(call->builder, OP_FFT, VALUES(x), tensor_of(call, shape, element),
                       attribute_dictionary(cx, FIELDS({"fft_type", attribute_enum(cx, "stablehlo.fft_type", kind)},
                                                       {"fft_length", attribute_dims(cx, lengths)})));
}

static Value *lower_complex_transform(Call *call)
{
    Value *x = operand_of_rank(call, 0, axis_count(call), MAX_RANK);
    Dims shape = value_shape(x), lengths = dims_part(shape, shape.count - axis_count(call), shape.count);
    return transform(call, call->lowering->variant < 0 ? "IFFT" : "FFT", x, lengths, shape, x->type->element);
}

/* The operand is first cut or padded to the lengths that are asked for. */
static Value *lower_real_transform(Call *call)
{
    bool inverse = call->lowering->variant < 0;
    Value *x = operand_of_rank(call, 0, axis_count(call), MAX_RANK);
    Dims lengths = constant_shape(call, 1);
    EXPECT(call, lengths.count == axis_count(call) && dims_product(lengths), "needs %d positive lengths",
           axis_count(call));
    int rank = value_rank(x), first = rank - lengths.count;
    Dims signal = dims_join(call->scratch, dims_part(value_shape(x), 0, first), lengths);
    Dims spectrum = dims_with(call->scratch, signal, rank - 1, signal.at[rank - 1] / 2 + 1),
         wanted = inverse ? spectrum : signal;
    for (int axis = first; axis < rank; axis++) {
        int64_t kept = min64(value_shape(x).at[axis], wanted.at[axis]);
        x = build_pad_along(call->builder, slice_along(call, x, axis, 0, kept),
                            build_zero(call->builder, x->type->element), axis, 0, wanted.at[axis] - kept);
    }
    return transform(call, inverse ? "IRFFT" : "RFFT", x, lengths, inverse ? signal : spectrum,
                     result_element(call, 0));
}

const Lowering FOURIER_LOWERINGS[] = {
#include "dialect/array/fourier.def"
    {NULL},
};
