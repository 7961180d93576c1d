/* A SavedModel: one signature, the variables that it uses, and what initializes them. */
#include <stdlib.h>

#include "format/tensorflow/folder.h"
#include "format/tensorflow/object_graph.h"
#include "format/tensorflow/saver.h"
#include "format/tensorflow/tensorflow.h"
#include "ir/spelling.h"

static const char INITIALIZER_SIGNATURE[] = "__saved_model_init_op";

typedef struct {
    Importer *importer;
    Wire meta_graph;
    Checkpoint checkpoint;
    Map restored; /* see trace_saver */
    Map assets;   /* from a node's name to a file's */
    Map symbols;  /* from a node to its global tensor or asset */
    Map taken;    /* names of symbols */
    VECTOR(const Attribute *) initializers;
} SavedModel;

/* It starts with its version, which is 1. */
static bool is_binary(Bytes contents)
{
    return contents.size > 1 && contents.at[0] == TAG_SAVED_MODEL_SAVED_MODEL_SCHEMA_VERSION << 3 &&
           contents.at[1] == 1;
}

bool saved_model_recognize(Bytes contents)
{
    return is_binary(contents) || proto_text_recognize(&TENSORFLOW_SCHEMA, MESSAGE_SAVED_MODEL, contents);
}

static Status read_contents(Importer *importer, Bytes *contents)
{
    Context *cx = importer->cx;
    bool is_missing;
    for (int is_text = 0; is_text < 2; is_text++) {
        const char *name = is_text ? "saved_model.pbtxt" : "saved_model.pb";
        const char *path = intern(cx, arena_format(importer->scratch, "%s/%s", importer->folder, name));
        importer->file = location_file(cx, path, 0, 0);
        TRY(read_in_folder(importer, cx->arena, name, contents, &is_missing));
        if (!is_missing)
            return is_text ? proto_text_to_wire(cx, &TENSORFLOW_SCHEMA, MESSAGE_SAVED_MODEL, *contents, path, contents)
                           : STATUS_OK;
    }
    return error_at(cx, NULL, "%s is a folder without a saved_model.pb; expected a SavedModel or a model file",
                    importer->folder);
}

