#include "pass/general/outline.h"

#include "ir/builder.h"
#include "pass/general/match.h"

/* An input or a result of an item, in whichever occurrence. */
typedef struct {
    int offset, index;
} Place;

typedef struct {
    Context *cx;
    Arena *arena;
    const Sequence *sequence;
    const Repeat *repeat;
    VECTOR(Place) arguments, results;
} Outliner;

static Item *item_at(const Outliner *outliner, int occurrence, int offset)
{
    return outliner->sequence->items.at[outliner->repeat->starts.at[occurrence] + offset];
}

static Value *input_at(const Outliner *outliner, int occurrence, Place place)
{
    return used_value(item_at(outliner, occurrence, place.offset)->inputs.at[place.index]);
}

static Value *result_at(const Outliner *outliner, int occurrence, Place place)
{
    return item_at(outliner, occurrence, place.offset)->op->results.at[place.index];
}

static bool is_inside(const Outliner *outliner, int occurrence, const Op *op)
{
    const Repeat *repeat = outliner->repeat;
    return sequence_offset(outliner->sequence, repeat->starts.at[occurrence], repeat->length, op) >= 0;
}

static bool is_shared_literal(const Outliner *outliner, Place place)
{
    const Attribute *literal = literal_of(input_at(outliner, 0, place));
    for (int i = 1; literal && i < outliner->repeat->starts.count; i++)
        if (literal_of(input_at(outliner, i, place)) != literal)
            return false;
    return literal;
}

static bool escapes(const Outliner *outliner, Place place)
{
    for (int i = 0; i < outliner->repeat->starts.count; i++)
        FOR_EACH_USE (use, result_at(outliner, i, place))
            if (!is_inside(outliner, i, use->user))
                return true;
    return false;
}

/* What comes into the function at a place. Places that get the same value in every occurrence share it. */
typedef struct {
    const Outliner *outliner;
    Place place;
    Value *inside;
} Import;

static bool same_import(const void *item, const void *key)
{
    const Import *a = item, *b = key;
    for (int i = 0; i < a->outliner->repeat->starts.count; i++)
        if (input_at(a->outliner, i, a->place) != input_at(a->outliner, i, b->place))
            return false;
    return true;
}

static Value *copy_literal(Builder *builder, const Value *literal)
{
    Op *copy = op_clone(builder->cx, literal->op, builder->scratch, &(Map){0});
    if (copy->operands.count)
        op_set_operand(copy, 0, copy_literal(builder, op_operand(copy, 0)));
    op_insert(copy, builder->block, NULL);
    return op_result(copy);
}

static Value *import_input(Outliner *outliner, Builder *builder, Set *imports, Place place)
{
    Import import = {outliner, place};
    uint64_t hash = 0;
    for (int i = 0; i < outliner->repeat->starts.count; i++)
        hash = hash_pointer(hash, input_at(outliner, i, place));
    const Import *known = set_find(imports, hash, same_import, &import);
    if (known)
        return known->inside;

    const Value *outside = input_at(outliner, 0, place);
    if (is_shared_literal(outliner, place)) {
        import.inside = copy_literal(builder, outside);
    } else {
        const Location *loc = outside->op ? outside->op->loc : outside->loc;
        import.inside = block_add_argument(outliner->cx, builder->block, outside->type, loc);
        PUSH(outliner->arena, outliner->arguments, place);
    }
    set_add(outliner->arena, imports, hash, arena_copy(outliner->arena, &import, sizeof import));
    return import.inside;
}

