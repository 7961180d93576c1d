/* What the lowerings of tfl ops share. In the walk a quantized tensor is the integers that it stores; its scales and
 * zero points are read from the types of the source op. */
#pragma once

#include "dialect/tfl/activation.h"
#include "pass/array/family.h"
#include "pass/lower/quantized.h"

/* Beside the walk's own flags: the lowering deals with quantized operands and results itself. */
enum { TAKES_STORED = 1 << 15 };

/* While it is lowered, a tfl.custom is named by this and its code. */
#define CUSTOM_PREFIX "tfl.custom."

/* The front end's `user`. */
typedef struct {
    Op *module;
    bool keeps_quantized;
    Map expanded;        /* from a constant's elements to their floats */
    Map variables;       /* by interned name */
    Map tables;          /* by their number, as an attribute */
    Map symbols;         /* the names that the module has */
    Map initialized;     /* the names of functions that tfl.call_once has run */
    Block *initializing; /* where such a function is being lowered */
    const char *flag;    /* the global that tells whether it has run, if that is needed */
} Model;

extern const Lowering CONVERSION_LOWERINGS[], CUSTOM_LOWERINGS[], LAYER_LOWERINGS[], LOOKUP_LOWERINGS[],
    LSTM_LOWERINGS[], RECURRENT_LOWERINGS[], VARIABLE_LOWERINGS[];
#define TFLITE_LOWERINGS                                                                                               \
    CONVERSION_LOWERINGS, CUSTOM_LOWERINGS, LAYER_LOWERINGS, LOOKUP_LOWERINGS, LSTM_LOWERINGS, RECURRENT_LOWERINGS,    \
        VARIABLE_LOWERINGS

/* conversions.c */
typedef struct {
    Value *value;                     /* NULL for an optional operand that is absent */
    const Quantization *quantization; /* NULL if the elements mean what they say */
} Stored;

/* The element type that the walk has for one of the source. */
const Type *stored_element(Context *cx, const Type *element);
const Quantization *quantization_in(const Type *type);
Stored stored_operand(const Call *call, int index);
/* An empty tensor counts as absent too. */
Stored optional_stored(const Call *call, int index);
const Quantization *result_quantization(const Call *call, int index);
/* Of an activation, which must have one scale; NULL passes. */
const Quantization *one_scale(const Call *call, const Quantization *quantization);
double scale_of(const Call *call, const Quantization *quantization); /* 1 for NULL */

/* The numbers that `x` stands for, as f32 if it is quantized or narrower. Constants are expanded here and now, but
 * for quantized matrices, which a product may read as they are. */
Term real_term(const Call *call, Stored x);
/* Rounds a number of steps from the zero point, and stores it. `activated` applies the op's fused activation. */
Value *store_steps(const Call *call, Term steps, const Quantization *quantization, bool activated);
/* `quantization` may be NULL. */
Value *store_real(const Call *call, Term real, const Quantization *quantization);
/* The least and the most that may be stored for real numbers that the rectifier lets through. */
void stored_range(const Quantization *quantization, const Rectifier *rectifier, double range[2]);
const Rectifier *fused_rectifier(const Call *call);
/* Clamps stored integers to what the op's fused activation lets through. */
Value *activate_stored(const Call *call, Value *x, const Quantization *quantization);

/* quantized.c */
/* Runs a lowering that knows nothing of quantization for an op that has some. */
void lower_quantized(Call *call);
bool is_quantized_call(const Call *call);
/* Runs the lowering between a dequantization and a quantization. */
void run_on_reals(Call *call);

/* fixed_point.c and curves.c */
Term shifted_down(Term x, int bits);
/* For operands and results of one scale each, and of at most 16 bits. */
void lower_integer_sum(Call *call);
void lower_integer_product(Call *call);
void lower_integer_relu(Call *call);
void lower_by_table(Call *call);
void lower_integer_softmax(Call *call);

/* keep_quantized.c */
/* As a uniform_dequantize. */
Value *kept_as_real(const Call *call, Value *stored, const Quantization *quantization);
/* False, with nothing done, for an op that is lowered as usual. */
bool lower_keeping_quantized(Call *call);
/* After the walk. `declared` is the function's type before it; `arguments` are updated. */
Status restore_quantized_ports(Context *cx, Op *function, const Type *declared, Types arguments);

/* layers.c */
/* x times the transposed weights, in units of `unit`, as f32. Either may be quantized. The last axis is summed over. */
Term dense_sums(Call *call, Stored x, Stored weights, double unit);

/* variables.c */
/* Gives operand `index` this value for the next call, if it is a variable. */
void keep_state(const Call *call, int index, Value *value);

/* splice.c, before the walk */
Status update_lists_in_place(Context *cx, Op *module);

/* detection.c */
Value *lower_detection(Call *call);
/* hashing.c */
Value *lower_lsh_projection(Call *call);
/* custom.c */
Bytes custom_options(const Call *call);