/* The one for serving, and among those the one that asks for no device. */
static Wire choose_meta_graph(Wire model)
{
    Wire best = wire_open(string_bytes(""), model.damaged);
    int64_t best_score = INT64_MIN;
    FOR_EACH_FIELD (candidate, model, TAG_SAVED_MODEL_META_GRAPHS) {
        int64_t score = 0;
        FOR_EACH_FIELD (tag, wire_message(candidate, TAG_META_GRAPH_META_INFO_DEF), TAG_META_INFO_TAGS)
            score += bytes_are(tag.bytes, "serve") ? INT32_MAX : -1;
        if (score > best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

typedef struct {
    const char *name;
    Wire value;
} Entry;

typedef VECTOR(Entry) Entries;

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static Entries sorted_entries(const Importer *importer, Wire message, int tag)
{
    Entries entries = {0};
    FOR_EACH_FIELD (entry, message, tag)
        if (!bytes_are(wire_message(entry, MAP_KEY).bytes, INITIALIZER_SIGNATURE))
            PUSH(importer->scratch, entries, {import_name(importer, entry, MAP_KEY), wire_message(entry, MAP_VALUE)});
    if (entries.count)
        qsort(entries.at, (size_t)entries.count, sizeof *entries.at, compare_entries);
    return entries;
}

static Status choose_signature(const SavedModel *model, const char *name, Entry *signature)
{
    Entries all = sorted_entries(model->importer, model->meta_graph, TAG_META_GRAPH_SIGNATURE_DEF);
    Text names = {.arena = model->importer->scratch};
    for (int i = 0; i < all.count; i++) {
        *signature = all.at[i];
        if (name ? strcmp(signature->name, name) == 0
                 : all.count == 1 || strcmp(signature->name, "serving_default") == 0)
            return STATUS_OK;
        text_format(&names, "%s%s", i ? ", " : "", signature->name);
    }
    if (!all.count)
        return import_error(model->importer, "the SavedModel has no signature; save it with `signatures=`");
    return import_error(model->importer, "the SavedModel has no signature '%s'; choose an entry among %s",
                        name ? name : "serving_default", text_string(&names));
}

static const char *unique_symbol(SavedModel *model, const char *stem)
{
    Importer *importer = model->importer;
    const char *name = intern(importer->cx, stem);
    for (int i = 0; map_get(&model->taken, name) || map_get(&importer->library, name); i++)
        name = intern(importer->cx, arena_format(importer->scratch, "%s_%d", stem, i));
    map_put(importer->scratch, &model->taken, name, model);
    return name;
}

static Op *add_symbol(SavedModel *model, const Node *node, int kind, const Attribute *attributes)
{
    Importer *importer = model->importer;
    Context *cx = importer->cx;
    Builder builder = {cx, importer->scratch, op_body(importer->module, 0), .loc = node_location(importer, node)};
    Op *symbol = build_op(&builder, kind, NO_VALUES, NO_TYPES, attributes, 0);
    op_set_attribute(cx, symbol, "sym_name", attribute_string(cx, unique_symbol(model, node->name)));
    map_put(importer->scratch, &model->symbols, node, symbol);
    return symbol;
}

static Status read_stored(SavedModel *model, const Node *node, Stored stored, const Attribute **value)
{
    model->importer->node = node;
    if (!stored.key)
        return import_error(model->importer,
                            "'%s' is restored by more than a look-up in the checkpoint, which is not supported",
                            node->name);
    return checkpoint_read(&model->checkpoint, stored.key, stored.part, value);
}

static Status add_global_tensor(SavedModel *model, const Node *node, const Restored *restored)
{
    Context *cx = model->importer->cx;
    const Type *type;
    const Attribute *value;
    TRY(read_stored(model, node, restored->tensors[0], &value));
    TRY(import_declared_type(model->importer, node, &type));
    if (!tf_types_compatible(cx, type, value->type))
        return import_error(model->importer, "the variable '%s' is a %s, but the checkpoint has a %s for it",
                            node->name, type_text(cx, type), type_text(cx, value->type));
    add_symbol(model, node, OP_TF_SAVED_MODEL_GLOBAL_TENSOR,
               attribute_dictionary(cx, FIELDS({"type", attribute_type(cx, type)}, {"value", value},
                                               {"is_mutable", attribute_unit(cx)})));
    return STATUS_OK;
}

static Status add_asset(SavedModel *model, const Node *node, const char *file)
{
    Importer *importer = model->importer;
    const Attribute *path = attribute_string(importer->cx, arena_format(importer->scratch, "assets/%s", file));
    TRY(expect_in_folder(importer, file[0] == '/' ? file : path->bytes.at));
    add_symbol(model, node, OP_TF_SAVED_MODEL_ASSET, attribute_dictionary(importer->cx, FIELDS({"filename", path})));
    return STATUS_OK;
}

static Status bind_state(void *user, Subgraph *subgraph, const Node *node, Value **argument)
{
    SavedModel *model = user;
    Context *cx = model->importer->cx;
    const Restored *restored = node_is_variable(node) ? map_get(&model->restored, node) : NULL;
    Restored by_object = {{{.part = ""}}};
    if (!restored && node_is_variable(node))
        TRY(find_object_key(&model->checkpoint, model->meta_graph, node, &by_object.tensors[0].key));
    restored = by_object.tensors[0].key ? &by_object : restored;
    const char *asset = map_get(&model->assets, node->name);
    if (!restored && !asset && node_is(node, "Placeholder"))
        return import_error(model->importer, "the placeholder '%s' is needed, but is no input of the signature",
                            node->name);
    if (!restored && !asset)
        return STATUS_OK;
    if (!map_get(&model->symbols, node))
        TRY(restored ? add_global_tensor(model, node, restored) : add_asset(model, node, asset));
    const Op *symbol = map_get(&model->symbols, node);
    const Type *type = restored ? variable_handle_type(cx, op_attribute(symbol, "type")->type)
                                : type_scalar(cx, tf_type(cx, TF_TYPE_STRING, NULL));
    const Attribute *name = attribute_symbol(cx, op_string(symbol, "sym_name"));
    *argument = subgraph_add_argument(subgraph, node->name, type,
                                      attribute_dictionary(cx, FIELDS({"tf_saved_model.bound_input", name})));
    return STATUS_OK;
}

static Endpoint endpoint_of(const Importer *importer, Wire tensor_info)
{
    return parse_endpoint(importer, wire_message(tensor_info, TAG_TENSOR_INFO_NAME).bytes);
}

static Status read_port(const Importer *importer, Entry port, Endpoint *endpoint, const Type **type)
{
    *endpoint = endpoint_of(importer, port.value);
    if (!*endpoint->node)
        return import_error(importer, "the signature's '%s' is sparse or composite; expected a dense tensor",
                            port.name);
    TRY(import_element_type(importer, wire_integer(port.value, TAG_TENSOR_INFO_DTYPE), type));
    Wire shape = wire_message(port.value, TAG_TENSOR_INFO_TENSOR_SHAPE);
    if (shape.tag)
        return import_tensor_type(importer, shape, *type, type);
    *type = type_unranked(importer->cx, *type);
    return STATUS_OK;
}

static const Attribute *exported_as(Context *cx, const char *name)
{
    const Attribute *only = attribute_string(cx, name);
    return attribute_dictionary(cx, FIELDS({"tf_saved_model.exported_names", attribute_list(cx, &only, 1)}));
}

static Status import_signature(SavedModel *model, Entry signature, Subgraph *subgraph)
{
    Importer *importer = model->importer;
    Entries inputs = sorted_entries(importer, signature.value, TAG_SIGNATURE_INPUTS);
    Entries outputs = sorted_entries(importer, signature.value, TAG_SIGNATURE_OUTPUTS);
    Endpoint endpoint;
    const Type *type;
    for (int i = 0; i < inputs.count; i++) {
        const char *name = inputs.at[i].name;
        TRY(read_port(importer, inputs.at[i], &endpoint, &type));
        TRY(subgraph_feed(subgraph, endpoint,
                          subgraph_add_argument(subgraph, name, type, index_path(importer->cx, name))));
    }
    for (int i = 0; i < outputs.count; i++) {
        TRY(read_port(importer, outputs.at[i], &endpoint, &type));
        subgraph_add_result(subgraph, endpoint, type, index_path(importer->cx, outputs.at[i].name));
    }
    Op *function;
    return subgraph_build(subgraph, unique_symbol(model, signature.name), exported_as(importer->cx, signature.name),
                          &function);
}

static Status build_initializer(SavedModel *model, Subgraph *subgraph, const char *kind, Op **function)
{
    Context *cx = model->importer->cx;
    const char *name = unique_symbol(model, arena_format(cx->arena, "__tf_saved_model_session_initializer_%s", kind));
    PUSH(model->importer->scratch, model->initializers, attribute_symbol(cx, name));
    return subgraph_build(
        subgraph, name,
        attribute_with_field(cx, exported_as(cx, name), "tf_saved_model.initializer_type", attribute_string(cx, kind)),
        function);
}

/* A table that can change is kept in the checkpoint. Its initializer imports that into the handle that it fetches. */
static Status restore_table(SavedModel *model, const Node *node, const Restored *restored)
{
    Importer *importer = model->importer;
    Context *cx = importer->cx;
    const Attribute *contents[2];
    for (int i = 0; i < 2; i++)
        TRY(read_stored(model, node, restored->tensors[i], &contents[i]));
    Subgraph *subgraph = subgraph_new(importer, &importer->main, NULL, NULL);
    subgraph_add_target(subgraph, node->name);
    Op *function;
    TRY(build_initializer(model, subgraph, "restore_op", &function));
    Op *island = op_body(op_body(function, 0)->first, 0)->last->previous, *table = op_body(island, 0)->first;
    if (table->results.count != 1)
        return import_error(importer, "'%s' is restored as a table, but is none", node->name);
    Builder builder = {cx, importer->scratch};
    builder_move_before(&builder, table->next);
    Value *operands[3] = {op_result(table)};
    for (int i = 0; i < 2; i++)
        operands[1 + i] = build_value(&builder, OP_TF_CONST, NO_VALUES, contents[i]->type,
                                      attribute_dictionary(cx, FIELDS({"value", contents[i]})));
    build_op(&builder, OP_TF_LOOKUP_TABLE_IMPORT_V2, (Values){operands, COUNT_OF(operands)}, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

static bool holds_state(const Node *node)
{
    return node_is_variable(node) || strstr(node->op, "HashTable");
}

/* NULL where the model has none. */
static const char *initializer_node(const SavedModel *model)
{
    static const char *const COLLECTIONS[] = {"saved_model_main_op", "legacy_init_op"};
    Bytes key = string_bytes(INITIALIZER_SIGNATURE);
    Wire signature = wire_lookup(model->meta_graph, TAG_META_GRAPH_SIGNATURE_DEF, key);
    Wire name = wire_message(wire_lookup(signature, TAG_SIGNATURE_OUTPUTS, key), TAG_TENSOR_INFO_NAME);
    for (int i = 0; i < COUNT_OF(COLLECTIONS) && !name.tag; i++) {
        Wire collection = wire_lookup(model->meta_graph, TAG_META_GRAPH_COLLECTION_DEF, string_bytes(COLLECTIONS[i]));
        name = wire_message(wire_message(collection, TAG_COLLECTION_NODE_LIST), TAG_NODE_LIST_VALUE);
    }
    return name.tag ? parse_endpoint(model->importer, name.bytes).node : NULL;
}

/* The initializer is a tree of NoOps over separate steps. */
static Status initializer_steps(const SavedModel *model, Nodes *steps)
{
    Importer *importer = model->importer;
    const Node *node;
    Map seen = {0};
    TRY(find_graph_node(importer, &importer->main, initializer_node(model), &node));
    PUSH(importer->scratch, *steps, node);
    for (int i = 0; i < steps->count; i++)
        FOR_EACH_FIELD (input, node_is(steps->at[i], "NoOp") ? steps->at[i]->definition : (Wire){0}, TAG_NODE_INPUT) {
            TRY(find_graph_node(importer, &importer->main, parse_endpoint(importer, input.bytes).node, &node));
            if (!map_get(&seen, node))
                PUSH(importer->scratch, *steps, node);
            map_put(importer->scratch, &seen, node, model->importer);
        }
    return STATUS_OK;
}

/* Of the steps, those that touch the state in `needed`; what else they touch is then needed too. */
static Status import_initializer(SavedModel *model, Map *needed)
{
    Importer *importer = model->importer;
    Nodes steps = {0};
    TRY(initializer_steps(model, &steps));
    Nodes *touched = NEW_ARRAY(importer->scratch, Nodes, steps.count);
    for (int i = 0; i < steps.count; i++)
        if (!node_is(steps.at[i], "NoOp"))
            TRY(collect_ancestors(importer, steps.at[i], &(Map){0}, &touched[i]));
    Subgraph *subgraph = NULL;
    for (int i = 0; i < steps.count; i++) {
        bool wanted = false;
        for (int j = 0; j < touched[i].count; j++)
            wanted |= map_get(needed, touched[i].at[j]) != NULL;
        if (!wanted)
            continue;
        subgraph = subgraph ? subgraph : subgraph_new(importer, &importer->main, bind_state, model);
        subgraph_add_target(subgraph, steps.at[i]->name);
        for (int j = 0; j < touched[i].count; j++)
            if (holds_state(touched[i].at[j]))
                map_put(importer->scratch, needed, touched[i].at[j], model);
        touched[i].count = 0;
        i = -1;
    }
    Op *function;
    return subgraph ? build_initializer(model, subgraph, "init_op", &function) : STATUS_OK;
}

static Status import_initializers(SavedModel *model, const Subgraph *signature)
{
    Importer *importer = model->importer;
    Context *cx = importer->cx;
    Map needed = {0};
    for (int i = 0; i < importer->main.nodes.count; i++) {
        const Node *node = &importer->main.nodes.at[i];
        if (!holds_state(node) || !subgraph_has(signature, node))
            continue;
        map_put(importer->scratch, &needed, node, model);
        if (!node_is_variable(node) && map_get(&model->restored, node))
            TRY(restore_table(model, node, map_get(&model->restored, node)));
    }
    if (initializer_node(model))
        TRY(import_initializer(model, &needed));
    Block *module = op_body(importer->module, 0);
    const Attribute *list = attribute_list(cx, model->initializers.at, model->initializers.count);
    if (list->count)
        build_op(&(Builder){cx, importer->scratch, module, module->first, importer->file},
                 OP_TF_SAVED_MODEL_SESSION_INITIALIZER, NO_VALUES, NO_TYPES,
                 attribute_dictionary(cx, FIELDS({"initializers", list})), 0);
    return STATUS_OK;
}

static Status import_saved_model(Importer *importer, const char *name)
{
    Bytes contents;
    TRY(read_contents(importer, &contents));
    SavedModel model = {importer, choose_meta_graph(wire_open(contents, &importer->damaged)), {importer}};
    Entry signature = {0};
    TRY(choose_signature(&model, name, &signature));
    TRY(importer_open(importer, wire_message(model.meta_graph, TAG_META_GRAPH_GRAPH_DEF)));
    op_set_attribute(importer->cx, importer->module, "tf_saved_model.semantics", attribute_unit(importer->cx));

    Wire restore = wire_message(wire_message(model.meta_graph, TAG_META_GRAPH_SAVER_DEF), TAG_SAVER_RESTORE_OP_NAME);
    const char *saver = parse_endpoint(importer, restore.bytes).node;
    bool has_objects = wire_message(model.meta_graph, TAG_META_GRAPH_OBJECT_GRAPH_DEF).tag;
    if (restore.bytes.size && (!has_objects || map_get(&importer->main.by_name, saver)))
        TRY(trace_saver(importer, saver, &model.restored));
    FOR_EACH_FIELD (asset, model.meta_graph, TAG_META_GRAPH_ASSET_FILE_DEF)
        map_put(importer->scratch, &model.assets,
                endpoint_of(importer, wire_message(asset, TAG_ASSET_TENSOR_INFO)).node,
                (void *)import_name(importer, asset, TAG_ASSET_FILENAME));

    Subgraph *subgraph = subgraph_new(importer, &importer->main, bind_state, &model);
    TRY(import_signature(&model, signature, subgraph));
    TRY(import_initializers(&model, subgraph));
    return importer_finish(importer);
}

Status saved_model_read(Context *cx, const char *folder, const char *signature, Op **module)
{
    Importer importer = {cx, arena_new(cx->heap), .folder = folder, .expanded_bytes = &(int64_t){0}};
    Status status = import_saved_model(&importer, signature);
    *module = importer.module;
    arena_free(importer.scratch);
    return status;
}

Status saved_model_signatures(Context *cx, const char *folder, const Attribute **keys)
{
    Importer importer = {cx, cx->arena, .folder = folder, .expanded_bytes = &(int64_t){0}};
    Bytes contents;
    TRY(read_contents(&importer, &contents));
    Wire meta_graph = choose_meta_graph(wire_open(contents, &importer.damaged));
    Entries all = sorted_entries(&importer, meta_graph, TAG_META_GRAPH_SIGNATURE_DEF);
    const Attribute **items = NEW_ARRAY(cx->arena, const Attribute *, all.count);
    for (int i = 0; i < all.count; i++)
        items[i] = attribute_string(cx, all.at[i].name);
    *keys = attribute_list(cx, items, all.count);
    return STATUS_OK;
}
