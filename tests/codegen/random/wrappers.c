/* Random ops that only pass values on: tuples, tokens, annotations, and collectives among one device. */
#include "codegen/random/generator.h"
#include "ir/spelling.h"

void add_tuple(Generator *generator)
{
    Builder *builder = generator->builder;
    Value *x = any_value(generator), *y = any_value(generator);
    Value *inner = build_value(builder, OP_TUPLE, VALUES(y), type_tuple(generator->cx, TYPES(y->type)), NULL);
    Value *part =
        build_value(builder, OP_TUPLE, VALUES(x, inner), type_tuple(generator->cx, TYPES(x->type, inner->type)), NULL);
    while (part->type->kind == TYPE_TUPLE) {
        int index = (int)between(generator, 0, part->type->members.count - 1);
        part = build_value(builder, OP_GET_TUPLE_ELEMENT, VALUES(part), part->type->members.at[index],
                           parsed(generator, "{index = %d : i32}", index));
    }
    offer(generator, part);
}

void add_barrier(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *type = type_token(generator->cx);
    Value *token = build_value(builder, OP_CREATE_TOKEN, NO_VALUES, type, NULL), *x = any_value(generator);
    token = build_value(builder, OP_AFTER_ALL, VALUES(token, token), type, NULL);
    offer(generator,
          op_result(build_op(builder, OP_OPTIMIZATION_BARRIER, VALUES(x, token), TYPES(x->type, type), NULL, 0)));
}

void add_annotation(Generator *generator)
{
    Value *x = any_value(generator);
    offer(generator, build_value(generator->builder, OP_CUSTOM_CALL, VALUES(x), x->type,
                                 parsed(generator, "{call_target_name = \"Sharding\"}")));
}

void add_check(Generator *generator)
{
    static const OpKind OF_TWO[] = {OP_CHECK_EXPECT_EQ, OP_CHECK_EXPECT_ALMOST_EQ, OP_CHECK_EXPECT_CLOSE};
    static const OpKind OF_ONE[] = {OP_CHECK_EXPECT_EQ_CONST, OP_CHECK_EXPECT_ALMOST_EQ_CONST};
    Builder *builder = generator->builder;
    Value *x = build_convert(builder, any_ordered_value(generator), plain_i32(generator));
    Value *same = build_unary(builder, OP_NOT, build_unary(builder, OP_NOT, x));
    const Type *real = plain_f32(generator);
    if (one_in(generator, 2)) {
        Values pair = VALUES(build_convert(builder, x, real), build_convert(builder, same, real));
        build_op(builder, ONE_OF(generator, OF_TWO), pair, NO_TYPES, NULL, 0);
        return;
    }
    Value *zeros = build_convert(builder, build_binary(builder, OP_SUBTRACT, x, same), real);
    build_op(builder, ONE_OF(generator, OF_ONE), VALUES(zeros), NO_TYPES,
             splat_like(generator, zeros, 0)->op->attributes, 0);
}

static Value *any_collective_of(Generator *generator, Builder *builder, Value *x, int choices)
{
#define GROUPS "replica_groups = dense<0> : tensor<1x1xi64>"
    /* The first five may be asynchronous. */
    static const struct {
        OpKind kind;
        int regions;
        const char *attributes;
    } FORMS[] = {{OP_ALL_GATHER, 0, GROUPS ", all_gather_dim = 0"},
                 {OP_ALL_REDUCE, 1, GROUPS},
                 {OP_ALL_TO_ALL, 0, GROUPS ", split_dimension = 0, concat_dimension = 0, split_count = 1"},
                 {OP_COLLECTIVE_BROADCAST, 0, GROUPS},
                 {OP_COLLECTIVE_PERMUTE, 0, "source_target_pairs = dense<0> : tensor<1x2xi64>"},
                 {OP_COLLECTIVE_REDUCE, 1, GROUPS},
                 {OP_CROSS_REPLICA_SUM, 0, GROUPS},
                 {OP_REDUCE_SCATTER, 1, GROUPS ", scatter_dimension = 0"}};
#undef GROUPS
    int form = (int)between(generator, 0, min64(choices, COUNT_OF(FORMS)) - 1);
    Op *op = build_op(builder, FORMS[form].kind, VALUES(x), TYPES(x->type),
                      parsed(generator, "{%s}", FORMS[form].attributes), FORMS[form].regions);
    if (op->region_count)
        add_combining_body(generator, op, 0, OP_ADD, x->type->element);
    return op_result(op);
}

/* Devices may not share out an empty axis. */
static Value *any_shared_value(Generator *generator)
{
    Value *x = with_an_axis(generator, any_value(generator));
    return value_shape(x).at[0] ? x : build_reshape(generator->builder, x, DIMS(1, 0));
}

void add_collective(Generator *generator)
{
    Value *x = any_shared_value(generator);
    offer(generator, any_collective_of(generator, generator->builder, x, INT32_MAX));
}

void add_asynchronous(Generator *generator)
{
    Value *x = any_shared_value(generator);
    const Type *future = parsed(generator, "!stablehlo.future<%s>", type_text(generator->cx, x->type))->type;
    Op *start = build_op(generator->builder, OP_ASYNC_START, VALUES(x), TYPES(future), NULL, 1);
    Builder body = builder_at_end(generator->builder, build_block(generator->builder, start, 0, TYPES(x->type)));
    build_return(&body, VALUES(any_collective_of(generator, &body, body.block->arguments.at[0], 5)));
    offer(generator, build_value(generator->builder, OP_ASYNC_DONE, start->results, x->type, NULL));
}

void add_process_id(Generator *generator)
{
    const Type *type = shaped(generator, NO_DIMS, type_integer(generator->cx, 32, UNSIGNED));
    offer(generator, build_value(generator->builder, one_in(generator, 2) ? OP_PARTITION_ID : OP_REPLICA_ID, NO_VALUES,
                                 type, NULL));
}
