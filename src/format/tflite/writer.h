/* What the parts of the .tflite writer share. */
#pragma once

#include "format/flatbuffer/builder.h"
#include "format/tflite/schema.h"
#include "ir/symbol.h"

typedef VECTOR(FlatReference) Tables;
typedef VECTOR(int64_t) Indices;

/* Its table is added last, because being an input or output changes its name. */
typedef struct {
    FlatDraft draft;
    int index;
    const char *name; /* wanted; may be NULL */
    bool name_is_fixed;
} WrittenTensor;

/* A subgraph that is being written. */
typedef struct {
    VECTOR(WrittenTensor *) tensors;
    Map by_value; /* and by the symbol of a variable */
    Tables operators;
    Text devices; /* of the operators, as the items of a JSON list */
} Graph;

typedef struct {
    int builtin, version;
    const char *custom; /* interned; NULL for a builtin op */
} OperatorCode;

typedef struct {
    Context *cx;
    Arena *scratch;
    FlatBuilder flat;
    SymbolTable symbols;
    Pieces buffers;
    Set buffers_by_content;
    VECTOR(OperatorCode) codes;
    Tables subgraphs;
    VECTOR(const char *) devices; /* of each subgraph */
    bool is_partitioned;
    Map function_subgraphs; /* to the address of an index */
    Graph *graph;
    int depth; /* of calls and regions */
    int64_t op_count;
} Writer;

/* write_tensor.c */
/* The index of a buffer with these bytes, which must outlive the file. */
int add_buffer(Writer *writer, Bytes bytes);
/* A new tensor of the current subgraph. `user` is for messages. */
Status add_tensor(Writer *writer, const Op *user, const Type *type, const Location *loc, WrittenTensor **tensor);
/* The same, as the one that holds `value` from now on. */
Status define_tensor(Writer *writer, const Op *user, Value *value, WrittenTensor **tensor);
/* A 64-bit bias is a plain integer in the dialect. The file gives it the scales of the sums that it joins. */
Status define_long_bias(Writer *writer, Value *bias, const Type *input, const Type *weights);
/* Whether the value needs no operator: a constant, a variable or an absent operand. Any subgraph can have it. */
bool is_stored_value(const Value *value);
/* The tensor that holds `value`; NULL for an absent operand. */
Status tensor_of_value(Writer *writer, const Op *user, Value *value, WrittenTensor **tensor);
Status append_tensors(Writer *writer, const Op *user, Values values, Indices *indices);
/* The vector of the current subgraph's tensors. */
FlatReference add_tensor_tables(Writer *writer);

/* write_operator.c */
/* All but the terminator. */
Status write_block(Writer *writer, const Block *block);

/* write_options.c. `regions` are the subgraphs of the op's regions. */
Status write_options(Writer *writer, const Op *op, const Options *options, Dims regions, FlatDraft *entry);

/* write_model.c */
/* `inputs` and `outputs` are values that the block can see. */
Status write_subgraph(Writer *writer, const Block *block, const char *name, Values inputs, Values outputs,
                      int64_t *index);
/* Writes it when it is first asked for. */
Status function_subgraph(Writer *writer, const Op *user, const char *name, int64_t *index);
/* Around a call or a region. The caller takes one from `depth` afterwards. */
Status descend(Writer *writer, const Op *op);

/* versions.c */
/* The first version of the op's kernel that takes its types and options. */
int lowest_version(const Op *op);