/* Copies the first occurrence, and returns the copies of the results that any occurrence hands on. */
static Values copy_body(Outliner *outliner, Builder *builder)
{
    Arena *arena = outliner->arena;
    Set imports = {0};
    Map copies = {0};
    VECTOR(Value *) returned = {0};
    for (int offset = 0; offset < outliner->repeat->length; offset++) {
        const Item *item = item_at(outliner, 0, offset);
        /* Two places with one value here may have two elsewhere, so the copy cannot go by values alone. */
        Value **inputs = NEW_ARRAY(arena, Value *, item->inputs.count);
        Value **originals = NEW_ARRAY(arena, Value *, item->inputs.count);
        for (int i = 0; i < item->inputs.count; i++) {
            originals[i] = used_value(item->inputs.at[i]);
            bool inside = is_inside(outliner, 0, originals[i]->op);
            inputs[i] = inside ? originals[i] : import_input(outliner, builder, &imports, (Place){offset, i});
        }
        for (int i = 0; i < item->inputs.count; i++)
            op_set_operand(item->inputs.at[i]->user, item->inputs.at[i]->index, inputs[i]);
        Op *copy = op_clone(outliner->cx, item->op, arena, &copies);
        op_insert(copy, builder->block, NULL);
        for (int i = 0; i < item->inputs.count; i++)
            op_set_operand(item->inputs.at[i]->user, item->inputs.at[i]->index, originals[i]);

        for (int i = 0; i < copy->results.count; i++)
            if (escapes(outliner, (Place){offset, i})) {
                PUSH(arena, outliner->results, (Place){offset, i});
                PUSH(arena, returned, copy->results.at[i]);
            }
    }
    return (Values){returned.at, returned.count};
}

static const Location *span_of(const Outliner *outliner, int occurrence)
{
    return location_join(outliner->cx, item_at(outliner, occurrence, 0)->op->loc,
                         item_at(outliner, occurrence, outliner->repeat->length - 1)->op->loc);
}

static Types build_function(Outliner *outliner, Op *module, const char *name)
{
    Context *cx = outliner->cx;
    Builder builder = {cx, outliner->arena, op_body(module, 0), .loc = span_of(outliner, 0)};
    Op *function = build_op(&builder, OP_FUNC, NO_VALUES, NO_TYPES, NULL, 1);
    builder.block = build_block(&builder, function, 0, NO_TYPES);
    Values returned = copy_body(outliner, &builder);
    build_op(&builder, OP_FUNC_RETURN, returned, NO_TYPES, NULL, 0);

    Types results = values_types(outliner->arena, returned);
    const Type *signature = type_function(cx, values_types(outliner->arena, builder.block->arguments), results);
    function->attributes = attribute_dictionary(
        cx, FIELDS({"sym_name", attribute_string(cx, name)}, {"function_type", attribute_type(cx, signature)},
                   {"sym_visibility", attribute_string(cx, "private")}, {"no_inline", attribute_unit(cx)}));
    return results;
}

static void erase_if_unused_literal(Value *value)
{
    if (value->uses || !literal_of(value) || !value->op->block)
        return;
    Value *source = value->op->operands.count ? op_operand(value->op, 0) : NULL;
    op_erase(value->op);
    if (source)
        erase_if_unused_literal(source);
}

static void erase_item(Arena *arena, Item *item)
{
    Value **inputs = NEW_ARRAY(arena, Value *, item->inputs.count);
    for (int i = 0; i < item->inputs.count; i++)
        inputs[i] = used_value(item->inputs.at[i]);
    op_erase(item->op);
    item->op = NULL;
    for (int i = 0; i < item->inputs.count; i++)
        erase_if_unused_literal(inputs[i]);
}

/* The call stands at the occurrence's end, after any literals among its ops. */
static void replace_by_call(const Outliner *outliner, int occurrence, Types results, const Attribute *attributes)
{
    int last = outliner->repeat->length - 1;
    Values arguments = {NEW_ARRAY(outliner->arena, Value *, outliner->arguments.count), outliner->arguments.count};
    for (int i = 0; i < arguments.count; i++)
        arguments.at[i] = input_at(outliner, occurrence, outliner->arguments.at[i]);

    Builder builder = {outliner->cx, outliner->arena};
    builder_move_before(&builder, item_at(outliner, occurrence, last)->op);
    builder.loc = span_of(outliner, occurrence);
    const Op *call = build_op(&builder, OP_CALL, arguments, results, attributes, 0);
    for (int i = 0; i < results.count; i++)
        value_replace_uses(result_at(outliner, occurrence, outliner->results.at[i]), call->results.at[i]);
    for (int offset = last; offset >= 0; offset--)
        erase_item(outliner->arena, item_at(outliner, occurrence, offset));
}

void outline_repeat(Context *cx, Arena *arena, Op *module, const Sequence *sequence, const Repeat *repeat,
                    const char *name)
{
    Outliner outliner = {cx, arena, sequence, repeat};
    Types results = build_function(&outliner, module, name);
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"callee", attribute_symbol(cx, name)}));
    for (int i = 0; i < repeat->starts.count; i++)
        replace_by_call(&outliner, i, results, attributes);
}
