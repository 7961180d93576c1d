/* Reads a .tflite file's subgraphs and signatures. */
#include <string.h>

#include "format/tflite/reader.h"
#include "format/tflite/tflite.h"

bool tflite_recognize(Bytes contents)
{
    size_t size = strlen(TFLITE_IDENTIFIER);
    return contents.size >= FLAT_OFFSET_BYTES + size &&
           memcmp(contents.at + FLAT_OFFSET_BYTES, TFLITE_IDENTIFIER, size) == 0;
}

Status reader_error(const Reader *reader, const char *format, ...)
{
    const FlatBuffer *buffer = &reader->buffer;
    if (buffer->fault)
        return error_at(reader->cx, NULL, "%s is truncated or damaged: %s (at byte %zu of %zu)", reader->file,
                        buffer->fault, buffer->fault_position, buffer->bytes.size);
    Text text = {.arena = reader->scratch};
    if (reader->subgraph)
        text_format(&text, "in subgraph '%s', ", reader->subgraph->name);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return error_at(reader->cx, NULL, "%s: %s", reader->file, text_string(&text));
}

const char *take_symbol(Reader *reader, const char *wanted)
{
    const char *name = intern(reader->cx, wanted);
    for (size_t suffix = reader->symbols.count; !*name || map_get(&reader->symbols, name); suffix++)
        name = intern(reader->cx, arena_format(reader->scratch, "%s_%zu", *wanted ? wanted : "subgraph", suffix));
    map_put(reader->scratch, &reader->symbols, name, reader);
    return name;
}

Dims read_integers(const Reader *reader, FlatTable table, int slot, int width)
{
    FlatVector vector = flat_vector(table, slot, width);
    Dims integers = dims_new(reader->scratch, vector.count);
    for (int i = 0; i < vector.count; i++)
        integers.at[i] = flat_integer_at(vector, i);
    return integers;
}

Bytes read_data(FlatTable table, int slot, int offset_slot)
{
    /* Writers leave 1 as the offset of data that is empty. */
    uint64_t offset = (uint64_t)flat_integer(table, offset_slot, 8, 0);
    return offset > 1 ? flat_range(table.buffer, offset, (uint64_t)flat_integer(table, offset_slot + 1, 8, 0))
                      : flat_blob(table, slot);
}

static const char *read_name(const Reader *reader, FlatTable table, int slot)
{
    return intern_bytes(reader->cx, flat_string(table, slot));
}

/* A signature's key names its subgraph. The first subgraph is "main" if it has none. */
static Status name_subgraphs(Reader *reader, FlatVector signatures)
{
    for (int i = 0; i < signatures.count; i++) {
        FlatTable signature = flat_table_at(signatures, i);
        int64_t index = flat_integer(signature, SIGNATURE_SUBGRAPH, 4, 0);
        READER_REQUIRE(reader, index >= 0 && index < reader->subgraph_count,
                       "a signature refers to subgraph %" PRId64 ", but there are %d", index, reader->subgraph_count);
        Subgraph *subgraph = &reader->subgraphs[index];
        const char *key = read_name(reader, signature, SIGNATURE_KEY);
        if (subgraph->name)
            continue;
        subgraph->signature = signature;
        subgraph->name = take_symbol(reader, *key ? key : "main");
    }
    for (int i = 0; i < reader->subgraph_count; i++) {
        Subgraph *subgraph = &reader->subgraphs[i];
        if (subgraph->name)
            continue;
        const char *name = i == 0 ? "main" : read_name(reader, subgraph->table, SUBGRAPH_NAME);
        bool looks_like_entry = i > 0 && (strcmp(name, "main") == 0 || strcmp(name, TFLITE_DEFAULT_SIGNATURE) == 0);
        subgraph->name = take_symbol(reader, looks_like_entry ? "" : name);
    }
    return STATUS_OK;
}

static Status read_border_types(Reader *reader, int slot, Types *types)
{
    Dims indices = read_integers(reader, reader->subgraph->table, slot, 4);
    *types = (Types){NEW_ARRAY(reader->scratch, const Type *, indices.count), indices.count};
    for (int i = 0; i < indices.count; i++) {
        Tensor *tensor;
        TRY(find_tensor(reader, indices.at[i], &tensor));
        if (slot == SUBGRAPH_INPUTS)
            tensor->type = input_type(reader, tensor);
        types->at[i] = tensor->type;
    }
    return STATUS_OK;
}

static Status declare_subgraph(Reader *reader)
{
    Subgraph *subgraph = reader->subgraph;
    FlatVector tensors = flat_vector(subgraph->table, SUBGRAPH_TENSORS, FLAT_OFFSET_BYTES);
    subgraph->tensors = NEW_ARRAY(reader->scratch, Tensor, tensors.count);
    subgraph->tensor_count = tensors.count;
    for (int i = 0; i < tensors.count; i++)
        subgraph->tensors[i].table = flat_table_at(tensors, i);
    Types inputs, outputs;
    TRY(read_border_types(reader, SUBGRAPH_INPUTS, &inputs));
    TRY(read_border_types(reader, SUBGRAPH_OUTPUTS, &outputs));
    subgraph->type = type_function(reader->cx, inputs, outputs);
    return STATUS_OK;
}

/* For each of `tensors`, the name that the signature gives it, or NULL. A tensor may be listed twice. */
static const char **read_aliases(const Reader *reader, int slot, Dims tensors)
{
    const char **names = NEW_ARRAY(reader->scratch, const char *, tensors.count);
    FlatVector aliases = flat_vector(reader->subgraph->signature, slot, FLAT_OFFSET_BYTES);
    for (int i = 0; i < aliases.count; i++) {
        FlatTable alias = flat_table_at(aliases, i);
        int64_t tensor = flat_integer(alias, ALIAS_TENSOR, 4, 0);
        int position = 0;
        while (position < tensors.count && (tensors.at[position] != tensor || names[position]))
            position++;
        if (position < tensors.count)
            names[position] = read_name(reader, alias, ALIAS_NAME);
    }
    return names;
}

