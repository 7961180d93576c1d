/* Leaves only tensors: a tuple becomes its members, and a token an empty tensor, since ops run in program order. */
#include "pass/lower/split.h"

static bool is_tuple(const Type *type)
{
    return type->kind == TYPE_TUPLE;
}

static Types member_types(Builder *builder, const Type *tuple)
{
    (void)builder;
    return tuple->members;
}

static Values take_members(Builder *builder, Value *tuple)
{
    Context *cx = builder->cx;
    Values members = values_new(builder, tuple->type->members.count);
    for (int i = 0; i < members.count; i++) {
        const Attribute *index = attribute_i32(cx, i);
        members.at[i] = build_value(builder, OP_GET_TUPLE_ELEMENT, VALUES(tuple), tuple->type->members.at[i],
                                    attribute_dictionary(cx, FIELDS({"index", index})));
    }
    return members;
}

static Value *make_tuple(Builder *builder, const Type *type, Values members)
{
    return build_value(builder, OP_TUPLE, members, type, NULL);
}

static Value *forward_member(Rewriter *rewriter, Op *op)
{
    (void)rewriter;
    const Op *tuple = defined_by(op_operand(op, 0), OP_TUPLE);
    return tuple ? op_operand(tuple, (int)op_integer(op, "index", 0)) : NULL;
}

/* One level at a time: the new op comes round again for nested tuples. */
static bool flatten_signature(Rewriter *rewriter, Op *op)
{
    static const Splitting into_members = {is_tuple, member_types, take_members, make_tuple};
    if (op->kind == OP_TUPLE || op->kind == OP_GET_TUPLE_ELEMENT || op->kind == OP_UNREGISTERED ||
        op->traits & TRAIT_TERMINATOR)
        return false;
    return split_signature(rewriter, op, &into_members);
}

static Value *make_empty_tensor(Rewriter *rewriter, Op *op)
{
    return build_splat(&rewriter->builder, op_result(op)->type, 0);
}

static bool is_token(const Type *type)
{
    return type->kind == TYPE_TOKEN;
}

static const Type *without_token(Context *cx, const Type *type)
{
    return is_token(type) ? type_tensor(cx, DIMS(0), type_bool(cx)) : type;
}

Status flatten_tuples(Context *cx, Op *module, const char *options)
{
    static const Pattern tuple_patterns[] = {{OP_GET_TUPLE_ELEMENT, forward_member},
                                             {ANY_OP, .rewrite = flatten_signature}};
    static const Pattern token_patterns[] = {{OP_AFTER_ALL, make_empty_tensor}, {OP_CREATE_TOKEN, make_empty_tensor}};
    (void)options;
    if (op_holds_type(module, is_tuple))
        TRY(apply_patterns(cx, module, tuple_patterns, COUNT_OF(tuple_patterns), NULL));
    if (!op_holds_type(module, is_token))
        return STATUS_OK;
    retype_module(cx, module, without_token);
    return lower_with_patterns(cx, module, token_patterns, COUNT_OF(token_patterns));
}
