/* Writes a .tflite file's subgraphs, signatures and buffers. */
#include <string.h>

#include "format/tflite/tflite.h"
#include "format/tflite/writer.h"

static FlatReference add_name(Writer *writer, const char *name)
{
    return flat_add_string(&writer->flat, (Bytes){name, strlen(name)});
}

static void set_tables(Writer *writer, FlatDraft *draft, int slot, Tables tables)
{
    flat_set_reference(draft, slot, flat_add_references(&writer->flat, tables.at, tables.count));
}

Status descend(Writer *writer, const Op *op)
{
    enum { MOST_DEPTH = 200 };
    return ++writer->depth <= MOST_DEPTH
               ? STATUS_OK
               : op_error(writer->cx, op, "is more than %d calls or regions deep", MOST_DEPTH);
}

/* The tensors that a subgraph takes and gives. */
typedef struct {
    Indices inputs, outputs;
} Borders;

/* Leaves `writer->graph` for end_subgraph. */
static Status fill_subgraph(Writer *writer, const Block *block, Values inputs, Values outputs, Borders *borders)
{
    const Op *owner = block->region->owner;
    TRY(descend(writer, owner));
    writer->graph = NEW(writer->scratch, Graph);
    writer->graph->devices.arena = writer->scratch;
    for (int i = 0; i < inputs.count; i++) {
        WrittenTensor *tensor;
        TRY(define_tensor(writer, owner, inputs.at[i], &tensor));
        PUSH(writer->scratch, borders->inputs, tensor->index);
    }
    TRY(write_block(writer, block));
    writer->depth--;
    return append_tensors(writer, block->last, outputs, &borders->outputs);
}

static void end_subgraph(Writer *writer, int64_t index, const char *name, Borders borders)
{
    FlatDraft draft = {0};
    flat_set_reference(&draft, SUBGRAPH_TENSORS, add_tensor_tables(writer));
    flat_set_reference(&draft, SUBGRAPH_INPUTS,
                       flat_add_integers(&writer->flat, borders.inputs.at, borders.inputs.count, 4));
    flat_set_reference(&draft, SUBGRAPH_OUTPUTS,
                       flat_add_integers(&writer->flat, borders.outputs.at, borders.outputs.count, 4));
    set_tables(writer, &draft, SUBGRAPH_OPERATORS, writer->graph->operators);
    flat_set_reference(&draft, SUBGRAPH_NAME, add_name(writer, name));
    writer->subgraphs.at[index] = flat_add_table(&writer->flat, &draft);
    writer->devices.at[index] = text_string(&writer->graph->devices);
}

static int64_t reserve_subgraph(Writer *writer)
{
    PUSH(writer->scratch, writer->subgraphs, 0);
    PUSH(writer->scratch, writer->devices, NULL);
    return writer->subgraphs.count - 1;
}

Status write_subgraph(Writer *writer, const Block *block, const char *name, Values inputs, Values outputs,
                      int64_t *index)
{
    Graph *outer = writer->graph;
    Borders borders = {0};
    *index = reserve_subgraph(writer);
    TRY(fill_subgraph(writer, block, inputs, outputs, &borders));
    end_subgraph(writer, *index, name, borders);
    writer->graph = outer;
    return STATUS_OK;
}

static const Block *function_block(const Op *op)
{
    const Block *block = op && op->kind == OP_FUNC ? op_body(op, 0) : NULL;
    return block && !block->next ? block : NULL;
}

Status function_subgraph(Writer *writer, const Op *user, const char *name, int64_t *index)
{
    const Block *block = function_block(symbol_table_find(&writer->symbols, name));
    if (!block) {
        op_error(writer->cx, user, "refers to '%s', which is not a function of one block", name);
        return STATUS_ERROR;
    }
    int64_t *known = map_get(&writer->function_subgraphs, block);
    if (!known) {
        known = NEW(writer->scratch, int64_t);
        map_put(writer->scratch, &writer->function_subgraphs, block, known);
        TRY(write_subgraph(writer, block, name, block->arguments, block->last->operands, known));
    }
    *index = *known;
    return STATUS_OK;
}

static const char *string_in(const Attribute *attribute)
{
    if (attribute && attribute->kind == ATTRIBUTE_LIST && attribute->count == 1)
        attribute = attribute->items[0];
    return attribute && attribute->kind == ATTRIBUTE_STRING ? attribute->bytes.at : NULL;
}

