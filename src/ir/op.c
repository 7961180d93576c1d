#include "ir/op.h"

#include <string.h>

static void link_use(Use *use, Value *value)
{
    use->next = value->uses;
    use->link = &value->uses;
    if (use->next)
        use->next->link = &use->next;
    value->uses = use;
}

static void unlink_use(Use *use)
{
    if (!use->link)
        return;
    *use->link = use->next;
    if (use->next)
        use->next->link = use->link;
    use->link = NULL;
}

void op_set_operand(Op *op, int index, Value *value)
{
    unlink_use(&op->operand_uses[index]);
    op->operands.at[index] = value;
    link_use(&op->operand_uses[index], value);
}

void op_set_operands(Context *cx, Op *op, Values operands)
{
    Value **kept = arena_copy(cx->arena, operands.at, (size_t)operands.count * sizeof(Value *));
    Use *uses = NEW_ARRAY(cx->arena, Use, operands.count);
    for (int i = 0; i < op->operands.count; i++)
        unlink_use(&op->operand_uses[i]);
    op->operands = (Values){kept, operands.count};
    op->operand_uses = uses;
    for (int i = 0; i < operands.count; i++) {
        uses[i] = (Use){.user = op, .index = i};
        link_use(&uses[i], kept[i]);
    }
}

static Values with_value(Context *cx, Values values, Value *added)
{
    Values longer = {NEW_ARRAY(cx->arena, Value *, values.count + 1), values.count + 1};
    for (int i = 0; i < longer.count; i++)
        longer.at[i] = i < values.count ? values.at[i] : added;
    return longer;
}

void op_add_operand(Context *cx, Op *op, Value *value)
{
    op_set_operands(cx, op, with_value(cx, op->operands, value));
}

void op_erase_operand(Op *op, int index)
{
    for (int i = index + 1; i < op->operands.count; i++)
        op_set_operand(op, i - 1, op_operand(op, i));
    unlink_use(&op->operand_uses[--op->operands.count]);
}

Value *op_add_result(Context *cx, Op *op, const Type *type)
{
    Value *result = NEW(cx->arena, Value);
    *result = (Value){.type = type, .op = op, .index = op->results.count};
    op->results = with_value(cx, op->results, result);
    return result;
}

static void remove_value(Values *values, int index)
{
    assert(!values->at[index]->uses);
    values->count--;
    for (int i = index; i < values->count; i++) {
        values->at[i] = values->at[i + 1];
        values->at[i]->index = i;
    }
}

void op_erase_result(Op *op, int index)
{
    remove_value(&op->results, index);
}

void op_set_attribute(Context *cx, Op *op, const char *name, const Attribute *value)
{
    const Attribute *attributes = attribute_with_field(cx, op->attributes, name, value);
    op->attributes = attributes->count ? attributes : NULL;
}

void value_replace_uses(Value *value, Value *replacement)
{
    while (value != replacement && value->uses)
        op_set_operand(value->uses->user, value->uses->index, replacement);
}

void value_replace_uses_except(Value *value, Value *replacement, const Op *maker)
{
    FOR_EACH_USE (use, value)
        if (use->user != maker)
            op_set_operand(use->user, use->index, replacement);
}

int op_kind_named(const Context *cx, const char *name)
{
    const OpInfo *info = map_get(&cx->ops_by_name, name);
    return info ? (int)(info - cx->ops) : 0;
}

Op *op_create(Context *cx, const OpState *state)
{
    Op *op = NEW(cx->arena, Op);
    op->kind = state->kind;
    op->traits = cx->ops[state->kind].traits;
    op->name = state->kind ? cx->ops[state->kind].name : intern(cx, state->name);
    op->loc = state->loc;
    op->attributes = state->attributes && state->attributes->count ? state->attributes : NULL;
    op_set_operands(cx, op, state->operands);

    Value *results = NEW_ARRAY(cx->arena, Value, state->results.count);
    op->results = (Values){NEW_ARRAY(cx->arena, Value *, state->results.count), state->results.count};
    for (int i = 0; i < state->results.count; i++) {
        results[i] = (Value){.type = state->results.at[i], .op = op, .index = i};
        op->results.at[i] = &results[i];
    }

    op->region_count = state->region_count;
    op->regions = NEW_ARRAY(cx->arena, Region, state->region_count);
    for (int i = 0; i < state->region_count; i++)
        op->regions[i].owner = op;
    return op;
}

static void detach(Op *op)
{
    if (!op->block)
        return;
    *(op->previous ? &op->previous->next : &op->block->first) = op->next;
    *(op->next ? &op->next->previous : &op->block->last) = op->previous;
    op->block = NULL;
    op->previous = op->next = NULL;
}

