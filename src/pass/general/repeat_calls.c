#include "pass/general/repeat_calls.h"

#include "pass/general/outline.h"

/* An input or a result of an item, in whichever occurrence. */
typedef struct {
    int offset, index;
} Place;

typedef VECTOR(Place) Places;

typedef struct {
    Editor *editor;
    const Sequence *sequence;
    const Repeat *repeat;
    Places arguments, results;
} Folding;

static Item *item_at(const Folding *folding, int occurrence, int offset)
{
    return folding->sequence->items.at[folding->repeat->starts.at[occurrence] + offset];
}

static Value *input_at(const Folding *folding, int occurrence, Place place)
{
    return used_value(item_at(folding, occurrence, place.offset)->inputs.at[place.index]);
}

static Value *result_at(const Folding *folding, int occurrence, Place place)
{
    return item_at(folding, occurrence, place.offset)->op->results.at[place.index];
}

static bool is_inside(const Folding *folding, int occurrence, const Op *op)
{
    const Repeat *repeat = folding->repeat;
    return sequence_offset(folding->sequence, repeat->starts.at[occurrence], repeat->length, op) >= 0;
}

static bool is_shared_literal(const Folding *folding, Place place)
{
    const Attribute *literal = literal_of(input_at(folding, 0, place));
    for (int i = 1; literal && i < folding->repeat->starts.count; i++)
        if (literal_of(input_at(folding, i, place)) != literal)
            return false;
    return literal;
}

static bool escapes(const Folding *folding, Place place)
{
    for (int i = 0; i < folding->repeat->starts.count; i++)
        FOR_EACH_USE (use, result_at(folding, i, place))
            if (!is_inside(folding, i, use->user))
                return true;
    return false;
}

/* What comes into the function at a place. Places that get the same value in every occurrence share it. */
typedef struct {
    const Folding *folding;
    Place place;
    Value *stand_in;
} Import;

static bool same_import(const void *item, const void *key)
{
    const Import *a = item, *b = key;
    for (int i = 0; i < a->folding->repeat->starts.count; i++)
        if (input_at(a->folding, i, a->place) != input_at(a->folding, i, b->place))
            return false;
    return true;
}

static Value *stand_in_for(Folding *folding, Set *imports, Op *stand_ins, Place place)
{
    Arena *arena = folding->editor->scratch;
    Import import = {folding, place};
    uint64_t hash = 0;
    for (int i = 0; i < folding->repeat->starts.count; i++)
        hash = hash_pointer(hash, input_at(folding, i, place));
    const Import *known = set_find(imports, hash, same_import, &import);
    if (known)
        return known->stand_in;

    Value *outside = input_at(folding, 0, place);
    op_add_operand(folding->editor->cx, stand_ins, outside);
    import.stand_in = op_add_result(folding->editor->cx, stand_ins, outside->type);
    PUSH(arena, folding->arguments, place);
    set_add(arena, imports, hash, arena_copy(arena, &import, sizeof import));
    return import.stand_in;
}

static Values values_at(const Folding *folding, int occurrence, Places places,
                        Value *(*value_at)(const Folding *, int, Place))
{
    Values values = {NEW_ARRAY(folding->editor->scratch, Value *, places.count), places.count};
    for (int i = 0; i < places.count; i++)
        values.at[i] = value_at(folding, occurrence, places.at[i]);
    return values;
}

/* Two places with one value here may have two elsewhere, so the first occurrence takes stand-ins while it moves. */
static Op *outline_first(Folding *folding, const char *name)
{
    Editor *editor = folding->editor;
    Builder builder = builder_before(editor, item_at(folding, 0, 0)->op);
    Op *stand_ins =
        builder_insert(&builder, op_create(editor->cx, &(OpState){.name = "stand-ins", .loc = builder.loc}));
    Set imports = {0};
    VECTOR(Import) inputs = {0};
    OpList ops = {0};
    for (int offset = 0; offset < folding->repeat->length; offset++) {
        const Item *item = item_at(folding, 0, offset);
        PUSH(editor->scratch, ops, item->op);
        for (Place place = {offset}; place.index < item->inputs.count; place.index++)
            if (!is_inside(folding, 0, input_at(folding, 0, place)->op) && !is_shared_literal(folding, place))
                PUSH(editor->scratch, inputs,
                     (Import){folding, place, stand_in_for(folding, &imports, stand_ins, place)});
        for (Place place = {offset}; place.index < item->op->results.count; place.index++)
            if (escapes(folding, place))
                PUSH(editor->scratch, folding->results, place);
    }
    for (int i = 0; i < inputs.count; i++) {
        const Use *use = item_at(folding, 0, inputs.at[i].place.offset)->inputs.at[inputs.at[i].place.index];
        op_set_operand(use->user, use->index, inputs.at[i].stand_in);
    }
    Op *call = outline_ops(editor, ops, name, stand_ins->results, values_at(folding, 0, folding->results, result_at));
    op_set_operands(editor->cx, call, stand_ins->operands);
    op_erase(stand_ins);
    for (int offset = 0; offset < ops.count; offset++)
        item_at(folding, 0, offset)->op = NULL;
    return call;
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
static void replace_by_call(const Folding *folding, int occurrence, const Op *function)
{
    int last = folding->repeat->length - 1;
    Builder builder = builder_before(folding->editor, item_at(folding, occurrence, last)->op);
    builder.loc = location_join(builder.cx, item_at(folding, occurrence, 0)->op->loc, builder.loc);
    const Op *call = build_call(&builder, function, values_at(folding, occurrence, folding->arguments, input_at));
    for (int i = 0; i < call->results.count; i++)
        value_replace_uses(result_at(folding, occurrence, folding->results.at[i]), call->results.at[i]);
    for (int offset = last; offset >= 0; offset--)
        erase_item(builder.scratch, item_at(folding, occurrence, offset));
}

void call_repeat(Editor *editor, const Sequence *sequence, const Repeat *repeat, const char *name)
{
    Folding folding = {editor, sequence, repeat};
    Op *function = function_named_by(editor, op_attribute(outline_first(&folding, name), "callee"));
    op_set_attribute(editor->cx, function, "no_inline", attribute_unit(editor->cx));
    for (int i = 1; i < repeat->starts.count; i++)
        replace_by_call(&folding, i, function);
}
