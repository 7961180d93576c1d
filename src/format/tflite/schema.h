/* TensorFlow Lite's schema: the slots of its tables, its element types, and its builtin ops with their options. */
#pragma once

#include "dialect/ops.h"

#define TFLITE_IDENTIFIER "TFL3"
enum { TFLITE_VERSION = 3 };

enum {
    MODEL_VERSION,
    MODEL_CODES,
    MODEL_SUBGRAPHS,
    MODEL_DESCRIPTION,
    MODEL_BUFFERS,
    MODEL_METADATA = 6,
    MODEL_SIGNATURES
};
enum { METADATA_NAME, METADATA_BUFFER };
enum { CODE_SMALL_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS, SUBGRAPH_NAME };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY, SIGNATURE_SUBGRAPH = 4 };
enum { ALIAS_NAME, ALIAS_TENSOR };
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTIZATION,
    TENSOR_IS_VARIABLE,
    TENSOR_SPARSITY,
    TENSOR_SHAPE_SIGNATURE,
    TENSOR_HAS_RANK,
    TENSOR_EXTERNAL_BUFFER = 10,
};
enum {
    QUANTIZATION_SCALES = 2,
    QUANTIZATION_ZERO_POINTS,
    QUANTIZATION_DETAILS_TAG,
    QUANTIZATION_DETAILS,
    QUANTIZATION_AXIS,
};
/* The details of a tensor that is a tfl.blockwise_dequantize. Scales and zero points are numbers of tensors, the second
 * -1 for none. The size is that of blocks along the last axis, and counts only without a shape. */
enum { BLOCKWISE_TAG = 2 };
enum { BLOCKWISE_SCALES, BLOCKWISE_ZERO_POINTS, BLOCKWISE_SIZE, BLOCKWISE_SHAPE };
enum { SPARSITY_ORDER, SPARSITY_BLOCK_MAP, SPARSITY_LEVELS };
enum { LEVEL_IS_SPARSE, LEVEL_SIZE, LEVEL_SEGMENTS_TAG, LEVEL_SEGMENTS, LEVEL_INDICES_TAG, LEVEL_INDICES };
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS_TAG, /* a union's table has the slot after its tag */
    OPERATOR_CUSTOM_OPTIONS = 5,
    OPERATOR_INTERMEDIATES = 8,
    OPERATOR_CUSTOM_OPTIONS_OFFSET,
    OPERATOR_CUSTOM_OPTIONS_SIZE,
    OPERATOR_SECOND_OPTIONS_TAG,
};

/* In place of the index of an optional operand. */
enum { ABSENT_TENSOR = -1 };

/* NULL for an unknown code. */
const Type *tflite_element_type(Context *cx, int64_t code);
/* The code of the elements that `type` stores, or -1. */
int tflite_element_code(Context *cx, const Type *type);

/* How a field is stored, and what it becomes. */
typedef enum {
    OPTION_END,
    OPTION_UNUSED, /* the result types say the same, or it has no effect */
    /* These three are bytes that follow from the op's types, so they are written and not read. */
    OPTION_RESULT_TYPE,  /* of the last result */
    OPTION_BIAS_TYPE,    /* given where 16-bit activations have a 32-bit bias */
    OPTION_POWER_OF_TWO, /* whether the scales of 16-bit operands are taken for powers of two */
    OPTION_BOOL,
    OPTION_I32,
    OPTION_I64,
    OPTION_F32,
    OPTION_STRING,
    OPTION_WORD,      /* a small number that picks one of `words`: a string, or a word of `enumeration` */
    OPTION_I32_LIST,  /* [1 : i32] */
    OPTION_F32_LIST,  /* [1.0 : f32] */
    OPTION_I64_ARRAY, /* array<i64: 1> */
    OPTION_BOOL_ARRAY,
    OPTION_I64_PAIRS, /* dense<...> : tensor<Nx2xi64> */
    OPTION_FLEXBUFFER,
    /* The number of a subgraph. */
    OPTION_SYMBOL,
    OPTION_FUNCTION_NAME,
    OPTION_REGION,
    OPTION_REGIONS, /* a vector of them */
} OptionKind;

typedef struct {
    OptionKind kind;
    const char *name; /* of the attribute */
    int otherwise;
    const char *words; /* by number, with spaces between them */
    const char *enumeration;
} Option;

typedef struct {
    int tag;              /* in its union */
    const Option *fields; /* by slot */
    bool in_second_union;
    /* The fields that this record has go into one attribute of this name. */
    const char *record, *record_attribute;
} Options;

typedef struct {
    const char *name; /* as the schema spells it */
    OpKind kind;      /* OP_UNREGISTERED if tensel has no such op */
    const Options *options;
    int operand_count; /* of an op whose last operands a file may leave out */
} Builtin;

/* NULL for an unknown code. */
const Builtin *tflite_builtin(int64_t code);
/* -1 for an op that has none. */
int tflite_builtin_code(int kind);

/* The attributes that hold the types of an LSTM's intermediate tensors. */
enum { LSTM_INTERMEDIATE_COUNT = 5 };
extern const char *const LSTM_INTERMEDIATES[LSTM_INTERMEDIATE_COUNT];
