/* Random batch norms, transforms, factorizations, random numbers and quantized arithmetic. */
#include "codegen/random/generator.h"

static const Type *any_wide_float(Generator *generator)
{
    return type_float(generator->cx, one_in(generator, 3) ? FLOAT_F64 : FLOAT_F32);
}

static const char *any_truth(Generator *generator)
{
    return one_in(generator, 2) ? "true" : "false";
}

void add_batch_norm(Generator *generator)
{
    static const OpKind KINDS[] = {OP_BATCH_NORM_INFERENCE, OP_BATCH_NORM_TRAINING, OP_BATCH_NORM_GRAD};
    OpKind kind = ONE_OF(generator, KINDS);
    Dims shape = any_shape(generator, (int)between(generator, 1, 4), 60);
    int axis = (int)between(generator, 0, shape.count - 1);
    const Type *element = any_wide_float(generator);
    Value *operands[5];
    for (int i = 0; i < COUNT_OF(operands); i++) {
        bool is_whole = i == 0 || (i == 4 && kind == OP_BATCH_NORM_GRAD);
        operands[i] = made_small(generator, value_of(generator, is_whole ? shape : DIMS(shape.at[axis]), element));
        if (i == (kind == OP_BATCH_NORM_GRAD ? 3 : 4))
            operands[i] = build_unary(generator->builder, OP_ABS, operands[i]);
    }
    const Type *types[] = {operands[0]->type, operands[1]->type, operands[1]->type};
    Op *op = build_op(generator->builder, kind, (Values){operands, kind == OP_BATCH_NORM_TRAINING ? 3 : 5},
                      (Types){types, kind == OP_BATCH_NORM_INFERENCE ? 1 : 3},
                      parsed(generator, "{epsilon = 1.5 : f32, feature_index = %d}", axis), 0);
    for (int i = 0; i < op->results.count; i++)
        add_result(generator, op->results.at[i], ACCURATE_TO_TERMS);
}

void add_fft(Generator *generator)
{
    static const char *const NAMES[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
    enum { FROM_REAL = 2, TO_REAL = 3 };
    Context *cx = generator->cx;
    int form = (int)between(generator, 0, COUNT_OF(NAMES) - 1);
    Dims shape = any_shape(generator, (int)between(generator, 1, 4), min64(generator->budget, 300));
    int count = (int)between(generator, 1, min64(shape.count, 3));
    Dims half = dims_copy(generator->arena, shape);
    if (form >= FROM_REAL && half.at[half.count - 1] > 0)
        half.at[half.count - 1] = half.at[half.count - 1] / 2 + 1;
    const Type *part = any_wide_float(generator), *spectrum = shaped(generator, half, type_complex(cx, part));
    const Type *signal = form >= FROM_REAL ? shaped(generator, shape, part) : spectrum;
    const Type *from = form == TO_REAL ? spectrum : signal;
    Value *x = made_small(generator, value_of(generator, from->shape, from->element));
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"fft_type", attribute_enum(cx, "stablehlo.fft_type", NAMES[form])},
                   {"fft_length", attribute_dims(cx, (Dims){shape.at + shape.count - count, count})}));
    add_result(generator,
               build_value(generator->builder, OP_FFT, VALUES(x), form == TO_REAL ? signal : spectrum, attributes),
               ACCURATE_TO_TERMS);
}

/* Without zeros, whose sign would show in a quotient. */
static Value *any_matrices(Generator *generator, Dims shape, const Type *element)
{
    const Type *part = type_is_complex(element) ? element->element : element;
    Value *x = any_fractions(generator, value_of(generator, shape, part));
    if (part == element)
        return x;
    return build_binary(generator->builder, OP_COMPLEX, x, any_fractions(generator, value_like(generator, x)));
}

static const Type *any_matrix_element(Generator *generator)
{
    return one_in(generator, 4) ? type_complex(generator->cx, any_wide_float(generator)) : any_wide_float(generator);
}

