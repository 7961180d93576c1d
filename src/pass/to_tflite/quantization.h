/* LiteRT's quantized kernels, and what fuse_tflite_quantization is made of. */
#pragma once

#include "dialect/ops.h"
#include "ir/rewriter.h"

typedef enum {
    TAKES_UINT8 = 1 << 0,
    TAKES_INT8 = 1 << 1,
    TAKES_INT16 = 1 << 2,    /* with the zero point 0 */
    SHARES_SCALE = 1 << 3,   /* the operands and results have one type */
    PICKS_ELEMENTS = 1 << 4, /* and each result element is an operand's, so quantizing before or after is the same */
    GIVES_PLAIN = 1 << 5,    /* its result is indices or booleans */
    /* For products, whose second operand is weights. These are symmetric unless they are uint8. */
    HAS_WEIGHTS = 1 << 6,
    PER_CHANNEL = 1 << 7,
    TAKES_INT4_WEIGHTS = 1 << 8,
    HAS_HYBRID = 1 << 9, /* a form that takes and gives floats, and quantizes its input as it arrives */
} KernelTrait;

/* The scale is 1 / steps; `steps` is 0 where any will do. */
typedef struct {
    int steps, zero_point;
} FixedScale;

typedef struct {
    unsigned traits;
    FixedScale int8, int16; /* of the result. That of uint8 is int8's, moved up by 128. */
} QuantizedKernel;

/* A block of a fully connected op's int4 weights has a multiple of this many terms, and a scale that f16 holds. The op
 * has at least that many outputs. */
enum { LEAST_WEIGHT_BLOCK = 32, LEAST_BLOCK_OUTPUTS = 4 };

/* quantization_kernels.c */
/* For a tfl op. One that has no kernel has no traits. */
const QuantizedKernel *quantized_kernel(int kind);
/* The kernel that an op of the normal form (to_tflite.h) becomes, if it stays one op. */
const QuantizedKernel *quantized_kernel_for(const Op *op);
/* Whether the kernel takes activations of this element type. */
bool kernel_takes(const QuantizedKernel *kernel, const Type *element);
/* The element type that its result must have, given an operand's that it takes; NULL if it is free. */
const Type *fixed_result_element(Context *cx, const QuantizedKernel *kernel, const Type *operand);

/* quantization.c */
/* What `value` is the tfl.dequantize of, if that has a quantized type; else NULL. */
Value *quantized_source(const Value *value);
/* The integers of a tfl.pseudo_qconst, or NULL. `value` may be NULL. */
const Attribute *stored_integers(const Value *value);
Value *build_tfl_quantized_constant(Builder *builder, const Attribute *stored, const Type *element);
/* The op's copy for other operands, whose float results have elements of this type instead. */
Op *build_retyped(Builder *builder, const Op *op, Values operands, const Type *element);

/* quantization_weights.c */
Value *build_tfl_floats(Builder *builder, const Type *type, const double *reals);
/* Gives a product quantized `operands` in place of its own, unless LiteRT has no kernel for them and that result. */
bool quantize_product_operands(Builder *builder, const Op *op, const Type *result, Values operands);
/* Patterns for what is left in floats: weights in blocks, tables of which rows are looked up, and hybrid products. */
Value *fuse_weight_blocks(Rewriter *rewriter, Op *op);
Value *fuse_table_lookup(Rewriter *rewriter, Op *op);
Value *fuse_hybrid_product(Rewriter *rewriter, Op *op);