/* As a SavedModel's functions have them. */
static const Attribute *alias_attributes(const Reader *reader, const char **names, int count)
{
    Context *cx = reader->cx;
    if (!reader->subgraph->signature.position || count == 0)
        return NULL;
    const Attribute **items = NEW_ARRAY(reader->scratch, const Attribute *, count);
    for (int i = 0; i < count; i++) {
        const Attribute *name = names[i] ? attribute_string(cx, names[i]) : NULL;
        items[i] =
            attribute_dictionary(cx, FIELDS({TFLITE_SIGNATURE_NAME, name ? attribute_list(cx, &name, 1) : NULL}));
    }
    return attribute_list(cx, items, count);
}

static Status define_subgraph(Reader *reader)
{
    Context *cx = reader->cx;
    Subgraph *subgraph = reader->subgraph;
    Dims inputs = read_integers(reader, subgraph->table, SUBGRAPH_INPUTS, 4);
    Dims outputs = read_integers(reader, subgraph->table, SUBGRAPH_OUTPUTS, 4);
    const char **input_names = read_aliases(reader, SIGNATURE_INPUTS, inputs);
    const char **output_names = read_aliases(reader, SIGNATURE_OUTPUTS, outputs);
    bool is_entry = subgraph == reader->subgraphs || subgraph->signature.position;
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, subgraph->name)},
                                        {"sym_visibility", is_entry ? NULL : attribute_string(cx, "private")},
                                        {"function_type", attribute_type(cx, subgraph->type)},
                                        {"arg_attrs", alias_attributes(reader, input_names, inputs.count)},
                                        {"res_attrs", alias_attributes(reader, output_names, outputs.count)}));
    Op *function = build_op(&reader->globals, OP_FUNC, NO_VALUES, NO_TYPES, attributes, 1);
    Block *body = build_block(&reader->globals, function, 0, subgraph->type->members);
    reader->builder = builder_at_end(&reader->globals, body);
    for (int i = 0; i < inputs.count; i++) {
        Tensor *tensor = &subgraph->tensors[inputs.at[i]];
        tensor->value = body->arguments.at[i];
        tensor->value->loc = tensor->loc;
    }

    FlatVector operators = flat_vector(subgraph->table, SUBGRAPH_OPERATORS, FLAT_OFFSET_BYTES);
    for (int i = 0; i < operators.count; i++)
        TRY(read_operator(reader, flat_table_at(operators, i)));

    Values results = values_new(&reader->builder, outputs.count);
    for (int i = 0; i < outputs.count; i++) {
        TRY(read_tensor(reader, outputs.at[i], &results.at[i]));
        results.at[i] = with_declared_type(&reader->builder, results.at[i], subgraph->type->results.at[i]);
    }
    build_op(&reader->builder, OP_FUNC_RETURN, results, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

static Op *new_module(Reader *reader, FlatTable model)
{
    Context *cx = reader->cx;
    const char *description = read_name(reader, model, MODEL_DESCRIPTION);
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"tfl.description", *description ? attribute_string(cx, description) : NULL},
                                        {"tfl.schema_version", attribute_i32(cx, TFLITE_VERSION)}));
    Op *module = op_create(cx, &(OpState){OP_MODULE, .attributes = attributes, .region_count = 1});
    reader->globals = (Builder){cx, reader->scratch, block_new(cx, &module->regions[0])};
    return module;
}

static Status read_model(Reader *reader, Op **module)
{
    FlatTable model = flat_root(&reader->buffer);
    int64_t version = flat_integer(model, MODEL_VERSION, 4, 0);
    READER_REQUIRE(reader, version == TFLITE_VERSION, "the schema has version %" PRId64 "; expected %d", version,
                   TFLITE_VERSION);
    *module = new_module(reader, model);
    reader->codes = flat_vector(model, MODEL_CODES, FLAT_OFFSET_BYTES);
    reader->buffers = flat_vector(model, MODEL_BUFFERS, FLAT_OFFSET_BYTES);
    FlatVector subgraphs = flat_vector(model, MODEL_SUBGRAPHS, FLAT_OFFSET_BYTES);
    READER_REQUIRE(reader, subgraphs.count > 0, "the model has no subgraph");
    reader->subgraphs = NEW_ARRAY(reader->scratch, Subgraph, subgraphs.count);
    reader->subgraph_count = subgraphs.count;
    for (int i = 0; i < subgraphs.count; i++)
        reader->subgraphs[i] = (Subgraph){flat_table_at(subgraphs, i), {&reader->buffer}};
    TRY(name_subgraphs(reader, flat_vector(model, MODEL_SIGNATURES, FLAT_OFFSET_BYTES)));

    Subgraph *end = reader->subgraphs + subgraphs.count;
    for (reader->subgraph = reader->subgraphs; reader->subgraph < end; reader->subgraph++)
        TRY(declare_subgraph(reader));
    for (reader->subgraph = reader->subgraphs; reader->subgraph < end; reader->subgraph++)
        TRY(define_subgraph(reader));
    reader->subgraph = NULL;
    READER_REQUIRE(reader, !reader->buffer.fault, "the file is damaged");
    return STATUS_OK;
}

Status tflite_read(Context *cx, Bytes contents, const char *file, Op **module)
{
    Reader reader = {cx, arena_new(cx->heap), file, flat_buffer(contents)};
    Status status = read_model(&reader, module);
    arena_free(reader.scratch);
    return status;
}