/* Both engines call the same routines, so even a matrix that is singular or not definite gives the same result. */
void add_triangular(Generator *generator)
{
    static const char *const TRANSPOSES[] = {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"};
    Builder *builder = generator->builder;
    Dims sizes = any_shape(generator, 3, min64(generator->budget, 300));
    int64_t batch = sizes.at[0], order = sizes.at[1], others = sizes.at[2];
    const Type *element = any_matrix_element(generator);
    Value *a = any_matrices(generator, DIMS(batch, order, order), element);
    if (one_in(generator, 2)) {
        const Type *places = shaped(generator, value_shape(a), plain_i32(generator));
        Value *rows = build_iota(builder, places, 1);
        Value *diagonal = build_compare(builder, "EQ", rows, build_iota(builder, places, 2));
        a = build_select(builder, diagonal, splat_like(generator, a, (double)between(generator, 1, 3 * order + 1)), a);
        add_result(generator,
                   build_value(builder, OP_CHOLESKY, VALUES(a), a->type,
                               parsed(generator, "{lower = %s}", any_truth(generator))),
                   EXACT);
        return;
    }
    bool left = one_in(generator, 2);
    Value *b = any_matrices(generator, left ? DIMS(batch, order, others) : DIMS(batch, others, order), element);
    const char *lower = any_truth(generator), *unit = any_truth(generator);
    const Attribute *attributes =
        parsed(generator, "{left_side = %s, lower = %s, unit_diagonal = %s, transpose_a = #stablehlo<transpose %s>}",
               left ? "true" : "false", lower, unit, ONE_OF(generator, TRANSPOSES));
    add_result(generator, build_value(builder, OP_TRIANGULAR_SOLVE, VALUES(a, b), b->type, attributes), EXACT);
}

void add_factorization(Generator *generator)
{
    static const char *const NAMES[] = {"getrf", "geqrf", "syevd", "gesdd"};
    enum { LU, QR, EIGEN, SINGULAR };
    int form = (int)between(generator, LU, SINGULAR);
    Dims sizes = any_shape(generator, 3, min64(generator->budget, 300));
    int64_t batch = sizes.at[0], rows = sizes.at[1], columns = form == EIGEN ? rows : sizes.at[2];
    int64_t least = min64(rows, columns);
    const Type *element = any_wide_float(generator), *i32 = plain_i32(generator);
    Value *a = any_matrices(generator, DIMS(batch, rows, columns), element);
    const Type *status = shaped(generator, DIMS(batch), i32), *values = shaped(generator, DIMS(batch, least), element);
    const Types results[] = {TYPES(a->type, shaped(generator, DIMS(batch, least), i32), status), TYPES(a->type, values),
                             TYPES(a->type, values, status),
                             TYPES(a->type, values, shaped(generator, DIMS(batch, rows, least), element),
                                   shaped(generator, DIMS(batch, least, columns), element), status)};
    const char *options = form == EIGEN      ? "mode = 86 : ui8, uplo = 76 : ui8"
                          : form == SINGULAR ? "mode = 83 : ui8"
                                             : "";
    Op *op = build_op(generator->builder, OP_CUSTOM_CALL, VALUES(a), results[form],
                      parsed(generator, "{call_target_name = \"lapack_%c%s_ffi\", mhlo.backend_config = {%s}}",
                             element->bits == 32 ? 's' : 'd', NAMES[form], options),
                      0);
    for (int i = 0; i < op->results.count; i++)
        add_result(generator, op->results.at[i], EXACT);
}

void add_random_bits(Generator *generator)
{
    static const char *const ALGORITHMS[] = {"DEFAULT", "THREE_FRY", "PHILOX"};
    Value *state = value_of(generator, DIMS(2), type_integer(generator->cx, 64, UNSIGNED));
    Dims shape = any_shape(generator, (int)between(generator, 0, 3), min64(generator->budget, 2000));
    const Type *type = shaped(generator, shape, any_integer_element(generator));
    Op *op =
        build_op(generator->builder, OP_RNG_BIT_GENERATOR, VALUES(state), TYPES(state->type, type),
                 parsed(generator, "{rng_algorithm = #stablehlo<rng_algorithm %s>}", ONE_OF(generator, ALGORITHMS)), 0);
    offer(generator, op->results.at[0]);
    offer(generator, op->results.at[1]);
}

/* Both engines draw from the same stream. */
void add_random_numbers(Generator *generator)
{
    Context *cx = generator->cx;
    Dims shape = any_shape(generator, (int)between(generator, 0, 3), min64(generator->budget, 2000));
    const Type *element = one_in(generator, 2) ? any_integer_element(generator) : any_wide_float(generator);
    const Type *scalar = shaped(generator, NO_DIMS, element);
    const Type *list = shaped(generator, DIMS(shape.count), type_integer(cx, 64, SIGNLESS));
    Value *low = build_splat(generator->builder, scalar, 1), *high = build_splat(generator->builder, scalar, SMALL);
    Value *sizes = build_constant(generator->builder, attribute_dense(cx, list, shape.at));
    const char *distribution = type_is_float(element) && one_in(generator, 2) ? "NORMAL" : "UNIFORM";
    add_result(generator,
               build_value(generator->builder, OP_RNG, VALUES(low, high, sizes), shaped(generator, shape, element),
                           parsed(generator, "{rng_distribution = #stablehlo<rng_distribution %s>}", distribution)),
               ACCURATE_TO_TERMS);
}

/* It holds the sum of two small numbers exactly. */
static const Type *any_quantized_type(Generator *generator, Dims shape, bool is_unsigned)
{
    int zero_point = (int)between(generator, -20, 20) + (is_unsigned ? 128 : 0);
    const Attribute *element = parsed(generator, "!quant.uniform<%c8:f32, %s:%d>", is_unsigned ? 'u' : 'i',
                                      one_in(generator, 2) ? "0.5" : "1.0", zero_point);
    return shaped(generator, shape, element->type);
}

static Value *quantized(Generator *generator, Value *x, bool is_unsigned)
{
    return build_value(generator->builder, OP_UNIFORM_QUANTIZE, VALUES(x),
                       any_quantized_type(generator, value_shape(x), is_unsigned), NULL);
}

static Value *dequantized(Generator *generator, Value *x)
{
    return build_value(generator->builder, OP_UNIFORM_DEQUANTIZE, VALUES(x),
                       shaped(generator, value_shape(x), plain_f32(generator)), NULL);
}

/* A sum of quantized tensors, or the same in floats between casts. */
void add_quantized_sum(Generator *generator)
{
    Builder *builder = generator->builder;
    bool is_unsigned = one_in(generator, 3);
    Value *x = made_small(generator, build_convert(builder, any_ordered_value(generator), plain_f32(generator)));
    Value *y = quantized(generator, made_small(generator, value_like(generator, x)), is_unsigned);
    x = quantized(generator, x, is_unsigned);
    if (one_in(generator, 2)) {
        x = build_value(builder, OP_ADD, VALUES(x, y), any_quantized_type(generator, value_shape(x), is_unsigned),
                        NULL);
    } else {
        x = dequantized(generator, x);
        x = quantized(generator, build_binary(builder, OP_ADD, x, dequantized(generator, y)), is_unsigned);
    }
    offer(generator, dequantized(generator, x));
}
