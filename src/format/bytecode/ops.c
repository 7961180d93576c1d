/* Reads ops, blocks and regions. */
#include "dialect/ops.h"

#include <stdlib.h>
#include <string.h>

#include "format/bytecode/reader.h"
#include "support/limits.h"

/* Values are numbered through all the open regions, from the nearest isolated op. A slot holds NULL, a stand-in while
 * the value is used but not yet defined, and then the value. */
typedef VECTOR(Value *) Slots;

typedef struct {
    Reader *reader;
    Cursor *cursor;
    Slots *slots;
    int next_slot; /* the region's own run from here to the end */
    Block **blocks;
    int block_count, depth;
} RegionReader;

static void read_region(RegionReader in, Region *region);

static Value *take_operand(RegionReader *in)
{
    Reader *reader = in->reader;
    uint64_t index = take_varint(in->cursor);
    Value *unused = NULL;
    Value **slot = check_index(in->cursor, index, in->slots->count, "value") ? &in->slots->at[index] : &unused;
    if (!*slot)
        *slot = NEW(reader->scratch, Value);
    return *slot;
}

static void define(RegionReader *in, Value *value)
{
    if (!check_index(in->cursor, (uint64_t)in->next_slot, in->slots->count, "value"))
        return;
    Value **slot = &in->slots->at[in->next_slot++];
    if (*slot)
        value_replace_uses(*slot, value);
    *slot = value;
}

/* The order of a value's uses means nothing here. */
static void skip_use_orders(Cursor *cursor, int value_count)
{
    for (int orders = value_count > 1 ? take_count(cursor) : 1; orders > 0; orders--) {
        if (value_count > 1)
            take_varint(cursor);
        for (int count = checked_count(cursor, take_flagged(cursor, &(bool){0})); count > 0; count--)
            take_varint(cursor);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const NamedForm *)a)->name, ((const NamedForm *)b)->name);
}

/* An op that has a row stores its inherent attributes in the order of their names. */
static void decode_inherent(Reader *reader, Cursor *cursor, int kind, DecodedFields *fields)
{
    int count = 0;
    while (inherent_attributes(kind)[count].name)
        count++;
    NamedForm *sorted = arena_copy(reader->scratch, inherent_attributes(kind), (size_t)(count + 1) * sizeof(NamedForm));
    qsort(sorted, (size_t)count, sizeof *sorted, compare_names);
    for (int i = 0; i < count; i++)
        PUSH(reader->scratch, *fields,
             {sorted[i].name, (sorted[i].optional ? take_optional_attribute : take_attribute)(reader, cursor)});
}

/* Gives those of an op without a row; the others join `fields`. */
static const Attribute *take_properties(Reader *reader, Cursor *cursor, const OpName *name, DecodedFields *fields)
{
    uint64_t index = take_varint(cursor);
    if (!check_index(cursor, index, reader->properties.count, "set of properties"))
        return NULL;
    Cursor stored = reader->properties.at[index];
    const Attribute *properties = NULL;
    if (name->is_vhlo)
        decode_vhlo_properties(reader, &stored, name, fields);
    else if (name->kind && name->was_registered)
        decode_inherent(reader, &stored, name->kind, fields);
    else if (!name->kind && !name->was_registered)
        properties = take_attribute(reader, &stored);
    if (cursor_left(&stored))
        cursor_fail(&stored, "the properties of '%s' are stored in a way that is not known", name->name);
    return properties;
}

static void take_successors(RegionReader *in, Op *op)
{
    op->successor_count = take_count(in->cursor);
    op->successors = NEW_ARRAY(in->reader->cx->arena, Block *, op->successor_count);
    for (int i = 0; i < op->successor_count; i++) {
        uint64_t index = take_varint(in->cursor);
        op->successors[i] = check_index(in->cursor, index, in->block_count, "block") ? in->blocks[index] : NULL;
    }
}

static void take_regions(RegionReader *in, Op *op)
{
    bool isolated;
    op->region_count = checked_count(in->cursor, take_flagged(in->cursor, &isolated));
    op->regions = NEW_ARRAY(in->reader->cx->arena, Region, op->region_count);
    RegionReader inner = {in->reader, in->cursor, in->slots, .depth = in->depth + 1};
    if (inner.depth > DEEPEST_NESTING)
        cursor_fail(in->cursor, "regions are nested more than %d levels deep", DEEPEST_NESTING);
    Cursor section;
    Slots own_slots = {0};
    if (isolated) {
        section = take_section(in->cursor, &(unsigned){0});
        inner.cursor = &section;
        inner.slots = &own_slots;
    }
    for (int i = 0; i < op->region_count; i++) {
        op->regions[i].owner = op;
        read_region(inner, &op->regions[i]);
    }
}

