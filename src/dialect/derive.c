/* Rules are written for checking, so they expect results that fit the op's row, and overwrite what follows from the
 * rest. Here they are run on guesses. */
#include "dialect/derive.h"

#include "dialect/infer.h"
#include "dialect/schema.h"

/* The values that the results are likeliest to resemble. */
static Values models_of(const Op *op)
{
    const Block *branch = (op->kind == OP_IF || op->kind == OP_CASE) && op->region_count ? op_body(op, 0) : NULL;
    return branch && branch->last ? branch->last->operands : op->operands;
}

/* For a row with any number of results. */
static int variadic_count(const Op *op)
{
    switch (op->kind) {
    case OP_REDUCE:
    case OP_REDUCE_WINDOW:
    case OP_SCATTER: return op->operands.count / 2;
    case OP_CALL:
    case OP_COMPOSITE:
    case OP_CUSTOM_CALL: return 0;
    default: return models_of(op).count;
    }
}

/* The set of each result. */
static TypeSet *result_sets(Arena *arena, const Op *op, int *count)
{
    const TypeSet *listed = op_schema(op->kind)->results;
    int single = 0, many = 0;
    for (int i = 0; i < MOST_RESULT_SETS && listed[i]; i++)
        ++*(listed[i] & MANY ? &many : &single);
    int wanted = *count ? *count : single + (many ? variadic_count(op) : 0);
    TypeSet *sets = NEW_ARRAY(arena, TypeSet, max64(wanted, single));
    *count = 0;
    for (int i = 0; i < single + many; i++)
        for (int left = listed[i] & MANY ? wanted - single : 1; left > 0; left--)
            sets[(*count)++] = listed[i];
    return sets;
}

/* A type of the set that is as close to `like` as can be, with its sizes left open. `element` may be NULL. */
static const Type *guess_type(Context *cx, Arena *scratch, TypeSet set, const Type *like, const Type *element)
{
    const Type *f32 = type_f32(cx), *own = like->kind == TYPE_TENSOR ? like->element : f32;
    const Type *elements[] = {element ? element : own,
                              own->kind == TYPE_COMPLEX ? own->element : type_bool(cx),
                              own->kind == TYPE_QUANTIZED ? own->quantization.expressed : type_bool(cx),
                              type_complex(cx, own->kind == TYPE_FLOAT ? own : f32),
                              type_i32(cx),
                              type_integer(cx, 32, UNSIGNED),
                              f32};
    const Dims shapes[] = {dims_filled(scratch, like->shape.count, DYNAMIC), like->shape, NO_DIMS, DIMS(DYNAMIC)};
    if (like->kind != TYPE_TENSOR && type_set_holds(set, like))
        return like;
    for (int i = 0; i < (element ? 1 : COUNT_OF(elements)); i++)
        for (int j = 0; j < COUNT_OF(shapes); j++)
            if (type_set_holds(set, type_tensor(cx, shapes[j], elements[i])))
                return type_tensor(cx, shapes[j], elements[i]);
    return set & A_TOKEN   ? type_token(cx)
           : set & A_TUPLE ? type_tuple(cx, NO_TYPES)
                           : type_tensor(cx, like->shape, elements[0]);
}

static bool is_whole_hint(Types hints, int index)
{
    return hints.count && !hints.at[index]->unranked;
}

/* Guesses that the results are like their models from `first` on. */
static Status try_guess(Context *cx, Arena *scratch, Op *op, Types hints, const TypeSet *sets, int first)
{
    int count = op->results.count;
    Values models = models_of(op);
    Inference in = {cx, scratch, op, {NEW_ARRAY(scratch, const Type *, count), count}};
    /* A copy that is not interned shows whether the rule has left it alone. */
    Type *marks = NEW_ARRAY(scratch, Type, count);
    for (int i = 0; i < count; i++) {
        const Type *like = models.count ? models.at[(first + i) % models.count]->type : type_scalar(cx, type_f32(cx));
        op->results.at[i]->type =
            is_whole_hint(hints, i) ? hints.at[i]
                                    : guess_type(cx, scratch, sets[i], like, hints.count ? hints.at[i]->element : NULL);
        marks[i] = *op->results.at[i]->type;
        in.results.at[i] = &marks[i];
    }
    TRY(check_signature(op_schema(op->kind), &in));
    TRY(op_schema(op->kind)->rule(&in));
    for (int i = 0; i < count; i++) {
        bool is_fixed = is_whole_hint(hints, i) || sets[i] == A_TOKEN || sets[i] & RANK_0;
        bool follows = in.results.at[i] != &marks[i] && (!(sets[i] & STATIC) || op->traits & TRAIT_CONSTANT);
        REQUIRE(&in, is_fixed || follows, "needs the type of result %d, which does not follow from its operands", i);
        if (!is_fixed)
            op->results.at[i]->type = in.results.at[i];
        REQUIRE(&in, !hints.count || op->results.at[i]->type->element == hints.at[i]->element,
                "gives a %s; expected elements of type %s", type_text(cx, op->results.at[i]->type),
                type_text(cx, hints.at[i]->element));
    }
    return infer_result_types(cx, scratch, op, &in.results);
}

Status derive_results(Context *cx, Arena *scratch, Op *op, Types hints)
{
    enum { MOST_GUESSES = 3 };
    int count = hints.count;
    const TypeSet *sets = result_sets(scratch, op, &count);
    if (hints.count && hints.count != count)
        return op_error(cx, op, "is given %d result types; expected %d", hints.count, count);
    for (int i = 0; i < count; i++)
        op_add_result(cx, op, type_token(cx));

    /* If no guess serves, the complaint is that about the first. */
    int before = cx->diagnostics.count;
    Status status = try_guess(cx, scratch, op, hints, sets, 0);
    int after = cx->diagnostics.count;
    for (int first = 1; status != STATUS_OK && first < min64(op->operands.count, MOST_GUESSES); first++)
        status = try_guess(cx, scratch, op, hints, sets, first);
    cx->diagnostics.count = status == STATUS_OK ? before : after;
    return status;
}
