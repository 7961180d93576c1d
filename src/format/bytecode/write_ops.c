/* Writes ops, blocks and regions. */
#include <string.h>

#include "dialect/ops.h"
#include "format/bytecode/writer.h"
#include "ir/builder.h"

static bool is_of(const Op *op, const char *prefix)
{
    return op->kind != OP_UNREGISTERED && strncmp(op->name, prefix, strlen(prefix)) == 0;
}

static bool becomes_vhlo(const Op *op)
{
    return is_of(op, "stablehlo.") || op->kind == OP_FUNC || op->kind == OP_CALL || op->kind == OP_FUNC_RETURN;
}

static bool has_vhlo_type(const Value *value)
{
    const Op *owner = value->op ? value->op : value->block->region->owner;
    return owner->kind == OP_UNREALIZED_CAST && owner->operands.count == 1 ? !has_vhlo_type(op_operand(owner, 0))
                                                                           : becomes_vhlo(owner);
}

static Status cast_operands(void *user, Op *op)
{
    Builder *builder = user;
    for (int i = 0; i < op->operands.count && op->kind != OP_UNREALIZED_CAST; i++) {
        Value *operand = op_operand(op, i);
        if (has_vhlo_type(operand) == becomes_vhlo(op))
            continue;
        builder_move_before(builder, op);
        op_set_operand(op, i, build_value(builder, OP_UNREALIZED_CAST, VALUES(operand), operand->type, NULL));
    }
    return STATUS_OK;
}

void add_casts(Context *cx, Arena *arena, Op *module)
{
    op_walk(module, cast_operands, &(Builder){cx, arena});
}

/* Values are numbered through all the open regions, from the nearest isolated op. */
typedef struct {
    BytecodeWriter *writer;
    Text *text;
    Map *numbers;
    int value_count;
} RegionWriter;

static void put_region(RegionWriter out, const Region *region);

static int name_number(BytecodeWriter *writer, const Op *op, int *properties)
{
    Dialect dialect = becomes_vhlo(op) ? DIALECT_VHLO : is_of(op, "sdy.") ? DIALECT_SDY : DIALECT_BUILTIN;
    *properties = -1;
    if (dialect == DIALECT_BUILTIN && op->kind != OP_MODULE && op->kind != OP_UNREALIZED_CAST) {
        cannot_write(writer, "is not StableHLO, so portable bytecode cannot hold it; give --to stablehlo");
        return 0;
    }
    if (dialect == DIALECT_SDY)
        require_version(writer, SINCE_OTHER_DIALECTS, "a dialect of its own");
    const char *name = dialect == DIALECT_VHLO ? vhlo_form(writer, op, properties) : strchr(op->name, '.') + 1;
    Text item = item_begin(writer, dialect, false);
    put_flagged(&item, (uint64_t)string_number(writer, (Bytes){name, strlen(name)}), true);
    return item_number(writer, &writer->op_names, &item, (Bytes){0});
}

static bool is_inherent(const Op *op, const char *name)
{
    const NamedForm *form = inherent_attributes(op->kind);
    while (form->name && strcmp(form->name, name) != 0)
        form++;
    return form->name;
}

/* -1 for none. A sharding rule is only a hint, so an old version goes without it. */
static int dictionary_number(BytecodeWriter *writer, const Op *op)
{
    VECTOR(Field) fields = {0};
    for (int i = 0; op->attributes && i < op->attributes->count; i++) {
        Field field = op->attributes->fields[i];
        bool is_lost =
            writer->minor < SINCE_OTHER_DIALECTS && !writer->is_probing && strcmp(field.name, "sdy.sharding_rule") == 0;
        if (!is_lost && !(becomes_vhlo(op) && is_inherent(op, field.name)))
            PUSH(writer->arena, fields, field);
    }
    return fields.count ? op_dictionary_number(writer, fields.at, fields.count, becomes_vhlo(op)) : -1;
}

static void put_regions(RegionWriter out, const Op *op)
{
    bool isolated = op->kind == OP_MODULE || op->kind == OP_FUNC;
    Text section = {.arena = out.writer->arena};
    put_flagged(out.text, (uint64_t)op->region_count, isolated);
    for (int i = 0; i < op->region_count; i++)
        put_region(isolated ? (RegionWriter){out.writer, &section, out.numbers} : out, &op->regions[i]);
    if (isolated)
        put_section(out.text, SECTION_OPS, &section);
}

static void put_op(RegionWriter out, const Op *op)
{
    BytecodeWriter *writer = out.writer;
    Text *text = out.text;
    writer->op = op;
    int properties, name = name_number(writer, op, &properties), dictionary = dictionary_number(writer, op);
    if (writer->failed)
        return;
    put_varint(text, (uint64_t)name);
    put_byte(text, (dictionary >= 0 ? HAS_ATTRIBUTES : 0) | (properties >= 0 ? HAS_PROPERTIES : 0) |
                       (op->results.count ? HAS_RESULTS : 0) | (op->operands.count ? HAS_OPERANDS : 0) |
                       (op->region_count ? HAS_REGIONS : 0));
    put_varint(text, (uint64_t)location_number(writer, op->loc));
    if (dictionary >= 0)
        put_varint(text, (uint64_t)dictionary);
    if (properties >= 0)
        put_varint(text, (uint64_t)properties);
    if (op->results.count)
        put_varint(text, (uint64_t)op->results.count);
    for (int i = 0; i < op->results.count; i++)
        put_varint(text, (uint64_t)type_number(writer, op->results.at[i]->type, has_vhlo_type(op->results.at[i])));
    if (op->operands.count)
        put_varint(text, (uint64_t)op->operands.count);
    for (int i = 0; i < op->operands.count; i++)
        put_varint(text, (uint64_t) * (const int *)map_get(out.numbers, op_operand(op, i)));
    if (op->region_count)
        put_regions(out, op);
}

static void put_block(RegionWriter out, const Block *block)
{
    int op_count = 0;
    FOR_EACH_OP (op, block)
        op_count++;
    Values arguments = block->arguments;
    put_flagged(out.text, (uint64_t)op_count, arguments.count > 0);
    if (arguments.count) {
        put_varint(out.text, (uint64_t)arguments.count);
        for (int i = 0; i < arguments.count; i++) {
            const Value *argument = arguments.at[i];
            put_flagged(out.text, (uint64_t)type_number(out.writer, argument->type, has_vhlo_type(argument)),
                        argument->loc != NULL);
            if (argument->loc)
                put_varint(out.text, (uint64_t)location_number(out.writer, argument->loc));
        }
        put_byte(out.text, 0); /* no order of uses */
    }
    FOR_EACH_OP (op, block)
        put_op(out, op);
}

static void number_values(RegionWriter *out, Values values)
{
    for (int i = 0; i < values.count; i++, out->value_count++)
        map_put(out->writer->arena, out->numbers, values.at[i],
                arena_copy(out->writer->arena, &out->value_count, sizeof(int)));
}

static void put_region(RegionWriter out, const Region *region)
{
    int first = out.value_count, block_count = 0;
    FOR_EACH_BLOCK (block, region) {
        block_count++;
        number_values(&out, block->arguments);
        FOR_EACH_OP (op, block)
            number_values(&out, op->results);
    }
    put_varint(out.text, (uint64_t)block_count);
    if (block_count)
        put_varint(out.text, (uint64_t)(out.value_count - first));
    FOR_EACH_BLOCK (block, region)
        put_block(out, block);
}

void put_module(BytecodeWriter *writer, Text *text, const Op *module)
{
    put_flagged(text, 1, false);
    put_op((RegionWriter){writer, text, &(Map){0}}, module);
}
