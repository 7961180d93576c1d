/* Random ops whose sizes are operands. Most are made from the static op that another family has just added. */
#include "codegen/random/generator.h"

/* Mostly a constant; otherwise it is known only when the program runs. */
static Value *sizes_operand(Generator *generator, Dims shape, Dims numbers)
{
    const Type *type = shaped(generator, shape, type_integer(generator->cx, 64, SIGNLESS));
    const void *data = dims_copy(generator->arena, numbers).at;
    if (!one_in(generator, 4))
        return build_constant(generator->builder, attribute_dense(generator->cx, type, data));
    generator->program->needs_evaluator = true;
    return new_argument(generator, type, data);
}

static Value *list_operand(Generator *generator, Dims numbers)
{
    return sizes_operand(generator, DIMS(numbers.count), numbers);
}

/* The op's operands, then its attributes of these names. */
static Value *with_lists_as_operands(Generator *generator, Op *op, OpKind kind, const char *const *names, int count)
{
    VECTOR(Value *) operands = {0};
    const Attribute *attributes = op->attributes;
    for (int i = 0; i < op->operands.count; i++)
        PUSH(generator->arena, operands, op_operand(op, i));
    for (int i = 0; i < count; i++) {
        const Attribute *list = op_attribute(op, names[i]);
        Dims numbers = attribute_integers(generator->arena, list);
        Dims shape = list->kind == ATTRIBUTE_DENSE ? list->type->shape : DIMS(numbers.count);
        PUSH(generator->arena, operands, sizes_operand(generator, shape, numbers));
        attributes = attribute_with_field(generator->cx, attributes, names[i], NULL);
    }
    return build_value(generator->builder, kind, (Values){operands.at, operands.count}, op_result(op)->type,
                       attributes);
}

static Value *dynamic_twin(Generator *generator, Op *op)
{
    static const struct {
        OpKind kind, twin;
        int count;
        const char *names[3];
    } TWINS[] = {{OP_CONVOLUTION, OP_DYNAMIC_CONV, 1, {"padding"}},
                 {OP_GATHER, OP_DYNAMIC_GATHER, 1, {"slice_sizes"}},
                 {OP_PAD, OP_DYNAMIC_PAD, 3, {"edge_padding_low", "edge_padding_high", "interior_padding"}},
                 {OP_SLICE, OP_REAL_DYNAMIC_SLICE, 3, {"start_indices", "limit_indices", "strides"}}};
    const Type *type = op_result(op)->type;
    for (int i = 0; i < COUNT_OF(TWINS); i++)
        if (op->kind == (int)TWINS[i].kind)
            return with_lists_as_operands(generator, op, TWINS[i].twin, TWINS[i].names, TWINS[i].count);
    if (op->kind != OP_RESHAPE && op->kind != OP_BROADCAST_IN_DIM)
        return op_result(op);
    return build_value(generator->builder, op->kind == OP_RESHAPE ? OP_DYNAMIC_RESHAPE : OP_DYNAMIC_BROADCAST_IN_DIM,
                       VALUES(op_operand(op, 0), list_operand(generator, type->shape)), type, op->attributes);
}

void add_dynamic_twin(Generator *generator)
{
    static Family *const FAMILIES[] = {add_convolution, add_gather, add_pad, add_views, add_views, add_views};
    ONE_OF(generator, FAMILIES)(generator);
    Value **last = &generator->pool.at[generator->pool.count - 1];
    if ((*last)->op && (*last)->op->results.count)
        *last = dynamic_twin(generator, (*last)->op);
}

void add_dynamic_iota(Generator *generator)
{
    Dims shape = any_shape(generator, (int)between(generator, 1, 3), generator->budget);
    const Type *type = shaped(generator, shape, any_integer_element(generator));
    const Attribute *axis = parsed(generator, "{iota_dimension = %d}", (int)between(generator, 0, shape.count - 1));
    offer(generator,
          build_value(generator->builder, OP_DYNAMIC_IOTA, VALUES(list_operand(generator, shape)), type, axis));
}

/* An axis is cut short at run time, and summed away again. */
void add_bounded(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = with_an_axis(generator, any_ordered_value(generator));
    x = build_convert(builder, x, any_integer_element(generator));
    int axis = (int)between(generator, 0, value_rank(x) - 1);
    int32_t *number = NEW(generator->arena, int32_t);
    *number = (int32_t)between(generator, 0, value_shape(x).at[axis]);
    Value *size = value_with_data(generator, shaped(generator, NO_DIMS, plain_i32(generator)), number);
    Dims shape = dims_copy(generator->arena, value_shape(x));
    shape.at[axis] = DYNAMIC;
    const Type *type = shaped(generator, shape, x->type->element);
    const Attribute *dimension = parsed(generator, "{dimension = %d}", axis);
    x = build_value(builder, OP_SET_DIMENSION_SIZE, VALUES(x, size), type, dimension);
    if (one_in(generator, 2))
        x = build_binary(builder, OP_MULTIPLY, x, build_reverse(builder, x, DIMS(axis)));
    if (one_in(generator, 3))
        x = build_value(builder, OP_CONCATENATE, VALUES(x, x), type, dimension);
    offer(generator, build_value(builder, OP_GET_DIMENSION_SIZE, VALUES(x), size->type, dimension));
    offer(generator, build_reduce(builder, OP_ADD, x, neutral_value(generator, OP_ADD, type->element), DIMS(axis)));
}
