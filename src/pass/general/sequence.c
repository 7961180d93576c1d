#include "pass/general/sequence.h"

#include <string.h>

#include "pass/general/match.h"
#include "pass/general/outline.h"

/* All that there is to an op but where its inputs come from. */
typedef struct {
    VECTOR(uintptr_t) words;
    int symbol;
} Spelling;

typedef struct {
    Arena *arena;
    Sequence sequence;
    Set spellings;
    Spelling current;
    Item *item;
    Map inner_values; /* from a value to its number in its item */
    int inner_count;
} Speller;

int sequence_offset(const Sequence *sequence, int start, int length, const Op *op)
{
    const Item *item = op ? map_get(&sequence->owners, op) : NULL;
    return item && item->position >= start && item->position < start + length ? item->position - start : -1;
}

static void spell(Speller *speller, uintptr_t word)
{
    PUSH(speller->arena, speller->current.words, word);
}

static void spell_definitions(Speller *speller, Values values, bool inner)
{
    spell(speller, (uintptr_t)values.count);
    for (int i = 0; i < values.count; i++) {
        spell(speller, (uintptr_t)values.at[i]->type);
        int number = ++speller->inner_count;
        if (inner)
            map_put(speller->arena, &speller->inner_values, values.at[i],
                    arena_copy(speller->arena, &number, sizeof number));
    }
}

static void spell_op(Speller *speller, Op *op)
{
    map_put(speller->arena, &speller->sequence.owners, op, speller->item);
    spell(speller, (uintptr_t)op->kind);
    spell(speller, (uintptr_t)op->attributes);
    spell(speller, (uintptr_t)op->operands.count);
    for (int i = 0; i < op->operands.count; i++) {
        const int *number = map_get(&speller->inner_values, op_operand(op, i));
        spell(speller, (uintptr_t)op_operand(op, i)->type);
        spell(speller, number ? (uintptr_t)*number : 0);
        if (!number)
            PUSH(speller->arena, speller->item->inputs, &op->operand_uses[i]);
    }
    spell_definitions(speller, op->results, op != speller->item->op);
    spell(speller, (uintptr_t)op->region_count);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i]) {
            spell_definitions(speller, block->arguments, true);
            FOR_EACH_OP (inner, block)
                spell_op(speller, inner);
        }
}

static bool same_spelling(const void *item, const void *key)
{
    const Spelling *a = item, *b = key;
    return a->words.count == b->words.count &&
           memcmp(a->words.at, b->words.at, (size_t)a->words.count * sizeof *a->words.at) == 0;
}

static int symbol_of(Speller *speller, Item *item)
{
    Spelling *current = &speller->current;
    speller->item = item;
    speller->inner_count = current->words.count = 0;
    spell_op(speller, item->op);
    uint64_t hash = hash_bytes(0, current->words.at, (size_t)current->words.count * sizeof *current->words.at);
    const Spelling *known = set_find(&speller->spellings, hash, same_spelling, current);
    if (known)
        return known->symbol;
    current->symbol = speller->sequence.alphabet++;
    set_add(speller->arena, &speller->spellings, hash, arena_copy(speller->arena, current, sizeof *current));
    current->words.at = NULL;
    current->words.capacity = 0;
    return current->symbol;
}

static void append_item(Speller *speller, Op *op)
{
    Item *item = NEW(speller->arena, Item);
    item->op = op;
    item->position = speller->sequence.items.count;
    item->symbol = op ? symbol_of(speller, item) : 0;
    PUSH(speller->arena, speller->sequence.items, item);
}

static bool can_move(const Op *op)
{
    return op->results.count && !op_is_control_flow(op) && op_is_plain(op) && !op_has_effects(op);
}

static void append_blocks(Speller *speller, Op *parent)
{
    for (int i = 0; i < parent->region_count; i++)
        FOR_EACH_BLOCK (block, &parent->regions[i]) {
            FOR_EACH_OP (op, block) {
                if (op->results.count == 1 && literal_of(op_result(op)))
                    continue;
                append_item(speller, can_move(op) ? op : NULL);
                if (op_is_control_flow(op))
                    append_blocks(speller, op);
            }
            append_item(speller, NULL);
        }
}

Sequence sequence_of(Arena *arena, Op *module)
{
    Speller speller = {arena};
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC)
            append_blocks(&speller, op);
    return speller.sequence;
}