/* The signature's names for `tensors`, which go by the same names unless they have their own. */
static Tables name_border(Writer *writer, const Attribute *attributes, const char *prefix, Indices tensors)
{
    Tables aliases = {0};
    for (int i = 0; i < tensors.count; i++) {
        const Attribute *own = attributes ? attributes->items[i] : NULL;
        const char *alias = string_in(attribute_field(own, TFLITE_SIGNATURE_NAME));
        const char *name = string_in(attribute_field(own, TFLITE_TENSOR_NAME));
        alias = alias ? alias : arena_format(writer->scratch, "%s%d", prefix, i);
        WrittenTensor *tensor = writer->graph->tensors.at[tensors.at[i]];
        if (!tensor->name_is_fixed)
            tensor->name = intern(writer->cx, name ? name : alias);
        tensor->name_is_fixed = true;

        FlatDraft draft = {0};
        flat_set_reference(&draft, ALIAS_NAME, add_name(writer, alias));
        flat_set_integer(&draft, ALIAS_TENSOR, 4, tensor->index, 0);
        PUSH(writer->scratch, aliases, flat_add_table(&writer->flat, &draft));
    }
    return aliases;
}

static Status write_entry(Writer *writer, const Op *function, int64_t index, FlatReference *signature)
{
    const Block *block = function_block(function);
    const char *name = op_string(function, "sym_name");
    Borders borders = {0};
    TRY(fill_subgraph(writer, block, block->arguments, block->last->operands, &borders));
    if (dims_contain((Dims){borders.outputs.at, borders.outputs.count}, ABSENT_TENSOR))
        return op_error(writer->cx, function, "returns a value that is no tensor");

    bool is_default = strcmp(name, "main") == 0 && !symbol_table_find(&writer->symbols, TFLITE_DEFAULT_SIGNATURE);
    FlatDraft draft = {0};
    set_tables(writer, &draft, SIGNATURE_INPUTS,
               name_border(writer, op_attribute(function, "arg_attrs"), "arg", borders.inputs));
    set_tables(writer, &draft, SIGNATURE_OUTPUTS,
               name_border(writer, op_attribute(function, "res_attrs"), "result", borders.outputs));
    flat_set_reference(&draft, SIGNATURE_KEY, add_name(writer, is_default ? TFLITE_DEFAULT_SIGNATURE : name));
    flat_set_integer(&draft, SIGNATURE_SUBGRAPH, 4, index, 0);
    *signature = flat_add_table(&writer->flat, &draft);
    end_subgraph(writer, index, name, borders);
    return STATUS_OK;
}

static bool is_entry(const Op *op)
{
    return function_block(op) && strcmp(op_string(op, "sym_visibility"), "private") != 0;
}

/* They are the first subgraphs. */
static Status write_entries(Writer *writer, const Op *module, FlatDraft *model)
{
    Tables signatures = {0};
    FOR_EACH_OP (op, op_body(module, 0))
        if (is_entry(op)) {
            reserve_subgraph(writer);
            PUSH(writer->scratch, signatures, 0);
        }
    if (signatures.count == 0)
        return op_error(writer->cx, module, "has no public function to write");
    int index = 0;
    FOR_EACH_OP (op, op_body(module, 0))
        if (is_entry(op)) {
            TRY(write_entry(writer, op, index, &signatures.at[index]));
            index++;
        }
    set_tables(writer, model, MODEL_SIGNATURES, signatures);
    set_tables(writer, model, MODEL_SUBGRAPHS, writer->subgraphs);
    return STATUS_OK;
}

static Tables add_codes(Writer *writer)
{
    Tables tables = {0};
    for (int i = 0; i < writer->codes.count; i++) {
        OperatorCode code = writer->codes.at[i];
        FlatDraft draft = {0};
        flat_set_integer(&draft, CODE_SMALL_BUILTIN, 1, min64(code.builtin, INT8_MAX), 0);
        flat_set_integer(&draft, CODE_BUILTIN, 4, code.builtin, 0);
        flat_set_integer(&draft, CODE_VERSION, 4, code.version, 1);
        flat_set_reference(&draft, CODE_CUSTOM, code.custom ? add_name(writer, code.custom) : 0);
        PUSH(writer->scratch, tables, flat_add_table(&writer->flat, &draft));
    }
    return tables;
}

static void add_metadata_entry(Writer *writer, const char *name, Bytes value, Tables *tables)
{
    FlatDraft draft = {0};
    flat_set_reference(&draft, METADATA_NAME, add_name(writer, name));
    flat_set_integer(&draft, METADATA_BUFFER, 4, writer->buffers.count, 0);
    PUSH(writer->scratch, writer->buffers, value);
    PUSH(writer->scratch, *tables, flat_add_table(&writer->flat, &draft));
}

