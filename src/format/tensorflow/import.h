/* What the parts of the TensorFlow reader share. */
#pragma once

#include "dialect/ops.h"
#include "dialect/tf/types.h"
#include "format/tensorflow/schema.h"
#include "ir/builder.h"

typedef struct Graph Graph;

typedef struct {
    const char *name, *op; /* interned */
    Wire definition;
    const Graph *graph;
} Node;

/* The nodes of the main graph, or of a function. */
struct Graph {
    const char *function; /* NULL for the main graph */
    Wire definition;
    VECTOR(Node) nodes;
    Map by_name;
    bool is_indexed, is_called;
};

typedef struct {
    Context *cx;
    Arena *scratch;
    const Location *file;
    bool damaged;
    Op *module;
    Graph main;
    Map library;             /* from a function's name to its Graph */
    VECTOR(Graph *) callees; /* the functions that the module needs */
    const char *folder;      /* of a SavedModel */
    const Node *node;        /* that errors are about; may be NULL */
    int64_t *expanded_bytes; /* of the constants so far that list only their first elements */
} Importer;

/* An input as a node writes it: "^node", "node:1", or in a function "argument" and "node:output:1". */
typedef struct {
    const char *node; /* interned */
    Bytes output;
    int64_t index; /* -1 if it is no number */
    bool is_control;
} Endpoint;

/* graph.c */
/* Indexes the GraphDef, and starts the module. */
Status importer_open(Importer *importer, Wire graph_def);
/* Reports damage in place of the message, if there was any. */
Status import_error(const Importer *importer, const char *format, ...) PRINTF_LIKE(2);
const Location *node_location(const Importer *importer, const Node *node);
/* Interned. Names are used as C strings, so a zero byte ends them. */
const char *import_name(const Importer *importer, Wire message, int tag);
Endpoint parse_endpoint(const Importer *importer, Bytes text);
Status find_graph_node(const Importer *importer, const Graph *graph, const char *name, const Node **node);
/* Indexed; `*function` is NULL if the library has none of that name. */
Status find_library_function(Importer *importer, const char *name, Graph **function);
/* The AttrValue, whose tag is 0 where absent. */
Wire node_attribute(const Node *node, const char *name);
/* The name of the function that the node calls once, or NULL. */
const char *node_callee(const Importer *importer, const Node *node);
/* Absent past the last. */
Wire node_input(const Node *node, int position);
bool node_is(const Node *node, const char *op);

typedef VECTOR(const Node *) Nodes;
/* The node, and those of the main graph that it depends on and that are not yet in `seen`, which learns them. */
Status collect_ancestors(const Importer *importer, const Node *node, Map *seen, Nodes *nodes);

/* values.c */
Status import_element_type(const Importer *importer, int64_t number, const Type **element);
/* From a TensorShapeProto; an absent one is a scalar's. */
Status import_tensor_type(const Importer *importer, Wire shape, const Type *element, const Type **tensor);
/* From the attributes "dtype" and "shape". */
Status import_declared_type(const Importer *importer, const Node *node, const Type **tensor);
Status import_tensor(const Importer *importer, Wire tensor, const Attribute **value);
/* Shares `data`, which has the tensor's size and outlives the context, if it is laid out as tensors in memory are. */
const Attribute *dense_from_stored(Context *cx, const Type *tensor, const char *data);
/* NULL for an AttrValue that holds nothing. */
Status import_attribute(const Importer *importer, Wire value, const Attribute **attribute);

/* node.c: the op that a node stands for. */
typedef struct {
    Bytes name;
    int first;
} OutputGroup;

typedef struct {
    OpState state; /* without operands and control results */
    VECTOR(OutputGroup) groups;
    bool takes_reference, gives_reference; /* as its first operand, and as its results */
    bool returns_operand;                  /* the node gives its variable back, but the op does not */
} NodeOp;

Status describe_node(Importer *importer, const Node *node, NodeOp *op);
/* Whether the op is known, and is there for its effect alone. */
bool node_is_statement(const Importer *importer, const Node *node);
bool node_is_variable(const Node *node);
const Type *variable_handle_type(Context *cx, const Type *variable);

/* subgraph.c: one function, from the nodes that it needs of a graph. Say what goes in and out, and then build it. */
typedef struct Subgraph Subgraph;

/* Takes the place of a node with an argument, or leaves `*argument` NULL. */
typedef Status Binder(void *user, Subgraph *subgraph, const Node *node, Value **argument);

/* `bind` may be NULL. */
Subgraph *subgraph_new(Importer *importer, const Graph *graph, Binder *bind, void *user);
/* The nodes of a function know it by `name`. `attributes` may be NULL. */
Value *subgraph_add_argument(Subgraph *subgraph, const char *name, const Type *type, const Attribute *attributes);
/* Has `argument` stand for that output, whose node is then not needed for it. */
Status subgraph_feed(Subgraph *subgraph, Endpoint endpoint, Value *argument);
/* `declared` and `attributes` may be NULL. */
void subgraph_add_result(Subgraph *subgraph, Endpoint endpoint, const Type *declared, const Attribute *attributes);
/* Has the node run, though no result needs it. */
void subgraph_add_target(Subgraph *subgraph, const char *node);
/* Appends the function to the module. */
Status subgraph_build(Subgraph *subgraph, const char *name, const Attribute *attributes, Op **function);
/* Whether the function holds the node, or an argument in its place. */
bool subgraph_has(const Subgraph *subgraph, const Node *node);

/* library.c */
/* Adds the functions that the module calls, and gives the verdict on the whole file. */
Status importer_finish(Importer *importer);
/* {tf_saved_model.index_path = ["name"]} */
const Attribute *index_path(Context *cx, const char *name);
