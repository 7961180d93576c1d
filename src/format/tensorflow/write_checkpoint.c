/* A checkpoint of one shard: the tensors' bytes in one file, and a sorted table that says where each lies. */
#include "format/tensorflow/sorted_table.h"
#include "format/tensorflow/writer.h"

/* So that a reader can use the tensors where they lie. */
enum { ALIGNMENT = 64, BUNDLE_VERSION = 1 };

void write_checkpoint(Context *cx, Arena *arena, const Op *module, Pieces *index, Pieces *data)
{
    static const char PADDING[ALIGNMENT];
    Text header = {.arena = arena};
    wire_put_integer(&header, TAG_BUNDLE_HEADER_NUM_SHARDS, 1);
    WIRE_MESSAGE (&header, TAG_BUNDLE_HEADER_VERSION)
        wire_put_integer(&header, TAG_VERSIONS_PRODUCER, BUNDLE_VERSION);
    SortedTable table = {0};
    PUSH(arena, table, {string_bytes(""), {header.at, header.size}});

    int64_t end = 0;
    FOR_EACH_OP (global, op_body(module, 0)) {
        if (global->kind != OP_TF_SAVED_MODEL_GLOBAL_TENSOR)
            continue;
        const Attribute *value = op_attribute(global, "value");
        Bytes bytes = {attribute_elements(arena, value), (size_t)type_bytes(value->type)};
        int64_t offset = round_up(end, ALIGNMENT);
        PUSH(arena, *data, {PADDING, (size_t)(offset - end)});
        PUSH(arena, *data, bytes);
        end = offset + (int64_t)bytes.size;

        Text entry = {.arena = arena};
        wire_put_integer(&entry, TAG_BUNDLE_ENTRY_DTYPE, tf_data_type_number(cx, value->type));
        put_tensor_shape(&entry, TAG_BUNDLE_ENTRY_SHAPE, value->type->shape);
        wire_put_integer(&entry, TAG_BUNDLE_ENTRY_OFFSET, offset);
        wire_put_integer(&entry, TAG_BUNDLE_ENTRY_SIZE, (int64_t)bytes.size);
        wire_put_fixed32(&entry, TAG_BUNDLE_ENTRY_CRC32C, masked_checksum(bytes));
        PUSH(arena, table, {op_attribute(global, "sym_name")->bytes, {entry.at, entry.size}});
    }
    PUSH(arena, *index, sorted_table_write(arena, table));
}