void op_insert(Op *op, Block *block, Op *before)
{
    assert(op != before && (!before || before->block == block));
    detach(op);
    op->block = block;
    op->next = before;
    op->previous = before ? before->previous : block->last;
    *(op->previous ? &op->previous->next : &block->first) = op;
    *(before ? &before->previous : &block->last) = op;
}

void op_erase(Op *op)
{
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            FOR_EACH_OP (inner, block)
                op_erase(inner);
    for (int i = 0; i < op->operands.count; i++)
        unlink_use(&op->operand_uses[i]);
    detach(op);
}

void region_append(Region *region, Block *block)
{
    block->region = region;
    block->next = NULL;
    *(region->last ? &region->last->next : &region->first) = block;
    region->last = block;
}

void region_move(Region *from, Region *to)
{
    for (Block *block = from->first, *next; block; block = next) {
        next = block->next;
        region_append(to, block);
    }
    from->first = from->last = NULL;
}

Block *block_new(Context *cx, Region *region)
{
    Block *block = NEW(cx->arena, Block);
    if (region)
        region_append(region, block);
    return block;
}

Value *block_add_argument(Context *cx, Block *block, const Type *type, const Location *loc)
{
    Values *arguments = &block->arguments;
    if (arguments->count == block->argument_capacity)
        arguments->at = arena_grow(cx->arena, arguments->at, &block->argument_capacity, sizeof(Value *));
    Value *argument = NEW(cx->arena, Value);
    *argument = (Value){.type = type, .block = block, .index = arguments->count, .loc = loc};
    arguments->at[arguments->count++] = argument;
    return argument;
}

void block_erase_argument(Block *block, int index)
{
    remove_value(&block->arguments, index);
}

Op *op_parent(const Op *op)
{
    return op->block && op->block->region ? op->block->region->owner : NULL;
}

bool op_contains(const Op *outer, const Op *inner)
{
    while (inner && inner != outer)
        inner = op_parent(inner);
    return inner != NULL;
}

bool op_is_pure(const Op *op)
{
    if (!(op->traits & (TRAIT_PURE | TRAIT_TERMINATOR)))
        return false;
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            FOR_EACH_OP (inner, block)
                if (!op_is_pure(inner))
                    return false;
    return true;
}

bool op_is_unused(const Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->uses)
            return false;
    return true;
}

Block *value_block(const Value *value)
{
    return value->op ? value->op->block : value->block;
}

bool op_in_dialect(const Op *op, const char *dialect)
{
    size_t length = strlen(dialect);
    return strncmp(op->name, dialect, length) == 0 && op->name[length] == '.';
}

Values values_range(Values values, int first, int count)
{
    return count ? (Values){values.at + first, count} : NO_VALUES;
}

Types values_types(Arena *arena, Values values)
{
    Types types = {NEW_ARRAY(arena, const Type *, values.count), values.count};
    for (int i = 0; i < values.count; i++)
        types.at[i] = values.at[i]->type;
    return types;
}

Status op_walk(Op *root, Status (*visit)(void *user, Op *op), void *user)
{
    for (int i = 0; i < root->region_count; i++)
        FOR_EACH_BLOCK (block, &root->regions[i])
            FOR_EACH_OP (op, block) {
                TRY(op_walk(op, visit, user));
                TRY(visit(user, op));
            }
    return STATUS_OK;
}

typedef struct {
    Arena *arena;
    const Op *outer;
    Map seen;
    VECTOR(Value *) found;
} CaptureSearch;

static Status note_captures(void *user, Op *op)
{
    CaptureSearch *search = user;
    for (int i = 0; i < op->operands.count; i++) {
        Value *value = op_operand(op, i);
        const Region *region = value_block(value)->region; /* none while a function is being built */
        if ((region && op_contains(search->outer, region->owner)) || map_get(&search->seen, value))
            continue;
        map_put(search->arena, &search->seen, value, value);
        PUSH(search->arena, search->found, value);
    }
    return STATUS_OK;
}

Values op_captures(Arena *arena, const Op *op)
{
    CaptureSearch search = {.arena = arena, .outer = op};
    op_walk((Op *)op, note_captures, &search);
    return (Values){search.found.at, search.found.count};
}

const Location *op_source(Context *cx, const Op *op)
{
    if (!op->position)
        return op->loc;
    Arena *scratch = arena_new(cx->heap);
    bool has_source = location_frames(scratch, op->loc).count > 0;
    arena_free(scratch);
    return has_source ? op->loc : op->position;
}

Status op_error(Context *cx, const Op *op, const char *format, ...)
{
    Text message = {.arena = cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    return error_at(cx, op_source(cx, op), "'%s' %s", op->name, text_string(&message));
}
