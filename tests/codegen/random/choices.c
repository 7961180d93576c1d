/* Random numbers, types, shapes and axes. */
#include <math.h>

#include "codegen/random/generator.h"

int64_t between(Generator *generator, int64_t low, int64_t high)
{
    return random_between(&generator->random, low, high);
}

bool one_in(Generator *generator, int64_t chances)
{
    return between(generator, 1, chances) == 1;
}

const Type *any_integer_element(Generator *generator)
{
    static const int WIDTHS[] = {8, 16, 32, 32, 64};
    int bits = ONE_OF(generator, WIDTHS);
    return type_integer(generator->cx, bits, one_in(generator, 3) ? UNSIGNED : SIGNLESS);
}

const Type *any_float_element(Generator *generator)
{
    static const FloatKind KINDS[] = {FLOAT_F32, FLOAT_F32, FLOAT_F32, FLOAT_F32, FLOAT_F64, FLOAT_F16, FLOAT_BF16};
    return type_float(generator->cx, ONE_OF(generator, KINDS));
}

const Type *any_index_element(Generator *generator)
{
    if (generator->kind != PROGRAM_OF_ALL_OPS || !one_in(generator, 6))
        return one_in(generator, 3) ? any_integer_element(generator) : plain_i32(generator);
    int bits = one_in(generator, 3) ? 2 : 4;
    return type_integer(generator->cx, bits, one_in(generator, 2) ? UNSIGNED : SIGNLESS);
}

int64_t any_extreme_size(Generator *generator)
{
    static const int POWERS[] = {28, 29, 30, 31, 32, 32, 33, 48, 58};
    generator->program->has_extreme_sizes = true;
    int power = ONE_OF(generator, POWERS);
    return (INT64_C(1) << power) + between(generator, -1, 1);
}

const Type *any_element(Generator *generator)
{
    if (generator->favourite_element && !one_in(generator, 3))
        return generator->favourite_element;
    if (one_in(generator, 16))
        return type_bool(generator->cx);
    if (one_in(generator, 20))
        return type_complex(generator->cx, type_float(generator->cx, one_in(generator, 2) ? FLOAT_F32 : FLOAT_F64));
    return one_in(generator, 3) ? any_integer_element(generator) : any_float_element(generator);
}

Dims any_shape(Generator *generator, int rank, int64_t budget)
{
    Dims shape = dims_new(generator->arena, rank), order = any_permutation(generator, rank);
    for (int i = 0; i < rank; i++) {
        double fair_share = pow((double)budget, 1.0 / (rank - i));
        int64_t size =
            clamp64((int64_t)(fair_share * (0.3 + 1.5 * random_fraction(&generator->random))), 1, max64(budget, 1));
        if (one_in(generator, 8))
            size = min64(size, between(generator, 1, 3));
        else if (size > 8 && one_in(generator, 3))
            size -= size % 8;
        budget /= size;
        shape.at[order.at[i]] = one_in(generator, generator->empty_chances) ? 0 : size;
    }
    return shape;
}

Dims any_permutation(Generator *generator, int count)
{
    Dims permutation = dims_new(generator->arena, count);
    for (int i = 0; i < count; i++) {
        int64_t other = between(generator, 0, i);
        permutation.at[i] = permutation.at[other];
        permutation.at[other] = i;
    }
    return permutation;
}

Dims any_axes(Generator *generator, int rank, int count)
{
    Dims left_out = any_permutation(generator, rank);
    left_out.count = rank - count;
    return dims_complement(generator->arena, rank, left_out);
}