static Op *take_op_head(RegionReader *in, const OpName *name, unsigned parts, const Op *parent)
{
    Reader *reader = in->reader;
    Cursor *cursor = in->cursor;
    OpState state = {name->kind, name->name, take_location(reader, cursor)};
    if (name->is_vhlo && state.kind == OP_RETURN && parent->kind == OP_FUNC)
        state.kind = OP_FUNC_RETURN;

    DecodedFields fields = {0};
    const Attribute *others =
        parts & HAS_ATTRIBUTES ? take_attribute_of_kind(reader, cursor, ATTRIBUTE_DICTIONARY) : NULL;
    for (int i = 0; others && i < others->count; i++)
        PUSH(reader->scratch, fields, others->fields[i]);
    const Attribute *properties = parts & HAS_PROPERTIES ? take_properties(reader, cursor, name, &fields) : NULL;
    state.attributes = checked_dictionary(reader, cursor, &fields);

    state.results = parts & HAS_RESULTS ? take_types(reader, cursor) : NO_TYPES;
    state.operands.count = parts & HAS_OPERANDS ? take_count(cursor) : 0;
    state.operands.at = NEW_ARRAY(reader->scratch, Value *, state.operands.count);
    for (int i = 0; i < state.operands.count; i++)
        state.operands.at[i] = take_operand(in);
    Op *op = op_create(reader->cx, &state);
    op->properties = properties;
    return op;
}

/* Casts join VHLO's types to those of other dialects' ops, and both are read as the same. */
static bool is_idle_cast(const Op *op)
{
    return op->kind == OP_UNREALIZED_CAST && op->operands.count == 1 && op->results.count == 1 &&
           op_operand(op, 0)->type == op_result(op)->type;
}

static void read_op(RegionReader *in, Block *block)
{
    Reader *reader = in->reader;
    Cursor *cursor = in->cursor;
    int64_t offset = cursor->at - reader->source.contents.at;
    uint64_t index = take_varint(cursor);
    if (!check_index(cursor, index, reader->op_names.count, "op name"))
        return;
    unsigned parts = take_byte(cursor);
    Op *op = take_op_head(in, &reader->op_names.at[index], parts, block->region->owner);
    op->position = location_file(reader->cx, reader->source.file, 0, (int)min64(offset, INT32_MAX));
    op_insert(op, block, NULL);
    if (parts & HAS_SUCCESSORS)
        take_successors(in, op);
    if (parts & HAS_USE_ORDERS)
        skip_use_orders(cursor, op->results.count);
    if (is_idle_cast(op) && !(parts & HAS_REGIONS)) {
        define(in, op_operand(op, 0));
        op_erase(op);
        return;
    }
    for (int i = 0; i < op->results.count; i++)
        define(in, op->results.at[i]);
    if (parts & HAS_REGIONS)
        take_regions(in, op);
}

static void read_block(RegionReader *in, Block *block)
{
    Reader *reader = in->reader;
    Cursor *cursor = in->cursor;
    bool has_arguments, has_location;
    int op_count = checked_count(cursor, take_flagged(cursor, &has_arguments));
    for (int count = has_arguments ? take_count(cursor) : 0; count > 0; count--) {
        const Type *type = type_at(reader, cursor, take_flagged(cursor, &has_location));
        define(in, block_add_argument(reader->cx, block, type, has_location ? take_location(reader, cursor) : NULL));
    }
    if (has_arguments && take_byte(cursor))
        skip_use_orders(cursor, block->arguments.count);
    for (int i = 0; i < op_count && !reader->source.failed; i++)
        read_op(in, block);
}

static void read_region(RegionReader in, Region *region)
{
    Arena *scratch = in.reader->scratch;
    in.block_count = take_count(in.cursor);
    if (!in.block_count)
        return;
    int first_slot = in.next_slot = in.slots->count;
    for (int count = take_count(in.cursor); count > 0; count--)
        PUSH(scratch, *in.slots, NULL);
    in.blocks = NEW_ARRAY(scratch, Block *, in.block_count);
    for (int i = 0; i < in.block_count; i++)
        in.blocks[i] = block_new(in.reader->cx, region);
    for (int i = 0; i < in.block_count; i++)
        read_block(&in, in.blocks[i]);
    if (in.next_slot != in.slots->count)
        cursor_fail(in.cursor, "a region announces %d values but defines %d", in.slots->count - first_slot,
                    in.next_slot - first_slot);
    in.slots->count = first_slot;
}

Op *decode_module(Reader *reader, Cursor *section)
{
    Op *holder = op_create(reader->cx, &(OpState){OP_MODULE, .region_count = 1});
    Block *body = block_new(reader->cx, &holder->regions[0]);
    read_block(&(RegionReader){reader, section, &(Slots){0}}, body);
    Op *only = body->first;
    if (!only || only != body->last || only->kind != OP_MODULE)
        return holder;
    only->block = NULL;
    return only;
}
