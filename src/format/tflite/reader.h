/* What the parts of the .tflite reader share. */
#pragma once

#include "dialect/tfl/build.h"
#include "format/flatbuffer/flatbuffer.h"
#include "format/tflite/schema.h"

typedef struct {
    FlatTable table;
    const Location *loc; /* its name */
    const Type *type;    /* read when first needed */
    Value *value;        /* NULL until it has been written or used */
    const char *global;  /* the symbol of a variable, once it has been used */
} Tensor;

typedef struct {
    FlatTable table;
    FlatTable signature; /* may be absent */
    const char *name;
    Tensor *tensors;
    int tensor_count;
    const Type *type; /* of its function */
} Subgraph;

typedef struct {
    Context *cx;
    Arena *scratch;
    const char *file;
    FlatBuffer buffer;
    FlatVector codes, buffers;
    Subgraph *subgraphs;
    int subgraph_count;
    Map symbols;     /* those that are taken */
    Builder globals; /* appends to the module */
    Subgraph *subgraph;
    Builder builder;        /* appends to that subgraph's function */
    int64_t expanded_bytes; /* of the sparse tensors so far */
} Reader;

/* Reports damage to the FlatBuffer instead if there is any, since that is then the cause. */
Status reader_error(const Reader *reader, const char *format, ...) PRINTF_LIKE(2);
#define READER_REQUIRE(reader, condition, ...)                                                                         \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            reader_error(reader, __VA_ARGS__);                                                                         \
            return STATUS_ERROR;                                                                                       \
        }                                                                                                              \
    } while (0)

/* `wanted`, or something like it if that is taken. */
const char *take_symbol(Reader *reader, const char *wanted);
Dims read_integers(const Reader *reader, FlatTable table, int slot, int width);
/* A table's bytes, which are in `slot` or, in a large file, where the two slots from `offset_slot` say. */
Bytes read_data(FlatTable table, int slot, int offset_slot);

/* A tensor of the current subgraph, with its type. */
Status find_tensor(Reader *reader, int64_t index, Tensor **tensor);
/* What it holds at this point of the subgraph. */
Status read_tensor(Reader *reader, int64_t index, Value **value);
/* For an input of the subgraph, which always has a rank. */
const Type *input_type(const Reader *reader, const Tensor *tensor);
/* The `count` stored elements of a sparse tensor, spread out to the shape of `type`. */
Status densify(Reader *reader, FlatTable sparsity, const Type *type, int64_t count, const char **data);

/* Subgraphs and their callers may know more or less of the same shape. */
Value *with_declared_type(Builder *builder, Value *value, const Type *type);
Status read_operator(Reader *reader, FlatTable entry);

typedef struct {
    const Attribute *attributes;
    VECTOR(const Subgraph *) regions;
} Settings;

Status read_options(Reader *reader, FlatTable entry, const Options *options, Settings *settings);