static Tables add_metadata(Writer *writer, const Attribute *entries)
{
    Tables tables = {0};
    for (int i = 0; entries && entries->kind == ATTRIBUTE_DICTIONARY && i < entries->count; i++)
        if (entries->fields[i].value->kind == ATTRIBUTE_STRING)
            add_metadata_entry(writer, entries->fields[i].name, entries->fields[i].value->bytes, &tables);
    if (writer->is_partitioned) {
        Text json = {.arena = writer->scratch};
        for (int i = 0; i < writer->devices.count; i++)
            text_format(&json, "%s[%s]", i ? "," : "[", writer->devices.at[i]);
        text_append(&json, "]");
        add_metadata_entry(writer, "tensel.devices", (Bytes){json.at, json.size}, &tables);
    }
    return tables;
}

static size_t aligned(size_t size)
{
    return (size_t)round_up((int64_t)size, FLAT_ALIGNMENT);
}

/* No less than the size of the finished FlatBuffer, if it holds the bytes of the buffers from `first_inside` on. */
static size_t size_bound(const Writer *writer, int first_inside)
{
    enum { MOST_FOR_A_BUFFER = 64, MOST_FOR_THE_MODEL = 256 };
    size_t size = writer->flat.size + MOST_FOR_THE_MODEL;
    for (int i = 0; i < writer->buffers.count; i++)
        size += MOST_FOR_A_BUFFER + (i >= first_inside ? writer->buffers.at[i].size : 0);
    return aligned(size);
}

/* Those before `first_inside` are to follow the FlatBuffer, from `position` on. */
static Tables add_buffer_tables(Writer *writer, int first_inside, size_t position)
{
    Tables tables = {0};
    for (int i = 0; i < writer->buffers.count; i++) {
        Bytes bytes = writer->buffers.at[i];
        FlatDraft draft = {0};
        if (bytes.size && i >= first_inside) {
            flat_set_reference(&draft, BUFFER_DATA, flat_add_blob(&writer->flat, bytes));
        } else if (bytes.size) {
            flat_set_integer(&draft, BUFFER_OFFSET, 8, (int64_t)position, 0);
            flat_set_integer(&draft, BUFFER_SIZE, 8, (int64_t)bytes.size, 0);
            position += aligned(bytes.size);
        }
        PUSH(writer->scratch, tables, flat_add_table(&writer->flat, &draft));
    }
    return tables;
}

static void append_buffers(const Writer *writer, int count, size_t position, Pieces *file)
{
    size_t gap = position - writer->flat.size;
    PUSH(writer->scratch, *file, {arena_allocate(writer->scratch, gap, 1), gap});
    for (int i = 0; i < count; i++) {
        Bytes bytes = writer->buffers.at[i];
        PUSH(writer->scratch, *file, bytes);
        PUSH(writer->scratch, *file, flat_padding(aligned(bytes.size) - bytes.size));
    }
}

Status tflite_write(Context *cx, Arena *arena, const Op *module, size_t most_flat_bytes, Pieces *file)
{
    Writer *writer = &(Writer){cx, arena, {arena}, symbol_table_new(cx, arena, module)};
    add_buffer(writer, (Bytes){"", 0}); /* the first is that of tensors without data */
    FlatDraft model = {0};
    TRY(write_entries(writer, module, &model));
    const char *description = string_in(op_attribute(module, "tfl.description"));
    flat_set_integer(&model, MODEL_VERSION, 4, TFLITE_VERSION, 0);
    flat_set_reference(&model, MODEL_DESCRIPTION, description ? add_name(writer, description) : 0);
    set_tables(writer, &model, MODEL_CODES, add_codes(writer));

    int constant_count = writer->buffers.count;
    Tables metadata = add_metadata(writer, op_attribute(module, TFLITE_METADATA));
    if (metadata.count)
        set_tables(writer, &model, MODEL_METADATA, metadata);

    int outside_count = size_bound(writer, 0) > most_flat_bytes ? constant_count : 0;
    size_t end = size_bound(writer, outside_count);
    if (end > FLAT_MOST_BYTES)
        return op_error(cx, module, "needs %zu bytes beside its constants; a .tflite file has room for %d", end,
                        FLAT_MOST_BYTES);
    set_tables(writer, &model, MODEL_BUFFERS, add_buffer_tables(writer, outside_count, end));
    *file = flat_finish(&writer->flat, flat_add_table(&writer->flat, &model), TFLITE_IDENTIFIER);
    if (outside_count)
        append_buffers(writer, outside_count, end, file);
    return STATUS_OK;
}
