/* Random ops that StableHLO has deprecated. */
#include "codegen/random/generator.h"

void add_leading_broadcast(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = value_of(generator, any_shape(generator, (int)between(generator, 0, 3), generator->budget / 4),
                        any_element(generator));
    Dims sizes = any_shape(generator, (int)between(generator, 0, 2), 6);
    const Type *type = shaped(generator, dims_join(generator->arena, sizes, value_shape(x)), x->type->element);
    offer(generator, build_value(generator->builder, OP_BROADCAST, VALUES(x), type,
                                 attribute_dictionary(cx, FIELDS({"broadcast_sizes", attribute_dims(cx, sizes)}))));
}

/* The shape that the letters from 'a' on spell. */
static Dims spelled(Generator *generator, Dims sizes, const char *letters)
{
    Dims shape = NO_DIMS;
    for (; *letters; letters++)
        shape = dims_join(generator->arena, shape, DIMS(sizes.at[*letters - 'a']));
    return shape;
}

void add_spelled_product(Generator *generator)
{
    static const struct {
        OpKind kind;
        const char *left, *right, *result;
    } FORMS[] = {{OP_DOT, "ab", "bc", "ac"},         {OP_DOT, "ab", "b", "a"},         {OP_DOT, "b", "b", ""},
                 {OP_EINSUM, "dab", "dcb", "cda"},   {OP_EINSUM, "ab", "cd", "da"},    {OP_EINSUM, "abc", "cb", "a"},
                 {OP_UNARY_EINSUM, "abc", "", "ca"}, {OP_UNARY_EINSUM, "ab", "", "ba"}};
    int form = (int)between(generator, 0, COUNT_OF(FORMS) - 1);
    OpKind kind = FORMS[form].kind;
    const char *left = FORMS[form].left, *right = FORMS[form].right, *result = FORMS[form].result;
    const Type *element = one_in(generator, 2) ? plain_f32(generator) : any_integer_element(generator);
    Dims sizes = any_shape(generator, 4, min64(8 * generator->budget, 10000));
    Value *operands[2];
    int count = kind == OP_UNARY_EINSUM ? 1 : 2;
    for (int i = 0; i < count; i++)
        operands[i] = made_small(generator, value_of(generator, spelled(generator, sizes, i ? right : left), element));
    const Attribute *attributes =
        kind == OP_DOT ? NULL
                       : parsed(generator, "{einsum_config = \"%s%s%s->%s\"}", left, *right ? "," : "", right, result);
    offer(generator, build_value(generator->builder, kind, (Values){operands, count},
                                 shaped(generator, spelled(generator, sizes, result), element), attributes));
}

void add_index_select(Generator *generator)
{
    Arena *arena = generator->arena;
    Dims shape = any_shape(generator, (int)between(generator, 1, 3), generator->budget);
    int axis = (int)between(generator, 0, shape.count - 1), batched = (int)between(generator, 0, axis);
    shape.at[axis] = max64(shape.at[axis], 1);
    Value *x = value_of(generator, shape, any_element(generator));
    Dims picks = any_shape(generator, (int)between(generator, 0, 2), 6);
    Value *indices = any_indices(generator, dims_join(arena, (Dims){shape.at, batched}, picks),
                                 any_index_element(generator), shape.at[axis]);
    Dims result = dims_join(arena, dims_join(arena, (Dims){shape.at, axis}, picks),
                            (Dims){shape.at + axis + 1, shape.count - axis - 1});
    offer(generator, build_value(generator->builder, OP_TORCH_INDEX_SELECT, VALUES(x, indices),
                                 shaped(generator, result, x->type->element),
                                 parsed(generator, "{dim = %d, batch_dims = %d}", axis, batched)));
}
